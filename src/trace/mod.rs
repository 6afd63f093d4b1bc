//! The model: one step function per lane, over a calling-context tree that all lanes share.
//!
//! A [`Trace`] never changes. While a trace loads, each snapshot is a new `Trace` that shares its data with the last.

mod blocks;
mod builder;
mod classify;
mod condenser;
mod context;
mod disk;
mod events;
mod function;
mod hiding;
mod lane;
mod metrics;
mod profile;
mod progress;
mod segment;
mod site;
mod spill;
mod summer;
mod time;
mod totals;
mod warning;
mod watch;
mod weights;
mod window;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use builder::{
    CallCache, Clock, EventLog, Index, IndexError, LaneBuilder, LaneSlot, Lifetime, Limit, MOST_LAYERS,
    MOST_REPEATED_SAMPLES, MOST_SHARED_METADATA, MappedLane, ProcessId, SampleLane, Scratch, StateChange, StateLane,
    Tables, TickRate, TimedSample, Timing, TraceBuilder,
};
pub use classify::{OPENMP_WORK, Origin, THREAD_ROOT, is_sleep, mpi_verb};
pub use condenser::Condenser;
pub use context::{Context, ContextId, ContextKind, ContextTable, Contexts, Spot, SpotId, SpotKind};
pub use disk::{Patience, read_soon};
pub use events::{
    Annotation, Collective, Counter, CounterId, CounterKind, CounterSample, CounterTotal, Envelope, Events, Instant,
    InstantName, Message, Pattern, Record, Records, SiteEvents,
};
pub use function::{Function, FunctionId, Functions, Group, GroupId, GroupKind, Role, SourceLocation};
pub use lane::{Activity, Lane, LaneId, LaneTable, LayerId};
pub use metrics::{Accounting, Metric, MetricKey, MetricValues, Metrics};
pub use profile::{Differing, Paths, Profile, RowRole};
pub use progress::{Cancelled, Progress};
pub use segment::{Recording, Segment, Segments, Steps};
pub use site::{Identity, NativeId, Place, Site, SiteId, Unit};
pub use spill::{Batch, Spill, Spilled};
pub use summer::Summer;
pub use time::{LaneTime, Nanos, ParseTimeError, Time, TimeRange, TimeUnit};
pub use totals::{Total, Totals};
pub use watch::{Change, Stamp, Watch};
pub use weights::{Quantity, Weight};
pub use window::TimeWindow;

#[derive(Clone)]
pub struct Trace {
    pub format: &'static str,
    pub recording: Recording,
    pub functions: Arc<Functions>,
    pub contexts: Arc<Contexts>,
    pub lanes: Arc<LaneTable>,
    pub events: Arc<Events>,
    pub metrics: Arc<Metrics>,
    /// From the first record to the last, on the file's own clock.
    pub span: TimeRange,
    /// The one that its times were read in, if the format does not record it.
    pub time_unit: Option<TimeUnit>,
    pub metadata: BTreeMap<String, String>,
    pub differing: Arc<Differing>,
    pub warnings: Vec<String>,
    segments: Arc<Vec<Segments>>,
    /// Both are of the default layer.
    blocks: Option<Arc<blocks::Blocks>>,
    whole_run: Option<Arc<Totals>>,
}

impl Trace {
    pub fn steps(&self, lane: LaneId) -> Steps<'_> {
        self.segments[lane.index()].steps()
    }

    /// `lanes` in turn, each with the places of `time` in the next ones on their way from memory. With many lanes,
    /// waiting for those was a quarter of a picture's time.
    pub fn prefetching(&self, lanes: &[LaneId], time: TimeRange) -> impl Iterator<Item = LaneId> {
        lanes.iter().enumerate().map(move |(index, &lane)| {
            lanes.get(index + 2).into_iter().for_each(|&later| self.steps(later).prefetch_ends());
            lanes.get(index + 1).into_iter().for_each(|&next| self.steps(next).prefetch_around(time));
            lane
        })
    }

    /// The same run, lanes and events, with the functions and segments of `other`, which has as many lanes.
    pub fn with_segments_of(&self, other: Trace) -> Trace {
        let Trace { recording, functions, contexts, segments, blocks, .. } = other;
        Trace { recording, functions, contexts, segments, blocks, whole_run: None, ..self.clone() }
    }

    /// A range that reaches the end of the trace includes what happens at its very last instant.
    pub fn with_last_instant(&self, time: TimeRange) -> TimeRange {
        if time.end >= self.span.end { TimeRange { end: TimeRange::ALL.end, ..time } } else { time }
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
