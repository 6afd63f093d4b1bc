//! `traceloom lanes`

use serde::Serialize;
use serde_json::Value;

use super::opened::{InputArgs, Opened};
use super::output::{Cell, OutputArgs, Table};
use super::{Done, Failure, ScopeArgs};
use crate::trace::{LaneId, Nanos, NativeId};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(Serialize)]
pub(super) struct LaneRow<'a> {
    label: String,
    name: String,
    /// What `lane=` selects.
    lane: u32,
    node: Option<u32>,
    rank: Option<u32>,
    thread: Option<u32>,
    kind: &'static str,
    layer: &'a str,
    segments: u64,
    /// From the trace's start. What happened after it is lost.
    cut_ns: Option<Nanos>,
    ids: NativeIds,
}

#[derive(Default, Serialize)]
struct NativeIds {
    #[serde(skip_serializing_if = "Option::is_none")]
    gpu_context: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gpu_stream: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    process: Option<u32>,
    /// These two are numbers where the trace's are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tid: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    java_thread_id: Option<u64>,
}

impl LaneRow<'_> {
    pub fn new(opened: &Opened, id: LaneId) -> LaneRow<'_> {
        let table = &opened.selection.table;
        let place = table[id].place;
        let (gpu_context, gpu_stream) = place.unit.stream().unzip();
        let none = NativeIds { gpu_context, gpu_stream, ..NativeIds::default() };
        let written = |id: &String| {
            Some(
                id.parse::<i64>()
                    .ok()
                    .filter(|number| number.to_string() == *id)
                    .map_or_else(|| id.as_str().into(), Value::from),
            )
        };
        let ids = match table.site(id).identity.as_ref().and_then(|identity| identity.id.as_ref()) {
            Some(&NativeId::Location(location)) => NativeIds { location: Some(location), ..none },
            Some(&NativeId::Process(process)) => NativeIds { process: Some(process), ..none },
            Some(NativeId::Track { process, thread }) => {
                NativeIds { pid: written(process), tid: written(thread), ..none }
            }
            Some(&NativeId::Java { process, system, java }) => {
                NativeIds { pid: process.map(Value::from), tid: system.map(Value::from), java_thread_id: java, ..none }
            }
            None => none,
        };
        LaneRow {
            label: table.label(id),
            name: table.site(id).own_name().map_or_else(|| place.unit.to_string(), str::to_owned),
            lane: id.0,
            node: place.node,
            rank: place.rank,
            thread: place.unit.thread(),
            kind: if place.unit.is_gpu() { "gpu" } else { "cpu" },
            layer: table.layer_name(table[id].layer),
            segments: table[id].segments,
            cut_ns: table[id].cut.map(|cut| cut - opened.overview.span.start),
            ids,
        }
    }
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let opened = Opened::new(&args.input, &args.scope.view())?;
    let lanes: Vec<LaneRow> = opened.selection.lanes.iter().map(|&id| LaneRow::new(&opened, id)).collect();
    let cells = |lane: &LaneRow| {
        let numbers = [Some(lane.lane), lane.node, lane.rank, lane.thread, lane.ids.gpu_context, lane.ids.gpu_stream];
        let rest = [
            Cell::text(lane.kind),
            Cell::text(lane.layer),
            Cell::count(Some(lane.segments)),
            lane.cut_ns.map_or(Cell::Missing, |cut| Cell::number(cut.0, cut)),
            opened.selection.table.site(LaneId(lane.lane)).own_name().map_or(Cell::Missing, Cell::text),
        ];
        std::iter::once(Cell::text(&lane.label)).chain(numbers.map(Cell::count)).chain(rest).collect()
    };
    let columns = &[
        "label", "lane", "node", "rank", "thread", "gpu_context", "gpu_stream", "kind", "layer", "segments", "cut_ns",
        "name",
    ];
    args.output.print(&lanes, &Table { caption: None, columns, rows: &lanes, cells: &cells })?;
    Ok(opened.done())
}
