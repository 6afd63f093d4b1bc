//! Charges the waiting in a scope to the lanes and functions that caused it.
//!
//! It goes backwards in time. Where a lane was late because it had itself been waiting, the cost becomes a debt of that
//! lane, which the earlier waits take over and pass on to their causes.

use rustc_hash::FxHashMap;

use super::delay::Reason;
use super::{WaitKind, Waits};
use crate::query::findings::cast::Cast;
use crate::trace::{Cancelled, FunctionId, LaneId, Progress, Time, TimeRange, Trace};

/// Of one lane. Further ones join the last that is like them.
const MOST_DEBTS: usize = 12;
/// Beyond so many, new functions count as unknown.
const MOST_CHARGES: usize = 1 << 20;

/// Some waiting, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub struct Burden {
    pub waiting: f64,
    /// With the threads that wait along with their rank.
    pub cost: f64,
    pub time: TimeRange,
    /// The call that most of it is in, if one has most of it, and its lead over the others.
    pub call: FunctionId,
    lead: f64,
}

impl Burden {
    fn part(self, share: f64) -> Burden {
        Burden { waiting: self.waiting * share, cost: self.cost * share, lead: self.lead * share, ..self }
    }

    #[inline]
    pub fn add(&mut self, other: Burden) {
        let lead = if self.call == other.call { self.lead + other.lead } else { self.lead - other.lead };
        *self = Burden {
            waiting: self.waiting + other.waiting,
            cost: self.cost + other.cost,
            time: self.time.hull(other.time),
            call: if lead < 0.0 { other.call } else { self.call },
            lead: lead.abs(),
        };
    }
}

#[derive(Clone, Copy)]
pub struct Charge {
    pub lane: LaneId,
    /// Unknown where the lane was in MPI or a barrier, but not waiting as far as the trace shows.
    pub function: FunctionId,
    /// Of the waiting, not of the waits through which it came.
    pub kind: WaitKind,
    pub burden: Burden,
}

#[derive(Default)]
pub struct Charges {
    /// By lane, and then by the function's name.
    pub all: Vec<Charge>,
    pub by_kind: [u128; WaitKind::ALL.len()],
}

struct Debt {
    time: TimeRange,
    in_mpi: bool,
    /// How much of the lane's waiting it stands for.
    nanos: f64,
    kind: WaitKind,
    burden: Burden,
}

#[derive(Default)]
struct Ledger(FxHashMap<(LaneId, FunctionId, WaitKind), Burden>);

impl Ledger {
    #[inline]
    fn charge(&mut self, lane: LaneId, function: FunctionId, kind: WaitKind, burden: Burden) {
        let has_room = self.0.len() < MOST_CHARGES;
        match self.0.get_mut(&(lane, function, kind)) {
            Some(sum) => sum.add(burden),
            None if has_room || function == FunctionId::UNKNOWN => {
                self.0.insert((lane, function, kind), burden);
            }
            None => self.charge(lane, FunctionId::UNKNOWN, kind, burden),
        }
    }

    fn write_off(&mut self, lane: LaneId, debts: impl Iterator<Item = Debt>) {
        for debt in debts.filter(|debt| debt.nanos > 0.0) {
            self.charge(lane, FunctionId::UNKNOWN, debt.kind, debt.burden);
        }
    }
}

impl Waits {
    /// `weights` say, by row, how many threads stand still when that one waits in MPI.
    pub fn charges(
        &self,
        trace: &Trace,
        cast: &Cast,
        weights: &[f64],
        progress: &Progress,
    ) -> Result<Charges, Cancelled> {
        let mut charges = Charges::default();
        let mut lanes: Vec<(Option<usize>, Vec<Debt>)> = trace.lanes.iter().map(|_| (None, Vec::new())).collect();
        (0..cast.threads).for_each(|row| lanes[cast.lanes[row].index()].0 = Some(row));
        let (mut ledger, mut burdens, mut horizon) = (Ledger::default(), Vec::new(), cast.time.start);
        for (count, wait) in self.begun_by(cast.time.end).iter().rev().enumerate() {
            if wait.end <= horizon || count % 4096 == 0 && progress.check().is_err() {
                break;
            }
            let in_mpi = wait.kind().is_none_or(WaitKind::is_in_mpi);
            let ((row, debts), time) = (&mut lanes[wait.lane.index()], wait.time().clipped(cast.time));
            if let (Some(kind), Some(row), nanos @ 1..) = (wait.kind(), *row, time.duration().0) {
                charges.by_kind[kind as usize] += u128::from(nanos);
                let (waiting, weight) = (nanos as f64, if in_mpi { weights[row] } else { 1.0 });
                burdens.push((kind, Burden { waiting, cost: waiting * weight, time, call: wait.call, lead: waiting }));
            }
            for debt in debts.iter_mut().filter(|debt| debt.in_mpi == in_mpi) {
                let taken = debt.nanos.min(wait.time().overlap(debt.time).0 as f64);
                if taken > 0.0 {
                    let (share, part) = (taken / debt.nanos, debt.burden.part(taken / debt.nanos));
                    (debt.nanos, debt.burden) = (debt.nanos - taken, debt.burden.part(1.0 - share));
                    match burdens.iter_mut().find(|(kind, _)| *kind == debt.kind) {
                        Some((_, sum)) => sum.add(part),
                        None => burdens.push((debt.kind, part)),
                    }
                }
            }
            ledger
                .write_off(wait.lane, debts.extract_if(.., |debt| debt.nanos == 0.0 || debt.time.start >= wait.begin));
            for (kind, burden) in burdens.drain(..) {
                for (reason, share) in wait.delay.reasons() {
                    let (burden, nanos) = (burden.part(share), wait.time().duration().0 as f64 * share);
                    match reason {
                        Reason::Function(function) => ledger.charge(wait.cause, function, kind, burden),
                        // A thread got its work late, or ranks left their last collective at different times.
                        Reason::Unseen if !in_mpi => ledger.charge(wait.cause, FunctionId::NOTHING, kind, burden),
                        Reason::Unseen => ledger.charge(wait.cause, FunctionId::UNKNOWN, kind, burden),
                        Reason::Waiting { in_mpi } => {
                            let (debts, time) =
                                (&mut lanes[wait.cause.index()].1, TimeRange::new(wait.since, wait.end));
                            ledger.write_off(wait.cause, debts.extract_if(.., |debt| debt.time.start >= wait.end));
                            owe(debts, Debt { time, in_mpi, nanos, kind, burden });
                            horizon = Time::min(horizon, wait.since);
                        }
                    }
                }
            }
        }
        progress.check()?;
        (0..).zip(lanes).for_each(|(lane, (_, debts))| ledger.write_off(LaneId(lane), debts.into_iter()));
        charges.all = ledger
            .0
            .into_iter()
            .map(|((lane, function, kind), burden)| Charge { lane, function, kind, burden })
            .collect();
        charges.all.sort_unstable_by_key(|charge| (charge.lane, &trace.functions[charge.function].name, charge.kind));
        Ok(charges)
    }
}

fn owe(debts: &mut Vec<Debt>, new: Debt) {
    let is_full = debts.len() >= MOST_DEBTS;
    let mut alike = debts.iter_mut().rev().filter(|debt| (debt.in_mpi, debt.kind) == (new.in_mpi, new.kind));
    match alike.find(|debt| is_full || debt.time == new.time) {
        Some(debt) => {
            (debt.time, debt.nanos) = (debt.time.hull(new.time), debt.nanos.max(new.nanos));
            debt.burden.add(new.burden);
        }
        None => debts.push(new),
    }
}
