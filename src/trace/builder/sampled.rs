//! Whole lanes of samples: used in place, straight from the user's file, or decoded.

use std::io;

use bytes::Bytes;
use rayon::prelude::*;

use super::store::Stored;
use super::survey::{LaneFacts, Survey};
use super::{Clock, LaneBuilder, LaneSlot, TraceBuilder, activity_of};
use crate::trace::{ContextId, FunctionId, Segments, SiteId, Steps, Time, read_soon};

/// The time axis is estimated from this many lanes until all have been checked.
const LANES_FOR_FIRST_SPAN: usize = 64;

/// What is known of the lanes that are used in place.
#[derive(Default)]
pub(super) enum InPlace {
    #[default]
    Unchecked,
    /// From the cache, for the lanes that are about to be added.
    Recalled(Survey),
    Sound,
}

pub struct MappedLane {
    pub site: SiteId,
    pub records: Bytes,
    pub is_cut: bool,
}

impl TraceBuilder {
    /// Publishes lanes of samples at once, then surveys them unless the cache has done so. The context tree must be
    /// complete.
    pub fn add_mapped_lanes(&self, file: &str, lanes: Vec<MappedLane>, clock: Clock) -> io::Result<()> {
        self.progress.expect_bytes(lanes.iter().map(|lane| lane.records.len() as u64).sum());
        let layer = self.layer(self.recording.layer());
        let mut roster = self.roster.lock();
        let announce = |lane: &MappedLane| {
            let slot = roster.add_lane(lane.site, layer);
            roster.lanes[slot.0].is_cut = lane.is_cut;
            slot
        };
        let slots: Vec<LaneSlot> = lanes.iter().map(announce).collect();
        drop(roster);
        let segments: Vec<Segments> =
            lanes.iter().map(|lane| Segments::new(lane.records.clone(), self.recording)).collect();
        let steps: Vec<Steps> = segments.iter().map(Segments::steps).collect();
        let recalled = match std::mem::take(&mut *self.in_place.lock()) {
            InPlace::Recalled(survey) if survey.lanes.len() == lanes.len() => Some(survey),
            _ => None,
        };
        let unknown = if recalled.is_some() { &[][..] } else { &steps };
        let sampled = unknown.iter().step_by(steps.len().div_ceil(LANES_FOR_FIRST_SPAN).max(1));
        let ends = sampled.clone().flat_map(|lane| lane.segments.first().into_iter().chain(lane.segments.last()));
        ends.for_each(|end| read_soon(std::slice::from_ref(end)));
        for span in sampled.filter_map(|lane| lane.span()).filter(|span| clock.covers(*span)) {
            self.expect_span(span);
        }
        let mut roster = self.roster.lock();
        for (position, ((slot, segments), lane)) in slots.iter().zip(&segments).zip(lanes).enumerate() {
            roster.lanes[slot.0].segments = Stored::elsewhere(lane.records);
            roster.lanes[slot.0].span = recalled.as_ref().and_then(|survey| survey.lanes[position].span);
            if segments.steps().segments.len() < 2 {
                roster.lanes[slot.0].activity = activity_of(segments);
            }
        }
        drop(roster);

        let Ok(survey) = recalled.map_or_else(|| self.survey(&segments), Ok) else { return Ok(()) };
        let mut damaged = survey.unsorted.clone();
        let mut roster = self.roster.lock();
        for (position, (slot, &LaneFacts { activity, span, .. })) in slots.iter().zip(&survey.lanes).enumerate() {
            (roster.lanes[slot.0].activity, roster.lanes[slot.0].span) = (activity, span);
            damaged.extend(span.filter(|span| !clock.covers(*span)).map(|_| position));
        }
        drop(roster);

        let contexts = self.tables().contexts.clone();
        let is_unknown = |id: ContextId| contexts.get(id).function == FunctionId::UNKNOWN;
        let unknown = if survey.unsorted.is_empty() {
            survey.totals.iter().filter(|(id, _)| is_unknown(*id)).map(|(_, total)| total.count).sum()
        } else {
            steps.par_iter().map(|lane| lane.intervals().filter(|(id, _)| is_unknown(*id)).count() as u64).sum()
        };
        self.warn_unknown_contexts(file, unknown);
        if damaged.is_empty() {
            self.adopt_sums(&slots, survey);
            *self.in_place.lock() = InPlace::Sound;
        }
        damaged.sort_unstable();
        damaged.dedup();
        damaged.into_par_iter().try_for_each(|position| {
            let lane = steps[position];
            let samples = lane.segments.iter().map(|segment| (segment.time().0, lane.context(segment)));
            self.add_samples(slots[position], file, clock, samples)
        })
    }

    pub fn warn_unknown_contexts(&self, file: &str, samples: u64) {
        let cause = "samples refer to calling contexts that the trace does not define; they are shown as unknown";
        self.warn_counted(file, cause, samples);
    }

    /// Builds a whole lane from samples in any order, with their times in ticks of `clock`.
    pub fn add_samples(
        &self,
        slot: LaneSlot,
        file: &str,
        clock: Clock,
        samples: impl Iterator<Item = (u64, ContextId)>,
    ) -> io::Result<()> {
        let (mut lane, mut previous, mut lost) =
            (self.build_lane(slot, samples.size_hint().1.unwrap_or(0)), Time(0), 0);
        for (count, (ticks, context)) in (1usize..).zip(samples) {
            match clock.time_after(ticks, previous) {
                Some(time) => {
                    lane.sample(time, context);
                    previous = time;
                }
                None => lost += 1,
            }
            if count.is_multiple_of(LaneBuilder::BLOCK_RECORDS) {
                lane.end_block()?;
                if self.progress.check().is_err() {
                    break;
                }
            }
        }
        self.warn_counted(file, "records have no valid time, as after a crash; they were left out", lost);
        lane.finish(file)
    }
}
