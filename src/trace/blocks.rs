//! Summaries of long lanes. A block has the sums of a stretch of segments, so a scan reads only those at its edges.

use std::ops::Range;

use bytes::Bytes;
use zerocopy::FromBytes;

use super::events::record;
use super::summer::Sum;
use super::{Cancelled, ContextId, LaneId, Progress, Records, Time, TimeRange, Trace};

/// Small enough that one long lane keeps all cores busy and that cancelling takes a millisecond.
pub(super) const PIECE_SEGMENTS: usize = 1 << 19;

record! {
    pub(super) struct Block {
        pub start: Time,
        /// That of the segment after it, or else of its last.
        pub end: Time,
        pub first_segment: u64,
        pub segments: u32,
        pub page: u32,
        pub first_sum: u32,
        pub sums: u32,
    }
}

impl Block {
    pub fn segments(&self) -> Range<usize> {
        self.first_segment as usize..self.first_segment.saturating_add(self.segments.into()) as usize
    }
}

/// The blocks of all lanes, lane by lane and in order, and pages with their sums. Blocks may leave gaps.
#[derive(Clone)]
pub(super) struct Blocks {
    pub all: Records<Block>,
    pub pages: Vec<Bytes>,
}

pub(super) enum Part<'a> {
    /// At most [`PIECE_SEGMENTS`].
    Segments(Range<usize>),
    Sums(&'a [Sum]),
}

impl Trace {
    fn blocks_of(&self, lane: LaneId) -> &[Block] {
        let own = &self.segments[lane.index()].blocks;
        self.blocks.as_ref().and_then(|blocks| blocks.all.get(own.start as usize..own.end as usize)).unwrap_or_default()
    }

    fn sums_of(&self, block: &Block) -> Option<&[Sum]> {
        let page = <[Sum]>::ref_from_bytes(self.blocks.as_ref()?.pages.get(block.page as usize)?).ok()?;
        page.get(block.first_sum as usize..)?.get(..block.sums as usize)
    }

    /// `segments`, with each of `blocks` in place of its own.
    fn parts<'a>(&'a self, blocks: &'a [Block], mut segments: Range<usize>) -> impl Iterator<Item = Part<'a>> {
        let mut blocks = blocks.iter().filter_map(|block| Some((block.segments(), self.sums_of(block)?))).peekable();
        std::iter::from_fn(move || {
            let first = segments.clone().next()?;
            if let Some((own, sums)) = blocks.next_if(|(own, _)| own.start <= first) {
                segments.start = own.end;
                return Some(Part::Sums(sums));
            }
            segments.start =
                blocks.peek().map_or(usize::MAX, |(own, _)| own.start).min(segments.end).min(first + PIECE_SEGMENTS);
            Some(Part::Segments(first..segments.start))
        })
    }

    /// The sums lie wholly in `time`. The segments may reach beyond it.
    pub(super) fn parts_around(&self, lane: LaneId, time: TimeRange) -> impl Iterator<Item = Part<'_>> {
        let (blocks, length) = (self.blocks_of(lane), self.steps(lane).segments.len());
        let (earlier, blocks) = blocks.split_at(blocks.partition_point(|block| { block.end } < time.start));
        let (blocks, later) = blocks.split_at(blocks.partition_point(|block| { block.start } < time.end));
        let blocks = &blocks[blocks.partition_point(|block| { block.start } < time.start)..];
        let inside = &blocks[..blocks.partition_point(|block| { block.end } < time.end)];
        let first = earlier.last().map_or(0, |block| block.segments().end);
        self.parts(inside, first..later.first().map_or(length, |block| block.segments().start.min(length)))
    }

    pub(super) fn parts_of(&self, lane: LaneId, segments: Range<usize>) -> impl Iterator<Item = Part<'_>> {
        let blocks = self.blocks_of(lane);
        let blocks = &blocks[blocks.partition_point(|block| block.segments().start < segments.start)..];
        self.parts(&blocks[..blocks.partition_point(|block| block.segments().end <= segments.end)], segments)
    }

    /// Tells `add` of nanoseconds that sum up to each context's in `time`.
    #[inline(always)]
    pub fn for_each_duration(
        &self,
        lane: LaneId,
        time: TimeRange,
        progress: &Progress,
        mut add: impl FnMut(ContextId, u64),
    ) -> Result<(), Cancelled> {
        let steps = self.steps(lane);
        for part in self.parts_around(lane, self.with_last_instant(time)) {
            progress.check()?;
            match part {
                Part::Sums(sums) => sums.iter().for_each(|sum| add(ContextId(sum.context), sum.nanos)),
                Part::Segments(own) => {
                    steps.slice(own.start..steps.segments.len().min(own.end + 1)).for_each_duration(time, &mut add)
                }
            }
        }
        Ok(())
    }
}
