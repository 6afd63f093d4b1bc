//! While none of a rank's GPU lanes is active, that time is shared among the functions of its active CPU threads.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::cast::Team;
use super::states::State;
use super::{Finding, Kind, Named, Ranking, Study};
use crate::trace::{Cancelled, ContextId, FunctionId, LaneId, LaneTime, Progress, Segment, Steps, Time, TimeRange};

/// Of the GPUs' time. Some code has to feed them, so less than this is no finding.
const LEAST_SHARE: f64 = 0.05;
const MOST_FINDINGS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GpuIdle {
    /// The scope's length for each rank that has a GPU.
    pub whole: LaneTime,
    pub idle: LaneTime,
    /// The part of it in which no CPU thread is active either.
    pub unexplained: LaneTime,
    pub by_function: Ranking<Named>,
    /// Slices of the scope, each with the share of the GPUs' time that is idle in it.
    pub over_time: Vec<(TimeRange, f64)>,
}

/// One rank's idle nanoseconds in one function.
#[derive(Clone, Copy)]
struct Share {
    function: FunctionId,
    /// The thread that has the first of them.
    lane: LaneId,
    nanos: f64,
    time: TimeRange,
}

#[derive(Default)]
pub struct Blame {
    ranks: usize,
    /// Nanoseconds, by the tally's slices.
    idle: Vec<u128>,
    /// By function.
    shares: Vec<Share>,
}

struct Cursor<'a> {
    lane: LaneId,
    steps: Steps<'a>,
    rest: &'a [Segment],
    /// If it is active: in what, and each active thread's idle time so far when that began.
    doing: Option<(FunctionId, f64)>,
    /// When the GPUs were first idle since then.
    since: Time,
}

pub fn blame(study: &Study, progress: &Progress) -> Result<Blame, Cancelled> {
    let teams = study.cast.teams.par_iter().filter(|team| !team.gpus.is_empty() && study.has_timeline());
    let ranks: Vec<Blame> = teams.map(|team| of_team(study, team, progress)).collect::<Result<_, _>>()?;
    let mut shares: Vec<Share> = ranks.iter().flat_map(|rank| rank.shares.iter().copied()).collect();
    shares.sort_by_key(|share| share.function);
    let in_slice = |slice: usize| ranks.iter().map(|rank| rank.idle[slice]).sum();
    Ok(Blame { ranks: ranks.len(), idle: (0..study.tally.slices.len()).map(in_slice).collect(), shares })
}

/// Adds stretches of time, which come in order, to the slices between the `edges`.
struct Slicer<'a> {
    edges: &'a [Time],
    nanos: Vec<u128>,
    slice: usize,
}

impl Slicer<'_> {
    fn add(&mut self, time: TimeRange) {
        while let Some(&[start, end]) = self.edges[self.slice..].first_chunk() {
            self.nanos[self.slice] += u128::from(time.overlap(TimeRange::new(start, end)).0);
            if time.end <= end {
                break;
            }
            self.slice += 1;
        }
    }
}

fn of_team(study: &Study, team: &Team, progress: &Progress) -> Result<Blame, Cancelled> {
    let (scope, doing) = (study.cast.time, study.waits.states.of.lookup());
    let cursor = |&lane: &LaneId| {
        let steps = study.trace.steps(lane).around(scope);
        Cursor { lane, steps, rest: steps.segments, doing: None, since: scope.start }
    };
    let mut cursors: Vec<Cursor> = team.gpus.iter().chain(&study.cast.lanes[team.rows.clone()]).map(cursor).collect();
    let firsts = cursors.iter().enumerate().filter_map(|(index, own)| Some(Reverse((own.rest.first()?.time(), index))));
    let (mut next, mut shares) = (BinaryHeap::from_iter(firsts), FxHashMap::<FunctionId, Share>::default());
    let (mut now, mut each, mut active, mut latest) = (scope.start, 0.0, [0u32; 2], scope);
    let mut idle = Slicer { edges: &study.tally.edges, nanos: vec![0; study.tally.slices.len()], slice: 0 };
    latest.end = scope.start;
    while let Some(mut top) = next.peek_mut() {
        progress.check()?;
        let Reverse((time, index)) = *top;
        let (own, is_thread, time) = (&mut cursors[index], index >= team.gpus.len(), time.clamp(now, scope.end));
        if active[0] == 0 && time > now {
            latest = TimeRange::new(if latest.end == now { latest.start } else { now }, time);
            idle.add(TimeRange::new(now, time));
            each += (time - now).0 as f64 / f64::from(active[1].max(1));
        }
        now = time;
        if let Some((function, before)) = own.doing.take() {
            active[usize::from(is_thread)] -= 1;
            if is_thread && each > before {
                let time = TimeRange::new(own.since, latest.end);
                let share = shares.entry(function).or_insert(Share { function, lane: own.lane, nanos: 0.0, time });
                (share.nanos, share.time) = (share.nanos + each - before, share.time.hull(time));
            }
        }
        let context = own.rest.split_off_first().map_or(ContextId::NOTHING, |segment| own.steps.context(segment));
        let Some(following) = own.rest.first() else {
            PeekMut::pop(top);
            continue;
        };
        let is_active = match doing(context).state {
            State::Idle => false,
            state if is_thread => state != State::OpenMp,
            _ => context != ContextId::NOTHING,
        };
        (own.doing, own.since) = (is_active.then_some((doing(context).function, each)), now);
        active[usize::from(is_thread)] += u32::from(is_active);
        *top = Reverse((following.time(), index));
    }
    idle.add(TimeRange::new(now, scope.end));
    Ok(Blame { ranks: 1, idle: idle.nanos, shares: shares.into_values().collect() })
}

