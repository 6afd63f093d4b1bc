//! Waits in barriers and other collectives. The k-th of each rank on one communicator belong together.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::calls::{Call, Stamp, Walker};
use super::{Claim, Search, Wait, WaitKind};
use crate::query::findings::Halt;
use crate::query::findings::states::Operation;
use crate::trace::{Batch, Collective, Envelope, FunctionId, LaneId, Pattern, Spill, Time};

/// Marks a series that is told by its function, since the trace does not record communicators.
const BY_NAME: u64 = 1 << 32;
const PIECE_VISITS: usize = 1 << 14;
const NO_ROOT: LaneId = LaneId(u32::MAX);

/// One rank's part in one collective.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Visit {
    /// A communicator, or a function.
    series: u64,
    number: u64,
    /// Before `enter` if it does not block.
    arrival: Time,
    /// Of the call that waits.
    enter: Time,
    leave: Time,
    /// Of its last call of that function.
    previous_leave: Time,
    lane: LaneId,
    root: LaneId,
    call: FunctionId,
    pattern: Pattern,
    padding: [u8; 3],
}

impl Visit {
    fn waits_for(&self, cause: &Visit, kind: u32) -> Option<Claim> {
        let call = Call::unplaced(self.enter, self.leave, self.call);
        Claim::new(kind, call, cause.arrival, [self.lane, cause.lane], [self.previous_leave, cause.previous_leave])
    }
}

/// Whoever comes after a rank has left was not waited for, and may be of another communicator.
fn come_by(instance: &[Visit], time: Time) -> &[Visit] {
    &instance[..instance.partition_point(|visit| visit.arrival <= time)]
}

/// Numbers one rank's visits.
struct Register<'a> {
    visits: Batch<'a, Visit>,
    /// By series.
    counts: FxHashMap<u64, u64>,
    leaves: FxHashMap<(u64, FunctionId), Time>,
}

impl Register<'_> {
    fn add(
        &mut self,
        series: u64,
        pattern: Pattern,
        [lane, root]: [LaneId; 2],
        arrival: Time,
        call: Call,
    ) -> std::io::Result<()> {
        let (count, Call { enter, leave, function: call, .. }) = (self.counts.entry(series).or_default(), call);
        let (number, padding) = (std::mem::replace(count, *count + 1), [0; 3]);
        let previous_leave = self.leaves.insert((series, call), leave).unwrap_or_default();
        self.visits.push(Visit {
            series,
            number,
            arrival,
            enter,
            leave,
            previous_leave,
            lane,
            root,
            call,
            pattern,
            padding,
        })
    }
}

fn has_communicator(record: &Collective) -> bool {
    ({ record.communicator }) != { Envelope::UNKNOWN.communicator } && record.pattern != Pattern::OTHER
}

