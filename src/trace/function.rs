//! Interned functions and the groups that they belong to.

use std::collections::BTreeSet;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    zerocopy::FromBytes,
    zerocopy::IntoBytes,
    zerocopy::Immutable,
    zerocopy::KnownLayout,
)]
#[repr(transparent)]
pub struct FunctionId(pub(super) u32);

impl FunctionId {
    /// What a lane does in context 0.
    pub const NOTHING: FunctionId = FunctionId(0);
    /// Stands in for a context id that the trace does not define.
    pub const UNKNOWN: FunctionId = FunctionId(1);
    /// Takes the time of hidden frames that have no caller left.
    pub const HIDDEN: FunctionId = FunctionId(2);

    /// Whether it is one of the trace's own.
    pub fn is_real(self) -> bool {
        self > FunctionId::HIDDEN
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GroupId(pub(super) u32);

/// Decides a function's hue. The order is the one in which shares are stacked in a lane, from the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum GroupKind {
    Idle,
    Mpi,
    OpenMp,
    Gpu,
    Io,
    System,
    User,
}

impl GroupKind {
    pub const ALL: [GroupKind; 7] =
        [Self::Idle, Self::Mpi, Self::OpenMp, Self::Gpu, Self::Io, Self::System, Self::User];

    pub fn name(self) -> &'static str {
        ["idle", "MPI", "OpenMP", "GPU", "I/O", "system", "user"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Group {
    pub kind: GroupKind,
    /// The trace's own name for the group, or else the kind's.
    pub name: Arc<str>,
}

/// What a frame says about the frames below it, which decides the `auto` level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// The program's own code.
    Program,
    /// Inlined code of unknown origin: part of whatever it was inlined into.
    Inlined,
    /// A library that may call the program back, as the OpenMP runtime does.
    Library,
    /// A library that does not: whatever it calls is its own business, however that is named.
    Opaque,
    /// Put there on purpose, by instrumentation or as a tracer's placeholder, and so always worth showing.
    Marker,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceLocation {
    pub file: Arc<str>,
    /// Counts from 1; 0 is unknown.
    pub line: u32,
}

/// Such as `solver.c:12`, without the file's folder.
impl std::fmt::Display for SourceLocation {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = self.file.rsplit(['/', '\\']).next().unwrap_or_default();
        if self.line == 0 { write!(out, "{name}") } else { write!(out, "{name}:{}", self.line) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: Arc<str>,
    pub group: GroupId,
    pub role: Role,
    /// The path of its executable or library.
    pub module: Option<Arc<str>>,
    pub source: Option<SourceLocation>,
    /// The one that the trace gives it, in sRGB.
    pub colour: Option<[u8; 3]>,
}

/// Equal names are one function. Ids depend on the order of loading, so nothing that is shown may depend on them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Functions {
    pub(super) functions: Vec<Function>,
    pub(super) groups: Vec<Group>,
    pub(super) further_groups: BTreeSet<(FunctionId, Arc<str>)>,
    pub(super) order: Order,
}

/// Worked out at its first use. The index has it if it had been by then.
#[derive(Clone, Default)]
pub(super) struct Order(OnceLock<Vec<FunctionId>>);

impl Serialize for Order {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.get().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Order {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Order, D::Error> {
        Ok(Order(Option::<Vec<FunctionId>>::deserialize(deserializer)?.map_or_else(OnceLock::new, OnceLock::from)))
    }
}

impl Default for Functions {
    fn default() -> Self {
        let groups = GroupKind::ALL.map(|kind| Group { kind, name: kind.name().into() }).to_vec();
        let built_in = |name: &str, kind: GroupKind| Function {
            name: name.into(),
            group: GroupId(kind as u32),
            role: Role::Marker,
            module: None,
            source: None,
            colour: None,
        };
        let functions = vec![
            built_in("<no activity>", GroupKind::Idle),
            built_in("<unknown context>", GroupKind::System),
            built_in("<hidden frames>", GroupKind::System),
        ];
        Functions { functions, groups, further_groups: BTreeSet::new(), order: Order::default() }
    }
}

impl Functions {
    /// By group, and then by name.
    pub fn in_order(&self) -> &[FunctionId] {
        if let Some(order) = self.order.0.get() {
            return order;
        }
        let mut groups: Vec<&Group> = self.groups.iter().collect();
        groups.sort_unstable();
        let ranks: Vec<usize> = self.groups.iter().map(|own| groups.partition_point(|group| *group < own)).collect();
        // Most comparisons then need not fetch the names.
        let key = |(id, function): (FunctionId, &Function)| {
            let mut start = [0; 16];
            start.iter_mut().zip(function.name.bytes()).for_each(|(place, byte)| *place = byte);
            let start = u128::from_be_bytes(start);
            ((ranks[function.group.0 as usize] as u32, (start >> 64) as u64, start as u64), id)
        };
        let mut keyed: Vec<_> = self.iter().map(key).collect();
        // Not inside the cell: a thread that waits for the sort may take up other work that needs the order.
        keyed.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| self[a.1].name.cmp(&self[b.1].name)));
        self.order.0.get_or_init(|| keyed.into_iter().map(|(_, id)| id).collect())
    }

    pub fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.0 as usize]
    }

    /// Each function with the name of its own group, and then with those of any others that it is in.
    pub fn memberships(&self) -> impl Iterator<Item = (FunctionId, &Arc<str>)> {
        let own = self.iter().map(|(id, function)| (id, &self.group(function.group).name));
        own.chain(self.further_groups.iter().map(|(id, group)| (*id, group)))
    }

    pub fn kind(&self, id: FunctionId) -> GroupKind {
        self.group(self[id].group).kind
    }

    pub fn count(&self) -> usize {
        self.functions.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        (0..).map(FunctionId).zip(&self.functions)
    }
}

impl Index<FunctionId> for Functions {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }
}
