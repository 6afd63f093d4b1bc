//! Paje, in one file that is in the order of time or, for ViTE, in a root file and one such file for each process.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use super::ExportError;
use super::excerpt::{Excerpt, TrackId};
use super::losses::{Loss, Losses};
use super::marks::{PROCESS_TYPE, SIGNATURE, THREAD_TYPE, site_name};
use super::pipeline::{Layout, Output, Pipeline, Writer};
use super::sources::Event;
use super::text::{NINE_DIGITS, Snippet, Text, quotable, spell, spell_one};
use crate::trace::{FunctionId, LayerId, Nanos, Time};

pub const ROOT_FILE: &str = "_root.ept";

/// A record's id is its position here. `Group`, `Unit`, `Kind`, `Size` and `MessageTag` are user data to other tools.
const RECORDS: [&str; 14] = [
    "DefineContainerType Alias Type Name",
    "DefineStateType Alias Type Name",
    "DefineEventType Alias Type Name",
    "DefineVariableType Alias Type Name Color:color Unit Kind",
    "DefineLinkType Alias Type StartContainerType EndContainerType Name",
    "DefineEntityValue Alias Type Name Color:color Group",
    "CreateContainer Time:date Alias Type Container Name",
    "DestroyContainer Time:date Type Name",
    "PushState Time:date Type Container Value",
    "PopState Time:date Type Container",
    "NewEvent Time:date Type Container Value",
    "SetVariable Time:date Type Container Value:double",
    "StartLink Time:date Type Container Value StartContainer Key Size:double MessageTag:double",
    "EndLink Time:date Type Container Value EndContainer Key",
];
const CREATE_WITH_FILE: &str = "CreateContainer Time:date Alias Type Container Name FileName";
const GREY: &str = "\"0.5 0.5 0.5\"";

type Colours<'a> = &'a dyn Fn(FunctionId) -> [u8; 3];

pub fn write(pipeline: &mut Pipeline, colours: Colours, path: &Path) -> Result<(), ExportError> {
    let paje = Paje::new(pipeline.excerpt);
    let (head, all) = (paje.definitions(colours, None, &mut pipeline.losses)?, 0..paje.excerpt.tracks.len());
    let tail = (0..paje.excerpt.processes.len()).flat_map(|process| paje.ending(process)).collect();
    pipeline.run(&paje, [Layout::of_stream(path.to_owned(), head, all, tail)].into_iter())
}

pub fn write_by_process(
    pipeline: &mut Pipeline,
    colours: Colours,
    folder: &Path,
    stem: &str,
) -> Result<(), ExportError> {
    let (paje, excerpt) = (Paje::new(pipeline.excerpt), pipeline.excerpt);
    let root = paje.definitions(colours, Some(stem), &mut pipeline.losses)?;
    let of_process = |(process, tracks): (usize, &Range<usize>)| {
        Layout::of_stream(folder.join(paje.file_of(tracks, stem)), Vec::new(), tracks.clone(), paje.ending(process))
    };
    let root = Layout::of_text(folder.join(format!("{stem}{ROOT_FILE}")), root);
    pipeline.run(&paje, [root].into_iter().chain(excerpt.processes.iter().enumerate().map(of_process)))
}

pub fn ends_a_process_file(ending: &str) -> bool {
    ending.strip_prefix("_proc").and_then(|rest| rest.strip_suffix(".ept")).is_some_and(|n| n.parse::<u64>().is_ok())
}

struct Paje<'a> {
    excerpt: &'a Excerpt<'a>,
    /// Each is a state type, numbered in this order.
    layers: Vec<LayerId>,
    /// By track: the state type and the container.
    lanes: Vec<Snippet<24>>,
    /// What the aliases of functions and instants begin with.
    letter: char,
    /// By callee.
    values: Vec<Snippet<12>>,
}

