//! A trace in a tar archive, which may be gzipped.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

use bytes::Bytes;

use super::growth::Growth;
use super::input::unpack;
use super::{Folder, InputFile};
use crate::formats::{ReadError, is_trace};
use crate::trace::{Progress, Scratch, Watch};

/// Far more than any trace has.
const DEEPEST: usize = 64;

#[derive(Default)]
struct Directory {
    files: Vec<InputFile>,
    inner: BTreeMap<PathBuf, Directory>,
}

impl InputFile {
    pub fn is_archive(&self) -> bool {
        self.head(262).get(257..) == Some(b"ustar")
    }
}

impl Folder {
    pub fn unpack(&self, archive: &InputFile, watch: &Watch, progress: &Progress) -> Result<Folder, ReadError> {
        Folder::from_archive(&archive.path, archive.stored_bytes(watch)?, self.scratch.clone(), progress)
    }

    /// Opens the one trace in an archive.
    pub fn from_archive(
        path: &Path,
        stored: Bytes,
        scratch: Scratch,
        progress: &Progress,
    ) -> Result<Folder, ReadError> {
        let growth = Growth::in_archive(stored.len());
        let (content, mut complete) = unpack(path, stored, Growth::default(), &scratch, progress)?;
        let mut root = Directory::default();
        let mut archive = tar::Archive::new(io::Cursor::new(&*content));
        for entry in archive.entries_with_seek().map_err(|error| ReadError::input(path, error))? {
            let Ok(entry) = entry else {
                complete = false;
                break;
            };
            let start = content.len().min(entry.raw_file_position() as usize);
            let end = content.len().min(start.saturating_add(entry.size() as usize));
            complete &= (end - start) as u64 == entry.size();
            if let Ok(inner) = entry.path()
                && entry.header().entry_type().is_file()
            {
                let inner: PathBuf = inner.components().filter(|part| matches!(part, Component::Normal(_))).collect();
                let steps = inner.parent().into_iter().flatten().take(DEEPEST);
                let directory = steps.fold(&mut root, |outer, name| outer.inner.entry(name.into()).or_default());
                directory.files.push(InputFile::in_archive(
                    path.join(inner),
                    content.slice(start..end),
                    growth.clone(),
                ));
            }
        }
        let mut traces = root.into_folder(path, path, &scratch).into_traces();
        let cut_archive = (!complete).then(|| InputFile::new(path.to_owned()).name);
        match (traces.pop(), traces.len()) {
            (Some(folder), 0) => Ok(Folder { cut_archive, ..folder }),
            (Some(_), others) => {
                Err(ReadError::input(path, format!("the archive holds {} traces; unpack it and open one", others + 1)))
            }
            (None, _) if complete => Err(ReadError::input(path, "the archive holds no trace")),
            (None, _) => Err(ReadError::input(path, "the archive is cut or damaged before any trace in it")),
        }
    }

    fn into_traces(self) -> Vec<Folder> {
        if is_trace(&self) {
            return vec![self];
        }
        self.subfolders
            .into_iter()
            .filter_map(|inner| inner.listed.into_inner()?)
            .flat_map(Folder::into_traces)
            .collect()
    }
}

impl Directory {
    fn into_folder(self, path: &Path, archive: &Path, scratch: &Scratch) -> Folder {
        let inner = |(name, directory): (PathBuf, Directory)| {
            let folder = directory.into_folder(&path.join(name), archive, scratch);
            super::folder::Subfolder::new(folder.path().to_owned(), Some(folder))
        };
        Folder::new(path, archive, self.files, self.inner.into_iter().map(inner).collect(), scratch.clone())
    }
}
