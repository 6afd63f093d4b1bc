//! Reading goes in rounds: some parts are decoded on all cores, absorbed in order, and built into lanes on all cores.

use std::collections::VecDeque;

use bytes::Bytes;
use rayon::prelude::*;

use super::decode::{GROUPS, Step, decode};
use super::reader::{File, FileState, Reader};
use super::sources::{FileNumber, Piece, Sources};
use crate::formats::files::{Ending, Part};
use crate::formats::{FileFailures, ReadError};

const STEPS_PER_LANE: usize = 64;
const MOST_STEPS: usize = 2 << 20;
const UNTERMINATED: &str = "the last line has no line end and may be cut; the lines before it are shown";

/// Until all files have been read, or loading is cancelled.
pub fn read_all<'a>(reader: Reader<'a>, sources: Sources<'a>) -> Result<Reader<'a>, ReadError> {
    let mut run = Run { reader, sources, pieces: VecDeque::new(), width: 1, steps: Vec::new(), unbuilt: 0 };
    while run.reader.builder.progress().check().is_ok() && run.round()? {}
    run.reader.build(&run.steps)?;
    Ok(run.reader)
}

struct Run<'a> {
    reader: Reader<'a>,
    sources: Sources<'a>,
    pieces: VecDeque<(FileNumber, Piece)>,
    /// How many pieces the next round takes. It starts small and after a stop, when later ones are decoded in vain.
    width: usize,
    /// Absorbed and not yet built, and how many records have come since the last were.
    steps: Vec<Vec<Vec<Step>>>,
    unbuilt: usize,
}

impl Run<'_> {
    /// False once there is nothing left.
    fn round(&mut self) -> Result<bool, ReadError> {
        let full = (8 * rayon::current_num_threads()).min(256);
        let Run { reader, sources, pieces, width, .. } = self;
        let lines_of = |(_, piece): &(FileNumber, Piece)| {
            if let Piece::Lines(part) = piece { part.text.clone() } else { Bytes::new() }
        };
        let texts: Vec<Bytes> = pieces.iter().take(*width).map(lines_of).collect();
        let wanted = if pieces.len() > *width { 0 } else { full.min(2 * *width) };
        let decode_all =
            || texts.par_iter().map(|text| decode(text, &reader.header, &reader.names, reader.unit)).collect();
        let (batches, more): (Vec<_>, _) =
            rayon::join(decode_all, || if wanted > 0 { sources.read(wanted) } else { Vec::new() });
        pieces.extend(more);
        *width = (2 * *width).min(pieces.len()).max(1);

        for mut batch in batches {
            let Some((file, piece)) = self.pieces.pop_front() else { break };
            self.unbuilt += batch.entries.len();
            self.reader.absorb(file, &mut batch);
            self.keep(batch.steps);
            if let Some(rest) = self.take_piece(file, piece, batch.stop)? {
                self.pieces.push_front((file, Piece::Lines(rest)));
                self.width = 1;
                break;
            }
        }
        self.look_for_named_files();
        // Building costs something for every lane and log, whether it has anything new or not.
        let sites = self.reader.lane_count as usize + self.reader.logs.len();
        if self.unbuilt >= (STEPS_PER_LANE * sites).min(MOST_STEPS).max(sites) {
            self.reader.build(&std::mem::take(&mut self.steps))?;
            self.unbuilt = 0;
        }
        if self.pieces.is_empty() {
            self.pieces.extend(self.sources.read(1));
        }
        Ok(!self.pieces.is_empty())
    }

    fn keep(&mut self, steps: Vec<Vec<Step>>) {
        let count: usize = steps.iter().map(Vec::len).sum();
        self.unbuilt += count;
        match self.steps.last_mut().filter(|_| count < GROUPS) {
            Some(last) => last.iter_mut().zip(steps).for_each(|(group, few)| group.extend(few)),
            None => self.steps.push(steps),
        }
    }

    /// Gives what is still to be decoded of it.
    fn take_piece(&mut self, file: FileNumber, piece: Piece, stop: Option<usize>) -> Result<Option<Part>, ReadError> {
        let (builder, reader) = (self.reader.builder, &mut self.reader);
        let cause = match (piece, stop) {
            (Piece::Lines(part), Some(stop)) => {
                let passed = stop + reader.pass_stop(file, &part.text[stop..]);
                return Ok(Some(Part { text: part.text.slice(passed..), ..part }));
            }
            (Piece::Lines(part), None) => {
                builder.progress().advance(part.stored_bytes);
                reader.files[file].bytes_read += part.stored_bytes;
                return Ok(None);
            }
            (Piece::End(Ending::Whole), _) => return Ok(None),
            (Piece::End(Ending::Unterminated(line)), _) if reader.is_whole(&line) => {
                return Ok(Some(Part { text: line, stored_bytes: 0 }));
            }
            (Piece::End(Ending::Unterminated(_)), _) => Some(UNTERMINATED),
            (Piece::End(Ending::Broken(cause)), _) => Some(cause),
            (Piece::Unreadable(error), _) => FileFailures::default().tolerate(builder, Err(error))?,
        };
        cause.into_iter().for_each(|cause| builder.warn(&reader.files[file].name, cause));
        reader.files[file].state = if cause.is_some() { FileState::Cut } else { FileState::Missing };
        Ok(None)
    }

    fn look_for_named_files(&mut self) {
        for (name, container) in std::mem::take(&mut self.reader.named_files) {
            let found = self.sources.locate(&name).filter(|(_, file)| file.size() > 0);
            if found.is_none_or(|(folder, file)| self.sources.add(self.reader.files.len(), folder, file)) {
                let state = if found.is_some() { FileState::Whole } else { FileState::Missing };
                let (name, bytes) = found.map_or((name, 0), |(_, file)| (file.name.clone(), file.size()));
                self.reader.files.push(File { name, container, bytes, state, ..File::default() });
            }
        }
    }
}
