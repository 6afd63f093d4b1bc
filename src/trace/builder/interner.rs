//! Gives equal names one function. Its tables are apart from the functions, which every snapshot copies.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::trace::classify::classify;
use crate::trace::{Function, FunctionId, Functions, Group, GroupId, Origin};

#[derive(Default)]
pub(super) struct KnownNames {
    /// Each with a hash of its name, so that the table grows without reading the names again.
    functions: HashTable<(u32, FunctionId)>,
    groups: FxHashMap<Group, GroupId>,
    modules: FxHashSet<Arc<str>>,
}

pub struct Interner<'a> {
    functions: &'a mut Arc<Functions>,
    known: &'a mut KnownNames,
}

fn hash_of(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

fn widened(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl KnownNames {
    fn add(&mut self, hash: u32, id: FunctionId) {
        self.functions.insert_unique(widened(hash), (hash, id), |&(hash, _)| widened(hash));
    }
}

impl<'a> Interner<'a> {
    pub(super) fn new(functions: &'a mut Arc<Functions>, known: &'a mut KnownNames) -> Self {
        if known.groups.is_empty() {
            known.groups.extend(functions.groups.iter().cloned().zip((0..).map(GroupId)));
            functions.iter().for_each(|(id, function)| known.add(hash_of(&function.name), id));
        }
        Interner { functions, known }
    }

    fn changed(&mut self) -> &mut Functions {
        let functions = Arc::make_mut(self.functions);
        functions.order = Default::default();
        functions
    }

    pub fn intern(&mut self, name: &str, origin: Origin) -> FunctionId {
        let (hash, all) = (hash_of(name), &**self.functions);
        let is_it = |&(own, id): &(u32, FunctionId)| own == hash && *all[id].name == *name;
        let known = self.known.functions.find(widened(hash), is_it).map(|&(_, id)| id);
        // Ranks may disagree about a function's group. The least wins, so that the order of loading does not matter.
        let settled = |id: &FunctionId| origin.group.is_none_or(|group| *group == *all.group(all[*id].group).name);
        if let Some(id) = known.filter(settled) {
            return id;
        }
        let (kind, own_group, role) = classify(name, &origin);
        let group = own_group.map_or(GroupId(kind as u32), |name| self.intern_group(Group { kind, name: name.into() }));
        if let Some(id) = known {
            if self.functions.group(group) < self.functions.group(self.functions[id].group) {
                let function = &mut self.changed().functions[id.index()];
                (function.group, function.role) = (group, role);
            }
            return id;
        }
        let id = FunctionId(self.functions.count() as u32);
        self.known.add(hash, id);
        let module = origin.module.map(|path| self.known.modules.get(path).cloned().unwrap_or_else(|| path.into()));
        self.known.modules.extend(module.clone());
        let function = Function { name: name.into(), group, role, module, source: origin.source, colour: None };
        self.changed().functions.push(function);
        id
    }

    /// For formats in which a function has several groups. It keeps the one that gives it its hue.
    pub fn add_to_group(&mut self, id: FunctionId, group: &str) {
        if *self.functions.group(self.functions[id].group).name != *group {
            self.changed().further_groups.insert((id, group.into()));
        }
    }

    /// The first colour that a function is given stays.
    pub fn suggest_colour(&mut self, id: FunctionId, colour: [u8; 3]) {
        self.changed().functions[id.index()].colour.get_or_insert(colour);
    }

    fn intern_group(&mut self, group: Group) -> GroupId {
        *self.known.groups.entry(group).or_insert_with_key(|group| {
            let groups = &mut Arc::make_mut(self.functions).groups;
            groups.push(group.clone());
            GroupId(groups.len() as u32 - 1)
        })
    }
}
