//! The one scan that every trace gets: it finds disorder, and leaves the totals of the whole run and the blocks of long
//! lanes.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::store::{Column, Stored};
use super::{LaneSlot, TraceBuilder, activity_of};
use crate::trace::blocks::{Block, PIECE_SEGMENTS};
use crate::trace::summer::Sum;
use crate::trace::totals::{Adder, add_to, in_batches};
use crate::trace::{Activity, Cancelled, ContextId, Segment, Segments, Steps, TimeRange, Total, Totals};

/// A block has a multiple of this many segments, unless it is the last of a piece.
const BLOCK_STEP: usize = 1 << 12;
/// A lane with this many segments has enough in a pixel column for short blocks to serve pictures too.
const LONG_LANE: usize = 1 << 23;
/// Segments per sum in such a lane, in any other, and the fewest for which a block is kept at all.
const FINE: usize = 64;
const COARSE: usize = 256;
const LEAST_GAIN: usize = 24;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LaneFacts {
    pub activity: Activity,
    pub span: Option<TimeRange>,
    /// Among those of all lanes.
    pub blocks: Range<u32>,
}

pub(super) struct Survey {
    pub totals: Arc<Totals>,
    pub lanes: Vec<LaneFacts>,
    /// All blocks, and then the pages of their sums. Empty if there are none.
    pub pages: Vec<Stored>,
    /// The positions of lanes in which time goes backwards, possibly repeated. If there are any, the sums are void.
    pub unsorted: Vec<usize>,
}

/// What a batch of pieces gives.
#[derive(Default)]
struct Harvest {
    /// With the positions of their lanes.
    blocks: Vec<(usize, Block)>,
    sums: Vec<Sum>,
}

impl TraceBuilder {
    /// Advances the progress by the bytes that it reads. The context tree must be complete.
    pub(super) fn survey(&self, lanes: &[Segments]) -> Result<Survey, Cancelled> {
        let pieces_of = |(position, lane): (usize, &Segments)| {
            let length = lane.steps().segments.len();
            (0..length).step_by(PIECE_SEGMENTS).map(move |first| (position, first..length.min(first + PIECE_SEGMENTS)))
        };
        let pieces: Vec<(usize, Range<usize>)> = lanes.iter().enumerate().flat_map(pieces_of).collect();
        let (contexts, segments) = (self.tables().contexts.clone(), pieces.iter().map(|(_, piece)| piece.len()).sum());
        let totals = Mutex::new(contexts.table(Total::default()));
        let may_gain = segments > LEAST_GAIN * totals.lock().last_id().index();
        let facts = Mutex::new(vec![LaneFacts { activity: Activity::Empty, span: None, blocks: 0..0 }; lanes.len()]);
        let (unsorted, found) = (Mutex::new(Vec::new()), Mutex::new((Vec::new(), vec![Stored::default()])));
        in_batches(&pieces, segments, &contexts, &totals, |adder, batch| {
            let (mut harvest, mut finished) = (Harvest::default(), Vec::new());
            for (position, piece) in batch.iter().cloned() {
                self.progress.check()?;
                let lane = lanes[position].steps();
                let is_sorted = match may_gain && lane.segments.len() >= BLOCK_STEP {
                    true => harvest.add(adder, position, lane, piece.clone()),
                    false => adder.add_whole(lane, piece.clone()),
                };
                if !is_sorted {
                    unsorted.lock().push(position);
                }
                // While the lane is still in memory.
                if piece.end == lane.segments.len() {
                    finished.push((position, activity_of(&lanes[position]), lane.span()));
                }
            }
            self.progress.advance(batch.iter().map(|(_, piece)| (piece.len() * size_of::<Segment>()) as u64).sum());
            let mut facts = facts.lock();
            finished
                .into_iter()
                .for_each(|(at, activity, span)| facts[at] = LaneFacts { activity, span, blocks: 0..0 });
            drop(facts);
            if !harvest.blocks.is_empty() {
                let own = harvest.sums.iter().map(|sum| (ContextId(sum.context), sum.nanos, sum.count.into()));
                add_to(&mut totals.lock(), own);
                // Without room for them, scans are only slower.
                if let Ok(page) = Column::of(harvest.sums).publish(&self.store) {
                    let (blocks, pages) = &mut *found.lock();
                    let number = pages.len() as u32 - 1;
                    blocks.extend(
                        harvest.blocks.into_iter().map(|(lane, block)| (lane, Block { page: number, ..block })),
                    );
                    pages.push(page);
                }
            }
            Ok(())
        })?;
        let (mut facts, (mut blocks, mut pages)) = (facts.into_inner(), found.into_inner());
        blocks.sort_unstable_by_key(|(position, block)| (*position, block.first_segment));
        let mut first = 0;
        for own in blocks.chunk_by(|a, b| a.0 == b.0) {
            facts[own[0].0].blocks = first..first + own.len() as u32;
            first += own.len() as u32;
        }
        match Column::of(blocks.into_iter().map(|(_, block)| block).collect()).publish(&self.store) {
            Ok(all) if first > 0 => pages[0] = all,
            _ => pages.clear(),
        }
        Ok(Survey { totals: Arc::new(totals.into_inner()), lanes: facts, pages, unsorted: unsorted.into_inner() })
    }

