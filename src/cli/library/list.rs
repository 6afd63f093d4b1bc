//! `traceloom library list`, and the table of trials that other commands print too.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use crate::cli::output::OutputArgs;
use crate::cli::{Cell, Failure, Table, tell};
use crate::library::{Experiment, Library, Name, Query, Trial, TrialId};
use crate::query::findings::Factors;
use crate::render::{count_of, part_of};
use crate::trace::{Nanos, TimeUnit};

#[derive(clap::Args)]
pub struct Args {
    /// Only the trials of this application, or of this APPLICATION/EXPERIMENT
    within: Option<String>,
    /// Only those with these words in their names, notes, fields or paths, or with NAME=VALUE such as ranks=16
    #[arg(short, long, value_name = "WORDS", default_value = "", hide_default_value = true)]
    search: String,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
pub struct TrialRow<'a> {
    id: TrialId,
    #[serde(flatten)]
    experiment: &'a Experiment,
    name: &'a Name,
    added: String,
    trace: Cow<'a, str>,
    pub trace_present: bool,
    time_unit: Option<&'static str>,
    format: &'a str,
    ranks: u32,
    threads: u32,
    lanes: u32,
    duration_ns: Option<Nanos>,
    efficiency: Option<Factors>,
    notes: &'a str,
    fields: &'a BTreeMap<String, String>,
    #[serde(skip)]
    trial: &'a Trial,
}

impl TrialRow<'_> {
    pub fn new(trial: &Trial) -> TrialRow<'_> {
        TrialRow {
            id: trial.id,
            experiment: &trial.experiment,
            name: &trial.name,
            added: trial.added.timestamp().to_string(),
            trace: trial.trace.path.to_string_lossy(),
            trace_present: trial.trace.is_present(),
            time_unit: trial.trace.time_unit.map(TimeUnit::symbol),
            format: &trial.summary.format,
            ranks: trial.summary.ranks,
            threads: trial.summary.threads,
            lanes: trial.summary.lanes,
            duration_ns: trial.summary.duration,
            efficiency: trial.summary.efficiency,
            notes: &trial.notes,
            fields: &trial.fields,
            trial,
        }
    }

    fn shared_cells(&self) -> [Cell; 9] {
        [
            Cell::count(Some(self.id)),
            Cell::text(&self.experiment.application),
            Cell::text(&self.experiment.name),
            Cell::text(self.name),
            Cell::count(Some(self.ranks)),
            Cell::count(Some(self.threads)),
            self.duration_ns.map_or(Cell::Missing, |time| Cell::number(time.0, time)),
            Cell::text(self.format),
            Cell::number(&self.added, self.trial.added_text()),
        ]
    }
}

const SHARED_COLUMNS: [&str; 9] =
    ["id", "application", "experiment", "name", "ranks", "threads", "duration_ns", "format", "added"];

pub fn run(library: &Library, args: &Args) -> Result<(), Failure> {
    let (catalogue, query) = (library.catalogue()?, Query::new(&args.search));
    let within = args.within.as_deref().map(|reference| catalogue.entry(reference)).transpose()?;
    let is_wanted = |trial: &&Trial| within.as_ref().is_none_or(|entry| entry.holds(trial)) && query.matches(trial);
    let (trials, all): (Vec<&Trial>, _) = (catalogue.trials.iter().filter(is_wanted).collect(), catalogue.trials.len());
    if all == 0 {
        tell("note", "the library is empty; `traceloom library add PATH` adds a run");
    }
    let count =
        if trials.len() < all { format!("{} trials", part_of(trials.len(), all)) } else { count_of(all, "trial") };
    print(&trials, format!("{count} in {}", library.path().display()), &args.output)
}

/// As they are now.
pub fn print_ids(library: &Library, ids: &[TrialId], caption: String, output: &OutputArgs) -> Result<(), Failure> {
    let catalogue = library.catalogue()?;
    print(&Vec::from_iter(catalogue.trials.iter().filter(|trial| ids.contains(&trial.id))), caption, output)
}

pub fn print(trials: &[&Trial], caption: String, output: &OutputArgs) -> Result<(), Failure> {
    // Each asks a file system that may be far away.
    let rows: Vec<TrialRow> = trials.par_iter().map(|trial| TrialRow::new(trial)).collect();
    let fields: BTreeSet<&String> = trials.iter().flat_map(|trial| trial.fields.keys()).collect();
    let field_columns: Vec<String> = fields.iter().map(|name| format!("field {name}")).collect();
    let for_people = |row: &TrialRow| {
        let trace = Cell::text(format!("{}{}", if row.trace_present { "" } else { "(gone) " }, row.trace));
        row.shared_cells().into_iter().chain([trace]).collect()
    };
    let for_machines = |row: &TrialRow| {
        let own = fields.iter().map(|&name| row.fields.get(name).map_or(Cell::Missing, Cell::text));
        let rest = [Cell::text(&row.trace), Cell::text(row.trace_present), Cell::text(row.notes)];
        row.shared_cells().into_iter().chain(rest).chain(own).collect()
    };
    let mut columns = [&SHARED_COLUMNS[..], &["trace"]].concat();
    if !output.is_for_people() {
        columns.extend(["trace_present", "notes"].into_iter().chain(field_columns.iter().map(String::as_str)));
    }
    let cells: &(dyn Fn(&TrialRow) -> Vec<Cell> + Sync) =
        if output.is_for_people() { &for_people } else { &for_machines };
    Ok(output.print(&rows, &Table { caption: Some(caption), columns: &columns, rows: &rows, cells })?)
}
