//! Paraver traces, as Extrae writes them: records in a `.prv`, and their names in a `.pcf` and a `.row`.

mod header;
mod names;
mod records;
mod threads;

use rayon::prelude::*;

use super::files::{Ending, LineFaults, Part, TextFile, lines};
use super::{CUT_RECORD, Folder, Format, Input, InputFile, ReadError, UNREADABLE_LINES};
use crate::trace::{Time, TimeRange, TraceBuilder};
use header::Header;
use names::Names;
use threads::Threads;

const PART_BYTES: usize = 1 << 20;
const PARTS_PER_ROUND: usize = 8;

pub const FORMAT: Format = Format {
    name: "paraver",
    lacks_collectives: true,
    looks_like: "Paraver traces (.prv)",
    owns_folder: false,
    find: |folder| folder.with_extension("prv").collect(),
    owner_of: |folder, file| match file.extension() {
        "prv" | "pcf" | "row" => folder.file(&format!("{}.prv", file.stem())),
        _ => file.text_head(8).eq_ignore_ascii_case(b"#Paraver").then_some(file),
    },
    read,
    ..Format::USUAL
};

/// `None` if it is missing, unreadable or blank. It only gives names.
fn companion(folder: &Folder, main: &InputFile, extension: &str, builder: &TraceBuilder) -> Option<String> {
    let bytes = folder.read(folder.file(&format!("{}.{extension}", main.stem()))?, builder).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()).filter(|text| !text.trim().is_empty())
}

fn next_round(text: &mut TextFile) -> Vec<Part> {
    std::iter::from_fn(|| text.next_part(PART_BYTES)).take(PARTS_PER_ROUND).collect()
}

fn read(&Input { folder, main, .. }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    let mut text = folder.read_text(main, builder)?;
    let mut parts = next_round(&mut text);
    let first_line = parts.first().and_then(|part| lines(&part.text).next()).unwrap_or_default();
    let header = Header::parse(&String::from_utf8_lossy(first_line))
        .ok_or_else(|| main.error("the first line is not a whole Paraver header, which begins with #Paraver"))?;
    let [configuration, rows] = ["pcf", "row"].map(|extension| companion(folder, main, extension, builder));
    if configuration.is_none() {
        builder.warn(
            &main.name,
            "its .pcf file is missing, empty or unreadable, so functions and counters have numbers for names",
        );
    }
    builder.progress().expect_bytes(main.size());
    builder.expect_span(TimeRange::new(Time(0), header.end));
    let names = Names::parse(&configuration.unwrap_or_default(), &rows.unwrap_or_default());
    let (mut threads, mut faults) = (Threads::new(&header, &names, builder), LineFaults::default());
    let mut decoded: Vec<records::Decoded> = Vec::new();
    while !(parts.is_empty() && decoded.is_empty()) {
        builder.progress().check()?;
        let apply = || {
            for part in std::mem::take(&mut decoded) {
                threads.add(&part.records);
                faults.merge(part.faults);
                builder.progress().advance(part.stored_bytes);
            }
            let (done, whole) = builder.progress().bytes();
            threads.publish(whole as f64 / done.max(1) as f64)
        };
        let decode = || {
            rayon::join(
                || parts.par_iter().map(|part| records::decode(part, &header)).collect(),
                || next_round(&mut text),
            )
        };
        let applied;
        (applied, (decoded, parts)) = rayon::join(apply, decode);
        applied?;
    }
    faults.report(&main.name, UNREADABLE_LINES, builder);
    let mut ends_early = match text.ending() {
        Ending::Broken(cause) => Some(*cause),
        Ending::Unterminated(line) => {
            let last = records::decode(&Part { text: line.clone(), stored_bytes: 0 }, &header);
            // A number may be cut short and still be one, so it counts only at the end of the run.
            let is_whole =
                threads.last_start >= header.end || last.records.iter().any(|record| record.reaches(header.end));
            threads.add(if is_whole { &last.records } else { &[] });
            (!is_whole || !last.faults.is_empty()).then_some(CUT_RECORD)
        }
        Ending::Whole => None,
    };
    if threads.end_before(header.end) {
        ends_early.get_or_insert("its records end before the time that its header gives, as when a file is cut");
    }
    ends_early.into_iter().for_each(|cause| builder.warn(&main.name, cause));
    if threads.is_empty() {
        return Err(main.error("there is no readable record after the header"));
    }
    Ok(threads.finish(&main.name, ends_early.is_some())?)
}
