//! Enter, leave and sample calls become segments here, and so here are the rules for input that breaks the pattern.

use std::io;

use super::limits::MOST_DEPTH;
use super::store::Column;
use super::{LaneSlot, Limit, TraceBuilder, activity_of};
use crate::trace::segment::Transition;
use crate::trace::{Context, ContextId, ContextKind, FunctionId, Segment, Time, TimeRange};

const BLOCKS_PER_STEP: u64 = 64;
/// Each frame that goes on under another caller costs a context, so that many would cost their square.
const MOST_MOVED_FRAMES: usize = 128;
/// After so many leaves of functions that were not open, only so many frames are searched for the next. Each search in
/// vain costs the whole depth.
const MOST_SEARCHES: usize = 1000;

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

impl OpenFrame {
    const NONE: OpenFrame = OpenFrame { context: ContextId::NOTHING, function: FunctionId::NOTHING };
}

#[derive(Default)]
struct Faults {
    backwards: u64,
    stray_leaves: u64,
    skipped_leaves: u64,
    misnamed_leaves: u64,
    clipped: u64,
}

/// Builds one lane. Nothing is visible in snapshots before [`publish`](Self::publish) or [`finish`](Self::finish).
pub struct LaneBuilder<'a> {
    pub(super) trace: &'a TraceBuilder,
    slot: LaneSlot,
    pub(super) segments: Column<Segment>,
    innermost: OpenFrame,
    callers: Vec<OpenFrame>,
    earliest: Time,
    latest: Time,
    faults: Faults,
    blocks: u64,
}

impl TraceBuilder {
    /// Lends a cache that earlier work has warmed.
    pub fn with_call_cache<T>(&self, work: impl FnOnce(&mut CallCache) -> T) -> T {
        let spare = self.spare_caches.lock().pop();
        let mut cache = spare.unwrap_or_default();
        let result = work(&mut cache);
        self.spare_caches.lock().push(cache);
        result
    }