    /// `slots` are those of the lanes that were surveyed, none of which is unsorted.
    pub(super) fn adopt_sums(&self, slots: &[LaneSlot], survey: Survey) {
        let roster = &mut *self.roster.lock();
        slots.iter().zip(survey.lanes).for_each(|(slot, facts)| roster.lanes[slot.0].blocks = facts.blocks);
        roster.pages = survey.pages;
        self.notes.lock().whole_run = Some(survey.totals);
    }

    /// Adds up the whole run, which nearly every use of a trace begins with.
    pub fn total_up(&self) {
        if self.notes.lock().whole_run.is_some() {
            return;
        }
        let (slots, lanes): (Vec<LaneSlot>, Vec<Segments>) = {
            let roster = self.roster.lock();
            roster.lanes_in(roster.default_layer()).map(|(slot, draft)| (slot, draft.segments(self.recording))).unzip()
        };
        if let Some(survey) = self.survey(&lanes).ok().filter(|survey| survey.unsorted.is_empty()) {
            self.adopt_sums(&slots, survey);
        }
    }
}

impl Harvest {
    /// Cuts a piece into blocks. Sums that make no block stay with `adder`. Returns whether the piece is sorted.
    fn add(&mut self, adder: &mut Adder, position: usize, lane: Steps, piece: Range<usize>) -> bool {
        let (gain, mut first) = (if lane.segments.len() >= LONG_LANE { FINE } else { COARSE }, piece.start);
        adder.flush();
        for from in piece.clone().step_by(BLOCK_STEP) {
            let end = piece.end.min(from + BLOCK_STEP);
            if !adder.summer.add_whole(lane, from..end) {
                return false;
            }
            // A short last block spares a table of the whole run from reading any segment.
            let (length, gain) = if end < piece.end { (end - first, gain) } else { (piece.len(), LEAST_GAIN) };
            if length < gain * adder.summer.contexts() {
                continue;
            }
            let [start, end_time] = [first, end.min(lane.segments.len() - 1)].map(|index| lane.segments[index].time());
            let (first_segment, segments) = (first as u64, (end - first) as u32);
            let (first_sum, sums) = (self.sums.len() as u32, adder.summer.contexts() as u32);
            self.blocks
                .push((position, Block { start, end: end_time, first_segment, segments, page: 0, first_sum, sums }));
            let sum =
                |(context, nanos, count): (ContextId, u64, u64)| Sum { nanos, count: count as u32, context: context.0 };
            self.sums.extend(adder.summer.drain().map(sum));
            first = end;
        }
        adder.flush();
        true
    }
}
