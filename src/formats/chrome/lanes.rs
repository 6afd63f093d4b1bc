//! From slices in any order to lanes.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::tracks::{Layout, TrackId};
use crate::formats::ReadError;
use crate::trace::{
    Annotation, ContextKind, EventLog, FunctionId, LaneBuilder, LaneSlot, Nanos, ProcessId, SiteId, Time, TimeRange,
    TraceBuilder,
};

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Slice {
    pub start: i64,
    /// Or one of the constants, for a half.
    pub length: u64,
    pub origin: Origin,
    pub track: TrackId,
    /// Nothing for an end without a name.
    pub function: FunctionId,
}

/// A slice's file and its place in there, which give the order of ties, over two flags.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Origin(u64);

impl Origin {
    const OFFSET_BITS: u32 = 42;
    const HAS_ARGUMENTS: u64 = 2;
    const IS_NO_WORK: u64 = 1;

    pub fn new(file: usize, offset: usize, has_arguments: bool, is_no_work: bool) -> Origin {
        let flags = (u64::from(has_arguments) * Origin::HAS_ARGUMENTS) | (u64::from(is_no_work) * Origin::IS_NO_WORK);
        Origin(((file as u64) << Origin::OFFSET_BITS | offset as u64) << 2 | flags)
    }

    fn annotation(self, TimeRange { start, end }: TimeRange, function: FunctionId) -> Option<Annotation> {
        let (file, offset) =
            ((self.0 >> 2 >> Origin::OFFSET_BITS) as u32, self.0 >> 2 & ((1 << Origin::OFFSET_BITS) - 1));
        (self.0 & Origin::HAS_ARGUMENTS != 0).then_some(Annotation { start, end, offset, file, function })
    }
}

impl Slice {
    const STRAY_END: u64 = u64::MAX - 2;
    pub const BEGIN: u64 = u64::MAX - 1;
    pub const END: u64 = u64::MAX;

    fn is_half(&self) -> bool {
        self.length >= Slice::STRAY_END
    }
}

/// Gives the logs that it has begun.
pub fn build<'a>(
    slices: &mut [Slice],
    layout: &Layout,
    shift: i64,
    file: &str,
    builder: &'a TraceBuilder,
) -> Result<FxHashMap<SiteId, EventLog<'a>>, ReadError> {
    let place = |slice: &mut Slice| {
        let placed = layout.of(slice.track);
        (slice.start, slice.track) = (placed.time(slice.start, shift).0 as i64, placed.first);
        slice.start.saturating_add(if slice.is_half() { 0 } else { slice.length as i64 })
    };
    let last = slices.par_iter_mut().map(place).max().unwrap_or(0);
    slices.par_sort_unstable_by_key(|slice| (slice.track, slice.start, slice.origin));
    let lanes = slices.par_chunk_by_mut(|a, b| a.track == b.track);
    let build_lane = |(slot, own): (LaneSlot, &mut [Slice])| {
        let site = builder.site_of(slot);
        let mut log = builder.open_log(site, ProcessId::UNKNOWN);
        // Beginnings and ends say by their order how they nest, also where they have no length.
        let (is_in_order, mut depth) = (own.iter().all(Slice::is_half), 0usize);
        let [stray, unclosed] = pair_halves(own, last);
        builder.warn_counted(file, "ends have no beginning; they were ignored", stray);
        builder.warn_counted(file, "slices are never ended; they last until the trace's last slice does", unclosed);
        if !is_in_order {
            own.chunk_by_mut(|a, b| a.start == b.start)
                .for_each(|tied| tied.sort_by_key(|slice| Reverse(slice.length)));
        }
        let mut lane = builder.build_slices(slot, 2 * own.len());
        for block in own.chunks(LaneBuilder::BLOCK_RECORDS) {
            builder.progress().check()?;
            builder.with_call_cache(|cache| {
                for slice in block {
                    if slice.is_half() {
                        depth = depth.saturating_sub(usize::from(slice.length == Slice::END));
                        continue;
                    }
                    let start = Time(slice.start as u64);
                    let time = TimeRange::new(start, (start + Nanos(slice.length)).min(Time(i64::MAX as u64)));
                    let kind = if slice.origin.0 & Origin::IS_NO_WORK != 0 {
                        ContextKind::IdleFrame
                    } else {
                        ContextKind::Frame
                    };
                    lane.add(time, slice.function, kind, depth, cache);
                    depth += usize::from(is_in_order);
                    slice.origin.annotation(time, slice.function).into_iter().for_each(|own| log.annotation(own));
                }
            });
            lane.end_block()?;
            log.end_block()?;
        }
        builder.with_call_cache(|cache| lane.finish(file, cache))?;
        Ok((site, log))
    };
    lanes.filter_map(|own| Some((layout.of(own[0].track).slot?, own))).map(build_lane).collect()
}

/// Gives each beginning its length. Returns how many ends and how many beginnings are left over.
fn pair_halves(slices: &mut [Slice], last: i64) -> [u64; 2] {
    /// An end that names none of so many innermost slices is taken to have no beginning.
    const DEEPEST_SEARCH: usize = 256;
    let (mut open, mut stray) = (Vec::<usize>::new(), 0);
    for index in 0..slices.len() {
        let Slice { start, length, function, .. } = slices[index];
        if length == Slice::BEGIN {
            open.push(index);
        } else if length == Slice::END {
            let is_meant = |&own: &usize| function == FunctionId::NOTHING || slices[own].function == function;
            match open
                .iter()
                .rev()
                .take(DEEPEST_SEARCH)
                .position(is_meant)
                .map(|back| open.remove(open.len() - 1 - back))
            {
                Some(own) => slices[own].length = (start - slices[own].start) as u64,
                None => (slices[index].length, stray) = (Slice::STRAY_END, stray + 1),
            }
        }
    }
    open.iter().for_each(|&own| slices[own].length = (last - slices[own].start) as u64);
    [stray, open.len() as u64]
}
