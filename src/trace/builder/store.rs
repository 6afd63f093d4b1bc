//! Where decoded records live: the first few megabytes on the heap, the rest in one mapped file, so that memory is
//! the page cache's business.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tempfile::TempPath;
use zerocopy::{Immutable, IntoBytes};

use crate::trace::{Record, Records, Time, Watch};

const HEAP_BYTES: usize = 16 << 20;
/// The file is mapped in sparse parts that grow with it, since a process may have only some 65,000 mappings.
const ARENA_BYTES: RangeInclusive<u64> = 32 << 20..=1 << 30;

/// The folder for indexes and working files.
#[derive(Clone, Debug, PartialEq)]
pub struct Scratch(pub PathBuf);

impl Scratch {
    /// How the name of an index begins and ends while it is being written. Its writer holds a lock on it.
    pub const UNFINISHED: (&str, &str) = ("traceloom-index-", ".unfinished");

    /// A file without a name, which vanishes with the process however that ends. Home folders on clusters are often
    /// read-only on compute nodes; then the system's temporary folder serves.
    pub fn file(&self) -> io::Result<File> {
        let in_folder = std::fs::create_dir_all(&self.0).and_then(|()| tempfile::tempfile_in(&self.0));
        in_folder.or_else(|_| tempfile::tempfile())
    }

    pub fn unfinished_index(&self) -> io::Result<(File, TempPath)> {
        std::fs::create_dir_all(&self.0)?;
        let (prefix, suffix) = Scratch::UNFINISHED;
        let named = tempfile::Builder::new().prefix(prefix).suffix(suffix).tempfile_in(&self.0)?;
        // Not every file system has locks.
        let _ = named.as_file().try_lock();
        Ok(named.into_parts())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    Process,
    /// The file gets a name, so that it can be kept.
    Lasting,
}

pub(super) struct Store {
    pub scratch: Scratch,
    lifetime: Lifetime,
    pub watch: Watch,
    heap_bytes: AtomicUsize,
    /// To the file, so without its holes.
    written: AtomicUsize,
    file: Mutex<Option<StoreFile>>,
}

struct StoreFile {
    file: Arc<File>,
    name: Option<TempPath>,
    /// The part of the file's last mapping that no column has taken.
    free: Bytes,
    length: u64,
}

/// A column's part of the file. What has been written there never changes.
struct Extent {
    file: Arc<File>,
    mapped: Bytes,
    offset: u64,
    written: usize,
    checksum: crc32fast::Hasher,
}

/// The records of a column, as far as they were flushed.
#[derive(Clone, Default)]
pub(super) struct Stored {
    pub bytes: Bytes,
    /// `None` if they are not in the store's file.
    pub placement: Option<Placement>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Placement {
    pub offset: u64,
    pub length: u64,
    pub checksum: u32,
}

impl Stored {
    pub fn elsewhere(bytes: Bytes) -> Stored {
        Stored { bytes, placement: None }
    }

    pub fn records<T>(&self) -> Records<T> {
        Records::new(self.bytes.clone())
    }
}

impl Store {
    pub fn new(scratch: Scratch, lifetime: Lifetime) -> Self {
        Store {
            scratch,
            lifetime,
            watch: Watch::default(),
            heap_bytes: AtomicUsize::new(0),
            written: AtomicUsize::new(0),
            file: Mutex::new(None),
        }
    }

    fn with_file<T>(&self, action: impl FnOnce(&mut StoreFile) -> io::Result<T>) -> io::Result<T> {
        let slot = &mut *self.file.lock();
        if let Some(file) = slot {
            return action(file);
        }
        let named = (self.lifetime == Lifetime::Lasting).then(|| self.scratch.unfinished_index().ok()).flatten();
        let (file, name) = match named {
            Some((file, name)) => (file, Some(name)),
            None => (self.scratch.file()?, None),
        };
        action(slot.insert(StoreFile { file: Arc::new(file), name, free: Bytes::new(), length: 0 }))
    }

