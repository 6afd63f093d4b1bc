//! OTF 1 in its short form, with a stream for each rank and a tick for each nanosecond.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ExportError;
use super::excerpt::{Excerpt, TrackId};
use super::losses::{Loss, Losses};
use super::marks::{SIGNATURE, site_name};
use super::messages::Transfer;
use super::pipeline::{Layout, Output, Pipeline, Writer};
use super::sources::{Event, collectives_of};
use super::text::{Snippet, Text, quotable, spell, spell_one};
use crate::trace::{Collective, CounterKind, Envelope, Pattern, Time};

pub const MASTER_FILE: &str = ".otf";
pub const DEFINITIONS_FILE: &str = ".0.def";

/// Each at the position that is OTF's number for its type.
pub const PATTERNS: [(Pattern, &str); 5] = [
    (Pattern::OTHER, "collective"),
    (Pattern::BARRIER, "barrier"),
    (Pattern::ONE_TO_ALL, "one to all"),
    (Pattern::ALL_TO_ONE, "all to one"),
    (Pattern::ALL_TO_ALL, "all to all"),
];
/// Among a counter's properties: its values are the bits of an `f64`.
const DOUBLE: u32 = 288;

pub fn write(pipeline: &mut Pipeline, folder: &Path, stem: &str) -> Result<(), ExportError> {
    let (excerpt, losses) = (pipeline.excerpt, &mut pipeline.losses);
    let members = members_of_communicators(excerpt);
    // Processes and their groups share one range of ids. One that is not recorded keeps its id, and so stays unknown.
    let group = |(position, &communicator): (usize, &u32)| match communicator == Envelope::UNKNOWN.communicator {
        true => (communicator, communicator.into()),
        false => (communicator, id(excerpt.tracks.len() + position)),
    };
    let groups = members.keys().enumerate().map(group).collect();
    let processes = (0..excerpt.tracks.len()).map(|track| Snippet::new(format_args!("\n*{:x}\n", id(track)))).collect();
    let functions =
        (0..excerpt.frames.callees.len()).map(|callee| Snippet::new(format_args!("{:x}", id(callee)))).collect();
    let otf = Otf { excerpt, processes, functions, groups, instants: spell(excerpt.instant_names(), quotable, losses) };
    losses.add(Loss::Overtaking, excerpt.messages.count_overtaken());
    let mut master = Vec::new();
    for (stream, tracks) in excerpt.processes.iter().enumerate() {
        writeln!(master, "{:x}:{}", id(stream), listed(tracks.clone()).trim_end_matches(','))?;
    }
    let file = |ending: &str| folder.join(format!("{stem}{ending}"));
    let first = [(MASTER_FILE, master), (DEFINITIONS_FILE, otf.definitions(&members, losses)?)];
    let of_stream = |(stream, tracks): (usize, &Range<usize>)| {
        let for_all = |time: Time, record: &str| {
            let mut text = Vec::new();
            tracks.clone().for_each(|track| _ = otf.set_time(time, track, &mut text).put(record));
            text
        };
        let (head, tail) = (for_all(excerpt.edges.start, "PB\n"), for_all(excerpt.edges.end, "PE\n"));
        Layout::of_stream(file(&format!(".{:x}.events", id(stream))), head, tracks.clone(), tail)
    };
    let first = first.into_iter().map(|(ending, text)| Layout::of_text(file(ending), text));
    pipeline.run(&otf, first.chain(excerpt.processes.iter().enumerate().map(of_stream)))
}

/// Any but the definitions.
pub fn ends_a_file(ending: &str) -> bool {
    let stream = ending.strip_prefix('.').and_then(|rest| rest.strip_suffix(".events"));
    ending == MASTER_FILE || stream.is_some_and(|stream| u32::from_str_radix(stream, 16).is_ok())
}

/// In OTF, 0 means none.
fn id(position: usize) -> u64 {
    position as u64 + 1
}

fn listed(tracks: impl Iterator<Item = usize>) -> String {
    tracks.map(|track| format!("{:x},", id(track))).collect()
}

/// The tracks that use each, which is all that a trace tells of it.
fn members_of_communicators(excerpt: &Excerpt) -> BTreeMap<u32, BTreeSet<usize>> {
    let mut uses = FxHashSet::default();
    for &Transfer { message, sender, .. } in excerpt.messages.all() {
        uses.extend([sender, message.receiver].map(|site| (message.envelope.communicator, site)));
    }
    for track in &excerpt.tracks {
        collectives_of(excerpt, track.site).iter().for_each(|one| _ = uses.insert((one.communicator, track.site)));
    }
    let mut members = BTreeMap::<u32, BTreeSet<usize>>::new();
    for (communicator, site) in uses {
        members.entry(communicator).or_default().extend(excerpt.head_of(site).map(TrackId::index));
    }
    members
}

struct Otf<'a> {
    excerpt: &'a Excerpt<'a>,
    /// By track, the line that sets it; and by callee, its id.
    processes: Vec<Snippet<12>>,
    functions: Vec<Snippet<8>>,
    /// By communicator.
    groups: FxHashMap<u32, u64>,
    instants: Vec<String>,
}

