//! Decodes a part of a file against what has been defined before, and so beside other parts. A line that needs more
//! than that is set aside for [`Reader`](super::reader::Reader), which takes the parts in order.

use rustc_hash::FxHashMap;

use super::header::{Field, Fields, Header, Kind};
use super::names::Names;
use super::table::Novelty;
use super::words::{BadTime, Words, parse_number, parse_time};
use crate::formats::files::LineFaults;
use crate::trace::{CounterId, InstantName, StateChange, Time, TimeRange, TimeUnit};

/// Lanes are dealt into this many groups, which are built side by side.
pub const GROUPS: usize = 64;

#[derive(Clone, Copy)]
pub struct Step {
    pub time: Time,
    pub lane: u32,
    pub change: StateChange,
}

/// A container and a state type.
pub type LaneKey = (u32, u32);
/// Which of a batch's lists of steps, and where in it.
pub type Position = (usize, usize);

#[derive(Clone, Copy)]
pub struct LinkEnd<'a> {
    pub is_start: bool,
    /// The link's type and container, and its key.
    pub link: (u32, u32, &'a [u8]),
    pub container: u32,
    pub size: Option<u64>,
    pub tag: Option<u32>,
}

pub enum Entry<'a> {
    State(LaneKey, StateChange),
    Variable {
        container: u32,
        counter: CounterId,
        value: f64,
        is_relative: bool,
    },
    Event {
        container: u32,
        name: InstantName,
    },
    Link(LinkEnd<'a>),
    /// The text from the start of a line that defines something or is the first to use it. If its lane is known, it
    /// has a place among that lane's steps.
    Line(&'a [u8], Option<Position>),
}

/// What keeps a record from being decoded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Undefined,
    NotANumber,
    NewValue { own_type: u32, lane: Option<LaneKey> },
    NewVariable { own_type: u32 },
}

#[derive(Default)]
pub struct Faults {
    pub unreadable: LineFaults,
    pub undefined: LineFaults,
    pub orphans: LineFaults,
    pub negative: LineFaults,
    pub too_late: LineFaults,
}

pub struct Batch<'a> {
    /// A list for each group, and then one for each of the new lanes, whose steps lack their lane's number.
    pub steps: Vec<Vec<Step>>,
    /// Each with its list.
    pub new_lanes: FxHashMap<LaneKey, usize>,
    pub entries: Vec<(Time, Entry<'a>)>,
    pub span: Option<TimeRange>,
    pub faults: Faults,
    /// Where the line begins that changes the meaning of later ones, and at which decoding stopped.
    pub stop: Option<usize>,
}

impl Faults {
    pub fn merge(&mut self, later: Faults) {
        self.unreadable.merge(later.unreadable);
        self.undefined.merge(later.undefined);
        self.orphans.merge(later.orphans);
        self.negative.merge(later.negative);
        self.too_late.merge(later.too_late);
    }

    /// `None` if the line is to be left out.
    #[inline(always)]
    pub fn time_of(&mut self, kind: Kind, fields: &Fields, unit: TimeUnit, line: &[u8]) -> Option<Time> {
        match if kind.is_timed() { parse_time(fields[Field::Time], unit) } else { Ok(Time(0)) } {
            Ok(time) => return Some(time),
            Err(BadTime::Malformed) => self.unreadable.add(line),
            Err(BadTime::TooLate) => self.too_late.add(line),
            Err(BadTime::Negative) => {
                self.negative.add(line);
                return Some(Time(0));
            }
        }
        None
    }
}

impl Batch<'_> {
    pub fn new() -> Self {
        let (new_lanes, entries, span, faults, stop) = Default::default();
        Batch { steps: vec![Vec::new(); GROUPS], new_lanes, entries, span, faults, stop }
    }

    #[inline(always)]
    pub fn add_step(&mut self, names: &Names, key: LaneKey, time: Time, change: StateChange) -> Position {
        let lane = names.lane(key);
        let list = lane.map_or_else(|| self.list_for_new(key), |lane| lane as usize % GROUPS);
        self.steps[list].push(Step { time, lane: lane.unwrap_or(0), change });
        (list, self.steps[list].len() - 1)
    }

    #[inline(never)]
    fn list_for_new(&mut self, key: LaneKey) -> usize {
        *self.new_lanes.entry(key).or_insert_with(|| {
            self.steps.push(Vec::new());
            self.steps.len() - 1
        })
    }
}

impl Names {
    #[inline(always)]
    pub fn lane(&self, (container, state_type): LaneKey) -> Option<u32> {
        self.containers[container].lanes.iter().find(|(own, _)| *own == state_type).map(|&(_, lane)| lane)
    }

