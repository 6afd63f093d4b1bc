//! `traceloom compare`

mod costs;
mod runs;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use costs::{CostsOutput, change_text, common_quantity, describe_basis, ratio_text, table_request};
pub use runs::{RunSummary, RunsOutput};

pub use crate::engine::ranks_of;

use super::opened::{InputArgs, Opened, UnitArgs};
use super::output::OutputArgs;
use super::terminal::{printable, tell};
use super::{Done, Failure, ScopeArgs};
use crate::engine::{Answer, Cache, Request};
use crate::library;
use crate::query::compare::{Basis, Comparison, Figure, Ranking};
use crate::query::tree::{Aspect, Measure, TreeView};

const TRIAL_PREFIX: &str = "library:";

#[derive(clap::Args)]
pub struct Args {
    /// The first run: a trace or a profile, or library:TRIAL for a trial of the library by its id or its
    /// application/experiment/trial
    a: PathBuf,
    /// The second run. Changes count from A to B
    b: PathBuf,
    /// What is compared
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    view: View,
    /// A metric that both runs have, in place of time
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Order the rows by the change per rank, and not in total
    #[arg(long)]
    per_rank: bool,
    /// In the tree: only so many levels
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,
    /// Exit with status 3 if a run has warnings
    #[arg(long)]
    strict: bool,
    /// The library of runs [default: $TRACELOOM_LIBRARY, or library.sqlite in the data folder]
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    #[command(flatten)]
    unit: UnitArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum View {
    /// Each function's exclusive time
    #[default]
    Flat,
    /// Each call path's inclusive time
    Tree,
    /// Size, duration, efficiency, and the metadata that differs
    Run,
}

impl Args {
    fn path(&self, side: usize) -> &Path {
        [&self.a, &self.b][side]
    }

    fn open(&self, path: &Path) -> Result<Opened, Failure> {
        let mut input = InputArgs { path: path.to_owned(), strict: self.strict, unit: self.unit };
        if let Some(trial) = path.to_str().and_then(|text| text.strip_prefix(TRIAL_PREFIX)).filter(|_| !path.exists()) {
            let file = super::library::existing_file(self.library.as_deref())?;
            let run = library::resolve(&file, &Cache::standard().map_err(Failure::Usage)?, trial)?;
            run.notice.iter().for_each(|notice| tell("note", notice));
            (input.path, input.unit.time_unit) = (run.path, run.time_unit);
        }
        Opened::new(&input, &self.scope.view())
    }

    /// As each run spells it.
    fn measures(&self, runs: &[Opened; 2]) -> Result<[Measure; 2], Failure> {
        let timeless = runs.iter().find(|run| !run.overview.has_time).map(|run| run.overview.usual_measure());
        let Some(wanted) = self.metric.as_deref().or(timeless.as_ref().map(Measure::name)) else {
            return Ok([Measure::Time, Measure::Time]);
        };
        let why = if self.metric.is_none() { "one of the runs has no time, and " } else { "" };
        let find = |side: usize| {
            runs[side]
                .metric(wanted)
                .map_err(|lack| Failure::Usage(format!("{why}{} {lack}", self.path(side).display())))
        };
        Ok([find(0)?, find(1)?])
    }

    fn caption(&self, runs: &[Opened; 2]) -> String {
        let line = |side: usize| {
            format!(
                "{}: {} ({})",
                ["A", "B"][side],
                printable(&self.path(side).to_string_lossy()),
                runs[side].describe_scope()
            )
        };
        [0, 1].map(line).join("\n")
    }
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    if args.depth.is_some() && args.view != View::Tree {
        return Err(Failure::Usage("--depth is for a tree; add --view tree".to_owned()));
    }
    if args.view == View::Run && (args.metric.is_some() || args.per_rank) {
        tell("note", "--metric and --per-rank have no effect on --view run");
    }
    let mut runs = [args.open(&args.a)?, args.open(&args.b)?];
    if runs.iter().any(|run| run.overview.profile.is_some() && run.region.time != run.overview.span) {
        tell("note", "--time has no effect on a profile, which covers its whole run");
    }
    if args.view == View::Run { print_runs(args, &mut runs) } else { print_costs(args, &mut runs) }?;
    Ok(if runs.map(Opened::done).contains(&Done::WarnedStrictly) { Done::WarnedStrictly } else { Done::Clean })
}

fn print_costs(args: &Args, runs: &mut [Opened; 2]) -> Result<(), Failure> {
    let (measures, is_tree) = (args.measures(runs)?, args.view == View::Tree);
    let mut table_of = |side: usize| {
        let view = if is_tree { TreeView::TopDown } else { TreeView::Functions };
        let mut request = table_request(runs[side].region.clone(), &measures[side], view);
        request.shape.unfolding.depth = args.depth.map_or(request.shape.unfolding.depth, |levels| levels - 1);
        if let Some(note) = runs[side].overview.about_paths().filter(|_| is_tree) {
            tell("note", &format!("{}: {note}", args.path(side).display()));
        }
        match runs[side].ask(Request::Table(request)) {
            Answer::Table(table) => Ok(table),
            other => Err(Failure::from(other)),
        }
    };
    let tables = [table_of(0)?, table_of(1)?];
    let quantity = common_quantity(tables.each_ref().map(|table| table.quantity)).map_err(Failure::Usage)?;
    let ranks = runs.each_ref().map(|run| ranks_of(&run.selection.table, run.lanes()));
    let (aspect, basis) = (
        if is_tree { Aspect::Inclusive } else { Aspect::Exclusive },
        if args.per_rank { Basis::PerRank(ranks) } else { Basis::Total },
    );
    let comparison = Comparison::new(
        tables.map(|table| Arc::new(table.rows)),
        Ranking { aspect, basis, figure: Figure::Change, reversed: false },
    );
    let output = CostsOutput { comparison: &comparison, measure: &measures[0], quantity, aspect, ranks, is_tree };
    Ok(output.print(&args.caption(runs), basis, &args.output)?)
}

fn print_runs(args: &Args, runs: &mut [Opened; 2]) -> Result<(), Failure> {
    let mut summary_of = |side: usize| {
        let run = &mut runs[side];
        match run.ask(Request::Findings(run.region.clone())) {
            Answer::Findings(report, _) => {
                Ok(RunSummary::new(&run.overview, &run.selection, &run.region, report.efficiency))
            }
            other => Err(Failure::from(other)),
        }
    };
    let output = RunsOutput::new([summary_of(0)?, summary_of(1)?]);
    Ok(output.print(args.caption(runs), &args.output)?)
}
