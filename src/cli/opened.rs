//! Opening a trace for a command, with a progress bar on a terminal.

use std::path::PathBuf;

use super::terminal::{READING, WRITING, progress_bar, tell};
use super::{Done, Failure};
use crate::engine::{
    Answer, Cache, Engine, Order, Overview, Region, Request, Selection, Snapshots, Source, describe_scope,
};
use crate::query::Measured;
use crate::query::tree::Measure;
use crate::saved_view::SavedView;
use crate::trace::{LaneId, TimeUnit};

#[derive(clap::Args)]
pub struct InputArgs {
    /// The trace: its folder, any file of it, or a tar archive of it. HOST:PATH is one on another machine
    pub path: PathBuf,
    /// Exit with status 3 if the trace has warnings
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub unit: UnitArgs,
}

#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub struct UnitArgs {
    /// The unit of time in a Paje or ViTE trace [default: ms for StarPU's and EZTrace's, else s]
    #[arg(long, value_name = "UNIT", value_enum, ignore_case = true)]
    pub time_unit: Option<TimeUnit>,
}

pub struct Opened {
    engine: Engine,
    strict: bool,
    pub overview: Overview,
    pub region: Region,
    pub selection: Selection,
}

impl Opened {
    /// For a command that is about lanes, and so has to say why if there are none.
    pub fn new(input: &InputArgs, view: &SavedView) -> Result<Opened, Failure> {
        let opened = Opened::quietly(input, view)?;
        match &opened.selection.complaint {
            Some(_) if opened.selection.table.active_lanes == 0 => {
                tell("note", &format!("{}: {}", input.path.display(), opened.overview.why_empty()))
            }
            Some(complaint) => tell("note", complaint),
            None => {}
        }
        Ok(opened)
    }

    pub fn quietly(input: &InputArgs, view: &SavedView) -> Result<Opened, Failure> {
        let mut engine = Engine::new(Cache::standard().map_err(Failure::Usage)?, |_| {});
        let (source, time_unit) = (Source::at(input.path.clone()), input.unit.time_unit.or(view.time_unit));
        let open = Request::Open(Order { source, time_unit, snapshots: Snapshots::WhenComplete });
        let overview = match ask(&mut engine, open, || false) {
            Answer::Opened(overview) => overview,
            other => return Err(other.into()),
        };
        overview.warnings.iter().for_each(|warning| tell("warning", warning));
        let region = view.region(overview.span).map_err(Failure::Usage)?;
        let selection = match ask(&mut engine, Request::Lanes(region.filter.clone()), || false) {
            Answer::Lanes(selection) => selection.map_err(|error| Failure::Usage(error.to_string()))?,
            other => return Err(other.into()),
        };
        region.filter.layer.resolve(&selection.table).map_err(Failure::Usage)?;
        if time_unit.is_some() && overview.time_unit.is_none() {
            tell("note", "--time-unit has no effect: this format records its unit");
        }
        if view.invert_lanes && view.lanes.trim().is_empty() {
            tell("note", "--invert-lanes has no effect without --lanes");
        }
        Ok(Opened { engine, strict: input.strict, overview, region, selection })
    }

    pub fn ask(&mut self, request: Request) -> Answer {
        self.ask_until(request, || false)
    }

    pub fn ask_until(&mut self, request: Request, is_unwanted: impl Fn() -> bool) -> Answer {
        ask(&mut self.engine, request, is_unwanted)
    }

    /// The error follows the trace's name in a sentence.
    pub fn metric(&self, wanted: &str) -> Result<Measure, String> {
        let names = self.overview.metric_names();
        Measured::find(wanted, &names).cloned().map(Measure::Metric).ok_or_else(|| match names.is_empty() {
            true => format!("has no metric `{wanted}`, nor any other"),
            false => format!("has no metric `{wanted}`, only `{}`", names.join("`, `")),
        })
    }

    pub fn describe_scope(&self) -> String {
        describe_scope(self.region.time, self.overview.span.start, &self.selection.table, self.lanes())
    }

    pub fn lanes(&self) -> &[LaneId] {
        self.region.lanes(&self.selection.lanes)
    }

    pub fn done(self) -> Done {
        if self.strict && !self.overview.warnings.is_empty() { Done::WarnedStrictly } else { Done::Clean }
    }
}

fn ask(engine: &mut Engine, request: Request, is_unwanted: impl Fn() -> bool) -> Answer {
    static OUTDATED: std::sync::Once = std::sync::Once::new();
    let show_progress = progress_bar(if matches!(request, Request::Export(_)) { WRITING } else { READING });
    let show = |partial| match partial {
        Answer::Outdated(notice) => OUTDATED.call_once(|| tell("warning", &notice)),
        Answer::Progress(done, total) => show_progress(done, total),
        _ => {}
    };
    engine.ask_until(request, show, is_unwanted)
}

/// For any answer but the one that was asked for.
impl From<Answer> for Failure {
    fn from(answer: Answer) -> Failure {
        Failure::Unusable(match answer {
            Answer::Failed(cause) | Answer::Spoiled(cause) | Answer::Disconnected(cause) => cause,
            _ => "the work was cancelled".to_owned(),
        })
    }
}
