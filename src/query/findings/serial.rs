//! The time in which a function runs alone: beside no work of another rank, or of another of the rank's threads.
//!
//! From a thread's time in the function, each other lane takes out that in which it works. A few witnesses first show
//! which functions plainly run in parallel, so most of a trace is never read.

use std::ops::Range;

use rayon::prelude::*;

use super::Study;
use super::states::State;
use crate::trace::{Cancelled, ContextTable, Progress, Segment, Steps, Time, TimeRange};

/// Of a function's time, for it to be serial. A rank that is merely slow also ends up working alone, but for less.
pub const LEAST_SHARE_ALONE: f64 = 0.75;
/// With two, it would be any wait of one for the other.
const LEAST_RANKS: usize = 3;
const WITNESSES: usize = 8;
/// Of one lane, on average, in the window that one task takes.
const WINDOW_SEGMENTS: u64 = 1 << 18;

/// One thread's time alone in one function.
#[derive(Clone, Copy)]
pub struct Solo {
    /// In the tally.
    pub row: usize,
    pub column: usize,
    pub nanos: u64,
    pub time: TimeRange,
    pub phases: usize,
    /// The length of the last phase so far.
    latest: u64,
}

/// Both are by row and then by column, and leave out functions that cannot be serial.
pub struct Solos {
    pub of_ranks: Vec<Solo>,
    pub of_threads: Vec<Solo>,
}

impl Solo {
    /// A pause that is short beside the work next to it ends no phase.
    fn extend(&mut self, later: Solo) {
        let goes_on = (later.time.start - self.time.end).0 <= self.latest.max(later.latest) / 2;
        self.phases += later.phases - usize::from(goes_on);
        self.latest = if goes_on && later.phases == 1 { self.latest + later.latest } else { later.latest };
        (self.nanos, self.time.end) = (self.nanos + later.nanos, later.time.end);
    }
}

/// For a profile: what only a rank's main thread runs is taken to be serial, if all its workers idle for that long.
pub fn guess(Study { cast, tally, .. }: &Study) -> Solos {
    let mut of_threads = Vec::new();
    for team in cast.ranks().filter(|team| team.has_main && team.rows.len() > 1) {
        let (row, workers) = (team.rows.start, team.rows.start + 1..team.rows.end);
        let is_own = |&column: &usize| {
            tally.time(row, column) > 0.0 && workers.clone().all(|own| tally.time(own, column) == 0.0)
        };
        let solo =
            |column| Solo { row, column, nanos: tally.time(row, column) as u64, time: cast.time, phases: 1, latest: 0 };
        let own = Vec::from_iter(tally.columns_in(State::Useful).filter(is_own).map(solo));
        let room = cast.time.duration().0 as f64 - own.iter().map(|solo| solo.nanos as f64).sum::<f64>();
        of_threads
            .extend(own.into_iter().filter(|_| workers.clone().all(|own| tally.time_in(own, State::Useful) <= room)));
    }
    Solos { of_ranks: Vec::new(), of_threads }
}

#[derive(Clone)]
struct Thread {
    row: usize,
    team: Range<usize>,
}

struct Sweep<'a> {
    study: &'a Study<'a>,
    /// All teams, if ranks are compared. Otherwise each thread is compared with its team.
    ranks: Option<&'a [Range<usize>]>,
    is_useful: &'a ContextTable<bool>,
    /// A rank that is in the OpenMP runtime does not wait for the other ranks.
    keeps_rank_busy: &'a ContextTable<bool>,
    progress: &'a Progress,
}

pub fn find(study: &Study, progress: &Progress) -> Result<Solos, Cancelled> {
    let (teams, states) = (Vec::from_iter(study.cast.ranks().map(|team| team.rows.clone())), &study.waits.states.of);
    let is_useful = &states.map(|doing| doing.state == State::Useful);
    let keeps_rank_busy = &states.map(|doing| matches!(doing.state, State::Useful | State::OpenMp));
    let solos = |ranks, takes_part: &dyn Fn(&Range<usize>) -> bool| {
        let teams = teams.iter().filter(|team| takes_part(team));
        let threads = teams.flat_map(|team| team.clone().map(|row| Thread { row, team: team.clone() }));
        Sweep { study, ranks, is_useful, keeps_rank_busy, progress }.solos(&Vec::from_iter(threads))
    };
    Ok(Solos {
        of_ranks: solos(Some(&teams), &|_| teams.len() >= LEAST_RANKS)?,
        of_threads: solos(None, &|team| team.len() > 1)?,
    })
}

