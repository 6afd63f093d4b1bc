//! Time in functions, lane by lane.

use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::{Glob, Moments};
use crate::trace::{
    Cancelled, ContextTable, Function, FunctionId, LaneId, LaneTime, Nanos, Progress, Quantity, Scope, TimeRange, Trace,
};

/// By function: the one of this name, or else those in the group of this name, or else those that it matches as a glob.
pub fn functions_named(trace: &Trace, name: &str) -> Vec<bool> {
    let (functions, glob) = (&trace.functions, Glob::new(name));
    let tests: [&dyn Fn(&Function) -> bool; 3] = [
        &|function| *function.name == *name,
        &|function| *functions.group(function.group).name == *name,
        &|function| glob.matches_name(&function.name),
    ];
    let apply = |test: &&dyn Fn(&Function) -> bool| -> Vec<bool> {
        functions.iter().map(|(id, function)| id != FunctionId::NOTHING && test(function)).collect()
    };
    tests.iter().map(apply).find(|chosen| chosen.contains(&true)).unwrap_or_else(|| vec![false; functions.count()])
}

/// The contexts that count as time in some functions.
pub struct Extent(pub(super) ContextTable<bool>);

impl Extent {
    /// `chosen` is by function.
    pub fn new(trace: &Trace, chosen: &[bool], with_callees: bool) -> Extent {
        Extent(
            trace
                .contexts
                .inherit(false, |&outer, _, context| outer && with_callees || chosen[context.function.index()]),
        )
    }
}

/// Or weight.
pub fn time_by_lane(
    trace: &Trace,
    scope: Scope,
    extent: &Extent,
    progress: &Progress,
) -> Result<Vec<Nanos>, Cancelled> {
    let (masks, quantity) = (extent.0.map(|&counts| -i8::from(counts)), trace.lanes.quantity_of(scope.lanes));
    let of_lane = |&lane: &LaneId| {
        let (mask_of, mut sum) = (masks.lookup(), 0u64);
        let add = |context, nanos| sum = sum.wrapping_add(nanos & *mask_of(context) as u64);
        trace.for_each_cost(quantity, lane, scope.time, progress, add)?;
        Ok(Nanos(sum))
    };
    scope.lanes.par_iter().map(of_lane).collect()
}

/// How each function's exclusive cost is spread over lanes or threads.
pub struct Spread {
    /// By function. Slot 0 takes what is of no interest.
    slots: Vec<u32>,
    /// By slot, and without the zeros.
    moments: Vec<Moments>,
    pub population: usize,
}

impl Spread {
    /// `functions` may repeat.
    pub(super) fn new(trace: &Trace, functions: impl Iterator<Item = FunctionId>, population: usize) -> Spread {
        let (mut slots, mut count) = (vec![0; trace.functions.count()], 0);
        for function in functions {
            count += u32::from(slots[function.index()] == 0);
            slots[function.index()] = if slots[function.index()] == 0 { count } else { slots[function.index()] };
        }
        Spread { slots, moments: vec![Moments::default(); count as usize + 1], population }
    }

    pub(super) fn add(&mut self, function: FunctionId, value: f64) {
        self.moments[self.slots[function.index()] as usize].add(value);
    }

    pub(super) fn of(&self, function: FunctionId) -> Moments {
        self.moments[self.slots[function.index()] as usize].padded_to(self.population)
    }
}

/// Of time or weight, over all lanes of the scope. `functions` are those that occur in it.
pub(super) fn spread_over_lanes(
    trace: &Trace,
    scope: Scope,
    functions: impl Iterator<Item = FunctionId>,
    progress: &Progress,
) -> Result<Spread, Cancelled> {
    let spread = Spread::new(trace, functions, scope.lanes.len());
    let (count, quantity) = (spread.moments.len(), trace.lanes.quantity_of(scope.lanes));
    let slots = trace.contexts.inherit(0, |_, _, context| spread.slots[context.function.index()]);
    let (moments, next) = (Mutex::new(spread.moments), AtomicUsize::new(0));
    // One table per thread, not per task: it is as large as the list of functions.
    let work = |_| {
        let (mut sums, mut touched, mut found) = (vec![0u64; count], Vec::new(), Vec::new());
        while let Some(lanes) =
            scope.lanes.chunks(scope.lanes.len() / 512 + 1).nth(next.fetch_add(1, Ordering::Relaxed))
        {
            for lane in trace.prefetching(lanes, scope.time) {
                add_lane(trace, (lane, quantity), scope.time, &slots, (&mut sums, &mut touched), progress)?;
                found.extend(touched.drain(..).map(|slot| (slot, std::mem::take(&mut sums[slot as usize]))));
            }
            let moments = &mut *moments.lock();
            found.drain(..).for_each(|(slot, nanos)| moments[slot as usize].add(nanos as f64));
        }
        Ok(())
    };
    (0..rayon::current_num_threads()).into_par_iter().try_for_each(work)?;
    Ok(Spread { moments: moments.into_inner(), ..spread })
}

#[inline(never)]
fn add_lane(
    trace: &Trace,
    (lane, quantity): (LaneId, Quantity),
    time: TimeRange,
    slots: &ContextTable<u32>,
    (sums, touched): (&mut [u64], &mut Vec<u32>),
    progress: &Progress,
) -> Result<(), Cancelled> {
    let slot_of = slots.lookup();
    // Looking through all sums is cheaper than noting each new one, if there are far more segments.
    let share = LaneTime::from(time.overlap(trace.span)).share_of(trace.span.duration().into());
    if trace.lanes[lane].segments as f64 * share > 8.0 * sums.len() as f64 {
        trace.for_each_cost(quantity, lane, time, progress, |context, nanos| {
            let sum = &mut sums[*slot_of(context) as usize];
            *sum = sum.wrapping_add(nanos);
        })?;
        touched.extend((0..).zip(sums).filter(|(_, sum)| **sum > 0).map(|(slot, _)| slot));
        return Ok(());
    }
    trace.for_each_cost(quantity, lane, time, progress, |context, nanos| {
        let (slot, sum) = (*slot_of(context), &mut sums[*slot_of(context) as usize]);
        if *sum == 0 && nanos > 0 {
            touched.push(slot);
        }
        *sum = sum.wrapping_add(nanos);
    })
}
