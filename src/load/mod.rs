//! The loader thread: runs a reader, or checks a cached index, and sends what it has so far as immutable snapshots.

mod address;
mod annex;
mod cache;

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytes::Bytes;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use serde::{Deserialize, Serialize};

pub use address::{Address, Host, absolute};
pub use annex::Annex;
pub use cache::{Cache, Entry as CacheEntry};

use crate::formats::{self, Folder, Format, Input, InputFile, ReadError};
use crate::trace::{
    Change, Index, IndexError, Lifetime, Progress, Recording, Scratch, TimeUnit, Trace, TraceBuilder, Watch,
};
use cache::{Key, Kind};

/// A gzipped tar archive of a TAU trace and the program that it was recorded from.
pub const SAMPLE: &[u8] = include_bytes!("../../assets/sample.tar.gz");

/// A small trace is complete by then, and never shown in part.
const FIRST_SNAPSHOT: Duration = Duration::from_millis(30);
/// They come less often as a load goes on, since the pictures of each take time from it.
const BETWEEN_SNAPSHOTS: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];
/// After each snapshot the functions are copied, and sorted for its pictures.
const PAUSE_PER_FUNCTION: Duration = Duration::from_micros(2);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// The recording that is built into the program.
    Sample,
    /// A trace's folder, any file of it, or a tar archive of it.
    Path(PathBuf),
    /// The same on another machine, where the engine has it loaded.
    Remote(Address),
}

impl Source {
    /// As the user has named it: a path or an address.
    pub fn at(path: PathBuf) -> Source {
        Address::of(&path).map_or(Source::Path(path), Source::Remote)
    }

    pub fn into_path(self) -> Option<PathBuf> {
        match self {
            Source::Sample => None,
            Source::Path(path) => Some(path),
            Source::Remote(address) => Some(address.to_path()),
        }
    }

    /// The name of the trace's folder, which says more than that of a file in it; or of its archive. Reads nothing.
    pub fn title(&self) -> String {
        let (path, place) = match self {
            Source::Sample => return "Sample: hybrid solver".to_owned(),
            Source::Path(path) => (std::path::absolute(path).unwrap_or_else(|_| path.clone()), String::new()),
            Source::Remote(address) => (address.far_path(), format!(" on {}", address.host.name)),
        };
        let name = |path: &Path| path.file_name().map(|name| name.to_string_lossy().into_owned());
        let own = name(&path).unwrap_or_else(|| path.display().to_string());
        path.parent().filter(|_| formats::is_standard_name(&own)).and_then(name).unwrap_or(own) + &place
    }
}

/// Whether anyone looks at a trace before it is complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Snapshots {
    AsLanesLoad,
    WhenComplete,
}

/// What to load, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub source: Source,
    /// For formats that do not record it.
    pub time_unit: Option<TimeUnit>,
    pub snapshots: Snapshots,
}

pub enum LoadEvent {
    /// Bytes done and expected.
    Progress(u64, u64),
    Partial(Trace),
    /// All that there will be. After cancelling or a failure that may be a part, with a warning that says so.
    Complete(Trace, Option<Annex>),
    Failed(ReadError),
    /// Before there was anything to show.
    Cancelled,
}

/// Starts the loader thread. The channel closes when it is done.
pub fn start(order: Order, cache: Cache, watch: Watch, progress: Progress) -> Receiver<LoadEvent> {
    // No queue: a snapshot that nobody takes yet would be stale by the time that somebody does.
    let (events, receiver) = crossbeam_channel::bounded(0);
    std::thread::spawn(move || {
        // Threads of its own, so that pictures never queue behind files.
        let readers = rayon::ThreadPoolBuilder::new().build().map_err(|error| io::Error::other(error).into());
        let outcome =
            readers.and_then(|readers| Loader { order, cache, watch, progress, readers, events: &events }.load());
        if let Err(error) = outcome {
            let is_cancelled = matches!(error, ReadError::Cancelled(_));
            let _ = events.send(if is_cancelled { LoadEvent::Cancelled } else { LoadEvent::Failed(error) });
        }
    });
    receiver
}

struct Loader<'a> {
    order: Order,
    cache: Cache,
    watch: Watch,
    progress: Progress,
    readers: rayon::ThreadPool,
    events: &'a Sender<LoadEvent>,
}

/// A trace as far as it was read, and either why no further or the annex of its index.
type Attempt = (TraceBuilder, Result<Option<Annex>, ReadError>);

