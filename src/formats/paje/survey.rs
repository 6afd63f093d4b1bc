//! What the ends of a file tell: whether it is Paje, who wrote it, and about what time it covers.

use super::header::{Field, Header, Kind, TypeKind};
use super::words::parse_time;
use crate::formats::export::marks::is_signed;
use crate::formats::files::{TextFile, lines};
use crate::formats::{Folder, InputFile};
use crate::trace::{Time, TimeRange, TimeUnit};

/// Enough for the comments, the header and the first definitions of any writer.
const HEAD_BYTES: usize = 256 << 10;
/// In a folder of more files, only those with a usual name are looked into.
const FEW_FILES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Paje,
    Vite,
}

fn dialect_of(file: &InputFile) -> Option<Dialect> {
    let head = file.text_head(HEAD_BYTES);
    let mut directives =
        lines(&head).filter(|line| !line.starts_with(b"#")).map_while(|line| line.strip_prefix(b"%")).peekable();
    directives.peek()?.trim_ascii_start().get(..8).filter(|word| word.eq_ignore_ascii_case(b"EventDef"))?;
    let mut header = Header::default();
    directives.for_each(|line| _ = header.read_line(line));
    Some(if header.names_files() { Dialect::Vite } else { Dialect::Paje })
}

pub fn find(folder: &Folder, dialect: Dialect) -> Vec<&InputFile> {
    let is_likely = |file: &&InputFile| {
        folder.all_files().len() <= FEW_FILES
            || matches!(file.extension(), "trace" | "paje")
            || file.key.ends_with("_root.ept")
    };
    let is_main = |file: &&InputFile| root_of(folder, file).is_none() && dialect_of(file) == Some(dialect);
    folder.all_files().iter().filter(is_likely).filter(is_main).collect()
}

/// The `X_root.ept` beside an `X_proc3.ept`.
fn root_of<'a>(folder: &'a Folder, file: &InputFile) -> Option<&'a InputFile> {
    folder.file(&format!("{}_root.ept", file.key.strip_suffix(".ept")?.rsplit_once("_proc")?.0))
}

pub fn owner_of<'a>(folder: &'a Folder, file: &'a InputFile, dialect: Dialect) -> Option<&'a InputFile> {
    Some(root_of(folder, file).unwrap_or(file)).filter(|main| dialect_of(main) == Some(dialect))
}

/// The unit that the writer is known to use, and the time from the first record to about the last.
pub fn survey(main: &InputFile, text: &TextFile, given: Option<TimeUnit>) -> (TimeUnit, Option<TimeRange>) {
    let (head, mut header, mut usual, mut first) =
        (main.text_head(HEAD_BYTES), Header::default(), TimeUnit::Second, None);
    for line in lines(&head) {
        match (line.strip_prefix(b"%"), header.split_line(line)) {
            (Some(directive), _) => _ = header.read_line(directive),
            (_, Some((kind, fields))) if kind.is_timed() => first = first.or(Some(fields[Field::Time])),
            // StarPU, and EZTrace before version 2.
            (_, Some((kind, fields))) => {
                if let (Kind::DefineType(TypeKind::Container), b"MPI Program") | (Kind::DefineValue, b"EZTrace Flush") =
                    (kind, fields[Field::Name])
                {
                    usual = TimeUnit::Millisecond;
                }
            }
            _ => {}
        }
    }
    // An export of theirs has their names, but is in seconds.
    let unit = given.unwrap_or(if is_signed(&head) { TimeUnit::Second } else { usual });
    let time_of = |line| {
        header
            .split_line(line)
            .filter(|(kind, _)| kind.is_timed())
            .and_then(|(_, fields)| parse_time(fields[Field::Time], unit).ok())
    };
    let last: Option<Time> = text.tail(4 << 10).and_then(|tail| lines(tail).rev().skip(1).find_map(time_of));
    let span =
        first.and_then(|first| parse_time(first, unit).ok()).zip(last).map(|(first, last)| TimeRange::new(first, last));
    (unit, span.filter(|span| span.start < span.end))
}
