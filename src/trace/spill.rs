//! An array of working records that may outgrow memory: on the heap while it is small, and then in a mapped file.

use std::fs::File;
use std::io::{self, Write};
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use parking_lot::Mutex;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Scratch;

const HEAP_BYTES: usize = 64 << 20;

/// Many threads may add to it, so the records are in no particular order.
pub struct Spill<'a, T> {
    scratch: &'a Scratch,
    heap_bytes: usize,
    content: Mutex<(Vec<T>, Option<File>)>,
}

pub enum Spilled<T> {
    Heap(Vec<T>),
    Mapped(MmapMut),
}

impl<'a, T: IntoBytes + Immutable + Copy> Spill<'a, T> {
    pub fn new(scratch: &'a Scratch) -> Self {
        Spill { scratch, heap_bytes: HEAP_BYTES, content: Mutex::new((Vec::new(), None)) }
    }

    /// Keeps a thread's records back until they are worth taking the lock for.
    pub fn batch(&self) -> Batch<'_, T> {
        Batch { spill: self, records: Vec::new() }
    }

    pub fn extend(&self, records: &[T]) -> io::Result<()> {
        let (heap, file) = &mut *self.content.lock();
        if file.is_none() && size_of_val(&heap[..]) + size_of_val(records) > self.heap_bytes {
            file.insert(self.scratch.file()?).write_all(std::mem::take(heap).as_bytes())?;
        }
        // Growing step by step would touch twice the memory.
        if size_of_val(&heap[..]) > self.heap_bytes / 64 {
            heap.reserve_exact(self.heap_bytes / size_of::<T>() - heap.len());
        }
        match file {
            Some(file) => file.write_all(records.as_bytes())?,
            None => heap.extend_from_slice(records),
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<Spilled<T>> {
        match self.content.into_inner() {
            // SAFETY: the file has no name, so nothing else can change it. All its blocks have been written.
            (_, Some(file)) => unsafe { MmapMut::map_mut(&file) }.map(Spilled::Mapped),
            (heap, None) => Ok(Spilled::Heap(heap)),
        }
    }
}

#[must_use = "records are lost unless it is finished"]
pub struct Batch<'a, T> {
    spill: &'a Spill<'a, T>,
    records: Vec<T>,
}

impl<T: IntoBytes + Immutable + Copy> Batch<'_, T> {
    #[inline]
    pub fn push(&mut self, record: T) -> io::Result<()> {
        if self.records.len() == 4096 {
            self.spill.extend(&self.records)?;
            self.records.clear();
        }
        self.records.push(record);
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        self.spill.extend(&self.records)
    }
}

impl<T: FromBytes + Immutable> Deref for Spilled<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Spilled::Heap(records) => records,
            Spilled::Mapped(bytes) => <[T]>::ref_from_bytes(bytes).unwrap_or_default(),
        }
    }
}

impl<T: FromBytes + IntoBytes + Immutable> DerefMut for Spilled<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Spilled::Heap(records) => records,
            Spilled::Mapped(bytes) => <[T]>::mut_from_bytes(bytes).unwrap_or_default(),
        }
    }
}

#[test]
fn records_survive_the_move_to_a_file() -> io::Result<()> {
    let scratch = Scratch(std::env::temp_dir());
    for count in [0, 100, 50_000u64] {
        let spill = Spill { heap_bytes: 1 << 16, ..Spill::new(&scratch) };
        let mut batch = spill.batch();
        (0..count).rev().try_for_each(|number| batch.push(number))?;
        batch.finish()?;
        let mut all = spill.finish()?;
        assert_eq!(matches!(all, Spilled::Mapped(_)), count > 100);
        all.sort_unstable();
        assert!(all.iter().copied().eq(0..count));
    }
    Ok(())
}
