//! Single calls of some functions. In a trace of samples, a call is an unbroken run of samples with the same frame.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::chart::{Chart, LogHistogram, Scale, Target};
use crate::trace::{
    Cancelled, ContextId, ContextTable, LaneId, Nanos, Progress, Recording, Scope, Time, TimeRange, Trace,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub lane: LaneId,
    pub time: TimeRange,
}

/// Calls are in the order of their beginnings, then of their lanes' ids. Both directions wrap around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Seek {
    After(Time, Option<LaneId>),
    Before(Time, Option<LaneId>),
    Longest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub call: Call,
    pub function: Arc<str>,
    /// Of all that match. Known only after a search for the longest.
    pub count: Option<u64>,
}

/// The innermost frame of a stack that is one of the functions, and how many such frames the stack has.
#[derive(Clone, Copy, PartialEq)]
struct Anchor {
    frame: ContextId,
    count: u32,
}

/// The calls of a lane that begin in some time.
type Stretch = (LaneId, TimeRange);

const LEAST_STRETCH: usize = 1 << 14;
const BLOCK: usize = 256;
const NO_ANCHOR: Anchor = Anchor { frame: ContextId::NOTHING, count: 0 };

pub struct Calls<'a> {
    trace: &'a Trace,
    anchors: ContextTable<Anchor>,
    progress: &'a Progress,
}

