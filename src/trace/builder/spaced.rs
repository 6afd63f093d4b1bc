//! Lanes of samples that each know how long they last, so that a thread which gets none is seen to do nothing.

use std::io;

use super::{LaneBuilder, LaneSlot, TraceBuilder};
use crate::trace::{ContextId, Nanos, Time};

/// Few, since the lanes of all threads stay open and keep their buffers.
const BLOCK_SAMPLES: usize = 1 << 12;

#[derive(Clone, Copy)]
pub struct TimedSample {
    pub time: Time,
    pub length: Nanos,
    pub context: ContextId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    /// It begins at its time.
    Exact,
    /// It stands for a timer's period around its time. It begins earlier if the next one would otherwise cut it short,
    /// so that a timer's jitter neither takes time away nor adds any.
    Periodic,
}

pub struct SampleLane<'a> {
    lane: LaneBuilder<'a>,
    /// That of the last sample, which the next may yet cut short.
    end: Option<Time>,
}

impl TraceBuilder {
    pub fn build_samples(&self, slot: LaneSlot) -> SampleLane<'_> {
        SampleLane { lane: self.build_lane(slot, 0), end: None }
    }
}

impl SampleLane<'_> {
    pub fn slot(&self) -> LaneSlot {
        self.lane.slot()
    }

    /// `samples` are sorted, and are left changed. The whole lane is expected to be `growth` times as long as it then is.
    pub fn add(&mut self, samples: &mut [TimedSample], timing: Timing, growth: f64) -> io::Result<()> {
        if timing == Timing::Periodic {
            self.make_room(samples);
        }
        // Room that is not used costs nothing.
        let most = self.lane.segments.count() + 2 * samples.len() + 1;
        self.lane.segments.expected = self.lane.segments.expected.max((most as f64 * growth) as usize);
        for block in samples.chunks(BLOCK_SAMPLES) {
            for &TimedSample { time, length, context } in block {
                if let Some(end) = self.end.replace(time + length).filter(|&end| end < time) {
                    self.lane.sample(end, ContextId::NOTHING);
                }
                self.lane.sample(time, context);
            }
            self.lane.end_block()?;
        }
        self.lane.publish()
    }

    /// Each still holds its own time afterwards.
    fn make_room(&self, samples: &mut [TimedSample]) {
        let mut next_start = Time(u64::MAX);
        for index in (0..samples.len()).rev() {
            let TimedSample { time, length, .. } = samples[index];
            let earliest = match index.checked_sub(1) {
                Some(before) => samples[before].time + Nanos(1),
                None => self.end.unwrap_or_default(),
            };
            let end = next_start.min(time + length);
            next_start = Time(end.0.saturating_sub(length.0)).max(earliest).min(time);
            (samples[index].time, samples[index].length) = (next_start, end - next_start);
        }
    }

    pub fn finish(mut self, file: &str) -> io::Result<()> {
        self.end.into_iter().for_each(|end| self.lane.sample(end, ContextId::NOTHING));
        self.lane.finish(file)
    }
}
