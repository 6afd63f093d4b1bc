//! TAU traces: one `.trc` file per thread with an `.edf` file per rank, or one merged file of each.

mod edf;
mod merged;
mod per_thread;
mod records;

use super::folder::InputFile;
use super::{CUT_RECORD, Folder, Format, ReadError};
use crate::trace::{Clock, Place, Recording, TraceBuilder, Unit};
use per_thread::ThreadFile;
use records::Layout;

pub const FORMAT: Format = Format {
    name: "tau",
    recording: Recording::Calls,
    looks_like: "TAU traces (.trc with .edf)",
    recognise: |folder| folder.with_extension("trc").next().is_some(),
    read,
};

/// Whether the user named a TAU trace file. A merged one may have any name.
pub fn is_picked(folder: &Folder) -> bool {
    folder.picked().is_some_and(|file| Layout::detect(&file.head(32)).is_some())
}

fn read(folder: &Folder, builder: &TraceBuilder) -> Result<(), ReadError> {
    // A name such as `run.2025.03.14.trc` only looks like a thread's.
    let as_thread = |file| ThreadFile::from_name(file).filter(|_| own_definitions(folder, file).is_none());
    let (mut threads, mut merged) = (Vec::new(), Vec::new());
    for file in folder.with_extension("trc") {
        match as_thread(file) {
            Some(thread) => threads.push(thread),
            None => merged.push(file),
        }
    }
    // Merging leaves its inputs in place, and only one form may be loaded.
    let picked = folder.picked().filter(|file| as_thread(file).is_none()).and_then(|picked| {
        let same_stem = merged.iter().copied().find(|file| stem(file) == stem(picked));
        if is_picked(folder) { Some(picked) } else { same_stem }
    });
    match (picked, &merged[..]) {
        (Some(file), _) => merged::read(folder, file, builder),
        _ if !threads.is_empty() => per_thread::read(folder, threads, builder),
        (None, [file]) => merged::read(folder, file, builder),
        (None, _) => {
            let names = merged.iter().take(5).map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ");
            Err(ReadError::input(folder.path(), format!("there are several merged traces ({names}); open one")))
        }
    }
}

fn stem(file: &InputFile) -> &str {
    file.key.rsplit_once('.').map_or(&file.key, |(stem, _)| stem)
}

fn own_definitions<'a>(folder: &'a Folder, trace: &InputFile) -> Option<&'a InputFile> {
    folder.file(&format!("{}.edf", stem(trace)))
}

/// The rank whose definitions `file` holds, if its name is `events.RANK.edf`.
fn rank_of_definitions(file: &InputFile) -> Option<u32> {
    stem(file).strip_prefix("events.")?.parse().ok()
}

fn place(rank: u32, thread: u32) -> Place {
    Place { rank: Some(rank), unit: Unit::Thread(thread), node: None }
}

/// Finds a file's layout and clock, and from its ends the time that it covers.
fn inspect(bytes: &[u8], file: &InputFile, builder: &TraceBuilder) -> Result<(Layout, Clock), ReadError> {
    let layout = Layout::detect(bytes).ok_or_else(|| match bytes.len() {
        ..32 => file.error("the file is empty or cut in its first record, as when a run is killed"),
        _ => file.error("this is not a TAU trace, or its first record is damaged"),
    })?;
    if !bytes.len().is_multiple_of(layout.size()) {
        builder.warn(&file.name, CUT_RECORD);
    }
    let clock = layout.clock(bytes);
    if let Some(span) = layout.span(bytes, &clock) {
        builder.expect_span(span);
    }
    Ok((layout, clock))
}
