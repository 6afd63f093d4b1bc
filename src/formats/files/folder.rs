//! The folder that holds a trace. It remembers what readers looked for, so that the cache can later ask the same and
//! see whether any answer has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::input::{GZIP_MAGIC, describe, key_of, unpack};
use super::{InputFile, TextFile};
use crate::formats::ReadError;
use crate::trace::{Scratch, TraceBuilder, Watch};

pub const CUT_PACKING: &str = "the packed data is cut or damaged; what comes before that is shown";

/// Each is looked at again with every answer about the trace.
const NOTED_FILES: usize = 4;
const FILES_PER_TASK: usize = 512;

pub struct Folder {
    pub(super) path: PathBuf,
    /// What the user asked for: the folder or one of its files.
    pub(super) requested: PathBuf,
    /// Sorted by key.
    pub(super) files: Vec<InputFile>,
    pub(super) subfolders: Vec<Subfolder>,
    pub(super) scratch: Scratch,
    /// The name of an archive that ends early.
    pub(super) cut_archive: Option<String>,
    pub(super) asked: Mutex<Questions>,
    pub(super) has_unpacked: AtomicBool,
}

pub(super) struct Subfolder {
    key: String,
    path: PathBuf,
    pub listed: OnceLock<Option<Folder>>,
}

impl Subfolder {
    pub fn new(path: PathBuf, listed: Option<Folder>) -> Subfolder {
        let key = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        Subfolder { key, path, listed: listed.map_or_else(OnceLock::new, |folder| Some(folder).into()) }
    }
}

/// What was looked for in a folder, whether it was found or not.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Questions {
    keys: BTreeSet<String>,
    extensions: BTreeSet<String>,
    prefixes: BTreeSet<String>,
    subfolders: BTreeMap<String, Questions>,
}

/// About the files that answer some [`Questions`].
pub struct Answers {
    /// Of their names, sizes and times.
    pub digest: u64,
    pub bytes: u64,
    /// Whether the system failed to give one of them.
    pub has_failed: bool,
}

