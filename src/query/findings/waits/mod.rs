//! Every wait of a run, with the lane that ended it and what had held that lane up.
//!
//! They are found once, whatever the scope. Each stage writes plain records to a [`Spill`] and sorts them there, so
//! memory does not grow with the trace.

mod barriers;
mod calls;
pub mod charges;
mod claims;
mod collectives;
mod delay;
mod messages;
mod painted;
pub mod path;
pub mod summary;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Halt;
use super::cast::by_rank;
use super::states::States;
use crate::trace::{
    Activity, ContextTable, FunctionId, LaneId, Nanos, Progress, Recording, Scratch, SiteId, Spill, Spilled, Time,
    TimeRange, Trace,
};
use delay::Delay;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitKind {
    LateSender,
    LateReceiver,
    WaitAtBarrier,
    WaitAtCollective,
    LateBroadcast,
    EarlyReduce,
    WaitAtThreadBarrier,
}

impl WaitKind {
    pub const ALL: [WaitKind; 7] = [
        WaitKind::LateSender,
        WaitKind::LateReceiver,
        WaitKind::WaitAtBarrier,
        WaitKind::WaitAtCollective,
        WaitKind::LateBroadcast,
        WaitKind::EarlyReduce,
        WaitKind::WaitAtThreadBarrier,
    ];

    pub fn name(self) -> &'static str {
        match self {
            WaitKind::LateSender => "late sender",
            WaitKind::LateReceiver => "late receiver",
            WaitKind::WaitAtBarrier => "wait at barrier",
            WaitKind::WaitAtCollective => "wait at collective",
            WaitKind::LateBroadcast => "late broadcast",
            WaitKind::EarlyReduce => "early reduce",
            WaitKind::WaitAtThreadBarrier => "wait at thread barrier",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            WaitKind::LateSender => "A receive waits until the message is sent",
            WaitKind::LateReceiver => "A blocking send waits until the receive is posted",
            WaitKind::WaitAtBarrier => "A rank waits in a barrier or MPI_Finalize until the last one comes",
            WaitKind::WaitAtCollective => "A rank waits in an all-to-all collective or a scan until the last one comes",
            WaitKind::LateBroadcast => "A rank waits in a broadcast or scatter until the root comes",
            WaitKind::EarlyReduce => "The root waits in a reduction or gather until the first sender comes",
            WaitKind::WaitAtThreadBarrier => "A thread waits until the last of its team comes",
        }
    }

    pub fn is_in_mpi(self) -> bool {
        self != WaitKind::WaitAtThreadBarrier
    }
}

/// A wait as the trace shows it.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Claim {
    begin: Time,
    end: Time,
    /// When the two lanes were last in step, on the one that waits and on the other.
    own_since: Time,
    since: Time,
    lane: LaneId,
    cause: LaneId,
    call: FunctionId,
    /// As that of a [`Wait`].
    kind: u32,
}

impl Claim {
    /// `None` if the call need not wait. Each pair has the lane that waits first.
    fn new(
        kind: u32,
        call: calls::Call,
        until: Time,
        [lane, cause]: [LaneId; 2],
        [own_since, since]: [Time; 2],
    ) -> Option<Claim> {
        let (begin, end) = (call.enter, until.min(call.leave));
        (begin < end).then_some(Claim { begin, end, own_since, since, lane, cause, call: call.function, kind })
    }
}

/// On one lane they never overlap.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Wait {
    begin: Time,
    end: Time,
    /// The delay built up on `cause` between this and `end`.
    since: Time,
    lane: LaneId,
    cause: LaneId,
    call: FunctionId,
    /// A [`WaitKind`], or [`Wait::UNCOUNTED`].
    kind: u32,
    delay: Delay,
}

impl Wait {
    /// No waiting by the definitions, but delays and the critical path pass through it: the instant at which a worker
    /// gets work from its main thread, or a root's time from the first sender to the last.
    const UNCOUNTED: u32 = u32::MAX;

    fn kind(&self) -> Option<WaitKind> {
        WaitKind::ALL.get(self.kind as usize).copied()
    }

    fn time(&self) -> TimeRange {
        TimeRange::new(self.begin, self.end)
    }
}

pub struct Waits {
    pub(super) states: States,
    /// By their ends, and each after the wait that it follows from.
    all: Spilled<Wait>,
    longest: Nanos,
    /// By function: whether its calls have partners, and so their waiting is measured.
    is_matched: Vec<bool>,
    /// Messages and collectives that end before they begin elsewhere.
    pub(super) disagreements: u64,
    path: Option<Spilled<path::Leg>>,
}

