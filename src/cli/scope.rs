//! The options that choose a time range and lanes.

use std::str::FromStr;

use crate::query::filter::{LaneFilter, LayerChoice, check_syntax};
use crate::trace::{Nanos, TimeRange};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Scope")]
pub struct ScopeArgs {
    /// A time range from the trace's start, such as 1.5s..2s, 250ms.. or ..1200ns
    #[arg(long, value_name = "A..B")]
    pub time: Option<TimeWindow>,
    /// The lanes to show, such as 'rank=0-15 thread=0' or 'kind=gpu or rank=0:1023:16'
    #[arg(long, value_name = "EXPR", value_parser = checked_expression)]
    pub lanes: Option<String>,
    /// The layer to show, or all; `info` lists them
    #[arg(long, value_name = "NAME")]
    pub layer: Option<String>,
    /// Include lanes on which nothing ever happens
    #[arg(long)]
    pub empty_lanes: bool,
}

impl ScopeArgs {
    pub fn filter(&self) -> LaneFilter {
        let layer = match self.layer.as_deref() {
            None => LayerChoice::Default,
            Some(name) if name.trim().eq_ignore_ascii_case("all") => LayerChoice::All,
            Some(name) => LayerChoice::Named(name.to_owned()),
        };
        LaneFilter {
            include_empty: self.empty_lanes,
            layer,
            ..LaneFilter::showing(self.lanes.as_deref().unwrap_or(""))
        }
    }
}

fn checked_expression(text: &str) -> Result<String, String> {
    check_syntax(text).map(|()| text.to_owned()).map_err(|error| format!("\n{}", error.pointing_into(text)))
}

/// Counts from the trace's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeWindow {
    start: Nanos,
    end: Option<Nanos>,
}

impl TimeWindow {
    /// The part of `span` that this is.
    pub fn within(self, span: TimeRange) -> Result<TimeRange, String> {
        if self.start > span.duration() {
            let length = span.duration().to_resolution(Nanos(1));
            return Err(format!("the time range begins at {}, but the trace ends at {length}", self.start));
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
