//! `traceloom counters`

use super::opened::{InputArgs, Opened};
use super::output::{Cell, OutputArgs, Table, tell};
use super::{Done, Failure, ScopeArgs};
use crate::engine::{Answer, Request};
use crate::query::CounterSummary;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    scope: ScopeArgs,
}

/// Whole numbers in full, and others to about five digits.
fn readable(value: f64) -> String {
    match value.abs() {
        ..1e15 if value.fract() == 0.0 => format!("{value}"),
        size @ 1e-3..1e15 => format!("{value:.*}", (4.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.4e}"),
    }
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let mut opened = Opened::quietly(&args.input, &args.scope)?;
    let rows = match opened.ask(Request::Counters(opened.region.clone())) {
        Answer::Counters(rows) => rows,
        other => return Err(other.into()),
    };
    if rows.is_empty() {
        let has_any = opened.overview.events.is_some_and(|events| events.counter_samples > 0);
        tell("note", if has_any { "no counter has a value in this scope" } else { "this trace has no counters" });
    }
    let cells = |row: &CounterSummary| {
        let numbers = [row.min, row.max, row.mean, row.stddev].map(|value| Cell::number(value, readable(value)));
        let names = [row.unit.as_ref().map_or(Cell::Missing, Cell::text), Cell::text(&row.name)];
        std::iter::once(Cell::count(Some(row.count))).chain(numbers).chain(names).collect()
    };
    let caption = (!rows.is_empty() && !opened.selection.lanes.is_empty()).then(|| opened.describe_scope());
    let columns = &["count", "min", "max", "mean", "stddev", "unit", "name"];
    args.output.print(&rows, &Table { caption, columns, rows: &rows, cells: &cells })?;
    Ok(opened.done())
}
