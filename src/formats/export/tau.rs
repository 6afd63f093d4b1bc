//! A merged TAU trace, which is the form that TAU's converters take: records of all threads, and one list of events.

use std::io::{self, Write};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use zerocopy::little_endian::{I32, I64, U16, U64};
use zerocopy::{Immutable, IntoBytes};

use super::ExportError;
use super::excerpt::{Excerpt, Track, TrackId};
use super::losses::{Loss, Losses};
use super::marks::{PLACE_KEY, SIGNATURE, site_name};
use super::pipeline::{Layout, Output, Pipeline, Writer};
use super::sources::Event;
use super::text::{Text, single_spaced, spell, spell_one};
use crate::trace::{Counter, CounterKind, Envelope, Time, Unit};

pub const RECORDS_FILE: &str = "tau.trc";
pub const DEFINITIONS_FILE: &str = "tau.edf";

/// TAU's own ids for them.
const INIT: i32 = 60_000;
const CLOSE: i32 = 60_003;
const SEND: i32 = 60_007;
const RECEIVE: i32 = 60_008;
/// How many ids from `INIT` on have, or may come to have, a meaning to TAU.
const RESERVED: i32 = 20_000;

#[derive(IntoBytes, Immutable)]
#[repr(C)]
struct Record {
    event: I32,
    node: U16,
    thread: U16,
    parameter: I64,
    micros: U64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Address {
    node: u16,
    thread: u16,
}

pub fn write(pipeline: &mut Pipeline, folder: &Path) -> Result<(), ExportError> {
    let (excerpt, losses) = (pipeline.excerpt, &mut pipeline.losses);
    let is_single =
        |counter: &&Counter| counter.kind == CounterKind::Total || counter.name.starts_with("TauTraceClockOffset");
    let is_single = excerpt.survey.counters.all.iter().map(is_single).collect();
    let tau = Tau { excerpt, addresses: addresses(&excerpt.tracks, losses), is_single };
    losses.add(Loss::Overtaking, excerpt.messages.count_overtaken());
    let (mut events, mut head, mut tail) = (tau.definitions(losses), Vec::new(), Vec::new());
    for (index, track) in excerpt.tracks.iter().enumerate() {
        let (own, caption) = (TrackId(index as u32), excerpt.track_caption(index, losses));
        tau.record(excerpt.edges.start, own, INIT, 3, &mut head);
        let Address { node, thread } = tau.addresses[index];
        let is_plain = (track.place.rank, track.place.unit) == (Some(node.into()), Unit::Thread(thread.into()));
        if !is_plain || caption.is_some() || track.place.node.is_some() {
            let name = spell_one(&site_name(track.place, caption.as_deref()), single_spaced, losses);
            tau.trigger(excerpt.edges.start, own, id(events.len()), 1, &mut head);
            events.push(user_event(&format!("{PLACE_KEY} | {name}"), false));
        }
        tau.record(excerpt.edges.end, own, CLOSE, 0, &mut tail);
    }
    let definitions = Layout::of_text(folder.join(DEFINITIONS_FILE), list_of(&events)?);
    let records = Layout::of_stream(folder.join(RECORDS_FILE), head, 0..excerpt.tracks.len(), tail);
    pipeline.run(&tau, [definitions, records].into_iter())
}

/// Of functions, counters, instants and places, numbered on in this order.
#[inline(always)]
fn id(position: usize) -> i32 {
    let id = position as i32 + 1;
    if id < INIT { id } else { id + RESERVED }
}

fn user_event(name: &str, is_total: bool) -> String {
    format!("TAUEVENT {} \"{name}\" TriggerValue", u8::from(is_total))
}

fn list_of(events: &[String]) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    writeln!(out, "{} dynamic_trace_events\n# FunctionId Group Tag \"Name Type\" Parameters", events.len() + 4)?;
    writeln!(out, "# {SIGNATURE}")?;
    for (position, event) in events.iter().enumerate() {
        writeln!(out, "{} {event}", id(position))?;
    }
    writeln!(out, "{INIT} TRACER 0 \"EV_INIT\" none\n{CLOSE} TRACER 0 \"FLUSH_CLOSE\" none")?;
    writeln!(out, "{SEND} TAU_MESSAGE -7 \"MESSAGE_SEND\" par\n{RECEIVE} TAU_MESSAGE -8 \"MESSAGE_RECV\" par")?;
    Ok(out)
}

/// Rank and thread where they fit and are not taken. Any other track gets the first free thread of its node, or of a
/// later one.
fn addresses(tracks: &[Track], losses: &mut Losses) -> Vec<Address> {
    let (mut taken, mut next_free) = (FxHashSet::default(), FxHashMap::<u16, u32>::default());
    let own = |Track { place, .. }: &Track| {
        let (node, thread) = (place.rank.unwrap_or(0).try_into().ok()?, place.unit.thread()?.try_into().ok()?);
        Some(Address { node, thread }).filter(|&address| taken.insert(address))
    };
    let own: Vec<Option<Address>> = tracks.iter().map(own).collect();
    let mut spare = |track: &Track| {
        losses.add(Loss::Renumbered, 1);
        let node = track.place.rank.unwrap_or(0) as u16;
        let next = next_free.entry(node).or_insert(u32::from(node) << 16);
        loop {
            let address = Address { node: (*next >> 16) as u16, thread: *next as u16 };
            *next = next.wrapping_add(1);
            if taken.insert(address) {
                return address;
            }
        }
    };
    tracks.iter().zip(own).map(|(track, own)| own.unwrap_or_else(|| spare(track))).collect()
}

