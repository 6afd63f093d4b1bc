//! Finds the MPI call that a send, a receive or a collective was recorded in.

use crate::query::findings::states::{Doing, Operation, State, States};
use crate::trace::{FunctionId, Steps, Time};

/// So many segments at one instant are looked through, and so many back from an instant.
const MOST_LOOKS: usize = 64;

#[derive(Clone, Copy)]
pub struct Call {
    pub enter: Time,
    pub leave: Time,
    pub function: FunctionId,
    pub operation: Operation,
    /// Its segments.
    pub first: usize,
    pub end: usize,
}

impl Call {
    pub fn unplaced(enter: Time, leave: Time, function: FunctionId) -> Call {
        Call { enter, leave, function, operation: Operation::Other, first: 0, end: 0 }
    }
}

/// A record at the edge between two calls belongs to one of them by its kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stamp {
    /// Written as its call begins.
    Opening,
    Closing,
}

/// Cheap if each instant is near the one before.
pub struct Walker<'a> {
    steps: Steps<'a>,
    states: &'a States,
    index: usize,
    last: Option<Call>,
}

impl<'a> Walker<'a> {
    pub fn new(steps: Steps<'a>, states: &'a States) -> Self {
        Walker { steps, states, index: 0, last: None }
    }

    #[inline]
    fn doing(&self, index: usize) -> &'a Doing {
        &self.states.of[self.steps.context(&self.steps.segments[index])]
    }

    #[inline]
    pub fn call_at(&mut self, time: Time, stamp: Stamp, suits: impl Fn(Operation) -> bool) -> Option<Call> {
        if let Some(call) = self.last.filter(|call| call.enter < time && time < call.leave) {
            return suits(call.operation).then_some(call);
        }
        self.index = self.steps.count_before_near(time, self.index);
        self.steps.prefetch_after(self.index);
        let later = self.steps.segments[self.index..].iter().take(MOST_LOOKS);
        let end = self.index + later.take_while(|segment| segment.time() == time).count();
        let mut touching = (self.index.saturating_sub(1)..end).filter(|&index| {
            let doing = self.doing(index);
            doing.state == State::Mpi && suits(doing.operation)
        });
        let found = if stamp == Stamp::Opening { touching.next_back() } else { touching.next() }?;
        self.last = Some(self.call_of(found));
        self.last
    }

    /// The whole call that the segment at `index` is a part of.
    pub fn call_of(&self, index: usize) -> Call {
        let (all, doing) = (self.steps.segments, self.doing(index));
        let enters = |index: usize| self.steps.context(&all[index]) == doing.call && self.steps.begins(&all[index]);
        let goes_on_at = |index: usize| {
            !enters(index) && self.doing(index).call == doing.call && self.doing(index - 1).call == doing.call
        };
        let first = (1..=index).rfind(|&index| !goes_on_at(index)).unwrap_or(0);
        let end = (index + 1..all.len()).find(|&index| !goes_on_at(index)).unwrap_or(all.len());
        let [enter, leave] = [first, end.min(all.len() - 1)].map(|index| all[index].time());
        Call { enter, leave, function: doing.function, operation: doing.operation, first, end }
    }

    /// When a nonblocking receive was last posted after `after` and up to `until`.
    pub fn last_posting(&self, after: Time, until: Time) -> Option<Time> {
        let end = self.steps.count_before_near(until + crate::trace::Nanos(1), self.index);
        let recent = (0..end).rev().take(MOST_LOOKS).take_while(|&index| self.steps.segments[index].time() > after);
        let posting = { recent }.find(|&index| self.doing(index).operation == Operation::StartReceive)?;
        Some(self.call_of(posting).enter)
    }
}
