//! Pixel columns as exact fractions of a time range, and the walk of a lane through them.

use std::ops::Range;

use crate::trace::{ContextId, Nanos, Recording, Segment, Steps, Time, TimeRange};

/// An `f32` sum of more terms than this would begin to lose them.
const TERMS_PER_SUM: usize = 1 << 13;
/// The nanoseconds that a call without duration is given: no area to speak of, but enough to earn a mark.
pub const INSTANT: f32 = 1e-15;
/// A place within a column is given in this many bits.
pub const FRACTION_BITS: u32 = 24;

/// A column's left edge, which need not fall on a whole nanosecond.
#[derive(Clone, Copy)]
struct Edge {
    /// The first whole nanosecond at or after the edge.
    time: Time,
    /// From the edge to that time: less than one nanosecond.
    lead: f32,
}

pub struct Columns {
    pub start: Time,
    /// At least 1.
    pub span: u64,
    pub count: usize,
    edges: Vec<Edge>,
}

/// Is told, from left to right, what is in each column of a lane.
pub trait Visitor {
    /// `context` fills these columns.
    fn solid(&mut self, columns: Range<usize>, context: ContextId);
    /// `context` has this many nanoseconds of the column that is being collected.
    fn add(&mut self, context: ContextId, nanos: f32);
    /// Many terms have been added to `column`, and more will follow.
    fn carry(&mut self, column: usize);
    fn close(&mut self, column: usize);
}

impl Columns {
    pub fn new(time: TimeRange, count: usize) -> Columns {
        let span = time.duration().0.max(1);
        let edge = |column: usize| {
            let (scaled, count) = (u128::from(span) * column as u128, count as u128);
            let whole = scaled.div_ceil(count);
            Edge { time: time.start + Nanos(whole as u64), lead: (whole * count - scaled) as f32 / count as f32 }
        };
        Columns { start: time.start, span, count, edges: (0..=count).map(edge).collect() }
    }

    pub fn per_nanosecond(&self) -> f32 {
        (self.count as f64 / self.span as f64) as f32
    }

    /// The times at which a segment starts in one of `columns`.
    pub fn times(&self, columns: &Range<usize>) -> TimeRange {
        TimeRange::new(self.edges[columns.start].time, self.edges[columns.end].time)
    }

    /// Those of `columns`, on both sides.
    pub fn edges(&self, columns: &Range<usize>) -> impl ExactSizeIterator<Item = Time> + DoubleEndedIterator + Clone {
        self.edges[columns.start..=columns.end].iter().map(|edge| edge.time)
    }

    fn scaled(&self, time: Time) -> u128 {
        u128::from((time - self.start).0.min(self.span)) * self.count as u128
    }

    /// The column that holds `time`: 0 before the first, `count` after the last.
    pub fn column_of(&self, time: Time) -> usize {
        (self.scaled(time) / u128::from(self.span)) as usize
    }

    /// The columns that an interval overlaps. One without duration touches the column that it is in.
    pub fn touched_by(&self, interval: TimeRange) -> Range<usize> {
        let first = self.column_of(interval.start);
        let end = self.scaled(interval.end).div_ceil(self.span.into()) as usize;
        first..end.max(first + usize::from(interval.start >= self.start)).min(self.count)
    }