    /// `expected_segments` is a hint: a lane that outgrows it is copied.
    pub fn build_lane(&self, slot: LaneSlot, expected_segments: usize) -> LaneBuilder<'_> {
        let mut segments = Column::default();
        segments.expected = expected_segments;
        LaneBuilder {
            trace: self,
            slot,
            segments,
            innermost: OpenFrame::NONE,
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

    pub fn is_empty(&self) -> bool {
        self.segments.count() == 0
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
        if time < self.segments.last_time {
            std::hint::cold_path();
            self.faults.backwards += 1;
            return self.segments.last_time;
        }
        self.observe(time);
        time
    }

    /// Samples may come in any order.
    #[inline(always)]
    pub fn sample(&mut self, time: Time, context: ContextId) {
        self.observe(time);
        self.segments.push(Segment::sample(time, context));
    }

    #[inline(always)]
    pub fn enter(&mut self, time: Time, function: FunctionId, cache: &mut CallCache) {
        let context = self.callee(function, cache);
        self.open(time, OpenFrame { context, function }, Transition::Enter);
    }

    /// Enters a frame in which a worker thread waits for work.
    pub fn enter_idle(&mut self, time: Time, function: FunctionId) {
        let context = self.intern(function, ContextKind::IdleFrame);
        self.open(time, OpenFrame { context, function }, Transition::Enter);
    }

    /// Leaves all frames and enters one.
    pub(super) fn replace(&mut self, time: Time, function: FunctionId, cache: &mut CallCache) {
        self.forget_frames();
        let context = self.callee(function, cache);
        self.open(time, OpenFrame { context, function }, Transition::Replace);
    }

    pub(super) fn clear(&mut self, time: Time) {
        self.forget_frames();
        self.step(time, ContextId::NOTHING, Transition::Clear);
    }

    /// For formats that give whole stacks. It counts as a call or sample of `context` if that `begins` here.
    pub fn jump(&mut self, time: Time, context: ContextId, begins: bool) {
        self.forget_frames();
        self.innermost.context = context;
        self.step(time, context, if begins { Transition::Enter } else { Transition::Resume });
    }

    fn forget_frames(&mut self) {
        self.innermost = OpenFrame::NONE;
        self.callers.clear();
    }

    #[inline(always)]
    fn callee(&self, function: FunctionId, cache: &mut CallCache) -> ContextId {
        let key = u64::from(self.innermost.context.0) << 32 | u64::from(function.0);
        let entry = &mut cache.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CallCache::SLOTS.ilog2())) as usize];
        if entry.0 != key {
            *entry = (key, self.intern(function, ContextKind::Frame));
        }
        entry.1
    }

    #[cold]
    fn intern(&self, function: FunctionId, kind: ContextKind) -> ContextId {
        if self.callers.len() >= MOST_DEPTH {
            self.trace.refuse(Limit::Depth);
        }
        self.trace.tables().intern_context(Context::new(self.innermost.context, function, kind))
    }

    #[inline(always)]
    fn open(&mut self, time: Time, frame: OpenFrame, transition: Transition) {
        self.callers.push(std::mem::replace(&mut self.innermost, frame));
        self.step(time, frame.context, transition);
    }

    #[inline(always)]
    fn step(&mut self, time: Time, context: ContextId, transition: Transition) {
        let time = self.in_order(time);
        self.segments.push_in_order(Segment::new(time, context, transition));
    }

    /// Leaving an outer function leaves the ones inside it too. Leaving one that is not open does nothing.
    #[inline(always)]
    pub fn leave(&mut self, time: Time, function: FunctionId) {
        if self.innermost.function == function || self.unwind_to(function) {
            self.pop(time, None);
        } else {
            self.observe(time);
        }
    }

    /// Leaves the innermost frame, even if the record names another.
    #[inline(always)]
    pub fn pop(&mut self, time: Time, named: Option<FunctionId>) {
        let caller = self.callers.pop();
        if caller.is_none() || named.is_some_and(|named| named != self.innermost.function) {
            std::hint::cold_path();
            *(if caller.is_none() { &mut self.faults.stray_leaves } else { &mut self.faults.misnamed_leaves }) += 1;
        }
        self.innermost = caller.unwrap_or(OpenFrame::NONE);
        self.step(time, self.innermost.context, Transition::Resume);
    }

    /// Leaves the frame that has so many `inner` ones. They go on under its caller; gives how many of them do.
    #[inline]
    pub fn leave_under(&mut self, time: Time, inner: usize, cache: &mut CallCache) -> usize {
        if inner == 0 {
            self.pop(time, None);
            return 0;
        }
        let mut moved = self.callers.split_off(self.callers.len() - inner + 1);
        moved.push(self.innermost);
        self.callers.pop();
        self.innermost = self.callers.pop().unwrap_or(OpenFrame::NONE);
        moved.truncate(MOST_MOVED_FRAMES);
        self.faults.clipped += (inner - moved.len()) as u64;
        for &OpenFrame { context, function } in &moved {
            let kind = self.trace.tables().context(context).kind;
            let context =
                if kind == ContextKind::Frame { self.callee(function, cache) } else { self.intern(function, kind) };
            self.callers.push(std::mem::replace(&mut self.innermost, OpenFrame { context, function }));
        }
        self.step(time, self.innermost.context, Transition::Resume);
        moved.len()
    }

    /// For a lane that is in no call. It is in `context` until its next call, which is not inside that.
    pub fn rest_in(&mut self, time: Time, context: ContextId) {
        self.step(time, context, Transition::Resume);
    }

    #[cold]
    fn unwind_to(&mut self, function: FunctionId) -> bool {
        let reach = if self.faults.stray_leaves < MOST_SEARCHES as u64 { usize::MAX } else { MOST_SEARCHES };
        let mut outwards = self.callers.iter().enumerate().rev().take(reach);
        let Some((depth, _)) = outwards.find(|(_, frame)| frame.function == function) else {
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
        if self.blocks.is_multiple_of(BLOCKS_PER_STEP) {
            self.publish()
        } else {
            self.segments.flush(&self.trace.store)
        }
    }

    /// Lets snapshots show the lane as far as it has come.
    pub fn publish(&mut self) -> io::Result<()> {
        let segments = self.segments.publish(&self.trace.store)?;
        let draft = &mut self.trace.roster.lock().lanes[self.slot.0];
        draft.segments = segments;
        draft.span = (self.earliest <= self.latest).then_some(TimeRange::new(self.earliest, self.latest));
        Ok(())
    }

    /// For a lane whose length is not known beforehand: it is likely to end up `growth` times as long as it is now.
    pub fn publish_expecting(&mut self, growth: f64) -> io::Result<()> {
        const MARGIN: f64 = 1.5;
        if !self.segments.has_news() {
            return Ok(());
        }
        self.segments.expected = (self.segments.count() as f64 * (1.0 + (growth - 1.0) * MARGIN)) as usize + 1;
        self.publish()
    }

    /// Ends all open frames, without a warning.
    pub(super) fn close_at(&mut self, end: Option<Time>) {
        end.into_iter().for_each(|end| self.observe(end));
        if self.has_open_calls() {
            self.clear(self.latest);
        }
    }

    /// Frames that were never left last until the lane's last record. Faults are reported against `file`.
    pub fn finish(mut self, file: &str) -> io::Result<()> {
        let (trace, unclosed, unsorted) = (self.trace, self.callers.len() as u64, self.segments.backwards);
        if self.innermost.context != ContextId::NOTHING {
            self.clear(self.latest);
        }
        self.segments.sort();
        self.publish()?;
        let segments = trace.roster.lock().lanes[self.slot.0].segments(trace.recording);
        let activity = activity_of(&segments);
        trace.roster.lock().lanes[self.slot.0].activity = activity;
        // A lane that was cancelled is open because of that, not because of its file.
        let unclosed = if trace.progress.check().is_ok() { unclosed } else { 0 };
        let Faults { backwards, stray_leaves, skipped_leaves, misnamed_leaves, clipped } = self.faults;
        for (count, cause) in [
            (
                unclosed,
                "the trace ends inside open calls, as when a run is killed or a file is cut; they end with their lane",
            ),
            (unsorted, "samples are out of order in time; they were sorted"),
            (backwards, "calls go back in time; they were moved to the time of the call before them"),
            (stray_leaves, "functions are left that were never entered; this was ignored"),
            (skipped_leaves, "calls are never left; they end with their caller"),
            (clipped, "calls overlap more than 128 others without nesting; they were ended early"),
            (misnamed_leaves, "leaves name another function than the innermost; the innermost was left"),
        ] {
            trace.warn_counted(file, cause, count);
        }
        Ok(())
    }
}
