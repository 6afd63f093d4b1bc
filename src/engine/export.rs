//! Writes a region as a trace, where that harms nothing.

use std::cell::LazyCell;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use serde::{Deserialize, Serialize};

use super::session::{Outcome, Session, Stop};
use super::{Answer, Region, Source};
use crate::files::{Draft, Existing, resolved};
pub use crate::formats::export::Target;
use crate::formats::export::{Export, ExportError, holds_only_an_export, is_part_of_a_trace};
use crate::formats::{folder_of, recognise};
use crate::query::ItemRef;
use crate::render::{CANVAS, Style};
use crate::trace::{Progress, Scratch};

const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExportRequest {
    pub region: Region,
    pub target: Target,
    /// A file, or a folder if the target has several.
    pub path: PathBuf,
    pub existing: Existing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Exported {
    Written(Written),
    /// Something is there that could be replaced, but was to be kept.
    Exists,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Written {
    /// The one to open.
    pub file: PathBuf,
    pub bytes: u64,
    /// What cutting a region out does in any format.
    pub notes: Vec<String>,
    /// What this format cannot hold.
    pub losses: Vec<String>,
}

/// Why an export does not go where it was asked to.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("it exists")]
    Exists,
    #[error("that is the open trace, or holds it, and Traceloom never changes a trace")]
    IsTheTrace,
    #[error("that is in the trace's own folder, where it could change what is read; choose another")]
    InTheTrace,
    #[error("a file of such a name is part of a trace, and is never replaced")]
    PartOfATrace,
    #[error(
        "the folder holds other things than one export of Traceloom's, and is never replaced; name a new one in it"
    )]
    ForeignFolder,
    #[error("that is the current folder, which cannot be replaced; name a new one in it")]
    CurrentFolder,
    #[error("that is neither a plain file nor a folder")]
    Special,
    #[error("the folder that it would be in does not exist")]
    NoFolder,
    #[error("cannot be written: {0}")]
    Output(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Refusal {
        match error.kind() {
            io::ErrorKind::NotFound => Refusal::NoFolder,
            _ => Refusal::Output(error),
        }
    }
}

impl Session {
    pub fn export(
        &self,
        request: &ExportRequest,
        scratch: &Scratch,
        progress: &Progress,
        send: &(impl Fn(Answer) + Sync),
    ) -> Outcome {
        let refuse = |refusal| match refusal {
            Refusal::Exists => Ok(Answer::Exported(Exported::Exists)),
            refusal => Err(Stop::Failed(format!("{}: {refusal}", request.path.display()))),
        };
        // Only a trace that is loaded to its end has one.
        self.analysis()?;
        self.need_timeline()?;
        let (draft, destination) = match begin(request, self.source(), scratch) {
            Ok(begun) => begun,
            Err(refusal) => return refuse(refusal),
        };
        let (trace, sites) = (&self.trace, self.sites(&request.region)?);
        let inks = LazyCell::new(|| self.inks(&Style::default()));
        let colour = &|function| inks.palette.colour(&ItemRef::of(&trace.functions, function)).unwrap_or(CANVAS).0;
        let (target, name) = (request.target, &destination.file_name().unwrap_or_default().to_string_lossy());
        let outcome = self.in_scope(&request.region, |scope| {
            let export = Export { trace, scope, sites: &sites, target, name, colour, scratch, progress };
            Ok(reporting(progress, send, || export.write(&draft.path())))
        })?;
        let report = match outcome {
            Ok(report) => report,
            Err(ExportError::Cancelled(_)) => return Err(Stop::Cancelled),
            Err(ExportError::Output(error)) => return refuse(Refusal::Output(error)),
            Err(error) => return Err(Stop::Failed(error.to_string())),
        };
        // The worker then answers that the trace is spoiled.
        if self.is_spoiled() {
            return Err(Stop::Cancelled);
        }
        progress.check()?;
        // Much may have happened there meanwhile.
        let published = check_existing(request, &destination).and_then(|()| Ok(draft.publish(request.existing)?));
        published.map_or_else(refuse, |()| {
            let file = report.main_file.map_or_else(|| request.path.clone(), |name| request.path.join(name));
            let written = Written { file, bytes: report.bytes, notes: report.notes, losses: report.losses };
            Ok(Answer::Exported(Exported::Written(written)))
        })
    }
}

fn reporting<T>(progress: &Progress, send: &(impl Fn(Answer) + Sync), work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_at_work, done) = crossbeam_channel::bounded::<()>(0);
        scope.spawn(move || {
            while done.recv_timeout(BETWEEN_REPORTS) == Err(RecvTimeoutError::Timeout) {
                let (done, total) = progress.bytes();
                send(Answer::Progress(done, total));
            }
        });
        work()
    })
}

fn begin(request: &ExportRequest, source: &Source, scratch: &Scratch) -> Result<(Draft, PathBuf), Refusal> {
    let destination = resolved(&request.path)?;
    if let Source::Path(trace) = source {
        check_apart(request.target, &destination, trace, scratch)?;
    }
    check_existing(request, &destination)?;
    Ok((Draft::for_path(&destination)?, destination))
}

fn has_a_traces_name(path: &Path) -> bool {
    is_part_of_a_trace(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// A trace that was opened by one of its files may have an export beside it, under a name that no reader looks for.
fn check_apart(target: Target, destination: &Path, trace: &Path, scratch: &Scratch) -> Result<(), Refusal> {
    // One that is gone cannot be harmed.
    let Ok(opened) = trace.canonicalize() else { return Ok(()) };
    let folder = || folder_of(trace, scratch).ok()?.path().join(".").canonicalize().ok();
    let is_beside = || folder().is_some_and(|folder| destination.starts_with(folder));
    let main_file = |path: &Path| recognise(&folder_of(path, scratch).ok()?).ok()?.1.path.canonicalize().ok();
    let is_of_it = || destination.is_file() && main_file(destination).is_some_and(|own| Some(own) == main_file(trace));
    // A folder of links has the trace's files elsewhere.
    let leads_there = |entry: std::fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| kind.is_symlink())
            && entry.path().canonicalize().is_ok_and(|file| file.starts_with(destination))
    };
    if opened.starts_with(destination) || opened.read_dir().is_ok_and(|entries| entries.flatten().any(leads_there)) {
        Err(Refusal::IsTheTrace)
    } else if destination.starts_with(&opened)
        || (!target.is_folder() && has_a_traces_name(destination) || is_of_it()) && is_beside()
    {
        Err(Refusal::InTheTrace)
    } else {
        Ok(())
    }
}

fn check_existing(request: &ExportRequest, destination: &Path) -> Result<(), Refusal> {
    let Ok(there) = destination.symlink_metadata() else { return Ok(()) };
    let is_empty = there.is_dir() && destination.read_dir()?.next().is_none();
    Err(match () {
        _ if !there.is_dir() && !there.is_file() => Refusal::Special,
        _ if there.is_file() && has_a_traces_name(destination) => Refusal::PartOfATrace,
        _ if there.is_dir() && !is_empty && !holds_only_an_export(destination)? => Refusal::ForeignFolder,
        _ if resolved(Path::new(".")).is_ok_and(|current| current == destination) => Refusal::CurrentFolder,
        _ if request.existing == Existing::Replace || is_empty && request.target.is_folder() => return Ok(()),
        _ => Refusal::Exists,
    })
}
