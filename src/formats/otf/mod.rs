//! OTF 1 traces: a master file that deals processes into streams, and text files of definitions and events.

mod decode;
mod definitions;
mod line;
mod processes;
mod stream;
mod timeline;

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{Ending, LineFaults, lines};
use super::{FileFailures, Folder, Format, Input, InputFile, MISSING_FILE, ReadError, UNREADABLE_LINES, hierarchy};
use crate::trace::{InstantName, LaneSlot, ProcessId, Time, TraceBuilder};
use definitions::Definitions;
use line::{Line, hex};
use processes::Processes;

pub const FORMAT: Format = Format {
    name: "otf",
    looks_like: "OTF traces (.otf)",
    owns_folder: false,
    find: |folder| folder.with_extension("otf").filter(|file| is_master(file)).collect(),
    owner_of,
    read,
    ..Format::USUAL
};

/// Fonts have the same extension.
fn is_master(file: &InputFile) -> bool {
    lines(&file.text_head(256)).next().and_then(hex).is_some_and(|(_, rest)| rest.trim_ascii_start().starts_with(b":"))
}

fn owner_of<'a>(folder: &'a Folder, file: &'a InputFile) -> Option<&'a InputFile> {
    match file.extension() {
        "otf" => Some(file),
        "def" | "events" | "marker" | "snaps" | "stats" => {
            folder.file(&format!("{}.otf", file.stem().rsplit_once('.')?.0))
        }
        _ => None,
    }
    .filter(|master| is_master(master))
}

/// The files that go with a master file.
struct Files<'a> {
    folder: &'a Folder,
    master: &'a InputFile,
}

impl<'a> Files<'a> {
    fn name(&self, stream: u32, extension: &str) -> String {
        let stub = self.master.name.get(..self.master.stem().len()).unwrap_or(self.master.stem());
        format!("{stub}.{stream:x}.{extension}")
    }

    /// By stream.
    fn all(&self, extension: &'a str) -> Vec<(u32, &'a InputFile)> {
        let of_stream = |file: &'a InputFile| {
            let stream = file.stem().strip_prefix(self.master.stem())?.strip_prefix('.')?;
            Some((u32::from_str_radix(stream, 16).ok()?, file))
        };
        let mut files: Vec<_> = self.folder.with_extension(extension).filter_map(of_stream).collect();
        files.sort_by_key(|(stream, _)| *stream);
        files
    }
}

/// For the small files. `read` gives `None` for a line that it cannot read.
fn for_each_line(
    folder: &Folder,
    file: &InputFile,
    builder: &TraceBuilder,
    mut read: impl FnMut(&[u8]) -> Option<()>,
) -> Result<(), ReadError> {
    let (mut text, mut faults) = (folder.read_text(file, builder)?, LineFaults::default());
    let mut read_all = |text: &[u8]| lines(text).for_each(|line| read(line).unwrap_or_else(|| faults.add(line)));
    while let Some(part) = text.next_part(1 << 20) {
        builder.progress().check()?;
        read_all(&part.text);
    }
    match text.ending() {
        Ending::Whole => {}
        Ending::Unterminated(line) => read_all(line),
        Ending::Broken(cause) => builder.warn(&file.name, cause),
    }
    faults.report(&file.name, UNREADABLE_LINES, builder);
    Ok(())
}

/// The processes of each stream.
fn read_master(files: &Files, builder: &TraceBuilder) -> Result<BTreeMap<u32, Vec<u32>>, ReadError> {
    let (mut streams, mut seen) = (BTreeMap::<u32, Vec<u32>>::new(), FxHashSet::default());
    for_each_line(files.folder, files.master, builder, |line| {
        let (stream, rest) = hex(line)?;
        let processes =
            Line::new(rest.trim_ascii_start().strip_prefix(b":")?).list(b',').filter_map(|id| u32::try_from(id).ok());
        streams.entry(stream.try_into().ok()?).or_default().extend(processes.filter(|&id| seen.insert(id)));
        Some(())
    })?;
    Ok(streams)
}

