//! OTF2 archives: `NAME.otf2`, the global definitions in `NAME.def`, and for each location its events and its own
//! definitions in the folder `NAME`.

mod anchor;
mod cursor;
mod events;
mod global;
mod local;
mod meanings;
mod ranks;

use rayon::prelude::*;

use super::{FileFailures, Folder, Format, Input, InputFile, MISSING_FILE, ReadError};
use crate::trace::{TickRate, TimeRange, TraceBuilder};
use anchor::{Anchor, is_anchor};
use cursor::for_each_definition;
use events::{Archive, ChunkEnd, LocationReader};
use global::Global;
use local::Local;
use meanings::Meanings;
use ranks::{Communicators, Member};

pub const FORMAT: Format = Format {
    name: "otf2",
    looks_like: "OTF2 archives (.otf2)",
    find: |folder| folder.with_extension("otf2").collect(),
    owner_of: |folder, file| match file.extension() {
        "def" => folder.file(&format!("{}.otf2", file.stem())),
        extension => (extension == "otf2" || is_anchor(file)).then_some(file),
    },
    read,
    ..Format::USUAL
};

/// Of a chunk without records.
const EMPTY_FILE_BYTES: u64 = 20;

fn read(&Input { folder, main, .. }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    let anchor = Anchor::read(&folder.read(main, builder)?, main, builder)?;
    let name = main.name.get(..main.stem().len()).unwrap_or(main.stem());
    let missing = || {
        ReadError::input(
            folder.path().join(format!("{name}.def")),
            "the definitions are missing; the trace cannot be read without them",
        )
    };
    let file = folder.file(&format!("{}.def", main.stem())).ok_or_else(missing)?;
    let (bytes, mut global) = (folder.read(file, builder)?, Global::default());
    let is_whole = for_each_definition(&bytes, anchor.definition_chunk, |id, record| global.add(id, record)).is_some();
    let clock = global.clock.and_then(|(per_second, start, length)| Some((TickRate::new(per_second)?, start, length)));
    let Some((rate, start, length)) = clock.filter(|_| is_whole || !global.locations.is_empty()) else {
        return Err(file.error(if is_whole {
            "it defines no usable clock"
        } else {
            "the definitions are cut or damaged"
        }));
    };
    if !is_whole {
        builder.warn(&file.name, "the definitions are cut or damaged; names, lanes and messages may be missing");
    }
    if let Some((start, end)) =
        rate.time(start).zip(rate.time(start.saturating_add(length))).filter(|(start, end)| start < end)
    {
        builder.expect_span(TimeRange::new(start, end));
    }

    let members = ranks::announce(&global, builder);
    let inner = folder.subfolder(main.stem()).filter(|inner| inner.with_extension("evt").next().is_some());
    let Some(inner) = inner else { return Err(main.error(format!("its event files ({name}/*.evt) are missing"))) };
    builder
        .progress()
        .expect_bytes(inner.with_extension("evt").collect::<Vec<_>>().par_iter().map(|file| file.size()).sum());
    let meanings = Meanings::new(&global, &mut builder.tables());
    let archive = Archive { rate, meanings, communicators: Communicators::new(&global, &members), builder };
    let own_definitions =
        match inner.with_extension("def").collect::<Vec<_>>().par_iter().any(|file| file.size() > EMPTY_FILE_BYTES) {
            true if anchor.creator.starts_with("Score-P") => OwnDefinitions::Needed,
            true => OwnDefinitions::Usual,
            false => OwnDefinitions::Unused,
        };
    let counts_events = members.iter().any(|member| member.declared_events > 0);
    let files = LocationFiles { folder: inner, anchor: &anchor, own_definitions, counts_events };
    let failures = FileFailures::default();
    members.iter().par_bridge().try_for_each(|member| {
        builder.progress().check()?;
        failures.tolerate_in(member.slot, builder, files.read(member, &archive)).map(drop)
    })?;
    builder.match_messages(&main.name)?;
    failures.fail_if_nothing_was_read(builder)
}

/// What it means if a location has no `.def` file, which the format allows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OwnDefinitions {
    Unused,
    /// Others have ids or clocks of their own.
    Usual,
    /// And the writer is known to give every location a file.
    Needed,
}

struct LocationFiles<'a> {
    folder: &'a Folder,
    anchor: &'a Anchor,
    own_definitions: OwnDefinitions,
    counts_events: bool,
}

impl LocationFiles<'_> {
    fn find(&self, member: &Member, extension: &str) -> Result<&InputFile, ReadError> {
        let name = format!("{}.{extension}", member.location);
        self.folder.file(&name).ok_or_else(|| ReadError::input(self.folder.path().join(name), MISSING_FILE))
    }

    fn read_definitions(&self, member: &Member, builder: &TraceBuilder) -> Result<Local, ReadError> {
        let mut local = Local::default();
        let file = match self.find(member, "def") {
            Err(_) if self.own_definitions != OwnDefinitions::Needed => {
                if self.own_definitions == OwnDefinitions::Usual {
                    let cause = "there is no such file, though other locations have one; if it was lost, its lane has wrong names and times";
                    builder.warn(&format!("{}.def", member.location), cause);
                }
                return Ok(local);
            }
            file => file?,
        };
        let bytes = self.folder.read(file, builder)?;
        match for_each_definition(&bytes, self.anchor.definition_chunk, |id, record| local.add(id, record)) {
            None if !bytes.is_empty() || self.own_definitions != OwnDefinitions::Unused => {
                Err(file.error("the file is cut or damaged; without it the events of its lane would get wrong names"))
            }
            _ => Ok(local),
        }
    }

    fn read(&self, member: &Member, archive: &Archive) -> Result<(), ReadError> {
        let builder = archive.builder;
        let file = match self.find(member, "evt") {
            Err(_) if member.declared_events == 0 && self.counts_events => return Ok(()),
            file => file?,
        };
        let (local, bytes) = (self.read_definitions(member, builder)?, self.folder.read(file, builder)?);
        // Not every writer counts its events. One takes at least 2 bytes, and with a time of its own 11.
        let expected_segments = (member.declared_events as usize).clamp(bytes.len() / 11, bytes.len() / 2) + 1;
        let mut reader = LocationReader::new(archive, member, &local, expected_segments);
        let chunks = bytes.chunks(self.anchor.event_chunk);
        let (mut end, progress_per_chunk) = (ChunkEnd::MoreFollow, file.size().div_ceil(chunks.len().max(1) as u64));
        for chunk in chunks.take_while(|_| builder.progress().check().is_ok()) {
            end = builder.with_call_cache(|cache| reader.read_chunk(chunk, cache))?;
            builder.progress().advance(progress_per_chunk);
            if end != ChunkEnd::MoreFollow {
                break;
            }
        }
        reader.finish(&file.name)?;
        builder.progress().check()?;
        if end == ChunkEnd::Last {
            Ok(())
        } else {
            Err(file.error("the file is cut or damaged; the events before that are shown"))
        }
    }
}
