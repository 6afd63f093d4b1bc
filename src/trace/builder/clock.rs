//! Tells recorded times from what a crash leaves behind: blocks of zeros, and records that are torn at their edges.
//! One such time would stretch the time axis to decades.

use crate::trace::{Time, TimeRange};

/// Eighteen years. A later time counts from 1970, and so no time of the same run is near 0.
const WALL_CLOCK: Time = Time(1 << 59);

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    nanos_per_tick: u64,
    earliest_declared: Time,
    /// In ticks.
    least: u64,
    most: u64,
}

impl Clock {
    /// `start` is about when the file says that the run began, in ticks, if it says.
    pub fn new(nanos_per_tick: u64, start: Option<u64>) -> Clock {
        let limit = i64::MAX as u64 / nanos_per_tick;
        let wall_clock = start.filter(|&start| (WALL_CLOCK.0 / nanos_per_tick..limit / 2).contains(&start));
        let (least, most) = wall_clock.map_or((0, limit), |start| (start / 2, start * 2));
        Clock { nanos_per_tick, earliest_declared: Time(wall_clock.unwrap_or(0) * nanos_per_tick), least, most }
    }

    /// `None` if this clock cannot have given `ticks`.
    #[inline(always)]
    pub fn time(&self, ticks: u64) -> Option<Time> {
        (self.least..=self.most).contains(&ticks).then(|| Time(ticks * self.nanos_per_tick))
    }

    /// Also `None` for a time that is too early and whose lower half is zeros, as it is at the edge of a lost block.
    #[inline(always)]
    pub fn time_after(&self, ticks: u64, previous: Time) -> Option<Time> {
        self.time(ticks).filter(|&time| ticks as u32 != 0 || time >= previous.max(self.earliest_declared))
    }

    /// Whether both ends of a lane that is in nanoseconds are sound.
    pub(super) fn covers(&self, span: TimeRange) -> bool {
        self.time_after(span.start.0, Time(0)).is_some() && self.time(span.end.0).is_some() && span.start <= span.end
    }
}
