//! `traceloom info`

use serde_json::json;

use super::opened::{InputArgs, Opened};
use super::output::{Cell, OutputArgs, Table};
use super::{Done, Failure};
use crate::engine::{Answer, EventCounts, Overview, Request};
use crate::query::DifferingEntry;
use crate::query::tree::Value;
use crate::saved_view::SavedView;
use crate::trace::{LaneTable, TimeUnit};

/// Of a key in which threads differ.
const SHOWN_VALUES: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

/// `None` if the format has no such kind.
fn arrows(events: Option<EventCounts>, are_flows: bool) -> Option<u64> {
    events.filter(|events| events.are_flows == are_flows).map(|events| events.messages)
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let mut opened = Opened::new(&args.input, &SavedView::default())?;
    let most = if args.output.is_for_people() { SHOWN_VALUES } else { usize::MAX };
    let differing = match opened.ask(Request::Differing { region: opened.region.clone(), most }) {
        Answer::Differing(entries) => entries,
        other => return Err(other.into()),
    };
    let (overview, table) = (&opened.overview, &opened.selection.table);
    let (span, empty_lanes) = (overview.span, table.empty_lanes());
    let (layers, events): (Vec<&str>, _) = (table.layers().map(|(_, name)| name).collect(), overview.events);
    let json = json!({
        "format": overview.format,
        "lanes": table.active_lanes,
        "empty_lanes": empty_lanes,
        "ranks": table.active_ranks,
        "hybrid": table.is_hybrid(),
        "start_ns": span.start,
        "end_ns": overview.has_time.then_some(span.end),
        "time_unit": overview.time_unit.map(TimeUnit::symbol),
        "segments": overview.profile.is_none().then_some(overview.segments),
        "messages": arrows(events, false),
        "flows": arrows(events, true),
        "collectives": events.and_then(|events| events.collectives),
        "counter_samples": events.map(|events| events.counter_samples),
        "instants": events.map(|events| events.instants),
        "layers": layers,
        "metrics": Vec::from_iter(overview.metrics.iter().map(|metric| json!({"name": metric.name, "total": metric.total}))),
        "metadata": overview.metadata,
        "differing_metadata": serde_json::Map::from_iter(differing.iter().map(|own| (own.key.clone(), json!(own.values)))),
        "groups": Vec::from_iter(overview.groups.iter().map(|(name, _)| name)),
        "warnings": overview.warnings,
    });
    let rows = [facts(overview, table), differing_facts(&differing)].concat();
    args.output.print(&json, &table_of(&rows))?;
    Ok(opened.done())
}

/// What a trace holds, with the totals of its metrics and its metadata.
pub fn facts(overview: &Overview, table: &LaneTable) -> Vec<(String, Cell)> {
    let (span, empty_lanes) = (overview.span, table.empty_lanes());
    let (layers, events): (Vec<&str>, _) = (table.layers().map(|(_, name)| name).collect(), overview.events);
    let facts = [
        ("format", Cell::text(&overview.format)),
        ("lanes", Cell::count(Some(table.active_lanes))),
        ("empty_lanes", Cell::count(Some(empty_lanes))),
        ("ranks", Cell::count(Some(table.active_ranks))),
        ("hybrid", Cell::text(table.is_hybrid())),
        ("start_ns", Cell::count(Some(span.start.0))),
        ("end_ns", Cell::count(Some(span.end.0))),
        ("duration_ns", Cell::number(span.duration().0, format!("{} ({})", span.duration().0, span.duration()))),
        ("time_unit", overview.time_unit.map_or(Cell::Missing, |unit| Cell::text(unit.symbol()))),
        ("segments", Cell::count(Some(overview.segments))),
        ("messages", Cell::count(arrows(events, false))),
        ("flows", Cell::count(arrows(events, true))),
        ("collectives", Cell::count(events.and_then(|events| events.collectives))),
        ("counter_samples", Cell::count(events.map(|events| events.counter_samples))),
        ("instants", Cell::count(events.map(|events| events.instants))),
        ("layers", Cell::text(layers.join(", "))),
    ];
    let is_void = |key: &str| {
        overview.profile.is_some() && ["start_ns", "end_ns", "segments"].contains(&key)
            || !overview.has_time && key == "duration_ns"
    };
    let metrics: Vec<String> = overview.metrics.iter().map(|metric| format!("metric {}", metric.name)).collect();
    let metrics =
        metrics.iter().zip(&overview.metrics).map(|(key, metric)| (key.as_str(), Value::Number(metric.total).into()));
    let metadata = overview.metadata.iter().map(|(key, value)| (key.as_str(), Cell::text(value)));
    facts
        .into_iter()
        .filter(|(key, value)| !matches!(value, Cell::Missing) && !is_void(key))
        .chain(metrics)
        .chain(metadata)
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

fn differing_facts(entries: &[DifferingEntry]) -> Vec<(String, Cell)> {
    let rows_of = |DifferingEntry { key, values, count }: &DifferingEntry| {
        let rows = values.iter().map(|own| (format!("{key} ({})", own.lanes), Cell::text(&own.value)));
        let more = (*count > values.len())
            .then(|| (format!("{key} (others)"), Cell::text(format!("{} more values", count - values.len()))));
        Vec::from_iter(rows.chain(more))
    };
    entries.iter().flat_map(rows_of).collect()
}

fn table_of(rows: &[(String, Cell)]) -> Table<'_, (String, Cell)> {
    Table {
        caption: None,
        columns: &["property", "value"],
        rows,
        cells: &|(key, value)| vec![Cell::text(key), value.clone()],
    }
}

/// As CSV.
pub fn write_facts(
    overview: &Overview,
    table: &LaneTable,
    differing: &[DifferingEntry],
    out: impl std::io::Write,
) -> std::io::Result<()> {
    table_of(&[facts(overview, table), differing_facts(differing)].concat()).write_csv(out)
}
