//! The scan behind every number: time, calls and samples per context.

use std::ops::AddAssign;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::{
    Activity, Cancelled, ContextTable, Contexts, LaneId, LaneTime, Progress, Recording, Scope, Segment, Steps,
    TimeRange, Trace,
};

/// Small enough that one long lane keeps all cores busy and that cancelling takes a millisecond.
const PIECE_SEGMENTS: usize = 1 << 19;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Total {
    pub time: LaneTime,
    pub calls: u64,
    pub samples: u64,
}

impl AddAssign for Total {
    fn add_assign(&mut self, other: Total) {
        self.time += other.time;
        self.calls += other.calls;
        self.samples += other.samples;
    }
}

/// What was spent in each context itself, without its descendants.
pub type Totals = ContextTable<Total>;

impl Trace {
    /// Time is clipped to the scope. Calls and samples count where they begin, and a scope that reaches the end of the
    /// trace includes those at its very last instant.
    pub fn totals(&self, scope: Scope, progress: &Progress) -> Result<Arc<Totals>, Cancelled> {
        let mut time = scope.time;
        if time.end >= self.span.end {
            time.end.0 = u64::MAX;
        }
        let is_active = |lane: &&LaneId| self.lanes[**lane].activity != Activity::Empty;
        if let Some(whole_run) = &self.whole_run
            && time.start <= self.span.start
            && time.end > self.span.end
            && scope.lanes.iter().filter(is_active).count() == self.lanes.active_lanes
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
    // One table per thread, not per task: it may be as large as the trace.
    let work = |_| {
        let mut scan = Scan { totals: contexts.table(Total::default()), unsorted: Vec::new() };
        while let Some(batch) = pieces.chunks(batch).nth(next.fetch_add(1, Ordering::Relaxed)) {
            let mut segments = 0;
            for &(position, first) in batch {
                progress.check()?;
                let lane = lanes[position];
                let end = (first + PIECE_SEGMENTS).min(lane.segments.len());
                if !add_piece(&mut scan.totals, lane.slice(first..end), lane.segments.get(end), time) {
                    scan.unsorted.push(position);
                }
                segments += end - first;
            }
            progress.advance((segments * size_of::<Segment>()) as u64);
        }
        Ok(scan)
    };
    let merge = |mut all: Scan, part: Scan| {
        part.totals.iter().for_each(|(id, total)| *all.totals.get_mut(id) += *total);
        all.unsorted.extend(part.unsorted);
        Ok(all)
    };
    let segments: usize = lanes.iter().map(|lane| lane.segments.len()).sum();
    let threads = rayon::current_num_threads().min(segments / PIECE_SEGMENTS + 1);
    (0..threads).into_par_iter().map(work).try_reduce_with(merge).unwrap_or(Err(Cancelled))
}

/// `following` is the lane's next segment after the piece. Returns whether the piece is sorted.
fn add_piece(totals: &mut Totals, piece: Steps, following: Option<&Segment>, time: TimeRange) -> bool {
    let end = piece.count_before(time.end);
    let first = piece.count_before(time.start).min(end);
    let mut add_clipped = |index: usize| {
        let segment = &piece.segments[index];
        let next = piece.segments.get(index + 1).or(following).unwrap_or(segment);
        totals.get_mut(piece.context(segment)).time += TimeRange::new(segment.time(), next.time()).overlap(time).into();
        segment.time() <= next.time()
    };
    let mut sorted = first == 0 || add_clipped(first - 1);
    if first < end {
        sorted &= add_clipped(end - 1);
        let inside = piece.slice(first..end);
        sorted &= match piece.recording() {
            Recording::Samples => add_whole(totals, inside, |total, _| total.samples += 1),
            Recording::Calls => {
                add_whole(totals, inside, |total, segment| total.calls += u64::from(inside.begins(segment)))
            }
        };
    }
    sorted
}

/// Counts every segment, and adds the time of all but the last.
#[inline(never)]
fn add_whole(totals: &mut Totals, steps: Steps, count: impl Fn(&mut Total, &Segment)) -> bool {
    let mut sorted = true;
    for [segment, next] in steps.segments.array_windows() {
        let (duration, backwards) = next.time().0.overflowing_sub(segment.time().0);
        if backwards {
            std::hint::cold_path();
            sorted = false;
        }
        let total = totals.get_mut(steps.context(segment));
        total.time += LaneTime(duration.into());
        count(total, segment);
    }
    if let Some(last) = steps.segments.last() {
        count(totals.get_mut(steps.context(last)), last);
    }
    sorted
}