impl<'a> Paje<'a> {
    fn new(excerpt: &'a Excerpt) -> Self {
        let layer_of = |track: usize| excerpt.tracks[track].lane.map(|lane| excerpt.trace.lanes[lane].layer);
        let layers = Vec::from_iter(BTreeSet::from_iter((0..excerpt.tracks.len()).filter_map(layer_of)));
        let lane = |track: usize| {
            let state_type = layers.partition_point(|&layer| Some(layer) < layer_of(track));
            Snippet::new(format_args!(" S{state_type} t{}", excerpt.tracks[track].head.0))
        };
        // PajeNG refuses a value that is named like another's alias, as a function `f1` would be.
        let is_number = |text: &str| text.parse::<u32>().is_ok();
        let names = || excerpt.function_names().chain(excerpt.instant_names());
        let is_free = |&letter: &char| !names().any(|name| name.strip_prefix(letter).is_some_and(is_number));
        let letter = ('f'..='z').chain('A'..='Z').find(is_free).unwrap_or('_');
        let values = (0..excerpt.frames.callees.len()).map(|id| Snippet::new(format_args!(" {letter}{id}"))).collect();
        Paje { excerpt, lanes: (0..excerpt.tracks.len()).map(lane).collect(), letter, values, layers }
    }

    /// Numbered by rank. What has none comes after the last.
    fn file_of(&self, process: &Range<usize>, stem: &str) -> String {
        let rank_of = |track: usize| self.excerpt.tracks[track].place.rank.map(u64::from);
        let spare = rank_of(self.excerpt.tracks.len() - 1).map_or(0, |last| last + 1);
        format!("{stem}_proc{}.ept", rank_of(process.start).unwrap_or(spare))
    }

    /// With a `stem`, processes name their files.
    fn definitions(&self, colours: Colours, stem: Option<&str>, losses: &mut Losses) -> io::Result<Vec<u8>> {
        let (excerpt, mut out) = (self.excerpt, Vec::new());
        writeln!(
            out,
            "# {SIGNATURE}. Times are seconds since {} ns on the trace's clock.",
            excerpt.trace.span.start.0
        )?;
        for (id, record) in RECORDS.into_iter().chain(stem.map(|_| CREATE_WITH_FILE)).enumerate() {
            let mut words = record.split(' ');
            writeln!(out, "%EventDef Paje{} {id}", words.next().unwrap_or_default())?;
            for (field, kind) in words.map(|word| word.split_once(':').unwrap_or((word, "string"))) {
                writeln!(out, "% {field} {kind}")?;
            }
            writeln!(out, "%EndEventDef")?;
        }
        writeln!(out, "0 P 0 \"{PROCESS_TYPE}\"\n0 T P \"{THREAD_TYPE}\"")?;
        self.define_types(colours, losses, &mut out)?;
        let (start, clock) = (excerpt.since_start(excerpt.edges.start), &mut Clock::default());
        for (process, tracks) in excerpt.processes.iter().enumerate() {
            clock.begin(if stem.is_some() { "14 " } else { "6 " }, start, &mut out);
            let file = stem.map(|stem| format!(" \"{}\"", self.file_of(tracks, stem))).unwrap_or_default();
            writeln!(out, " p{process} P 0 \"{}\"{file}", excerpt.process_name(tracks))?;
            for track in tracks.clone().filter(|&track| excerpt.is_head(track)) {
                let name = site_name(excerpt.tracks[track].place, excerpt.tracks[track].caption);
                clock.begin("6 ", start, &mut out);
                writeln!(out, " t{track} T p{process} \"{}\"", spell_one(&name, quotable, losses))?;
            }
        }
        Ok(out)
    }

