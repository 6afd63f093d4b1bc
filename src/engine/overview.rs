//! What is said of a trace as soon as it opens.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Revision;
use super::session::Session;
use crate::formats::Format;
use crate::query::tree::Measure;
use crate::trace::{Counter, Metric, Paths, Recording, SiteEvents, TimeRange, TimeUnit};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub revision: Revision,
    pub format: String,
    /// The one that it was read in, if the format does not record it.
    pub time_unit: Option<TimeUnit>,
    pub span: TimeRange,
    pub segments: u64,
    /// `Some` for a profile, which has no timeline, and so spans its longest bar.
    pub profile: Option<Paths>,
    /// False for a profile with no such metric. Its span then means nothing.
    pub has_time: bool,
    pub has_calls: bool,
    /// The names of the functions' groups, sorted, each with how many it has.
    pub groups: Vec<(Arc<str>, usize)>,
    /// How many keys of metadata have different values on different threads.
    pub differing: usize,
    /// `None` for samples and profiles, which cannot have any.
    pub events: Option<EventCounts>,
    /// By name.
    pub counters: Vec<Counter>,
    pub metrics: Vec<Metric>,
    /// Whether any function has a source file, and whether any context is a loop or a line.
    pub has_sources: bool,
    pub has_lines: bool,
    /// Whether any call has arguments.
    pub has_arguments: bool,
    /// Whether the trace gives colours to its functions.
    pub has_colours: bool,
    /// Of the deepest call stack, counting from 0.
    pub max_depth: u32,
    pub metadata: BTreeMap<String, String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventCounts {
    /// Or flows.
    pub messages: u64,
    pub are_flows: bool,
    /// One for each site that takes part in one. `None` if the format has no such thing.
    pub collectives: Option<u64>,
    pub counter_samples: u64,
    pub instants: u64,
}

impl EventCounts {
    pub fn arrow_noun(self) -> &'static str {
        if self.are_flows { "flow" } else { "message" }
    }
}

impl Overview {
    pub fn metric_names(&self) -> Vec<Arc<str>> {
        self.metrics.iter().map(|metric| metric.name.clone()).collect()
    }

    pub fn has_counters(&self) -> bool {
        self.events.map_or(self.profile.is_some() && !self.counters.is_empty(), |events| events.counter_samples > 0)
    }

    /// Time, or the first metric of a profile that has none.
    pub fn usual_measure(&self) -> Measure {
        self.metrics
            .first()
            .filter(|_| !self.has_time)
            .map_or(Measure::Time, |first| Measure::Metric(first.name.clone()))
    }
}

impl Session {
    pub fn overview(&self) -> Overview {
        let trace = &self.trace;
        let frames = trace.contexts.inherit(0u32, |outer, _, context| outer + u32::from(context.is_frame()));
        let count =
            |of_site: fn(&SiteEvents) -> usize| trace.events.sites.values().map(|site| of_site(site) as u64).sum();
        let mut counters: Vec<Counter> = trace.events.counters().map(|(_, counter)| counter.clone()).collect();
        counters.sort_unstable();
        let (profile, mut groups) = (trace.metrics.profile.as_ref(), BTreeMap::new());
        for (_, group) in trace.functions.memberships().filter(|(id, _)| id.is_real()) {
            *groups.entry(group).or_default() += 1;
        }
        Overview {
            profile: profile.map(|profile| profile.paths),
            has_time: profile.is_none_or(|profile| profile.time.is_some()),
            has_calls: profile.map_or(trace.recording == Recording::Calls, |profile| profile.has_calls),
            groups: groups.into_iter().map(|(name, count)| (name.clone(), count)).collect(),
            differing: trace.differing.len(),
            revision: self.revision,
            format: trace.format.to_owned(),
            time_unit: trace.time_unit,
            events: (trace.recording == Recording::Calls).then(|| EventCounts {
                messages: count(|site| site.messages.len()),
                are_flows: Format::named(trace.format).is_some_and(|format| format.has_flows),
                collectives: Format::named(trace.format)
                    .filter(|format| !format.lacks_collectives)
                    .map(|_| count(|site| site.collectives.len())),
                counter_samples: count(|site| site.samples.len()),
                instants: count(|site| site.instants.len()),
            }),
            span: trace.span,
            segments: trace.lanes.iter().map(|(_, lane)| lane.segments).sum(),
            counters,
            metrics: trace.metrics.list.clone(),
            has_sources: trace.functions.iter().any(|(_, function)| function.source.is_some()),
            has_lines: trace.contexts.top_down().any(|(_, context)| context.spot.is_some()),
            has_arguments: count(|site| site.annotations.len()) > 0,
            has_colours: trace.functions.iter().any(|(_, function)| function.colour.is_some()),
            max_depth: frames.iter().map(|(_, frames)| frames.saturating_sub(1)).max().unwrap_or(0),
            metadata: trace.metadata.clone(),
            warnings: trace.warnings.clone(),
        }
    }
}
