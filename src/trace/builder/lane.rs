//! Enter, leave and sample calls become segments here, and so here are the rules for input that breaks the pattern.

use std::io;

use super::store::LaneStore;
use super::{LaneSlot, TraceBuilder, activity_of};
use crate::trace::{Context, ContextId, ContextKind, FunctionId, Recording, Segment, Segments, Time, TimeRange};

const BLOCKS_PER_STEP: u64 = 64;

/// Remembers recent calls, so that a reading thread rarely has to lock the shared context tree.
pub struct CallCache(Box<[(u64, ContextId); Self::SLOTS]>);

impl CallCache {
    const SLOTS: usize = 1 << 12;
}

impl Default for CallCache {
    fn default() -> Self {
        CallCache(Box::new([(u64::MAX, ContextId::NOTHING); Self::SLOTS]))
    }
}

#[derive(Clone, Copy)]
struct OpenFrame {
    context: ContextId,
    function: FunctionId,
}

#[derive(Default)]
struct Faults {
    backwards: u64,
    stray_leaves: u64,
    skipped_leaves: u64,
}

/// Builds one lane. Nothing is visible in snapshots before [`publish`](Self::publish) or [`finish`](Self::finish).
pub struct LaneBuilder<'a> {
    trace: &'a TraceBuilder,
    slot: LaneSlot,
    store: LaneStore,
    innermost: OpenFrame,
    callers: Vec<OpenFrame>,
    earliest: Time,
    latest: Time,
    faults: Faults,
    blocks: u64,
}

impl TraceBuilder {
    /// `expected_segments` is a hint: a lane that outgrows it is copied.
    pub fn build_lane(&self, slot: LaneSlot, expected_segments: usize) -> LaneBuilder<'_> {
        LaneBuilder {
            trace: self,
            slot,
            store: LaneStore::new(expected_segments),
            innermost: OpenFrame { context: ContextId::NOTHING, function: FunctionId::NOTHING },
            callers: Vec::new(),
            earliest: Time(u64::MAX),
            latest: Time(0),
            faults: Faults::default(),
            blocks: 0,
        }
    }
}

impl LaneBuilder<'_> {
    /// Few enough that their segments are still in the processor's cache when they are written out.
    pub const BLOCK_RECORDS: usize = 1 << 15;

    pub fn slot(&self) -> LaneSlot {
        self.slot
    }

    pub fn has_open_calls(&self) -> bool {
        !self.callers.is_empty()
    }

    /// Notes a record that makes no segment. The lane lasts at least until then.
    #[inline(always)]
    pub fn observe(&mut self, time: Time) {
        self.earliest = self.earliest.min(time);
        self.latest = self.latest.max(time);
    }

    /// The order of calls is their nesting, so one that goes back in time is delayed and not sorted.
    #[inline(always)]
    fn in_order(&mut self, time: Time) -> Time {
        if time < self.store.last_time {
            std::hint::cold_path();
            self.faults.backwards += 1;
            return self.store.last_time;
        }
        self.observe(time);
        time
    }

    /// Samples may come in any order.
    #[inline(always)]
    pub fn sample(&mut self, time: Time, context: ContextId) {
        self.faults.backwards += u64::from(time < self.store.last_time);
        self.observe(time);
        self.store.push(Segment::sample(time, context));
    }

    #[inline(always)]
    pub fn enter(&mut self, time: Time, function: FunctionId, cache: &mut CallCache) {
        let key = u64::from(self.innermost.context.0) << 32 | u64::from(function.0);
        let entry = &mut cache.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CallCache::SLOTS.ilog2())) as usize];
        if entry.0 != key {
            *entry = (key, self.intern(function, ContextKind::Frame));
        }
        self.open(time, OpenFrame { context: entry.1, function });
    }

    /// Enters a frame in which a worker thread waits for work.
    pub fn enter_idle(&mut self, time: Time, function: FunctionId) {
        let context = self.intern(function, ContextKind::IdleFrame);
        self.open(time, OpenFrame { context, function });
    }

    #[cold]
    fn intern(&self, function: FunctionId, kind: ContextKind) -> ContextId {
        self.trace.tables().intern_context(Context { parent: self.innermost.context, function, kind })
    }

    #[inline(always)]
    fn open(&mut self, time: Time, frame: OpenFrame) {
        let time = self.in_order(time);
        self.callers.push(std::mem::replace(&mut self.innermost, frame));
        self.store.push(Segment::enter(time, frame.context));
    }

    /// Leaving an outer function leaves the ones inside it too. Leaving one that is not open does nothing.
    #[inline(always)]
    pub fn leave(&mut self, time: Time, function: FunctionId) {
        let time = self.in_order(time);
        if self.innermost.function != function && !self.unwind_to(function) {
            return;
        }
        if let Some(caller) = self.callers.pop() {
            self.innermost = caller;
            self.store.push(Segment::resume(time, caller.context));
        }
    }

    #[cold]
    fn unwind_to(&mut self, function: FunctionId) -> bool {
        let Some(depth) = self.callers.iter().rposition(|frame| frame.function == function) else {
            self.faults.stray_leaves += 1;
            return false;
        };
        self.faults.skipped_leaves += (self.callers.len() - depth) as u64;
        self.innermost = self.callers[depth];
        self.callers.truncate(depth);
        true
    }

    /// Call it after each [`BLOCK_RECORDS`](Self::BLOCK_RECORDS). Moves what has been built out of private memory,
    /// and now and then publishes it, so that a long lane appears in steps.
    pub fn end_block(&mut self) -> io::Result<()> {
        self.blocks += 1;
        if self.blocks.is_multiple_of(BLOCKS_PER_STEP) { self.publish() } else { self.store.flush(&self.trace.store) }
    }

    /// Lets snapshots show the lane as far as it has come.
    pub fn publish(&mut self) -> io::Result<()> {
        self.store.flush(&self.trace.store)?;
        let segments = Segments::new(self.store.bytes(), self.trace.recording);
        let draft = &mut self.trace.lanes.lock()[self.slot.0];
        draft.segments = segments;
        draft.span = (self.earliest <= self.latest).then_some(TimeRange::new(self.earliest, self.latest));
        Ok(())
    }

    /// Frames that were never left last until the lane's last record. Faults are reported against `file`.
    pub fn finish(mut self, file: &str) -> io::Result<()> {
        let (trace, unclosed) = (self.trace, self.callers.len() as u64);
        if unclosed > 0 {
            self.store.push(Segment::resume(self.latest, ContextId::NOTHING));
        }
        let backwards = match trace.recording {
            Recording::Samples => "samples are out of order in time; they were sorted",
            Recording::Calls => "calls go back in time; they were moved to the time of the call before them",
        };
        if trace.recording == Recording::Samples && self.faults.backwards > 0 {
            self.store.sort(&trace.store)?;
        }
        self.publish()?;
        let segments = trace.lanes.lock()[self.slot.0].segments.clone();
        let activity = activity_of(&segments);
        trace.lanes.lock()[self.slot.0].activity = activity;
        // A lane that was cancelled is open because of that, not because of its file.
        if trace.progress.check().is_ok() {
            let cause =
                "the trace ends inside open calls, as when a run is killed or a file is cut; they end with their lane";
            trace.warn_counted(file, cause, unclosed);
        }
        trace.warn_counted(file, backwards, self.faults.backwards);
        trace.warn_counted(
            file,
            "functions are left that were never entered; this was ignored",
            self.faults.stray_leaves,
        );
        trace.warn_counted(file, "calls are never left; they end with their caller", self.faults.skipped_leaves);
        Ok(())
    }
}
