//! Ordering lanes by their time in a function, so that the outlier comes to the top.

use serde::{Deserialize, Serialize};

use super::{Extent, functions_named, time_by_lane};
use crate::trace::{Cancelled, LaneId, Progress, Scope, TimeRange, Trace};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneOrder {
    /// As [`functions_named`] reads it. Its callees count.
    pub function: String,
    /// Fixed when the order is chosen, or lanes would swap places with every pan.
    pub time: TimeRange,
    pub least_first: bool,
}

impl LaneOrder {
    /// The lanes of a rank keep their order, unless it is the only one, and the most extreme of them decides its place.
    /// Lanes that never run the function come last in either direction: a worker thread that never calls MPI is no
    /// outlier. `lanes` are by rank.
    pub fn apply(&self, trace: &Trace, lanes: &[LaneId], progress: &Progress) -> Result<Vec<LaneId>, Cancelled> {
        let extent = Extent::new(trace, &functions_named(trace, &self.function), true);
        let times = time_by_lane(trace, Scope { time: self.time, lanes }, &extent, progress)?;
        let keys = times.iter().map(|time| if self.least_first { time.0.wrapping_sub(1) } else { !time.0 });
        let mut keyed: Vec<(u64, LaneId)> = keys.zip(lanes.iter().copied()).collect();
        let place = |lane: LaneId| trace.lanes[lane].place;
        let mut ranks: Vec<&mut [(u64, LaneId)]> =
            keyed.chunk_by_mut(|a, b| place(a.1).rank == place(b.1).rank).collect();
        if let [only] = &mut ranks[..] {
            only.sort_by_key(|&(key, lane)| (place(lane).unit.is_gpu(), key));
        }
        ranks.sort_by_cached_key(|rank| rank.iter().map(|(key, _)| *key).min());
        Ok(ranks.into_iter().flatten().map(|(_, lane)| *lane).collect())
    }
}
