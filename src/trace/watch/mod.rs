//! Maps a trace's files, and notices when one of them changes. Whatever was computed from a mapped file counts only if
//! [`Watch::change`] finds no fault afterwards.

#[cfg(unix)]
mod faults;

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::SystemTime;

use bytes::Bytes;
use memmap2::{Mmap, MmapOptions};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

/// Changes whenever a file's content does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    modified: Option<SystemTime>,
    inode: u64,
    /// Of the inode's last change, which no copy or `touch` can set.
    changed: [i64; 2],
}

impl From<Metadata> for Stamp {
    fn from(metadata: Metadata) -> Stamp {
        #[cfg(unix)]
        let (inode, changed) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), [metadata.ctime(), metadata.ctime_nsec()])
        };
        #[cfg(not(unix))]
        let (inode, changed) = Default::default();
        Stamp { size: metadata.len(), modified: metadata.modified().ok(), inode, changed }
    }
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Stamp> {
        path.metadata().ok().map(Stamp::from)
    }

    /// A change of permissions, owner or links is none of the content.
    fn is_like(self, now: Option<Stamp>) -> bool {
        now.is_some_and(|now| Stamp { changed: self.changed, ..now } == self)
    }

    fn has_grown_to(self, now: Stamp) -> bool {
        now.inode == self.inode && now.size > self.size
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Change {
    /// What is in memory is no longer the trace that was opened.
    #[error("{}: the file was cut short, overwritten or lost while it was open", .0.display())]
    Spoiled(PathBuf),
    /// The trace that was opened is still whole.
    #[error("{}: the file has changed or is gone; what is shown is the trace as it was when it was opened", .0.display())]
    Outdated(PathBuf),
}

/// Clones share their state.
#[derive(Clone, Default)]
pub struct Watch(Arc<Files>);

#[derive(Default)]
struct Files {
    mapped: Mutex<Vec<Weak<Mapping>>>,
    noted: Mutex<BTreeMap<PathBuf, Stamp>>,
    /// Indexes, which are mapped and never written to again.
    indexes: Mutex<Vec<(File, PathBuf, Stamp)>>,
    is_loaded: AtomicBool,
    spoiled: OnceLock<PathBuf>,
}

struct Mapping {
    map: Mmap,
    path: PathBuf,
    /// With the fingerprint. `None` for a file of the cache.
    original: Option<(Stamp, [u32; 2])>,
    has_faulted: Arc<AtomicBool>,
    files: Weak<Files>,
}

struct Owner(Arc<Mapping>);

impl AsRef<[u8]> for Owner {
    fn as_ref(&self) -> &[u8] {
        &self.0.map
    }
}

impl Watch {
    /// `known` is the stamp that the file had when it was first looked at. It needs no file descriptor while it is held.
    pub fn map(&self, path: &Path, known: Option<Stamp>) -> io::Result<Bytes> {
        let file = File::open(path)?;
        let stamp = Stamp::from(file.metadata()?);
        let is_same = |known: Stamp| known.is_like(Some(stamp)) || known.has_grown_to(stamp);
        if !known.is_none_or(is_same) {
            self.0.spoiled.get_or_init(|| path.to_owned());
        }
        self.add(&file, &MmapOptions::new(), path, Some(stamp))
    }

    /// For a file of the cache, which may be removed at any time.
    pub(super) fn map_own(&self, file: &File, part: &MmapOptions, path: &Path) -> io::Result<Bytes> {
        self.add(file, part, path, None)
    }

    fn add(&self, file: &File, part: &MmapOptions, path: &Path, stamp: Option<Stamp>) -> io::Result<Bytes> {
        // SAFETY: traces may be larger than memory, so they are mapped. Every byte is untrusted, a part that is lost
        // reads as zeros, and no result is used once the file is seen to have changed.
        let (map, has_faulted) = (unsafe { part.map(file)? }, Arc::<AtomicBool>::default());
        #[cfg(unix)]
        faults::guard(&map, has_faulted.clone());
        let (path, original, files) =
            (path.to_owned(), stamp.map(|stamp| (stamp, fingerprint(&map))), Arc::downgrade(&self.0));
        let mapping = Arc::new(Mapping { map, path, original, has_faulted, files });
        let mapped = &mut *self.0.mapped.lock();
        if mapped.len() == mapped.capacity() {
            mapped.retain(|mapping| mapping.strong_count() > 0);
        }
        mapped.push(Arc::downgrade(&mapping));
        Ok(Bytes::from_owner(Owner(mapping)))
    }

    /// For a file that is not mapped, but stands for the trace.
    pub fn note(&self, path: &Path, stamp: Option<Stamp>) {
        self.0.noted.lock().extend(stamp.map(|stamp| (path.to_owned(), stamp)));
    }

    /// For a finished index. Removing or replacing it does no harm.
    pub fn note_index(&self, file: File, path: &Path, stamp: Stamp) {
        self.0.indexes.lock().push((file, path.to_owned(), stamp));
    }

    /// A file may grow while it is decoded. One that is still mapped after this must not change at all.
    pub fn end_loading(&self) {
        self.0.is_loaded.store(true, Ordering::SeqCst);
    }

    /// The worst that has happened. What is spoiled stays so.
    pub fn change(&self) -> Option<Change> {
        let mapped: Vec<Arc<Mapping>> = self.0.mapped.lock().iter().filter_map(Weak::upgrade).collect();
        let outdated = mapped.iter().filter_map(|mapping| mapping.inspect()).min();
        for (file, path, stamp) in self.0.indexes.lock().iter() {
            if file.metadata().is_ok_and(|now| !stamp.is_like(Some(now.into()))) {
                self.0.spoiled.get_or_init(|| path.clone());
            }
        }
        let noted = || {
            let noted = self.0.noted.lock();
            noted.iter().find(|(path, stamp)| !stamp.is_like(Stamp::of(path))).map(|(path, _)| path.clone())
        };
        self.0.spoiled.get().cloned().map(Change::Spoiled).or_else(|| outdated.or_else(noted).map(Change::Outdated))
    }
}

/// Tells a file that has only grown, as while a program still writes it, from one that was written anew.
fn fingerprint(bytes: &[u8]) -> [u32; 2] {
    let length = bytes.len().min(4096);
    [&bytes[..length], &bytes[bytes.len() - length..]].map(crc32fast::hash)
}

impl Mapping {
    /// Records it if the mapping is spoiled. Gives the path if that no longer leads to just what is mapped.
    fn inspect(&self) -> Option<PathBuf> {
        let files = self.files.upgrade()?;
        let (is_changed, is_overwritten) = self.original.map_or((false, false), |(before, print)| {
            let (now, may_grow) = (Stamp::of(&self.path), !files.is_loaded.load(Ordering::SeqCst));
            let is_intact = |now: Stamp| {
                (before.is_like(Some(now)) || may_grow && before.has_grown_to(now)) && fingerprint(&self.map) == print
            };
            (!before.is_like(now), now.is_some_and(|now| now != before && now.inode == before.inode && !is_intact(now)))
        });
        if is_overwritten || self.has_faulted.load(Ordering::SeqCst) {
            files.spoiled.get_or_init(|| self.path.clone());
        }
        is_changed.then(|| self.path.clone())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.inspect();
        #[cfg(unix)]
        faults::release(&self.map);
    }
}