impl Blame {
    fn by_function(&self) -> impl Iterator<Item = (&[Share], f64)> {
        let all = self.shares.chunk_by(|a, b| a.function == b.function);
        all.map(|own| (own, own.iter().map(|share| share.nanos).sum()))
    }

    pub fn summary(&self, study: &Study) -> Option<GpuIdle> {
        let explained = LaneTime::rounded(self.by_function().map(|(_, nanos)| nanos).sum());
        let idle: u128 = self.idle.iter().sum();
        let slices = study.tally.edges.array_windows().map(|&[start, end]| TimeRange::new(start, end));
        let share = |time: TimeRange, nanos: u128| nanos as f64 / (time.duration().0.max(1) as f64 * self.ranks as f64);
        (self.ranks > 0).then(|| GpuIdle {
            whole: LaneTime(u128::from(study.cast.time.duration().0) * self.ranks as u128),
            idle: LaneTime(idle),
            unexplained: LaneTime(idle.saturating_sub(explained.0)),
            over_time: slices.zip(&self.idle).map(|(time, &nanos)| (time, share(time, nanos))).collect(),
            by_function: study.rank_functions(self.by_function().map(|(own, nanos)| (own[0].function, nanos))),
        })
    }

    pub fn findings(&self, study: &Study) -> Vec<Finding> {
        let whole = study.duration() * self.ranks as f64;
        let mut large: Vec<_> = self.by_function().filter(|(_, nanos)| *nanos >= LEAST_SHARE * whole).collect();
        large.sort_by(|a, b| {
            b.1.total_cmp(&a.1).then_with(|| study.named(a.0[0].function).text.cmp(&study.named(b.0[0].function).text))
        });
        let finding = |(all, nanos): (&[Share], f64)| {
            let mut worst = all.to_vec();
            worst.sort_by(|a, b| b.nanos.total_cmp(&a.nanos));
            worst.truncate(worst.partition_point(|share| share.nanos >= worst[0].nanos / 2.0));
            let (lanes, function) =
                (Vec::from_iter(worst.iter().map(|share| share.lane)), study.named(all[0].function));
            let (time, cost) =
                (all.iter().fold(all[0].time, |hull, share| hull.hull(share.time)), LaneTime::rounded(nanos));
            let whose = match (
                study.ranks_named(&lanes).filter(|_| study.trace.lanes.active_ranks > 1),
                worst.len() < all.len(),
            ) {
                (Some(ranks), true) => format!(", mostly on {ranks},"),
                (Some(ranks), false) => format!(" on {ranks}"),
                (None, _) => String::new(),
            };
            let (subject, in_all) = if all.len() > 1 { ("GPUs idle", " in all") } else { ("GPU idles", "") };
            let about = if study.is_sampled() { "an estimated " } else { "" };
            Finding {
                kind: Kind::GpuIdle,
                summary: format!(
                    "The {subject} for {about}{}{in_all}{whose} while the CPU is in {}, {}.",
                    cost.in_words(),
                    function.text,
                    study.period_named(time)
                ),
                cost,
                share: nanos / whole,
                waiting: cost,
                is_estimate: study.is_sampled(),
                focus: lanes.first().copied(),
                example: study.example(lanes[0], all[0].function, worst[0].time),
                lanes,
                function,
                time,
            }
        };
        large.into_iter().take(MOST_FINDINGS).map(finding).collect()
    }
}