impl Loader<'_> {
    fn load(&self) -> Result<(), ReadError> {
        let in_folder = |scratch: &Scratch| match self.attempt(scratch) {
            // Its disk or the user's quota is full.
            Err(ReadError::Cache(_)) | Ok((_, Err(ReadError::Cache(_)))) => None,
            other => Some(other),
        };
        let with_more_room = || {
            self.cache.clear().ok().filter(|removed| !removed.is_empty()).and_then(|_| in_folder(&self.cache.folder))
        };
        let attempt = in_folder(&self.cache.folder).or_else(with_more_room);
        let attempt = attempt.unwrap_or_else(|| self.attempt(&Scratch(std::env::temp_dir())));
        self.watch.end_loading();
        // Any other fault may only be its consequence.
        self.check_files()?;
        let (builder, outcome) = attempt?;
        let annex = outcome.as_ref().ok().cloned().flatten().filter(|_| self.progress.check().is_ok());
        let outcome = outcome.and(self.progress.check().map_err(ReadError::from));
        if let Err(error) = &outcome {
            if !builder.has_segments() || matches!(error, ReadError::Limit { .. }) {
                return outcome;
            }
            builder.warn(&self.order.source.title(), &format!("{error}; what had been read by then is shown"));
        }
        let _ = self.events.send(LoadEvent::Complete(builder.finish(), annex));
        outcome.or_else(|error| if matches!(error, ReadError::Cancelled(_)) { Ok(()) } else { Err(error) })
    }

    fn check_files(&self) -> Result<(), ReadError> {
        match self.watch.change() {
            Some(spoiled @ Change::Spoiled(_)) => Err(spoiled.into()),
            _ => Ok(()),
        }
    }

    /// Only an index that is written in the cache's folder is kept.
    fn attempt(&self, scratch: &Scratch) -> Result<Attempt, ReadError> {
        let path = match &self.order.source {
            Source::Path(path) => path,
            Source::Remote(address) => return Err(io::Error::other(format!("{address} is not on this machine")).into()),
            Source::Sample => {
                let (name, bytes) = (Path::new("sample"), Bytes::from_static(SAMPLE));
                let folder = Folder::from_archive(name, bytes, scratch.clone(), &self.progress)?;
                return self.decode(&folder, None, None, scratch);
            }
        };
        let folder = formats::folder_of(path, scratch)?;
        // Afterwards, since what lies beside a trace must not get into its index.
        self.open(&folder, scratch).inspect(|(builder, _)| formats::warn_of_other_traces(&folder, builder))
    }

    /// From its index, if that still holds.
    fn open(&self, folder: &Folder, scratch: &Scratch) -> Result<Attempt, ReadError> {
        let archive = folder.picked().filter(|file| file.is_archive());
        let (format, main) = match archive {
            Some(archive) => (None, archive),
            None => formats::recognise(folder).map(|(format, main)| (Some(format), main))?,
        };
        let time_unit = self.order.time_unit.filter(|_| format.is_none_or(|format| format.lacks_time_unit));
        let is_gathered = format.is_some_and(|format| format.gathers_files) && folder.picked().is_none();
        let key = Key::new(folder, (!is_gathered).then_some(main), time_unit).filter(|_| *scratch == self.cache.folder);
        self.watch.note(&main.path, main.stamp());
        match key.as_ref().and_then(|key| self.cache.find(key, folder, &self.watch)) {
            Some(found) if found.kind == Kind::Survey => {
                let builder = self.builder(found.format, scratch, Lifetime::Process);
                if found.index.recall(&builder).is_ok() {
                    let (builder, outcome) = self.decode(folder, None, Some(builder), scratch)?;
                    return Ok((builder, outcome.map(|_| Some(self.cache.note_use(found, &self.watch)))));
                }
            }
            Some(found) if let Some((builder, outcome)) = self.restore(&found.index, found.format) => {
                return Ok((builder, outcome.map(|_| Some(self.cache.note_use(found, &self.watch)))));
            }
            _ => {}
        }
        key.iter().for_each(|key| self.cache.forget(key));
        let unpacked = archive.map(|archive| folder.unpack(archive, &self.watch, &self.progress)).transpose()?;
        let keeping = key.map(|key| Keeping { key, folder, main });
        self.decode(unpacked.as_ref().unwrap_or(folder), keeping, None, scratch)
    }

    /// `None` if the index is damaged.
    fn restore(&self, index: &Index, format: &Format) -> Option<Attempt> {
        let builder = self.builder(format, &self.cache.folder, Lifetime::Process);
        match self.follow(&builder, || index.restore(&builder))? {
            Ok(()) => Some((builder, Ok(None))),
            Err(IndexError::Cancelled(cancelled)) => Some((builder, Err(cancelled.into()))),
            Err(IndexError::Damaged) => None,
        }
    }

    /// A `builder` that is given has what the cache knows of the trace.
    fn decode(
        &self,
        folder: &Folder,
        keeping: Option<Keeping>,
        builder: Option<TraceBuilder>,
        scratch: &Scratch,
    ) -> Result<Attempt, ReadError> {
        let (format, main) = formats::recognise(folder)?;
        let lifetime = if keeping.is_some() { Lifetime::Lasting } else { Lifetime::Process };
        let builder = builder.unwrap_or_else(|| self.builder(format, scratch, lifetime));
        // An archive is not looked into again once it has an index.
        if main.is_archived() {
            formats::warn_of_other_traces(folder, &builder);
        }
        let read = || {
            // What was looked at to recognise the trace has no bearing on what it holds.
            keeping.iter().for_each(|keeping| keeping.folder.begin_questions(keeping.main));
            format.read_into(&Input { folder, main, time_unit: self.order.time_unit }, &builder)?;
            builder.total_up();
            self.progress.check()?;
            self.check_files()?;
            builder.check_store()?;
            let Some(Keeping { key, folder: outer, .. }) = keeping else { return Ok(None) };
            let kind = match format.is_used_in_place && !folder.has_unpacked() && std::ptr::eq(outer, folder) {
                true if builder.has_survey() => Kind::Survey,
                true => return Ok(None),
                false => Kind::Decoded,
            };
            // Without it the trace is only slower to open again, and the next attempt has more room.
            Ok(self.cache.keep(key, (format, kind), outer, &builder).unwrap_or_else(|error| {
                if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) {
                    let _ = self.cache.clear();
                }
                None
            }))
        };
        let outcome = self.follow(&builder, read).unwrap_or(Ok(None));
        Ok((builder, outcome))
    }

    fn builder(&self, format: &Format, scratch: &Scratch, lifetime: Lifetime) -> TraceBuilder {
        self.progress.restart();
        TraceBuilder::new(format.name, format.recording, scratch.clone(), lifetime, self.progress.clone())
            .watched_by(self.watch.clone())
            .with_snapshots(self.order.snapshots == Snapshots::AsLanesLoad && format.recording != Recording::Totals)
    }

    /// Reports on `builder` while `work` fills it. A panic in there is passed on.
    fn follow<T: Send>(&self, builder: &TraceBuilder, work: impl FnOnce() -> T + Send) -> Option<T> {
        let (done, outcome) = crossbeam_channel::bounded(1);
        self.readers.in_place_scope(|scope| {
            scope.spawn(move |_| drop(done.send(work())));
            let (began, mut pause) = (Instant::now(), FIRST_SNAPSHOT);
            loop {
                match outcome.recv_timeout(pause) {
                    Err(RecvTimeoutError::Timeout) => pause = self.report(builder, began).unwrap_or(pause),
                    outcome => return outcome.ok(),
                }
            }
        })
    }

    /// After a snapshot, gives the time until the next.
    fn report(&self, builder: &TraceBuilder, began: Instant) -> Option<Duration> {
        let (done, total) = self.progress.bytes();
        if self.events.send(LoadEvent::Progress(done, total)).is_err() {
            self.progress.cancel();
        }
        builder.is_worth_a_snapshot().then(|| {
            let started = Instant::now();
            let trace = builder.snapshot();
            let for_tables = PAUSE_PER_FUNCTION * trace.functions.count() as u32;
            let _ = self.events.send(LoadEvent::Partial(trace));
            let usual = (began.elapsed() / 4).clamp(BETWEEN_SNAPSHOTS[0], BETWEEN_SNAPSHOTS[1]);
            // However many lanes there are, snapshots take at most a tenth of the time.
            usual.max(started.elapsed() * 10).max(for_tables)
        })
    }
}

/// What an index is to be kept under. For an archive, these are the archive and the folder that it is in.
struct Keeping<'a> {
    key: Key,
    folder: &'a Folder,
    main: &'a InputFile,
}
