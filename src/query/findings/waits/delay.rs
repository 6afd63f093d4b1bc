//! Why a lane came late: what it spent more time on than the lane that waits for it, since both were last in step.

use rustc_hash::FxHashMap;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::calls::Walker;
use super::{Claim, Search, Wait};
use crate::query::findings::states::{Operation, State, States};
use crate::trace::{ContextId, ContextTable, FunctionId, LaneId, Steps, Time};

/// The functions with the most excess. The excess of the others is shared among them.
const CULPRITS: usize = 3;
/// A slot is one of these two, or stands for a function.
const IN_MPI: u32 = 0;
const IN_BARRIERS: u32 = 1;
const FIRST_FUNCTION: u32 = 2;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Delay {
    functions: [FunctionId; CULPRITS],
    /// Of those functions, of the lane's own time in MPI and in barriers, and of what nothing explains.
    weights: [u16; CULPRITS + 3],
}

#[derive(Clone, Copy)]
pub enum Reason {
    /// Nothing, if the lane idled or had not begun.
    Function(FunctionId),
    /// The lane was itself kept waiting, in MPI or else by its threads.
    Waiting { in_mpi: bool },
    /// It did no more than the other, but was behind from the start.
    Unseen,
}

impl Delay {
    /// With shares that add up to 1.
    #[inline]
    pub fn reasons(&self) -> impl Iterator<Item = (Reason, f64)> {
        let others = [Reason::Waiting { in_mpi: true }, Reason::Waiting { in_mpi: false }];
        let reasons = self.functions.map(Reason::Function).into_iter().chain(others);
        let whole = 1.0 / f64::from(self.weights.iter().copied().map(u32::from).sum::<u32>());
        let weighed = reasons.chain([Reason::Unseen]).zip(self.weights);
        weighed.filter(|(_, weight)| *weight > 0).map(move |(reason, weight)| (reason, f64::from(weight) * whole))
    }
}

pub fn slots(states: &States) -> ContextTable<u32> {
    states.of.map(|doing| match (doing.state, doing.operation) {
        (State::Mpi, operation) if operation != Operation::FileAccess => IN_MPI,
        (State::OpenMp, _) => IN_BARRIERS,
        (state, Operation::ThreadBarrier) if state != State::Useful => IN_BARRIERS,
        _ => FIRST_FUNCTION + doing.function.index() as u32,
    })
}

/// One thread's buffers.
pub(super) struct Inquiry<'a> {
    search: &'a Search<'a>,
    /// By slot. Only those that `late` has are of use.
    sums: Vec<u64>,
    /// What the cause spent its time on: slot, a context of it, and nanoseconds.
    late: Vec<(u32, ContextId, u64)>,
    /// By slot: the number of the last study that met it.
    met: Vec<u32>,
    studies: u32,
    studied: Option<(LaneId, Time, Time)>,
    positions: FxHashMap<LaneId, usize>,
}

/// Tells `add` of each segment's time from `since` to `until`, latest first. `end` segments start before `until`.
#[inline(always)]
fn look_back(steps: Steps, end: usize, since: Time, mut until: Time, mut add: impl FnMut(ContextId, u64)) {
    for segment in steps.segments[..end].iter().rev() {
        add(steps.context(segment), (until - segment.time().max(since)).0);
        until = segment.time();
        if until <= since {
            return;
        }
    }
    add(ContextId::NOTHING, (until - since).0);
}

impl<'a> Inquiry<'a> {
    pub fn new(search: &'a Search<'a>) -> Self {
        let slots = FIRST_FUNCTION as usize + search.trace.functions.count();
        let (late, studies, studied, positions) = Default::default();
        Inquiry { search, sums: vec![0; slots], late, met: vec![0; slots], studies, studied, positions }
    }

    fn count_before(&mut self, lane: LaneId, time: Time) -> usize {
        let steps = self.search.trace.steps(lane);
        let near = |position: &mut usize| *position = steps.count_before_near(time, *position);
        let position = *self.positions.entry(lane).and_modify(near).or_insert_with(|| steps.count_before(time));
        steps.prefetch_after(position);
        position
    }

