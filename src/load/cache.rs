//! The folder of indexes: which trace each is of, whether it still holds, and which to drop.

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use crate::formats::{Folder, Format, InputFile, Questions, is_standard_name};
use crate::trace::{Index, Scratch, TimeUnit, TraceBuilder};

const DEFAULT_LIMIT: ByteSize = ByteSize::gb(20);
/// A smaller trace is read faster than anyone notices.
const LEAST_INPUT: u64 = 4_000_000;
const INDEX_NAME: (&str, &str) = ("traceloom-", ".index");
/// Where there are no locks, an unfinished index is taken for abandoned after this long.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: Scratch,
    pub limit: u64,
}

/// Which trace an index is of.
#[derive(Clone, Hash, PartialEq, Serialize, Deserialize)]
pub(super) struct Key {
    /// The bytes of the path of its main file or archive.
    path: Vec<u8>,
    time_unit: Option<TimeUnit>,
}

#[derive(Serialize, Deserialize)]
struct Label {
    key: Key,
    format: String,
    /// What to call the trace.
    trace: String,
    /// Any other build may read the same files differently.
    program: u64,
    questions: Questions,
    answers: u64,
}

pub struct Entry {
    pub index: PathBuf,
    /// With its format. `None` if the index is damaged, unreadable or of another version.
    pub trace: Option<(String, String)>,
    /// If the user gave one.
    pub time_unit: Option<TimeUnit>,
    pub bytes: u64,
    pub last_used: SystemTime,
}

impl Key {
    pub fn new(folder: &Folder, main: &InputFile, time_unit: Option<TimeUnit>) -> Option<Key> {
        let path = folder.path().join(".").canonicalize().ok()?.join(main.path.file_name()?);
        Some(Key { path: path.into_os_string().into_encoded_bytes(), time_unit })
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn this_program() -> u64 {
    // The link names the program that runs, even after an upgrade has replaced its file.
    let file = fs::metadata("/proc/self/exe").or_else(|_| fs::metadata(std::env::current_exe()?));
    digest((env!("CARGO_PKG_VERSION"), file.ok().map(|file| (file.len(), file.modified().ok()))))
}

impl Cache {
    pub fn at(folder: PathBuf) -> Cache {
        Cache { folder: Scratch(folder), limit: DEFAULT_LIMIT.0 }
    }

    /// As `TRACELOOM_CACHE_DIR` and `TRACELOOM_CACHE_LIMIT` say, or else in the user's cache folder.
    pub fn standard() -> Result<Cache, String> {
        let setting = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let standard =
            || directories::ProjectDirs::from("", "", "traceloom").map(|folders| folders.cache_dir().to_owned());
        let folder =
            setting("TRACELOOM_CACHE_DIR").map(PathBuf::from).or_else(standard).unwrap_or_else(std::env::temp_dir);
        let limit = setting("TRACELOOM_CACHE_LIMIT").map_or(Ok(DEFAULT_LIMIT), |limit| {
            let limit = limit.to_string_lossy();
            limit.trim().parse().map_err(|_| format!("TRACELOOM_CACHE_LIMIT is `{limit}`, not a size such as 50GB"))
        })?;
        Ok(Cache { folder: Scratch(folder), limit: limit.0 })
    }

    fn path_of(&self, key: &Key) -> PathBuf {
        self.folder.0.join(format!("{}{:016x}{}", INDEX_NAME.0, digest(key), INDEX_NAME.1))
    }

    /// The index of a trace, if none of its files has changed since.
    pub(super) fn find(&self, key: &Key, folder: &Folder) -> Option<(Index, &'static Format)> {
        let path = self.path_of(key);
        let index = Index::open(&path)?;
        let (_, label): (_, Label) = index.label()?;
        if label.key != *key
            || label.program != this_program()
            || label.answers != folder.answers(&label.questions).digest
        {
            return None;
        }
        let _ = File::options().append(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        let _ = self.shrink_to(self.limit);
        Some((index, Format::named(&label.format)?))
    }

    /// Makes room before a trace is read anew.
    pub(super) fn forget(&self, key: &Key) {
        let _ = fs::remove_file(self.path_of(key));
        self.remove_abandoned();
    }

    /// Keeps the index of a trace that has been read to its end, if that is worth it.
    pub(super) fn keep(&self, key: Key, format: &Format, folder: &Folder, builder: &TraceBuilder) -> io::Result<()> {
        let questions = folder.take_questions();
        let answers = folder.answers(&questions);
        if answers.has_failed || answers.bytes < LEAST_INPUT && !builder.has_spilled() {
            return Ok(());
        }
        let (path, main) = (self.path_of(&key), PathBuf::from(&*String::from_utf8_lossy(&key.path)));
        let is_folder = main.file_name().is_some_and(|name| is_standard_name(&name.to_string_lossy()));
        let trace = main.parent().filter(|_| is_folder).unwrap_or(&main).display().to_string();
        let label = Label {
            key,
            format: format.name.to_owned(),
            trace,
            program: this_program(),
            questions,
            answers: answers.digest,
        };
        let (unfinished, bytes) = builder.write_index(&label)?;
        if bytes <= self.limit {
            unfinished.persist(path)?;
        }
        self.shrink_to(self.limit).map(drop)
    }

    /// The files whose names begin and end so, with `length` letters and digits between. The folder may hold other
    /// things too, which are left alone.
    fn files(&self, (prefix, suffix): (&str, &str), length: usize) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let own = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let middle = name.to_str()?.strip_prefix(prefix)?.strip_suffix(suffix)?;
            let is_own = middle.len() == length && middle.bytes().all(|byte| byte.is_ascii_alphanumeric());
            Some((entry.path(), entry.metadata().ok().filter(|metadata| is_own && metadata.is_file())?))
        };
        match self.folder.0.read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => Ok(entries?.flatten().filter_map(own).collect()),
        }
    }

