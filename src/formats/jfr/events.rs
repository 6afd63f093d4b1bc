//! The events of one piece of a chunk, dealt by type, thread and state.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::chunk::next_event;
use super::pools::{Pools, StackIndex};
use super::schema::{ClassId, Picker};
use crate::trace::Time;

/// async-profiler puts at most 1,000 samples of a sleeping thread into one record.
const MOST_REPEATS: u64 = 4096;

/// The types of event that are samples.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Execution,
    Wall,
    Native,
    CpuTime,
    Monitor,
    Park,
    Allocation,
    Malloc,
}

/// Each with its class, and the fields that have its thread and its amount.
const SOURCES: [(Source, &str, &str, &str); 10] = [
    (Source::Execution, "jdk.ExecutionSample", "sampledThread", ""),
    (Source::Wall, "profiler.WallClockSample", "sampledThread", "timeSpan"),
    (Source::Native, "jdk.NativeMethodSample", "sampledThread", ""),
    (Source::CpuTime, "jdk.CPUTimeSample", "eventThread", "samplingPeriod"),
    (Source::Monitor, "jdk.JavaMonitorEnter", "eventThread", "duration"),
    (Source::Park, "jdk.ThreadPark", "eventThread", "duration"),
    (Source::Allocation, "jdk.ObjectAllocationInNewTLAB", "eventThread", "tlabSize"),
    (Source::Allocation, "jdk.ObjectAllocationOutsideTLAB", "eventThread", "allocationSize"),
    (Source::Allocation, "jdk.ObjectAllocationSample", "eventThread", "weight"),
    (Source::Malloc, "profiler.Malloc", "eventThread", "size"),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupKey {
    /// These two are keys into pools.
    pub thread: u64,
    pub state: u64,
    pub source: Source,
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Sample {
    pub time: Time,
    pub stack: StackIndex,
}

#[derive(Clone, Copy)]
pub struct Extra {
    /// Nanoseconds or bytes.
    pub amount: u64,
    pub repeats: u32,
}

#[derive(Clone, Default)]
pub struct Group {
    pub samples: Vec<Sample>,
    /// One for each sample, or none at all.
    pub extras: Vec<Extra>,
}

#[derive(Default)]
pub struct Piece {
    pub groups: Vec<(GroupKey, Group)>,
    /// The type, and the place of the first field, of each event that is about the run.
    pub notes: Vec<(ClassId, u64)>,
    pub unreadable: u64,
}

pub struct Decoder<'a> {
    pools: &'a Pools<'a>,
    sources: Vec<(ClassId, Source, Picker<'a, 6>)>,
    noted: Vec<ClassId>,
}

impl<'a> Decoder<'a> {
    pub fn new(pools: &'a Pools<'a>, noted: &[&str]) -> Self {
        let schema = pools.schema;
        let source = |&(source, class, thread, amount): &(Source, &str, &str, &str)| {
            Some((
                schema.find(class)?,
                source,
                schema.picker(class, ["startTime", thread, "stackTrace", "state", amount, "samples"]),
            ))
        };
        let noted = noted.iter().filter_map(|class| schema.find(class)).collect();
        Decoder { pools, sources: SOURCES.iter().filter_map(source).collect(), noted }
    }

    /// `groups` is only room to work in. With it, the samples that are kept take no more memory than they need.
    pub fn decode(&self, bytes: Range<usize>, groups: &mut FxHashMap<GroupKey, Group>) -> Piece {
        let (mut piece, clock) = (Piece::default(), self.pools.chunk.clock());
        let mut cursor = self.pools.chunk.cursor(bytes.start as u64);
        while cursor.at < bytes.end
            && let Some((class, end)) = next_event(&mut cursor)
        {
            let mut fields = cursor;
            cursor.at = end;
            let Some(&(_, source, ref picker)) = self.sources.iter().find(|(own, ..)| own.0 == class) else {
                piece.notes.extend(self.noted.contains(&ClassId(class)).then_some((ClassId(class), fields.at as u64)));
                continue;
            };
            let mut add = || {
                let [ticks, thread, stack, state, amount, repeats] =
                    picker.read(&mut fields).filter(|_| fields.at <= end)?;
                let sample = Sample { time: clock.time(ticks)?, stack: self.pools.stack(stack) };
                let amount = match source {
                    Source::Execution | Source::Native => None,
                    Source::Wall | Source::Monitor | Source::Park => Some(clock.duration(amount)?.0),
                    _ => Some(i64::try_from(amount).ok()? as u64),
                };
                let repeats = Some(repeats.max(1)).filter(|&repeats| repeats <= MOST_REPEATS)? as u32;
                let key = GroupKey { thread, state, source };
                let group = match groups.get_mut(&key) {
                    Some(group) => group,
                    None => groups.entry(key).or_default(),
                };
                group.samples.push(sample);
                amount.into_iter().for_each(|amount| group.extras.push(Extra { amount, repeats }));
                Some(())
            };
            piece.unreadable += u64::from(add().is_none());
        }
        groups.retain(|_, group| !group.samples.is_empty());
        for (key, group) in groups {
            piece.groups.push((*key, group.clone()));
            group.samples.clear();
            group.extras.clear();
        }
        piece
    }
}
