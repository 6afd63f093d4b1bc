//! A decoded trace as one file: the columns where they were written, a table of contents, the cache's label, and a
//! trailer. Every byte that is used has a checksum, and no lane is shown before it has been checked once.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempPath;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::log::{Logged, try_map};
use super::metrics::Measured;
use super::roster::{Draft, Roster};
use super::sampled::InPlace;
use super::store::{Placement, Stored};
use super::survey::{LaneFacts, Survey};
use super::{Notes, Tables, TraceBuilder};
use crate::trace::{Activity, Cancelled, Progress, SiteId, TimeRange, Totals, Watch};

const MAGIC: [u8; 16] = *b"traceloom index1";
/// One long lane is checked in pieces of this size, on all cores.
const PIECE_BYTES: usize = 4 << 20;

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error("the index is damaged")]
    Damaged,
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Trailer {
    contents: Section,
    label: Section,
    magic: [u8; 16],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Section {
    offset: U64,
    length: U64,
    checksum: U32,
}

impl From<Placement> for Section {
    fn from(Placement { offset, length, checksum }: Placement) -> Section {
        Section { offset: offset.into(), length: length.into(), checksum: checksum.into() }
    }
}

impl From<Section> for Placement {
    fn from(Section { offset, length, checksum }: Section) -> Placement {
        Placement { offset: offset.get(), length: length.get(), checksum: checksum.get() }
    }
}

/// The placements are those of the lanes in the order of the roster, and of the pages of sums.
type Contents = (Tables, Roster, Notes, [Vec<Placement>; 2], Vec<(SiteId, Logged<Placement>)>, Measured<Placement>);
/// All that is kept of a trace that is used in place.
type SurveyContents = (Arc<Totals>, Vec<LaneFacts>, Vec<Placement>);

/// Adds to the end of an index.
struct Appender {
    file: BufWriter<File>,
    name: TempPath,
    offset: u64,
    size: u64,
}

impl Appender {
    fn append(&mut self, bytes: &[u8]) -> io::Result<Placement> {
        self.file.write_all(bytes)?;
        let placement = Placement { offset: self.offset, length: bytes.len() as u64, checksum: crc32fast::hash(bytes) };
        (self.offset, self.size) = (self.offset + placement.length, self.size + placement.length);
        Ok(placement)
    }

    fn place(&mut self, column: &Stored) -> io::Result<Placement> {
        column.placement.map_or_else(|| self.append(&column.bytes), Ok)
    }

    fn place_all<'a>(&mut self, columns: impl IntoIterator<Item = &'a Stored>) -> io::Result<Vec<Placement>> {
        columns.into_iter().map(|column| self.place(column)).collect()
    }

    fn finish(mut self, contents: &impl Serialize, label: &impl Serialize) -> io::Result<(TempPath, u64)> {
        let contents = self.encode(contents)?;
        let trailer = Trailer { contents, label: self.encode(&(self.size, label))?, magic: MAGIC };
        self.append(trailer.as_bytes())?;
        self.file.flush()?;
        Ok((self.name, self.size))
    }

    fn encode(&mut self, value: &impl Serialize) -> io::Result<Section> {
        Ok(self.append(&postcard::to_vec(value).map_err(io::Error::other)?)?.into())
    }
}

impl TraceBuilder {
    /// Whether the trace is too large for the heap.
    pub fn has_spilled(&self) -> bool {
        self.store.has_file()
    }

    fn appender(&self) -> io::Result<Appender> {
        let (mut file, name, size) = self.store.release()?;
        Ok(Appender { offset: file.stream_position()?, file: BufWriter::with_capacity(1 << 20, file), name, size })
    }

    /// Whether its lanes are used in place, and none of them had to be mended.
    pub fn has_survey(&self) -> bool {
        matches!(*self.in_place.lock(), InPlace::Sound)
    }

    /// Like [`write_index`](Self::write_index), but only with what spares the next load its scan.
    pub fn write_survey(&self, label: &impl Serialize) -> io::Result<(TempPath, u64)> {
        let (mut out, roster) = (self.appender()?, self.roster.lock());
        let facts = |lane: &Draft| LaneFacts { activity: lane.activity, span: lane.span, blocks: lane.blocks.clone() };
        let totals = self.notes.lock().whole_run.clone().ok_or(io::ErrorKind::InvalidInput)?;
        let contents: SurveyContents =
            (totals, roster.lanes.iter().map(facts).collect(), out.place_all(&roster.pages)?);
        out.finish(&contents, label)
    }

    /// Completes the index of a trace that has been read to its end. It is deleted unless the caller renames it.
    pub fn write_index(&self, label: &impl Serialize) -> io::Result<(TempPath, u64)> {
        self.settle_lanes();
        let functions = self.tables().functions.clone();
        functions.in_order();
        let (mut out, roster) = (self.appender()?, self.roster.lock());
        let columns = [out.place_all(roster.lanes.iter().map(|lane| &lane.segments))?, out.place_all(&roster.pages)?];
        let mut logs = Vec::new();
        for (&site, columns) in self.logs.lock().iter() {
            logs.push((site, try_map(columns, |column| out.place(column))?));
        }
        let mut measured = Measured::new();
        for (&site, [runs, values]) in self.measured.lock().iter() {
            measured.insert(site, [out.place(runs)?, out.place(values)?]);
        }
        out.finish(&(&*self.tables(), &*roster, &*self.notes.lock(), columns, logs, measured), label)
    }
}

