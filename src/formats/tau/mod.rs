//! TAU traces: one `.trc` file per thread with an `.edf` file per rank, or one merged file of each.

mod edf;
mod records;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::folder::InputFile;
use super::{CUT_RECORD, FileFailures, Folder, Format, ReadError};
use crate::trace::{CallCache, LaneSlot, Place, Recording, TraceBuilder, Unit};
use edf::Definitions;
use records::{Layout, Thread, ThreadKey};

pub const FORMAT: Format = Format {
    name: "tau",
    recording: Recording::Calls,
    looks_like: "TAU traces (.trc with .edf)",
    recognise: |folder| folder.with_extension("trc").next().is_some(),
    read,
};

/// A thread's segments are moved out of private memory after this many records, while they are still in the CPU's cache.
const FLUSH_RECORDS: usize = 1 << 15;
/// A long lane appears in steps of this many records.
const PUBLISH_RECORDS: usize = 1 << 21;
/// So many of a merged file are sorted by thread at a time.
const MERGED_BLOCK_RECORDS: usize = 1 << 20;

/// Whether the user named a TAU trace file. A merged one may have any name.
pub fn is_picked(folder: &Folder) -> bool {
    folder.picked().is_some_and(|file| Layout::detect(&file.head(32)).is_some())
}

fn read(folder: &Folder, builder: &TraceBuilder) -> Result<(), ReadError> {
    let mut threads: Vec<ThreadFile> = folder.with_extension("trc").filter_map(ThreadFile::from_name).collect();
    let merged: Vec<&InputFile> =
        folder.with_extension("trc").filter(|file| ThreadFile::from_name(file).is_none()).collect();
    // Merging leaves its inputs in place, and only one form may be loaded.
    let picked = folder.picked().filter(|file| ThreadFile::from_name(file).is_none()).and_then(|picked| {
        let same_stem = merged.iter().copied().find(|file| stem(file) == stem(picked));
        if is_picked(folder) { Some(picked) } else { same_stem }
    });
    match (picked, &merged[..]) {
        (Some(file), _) => read_merged(folder, file, builder),
        _ if !threads.is_empty() => {
            threads.sort_by_key(|thread| (thread.rank, thread.thread));
            read_threads(folder, &threads, builder)
        }
        (None, [file]) => read_merged(folder, file, builder),
        (None, _) => {
            let names: Vec<&str> = merged.iter().take(5).map(|file| file.name.as_str()).collect();
            Err(ReadError::input(
                folder.path(),
                format!("there are several merged traces ({}); open one", names.join(", ")),
            ))
        }
    }
}

fn stem(file: &InputFile) -> &str {
    file.key.rsplit_once('.').map_or(&file.key, |(stem, _)| stem)
}

fn place(rank: u32, thread: u32) -> Place {
    Place { rank: Some(rank), unit: Unit::Thread(thread), node: None }
}

struct ThreadFile<'a> {
    file: &'a InputFile,
    rank: u32,
    thread: u32,
}

impl<'a> ThreadFile<'a> {
    /// `tautrace.NODE.CONTEXT.THREAD.trc`. Records have only 16 bits for the node, so the name is what counts.
    fn from_name(file: &'a InputFile) -> Option<Self> {
        let mut numbers = file.key.strip_suffix(".trc")?.rsplit('.').map(|number| number.parse::<u32>().ok());
        let (thread, _context, rank) = (numbers.next()??, numbers.next()??, numbers.next()??);
        Some(ThreadFile { file, rank, thread })
    }
}

fn read_threads(folder: &Folder, threads: &[ThreadFile], builder: &TraceBuilder) -> Result<(), ReadError> {
    let sizes: Vec<u64> = threads.par_iter().map(|thread| thread.file.size()).collect();
    builder.progress().expect_bytes(sizes.iter().sum());
    warn_of_missing_ranks(folder, threads, builder);
    let announce = |(thread, size)| -> (&ThreadFile, u64, LaneSlot) {
        let thread: &ThreadFile = thread;
        (thread, size, builder.add_lane(place(thread.rank, thread.thread)))
    };
    let lanes: Vec<_> = threads.iter().zip(sizes).map(announce).collect();
    let failures = FileFailures::default();
    // In the order of the rows, so that the picture fills from the top.
    lanes.chunk_by(|a, b| a.0.rank == b.0.rank).par_bridge().try_for_each(|rank| {
        builder.progress().check()?;
        let definitions = Definitions::read(folder, &format!("events.{}.edf", rank[0].0.rank), builder);
        let Some(definitions) = failures.tolerate(builder, definitions)? else { return Ok(()) };
        let read = |cache: &mut CallCache, &(thread, size, slot): &(&ThreadFile, u64, LaneSlot)| {
            failures.tolerate(builder, read_thread(folder, thread, size, slot, &definitions, cache, builder)).map(drop)
        };
        rank.par_iter().try_for_each_init(CallCache::default, read)
    })?;
    failures.fail_if_nothing_was_read(builder)
}

