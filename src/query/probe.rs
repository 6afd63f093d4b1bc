//! What is under the pointer.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::ItemId;
use crate::trace::{Cancelled, ContextTable, LaneTime, Nanos, Progress, Scope, Steps, Time, TimeRange, Trace};

/// A run is followed for this many segments in each direction.
const RUN_LIMIT: usize = 1 << 20;

/// The time or weight of each item in a small scope, most first. Unlike `Trace::totals` it costs nothing per context.
pub fn times_within(
    trace: &Trace,
    scope: Scope,
    items: &ContextTable<ItemId>,
    progress: &Progress,
) -> Result<Vec<(ItemId, LaneTime)>, Cancelled> {
    let mut times = FxHashMap::<ItemId, LaneTime>::default();
    let quantity = trace.lanes.quantity_of(scope.lanes);
    let mut rest = if quantity.is_weight() { LaneTime(0) } else { scope.area() };
    for &lane in scope.lanes {
        trace.for_each_cost(quantity, lane, scope.time, progress, |context, nanos| {
            if items[context] != ItemId::NOTHING {
                *times.entry(items[context]).or_default() += Nanos(nanos).into();
                rest.0 = rest.0.saturating_sub(nanos.into());
            }
        })?;
    }
    let mut times: Vec<_> = times.into_iter().chain([(ItemId::NOTHING, rest)]).filter(|(_, time)| time.0 > 0).collect();
    times.sort_unstable_by_key(|&(item, time)| (Reverse(time), item));
    Ok(times)
}

/// An unbroken stretch of one item on one lane: a bar in the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub time: TimeRange,
    /// False if it goes on beyond the part that was followed.
    pub complete: bool,
}

pub fn run_at(steps: Steps, time: Time, items: &ContextTable<ItemId>) -> Option<(ItemId, Run)> {
    let at = steps.index_at(time)?;
    let item_at = |index: usize| items[steps.context(&steps.segments[index])];
    let (item, last) = (item_at(at), steps.segments.len() - 1);
    let (floor, ceiling) = (at.saturating_sub(RUN_LIMIT), last.min(at + RUN_LIMIT));
    let first = (floor..at).rfind(|&index| item_at(index) != item).map(|index| index + 1);
    let end = (at..=ceiling).find(|&index| item_at(index) != item);
    let complete = (first.is_some() || floor == 0) && (end.is_some() || ceiling == last);
    let time =
        TimeRange::new(steps.segments[first.unwrap_or(floor)].time(), steps.segments[end.unwrap_or(ceiling)].time());
    Some((item, Run { time, complete }))
}
