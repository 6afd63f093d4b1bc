//! Collects what a site has beside its lanes: messages, collectives, counter samples, instants, weights and annotations.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::TraceBuilder;
use super::matching::{Arrival, Departure, Halves, ProcessId};
use super::store::{Column, Stored};
use crate::trace::events::record;
use crate::trace::{
    Annotation, Collective, CounterId, CounterSample, CounterTotal, Envelope, Instant, InstantName, Message,
    SiteEvents, SiteId, Time, Weight,
};

/// What all open logs together hold back, so that a long one is written in few pieces.
const BUFFERED_BYTES: usize = 16 << 20;

record! {
    struct VariableChange {
        pub time: Time,
        pub value: f64,
        pub counter: CounterId,
        /// 1 if the value is added to the last one.
        pub is_relative: u8,
    }
}

/// A site's columns, in the order of the fields of `SiteEvents`.
pub(super) type Logged<T = Stored> = [T; 7];
pub(super) const MESSAGES: usize = 0;

pub(super) fn events_of(
    [messages, collectives, samples, instants, weights, annotations, totals]: Logged,
) -> SiteEvents {
    SiteEvents {
        messages: messages.records(),
        collectives: collectives.records(),
        samples: samples.records(),
        instants: instants.records(),
        weights: weights.records(),
        annotations: annotations.records(),
        totals: totals.records(),
    }
}

/// Fails with the first column that does.
pub(super) fn try_map<T, U: Default, E>(
    columns: &Logged<T>,
    mut convert: impl FnMut(&T) -> Result<U, E>,
) -> Result<Logged<U>, E> {
    let mut converted = Logged::<U>::default();
    for (column, place) in columns.iter().zip(&mut converted) {
        *place = convert(column)?;
    }
    Ok(converted)
}

/// Records may come in any order.
pub struct EventLog<'a> {
    trace: &'a TraceBuilder,
    site: SiteId,
    process: ProcessId,
    departures: Column<Departure>,
    arrivals: Column<Arrival>,
    changes: Column<VariableChange>,
    messages: Column<Message>,
    collectives: Column<Collective>,
    samples: Column<CounterSample>,
    instants: Column<Instant>,
    weights: Column<Weight>,
    annotations: Column<Annotation>,
    totals: Column<CounterTotal>,
}

impl TraceBuilder {
    /// `process` is what other sites call this one, or the process that it is a thread of, in their sends and receives.
    pub fn open_log(&self, site: SiteId, process: ProcessId) -> EventLog<'_> {
        self.open_logs.fetch_add(1, Relaxed);
        let (departures, arrivals, changes, messages, collectives, samples, instants, weights, annotations, totals) =
            Default::default();
        EventLog {
            trace: self,
            site,
            process,
            departures,
            arrivals,
            changes,
            messages,
            collectives,
            samples,
            instants,
            weights,
            annotations,
            totals,
        }
    }
}

impl EventLog<'_> {
    pub fn send(&mut self, time: Time, receiver: ProcessId, envelope: Envelope) {
        self.departures.push(Departure { time, receiver, envelope });
    }

    pub fn receive(&mut self, time: Time, sender: ProcessId, envelope: Envelope) {
        self.arrivals.push(Arrival {
            time,
            site: self.site,
            sender,
            tag: envelope.tag,
            communicator: envelope.communicator,
        });
    }

    /// For formats that say themselves which two ends belong together.
    pub fn message(&mut self, message: Message) {
        self.messages.push(message);
    }

    pub fn collective(&mut self, collective: Collective) {
        self.collectives.push(collective);
    }

    #[inline]
    pub fn sample(&mut self, time: Time, counter: CounterId, value: f64) {
        self.samples.push(CounterSample { time, value, counter });
    }

    /// For a counter that may also be [added to](Self::add_to_variable).
    pub fn set_variable(&mut self, time: Time, counter: CounterId, value: f64) {
        self.changes.push(VariableChange { time, value, counter, is_relative: 0 });
    }

    /// A variable starts at 0.
    pub fn add_to_variable(&mut self, time: Time, counter: CounterId, value: f64) {
        self.changes.push(VariableChange { time, value, counter, is_relative: 1 });
    }

    pub fn instant(&mut self, time: Time, name: InstantName) {
        self.instants.push(Instant { time, name });
    }

    pub fn weight(&mut self, weight: Weight) {
        self.weights.push(weight);
    }

    pub fn annotation(&mut self, annotation: Annotation) {
        self.annotations.push(annotation);
    }

    pub fn counter_total(&mut self, total: CounterTotal) {
        self.totals.push(total);
    }

    /// Call it now and then, to move records out of private memory.
    pub fn end_block(&mut self) -> io::Result<()> {
        let TraceBuilder { store, workspace, open_logs, .. } = self.trace;
        let share = (BUFFERED_BYTES / 2 / open_logs.load(Relaxed).max(1)).clamp(1 << 10, 2 << 20);
        self.departures.flush_if_over(share, workspace)?;
        self.arrivals.flush_if_over(share, workspace)?;
        self.changes.flush_if_over(share, workspace)?;
        self.messages.flush_if_over(share, store)?;
        self.collectives.flush_if_over(share, store)?;
        self.samples.flush_if_over(share, store)?;
        self.instants.flush_if_over(share, store)?;
        self.weights.flush_if_over(share, store)?;
        self.annotations.flush_if_over(share, store)
    }

    pub fn finish(mut self) -> io::Result<()> {
        let trace = self.trace;
        let changes = std::mem::take(&mut self.changes).finish(&trace.workspace)?.records::<VariableChange>();
        let mut values = FxHashMap::<CounterId, f64>::default();
        for block in changes.chunks(1 << 15) {
            for &VariableChange { time, value, counter, is_relative } in block {
                let current = values.entry(counter).or_default();
                *current = if is_relative == 0 { value } else { *current + value };
                self.sample(time, counter, *current);
            }
            self.end_block()?;
        }
        trace.open_logs.fetch_sub(1, Relaxed);
        if self.departures.count() + self.arrivals.count() > 0 {
            let departures = self.departures.finish(&trace.workspace)?.records();
            let arrivals = self.arrivals.finish(&trace.workspace)?.records();
            trace.halves.lock().push(Halves { process: self.process, site: self.site, departures, arrivals });
        }
        let logged = [
            self.messages.finish(&trace.store)?,
            self.collectives.finish(&trace.store)?,
            self.samples.finish(&trace.store)?,
            self.instants.finish(&trace.store)?,
            self.weights.finish(&trace.store)?,
            self.annotations.finish(&trace.store)?,
            self.totals.finish(&trace.store)?,
        ];
        if logged.iter().any(|column| !column.bytes.is_empty()) {
            trace.logs.lock().insert(self.site, logged);
        }
        Ok(())
    }
}
