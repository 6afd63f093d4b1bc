//! How much a trace may hold. Each limit is far above real use, and keeps a damaged file from costing any amount of
//! time or memory.

use indicatif::HumanCount;

use super::TraceBuilder;

const MOST_LANES: usize = 5_000_000;
/// Layers are looked for one by one.
pub const MOST_LAYERS: usize = 1000;
pub(super) const MOST_DEPTH: usize = 1_000_000;
const MOST_NAME_BYTES: usize = 1_000_000;
/// These two are for records that stand for many, so that a small file could fill any memory.
pub const MOST_REPEATED_SAMPLES: u64 = 10_000_000;
pub const MOST_SHARED_METADATA: u64 = 200_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("it has over {} lanes or containers; record fewer threads or metrics", HumanCount(MOST_LANES as u64))]
    Lanes,
    #[error("it has over {} layers; record fewer types of state", HumanCount(MOST_LAYERS as u64))]
    Layers,
    #[error("its calls are over {} deep; see that each is also recorded as left", HumanCount(MOST_DEPTH as u64))]
    Depth,
    #[error("a name in it is over {} bytes long; shorten it, or see if the file is damaged", HumanCount(MOST_NAME_BYTES as u64))]
    Name,
    #[error(
        "one chunk repeats over {} samples of a thread; record with a shorter chunktime",
        HumanCount(MOST_REPEATED_SAMPLES)
    )]
    RepeatedSamples,
    #[error("its threads share over {} entries of metadata; pack it with fewer", HumanCount(MOST_SHARED_METADATA))]
    SharedMetadata,
}

impl TraceBuilder {
    /// Cancels the load, since readers already look out for that and their loops then need no other check.
    #[cold]
    pub fn refuse(&self, limit: Limit) {
        self.exceeded.get_or_init(|| limit);
        self.progress.cancel();
    }

    /// Whether a trace may have `count` lanes, or sites. If not, it is refused.
    pub fn admits_lanes(&self, count: usize) -> bool {
        if count > MOST_LANES {
            self.refuse(Limit::Lanes);
        }
        count <= MOST_LANES
    }

    /// Call it when the reader has returned, with or without an error.
    pub fn check_limits(&self) -> Result<(), Limit> {
        match self.exceeded.get() {
            Some(&limit) => Err(limit),
            None if self.is_too_deep() => Err(Limit::Depth),
            None if self.longest_name() > MOST_NAME_BYTES => Err(Limit::Name),
            None => Ok(()),
        }
    }

    /// For formats that give a whole tree, and so have no lane that would notice.
    fn is_too_deep(&self) -> bool {
        let contexts = &self.tables().contexts;
        let depths = || contexts.inherit(0u32, |outer, _, context| outer + u32::from(context.is_frame()));
        contexts.top_down().nth(MOST_DEPTH).is_some() && depths().iter().any(|(_, &depth)| depth as usize > MOST_DEPTH)
    }

    fn longest_name(&self) -> usize {
        let of_sites = self.roster.lock().sites.iter().filter_map(|site| Some(site.own_name()?.len())).max();
        let tables = self.tables();
        let functions = tables.functions.iter().map(|(_, function)| &function.name);
        let names = functions.chain(tables.counters.iter().map(|counter| &counter.name)).chain(&tables.instant_names);
        names.map(|name| name.len()).chain(of_sites).max().unwrap_or(0)
    }
}
