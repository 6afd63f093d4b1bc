//! A trace in which the records of all threads are interleaved by time.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::edf::Definitions;
use super::records::ThreadKey;
use super::thread::{Ending, Thread};
use super::{inspect, own_definitions, place, rank_of_definitions};
use crate::formats::{Folder, InputFile, ReadError};
use crate::trace::TraceBuilder;

/// So many records are sorted by thread at a time, in this many parts.
const BLOCK_RECORDS: usize = 1 << 20;
const PARTS: usize = 8;

pub fn read(folder: &Folder, file: &InputFile, builder: &TraceBuilder) -> Result<(), ReadError> {
    let definitions = Definitions::read(folder, &definitions_name(folder, file), builder)?;
    let bytes = folder.read(file, builder)?;
    let (layout, clock) = inspect(&bytes, file, builder)?;
    builder.progress().expect_bytes(bytes.len() as u64);

    let mut threads: FxHashMap<ThreadKey, Thread> = FxHashMap::default();
    for block in bytes.chunks(BLOCK_RECORDS * layout.size()).take_while(|_| builder.progress().check().is_ok()) {
        // One thread's calls follow a pattern that the processor can predict, and interleaved ones do not.
        let parts = block.par_chunks(block.len().div_ceil(PARTS).next_multiple_of(layout.size()));
        let parts: Vec<_> = parts.map(|part| layout.by_thread(part, threads.len())).collect();
        for part in &parts {
            let expected_segments = 2 * bytes.len() / layout.size() / part.len().max(threads.len()).max(1);
            for &key in part.keys() {
                let (rank, number) = (key.0.into(), key.1.into());
                let slot = || builder.add_lane(place(rank, number));
                threads
                    .entry(key)
                    .or_insert_with(|| Thread::new(slot(), (rank, number), expected_segments, clock, builder));
            }
        }
        threads.par_iter_mut().try_for_each(|(key, thread)| {
            builder.with_call_cache(|cache| {
                for &record in parts.iter().filter_map(|part| part.get(key)).flatten() {
                    thread.add(record, &definitions, cache);
                }
            });
            thread.log.end_block().and_then(|()| thread.lane.publish())
        })?;
        builder.progress().advance(block.len() as u64);
    }
    for thread in threads.into_values() {
        let slot = thread.lane.slot();
        if thread.finish(&file.name, &definitions, builder)? == Ending::Open {
            builder.mark_cut(slot);
        }
    }
    Ok(builder.progress().check()?)
}

/// The file of the same name, or else the only one that belongs to no other trace. Another's would give wrong names.
fn definitions_name(folder: &Folder, trace: &InputFile) -> String {
    let is_spare =
        |edf: &&InputFile| rank_of_definitions(edf).is_none() && folder.file(&format!("{}.trc", edf.stem())).is_none();
    match folder.with_extension("edf").filter(is_spare).collect::<Vec<_>>()[..] {
        [only] if own_definitions(folder, trace).is_none() => only.key.clone(),
        _ => format!("{}.edf", trace.stem()),
    }
}
