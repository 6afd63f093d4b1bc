//! Chrome's trace events, as Perfetto reads them. Calls are pairs of `B` and `E`, which nest also at equal times.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::ExportError;
use super::excerpt::{Excerpt, TrackId};
use super::losses::{Loss, Losses};
use super::marks::{SIGNATURE, site_name};
use super::pipeline::{Layout, Output, Pipeline, Writer};
use super::sources::Event;
use super::text::Text;
use crate::trace::{Function, Place, Time};

pub fn write(pipeline: &mut Pipeline, path: &Path) -> Result<(), ExportError> {
    let (excerpt, losses) = (pipeline.excerpt, &mut pipeline.losses);
    let call = |function: &Function| {
        let group = &excerpt.trace.functions.group(function.group).name;
        format!(",\"ph\":\"B\",\"name\":{},\"cat\":{}}}", quoted(&function.name), quoted(group))
    };
    let mut chrome = Chrome {
        excerpt,
        threads: Vec::new(),
        counter_keys: Vec::new(),
        calls: excerpt.functions().map(call).collect(),
        counters: excerpt.counter_names().map(quoted).collect(),
        instants: excerpt.instant_names().map(quoted).collect(),
    };
    losses.add(Loss::CountersAsLevels, chrome.counters.len());
    let head = chrome.name_tracks(losses)?;
    let layout = Layout::track_by_track(path.to_owned(), head, excerpt, b"\n]}\n".into());
    pipeline.run(&chrome, [layout].into_iter())
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

struct Chrome<'a> {
    excerpt: &'a Excerpt<'a>,
    /// By track: how its events begin, up to their time.
    threads: Vec<String>,
    /// By track. Counters belong to processes, so the key tells those of its threads apart.
    counter_keys: Vec<String>,
    /// How each function's `B` ends.
    calls: Vec<String>,
    counters: Vec<String>,
    instants: Vec<String>,
}

impl Chrome<'_> {
    /// Gives the start of the file. Perfetto takes 0 for the kernel's idle task, and wants ids that no other has.
    fn name_tracks(&mut self, losses: &mut Losses) -> io::Result<Vec<u8>> {
        let (excerpt, mut out) = (self.excerpt, Vec::new());
        let about = json!({"creator": SIGNATURE, "origin_ns": excerpt.trace.span.start.0.to_string()});
        write!(out, "{{\"displayTimeUnit\":\"ns\",\"otherData\":{about},\"traceEvents\":[")?;
        let mut separator = "";
        let mut describe = |what: &str, pid: usize, tid: usize, name: &str| {
            let start = format_args!("\n{{\"ph\":\"M\",\"pid\":{pid},\"tid\":{tid},\"name\":\"{what}");
            write!(out, "{}{start}_name\",\"args\":{{\"name\":{name}}}}},", std::mem::replace(&mut separator, ","))?;
            write!(out, "{start}_sort_index\",\"args\":{{\"sort_index\":{tid}}}}}")
        };
        for (pid, tracks) in (1..).zip(&excerpt.processes) {
            describe("process", pid, pid, &quoted(&excerpt.process_name(tracks)))?;
            for track in tracks.clone() {
                let (tid, unit) = (excerpt.processes.len() + 1 + track, excerpt.tracks[track].place.unit);
                let place = Place { rank: None, unit, node: None };
                let name = quoted(&site_name(place, excerpt.track_caption(track, losses).as_deref()));
                describe("thread", pid, tid, &name)?;
                self.threads.push(format!(",\n{{\"pid\":{pid},\"tid\":{tid},\"ts\":"));
                self.counter_keys.push(if track == tracks.start { quoted("value") } else { name });
            }
        }
        Ok(out)
    }
}

impl Writer for Chrome<'_> {
    type Memory = ();

    #[inline(always)]
    fn write(&self, time: Time, track: TrackId, event: Event, (): &mut (), Output { text, losses }: &mut Output) {
        const FLOW: &str = ",\"name\":\"message\",\"cat\":\"message\",\"id\":";
        if let Event::Collective(_) = event {
            return losses.add(Loss::Collectives, 1);
        }
        text.put(&self.threads[track.index()]).microseconds(self.excerpt.since_start(time));
        match event {
            Event::Enter(callee) => text.put(&self.calls[callee.index()]),
            Event::Leave(_) => text.put(",\"ph\":\"E\"}"),
            Event::Send(transfer, _) => {
                let envelope = transfer.message.envelope;
                text.put(",\"ph\":\"s\"").put(FLOW).decimal(transfer.serial).put(",\"args\":{");
                let facts = [("\"bytes\":", envelope.size()), ("\"tag\":", envelope.known_tag().map(u64::from))];
                losses.add_if(Loss::FlowEnvelopes, facts.iter().any(|(_, value)| value.is_some()));
                let known = facts.into_iter().filter_map(|(key, value)| Some((key, value?)));
                known.zip(["", ","]).for_each(|((key, value), comma)| _ = text.put(comma).put(key).decimal(value));
                text.put("}}")
            }
            Event::Receive(transfer, _) => {
                text.put(",\"ph\":\"f\",\"bp\":\"e\"").put(FLOW).decimal(transfer.serial).put("}")
            }
            Event::Sample(counter, value) => {
                text.put(",\"ph\":\"C\",\"name\":").put(&self.counters[counter]).put(",\"args\":{");
                text.put(&self.counter_keys[track.index()]).put(":").value(value).put("}}")
            }
            Event::Instant(name) => text.put(",\"ph\":\"i\",\"s\":\"t\",\"name\":").put(&self.instants[name]).put("}"),
            Event::Collective(_) => text,
        };
    }
}