    /// Begins after the last collective that both lanes were in, and at most `most_segments` back.
    pub fn narrowed(&mut self, claim: Claim, most_segments: usize) -> Claim {
        let (trace, states) = (self.search.trace, self.search.states);
        let [own_since, since] = [claim.own_since, claim.since].map(|since| since.max(trace.span.start));
        let claim = Claim { own_since, since, ..claim };
        let mut look = |lane: LaneId, since: Time, until: Time| {
            let (steps, end) = (trace.steps(lane), self.count_before(lane, until));
            let (first, doing) = (end.saturating_sub(most_segments), states.of.lookup());
            let limit = if first > 0 { steps.segments[first].time() } else { Time(0) };
            let mut recent = steps.segments[first..end].iter().rev().take_while(|segment| segment.time() >= since);
            let back = recent.position(|segment| doing(steps.context(segment)).operation.synchronises());
            (limit, back.map(|back| Walker::new(steps, states).call_of(end - 1 - back)))
        };
        let (own_limit, own) = look(claim.lane, claim.own_since, claim.begin);
        if own.is_none() && own_limit <= claim.own_since && most_segments == usize::MAX {
            return claim;
        }
        let (limit, other) = look(claim.cause, claim.since, claim.end);
        let [own_since, since] = match own.zip(other) {
            Some((own, other)) if own.enter <= other.leave && other.enter <= own.leave => [own.leave, other.leave],
            _ => [own_limit.max(limit); 2],
        };
        Claim { own_since: claim.own_since.max(own_since), since: claim.since.max(since), ..claim }
    }

    pub fn explain(&mut self, claim: Claim) -> Wait {
        self.study(claim.cause, claim.since, claim.end, None);
        self.compare(claim, None)
    }

    /// Adds up what the cause did. `end` is the segment that begins at `until`, if that is known.
    pub fn study(&mut self, cause: LaneId, since: Time, until: Time, end: Option<usize>) {
        if self.studied.replace((cause, since, until)) == Some((cause, since, until)) {
            return;
        }
        let end = end.unwrap_or_else(|| self.count_before(cause, until));
        let Inquiry { search, sums, late, met, studies, .. } = self;
        let (slot_of, study) = (search.slots.lookup(), studies.wrapping_add(1));
        *studies = study;
        late.clear();
        look_back(search.trace.steps(cause), end, since, until, |context, nanos| {
            let slot = *slot_of(context) as usize;
            if std::mem::replace(&mut met[slot], study) != study {
                sums[slot] = 0;
                late.push((slot as u32, context, 0));
            }
            sums[slot] += nanos;
        });
        late.iter_mut().for_each(|(slot, _, nanos)| *nanos = sums[*slot as usize]);
    }

    /// With the cause that was last studied.
    pub fn compare(&mut self, claim: Claim, end: Option<usize>) -> Wait {
        let end = end.unwrap_or_else(|| self.count_before(claim.lane, claim.begin));
        let Inquiry { search, sums, late, .. } = self;
        let slot_of = search.slots.lookup();
        late.iter().for_each(|&(slot, ..)| sums[slot as usize] = 0);
        look_back(search.trace.steps(claim.lane), end, claim.own_since, claim.begin, |context, nanos| {
            let sum = &mut sums[*slot_of(context) as usize];
            *sum = sum.wrapping_add(nanos);
        });
        let (mut waiting, mut working, mut top) = ([0; 2], 0, [(0, ContextId::NOTHING); CULPRITS]);
        for &(slot, context, nanos) in late.iter() {
            let excess = nanos.saturating_sub(sums[slot as usize]);
            if slot < FIRST_FUNCTION {
                waiting[slot as usize] = excess;
                continue;
            }
            working += excess;
            if excess > top[CULPRITS - 1].0 {
                let place = top.partition_point(|&(other, _)| other >= excess);
                top.copy_within(place..CULPRITS - 1, place + 1);
                top[place] = (excess, context);
            }
        }
        let (explained, length) = (working + waiting[0] + waiting[1], (claim.end - claim.begin).0);
        let unit = f32::from(u16::MAX - 1) / explained.max(length) as f32;
        let for_top = unit * working as f32 / top.iter().map(|(excess, _)| excess).sum::<u64>().max(1) as f32;
        let [a, b, c] = top.map(|(excess, _)| excess as f32 * for_top);
        let [d, e, f] = [waiting[0], waiting[1], length.saturating_sub(explained)].map(|nanos| nanos as f32 * unit);
        let functions = top.map(|(_, context)| search.states.of[context].function);
        let delay = Delay { functions, weights: [a, b, c, d, e, f].map(|weight| (weight + 0.5) as u16) };
        let Claim { begin, end, since, lane, cause, call, kind, .. } = claim;
        Wait { begin, end, since, lane, cause, call, kind, delay }
    }
}