impl Search<'_> {
    pub(super) fn claim_collectives(&self) -> Result<(), Halt> {
        let sites = self.trace.events.sites.values();
        let (are_recorded, visits) =
            (sites.flat_map(|site| site.collectives.iter()).any(has_communicator), Spill::new(self.scratch));
        let of_rank = |lanes: &&[LaneId]| -> Result<_, Halt> {
            self.progress.check()?;
            let mut register =
                Register { visits: visits.batch(), counts: FxHashMap::default(), leaves: FxHashMap::default() };
            self.add_recorded(lanes, &mut register)?;
            // Without ranks, each lane may be a process.
            let is_ranked = self.trace.lanes[lanes[0]].place.rank.is_some();
            for &lane in if is_ranked { &lanes[..1] } else { lanes } {
                (register.counts, register.leaves) = Default::default();
                self.add_named(lane, are_recorded, &mut register)?;
            }
            register.visits.finish()?;
            Ok(Vec::from_iter(register.counts))
        };
        let mut counts = FxHashMap::<u64, (u64, u64)>::default();
        for (series, count) in self.ranks.par_iter().map(of_rank).collect::<Result<Vec<_>, _>>()?.into_iter().flatten()
        {
            let (least, most) = counts.entry(series).or_insert((count, count));
            (*least, *most) = (count.min(*least), count.max(*most));
        }
        let mut visits = visits.finish()?;
        visits.par_sort_unstable_by_key(|visit| (visit.series, visit.number, visit.arrival, visit.lane));
        // Ranks that call a function unequally often do so on several communicators, or else one was killed.
        let can_be_paired = |all: &&[Visit]| counts.get(&all[0].series).is_none_or(|(least, most)| most - least <= 1);
        let is_same = |a: &Visit, b: &Visit| (a.series, a.number) == (b.series, b.number);
        let mut rest = &visits[..];
        let pieces = std::iter::from_fn(|| {
            let last = rest.get(PIECE_VISITS).or(rest.last())?;
            rest.split_off(..rest.partition_point(|visit| (visit.series, visit.number) <= (last.series, last.number)))
        });
        Vec::from_iter(pieces)
            .into_par_iter()
            .try_for_each(|piece| self.claim_instances(piece.chunk_by(is_same).filter(can_be_paired)))
    }

    fn claim_instances<'v>(&self, instances: impl Iterator<Item = &'v [Visit]>) -> Result<(), Halt> {
        let mut claims = self.claims.batch();
        for instance in instances.filter(|instance| instance.len() > 1) {
            self.progress.check()?;
            let root = instance.iter().rev().find(|visit| self.is_root(visit));
            for (position, visit) in instance.iter().enumerate() {
                self.note_match(visit.call);
                let own = self.claim(instance, position, root);
                own.into_iter()
                    .chain(self.claim_of_root(instance, visit, own))
                    .try_for_each(|claim| claims.push(claim))?;
            }
        }
        Ok(claims.finish()?)
    }

    /// After an early reduce, it still cannot leave before the last sender has come.
    fn claim_of_root(&self, instance: &[Visit], own: &Visit, early: Option<Claim>) -> Option<Claim> {
        let may_be_root = own.pattern == Pattern::ALL_TO_ONE && (own.root == NO_ROOT || self.is_root(own));
        let last = come_by(instance, own.leave).last().filter(|_| may_be_root)?;
        Visit { enter: early.map_or(own.enter, |early| early.end), ..*own }.waits_for(last, Wait::UNCOUNTED)
    }

    fn is_root(&self, visit: &Visit) -> bool {
        let rank_of = |lane: LaneId| self.trace.lanes[lane].place.rank.ok_or(lane);
        visit.root != NO_ROOT && rank_of(visit.lane) == rank_of(visit.root)
    }

    /// Any thread of a rank may make the call.
    fn add_recorded(&self, lanes: &[LaneId], register: &mut Register) -> Result<(), Halt> {
        let of_lane = |&lane: &LaneId| {
            let records = &self.trace.events.sites.get(&self.trace.lanes[lane].site)?.collectives[..];
            Some((lane, records, Walker::new(self.trace.steps(lane), self.states)))
        };
        let mut queues: Vec<_> = lanes.iter().filter_map(of_lane).collect();
        let begins = |operation| matches!(operation, Operation::Collective(_) | Operation::Other);
        let ends = |operation| begins(operation) || operation == Operation::Complete;
        while let Some((lane, records, walker)) =
            queues.iter_mut().filter(|queue| !queue.1.is_empty()).min_by_key(|queue| queue.1[0].begin)
            && let Some(record) = records.split_off_first()
        {
            let Collective { begin, end, communicator, root, pattern, .. } = *record;
            if !has_communicator(record) {
                continue;
            }
            let opening = walker.call_at(begin, Stamp::Opening, begins);
            let closing =
                opening.filter(|call| end <= call.leave).or_else(|| walker.call_at(end, Stamp::Closing, ends));
            // Outside any call it still takes its turn, and others may wait for it.
            let call = closing.unwrap_or(Call::unplaced(end, end, FunctionId::NOTHING));
            let lanes = [*lane, self.lane_of(root).unwrap_or(NO_ROOT)];
            register.add(communicator.into(), pattern, lanes, opening.map_or(begin, |call| call.enter), call)?;
        }
        Ok(())
    }

    /// `MPI_Finalize`, scans, and all collectives of a trace that has no records of them.
    fn add_named(&self, lane: LaneId, are_recorded: bool, register: &mut Register) -> Result<(), Halt> {
        const TAIL: usize = 4096;
        let steps = self.trace.steps(lane);
        let (walker, doing) = (Walker::new(steps, self.states), self.states.of.lookup());
        let pattern_at = |index: usize| match doing(steps.context(&steps.segments[index])).operation {
            Operation::Collective(pattern) if !are_recorded || pattern == Pattern::OTHER => Some((index, pattern)),
            Operation::Finalize => Some((index, Pattern::BARRIER)),
            _ => None,
        };
        let mut next =
            if are_recorded && !self.states.has_scans { steps.segments.len().saturating_sub(TAIL) } else { 0 };
        while let Some((index, pattern)) = (next..steps.segments.len()).find_map(pattern_at) {
            let call = walker.call_of(index);
            register.add(BY_NAME | call.function.index() as u64, pattern, [lane, NO_ROOT], call.enter, call)?;
            next = call.end;
        }
        Ok(())
    }

    /// `instance` is sorted by arrival.
    fn claim(&self, instance: &[Visit], position: usize, root: Option<&Visit>) -> Option<Claim> {
        let own = &instance[position];
        let in_time = || come_by(instance, own.leave);
        let last = || if own.series & BY_NAME == 0 { instance.last() } else { in_time().last() };
        let (kind, cause) = match own.pattern {
            Pattern::BARRIER => (WaitKind::WaitAtBarrier, last()?),
            Pattern::ALL_TO_ALL | Pattern::OTHER => (WaitKind::WaitAtCollective, last()?),
            Pattern::ONE_TO_ALL if own.root == NO_ROOT => (WaitKind::LateBroadcast, in_time().last()?),
            Pattern::ONE_TO_ALL => (WaitKind::LateBroadcast, root?),
            Pattern::ALL_TO_ONE if own.root == NO_ROOT && position == 0 => (WaitKind::EarlyReduce, in_time().get(1)?),
            Pattern::ALL_TO_ONE if self.is_root(own) => (WaitKind::EarlyReduce, &instance[usize::from(position == 0)]),
            _ => return None,
        };
        if cause.arrival > own.leave {
            self.disagreements.fetch_add(1, Relaxed);
        }
        own.waits_for(cause, kind as u32)
    }
}
