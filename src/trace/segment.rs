//! The 12-byte record that every lane is made of.

use std::ops::Range;

use bytes::Bytes;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::{ContextId, Record, Time, TimeRange};

const ENTERS: u32 = 1 << 30;
const RESUMES: u32 = 2 << 30;
const FEW_TO_BISECT: usize = 48;

/// How a lane came into a segment's context. The first two begin a call or a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transition {
    /// The whole stack is new, as with a sample.
    Replace,
    Enter,
    Resume,
    /// All frames were left at once.
    Clear,
}

impl Transition {
    pub fn from_bits(bits: u8) -> Transition {
        [Transition::Replace, Transition::Enter, Transition::Resume, Transition::Clear][usize::from(bits & 3)]
    }
}

/// The lane is in a context from this time up to its next segment. The last segment of a lane lasts no time.
///
/// The layout is that of a record in HPCToolkit's `trace.db`, so that such a file is used in place.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Segment {
    time: U64,
    /// The context, under the two bits of the transition.
    word: U32,
}

impl Segment {
    #[inline(always)]
    pub(super) fn new(time: Time, context: ContextId, transition: Transition) -> Self {
        Segment { time: time.0.into(), word: (context.0 | (transition as u32 * ENTERS)).into() }
    }

    pub fn sample(time: Time, context: ContextId) -> Self {
        Segment::new(time, context, Transition::Replace)
    }

    pub(super) fn transition(&self) -> Transition {
        Transition::from_bits((self.word.get() / ENTERS) as u8)
    }

    #[inline(always)]
    pub fn time(&self) -> Time {
        Time(self.time.get())
    }

    /// Starts to load what a scan reaches a little later. The processor's own prefetching stops at each page, which
    /// left scans waiting for a third of their time.
    #[inline(always)]
    pub fn prefetch_ahead(&self) {
        prefetch(std::ptr::from_ref(self).wrapping_add(256));
    }
}

#[inline(always)]
fn prefetch(_segment: *const Segment) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that cannot fault at any address, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_segment.cast());
    }
}

/// Two indices between which `time` lies if the segments are spread evenly. It must lie between their ends.
#[inline(always)]
fn likely_place(segments: &[Segment], time: Time) -> [usize; 2] {
    let (first, last, count) = (segments[0].time(), segments[segments.len() - 1].time(), segments.len());
    let part = (time - first).0 as f64 / (last - first).0 as f64;
    let (guess, margin) = ((part * count as f64) as usize, (count as f32).sqrt() as usize / 2);
    [guess.saturating_sub(margin), guess.saturating_add(margin)].map(|index| index.min(count - 1))
}

impl Record for Segment {
    #[inline(always)]
    fn time(&self) -> Time {
        Segment::time(self)
    }
}

/// How a lane was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recording {
    Samples,
    Calls,
    /// Not over time: it is the bar of a [`Profile`](super::Profile).
    Totals,
}

impl Recording {
    /// The name of the layer that such lanes form.
    pub fn layer(self) -> &'static str {
        match self {
            Recording::Samples => "samples",
            Recording::Calls => "calls",
            Recording::Totals => "totals",
        }
    }
}

/// A lane's segments, on the heap or in a mapped file. Cheap to clone.
#[derive(Clone)]
pub struct Segments {
    bytes: Bytes,
    recording: Recording,
    /// Its own among the blocks of all lanes.
    pub(super) blocks: Range<u32>,
}

impl Segments {
    pub(super) fn with_blocks(self, blocks: Range<u32>) -> Self {
        Segments { blocks, ..self }
    }

    /// A partial record at the end of `bytes` is left out.
    pub fn new(bytes: Bytes, recording: Recording) -> Self {
        Segments { bytes, recording, blocks: 0..0 }
    }

    pub(super) fn count_in(bytes: &[u8]) -> u64 {
        (bytes.len() / size_of::<Segment>()) as u64
    }

    pub fn steps(&self) -> Steps<'_> {
        let segments = <[Segment]>::ref_from_prefix(&self.bytes).map_or(&[][..], |(whole, _)| whole);
        // A sample has no flag bits. If a damaged file sets them, the id must come out unknown, not as another one.
        let context_mask = if self.recording == Recording::Calls { ENTERS - 1 } else { u32::MAX };
        Steps { segments, context_mask }
    }
}

/// A borrowed run of a lane's segments, sorted by time.
#[derive(Clone, Copy)]
pub struct Steps<'a> {
    pub segments: &'a [Segment],
    context_mask: u32,
}

impl<'a> Steps<'a> {
    #[inline(always)]
    pub fn context(self, segment: &Segment) -> ContextId {
        ContextId(segment.word.get() & self.context_mask)
    }

    pub fn recording(self) -> Recording {
        if self.context_mask == u32::MAX { Recording::Samples } else { Recording::Calls }
    }

    /// Has an inlined `scan` compiled once for each kind of recording, so that samples pay nothing for the flag bits.
    #[inline(always)]
    pub fn specialised<T>(self, scan: impl FnOnce(Steps<'a>) -> T) -> T {
        match self.recording() {
            Recording::Samples | Recording::Totals => scan(Steps { context_mask: u32::MAX, ..self }),
            Recording::Calls => scan(Steps { context_mask: ENTERS - 1, ..self }),
        }
    }

    /// Whether `segment` is a sample or enters a call, as opposed to resuming one.
    #[inline(always)]
    pub fn begins(self, segment: &Segment) -> bool {
        segment.word.get() & !self.context_mask & RESUMES == 0
    }

    /// Empty if `range` is reversed, as searches in mapped data that is out of order can make it.
    pub fn slice(self, range: Range<usize>) -> Steps<'a> {
        Steps { segments: &self.segments[range.start.min(range.end)..range.end], ..self }
    }

