//! Waits in the barriers of a rank's threads. Traces do not say which belong together: those that overlap do.

use rayon::prelude::*;

use super::delay::Inquiry;
use super::{Claim, Search, Wait, WaitKind};
use crate::query::findings::Halt;
use crate::query::findings::states::{Operation, State};
use crate::trace::{ContextId, ContextTable, FunctionId, LaneId, Segment, Steps, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Busy,
    Idle,
    InBarrier,
}

#[derive(Clone, Copy)]
struct Visit {
    /// When the thread last got work, or left a barrier.
    start: Time,
    /// After the last task that it ran in the barrier.
    enter: Time,
    leave: Time,
    /// The segment that begins at `enter`.
    index: usize,
    function: FunctionId,
}

struct Thread<'a> {
    lane: LaneId,
    steps: Steps<'a>,
    /// The first segment after `visit`.
    next: usize,
    visit: Option<Visit>,
}

/// From the starts of some work, of a pause and of the next work. A very short pause is only the gap between two calls.
fn is_break(segments: [&Segment; 3]) -> bool {
    let [work, pause, next] = segments.map(Segment::time);
    (next - pause).0 >= (pause - work).0 / 64
}

impl Search<'_> {
    pub(super) fn match_barriers(&self) -> Result<(), Halt> {
        if !self.states.any(|doing| doing.operation == Operation::ThreadBarrier) {
            return Ok(());
        }
        let marks = self.states.of.map(|doing| match (doing.operation, doing.state) {
            (Operation::ThreadBarrier, _) => Mark::InBarrier,
            (_, State::Idle) => Mark::Idle,
            _ => Mark::Busy,
        });
        let teams = self.ranks.par_iter().filter(|lanes| lanes.len() > 1);
        teams.try_for_each_init(|| Inquiry::new(self), |inquiry, lanes| self.match_team(lanes, &marks, inquiry))
    }

    fn match_team(&self, lanes: &[LaneId], marks: &ContextTable<Mark>, inquiry: &mut Inquiry) -> Result<(), Halt> {
        let mut threads: Vec<Thread> =
            lanes.iter().map(|&lane| Thread { lane, steps: self.trace.steps(lane), next: 0, visit: None }).collect();
        threads.iter_mut().for_each(|thread| self.advance(thread, marks));
        let (mut waits, mut members) = (self.waits.batch(), Vec::new());
        while let Some(release) = threads.iter().filter_map(|thread| Some(thread.visit?.leave)).min() {
            self.progress.check()?;
            members.clear();
            for thread in &mut threads {
                if let Some(visit) = thread.visit.filter(|visit| visit.enter <= release) {
                    members.push((thread.lane, visit));
                    self.advance(thread, marks);
                }
            }
            let has_main = members[0].0 == lanes[0];
            // What the main thread did before the workers began is no part of the region.
            let fork = members.iter().skip(1).map(|(_, visit)| visit.start).min();
            let Some(fork) = fork else { continue };
            if has_main {
                members[0].1.start = members[0].1.start.max(fork.min(members[0].1.enter));
            }
            let Some(&(cause, late)) = members.iter().rev().max_by_key(|(_, visit)| visit.enter) else { continue };
            inquiry.study(cause, late.start, late.enter, Some(late.index));
            for &(lane, own) in &members {
                self.note_match(own.function);
                let (begin, end, kind) = (own.enter, late.enter, WaitKind::WaitAtThreadBarrier as u32);
                let claim = Claim {
                    begin,
                    end,
                    own_since: own.start,
                    since: late.start,
                    lane,
                    cause,
                    call: own.function,
                    kind,
                };
                if begin < end {
                    waits.push(inquiry.compare(claim, Some(own.index)))?;
                }
            }
            if has_main && cause != lanes[0] {
                let (at, call, delay) = (late.start, FunctionId::NOTHING, zerocopy::FromZeros::new_zeroed());
                waits.push(Wait {
                    begin: at,
                    end: at,
                    since: at,
                    lane: cause,
                    cause: lanes[0],
                    call,
                    kind: Wait::UNCOUNTED,
                    delay,
                })?;
            }
        }
        Ok(waits.finish()?)
    }

    fn advance(&self, thread: &mut Thread, marks: &ContextTable<Mark>) {
        let (steps, mark_of, doing) = (thread.steps, marks.lookup(), self.states.of.lookup());
        let (all, mut start, mut index) = (steps.segments, thread.next, thread.next);
        thread.visit = None;
        for segment in &all[index..] {
            segment.prefetch_ahead();
            match mark_of(steps.context(segment)) {
                Mark::InBarrier => break,
                Mark::Idle if all.get(index + 1).is_some_and(|next| is_break([&all[start], segment, next])) => {
                    start = index + 1
                }
                _ => {}
            }
            index += 1;
        }
        let Some(first) = all.get(index) else { return };
        let barrier: ContextId = doing(steps.context(first)).call;
        let (mut waiting, mut end) = (index, index + 1);
        while let Some(segment) = all.get(end)
            && let own = doing(steps.context(segment))
            && own.call == barrier
            && !(steps.context(segment) == barrier && steps.begins(segment))
        {
            end += 1;
            waiting = if own.state == State::Useful { end } else { waiting };
        }
        let [start, enter, leave] = [start, waiting, end].map(|index| all[index.min(all.len() - 1)].time());
        thread.visit = Some(Visit { start, enter, leave, index: waiting, function: doing(barrier).function });
        thread.next = end;
    }
}