impl<'a> Calls<'a> {
    /// `chosen` is by function.
    pub fn new(trace: &'a Trace, chosen: &[bool], progress: &'a Progress) -> Calls<'a> {
        let anchors = trace.contexts.inherit(NO_ANCHOR, |&outer, frame, context| {
            if context.is_frame() && chosen[context.function.index()] {
                Anchor { frame, count: outer.count + 1 }
            } else {
                outer
            }
        });
        Calls { trace, anchors, progress }
    }

    /// Few lanes are cut up, so that all cores have work. No further, since each stretch follows its calls to their ends.
    fn stretches(&self, scope: Scope) -> Vec<Stretch> {
        let (time, most) =
            (self.trace.with_last_instant(scope.time), 2 * rayon::current_num_threads() / scope.lanes.len().max(1));
        let of_lane = |&lane: &LaneId| {
            let segments = if most > 1 { self.trace.steps(lane).around(time).segments } else { &[] };
            let cuts = segments.iter().step_by((segments.len() / most.max(1)).max(LEAST_STRETCH)).skip(1);
            let ends = cuts.map(|segment| segment.time()).filter(move |&cut| time.contains(cut)).chain([time.end]);
            ends.scan(time.start, move |start, end| Some((lane, TimeRange::new(std::mem::replace(start, end), end))))
        };
        scope.lanes.iter().flat_map(of_lane).collect()
    }

    /// Visits the calls that begin in `time`, each whole and with its frame, in the order of their ends.
    #[inline(always)]
    fn for_each(&self, (lane, time): Stretch, mut visit: impl FnMut(TimeRange, ContextId)) -> Result<(), Cancelled> {
        let (steps, anchor_of) = (self.trace.steps(lane), self.anchors.lookup());
        // The innermost call is kept apart from those around it, which most functions never have.
        let (mut around, mut current, mut since) = (Vec::<(ContextId, Time)>::new(), NO_ANCHOR, Time(0));
        let mut close = |(frame, start), end| {
            if time.contains(start) {
                visit(TimeRange::new(start, end), frame);
            }
        };
        let segments = &steps.segments[steps.count_before(time.start).saturating_sub(1)..];
        let has_calls = steps.recording() == Recording::Calls;
        let (mut changes, mut seen) = ([0u8; BLOCK], NO_ANCHOR.frame);
        for block in segments.chunks(BLOCK) {
            let mut starts = around.iter().map(|(_, start)| *start).chain((current.count > 0).then_some(since));
            if block[0].time() >= time.end && !starts.any(|start| time.contains(start)) {
                return Ok(());
            }
            self.progress.check()?;
            // Found without a branch, since whether a segment begins or ends a call is hard to predict.
            let mut count = 0;
            for (index, segment) in block.iter().enumerate() {
                segment.prefetch_ahead();
                let (context, frame) = (steps.context(segment), anchor_of(steps.context(segment)).frame);
                changes[count % BLOCK] = index as u8;
                count += usize::from((std::mem::replace(&mut seen, frame) != frame) | has_calls & (context == frame));
            }
            for segment in changes[..count].iter().map(|&index| &block[usize::from(index)]) {
                let (now, context) = (segment.time(), steps.context(segment));
                let anchor = *anchor_of(context);
                let enters = has_calls && context == anchor.frame && steps.begins(segment);
                if anchor == current && !enters {
                    continue;
                }
                if current.count | anchor.count > 1 {
                    around.extend((current.count > 0).then_some((current.frame, since)));
                    self.change_nested(&mut around, anchor, enters, now, &mut close);
                    since = around.pop().map_or(now, |(_, start)| start);
                } else if let (start, 1) = (std::mem::replace(&mut since, now), current.count) {
                    close((current.frame, start), now);
                }
                current = anchor;
            }
        }
        if let Some(last) = segments.last() {
            around.extend((current.count > 0).then_some((current.frame, since)));
            around.into_iter().rev().for_each(|call| close(call, last.time()));
        }
        Ok(())
    }

    fn change_nested(
        &self,
        open: &mut Vec<(ContextId, Time)>,
        innermost: Anchor,
        enters: bool,
        now: Time,
        close: &mut impl FnMut((ContextId, Time), Time),
    ) {
        let outer = |anchor: &Anchor| Some(self.anchors[self.trace.contexts.get(anchor.frame).parent]);
        let outwards = || std::iter::successors(Some(innermost), outer).take_while(|anchor| anchor.count > 0);
        let goes_on =
            |anchor: &Anchor| open.get(anchor.count as usize - 1).is_some_and(|(frame, _)| *frame == anchor.frame);
        let kept = outwards().skip(enters.into()).find(goes_on).map_or(0, |anchor| anchor.count as usize);
        open.drain(kept..).rev().for_each(|call| close(call, now));
        open.extend(outwards().take(innermost.count as usize - kept).map(|anchor| (anchor.frame, now)));
        open[kept..].reverse();
    }

    /// A histogram of the durations of the calls that begin in `scope`. Each bar leads to its longest call.
    pub fn durations(&self, scope: Scope) -> Result<Chart, Cancelled> {
        let of_stretches = |stretches: &[Stretch]| {
            let mut histogram = LogHistogram::default();
            for &(lane, time) in stretches {
                self.for_each((lane, time), |time, _| histogram.add(time.duration().0, Call { lane, time }))?;
            }
            Ok(histogram)
        };
        let stretches = self.stretches(scope);
        let parts = stretches.par_chunks(stretches.len().div_ceil(64).max(1)).map(of_stretches);
        let histogram = parts.try_reduce(LogHistogram::default, |first, second| Ok(first.merged(second)))?;
        Ok(histogram.into_chart(Scale::Nanos, |call| Some(Target::Call(call))))
    }

    pub fn seek(&self, scope: Scope, seek: Seek) -> Result<Option<Found>, Cancelled> {
        let whole = self.trace.with_last_instant(scope.time);
        let place = |call: Call| (call.time.start, Some(call.lane));
        let (from, is_forward, lane) = match seek {
            Seek::Longest => return self.best(scope, |call| Some((Reverse(call.time.duration()), place(call)))),
            Seek::After(time, lane) => (time, true, lane),
            Seek::Before(time, lane) => (time, false, lane),
        };
        // In growing steps, since the next call is mostly near.
        let mut reach = Nanos(scope.time.duration().0 / 4096 + 1);
        let found = loop {
            let (start, end) = match is_forward {
                true => (from.max(whole.start), (from + reach).min(whole.end)),
                false => (Time(from.0.saturating_sub(reach.0)).max(whole.start), (from + Nanos(1)).min(whole.end)),
            };
            let near = Scope { time: TimeRange::new(start, end), ..scope };
            let found = match is_forward {
                true => self.best(near, |call| Some(place(call)).filter(|place| *place > (from, lane)))?,
                false => self.best(near, |call| Some(Reverse(place(call))).filter(|place| place.0 < (from, lane)))?,
            };
            if found.is_some() || if is_forward { end >= scope.time.end } else { start <= whole.start } {
                break found;
            }
            reach.0 = reach.0.saturating_mul(16);
        };
        let found = match found {
            None if is_forward => self.best(scope, |call| Some(place(call)))?,
            None => self.best(scope, |call| Some(Reverse(place(call))))?,
            found => found,
        };
        Ok(found.map(|found| Found { count: None, ..found }))
    }

    /// The call with the least key. Of equal ones the last to end wins, which is the outermost.
    fn best<Key: Ord + Copy + Send>(
        &self,
        scope: Scope,
        key: impl Fn(Call) -> Option<Key> + Sync,
    ) -> Result<Option<Found>, Cancelled> {
        let of_lane = |(lane, time): Stretch| {
            let (mut best, mut count) = (None::<(Key, Call, ContextId)>, 0);
            self.for_each((lane, time), |time, frame| {
                count += 1;
                if let Some(key) = key(Call { lane, time }).filter(|key| best.is_none_or(|(least, ..)| *key <= least)) {
                    best = Some((key, Call { lane, time }, frame));
                }
            })?;
            Ok((best, count))
        };
        let (best, count) = self.stretches(scope).into_par_iter().map(of_lane).try_reduce(
            || (None, 0),
            |a, b| Ok((a.0.into_iter().chain(b.0).min_by_key(|(key, ..)| *key), a.1 + b.1)),
        )?;
        let name = |frame| self.trace.functions[self.trace.contexts.get(frame).function].name.clone();
        Ok(best.map(|(_, call, frame)| Found { call, function: name(frame), count: Some(count) }))
    }
}
