//! Lanes of slices that know their ends. The stack is the open slices in the order in which they began, so one that
//! outlasts the slice around it goes on under that one's caller. Nothing is dropped, and each has its whole time.

use std::io;

use super::{CallCache, LaneBuilder, LaneSlot, TraceBuilder};
use crate::trace::{ContextKind, FunctionId, Time, TimeRange};

pub struct SliceLane<'a> {
    lane: LaneBuilder<'a>,
    /// Each with its end, and the earliest end of it and those around it.
    open: Vec<[Time; 2]>,
    overlapping: u64,
}

impl TraceBuilder {
    pub fn build_slices(&self, slot: LaneSlot, expected_segments: usize) -> SliceLane<'_> {
        SliceLane { lane: self.build_lane(slot, expected_segments), open: Vec::new(), overlapping: 0 }
    }
}

impl SliceLane<'_> {
    /// By their starts, and callers first. So many `callers` stay open even if they end just as it starts.
    #[inline]
    pub fn add(
        &mut self,
        time: TimeRange,
        function: FunctionId,
        kind: ContextKind,
        callers: usize,
        cache: &mut CallCache,
    ) {
        self.close_until(time.start, callers, cache);
        match kind {
            ContextKind::IdleFrame => self.lane.enter_idle(time.start, function),
            _ => self.lane.enter(time.start, function, cache),
        }
        self.overlapping += u64::from(self.open.last().is_some_and(|&[_, earliest]| earliest < time.end));
        self.push(time.end);
    }

    fn push(&mut self, end: Time) {
        self.open.push([end, self.open.last().map_or(end, |&[_, earliest]| earliest.min(end))]);
    }

    #[inline]
    fn close_until(&mut self, time: Time, kept_at_time: usize, cache: &mut CallCache) {
        while let Some(&[_, earliest]) = self.open.last()
            && (earliest < time || earliest == time && self.open.len() > kept_at_time)
        {
            let inner = self.open.iter().rev().take_while(|[end, _]| *end != earliest).count();
            let kept = self.lane.leave_under(earliest, inner, cache);
            let moved = self.open.split_off(self.open.len() - inner);
            self.open.pop();
            moved[..kept].iter().for_each(|&[end, _]| self.push(end));
        }
    }

    pub fn end_block(&mut self) -> io::Result<()> {
        self.lane.end_block()
    }

    pub fn finish(mut self, file: &str, cache: &mut CallCache) -> io::Result<()> {
        self.close_until(Time(u64::MAX), 0, cache);
        let cause = "slices outlast the slice in which they begin; they go on under its caller";
        self.lane.trace.warn_counted(file, cause, self.overlapping);
        self.lane.finish(file)
    }
}
