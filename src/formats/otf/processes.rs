//! The tree of processes. In OTF any timeline is a process, and a thread is one with a parent.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::definitions::{Definitions, Process};
use crate::formats::export::marks::site_named;
use crate::formats::hierarchy::{self, Hint, Node};
use crate::trace::{LaneSlot, NativeId, SiteId, TraceBuilder, Unit};

pub struct Processes<'a> {
    builder: &'a TraceBuilder,
    defined: &'a BTreeMap<u32, Process>,
    is_export: bool,
    /// Parents before their children, each with its parent's position and its name.
    order: Vec<(u32, Option<usize>, String)>,
    sites: FxHashMap<u32, SiteId>,
    parents: FxHashSet<u32>,
    /// Those that turned out to have no calls.
    silent: Mutex<FxHashSet<u32>>,
}

impl<'a> Processes<'a> {
    /// `listed` are those of the master file, which need not be defined.
    pub fn new(
        &Definitions { processes: ref defined, is_export, .. }: &'a Definitions,
        listed: impl Iterator<Item = u32>,
        builder: &'a TraceBuilder,
    ) -> Self {
        let listed: FxHashSet<u32> = listed.collect();
        let all: BTreeSet<u32> = defined.keys().chain(&listed).copied().collect();
        let (mut order, mut positions) = (Vec::new(), FxHashMap::<u32, Option<usize>>::default());
        let parent_of = |id: u32| defined.get(&id)?.parent.filter(|parent| all.contains(parent));
        for &id in &all {
            // Up to the first that has been seen, which also ends a cycle.
            let is_new = |id: &u32| !positions.contains_key(id) && positions.insert(*id, None).is_none();
            let path: Vec<u32> = std::iter::successors(Some(id), |&id| parent_of(id)).take_while(is_new).collect();
            for &id in path.iter().rev() {
                let name = defined.get(&id).map_or_else(|| format!("id {id}"), |process| process.name.clone());
                order.push((id, parent_of(id).and_then(|parent| *positions.get(&parent)?), name));
                positions.insert(id, Some(order.len() - 1));
            }
        }
        let parents = order.iter().filter_map(|(_, parent, _)| Some(order[(*parent)?].0)).collect();
        let sites = order.iter().map(|(id, _, name)| (*id, builder.add_site(hierarchy::unplaced(name)))).collect();
        let silent = Mutex::new(all.into_iter().filter(|id| !listed.contains(id)).collect());
        let processes = Processes { builder, defined, is_export, order, sites, parents, silent };
        processes.arrange();
        processes
    }

    pub fn site(&self, id: u32) -> Option<SiteId> {
        self.sites.get(&id).copied()
    }

    /// Only an export's names tell.
    #[cold]
    pub fn is_worker(&self, id: u32) -> bool {
        let site = self.defined.get(&id).and_then(|process| site_named(&process.name));
        site.is_some_and(|site| site.place.unit != Unit::Thread(0))
    }

    /// `file` is the one that speaks of the process.
    pub fn add_lane(&self, id: u32, file: &str) -> LaneSlot {
        if !self.defined.contains_key(&id) {
            self.builder.warn_counted(
                file,
                "processes are not in the .def files, as when one is cut; their ranks are not known",
                1,
            );
        }
        let undefined = || self.builder.add_site(hierarchy::unplaced(&format!("id {id}")));
        self.builder.add_lane_of(self.site(id).unwrap_or_else(undefined))
    }

    /// A parent without calls is only a node of the tree.
    pub fn settle(&self, id: u32, slot: LaneSlot, has_calls: bool) {
        if has_calls {
            self.silent.lock().remove(&id);
        } else if self.parents.contains(&id) && !self.builder.is_cut(slot) {
            self.silent.lock().insert(id);
            self.builder.withdraw_lane(slot);
        }
    }

    pub fn arrange(&self) {
        let silent = self.silent.lock();
        let nodes: Vec<Node> = (self.order.iter())
            .map(|(id, parent, name)| {
                let is_inner = self.parents.contains(id) && !hierarchy::names_a_thread(name);
                let is_process = parent.is_none() || is_inner || hierarchy::rank_in(name).is_some();
                let hint = match is_process {
                    _ if !self.defined.contains_key(id) => Hint::Unknown,
                    _ if self.is_export => Hint::Exported,
                    true => Hint::Process,
                    false => Hint::Thread,
                };
                Node { parent: *parent, name, id: Some(NativeId::Process(*id)), hint, has_states: !silent.contains(id) }
            })
            .collect();
        for ((id, ..), placed) in self.order.iter().zip(hierarchy::arrange(&nodes)) {
            self.builder.revise_site(self.sites[id], placed.site);
        }
    }
}
