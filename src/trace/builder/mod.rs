//! Turns what readers decode into a [`Trace`]. Shared by all threads that read, and by the one that takes snapshots.

mod clock;
mod index;
mod interner;
mod lane;
mod limits;
mod log;
mod matching;
mod metrics;
mod roster;
mod sampled;
mod slices;
mod spaced;
mod states;
mod store;
mod survey;
mod tables;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

pub use clock::{Clock, TickRate};
pub use index::{Index, IndexError};
pub use lane::{CallCache, LaneBuilder};
pub use limits::{Limit, MOST_LAYERS, MOST_REPEATED_SAMPLES, MOST_SHARED_METADATA};
pub use log::EventLog;
pub use matching::ProcessId;
pub use roster::LaneSlot;
pub use sampled::MappedLane;
pub use spaced::{SampleLane, TimedSample, Timing};
pub use states::{StateChange, StateLane};
pub use store::{Lifetime, Scratch};
pub use tables::Tables;

use super::blocks::Blocks;
use super::warning::Warnings;
use super::{
    Activity, Differing, Events, Progress, Recording, Segments, SiteId, TimeRange, TimeUnit, Totals, Trace, Watch,
};
use roster::Roster;
use store::Store;

pub struct TraceBuilder {
    format: &'static str,
    recording: Recording,
    progress: Progress,
    exceeded: OnceLock<Limit>,
    store: Store,
    /// For what is needed only while reading.
    workspace: Store,
    tables: Mutex<Tables>,
    roster: Mutex<Roster>,
    notes: Mutex<Notes>,
    logs: Mutex<BTreeMap<SiteId, log::Logged>>,
    open_logs: AtomicUsize,
    measured: Mutex<metrics::Measured>,
    halves: Mutex<Vec<matching::Halves>>,
    spare_caches: Mutex<Vec<CallCache>>,
    in_place: Mutex<sampled::InPlace>,
    /// `None` if nobody takes snapshots.
    sketch: Option<OnceLock<Trace>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Notes {
    warnings: Warnings,
    /// `None` where ranks disagree.
    metadata: BTreeMap<String, Option<String>>,
    differing: Arc<Differing>,
    expected_span: Option<TimeRange>,
    /// Of the records that are on no lane.
    covered_span: Option<TimeRange>,
    time_unit: Option<TimeUnit>,
    whole_run: Option<Arc<Totals>>,
}

impl TraceBuilder {
    pub fn new(
        format: &'static str,
        recording: Recording,
        scratch: Scratch,
        lifetime: Lifetime,
        progress: Progress,
    ) -> Self {
        let (store, workspace) = (Store::new(scratch.clone(), lifetime), Store::new(scratch, Lifetime::Process));
        let (tables, roster, notes, logs, open_logs, measured, halves, spare_caches, in_place) = Default::default();
        TraceBuilder {
            format,
            recording,
            progress,
            exceeded: OnceLock::new(),
            store,
            workspace,
            tables,
            roster,
            notes,
            logs,
            open_logs,
            measured,
            halves,
            spare_caches,
            in_place,
            sketch: None,
        }
    }

    pub fn watched_by(mut self, watch: Watch) -> Self {
        (self.store.watch, self.workspace.watch) = (watch.clone(), watch);
        self
    }

    pub fn with_snapshots(self, are_taken: bool) -> Self {
        TraceBuilder { sketch: are_taken.then(OnceLock::new), ..self }
    }

    /// For formats that can publish nothing until all is read. Snapshots meanwhile show the part that `read` reads into
    /// a builder of its own.
    pub fn sketch(&self, read: impl FnOnce(&TraceBuilder)) {
        let Some(sketch) = &self.sketch else { return };
        let scratch = self.workspace.scratch.clone();
        let part = TraceBuilder::new(self.format, self.recording, scratch, Lifetime::Process, Progress::default());
        read(&part);
        part.notes.lock().warnings = Warnings::default();
        part.roster.lock().lanes.iter_mut().for_each(|lane| (lane.activity, lane.is_cut) = (Activity::Pending, false));
        if part.has_segments() && part.check_limits().is_ok() {
            sketch.get_or_init(|| part.snapshot());
        }
    }

    /// Whether all that was stored is still there.
    pub fn check_store(&self) -> std::io::Result<()> {
        self.store.check()
    }