fn warn_of_missing_ranks(folder: &Folder, threads: &[ThreadFile], builder: &TraceBuilder) {
    let traced: FxHashSet<u32> = threads.iter().map(|thread| thread.rank).collect();
    for file in folder.with_extension("edf") {
        let rank = stem(file).strip_prefix("events.").and_then(|rank| rank.parse().ok());
        if rank.is_some_and(|rank| !traced.contains(&rank)) {
            builder.warn(&file.name, "this rank has no trace file; it is missing from the picture");
        }
    }
}

fn read_thread(
    folder: &Folder,
    source: &ThreadFile,
    stored_size: u64,
    slot: LaneSlot,
    definitions: &Definitions,
    cache: &mut CallCache,
    builder: &TraceBuilder,
) -> Result<(), ReadError> {
    let bytes = folder.read(source.file, builder)?;
    let layout = inspect(&bytes, source.file, builder)?;
    let mut thread = Thread::new(builder.build_lane(slot, bytes.len() / layout.size() + 1), source.thread);
    let blocks = bytes.chunks(FLUSH_RECORDS * layout.size());
    let progress_per_block = stored_size.div_ceil(blocks.len() as u64);
    for (count, block) in (1usize..).zip(blocks).take_while(|_| builder.progress().check().is_ok()) {
        layout.for_each(block, |record| thread.add(record, definitions, cache));
        if count.is_multiple_of(PUBLISH_RECORDS / FLUSH_RECORDS) {
            thread.lane.publish()?
        } else {
            thread.lane.flush()?
        }
        builder.progress().advance(progress_per_block);
    }
    thread.finish(&source.file.name, definitions, builder)?;
    Ok(builder.progress().check()?)
}

fn read_merged(folder: &Folder, file: &InputFile, builder: &TraceBuilder) -> Result<(), ReadError> {
    let own_name = format!("{}.edf", stem(file));
    let others: Vec<&InputFile> = folder.with_extension("edf").filter(|edf| !edf.key.starts_with("events.")).collect();
    let edf = match &others[..] {
        [only] => &only.key,
        _ => &own_name,
    };
    let definitions = Definitions::read(folder, edf, builder)?;
    let bytes = folder.read(file, builder)?;
    let layout = inspect(&bytes, file, builder)?;
    builder.progress().expect_bytes(bytes.len() as u64);

    let mut threads: FxHashMap<ThreadKey, Thread> = FxHashMap::default();
    for block in bytes.chunks(MERGED_BLOCK_RECORDS * layout.size()).take_while(|_| builder.progress().check().is_ok()) {
        // One thread's calls follow a pattern that the processor can predict, and interleaved ones do not.
        let parts = block.par_chunks(block.len().div_ceil(8).next_multiple_of(layout.size()));
        let parts: Vec<_> = parts.map(|part| layout.by_thread(part, threads.len())).collect();
        for part in &parts {
            let expected_segments = 2 * bytes.len() / layout.size() / part.len().max(threads.len()).max(1);
            for &key in part.keys() {
                let (rank, number) = (key.0.into(), key.1.into());
                let lane = || builder.build_lane(builder.add_lane(place(rank, number)), expected_segments);
                threads.entry(key).or_insert_with(|| Thread::new(lane(), number));
            }
        }
        threads.par_iter_mut().try_for_each_init(CallCache::default, |cache, (key, thread)| {
            for &record in parts.iter().filter_map(|part| part.get(key)).flatten() {
                thread.add(record, &definitions, cache);
            }
            thread.lane.publish()
        })?;
        builder.progress().advance(block.len() as u64);
    }
    for thread in threads.into_values() {
        thread.finish(&file.name, &definitions, builder)?;
    }
    Ok(builder.progress().check()?)
}

/// Finds a file's layout, and from its ends the time that it covers.
fn inspect(bytes: &[u8], file: &InputFile, builder: &TraceBuilder) -> Result<Layout, ReadError> {
    let layout = Layout::detect(bytes).ok_or_else(|| match bytes.len() {
        ..32 => file.error("the file is empty or cut in its first record, as when a run is killed"),
        _ => file.error("this is not a TAU trace, or its first record is damaged"),
    })?;
    if !bytes.len().is_multiple_of(layout.size()) {
        builder.warn(&file.name, CUT_RECORD);
    }
    if let Some(span) = layout.span(bytes) {
        builder.expect_span(span);
    }
    Ok(layout)
}
