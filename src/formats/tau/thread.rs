//! What one thread's records mean: calls, messages and user events.

use std::io;

use super::edf::{Definitions, Event};
use super::records::Record;
use crate::trace::{
    CallCache, Clock, Collective, CounterId, Envelope, EventLog, FunctionId, LaneBuilder, LaneSlot, Pattern, ProcessId,
    Time, TraceBuilder, Unit,
};

/// A message record has this many bits for the size.
const SIZE_MASK: u64 = (1 << 26) - 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Closed,
    /// Inside calls, of which the lane's builder warns.
    Open,
    /// Outside any call, but without the closing record.
    Abrupt,
}

/// The records so far of what may be a user event's 0, value, 0. Some writers give the value alone.
#[derive(Clone, Copy)]
struct Triple {
    counter: CounterId,
    opened: Time,
    value: Option<(Time, i64)>,
}

pub struct Thread<'a> {
    pub lane: LaneBuilder<'a>,
    pub log: EventLog<'a>,
    clock: Clock,
    is_closed: bool,
    is_worker: bool,
    host: Option<u32>,
    site: Option<u32>,
    triple: Option<Triple>,
    has_triples: bool,
    size_sent: u64,
    collective_begin: Option<Time>,
    undefined: u64,
    invalid: u64,
}

impl<'a> Thread<'a> {
    pub fn new(
        slot: LaneSlot,
        (rank, number): (u32, u32),
        expected_segments: usize,
        clock: Clock,
        builder: &'a TraceBuilder,
    ) -> Self {
        Thread {
            lane: builder.build_lane(slot, expected_segments),
            log: builder.open_log(builder.site_of(slot), ProcessId(rank)),
            clock,
            is_closed: false,
            is_worker: number != 0,
            host: None,
            site: None,
            triple: None,
            has_triples: false,
            size_sent: 0,
            collective_begin: None,
            undefined: 0,
            invalid: 0,
        }
    }

    #[inline(always)]
    pub fn add(&mut self, record: Record, definitions: &Definitions, cache: &mut CallCache) {
        let Some(time) = record.time(&self.clock) else {
            self.invalid += 1;
            return;
        };
        let event = definitions.event(record.event);
        if let Some(triple) = self.triple {
            if event == Event::Trigger(triple.counter) {
                return self.go_on_with(triple, time, record.parameter, definitions);
            }
            if definitions.flush.is_none_or(|flush| event != Event::Function(flush)) {
                self.break_up_triple();
            }
        }
        match (event, record.parameter) {
            (Event::Root(function), 1) if self.is_worker => self.lane.enter_idle(time, function),
            (Event::Function(function) | Event::Root(function), 1) => self.lane.enter(time, function, cache),
            (Event::Function(function) | Event::Root(function), -1) => self.lane.leave(time, function),
            (Event::Collective(function, _), 1) => {
                self.collective_begin = Some(time);
                self.lane.enter(time, function, cache);
            }
            (Event::Collective(function, pattern), -1) => self.leave_collective(time, function, pattern),
            (Event::Function(_) | Event::Root(_) | Event::Collective(..), _) => self.invalid += 1,
            (Event::Undefined, _) => self.undefined += 1,
            (Event::Site(site), _) => {
                self.site = Some(site);
                self.is_worker = definitions.sites[site as usize].place.unit != Unit::Thread(0);
            }
            _ => self.add_other(event, time, record.parameter),
        }
    }

    fn leave_collective(&mut self, end: Time, function: FunctionId, pattern: Pattern) {
        self.lane.leave(end, function);
        let Some(begin) = self.collective_begin.take() else { return };
        let Envelope { bytes, communicator, .. } = Envelope::UNKNOWN;
        let root = Collective::NO_ROOT;
        self.log.collective(Collective {
            begin,
            end,
            bytes_sent: bytes,
            bytes_received: bytes,
            communicator,
            root,
            pattern,
        });
    }

    #[inline(always)]
    fn add_other(&mut self, event: Event, time: Time, parameter: i64) {
        self.lane.observe(time);
        match event {
            Event::Trigger(counter) if parameter == 0 => {
                self.triple = Some(Triple { counter, opened: time, value: None })
            }
            Event::Trigger(counter) | Event::Reading(counter) => self.log.sample(time, counter, parameter as f64),
            Event::Send => {
                let (partner, envelope) = unpack_message(parameter as u64);
                let whole = Some(std::mem::take(&mut self.size_sent)).filter(|size| size & SIZE_MASK == envelope.bytes);
                self.log.send(time, partner, Envelope { bytes: whole.unwrap_or(envelope.bytes), ..envelope });
            }
            Event::Receive => {
                let (partner, envelope) = unpack_message(parameter as u64);
                self.log.receive(time, partner, envelope);
            }
            Event::Close => self.is_closed = true,
            Event::Host(host) => self.host = Some(host),
            _ => {}
        }
    }

    #[inline(always)]
    fn go_on_with(&mut self, triple: Triple, time: Time, parameter: i64, definitions: &Definitions) {
        self.lane.observe(time);
        match (triple.value, parameter) {
            (None, _) => self.triple = Some(Triple { value: Some((time, parameter)), ..triple }),
            (Some((time, value)), 0) => {
                self.log.sample(time, triple.counter, value as f64);
                (self.triple, self.has_triples) = (None, true);
                if definitions.size_sent == Some(triple.counter) {
                    self.size_sent = value as u64;
                }
            }
            (Some(_), _) => {
                self.break_up_triple();
                self.log.sample(time, triple.counter, parameter as f64);
            }
        }
    }

    /// Each of its records is a value after all.
    #[cold]
    fn break_up_triple(&mut self) {
        let Some(Triple { counter, opened, value }) = self.triple.take() else { return };
        for (time, value) in std::iter::once((opened, 0)).chain(value) {
            self.log.sample(time, counter, value as f64);
        }
    }

    pub fn finish(mut self, file: &str, definitions: &Definitions, builder: &TraceBuilder) -> io::Result<Ending> {
        match self.triple {
            // The file is cut in a triple.
            Some(Triple { counter, value, .. }) if self.has_triples || self.lane.has_open_calls() => {
                value.into_iter().for_each(|(time, value)| self.log.sample(time, counter, value as f64));
            }
            _ => self.break_up_triple(),
        }
        if let Some(site) = self.site {
            builder.revise_site(builder.site_of(self.lane.slot()), definitions.sites[site as usize].clone());
        }
        if let Some(host) = self.host {
            builder.set_host(builder.site_of(self.lane.slot()), definitions.hosts[host as usize].clone());
        }
        let undefined = "records have events that their .edf file does not define; they were left out";
        builder.warn_counted(file, undefined, self.undefined);
        builder.warn_counted(file, "records are blank or damaged; they were left out", self.invalid);
        let unclosed = if self.lane.has_open_calls() { Ending::Open } else { Ending::Abrupt };
        self.lane.finish(file)?;
        self.log.finish()?;
        Ok(if self.is_closed { Ending::Closed } else { unclosed })
    }
}

/// The low and the high bits of size, tag and partner lie apart.
fn unpack_message(parameter: u64) -> (ProcessId, Envelope) {
    let bits = |first: u32, count: u32| parameter >> first & ((1 << count) - 1);
    let envelope = Envelope {
        bytes: bits(0, 16) | bits(32, 10) << 16,
        tag: (bits(16, 8) | bits(48, 8) << 8) as u32,
        communicator: bits(42, 6) as u32,
    };
    (ProcessId((bits(24, 8) | bits(56, 8) << 8) as u32), envelope)
}