/// An index file, mapped and not yet trusted.
pub struct Index {
    bytes: Bytes,
    trailer: Trailer,
    /// Its columns have been checked, and the file has not changed since.
    pub is_sealed: bool,
}

impl Index {
    /// `None` if it is missing, or no whole index of this version.
    pub fn open(path: &Path, watch: &Watch) -> Option<Index> {
        let bytes = watch.map_own(&File::open(path).ok()?, &memmap2::MmapOptions::new(), path).ok()?;
        let (_, trailer) = Trailer::read_from_suffix(&bytes).ok()?;
        (trailer.magic == MAGIC).then_some(Index { bytes, trailer, is_sealed: false })
    }

    /// With the room that the index takes on disk, which its holes do not.
    pub fn label<Label: DeserializeOwned>(&self) -> Option<(u64, Label)> {
        self.decode(self.trailer.label, &Progress::default()).ok()
    }

    /// Gives an empty builder the survey of the lanes that its reader is about to add.
    pub fn recall(&self, builder: &TraceBuilder) -> Result<(), IndexError> {
        let (totals, lanes, pages): SurveyContents = self.decode(self.trailer.contents, builder.progress())?;
        let pages = self.columns(pages, &Progress::default())?;
        *builder.in_place.lock() = InPlace::Recalled(Survey { totals, lanes, pages, unsorted: Vec::new() });
        Ok(())
    }

    /// Fills an empty builder, lane by lane. After an error it holds only what was sound.
    pub fn restore(&self, builder: &TraceBuilder) -> Result<(), IndexError> {
        let progress = builder.progress();
        let (tables, mut roster, mut notes, [lanes, pages], logs, measured): Contents =
            self.decode(self.trailer.contents, progress)?;
        let columns =
            lanes.iter().chain(logs.iter().flat_map(|(_, columns)| columns)).chain(measured.values().flatten());
        progress.expect_bytes(columns.fold(0, |bytes, column| column.length.saturating_add(bytes)));
        let pending = |draft: &mut Draft| std::mem::replace(&mut draft.activity, Activity::Pending);
        let activities: Vec<Activity> = roster.lanes.iter_mut().map(pending).collect();
        if activities.len() != lanes.len() {
            return Err(IndexError::Damaged);
        }
        let whole_run = notes.whole_run.take();
        notes.expected_span = roster.lanes.iter().filter_map(|draft| draft.span).reduce(TimeRange::hull);
        *builder.tables() = tables;
        *builder.notes.lock() = notes;
        *builder.roster.lock() = roster;
        // Bridged, so that the picture fills from the top.
        lanes.into_iter().zip(activities).enumerate().par_bridge().try_for_each(|(slot, (placement, activity))| {
            let segments = self.column(placement, progress)?;
            let draft = &mut builder.roster.lock().lanes[slot];
            (draft.segments, draft.activity) = (segments, activity);
            Ok::<(), IndexError>(())
        })?;
        let column = |placement| self.column(placement, progress);
        let logs =
            logs.into_par_iter().map(|(site, columns)| Ok((site, try_map(&columns, |placement| column(*placement))?)));
        *builder.logs.lock() = logs.collect::<Result<_, IndexError>>()?;
        let measured =
            measured.into_par_iter().map(|(site, [runs, values])| Ok((site, [column(runs)?, column(values)?])));
        *builder.measured.lock() = measured.collect::<Result<_, IndexError>>()?;
        let pages = self.columns(pages, progress)?;
        builder.roster.lock().pages = pages;
        builder.notes.lock().whole_run = whole_run;
        Ok(())
    }

    fn decode<T: DeserializeOwned>(&self, section: Section, progress: &Progress) -> Result<T, IndexError> {
        postcard::from_bytes(&self.checked(section.into(), progress)?).map_err(|_| IndexError::Damaged)
    }

    fn columns(&self, placements: Vec<Placement>, progress: &Progress) -> Result<Vec<Stored>, IndexError> {
        placements.into_par_iter().map(|placement| self.column(placement, progress)).collect()
    }

    fn column(&self, placement: Placement, progress: &Progress) -> Result<Stored, IndexError> {
        if self.is_sealed { self.slice(placement) } else { self.checked(placement, progress) }.map(Stored::elsewhere)
    }

    fn slice(&self, placement: Placement) -> Result<Bytes, IndexError> {
        let end = placement.offset.checked_add(placement.length).filter(|&end| end <= self.bytes.len() as u64);
        Ok(self.bytes.slice(placement.offset as usize..end.ok_or(IndexError::Damaged)? as usize))
    }

    fn checked(&self, placement: Placement, progress: &Progress) -> Result<Bytes, IndexError> {
        let bytes = self.slice(placement)?;
        let of_piece = |piece: &[u8]| {
            progress.check()?;
            let mut checksum = crc32fast::Hasher::new();
            checksum.update(piece);
            progress.advance(piece.len() as u64);
            Ok::<_, Cancelled>(checksum)
        };
        let checksum = match bytes.len() {
            ..=PIECE_BYTES => of_piece(&bytes)?,
            _ => bytes.par_chunks(PIECE_BYTES).map(of_piece).try_reduce(
                crc32fast::Hasher::new,
                |mut first, second| {
                    first.combine(&second);
                    Ok(first)
                },
            )?,
        };
        if checksum.finalize() == placement.checksum { Ok(bytes) } else { Err(IndexError::Damaged) }
    }
}
