//! A time range as users write it: counted from the trace's start, and perhaps open at an end.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Nanos, Time, TimeRange};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TimeWindow {
    start: Nanos,
    end: Option<Nanos>,
}

impl TimeWindow {
    /// `origin` is the trace's start. At least a nanosecond long, since an empty one cannot be written.
    pub fn of(time: TimeRange, origin: Time) -> TimeWindow {
        TimeWindow { start: time.start - origin, end: Some(time.end.max(time.start + Nanos(1)) - origin) }
    }

    /// The part of `span` that this is.
    pub fn within(self, span: TimeRange) -> Result<TimeRange, String> {
        if self.start > span.duration() {
            return Err(format!(
                "the time range begins at {}, but the trace ends at {}",
                self.start,
                span.duration().exactly()
            ));
        }
        Ok(TimeRange::new(span.start + self.start, self.end.map_or(span.end, |end| span.end.min(span.start + end))))
    }
}

impl FromStr for TimeWindow {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (start, end) = text.split_once("..").ok_or("expected a range such as 1.5s..2s")?;
        let bound = |text: &str| {
            let given = Some(text.trim()).filter(|text| !text.is_empty());
            given.map(Nanos::from_str).transpose().map_err(|error| error.to_string())
        };
        let (start, end) = (bound(start)?.unwrap_or_default(), bound(end)?);
        if end.is_some_and(|end| end <= start) {
            return Err("the range must end after it begins".to_owned());
        }
        Ok(TimeWindow { start, end })
    }
}

/// Exact, and without spaces or letters that are hard to type.
impl fmt::Display for TimeWindow {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let typed = |time: Nanos| time.exactly().replace(' ', "").replace('µ', "u");
        write!(out, "{}..{}", typed(self.start), self.end.map(typed).unwrap_or_default())
    }
}

impl From<TimeWindow> for String {
    fn from(window: TimeWindow) -> String {
        window.to_string()
    }
}

impl TryFrom<String> for TimeWindow {
    type Error = String;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
