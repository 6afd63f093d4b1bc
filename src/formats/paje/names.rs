//! What a trace has defined so far: types, their values, and containers.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::header::{Field, Fields, Kind, TypeKind};
use super::words::parse_colour;
use crate::formats::hierarchy::{self, Hint, Node};
use crate::trace::{CounterId, FunctionId, InstantName, SiteId, Time, TraceBuilder};

/// By alias or name. An alias hides a name, and a newer definition an older one.
pub struct Table<T> {
    items: Vec<T>,
    /// With whether it is an alias.
    by_reference: FxHashMap<Box<[u8]>, (u32, bool)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Novelty {
    New,
    /// It says again what is known, as each of ViTE's files may.
    Repeat,
    /// It gives a new meaning to a name or alias.
    Redefinition,
}

/// Whether `word` is known, and not also the beginning of something else that is.
pub fn is_unmistakable<'a>(word: &[u8], known: impl Iterator<Item = &'a [u8]>) -> bool {
    known.filter(|known| known.starts_with(word)).map(<[u8]>::len).max() == Some(word.len())
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { items: Vec::new(), by_reference: FxHashMap::default() }
    }
}

impl<T> Table<T> {
    #[inline(always)]
    pub fn find(&self, reference: &[u8]) -> Option<u32> {
        self.by_reference.get(reference).map(|&(index, _)| index)
    }

    pub fn is_unmistakable(&self, reference: &[u8]) -> bool {
        is_unmistakable(reference, self.by_reference.keys().map(|known| &**known))
    }

    /// `is_same` says whether an item is what `fields` define.
    fn novelty(&self, fields: &Fields, is_same: impl Fn(&T) -> bool) -> Novelty {
        match (self.find(fields.reference()), self.by_reference.get(fields[Field::Name])) {
            (Some(known), _) if is_same(&self[known]) => Novelty::Repeat,
            (None, None | Some((_, true))) => Novelty::New,
            _ => Novelty::Redefinition,
        }
    }

    pub fn add(&mut self, reference: &[u8], name: &[u8], item: T) -> u32 {
        let index = self.items.len() as u32;
        self.items.push(item);
        if !matches!(self.by_reference.get(name), Some((_, true))) {
            self.by_reference.insert(name.into(), (index, false));
        }
        self.by_reference.insert(reference.into(), (index, true));
        index
    }

    pub fn define(&mut self, fields: &Fields, item: T) -> u32 {
        self.add(fields.reference(), fields[Field::Name], item)
    }

    pub fn all(&self) -> &[T] {
        &self.items
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        &self.items[index as usize]
    }
}

impl<T> IndexMut<u32> for Table<T> {
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.items[index as usize]
    }
}

pub struct Type {
    pub name: String,
    pub kind: TypeKind,
    /// The type of the containers that have it.
    pub parent: Option<u32>,
    pub values: Table<Value>,
    /// Given at its first use, as are the meanings of values.
    pub counter: Option<CounterId>,
}

pub struct Value {
    pub name: String,
    pub colour: Option<[u8; 3]>,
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
        Type { name: String::from_utf8_lossy(name).into_owned(), kind, parent, values: Table::default(), counter: None }
    }

    fn hint(&self) -> Hint {
        let name = self.name.to_ascii_lowercase();
        let has = |words: &[&str]| name.split(|c: char| !c.is_ascii_alphabetic()).any(|word| words.contains(&word));
        match () {
            _ if has(&["thread", "threads"]) => Hint::Thread,
            _ if has(&["worker"]) => Hint::Worker,
            _ if has(&["process", "processes", "proc", "rank", "actor", "program"]) || name == "mpi" => Hint::Process,
            _ if has(&["host", "node", "machine"]) => Hint::Host,
            _ => Hint::Unknown,
        }
    }
}

impl Value {
    pub fn new(name: &[u8], colour: Option<[u8; 3]>) -> Value {
        Value { name: String::from_utf8_lossy(name).into_owned(), colour, function: None, instant: None }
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
