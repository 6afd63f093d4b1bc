//! Where decoded segments live: the first few megabytes on the heap, the rest in one mapped file, so that memory is
//! the page cache's business.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use parking_lot::Mutex;
use zerocopy::IntoBytes;

use crate::trace::{Recording, Segment, Segments, Time};

const HEAP_BYTES: usize = 16 << 20;
/// The file is mapped in large sparse parts, since a process may have only some 65,000 mappings.
const ARENA_BYTES: usize = 1 << 30;

/// The folder for working files. They have no name, so they vanish with the process however it ends.
#[derive(Clone, Debug)]
pub struct Scratch(pub PathBuf);

impl Scratch {
    /// Home folders on clusters are often read-only on compute nodes; then the system's temporary folder serves.
    pub fn file(&self) -> io::Result<File> {
        let in_folder = std::fs::create_dir_all(&self.0).and_then(|()| tempfile::tempfile_in(&self.0));
        in_folder.or_else(|_| tempfile::tempfile())
    }
}

pub(super) struct Store {
    scratch: Scratch,
    heap_bytes: AtomicUsize,
    index: Mutex<Option<IndexFile>>,
}

struct IndexFile {
    file: File,
    /// The part of the file's last mapping that no lane has taken.
    free: Bytes,
    length: u64,
}

/// A lane's part of the index file. What has been written there never changes.
struct Extent {
    mapped: Bytes,
    offset: u64,
    written: usize,
}

impl Store {
    pub fn new(scratch: Scratch) -> Self {
        Store { scratch, heap_bytes: AtomicUsize::new(0), index: Mutex::new(None) }
    }

    fn with_index<T>(&self, action: impl FnOnce(&mut IndexFile) -> io::Result<T>) -> io::Result<T> {
        let index = &mut *self.index.lock();
        action(match index {
            Some(index) => index,
            None => index.insert(IndexFile { file: self.scratch.file()?, free: Bytes::new(), length: 0 }),
        })
    }
}

impl IndexFile {
    fn allocate(&mut self, bytes: usize) -> io::Result<Extent> {
        if self.free.len() < bytes {
            let arena = bytes.next_multiple_of(ARENA_BYTES);
            self.file.set_len(self.length + arena as u64)?;
            // SAFETY: the file has no name, so only this process can reach it, and a part is read only once written.
            let map = unsafe { memmap2::MmapOptions::new().offset(self.length).len(arena).map(&self.file)? };
            self.free = Bytes::from_owner(map);
            self.length += arena as u64;
        }
        let offset = self.length - self.free.len() as u64;
        Ok(Extent { mapped: self.free.split_to(bytes), offset, written: 0 })
    }

    /// Writes through the file and not the mapping, so that a full disk is an error and not a signal.
    fn append(&mut self, extent: &mut Extent, bytes: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(extent.offset + extent.written as u64))?;
        self.file.write_all(bytes)?;
        extent.written += bytes.len();
        Ok(())
    }
}

/// The segments of one lane that is being built.
pub(super) struct LaneStore {
    pub last_time: Time,
    buffer: Vec<Segment>,
    /// How much of the buffer has been counted against the heap's allowance.
    heap_bytes: usize,
    extent: Option<Extent>,
    expected_bytes: usize,
}

impl LaneStore {
    pub fn new(expected_segments: usize) -> Self {
        let expected_bytes = expected_segments * size_of::<Segment>();
        LaneStore { last_time: Time(0), buffer: Vec::new(), heap_bytes: 0, extent: None, expected_bytes }
    }

    #[inline(always)]
    pub fn push(&mut self, segment: Segment) {
        self.last_time = segment.time();
        self.buffer.push(segment);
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
        self.extent = Some(store.with_index(|index| {
            let mut extent = match self.extent.take() {
                Some(extent) if extent.written + bytes.len() <= extent.mapped.len() => extent,
                Some(full) => {
                    let mut larger = index.allocate(4 * (full.written + bytes.len()))?;
                    index.append(&mut larger, &full.mapped[..full.written])?;
                    larger
                }
                None => index.allocate(self.expected_bytes.max(bytes.len()))?,
            };
            index.append(&mut extent, bytes)?;
            Ok(extent)
        })?);
        self.buffer.clear();
        self.heap_bytes = 0;
        Ok(())
    }

    /// All segments up to the last flush.
    pub fn bytes(&self) -> Bytes {
        match &self.extent {
            Some(extent) => extent.mapped.slice(..extent.written),
            None => Bytes::copy_from_slice(self.buffer.as_bytes()),
        }
    }

    /// Sorts by time, keeping the order of equal times.
    pub fn sort(&mut self, store: &Store) -> io::Result<()> {
        self.flush(store)?;
        if self.extent.is_some() {
            self.buffer = Segments::new(self.bytes(), Recording::Samples).steps().segments.to_vec();
            self.extent = None;
        }
        self.buffer.sort_by_key(Segment::time);
        Ok(())
    }
}
