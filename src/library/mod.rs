//! The catalogue of runs: applications, their experiments and their trials, in one SQLite file.
//!
//! A trial keeps all that it takes to compare it, so it outlives its trace. Nothing here writes to or beside a trace.

mod catalogue;
mod columns;
mod error;
mod file;
mod import;
mod link;
mod names;
mod read;
mod run;
pub mod scaling;
mod search;
mod trial;
mod write;

use std::path::{Path, PathBuf};

pub use catalogue::{Catalogue, Entry};
pub use error::{Error, Fault};
pub use file::Library;
pub use import::{Importer, expand};
pub use link::TraceLink;
pub use names::{Experiment, Name, TrialId};
pub use run::Run;
pub use search::Query;
pub use trial::{Contents, FunctionTotal, Machine, Record, Summary, Trial, UserEvent};
pub use write::{Added, Annotation, Naming};

use crate::engine::Cache;

/// The library that is used unless the user names another. `None` if there is no home.
pub fn standard_path() -> Option<PathBuf> {
    let chosen = std::env::var_os("TRACELOOM_LIBRARY").filter(|path| !path.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(crate::settings::data_folder()?.join("library.sqlite")))
}

/// What to open for the trial that has this id, this `application/experiment/trial`, or alone has this name.
pub fn resolve(library: &Path, cache: &Cache, reference: &str) -> Result<Run, Error> {
    let library = Library::at(library);
    library.run(library.catalogue()?.trial(reference)?, &Importer::new(cache.clone()))
}
