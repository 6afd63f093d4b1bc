//! All trials of a library at one moment, and finding among them what the user has named.

use super::{Error, Experiment, Name, Trial, TrialId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalogue {
    /// By application and experiment, and then the fewest ranks first.
    pub trials: Vec<Trial>,
}

/// Something at one of the library's three levels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Application(Name),
    Experiment(Experiment),
    Trial(TrialId),
}

impl Entry {
    pub fn holds(&self, trial: &Trial) -> bool {
        match self {
            Entry::Application(name) => trial.experiment.application == *name,
            Entry::Experiment(experiment) => trial.experiment == *experiment,
            Entry::Trial(id) => trial.id == *id,
        }
    }
}

impl Catalogue {
    /// Refuses a `path` to write to that is a trial's trace, or in its folder.
    pub fn check_apart(&self, path: &std::path::Path) -> Result<(), Error> {
        let destination = crate::files::resolved(path).unwrap_or_default();
        let Some(owner) = self.trials.iter().find(|own| destination.starts_with(&own.trace.path)) else {
            return Ok(());
        };
        let (path, trial) = (path.display(), owner.id);
        Err(Error::Refused(format!(
            "{path}: that is the trace of trial {trial}, or in its folder; choose another place"
        )))
    }

    pub fn get(&self, id: TrialId) -> Option<&Trial> {
        self.trials.iter().find(|trial| trial.id == id)
    }

    pub fn within<'a>(&'a self, entry: &Entry) -> impl Iterator<Item = &'a Trial> {
        self.trials.iter().filter(|trial| entry.holds(trial))
    }

    /// The trials of each.
    pub fn experiments(&self) -> impl Iterator<Item = &[Trial]> {
        self.trials.chunk_by(|a, b| a.experiment == b.experiment)
    }

    /// By a trial's id, by a path from the application down, or else by the end of such a path if only one ends so.
    pub fn entry(&self, reference: &str) -> Result<Entry, Error> {
        let by_id = reference.parse().ok().map(TrialId).filter(|&id| self.get(id).is_some());
        match by_id {
            Some(id) => Ok(Entry::Trial(id)),
            None => self.find(reference, &[1, 2, 3], "application, experiment or trial"),
        }
    }

    pub fn trial(&self, reference: &str) -> Result<&Trial, Error> {
        let entry = match self.entry(reference) {
            Ok(entry @ Entry::Trial(_)) => entry,
            _ => self.find(reference, &[3], "trial")?,
        };
        self.within(&entry).next().ok_or_else(|| unknown("trial", reference))
    }

    /// An application stands for its experiment, if it has only one.
    pub fn experiment(&self, reference: &str) -> Result<&Experiment, Error> {
        let entry = self.find(reference, &[1, 2], "experiment")?;
        let own: Vec<&[Trial]> = self.experiments().filter(|trials| entry.holds(&trials[0])).collect();
        match own[..] {
            [only] => Ok(&only[0].experiment),
            _ => Err(ambiguous(reference, own.iter().map(|trials| trials[0].experiment.to_string()).collect())),
        }
    }

    /// Among the entries whose paths have one of these `lengths`.
    fn find(&self, reference: &str, lengths: &[usize], kind: &str) -> Result<Entry, Error> {
        let wanted: Vec<&str> = reference.trim_end_matches('/').split('/').map(str::trim).collect();
        let mut found = Vec::new();
        for trial in &self.trials {
            let path = [&trial.experiment.application, &trial.experiment.name, &trial.name].map(Name::as_str);
            for &length in lengths.iter().filter(|&&length| path[..length].ends_with(&wanted)) {
                let entry = match length {
                    1 => Entry::Application(trial.experiment.application.clone()),
                    2 => Entry::Experiment(trial.experiment.clone()),
                    _ => Entry::Trial(trial.id),
                };
                if length == wanted.len() {
                    return Ok(entry);
                }
                found.push((path[..length].join("/"), entry));
            }
        }
        found.sort_by(|a, b| a.0.cmp(&b.0));
        found.dedup();
        match &found[..] {
            [] => Err(unknown(kind, reference)),
            [(_, only)] => Ok(only.clone()),
            _ => Err(ambiguous(reference, found.into_iter().map(|(path, _)| path).collect())),
        }
    }
}

fn unknown(kind: &str, reference: &str) -> Error {
    Error::Unknown(format!("the library has no {kind} `{reference}`"))
}

fn ambiguous(reference: &str, paths: Vec<String>) -> Error {
    const SHOWN: usize = 5;
    let more = if paths.len() > SHOWN { format!(" or {} more", paths.len() - SHOWN) } else { String::new() };
    Error::Refused(format!(
        "`{reference}` could be `{}`{more}; say which",
        paths[..paths.len().min(SHOWN)].join("`, `")
    ))
}
