//! Java Flight Recorder files, as the JDK and async-profiler write them.

mod chunk;
mod cursor;
mod events;
mod jvm;
mod kinds;
mod pools;
mod schema;
mod stacks;
mod threads;

use rayon::prelude::*;

use super::{FileFailures, Folder, Format, Input, InputFile, ReadError};
use crate::trace::{Nanos, Recording, Time, TraceBuilder};
use events::{Decoder, Piece};
use jvm::Jvm;
use pools::Pools;
use schema::Schema;
use threads::Threads;

/// A recording that begins this long before another of its JVM ends still counts as following it.
const OVERLAP: Nanos = Nanos(100_000_000);

pub const FORMAT: Format = Format {
    name: "jfr",
    recording: Recording::Samples,
    looks_like: "JFR recordings (.jfr)",
    owns_folder: false,
    has_unrelated_threads: true,
    gathers_files: true,
    find: |folder| recordings(folder).take(1).collect(),
    owner_of: |_, file| (file.extension() == "jfr" || file.head(4) == chunk::MAGIC).then_some(file),
    read,
    ..Format::USUAL
};

fn recordings(folder: &Folder) -> impl Iterator<Item = &InputFile> {
    folder.with_extension("jfr")
}

struct Reader<'a> {
    builder: &'a TraceBuilder,
    has_ranks: bool,
    jvms: Vec<Jvm<'a>>,
}

fn read(&Input { folder, main, .. }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    let files: Vec<&InputFile> = if folder.picked().is_some() { vec![main] } else { recordings(folder).collect() };
    builder.progress().expect_bytes(files.iter().map(|file| file.size()).sum());
    let (mut reader, failures) =
        (Reader { builder, has_ranks: files.len() > 1, jvms: Vec::new() }, FileFailures::default());
    for file in files {
        let outcome = folder.read(file, builder).and_then(|bytes| reader.read_file(file, &bytes));
        // A file that cannot be read keeps its rank, so that the others keep theirs.
        failures.tolerate(builder, outcome)?.is_none().then(|| reader.add_jvm(None, file));
    }
    for Jvm { file, threads, settings, layers, .. } in reader.jvms {
        match settings.event.filter(|event| !layers.contains_key(event)) {
            Some(event) => {
                builder.warn(&file, &format!("it has no sample of {event}, as on a machine that cannot count that"))
            }
            None if layers.is_empty() && failures.is_empty() => builder.warn(&file, "it has no sample of any kind"),
            None => {}
        }
        threads.finish(&file)?;
    }
    failures.fail_if_nothing_was_read(builder)
}

impl Reader<'_> {
    fn add_jvm(&mut self, id: Option<jvm::JvmId>, file: &InputFile) -> usize {
        let rank = self.has_ranks.then_some(self.jvms.len() as u32);
        let (threads, (settings, layers)) = (Threads::new(rank, id.map(|id| id.0), self.builder), Default::default());
        self.jvms.push(Jvm { id, end: Time(0), file: file.name.clone(), threads, settings, layers });
        self.jvms.len() - 1
    }

    fn read_file(&mut self, file: &InputFile, bytes: &[u8]) -> Result<(), ReadError> {
        if !bytes.starts_with(chunk::MAGIC) {
            return Err(file.error(if bytes.is_empty() { "the file is empty" } else { "this is not a JFR recording" }));
        }
        let (builder, (chunks, mut fault)) = (self.builder, chunk::split(bytes));
        chunks.iter().for_each(|chunk| builder.expect_span(chunk.span()));
        let (mut position, mut done) = (None, 0);
        for chunk in &chunks {
            builder.progress().check()?;
            done += chunk.bytes.len();
            let (schema, outline) = rayon::join(|| Schema::read(chunk.metadata()), || chunk.outline());
            let Some(schema) = schema else {
                fault = Some("a chunk's metadata is damaged, so its samples cannot be read");
                continue;
            };
            let pools = Pools::read(chunk, &schema, &outline.pools);
            if !outline.is_whole || !pools.is_whole {
                fault.get_or_insert("a chunk is damaged, so some of its samples, stacks or names are missing");
            }
            let decoder = Decoder::new(&pools, &jvm::NOTED);
            let decode = |room: &mut _, bytes| builder.progress().check().map(|()| decoder.decode(bytes, room));
            let pieces: Vec<Piece> =
                outline.pieces.into_par_iter().map_init(Default::default, decode).collect::<Result<_, _>>()?;
            let unreadable = pieces.iter().map(|piece| piece.unreadable).sum();
            builder.warn_counted(&file.name, "events cannot be read and were left out", unreadable);
            let position = *position.get_or_insert_with(|| {
                let id = jvm::identify(&pools, &pieces, builder);
                let goes_on = |jvm: &Jvm| id.is_some() && jvm.id == id && jvm.end <= chunk.span().start + OVERLAP;
                self.jvms.iter().position(goes_on).unwrap_or_else(|| self.add_jvm(id, file))
            });
            self.jvms[position].add(&pools, pieces, bytes.len() as f64 / done as f64, builder)?;
            builder.progress().advance((chunk.bytes.len() as f64 / bytes.len() as f64 * file.size() as f64) as u64);
        }
        match (position, fault) {
            (None, fault) => return Err(file.error(fault.unwrap_or_default())),
            (Some(position), Some(cause)) => {
                builder.warn(&file.name, cause);
                self.jvms[position].threads.mark_cut();
            }
            _ => {}
        }
        Ok(())
    }
}