    pub(super) fn with_segments(self, segments: &[Segment]) -> Steps<'_> {
        Steps { segments, context_mask: self.context_mask }
    }

    pub fn span(self) -> Option<TimeRange> {
        Some(TimeRange::new(self.segments.first()?.time(), self.segments.last()?.time()))
    }

    /// How many segments start before `time`.
    pub fn count_before(self, time: Time) -> usize {
        let (mut near, mut skipped) = (self.segments, 0);
        // Each step of a bisection waits for memory or the disk. So while guesses from the times at both ends hold,
        // they narrow the search to the square root.
        while let ([first, ..], [.., last]) = (near, near) {
            if time <= first.time() {
                return skipped;
            } else if last.time() < time {
                return skipped + near.len();
            } else if near.len() < FEW_TO_BISECT {
                break;
            }
            let [low, high] = likely_place(near, time);
            let is_after = [low, high].map(|index| near[index].time() < time);
            let kept = match is_after {
                [false, _] => 0..low,
                [true, false] => low + 1..high,
                [true, true] => high + 1..near.len(),
            };
            (skipped, near) = (skipped + kept.start, &near[kept]);
            if is_after != [true, false] {
                break;
            }
        }
        skipped + near.partition_point(|segment| segment.time() < time)
    }

    /// The same, at a cost that follows the answer's distance from `hint`.
    #[inline]
    pub fn count_before_near(self, time: Time, hint: usize) -> usize {
        let all = self.segments;
        let (mut low, mut high, mut stride) = (hint.min(all.len()), hint.min(all.len()), 4);
        while low > 0 && all[low - 1].time() >= time {
            (high, low, stride) = (low - 1, low.saturating_sub(stride), stride * 4);
        }
        while high < all.len() && all[high].time() < time {
            (low, high, stride) = (high + 1, (high + stride).min(all.len()), stride * 4);
        }
        low + all[low..high].partition_point(|segment| segment.time() < time)
    }

    /// For a walk that skips, or takes turns with many others, and so gets no help from the processor.
    #[inline]
    pub fn prefetch_after(self, index: usize) {
        (0..20).for_each(|line| prefetch(self.segments.as_ptr().wrapping_add(index + 16 + line * 5)));
    }

    /// Starts to load what [`around`](Self::around) reads first.
    pub(super) fn prefetch_ends(self) {
        self.segments.first().into_iter().chain(self.segments.last()).for_each(|end| prefetch(end));
    }

    /// And what it reads next.
    pub(super) fn prefetch_around(self, range: TimeRange) {
        let Some(span) = self.span() else { return };
        for time in [range.start, range.end].into_iter().filter(|&time| span.start < time && time <= span.end) {
            let [low, high] = likely_place(self.segments, time);
            [low, low.midpoint(high), high].into_iter().for_each(|index| prefetch(&self.segments[index]));
        }
    }

    /// The segments that start in `range`, with the one before them, which reaches into it, and the one after them,
    /// which gives the last its end.
    pub fn around(self, range: TimeRange) -> Steps<'a> {
        let first = self.count_before(range.start).saturating_sub(1);
        let end = (self.count_before(range.end) + 1).min(self.segments.len());
        self.slice(first.min(end)..end)
    }

    /// Each segment's context and extent.
    pub fn intervals(self) -> impl Iterator<Item = (ContextId, TimeRange)> + 'a {
        let ends = self.segments.iter().skip(1).chain(self.segments.last());
        let interval = move |(segment, next): (&Segment, &Segment)| {
            (self.context(segment), TimeRange::new(segment.time(), next.time()))
        };
        self.segments.iter().zip(ends).map(interval)
    }

    /// Tells `add` how many nanoseconds each segment has in `time`. Faster than [`Steps::intervals`].
    #[inline(always)]
    pub(super) fn for_each_duration(self, time: TimeRange, mut add: impl FnMut(ContextId, u64)) {
        let near = self.around(time);
        let Some(last) = near.segments.len().checked_sub(2) else { return };
        for index in [0, last].into_iter().take(last + 1) {
            let [segment, next] = [index, index + 1].map(|index| &near.segments[index]);
            add(near.context(segment), TimeRange::new(segment.time(), next.time()).overlap(time).0);
        }
        near.slice(1..last + 1).specialised(
            #[inline(always)]
            |inner| {
                for [segment, next] in inner.segments.array_windows() {
                    segment.prefetch_ahead();
                    add(inner.context(segment), (next.time() - segment.time()).0);
                }
            },
        );
    }

    /// The index of the segment that holds `time`. A sample without duration holds its own time.
    pub fn index_at(self, time: Time) -> Option<usize> {
        let end = self.segments.partition_point(|segment| segment.time() <= time);
        let is_busy = |index: &usize| self.context(&self.segments[*index]) != ContextId::NOTHING;
        let lasting = end.checked_sub(1).filter(|_| end < self.segments.len()).filter(is_busy);
        match self.recording() {
            Recording::Samples | Recording::Totals => lasting.or_else(|| (self.count_before(time)..end).rfind(is_busy)),
            Recording::Calls => lasting,
        }
    }

    pub fn has_activity(self) -> bool {
        self.segments.iter().any(|segment| self.context(segment) != ContextId::NOTHING)
    }
}
