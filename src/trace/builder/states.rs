//! Lanes of states, as Paje has them: a stack that can also be replaced or emptied, by records in any order of time.

use std::io;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::store::Column;
use super::{CallCache, LaneBuilder, LaneSlot, TraceBuilder};
use crate::trace::events::record;
use crate::trace::segment::Transition;
use crate::trace::{FunctionId, Recording, Segments, Time};

/// A function under two bits that say what happens, which keeps the records of a large trace small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
pub struct StateChange(u32);

impl StateChange {
    pub const POP: StateChange = StateChange::new(Transition::Resume, FunctionId::NOTHING);
    pub const RESET: StateChange = StateChange::new(Transition::Clear, FunctionId::NOTHING);

    const fn new(transition: Transition, function: FunctionId) -> StateChange {
        StateChange(function.0 << 2 | transition as u32)
    }

    pub fn push(function: FunctionId) -> StateChange {
        StateChange::new(Transition::Enter, function)
    }

    /// Empties the stack, then pushes.
    pub fn set(function: FunctionId) -> StateChange {
        StateChange::new(Transition::Replace, function)
    }
}

record! {
    struct Deferred {
        pub time: Time,
        pub change: StateChange,
    }
}

/// Builds as records come, and keeps no copy of them: each makes one segment, from which it can be read back if a
/// later one turns out to be earlier in time.
pub struct StateLane<'a> {
    lane: LaneBuilder<'a>,
    /// All records from the first that went back in time.
    deferred: Option<Box<Column<Deferred>>>,
}

impl TraceBuilder {
    pub fn build_states(&self, slot: LaneSlot) -> StateLane<'_> {
        StateLane { lane: self.build_lane(slot, 0), deferred: None }
    }
}

impl StateLane<'_> {
    pub fn slot(&self) -> LaneSlot {
        self.lane.slot()
    }

    #[inline(always)]
    pub fn change(&mut self, time: Time, change: StateChange, cache: &mut CallCache) {
        if self.deferred.is_some() || time < self.lane.segments.last_time {
            std::hint::cold_path();
            return self.deferred.get_or_insert_default().push(Deferred { time, change });
        }
        let function = FunctionId(change.0 >> 2);
        match Transition::from_bits(change.0 as u8) {
            Transition::Enter => self.lane.enter(time, function, cache),
            Transition::Replace => self.lane.replace(time, function, cache),
            Transition::Resume => self.lane.pop(time, None),
            Transition::Clear => self.lane.clear(time),
        }
    }

    /// The whole lane is expected to be `growth` times as long as it is now.
    pub fn publish(&mut self, growth: f64) -> io::Result<()> {
        match &mut self.deferred {
            Some(deferred) => deferred.flush_if_over(4 << 10, &self.lane.trace.workspace),
            None => self.lane.publish_expecting(growth),
        }
    }

    /// States that are still open last until `end` or the lane's last record, which is no fault.
    pub fn finish(mut self, end: Option<Time>, file: &str, cache: &mut CallCache) -> io::Result<()> {
        if let Some(mut deferred) = self.deferred.take() {
            let trace = self.lane.trace;
            let built = Segments::new(self.lane.segments.publish(&trace.store)?.bytes, Recording::Calls);
            let (steps, tables) = (built.steps(), trace.tables());
            let read_back = steps.segments.iter().map(|segment| Deferred {
                time: segment.time(),
                change: StateChange::new(segment.transition(), tables.contexts.get(steps.context(segment)).function),
            });
            let mut all: Vec<Deferred> = read_back.collect();
            drop(tables);
            all.append(&mut deferred.take());
            all.sort_by_key(|record| record.time);
            self.lane = trace.build_lane(self.slot(), all.len() + 1);
            for block in all.chunks(LaneBuilder::BLOCK_RECORDS) {
                block.iter().for_each(|record| self.change(record.time, record.change, cache));
                self.lane.end_block()?;
            }
        }
        self.lane.close_at(end);
        self.lane.finish(file)
    }
}
