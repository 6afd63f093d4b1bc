//! Chrome's trace-event JSON. PyTorch's profiler, Kineto, writes a file of it for each rank and window.

mod arguments;
mod document;
mod event;
mod lanes;
mod marks;
mod scan;
mod tracks;

use bytes::Bytes;
use memchr::memmem;
use rayon::prelude::*;

use super::{FileFailures, Folder, Format, Input, InputFile, ReadError};
use crate::trace::{Spill, TraceBuilder};
use document::Reader;

/// Enough for what Kineto says of its devices before the events.
const HEAD_BYTES: u64 = 1 << 17;

/// A trace of more stored bytes than this is sketched from the beginnings of its first files, since its events come in
/// any order and so no lane is known before all are read.
const WORTH_A_SKETCH: u64 = 8 << 20;
const SKETCHED_FILES: usize = 16;

pub const FORMAT: Format = Format {
    name: "chrome",
    lacks_collectives: true,
    has_flows: true,
    looks_like: "Chrome and PyTorch traces (.json)",
    owns_folder: false,
    has_unrelated_threads: true,
    gathers_files: true,
    find,
    owner_of: |folder, file| match writer_of(file)? {
        Writer::Distributed if file.extension() == "json" => written_by(folder, &[Writer::Distributed]).next(),
        _ => Some(file),
    },
    read,
    read_arguments: arguments::read,
    ..Format::USUAL
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Writer {
    /// Kineto, as one rank of several.
    Distributed,
    Kineto,
    Other,
}

impl Writer {
    const KINETO: &[Writer] = &[Writer::Distributed, Writer::Kineto];
}

fn writer_of(file: &InputFile) -> Option<Writer> {
    let head = file.head(HEAD_BYTES);
    let has = |key: &str| memmem::find(&head, format!("\"{key}\"").as_bytes()).is_some();
    match document::without_mark(&head).trim_ascii_start().first()? {
        b'{' if has("distributedInfo") => Some(Writer::Distributed),
        b'{' if has("schemaVersion") && (has("traceEvents") || has("deviceProperties")) => Some(Writer::Kineto),
        b'{' if has("traceEvents") => Some(Writer::Other),
        b'[' if has("ph") => Some(Writer::Other),
        _ => None,
    }
}

fn written_by<'a>(folder: &'a Folder, writers: &'a [Writer]) -> impl Iterator<Item = &'a InputFile> {
    folder.with_extension("json").filter(move |file| writer_of(file).is_some_and(|writer| writers.contains(&writer)))
}

/// All of Kineto's files are one run.
fn find(folder: &Folder) -> Vec<&InputFile> {
    written_by(folder, Writer::KINETO).take(1).chain(written_by(folder, &[Writer::Other])).collect()
}

fn files_of_run<'a>(folder: &'a Folder, main: &'a InputFile) -> Vec<&'a InputFile> {
    let writers = match (writer_of(main), folder.picked()) {
        (Some(Writer::Distributed), Some(_)) if main.extension() == "json" => &[Writer::Distributed],
        (Some(Writer::Distributed | Writer::Kineto), None) => Writer::KINETO,
        _ => return vec![main],
    };
    // One that was cut before it said what it is must not go unnoticed.
    let is_stump =
        |file: &InputFile| file.head(64).len() < 64 && ["trace", "rank"].iter().any(|word| file.key.contains(word));
    let is_own = |file: &&InputFile| writer_of(file).map_or_else(|| is_stump(file), |writer| writers.contains(&writer));
    folder.with_extension("json").filter(is_own).collect()
}

fn read(&Input { folder, main, .. }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    let (is_kineto, files) = (writer_of(main) != Some(Writer::Other), files_of_run(folder, main));
    builder.tables().annotated_files = files.iter().map(|file| file.name.as_str().into()).collect();
    let bytes = files.iter().map(|file| file.size()).sum();
    builder.progress().expect_bytes(bytes);
    if bytes > WORTH_A_SKETCH {
        let first = &files[..files.len().min(SKETCHED_FILES)];
        let head = |file: &InputFile| Ok(file.head(WORTH_A_SKETCH / first.len() as u64).into());
        builder.sketch(|sketch| drop(read_files(folder, first, is_kineto, head, sketch)));
    }
    read_files(folder, &files, is_kineto, |file| folder.read(file, builder), builder)
}

fn read_files(
    folder: &Folder,
    files: &[&InputFile],
    is_kineto: bool,
    text_of: impl Fn(&InputFile) -> Result<Bytes, ReadError> + Sync,
    builder: &TraceBuilder,
) -> Result<(), ReadError> {
    let (slices, marks, failures) =
        (Spill::new(folder.scratch()), Spill::new(folder.scratch()), FileFailures::default());
    let reader = Reader { builder, tracks: Default::default(), slices, marks };
    let read_one = |(index, file): (usize, &&InputFile)| {
        let about = text_of(file).and_then(|text| reader.read(index, file, &text));
        Ok(failures.tolerate(builder, about)?.unwrap_or_default())
    };
    let abouts: Vec<_> = files.par_iter().enumerate().map(read_one).collect::<Result<_, ReadError>>()?;
    let (mut slices, mut marks) = (reader.slices.finish()?, reader.marks.finish()?);
    let name = if files.len() == 1 { files[0].name.clone() } else { folder.name() };
    let layout = reader.tracks.into_inner().announce(files, &abouts, is_kineto, builder);
    let shift = layout.shift(&slices, &marks, &name, builder);
    let (logs, ()) =
        rayon::join(|| lanes::build(&mut slices, &layout, shift, &name, builder), || marks::sort(&mut marks));
    marks::store(&marks, logs?, &layout, shift, builder)?;
    failures.fail_if_nothing_was_read(builder)
}
