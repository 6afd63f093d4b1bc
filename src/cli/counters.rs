//! `traceloom counters`

use super::opened::{InputArgs, Opened};
use super::output::{Cell, OutputArgs, Table};
use super::terminal::tell;
use super::{Done, Failure, ScopeArgs};
use crate::engine::{Answer, Request};
use crate::query::CounterSummary;
use crate::query::tree::Value;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    scope: ScopeArgs,
}

const COLUMNS: &[&str] = &["count", "min", "max", "mean", "stddev", "unit", "name"];

fn cells(row: &CounterSummary) -> Vec<Cell> {
    let numbers = [row.min, row.max, row.mean, row.stddev].map(|value| Value::Number(value).into());
    let names = [row.unit.as_ref().map_or(Cell::Missing, Cell::text), Cell::text(&row.name)];
    std::iter::once(Cell::count(Some(row.count))).chain(numbers).chain(names).collect()
}

/// As CSV.
pub fn write_counters(rows: &[CounterSummary], out: impl std::io::Write) -> std::io::Result<()> {
    Table { caption: None, columns: COLUMNS, rows, cells: &cells }.write_csv(out)
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let mut opened = Opened::quietly(&args.input, &args.scope.view())?;
    let rows = match opened.ask(Request::Counters(opened.region.clone())) {
        Answer::Counters(rows) => rows,
        other => return Err(other.into()),
    };
    if rows.is_empty() {
        let has_any = opened.overview.has_counters();
        tell("note", if has_any { "no counter has a value in this scope" } else { "this trace has no counters" });
        if let Some(complaint) = &opened.selection.complaint
            && has_any
            && opened.selection.table.active_lanes > 0
        {
            tell("note", complaint);
        }
    }
    let caption = (!rows.is_empty() && !opened.selection.lanes.is_empty()).then(|| opened.describe_scope());
    args.output.print(&rows, &Table { caption, columns: COLUMNS, rows: &rows, cells: &cells })?;
    Ok(opened.done())
}
