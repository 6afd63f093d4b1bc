//! Writes a region as a trace.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use serde::{Deserialize, Serialize};

use super::destination::Destination;
use super::outcome::{Outcome, Stop};
use super::session::Session;
use super::{Answer, Region};
use crate::files::Existing;
pub use crate::formats::export::Target;
use crate::formats::export::{Export, ExportError};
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

impl Session {
    pub fn export(
        &self,
        request: &ExportRequest,
        scratch: &Scratch,
        progress: &Progress,
        send: &(impl Fn(Answer) + Sync),
    ) -> Outcome {
        // Only a trace that is loaded to its end has one.
        self.analysis()?;
        self.need_timeline()?;
        let destination = match Destination::claim(request, Some((self.source(), scratch))) {
            Ok(destination) => destination,
            Err(refusal) => return Ok(*refusal),
        };
        let (trace, sites) = (&self.trace, self.sites(&request.region)?);
        let inks = LazyCell::new(|| self.inks(&Style::default()));
        let colour = &|function| inks.palette.colour(&ItemRef::of(&trace.functions, function)).unwrap_or(CANVAS).0;
        let (target, name) = (request.target, &destination.name());
        let outcome = self.in_scope(&request.region, |scope| {
            let export = Export { trace, scope, sites: &sites, target, name, colour, scratch, progress };
            Ok(reporting(progress, send, || export.write(&destination.draft_path())))
        })?;
        let report = match outcome {
            Ok(report) => report,
            Err(ExportError::Cancelled(_)) => return Err(Stop::Cancelled),
            Err(ExportError::Output(error)) => return Ok(Destination::unwritable(request, error)),
            Err(error) => return Err(Stop::Failed(error.to_string())),
        };
        // The worker then answers that the trace is spoiled.
        if self.is_spoiled() {
            return Err(Stop::Cancelled);
        }
        progress.check()?;
        let file = report.main_file.map_or_else(|| request.path.clone(), |name| request.path.join(name));
        Ok(destination
            .publish(request, Written { file, bytes: report.bytes, notes: report.notes, losses: report.losses }))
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
