//! What can be asked of an engine, and what it answers. Nothing here grows with the number of segments.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    DistributionRequest, ExportRequest, Exported, FigureFile, FigureRequest, Overlay, PictureRequest, SourceFile,
    SourceRequest, Subject, Table, TableRequest,
};
pub use crate::formats::Arguments;
pub use crate::load::{Address, Cache, Host, Order, Snapshots, Source, absolute};
use crate::query::chart::Chart;
use crate::query::filter::{LaneFilter, SyntaxError, describe_ranks};
use crate::query::findings::{PathView, Report};
use crate::query::messages::{Matrix, MatrixWindow};
use crate::query::tree::Measure;
use crate::query::{
    CounterSummary, DifferingEntry, Found, HeatMap, Item, Level, MetricScope, Run, Search, Seek, Series,
};
use crate::render::raster::{Band, Picture};
use crate::render::{ColourRule, Image, Rgb, Style, count_of};
use crate::trace::{
    Counter, LaneId, LaneTable, LaneTime, Metric, Nanos, Paths, Quantity, SourceLocation, Time, TimeRange, TimeUnit,
};

/// A line of requests of which only the newest matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topic {
    /// The canvas, or the command line's one job. It has the cores first.
    Main,
    Open,
    AllLanes,
    ShownLanes,
    DraftCandidates,
    DraftLanes,
    Minimap,
    Legend,
    Hover,
    Stack,
    Arguments,
    Pinned,
    Unfolded,
    Overlay,
    Path,
    Findings,
    Search,
    Seek,
    /// The main part of the pane under the canvas, and its other part.
    Detail,
    Aside,
    Export,
    /// Of a region as a trace, which may take long and must not be overtaken by a figure.
    Excerpt,
    /// For a comparison: what is compared, the functions that share their colours, and the call to align at.
    Compared,
    Busiest,
    Alignment,
    Rules,
    Browse,
}

/// Counts up with each request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ticket(pub(super) u64);

/// Counts up with each snapshot of a loading trace, and on from one trace to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision(pub(super) u64);

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub topic: Topic,
    pub ticket: Ticket,
    pub request: Arc<Request>,
    pub answer: Answer,
}

/// A scope, in few bytes however many lanes it has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub time: TimeRange,
    pub filter: LaneFilter,
    /// Among the lanes that the filter shows. May reach beyond them.
    pub rows: Range<usize>,
    /// Globs for the functions whose frames count as part of their callers'.
    pub hidden: Vec<String>,
}

impl Region {
    pub const ALL_ROWS: Range<usize> = 0..usize::MAX;

    pub fn new(time: TimeRange, filter: LaneFilter) -> Region {
        Region { time, filter, rows: Region::ALL_ROWS, hidden: Vec::new() }
    }

    pub fn lanes<'a>(&self, shown: &'a [LaneId]) -> &'a [LaneId] {
        shown.get(self.rows.start..self.rows.end.min(shown.len())).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Replaces the open trace, as soon as the new one has anything to show.
    Open(Order),
    Lanes(LaneFilter),
    Picture(PictureRequest),
    Figure(FigureRequest),
    Export(ExportRequest),
    Legend(LegendRequest),
    /// What is in the small region under the pointer.
    Probe {
        region: Region,
        style: Style,
        /// In place of the style's level. A shorter stack has nothing there.
        depth: Option<usize>,
    },
    /// Each lane's call stack in the middle of the region, or that of its weighted sample that is nearest in there.
    Stacks {
        region: Region,
        style: Style,
    },
    /// Of the innermost call of a function, in the middle of the region and on its first lane.
    Arguments {
        region: Region,
        function: Arc<str>,
    },
    Table(TableRequest),
    Distribution(DistributionRequest),
    /// A histogram of one function's calls.
    Durations {
        region: Region,
        function: Arc<str>,
    },
    Seek {
        region: Region,
        search: Search,
        seek: Seek,
    },
    Overlay {
        region: Region,
        columns: usize,
    },
    Findings(Region),
    CriticalPath {
        region: Region,
        columns: usize,
    },
    Matrix {
        region: Region,
        window: MatrixWindow,
    },
    Series {
        region: Region,
        counters: Vec<Arc<str>>,
        columns: usize,
    },
    HeatMap {
        region: Region,
        counter: Arc<str>,
        size: [usize; 2],
    },
    Source(SourceRequest),
    /// Of the sites that the region's filter admits, also those without a lane.
    Counters(Region),
    /// The metadata in which threads differ, with at `most` so many values of each key.
    Differing {
        region: Region,
        most: usize,
    },
    /// The region's threads over the whole run, as a packed TAU profile.
    Pack(Region),
    CountMatches(Vec<ColourRule>),
    Browse(PathBuf),
}

impl Request {
    pub fn style(&self) -> Option<&Style> {
        match self {
            Request::Picture(PictureRequest { style, .. })
            | Request::Legend(LegendRequest { style, .. })
            | Request::Probe { style, .. }
            | Request::Stacks { style, .. } => Some(style),
            Request::Table(request) => request.style.as_ref(),
            _ => None,
        }
    }

