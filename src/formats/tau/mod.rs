//! TAU traces: one `.trc` file per thread with an `.edf` file per rank, or one merged file of each.

mod edf;
mod merged;
mod names;
mod per_thread;
mod records;
mod thread;

use rustc_hash::FxHashSet;

use super::{CUT_RECORD, Folder, Format, Input, InputFile, ReadError};
use crate::trace::{Clock, Place, TraceBuilder, Unit};
pub use names::{DEFAULT_GROUPS, ROOT_TIMERS, metadata_in, source_in, tidy_name};
use per_thread::ThreadFile;
use records::Layout;

pub const FORMAT: Format =
    Format { name: "tau", looks_like: "TAU traces (.trc with .edf)", find, owner_of, read, ..Format::USUAL };

/// A name such as `run.2025.03.14.trc` only looks like a thread's.
fn as_thread<'a>(folder: &Folder, file: &'a InputFile) -> Option<ThreadFile<'a>> {
    ThreadFile::from_name(file).filter(|_| own_definitions(folder, file).is_none())
}

/// Merging leaves its inputs in place, and only one form may be loaded.
fn find(folder: &Folder) -> Vec<&InputFile> {
    match folder.with_extension("trc").find(|file| as_thread(folder, file).is_some()) {
        Some(first_thread) => vec![first_thread],
        None => folder.with_extension("trc").collect(),
    }
}

/// A merged trace may have any name.
fn owner_of<'a>(folder: &'a Folder, file: &'a InputFile) -> Option<&'a InputFile> {
    if as_thread(folder, file).is_some() {
        return find(folder).pop();
    }
    let is_trace = file.extension() == "trc" || Layout::detect(&file.head(32)).is_some();
    if is_trace {
        Some(file)
    } else {
        folder.file(&format!("{}.trc", file.stem())).filter(|_| file.extension() == "edf")
    }
}

fn read(&Input { folder, main, .. }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    match as_thread(folder, main) {
        Some(_) => {
            let merged = folder.with_extension("edf").filter(|file| rank_of_definitions(file).is_none());
            let merged: FxHashSet<&str> = merged.map(InputFile::stem).collect();
            let files = folder.with_extension("trc").filter(|file| !merged.contains(file.stem()));
            per_thread::read(folder, files.filter_map(ThreadFile::from_name).collect(), builder)?
        }
        None => merged::read(folder, main, builder)?,
    }
    Ok(builder.match_messages(&folder.name())?)
}

fn own_definitions<'a>(folder: &'a Folder, trace: &InputFile) -> Option<&'a InputFile> {
    folder.file(&format!("{}.edf", trace.stem()))
}

/// The rank whose definitions `file` holds, if its name is `events.RANK.edf`.
fn rank_of_definitions(file: &InputFile) -> Option<u32> {
    file.stem().strip_prefix("events.")?.parse().ok()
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