/// By process.
fn read_markers(
    files: &Files,
    definitions: &Definitions,
    builder: &TraceBuilder,
) -> Result<FxHashMap<u32, Vec<(Time, InstantName)>>, ReadError> {
    let (mut kinds, mut markers) = (FxHashMap::default(), FxHashMap::<u32, Vec<_>>::default());
    for (_, file) in files.all("marker") {
        let outcome = for_each_line(files.folder, file, builder, |line| {
            let line = Line::new(line);
            match line.keyword {
                b"MD" | b"MARKERDEF" => drop(kinds.insert(line.id()?, line.name()?.into_owned())),
                b"MS" | b"MARKERSPOT" => {
                    let text = line.field(["V", "VALUE"]).and_then(Line::text).filter(|text| !text.is_empty());
                    let name = builder
                        .tables()
                        .intern_instant(text.as_deref().or(kinds.get(&line.id()?).map(String::as_str))?);
                    let time = definitions.rate.time(line.number_of(["T", "TIME"])?)?;
                    markers.entry(line.id_of(["P", "PROCESS"])?).or_default().push((time, name));
                }
                _ => {}
            }
            Some(())
        });
        FileFailures::default().tolerate(builder, outcome)?;
    }
    Ok(markers)
}

fn read(&Input { folder, main, .. }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    let files = Files { folder, master: main };
    let mut streams = read_master(&files, builder)?;
    let definitions = Definitions::read(&files, builder)?;
    let events: FxHashMap<u32, &InputFile> = files.all("events").into_iter().collect();
    if events.is_empty() {
        return Err(main.error(format!("its event files, such as {}, are missing", files.name(1, "events"))));
    }
    for (&stream, file) in &events {
        streams.entry(stream).or_insert_with(|| {
            builder.warn(
                &file.name,
                "the master file does not list this stream, as when it is cut; it was read all the same",
            );
            Vec::new()
        });
    }
    builder.progress().expect_bytes(events.par_iter().map(|(_, file)| file.size()).sum());
    let processes = Processes::new(&definitions, streams.values().flatten().copied(), builder);
    let with_lanes = |(stream, members): (u32, Vec<u32>)| {
        (stream, members.into_iter().map(|id| (id, processes.add_lane(id, &main.name))).collect())
    };
    let streams: Vec<(u32, Vec<(u32, LaneSlot)>)> = streams.into_iter().map(with_lanes).collect();
    let cores = rayon::current_num_threads();
    let width = if events.len() >= 4 * cores { 1 } else { 8 * cores };
    let markers = read_markers(&files, &definitions, builder)?;
    let context = stream::Context {
        definitions: &definitions,
        processes: &processes,
        markers: &markers,
        builder,
        width,
        left_open: Default::default(),
    };
    let failures = FileFailures::default();
    streams.iter().par_bridge().try_for_each(|(stream, members)| {
        builder.progress().check()?;
        let missing = || ReadError::input(folder.path().join(files.name(*stream, "events")), MISSING_FILE);
        let outcome =
            events.get(stream).ok_or_else(missing).and_then(|file| context.read(folder, file, *stream, members));
        if failures.tolerate(builder, outcome)?.is_none() {
            members.iter().for_each(|&(_, slot)| builder.mark_cut(slot));
        }
        Ok::<(), ReadError>(())
    })?;
    builder.mark_cut_if_early(&context.left_open.into_inner());
    processes.arrange();
    // Such as those of the whole run, which are on process 0.
    let listed: FxHashSet<u32> = streams.iter().flat_map(|(_, members)| members).map(|&(id, _)| id).collect();
    let mut others: Vec<_> = markers.iter().filter(|(id, _)| !listed.contains(id)).collect();
    others.sort_unstable_by_key(|(id, _)| **id);
    for (&id, markers) in others {
        let site = processes.site(id).unwrap_or_else(|| builder.add_site(hierarchy::unplaced("all processes")));
        let mut log = builder.open_log(site, ProcessId(id));
        markers.iter().for_each(|&(time, name)| log.instant(time, name));
        log.finish()?;
    }
    builder.match_messages(&main.name)?;
    failures.fail_if_nothing_was_read(builder)
}
