//! A trace as TAU records it: a file per thread, read in parallel.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::edf::Definitions;
use super::thread::{Ending, Thread};
use super::{inspect, place, rank_of_definitions};
use crate::formats::{FileFailures, Folder, InputFile, MISSING_FILE, ReadError, warn_of_rank_gaps};
use crate::trace::{CallCache, LaneBuilder, LaneSlot, TraceBuilder};

const MEASURED_FILES: usize = 2048;

pub struct ThreadFile<'a> {
    file: &'a InputFile,
    rank: u32,
    thread: u32,
}

impl<'a> ThreadFile<'a> {
    /// `tautrace.NODE.CONTEXT.THREAD.trc`. Records have only 16 bits for the node, so the name is what counts.
    pub fn from_name(file: &'a InputFile) -> Option<Self> {
        let mut numbers = file.key.strip_suffix(".trc")?.rsplit('.').map(|number| number.parse::<u32>().ok());
        let (thread, _context, rank) = (numbers.next()??, numbers.next()??, numbers.next()??);
        Some(ThreadFile { file, rank, thread })
    }
}

struct Job<'a> {
    source: ThreadFile<'a>,
    stored_size: u64,
    slot: LaneSlot,
}

pub fn read(folder: &Folder, mut threads: Vec<ThreadFile>, builder: &TraceBuilder) -> Result<(), ReadError> {
    threads.sort_by_key(|thread| (thread.rank, thread.thread));
    account_for_missing_files(folder, &threads, builder);
    // Only for the progress bar, which is not worth asking the system about each of 100,000 files.
    let alike = threads.par_chunks(threads.len() / MEASURED_FILES + 1).enumerate();
    let sizes: Vec<u64> =
        alike.flat_map_iter(|(nth, few)| std::iter::repeat_n(few[nth % few.len()].file.size(), few.len())).collect();
    builder.progress().expect_bytes(sizes.iter().sum());
    let jobs: Vec<Job> = (threads.into_iter().zip(sizes))
        .map(|(source, stored_size)| Job {
            slot: builder.add_lane(place(source.rank, source.thread)),
            source,
            stored_size,
        })
        .collect();
    let (failures, endings) = (FileFailures::default(), Mutex::new(Vec::new()));
    // In the order of the rows, so that the picture fills from the top.
    jobs.chunk_by(|a, b| a.source.rank == b.source.rank).par_bridge().try_for_each(|rank| {
        builder.progress().check()?;
        let definitions = Definitions::read(folder, &format!("events.{}.edf", rank[0].source.rank), builder);
        let Some(definitions) = failures.tolerate(builder, definitions)? else {
            rank.iter().for_each(|job| builder.mark_cut(job.slot));
            return Ok(());
        };
        rank.par_iter().try_for_each(|job| {
            let ending = builder.with_call_cache(|cache| read_thread(folder, job, &definitions, cache, builder));
            let ending = failures.tolerate_in(job.slot, builder, ending)?;
            endings.lock().extend(ending.map(|ending| (ending, job)));
            Ok::<(), ReadError>(())
        })
    })?;
    // Not every writer has a closing record, but one that has it writes it for all threads.
    let endings = endings.into_inner();
    let expects_closing = endings.iter().any(|(ending, _)| *ending == Ending::Closed) || !builder.has_segments();
    for (ending, job) in endings {
        let is_abrupt = expects_closing && ending == Ending::Abrupt;
        if is_abrupt {
            builder
                .warn(&job.source.file.name, "the closing record is missing, as when a run is killed or a file is cut");
        }
        if is_abrupt || ending == Ending::Open {
            builder.mark_cut(job.slot);
        }
    }
    failures.fail_if_nothing_was_read(builder)
}

/// A rank that has definitions or other threads had a main thread.
fn account_for_missing_files(folder: &Folder, threads: &[ThreadFile], builder: &TraceBuilder) {
    let mut known: BTreeSet<u32> = folder.with_extension("edf").filter_map(rank_of_definitions).collect();
    known.extend(threads.iter().map(|thread| thread.rank));
    warn_of_rank_gaps(folder, known.iter().copied(), None, builder);
    for rank in known {
        if threads.binary_search_by_key(&(rank, 0), |thread| (thread.rank, thread.thread)).is_err() {
            builder.warn(&format!("tautrace.{rank}.0.0.trc"), MISSING_FILE);
            builder.mark_cut(builder.add_lane(place(rank, 0)));
        }
    }
}

fn read_thread(
    folder: &Folder,
    job: &Job,
    definitions: &Definitions,
    cache: &mut CallCache,
    builder: &TraceBuilder,
) -> Result<Ending, ReadError> {
    let bytes = folder.read(job.source.file, builder)?;
    let (layout, clock) = inspect(&bytes, job.source.file, builder)?;
    let who = (job.source.rank, job.source.thread);
    let mut thread = Thread::new(job.slot, who, bytes.len() / layout.size() + 1, clock, builder);
    let blocks = bytes.chunks(LaneBuilder::BLOCK_RECORDS * layout.size());
    let progress_per_block = job.stored_size.div_ceil(blocks.len() as u64);
    for block in blocks.take_while(|_| builder.progress().check().is_ok()) {
        layout.for_each(block, |record| thread.add(record, definitions, cache));
        thread.lane.end_block()?;
        thread.log.end_block()?;
        builder.progress().advance(progress_per_block);
    }
    let ending = thread.finish(&job.source.file.name, definitions, builder)?;
    builder.progress().check()?;
    Ok(ending)
}