impl Folder {
    /// Lists `directory` without opening any file.
    pub fn list(directory: &Path, requested: &Path, scratch: Scratch) -> Result<Folder, ReadError> {
        let unreadable = |error: io::Error| ReadError::input(directory, describe(&error));
        let listed = if directory.as_os_str().is_empty() { Path::new(".") } else { directory };
        let (mut names, mut subfolders) = (Vec::new(), Vec::new());
        for entry in listed.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            if entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && entry.path().is_dir()) {
                subfolders.push(Subfolder::new(directory.join(entry.file_name()), None));
            } else {
                names.push(entry.file_name());
            }
        }
        // In about their final order, so that sorting has to move few of the files and their names lie side by side.
        names.par_sort_unstable();
        let file = |name| InputFile::new(directory.join(name));
        let files = names.into_par_iter().with_min_len(FILES_PER_TASK).map(file).collect();
        Ok(Folder::new(directory, requested, files, subfolders, scratch))
    }

    /// The folder that `path` is, or else the one that it is in.
    pub fn at(path: &Path, scratch: Scratch) -> Result<Folder, ReadError> {
        let metadata = path.metadata().map_err(|error| ReadError::input(path, describe(&error)))?;
        let directory = if metadata.is_dir() { path } else { path.parent().unwrap_or(path) };
        Folder::list(directory, path, scratch.clone()).or_else(|error| match metadata.is_dir() {
            true => Err(error),
            // Someone else's folder may let a file be read without letting itself be listed.
            false => Ok(Folder::new(directory, path, vec![InputFile::new(path.into())], Vec::new(), scratch)),
        })
    }

    pub(super) fn new(
        path: &Path,
        requested: &Path,
        mut files: Vec<InputFile>,
        subfolders: Vec<Subfolder>,
        scratch: Scratch,
    ) -> Folder {
        // macOS leaves a `._name` beside every file that it copies to another file system.
        files.retain(|file| !file.name.starts_with("._"));
        // Of files with one key, the one that was asked for counts, or else the one that is not packed.
        let rank = |file: &InputFile| (file.path != requested, file.name.len());
        files.sort_by(|a, b| a.key.cmp(&b.key).then_with(|| (rank(a), &a.name).cmp(&(rank(b), &b.name))));
        files.dedup_by(|a, b| a.key == b.key);
        let (path, requested) = (path.to_owned(), requested.to_owned());
        let (cut_archive, asked, has_unpacked) = Default::default();
        Folder { path, requested, files, subfolders, scratch, cut_archive, asked, has_unpacked }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The same however the folder was reached, for warnings about a trace as a whole.
    pub fn name(&self) -> String {
        let path = self.path.join(".").canonicalize().unwrap_or_else(|_| self.path.clone());
        path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
    }

    pub fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    pub fn requested(&self) -> &Path {
        &self.requested
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.subfolders.is_empty()
    }

    fn find(&self, key: &str) -> Option<&InputFile> {
        self.files.binary_search_by(|file| file.key.as_str().cmp(key)).ok().map(|index| &self.files[index])
    }

    pub fn file(&self, key: &str) -> Option<&InputFile> {
        let asked = &mut *self.asked.lock();
        if !key.rsplit_once('.').is_some_and(|(_, extension)| asked.extensions.contains(extension)) {
            asked.keys.insert(key.to_owned());
        }
        self.find(key)
    }

    /// By a name as a trace gives it.
    pub fn file_named(&self, name: &str) -> Option<&InputFile> {
        self.file(&key_of(name))
    }

    /// The file that the user named, if they named one.
    pub fn picked(&self) -> Option<&InputFile> {
        let name = self.requested.file_name().filter(|_| self.requested.parent() == Some(&self.path))?;
        self.find(&key_of(&name.to_string_lossy()))
    }

    pub fn with_extension<'a>(&'a self, extension: &'a str) -> impl Iterator<Item = &'a InputFile> {
        self.asked.lock().extensions.insert(extension.to_owned());
        self.files.iter().filter(move |file| file.extension() == extension)
    }

    /// By the beginning of their keys.
    pub fn with_prefix(&self, prefix: &str) -> impl Iterator<Item = &InputFile> + use<'_> {
        self.asked.lock().prefixes.insert(prefix.to_owned());
        let from_first = &self.files[self.files.partition_point(|file| *file.key < *prefix)..];
        from_first[..from_first.partition_point(|file| file.key.starts_with(prefix))].iter()
    }

    /// For recognising a trace only: a change among these is not noticed.
    pub fn all_files(&self) -> &[InputFile] {
        &self.files
    }

    pub fn subfolder_keys(&self) -> impl Iterator<Item = &str> {
        self.subfolders.iter().map(|inner| inner.key.as_str())
    }

    pub fn subfolder(&self, key: &str) -> Option<&Folder> {
        self.asked.lock().subfolders.entry(key.to_owned()).or_default();
        let inner = self.subfolders.iter().filter(|inner| inner.key == key).min_by_key(|inner| &inner.path)?;
        inner.listed.get_or_init(|| Folder::list(&inner.path, &self.requested, self.scratch.clone()).ok()).as_ref()
    }

    /// A file's content, mapped. It needs no file descriptor while it is held.
    pub fn read(&self, file: &InputFile, builder: &TraceBuilder) -> Result<Bytes, ReadError> {
        let stored = self.stored_bytes(file, builder)?;
        self.has_unpacked.fetch_or(stored.starts_with(&GZIP_MAGIC), Relaxed);
        let (content, complete) = unpack(&file.path, stored, file.growth.clone(), &self.scratch, builder.progress())?;
        if !complete {
            builder.warn(&file.name, CUT_PACKING);
        }
        Ok(content)
    }

    pub fn read_text(&self, file: &InputFile, builder: &TraceBuilder) -> Result<TextFile, ReadError> {
        Ok(TextFile::new(self.stored_bytes(file, builder)?, file.growth.clone()))
    }

    fn stored_bytes(&self, file: &InputFile, builder: &TraceBuilder) -> Result<Bytes, ReadError> {
        self.cut_archive.iter().for_each(|name| builder.warn(name, CUT_PACKING));
        file.stored_bytes(builder.watch())
    }

    pub fn has_unpacked(&self) -> bool {
        self.has_unpacked.load(Relaxed)
    }

    /// Forgets what has been looked for, but for `main`.
    pub fn begin_questions(&self, main: &InputFile) {
        *self.asked.lock() = Questions { keys: [main.key.clone()].into(), ..Questions::default() };
    }

    /// All that has been looked for since the beginning.
    pub fn take_questions(&self) -> Questions {
        let mut questions = std::mem::take(&mut *self.asked.lock());
        for inner in &self.subfolders {
            if let (Some(asked), Some(Some(folder))) = (questions.subfolders.get_mut(&inner.key), inner.listed.get()) {
                *asked = folder.take_questions();
            }
        }
        questions
    }

    /// Has `watch` note the first few of the files, which stand for all.
    pub fn answers(&self, questions: &Questions, watch: &Watch) -> Answers {
        let is_asked = |file: &&InputFile| {
            questions.extensions.contains(file.extension())
                || questions.keys.contains(&file.key)
                || questions.prefixes.iter().any(|prefix| file.key.starts_with(prefix))
        };
        let files: Vec<&InputFile> = self.files.iter().filter(is_asked).collect();
        let of_task = |files: &[&InputFile]| {
            let mut digest = DefaultHasher::new();
            files.iter().for_each(|file| (&file.name, file.stamp()).hash(&mut digest));
            digest.finish()
        };
        let mut digest = DefaultHasher::new();
        files.par_chunks(FILES_PER_TASK).map(of_task).collect::<Vec<u64>>().hash(&mut digest);
        let mut bytes = files.iter().map(|file| file.size()).sum();
        let mut has_failed = files.iter().any(|file| file.has_failed.load(Relaxed));
        files.iter().take(NOTED_FILES).for_each(|file| watch.note(&file.path, file.stamp()));
        for (key, inner) in &questions.subfolders {
            let answers = self.subfolder(key).map(|folder| folder.answers(inner, watch));
            answers.as_ref().map(|answers| answers.digest).hash(&mut digest);
            (bytes, has_failed) =
                answers.map_or((bytes, has_failed), |inner| (bytes + inner.bytes, has_failed || inner.has_failed));
        }
        Answers { digest: digest.finish(), bytes, has_failed }
    }
}
