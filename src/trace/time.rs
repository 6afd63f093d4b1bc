//! Time as integer nanoseconds, and how users write and read it.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// An instant, in nanoseconds on the trace file's own clock.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    FromBytes,
    IntoBytes,
    Immutable,
)]
#[repr(transparent)]
pub struct Time(pub u64);

/// A duration, or an instant counted from the trace's start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Nanos(pub u64);

/// Nanoseconds summed over lanes. Two days on 131,072 lanes do not fit in 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LaneTime(pub u128);

/// From `start` up to, not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TimeRange {
    pub start: Time,
    pub end: Time,
}

impl Sub for Time {
    type Output = Nanos;

    fn sub(self, earlier: Time) -> Nanos {
        Nanos(self.0.saturating_sub(earlier.0))
    }
}

impl Add<Nanos> for Time {
    type Output = Time;

    fn add(self, duration: Nanos) -> Time {
        Time(self.0.saturating_add(duration.0))
    }
}

impl AddAssign for LaneTime {
    fn add_assign(&mut self, other: LaneTime) {
        self.0 += other.0;
    }
}

impl From<Nanos> for LaneTime {
    fn from(duration: Nanos) -> Self {
        LaneTime(duration.0.into())
    }
}

impl LaneTime {
    pub fn rounded(nanos: f64) -> LaneTime {
        LaneTime(nanos.round() as u128)
    }

    /// For a sentence: in minutes or hours where seconds would be hard to grasp.
    pub fn in_words(self) -> String {
        match self.0 as f64 / 1e9 {
            ..600.0 => self.to_string(),
            seconds @ ..7200.0 => format!("{:.1} min", seconds / 60.0),
            seconds @ ..360_000.0 => format!("{:.1} h", seconds / 3600.0),
            seconds => format!("{} h", indicatif::HumanCount((seconds / 3600.0).round() as u64)),
        }
    }

    pub fn share_of(self, whole: LaneTime) -> f64 {
        if whole.0 == 0 { 0.0 } else { self.0 as f64 / whole.0 as f64 }
    }
}

impl TimeRange {
    pub const ALL: TimeRange = TimeRange { start: Time(0), end: Time(u64::MAX) };

    pub fn new(start: Time, end: Time) -> Self {
        TimeRange { start, end }
    }

    pub fn duration(self) -> Nanos {
        self.end - self.start
    }

    /// The nanosecond that stands for all of a short range.
    pub fn middle(self) -> Time {
        self.start + Nanos(self.duration().0.saturating_sub(1) / 2)
    }

    pub fn contains(self, time: Time) -> bool {
        self.start <= time && time < self.end
    }

    pub fn overlap(self, other: TimeRange) -> Nanos {
        self.end.min(other.end) - self.start.max(other.start)
    }

    /// Has no duration if they do not overlap.
    pub fn clipped(self, to: TimeRange) -> TimeRange {
        TimeRange::new(self.start.max(to.start), self.end.min(to.end))
    }

    /// The edges of `parts` pieces that differ by at most a nanosecond.
    pub fn edges(self, parts: usize) -> Vec<Time> {
        let edge = |index| self.start + Nanos((u128::from(self.duration().0) * index / parts as u128) as u64);
        (0..=parts as u128).map(edge).collect()
    }

    pub fn hull(self, other: TimeRange) -> TimeRange {
        TimeRange::new(self.start.min(other.start), self.end.max(other.end))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum)]
pub enum TimeUnit {
    #[serde(rename = "ns")]
    #[value(name = "ns")]
    Nanosecond,
    #[serde(rename = "us")]
    #[value(name = "us", alias = "µs")]
    Microsecond,
    #[serde(rename = "ms")]
    #[value(name = "ms")]
    Millisecond,
    #[serde(rename = "s")]
    #[value(name = "s")]
    Second,
}

impl TimeUnit {
    /// The largest unit of which `nanos` is at least one.
    pub fn fitting(nanos: u128) -> TimeUnit {
        match nanos {
            ..1_000 => TimeUnit::Nanosecond,
            1_000..1_000_000 => TimeUnit::Microsecond,
            1_000_000..1_000_000_000 => TimeUnit::Millisecond,
            _ => TimeUnit::Second,
        }
    }

    /// How many decimal places a nanosecond is from one of these.
    pub fn digits(self) -> u32 {
        3 * self as u32
    }

    pub fn nanos(self) -> u64 {
        10u64.pow(self.digits())
    }

