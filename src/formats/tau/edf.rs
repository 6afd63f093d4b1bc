//! An event definition file. Its ids are private to it, so functions are unified by name.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::formats::{Folder, ReadError};
use crate::trace::{FunctionId, Origin, SourceLocation, TraceBuilder};

/// Timers that TAU wraps around a whole thread.
const ROOT_TIMERS: [&str; 2] = [".TAU application", "[PTHREAD] __UNKNOWN__"];
/// Groups that say nothing about a function.
const DEFAULT_GROUPS: [&str; 2] = ["TAU_DEFAULT", "TAU_USER"];
/// Functions are numbered from 1 and the tracer's own events from 60,000. The first ones are looked up by index.
const DENSE_IDS: usize = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Function(FunctionId),
    Root(FunctionId),
    /// Says that the lane ran on this one of the definitions' hosts.
    Host(u32),
    /// The thread ended normally.
    Close,
    /// A user event, message or bookkeeping record.
    Other,
    Undefined,
}

pub struct Definitions {
    dense: Vec<Event>,
    sparse: FxHashMap<i64, Event>,
    pub hosts: Vec<Arc<str>>,
}

struct Line<'a> {
    id: i64,
    group: &'a str,
    name: String,
    is_function: bool,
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

        let mut definitions = Definitions { dense: Vec::new(), sparse: FxHashMap::default(), hosts: Vec::new() };
        for line in lines.into_iter().flatten() {
            let event = definitions.meaning(&line, builder);
            match usize::try_from(line.id) {
                Ok(index) if index < DENSE_IDS => {
                    definitions.dense.resize(definitions.dense.len().max(index + 1), Event::Undefined);
                    definitions.dense[index] = event;
                }
                _ => drop(definitions.sparse.insert(line.id, event)),
            }
        }
        Ok(definitions)
    }

    fn meaning(&mut self, line: &Line, builder: &TraceBuilder) -> Event {
        if line.is_function {
            let group = if DEFAULT_GROUPS.contains(&line.group) { "" } else { line.group };
            let origin = Origin { group: Some(group), module: None, source: source_in(&line.name) };
            let function = builder.tables().functions().intern(&line.name, origin);
            return if ROOT_TIMERS.contains(&line.name.as_str()) {
                Event::Root(function)
            } else {
                Event::Function(function)
            };
        }
        if line.name == "FLUSH_CLOSE" {
            return Event::Close;
        }
        // Metadata is disguised as user events.
        let Some((key, value)) = line.name.split_once(" | ") else { return Event::Other };
        builder.describe(key, value);
        if key != "Hostname" {
            return Event::Other;
        }
        self.hosts.push(value.into());
        Event::Host(self.hosts.len() as u32 - 1)
    }

    #[inline(always)]
    pub fn event(&self, id: i64) -> Event {
        let dense = usize::try_from(id).ok().and_then(|index| self.dense.get(index));
        dense.or_else(|| self.sparse.get(&id)).copied().unwrap_or(Event::Undefined)
    }
}

/// `ID GROUP TAG "NAME" KIND`. Quotes inside the name are not escaped, and very old files have none around it.
fn parse_line(line: &str) -> Option<Line<'_>> {
    fn word(text: &str) -> Option<(&str, &str)> {
        text.trim_start().split_once(char::is_whitespace)
    }
    let (id, rest) = word(line)?;
    let (group, rest) = word(rest)?;
    let (_tag, rest) = word(rest)?;
    let (name, kind) = match rest.trim_start().strip_prefix('"') {
        Some(quoted) => quoted.rsplit_once('"')?,
        None => word(rest)?,
    };
    Some(Line {
        id: id.parse().ok()?,
        group,
        name: name.split_ascii_whitespace().collect::<Vec<_>>().join(" "),
        is_function: kind.split_whitespace().next()?.eq_ignore_ascii_case("EntryExit"),
    })
}

/// From a name that ends in `[{file.c} {12,0}]` or `[{file.c} {12,1}-{40,1}]`.
fn source_in(name: &str) -> Option<SourceLocation> {
    let (file, position) = name.strip_suffix("}]")?.rsplit_once(" [{")?.1.split_once("} {")?;
    Some(SourceLocation { file: file.into(), line: position.split([',', '}']).next()?.parse().ok()? })
}
