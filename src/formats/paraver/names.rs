//! The `.pcf` and the `.row`, and what Extrae means by its numbers.

use rustc_hash::FxHashMap;

use super::header::ThreadId;
use crate::trace::OPENMP_WORK;

/// Paraver's own, for a trace without a `.pcf`. With the group of each.
const STATES: [(&str, &str); 17] = [
    ("Idle", "IDLE"),
    ("Running", ""),
    ("Not created", "IDLE"),
    ("Waiting a message", "MPI"),
    ("Blocking Send", "MPI"),
    ("Synchronization", "OpenMP"),
    ("Test/Probe", "MPI"),
    ("Scheduling and Fork/Join", "OpenMP"),
    ("Wait/WaitAll", "MPI"),
    ("Blocked", "IDLE"),
    ("Immediate Send", "MPI"),
    ("Immediate Receive", "MPI"),
    ("I/O", "I/O"),
    ("Group Communication", "MPI"),
    ("Tracing Disabled", "Tracer"),
    ("Others", "Tracer"),
    ("Send Receive", "MPI"),
];
/// The function at depth 0 of a sample. Each depth has the next type.
pub const SAMPLE: u32 = 30_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// With its group. A value enters, and 0 leaves.
    Call(&'static str),
    SampledFrame,
    /// What it has counted since the thread's last reading.
    HardwareCounter,
    /// A program's own type.
    User,
    /// Source lines, callers and the like, which Extrae adds to the others.
    Detail,
}

#[inline]
pub fn meaning(event_type: u32) -> Meaning {
    match event_type {
        50_000_001..=50_000_005 => Meaning::Call("MPI"),
        60_000_018 | 60_000_023 => Meaning::Call(OPENMP_WORK),
        60_000_019 | 60_000_020 => Meaning::Call(""),
        SAMPLE..30_000_100 => Meaning::SampledFrame,
        42_000_000..43_000_000 => Meaning::HardwareCounter,
        30_000_100..100_000_000 => Meaning::Detail,
        _ => Meaning::User,
    }
}

#[derive(Default)]
pub struct Names {
    states: FxHashMap<u64, String>,
    /// With the position of its table.
    types: FxHashMap<u32, (String, usize)>,
    tables: Vec<FxHashMap<u64, String>>,
    threads: Vec<String>,
}

fn numbered<T: std::str::FromStr>(line: &str) -> Option<(T, &str)> {
    let (number, rest) = line.split_once(char::is_whitespace)?;
    Some((number.parse().ok()?, rest.trim_start()))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty())
}

impl Names {
    pub fn parse(configuration: &str, rows: &str) -> Names {
        let (mut names, mut section) = (Names::default(), String::new());
        for line in lines(configuration) {
            match (numbered::<u64>(line), section.as_str()) {
                (None, _) if line.chars().all(|c| c.is_ascii_alphabetic() || c == '_') => {
                    section = line.to_ascii_uppercase();
                    names.tables.extend((section == "EVENT_TYPE").then(Default::default));
                }
                (Some((id, label)), "STATES") => _ = names.states.insert(id, label.to_owned()),
                (Some((_gradient, rest)), "EVENT_TYPE") => names
                    .types
                    .extend(numbered(rest).map(|(id, label)| (id, (label.to_owned(), names.tables.len() - 1)))),
                (Some((value, label)), "VALUES") => {
                    _ = names.tables.last_mut().map(|table| table.insert(value, label.to_owned()))
                }
                _ => {}
            }
        }
        let is_heading = |line: &str, level: &str| line.to_ascii_uppercase().starts_with(&format!("LEVEL {level}"));
        let threads = lines(rows).skip_while(|line| !is_heading(line, "THREAD")).skip(1);
        Names { threads: threads.take_while(|line| !is_heading(line, "")).map(str::to_owned).collect(), ..names }
    }

    /// With its group. `None` while a thread is idle or not yet there.
    pub fn state(&self, id: u64) -> Option<(String, &'static str)> {
        let usual = STATES.get(id as usize);
        let name = self
            .states
            .get(&id)
            .cloned()
            .or(usual.map(|(name, _)| (*name).to_owned()))
            .unwrap_or(format!("State {id}"));
        let group = usual.filter(|(own, _)| own.eq_ignore_ascii_case(&name)).map_or("", |(_, group)| *group);
        (!matches!(id, 0 | 2) || group != "IDLE").then_some((name, group))
    }

    pub fn of_type(&self, id: u32) -> String {
        self.types.get(&id).map_or_else(|| format!("Event type {id}"), |(label, _)| label.clone())
    }

    pub fn value(&self, event_type: u32, value: u64) -> Option<&str> {
        self.tables[self.types.get(&event_type)?.1].get(&value).map(String::as_str)
    }

    pub fn function(&self, event_type: u32, value: u64) -> String {
        let Some(label) = self.value(event_type, value) else {
            return format!("{} value {value}", self.of_type(event_type));
        };
        // A long name is shortened with two dots, and then given whole in brackets.
        let whole =
            label.strip_suffix(']').and_then(|label| label.split_once(" [")).filter(|(short, _)| short.contains(".."));
        whole.map_or(label, |(_, whole)| whole).to_owned()
    }

    pub fn thread(&self, id: ThreadId) -> Option<&str> {
        self.threads.get(id.0 as usize).map(String::as_str)
    }
}
