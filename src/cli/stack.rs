//! `traceloom stack`

use serde::Serialize;
use serde_json::Value;

use super::lanes::LaneRow;
use super::opened::{InputArgs, Opened};
use super::output::{Cell, OutputArgs, Table};
use super::terminal::tell;
use super::{Done, Failure, ScopeArgs};
use crate::engine::{Answer, Region, Request};
use crate::render::Style;
use crate::trace::{Nanos, TimeRange};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The time from the trace's start, such as 1.5s
    #[arg(long, value_name = "TIME")]
    at: Nanos,
    /// Also the arguments of the innermost call, where the trace has them
    #[arg(long)]
    arguments: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(Serialize)]
struct Row<'a> {
    lane: LaneRow<'a>,
    #[serde(skip)]
    title: String,
    stack: Vec<&'a str>,
    /// What the thread does, if it is in no call and the trace tells.
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Value>,
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let mut opened = Opened::new(&args.input, &args.scope.view())?;
    if opened.overview.profile.is_some() {
        let path = args.input.path.display();
        return Err(Failure::Unusable(format!(
            "{path}: this is a profile: it has totals for each thread, and no timeline; `traceloom profile` prints them"
        )));
    }
    let span = opened.overview.span;
    if args.at > span.duration() {
        tell("note", &format!("the trace ends at {}", span.duration().exactly()));
    }
    let at = span.start + args.at;
    let region = Region { time: TimeRange::new(at, at), ..opened.region.clone() };
    let stacks = match opened.ask(Request::Stacks { region: region.clone(), style: Style::default() }) {
        Answer::Stacks(stacks) => stacks,
        other => return Err(other.into()),
    };
    let mut arguments = vec![None; stacks.len()];
    for (row, stack) in stacks.iter().enumerate().filter(|_| args.arguments) {
        let Some(innermost) = stack.frames.last() else { continue };
        let region = Region { rows: row..row + 1, ..region.clone() };
        arguments[row] = match opened.ask(Request::Arguments { region, function: innermost.name.clone() }) {
            Answer::Arguments(Ok(all)) => Some(Value::from_iter(all.into_iter().map(|[name, value]| (name, value)))),
            Answer::Arguments(Err(cause)) => return Err(Answer::Failed(cause).into()),
            other => return Err(other.into()),
        };
    }
    let rows: Vec<Row> = stacks
        .iter()
        .zip(arguments)
        .map(|(stack, arguments)| Row {
            arguments,
            lane: LaneRow::new(&opened, stack.lane),
            title: opened.selection.table.title(stack.lane),
            stack: stack.frames.iter().filter(|frame| !frame.is_state).map(|frame| &*frame.name).collect(),
            state: stack.frames.iter().find(|frame| frame.is_state).map(|frame| &*frame.name),
        })
        .collect();
    let cells = |row: &Row| {
        let stack = row.state.map_or_else(|| row.stack.join(" > "), |state| format!("({state})"));
        let arguments = args.arguments.then(|| row.arguments.as_ref().map_or(Cell::Missing, Cell::text));
        [Cell::text(&row.title), Cell::text(stack)].into_iter().chain(arguments).collect()
    };
    let columns = &["lane", "stack", "arguments"][..if args.arguments { 3 } else { 2 }];
    let caption = Some(format!("At {}", args.at.exactly()));
    args.output.print(&rows, &Table { caption, columns, rows: &rows, cells: &cells })?;
    Ok(opened.done())
}
