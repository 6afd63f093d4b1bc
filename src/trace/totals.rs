//! The scan behind every number: time, calls and samples per context.

use std::ops::{AddAssign, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::blocks::{PIECE_SEGMENTS, Part};
use super::summer::Summer;
use super::{
    Activity, Cancelled, ContextId, ContextTable, Contexts, LaneId, LaneTime, Progress, Scope, Steps, TimeRange, Trace,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Total {
    /// Or the weight, in a layer that has weights.
    pub time: LaneTime,
    /// Of samples, or of calls that were entered.
    pub count: u64,
}

impl AddAssign for Total {
    fn add_assign(&mut self, other: Total) {
        self.time += other.time;
        self.count += other.count;
    }
}

/// What was spent in each context itself, without its descendants.
pub type Totals = ContextTable<Total>;

impl Trace {
    /// Time is clipped to the scope. Calls and samples count where they begin.
    pub fn totals(&self, scope: Scope, progress: &Progress) -> Result<Arc<Totals>, Cancelled> {
        if self.lanes.quantity_of(scope.lanes).is_weight() {
            return self.weigh(scope, progress).map(Arc::new);
        }
        let time = self.with_last_instant(scope.time);
        let is_active = |lane: &LaneId| self.lanes[*lane].activity != Activity::Empty;
        let by_default = self.lanes.iter().filter(|(_, lane)| lane.layer == self.lanes.default_layer).map(|(id, _)| id);
        if let Some(whole_run) = &self.whole_run
            && time.start <= self.span.start
            && time.end > self.span.end
            && scope.lanes.iter().copied().filter(is_active).eq(by_default.filter(is_active))
        {
            return Ok(whole_run.clone());
        }
        let segments = scope.lanes.iter().map(|&lane| self.lanes[lane].segments as usize).sum();
        let parts_of = |&lane: &LaneId| self.parts_around(lane, time).map(move |part| (lane, part));
        let parts: Vec<(LaneId, Part)> = scope.lanes.iter().flat_map(parts_of).collect();
        let totals = Mutex::new(self.contexts.table(Total::default()));
        in_batches(&parts, segments, &self.contexts, &totals, |adder, batch| {
            for (lane, part) in batch {
                progress.check()?;
                adder.reserve(self.span.overlap(time).0);
                match part {
                    Part::Sums(sums) => adder.summer.add_sums(sums),
                    Part::Segments(own) => _ = adder.summer.add_within(self.steps(*lane), own.clone(), time),
                }
            }
            Ok(())
        })?;
        Ok(Arc::new(totals.into_inner()))
    }

    /// The nanoseconds and the count of each context that one lane has in `time`.
    pub fn lane_totals<'a>(
        &self,
        lane: LaneId,
        time: TimeRange,
        summer: &'a mut Summer,
    ) -> impl Iterator<Item = (ContextId, u64, u64)> + use<'a> {
        let time = self.with_last_instant(time);
        for part in self.parts_around(lane, time) {
            match part {
                Part::Sums(sums) => summer.add_sums(sums),
                Part::Segments(own) => _ = summer.add_within(self.steps(lane), own, time),
            }
        }
        summer.drain()
    }
}

/// One thread's share of some totals.
pub(super) struct Adder<'a> {
    pub summer: Summer,
    /// How many more nanoseconds are sure to fit in it.
    room: u64,
    totals: &'a Mutex<Totals>,
}

impl Adder<'_> {
    fn reserve(&mut self, nanos: u64) {
        if self.room < nanos {
            self.flush();
        }
        self.room -= nanos;
    }

    /// Returns whether those segments are sorted.
    pub fn add_whole(&mut self, lane: Steps, segments: Range<usize>) -> bool {
        let with_next = lane.slice(segments.start..lane.segments.len().min(segments.end + 1));
        self.reserve(with_next.span().unwrap_or_default().duration().0);
        self.summer.add_whole(lane, segments)
    }

    pub fn flush(&mut self) {
        if self.summer.contexts() > 0 {
            add_to(&mut self.totals.lock(), self.summer.drain());
        }
        self.room = u64::MAX;
    }
}

pub(super) fn add_to(totals: &mut Totals, sums: impl Iterator<Item = (ContextId, u64, u64)>) {
    sums.for_each(|(context, nanos, count)| *totals.get_mut(context) += Total { time: LaneTime(nanos.into()), count });
}

/// Deals `pieces` out in order, to as many threads as their `segments` are worth.
pub(super) fn in_batches<Piece: Sync>(
    pieces: &[Piece],
    segments: usize,
    contexts: &Contexts,
    totals: &Mutex<Totals>,
    add: impl Fn(&mut Adder, &[Piece]) -> Result<(), Cancelled> + Sync,
) -> Result<(), Cancelled> {
    let next = AtomicUsize::new(0);
    // One table per thread, not per task: it may be as large as the trace.
    let work = |_| {
        let mut adder = Adder { summer: Summer::new(contexts), room: u64::MAX, totals };
        while let Some(batch) = pieces.chunks((pieces.len() / 1024).max(1)).nth(next.fetch_add(1, Ordering::Relaxed)) {
            add(&mut adder, batch)?;
        }
        adder.flush();
        Ok(())
    };
    (0..rayon::current_num_threads().min(segments / PIECE_SEGMENTS + 1)).into_par_iter().try_for_each(work)
}
