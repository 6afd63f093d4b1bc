//! Where a trial's trace is, and whether it still is.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::engine::Address;
use crate::formats::is_standard_name;
use crate::trace::TimeUnit;

/// No format keeps its files further down.
const DEEPEST_FOLDER: u32 = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct TraceLink {
    /// Absolute, or an address.
    pub path: PathBuf,
    /// If the user gave one.
    pub time_unit: Option<TimeUnit>,
    /// While this is the same, the trace need not be read to know that it is the same run.
    pub files_stamp: u32,
    /// The same for any copy of the run, and for no other run.
    pub fingerprint: String,
}

impl TraceLink {
    /// A purge takes the files and leaves the folders. Another machine is not asked.
    pub fn is_present(&self) -> bool {
        Address::of(&self.path).is_some() || holds_a_file(&self.path, DEEPEST_FOLDER)
    }

    pub(super) fn is_untouched(&self) -> bool {
        files_stamp(&self.path).is_ok_and(|stamp| stamp == self.files_stamp)
    }
}

fn holds_a_file(path: &Path, depth: u32) -> bool {
    let within = |mut entries: std::fs::ReadDir| {
        entries.any(|entry| entry.is_ok_and(|entry| holds_a_file(&entry.path(), depth - 1)))
    };
    path.metadata().is_ok_and(|found| found.is_file() || depth > 0 && path.read_dir().is_ok_and(within))
}

/// Without `..` and links to folders, such as `latest`, which will lead elsewhere one day. A link to a file stays,
/// since the trace's other files are beside the link.
pub(super) fn lasting_path(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) if !path.metadata()?.is_dir() => Ok(folder.canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}

/// A digest of the names, sizes and times of what is in a trace's folder; or of a file, and of those beside it that
/// may belong to it.
pub(super) fn files_stamp(path: &Path) -> io::Result<u32> {
    let own_name = path.file_name().unwrap_or_default().to_string_lossy();
    let (folder, prefix) = match path.parent() {
        Some(folder) if !path.metadata()?.is_dir() => match is_standard_name(&own_name) {
            true => (folder, ""),
            false => (folder, own_name.split('.').next().unwrap_or_default()),
        },
        _ => (path, ""),
    };
    let mut stamp = 0u32;
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name();
        if let Some(Ok(metadata)) = name.to_string_lossy().starts_with(prefix).then(|| entry.path().metadata()) {
            // A sum, since folders list their files in no order.
            stamp = stamp.wrapping_add(digest(name.as_encoded_bytes(), &metadata));
        }
    }
    Ok(stamp)
}

fn digest(name: &[u8], metadata: &Metadata) -> u32 {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    crc32fast::hash(&[name, &metadata.len().to_le_bytes(), &modified.as_nanos().to_le_bytes()].concat())
}
