//! `traceloom lanes`

use serde::Serialize;

use super::opened::{InputArgs, Opened};
use super::output::{Cell, OutputArgs, Table};
use super::{Done, Failure, ScopeArgs};
use crate::trace::LaneId;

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
    pub label: String,
    name: String,
    /// What `lane=` selects.
    lane: u32,
    node: Option<u32>,
    rank: Option<u32>,
    thread: Option<u32>,
    kind: &'static str,
    layer: &'a str,
    segments: u64,
    ids: NativeIds,
}

#[derive(Serialize)]
struct NativeIds {
    #[serde(skip_serializing_if = "Option::is_none")]
    gpu_context: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gpu_stream: Option<u32>,
}

impl LaneRow<'_> {
    pub fn new(opened: &Opened, id: LaneId) -> LaneRow<'_> {
        let table = &opened.selection.table;
        let place = table[id].place;
        let (gpu_context, gpu_stream) = place.unit.stream().unzip();
        LaneRow {
            label: table.label(id),
            name: place.unit.to_string(),
            lane: id.0,
            node: place.node,
            rank: place.rank,
            thread: place.unit.thread(),
            kind: if place.unit.is_gpu() { "gpu" } else { "cpu" },
            layer: &opened.overview.layer,
            segments: table[id].segments,
            ids: NativeIds { gpu_context, gpu_stream },
        }
    }
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let opened = Opened::new(&args.input, &args.scope)?;
    let lanes: Vec<LaneRow> = opened.selection.lanes.iter().map(|&id| LaneRow::new(&opened, id)).collect();
    let cells = |lane: &LaneRow| {
        let numbers = [Some(lane.lane), lane.node, lane.rank, lane.thread, lane.ids.gpu_context, lane.ids.gpu_stream];
        let rest = [Cell::text(lane.kind), Cell::text(lane.layer), Cell::count(Some(lane.segments))];
        std::iter::once(Cell::text(&lane.label)).chain(numbers.map(Cell::count)).chain(rest).collect()
    };
    let columns =
        &["label", "lane", "node", "rank", "thread", "gpu_context", "gpu_stream", "kind", "layer", "segments"];
    args.output.print(&lanes, &Table { caption: None, columns, rows: &lanes, cells: &cells })?;
    Ok(opened.done())
}