    /// Whether it is about the picture of waiting, in place of the functions.
    pub fn shows_waits(&self) -> bool {
        match self {
            Request::Picture(PictureRequest { style, subject: Subject::Lanes | Subject::Summary, .. })
            | Request::Figure(FigureRequest { style, .. })
            | Request::Legend(LegendRequest { style, .. })
            | Request::Probe { style, depth: None, .. } => style.level == Level::Waits,
            _ => false,
        }
    }

    pub fn needs_waits(&self) -> bool {
        use Request::*;
        matches!(self, Findings(_) | Pack(_) | CriticalPath { .. } | Figure(FigureRequest { shows_path: true, .. }))
    }

    pub fn region(&self) -> Option<&Region> {
        match self {
            Request::Picture(PictureRequest { region, .. })
            | Request::Figure(FigureRequest { region, .. })
            | Request::Export(ExportRequest { region, .. })
            | Request::Legend(LegendRequest { region, .. })
            | Request::Table(TableRequest { region, .. })
            | Request::Distribution(DistributionRequest { region, .. })
            | Request::Probe { region, .. }
            | Request::Stacks { region, .. }
            | Request::Arguments { region, .. }
            | Request::Durations { region, .. }
            | Request::Seek { region, .. }
            | Request::Overlay { region, .. }
            | Request::Findings(region)
            | Request::CriticalPath { region, .. }
            | Request::Matrix { region, .. }
            | Request::Series { region, .. }
            | Request::HeatMap { region, .. }
            | Request::Differing { region, .. }
            | Request::Pack(region)
            | Request::Counters(region) => Some(region),
            Request::Open(_)
            | Request::Lanes(_)
            | Request::Source(_)
            | Request::CountMatches(_)
            | Request::Browse(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LegendRequest {
    pub region: Region,
    pub style: Style,
    /// Only labels that contain this, in any letter case.
    pub search: String,
    pub order: LegendOrder,
    /// Which of the sorted rows are wanted.
    pub rows: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LegendOrder {
    pub column: LegendColumn,
    pub reversed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LegendColumn {
    Group,
    Name,
    #[default]
    Time,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// Bytes done and expected.
    Progress(u64, u64),
    Loading(Overview),
    Opened(Overview),
    Lanes(Result<Selection, SyntaxError>),
    Preview(Image),
    Band(Band),
    Picture(Picture),
    Legend(Legend),
    Probe(Probe),
    Stacks(Vec<LaneStack>),
    /// Or why they cannot be read.
    Arguments(Result<Arguments, String>),
    Figure(FigureFile),
    Exported(Exported),
    Table(Table),
    Chart(Chart),
    Found(Option<Found>),
    Overlay(Overlay),
    /// With the scope in words.
    Findings(Box<Report>, String),
    /// `None` if the trace does not show one.
    CriticalPath(Option<PathView>),
    Matrix(Matrix),
    Series(Vec<Series>),
    HeatMap(HeatMap),
    Source(SourceFile),
    Counters(Vec<CounterSummary>),
    Differing(Vec<DifferingEntry>),
    Packed(Vec<u8>),
    Matches(Vec<RuleMatches>),
    Listing(Listing),
    /// Comes before each last answer if the trace's files are no longer those that are open.
    Outdated(String),
    /// A file of the open trace was cut or overwritten, and nothing more can be said about it.
    Spoiled(String),
    /// The machine that has the trace cannot be reached. Opening a trace there tries again.
    Disconnected(String),
    Failed(String),
    Cancelled,
}

impl Answer {
    pub fn is_last(&self) -> bool {
        !matches!(
            self,
            Answer::Progress(..) | Answer::Loading(_) | Answer::Preview(_) | Answer::Band(_) | Answer::Outdated(_)
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub revision: Revision,
    pub format: String,
    /// The one that it was read in, if the format does not record it.
    pub time_unit: Option<TimeUnit>,
    pub span: TimeRange,
    pub segments: u64,
    /// `Some` for a profile, which has no timeline, and so spans its longest bar.
    pub profile: Option<Paths>,
    /// False for a profile with no such metric. Its span then means nothing.
    pub has_time: bool,
    pub has_calls: bool,
    /// The names of the functions' groups, sorted, each with how many it has.
    pub groups: Vec<(Arc<str>, usize)>,
    /// How many keys of metadata have different values on different threads.
    pub differing: usize,
    /// `None` for samples and profiles, which cannot have any.
    pub events: Option<EventCounts>,
    /// By name.
    pub counters: Vec<Counter>,
    pub metrics: Vec<Metric>,
    /// Whether any function has a source file, and whether any context is a loop or a line.
    pub has_sources: bool,
    pub has_lines: bool,
    /// Whether any call has arguments.
    pub has_arguments: bool,
    /// Whether the trace gives colours to its functions.
    pub has_colours: bool,
    /// Of the deepest call stack, counting from 0.
    pub max_depth: u32,
    pub metadata: BTreeMap<String, String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventCounts {
    /// Or flows.
    pub messages: u64,
    pub are_flows: bool,
    /// One for each site that takes part in one. `None` if the format has no such thing.
    pub collectives: Option<u64>,
    pub counter_samples: u64,
    pub instants: u64,
}

impl EventCounts {
    pub fn arrow_noun(self) -> &'static str {
        if self.are_flows { "flow" } else { "message" }
    }
}

impl Overview {
    pub fn metric_names(&self) -> Vec<Arc<str>> {
        self.metrics.iter().map(|metric| metric.name.clone()).collect()
    }

    pub fn has_counters(&self) -> bool {
        self.events.map_or(self.profile.is_some() && !self.counters.is_empty(), |events| events.counter_samples > 0)
    }

    /// Time, or the first metric of a profile that has none.
    pub fn usual_measure(&self) -> Measure {
        self.metrics
            .first()
            .filter(|_| !self.has_time)
            .map_or(Measure::Time, |first| Measure::Metric(first.name.clone()))
    }

    /// What to say beside a call tree that is not a plain one.
    pub fn about_paths(&self) -> Option<&'static str> {
        match self.profile? {
            Paths::None => Some("this profile has no call paths; TAU records them with TAU_CALLPATH=1"),
            Paths::Phases => Some("this profile is by phase: under each is all that ran in it, at any depth"),
            Paths::Calls => None,
        }
    }

    /// What to say of a trace that opens but has no lane to show.
    pub fn why_empty(&self) -> &'static str {
        match self.events {
            Some(events) if events.messages + events.counter_samples + events.instants > 0 => {
                "this trace has no states or calls to draw, only counters, messages or instant events"
            }
            _ if !self.metrics.is_empty() && self.warnings.is_empty() => {
                "no trace was recorded in this run (hpcrun records one with -t), only metrics"
            }
            _ if !self.warnings.is_empty() => "nothing happens in what could be read of this trace; see the warnings",
            Some(_) => "nothing happens in this trace",
            None => "no trace was recorded in this run (hpcrun records one with -t)",
        }
    }
}

/// The lanes that a filter shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub table: Arc<LaneTable>,
    pub lanes: Arc<[LaneId]>,
    /// Why there are none, if there are none.
    pub complaint: Option<String>,
}

/// Such as `1.20 s to 3.45 s, 64 lanes in ranks 0-15`. `start` is the trace's.
pub fn describe_scope(time: TimeRange, start: Time, table: &LaneTable, lanes: &[LaneId]) -> String {
    let instant = |instant: Time| (instant - start).to_resolution(Nanos(time.duration().0 / 200));
    let range = match table.has_bars {
        true => "the whole run".to_owned(),
        false => format!("{} to {}", instant(time.start), instant(time.end)),
    };
    let who = match (lanes, describe_ranks(table, lanes)) {
        ([], _) if table.active_lanes == 0 => return range,
        ([only], _) => table.label(*only),
        (_, Some(ranks)) => format!("{} in {ranks}", count_of(lanes.len(), "lane")),
        (_, None) => count_of(lanes.len(), "lane"),
    };
    let layer = match lanes.first().map(|&first| table[first].layer) {
        _ if table.layers().nth(1).is_none() => String::new(),
        Some(layer) if table.has_bars && !table.mixes_layers() => format!(", bars of {}", table.layer_name(layer)),
        Some(layer) if !table.mixes_layers() => format!(", layer {}", table.layer_name(layer)),
        _ => ", all layers".to_owned(),
    };
    format!("{range}, {who}{layer}")
}

pub fn describe_metric_scope(scope: MetricScope) -> String {
    match scope {
        MetricScope::AllThreads => "the whole run, all threads".to_owned(),
        MetricScope::Threads(count) => format!("the whole run, {} with values", count_of(count, "thread")),
        MetricScope::OnlySums => "the whole run, all threads: the database has no values per thread".to_owned(),
    }
}

/// An item with its part of a scope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub item: Item,
    /// `None` is the background.
    pub colour: Option<Rgb>,
    /// False for the time in which nothing was recorded, which no rule can colour.
    pub is_function: bool,
    pub is_highlighted: bool,
    /// Or its weight.
    pub time: LaneTime,
    pub quantity: Quantity,
    /// Of the time or weight of all lanes in the scope.
    pub share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Legend {
    /// The position of the first of `rows` among all `count`.
    pub first: usize,
    pub rows: Vec<Share>,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// The largest few of `count`.
    pub shares: Vec<Share>,
    pub count: usize,
    /// If one function has the region, on one lane, to itself.
    pub run: Option<Run>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaneStack {
    pub lane: LaneId,
    /// Outermost first.
    pub frames: Vec<StackFrame>,
    /// The depth of the frame that the level shows.
    pub shown: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackFrame {
    pub name: Arc<str>,
    pub colour: Option<Rgb>,
    /// The line that it is at, or else where its function begins.
    pub source: Option<SourceLocation>,
    /// It is no call, but what the thread does between calls.
    pub is_state: bool,
}

/// How many of the trace's functions a colour rule matches, and how many of those no earlier rule has taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleMatches {
    pub matched: usize,
    pub won: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub folder: PathBuf,
    pub is_trace: bool,
    /// Folders first, then by name.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub path: PathBuf,
    pub is_folder: bool,
    pub is_trace: bool,
}
