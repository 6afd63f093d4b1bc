//! Which lanes of a scope take part in the analysis, and as what.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::states::{State, States};
use crate::formats::Format;
use crate::formats::tau_profile::writer::STORED_KEY;
use crate::query::filter::describe_ranks;
use crate::trace::{
    Activity, Cancelled, ContextKind, GroupKind, LaneId, LaneTable, Progress, Quantity, Scope, Time, TimeRange, Trace,
    Unit,
};

/// One rank's lanes.
pub struct Team {
    /// Its threads, as positions in [`Cast::lanes`]. There may be none.
    pub rows: Range<usize>,
    /// Whether the first of them is the rank's main thread.
    pub has_main: bool,
    pub gpus: Vec<LaneId>,
}

pub struct Cast {
    /// The program's own threads team by team, and then GPU streams and the threads of libraries.
    pub lanes: Vec<LaneId>,
    pub threads: usize,
    pub teams: Vec<Team>,
    /// The scope's, unless the trace is cut before its end.
    pub time: TimeRange,
    /// About what is left out.
    pub notes: Vec<String>,
}

/// `lanes` must be sorted.
pub fn by_rank<'a>(table: &'a LaneTable, lanes: &'a [LaneId]) -> impl Iterator<Item = &'a [LaneId]> {
    lanes.chunk_by(move |&a, &b| table[a].place.rank == table[b].place.rank)
}

/// The main thread of a lane's rank, in the lane's layer.
fn main_of(table: &LaneTable, lane: LaneId) -> LaneId {
    let Some(_) = table[lane].place.unit.thread() else { return lane };
    let earlier = (0..lane.0).rev().map(LaneId).take_while(|&id| table[id].place.rank == table[lane].place.rank);
    let is_peer = |&id: &LaneId| table[id].layer == table[lane].layer && table[id].activity != Activity::Empty;
    earlier.filter(is_peer).last().unwrap_or(lane)
}

impl Cast {
    pub fn new(trace: &Trace, states: &States, scope: Scope, progress: &Progress) -> Result<Cast, Cancelled> {
        let (table, mut notes) = (&*trace.lanes, Vec::new());
        let mut lanes: Vec<LaneId> =
            scope.lanes.iter().copied().filter(|&lane| table[lane].activity != Activity::Empty).collect();
        lanes.sort_unstable();
        if lanes.iter().any(|&lane| table[lane].layer != table[lanes[0]].layer) {
            let layer = table.layers().find(|(layer, _)| lanes.iter().any(|&lane| table[lane].layer == *layer));
            lanes.retain(|&lane| layer.is_some_and(|(layer, _)| table[lane].layer == layer));
            notes.extend(layer.map(|(_, name)| format!("Only the layer {name} is analysed.")));
        }
        if let Some(layer) =
            lanes.first().map(|&lane| table[lane].layer).filter(|&layer| table.quantity(layer) != Quantity::Time)
        {
            notes.push(format!(
                "The layer {} does not show how threads spend their time, so it has no findings.",
                table.layer_name(layer)
            ));
            lanes.clear();
        }
        if trace.metadata.contains_key(STORED_KEY) {
            notes.push("A profile that the library has made of a trace does not say enough for findings.".to_owned());
            lanes.clear();
        }
        let time = leave_out_what_is_lost(trace, &mut lanes, scope.time, &mut notes);
        let are_unrelated = Format::named(trace.format).is_some_and(|format| format.has_unrelated_threads)
            && !states.any(|doing| doing.state == State::OpenMp);
        let helpers = match are_unrelated {
            true => unrelated_threads(table, states, &lanes, &mut notes),
            false => helpers(trace, states, &lanes, &mut notes, progress)?,
        };
        let (mut threads, mut others, mut teams) = (Vec::new(), Vec::new(), Vec::new());
        for rank in by_rank(table, &lanes) {
            let (unit, first) = (|lane: &LaneId| table[*lane].place.unit, threads.len());
            let has_threads = rank.iter().any(|lane| matches!(unit(lane), Unit::Thread(_)));
            for lane in rank {
                let is_thread = match unit(lane) {
                    Unit::Thread(_) => !helpers.contains(lane),
                    unit => !unit.is_gpu() && !has_threads,
                };
                if is_thread { &mut threads } else { &mut others }.push(*lane);
            }
            teams.push(Team {
                rows: first..threads.len(),
                has_main: threads.get(first).is_some_and(|&lane| main_of(table, lane) == lane),
                gpus: rank.iter().copied().filter(|lane| unit(lane).is_gpu()).collect(),
            });
        }
        Ok(Cast { threads: threads.len(), lanes: [threads, others].concat(), teams, time, notes })
    }