impl Sweep<'_> {
    fn steps(&self, row: usize) -> Steps<'_> {
        self.study.trace.steps(self.study.cast.lanes[row])
    }

    fn solos(&self, threads: &[Thread]) -> Result<Vec<Solo>, Cancelled> {
        let tally = &self.study.tally;
        let mut may_be_serial: Vec<bool> = tally.columns.iter().map(|column| column.state == State::Useful).collect();
        if threads.len() > WITNESSES {
            // An odd stride meets threads of all numbers.
            let witnesses = Vec::from_iter(threads.iter().step_by((threads.len() / WITNESSES) | 1).cloned());
            let [seen, all] =
                [&witnesses[..], threads].map(|threads| tally.sums(threads.iter().map(|thread| thread.row)));
            let mut alone = vec![0.0; all.len()];
            self.solos_in(&witnesses, &may_be_serial)?.iter().for_each(|solo| alone[solo.column] += solo.nanos as f64);
            for (column, may_be_serial) in may_be_serial.iter_mut().enumerate() {
                let is_typical = seen[column] / witnesses.len() as f64 > 0.5 * all[column] / threads.len() as f64;
                let is_spread = seen[column] < LEAST_SHARE_ALONE * all[column];
                *may_be_serial &= !(is_typical && is_spread && alone[column] < 0.25 * seen[column]);
            }
        }
        self.solos_in(threads, &may_be_serial)
    }

    /// `columns` says which are wanted.
    fn solos_in(&self, threads: &[Thread], columns: &[bool]) -> Result<Vec<Solo>, Cancelled> {
        let Study { trace, cast, tally, .. } = self.study;
        let is_wanted = tally.column_of.map(|&column| columns[usize::from(column)]);
        let has_any = |thread: &&Thread| {
            tally.row(thread.row).iter().zip(columns).any(|(&time, &is_wanted)| is_wanted && time > 0.0)
        };
        let share = self.study.duration() / trace.span.duration().0.max(1) as f64;
        let of_thread = |thread: &Thread| {
            let windows =
                1 + ((trace.lanes[cast.lanes[thread.row]].segments / WINDOW_SEGMENTS) as f64 * share) as usize;
            let in_window = |edges: &[Time]| self.in_window(thread, TimeRange::new(edges[0], edges[1]), &is_wanted);
            let mut solos =
                cast.time.edges(windows).par_windows(2).map(in_window).collect::<Result<Vec<_>, _>>()?.concat();
            solos.sort_by_key(|solo| solo.column);
            solos.dedup_by(|later, kept| (later.column == kept.column).then(|| kept.extend(*later)).is_some());
            Ok(solos)
        };
        Ok(threads.par_iter().filter(has_any).map(of_thread).collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn in_window(
        &self,
        thread: &Thread,
        time: TimeRange,
        is_wanted: &ContextTable<bool>,
    ) -> Result<Vec<Solo>, Cancelled> {
        let (mut pieces, mut left) = (Vec::new(), Vec::new());
        keep_where(self.steps(thread.row), is_wanted, true, &[time], &mut pieces);
        // Neighbours first, so that not every rank reads the same few.
        let ranks = self.ranks.unwrap_or_default();
        let own = ranks.partition_point(|team| team.start < thread.team.start);
        let ranks = ranks.iter().skip(own + 1).chain(&ranks[..own]);
        let mains = ranks.clone().map(|team| (team.start, self.keeps_rank_busy));
        let team = thread.team.clone().filter(|&row| self.ranks.is_none() && row != thread.row);
        let others = ranks.flat_map(|team| team.clone().skip(1)).chain(team).map(|row| (row, self.is_useful));
        for (row, is_busy) in mains.chain(others) {
            self.progress.check()?;
            if pieces.is_empty() {
                break;
            }
            keep_where(self.steps(row), is_busy, false, &pieces, &mut left);
            std::mem::swap(&mut pieces, &mut left);
        }
        Ok(self.add_up(thread.row, &pieces))
    }

    #[inline(never)]
    fn add_up(&self, row: usize, pieces: &[TimeRange]) -> Vec<Solo> {
        let (steps, column_of, mut next) = (self.steps(row), self.study.tally.column_of.lookup(), 0);
        let mut solos = rustc_hash::FxHashMap::<usize, Solo>::default();
        for &piece in pieces {
            next = steps.count_before_near(piece.start, next);
            let intervals = steps.slice(next.saturating_sub(1)..steps.segments.len()).intervals();
            for (context, time) in intervals.take_while(|(_, time)| time.start < piece.end) {
                let (time, column) = (time.clipped(piece), usize::from(*column_of(context)));
                if let nanos @ 1.. = time.duration().0 {
                    let solo = Solo { row, column, nanos, time, phases: 1, latest: nanos };
                    solos.entry(column).and_modify(|earlier| earlier.extend(solo)).or_insert(solo);
                }
            }
        }
        solos.into_values().collect()
    }
}

/// The parts of `pieces` in which the lane's mark is `wanted`. Before and after its records it has none.
#[inline(never)]
fn keep_where(steps: Steps, marks: &ContextTable<bool>, wanted: bool, pieces: &[TimeRange], kept: &mut Vec<TimeRange>) {
    kept.clear();
    let (all, mark_of) = (steps.segments, marks.lookup());
    let mut next = pieces.first().map_or(0, |first| steps.count_before(first.start));
    for &piece in pieces {
        if all.get(next).is_some_and(|segment| segment.time() < piece.start) {
            next = steps.count_before_near(piece.start, next);
            steps.prefetch_after(next);
        }
        let (mut mark, mut from) =
            (0 < next && next < all.len() && *mark_of(steps.context(&all[next - 1])), piece.start);
        while from < piece.end {
            let rest = &all[next..all.len().saturating_sub(1).max(next)];
            let ends_run = |segment: &Segment| {
                segment.prefetch_ahead();
                (*mark_of(steps.context(segment)) != mark) | (segment.time() >= piece.end)
            };
            next += rest.iter().position(ends_run).unwrap_or(rest.len());
            // The last segment lasts no time, and so can only end a mark.
            let change = all.get(next).filter(|_| mark || next + 1 < all.len());
            let until = change.map_or(piece.end, |segment| segment.time().min(piece.end));
            match kept.last_mut() {
                _ if mark != wanted || from == until => {}
                Some(last) if last.end == from => last.end = until,
                _ => kept.push(TimeRange::new(from, until)),
            }
            (from, mark, next) = (until, !mark, next + usize::from(until < piece.end));
        }
    }
}
