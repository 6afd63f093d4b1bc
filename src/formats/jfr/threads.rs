//! The threads of one JVM, each with a lane for every kind of sample that it has.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use rayon::prelude::*;

use super::events::{Extra, Group};
use super::kinds::Worth;
use crate::trace::{
    ContextId, EventLog, Identity, LayerId, Limit, MOST_REPEATED_SAMPLES, Nanos, NativeId, Place, ProcessId,
    SampleLane, Site, SiteId, Time, TimedSample, Timing, TraceBuilder, Unit, Weight,
};

/// The same in all chunks, unlike a key into a pool.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThreadId {
    System(u64),
    /// By its Java id.
    Virtual(u64),
    Unknown,
}

/// Samples of one chunk that go on one lane.
pub struct Batch<'a> {
    pub layer: LayerId,
    pub worth: Worth,
    /// By the index of a stack.
    pub contexts: &'a [ContextId],
    pub group: Group,
}

/// What a chunk has of a thread.
pub struct Sighting<'a> {
    pub name: String,
    pub java_id: Option<u64>,
    pub batches: Vec<Batch<'a>>,
}

impl Sighting<'_> {
    fn repeats(&self) -> u64 {
        self.batches.iter().flat_map(|batch| &batch.group.extras).map(|extra| u64::from(extra.repeats - 1)).sum()
    }
}

struct Thread<'a> {
    site: SiteId,
    lanes: BTreeMap<LayerId, SampleLane<'a>>,
    log: EventLog<'a>,
}

pub struct Threads<'a> {
    builder: &'a TraceBuilder,
    rank: Option<u32>,
    process: Option<u64>,
    all: BTreeMap<ThreadId, Thread<'a>>,
}

impl<'a> Threads<'a> {
    pub fn new(rank: Option<u32>, process: Option<u64>, builder: &'a TraceBuilder) -> Self {
        Threads { builder, rank, process, all: BTreeMap::new() }
    }

    fn announce(&mut self, id: ThreadId, sighting: &Sighting) {
        let (builder, number) = (self.builder, self.all.len() as u32);
        let thread = self.all.entry(id).or_insert_with(|| {
            let (system, caption) = match id {
                ThreadId::System(system) => (Some(system), format!("Thread id {system}")),
                ThreadId::Virtual(java) => (None, format!("Virtual thread {java}")),
                ThreadId::Unknown => (None, "Unknown thread".to_owned()),
            };
            let identity = Identity {
                name: sighting.name.clone(),
                caption: Some(if sighting.name.is_empty() { caption } else { sighting.name.clone() }),
                id: Some(NativeId::Java { process: self.process, system, java: sighting.java_id }),
            };
            let place = Place { rank: self.rank, unit: Unit::Thread(number), node: None };
            let site = builder.add_site(Site { place, identity: Some(Arc::new(identity)) });
            Thread { site, lanes: BTreeMap::new(), log: builder.open_log(site, ProcessId::UNKNOWN) }
        });
        for &Batch { layer, .. } in &sighting.batches {
            thread.lanes.entry(layer).or_insert_with(|| builder.build_samples(builder.add_lane_in(thread.site, layer)));
        }
    }

    /// The recording is `growth` times as long as what has then been read of it.
    pub fn add(&mut self, mut sightings: BTreeMap<ThreadId, Sighting>, growth: f64) -> io::Result<()> {
        if sightings.values().any(|sighting| sighting.repeats() > MOST_REPEATED_SAMPLES) {
            self.builder.refuse(Limit::RepeatedSamples);
            return Ok(());
        }
        sightings.iter().for_each(|(&id, sighting)| self.announce(id, sighting));
        let work: Vec<_> =
            self.all.iter_mut().filter_map(|(id, thread)| Some((thread, sightings.remove(id)?.batches))).collect();
        work.into_par_iter().try_for_each_init(Vec::new, |samples, (thread, mut batches)| {
            batches.sort_by_key(|batch| batch.layer);
            batches.chunk_by_mut(|a, b| a.layer == b.layer).try_for_each(|own| thread.add(own, samples, growth))
        })
    }

    pub fn mark_cut(&self) {
        self.all.values().flat_map(|thread| thread.lanes.values()).for_each(|lane| self.builder.mark_cut(lane.slot()));
    }

    pub fn finish(self, file: &str) -> io::Result<()> {
        self.all.into_par_iter().try_for_each(|(_, thread)| {
            thread.lanes.into_values().try_for_each(|lane| lane.finish(file))?;
            thread.log.finish()
        })
    }
}

impl Thread<'_> {
    /// `batches` are of one layer. `samples` is only room to work in.
    fn add(&mut self, batches: &mut [Batch], samples: &mut Vec<TimedSample>, growth: f64) -> io::Result<()> {
        let (layer, worth) = (batches[0].layer, batches[0].worth);
        samples.clear();
        for Batch { worth, contexts, group, .. } in batches {
            let Group { samples: own, extras } = std::mem::take(group);
            for (index, sample) in own.iter().enumerate() {
                let (time, context) = (sample.time, contexts[sample.stack.0 as usize]);
                let Extra { amount, repeats } = extras.get(index).copied().unwrap_or(Extra { amount: 0, repeats: 1 });
                let length = match *worth {
                    Worth::Period(period) => period,
                    Worth::OwnPeriod | Worth::Wait => Nanos(amount),
                    Worth::Events(_) | Worth::Bytes => {
                        let amount = if let Worth::Events(count) = *worth { count } else { amount };
                        self.log.weight(Weight { time, amount, context, layer });
                        Nanos(0)
                    }
                };
                samples.push(TimedSample { time, length, context });
                // One record stands for many samples of a sleeping thread. Newer ones say when the last was taken.
                for repeat in 1..u64::from(repeats) {
                    let step = if amount > 0 { amount / u64::from(repeats - 1) } else { length.0 };
                    let time = Time(time.0.saturating_add(step.saturating_mul(repeat)).min(i64::MAX as u64));
                    samples.push(TimedSample { time, length, context });
                }
            }
        }
        samples.sort_by_key(|sample| sample.time);
        let timing =
            if matches!(worth, Worth::Period(_) | Worth::OwnPeriod) { Timing::Periodic } else { Timing::Exact };
        self.lanes.get_mut(&layer).map_or(Ok(()), |lane| lane.add(samples, timing, growth))?;
        self.log.end_block()
    }
}
