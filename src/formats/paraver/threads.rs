//! Records become each thread's layers: its calls, with its state wherever it is in none; its states; and its samples.

use std::io;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::header::{Header, ThreadId};
use super::names::{Meaning, Names, SAMPLE, meaning};
use super::records::{Body, Record};
use crate::trace::{
    CallCache, Context, ContextId, ContextKind, CounterId, CounterKind, EventLog, FunctionId, Identity, LaneBuilder,
    Message, Origin, ProcessId, Site, SiteId, Time, TimeRange, TraceBuilder,
};

/// A leave is of one of so many innermost calls, or of none. Each search in vain would otherwise cost the whole depth.
const DEEPEST_SEARCH: usize = 1000;

struct Thread<'a> {
    site: SiteId,
    calls: LaneBuilder<'a>,
    states: LaneBuilder<'a>,
    samples: Option<LaneBuilder<'a>>,
    log: EventLog<'a>,
    /// The event type of each open call.
    open: Vec<u32>,
    /// Its context between calls, and its end.
    state: Option<(ContextId, Time)>,
    totals: FxHashMap<u32, (CounterId, f64)>,
}

/// What numbers stand for, as far as they have been met.
struct Meanings<'a> {
    names: &'a Names,
    builder: &'a TraceBuilder,
    functions: FxHashMap<(u32, u64), FunctionId>,
    /// As a frame, and between calls.
    states: FxHashMap<u64, [ContextId; 2]>,
}

pub struct Threads<'a> {
    header: &'a Header,
    meanings: Meanings<'a>,
    positions: FxHashMap<ThreadId, usize>,
    all: Vec<Thread<'a>>,
    cache: CallCache,
    /// Those of the line's sample so far, with their event types.
    frames: Vec<(u32, FunctionId)>,
    span: Option<TimeRange>,
    /// When the last record begins.
    pub last_start: Time,
}

impl Meanings<'_> {
    fn function(&mut self, event_type: u32, value: u64, group: Option<&str>) -> FunctionId {
        let origin = Origin { group, ..Origin::default() };
        let intern = || self.builder.tables().functions().intern(&self.names.function(event_type, value), origin);
        *self.functions.entry((event_type, value)).or_insert_with(intern)
    }

    fn state(&mut self, id: u64) -> [ContextId; 2] {
        *self.states.entry(id).or_insert_with(|| {
            let Some((name, group)) = self.names.state(id) else { return [ContextId::NOTHING; 2] };
            let tables = &mut *self.builder.tables();
            let function = tables.functions().intern(&name, Origin { group: Some(group), ..Origin::default() });
            [ContextKind::Frame, ContextKind::BetweenCalls]
                .map(|kind| tables.intern_context(Context::new(ContextId::NOTHING, function, kind)))
        })
    }
}

impl Thread<'_> {
    fn show_state(&mut self, time: Time) {
        if self.open.is_empty() {
            self.calls.rest_in(time, self.state.map_or(ContextId::NOTHING, |(context, _)| context));
        }
    }

    #[inline]
    fn end_state_before(&mut self, time: Time) {
        if let Some((_, end)) = self.state.take_if(|(_, end)| *end < time) {
            self.states.jump(end, ContextId::NOTHING, false);
            self.show_state(end);
        }
    }
}

