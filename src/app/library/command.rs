//! What the parts of the page ask for. Only `update.rs` changes the page.

use std::sync::Arc;

use super::Wish;
use super::form::Subject;
use super::job::Job;
use crate::library::{Entry, Trial};

pub enum Command {
    Wish(Wish),
    Start(Job),
    Cancel,
    Ask(Subject),
    /// `None` is all trials.
    ShowShelf(Option<Entry>),
    Refresh,
}

pub type Commands = Vec<Command>;

impl Command {
    pub fn open(trial: &Trial) -> Command {
        Command::Start(Job::Open(Arc::new(trial.clone())))
    }
}

/// What can be done with one trial, but for opening it.
pub fn trial_buttons(ui: &mut egui::Ui, trial: &Trial, commands: &mut Commands) {
    type Question = fn(&Trial) -> Subject;
    let questions: [(&str, &str, Question); 6] = [
        ("Rename…", "F2", Subject::rename_trial),
        ("Move…", "To another experiment", |trial| Subject::move_trials(&[trial])),
        ("Notes…", "Your own notes and fields", Subject::annotate),
        ("Relink…", "Say where the trace is now", Subject::relink),
        ("Save profile…", "The stored profile, as a TAU .ppk file", Subject::save_profile),
        ("Remove…", "From the library. The trace is not touched", |trial| Subject::remove(&[trial])),
    ];
    for (label, about, question) in questions {
        if ui.button(label).on_hover_text(about).clicked() {
            commands.push(Command::Ask(question(trial)));
        }
    }
}
