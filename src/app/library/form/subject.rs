//! The forms: what each asks, and the job that comes of it.

use std::sync::Arc;

use egui::{Label, Ui};

use super::fields::{Destination, Fields, Prompt};
use crate::app::dialogs::{PathField, PictureOptions};
use crate::app::library::job::{Job, Saved};
use crate::engine::{Order, Source};
use crate::files::{Existing, typed_path};
use crate::library::{Annotation, Catalogue, Entry, Experiment, Trial, TrialId};
use crate::render::figure::FigureFormat;
use crate::render::poster::Poster;
use crate::render::{Theme, count_of};
use crate::trace::TimeUnit;

const LISTED_TRIALS: usize = 8;
const NAME: Prompt = Prompt { label: "Name", hint: "", about: "What the library calls it" };

pub enum Subject {
    Add { path: String, time_unit: Option<TimeUnit>, to: Destination, name: String },
    Rename { entry: Entry, name: String },
    Move { trials: Vec<TrialId>, to: Destination },
    Annotate { trial: Arc<Trial>, notes: String, fields: Vec<(String, String)> },
    Relink { trial: Arc<Trial>, path: String },
    Remove { trials: Vec<TrialId>, addresses: Vec<String> },
    Save { what: Saved, path: String },
}

fn ids(trials: &[&Trial]) -> Vec<TrialId> {
    trials.iter().map(|trial| trial.id).collect()
}

/// In a folder that is not the trace's own.
fn suggested_path(trial: &Trial, name: &str) -> String {
    let name = name.replace(|c: char| !c.is_alphanumeric() && !"._".contains(c), "-");
    let beside = PathField::suggesting(&Source::at(trial.trace.path.clone()), None, "-").path();
    beside.with_file_name(name).display().to_string()
}

impl Subject {
    pub fn add(trace: Option<&Order>, to: &Experiment) -> Subject {
        let path = trace.and_then(|order| order.source.clone().into_path());
        let path = path.map(|path| crate::engine::absolute(&path).display().to_string());
        let time_unit = trace.and_then(|order| order.time_unit);
        Subject::Add { path: path.unwrap_or_default(), time_unit, to: Destination::new(to), name: String::new() }
    }

    pub fn rename_trial(trial: &Trial) -> Subject {
        Subject::Rename { entry: Entry::Trial(trial.id), name: trial.name.to_string() }
    }

    pub fn move_trials(trials: &[&Trial]) -> Subject {
        let from = trials.first().map(|trial| trial.experiment.clone()).unwrap_or_default();
        Subject::Move { trials: ids(trials), to: Destination::new(&from) }
    }

    pub fn annotate(trial: &Trial) -> Subject {
        let (notes, fields) = (trial.notes.clone(), Vec::from_iter(trial.fields.clone()));
        Subject::Annotate { trial: Arc::new(trial.clone()), notes, fields }
    }

    pub fn relink(trial: &Trial) -> Subject {
        Subject::Relink { trial: Arc::new(trial.clone()), path: trial.trace.path.display().to_string() }
    }

    pub fn remove(trials: &[&Trial]) -> Subject {
        Subject::Remove { trials: ids(trials), addresses: trials.iter().map(|trial| trial.address()).collect() }
    }

    pub fn save_profile(trial: &Trial) -> Subject {
        let name = format!("{}-{}.ppk", trial.experiment, trial.name.as_str().trim_end_matches(".ppk"));
        Subject::Save { what: Saved::Profile(trial.id), path: suggested_path(trial, &name) }
    }

    /// `trial` is any of those plotted.
    pub fn save_figure(poster: Poster, trial: &Trial) -> Subject {
        let path = suggested_path(trial, &format!("{}.png", trial.experiment));
        Subject::Save { what: Saved::Figure(Arc::new(poster), Theme::Light), path }
    }

    pub(super) fn trace_path(&mut self) -> Option<&mut String> {
        if let Subject::Add { path, .. } | Subject::Relink { path, .. } = self { Some(path) } else { None }
    }

    pub(super) fn heading(&self) -> (String, &'static str) {
        match self {
            Subject::Add { .. } => (
                "Add to the library".to_owned(),
                "The trace stays where it is. Its profile is stored, so that the trial can be compared when it is gone.",
            ),
            Subject::Rename { entry, .. } => {
                let kind = match entry {
                    Entry::Application(_) => "application",
                    Entry::Experiment(_) => "experiment",
                    Entry::Trial(_) => "trial",
                };
                (format!("Rename the {kind}"), "Only in the library: no file is renamed.")
            }
            Subject::Move { trials, .. } => {
                (format!("Move {}", count_of(trials.len(), "trial")), "A name that is new makes a new experiment.")
            }
            Subject::Annotate { trial, .. } => (
                format!("Notes and fields of {}", trial.name),
                "Both can be searched, a field as compiler=gcc. Emptying a field removes it.",
            ),
            Subject::Relink { trial, .. } => (
                format!("Relink {}", trial.name),
                "Where is the trace now? It is read, to see that it is the same run.",
            ),
            Subject::Remove { trials, .. } => (
                format!("Remove {}?", count_of(trials.len(), "trial")),
                "Notes, fields and stored profiles are lost for good. No trace is touched.",
            ),
            Subject::Save { what: Saved::Profile(_), .. } => {
                ("Save the profile".to_owned(), "Of every thread, in TAU's packed format.")
            }
            Subject::Save { what: Saved::Figure(..), .. } => (
                "Export the figure".to_owned(),
                "All three plots, of the whole run and of the chosen functions, as PNG or SVG.",
            ),
        }
    }