    /// `lane` is the part around `columns`.
    #[inline(always)]
    pub fn changes<'a>(&self, lane: Steps<'a>, columns: &Range<usize>) -> Changes<'a> {
        // Where a nanosecond is wider than a column, the scale counts in smaller units so that it is still a fraction.
        let (times, shift) = (self.times(columns), if self.span > self.count as u64 { 0 } else { 16 });
        let scale = ((self.count as u128) << (64 - shift)).div_ceil(self.span.into()) as u64;
        Changes {
            lane,
            first: lane.count_before(times.start),
            times,
            origin: self.start,
            scale,
            shift,
            first_column: columns.start,
        }
    }

    #[inline(always)]
    pub fn walk(&self, lane: Steps, columns: Range<usize>, visitor: &mut impl Visitor) {
        let segments = lane.segments;
        let mut next = lane.count_before(self.edges[columns.start].time);
        let mut context = next.checked_sub(1).map_or(ContextId::NOTHING, |current| lane.context(&segments[current]));
        let mut column = columns.start;
        while column < columns.end {
            let Some(upcoming) = segments.get(next) else {
                return visitor.solid(column..columns.end, ContextId::NOTHING);
            };
            let (left, right) = (self.edges[column], self.edges[column + 1]);
            if upcoming.time() >= right.time {
                let end = self.column_of(upcoming.time()).clamp(column + 1, columns.end);
                visitor.solid(column..end, context);
                column = end;
                continue;
            }
            visitor.add(context, left.lead);
            if upcoming.time() == left.time {
                // What ends here is not an instant in this column.
                (context, next) = (lane.context(upcoming), next + 1);
            }
            let mut since = left.time;
            loop {
                let terms = &segments[next..segments.len().min(next + TERMS_PER_SUM)];
                let mut rest = terms;
                let mut add = |segment: &Segment| {
                    let nanos = nanos_between(since, segment.time());
                    visitor.add(context, if lane.recording() == Recording::Calls { nanos + INSTANT } else { nanos });
                    (since, context) = (segment.time(), lane.context(segment));
                };
                // In fours, which takes a third of the instructions out of the hottest loop.
                while let Some((four @ [.., last], later)) = rest.split_first_chunk::<4>()
                    && last.time() < right.time
                {
                    last.prefetch_ahead();
                    four.iter().for_each(&mut add);
                    rest = later;
                }
                while let [segment, later @ ..] = rest
                    && segment.time() < right.time
                {
                    add(segment);
                    rest = later;
                }
                next += terms.len() - rest.len();
                if !rest.is_empty() || next == segments.len() {
                    break;
                }
                visitor.carry(column);
            }
            if next == segments.len() {
                context = ContextId::NOTHING;
            }
            visitor.add(context, nanos_between(since, right.time) - right.lead);
            visitor.close(column);
            column += 1;
        }
    }
}

/// A way through a lane that costs its segments and not its width.
pub struct Changes<'a> {
    lane: Steps<'a>,
    /// The first segment that begins in `times`.
    first: usize,
    times: TimeRange,
    origin: Time,
    /// Columns per nanosecond, as a fraction of 64 bits.
    scale: u64,
    shift: u32,
    first_column: usize,
}

impl Changes<'_> {
    /// At the left edge.
    #[inline(always)]
    pub fn first_context(&self) -> ContextId {
        let before = self.first.checked_sub(1).filter(|_| self.first < self.lane.segments.len());
        before.map_or(ContextId::NOTHING, |before| self.lane.context(&self.lane.segments[before]))
    }

    /// Gives each new context with its column, counted from the first, and the part of that column before it. The
    /// column may lie beyond the last. Has no branch that depends on the data.
    #[inline(always)]
    pub fn for_each(&self, mut change: impl FnMut(usize, u32, ContextId)) {
        let Changes { lane, origin, scale, shift, first_column, .. } = *self;
        let Some((last, lasting)) = lane.segments.split_last() else { return };
        let locate = |time: Time| {
            let position = u128::from(time.0.wrapping_sub(origin.0) << shift) * u128::from(scale);
            let before = (position as u64 >> (64 - FRACTION_BITS)) as u32;
            (((position >> 64) as usize).wrapping_sub(first_column), before)
        };
        for segment in lasting.get(self.first..).unwrap_or_default() {
            segment.prefetch_ahead();
            let (offset, before) = locate(segment.time());
            change(offset, before, lane.context(segment));
        }
        if self.times.contains(last.time()) {
            let (offset, before) = locate(last.time());
            change(offset, before, ContextId::NOTHING);
        }
    }
}

/// Through `i64`, which converts in one instruction.
#[inline(always)]
fn nanos_between(earlier: Time, later: Time) -> f32 {
    later.0.wrapping_sub(earlier.0) as i64 as f32
}
