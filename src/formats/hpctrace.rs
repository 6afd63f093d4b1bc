//! The `.hpctrace` file of one thread, as hpcrun writes it and as older databases keep it.

use zerocopy::big_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout};

use super::{CUT_RECORD, InputFile, ReadError};
use crate::trace::{Clock, ContextId, LaneSlot, TraceBuilder};

const MAGIC: &[u8] = b"HPCRUN-trace______";
const WITH_METRIC_IDS: u8 = 1;

#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Record {
    time: U64,
    context: U32,
}

/// What the name of any of a thread's files says.
pub struct ThreadName<'a> {
    pub rank: u32,
    pub thread: u32,
    pub host: &'a str,
}

impl ThreadName<'_> {
    /// `program-RANK-THREAD-host-pid-generation`, from the right as the program may hold `-`. Old names lack the
    /// generation.
    pub fn of(file: &InputFile) -> Option<ThreadName<'_>> {
        let fields: Vec<&str> = file.stem().rsplit('-').collect();
        [2, 1].into_iter().find_map(|host| match *fields.get(host..host + 3)? {
            [host, thread, rank] if rank.len() >= 6 && thread.len() >= 3 => {
                Some(ThreadName { rank: rank.parse().ok()?, thread: thread.parse().ok()?, host })
            }
            _ => None,
        })
    }
}

pub struct ThreadTrace<'a> {
    file: &'a InputFile,
    records: &'a [u8],
    stride: usize,
}

impl<'a> ThreadTrace<'a> {
    pub fn parse(bytes: &'a [u8], file: &'a InputFile) -> Result<Self, ReadError> {
        let cut_header = || file.error("a trace is empty or cut in its header, as when a run is killed");
        let (header, rest) = bytes.split_at_checked(24).ok_or_else(cut_header)?;
        let (stride, records) = match header.strip_prefix(MAGIC) {
            Some(b"01.00b") => (12, rest),
            Some(b"01.01b") => {
                let (flags, records) = rest.split_first_chunk::<8>().ok_or_else(cut_header)?;
                (if flags[7] & WITH_METRIC_IDS == 0 { 12 } else { 16 }, records)
            }
            Some(version) => {
                return Err(file.error(format!("trace version {} is not supported", version[..5].escape_ascii())));
            }
            None => return Err(file.error("this is not an HPCToolkit trace, or its header is damaged")),
        };
        Ok(ThreadTrace { file, records, stride })
    }

    /// Whether it ends with a record.
    pub fn is_whole(&self) -> bool {
        self.records.len().is_multiple_of(self.stride)
    }

    /// Ticks, and the id of a context.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = (u64, u32)> {
        let decode = |record| {
            Record::ref_from_prefix(record).map_or((0, 0), |(record, _)| (record.time.get(), record.context.get()))
        };
        self.records.chunks_exact(self.stride).map(decode)
    }

    /// A record for which `context_of` gives `None` is left out.
    pub fn build(
        &self,
        slot: LaneSlot,
        clock: Clock,
        mut context_of: impl FnMut(u32) -> Option<ContextId>,
        builder: &TraceBuilder,
    ) -> Result<(), ReadError> {
        if !self.is_whole() {
            builder.warn(&self.file.name, CUT_RECORD);
            builder.mark_cut(slot);
        }
        let mut unknown = 0;
        let samples = self.records().filter_map(|(ticks, id)| {
            let context = context_of(id)?;
            unknown += u64::from(context == ContextId::UNKNOWN && ticks != 0);
            Some((ticks, context))
        });
        builder.add_samples(slot, &self.file.name, clock, samples)?;
        builder.warn_unknown_contexts(&self.file.name, unknown);
        Ok(())
    }
}
