//! Samples that have a weight and no duration, such as allocations and page faults. Their lanes hold them as segments
//! of no length, and their sites hold the weights.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use zerocopy::IntoBytes;

use super::events::record;
use super::{
    Cancelled, ContextId, LaneId, LaneTime, LayerId, Progress, Recording, Scope, Segment, Segments, Time, TimeRange,
    Total, Totals, Trace,
};

/// What a layer's numbers measure. Where that is a weight, it takes the place of the nanoseconds in all sums.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Quantity {
    #[default]
    Time,
    /// The layer has only the times in which a thread was blocked.
    BlockedTime,
    Bytes,
    Events,
    /// A profile's metric, whose bars are stretched to the axis. A nanosecond there stands for so much of it, which
    /// for a time is in nanoseconds too.
    Scaled {
        per_nano: f64,
        is_time: bool,
    },
}

impl Quantity {
    pub fn is_weight(self) -> bool {
        matches!(self, Quantity::Bytes | Quantity::Events)
    }

    /// Whether a nanosecond on the axis is just that.
    pub fn is_nanos(self) -> bool {
        matches!(self, Quantity::Time | Quantity::BlockedTime)
    }

    pub fn name(self) -> &'static str {
        match self {
            Quantity::Time | Quantity::BlockedTime | Quantity::Scaled { is_time: true, .. } => "time",
            Quantity::Scaled { .. } => "value",
            Quantity::Bytes => "bytes",
            Quantity::Events => "events",
        }
    }
}

record! {
    pub struct Weight {
        pub time: Time,
        pub amount: u64,
        pub context: ContextId,
        pub layer: LayerId,
    }
}

impl Trace {
    /// Those of the lane's samples that lie in `time`.
    pub fn weights(&self, lane: LaneId, time: TimeRange) -> impl Iterator<Item = &Weight> {
        let (lane, time) = (self.lanes[lane], self.with_last_instant(time));
        let of_site = self.events.sites.get(&lane.site).map_or(&[][..], |events| events.weights.within(time));
        of_site.iter().filter(move |weight| { weight.layer } == lane.layer)
    }

    /// Tells `add` of amounts of `quantity` that sum up to each context's in `time`.
    #[inline(always)]
    pub fn for_each_cost(
        &self,
        quantity: Quantity,
        lane: LaneId,
        time: TimeRange,
        progress: &Progress,
        mut add: impl FnMut(ContextId, u64),
    ) -> Result<(), Cancelled> {
        if !quantity.is_weight() {
            return self.for_each_duration(lane, time, progress, add);
        }
        self.weights(lane, time).for_each(|weight| add(weight.context, weight.amount));
        progress.check()
    }

    pub(super) fn weigh(&self, scope: Scope, progress: &Progress) -> Result<Totals, Cancelled> {
        let mut totals = self.contexts.table(Total::default());
        for &lane in scope.lanes {
            progress.check()?;
            for &Weight { amount, context, .. } in self.weights(lane, scope.time) {
                *totals.get_mut(context) += Total { time: LaneTime(amount.into()), count: 1 };
            }
        }
        Ok(totals)
    }

    /// What the shares in `scope` are shares of: the time of all its lanes, or the weight of all its samples.
    pub fn whole(&self, scope: Scope, totals: &Totals) -> LaneTime {
        match self.lanes.quantity_of(scope.lanes).is_weight() {
            true => LaneTime(totals.iter().map(|(_, total)| total.time.0).sum()),
            false => scope.area(),
        }
    }

    /// With other samples on some lanes.
    pub fn with_samples(&self, lanes: impl IntoIterator<Item = (LaneId, Vec<Segment>)>) -> Trace {
        let mut segments = Vec::clone(&self.segments);
        for (lane, samples) in lanes {
            segments[lane.index()] = Segments::new(Bytes::copy_from_slice(samples.as_bytes()), Recording::Samples);
        }
        Trace { segments: Arc::new(segments), whole_run: None, ..self.clone() }
    }
}