    /// The most recently used first.
    pub fn list(&self) -> io::Result<Vec<Entry>> {
        self.remove_abandoned();
        let entry = |(path, metadata): (PathBuf, Metadata)| {
            let (bytes, label): (_, Option<Label>) = Index::open(&path).and_then(|index| index.label()).unzip();
            Some(Entry {
                time_unit: label.as_ref().and_then(|label| label.key.time_unit),
                trace: label.map(|label| (label.trace, label.format)),
                bytes: bytes.unwrap_or(metadata.len()),
                last_used: metadata.modified().ok()?,
                index: path,
            })
        };
        let mut entries: Vec<Entry> = self.files(INDEX_NAME, 16)?.into_iter().filter_map(entry).collect();
        entries.sort_by(|a, b| (b.last_used, &a.index).cmp(&(a.last_used, &b.index)));
        Ok(entries)
    }

    /// Removes those that were used longest ago, and returns them. A program that has one open is not disturbed.
    fn shrink_to(&self, bytes: u64) -> io::Result<Vec<Entry>> {
        if self.files(INDEX_NAME, 16)?.iter().map(|(_, metadata)| metadata.len()).sum::<u64>() < bytes {
            return Ok(Vec::new());
        }
        let (mut entries, mut total) = (self.list()?, 0);
        let fitting = entries.iter().take_while(|entry| {
            total += entry.bytes.max(1);
            total <= bytes
        });
        let dropped = entries.split_off(fitting.count());
        let is_gone = |error: io::Error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) };
        dropped.iter().try_for_each(|entry| fs::remove_file(&entry.index).or_else(is_gone))?;
        Ok(dropped)
    }

    pub fn clear(&self) -> io::Result<Vec<Entry>> {
        self.shrink_to(0)
    }

    /// What programs were writing when they were stopped.
    fn remove_abandoned(&self) {
        for (path, metadata) in self.files(Scratch::UNFINISHED, 6).unwrap_or_default() {
            let age = metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
            let is_free = || File::options().append(true).open(&path).is_ok_and(|file| file.try_lock().is_ok());
            // An empty one may be so new that it has no lock yet.
            if age > ABANDONED || (metadata.len() > 0 || age > Duration::from_secs(1)) && is_free() {
                let _ = fs::remove_file(&path);
            }
        }
    }
}
