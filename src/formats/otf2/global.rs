//! The global definitions as the file has them. They may come in any order, and EZTrace gives some ids twice.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, UNDEFINED};

pub const MPI: u8 = 4;

pub struct Region {
    pub id: u32,
    pub name: u32,
    pub file: u32,
    pub line: u32,
    pub role: u8,
    pub paradigm: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LocationKind {
    Thread,
    Stream,
    Metrics,
}

pub struct Location {
    pub name: u32,
    pub kind: LocationKind,
    pub events: u64,
    pub group: u32,
}

pub struct LocationGroup {
    pub tree_node: u32,
    /// The process that an accelerator belongs to.
    pub owner: Option<u32>,
}

pub struct TreeNode {
    pub name: u32,
    pub class: u32,
    pub parent: u32,
}

/// What the ranks of an MPI communicator stand for.
pub enum RankGroup {
    /// The world's ranks, in this order.
    Listed(Vec<u64>),
    World,
    OnlySelf,
}

pub struct MetricMember {
    pub name: u32,
    pub mode: u8,
    pub scale: f64,
    pub unit: u32,
}

#[derive(Default)]
pub struct Global<'a> {
    /// Ticks per second, the first tick, and how many follow.
    pub clock: Option<(u64, u64, u64)>,
    pub strings: FxHashMap<u32, Cow<'a, str>>,
    pub regions: Vec<Region>,
    pub locations: BTreeMap<u64, Location>,
    pub location_groups: FxHashMap<u32, LocationGroup>,
    pub tree: FxHashMap<u32, TreeNode>,
    /// The location of each MPI rank.
    pub world: Vec<u64>,
    pub rank_groups: FxHashMap<u32, RankGroup>,
    /// Each with its group, and the other group if it joins two.
    pub communicators: Vec<(u32, u32, Option<u32>)>,
    pub metric_members: FxHashMap<u32, MetricMember>,
    pub metric_classes: FxHashMap<u32, Vec<u32>>,
    /// Each with its class.
    pub metric_instances: Vec<(u32, u32)>,
    /// Region and parent.
    pub calling_contexts: BTreeMap<u32, (u32, u32)>,
}

impl<'a> Global<'a> {
    pub fn string(&self, id: u32) -> &str {
        self.strings.get(&id).map_or("", |text| text)
    }

    /// Older versions end a record before the fields that were added later.
    pub fn add(&mut self, id: u8, mut record: Cursor<'a>) -> Option<()> {
        let r = &mut record;
        match id {
            5 => self.clock = Some((r.c64()?, r.c64()?, r.c64()?)),
            10 => self.strings.extend([(r.c32()?, r.text()?)]),
            12 => self.tree.extend([(r.c32()?, TreeNode { name: r.c32()?, class: r.c32()?, parent: r.c32()? })]),
            13 => {
                let (id, _name, kind, tree_node) = (r.c32()?, r.c32()?, r.u8()?, r.c32()?);
                let owner = r.c32().filter(|&owner| kind == 2 && owner != UNDEFINED);
                self.location_groups.insert(id, LocationGroup { tree_node, owner });
            }
            14 => {
                let (id, name) = (r.c64()?, r.c32()?);
                let kind = match r.u8()? {
                    2 => LocationKind::Stream,
                    3 => LocationKind::Metrics,
                    _ => LocationKind::Thread,
                };
                self.locations.insert(id, Location { name, kind, events: r.c64()?, group: r.c32()? });
            }
            15 => {
                let (id, name, _description, _old_type, file, line) =
                    (r.c32()?, r.c32()?, r.c32()?, r.u8()?, r.c32()?, r.c32()?);
                let (_last_line, _canonical_name, role, paradigm) =
                    (r.c32(), r.c32(), r.u8().unwrap_or(0), r.u8().unwrap_or(0));
                self.regions.push(Region { id, name, file, line, role, paradigm });
            }
            18 => self.add_group(r)?,
            19 => {
                let (id, name, _description, _kind, mode, _value_type) =
                    (r.c32()?, r.c32()?, r.c32()?, r.u8()?, r.u8()?, r.u8()?);
                let (base, exponent) = (if r.u8()? == 0 { 2f64 } else { 10.0 }, r.c64()? as i64);
                self.metric_members
                    .insert(id, MetricMember { name, mode, scale: base.powf(exponent as f64), unit: r.c32()? });
            }
            20 => self.metric_classes.extend([(r.c32()?, (0..r.u8()?).map(|_| r.c32()).collect::<Option<_>>()?)]),
            21 => self.metric_instances.push((r.c32()?, r.c32()?)),
            22 | 43 => {
                let (communicator, _name, group) = (r.c32()?, r.c32()?, r.c32()?);
                self.communicators.push((communicator, group, r.c32().filter(|_| id == 43)));
            }
            34 => {
                let (id, region, _source, parent) = (r.c32()?, r.c32()?, r.c32()?, r.c32()?);
                self.calling_contexts.insert(id, (region, parent));
            }
            _ => {}
        }
        Some(())
    }

    fn add_group(&mut self, r: &mut Cursor) -> Option<()> {
        const LOCATIONS: u8 = 4;
        const RANKS: u8 = 5;
        const SELF: u8 = 6;
        let (id, _name, old_kind) = (r.c32()?, r.c32()?, r.u8()?);
        let members: Vec<u64> = (0..r.c32()?).map(|_| r.c64()).collect::<Option<_>>()?;
        let (kind, paradigm, flags) = match old_kind {
            _ if !r.is_empty() => (r.u8()?, r.u8()?, r.c32()?),
            4 => (RANKS, MPI, 0),
            5 => (SELF, MPI, 0),
            6 => (LOCATIONS, MPI, 0),
            _ => return Some(()),
        };
        let group = match kind {
            _ if paradigm != MPI => return Some(()),
            LOCATIONS if self.world.is_empty() => {
                self.world = members;
                RankGroup::World
            }
            RANKS if flags & 1 != 0 => RankGroup::World,
            RANKS => RankGroup::Listed(members),
            SELF => RankGroup::OnlySelf,
            _ => return Some(()),
        };
        self.rank_groups.insert(id, group);
        Some(())
    }
}
