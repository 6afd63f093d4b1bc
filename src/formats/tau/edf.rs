//! An event definition file. Its ids are private to it, so functions are unified by name.

use std::sync::Arc;

use super::{DEFAULT_GROUPS, ROOT_TIMERS, metadata_in, source_in, tidy_name};
use crate::formats::export::marks::{PLACE_KEY, is_signed, origin_in, site_named};
use crate::formats::ids::IdMap;
use crate::formats::{Folder, ReadError};
use crate::trace::{CounterId, CounterKind, FunctionId, Origin, Pattern, Site, TraceBuilder};

/// The user event that has the whole size of the message that is sent next.
const SIZE_SENT: &str = "Message size sent to all nodes";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Function(FunctionId),
    Root(FunctionId),
    /// TAU records a collective only as a call.
    Collective(FunctionId, Pattern),
    /// Says that the lane ran on this one of the definitions' hosts.
    Host(u32),
    /// In an export: says that the lane is this one of the definitions' sites.
    Site(u32),
    /// The thread ended normally.
    Close,
    Send,
    Receive,
    /// A user event, which is usually written as three records: 0, the value, 0.
    Trigger(CounterId),
    /// A counter that is written as one record.
    Reading(CounterId),
    /// A bookkeeping record.
    Other,
    Undefined,
}

pub struct Definitions {
    events: IdMap<Event>,
    pub size_sent: Option<CounterId>,
    /// TAU's own state while it writes its buffer, which may come between any two records.
    pub flush: Option<FunctionId>,
    pub hosts: Vec<Arc<str>>,
    pub sites: Vec<Site>,
    /// Whether Traceloom wrote it.
    is_export: bool,
}

struct Line<'a> {
    id: i64,
    group: &'a str,
    tag: &'a str,
    name: String,
    kind: String,
}

impl Definitions {
    pub fn read(folder: &Folder, name: &str, builder: &TraceBuilder) -> Result<Definitions, ReadError> {
        let missing = "the event definition file is missing; the trace cannot be read without it";
        let file = folder.file(name).ok_or_else(|| ReadError::input(folder.path().join(name), missing))?;
        let bytes = folder.read(file, builder)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let mut lines =
            text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let declared = lines.next().and_then(|line| line.split_whitespace().next()?.parse::<usize>().ok());
        let declared = declared
            .ok_or_else(|| file.error("this is not a TAU event definition file: it must begin with a count"))?;
        let lines: Vec<Option<Line>> = lines.map(parse_line).collect();
        let readable = lines.iter().flatten().count();
        // TAU declares one more than it writes.
        let lost = declared.saturating_sub(1).max(lines.len()).saturating_sub(readable);
        builder.warn_counted(&file.name, "definitions are missing or unreadable", lost as u64);

        let (events, size_sent, flush, hosts, sites) = Default::default();
        let mut definitions = Definitions { events, size_sent, flush, hosts, sites, is_export: is_signed(&bytes) };
        for line in lines.into_iter().flatten() {
            let event = definitions.meaning(&line, builder);
            definitions.events.insert(line.id as u64, event);
        }
        Ok(definitions)
    }

    fn meaning(&mut self, line: &Line, builder: &TraceBuilder) -> Event {
        match (line.kind.as_str(), line.tag) {
            ("entryexit", _) => self.function(line, builder),
            (_, "-7") => Event::Send,
            (_, "-8") => Event::Receive,
            ("triggervalue", _) => self.user_event(line, builder),
            _ if line.name == "FLUSH_CLOSE" => Event::Close,
            _ => Event::Other,
        }
    }

    fn function(&mut self, line: &Line, builder: &TraceBuilder) -> Event {
        let group = if DEFAULT_GROUPS.contains(&line.group) { "" } else { line.group };
        let recorded = (Origin { group: Some(group), ..Origin::default() }, ROOT_TIMERS.contains(&line.name.as_str()));
        let (origin, is_root) = if self.is_export { origin_in(line.group) } else { recorded };
        let function =
            builder.tables().functions().intern(&line.name, Origin { source: source_in(&line.name), ..origin });
        if line.name == "FLUSH" {
            self.flush = Some(function);
        }
        match Pattern::of_call(&line.name) {
            Some(pattern) => Event::Collective(function, pattern),
            None if is_root => Event::Root(function),
            None => Event::Function(function),
        }
    }

    fn user_event(&mut self, line: &Line, builder: &TraceBuilder) -> Event {
        let counter = |kind| builder.tables().intern_counter(&line.name, "", kind);
        let Some((key, value)) = metadata_in(&line.name) else {
            return match line.name.as_str() {
                // The copies between host and GPU, with ids that are no measurements.
                name if name.starts_with("ONESIDED_MESSAGE_") => Event::Other,
                _ if line.tag == "1" => Event::Reading(counter(CounterKind::Total)),
                name if name.starts_with("TauTraceClockOffset") => Event::Reading(counter(CounterKind::Event)),
                SIZE_SENT => Event::Trigger(*self.size_sent.insert(counter(CounterKind::Event))),
                _ => Event::Trigger(counter(CounterKind::Event)),
            };
        };
        if let Some(site) = (key == PLACE_KEY).then(|| site_named(value)).flatten() {
            self.sites.push(site);
            return Event::Site(self.sites.len() as u32 - 1);
        }
        if !value.is_empty() {
            builder.describe(key, value);
        }
        if key != "Hostname" {
            return Event::Other;
        }
        self.hosts.push(value.into());
        Event::Host(self.hosts.len() as u32 - 1)
    }

    #[inline(always)]
    pub fn event(&self, id: i64) -> Event {
        self.events.get(id as u64).copied().unwrap_or(Event::Undefined)
    }
}

/// `ID GROUP TAG "NAME" KIND`. Quotes inside the name are not escaped, and very old files have none around it.
fn parse_line(line: &str) -> Option<Line<'_>> {
    fn word(text: &str) -> Option<(&str, &str)> {
        text.trim_start().split_once(char::is_whitespace)
    }
    let (id, rest) = word(line)?;
    let (group, rest) = word(rest)?;
    let (tag, rest) = word(rest)?;
    let (name, kind) = match rest.trim_start().strip_prefix('"') {
        Some(quoted) => quoted.rsplit_once('"')?,
        None => word(rest)?,
    };
    Some(Line {
        id: id.parse().ok()?,
        group,
        tag,
        name: tidy_name(name),
        kind: kind.split_whitespace().next()?.to_ascii_lowercase(),
    })
}
