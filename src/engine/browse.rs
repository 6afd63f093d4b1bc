//! Lists a folder for the Open dialog.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::formats::{Folder, is_trace};
use crate::trace::Scratch;

/// Subfolders are looked into for this long. A parallel file system may be slow, and the rest still open.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub folder: PathBuf,
    pub is_trace: bool,
    /// Folders first, then by name.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub path: PathBuf,
    pub is_folder: bool,
    pub is_trace: bool,
}

/// Lists `path`, or its folder if it is no folder itself, as while a name is being typed.
pub fn list(path: &Path, scratch: &Scratch) -> io::Result<Listing> {
    let path = std::path::absolute(if path.as_os_str().is_empty() { Path::new(".") } else { path })?;
    let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let holds_trace =
        |folder: &Path| Folder::list(folder, folder, scratch.clone()).is_ok_and(|folder| is_trace(&folder));
    let mut entries = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && entry.path().is_dir());
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            entries.push(Entry { path: entry.path(), is_folder, is_trace: false });
        }
    }
    entries.sort_by_cached_key(|entry| (!entry.is_folder, entry.path.as_os_str().to_ascii_lowercase()));
    let started = Instant::now();
    for entry in entries.iter_mut().take_while(|entry| entry.is_folder && started.elapsed() < PATIENCE) {
        entry.is_trace = holds_trace(&entry.path);
    }
    Ok(Listing { is_trace: holds_trace(folder), folder: folder.to_owned(), entries })
}