    pub fn symbol(self) -> &'static str {
        ["ns", "µs", "ms", "s"][self as usize]
    }

    /// Writes `nanos` in this unit, rounded to as many decimals as tell apart values that are `resolution` apart.
    pub fn format(self, nanos: u128, resolution: u128) -> String {
        let dropped = resolution.max(1).ilog10().min(self.digits());
        let decimals = self.digits() - dropped;
        let (step, one) = (10u128.pow(dropped), 10u128.pow(decimals));
        let steps = (nanos + step / 2) / step;
        match decimals as usize {
            0 => format!("{steps} {}", self.symbol()),
            width => format!("{}.{:0width$} {}", steps / one, steps % one, self.symbol()),
        }
    }
}

impl Nanos {
    /// With all its digits but trailing zeros.
    pub fn exactly(self) -> String {
        self.to_resolution(Nanos(
            (0..=9).map(|zeros| 10u64.pow(zeros)).rfind(|&step| self.0.is_multiple_of(step)).unwrap_or(1),
        ))
    }

    /// Writes an instant finely enough to tell it from one that is `resolution` away.
    pub fn to_resolution(self, resolution: Nanos) -> String {
        match self.0 {
            0 => "0 s".to_owned(),
            nanos => TimeUnit::fitting(nanos.into()).format(nanos.into(), resolution.0.into()),
        }
    }
}

/// Three significant digits, or whole seconds.
impl fmt::Display for LaneTime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Ok(seconds @ 10_000..) = u64::try_from((self.0 + 500_000_000) / 1_000_000_000) {
            return out.pad(&format!("{} s", indicatif::HumanCount(seconds)));
        }
        out.pad(&TimeUnit::fitting(self.0).format(self.0, self.0 / 100))
    }
}

impl fmt::Display for Nanos {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        LaneTime::from(*self).fmt(out)
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseTimeError {
    #[error("`{0}` needs a unit: ns, us, ms, s, min or h")]
    Unit(String),
    #[error("`{0}` is not a time such as 1.5s or 250ms")]
    Number(String),
    #[error("`{0}` is longer than 584 years")]
    TooLong(String),
}

/// Parses `1.5s` or `250 ms` exactly, never through a float. Digits beyond the nanosecond are dropped.
impl FromStr for Nanos {
    type Err = ParseTimeError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.len() + fraction.len() == 0 || fraction.contains('.') || unit.contains(|c: char| c.is_ascii_digit()) {
            return Err(ParseTimeError::Number(text.to_owned()));
        }
        let fraction = &fraction[..fraction.len().min(15)];
        let too_long = || ParseTimeError::TooLong(text.to_owned());
        let digits: u128 = format!("{whole}{fraction}").parse().map_err(|_| too_long())?;
        let per_unit: u128 = match unit.trim().to_lowercase().as_str() {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "min" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            "" if digits == 0 => 0,
            _ => return Err(ParseTimeError::Unit(text.to_owned())),
        };
        let nanos = digits.checked_mul(per_unit).ok_or_else(too_long)? / 10u128.pow(fraction.len() as u32);
        u64::try_from(nanos).map(Nanos).map_err(|_| too_long())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_without_rounding() {
        for (text, nanos) in [
            ("1.5s", 1_500_000_000),
            (" 250 MS ", 250_000_000),
            (".5us", 500),
            ("0", 0),
            ("2min", 120_000_000_000),
            ("86400.000000001s", 86_400_000_000_001),
            ("1672924881307000123ns", 1_672_924_881_307_000_123),
        ] {
            assert_eq!(text.parse(), Ok(Nanos(nanos)), "{text}");
        }
    }

    #[test]
    fn says_what_is_wrong_with_a_time() {
        assert_eq!("15".parse::<Nanos>(), Err(ParseTimeError::Unit("15".into())));
        for text in ["", "s", "-1s", "1,5s", "1.2.3s", "1e3s"] {
            assert_eq!(text.parse::<Nanos>(), Err(ParseTimeError::Number(text.into())));
        }
        assert!(matches!("99999999999h".parse::<Nanos>(), Err(ParseTimeError::TooLong(_))));
    }

    #[test]
    fn formats_to_three_digits_or_a_given_resolution() {
        assert_eq!(Nanos(690_000_000).to_string(), "690 ms");
        assert_eq!(Nanos(9_796_935_000).to_string(), "9.80 s");
        assert_eq!(Nanos(1).to_string(), "1 ns");
        let in_words = [23.5, 780.0, 157_902.0, 4e6].map(|seconds| LaneTime::rounded(seconds * 1e9).in_words());
        assert_eq!(in_words, ["23.5 s", "13.0 min", "43.9 h", "1,111 h"]);
        assert_eq!(Nanos(86_400_000_000_001).to_resolution(Nanos(1)), "86400.000000001 s");
        assert_eq!(Nanos(1_234_567).to_resolution(Nanos(25_000)), "1.23 ms");
    }
}
