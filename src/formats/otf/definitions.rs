//! The `.def` files: the clock, processes, functions and counters.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::decode::Action;
use super::line::Line;
use super::{Files, for_each_line};
use crate::formats::ReadError;
use crate::formats::export::marks::{is_signed, origin_in};
use crate::formats::ids::IdMap;
use crate::trace::{CounterId, CounterKind, Origin, Pattern, SourceLocation, TickRate, TraceBuilder};

const GROUP: [&str; 2] = ["G", "GROUP"];
/// Groups that say nothing about a function.
const DEFAULT_GROUPS: [&str; 3] = ["Application", "Function", "DEFAULT"];

pub struct Process {
    pub name: String,
    pub parent: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Counter {
    pub id: CounterId,
    properties: u64,
}

impl Counter {
    pub fn value(self, bits: u64) -> f64 {
        match self.properties & 480 {
            256 => f32::from_bits(bits as u32).into(),
            288 => f64::from_bits(bits),
            kind if kind & 32 != 0 => bits as i64 as f64,
            _ => bits as f64,
        }
    }
}

#[derive(Default)]
pub struct Meanings {
    /// What entering each does.
    pub functions: IdMap<Action>,
    pub counters: IdMap<Counter>,
}

pub struct Definitions {
    pub rate: TickRate,
    /// Whether Traceloom wrote it.
    pub is_export: bool,
    pub processes: BTreeMap<u32, Process>,
    pub patterns: FxHashMap<u32, Pattern>,
    /// Of each id its first definition in any file.
    pub shared: Meanings,
    /// By stream, for ids that a stream defines once more.
    pub local: FxHashMap<u32, Meanings>,
}

struct Named {
    stream: u32,
    id: u32,
    name: String,
    group: Option<u32>,
}

/// A stream's own definition of an id comes before that of any other stream.
struct Scoped<T>(BTreeMap<(u32, u32), T>);

impl<T> Default for Scoped<T> {
    fn default() -> Self {
        Scoped(BTreeMap::new())
    }
}

impl<T> Scoped<T> {
    fn define(&mut self, stream: u32, (id, value): (u32, T)) {
        self.0.insert((id, stream), value);
    }

