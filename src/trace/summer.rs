//! The loop under every number: adds up time and calls by context.

use wide::u64x2;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::{ContextId, ContextTable, Contexts, Steps, TimeRange};

/// What some segments of one lane spent in one context.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, packed)]
pub(super) struct Sum {
    pub nanos: u64,
    /// Of samples, or of calls that were entered.
    pub count: u32,
    pub context: u32,
}

/// It costs the contexts that occur, and not those of the whole tree. Sums wrap unless they are drained in time.
pub struct Summer {
    /// Nanoseconds and twice the count, side by side so that one addition serves both. An odd count is in `touched`.
    pairs: ContextTable<u64x2>,
    touched: Vec<ContextId>,
}

impl Summer {
    pub fn new(contexts: &Contexts) -> Summer {
        Summer { pairs: contexts.table(u64x2::ZERO), touched: Vec::new() }
    }

    pub fn contexts(&self) -> usize {
        self.touched.len()
    }

    #[inline(always)]
    fn add(&mut self, context: ContextId, nanos: u64, count: u64) {
        let pair = self.pairs.get_mut(context);
        if pair.as_array()[1] == 0 {
            std::hint::cold_path();
            *pair = u64x2::from([0, 1]);
            self.touched.push(context);
        }
        *pair += u64x2::from([nanos, 2 * count]);
    }

    pub(super) fn add_sums(&mut self, sums: &[Sum]) {
        sums.iter().for_each(|sum| self.add(ContextId(sum.context), sum.nanos, sum.count.into()));
    }

    /// Returns whether those segments of the lane are sorted. If not, the sums are void.
    pub fn add_whole(&mut self, lane: Steps, segments: std::ops::Range<usize>) -> bool {
        // No range holds the greatest time, so it would not be compared with the next.
        let is_in_range =
            lane.segments[segments.clone()].last().is_none_or(|last| TimeRange::ALL.contains(last.time()));
        self.add_within(lane, segments, TimeRange::ALL) && is_in_range
    }

    /// Time is clipped, and calls count where they begin. Returns whether those segments of the lane are sorted.
    pub fn add_within(&mut self, lane: Steps, segments: std::ops::Range<usize>, time: TimeRange) -> bool {
        let (piece, following) = (lane.slice(segments.clone()), lane.segments.get(segments.end));
        let end = piece.count_before(time.end);
        let first = piece.count_before(time.start).min(end);
        let mut add_clipped = |index: usize, counts: bool| {
            let segment = &piece.segments[index];
            let next = piece.segments.get(index + 1).or(following).unwrap_or(segment);
            let nanos = TimeRange::new(segment.time(), next.time()).overlap(time).0;
            self.add(piece.context(segment), nanos, u64::from(counts && piece.begins(segment)));
            segment.time() <= next.time()
        };
        let before = first == 0 || add_clipped(first - 1, false);
        before & (first == end || add_clipped(end - 1, true) & self.add_all_but_last(piece.slice(first..end)))
    }

    #[inline(never)]
    pub fn add_all_but_last(&mut self, steps: Steps) -> bool {
        steps.specialised(
            #[inline(always)]
            |steps| {
                for [segment, next] in steps.segments.array_windows() {
                    segment.prefetch_ahead();
                    let Some(nanos) = next.time().0.checked_sub(segment.time().0) else { return false };
                    self.add(steps.context(segment), nanos, steps.begins(segment).into());
                }
                true
            },
        )
    }

    /// Each context with its nanoseconds and its count.
    pub fn drain(&mut self) -> impl Iterator<Item = (ContextId, u64, u64)> {
        self.touched.drain(..).map(|context| {
            let [nanos, count] = std::mem::take(self.pairs.get_mut(context)).to_array();
            (context, nanos, count / 2)
        })
    }
}
