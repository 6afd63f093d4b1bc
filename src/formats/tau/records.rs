//! The records of a `.trc` file, in any of their four layouts.

use rustc_hash::FxHashMap;
use zerocopy::{BigEndian, ByteOrder, FromBytes, I32, I64, Immutable, KnownLayout, LittleEndian, U16, U64};

use crate::trace::{Clock, Time, TimeRange};

/// The parameter of `EV_INIT`, the first record of every file.
const INIT_PARAMETER: i64 = 3;

/// Node and thread.
pub type ThreadKey = (u16, u16);

#[derive(Clone, Copy)]
pub struct Record {
    pub event: i64,
    node: u16,
    thread: u16,
    pub parameter: i64,
    micros: u64,
}

impl Record {
    #[inline(always)]
    pub fn time(self, clock: &Clock) -> Option<Time> {
        clock.time(self.micros).filter(|_| self.micros != 0 || self.event != 0)
    }
}

/// With an `I32` event and no padding this is the layout of all current writers.
#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Stored<EventId, Order, const PADDING: usize> {
    event: EventId,
    node: U16<Order>,
    thread: U16<Order>,
    padding: [u8; PADDING],
    parameter: I64<Order>,
    micros: U64<Order>,
}

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    Little24,
    Big24,
    Little32,
    Big32,
}

impl Layout {
    pub fn detect(bytes: &[u8]) -> Option<Layout> {
        let begins_well =
            |layout: &Layout| layout.record(bytes, 0).is_some_and(|first| first.parameter == INIT_PARAMETER);
        [Layout::Little24, Layout::Big24, Layout::Little32, Layout::Big32].into_iter().find(begins_well)
    }

    pub fn size(self) -> usize {
        match self {
            Layout::Little24 | Layout::Big24 => 24,
            Layout::Little32 | Layout::Big32 => 32,
        }
    }

    pub fn clock(self, bytes: &[u8]) -> Clock {
        Clock::new(1000, self.record(bytes, 0).map(|first| first.micros))
    }

    /// From the first record to the last.
    pub fn span(self, bytes: &[u8], clock: &Clock) -> Option<TimeRange> {
        let last = (bytes.len() / self.size()).checked_sub(1)?;
        let span = TimeRange::new(self.record(bytes, 0)?.time(clock)?, self.record(bytes, last)?.time(clock)?);
        (span.start <= span.end).then_some(span)
    }

    fn record(self, bytes: &[u8], index: usize) -> Option<Record> {
        let mut found = None;
        self.for_each(bytes.get(index * self.size()..)?.get(..self.size())?, |record| found = Some(record));
        found
    }

    /// The records of each thread, in their order. `usual_threads` is a hint.
    pub fn by_thread(self, bytes: &[u8], usual_threads: usize) -> FxHashMap<ThreadKey, Vec<Record>> {
        let mut threads = FxHashMap::<ThreadKey, Vec<Record>>::default();
        let usual_records = (bytes.len() / self.size()).checked_div(usual_threads).unwrap_or(0);
        self.for_each(bytes, |record| {
            let is_usual = threads.len() < usual_threads;
            let room = || Vec::with_capacity(if is_usual { usual_records * 5 / 4 } else { 0 });
            threads.entry((record.node, record.thread)).or_insert_with(room).push(record);
        });
        threads
    }

    /// Visits every whole record.
    #[inline(always)]
    pub fn for_each(self, bytes: &[u8], visit: impl FnMut(Record)) {
        match self {
            Layout::Little24 => for_each_stored::<I32<LittleEndian>, LittleEndian, 0>(bytes, visit),
            Layout::Big24 => for_each_stored::<I32<BigEndian>, BigEndian, 0>(bytes, visit),
            Layout::Little32 => for_each_stored::<I64<LittleEndian>, LittleEndian, 4>(bytes, visit),
            Layout::Big32 => for_each_stored::<I64<BigEndian>, BigEndian, 4>(bytes, visit),
        }
    }
}

#[inline(always)]
fn for_each_stored<EventId, Order: ByteOrder, const PADDING: usize>(bytes: &[u8], mut visit: impl FnMut(Record))
where
    EventId: FromBytes + Immutable + KnownLayout + Copy + Into<i64>,
{
    let records = <[Stored<EventId, Order, PADDING>]>::ref_from_prefix(bytes).map_or(&[][..], |(whole, _)| whole);
    for stored in records {
        visit(Record {
            event: stored.event.into(),
            node: stored.node.get(),
            thread: stored.thread.get(),
            parameter: stored.parameter.get(),
            micros: stored.micros.get(),
        });
    }
}