    fn get(&self, stream: u32, id: u32) -> Option<&T> {
        self.0.get(&(id, stream)).or_else(|| Some(self.0.range((id, 0)..=(id, u32::MAX)).next()?.1))
    }
}

/// As the files have them, since a definition may come before those that it refers to.
#[derive(Default)]
struct Raw {
    ticks_per_second: Option<u64>,
    processes: BTreeMap<u32, Process>,
    patterns: FxHashMap<u32, Pattern>,
    /// With the source location.
    functions: Vec<(Named, Option<u32>)>,
    /// With the properties and the unit.
    counters: Vec<(Named, u64, String)>,
    function_groups: Scoped<String>,
    counter_groups: Scoped<String>,
    source_files: Scoped<String>,
    locations: Scoped<(u32, u32)>,
    comments: Vec<String>,
    has_creator: bool,
    is_export: bool,
}

impl Raw {
    /// `None` if the line lacks what it must have.
    fn add(&mut self, stream: u32, line: Line, builder: &TraceBuilder) -> Option<()> {
        let named = || Some((line.id()?, line.name()?.into_owned()));
        match line.keyword {
            b"DTR" | b"DEFTIMERRESOLUTION" => drop(self.ticks_per_second.get_or_insert(line.number()?)),
            b"DP" | b"DEFPROCESS" => {
                let parent = line.id_of(["PT", "PARENT"]).filter(|&parent| parent != 0);
                self.processes
                    .entry(line.id()?)
                    .or_insert(Process { name: line.name().unwrap_or_default().into_owned(), parent });
            }
            b"DF" | b"DEFFUNCTION" => {
                let (id, name) = named()?;
                self.functions.push((Named { stream, id, name, group: line.id_of(GROUP) }, line.id_of(["X", "SCL"])));
            }
            b"DCNT" | b"DEFCOUNTER" => {
                let ((id, name), unit) = (named()?, line.field(["U", "UNIT"]).and_then(Line::text).unwrap_or_default());
                let properties = line.number_of(["P", "PROPERTIES"]).unwrap_or(0);
                self.counters.push((
                    Named { stream, id, name, group: line.id_of(GROUP) },
                    properties,
                    unit.into_owned(),
                ));
            }
            b"DFG" | b"DEFFUNCTIONGROUP" => self.function_groups.define(stream, named()?),
            b"DCG" | b"DEFCOUNTERGROUP" => self.counter_groups.define(stream, named()?),
            b"DSF" | b"DEFSCLFILE" => self.source_files.define(stream, named()?),
            b"DS" | b"DEFSCL" => {
                self.locations.define(
                    stream,
                    (line.id()?, (line.id_of(["F", "FILE"])?, line.id_of(["LN", "LINE"]).unwrap_or(0))),
                );
            }
            b"DCO" | b"DEFCOLLOP" => {
                let patterns =
                    [Pattern::OTHER, Pattern::BARRIER, Pattern::ONE_TO_ALL, Pattern::ALL_TO_ONE, Pattern::ALL_TO_ALL];
                let pattern = line.id_of(["Y", "TYPE"]).and_then(|kind| patterns.get(kind as usize));
                self.patterns.insert(line.id()?, *pattern.unwrap_or(&Pattern::OTHER));
            }
            b"DCR" | b"DEFCREATOR" => {
                builder.describe("Creator", &line.text()?);
                (self.has_creator, self.is_export) = (true, is_signed(line.text()?.as_bytes()));
            }
            b"DV" | b"DEFVERSION" => {
                builder.describe(
                    "OTF version",
                    &line.list(b'.').map(|part| part.to_string()).collect::<Vec<_>>().join("."),
                );
            }
            b"DCMT" | b"DEFCOMMENT" => self.comments.push(line.text()?.trim().to_owned()),
            b"" => return None,
            _ => {}
        }
        Some(())
    }
}

impl Definitions {
    pub fn read(files: &Files, builder: &TraceBuilder) -> Result<Definitions, ReadError> {
        let (mut raw, sources) = (Raw::default(), files.all("def"));
        for &(stream, file) in &sources {
            for_each_line(files.folder, file, builder, |line| raw.add(stream, Line::new(line), builder))?;
        }
        if raw.processes.is_empty() && raw.functions.is_empty() {
            let cause = if sources.is_empty() { "the definitions are missing" } else { "it defines nothing" };
            let name = sources.first().map_or_else(|| files.name(0, "def"), |(_, file)| file.name.clone());
            return Err(ReadError::input(
                files.folder.path().join(name),
                format!("{cause}; the trace cannot be read without them"),
            ));
        }
        let rate = TickRate::new(raw.ticks_per_second.unwrap_or(1_000_000));
        let rate =
            rate.ok_or_else(|| files.master.error("the timer resolution in its definitions is no possible one"))?;
        if !raw.comments.is_empty() {
            builder.describe("Comments", &raw.comments[..raw.comments.len().min(32)].join("; "));
        }

        let (mut shared, mut local) = (Meanings::default(), FxHashMap::<u32, Meanings>::default());
        let tables = &mut *builder.tables();
        for (Named { stream, id, name, group }, location) in &raw.functions {
            let group = group.and_then(|group| raw.function_groups.get(*stream, group)).map_or("", String::as_str);
            let source = location.and_then(|location| raw.locations.get(*stream, location));
            let source = source.and_then(|&(file, line)| {
                Some(SourceLocation { file: raw.source_files.get(*stream, file)?.as_str().into(), line })
            });
            let (origin, idles) = match raw.is_export {
                true => origin_in(group),
                false if DEFAULT_GROUPS.contains(&group) => (Origin { group: Some(""), ..Origin::default() }, false),
                false => (Origin { group: Some(group), ..Origin::default() }, false),
            };
            let function = tables.functions().intern(name, Origin { source, ..origin });
            let is_new = shared.functions.get((*id).into()).is_none();
            let meanings = if is_new { &mut shared } else { local.entry(*stream).or_default() };
            meanings
                .functions
                .insert((*id).into(), if idles { Action::EnterRoot(function) } else { Action::Enter(function) });
        }
        for (Named { stream, id, name, group }, properties, unit) in &raw.counters {
            // GTG, which names no creator, gives a variable's alias to the counters and its name to their group.
            let variable = group
                .and_then(|group| raw.counter_groups.get(*stream, group))
                .filter(|_| !raw.has_creator && raw.ticks_per_second == Some(100_000));
            let kind = match (properties & 3, properties & 12) {
                _ if variable.is_some() => CounterKind::Level,
                (0, _) => CounterKind::Total,
                (_, 12) => CounterKind::Level,
                _ => CounterKind::Event,
            };
            let counter =
                Counter { id: tables.intern_counter(variable.unwrap_or(name), unit, kind), properties: *properties };
            let is_new = shared.counters.get((*id).into()).is_none();
            let meanings = if is_new { &mut shared } else { local.entry(*stream).or_default() };
            meanings.counters.insert((*id).into(), counter);
        }
        Ok(Definitions {
            rate,
            is_export: raw.is_export,
            processes: raw.processes,
            patterns: raw.patterns,
            shared,
            local,
        })
    }
}