    /// Those that have threads.
    pub fn ranks(&self) -> impl Iterator<Item = &Team> + Clone {
        self.teams.iter().filter(|team| !team.rows.is_empty())
    }

    pub fn row_of(&self, lane: LaneId) -> Option<usize> {
        self.lanes[..self.threads].binary_search(&lane).ok()
    }

    /// The time of all threads together, in nanoseconds.
    pub fn area(&self) -> f64 {
        self.time.duration().0 as f64 * self.threads as f64
    }
}

/// What is lost would pass for idling. Ends the time at a cut, or drops the ranks that are cut before: whichever
/// keeps the most.
fn leave_out_what_is_lost(
    trace: &Trace,
    lanes: &mut Vec<LaneId>,
    time: TimeRange,
    notes: &mut Vec<String>,
) -> TimeRange {
    let table = &*trace.lanes;
    let whole_until = |rank: &[LaneId]| rank.iter().filter_map(|&lane| table[lane].cut).fold(time.end, Time::min);
    let mut ends: Vec<Time> = by_rank(table, lanes).map(whole_until).collect();
    ends.sort_unstable_by(|a, b| b.cmp(a));
    let kept = |&(ranks, end): &(u128, Time)| (ranks * u128::from((end - time.start).0), end);
    let end = (1..).zip(ends).max_by_key(kept).map_or(time.end, |(_, end)| end);
    let (whole, lost): (Vec<&[LaneId]>, Vec<&[LaneId]>) =
        by_rank(table, lanes).partition(|rank| whole_until(rank) >= end && (end > time.start || end == time.end));
    if !lost.is_empty() {
        let who = describe_ranks(table, &lost.concat()).unwrap_or_else(|| "the process".to_owned());
        notes.push(format!("Left out, since records are missing: {who}."));
    }
    if time.start < end && end < time.end {
        notes.push(format!("The analysis ends at {}, after which records are missing.", end - trace.span.start));
    }
    *lanes = whole.concat();
    TimeRange::new(time.start, end.max(time.start))
}

/// All threads, but for the main ones of ranks that wait for each other or feed GPUs.
fn unrelated_threads(
    table: &LaneTable,
    states: &States,
    lanes: &[LaneId],
    notes: &mut Vec<String>,
) -> FxHashSet<LaneId> {
    let keeps_main =
        states.any(|doing| doing.state == State::Mpi) || table.iter().any(|(_, lane)| lane.place.unit.is_gpu());
    let is_left_out = |&lane: &LaneId| {
        matches!(table[lane].place.unit, Unit::Thread(_)) && !(keeps_main && main_of(table, lane) == lane)
    };
    let left_out: FxHashSet<LaneId> = lanes.iter().copied().filter(is_left_out).collect();
    let judged = if keeps_main { "only each rank's main thread is judged" } else { "their balance is not judged" };
    notes.extend(
        (!left_out.is_empty())
            .then(|| format!("The trace does not show that its threads wait for each other, so {judged}.")),
    );
    left_out
}

/// The threads that at no time of the run are in the program's code or the OpenMP runtime, such as MPI's progress
/// threads. A trace of states does not say whose code runs, and has none.
fn helpers(
    trace: &Trace,
    states: &States,
    lanes: &[LaneId],
    notes: &mut Vec<String>,
    progress: &Progress,
) -> Result<FxHashSet<LaneId>, Cancelled> {
    let is_programs = trace.contexts.inherit(false, |&outer, id, context| {
        let is_own = match trace.functions.kind(context.function) {
            GroupKind::User => states.of[id].state == State::Useful,
            GroupKind::OpenMp | GroupKind::Idle => context.function.is_real(),
            _ => false,
        };
        outer || is_own && context.kind != ContextKind::IdleFrame
    });
    let is_helper = |lane: LaneId| {
        let steps = trace.steps(lane);
        matches!(trace.lanes[lane].place.unit, Unit::Thread(1..))
            && progress.check().is_ok()
            && !steps.segments.iter().any(|segment| is_programs[steps.context(segment)])
            && main_of(&trace.lanes, lane) != lane
    };
    let helpers: FxHashSet<LaneId> = lanes.par_iter().copied().filter(|&lane| is_helper(lane)).collect();
    notes.extend(helpers.iter().min().map(|&first| trace.lanes.label(first)).map(|first| match helpers.len() {
        1 => format!("{first} runs only a library's code, and is left out."),
        count => format!("{count} threads that run only a library's code, such as {first}, are left out."),
    }));
    progress.check().map(|()| helpers)
}
