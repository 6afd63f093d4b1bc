//! Time in functions, lane by lane.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Glob, Moments};
use crate::trace::{Cancelled, ContextTable, Function, FunctionId, LaneId, Nanos, Progress, Scope, Trace};

/// Lanes are shared out in this many parts on any machine, so that the rounding is the same on all.
const PARTS: usize = 16;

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

pub fn time_by_lane(
    trace: &Trace,
    scope: Scope,
    extent: &Extent,
    progress: &Progress,
) -> Result<Vec<Nanos>, Cancelled> {
    let masks = extent.0.map(|&counts| -i8::from(counts));
    let of_lane = |&lane: &LaneId| {
        progress.check()?;
        let (mask_of, mut sum) = (masks.lookup(), 0u64);
        trace
            .steps(lane)
            .for_each_duration(scope.time, |context, nanos| sum = sum.wrapping_add(nanos & *mask_of(context) as u64));
        Ok(Nanos(sum))
    };
    scope.lanes.par_iter().map(of_lane).collect()
}

/// Of each function's exclusive nanoseconds over all lanes of the scope. `functions` are those that occur in it.
pub fn spread_over_lanes(
    trace: &Trace,
    scope: Scope,
    functions: &[FunctionId],
    progress: &Progress,
) -> Result<FxHashMap<FunctionId, Moments>, Cancelled> {
    // Slot 0 takes the time without a function.
    let mut slots = vec![0u32; trace.functions.count()];
    (1..).zip(functions).for_each(|(slot, function)| slots[function.index()] = slot);
    let slots = trace.contexts.inherit(0, |_, _, context| slots[context.function.index()]);
    let of_lanes = |lanes: &[LaneId]| {
        let (mut spread, mut sums) = (vec![Moments::default(); functions.len() + 1], vec![0u64; functions.len() + 1]);
        let (slot_of, mut touched) = (slots.lookup(), Vec::new());
        for &lane in lanes {
            progress.check()?;
            let sums = sums.as_mut_slice();
            trace.steps(lane).for_each_duration(scope.time, |context, nanos| {
                let slot = *slot_of(context) as usize;
                if sums[slot] == 0 && nanos > 0 {
                    touched.push(slot);
                }
                sums[slot] = sums[slot].wrapping_add(nanos);
            });
            touched.drain(..).for_each(|slot| spread[slot].add(std::mem::take(&mut sums[slot]) as f64));
        }
        Ok(spread)
    };
    let merge = |mut first: Vec<Moments>, second: Vec<Moments>| {
        first.iter_mut().zip(second).for_each(|(first, second)| first.merge(second));
        first
    };
    // Each part has tables as large as the list of functions.
    let parts = ((1 << 20) / (functions.len() + 1)).clamp(2, PARTS);
    let parts = scope.lanes.par_chunks(scope.lanes.len().div_ceil(parts).max(1)).map(of_lanes);
    let spread = parts.collect::<Result<Vec<_>, Cancelled>>()?.into_iter().reduce(merge).unwrap_or_default();
    Ok(functions
        .iter()
        .copied()
        .zip(spread.into_iter().skip(1).map(|moments| moments.padded_to(scope.lanes.len())))
        .collect())
}
