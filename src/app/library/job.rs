//! What the user has the library do, away from the UI thread.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Wish;
use crate::engine::Source;
use crate::files::{Existing, write_whole};
use crate::library::{Annotation, Entry, Error, Experiment, Importer, Library, Name, Naming, Trial, TrialId, expand};
use crate::render::figure::FigureFormat;
use crate::render::poster::Poster;
use crate::render::{Theme, count_of, part_of};
use crate::trace::TimeUnit;

const FIGURE_PIXELS: [usize; 2] = [1920, 1080];
const SHOWN_FAILURES: usize = 4;

pub enum Job {
    Open(Arc<Trial>),
    Compare(Arc<Trial>, Arc<Trial>),
    Add { pattern: PathBuf, time_unit: Option<TimeUnit>, experiment: Experiment, name: Option<Name> },
    Rename(Entry, Name),
    Move(Vec<TrialId>, Experiment),
    Annotate(TrialId, Annotation),
    Relink { trial: Arc<Trial>, path: PathBuf, is_forced: bool },
    Remove(Vec<TrialId>),
    Save { what: Saved, path: PathBuf, existing: Existing },
}

#[derive(Clone)]
pub enum Saved {
    Profile(TrialId),
    Figure(Arc<Poster>, Theme),
}

pub enum Outcome {
    Wish(Wish),
    /// With a trial to bring into view.
    Done(String, Option<TrialId>),
    /// Nothing was done, for this reason, but the user may insist.
    Doubt(String),
}

impl Job {
    /// `tell` gets what is being done.
    pub fn run(self, library: &Library, importer: &Importer, tell: &dyn Fn(String)) -> Result<Outcome, Error> {
        let run_of = |trial: &Trial| {
            tell(format!("Opening {}…", trial.name));
            library.run(trial, importer)
        };
        let done = |news: String, trial| Outcome::Done(news, trial);
        tell("Writing…".to_owned());
        match self {
            Job::Open(trial) => Ok(Outcome::Wish(Wish::Open(run_of(&trial)?))),
            Job::Compare(a, b) => Ok(Outcome::Wish(Wish::Compare(run_of(&a)?, run_of(&b)?))),
            Job::Add { pattern, time_unit, experiment, name } => {
                let naming = name.map_or(Naming::Automatic, Naming::Chosen);
                Adding { library, importer, time_unit, experiment, naming }.all(&expand(&pattern), tell)
            }
            Job::Rename(entry, name) => {
                library.rename(&entry, &name).map(|()| done(format!("Renamed to {name}"), None))
            }
            Job::Move(trials, to) => {
                library.move_trials(&trials, &to)?;
                Ok(done(format!("Moved {} to {to}", count_of(trials.len(), "trial")), trials.first().copied()))
            }
            Job::Annotate(trial, annotation) => {
                library.annotate(&[trial], &annotation).map(|()| done("Saved the notes and fields".to_owned(), None))
            }
            Job::Relink { trial, path, is_forced } => {
                tell(format!("Reading {}…", path.display()));
                match importer.recognise(&trial, &path)? {
                    (_, Some(doubt)) if !is_forced => Ok(Outcome::Doubt(doubt)),
                    (link, _) => {
                        library.relink(trial.id, &link).map(|()| done(format!("Relinked {}", trial.name), None))
                    }
                }
            }
            Job::Remove(trials) => {
                library.remove(&trials)?;
                Ok(done(format!("Removed {}; no trace was touched", count_of(trials.len(), "trial")), None))
            }
            Job::Save { what, path, existing } => save(library, &what, &path, existing),
        }
    }
}

struct Adding<'a> {
    library: &'a Library,
    importer: &'a Importer,
    time_unit: Option<TimeUnit>,
    experiment: Experiment,
    naming: Naming,
}

impl Adding<'_> {
    fn all(&self, paths: &[PathBuf], tell: &dyn Fn(String)) -> Result<Outcome, Error> {
        if paths.len() > 1 && matches!(self.naming, Naming::Chosen(_)) {
            return Err(Error::Refused(format!("{} paths match, and a name is for one trace", paths.len())));
        }
        self.library.check()?;
        let (mut added, mut failures) = (Vec::new(), Vec::new());
        for (position, path) in (1..).zip(paths) {
            let among = if paths.len() > 1 { format!(" ({})", part_of(position, paths.len())) } else { String::new() };
            tell(format!("Reading {}{among}…", Source::at(path.clone()).title()));
            match self.importer.read(path, self.time_unit) {
                Err(Error::Trace(cause)) if paths.len() > 1 => failures.push(cause),
                read => added.push(self.library.add(&read?, &self.experiment, &self.naming, &Annotation::default())?),
            }
        }
        let new = added.iter().filter(|added| added.is_new).count();
        let mut news = format!("Added {} to {}", count_of(new, "trial"), self.experiment);
        news.extend((new < added.len()).then(|| format!("; it had {} already", count_of(added.len() - new, "run"))));
        if failures.is_empty() {
            return Ok(Outcome::Done(news, added.first().map(|added| added.id)));
        }
        let (unread, shown) = (count_of(failures.len(), "path"), &failures[..failures.len().min(SHOWN_FAILURES)]);
        Err(Error::Trace(format!("{news}, but {unread} could not be read:\n{}", shown.join("\n"))))
    }
}

fn save(library: &Library, what: &Saved, path: &Path, existing: Existing) -> Result<Outcome, Error> {
    library.catalogue()?.check_apart(path)?;
    let bytes = match what {
        &Saved::Profile(trial) => library.profile(trial)?.ok_or_else(|| "this trial has no stored profile".to_owned()),
        Saved::Figure(poster, theme) => FigureFormat::of(path)
            .map_err(str::to_owned)
            .and_then(|format| poster.encode(FIGURE_PIXELS, *theme, format).map_err(|error| error.to_string())),
    };
    let bytes = bytes.map_err(Error::Refused)?;
    match write_whole(path, existing, |out| out.write_all(&bytes)) {
        Ok(()) => Ok(Outcome::Done(format!("Saved {}", path.display()), None)),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            Ok(Outcome::Doubt("A file of this name exists".to_owned()))
        }
        Err(error) => Err(Error::Refused(format!("{}: cannot be written: {error}", path.display()))),
    }
}
