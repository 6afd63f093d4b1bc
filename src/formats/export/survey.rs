//! Which counters and instants occur in a scope, and the levels that hold at its start. Definitions come first in most
//! formats, so this is a pass of its own.

use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::trace::{
    Cancelled, Counter, CounterId, CounterKind, CounterSample, Events, InstantName, Progress, SiteEvents, SiteId,
    TimeRange,
};

const RECORDS_BETWEEN_CHECKS: usize = 1 << 16;

/// Definitions in the order of their names, which does not depend on how the trace was loaded.
pub struct Numbered<Id, T> {
    pub all: Vec<T>,
    positions: FxHashMap<Id, usize>,
}

impl<Id: Hash + Eq + Copy, T: Ord + Copy> Numbered<Id, T> {
    fn new(definitions: impl Iterator<Item = (Id, T)>) -> Self {
        let mut distinct = Vec::from_iter(definitions.collect::<FxHashMap<Id, T>>());
        distinct.sort_unstable_by_key(|&(_, definition)| definition);
        let positions = distinct.iter().enumerate().map(|(position, &(id, _))| (id, position)).collect();
        Numbered { all: distinct.into_iter().map(|(_, definition)| definition).collect(), positions }
    }

    #[inline]
    pub fn position(&self, id: Id) -> Option<usize> {
        self.positions.get(&id).copied()
    }
}

pub fn instant_key(name: InstantName) -> u32 {
    zerocopy::transmute!(name)
}

pub struct Survey<'a> {
    pub counters: Numbered<CounterId, &'a Counter>,
    pub instants: Numbered<u32, &'a str>,
    /// The last value of each level before the scope, moved to its start.
    pub held: FxHashMap<SiteId, Vec<CounterSample>>,
}

impl<'a> Survey<'a> {
    pub fn new(events: &'a Events, sites: &[SiteId], time: TimeRange, progress: &Progress) -> Result<Self, Cancelled> {
        let levels = events.counters().filter(|(_, counter)| counter.kind == CounterKind::Level).count();
        let of_site = |(site, own): (SiteId, &SiteEvents)| {
            let held = held_levels(events, own, levels, time, progress)?;
            let (mut counters, mut instants) = (FxHashSet::default(), FxHashMap::default());
            for samples in own.samples.within(time).chunks(RECORDS_BETWEEN_CHECKS).chain([&held[..]]) {
                progress.check()?;
                samples.iter().for_each(|sample| _ = counters.insert(sample.counter));
            }
            own.instants.within(time).iter().for_each(|one| _ = instants.insert(instant_key(one.name), one.name));
            Ok((site, held, counters, instants))
        };
        let with_events = sites.par_iter().filter_map(|site| Some((*site, events.sites.get(site)?)));
        let found: Vec<_> = with_events.map(of_site).collect::<Result<_, Cancelled>>()?;
        let counters = found.iter().flat_map(|(_, _, counters, _)| counters);
        let instants = found.iter().flat_map(|(.., instants)| instants);
        Ok(Survey {
            counters: Numbered::new(counters.filter_map(|&id| Some((id, events.counter(id)?)))),
            instants: Numbered::new(instants.filter_map(|(&key, &name)| Some((key, events.instant_name(name)?)))),
            held: found.into_iter().map(|(site, held, ..)| (site, held)).filter(|(_, held)| !held.is_empty()).collect(),
        })
    }
}

/// Looks back until it has seen all `levels` that the trace has. One that is set at the very start needs no other value.
fn held_levels(
    events: &Events,
    own: &SiteEvents,
    levels: usize,
    time: TimeRange,
    progress: &Progress,
) -> Result<Vec<CounterSample>, Cancelled> {
    let (mut seen, mut held) = (FxHashSet::default(), Vec::new());
    let is_level = |id| events.counter(id).is_some_and(|counter| counter.kind == CounterKind::Level);
    for sample in own.samples[..own.samples.partition_point(|sample| { sample.time } <= time.start)].iter().rev() {
        if seen.len() == levels {
            break;
        }
        progress.check()?;
        if is_level(sample.counter) && seen.insert(sample.counter) && { sample.time } < time.start {
            held.push(CounterSample { time: time.start, ..*sample });
        }
    }
    Ok(held)
}
