//! Takes decoded parts in the order of the file: makes their definitions, and hands their records to the builder.

use std::io;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::decode::{Batch, Entry, Faults, GROUPS, LaneKey, Obstacle, Step};
use super::header::{Directive, Field, Fields, Header, Kind};
use super::links::Links;
use super::names::{Container, Names, ROOT, Type, Value};
use super::sources::FileNumber;
use super::table::Novelty;
use super::words::{Words, parse_colour};
use crate::formats::InputFile;
use crate::formats::export::marks::origin_in;
use crate::trace::{
    Envelope, EventLog, Limit, MOST_LAYERS, Message, ProcessId, StateLane, Time, TimeRange, TimeUnit, TraceBuilder,
};

/// In StarPU's traces this layer has the tasks, and the larger one the runtime's own doings.
const TASK_LAYER: &str = "Worker State";

pub struct Lane<'a> {
    pub states: StateLane<'a>,
    pub container: u32,
    /// The one that first spoke of it.
    pub file: FileNumber,
}

#[derive(Default)]
pub struct File {
    pub name: String,
    /// The one that named it.
    pub container: Option<u32>,
    /// As it is stored: its size, and how much of that has been absorbed.
    pub bytes: u64,
    pub bytes_read: u64,
    pub span: Option<TimeRange>,
    pub faults: Faults,
    pub state: FileState,
}

