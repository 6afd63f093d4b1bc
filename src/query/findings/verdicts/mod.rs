//! From measurements to findings. Ranks are compared with each other, and then the threads within each rank.
//!
//! Each piece of measured waiting goes to the first explanation that fits, so nothing is counted twice: serial code,
//! then a function in which some have more or less work, then a lane that is late with no more work, and last all
//! taking turns.

mod alone;
mod estimate;
mod late;
mod period;
mod sentences;
mod standouts;
mod suspects;

use std::collections::BTreeSet;
use std::ops::Range;

use super::serial::Solos;
use super::states::State;
use super::waits::charges::{Burden, Charge, Charges};
use super::{Finding, Study, WaitKind};
use crate::trace::{Cancelled, FunctionId, LaneId, Progress, TimeRange};

/// Of the time of all threads. What costs less is no finding.
const LEAST_SHARE: f64 = 0.01;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Among {
    Ranks,
    Threads,
}

/// A rank or a thread.
struct Party {
    rows: Range<usize>,
    /// Its own and those that it is compared with.
    peers: Range<usize>,
    /// How long it works, and how long it does not, outside the calls whose waiting is measured.
    busy: f64,
    slack: f64,
    /// How many threads stand still while it waits.
    weight: f64,
}

struct Entry {
    charge: Charge,
    /// `None` outside the scope.
    party: Option<usize>,
    column: usize,
}

struct Court<'a> {
    study: &'a Study<'a>,
    among: Among,
    parties: Vec<Party>,
    /// What no finding has taken yet.
    open: Vec<Entry>,
    /// By column: the time of all parties together, and whether that is serial.
    totals: Vec<f64>,
    is_serial: Vec<bool>,
    progress: &'a Progress,
}

/// Measured waiting, by kind.
#[derive(Clone, Copy, Default)]
struct Evidence([Option<Burden>; WaitKind::ALL.len()]);

/// A finding before it is put in words. Times are nanoseconds.
struct Case {
    plot: Plot,
    /// One for each party, the worst first.
    lanes: Vec<LaneId>,
    /// How many are compared, these among them.
    peers: usize,
    /// The largest first.
    functions: Vec<FunctionId>,
    time: TimeRange,
    evidence: Evidence,
    waiting: f64,
    cost: f64,
    is_estimate: bool,
}

enum Plot {
    Alone {
        nanos: f64,
        phases: Option<usize>,
    },
    OneAtATime {
        nanos: f64,
    },
    /// The time of the first of `lanes` in the functions, and the median of its peers.
    More {
        own: f64,
        median: f64,
    },
    /// `lanes` are those that wait, for the `others`.
    Less {
        own: f64,
        median: f64,
        others: Vec<LaneId>,
    },
    Late,
    Turns,
}

pub fn judge(
    study: &Study,
    charges: &Charges,
    solos: Solos,
    weights: &[f64],
    progress: &Progress,
) -> Result<Vec<Finding>, Cancelled> {
    let mut findings = Vec::new();
    for (among, solos) in [(Among::Ranks, solos.of_ranks), (Among::Threads, solos.of_threads)] {
        let mut court = Court::new(study, among, charges, weights, progress);
        let mut cases = court.serial_cases(solos)?;
        cases.extend(court.standout_cases()?);
        cases.extend(court.late_cases());
        findings.extend(cases.into_iter().map(|case| sentences::finding(study, among, case)));
    }
    Ok(findings)
}

impl<'a> Court<'a> {
    fn new(study: &'a Study, among: Among, charges: &Charges, weights: &[f64], progress: &'a Progress) -> Self {
        let Study { cast, tally, .. } = study;
        // Lanes that the format gives no ranks may still send each other messages.
        let has_ranks = study.trace.lanes.active_ranks > 1;
        let is_own = |in_mpi: bool| (in_mpi && has_ranks) == (among == Among::Ranks);
        let is_measured = |column: &usize| {
            study.is_measured(&tally.columns[*column]) && is_own(tally.columns[*column].state == State::Mpi)
        };
        let measured: Vec<usize> = (0..tally.columns.len()).filter(is_measured).collect();
        let own = || charges.all.iter().filter(|charge| is_own(charge.kind.is_in_mpi()));
        let has_cause = |charge: &&Charge| charge.function != FunctionId::UNKNOWN;
        // What waiting has no cause, as where clocks disagree, is left to the estimate.
        let unknown: f64 = own().filter(|charge| !has_cause(charge)).map(|charge| charge.burden.waiting).sum();
        let explained = 1.0 - unknown / own().map(|charge| charge.burden.waiting).sum::<f64>().max(1.0);
        let waited = |row: usize| explained * measured.iter().map(|&column| tally.time(row, column)).sum::<f64>();
        let party = |rows: Range<usize>, peers: Range<usize>| {
            let runtime =
                |row| if among == Among::Ranks && row == rows.start { tally.time_in(row, State::OpenMp) } else { 0.0 };
            let busy = rows.clone().map(|row| tally.time_in(row, State::Useful) + runtime(row)).fold(0.0, f64::max);
            let waited = rows.clone().map(waited).fold(0.0, f64::max);
            let weight = if among == Among::Ranks { weights[rows.start] } else { 1.0 };
            Party { slack: study.duration() - busy - waited, busy, rows, peers, weight }
        };
        let (mut parties, ranks) = (Vec::new(), cast.ranks().count());
        for rows in cast.ranks().map(|team| team.rows.clone()) {
            let peers = parties.len()..parties.len() + rows.len();
            match among {
                Among::Ranks if ranks > 1 => parties.push(party(rows, 0..ranks)),
                Among::Threads if rows.len() > 1 => parties.extend(rows.map(|row| party(row..row + 1, peers.clone()))),
                _ => {}
            }
        }
        let (open, totals, is_serial) = (Vec::new(), vec![0.0; tally.columns.len()], vec![false; tally.columns.len()]);
        let mut court = Court { study, among, parties, open, totals, is_serial, progress };
        for party in 0..court.parties.len() {
            tally.columns_in(State::Useful).for_each(|column| court.totals[column] += court.time(party, column));
        }
        let entry = |&charge: &Charge| {
            let party = cast.row_of(charge.lane).and_then(|row| court.party_of(row));
            Entry { charge, party, column: tally.column_for(charge.function) }
        };
        Court { open: own().filter(has_cause).map(entry).collect(), ..court }
    }

