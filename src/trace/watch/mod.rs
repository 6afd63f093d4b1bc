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
use memmap2::Mmap;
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
    noted: Mutex<BTreeMap<PathBuf, Option<Stamp>>>,
    spoiled: OnceLock<PathBuf>,
}

struct Mapping {
    map: Mmap,
    path: PathBuf,
    /// `None` for a file that is never written to, only dated.
    stamp: Option<Stamp>,
    fingerprint: [u32; 2],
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
    /// It needs no file descriptor while it is held.
    pub fn map(&self, path: &Path) -> io::Result<Bytes> {
        let file = File::open(path)?;
        self.add(&file, path, Some(file.metadata()?.into()))
    }

    /// For a file of the cache, which may be removed at any time.
    pub(super) fn map_own(&self, file: &File, path: &Path) -> io::Result<Bytes> {
        self.add(file, path, None)
    }

    fn add(&self, file: &File, path: &Path, stamp: Option<Stamp>) -> io::Result<Bytes> {
        // SAFETY: traces may be larger than memory, so they are mapped. Every byte is untrusted, a part that is lost
        // reads as zeros, and no result is used once the file is seen to have changed.
        let (map, has_faulted) = (unsafe { Mmap::map(file)? }, Arc::<AtomicBool>::default());
        #[cfg(unix)]
        faults::guard(&map, has_faulted.clone());
        let (path, fingerprint, files) = (path.to_owned(), fingerprint(&map), Arc::downgrade(&self.0));
        let mapping = Arc::new(Mapping { map, path, stamp, fingerprint, has_faulted, files });
        let mapped = &mut *self.0.mapped.lock();
        if mapped.len() == mapped.capacity() {
            mapped.retain(|mapping| mapping.strong_count() > 0);
        }
        mapped.push(Arc::downgrade(&mapping));
        Ok(Bytes::from_owner(Owner(mapping)))
    }

    /// For a file that is not mapped, but stands for the trace.
    pub fn note(&self, path: &Path, stamp: Option<Stamp>) {
        self.0.noted.lock().insert(path.to_owned(), stamp);
    }

    /// The worst that has happened. What is spoiled stays so.
    pub fn change(&self) -> Option<Change> {
        let mapped: Vec<Arc<Mapping>> = self.0.mapped.lock().iter().filter_map(Weak::upgrade).collect();
        let outdated = mapped.iter().filter_map(|mapping| mapping.inspect()).min();
        let noted = || {
            let noted = self.0.noted.lock();
            noted.iter().find(|(path, stamp)| Stamp::of(path) != **stamp).map(|(path, _)| path.clone())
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
        let changed =
            self.stamp.map(|before| (before, Stamp::of(&self.path))).filter(|&(before, now)| Some(before) != now);
        let is_overwritten = |(before, now): (Stamp, Option<Stamp>)| {
            let has_grown = |now: Stamp| now.size > before.size && fingerprint(&self.map) == self.fingerprint;
            now.is_some_and(|now| now.inode == before.inode && !has_grown(now))
        };
        if (changed.is_some_and(is_overwritten) || self.has_faulted.load(Ordering::SeqCst))
            && let Some(files) = self.files.upgrade()
        {
            files.spoiled.get_or_init(|| self.path.clone());
        }
        changed.map(|_| self.path.clone())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.inspect();
        #[cfg(unix)]
        faults::release(&self.map);
    }
}
