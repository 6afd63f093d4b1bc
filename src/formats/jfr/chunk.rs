//! A recording is chunks back to back, each with its own clock, schema and pools.

use std::ops::Range;

use zerocopy::big_endian::{I64, U16, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout};

use super::cursor::Cursor;
use crate::trace::{Nanos, Time, TimeRange};

pub const MAGIC: &[u8; 4] = b"FLR\0";
const PIECE_BYTES: usize = 1 << 20;
const CONSTANT_POOL: u64 = 1;

#[derive(FromBytes, KnownLayout, Immutable)]
#[repr(C)]
struct Header {
    magic: [u8; 4],
    major_version: U16,
    _minor_version: U16,
    size: U64,
    last_pool: U64,
    metadata: U64,
    start_nanos: I64,
    duration_nanos: I64,
    start_ticks: U64,
    ticks_per_second: U64,
    /// 0 once it is finished.
    state: u8,
    _flags: [u8; 3],
}

pub struct Chunk<'a> {
    pub bytes: &'a [u8],
    header: &'a Header,
}

/// Where things are in a chunk.
pub struct Outline {
    /// Whole events, in amounts that are worth a task.
    pub pieces: Vec<Range<usize>>,
    /// Just after each one's size and type.
    pub pools: Vec<usize>,
    pub is_whole: bool,
}

/// The chunks that can be read, by their starts, and why there are no more.
pub fn split(mut rest: &[u8]) -> (Vec<Chunk<'_>>, Option<&'static str>) {
    const UNFINISHED: &str = "the recording is unfinished, as when the profiler still runs or its process was killed; \
                              the stacks of its last samples were never written";
    const CUT: &str = "the file is cut, and the stacks of its last samples are lost with its end";
    let (mut chunks, mut fault) = (Vec::<Chunk>::new(), None);
    while !rest.is_empty() && fault.is_none() {
        let Ok((header, _)) = Header::ref_from_prefix(rest) else {
            fault = Some(CUT);
            break;
        };
        let size = header.size.get().min(rest.len() as u64);
        let is_inside = |offset: U64| (size_of::<Header>() as u64..size).contains(&offset.get());
        let has_clock = header.ticks_per_second.get() > 0 && header.start_nanos.get() >= 0;
        fault = match () {
            _ if header.magic != *MAGIC => Some("the file is damaged where a chunk should begin"),
            _ if header.major_version.get() != 2 => {
                Some("only version 2 of JFR is read, which JDK 11 and 8u262 on write")
            }
            _ if header.last_pool.get() == 0 || header.metadata.get() == 0 => Some(UNFINISHED),
            _ if !is_inside(header.last_pool) || !is_inside(header.metadata) => Some(CUT),
            _ if !has_clock => Some("a chunk's header is damaged"),
            _ => {
                let bytes;
                (bytes, rest) = rest.split_at(size as usize);
                chunks.push(Chunk { bytes, header });
                // The JDK brings the header of an unfinished chunk up to date about once a second.
                (header.state != 0).then_some(UNFINISHED).or((size < header.size.get()).then_some(CUT))
            }
        };
    }
    chunks.sort_by_key(|chunk| chunk.span().start);
    (chunks, fault)
}

impl<'a> Chunk<'a> {
    pub fn cursor(&self, at: u64) -> Cursor<'a> {
        Cursor { bytes: self.bytes, at: at.min(self.bytes.len() as u64) as usize }
    }

    pub fn metadata(&self) -> Cursor<'a> {
        self.cursor(self.header.metadata.get())
    }

    pub fn span(&self) -> TimeRange {
        let start = self.header.start_nanos.get();
        TimeRange::new(Time(start as u64), Time(start.saturating_add(self.header.duration_nanos.get().max(0)) as u64))
    }

    pub fn clock(&self) -> Clock {
        let nanos_per_tick =
            (1_000_000_000u128 << Clock::FRACTION_BITS).div_ceil(self.header.ticks_per_second.get().into());
        Clock { start: self.header.start_nanos.get(), start_ticks: self.header.start_ticks.get(), nanos_per_tick }
    }

    pub fn outline(&self) -> Outline {
        let (mut pieces, mut pools, mut cursor) = (Vec::new(), Vec::new(), self.cursor(size_of::<Header>() as u64));
        let mut piece = cursor.at..cursor.at;
        while let Some((kind, end)) = next_event(&mut cursor) {
            if kind == CONSTANT_POOL {
                pools.push(cursor.at);
            }
            (cursor.at, piece.end) = (end, end);
            if piece.len() >= PIECE_BYTES {
                pieces.push(std::mem::replace(&mut piece, end..end));
            }
        }
        let is_whole = piece.end == self.bytes.len();
        pieces.push(piece);
        Outline { pieces, pools, is_whole }
    }
}

/// The type and the end of the event at `cursor`, which is left at its first field.
#[inline(always)]
pub fn next_event(cursor: &mut Cursor) -> Option<(u64, usize)> {
    let end = cursor.at.checked_add(usize::try_from(cursor.small_number()?).ok()?)?;
    let kind = cursor.small_number()?;
    (cursor.at <= end && end <= cursor.bytes.len()).then_some((kind, end))
}

#[derive(Clone, Copy)]
pub struct Clock {
    start: i64,
    start_ticks: u64,
    /// In fixed point, which spares a division for each event.
    nanos_per_tick: u128,
}

impl Clock {
    const FRACTION_BITS: u32 = 64;

    /// Rounded down. `None` beyond 292 years.
    #[inline(always)]
    pub fn duration(self, ticks: u64) -> Option<Nanos> {
        let nanos = u128::from(ticks).checked_mul(self.nanos_per_tick)? >> Self::FRACTION_BITS;
        (nanos <= i64::MAX as u128).then_some(Nanos(nanos as u64))
    }

    /// An event may have begun before its chunk.
    #[inline(always)]
    pub fn time(self, ticks: u64) -> Option<Time> {
        let since = ticks.wrapping_sub(self.start_ticks) as i64;
        let nanos = self.duration(since.unsigned_abs())?.0 as i64;
        u64::try_from(self.start.checked_add(nanos * since.signum())?).ok().map(Time)
    }
}