impl Otf<'_> {
    fn definitions(&self, members: &BTreeMap<u32, BTreeSet<usize>>, losses: &mut Losses) -> io::Result<Vec<u8>> {
        let (excerpt, mut out) = (self.excerpt, Vec::new());
        writeln!(out, "DV1.c.5\"salmon\"\nDCR\"{SIGNATURE}\"\nDTR{:x}", 1_000_000_000)?;
        for (first, track) in excerpt.processes.iter().flat_map(|all| all.clone().map(|track| (all.start, track))) {
            let name = site_name(excerpt.tracks[track].place, excerpt.track_caption(track, losses).as_deref());
            let parent = if track == first { String::new() } else { format!("PT{:x}", id(first)) };
            writeln!(out, "DP{:x}NM\"{}\"{parent}", id(track), spell_one(&name, quotable, losses))?;
        }
        for (position, (&communicator, tracks)) in members.iter().enumerate() {
            let (group, tracks) = (self.group(communicator), listed(tracks.iter().copied()));
            writeln!(out, "DPG{group:x}M{tracks}NM\"Communicator {position}\"")?;
        }
        for (kind, (_, name)) in PATTERNS.iter().enumerate() {
            writeln!(out, "DCO{:x}NM\"{name}\"Y{kind:x}", id(kind))?;
        }
        self.define_functions(losses, &mut out)?;
        writeln!(out, "DCG1NM\"Counters\"")?;
        let names = spell(excerpt.counter_names(), quotable, losses);
        for (position, (counter, name)) in excerpt.survey.counters.all.iter().zip(names).enumerate() {
            let properties = match counter.kind {
                CounterKind::Total => DOUBLE,
                CounterKind::Event => DOUBLE | 5,
                CounterKind::Level => DOUBLE | 13,
            };
            let unit = counter.unit.as_deref().map(|unit| spell_one(unit, quotable, losses)).unwrap_or_default();
            writeln!(out, "DCNT{:x}G1NM\"{name}\"P{properties:x}U\"{unit}\"", id(position))?;
        }
        Ok(out)
    }

    fn define_functions(&self, losses: &mut Losses, out: &mut Vec<u8>) -> io::Result<()> {
        let (groups, group_of) = self.excerpt.marked_groups(quotable, losses);
        for (position, name) in groups.iter().enumerate() {
            writeln!(out, "DFG{:x}NM\"{name}\"", id(position))?;
        }
        let (names, mut files) = (spell(self.excerpt.function_names(), quotable, losses), FxHashMap::default());
        for (position, (function, name)) in self.excerpt.functions().zip(names).enumerate() {
            let (own, mut location) = (id(position), String::new());
            if let Some(source) = &function.source {
                let next = id(files.len());
                let file = *files.entry(&*source.file).or_insert(next);
                if file == next {
                    writeln!(out, "DSF{file:x}NM\"{}\"", quotable(&source.file))?;
                }
                writeln!(out, "DS{own:x}F{file:x}LN{:x}", source.line)?;
                location = format!("X{own:x}");
            }
            writeln!(out, "DF{own:x}G{:x}NM\"{name}\"{location}", id(group_of[position]))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn set_time<'t>(&self, time: Time, track: usize, text: &'t mut Vec<u8>) -> &'t mut Vec<u8> {
        text.hex(time.0).snippet(&self.processes[track])
    }

    fn group(&self, communicator: u32) -> u64 {
        self.groups.get(&communicator).copied().unwrap_or(0)
    }

    fn message<'t>(&self, partner: TrackId, envelope: Envelope, text: &'t mut Vec<u8>) -> &'t mut Vec<u8> {
        text.hex(id(partner.index())).put("L").hex(envelope.size().unwrap_or(0));
        text.put("T").hex(envelope.known_tag().unwrap_or(0).into()).put("C").hex(self.group(envelope.communicator))
    }

    fn collective<'t>(&self, begin: Time, collective: Collective, text: &'t mut Vec<u8>) -> &'t mut Vec<u8> {
        let Collective { end, bytes_sent, bytes_received, communicator, root, pattern, .. } = collective;
        let kind = PATTERNS.iter().position(|(known, _)| *known == pattern).unwrap_or(0);
        let [sent, received] = [bytes_sent, bytes_received].map(|bytes| if bytes == u64::MAX { 0 } else { bytes });
        text.put("COP").hex(id(kind)).put("C").hex(self.group(communicator));
        text.put("RT").hex(self.excerpt.head_of(root).map_or(0, |root| id(root.index())));
        text.put("S").hex(sent).put("R").hex(received).put("D").hex((end - begin).0)
    }
}

impl Writer for Otf<'_> {
    /// The time and the process that the last lines have set.
    type Memory = Option<(Time, TrackId)>;

    #[inline(always)]
    fn write(&self, time: Time, track: TrackId, event: Event, set: &mut Self::Memory, output: &mut Output) {
        let Output { text, losses } = output;
        if set.replace((time, track)) != Some((time, track)) {
            self.set_time(time, track.index(), text);
        }
        match event {
            Event::Enter(callee) => text.put("E").snippet(&self.functions[callee.index()]),
            Event::Leave(callee) => text.put("L").snippet(&self.functions[callee.index()]),
            Event::Send(Transfer { message, .. }, receiver) => {
                losses.add_if(Loss::UnknownSizes, message.envelope.size().is_none());
                self.message(receiver, message.envelope, text.put("S"))
            }
            Event::Receive(Transfer { message, .. }, sender) => self.message(sender, message.envelope, text.put("R")),
            Event::Sample(counter, value) => text.put("CNT").hex(id(counter)).put("V").hex(value.to_bits()),
            Event::Instant(name) => text.put("#\"").put(&self.instants[name]).put("\""),
            Event::Collective(collective) => self.collective(time, collective, text),
        }
        .push(b'\n');
    }
}