    /// For a record that defines nothing.
    #[inline(always)]
    pub fn resolve<'a>(&self, kind: Kind, fields: &Fields<'a>) -> Result<Entry<'a>, Obstacle> {
        let own_type = self.types.find(fields[Field::Type]).ok_or(Obstacle::Undefined)?;
        let container = self.containers.find(fields[Field::Container]).ok_or(Obstacle::Undefined)?;
        let values = &self.types[own_type].values;
        match kind {
            Kind::SetState | Kind::PushState | Kind::PopState | Kind::ResetState => {
                let lane = (container, own_type);
                let change = match kind {
                    Kind::PopState => StateChange::POP,
                    Kind::ResetState => StateChange::RESET,
                    _ => match values.find(fields[Field::Value]).and_then(|value| values[value].function) {
                        Some(function) if kind == Kind::PushState => StateChange::push(function),
                        Some(function) => StateChange::set(function),
                        None => return Err(Obstacle::NewValue { own_type, lane: Some(lane) }),
                    },
                };
                Ok(Entry::State(lane, change))
            }
            Kind::Event => {
                let name = values
                    .find(fields[Field::Value])
                    .and_then(|value| values[value].instant)
                    .ok_or(Obstacle::NewValue { own_type, lane: None })?;
                Ok(Entry::Event { container, name })
            }
            Kind::StartLink | Kind::EndLink => Ok(Entry::Link(LinkEnd {
                is_start: kind == Kind::StartLink,
                link: (own_type, container, fields[Field::Key]),
                container: self.containers.find(fields[Field::End]).ok_or(Obstacle::Undefined)?,
                size: count_in(fields[Field::Size]).map(|size| size as u64),
                tag: count_in(fields[Field::Tag]).map(|tag| tag as u32),
            })),
            _ => {
                let value =
                    parse_number(fields[Field::Value]).filter(|value| value.is_finite()).ok_or(Obstacle::NotANumber)?;
                let counter = self.types[own_type].counter.ok_or(Obstacle::NewVariable { own_type })?;
                let value = if kind == Kind::SubVariable { -value } else { value };
                Ok(Entry::Variable { container, counter, value, is_relative: kind != Kind::SetVariable })
            }
        }
    }
}

/// `None` for a field that is missing or below 0.
#[inline(always)]
fn count_in(field: &[u8]) -> Option<f64> {
    Some(field).filter(|field| !field.is_empty()).and_then(parse_number).filter(|count| *count >= 0.0)
}

pub fn decode<'a>(text: &'a [u8], header: &Header, names: &Names, unit: TimeUnit) -> Batch<'a> {
    let (mut batch, mut words, mut fields) = (Batch::new(), Words::new(text), Fields::default());
    let (mut earliest, mut latest) = (Time(u64::MAX), Time(0));
    while !words.is_done() {
        let start = words.position();
        let line = &text[start..];
        let record = words.next().map(|id| (id, header.split(id, &mut words, &mut fields)));
        words.next_line();
        let kind = match record {
            None | Some((_, Some(Kind::Ignored))) => continue,
            Some((_, Some(kind))) => kind,
            Some(([b'%', ..], None)) => {
                batch.stop = Some(start);
                break;
            }
            Some((_, None)) => {
                batch.faults.unreadable.add(line);
                continue;
            }
        };
        let defines = matches!(kind, Kind::DefineType(_) | Kind::DefineValue | Kind::Create | Kind::Destroy);
        if defines && names.novelty(kind, &fields) == Novelty::Redefinition {
            batch.stop = Some(start);
            break;
        }
        let Some(time) = batch.faults.time_of(kind, &fields, unit, line) else { continue };
        if kind.is_timed() {
            (earliest, latest) = (earliest.min(time), latest.max(time));
        }
        match if defines { Err(Obstacle::Undefined) } else { names.resolve(kind, &fields) } {
            Ok(Entry::State(lane, change)) => _ = batch.add_step(names, lane, time, change),
            Ok(entry) => batch.entries.push((time, entry)),
            Err(Obstacle::NewValue { lane: Some(lane), .. }) => {
                // It holds the place until the value has been given a function.
                let place = batch.add_step(names, lane, time, StateChange::POP);
                batch.entries.push((time, Entry::Line(line, Some(place))));
            }
            Err(_) => batch.entries.push((time, Entry::Line(line, None))),
        }
    }
    batch.span = (earliest <= latest).then_some(TimeRange::new(earliest, latest));
    batch
}
