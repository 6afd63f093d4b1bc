//! Cuts sorted sources into windows of time, each with few enough records to be sorted in memory.

use super::sources::{Entry, Source, count_records};
use crate::trace::{Nanos, Time};

/// Their entries stay in the processor's cache.
pub const FEW_RECORDS: usize = 1 << 14;
/// Finding a source's part of a window costs about as much as writing some of its records.
const RECORDS_PER_SOURCE: usize = 12;
const MOST_RECORDS: usize = 1 << 20;

pub struct Windows<'a> {
    sources: Vec<Source<'a>>,
    /// A window aims at so many records, and has at most twice as many.
    wanted: usize,
    /// What that would have taken in the last one.
    width: Option<Nanos>,
}

impl<'a> Windows<'a> {
    pub fn new(sources: Vec<Source<'a>>) -> Self {
        Windows { wanted: (sources.len() * RECORDS_PER_SOURCE).clamp(FEW_RECORDS, MOST_RECORDS), sources, width: None }
    }

    /// How many records each source has in the next window.
    fn counts(&mut self, start: Time, left: usize) -> Vec<usize> {
        let scaled = |width: Nanos, count: usize| {
            let fitting = u128::from(width.0) * self.wanted as u128 / count.max(self.wanted / 8) as u128;
            Nanos(u64::try_from(fitting).unwrap_or(u64::MAX).max(1))
        };
        let end = || self.sources.iter().map(|source| source.time(source.range.end - 1)).max().unwrap_or(start);
        let mut width = self.width.unwrap_or_else(|| scaled(end() - start, left));
        loop {
            let counts: Vec<usize> = self.sources.iter().map(|source| count_before(source, start + width)).collect();
            let count = counts.iter().sum();
            if count <= 2 * self.wanted || width == Nanos(1) {
                self.width = Some(scaled(width, count));
                return counts;
            }
            width = scaled(width, count);
        }
    }
}

impl<'a> Iterator for Windows<'a> {
    type Item = Vec<Source<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.sources.retain(|source| !source.range.is_empty());
        let left = count_records(&self.sources);
        if left <= 2 * self.wanted {
            return (left > 0).then_some(std::mem::take(&mut self.sources));
        }
        let firsts = self.sources.iter().map(|source| source.time(source.range.start));
        let (start, earliest) = firsts.zip(0..).min()?;
        let mut counts = self.counts(start, left);
        // Also if a file changes under its mapping, each window is a step towards the end.
        counts[earliest] = counts[earliest].max(1);
        // Only records of one instant can be too many, and those are in order as long as their sources are.
        let mut room = 2 * self.wanted;
        let take = |(source, count): (&mut Source<'a>, usize)| {
            let range = source.range.start..source.range.start + count.min(room);
            (source.range.start, room) = (range.end, room - range.len());
            (!range.is_empty()).then(|| source.part(range))
        };
        Some(self.sources.iter_mut().zip(counts).filter_map(take).collect())
    }
}

/// By time, and otherwise as they were. Comparing took a quarter of the time of an export of many lanes, so two passes
/// deal the entries by the leading bits of their times, and only those that agree in all of these are compared.
pub fn sort(entries: &mut Vec<Entry>, sources: usize, spare: &mut Vec<Entry>) {
    const BITS: u32 = 11;
    if sources <= 2 || entries.len() < 1 << BITS {
        return entries.sort_by_key(|entry| entry.time);
    }
    let times = entries.iter().map(|entry| entry.time.0);
    let (first, last) = times.fold((u64::MAX, 0), |(first, last), time| (first.min(time), last.max(time)));
    let dropped = (u64::BITS - (last - first).leading_zeros()).saturating_sub(2 * BITS);
    let leading = |entry: &Entry| (entry.time.0 - first) >> dropped;
    spare.resize(entries.len(), entries[0]);
    for shift in [0, BITS] {
        let (digit, mut places) = (|entry: &Entry| (leading(entry) >> shift) as usize % (1 << BITS), [0u32; 1 << BITS]);
        entries.iter().for_each(|entry| places[digit(entry)] += 1);
        places.iter_mut().fold(0, |before, place| before + std::mem::replace(place, before));
        for entry in entries.iter() {
            let place = &mut places[digit(entry)];
            spare[*place as usize] = *entry;
            *place += 1;
        }
        std::mem::swap(entries, spare);
    }
    if dropped > 0 {
        let alike = entries.chunk_by_mut(|a, b| leading(a) == leading(b)).filter(|alike| alike.len() > 1);
        alike.for_each(|alike| alike.sort_by_key(|entry| entry.time));
    }
}

/// At a cost that follows the answer, and not the source's length.
fn count_before(source: &Source, time: Time) -> usize {
    let is_before = |offset: usize| source.time(source.range.start + offset) < time;
    let (mut low, mut high) = (0, 8);
    while high < source.range.len() && is_before(high) {
        (low, high) = (high + 1, high * 2);
    }
    high = high.min(source.range.len());
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if is_before(middle) { (middle + 1, high) } else { (low, middle) };
    }
    low
}