    fn party_of(&self, row: usize) -> Option<usize> {
        let party = self.parties.partition_point(|party| party.rows.end <= row);
        self.parties.get(party).is_some_and(|party| party.rows.contains(&row)).then_some(party)
    }

    /// A rank takes as long as its slowest thread.
    fn time(&self, party: usize, column: usize) -> f64 {
        self.parties[party].rows.clone().map(|row| self.study.tally.time(row, column)).fold(0.0, f64::max)
    }

    /// That party's slowest thread.
    fn lane_for(&self, party: usize, column: usize) -> LaneId {
        let (mut rows, most) = (self.parties[party].rows.clone(), self.time(party, column));
        let row = rows.find(|&row| self.study.tally.time(row, column) == most);
        self.study.cast.lanes[row.unwrap_or(self.parties[party].rows.start)]
    }

    fn is_worth_telling(&self, cost: f64) -> bool {
        cost > 0.0 && cost >= LEAST_SHARE * self.study.cast.area()
    }

    fn weigh(&self, is_meant: impl Fn(&Entry) -> bool) -> Evidence {
        Evidence::of(self.open.iter().filter(|entry| is_meant(entry)))
    }

    fn take(&mut self, is_meant: impl Fn(&Entry) -> bool) -> Evidence {
        Evidence::of(&Vec::from_iter(self.open.extract_if(.., |entry| is_meant(entry))))
    }

    fn time_in(&self, party: usize, columns: &[usize]) -> f64 {
        let of_thread = |row| columns.iter().map(|&column| self.study.tally.time(row, column)).sum();
        self.parties[party].rows.clone().map(of_thread).fold(0.0, f64::max)
    }

    /// By column.
    fn mask(&self, columns: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut mask = vec![false; self.totals.len()];
        columns.for_each(|column| mask[column] = true);
        mask
    }

    /// Each set of peers once, in order.
    fn peers_of(&self, parties: impl Iterator<Item = usize>) -> impl Iterator<Item = Range<usize>> {
        let firsts = BTreeSet::from_iter(parties.map(|party| self.parties[party].peers.start));
        firsts.into_iter().map(|first| self.parties[first].peers.clone())
    }

    /// Of the lesser functions that share a column, it is the one that `lane` has the most of.
    fn function_of(&self, column: usize, lane: LaneId) -> Result<FunctionId, Cancelled> {
        let Study { trace, waits, cast, tally } = self.study;
        if let Some(function) = tally.columns[column].function {
            return Ok(function);
        }
        let mut times = rustc_hash::FxHashMap::<FunctionId, u64>::default();
        trace.for_each_duration(lane, cast.time, self.progress, |context, nanos| {
            if usize::from(tally.column_of[context]) == column {
                *times.entry(waits.states.of[context].function).or_default() += nanos;
            }
        })?;
        let most = times.into_iter().max_by_key(|&(function, nanos)| (nanos, &trace.functions[function].name));
        Ok(most.map_or(FunctionId::NOTHING, |(function, _)| function))
    }
}

impl Evidence {
    fn of<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Evidence {
        let mut evidence = Evidence::default();
        for Entry { charge, .. } in entries {
            match &mut evidence.0[charge.kind as usize] {
                Some(sum) => sum.add(charge.burden),
                none => *none = Some(charge.burden),
            }
        }
        evidence
    }

    fn waiting(&self) -> f64 {
        self.0.iter().flatten().map(|burden| burden.waiting).sum()
    }

    fn cost(&self) -> f64 {
        self.0.iter().flatten().map(|burden| burden.cost).sum()
    }

    fn time(&self) -> Option<TimeRange> {
        self.0.iter().flatten().map(|burden| burden.time).reduce(TimeRange::hull)
    }

    fn largest(&self) -> Option<(WaitKind, Burden)> {
        let kinds = WaitKind::ALL.into_iter().zip(self.0).filter_map(|(kind, burden)| Some((kind, burden?)));
        kinds.max_by(|a, b| a.1.waiting.total_cmp(&b.1.waiting))
    }
}

/// Whether they share half of the shorter one.
fn overlap(a: TimeRange, b: TimeRange) -> bool {
    a.overlap(b).0 >= a.duration().min(b.duration()).0.div_ceil(2)
}

/// Whether they share half of the longer one.
fn coincide(a: TimeRange, b: TimeRange) -> bool {
    a.overlap(b).0 >= a.duration().max(b.duration()).0.div_ceil(2)
}

/// The first of `all` that make up `share` of their size. A sentence names only these.
fn major<T>(all: &[T], share: f64, size: impl Fn(&T) -> f64) -> &[T] {
    let mut missing = share * all.iter().map(&size).sum::<f64>();
    let is_enough = |own: &T| {
        missing -= size(own);
        missing <= 0.0
    };
    all.iter().position(is_enough).map_or(all, |last| &all[..=last])
}

/// The lower one of an even number, so that half of all can stand out.
fn median(values: &mut [f64]) -> f64 {
    *values.select_nth_unstable_by((values.len() - 1) / 2, f64::total_cmp).1
}
