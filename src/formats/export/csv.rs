//! One table, lane by lane, with a row for each call, message, counter value, instant and collective.

use std::io;
use std::path::Path;

use super::ExportError;
use super::excerpt::{Excerpt, Track, TrackId};
use super::otf::PATTERNS;
use super::pipeline::{Layout, Output, Pipeline, Writer};
use super::sources::Event;
use super::text::{Text, spell};
use crate::trace::{Collective, Nanos, Time};

const COLUMNS: &str =
    "kind,rank,lane,layer,name,group,start_ns,end_ns,duration_ns,exclusive_ns,depth,value,unit,partner,tag\n";

/// A spreadsheet would run text that begins so as a formula.
pub fn without_formula(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.to_owned() }
}

/// Quoted where they need it, each with a comma after it.
fn cells<const N: usize>(texts: [&str; N]) -> io::Result<Vec<u8>> {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    csv.write_record(texts.map(without_formula).into_iter().chain([String::new()]))?;
    let mut row = csv.into_inner().map_err(csv::IntoInnerError::into_error)?;
    row.pop();
    Ok(row)
}

pub fn write(pipeline: &mut Pipeline, path: &Path) -> Result<(), ExportError> {
    let (excerpt, losses) = (pipeline.excerpt, &mut pipeline.losses);
    let (table, functions) = (&excerpt.trace.lanes, &excerpt.trace.functions);
    let lane = |track: &Track| {
        let rank = track.place.rank.map(|rank| rank.to_string()).unwrap_or_default();
        cells([&rank, &table.site_label(track.site), track.lane.map_or("", |lane| table.layer_name(table[lane].layer))])
    };
    let calls = spell(excerpt.function_names(), without_formula, losses).into_iter().zip(excerpt.functions());
    let mut named = |names: &mut dyn Iterator<Item = &str>| -> io::Result<Vec<Vec<u8>>> {
        spell(names, without_formula, losses).iter().map(|name| cells([name, ""])).collect()
    };
    let units = excerpt.survey.counters.all.iter().map(|counter| cells([counter.unit.as_deref().unwrap_or("")]));
    let csv = Csv {
        excerpt,
        lanes: excerpt.tracks.iter().map(lane).collect::<io::Result<_>>()?,
        labels: excerpt.tracks.iter().map(|track| cells([&table.site_label(track.site)])).collect::<io::Result<_>>()?,
        calls: calls.map(|(name, own)| cells([&name, &functions.group(own.group).name])).collect::<io::Result<_>>()?,
        counters: named(&mut excerpt.counter_names())?,
        units: units.collect::<io::Result<_>>()?,
        instants: named(&mut excerpt.instant_names())?,
    };
    pipeline.run(&csv, [Layout::track_by_track(path.to_owned(), COLUMNS.into(), excerpt, Vec::new())].into_iter())
}

/// All as cells.
struct Csv<'a> {
    excerpt: &'a Excerpt<'a>,
    /// By track: rank, label and layer; and the label alone.
    lanes: Vec<Vec<u8>>,
    labels: Vec<Vec<u8>>,
    /// Name and group.
    calls: Vec<Vec<u8>>,
    counters: Vec<Vec<u8>>,
    instants: Vec<Vec<u8>>,
    /// By counter.
    units: Vec<Vec<u8>>,
}

pub struct OpenCall {
    start: Time,
    in_callees: Nanos,
}

impl Csv<'_> {
    /// Start, end and duration, which is below 0 for a message between clocks that disagree.
    #[inline(always)]
    fn times<'t>(&self, start: Time, end: Time, text: &'t mut Vec<u8>) -> &'t mut Vec<u8> {
        text.decimal(self.excerpt.since_start(start).0).put(",").decimal(self.excerpt.since_start(end).0).put(",");
        if end < start {
            text.put("-");
        }
        text.decimal(end.0.abs_diff(start.0)).put(",")
    }

    /// From the exclusive time on.
    fn traffic(&self, bytes: Option<u64>, partner: Option<TrackId>, tag: Option<u32>, text: &mut Vec<u8>) {
        text.put(",,");
        bytes.into_iter().for_each(|bytes| _ = text.decimal(bytes));
        text.put(if bytes.is_some() { ",bytes," } else { ",," });
        text.put(partner.map_or(&b","[..], |partner| &self.labels[partner.index()]));
        tag.into_iter().for_each(|tag| _ = text.decimal(tag.into()));
        text.put("\n");
    }
}

impl Writer for Csv<'_> {
    type Memory = Vec<OpenCall>;
    const REMEMBERS_ALL: bool = true;

    #[inline(always)]
    fn write(&self, time: Time, track: TrackId, event: Event, open: &mut Vec<OpenCall>, output: &mut Output) {
        let (text, lane) = (&mut output.text, &self.lanes[track.index()]);
        match event {
            Event::Enter(_) => open.push(OpenCall { start: time, in_callees: Nanos(0) }),
            Event::Leave(callee) => {
                let Some(OpenCall { start, in_callees }) = open.pop() else { return };
                let duration = (time - start).0;
                if let Some(caller) = open.last_mut() {
                    caller.in_callees.0 = caller.in_callees.0.saturating_add(duration);
                }
                self.times(start, time, text.put("call,").put(lane).put(&self.calls[callee.index()]));
                text.decimal(duration.saturating_sub(in_callees.0)).put(",").decimal(open.len() as u64).put(",,,,\n");
            }
            Event::Send(transfer, receiver) => {
                let message = transfer.message;
                self.times(time, message.received, text.put("message,").put(lane).put(",,"));
                self.traffic(message.envelope.size(), Some(receiver), message.envelope.known_tag(), text);
            }
            Event::Receive(..) => {}
            Event::Sample(counter, value) => {
                self.times(time, time, text.put("counter,").put(lane).put(&self.counters[counter]));
                text.put(",,").value(value).put(",").put(&self.units[counter]).put(",\n");
            }
            Event::Instant(name) => {
                self.times(time, time, text.put("instant,").put(lane).put(&self.instants[name])).put(",,,,,\n");
            }
            Event::Collective(Collective { end, bytes_sent, root, pattern, .. }) => {
                let name = PATTERNS.iter().find(|(known, _)| *known == pattern).unwrap_or(&PATTERNS[0]).1;
                self.times(time, end, text.put("collective,").put(lane).put(name).put(",,"));
                self.traffic(
                    Some(bytes_sent).filter(|&bytes| bytes != u64::MAX),
                    self.excerpt.head_of(root),
                    None,
                    text,
                );
            }
        }
    }
}