    pub fn watch(&self) -> &Watch {
        &self.store.watch
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn tables(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock()
    }

    /// Holds the time axis still while lanes fill in. The finished trace's span comes from its records alone.
    pub fn expect_span(&self, span: TimeRange) {
        widen(&mut self.notes.lock().expected_span, span);
    }

    /// For records that are on no lane. The trace lasts at least that long.
    pub fn cover(&self, span: TimeRange) {
        widen(&mut self.notes.lock().covered_span, span);
    }

    /// A key that is given different values describes one rank and not the run, and is left out.
    pub fn describe(&self, key: &str, value: &str) {
        let metadata = &mut self.notes.lock().metadata;
        match metadata.get_mut(key) {
            Some(known) => *known = known.take().filter(|known| known == value),
            None => drop(metadata.insert(key.to_owned(), Some(value.to_owned()))),
        }
    }

    /// For formats that say which thread has which value.
    pub fn describe_sites(&self, differing: Differing) {
        self.notes.lock().differing = Arc::new(differing);
    }

    /// For a format that does not record it.
    pub fn assume_unit(&self, unit: TimeUnit) {
        self.notes.lock().time_unit = Some(unit);
    }

    pub fn warn(&self, file: &str, cause: &str) {
        self.notes.lock().warnings.add(file, cause, 0, None);
    }

    /// Does nothing if `count` is 0.
    pub fn warn_counted(&self, file: &str, cause: &str, count: u64) {
        if count > 0 {
            self.notes.lock().warnings.add(file, cause, count, None);
        }
    }

    /// `example` is one of the lines at fault.
    pub fn warn_of_lines(&self, file: &str, cause: &str, count: u64, example: &str) {
        self.notes.lock().warnings.add(file, cause, count, Some(example));
    }

    pub fn has_segments(&self) -> bool {
        self.roster.lock().lanes.iter().any(|lane| !lane.segments.bytes.is_empty())
    }

    /// Whether a snapshot is wanted and would show anything.
    pub fn is_worth_a_snapshot(&self) -> bool {
        self.sketch.as_ref().is_some_and(|sketch| sketch.get().is_some() || self.has_segments())
    }

    /// Everything that has been published so far.
    pub fn snapshot(&self) -> Trace {
        if let Some(sketch) = self.sketch.as_ref().and_then(OnceLock::get).filter(|_| !self.has_segments()) {
            return sketch.clone();
        }
        let roster = self.roster.lock().clone();
        let expected_span = self.notes.lock().expected_span;
        self.assemble(roster, expected_span)
    }

    /// Lanes that were never written are empty; lanes that were left unfinished keep what they published.
    pub fn finish(self) -> Trace {
        self.settle_lanes();
        let roster = std::mem::take(&mut *self.roster.lock());
        let sites = std::mem::take(&mut *self.logs.lock());
        let sites = sites.into_iter().map(|(site, columns)| (site, log::events_of(columns))).collect();
        let events = {
            let Tables { counters, instant_names, annotated_files, .. } = &mut *self.tables();
            let (counters, instant_names) = (std::mem::take(counters), std::mem::take(instant_names));
            Events { counters, instant_names, annotated_files: std::mem::take(annotated_files), sites }
        };
        let (events, metrics) = (Arc::new(events), Arc::new(self.take_metrics()));
        Trace { events, metrics, ..self.assemble(roster, None) }
    }

    fn settle_lanes(&self) {
        for draft in self.roster.lock().lanes.iter_mut().filter(|draft| draft.activity == Activity::Pending) {
            let segments = draft.segments(self.recording);
            draft.activity = activity_of(&segments);
            draft.span = draft.span.or_else(|| segments.steps().span());
        }
    }

    /// Reads the tables after the lanes were taken, so that they hold every context that the lanes use.
    fn assemble(&self, roster: Roster, expected_span: Option<TimeRange>) -> Trace {
        let spans = roster.lanes.iter().filter_map(|draft| draft.span);
        let span = spans.chain(expected_span).chain(self.notes.lock().covered_span).reduce(TimeRange::hull);
        let span = span.unwrap_or_default();
        let blocks = roster.pages.split_first().map(|(all, pages)| {
            Arc::new(Blocks { all: all.records(), pages: pages.iter().map(|page| page.bytes.clone()).collect() })
        });
        let (lanes, segments) = roster.into_table(self.recording, span.start);
        let (functions, contexts) = {
            let tables = self.tables.lock();
            (tables.functions.clone(), tables.contexts.clone())
        };
        let notes = self.notes.lock();
        Trace {
            format: self.format,
            recording: self.recording,
            functions,
            contexts,
            lanes: Arc::new(lanes),
            events: Arc::default(),
            metrics: Arc::default(),
            span,
            time_unit: notes.time_unit,
            metadata: notes.metadata.iter().filter_map(|(key, value)| Some((key.clone(), value.clone()?))).collect(),
            differing: notes.differing.clone(),
            warnings: notes.warnings.lines(),
            segments: Arc::new(segments),
            blocks,
            whole_run: notes.whole_run.clone(),
        }
    }
}

fn widen(hull: &mut Option<TimeRange>, span: TimeRange) {
    *hull = Some(hull.map_or(span, |so_far| so_far.hull(span)));
}

fn activity_of(segments: &Segments) -> Activity {
    if segments.steps().has_activity() { Activity::Active } else { Activity::Empty }
}
