//! Lines of a `.prv`, as numbers.

use super::header::{Header, ThreadId};
use super::names::{Meaning, meaning};
use crate::formats::files::{LineFaults, Part};
use crate::trace::{Envelope, Time};

pub struct Record {
    pub thread: ThreadId,
    pub time: Time,
    pub body: Body,
}

pub enum Body {
    State {
        until: Time,
        id: u64,
    },
    Event {
        event_type: u32,
        is_negative: bool,
        value: u64,
    },
    /// After the events of a line that has a sample, or that has none of any use.
    EndOfLine,
    Message(Box<(ThreadId, Time, Envelope)>),
}

impl Record {
    pub fn reaches(&self, end: Time) -> bool {
        self.time >= end || matches!(self.body, Body::State { until, .. } if until >= end)
    }
}

pub struct Decoded {
    pub records: Vec<Record>,
    pub faults: LineFaults,
    pub stored_bytes: u64,
}

/// The rest of a line.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    #[inline(always)]
    fn number(&mut self) -> Option<u64> {
        let (mut value, mut digits) = (0u64, 0);
        while let Some(digit) = self.0.get(digits).map(|byte| byte.wrapping_sub(b'0')).filter(|&digit| digit < 10) {
            (value, digits) = (value.wrapping_mul(10).wrapping_add(digit.into()), digits + 1);
        }
        let (text, rest) = self.0.split_at(digits);
        self.0 = if rest.is_empty() { rest } else { rest.strip_prefix(b":")? };
        if (1..20).contains(&digits) { Some(value) } else { str::from_utf8(text).ok()?.parse().ok() }
    }

    #[inline(always)]
    fn signed(&mut self) -> Option<(bool, u64)> {
        let is_negative = self.0.strip_prefix(b"-").inspect(|rest| self.0 = rest).is_some();
        Some((is_negative, self.number()?))
    }

    #[inline(always)]
    fn thread(&mut self, header: &Header) -> Option<ThreadId> {
        let _cpu = self.number()?;
        header.thread([self.number()?, self.number()?, self.number()?])
    }

    #[inline(always)]
    fn time(&mut self, nanos_per_tick: u64) -> Option<Time> {
        self.number()?.checked_mul(nanos_per_tick).filter(|&nanos| nanos <= i64::MAX as u64).map(Time)
    }
}

pub fn decode(part: &Part, header: &Header) -> Decoded {
    let (mut records, mut faults, mut start) = (Vec::with_capacity(part.text.len() / 24), LineFaults::default(), 0);
    for end in memchr::memchr2_iter(b'\n', b'\r', &part.text).chain([part.text.len()]) {
        let (line, before) = (part.text[std::mem::replace(&mut start, end + 1)..end].trim_ascii(), records.len());
        // Comments, and communicators.
        if !matches!(line, [] | [b'#' | b'c' | b'C' | b'i' | b'I', ..])
            && decode_line(Fields(line), header, &mut records).is_none()
        {
            records.truncate(before);
            faults.add(line);
        }
    }
    Decoded { records, faults, stored_bytes: part.stored_bytes }
}

#[inline(always)]
fn decode_line(mut fields: Fields, header: &Header, records: &mut Vec<Record>) -> Option<()> {
    let tick = header.unit.nanos();
    let (kind, thread, time, before) = (fields.number()?, fields.thread(header)?, fields.time(tick)?, records.len());
    let body = match kind {
        1 => Body::State { until: fields.time(tick).filter(|&until| until >= time)?, id: fields.number()? },
        2 => {
            let mut has_sample = false;
            while !fields.0.is_empty() {
                let (event_type, (is_negative, value)) = (u32::try_from(fields.number()?).ok()?, fields.signed()?);
                has_sample |= meaning(event_type) == Meaning::SampledFrame;
                if meaning(event_type) != Meaning::Detail {
                    records.push(Record { thread, time, body: Body::Event { event_type, is_negative, value } });
                }
            }
            if !has_sample && records.len() > before {
                return Some(());
            }
            Body::EndOfLine
        }
        // From the call that sends it until the data has arrived.
        3 => {
            let (_left, receiver, _posted, received) =
                (fields.time(tick)?, fields.thread(header)?, fields.time(tick)?, fields.time(tick)?);
            let (bytes, (is_negative, tag)) = (fields.number()?, fields.signed()?);
            let tag = u32::try_from(tag).ok().filter(|_| !is_negative).unwrap_or(Envelope::UNKNOWN.tag);
            Body::Message(Box::new((receiver, received, Envelope { bytes, tag, ..Envelope::UNKNOWN })))
        }
        // Global operations, of an old version, repeat what events say.
        4 => Body::EndOfLine,
        _ => return None,
    };
    records.push(Record { thread, time, body });
    Some(())
}
