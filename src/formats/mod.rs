//! A module per trace format. Readers only decode: the rules of the model are in [`TraceBuilder`].

mod chrome;
pub mod export;
mod files;
mod hierarchy;
mod hpcrun;
mod hpctoolkit;
mod hpctoolkit_legacy;
mod hpctrace;
mod ids;
mod jfr;
mod locate;
mod otf;
mod otf2;
mod paje;
mod paraver;
mod tau;
pub mod tau_profile;
mod xml;

use std::io;
use std::path::PathBuf;

pub use files::{Folder, InputFile, Questions};
pub use locate::{folder_of, is_standard_name, is_trace, recognise, warn_of_other_traces};

use crate::trace::{Cancelled, Change, LaneSlot, Limit, Progress, Recording, TimeUnit, TraceBuilder};

pub struct Format {
    pub name: &'static str,
    pub recording: Recording,
    /// Its segments need no decoding, and so its index has only their sums.
    pub is_used_in_place: bool,
    pub lacks_time_unit: bool,
    pub lacks_collectives: bool,
    /// Its arrows lead from a cause to its effect, as from a launch to its kernel, and carry no data.
    pub has_flows: bool,
    /// Its programs give each thread a job of its own, so that one which does nothing need not wait for another.
    pub has_unrelated_threads: bool,
    /// A folder of its files is one run, and yet each can be opened alone.
    pub gathers_files: bool,
    /// How to know one, for the message that says that there is none.
    looks_like: &'static str,
    /// A trace has its folder to itself, so that any file in there stands for it.
    owns_folder: bool,
    /// The main file of each trace in a folder.
    find: fn(&Folder) -> Vec<&InputFile>,
    /// The main file of the trace that a file belongs to.
    owner_of: for<'a> fn(&'a Folder, &'a InputFile) -> Option<&'a InputFile>,
    read: fn(&Input, &TraceBuilder) -> Result<(), ReadError>,
    /// Those at an annotation's offset, which must be of a call of this function.
    pub read_arguments: fn(&InputFile, u64, &str, &Progress) -> Result<Arguments, ReadError>,
}

/// Names and values.
pub type Arguments = Vec<[String; 2]>;

impl Format {
    /// What most formats have in common.
    const USUAL: Format = Format {
        name: "",
        recording: Recording::Calls,
        is_used_in_place: false,
        lacks_time_unit: false,
        lacks_collectives: false,
        has_flows: false,
        has_unrelated_threads: false,
        gathers_files: false,
        looks_like: "",
        owns_folder: true,
        find: |_| Vec::new(),
        owner_of: |_, _| None,
        read: |_, _| Ok(()),
        read_arguments: |_, _, _, _| Ok(Vec::new()),
    };

    pub fn read_into(&self, input: &Input, builder: &TraceBuilder) -> Result<(), ReadError> {
        let outcome = (self.read)(input, builder);
        let path = || if self.owns_folder { input.folder.requested() } else { &input.main.path }.to_owned();
        builder.check_limits().map_err(|limit| ReadError::Limit { path: path(), limit }).and(outcome)
    }

    pub fn named(name: &str) -> Option<&'static Format> {
        FORMATS.into_iter().find(|format| format.name == name)
    }
}

/// Of those that own their folder, the first that is found there is opened.
const FORMATS: [&Format; 13] = [
    &hpctoolkit::FORMAT,
    &hpctoolkit_legacy::FORMAT,
    &hpcrun::FORMAT,
    &tau::FORMAT,
    &otf2::FORMAT,
    &tau_profile::PER_THREAD,
    &otf::FORMAT,
    &paje::PAJE,
    &paje::VITE,
    &paraver::FORMAT,
    &jfr::FORMAT,
    &chrome::FORMAT,
    &tau_profile::IN_ONE_FILE,
];

/// The trace to read.
pub struct Input<'a> {
    pub folder: &'a Folder,
    pub main: &'a InputFile,
    /// The user's word on a format that does not record it.
    pub time_unit: Option<TimeUnit>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{}: {cause}", path.display())]
    Input { path: PathBuf, cause: String },
    #[error("{}: this trace is past a limit: {limit}", path.display())]
    Limit { path: PathBuf, limit: Limit },
    #[error(
        "cannot write working data to the cache folder or the temporary one: {0}. TRACELOOM_CACHE_DIR moves the former"
    )]
    Cache(#[from] io::Error),
    #[error(transparent)]
    Changed(#[from] Change),
    #[error("loading was cancelled")]
    Cancelled(#[from] Cancelled),
}

impl ReadError {
    fn input(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        ReadError::Input { path: path.into(), cause: cause.to_string() }
    }
}

/// Turns a failure to read one of many files into a warning, and keeps the first in case that none can be read.
#[derive(Default)]
struct FileFailures(parking_lot::Mutex<Option<(PathBuf, String)>>);

impl FileFailures {
    fn tolerate<T>(&self, builder: &TraceBuilder, result: Result<T, ReadError>) -> Result<Option<T>, ReadError> {
        let Err(ReadError::Input { path, cause }) = result else { return result.map(Some) };
        builder.warn(&path.file_name().unwrap_or_default().to_string_lossy(), &cause);
        let first = &mut *self.0.lock();
        *first = first.take().into_iter().chain([(path, cause)]).min();
        Ok(None)
    }

    /// For the file of one lane, which is then marked as cut.
    fn tolerate_in<T>(
        &self,
        slot: LaneSlot,
        builder: &TraceBuilder,
        result: Result<T, ReadError>,
    ) -> Result<Option<T>, ReadError> {
        let outcome = self.tolerate(builder, result)?;
        if outcome.is_none() {
            builder.mark_cut(slot);
        }
        Ok(outcome)
    }

    fn is_empty(&self) -> bool {
        self.0.lock().is_none()
    }

    fn fail_if_nothing_was_read(self, builder: &TraceBuilder) -> Result<(), ReadError> {
        match self.0.into_inner() {
            Some((path, cause)) if !builder.has_segments() && !builder.has_metrics() => {
                Err(ReadError::Input { path, cause })
            }
            _ => Ok(()),
        }
    }
}

/// For formats with files per rank, in which a lost file leaves no other sign. `ranks` are sorted, and
/// `last_rank` is the highest that other files tell of.
fn warn_of_rank_gaps(
    folder: &Folder,
    ranks: impl Iterator<Item = u32>,
    last_rank: Option<u32>,
    builder: &TraceBuilder,
) {
    let (mut expected, mut first_missing, mut missing) = (0, None, 0);
    for rank in ranks.map(u64::from).chain(last_rank.map(|last| u64::from(last) + 1)) {
        if rank > expected {
            first_missing.get_or_insert(expected);
            missing += rank - expected;
        }
        expected = rank + 1;
    }
    if let Some(first) = first_missing {
        let cause = format!("ranks have no trace file, the first of them rank {first}");
        builder.warn_counted(&folder.name(), &cause, missing);
    }
}

const CUT_RECORD: &str = "the file is cut in the middle of a record; the records before the cut are shown";
const MISSING_FILE: &str = "the file is missing";
const UNREADABLE_LINES: &str = "lines cannot be read and were left out";
