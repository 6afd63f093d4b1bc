//! Walks one file. Its array of events is cut into pieces at what look like the edges of events, and those are parsed
//! side by side. A piece counts only if the one before it ends where it begins.

use std::borrow::Cow;
use std::collections::BTreeMap;

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::event::{Decoder, Label};
use super::lanes::Slice;
use super::marks::Mark;
use super::scan::{event_at, nest_end};
use super::tracks::Tracks;
use crate::formats::{InputFile, ReadError};
use crate::trace::{Spill, TraceBuilder};

const PIECE_BYTES: usize = 2 << 20;
/// Without a limit, each of many unclosed events would be followed to the end of the file.
const LONGEST_GUESS: usize = 1 << 16;
const PIECES_PER_ROUND: usize = 16;
const CUT: &str = "the file ends in the middle, as when a run is killed; the events before the cut are shown";

pub struct Reader<'a> {
    pub builder: &'a TraceBuilder,
    pub tracks: Mutex<Tracks>,
    pub slices: Spill<'a, Slice>,
    pub marks: Spill<'a, Mark>,
}

/// What a file says besides its events.
#[derive(Default)]
pub struct About {
    pub rank: Option<u32>,
    /// Nanoseconds to add to its times.
    pub base: i64,
    /// By process and thread. A process's own have no thread.
    pub labels: BTreeMap<(String, Option<String>), Label>,
    pub is_cut: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Event,
    /// What follows the array.
    Rest,
    /// The text ends between two events.
    Nothing,
    /// It ends inside one.
    Cut,
}

pub fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// The value that begins at `start`, and where it ends.
fn value_at<'a, T: Deserialize<'a>>(text: &'a [u8], start: usize) -> Option<serde_json::Result<(T, usize)>> {
    let mut values = serde_json::Deserializer::from_slice(&text[start..]).into_iter();
    Some(values.next()?.map(|value| (value, start + values.byte_offset())))
}

/// Past blanks and commas.
fn skip_separators(text: &[u8], start: usize) -> usize {
    start + text[start..].iter().take_while(|&&byte| byte == b',' || byte.is_ascii_whitespace()).count()
}

/// The first place from `start` on that seems to begin an event.
fn likely_event(text: &[u8], start: usize) -> Option<usize> {
    let follows_one = |&at: &usize| {
        text[..at].trim_ascii_end().strip_suffix(b",").is_some_and(|before| before.trim_ascii_end().ends_with(b"}"))
    };
    let is_event = |&at: &usize| {
        event_at(&text[..text.len().min(at + LONGEST_GUESS)], at).is_some_and(|(event, _)| !event.ph.is_empty())
    };
    memchr::memchr_iter(b'{', text.get(start..)?).map(|offset| start + offset).filter(follows_one).find(is_event)
}