    /// Writes through the file and not the mapping, so that a full disk is an error and not a signal.
    fn append(&self, extent: &mut Extent, bytes: &[u8]) -> io::Result<()> {
        let offset = extent.offset + extent.written as u64;
        #[cfg(unix)]
        std::os::unix::fs::FileExt::write_all_at(&*extent.file, bytes, offset)?;
        #[cfg(not(unix))]
        self.with_file(|_| {
            (&*extent.file).seek(SeekFrom::Start(offset)).and_then(|_| io::Write::write_all(&mut &*extent.file, bytes))
        })?;
        extent.written += bytes.len();
        self.written.fetch_add(bytes.len(), Ordering::Relaxed);
        Ok(())
    }

    /// Many small columns in one write, since threads take turns at the file.
    pub fn publish_together(&self, columns: &[&[u8]]) -> io::Result<Vec<Stored>> {
        let Stored { mut bytes, mut placement } = Column::of(columns.concat()).publish(self)?;
        let next = |column: &&[u8]| {
            let length = column.len() as u64;
            let placement = placement.as_mut().map(|rest| {
                rest.offset += length;
                Placement { offset: rest.offset - length, length, checksum: crc32fast::hash(column) }
            });
            Stored { bytes: bytes.split_to(column.len()), placement }
        };
        Ok(columns.iter().map(next).collect())
    }

    pub fn check(&self) -> io::Result<()> {
        self.file.lock().as_ref().map_or(Ok(()), StoreFile::check_length)
    }

    pub fn has_file(&self) -> bool {
        self.file.lock().is_some()
    }

    /// Hands over the file, positioned at the end of what columns took, with its name and the bytes that were written.
    /// Nothing more may be stored.
    pub fn release(&self) -> io::Result<(File, TempPath, u64)> {
        self.with_file(|store| {
            let name = store.name.take().ok_or_else(|| io::Error::other("the cache folder cannot be written"))?;
            let end = store.length - store.free.len() as u64;
            store.file.set_len(end)?;
            (&*store.file).seek(SeekFrom::Start(end))?;
            Ok((store.file.try_clone()?, name, self.written.load(Ordering::Relaxed) as u64))
        })
    }
}

impl StoreFile {
    /// Writing to a file that another program has cut would go on, and leave zeros in place of what was lost.
    fn check_length(&self) -> io::Result<()> {
        let is_whole = self.file.metadata()?.len() == self.length;
        if is_whole { Ok(()) } else { Err(io::Error::other("another program cut the index short")) }
    }

    fn allocate(&mut self, bytes: usize, store: &Store) -> io::Result<Extent> {
        if self.free.len() < bytes {
            let arena = bytes.next_multiple_of(
                (2 * self.length).next_power_of_two().clamp(*ARENA_BYTES.start(), *ARENA_BYTES.end()) as usize,
            );
            self.check_length()?;
            self.file.set_len(self.length + arena as u64)?;
            let mut part = memmap2::MmapOptions::new();
            self.free = store.watch.map_own(&self.file, part.offset(self.length).len(arena), &store.scratch.0)?;
            self.length += arena as u64;
        }
        let offset = self.length - self.free.len() as u64;
        Ok(Extent {
            file: self.file.clone(),
            mapped: self.free.split_to(bytes),
            offset,
            written: 0,
            checksum: crc32fast::Hasher::new(),
        })
    }
}

/// An array of records that is being built.
pub(super) struct Column<T> {
    pub last_time: Time,
    /// How many records were earlier than the one before them.
    pub backwards: u64,
    buffer: Vec<T>,
    /// How much of the buffer has been counted against the heap's allowance.
    heap_bytes: usize,
    extent: Option<Box<Extent>>,
    /// A hint. Room that is not used is a hole in the file, and a column that outgrows its room is copied.
    pub expected: usize,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Column { last_time: Time(0), backwards: 0, buffer: Vec::new(), heap_bytes: 0, extent: None, expected: 0 }
    }
}

impl<T: IntoBytes + Immutable> Column<T> {
    const GROWTH: usize = 6;

