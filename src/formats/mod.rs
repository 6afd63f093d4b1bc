//! A module per trace format. Readers only decode: the rules of the model are in [`TraceBuilder`].

mod folder;
mod hpctoolkit;
mod hpctoolkit_legacy;
mod tau;

use std::io;
use std::path::PathBuf;

pub use folder::Folder;

use crate::trace::{Cancelled, Recording, TraceBuilder};

pub struct Format {
    pub name: &'static str,
    pub recording: Recording,
    /// How to know one, for the message that says that there is none.
    looks_like: &'static str,
    recognise: fn(&Folder) -> bool,
    pub read: fn(&Folder, &TraceBuilder) -> Result<(), ReadError>,
}

const FORMATS: [&Format; 3] = [&hpctoolkit::FORMAT, &hpctoolkit_legacy::FORMAT, &tau::FORMAT];

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{}: {cause}", path.display())]
    Input { path: PathBuf, cause: String },
    #[error("cannot write working data to the cache folder: {0}. TRACELOOM_CACHE_DIR moves that folder")]
    Cache(#[from] io::Error),
    #[error("loading was cancelled")]
    Cancelled(#[from] Cancelled),
}

impl ReadError {
    fn input(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        ReadError::Input { path: path.into(), cause: cause.to_string() }
    }
}

/// The format of the trace in `folder`, or an error that says what is there instead.
pub fn recognise(folder: &Folder) -> Result<&'static Format, ReadError> {
    if let Some(format) = find_format(folder) {
        return Ok(format);
    }
    let cause = if folder.is_empty() {
        "the folder is empty".to_owned()
    } else if folder.with_extension("hpcrun").next().is_some() {
        "these are raw HPCToolkit measurements; run hpcprof on them and open the database that it writes".to_owned()
    } else if folder.with_extension("hpctrace").next().is_some() || folder.file("experiment.mt").is_some() {
        "experiment.xml is missing; it defines the functions of this HPCToolkit trace".to_owned()
    } else if folder.file("trace.db").or(folder.file("profile.db")).is_some() {
        "meta.db is missing; it defines the functions of this HPCToolkit database".to_owned()
    } else if folder.with_extension("edf").next().is_some() {
        "there are TAU event definitions (.edf) but no trace files (.trc)".to_owned()
    } else {
        format!("no trace was found. Traceloom reads {}", FORMATS.map(|format| format.looks_like).join(", "))
    };
    Err(ReadError::input(folder.requested(), cause))
}

/// Whether traces of some format all have a file of about this name.
pub fn is_standard_name(name: &str) -> bool {
    let is_fixed = ["meta.db", "trace.db", "profile.db", "cct.db", "tau.trc", "tau.edf"].contains(&name);
    is_fixed
        || name.ends_with(".hpctrace")
        || ["experiment.", "tautrace.", "events."].iter().any(|start| name.starts_with(start))
}

pub fn is_trace(folder: &Folder) -> bool {
    find_format(folder).is_some()
}

fn find_format(folder: &Folder) -> Option<&'static Format> {
    // A TAU file that the user picked by name wins over a database in the same folder.
    let picked = tau::is_picked(folder).then_some(&tau::FORMAT);
    picked.or_else(|| FORMATS.into_iter().find(|format| (format.recognise)(folder)))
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

    fn fail_if_nothing_was_read(self, builder: &TraceBuilder) -> Result<(), ReadError> {
        match self.0.into_inner() {
            Some((path, cause)) if !builder.has_segments() => Err(ReadError::Input { path, cause }),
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
        builder.warn_counted(&folder.path().display().to_string(), &cause, missing);
    }
}

const CUT_RECORD: &str = "the file is cut in the middle of a record; the records before the cut are shown";
