//! Sentences about a trace or a scope, which the window, figures and commands share.

use super::Overview;
use crate::query::MetricScope;
use crate::query::filter::describe_ranks;
use crate::render::count_of;
use crate::trace::{LaneId, LaneTable, Nanos, Paths, Time, TimeRange};

/// Such as `1.20 s to 3.45 s, 64 lanes in ranks 0-15`. `start` is the trace's.
pub fn describe_scope(time: TimeRange, start: Time, table: &LaneTable, lanes: &[LaneId]) -> String {
    let instant = |instant: Time| (instant - start).to_resolution(Nanos(time.duration().0 / 200));
    let range = match table.has_bars {
        true => "the whole run".to_owned(),
        false => format!("{} to {}", instant(time.start), instant(time.end)),
    };
    let who = match (lanes, describe_ranks(table, lanes)) {
        ([], _) if table.active_lanes == 0 => return range,
        ([only], _) => table.label(*only),
        (_, Some(ranks)) => format!("{} in {ranks}", count_of(lanes.len(), "lane")),
        (_, None) => count_of(lanes.len(), "lane"),
    };
    let layer = match lanes.first().map(|&first| table[first].layer) {
        _ if table.layers().nth(1).is_none() => String::new(),
        Some(layer) if table.has_bars && !table.mixes_layers() => format!(", bars of {}", table.layer_name(layer)),
        Some(layer) if !table.mixes_layers() => format!(", layer {}", table.layer_name(layer)),
        _ => ", all layers".to_owned(),
    };
    format!("{range}, {who}{layer}")
}

pub fn describe_metric_scope(scope: MetricScope) -> String {
    match scope {
        MetricScope::AllThreads => "the whole run, all threads".to_owned(),
        MetricScope::Threads(count) => format!("the whole run, {} with values", count_of(count, "thread")),
        MetricScope::OnlySums => "the whole run, all threads: the database has no values per thread".to_owned(),
    }
}

impl Overview {
    /// What to say beside a call tree that is not a plain one.
    pub fn about_paths(&self) -> Option<&'static str> {
        match self.profile? {
            Paths::None => Some("this profile has no call paths; TAU records them with TAU_CALLPATH=1"),
            Paths::Phases => Some("this profile is by phase: under each is all that ran in it, at any depth"),
            Paths::Calls => None,
        }
    }

    /// What to say of a trace that opens but has no lane to show.
    pub fn why_empty(&self) -> &'static str {
        match self.events {
            Some(events) if events.messages + events.counter_samples + events.instants > 0 => {
                "this trace has no states or calls to draw, only counters, messages or instant events"
            }
            _ if !self.metrics.is_empty() && self.warnings.is_empty() => {
                "no trace was recorded in this run (hpcrun records one with -t), only metrics"
            }
            _ if !self.warnings.is_empty() => "nothing happens in what could be read of this trace; see the warnings",
            Some(_) => "nothing happens in this trace",
            None => "no trace was recorded in this run (hpcrun records one with -t)",
        }
    }
}
