//! Interned functions and the groups that they belong to.

use std::ops::Index;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::classify::{Origin, classify};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
pub struct GroupId(u32);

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
    functions: Vec<Function>,
    #[serde(skip)]
    by_name: FxHashMap<Arc<str>, FunctionId>,
    groups: Vec<Group>,
    #[serde(skip)]
    group_ids: FxHashMap<Group, GroupId>,
    #[serde(skip)]
    modules: FxHashSet<Arc<str>>,
}

impl Default for Functions {
    fn default() -> Self {
        let groups = GroupKind::ALL.map(|kind| Group { kind, name: kind.name().into() }).to_vec();
        let group_ids = groups.iter().cloned().zip((0..).map(GroupId)).collect();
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
        let by_name = functions.iter().map(|function| function.name.clone()).zip((0..).map(FunctionId)).collect();
        Functions { functions, by_name, groups, group_ids, modules: FxHashSet::default() }
    }
}

impl Functions {
    pub fn intern(&mut self, name: &str, origin: Origin) -> FunctionId {
        let known = self.by_name.get(name).copied();
        // Ranks may disagree about a function's group. The least wins, so that the order of loading does not matter.
        let settled = |id: &FunctionId| origin.group.is_none_or(|group| *group == *self.group(self[*id].group).name);
        if let Some(id) = known.filter(settled) {
            return id;
        }
        let (kind, own_group, role) = classify(name, &origin);
        let group = own_group.map_or(GroupId(kind as u32), |name| self.intern_group(Group { kind, name: name.into() }));
        if let Some(id) = known {
            if self.group(group) < self.group(self[id].group) {
                let function = &mut self.functions[id.index()];
                (function.group, function.role) = (group, role);
            }
            return id;
        }
        let id = FunctionId(self.functions.len() as u32);
        let name: Arc<str> = name.into();
        self.by_name.insert(name.clone(), id);
        let module = origin.module.map(|path| self.modules.get(path).cloned().unwrap_or_else(|| path.into()));
        self.modules.extend(module.clone());
        self.functions.push(Function { name, group, role, module, source: origin.source, colour: None });
        id
    }

    /// The first colour that a function is given stays.
    pub fn suggest_colour(&mut self, id: FunctionId, colour: [u8; 3]) {
        self.functions[id.index()].colour.get_or_insert(colour);
    }

    fn intern_group(&mut self, group: Group) -> GroupId {
        *self.group_ids.entry(group).or_insert_with_key(|group| {
            self.groups.push(group.clone());
            GroupId(self.groups.len() as u32 - 1)
        })
    }

    pub fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.0 as usize]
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
