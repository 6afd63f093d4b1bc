//! The model: one step function per lane, over a calling-context tree that all lanes share.
//!
//! A [`Trace`] never changes. While a trace loads, each snapshot is a new `Trace` that shares its data with the last.

mod builder;
mod classify;
mod context;
mod function;
mod lane;
mod progress;
mod segment;
mod time;
mod totals;
mod warning;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use builder::{CallCache, Clock, LaneBuilder, LaneSlot, Scratch, Tables, TraceBuilder};
pub use classify::{Origin, THREAD_ROOT, is_sleep};
pub use context::{Context, ContextId, ContextKind, ContextTable, Contexts};
pub use function::{Function, FunctionId, Functions, Group, GroupId, GroupKind, Role, SourceLocation};
pub use lane::{Activity, Lane, LaneId, LaneTable, Place, Unit};
pub use progress::{Cancelled, Progress};
pub use segment::{Recording, Segment, Segments, Steps};
pub use time::{LaneTime, Nanos, ParseTimeError, Time, TimeRange, TimeUnit};
pub use totals::{Total, Totals};

pub struct Trace {
    pub format: &'static str,
    pub recording: Recording,
    pub functions: Arc<Functions>,
    pub contexts: Arc<Contexts>,
    pub lanes: Arc<LaneTable>,
    /// From the first record to the last, on the file's own clock.
    pub span: TimeRange,
    pub metadata: BTreeMap<String, String>,
    pub warnings: Vec<String>,
    segments: Vec<Segments>,
    /// Kept when loading had to scan everything anyway.
    whole_run: Option<Arc<Totals>>,
}

impl Trace {
    pub fn steps(&self, lane: LaneId) -> Steps<'_> {
        self.segments[lane.index()].steps()
    }
}

/// A time range and a set of lanes. Every picture and every number is for a scope.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    pub time: TimeRange,
    /// In display order, without repeats.
    pub lanes: &'a [LaneId],
}

impl Scope<'_> {
    /// The time of all its lanes together: what shares are shares of, in the picture and in tables.
    pub fn area(&self) -> LaneTime {
        LaneTime(u128::from(self.time.duration().0) * self.lanes.len() as u128)
    }
}
