//! Paje traces, in one file or, as ViTE has them, in a root file that names one for each process.

mod decode;
mod ending;
mod header;
mod links;
mod names;
mod reader;
mod rounds;
mod sources;
mod survey;
mod table;
mod words;

use super::{Format, Input, ReadError};
use crate::trace::TraceBuilder;
use reader::Reader;
use sources::Sources;
use survey::{Dialect, find, owner_of, survey};
pub(super) use words::parse_time;

pub const PAJE: Format = Format {
    name: "paje",
    lacks_time_unit: true,
    lacks_collectives: true,
    looks_like: "Paje traces (text that begins with %EventDef)",
    owns_folder: false,
    find: |folder| find(folder, Dialect::Paje),
    owner_of: |folder, file| owner_of(folder, file, Dialect::Paje),
    read,
    ..Format::USUAL
};

pub const VITE: Format = Format {
    name: "vite",
    looks_like: "ViTE traces (_root.ept)",
    find: |folder| find(folder, Dialect::Vite),
    owner_of: |folder, file| owner_of(folder, file, Dialect::Vite),
    ..PAJE
};

fn read(&Input { folder, main, time_unit }: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
    let text = folder.read_text(main, builder)?;
    let (unit, span) = survey(main, &text, time_unit);
    span.into_iter().for_each(|span| builder.expect_span(span));
    builder.assume_unit(unit);
    let reader = rounds::read_all(Reader::new(main, unit, builder), Sources::new(folder, main, text, builder))?;
    if builder.progress().check().is_ok() && reader.files.iter().all(|file| file.span.is_none()) {
        let is_in_wrong_unit = reader.files.iter().any(|file| !file.faults.too_late.is_empty());
        return Err(main.error(match () {
            _ if reader.header.is_empty() => "the file is cut or damaged in its header",
            _ if is_in_wrong_unit => "its times are beyond 292 years; --time-unit sets their unit",
            _ => "there is no readable record after the definitions, as when a run is killed early",
        }));
    }
    reader.finish()
}
