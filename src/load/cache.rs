//! The folder of indexes: which trace each is of, whether it still holds, and which to drop.

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::Annex;
use crate::formats::{Folder, Format, InputFile, Questions, is_standard_name};
use crate::trace::{Index, Scratch, Stamp, TimeUnit, TraceBuilder, Watch};

const DEFAULT_LIMIT: ByteSize = ByteSize::gb(20);
/// A smaller trace is read faster than anyone notices.
const LEAST_INPUT: u64 = 4_000_000;
/// Between these come the digest of its key, and for an item of its annex that of the item's too.
const INDEX_NAME: (&str, &str) = ("traceloom-", ".index");
const ITEM_NAME: (&str, &str) = ("traceloom-", ".annex");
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
    /// The bytes of the path of its main file, archive or folder.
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
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    Decoded,
    /// The segments are used in place.
    Survey,
}

/// An index that is of the trace as it is now, though it may be damaged.
pub(super) struct Found {
    pub index: Index,
    pub format: &'static Format,
    pub kind: Kind,
    pub annex: Annex,
    stamp: Option<Stamp>,
    seal: Option<Seal>,
}

/// Says that an index is sound for as long as it has this stamp, which spares each opening from reading all of it.
#[derive(Serialize, Deserialize)]
struct Seal {
    stamp: Stamp,
    /// An index that may not have reached the disk is only sure until the system starts again.
    boot: Option<String>,
}

const SEAL: &str = "seal";

fn this_boot() -> Option<String> {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()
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
    /// Without a `main` file it is of the folder as a whole.
    pub fn new(folder: &Folder, main: Option<&InputFile>, time_unit: Option<TimeUnit>) -> Option<Key> {
        let mut path = folder.path().join(".").canonicalize().ok()?;
        path.extend(main.and_then(|main| main.path.file_name()));
        Some(Key { path: path.into_os_string().into_encoded_bytes(), time_unit })
    }
}

pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn index_of(file: &Path) -> Option<u64> {
    u64::from_str_radix(file.file_name()?.to_str()?.get(INDEX_NAME.0.len()..)?.get(..16)?, 16).ok()
}