impl File {
    fn growth(&self) -> f64 {
        (self.bytes as f64 / self.bytes_read.max(32 << 10) as f64).max(1.0)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FileState {
    #[default]
    Whole,
    Cut,
    Missing,
}

pub struct Reader<'a> {
    pub builder: &'a TraceBuilder,
    pub unit: TimeUnit,
    pub header: Header,
    pub names: Names,
    /// Lane `n` is at `n / GROUPS` in group `n % GROUPS`.
    pub lanes: [Vec<Lane<'a>>; GROUPS],
    pub lane_count: u32,
    pub logs: FxHashMap<u32, EventLog<'a>>,
    pub links: Links,
    pub files: Vec<File>,
    /// Names of files that have not been looked for, each with the container that gave it.
    pub named_files: Vec<(String, Option<u32>)>,
    /// How many containers and lanes there were when containers last got their places.
    arranged: usize,
}

impl<'a> Reader<'a> {
    pub fn new(main: &InputFile, unit: TimeUnit, builder: &'a TraceBuilder) -> Self {
        Reader {
            builder,
            unit,
            header: Header::default(),
            names: Names::new(builder),
            lanes: std::array::from_fn(|_| Vec::new()),
            lane_count: 0,
            logs: FxHashMap::default(),
            links: Links::default(),
            files: vec![File { name: main.name.clone(), bytes: main.size(), ..File::default() }],
            named_files: Vec::new(),
            arranged: 0,
        }
    }

    /// Leaves only the batch's steps to be built.
    pub fn absorb(&mut self, file: FileNumber, batch: &mut Batch) {
        for (time, entry) in std::mem::take(&mut batch.entries) {
            self.add(file, time, entry, batch);
        }
        let mut new_lanes: Vec<(LaneKey, usize)> = batch.new_lanes.drain().collect();
        new_lanes.sort_unstable_by_key(|&(_, list)| list);
        for ((key, _), steps) in new_lanes.into_iter().zip(batch.steps.split_off(GROUPS)) {
            let lane = self.names.lane(key).unwrap_or_else(|| self.add_lane(file, key));
            batch.steps[lane as usize % GROUPS].extend(steps.into_iter().map(|step| Step { lane, ..step }));
        }
        let file = &mut self.files[file];
        file.faults.merge(std::mem::take(&mut batch.faults));
        file.span = file.span.into_iter().chain(batch.span).reduce(TimeRange::hull);
    }

    /// Reads the lines at which decoding stopped, and gives their length: a run of the header, or one redefinition.
    pub fn pass_stop(&mut self, file: FileNumber, text: &[u8]) -> usize {
        let mut words = Words::new(text);
        while !words.is_done() {
            let start = words.position();
            let first = words.next();
            words.next_line();
            let line = text[start..words.position()].trim_ascii_start();
            match line.strip_prefix(b"%") {
                Some(directive) => self.direct(file, directive),
                None if first.is_none() => {}
                None if start > 0 => return start,
                None => {
                    let mut batch = Batch::new();
                    let time = self
                        .header
                        .split_line(line)
                        .and_then(|(kind, fields)| batch.faults.time_of(kind, &fields, self.unit, line));
                    batch.entries.extend(time.map(|time| (time, Entry::Line(line, None))));
                    batch.span = time.filter(|&time| time > Time(0)).map(|time| TimeRange::new(time, time));
                    self.absorb(file, &mut batch);
                    break;
                }
            }
        }
        words.position()
    }

    fn direct(&mut self, file: FileNumber, directive: &[u8]) {
        match self.header.read_line(directive) {
            Directive::Layout => {}
            Directive::Include(name) => self.named_files.push((String::from_utf8_lossy(name).into_owned(), None)),
            Directive::Incomplete(kind, field) => {
                let cause = format!("the header defines {kind:?} records without their {field:?} field");
                self.builder.warn(&self.files[file].name, &cause);
            }
        }
    }

    /// Whether a last line without a line end was only saved so, as editors do, and cannot be part of a longer one.
    pub fn is_whole(&self, line: &[u8]) -> bool {
        let Some((kind, fields)) = self.header.split_line(line) else {
            return line.trim_ascii_start().starts_with(b"#");
        };
        let is_last = |field| fields[field].as_ptr_range().end == line.as_ptr_range().end;
        let (names, own_type) = (&self.names, self.names.types.find(fields[Field::Type]));
        let containers =
            [Field::Container, Field::End].into_iter().chain((kind == Kind::Destroy).then_some(Field::Name));
        match containers.into_iter().find(|&field| is_last(field)) {
            _ if line.last().is_some_and(|&last| last == b'"' || last.is_ascii_whitespace()) => true,
            Some(field) => names.containers.is_unmistakable(fields[field]),
            None if is_last(Field::Type) => names.types.is_unmistakable(fields[Field::Type]),
            None if is_last(Field::Key) => self.links.is_unmistakable(fields[Field::Key]),
            None => {
                is_last(Field::Value)
                    && own_type.is_some_and(|own| names.types[own].values.is_unmistakable(fields[Field::Value]))
            }
        }
    }

    fn log(&mut self, container: u32) -> &mut EventLog<'a> {
        let open = || self.builder.open_log(self.names.containers[container].site, ProcessId(container));
        self.logs.entry(container).or_insert_with(open)
    }

    fn add(&mut self, file: FileNumber, time: Time, entry: Entry, batch: &mut Batch) {
        match entry {
            Entry::State(lane, change) => _ = batch.add_step(&self.names, lane, time, change),
            Entry::Variable { container, counter, value, is_relative: false } => {
                self.log(container).set_variable(time, counter, value)
            }
            Entry::Variable { container, counter, value, .. } => {
                self.log(container).add_to_variable(time, counter, value)
            }
            Entry::Event { container, name } => self.log(container).instant(time, name),
            Entry::Link(half) => {
                let Some((start, end)) = self.links.add(time, half) else { return };
                let (bytes, tag) = (start.size.or(end.size).unwrap_or(u64::MAX), start.tag.unwrap_or(u32::MAX));
                let envelope = Envelope { bytes, tag, ..Envelope::UNKNOWN };
                let receiver = self.names.containers[end.container].site;
                self.log(start.container).message(Message { sent: start.time, received: end.time, receiver, envelope });
            }
            Entry::Line(line, place) => match (self.read_line(file, time, line), place) {
                (Ok(Some(Entry::State(_, change))), Some((list, index))) => batch.steps[list][index].change = change,
                (Ok(Some(entry)), _) => self.add(file, time, entry, batch),
                (Ok(None), _) => {}
                (Err(Obstacle::NotANumber), _) => batch.faults.unreadable.add(line),
                (Err(_), _) => batch.faults.undefined.add(line),
            },
        }
    }

    fn read_line<'t>(&mut self, file: FileNumber, time: Time, line: &'t [u8]) -> Result<Option<Entry<'t>>, Obstacle> {
        let (kind, fields) = self.header.split_line(line).ok_or(Obstacle::NotANumber)?;
        let (names, name) = (&mut self.names, fields[Field::Name]);
        let own_type = names.types.find(fields[Field::Type]);
        match kind {
            _ if names.novelty(kind, &fields) == Novelty::Repeat => {}
            Kind::DefineType(kind) => _ = names.types.define(&fields, Type::defined_by(&fields, kind, own_type)),
            Kind::DefineValue => {
                let value = Value::new(name, parse_colour(fields[Field::Colour]), fields[Field::Group]);
                names.types[own_type.ok_or(Obstacle::Undefined)?].values.define(&fields, value);
            }
            Kind::Create if names.is_alive(&fields) => {}
            Kind::Create => {
                let parent = names.containers.find(fields[Field::Container]);
                let container = Container::new(name, own_type, Some(parent.unwrap_or(ROOT)), self.builder);
                let container = names.containers.define(&fields, container);
                if !matches!(fields[Field::FileName], b"" | b"0") {
                    self.named_files
                        .push((String::from_utf8_lossy(fields[Field::FileName]).into_owned(), Some(container)));
                }
                if parent.is_none() {
                    self.files[file].faults.orphans.add(line);
                }
            }
            Kind::Destroy => {
                let container = names.containers.find(name).ok_or(Obstacle::Undefined)?;
                names.containers[container].destroyed.get_or_insert(time);
            }
            _ => return self.resolve_anew(kind, &fields),
        }
        Ok(None)
    }

    /// Makes the function, instant or counter that a record is the first to use.
    fn resolve_anew<'t>(&mut self, kind: Kind, fields: &Fields<'t>) -> Result<Option<Entry<'t>>, Obstacle> {
        loop {
            match self.names.resolve(kind, fields) {
                Err(Obstacle::NewValue { own_type, lane }) => {
                    let (values, reference) = (&mut self.names.types[own_type].values, fields[Field::Value]);
                    let value = values
                        .find(reference)
                        .unwrap_or_else(|| values.add(reference, reference, Value::new(reference, None, b"")));
                    let (value, tables) = (&mut values[value], &mut *self.builder.tables());
                    if lane.is_none() {
                        value.instant = Some(tables.intern_instant(&value.name));
                        continue;
                    }
                    let function = tables.functions().intern(&value.name, origin_in(&value.group).0);
                    value.colour.into_iter().for_each(|colour| tables.functions().suggest_colour(function, colour));
                    value.function = Some(function);
                }
                Err(Obstacle::NewVariable { own_type }) => {
                    let variable = &mut self.names.types[own_type];
                    variable.counter = Some(
                        self.builder.tables().intern_counter(&variable.name, &variable.unit, variable.counter_kind),
                    );
                }
                outcome => return outcome.map(Some),
            }
        }
    }

    pub fn add_lane(&mut self, file: FileNumber, (container, state_type): LaneKey) -> u32 {
        let name = &self.names.types[state_type].name;
        let layer = self.builder.layer(name);
        if name == TASK_LAYER {
            self.builder.prefer_layer(layer);
        }
        let states = self.builder.build_states(self.builder.add_lane_in(self.names.containers[container].site, layer));
        self.lanes[self.lane_count as usize % GROUPS].push(Lane { states, container, file });
        self.names.containers[container].lanes.push((state_type, self.lane_count));
        // Types that share a name share a layer too, and yet each is one more to search through.
        if self.names.containers[container].lanes.len() > MOST_LAYERS {
            self.builder.refuse(Limit::Layers);
        }
        self.lane_count += 1;
        self.lane_count - 1
    }

    /// Builds the lanes on all cores.
    pub fn build(&mut self, batches: &[Vec<Vec<Step>>]) -> io::Result<()> {
        let size = self.names.containers.all().len() + self.lane_count as usize;
        if size > self.arranged + self.arranged / 16 {
            self.names.arrange(self.builder);
            self.arranged = size;
        }
        let (builder, files) = (self.builder, &self.files);
        self.lanes.par_iter_mut().enumerate().try_for_each(|(group, lanes)| {
            builder.with_call_cache(|cache| {
                for batch in batches {
                    for &Step { time, lane, change } in &batch[group] {
                        lanes[lane as usize / GROUPS].states.change(time, change, cache);
                    }
                }
            });
            lanes.iter_mut().try_for_each(|lane| lane.states.publish(files[lane.file].growth()))
        })?;
        self.logs.values_mut().try_for_each(EventLog::end_block)
    }
}