/// What the stages share.
struct Search<'a> {
    trace: &'a Trace,
    states: &'a States,
    slots: ContextTable<u32>,
    /// The CPU lanes of the default layer, rank by rank.
    ranks: Vec<&'a [LaneId]>,
    /// By site: its lane, or else its rank's main thread.
    lanes: Vec<Option<LaneId>>,
    scratch: &'a Scratch,
    progress: &'a Progress,
    claims: Spill<'a, Claim>,
    waits: Spill<'a, Wait>,
    is_matched: Vec<AtomicBool>,
    disagreements: AtomicU64,
}

impl Search<'_> {
    fn lane_of(&self, site: SiteId) -> Option<LaneId> {
        *self.lanes.get(site.index())?
    }

    #[inline]
    fn note_match(&self, call: FunctionId) {
        // Writing each time would pass the cache line from core to core.
        if !self.is_matched[call.index()].load(Relaxed) {
            self.is_matched[call.index()].store(true, Relaxed);
        }
    }
}

impl Waits {
    pub fn find(trace: &Trace, scratch: &Scratch, progress: &Progress) -> Result<Waits, Halt> {
        let (table, states) = (&*trace.lanes, States::new(trace));
        let threads = table.iter().filter(|(_, lane)| {
            trace.recording == Recording::Calls
                && lane.layer == table.default_layer
                && lane.activity == Activity::Active
                && !lane.place.unit.is_gpu()
        });
        let threads: Vec<LaneId> = threads.map(|(id, _)| id).collect();
        let ranks: Vec<&[LaneId]> = by_rank(table, &threads).collect();
        let mains: FxHashMap<u32, LaneId> =
            ranks.iter().filter_map(|rank| Some((table[rank[0]].place.rank?, rank[0]))).collect();
        let main_of = |place: crate::trace::Place| mains.get(&place.rank?).copied().filter(|_| !place.unit.is_gpu());
        let mut lanes: Vec<Option<LaneId>> = table.sites().map(|(_, site)| main_of(site.place)).collect();
        threads.iter().for_each(|&lane| lanes[table[lane].site.index()] = Some(lane));
        let mut search = Search {
            trace,
            states: &states,
            slots: delay::slots(&states),
            ranks,
            lanes,
            scratch,
            progress,
            claims: Spill::new(scratch),
            waits: Spill::new(scratch),
            is_matched: trace.functions.iter().map(|_| AtomicBool::new(false)).collect(),
            disagreements: AtomicU64::new(0),
        };
        search.claim_messages()?;
        search.claim_collectives()?;
        let mut claims = std::mem::replace(&mut search.claims, Spill::new(scratch)).finish()?;
        search.settle(&mut claims)?;
        drop(claims);
        search.match_barriers()?;

        let is_matched: Vec<bool> = search.is_matched.into_iter().map(AtomicBool::into_inner).collect();
        let (disagreements, mut all) = (search.disagreements.into_inner(), search.waits.finish()?);
        all.par_sort_unstable_by_key(|wait| (wait.end, wait.lane, wait.kind));
        all.par_chunk_by_mut(|a, b| a.end == b.end).for_each(put_causes_first);
        progress.check()?;
        let longest = all.iter().map(|wait| wait.time().duration()).max().unwrap_or_default();
        let is_known = is_matched.contains(&true) || threads.len() == 1;
        let path = is_known.then(|| path::follow(trace, &states, &threads, &all, scratch)).transpose()?;
        Ok(Waits { states, all, longest, is_matched, disagreements, path })
    }

    /// All that begin before `time`, and some that do not.
    fn begun_by(&self, time: Time) -> &[Wait] {
        &self.all[..self.all.partition_point(|wait| wait.end < time + self.longest)]
    }

    pub(super) fn is_measured(&self, call: FunctionId) -> bool {
        self.is_matched[call.index()]
    }
}

/// For waits that end at one instant, as whole chains do under a coarse clock. They come sorted by lane.
fn put_causes_first(waits: &mut [Wait]) {
    let position = |waits: &[Wait], lane| waits.binary_search_by_key(&lane, |wait| wait.lane).ok();
    if waits.iter().all(|wait| wait.cause == waits[0].cause) {
        return;
    }
    let (mut order, mut is_placed) = (Vec::with_capacity(waits.len()), vec![false; waits.len()]);
    for first in 0..waits.len() {
        let (start, mut next) = (order.len(), Some(first));
        while let Some(index) = next.filter(|&index| !std::mem::replace(&mut is_placed[index], true)) {
            order.push(waits[index]);
            next = position(waits, waits[index].cause);
        }
        order[start..].reverse();
    }
    waits.copy_from_slice(&order);
}
