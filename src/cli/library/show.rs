//! `traceloom library show`

use std::path::PathBuf;

use serde::Serialize;

use super::list::TrialRow;
use crate::cli::output::OutputArgs;
use crate::cli::output_file::write_file;
use crate::cli::{Cell, Failure, Table};
use crate::files::Existing;
use crate::library::{Contents, FunctionTotal, Library, Machine, Trial, UserEvent};
use crate::query::tree::Value;
use crate::render::{count_of, part_of, percent};

/// Under the facts, for people.
const LARGEST_FUNCTIONS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Its id, APPLICATION/EXPERIMENT/TRIAL, or the end of that
    trial: String,
    /// Only this, and all of it
    #[arg(long, value_enum, ignore_case = true)]
    part: Option<Part>,
    /// Write the stored profile of every thread, in TAU's packed format, and print nothing
    #[arg(short = 'o', long = "output", value_name = "FILE.ppk", conflicts_with_all = ["part", "json", "csv"])]
    #[arg(value_parser = ppk_path)]
    ppk: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "ppk")]
    force: bool,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    Functions,
    UserEvents,
    Machines,
    Metadata,
}

#[derive(Serialize)]
struct Whole<'a> {
    #[serde(flatten)]
    trial: &'a TrialRow<'a>,
    #[serde(flatten)]
    contents: &'a Contents,
}

/// So that --force cannot replace a trace's files, or the library's.
fn ppk_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_ppk = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ppk"));
    Some(text.into()).filter(is_ppk).ok_or("the name must end in .ppk")
}

pub fn run(library: &Library, args: &Args) -> Result<(), Failure> {
    let catalogue = library.catalogue()?;
    let (trial, output) = (catalogue.trial(&args.trial)?, &args.output);
    if let Some(path) = &args.ppk {
        catalogue.check_apart(path)?;
        let missing = || Failure::Unusable(format!("{} has no stored profile", trial.address()));
        let existing = if args.force { Existing::Replace } else { Existing::Keep };
        return write_file(path, existing, &library.profile(trial.id)?.ok_or_else(missing)?);
    }
    let contents = library.contents(trial.id, usize::MAX)?;
    let Contents { functions, user_events, machines, metadata, .. } = &contents;
    match args.part {
        Some(Part::Functions) => output.print(functions, &function_table(functions, None)),
        Some(Part::UserEvents) => output.print(user_events, &event_table(user_events)),
        Some(Part::Machines) => output.print(machines, &machine_table(machines)),
        Some(Part::Metadata) => output.print(metadata, &fact_table(&Vec::from_iter(metadata.clone()))),
        None => {
            let row = TrialRow::new(trial);
            let facts = facts(trial, row.trace_present, &contents);
            output.print(&Whole { trial: &row, contents: &contents }, &fact_table(&facts))?;
            if !output.is_for_people() || functions.is_empty() {
                return Ok(());
            }
            let largest = &functions[..functions.len().min(LARGEST_FUNCTIONS)];
            let caption = format!("\n{} functions, summed over all lanes", part_of(largest.len(), functions.len()));
            output.print(&(), &function_table(largest, Some(caption)))
        }
    }?;
    Ok(())
}

fn facts(trial: &Trial, is_present: bool, contents: &Contents) -> Vec<(String, String)> {
    let (summary, efficiency) = (&trial.summary, trial.summary.efficiency);
    let stored = [
        count_of(contents.functions.len(), "function"),
        count_of(contents.user_events.len(), "user event"),
        count_of(contents.machines.len(), "machine"),
        count_of(contents.metadata.len(), "metadata item"),
    ];
    let facts = [
        ("id", Some(trial.id.to_string())),
        ("trial", Some(trial.address())),
        ("added", Some(trial.added_text())),
        ("trace", Some(format!("{}{}", trial.trace.path.display(), if is_present { "" } else { " (gone)" }))),
        ("format", Some(summary.format.clone())),
        ("run", Some(summary.in_words())),
        ("parallel efficiency", efficiency.map(|own| percent(own.parallel))),
        ("load balance", efficiency.and_then(|own| own.load_balance).map(percent)),
        ("communication efficiency", efficiency.map(|own| percent(own.communication))),
        ("stored", Some(stored.join(", "))),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    let fields = trial.fields.iter().map(|(name, value)| (format!("field {name}"), value.clone()));
    let notes = trial.notes.lines().map(|line| ("notes".to_owned(), line.to_owned()));
    let warnings = contents.warnings.iter().map(|warning| ("warning".to_owned(), warning.clone()));
    facts.chain(fields).chain(notes).chain(warnings).collect()
}

fn fact_table(rows: &[(String, String)]) -> Table<'_, (String, String)> {
    let cells = &|(name, value): &(String, String)| vec![Cell::text(name), Cell::text(value)];
    Table { caption: None, columns: &["property", "value"], rows, cells }
}

fn function_table(rows: &[FunctionTotal], caption: Option<String>) -> Table<'_, FunctionTotal> {
    let cells = &|own: &FunctionTotal| {
        let times = [own.exclusive, own.inclusive].map(|time| time.map_or(Value::Missing, Value::Time).into());
        let rest =
            [Cell::count(own.calls), own.group.as_ref().map_or(Cell::Missing, Cell::text), Cell::text(&own.name)];
        times.into_iter().chain(rest).collect()
    };
    Table { caption, columns: &["exclusive_ns", "inclusive_ns", "calls", "group", "function"], rows, cells }
}

fn event_table(rows: &[UserEvent]) -> Table<'_, UserEvent> {
    let cells = &|own: &UserEvent| {
        let values =
            [own.min, own.max, own.mean, own.stddev].map(|own| own.map_or(Value::Missing, Value::Number).into());
        let names = [own.unit.as_ref().map_or(Cell::Missing, Cell::text), Cell::text(&own.name)];
        std::iter::once(Cell::count(Some(own.count))).chain(values).chain(names).collect()
    };
    Table { caption: None, columns: &["count", "min", "max", "mean", "stddev", "unit", "name"], rows, cells }
}

fn machine_table(rows: &[Machine]) -> Table<'_, Machine> {
    let cells = &|own: &Machine| {
        let numbers = [own.node, Some(own.context), Some(own.thread), own.host].map(Cell::count);
        numbers
            .into_iter()
            .chain([Cell::text(if own.is_gpu { "gpu" } else { "cpu" }), Cell::text(&own.label)])
            .collect()
    };
    Table { caption: None, columns: &["node", "context", "thread", "host", "kind", "label"], rows, cells }
}