    pub fn of(records: Vec<T>) -> Self {
        Column { buffer: records, ..Column::default() }
    }

    pub fn count(&self) -> usize {
        self.buffer.len() + self.extent.as_ref().map_or(0, |extent| extent.written / size_of::<T>())
    }

    /// Since the last flush.
    pub fn has_news(&self) -> bool {
        self.buffer.as_bytes().len() > self.heap_bytes
    }

    pub fn flush_if_over(&mut self, bytes: usize, store: &Store) -> io::Result<()> {
        if self.buffer.as_bytes().len() - self.heap_bytes <= bytes {
            return Ok(());
        }
        if self.expected < self.count() {
            self.expected = Self::GROWTH * self.count();
        }
        self.flush(store)
    }

    pub fn flush(&mut self, store: &Store) -> io::Result<()> {
        let bytes = self.buffer.as_bytes();
        let new_bytes = bytes.len() - self.heap_bytes;
        if new_bytes == 0 {
            return Ok(());
        }
        if self.extent.is_none() && store.heap_bytes.fetch_add(new_bytes, Ordering::Relaxed) + new_bytes <= HEAP_BYTES {
            self.heap_bytes = bytes.len();
            return Ok(());
        }
        let expected = self.expected.saturating_mul(size_of::<T>());
        let allocate = |bytes: usize| store.with_file(|file| file.allocate(expected.max(bytes), store)).map(Box::new);
        let mut extent = match self.extent.take() {
            Some(extent) if extent.written + bytes.len() <= extent.mapped.len() => extent,
            Some(full) => {
                let mut larger = allocate(Self::GROWTH * (full.written + bytes.len()))?;
                store.append(&mut larger, &full.mapped[..full.written])?;
                larger.checksum = full.checksum;
                larger
            }
            None => allocate(bytes.len())?,
        };
        store.append(&mut extent, bytes)?;
        if store.lifetime == Lifetime::Lasting {
            extent.checksum.update(bytes);
        }
        self.extent = Some(extent);
        self.buffer.clear();
        // There may be very many columns with small buffers.
        if self.buffer.capacity() < 1 << 10 {
            self.buffer = Vec::new();
        }
        self.heap_bytes = 0;
        Ok(())
    }

    /// Flushes, and gives all records so far.
    pub fn publish(&mut self, store: &Store) -> io::Result<Stored> {
        self.flush(store)?;
        let Some(extent) = &self.extent else {
            return Ok(Stored::elsewhere(Bytes::copy_from_slice(self.buffer.as_bytes())));
        };
        let (offset, length, checksum) = (extent.offset, extent.written as u64, extent.checksum.clone().finalize());
        Ok(Stored {
            bytes: extent.mapped.slice(..extent.written),
            placement: Some(Placement { offset, length, checksum }),
        })
    }
}

impl<T: Record> Column<T> {
    #[inline(always)]
    pub fn push_in_order(&mut self, record: T) {
        self.last_time = record.time();
        self.buffer.push(record);
    }

    #[inline(always)]
    pub fn push(&mut self, record: T) {
        self.backwards += u64::from(record.time() < self.last_time);
        self.push_in_order(record);
    }

    /// Empties the column into memory.
    pub fn take(&mut self) -> Vec<T> {
        let Column { buffer, extent, .. } = std::mem::take(self);
        match extent {
            Some(extent) => [&Records::new(extent.mapped.slice(..extent.written)), &buffer[..]].concat(),
            None => buffer,
        }
    }

    /// Sorts by time, keeping the order of equal times.
    pub fn sort(&mut self) {
        if self.backwards > 0 {
            let mut records = self.take();
            records.sort_by_key(Record::time);
            *self = Column::of(records);
        }
    }

    pub fn finish(mut self, store: &Store) -> io::Result<Stored> {
        self.sort();
        self.publish(store)
    }
}
