//! `traceloom profile`

use super::opened::{InputArgs, Opened};
use super::output::{Cell, OutputArgs, Table};
use super::{Done, Failure, ScopeArgs};
use crate::engine::{Answer, Request};
use crate::query::FunctionProfile;
use crate::render::percent;
use crate::trace::Scope;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    view: View,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum View {
    /// One row per function
    #[default]
    Flat,
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let mut opened = Opened::new(&args.input, &args.scope)?;
    let request = match args.view {
        View::Flat => Request::Profile(opened.region.clone()),
    };
    let rows = match opened.ask(request) {
        Answer::Profile(rows) => rows,
        other => return Err(other.into()),
    };
    let whole = Scope { time: opened.region.time, lanes: &opened.selection.lanes }.area();
    let cells = |row: &FunctionProfile| {
        let share = row.exclusive_ns.share_of(whole);
        vec![
            Cell::number(row.exclusive_ns.0, row.exclusive_ns),
            Cell::number(share, percent(share)),
            Cell::number(row.inclusive_ns.0, row.inclusive_ns),
            Cell::count(row.calls),
            Cell::count(row.samples),
            Cell::text(&row.group),
            Cell::text(&row.function),
        ]
    };
    let columns = &["exclusive_ns", "share", "inclusive_ns", "calls", "samples", "group", "function"];
    args.output.print(&rows, &Table { caption: Some(opened.describe_scope()), columns, rows: &rows, cells: &cells })?;
    Ok(opened.done())
}
