//! Who each location is, and which process a rank of a communicator stands for.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::global::{Global, LocationKind, RankGroup};
use crate::formats::ids::IdMap;
use crate::trace::{Identity, LaneSlot, NativeId, Place, ProcessId, Site, SiteId, TraceBuilder, Unit};

pub struct Member {
    pub location: u64,
    pub slot: LaneSlot,
    pub site: SiteId,
    pub place: Place,
    /// Its rank in the world.
    pub process: ProcessId,
    pub declared_events: u64,
}

/// Announces all locations, and gives them in the order of their rows.
pub fn announce(global: &Global, builder: &TraceBuilder) -> Vec<Member> {
    let process_of = |group: u32| global.location_groups.get(&group).and_then(|group| group.owner).unwrap_or(group);
    let mut ranks = FxHashMap::<u32, u32>::default();
    for (rank, location) in (0..).zip(&global.world) {
        if let Some(location) = global.locations.get(location) {
            ranks.entry(process_of(location.group)).or_insert(rank);
        }
    }
    let mut others: Vec<u32> = global
        .locations
        .values()
        .map(|location| process_of(location.group))
        .filter(|process| !ranks.contains_key(process))
        .collect();
    others.sort_unstable();
    others.dedup();
    ranks.extend(others.into_iter().zip(global.world.len() as u32..));

    // How many threads, accelerators and metric sources each rank has so far, and how many streams each accelerator.
    let (mut counts, mut accelerators) =
        (FxHashMap::<u32, [u32; 3]>::default(), FxHashMap::<u32, (u32, u32)>::default());
    let next = |count: &mut u32| std::mem::replace(count, *count + 1);
    let mut members = Vec::new();
    for (&id, location) in &global.locations {
        let (process, name) = (process_of(location.group), global.string(location.name).to_owned());
        let rank = ranks.get(&process).copied().unwrap_or(0);
        let [threads, contexts, sources] = counts.entry(rank).or_default();
        let unit = match location.kind {
            LocationKind::Thread => Unit::Thread(next(threads)),
            LocationKind::Metrics => Unit::Other(next(sources)),
            LocationKind::Stream => {
                let (context, streams) = accelerators.entry(location.group).or_insert_with(|| (next(contexts), 0));
                Unit::Stream { context: *context, stream: next(streams) }
            }
        };
        let (place, identity) = (
            Place { rank: Some(rank), unit, node: None },
            Identity { name, caption: None, id: Some(NativeId::Location(id)) },
        );
        let site = builder.add_site(Site { place, identity: Some(Arc::new(identity)) });
        host_of(global, process).into_iter().for_each(|host| builder.set_host(site, host));
        let slot = builder.add_lane_of(site);
        if location.kind == LocationKind::Metrics {
            builder.withdraw_lane(slot);
        }
        members.push(Member {
            location: id,
            slot,
            site,
            place,
            process: ProcessId(rank),
            declared_events: location.events,
        });
    }
    members.sort_by_key(|member| member.place);
    members
}

/// The nearest node of the system tree that is a machine, or else the one that the process is in.
fn host_of(global: &Global, process: u32) -> Option<Arc<str>> {
    let own = global.location_groups.get(&process)?.tree_node;
    let upwards = std::iter::successors(Some(own), |id| Some(global.tree.get(id)?.parent)).take(16);
    let machine = upwards.filter_map(|id| global.tree.get(&id)).find(|node| global.string(node.class) == "node");
    Some(global.string(machine.or(global.tree.get(&own))?.name).into())
}

enum Communicator<'a> {
    Within(&'a RankGroup),
    /// With the members of the first group.
    Between(&'a RankGroup, &'a RankGroup, FxHashSet<u64>),
}

pub struct Communicators<'a> {
    by_id: IdMap<Communicator<'a>>,
    /// The first thread of each rank.
    main_sites: FxHashMap<ProcessId, SiteId>,
}

impl<'a> Communicators<'a> {
    pub fn new(global: &'a Global, members: &[Member]) -> Self {
        let communicator = |&(id, group, other): &(u32, u32, Option<u32>)| {
            let communicator = match (global.rank_groups.get(&group)?, other) {
                (group, None) => Communicator::Within(group),
                (group, Some(other)) => {
                    let members = if let RankGroup::Listed(members) = group { &members[..] } else { &[] };
                    Communicator::Between(group, global.rank_groups.get(&other)?, members.iter().copied().collect())
                }
            };
            Some((id.into(), communicator))
        };
        // Backwards, so that of two definitions of an id the first counts.
        let by_id = global.communicators.iter().rev().filter_map(communicator).collect();
        Communicators { by_id, main_sites: members.iter().rev().map(|member| (member.process, member.site)).collect() }
    }

    /// The process that `own` means by `rank`.
    pub fn process(&self, communicator: u32, rank: u32, own: ProcessId) -> ProcessId {
        let group = self.by_id.get(communicator.into()).map(|communicator| match communicator {
            Communicator::Between(_, other, members) if members.contains(&own.0.into()) => other,
            Communicator::Within(group) | Communicator::Between(group, ..) => group,
        });
        match group {
            Some(RankGroup::Listed(members)) => {
                members.get(rank as usize).map_or(ProcessId::UNKNOWN, |&rank| ProcessId(rank as u32))
            }
            Some(RankGroup::World) => ProcessId(rank),
            Some(RankGroup::OnlySelf) => own,
            None => ProcessId::UNKNOWN,
        }
    }

    pub fn main_site(&self, process: ProcessId) -> Option<SiteId> {
        self.main_sites.get(&process).copied()
    }
}
