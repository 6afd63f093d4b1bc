//! The loader thread: runs a reader and sends what it has so far as immutable snapshots.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytes::Bytes;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use serde::{Deserialize, Serialize};

use crate::formats::{self, Folder, ReadError};
use crate::trace::{Progress, Scratch, Trace, TraceBuilder};

/// A gzipped tar archive of a TAU trace and the program that it was recorded from.
pub const SAMPLE: &[u8] = include_bytes!("../../assets/sample.tar.gz");

/// A small trace is complete by then, and never shown in part.
const FIRST_SNAPSHOT: Duration = Duration::from_millis(30);
const BETWEEN_SNAPSHOTS: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// The recording that is built into the program.
    Sample,
    /// A trace's folder, any file of it, or a tar archive of it.
    Path(PathBuf),
}

impl Source {
    /// The name of the trace's folder, which says more than that of a file in it; or of its archive. Reads nothing.
    pub fn title(&self) -> String {
        let Source::Path(path) = self else { return "Sample: hybrid solver".to_owned() };
        let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
        let name = |path: &Path| path.file_name().map(|name| name.to_string_lossy().into_owned());
        let own = name(&path).unwrap_or_else(|| path.display().to_string());
        path.parent().filter(|_| formats::is_standard_name(&own)).and_then(name).unwrap_or(own)
    }
}

/// Whether anyone looks at a trace before it is complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Snapshots {
    AsLanesLoad,
    WhenComplete,
}

pub enum LoadEvent {
    /// Bytes done and expected.
    Progress(u64, u64),
    Partial(Trace),
    /// All that there will be. After cancelling or a failure that may be a part, with a warning that says so.
    Complete(Trace),
    Failed(ReadError),
    /// Before there was anything to show.
    Cancelled,
}

/// The folder for working data: `TRACELOOM_CACHE_DIR`, or the user's cache folder.
pub fn default_scratch() -> Scratch {
    let standard = || directories::ProjectDirs::from("", "", "traceloom").map(|folders| folders.cache_dir().to_owned());
    let chosen = std::env::var_os("TRACELOOM_CACHE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from);
    Scratch(chosen.or_else(standard).unwrap_or_else(std::env::temp_dir))
}

/// Starts the loader thread. The channel closes when it is done.
pub fn start(source: Source, snapshots: Snapshots, scratch: Scratch, progress: Progress) -> Receiver<LoadEvent> {
    // No queue: a snapshot that nobody takes yet would be stale by the time that somebody does.
    let (events, receiver) = crossbeam_channel::bounded(0);
    std::thread::spawn(move || {
        if let Err(error) = load(&source, snapshots, scratch, progress, &events) {
            let is_cancelled = matches!(error, ReadError::Cancelled(_));
            let _ = events.send(if is_cancelled { LoadEvent::Cancelled } else { LoadEvent::Failed(error) });
        }
    });
    receiver
}

fn load(
    source: &Source,
    snapshots: Snapshots,
    scratch: Scratch,
    progress: Progress,
    events: &Sender<LoadEvent>,
) -> Result<(), ReadError> {
    let folder = match source {
        Source::Sample => {
            Folder::from_archive(Path::new("sample"), Bytes::from_static(SAMPLE), scratch.clone(), &progress)?
        }
        Source::Path(path) => Folder::open(path, scratch.clone(), &progress)?,
    };
    let format = formats::recognise(&folder)?;
    let builder = TraceBuilder::new(format.name, format.recording, scratch, progress.clone());
    // Threads of its own, so that pictures never queue behind files.
    let readers = rayon::ThreadPoolBuilder::new().build().map_err(std::io::Error::other)?;
    let (done, outcome) = crossbeam_channel::bounded(1);
    let outcome = readers.in_place_scope(|scope| {
        let (folder, builder) = (&folder, &builder);
        scope.spawn(move |_| drop(done.send((format.read)(folder, builder))));
        report_until_done(builder, snapshots, &outcome, events)
    });
    let outcome = outcome.and(progress.check().map_err(ReadError::from));
    if let Err(error) = &outcome {
        if !builder.has_segments() {
            return outcome;
        }
        builder
            .warn(&folder.requested().display().to_string(), &format!("{error}; what had been read by then is shown"));
    }
    let _ = events.send(LoadEvent::Complete(builder.finish()));
    outcome.or_else(|error| if matches!(error, ReadError::Cancelled(_)) { Ok(()) } else { Err(error) })
}

fn report_until_done(
    builder: &TraceBuilder,
    snapshots: Snapshots,
    outcome: &Receiver<Result<(), ReadError>>,
    events: &Sender<LoadEvent>,
) -> Result<(), ReadError> {
    let mut pause = FIRST_SNAPSHOT;
    loop {
        match outcome.recv_timeout(pause) {
            Ok(outcome) => return outcome,
            // The reader panicked, and the scope around it is about to pass that on.
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let (done, total) = builder.progress().bytes();
        if events.send(LoadEvent::Progress(done, total)).is_err() {
            builder.progress().cancel();
        }
        if snapshots == Snapshots::AsLanesLoad && builder.has_segments() {
            let started = Instant::now();
            let _ = events.send(LoadEvent::Partial(builder.snapshot()));
            // However many lanes there are, snapshots take at most a tenth of the time.
            pause = BETWEEN_SNAPSHOTS.max(started.elapsed() * 10);
        }
    }
}
