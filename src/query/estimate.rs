//! Quick, repeatable guesses from a sample of the data. They steer choices and are never shown as numbers.

use std::time::Duration;

use crate::trace::{Activity, ContextId, LaneId, Patience, Scope, Trace, read_soon};

const SAMPLED_LANES: usize = 64;
const LONGEST_WAIT: Duration = Duration::from_millis(10);

/// Scattered and not evenly spaced, since lanes repeat with the number of threads per rank.
fn sample_of(lanes: &[LaneId]) -> impl ExactSizeIterator<Item = LaneId> {
    let count = lanes.len().min(SAMPLED_LANES);
    (0..count).map(move |index| {
        let (first, end) = (index * lanes.len() / count, (index + 1) * lanes.len() / count);
        lanes[first + index % (end - first)]
    })
}

/// About how many segments a scan of `scope` reads. `None` if they are slow to come from the disk.
pub fn estimate_segments(trace: &Trace, scope: Scope) -> Option<u64> {
    let (mut inside, mut all, patience) = (0, 0, Patience::new(LONGEST_WAIT));
    let longest = scope.lanes.iter().copied().max_by_key(|&lane| trace.lanes[lane].segments);
    for steps in patience.allow(sample_of(scope.lanes).chain(longest)).map(|lane| trace.steps(lane)) {
        inside += steps.around(scope.time).segments.len();
        all += steps.segments.len();
    }
    let segments: u64 = scope.lanes.iter().map(|&lane| trace.lanes[lane].segments).sum();
    (!patience.is_spent()).then_some((segments as f64 * inside as f64 / all.max(1) as f64) as u64)
}

/// Contexts with weights that are about proportional to their time in the whole run. Contexts repeat.
pub fn estimate_times(trace: &Trace) -> Vec<(ContextId, u64)> {
    const STRETCHES: usize = 8;
    const STRETCH_SEGMENTS: usize = 128;
    let active = trace.lanes.iter().filter(|(_, lane)| lane.activity != Activity::Empty && lane.segments > 0);
    let lanes: Vec<LaneId> = active.map(|(id, _)| id).collect();
    let mut stretches = Vec::new();
    for steps in sample_of(&lanes).map(|lane| trace.steps(lane)) {
        let length = steps.segments.len();
        let part = length.div_ceil(STRETCHES);
        for first in (0..length).step_by(part) {
            let stretch = steps.slice(first..length.min(first + part.min(STRETCH_SEGMENTS) + 1));
            read_soon(stretch.segments);
            stretches.push((stretch, part.div_ceil(STRETCH_SEGMENTS) as u64));
        }
    }
    let times = stretches.into_iter().flat_map(|(stretch, scale)| {
        stretch.intervals().map(move |(context, time)| (context, time.duration().0.max(1).saturating_mul(scale)))
    });
    times.collect()
}