/// Another program may have been quicker.
fn remove(file: &Path) -> io::Result<()> {
    fs::remove_file(file).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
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

    pub(super) fn index_path(&self, index: u64) -> PathBuf {
        self.folder.0.join(format!("{}{index:016x}{}", INDEX_NAME.0, INDEX_NAME.1))
    }

    pub(super) fn item_path(&self, index: u64, item: u64) -> PathBuf {
        self.folder.0.join(format!("{}{index:016x}{item:016x}{}", ITEM_NAME.0, ITEM_NAME.1))
    }

    fn annex(&self, label: &Label) -> Annex {
        Annex {
            cache: self.clone(),
            index: digest(&label.key),
            edition: digest((&label.key, label.program, label.answers)),
        }
    }

    /// The index of a trace, if none of its files has changed since.
    pub(super) fn find(&self, key: &Key, folder: &Folder, watch: &Watch) -> Option<Found> {
        let path = self.index_path(digest(key));
        let (stamp, mut index) = (Stamp::of(&path), Index::open(&path, watch)?);
        let (_, label): (_, Label) = index.label()?;
        if label.key != *key
            || label.program != this_program()
            || label.answers != folder.answers(&label.questions, watch).digest
        {
            return None;
        }
        let (annex, is_same) = (self.annex(&label), Stamp::of(&path) == stamp);
        let holds =
            |seal: &Seal| is_same && Some(seal.stamp) == stamp && (seal.boot.is_none() || seal.boot == this_boot());
        let seal = annex.get(&SEAL).filter(holds);
        index.is_sealed = seal.is_some();
        Some(Found { index, format: Format::named(&label.format)?, kind: label.kind, annex, stamp, seal })
    }

    /// For an index that has proved sound.
    pub(super) fn note_use(&self, Found { annex, stamp, seal, .. }: Found, watch: &Watch) -> Annex {
        let (path, Some(stamp)) = (self.index_path(annex.index), stamp) else { return annex };
        let is_same = |file: &File| file.metadata().is_ok_and(|now| Stamp::from(now) == stamp);
        let Some(file) = File::open(&path).ok().filter(is_same) else { return annex };
        watch.note_index(file, &path, stamp);
        let synced = || File::options().append(true).open(&path).and_then(|file| file.sync_all()).ok().map(|()| None);
        // Its date says when the index was last used.
        seal.map(|seal| seal.boot).or_else(synced).and_then(|boot| annex.put(&SEAL, &Seal { stamp, boot }));
        let _ = self.shrink_to(self.limit);
        annex
    }

    /// Makes room before a trace is read anew.
    pub(super) fn forget(&self, key: &Key) {
        let _ = fs::remove_file(self.index_path(digest(key)));
        let _ = self.trim_items(digest(key), 0);
        self.remove_abandoned();
    }

    /// Keeps the index of a trace that has been read to its end, if that is worth it.
    pub(super) fn keep(
        &self,
        key: Key,
        (format, kind): (&Format, Kind),
        folder: &Folder,
        builder: &TraceBuilder,
    ) -> io::Result<Option<Annex>> {
        let questions = folder.take_questions();
        let answers = folder.answers(&questions, builder.watch());
        if answers.has_failed || answers.bytes < LEAST_INPUT && !builder.has_spilled() {
            return Ok(None);
        }
        let (path, main) = (self.index_path(digest(&key)), PathBuf::from(&*String::from_utf8_lossy(&key.path)));
        let is_folder = main.file_name().is_some_and(|name| is_standard_name(&name.to_string_lossy()));
        let trace = main.parent().filter(|_| is_folder).unwrap_or(&main).display().to_string();
        let label = Label {
            key,
            format: format.name.to_owned(),
            trace,
            program: this_program(),
            questions,
            answers: answers.digest,
            kind,
        };
        let (unfinished, bytes) =
            if kind == Kind::Survey { builder.write_survey(&label) } else { builder.write_index(&label) }?;
        let annex = (bytes <= self.limit).then(|| self.annex(&label));
        if let Some(annex) = &annex {
            let file = File::open(&unfinished)?;
            unfinished.persist(&path)?;
            let stamp = file.metadata()?.into();
            builder.watch().note_index(file, &path, stamp);
            this_boot().and_then(|boot| annex.put(&SEAL, &Seal { stamp, boot: Some(boot) }));
        }
        self.shrink_to(self.limit).map(|_| annex)
    }

    /// Those of all annexes, each with the digest of its index's key, and the newest first.
    fn items(&self) -> io::Result<Vec<(u64, PathBuf, Metadata)>> {
        let mut files = self.files(ITEM_NAME, 32)?;
        files.sort_by_key(|(_, metadata)| std::cmp::Reverse(metadata.modified().ok()));
        Ok(files.into_iter().filter_map(|(path, metadata)| Some((index_of(&path)?, path, metadata))).collect())
    }

    pub(super) fn trim_items(&self, index: u64, most: usize) -> io::Result<()> {
        self.items()?.iter().filter(|(own, ..)| *own == index).skip(most).try_for_each(|(_, path, _)| remove(path))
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
        let items = self.items()?;
        let entry = |(path, metadata): (PathBuf, Metadata)| {
            let own = index_of(&path);
            let annex = items.iter().filter(|(index, ..)| Some(*index) == own).map(|(.., item)| item);
            let (bytes, label): (_, Option<Label>) =
                Index::open(&path, &Watch::default()).and_then(|index| index.label()).unzip();
            Some(Entry {
                time_unit: label.as_ref().and_then(|label| label.key.time_unit),
                trace: label.map(|label| (label.trace, label.format)),
                bytes: bytes.unwrap_or(metadata.len()) + annex.clone().map(Metadata::len).sum::<u64>(),
                last_used: annex.chain([&metadata]).filter_map(|file| file.modified().ok()).max()?,
                index: path,
            })
        };
        let mut entries: Vec<Entry> = self.files(INDEX_NAME, 16)?.into_iter().filter_map(entry).collect();
        entries.sort_by(|a, b| (b.last_used, &a.index).cmp(&(a.last_used, &b.index)));
        Ok(entries)
    }

    /// Removes those that were used longest ago, and returns them. A program that has one open is not disturbed.
    fn shrink_to(&self, bytes: u64) -> io::Result<Vec<Entry>> {
        let files = [self.files(INDEX_NAME, 16)?, self.files(ITEM_NAME, 32)?];
        if files.iter().flatten().map(|(_, metadata)| metadata.len()).sum::<u64>() < bytes {
            return Ok(Vec::new());
        }
        let (mut entries, mut total) = (self.list()?, 0);
        let fitting = entries.iter().take_while(|entry| {
            total += entry.bytes.max(1);
            total <= bytes
        });
        let dropped = entries.split_off(fitting.count());
        dropped.iter().try_for_each(|entry| remove(&entry.index))?;
        let is_orphan = |(index, ..): &&(u64, PathBuf, Metadata)| !self.index_path(*index).exists();
        self.items()?.iter().filter(is_orphan).try_for_each(|(_, path, _)| remove(path))?;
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