impl<'a> Threads<'a> {
    pub fn new(header: &'a Header, names: &'a Names, builder: &'a TraceBuilder) -> Self {
        builder.prefer_layer(builder.layer("calls"));
        let meanings = Meanings { names, builder, functions: Default::default(), states: Default::default() };
        let (positions, all, cache, frames, span, last_start) = Default::default();
        Threads { header, meanings, positions, all, cache, frames, span, last_start }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// A state that reaches `end` says little, since it is written where it begins.
    pub fn end_before(&self, end: Time) -> bool {
        let is_in_call = |thread: &Thread| !thread.open.is_empty();
        self.span.unwrap_or_default().end < end || self.last_start < end && self.all.iter().any(is_in_call)
    }

    #[inline]
    fn position(&mut self, id: ThreadId) -> usize {
        *self.positions.entry(id).or_insert_with(|| {
            let Meanings { names, builder, .. } = self.meanings;
            let identity =
                names.thread(id).map(|name| Arc::new(Identity { name: name.to_owned(), ..Identity::default() }));
            let site = builder.add_site(Site { place: self.header.place(id), identity });
            let [calls, states] =
                ["calls", "states"].map(|layer| builder.build_lane(builder.add_lane_in(site, builder.layer(layer)), 0));
            let (log, (samples, open, state, totals)) =
                (builder.open_log(site, ProcessId::UNKNOWN), Default::default());
            self.all.push(Thread { site, calls, states, samples, log, open, state, totals });
            self.all.len() - 1
        })
    }

    pub fn add(&mut self, records: &[Record]) {
        for &Record { thread, time, ref body } in records {
            let (position, mut end) = (self.position(thread), time);
            match *body {
                Body::State { until, id } => {
                    let (thread, [frame, between_calls]) = (&mut self.all[position], self.meanings.state(id));
                    thread.end_state_before(time);
                    thread.states.jump(time, frame, frame != ContextId::NOTHING);
                    (thread.state, end) = (Some((between_calls, until)), until);
                    thread.show_state(time);
                }
                Body::Event { event_type, is_negative, value } => {
                    self.add_event(position, time, event_type, (is_negative, value))
                }
                Body::EndOfLine => self.add_sample(position, time),
                Body::Message(ref message) => {
                    let (receiver, received, envelope) = (self.position(message.0), message.1, message.2);
                    let receiver = self.all[receiver].site;
                    self.all[position].log.message(Message { sent: time, received, receiver, envelope });
                }
            }
            self.span = Some(self.span.unwrap_or(TimeRange::new(time, end)).hull(TimeRange::new(time, end)));
            self.last_start = self.last_start.max(time);
        }
    }

    #[inline]
    fn add_event(&mut self, position: usize, time: Time, event_type: u32, (is_negative, value): (bool, u64)) {
        let (thread, Meanings { names, builder, .. }) = (&mut self.all[position], &self.meanings);
        let number = if is_negative { -(value as f64) } else { value as f64 };
        let counter = |kind| (builder.tables().intern_counter(&names.of_type(event_type), "", kind), 0.0);
        match meaning(event_type) {
            Meaning::Call(group) if value != 0 => {
                thread.end_state_before(time);
                thread.calls.enter(time, self.meanings.function(event_type, value, Some(group)), &mut self.cache);
                thread.open.push(event_type);
            }
            // Extrae also writes a 0 where nothing is open.
            Meaning::Call(_) => {
                let mut outwards = thread.open.iter().enumerate().rev().take(DEEPEST_SEARCH);
                let Some((depth, _)) = outwards.find(|&(_, &open)| open == event_type) else { return };
                thread.end_state_before(time);
                thread.open.remove(depth);
                let kept = thread.calls.leave_under(time, thread.open.len() - depth, &mut self.cache);
                thread.open.truncate(depth + kept);
                thread.show_state(time);
            }
            Meaning::SampledFrame if value != 0 => {
                // The types of all depths share one table of names.
                let table = if names.value(event_type, value).is_some() { event_type } else { SAMPLE };
                self.frames.push((event_type, self.meanings.function(table, value, None)))
            }
            Meaning::HardwareCounter => {
                let (counter, total) = thread.totals.entry(event_type).or_insert_with(|| counter(CounterKind::Total));
                *total += number;
                thread.log.sample(time, *counter, *total);
            }
            Meaning::User => match names.value(event_type, value).filter(|_| !is_negative) {
                Some(label) => thread
                    .log
                    .instant(time, builder.tables().intern_instant(&format!("{}: {label}", names.of_type(event_type)))),
                None => thread.log.sample(
                    time,
                    thread.totals.entry(event_type).or_insert_with(|| counter(CounterKind::Event)).0,
                    number,
                ),
            },
            Meaning::SampledFrame | Meaning::Detail => {}
        }
    }

    fn add_sample(&mut self, position: usize, time: Time) {
        self.frames.sort_by_key(|(event_type, _)| *event_type);
        let (Some(&(_, innermost)), builder) = (self.frames.first(), self.meanings.builder) else { return };
        let (thread, mut tables) = (&mut self.all[position], builder.tables());
        let frame = |parent, (_, function)| tables.intern_context(Context::frame(parent, function));
        let context = self.frames.drain(..).rev().fold(ContextId::NOTHING, frame);
        let context = tables.intern_context(Context::new(context, innermost, ContextKind::Sampled));
        drop(tables);
        let new = || builder.build_lane(builder.add_lane_in(thread.site, builder.layer("samples")), 0);
        thread.samples.get_or_insert_with(new).jump(time, context, true);
    }

    /// The file is `growth` times as long as what has been read of it.
    pub fn publish(&mut self, growth: f64) -> io::Result<()> {
        for Thread { calls, states, samples, log, .. } in &mut self.all {
            [calls, states].into_iter().chain(samples).try_for_each(|lane| lane.publish_expecting(growth))?;
            log.end_block()?;
        }
        Ok(())
    }

    pub fn finish(self, file: &str, is_cut: bool) -> io::Result<()> {
        let builder = self.meanings.builder;
        self.span.into_iter().for_each(|span| builder.cover(span));
        for mut thread in self.all {
            // The file is in the order of time, so after its last record any thread may have had more.
            let end = thread.state.map(|(_, end)| if is_cut { end.min(self.last_start) } else { end });
            thread.state = thread.state.zip(end).map(|((context, _), end)| (context, end));
            thread.end_state_before(Time(u64::MAX));
            for mut lane in [thread.calls, thread.states].into_iter().chain(thread.samples) {
                end.into_iter().for_each(|end| lane.observe(end));
                is_cut.then(|| builder.mark_cut(lane.slot()));
                lane.finish(file)?;
            }
            thread.log.finish()?;
        }
        Ok(())
    }
}
