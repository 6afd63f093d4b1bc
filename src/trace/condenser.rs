//! Shortens a lane that has thousands of segments in each column of a picture to one that looks the same.

use super::blocks::Part;
use super::summer::Summer;
use super::{Cancelled, LaneId, Nanos, Progress, Segment, Steps, Time, Trace};

/// Per column. With fewer, adding up by context first costs more than it saves.
const LEAST_SEGMENTS: usize = 2048;

/// Buffers that one thread reuses from lane to lane of one trace.
#[derive(Default)]
pub struct Condenser {
    summer: Option<Summer>,
    segments: Vec<Segment>,
}

impl Condenser {
    /// Between any two of the sorted `edges`, the lane that it gives has the same contexts for the same time as the
    /// true one, though not in their order, and it ends in the same segment. It says nothing of calls.
    #[inline]
    pub fn condense<'a>(
        &'a mut self,
        trace: &'a Trace,
        lane: LaneId,
        mut edges: impl ExactSizeIterator<Item = Time> + DoubleEndedIterator + Clone,
        progress: &Progress,
    ) -> Result<Steps<'a>, Cancelled> {
        progress.check()?;
        let (steps, least) = (trace.steps(lane), LEAST_SEGMENTS * edges.len());
        let ends = edges.next().zip(edges.clone().next_back()).filter(|_| steps.segments.len() >= least);
        let Some((start, end)) = ends else { return Ok(steps) };
        let mut from = steps.count_before(start);
        // Also all that happens at the last edge, and the segment that ends that.
        let near = steps.slice(0..steps.segments.len().min(steps.count_before(end + Nanos(1)) + 1));
        if near.segments.len() < from + least {
            return Ok(steps);
        }
        let summer = self.summer.get_or_insert_with(|| Summer::new(&trace.contexts));
        self.segments.clear();
        self.segments.extend(&near.segments[from.saturating_sub(1)..from]);
        for edge in edges {
            let to = from + near.slice(from..near.segments.len()).count_before(edge);
            if to > from {
                for part in trace.parts_of(lane, from..to - 1) {
                    match part {
                        Part::Sums(sums) => summer.add_sums(sums),
                        Part::Segments(own) => _ = summer.add_all_but_last(near.slice(own.start..own.end + 1)),
                    }
                }
                let mut time = near.segments[from].time();
                for (context, nanos, _) in summer.drain() {
                    self.segments.push(Segment::sample(time, context));
                    time = time + Nanos(nanos);
                }
                self.segments.push(near.segments[to - 1]);
            }
            progress.check()?;
            from = to;
        }
        self.segments.extend(&near.segments[from..]);
        Ok(steps.with_segments(&self.segments))
    }
}
