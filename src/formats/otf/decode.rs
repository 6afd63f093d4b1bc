//! Sorts the lines of a part of a stream by process, and decodes the calls among them.

use rustc_hash::FxHashMap;

use super::definitions::{Counter, Meanings};
use super::line::{Line, hex};
use super::processes::Processes;
use crate::formats::files::{LineFaults, lines};
use crate::trace::{FunctionId, TickRate, Time};

/// With its time and process.
const USUAL_RECORD_BYTES: usize = 16;

/// What earlier lines have set for the records after them.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    ticks: Option<u64>,
    process: Option<u32>,
}

impl Setting {
    /// As it is at the end of `text`, which usually takes its last three lines to see.
    pub fn after(self, text: &[u8]) -> Setting {
        let whole = |text| hex(text).filter(|(_, rest)| rest.is_empty()).map(|(number, _)| number);
        let process = |line: &'_ [u8]| hex(line.strip_prefix(b"*")?.trim_ascii_start())?.0.try_into().ok();
        Setting {
            ticks: lines(text).rev().find_map(whole).or(self.ticks),
            process: lines(text).rev().find_map(process).or(self.process),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Action {
    Enter(FunctionId),
    /// Of a function in which a worker thread idles.
    EnterRoot(FunctionId),
    Leave,
    /// Any other record, by where its line begins in the part.
    Other(u32),
}

#[derive(Default)]
pub struct Batch {
    pub by_process: FxHashMap<u32, Vec<(Time, Action)>>,
    pub unreadable: LineFaults,
    pub undefined: LineFaults,
    /// Decoding stopped at the first sign that unpacking has gone wrong.
    pub is_garbled: bool,
}

pub struct Decoder<'a> {
    pub rate: TickRate,
    /// About how many the stream has, and at least 1.
    pub processes: usize,
    pub shared: &'a Meanings,
    pub local: Option<&'a Meanings>,
    /// Given for a compressed stream. That has no checksum, and damage turns all that follows into likely nonsense.
    pub known_processes: Option<&'a Processes<'a>>,
}

impl Decoder<'_> {
    #[inline(always)]
    fn entering(&self, id: u64) -> Option<Action> {
        self.local.and_then(|local| local.functions.get(id)).or_else(|| self.shared.functions.get(id)).copied()
    }

    pub fn counter(&self, id: u64) -> Option<Counter> {
        self.local.and_then(|local| local.counters.get(id)).or_else(|| self.shared.counters.get(id)).copied()
    }

    #[inline(never)]
    pub fn decode(&self, text: &[u8], setting: Setting) -> Batch {
        let (mut batch, mut rest) = (Batch::default(), text);
        let (mut time, mut process) = (setting.ticks.and_then(|ticks| self.rate.time(ticks)), setting.process);
        let room = text.len() / USUAL_RECORD_BYTES / self.processes;
        let mut actions = process.map(|id| batch.by_process.entry(id).or_insert_with(|| Vec::with_capacity(room)));
        while let Some(&first) = rest.first() {
            let line = rest;
            let (action, after) = match first {
                b'0'..=b'9' | b'a'..=b'f' => match hex(line) {
                    Some((ticks, after))
                        if ends_line(after)
                            && let now @ Some(_) = self.rate.time(ticks)
                            && (now >= time || self.known_processes.is_none()) =>
                    {
                        (time, rest) = (now, next_line(after));
                        continue;
                    }
                    _ => (None, line),
                },
                b'*' => {
                    match hex(skip_blanks(&line[1..])).and_then(|(id, after)| Some((u32::try_from(id).ok()?, after))) {
                        Some((id, _))
                            if process != Some(id)
                                && self.known_processes.is_some_and(|known| known.site(id).is_none()) =>
                        {
                            (None, line)
                        }
                        Some((id, after)) => {
                            if process != Some(id) {
                                // A damaged stream may name any number of processes.
                                let room = if batch.by_process.len() < self.processes { room } else { 0 };
                                actions = Some(batch.by_process.entry(id).or_insert_with(|| Vec::with_capacity(room)));
                                process = Some(id);
                            }
                            rest = next_line(after);
                            continue;
                        }
                        None => (None, line),
                    }
                }
                b'\n' | b'\r' | b' ' | b'\t' => {
                    rest = &line[1..];
                    continue;
                }
                b'E' if let Some((id, after)) = hex(skip_blanks(line.strip_prefix(b"ENTER").unwrap_or(&line[1..]))) => {
                    let action = self.entering(id).unwrap_or_else(|| {
                        batch.undefined.add(line);
                        Action::Enter(FunctionId::UNKNOWN)
                    });
                    (Some(action), after)
                }
                b'L' if !line.get(1).is_some_and(u8::is_ascii_uppercase)
                    || matches!(Line::new(line).keyword, b"LEAVE" | b"LX") =>
                {
                    (Some(Action::Leave), hex(&line[1..]).map_or(&line[1..], |(_, after)| after))
                }
                b'A'..=b'Z' | b'#' => (Some(Action::Other((text.len() - line.len()) as u32)), line),
                _ => (None, line),
            };
            match time.zip(action).zip(actions.as_mut()) {
                Some((action, actions)) => actions.push(action),
                // A key and value belong to the next record, and may come before its time.
                None if first == b'K' => {}
                None if self.known_processes.is_some() => {
                    actions.into_iter().for_each(|actions| actions.retain(|&(earlier, _)| Some(earlier) < time));
                    batch.is_garbled = true;
                    break;
                }
                None => batch.unreadable.add(line),
            }
            rest = next_line(after);
        }
        batch
    }
}

#[inline(always)]
fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

#[inline(always)]
fn ends_line(text: &[u8]) -> bool {
    text.first() == Some(&b'\n') || matches!(skip_blanks(text), [] | [b'\n' | b'\r', ..])
}

#[inline(always)]
fn next_line(text: &[u8]) -> &[u8] {
    match text {
        [b'\n', rest @ ..] => rest,
        _ => memchr::memchr2(b'\n', b'\r', text).map_or(&[], |end| &text[end + 1..]),
    }
}
