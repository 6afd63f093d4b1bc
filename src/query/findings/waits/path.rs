//! The critical path: from the run's last work backwards, crossing at each wait to the lane that ended it.

use std::io;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{Wait, Waits};
use crate::query::findings::states::{State, States};
use crate::query::findings::{Named, Ranking, Study};
use crate::trace::{
    Cancelled, FunctionId, LaneId, LaneTime, Progress, Scratch, Spill, Spilled, Time, TimeRange, Trace,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Leg {
    pub start: Time,
    pub end: Time,
    pub lane: LaneId,
    padding: u32,
}

/// The part of the path that is in view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathView {
    /// With the rows of their lanes among all that are shown.
    pub legs: Vec<(TimeRange, Option<usize>)>,
    /// It changes lanes too often to be drawn, so each column has the lane that it is on the longest.
    pub is_condensed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathTotals {
    pub time: LaneTime,
    pub by_function: Ranking<Named>,
    /// Or by thread, in a run of one process. With the lane that has the most.
    pub by_rank: Ranking<LaneId>,
}

impl PathView {
    pub fn caption(&self) -> &'static str {
        if self.is_condensed { "critical path, on the lane that has most of each column" } else { "critical path" }
    }
}

impl Leg {
    fn new(start: Time, end: Time, lane: LaneId) -> Leg {
        Leg { start, end, lane, padding: 0 }
    }

    fn time(&self) -> TimeRange {
        TimeRange::new(self.start, self.end)
    }
}

pub(super) fn follow(
    trace: &Trace,
    states: &States,
    threads: &[LaneId],
    waits: &[Wait],
    scratch: &Scratch,
) -> io::Result<Spilled<Leg>> {
    let last_activity = |&lane: &LaneId| {
        let steps = trace.steps(lane);
        let is_active = |[segment, _]: &&[_; 2]| states.of[steps.context(segment)].state != State::Idle;
        Some((steps.segments.array_windows().rfind(is_active)?[1].time(), lane))
    };
    let spill = Spill::new(scratch);
    if let Some((mut now, mut lane)) = threads.iter().rev().filter_map(last_activity).max_by_key(|(time, _)| *time) {
        let mut legs = spill.batch();
        for wait in waits.iter().rev() {
            if wait.lane == lane && wait.end <= now {
                (wait.end < now).then(|| legs.push(Leg::new(wait.end, now, lane))).transpose()?;
                (now, lane) = (wait.end, wait.cause);
            }
        }
        let first = trace.steps(lane).span().map(|span| span.start).filter(|&start| start < now);
        first.map(|start| legs.push(Leg::new(start, now, lane))).transpose()?;
        legs.finish()?;
    }
    let mut legs = spill.finish()?;
    legs.reverse();
    Ok(legs)
}

impl Waits {
    fn legs_in(&self, time: TimeRange) -> Option<&[Leg]> {
        let legs = self.path.as_deref()?;
        let legs = &legs[legs.partition_point(|leg| leg.end <= time.start)..];
        Some(&legs[..legs.partition_point(|leg| leg.start < time.end)])
    }

    /// `None` if the trace does not show who waits for whom.
    pub fn path_in_view(&self, trace: &Trace, shown: &[LaneId], time: TimeRange, columns: usize) -> Option<PathView> {
        let (legs, mut rows) = (self.legs_in(time)?, vec![None; trace.lanes.count()]);
        shown.iter().enumerate().for_each(|(row, lane)| rows[lane.index()] = Some(row));
        let is_condensed = legs.len() > columns;
        let mut drawn: Vec<(TimeRange, LaneId)> = Vec::new();
        if is_condensed {
            let mut times = FxHashMap::<LaneId, u64>::default();
            for column in time.edges(columns).array_windows().map(|&[start, end]| TimeRange::new(start, end)) {
                let own = self.legs_in(column)?;
                own.iter().for_each(|leg| *times.entry(leg.lane).or_default() += leg.time().overlap(column).0);
                let Some((lane, _)) = times.drain().max_by_key(|&(lane, nanos)| (nanos, lane)) else { continue };
                match drawn.last_mut() {
                    Some((last, same)) if *same == lane => last.end = column.end,
                    _ => drawn.push((column, lane)),
                }
            }
        } else {
            drawn.extend(legs.iter().map(|leg| (leg.time(), leg.lane)));
        }
        Some(PathView {
            legs: drawn.into_iter().map(|(time, lane)| (time, rows[lane.index()])).collect(),
            is_condensed,
        })
    }
}

/// Of the run's path during the scope's time, on whatever lanes.
pub fn totals(study: &Study, progress: &Progress) -> Result<Option<PathTotals>, Cancelled> {
    let Study { trace, waits, cast, .. } = study;
    let Some(legs) = waits.legs_in(cast.time).filter(|_| study.has_measured_waits()) else { return Ok(None) };
    let of_piece = |piece: &[Leg]| {
        let (mut sums, doing) = (FxHashMap::<FunctionId, u64>::default(), waits.states.of.lookup());
        for leg in piece {
            trace.for_each_duration(leg.lane, leg.time().clipped(cast.time), progress, |context, nanos| {
                *sums.entry(doing(context).function).or_default() += nanos
            })?;
        }
        Ok(sums)
    };
    let merge = |mut all: FxHashMap<_, u64>, more: FxHashMap<_, u64>| {
        more.into_iter().for_each(|(function, nanos)| *all.entry(function).or_default() += nanos);
        Ok(all)
    };
    let by_function = legs.par_chunks(1024).map(of_piece).try_reduce(FxHashMap::default, merge)?;
    let mut by_lane = FxHashMap::<LaneId, u64>::default();
    legs.iter().for_each(|leg| *by_lane.entry(leg.lane).or_default() += leg.time().overlap(cast.time).0);
    let mut by_lane = Vec::from_iter(by_lane);
    by_lane.sort_unstable();
    let rank_of = |lane: LaneId| trace.lanes.labelled_rank(lane).ok_or(lane);
    let ranks = by_lane.chunk_by(|a, b| rank_of(a.0) == rank_of(b.0)).filter_map(|rank| {
        Some((rank.iter().max_by_key(|(_, nanos)| nanos)?.0, rank.iter().map(|&(_, nanos)| nanos as f64).sum()))
    });
    Ok(Some(PathTotals {
        time: LaneTime(by_lane.iter().map(|&(_, nanos)| u128::from(nanos)).sum()),
        by_function: study.rank_functions(by_function.into_iter().map(|(function, nanos)| (function, nanos as f64))),
        by_rank: Ranking::of(ranks.collect(), |lane| *lane, |lane| lane),
    }))
}
