//! The dialog in which the user says what to do to the library. It stays until that is done, to show what went wrong.

mod fields;
mod picker;
mod subject;

use egui::{Label, RichText, Ui};

pub use subject::Subject;

use super::bars::status_ui;
use super::clerk::Task;
use super::command::{Command, Commands};
use super::sentence;
use crate::app::widgets::{confirm_or_cancel, modal};
use crate::engine::Cache;
use crate::library::Catalogue;
use fields::Fields;
use picker::Picker;

pub struct Form {
    subject: Subject,
    pub objection: Option<Objection>,
    picker: Option<Picker>,
    wants_focus: bool,
}

pub enum Objection {
    Failure(String),
    /// The user may insist.
    Doubt(String),
}

impl Form {
    pub fn new(subject: Subject) -> Form {
        Form { subject, objection: None, picker: None, wants_focus: true }
    }

    pub fn is_busy(&self) -> bool {
        self.picker.as_ref().is_some_and(Picker::is_busy)
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        catalogue: &Catalogue,
        cache: &Cache,
        task: Option<&Task>,
        commands: &mut Commands,
    ) {
        let modal = |id: &str| modal(egui::Id::unique(id), ui.style());
        if let Some(picker) = &mut self.picker {
            let shown = modal("library picker").show(ui.ctx(), |ui| picker.ui(ui));
            if shown.should_close() || shown.inner.is_some() {
                (self.picker, self.objection, self.wants_focus) = (None, None, true);
            }
            if let Some((typed, picked)) = self.subject.trace_path().zip(shown.inner) {
                *typed = picked.display().to_string();
            }
            return;
        }
        let shown = modal(self.subject.verb(false)).show(ui.ctx(), |ui| self.ui(ui, catalogue, cache, task, commands));
        // A stray click must not throw away notes or an import.
        if shown.should_close() && !shown.backdrop_response.clicked() {
            commands.push(Command::Cancel);
        }
    }

    fn ui(&mut self, ui: &mut Ui, catalogue: &Catalogue, cache: &Cache, task: Option<&Task>, commands: &mut Commands) {
        ui.set_width(560.0);
        let (title, about) = self.subject.heading();
        ui.add(Label::new(RichText::new(title).heading()).truncate());
        ui.add(Label::new(RichText::new(about).weak()).wrap());
        ui.add_space(4.0);
        // The first frame of a dialog only measures it.
        let mut fields = Fields::new(self.wants_focus);
        self.wants_focus &= ui.is_sizing_pass();
        ui.add_enabled_ui(task.is_none(), |ui| self.subject.ui(ui, &mut fields, catalogue));
        if fields.is_changed {
            self.objection = None;
        }
        if fields.wants_picker {
            self.picker = self.subject.trace_path().map(|typed| Picker::new(ui.ctx(), cache, typed));
        }
        let is_insisting = matches!(self.objection, Some(Objection::Doubt(_)));
        let job = self.subject.job(is_insisting);
        let (warn, error, weak) =
            (ui.visuals().warn_fg_color, ui.visuals().error_fg_color, ui.visuals().weak_text_color());
        let (message, ink) = match (&self.objection, &job) {
            (Some(Objection::Failure(cause)), _) => (sentence(cause), error),
            (Some(Objection::Doubt(doubt)), _) => (sentence(doubt), warn),
            (None, Err(lack)) => (sentence(lack), weak),
            (None, Ok(_)) => (String::new(), weak),
        };
        match task {
            Some(task) => drop(ui.horizontal(|ui| status_ui(ui, task))),
            None => drop(ui.add(Label::new(RichText::new(message).color(ink)).wrap().selectable(true))),
        }
        let button = confirm_or_cancel(ui, job.is_ok() && task.is_none(), self.subject.verb(is_insisting), about);
        if fields.wants_focus {
            button.request_focus();
        }
        if button.clicked() || fields.is_entered && button.enabled() && !is_insisting {
            commands.extend(job.ok().map(Command::Start));
            self.wants_focus = true;
        }
        self.wants_focus |= task.is_some();
    }
}
