//! The `.hpcstruct` files, which say what function, loop and line each address of a module is in.

use std::sync::{Arc, OnceLock};

use quick_xml::events::{BytesStart, Event};

use crate::formats::xml::{attribute, number};
use crate::formats::{FileFailures, Folder, InputFile};
use crate::trace::{SourceLocation, Spot, SpotKind, TraceBuilder};

/// A module's name comes after the document type, which has a few kilobytes.
const HEAD_BYTES: u64 = 64 << 10;

pub enum Meaning {
    /// A procedure, or code that was inlined into another scope.
    Frame(String, Option<SourceLocation>),
    Spot(Spot),
}

struct Scope {
    /// `None` if it only changes the file, or its line is not known.
    meaning: Option<Meaning>,
    file: Option<Arc<str>>,
    outer: Option<usize>,
}

#[derive(Default)]
pub struct Structure {
    scopes: Vec<Scope>,
    /// Start, end and scope, sorted.
    ranges: Vec<(u64, u64, usize)>,
}

/// Each is parsed when a trace first needs it: most are of libraries that no sample is in.
pub struct Structures<'a> {
    folder: Option<&'a Folder>,
    by_module: Vec<(String, &'a InputFile, OnceLock<Structure>)>,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl<'a> Structures<'a> {
    pub fn new(measurements: &'a Folder, builder: &TraceBuilder) -> Self {
        let folder = measurements.subfolder("structs");
        let with_module = |file: &'a InputFile| {
            let module = module_of(&file.head(HEAD_BYTES));
            if module.is_none()
                && FileFailures::default().tolerate(builder, file.check_readable()).is_ok_and(|read| read.is_some())
            {
                builder.warn(&file.name, "the file is empty or damaged; its functions are shown as addresses");
            }
            Some((module?, file, OnceLock::new()))
        };
        let files = folder.into_iter().flat_map(|folder| folder.with_extension("hpcstruct"));
        Structures { folder, by_module: files.filter_map(with_module).collect() }
    }

    pub fn of_module(&self, path: &str, builder: &TraceBuilder) -> Option<&Structure> {
        let all = || self.by_module.iter();
        let (_, file, structure) = all()
            .find(|(own, ..)| own == path)
            .or_else(|| all().find(|(own, ..)| file_name(own) == file_name(path)))?;
        let folder = self.folder?;
        Some(structure.get_or_init(|| {
            let mut structure = Structure::default();
            let bytes = FileFailures::default().tolerate(builder, folder.read(file, builder)).ok().flatten();
            if bytes.is_some_and(|bytes| structure.parse(&bytes, builder).is_none()) {
                builder.warn(&file.name, "the file is cut or damaged; the functions after that are shown as addresses");
            }
            structure.ranges.sort_unstable();
            structure
        }))
    }
}

fn module_of(head: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(head);
    let mut reader = quick_xml::Reader::from_str(&text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) | Event::Empty(element) if element.name().into_inner() == "LM" => {
                return Some(attribute(&element, "n")?.into_owned());
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

impl Structure {
    fn parse(&mut self, bytes: &[u8], builder: &TraceBuilder) -> Option<()> {
        let text = String::from_utf8_lossy(bytes);
        let mut reader = quick_xml::Reader::from_str(&text);
        // The scope inside each open element.
        let mut open: Vec<Option<usize>> = Vec::new();
        while builder.progress().check().is_ok() {
            let outer = open.last().copied().flatten();
            match reader.read_event().ok()? {
                Event::Start(element) => open.push(self.add(&element, outer)),
                Event::Empty(element) => drop(self.add(&element, outer)),
                Event::End(_) => drop(open.pop()),
                Event::Eof => return open.is_empty().then_some(()),
                _ => {}
            }
        }
        Some(())
    }

    /// Gives the scope of the element's children.
    fn add(&mut self, element: &BytesStart, outer: Option<usize>) -> Option<usize> {
        let text = |key| attribute(element, key).filter(|text| !text.is_empty());
        let tag = element.name().into_inner();
        let file = text(if tag == "F" { "n" } else { "f" }).map(Arc::from).or_else(|| self.scopes[outer?].file.clone());
        let source = file.clone().map(|file| SourceLocation { file, line: number(element, "l").unwrap_or(0) });
        let known = source.clone().filter(|source| source.line > 0);
        let meaning = match tag {
            "F" => None,
            "P" => Some(Meaning::Frame(text("n")?.into_owned(), known)),
            "A" => text("n").map(|name| Meaning::Frame(format!("[I] {name}"), known)),
            "L" => source.map(|source| Meaning::Spot(Spot { kind: SpotKind::Loop, source })),
            "S" | "C" => {
                let (ranges, scope) = (text("v").unwrap_or_default(), self.scopes.len());
                let address = |text: &str| u64::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok();
                let bounds = ranges.split('[').filter_map(|range| range.split_once(')')?.0.split_once('-'));
                self.ranges.extend(bounds.filter_map(|(start, end)| Some((address(start)?, address(end)?, scope))));
                known.map(|source| Meaning::Spot(Spot { kind: SpotKind::Line, source }))
            }
            _ => return outer,
        };
        self.scopes.push(Scope { meaning, file, outer: outer.filter(|_| tag != "P") });
        Some(self.scopes.len() - 1)
    }

    /// Outermost first, and none if the offset is in no function.
    pub fn scopes_at(&self, offset: u64) -> Vec<&Meaning> {
        let before = &self.ranges[..self.ranges.partition_point(|&(start, ..)| start <= offset)];
        let innermost = before.last().filter(|&&(_, end, _)| offset < end).map(|&(.., scope)| scope);
        let outwards: Vec<usize> = std::iter::successors(innermost, |&scope| self.scopes[scope].outer).collect();
        let inwards = outwards.into_iter().rev().filter_map(|scope| self.scopes[scope].meaning.as_ref());
        inwards.skip_while(|meaning| matches!(meaning, Meaning::Spot(_))).collect()
    }
}