struct Tau<'a> {
    excerpt: &'a Excerpt<'a>,
    /// By track.
    addresses: Vec<Address>,
    /// By counter: whether a value is one record, and not three.
    is_single: Vec<bool>,
}

impl Tau<'_> {
    /// The lines of functions, counters and instants, without their ids.
    fn definitions(&self, losses: &mut Losses) -> Vec<String> {
        let (excerpt, counters) = (self.excerpt, &self.excerpt.survey.counters.all);
        let one_word = |group: &str| single_spaced(group).replace(char::is_whitespace, "_");
        let (groups, group_of) = excerpt.marked_groups(one_word, losses);
        let functions = spell(excerpt.function_names(), single_spaced, losses).into_iter().zip(group_of);
        let functions = functions.map(|(name, group)| format!("{} 0 \"{name} \" EntryExit", groups[group]));
        // A bar after a space would make it metadata.
        let no_metadata = |name: &str| single_spaced(name).replace(" |", " /");
        let names = spell(excerpt.counter_names().chain(excerpt.instant_names()), no_metadata, losses);
        let is_changed = |counter: &&&Counter| counter.unit.is_some() || counter.kind == CounterKind::Level;
        losses.add(Loss::CountersAsEvents, counters.iter().filter(is_changed).count());
        let is_total = |position: usize| counters.get(position).is_some_and(|one| one.kind == CounterKind::Total);
        functions.chain(names.iter().enumerate().map(|(position, name)| user_event(name, is_total(position)))).collect()
    }

    #[inline(always)]
    fn record(&self, time: Time, track: TrackId, event: i32, parameter: i64, out: &mut Vec<u8>) {
        let Address { node, thread } = self.addresses[track.index()];
        let (event, parameter, micros) = (event.into(), parameter.into(), (time.0 / 1000).into());
        out.put(Record { event, node: node.into(), thread: thread.into(), parameter, micros }.as_bytes());
    }

    fn trigger(&self, time: Time, track: TrackId, event: i32, value: i64, out: &mut Vec<u8>) {
        [0, value, 0].into_iter().for_each(|parameter| self.record(time, track, event, parameter, out));
    }

    /// The low and the high bits of size, tag and partner lie apart.
    fn packed(&self, envelope: Envelope, partner: TrackId) -> i64 {
        let (size, tag) = (envelope.size().unwrap_or(0), u64::from(envelope.known_tag().unwrap_or(0)));
        let (node, communicator) = (u64::from(self.addresses[partner.index()].node), u64::from(envelope.communicator));
        let communicator = if envelope.communicator == Envelope::UNKNOWN.communicator { 0 } else { communicator };
        let parts =
            [(size, 16), (tag, 8), (node, 8), (size >> 16, 10), (communicator, 6), (tag >> 8, 8), (node >> 8, 8)];
        parts.iter().rev().fold(0, |higher, (value, bits)| higher << bits | value & ((1 << bits) - 1)) as i64
    }
}

impl Writer for Tau<'_> {
    type Memory = ();

    #[inline(always)]
    fn write(&self, time: Time, track: TrackId, event: Event, (): &mut (), Output { text, losses }: &mut Output) {
        let counter_id = |position: usize| id(self.excerpt.frames.callees.len() + position);
        match event {
            Event::Enter(callee) => self.record(time, track, id(callee.index()), 1, text),
            Event::Leave(callee) => self.record(time, track, id(callee.index()), -1, text),
            Event::Send(transfer, receiver) => {
                let envelope = transfer.message.envelope;
                losses.add_if(Loss::UnknownSizes, envelope.size().is_none());
                let wraps = envelope.size() >= Some(1 << 26) || envelope.known_tag() >= Some(1 << 16);
                losses.add_if(Loss::LargeEnvelopes, wraps);
                self.record(time, track, SEND, self.packed(envelope, receiver), text);
            }
            Event::Receive(transfer, sender) => {
                self.record(time, track, RECEIVE, self.packed(transfer.message.envelope, sender), text)
            }
            Event::Sample(counter, value) => {
                let whole = value.round() as i64;
                losses.add_if(Loss::RoundedValues, whole as f64 != value);
                match self.is_single[counter] {
                    true => self.record(time, track, counter_id(counter), whole, text),
                    false => self.trigger(time, track, counter_id(counter), whole, text),
                }
            }
            Event::Instant(name) => {
                losses.add(Loss::InstantsAsCounters, 1);
                self.trigger(time, track, counter_id(self.is_single.len() + name), 1, text);
            }
            Event::Collective(collective) => {
                let has_details = collective.communicator != Envelope::UNKNOWN.communicator;
                return losses.add_if(Loss::CollectiveDetails, has_details);
            }
        }
        losses.add_if(Loss::RoundedTimes, !time.0.is_multiple_of(1000));
    }
}