impl Reader<'_> {
    pub fn read(&self, index: usize, file: &InputFile, text: &[u8]) -> Result<About, ReadError> {
        let (start, mut about) = (text.len() - without_mark(text).trim_ascii_start().len(), About::default());
        let (next, has_events) = match text.get(start) {
            // The format lets a bare array go unclosed.
            Some(b'[') => (self.read_events(index, file, text, start + 1, &mut about)?.0, true),
            Some(b'{') => self.read_object(index, file, text, start + 1, &mut about)?,
            _ => return Err(file.error(if start == text.len() { "the file is empty" } else { "this is not JSON" })),
        };
        if !has_events {
            return Err(file.error("the file is cut or damaged before its `traceEvents`, or has none"));
        }
        about.is_cut = next == Next::Cut;
        about.is_cut.then(|| self.builder.warn(&file.name, CUT));
        Ok(about)
    }

    fn read_object(
        &self,
        index: usize,
        file: &InputFile,
        text: &[u8],
        start: usize,
        about: &mut About,
    ) -> Result<(Next, bool), ReadError> {
        let (mut at, mut has_events) = (skip_separators(text, start), false);
        while text.get(at) != Some(&b'}') {
            let Some(Ok((key, end))) = value_at::<Cow<str>>(text, at) else { return Ok((Next::Cut, has_events)) };
            let value = text[end..].trim_ascii_start().strip_prefix(b":").unwrap_or_default().trim_ascii_start();
            let start = text.len() - value.len();
            let end = if key == "traceEvents" && value.starts_with(b"[") {
                has_events = true;
                Some(self.read_events(index, file, text, start + 1, about)?)
                    .filter(|(next, _)| *next == Next::Rest)
                    .map(|(_, end)| end)
            } else {
                let end = value_at::<IgnoredAny>(text, start).and_then(Result::ok).map(|(_, end)| end);
                end.inspect(|&end| self.note(&key, &text[start..end], about))
            };
            let Some(end) = end else { return Ok((Next::Cut, has_events)) };
            at = skip_separators(text, end);
        }
        Ok((Next::Rest, has_events))
    }

    /// An entry beside the events. Large ones, such as tables of stack frames, say nothing about the run.
    fn note(&self, key: &str, text: &[u8], about: &mut About) {
        let Some(Ok(value)) = (text.len() < 1 << 16).then(|| serde_json::from_slice::<Value>(text)) else { return };
        match key {
            "baseTimeNanoseconds" => about.base = value.as_i64().unwrap_or(0),
            "distributedInfo" => about.rank = value["rank"].as_u64().and_then(|rank| rank.try_into().ok()),
            _ => {}
        }
        let inner = value.as_object().into_iter().flatten().map(|(own, value)| (format!("{key}.{own}"), value));
        for (key, value) in inner.chain([(key.to_owned(), &value)]) {
            match value {
                Value::String(text) => self.builder.describe(&key, text),
                Value::Number(number) => self.builder.describe(&key, &number.to_string()),
                _ => {}
            }
        }
    }

    /// From just inside the array. Gives where it ends.
    fn read_events(
        &self,
        index: usize,
        file: &InputFile,
        text: &[u8],
        mut at: usize,
        about: &mut About,
    ) -> Result<(Next, usize), ReadError> {
        let (mut next, mut unreadable, mut charged) = (Next::Event, 0, 0);
        while next == Next::Event {
            self.builder.progress().check()?;
            at = skip_separators(text, at);
            let limits = Vec::from_iter(
                (0..PIECES_PER_ROUND)
                    .map(|piece| at + piece * PIECE_BYTES)
                    .take_while(|&limit| limit == at || limit < text.len()),
            );
            let guess = |limit: usize| {
                let start =
                    if limit == at { at } else { likely_event(&text[..text.len().min(limit + PIECE_BYTES)], limit)? };
                Some((start, self.read_piece(index, text, start, limit + PIECE_BYTES)))
            };
            for (limit, guessed) in limits.par_iter().map(|&limit| (limit, guess(limit))).collect::<Vec<_>>() {
                let guessed = guessed.filter(|(start, _)| *start == at).map(|(_, piece)| piece);
                let piece;
                (piece, next, at) = guessed.unwrap_or_else(|| self.read_piece(index, text, at, limit + PIECE_BYTES));
                self.slices.extend(&piece.slices)?;
                self.marks.extend(&piece.marks)?;
                piece.labels.into_iter().for_each(|(key, label)| about.labels.entry(key).or_default().update(label));
                unreadable += piece.unreadable;
                if next != Next::Event {
                    break;
                }
            }
            let done = (at as f64 / text.len() as f64 * file.size() as f64) as u64;
            self.builder.progress().advance(done - std::mem::replace(&mut charged, done));
        }
        self.builder.warn_counted(&file.name, "events cannot be read and were left out", unreadable);
        Ok((next, at))
    }

    /// The events that begin before `limit`, and what comes next, and where.
    fn read_piece<'t>(
        &'t self,
        file: usize,
        text: &'t [u8],
        mut at: usize,
        limit: usize,
    ) -> (Decoder<'t>, Next, usize) {
        let (mut decoder, mut longest) = (Decoder::new(self, file), text.len());
        loop {
            at = skip_separators(text, at);
            at = match text.get(at) {
                None => return (decoder, Next::Nothing, at),
                Some(b']') => return (decoder, Next::Rest, at + 1),
                Some(_) if at >= limit => return (decoder, Next::Event, at),
                Some(_) if let Some((event, end)) = event_at(&text[..text.len().min(at + longest)], at) => {
                    decoder.add(&event, at);
                    end
                }
                Some(first) => {
                    // The parser would follow what is never closed to the end of the file.
                    let is_closed =
                        !b"{[".contains(first) || nest_end(&text[..text.len().min(at + longest)], at + 1).is_some();
                    let whole = is_closed.then(|| value_at::<IgnoredAny>(text, at)?.ok()).flatten().map(|(_, end)| end);
                    let Some(end) = whole.or_else(|| likely_event(text, at + 1)) else {
                        return (decoder, Next::Cut, at);
                    };
                    (decoder.unreadable, longest) = (decoder.unreadable + 1, LONGEST_GUESS);
                    end
                }
            };
        }
    }
}
