//! Turns what readers decode into a [`Trace`]. Shared by all threads that read, and by the one that takes snapshots.

mod clock;
mod lane;
mod sampled;
mod store;

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

pub use clock::Clock;
pub use lane::{CallCache, LaneBuilder};
pub use store::Scratch;

use super::warning::Warnings;
use super::{
    Activity, Context, ContextId, Contexts, Functions, Lane, LaneTable, Place, Progress, Recording, Segments,
    TimeRange, Totals, Trace,
};

pub struct TraceBuilder {
    format: &'static str,
    recording: Recording,
    progress: Progress,
    store: store::Store,
    tables: Mutex<Tables>,
    lanes: Mutex<Vec<Draft>>,
    notes: Mutex<Notes>,
}

/// Snapshots share these, so the first change after one copies them.
#[derive(Default)]
pub struct Tables {
    functions: Arc<Functions>,
    contexts: Arc<Contexts>,
    known: FxHashMap<Context, ContextId>,
}

impl Tables {
    pub fn functions(&mut self) -> &mut Functions {
        Arc::make_mut(&mut self.functions)
    }

    pub fn contexts(&mut self) -> &mut Contexts {
        Arc::make_mut(&mut self.contexts)
    }

    /// The one id for this parent and function.
    pub fn intern_context(&mut self, context: Context) -> ContextId {
        *self.known.entry(context).or_insert_with(|| Arc::make_mut(&mut self.contexts).push(context))
    }
}

/// A lane that has been announced. Unlike a `LaneId`, it counts in the order of announcement.
#[derive(Clone, Copy, Debug)]
pub struct LaneSlot(usize);

#[derive(Clone)]
struct Draft {
    place: Place,
    /// The machine's name, in formats that do not number nodes.
    host: Option<Arc<str>>,
    activity: Activity,
    segments: Segments,
    span: Option<TimeRange>,
}

#[derive(Default)]
struct Notes {
    warnings: Warnings,
    /// `None` where ranks disagree.
    metadata: BTreeMap<String, Option<String>>,
    expected_span: Option<TimeRange>,
    whole_run: Option<Arc<Totals>>,
}

impl TraceBuilder {
    pub fn new(format: &'static str, recording: Recording, scratch: Scratch, progress: Progress) -> Self {
        let store = store::Store::new(scratch);
        let (tables, lanes, notes) = Default::default();
        TraceBuilder { format, recording, progress, store, tables, lanes, notes }
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn tables(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock()
    }

    /// Announces a lane, which gets its row at once. Lanes with equal places keep the order of these calls.
    pub fn add_lane(&self, place: Place) -> LaneSlot {
        let segments = Segments::new(Bytes::new(), self.recording);
        let mut lanes = self.lanes.lock();
        lanes.push(Draft { place, host: None, activity: Activity::Pending, segments, span: None });
        LaneSlot(lanes.len() - 1)
    }

    /// Nodes are numbered in the order of their first ranks.
    pub fn set_host(&self, slot: LaneSlot, host: Arc<str>) {
        self.lanes.lock()[slot.0].host = Some(host);
    }

    /// Holds the time axis still while lanes fill in. The finished trace's span comes from its records alone.
    pub fn expect_span(&self, span: TimeRange) {
        let expected = &mut self.notes.lock().expected_span;
        *expected = Some(expected.map_or(span, |so_far| so_far.hull(span)));
    }

    /// A key that is given different values describes one rank and not the run, and is left out.
    pub fn describe(&self, key: &str, value: &str) {
        let metadata = &mut self.notes.lock().metadata;
        match metadata.get_mut(key) {
            Some(known) => *known = known.take().filter(|known| known == value),
            None => drop(metadata.insert(key.to_owned(), Some(value.to_owned()))),
        }
    }

    pub fn warn(&self, file: &str, cause: &str) {
        self.notes.lock().warnings.add(file, cause, 0);
    }

    /// Does nothing if `count` is 0.
    pub fn warn_counted(&self, file: &str, cause: &str, count: u64) {
        if count > 0 {
            self.notes.lock().warnings.add(file, cause, count);
        }
    }

    pub fn has_segments(&self) -> bool {
        self.lanes.lock().iter().any(|lane| !lane.segments.steps().segments.is_empty())
    }

    /// Everything that has been published so far.
    pub fn snapshot(&self) -> Trace {
        let drafts = self.lanes.lock().clone();
        let expected_span = self.notes.lock().expected_span;
        self.assemble(drafts, expected_span)
    }

    /// Lanes that were never written are empty; lanes that were left unfinished keep what they published.
    pub fn finish(self) -> Trace {
        let mut drafts = std::mem::take(&mut *self.lanes.lock());
        for draft in drafts.iter_mut().filter(|draft| draft.activity == Activity::Pending) {
            draft.activity = activity_of(&draft.segments);
            draft.span = draft.span.or_else(|| draft.segments.steps().span());
        }
        self.assemble(drafts, None)
    }

    /// Reads the tables after the lanes were taken, so that they hold every context that the lanes use.
    fn assemble(&self, mut drafts: Vec<Draft>, expected_span: Option<TimeRange>) -> Trace {
        drafts.sort_by_key(|draft| draft.place);
        number_hosts(&mut drafts);
        let span = drafts.iter().filter_map(|draft| draft.span).chain(expected_span).reduce(TimeRange::hull);
        let lane = |draft: &Draft| Lane {
            place: draft.place,
            activity: draft.activity,
            segments: draft.segments.steps().segments.len() as u64,
        };
        let lanes = LaneTable::new(drafts.iter().map(lane).collect());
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
            span: span.unwrap_or_default(),
            metadata: notes.metadata.iter().filter_map(|(key, value)| Some((key.clone(), value.clone()?))).collect(),
            warnings: notes.warnings.lines(),
            segments: drafts.into_iter().map(|draft| draft.segments).collect(),
            whole_run: notes.whole_run.clone(),
        }
    }
}

fn activity_of(segments: &Segments) -> Activity {
    if segments.steps().has_activity() { Activity::Active } else { Activity::Empty }
}

/// A lane that does not know its host is on that of its rank.
fn number_hosts(drafts: &mut [Draft]) {
    let mut numbers: FxHashMap<Arc<str>, u32> = FxHashMap::default();
    for rank in drafts.chunk_by_mut(|a, b| a.place.rank == b.place.rank) {
        let Some(rank_host) = rank.iter().find_map(|draft| draft.host.clone()) else { continue };
        for draft in rank {
            let next = numbers.len() as u32;
            draft.place.node =
                Some(*numbers.entry(draft.host.take().unwrap_or_else(|| rank_host.clone())).or_insert(next));
        }
    }
}
