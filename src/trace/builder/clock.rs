//! Ticks become nanoseconds here. A [`Clock`] also tells recorded times from what a crash leaves behind: blocks of
//! zeros, and records that are torn at their edges. One such time would stretch the time axis to decades.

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

/// Gives `ticks * 10^9 / per_second`, rounded down, for any rate and without a division.
#[derive(Clone, Copy, Debug)]
pub struct TickRate {
    per_second: u64,
    /// A tick is `whole + remainder / per_second` nanoseconds, and the latter is about `fraction / 2^64`.
    whole: u64,
    remainder: u64,
    fraction: u64,
    most: u64,
}

impl TickRate {
    pub fn new(per_second: u64) -> Option<TickRate> {
        const SECOND: u64 = 1_000_000_000;
        let (whole, remainder) =
            (SECOND.checked_div(per_second).filter(|_| per_second < 1 << 63)?, SECOND % per_second);
        let fraction = ((u128::from(remainder) << 64) / u128::from(per_second)) as u64;
        let most = u64::try_from(i64::MAX as u128 * u128::from(per_second) / u128::from(SECOND)).unwrap_or(u64::MAX);
        Some(TickRate { per_second, whole, remainder, fraction, most })
    }

    /// `None` after 292 years.
    #[inline(always)]
    pub fn time(&self, ticks: u64) -> Option<Time> {
        // At most one too low.
        let part = ((u128::from(ticks) * u128::from(self.fraction)) >> 64) as u64;
        let left = ticks.wrapping_mul(self.remainder).wrapping_sub(part.wrapping_mul(self.per_second));
        (ticks <= self.most).then(|| Time(ticks * self.whole + part + u64::from(left >= self.per_second)))
    }
}

#[test]
fn tick_rates_agree_with_long_division() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100_000 {
        let (per_second, ticks) = ((random.u64(..) >> random.u32(1..64)).max(1), random.u64(..) >> random.u32(..64));
        let exact = u128::from(ticks) * 1_000_000_000 / u128::from(per_second);
        let time = TickRate::new(per_second).and_then(|rate| rate.time(ticks));
        assert_eq!(time.map(|time| u128::from(time.0)), (exact < 1 << 63).then_some(exact), "{ticks} / {per_second}");
    }
}
