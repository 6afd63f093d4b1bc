//! What a trace has defined so far: types, their values, and containers.

use super::header::{Field, Fields, Kind, TypeKind};
use super::table::{Novelty, Table};
use super::words::parse_colour;
use crate::formats::export::marks::{PROCESS_TYPE, THREAD_TYPE};
use crate::formats::hierarchy::{self, Hint, Node};
use crate::trace::{CounterId, CounterKind, FunctionId, InstantName, SiteId, Time, TraceBuilder};

pub struct Type {
    pub name: String,
    pub kind: TypeKind,
    /// The type of the containers that have it.
    pub parent: Option<u32>,
    pub values: Table<Value>,
    /// Given at its first use, as are the meanings of values.
    pub counter: Option<CounterId>,
    pub counter_kind: CounterKind,
    pub unit: String,
}

pub struct Value {
    pub name: String,
    pub colour: Option<[u8; 3]>,
    pub group: Box<str>,
    pub function: Option<FunctionId>,
    pub instant: Option<InstantName>,
}

pub struct Container {
    pub name: String,
    pub own_type: Option<u32>,
    pub parent: Option<u32>,
    pub site: SiteId,
    pub destroyed: Option<Time>,
    /// State types, each with its lane.
    pub lanes: Vec<(u32, u32)>,
}

pub struct Names {
    pub types: Table<Type>,
    pub containers: Table<Container>,
}

pub const ROOT: u32 = 0;

impl Type {
    pub fn new(name: &[u8], kind: TypeKind, parent: Option<u32>) -> Type {
        let (name, (values, counter, unit)) = (String::from_utf8_lossy(name).into_owned(), Default::default());
        Type { name, kind, parent, values, counter, counter_kind: CounterKind::Level, unit }
    }

    pub fn defined_by(fields: &Fields, kind: TypeKind, parent: Option<u32>) -> Type {
        let counter_kind = match fields[Field::CounterKind] {
            b"Event" => CounterKind::Event,
            b"Total" => CounterKind::Total,
            _ => CounterKind::Level,
        };
        let unit = String::from_utf8_lossy(Some(fields[Field::Unit]).filter(|unit| unit != b"-").unwrap_or_default());
        Type { counter_kind, unit: unit.into_owned(), ..Type::new(fields[Field::Name], kind, parent) }
    }

    fn hint(&self) -> Hint {
        let name = self.name.to_ascii_lowercase();
        let has = |words: &[&str]| name.split(|c: char| !c.is_ascii_alphabetic()).any(|word| words.contains(&word));
        match () {
            _ if [PROCESS_TYPE, THREAD_TYPE].contains(&&*self.name) => Hint::Exported,
            _ if has(&["thread", "threads"]) => Hint::Thread,
            _ if has(&["worker"]) => Hint::Worker,
            _ if has(&["process", "processes", "proc", "rank", "actor", "program"]) || name == "mpi" => Hint::Process,
            _ if has(&["host", "node", "machine"]) => Hint::Host,
            _ => Hint::Unknown,
        }
    }
}

impl Value {
    pub fn new(name: &[u8], colour: Option<[u8; 3]>, group: &[u8]) -> Value {
        let [name, group] = [name, group].map(String::from_utf8_lossy);
        Value { name: name.into_owned(), colour, group: group.into(), function: None, instant: None }
    }
}

impl Container {
    /// It gets its place among ranks and threads from [`Names::arrange`].
    pub fn new(name: &[u8], own_type: Option<u32>, parent: Option<u32>, builder: &TraceBuilder) -> Container {
        let name = String::from_utf8_lossy(name).into_owned();
        let site = builder.add_site(hierarchy::unplaced(&name));
        Container { name, own_type, parent, site, destroyed: None, lanes: Vec::new() }
    }
}

impl Names {
    pub fn new(builder: &TraceBuilder) -> Names {
        let mut names = Names { types: Table::default(), containers: Table::default() };
        names.types.add(b"0", b"0", Type::new(b"0", TypeKind::Container, None));
        names.containers.add(b"0", b"0", Container::new(b"root", Some(ROOT), None, builder));
        names
    }

    pub fn novelty(&self, kind: Kind, fields: &Fields) -> Novelty {
        let (name, own_type) = (fields[Field::Name], self.types.find(fields[Field::Type]));
        match (kind, own_type) {
            (Kind::DefineType(kind), _) => self
                .types
                .novelty(fields, |known| (known.name.as_bytes(), known.kind, known.parent) == (name, kind, own_type)),
            (Kind::DefineValue, Some(own)) => {
                let is_same = |known: &Value| {
                    known.name.as_bytes() == name && known.colour == parse_colour(fields[Field::Colour])
                };
                self.types[own].values.novelty(fields, is_same)
            }
            // One that may yet be destroyed by a line before this can be told only once that line has been read.
            (Kind::Create, _) => self.containers.novelty(fields, |_| false),
            _ => Novelty::New,
        }
    }

    /// Whether a record creates a container that is already there.
    pub fn is_alive(&self, fields: &Fields) -> bool {
        let parent = self.containers.find(fields[Field::Container]);
        let known = self.containers.find(fields.reference()).map(|known| &self.containers[known]);
        known.is_some_and(|known| {
            known.destroyed.is_none() && known.parent == parent && known.name.as_bytes() == fields[Field::Name]
        })
    }

    pub fn arrange(&self, builder: &TraceBuilder) {
        let (hints, containers): (Vec<Hint>, _) =
            (self.types.all().iter().map(Type::hint).collect(), self.containers.all());
        let nodes: Vec<Node> = (containers.iter())
            .map(|container| Node {
                parent: container.parent.map(|parent| parent as usize),
                name: &container.name,
                id: None,
                hint: container.own_type.map_or(Hint::Unknown, |own| hints[own as usize]),
                has_states: !container.lanes.is_empty(),
            })
            .collect();
        for (container, placed) in containers.iter().zip(hierarchy::arrange(&nodes)) {
            builder.revise_site(container.site, placed.site);
            placed.host.into_iter().for_each(|host| builder.set_host(container.site, nodes[host].name.into()));
        }
    }

    /// For each container, what `own` gives for it, combined with what its parent got.
    pub fn inherit<T: Copy>(&self, own: impl Fn(u32, Option<T>) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.containers.all().len());
        for (index, container) in (0..).zip(self.containers.all()) {
            values.push(own(index, container.parent.map(|parent| values[parent as usize])));
        }
        values
    }
}