    pub(super) fn verb(&self, is_insisting: bool) -> &'static str {
        match self {
            Subject::Add { .. } => "Add",
            Subject::Rename { .. } => "Rename",
            Subject::Move { .. } => "Move",
            Subject::Annotate { .. } => "Keep",
            Subject::Relink { .. } if is_insisting => "Link it all the same",
            Subject::Relink { .. } => "Relink",
            Subject::Remove { .. } => "Remove",
            Subject::Save { .. } if is_insisting => "Replace",
            Subject::Save { .. } => "Save",
        }
    }

    pub(super) fn ui(&mut self, ui: &mut Ui, form: &mut Fields, catalogue: &Catalogue) {
        match self {
            Subject::Add { path, to, name, .. } => {
                // A trace that is open has only its place to be chosen.
                let wants_focus = !path.is_empty() && std::mem::take(&mut form.wants_focus);
                form.trace(ui, path, "a folder or a file; runs/np-* adds a series");
                form.wants_focus |= wants_focus;
                form.destination(ui, to, catalogue);
                form.text(ui, Prompt { hint: "that of its folder or file", ..NAME }, name);
            }
            Subject::Rename { name, .. } => form.text(ui, NAME, name),
            Subject::Move { to, .. } => form.destination(ui, to, catalogue),
            Subject::Annotate { notes, fields, .. } => {
                form.notes(ui, notes);
                form.pairs(ui, fields);
            }
            Subject::Relink { path, .. } => form.trace(ui, path, ""),
            Subject::Remove { addresses, .. } => {
                for address in addresses.iter().take(LISTED_TRIALS) {
                    ui.add(Label::new(address).truncate());
                }
                if addresses.len() > LISTED_TRIALS {
                    ui.weak(format!("and {} more", addresses.len() - LISTED_TRIALS));
                }
            }
            Subject::Save { what, path } => {
                form.text(ui, Prompt { label: "File", hint: "", about: "Where to write it" }, path);
                if let Saved::Figure(_, theme) = what {
                    ui.horizontal(|ui| PictureOptions::theme_ui(ui, theme));
                }
            }
        }
    }

    /// Or what is still wanting.
    pub(super) fn job(&self, is_insisting: bool) -> Result<Job, &'static str> {
        let path_of = |typed: &str| if typed.trim().is_empty() { Err("") } else { Ok(typed_path(typed)) };
        Ok(match self {
            Subject::Add { path, time_unit, to, name } => Job::Add {
                experiment: to.parse()?,
                name: Some(name).filter(|name| !name.trim().is_empty()).map(|name| name.parse()).transpose()?,
                pattern: path_of(path)?,
                time_unit: *time_unit,
            },
            Subject::Rename { entry, name } => Job::Rename(entry.clone(), name.parse()?),
            Subject::Move { trials, to } => Job::Move(trials.clone(), to.parse()?),
            Subject::Annotate { trial, notes, fields } => Job::Annotate(trial.id, changes(trial, notes, fields)?),
            Subject::Relink { trial, path } => {
                Job::Relink { trial: trial.clone(), path: path_of(path)?, is_forced: is_insisting }
            }
            Subject::Remove { trials, .. } => Job::Remove(trials.clone()),
            Subject::Save { what, path } => {
                let (path, existing) = (path_of(path)?, if is_insisting { Existing::Replace } else { Existing::Keep });
                if let Saved::Figure(..) = what {
                    FigureFormat::of(&path)?;
                }
                Job::Save { what: what.clone(), path, existing }
            }
        })
    }
}

/// Only what differs from `trial`, so that what another program has written meanwhile stays.
fn changes(trial: &Trial, notes: &str, typed: &[(String, String)]) -> Result<Annotation, &'static str> {
    let typed = typed.iter().map(|(name, value)| (name.trim(), value.trim())).filter(|(_, value)| !value.is_empty());
    let typed: Vec<(&str, &str)> = typed.collect();
    for (position, (name, _)) in typed.iter().enumerate() {
        if name.is_empty() || name.contains('=') {
            return Err("a field needs a name, without `=`");
        } else if typed[..position].iter().any(|(earlier, _)| earlier == name) {
            return Err("two fields have the same name");
        }
    }
    let removed = trial.fields.keys().filter(|old| typed.iter().all(|(name, _)| name != old));
    let set = typed.iter().filter(|(name, value)| trial.fields.get(*name).is_none_or(|old| old != value));
    let fields = removed.map(|name| (name.as_str(), "")).chain(set.copied());
    Ok(Annotation {
        notes: (notes != trial.notes).then(|| notes.trim_end().to_owned()),
        fields: fields.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
    })
}
