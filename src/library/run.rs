//! What to open for a trial: its trace, or else the profile that the library has kept.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Error, Importer, Library, Trial};
use crate::files::{Existing, write_whole};
use crate::trace::TimeUnit;

const STAND_INS: &str = "stored-profiles";
const STAND_IN_LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// A trial's trace, or its stored profile if that is gone.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub path: PathBuf,
    pub time_unit: Option<TimeUnit>,
    /// In place of the name of its folder.
    pub title: String,
    /// Why the stored profile stands in for the trace, if it does.
    pub notice: Option<String>,
}

impl Library {
    /// Reads the trace only if its files have been touched since it was added.
    pub fn run(&self, trial: &Trial, importer: &Importer) -> Result<Run, Error> {
        let title = trial.name.to_string();
        let Some(loss) = loss_of_trace(trial, importer)? else {
            return Ok(Run { path: trial.trace.path.clone(), time_unit: trial.trace.time_unit, title, notice: None });
        };
        let ppk = self.profile(trial.id)?.ok_or_else(|| Error::Trace(format!("{loss}, and no profile is stored")))?;
        let folder = importer.cache.folder.0.join(STAND_INS);
        let path = stand_in(&folder, &ppk)
            .map_err(|error| Error::Trace(format!("{}: cannot be written: {error}", folder.display())))?;
        Ok(Run { path, time_unit: None, title, notice: Some(format!("{loss}; the stored profile stands in for it")) })
    }
}

/// `None` if the trace is there, and is still the trial's run.
fn loss_of_trace(trial: &Trial, importer: &Importer) -> Result<Option<String>, Error> {
    let trace = &trial.trace;
    if !trace.is_present() {
        return Ok(Some(format!("the trace {} is gone", trace.path.display())));
    }
    if trace.is_untouched() {
        return Ok(None);
    }
    match importer.recognise(trial, &trace.path) {
        Ok((_, doubt)) => Ok(doubt),
        Err(Error::Trace(cause)) => Ok(Some(format!("the trace can no longer be read ({cause})"))),
        Err(other) => Err(other),
    }
}

/// The file is named after its contents, so that trials of different libraries do not meet.
fn stand_in(folder: &Path, ppk: &[u8]) -> io::Result<PathBuf> {
    let path = std::path::absolute(folder.join(format!("{:08x}-{}.ppk", crc32fast::hash(ppk), ppk.len())))?;
    std::fs::create_dir_all(folder)?;
    for entry in folder.read_dir()?.flatten().filter(|entry| entry.path().extension() == path.extension()) {
        let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > STAND_IN_LIFE) && entry.path().file_name() != path.file_name() {
            let _ = std::fs::remove_file(entry.path());
        }
    }
    // A window that shows it would notice if it were replaced.
    if !std::fs::read(&path).is_ok_and(|known| known == ppk) {
        write_whole(&path, Existing::Replace, |out| out.write_all(ppk))?;
    }
    Ok(path)
}
