//! A run that was recorded as totals per thread, with no timeline.
//!
//! Each row of such a profile is a context, whose values are stated and not summed up from its descendants. Its lanes
//! are stacked bars: one segment per function, in the same order on every lane.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ContextId, MetricKey, SiteId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The metric that stands for time.
    pub time: Option<Arc<str>>,
    pub has_calls: bool,
    pub paths: Paths,
    /// By context.
    pub roles: Vec<RowRole>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Paths {
    None,
    Calls,
    /// Under a phase is all that ran in it, at any depth.
    Phases,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RowRole {
    /// All of a function. These rows make up a thread's whole cost.
    Timer,
    /// All of a function, as samples found it inside timers that have that cost already.
    Repeat,
    /// The part of a function that came through some callers.
    Path,
    /// Has no values, and only holds paths in their places.
    Link,
}

/// By key, each value with the sites that have it.
pub type Differing = BTreeMap<String, Vec<(String, Vec<SiteId>)>>;

impl Profile {
    pub const CALLS: MetricKey = MetricKey(0);
    pub const NANOS_PER_UNIT: f64 = 1e3;

    /// Of the exclusive values of the metric with this number.
    pub fn key(metric: usize) -> MetricKey {
        MetricKey(1 + 2 * metric as u16)
    }

    pub fn inclusive(exclusive: MetricKey) -> MetricKey {
        MetricKey(exclusive.0.saturating_add(1))
    }

    /// Whether a metric of this name counts microseconds. One that names its own unit does not.
    pub fn is_time(metric: &str) -> bool {
        let name = metric.to_uppercase();
        name.contains("TIME") && !name.contains(['/', '*']) && !name.contains(" (")
    }

    pub fn role(&self, id: ContextId) -> RowRole {
        self.roles.get(id.index()).copied().unwrap_or(RowRole::Link)
    }
}

impl RowRole {
    pub fn is_flat(self) -> bool {
        matches!(self, RowRole::Timer | RowRole::Repeat)
    }
}