    fn define_types(&self, colours: Colours, losses: &mut Losses, out: &mut Vec<u8>) -> io::Result<()> {
        let (excerpt, letter) = (self.excerpt, self.letter);
        let names = spell(excerpt.function_names(), quotable, losses);
        let (groups, group_of) = excerpt.marked_groups(quotable, losses);
        // Types of all kinds share their names.
        let layers = self.layers.iter().map(|&layer| excerpt.trace.lanes.layer_name(layer));
        let types = spell(layers.chain(excerpt.counter_names()), quotable, losses);
        let (layers, counters) = types.split_at(self.layers.len());
        for (layer, name) in layers.iter().enumerate() {
            writeln!(out, "1 S{layer} T \"{name}\"")?;
            for (id, (callee, name)) in excerpt.frames.callees.iter().zip(&names).enumerate() {
                let [red, green, blue] = colours(callee.function).map(|part| f32::from(part) / 255.0);
                let group = &groups[group_of[id]];
                writeln!(out, "5 {letter}{id} S{layer} \"{name}\" \"{red:.3} {green:.3} {blue:.3}\" \"{group}\"")?;
            }
        }
        for (id, (counter, name)) in excerpt.survey.counters.all.iter().zip(counters).enumerate() {
            let unit = counter.unit.as_deref().map_or_else(|| "-".to_owned(), |unit| spell_one(unit, quotable, losses));
            writeln!(out, "3 V{id} T \"{name}\" {GREY} \"{unit}\" {:?}", counter.kind)?;
        }
        if !excerpt.survey.instants.all.is_empty() {
            writeln!(out, "2 E T \"Instant event\"")?;
        }
        for (id, name) in spell(excerpt.instant_names(), quotable, losses).iter().enumerate() {
            writeln!(out, "5 {letter}{id} E \"{name}\" {GREY} -")?;
        }
        if !excerpt.messages.all().is_empty() {
            writeln!(out, "4 L 0 T T Message\n5 m L message {GREY} -")?;
        }
        Ok(())
    }

    fn ending(&self, process: usize) -> Vec<u8> {
        let (excerpt, mut out, clock) = (self.excerpt, Vec::new(), &mut Clock::default());
        let end = excerpt.since_start(excerpt.edges.end);
        for track in excerpt.processes[process].clone().filter(|&track| excerpt.is_head(track)) {
            clock.begin("7 ", end, &mut out).put(" T t").decimal(track as u64).put("\n");
        }
        clock.begin("7 ", end, &mut out).put(" P p").decimal(process as u64).put("\n");
        out
    }
}

/// Writes times as seconds with nine decimals. It keeps all but the last eight digits, which seldom change.
pub struct Clock {
    tenths: u64,
    text: Snippet<16>,
}

impl Default for Clock {
    fn default() -> Clock {
        Clock::at(0)
    }
}

impl Clock {
    #[cold]
    fn at(tenths: u64) -> Clock {
        Clock { tenths, text: Snippet::new(format_args!("{}.{}", tenths / 10, tenths % 10)) }
    }

    #[inline(always)]
    fn begin<'t>(&mut self, record: &str, time: Nanos, out: &'t mut Vec<u8>) -> &'t mut Vec<u8> {
        if self.tenths != time.0 / NINE_DIGITS {
            *self = Clock::at(time.0 / NINE_DIGITS);
        }
        out.put(record).snippet(&self.text).eight_digits(time.0)
    }
}

impl Writer for Paje<'_> {
    type Memory = Clock;

    #[inline(always)]
    fn write(&self, time: Time, track: TrackId, event: Event, clock: &mut Clock, Output { text, losses }: &mut Output) {
        // Only a site's first track has other events than calls, and its number is the container's.
        let (time, container) = (self.excerpt.since_start(time), u64::from(track.0));
        match event {
            Event::Enter(callee) => {
                clock.begin("8 ", time, text).snippet(&self.lanes[track.index()]).snippet(&self.values[callee.index()])
            }
            Event::Leave(_) => clock.begin("9 ", time, text).snippet(&self.lanes[track.index()]),
            Event::Instant(name) => clock
                .begin("10 ", time, text)
                .put(" E t")
                .decimal(container)
                .put([b' ', self.letter as u8])
                .decimal(name as u64),
            Event::Sample(counter, value) => {
                clock.begin("11 ", time, text).put(" V").decimal(counter as u64);
                text.put(" t").decimal(container).put(" ").value(value)
            }
            Event::Send(transfer, _) => {
                let envelope = transfer.message.envelope;
                clock.begin("12 ", time, text).put(" L 0 m t").decimal(container).put(" ").decimal(transfer.serial);
                [envelope.size(), envelope.known_tag().map(u64::from)].into_iter().fold(text, |text, known| match known
                {
                    Some(number) => text.put(" ").decimal(number),
                    None => text.put(" -1"),
                })
            }
            Event::Receive(transfer, _) => {
                clock.begin("13 ", time, text).put(" L 0 m t").decimal(container).put(" ").decimal(transfer.serial)
            }
            Event::Collective(_) => return losses.add(Loss::Collectives, 1),
        }
        .push(b'\n');
    }
}
