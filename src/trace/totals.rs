//! The scan behind every number: time, calls and samples per context.

use std::ops::AddAssign;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wide::u64x2;

use super::{
    Activity, Cancelled, ContextTable, Contexts, LaneId, LaneTime, Progress, Scope, Segment, Steps, TimeRange, Trace,
};

/// Small enough that one long lane keeps all cores busy and that cancelling takes a millisecond.
const PIECE_SEGMENTS: usize = 1 << 19;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Total {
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
        let lanes: Vec<Steps> = scope.lanes.iter().map(|&lane| self.steps(lane)).collect();
        Ok(Arc::new(scan(&self.contexts, &lanes, time, progress)?.totals))
    }
}

pub(super) struct Scan {
    pub totals: Totals,
    /// The positions of lanes in which time goes backwards, possibly repeated. If there are any, the totals are void.
    pub unsorted: Vec<usize>,
}

/// Advances `progress` by the bytes that it reads.
pub(super) fn scan(
    contexts: &Contexts,
    lanes: &[Steps],
    time: TimeRange,
    progress: &Progress,
) -> Result<Scan, Cancelled> {
    let pieces_of = |(position, lane): (usize, &Steps)| {
        (0..lane.segments.len()).step_by(PIECE_SEGMENTS).map(move |first| (position, first))
    };
    let pieces: Vec<(usize, usize)> = lanes.iter().enumerate().flat_map(pieces_of).collect();
    let batch = (pieces.len() / 1024).max(1);
    let next = AtomicUsize::new(0);
    let all = Mutex::new(Scan { totals: contexts.table(Total::default()), unsorted: Vec::new() });
    // One table per thread, not per task: it may be as large as the trace.
    let work = |_| {
        let (mut sums, mut unsorted) = (Sums { pairs: contexts.table(u64x2::ZERO), room: u64::MAX }, Vec::new());
        while let Some(batch) = pieces.chunks(batch).nth(next.fetch_add(1, Ordering::Relaxed)) {
            let mut segments = 0;
            for &(position, first) in batch {
                progress.check()?;
                let lane = lanes[position];
                let end = (first + PIECE_SEGMENTS).min(lane.segments.len());
                let longest =
                    lane.slice(first..lane.segments.len().min(end + 1)).span().unwrap_or_default().duration().0;
                if sums.room < longest {
                    sums.flush_into(&mut all.lock().totals);
                }
                sums.room -= longest;
                if !sums.add_piece(lane.slice(first..end), lane.segments.get(end), time) {
                    unsorted.push(position);
                }
                segments += end - first;
            }
            progress.advance((segments * size_of::<Segment>()) as u64);
        }
        sums.flush_into(&mut all.lock().totals);
        all.lock().unsorted.extend(unsorted);
        Ok(())
    };
    let segments: usize = lanes.iter().map(|lane| lane.segments.len()).sum();
    (0..rayon::current_num_threads().min(segments / PIECE_SEGMENTS + 1)).into_par_iter().try_for_each(work)?;
    Ok(all.into_inner())
}

/// Nanoseconds and a count per context, side by side so that one addition serves both.
struct Sums {
    pairs: ContextTable<u64x2>,
    /// How many more nanoseconds are sure to fit.
    room: u64,
}

impl Sums {
    fn flush_into(&mut self, totals: &mut Totals) {
        for (id, pair) in self.pairs.iter().filter(|(_, pair)| pair.to_array() != [0; 2]) {
            let [time, count] = pair.to_array();
            *totals.get_mut(id) += Total { time: LaneTime(time.into()), count };
        }
        self.pairs.fill(u64x2::ZERO);
        self.room = u64::MAX;
    }

    /// `following` is the lane's next segment after the piece. Returns whether the piece is sorted.
    fn add_piece(&mut self, piece: Steps, following: Option<&Segment>, time: TimeRange) -> bool {
        let end = piece.count_before(time.end);
        let first = piece.count_before(time.start).min(end);
        let mut add_clipped = |index: usize, counts: bool| {
            let segment = &piece.segments[index];
            let next = piece.segments.get(index + 1).or(following).unwrap_or(segment);
            let nanos = TimeRange::new(segment.time(), next.time()).overlap(time).0;
            *self.pairs.get_mut(piece.context(segment)) +=
                u64x2::from([nanos, u64::from(counts && piece.begins(segment))]);
            segment.time() <= next.time()
        };
        let before = first == 0 || add_clipped(first - 1, false);
        before & (first == end || add_clipped(end - 1, true) & self.add_all_but_last(piece.slice(first..end)))
    }

    #[inline(never)]
    fn add_all_but_last(&mut self, steps: Steps) -> bool {
        steps.specialised(
            #[inline(always)]
            |steps| {
                for [segment, next] in steps.segments.array_windows() {
                    segment.prefetch_ahead();
                    let Some(nanos) = next.time().0.checked_sub(segment.time().0) else { return false };
                    *self.pairs.get_mut(steps.context(segment)) += u64x2::from([nanos, steps.begins(segment).into()]);
                }
                true
            },
        )
    }
}
