//! The files of a trace as one stream of parts: the main file, then those that it names.

use std::collections::VecDeque;
use std::path::Path;

use rustc_hash::FxHashSet;

use crate::formats::files::{Ending, Part, TextFile};
use crate::formats::{Folder, InputFile, ReadError};
use crate::trace::TraceBuilder;

/// Small enough that a part's steps stay in the processor's cache.
const PART_BYTES: usize = 512 << 10;
/// Most of the first part is new, and so is read on one core.
const FIRST_PART_BYTES: usize = 32 << 10;

/// A file's position among all that were named.
pub type FileNumber = usize;

pub enum Piece {
    Lines(Part),
    End(Ending),
    Unreadable(ReadError),
}

pub struct Sources<'a> {
    root: &'a Folder,
    builder: &'a TraceBuilder,
    known: FxHashSet<&'a Path>,
    waiting: VecDeque<(FileNumber, &'a Folder, &'a InputFile)>,
    open: Option<(FileNumber, TextFile)>,
    part_bytes: usize,
}

impl<'a> Sources<'a> {
    pub fn new(root: &'a Folder, main: &'a InputFile, text: TextFile, builder: &'a TraceBuilder) -> Self {
        builder.progress().expect_bytes(main.size());
        let known = [main.path.as_path()].into_iter().collect();
        Sources { root, builder, known, waiting: VecDeque::new(), open: Some((0, text)), part_bytes: FIRST_PART_BYTES }
    }

    /// Looks where `name` says, and then beside the main file. It never leaves that file's folder.
    pub fn locate(&self, name: &str) -> Option<(&'a Folder, &'a InputFile)> {
        let mut steps = name.split(['/', '\\']).filter(|step| *step != ".");
        let last = steps.next_back()?;
        let inner = steps.try_fold(self.root, |outer, step| outer.subfolder(&step.to_lowercase()));
        inner.into_iter().chain([self.root]).find_map(|folder| Some((folder, folder.file_named(last)?)))
    }

    /// False if the file has been named before.
    pub fn add(&mut self, number: FileNumber, folder: &'a Folder, file: &'a InputFile) -> bool {
        let is_new = self.known.insert(&file.path);
        if is_new {
            self.builder.progress().expect_bytes(file.size());
            self.waiting.push_back((number, folder, file));
        }
        is_new
    }

    /// About `parts` full parts, or all that is left.
    pub fn read(&mut self, parts: usize) -> Vec<(FileNumber, Piece)> {
        let (mut pieces, mut room) = (Vec::new(), parts * self.part_bytes);
        while room > 0 {
            let Some((number, mut text)) = self.open.take() else {
                let Some((number, folder, file)) = self.waiting.pop_front() else { break };
                match folder.read_text(file, self.builder) {
                    Ok(text) => self.open = Some((number, text)),
                    Err(error) => pieces.push((number, Piece::Unreadable(error))),
                }
                continue;
            };
            match text.next_part(self.part_bytes) {
                Some(part) => {
                    room = room.saturating_sub(part.text.len() + (4 << 10));
                    pieces.push((number, Piece::Lines(part)));
                    self.open = Some((number, text));
                }
                None => pieces.push((number, Piece::End(text.ending().clone()))),
            }
        }
        self.part_bytes = PART_BYTES.min(2 * self.part_bytes);
        pieces
    }
}
