//! Where an export goes, if that harms nothing.

use std::io;
use std::path::{Path, PathBuf};

use super::{Answer, ExportRequest, Exported, Source, Target, Written};
use crate::files::{Draft, Existing, resolved};
use crate::formats::export::{holds_only_an_export, is_part_of_a_trace};
use crate::formats::{folder_of, recognise};
use crate::trace::Scratch;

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

impl Refusal {
    fn answer(self, request: &ExportRequest) -> Answer {
        match self {
            Refusal::Exists => Answer::Exported(Exported::Exists),
            refusal => Answer::Failed(format!("{}: {refusal}", request.path.display())),
        }
    }
}

/// Dropping it removes what has been written.
pub struct Destination {
    draft: Draft,
    path: PathBuf,
}

impl Destination {
    /// `trace` is the open one, if this machine has it.
    pub fn claim(request: &ExportRequest, trace: Option<(&Source, &Scratch)>) -> Result<Destination, Box<Answer>> {
        let claim = || -> Result<Destination, Refusal> {
            let path = resolved(&request.path)?;
            if let Some((Source::Path(trace), scratch)) = trace {
                check_apart(request.target, &path, trace, scratch)?;
            }
            check_existing(request, &path)?;
            Ok(Destination { draft: Draft::for_path(&path)?, path })
        };
        claim().map_err(|refusal| Box::new(refusal.answer(request)))
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn draft_path(&self) -> PathBuf {
        self.draft.path()
    }

    pub fn publish(self, request: &ExportRequest, written: Written) -> Answer {
        // Much may have happened there meanwhile.
        let published = check_existing(request, &self.path).and_then(|()| Ok(self.draft.publish(request.existing)?));
        published.map_or_else(|refusal| refusal.answer(request), |()| Answer::Exported(Exported::Written(written)))
    }

    pub fn unwritable(request: &ExportRequest, error: io::Error) -> Answer {
        Refusal::Output(error).answer(request)
    }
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
