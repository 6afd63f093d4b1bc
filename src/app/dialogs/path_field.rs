//! The field for the path that something is to be written to.

use std::path::{Path, PathBuf};

use egui::{TextEdit, Ui};

use crate::app::widgets::is_entered;
use crate::engine::Source;
use crate::files::typed_path;

pub struct PathField {
    pub typed: String,
    /// What it said in the last frame.
    shown: String,
    wants_focus: bool,
}

pub struct Typing {
    /// Leave to replace one file is no leave to replace another.
    pub is_changed: bool,
    pub is_entered: bool,
}

impl PathField {
    /// In the folder of the `last` file that was saved, or the current one, but never in the trace's own.
    pub fn suggesting(trace: &Source, last: Option<&Path>, ending: &str) -> PathField {
        let trace_path = trace.clone().into_path().map(|path| crate::engine::absolute(&path));
        let is_apart = |folder: &PathBuf| {
            let is_file_in_it = |trace: &PathBuf| trace.extension().is_some() && trace.parent() == Some(folder);
            trace_path.as_ref().is_none_or(|trace| !folder.starts_with(trace) && !is_file_in_it(trace))
        };
        let last = last.and_then(|last| Some(std::path::absolute(last).ok()?.parent()?.to_owned()));
        let usual = [last, std::env::current_dir().ok(), std::env::home_dir()];
        let folder = usual.into_iter().flatten().find(is_apart).unwrap_or_else(std::env::temp_dir);
        let stem = trace.title().replace(": ", "-").replace(|c: char| !c.is_alphanumeric() && !"._".contains(c), "-");
        let typed = folder.join(stem + ending).display().to_string();
        PathField { shown: typed.clone(), typed, wants_focus: true }
    }

    pub fn path(&self) -> PathBuf {
        typed_path(&self.typed)
    }

    pub fn is_empty(&self) -> bool {
        self.typed.trim().is_empty()
    }

    pub fn ui(&mut self, ui: &mut Ui, label: &str) -> Typing {
        let field = ui.horizontal(|ui| {
            let label = ui.label(label);
            let field = ui.add(TextEdit::singleline(&mut self.typed).desired_width(f32::INFINITY));
            field.labelled_by(label.id).on_hover_text("Where to write it. Nothing is replaced without asking")
        });
        if std::mem::take(&mut self.wants_focus) {
            field.inner.request_focus();
        }
        let is_changed = std::mem::replace(&mut self.shown, self.typed.clone()) != self.typed;
        Typing { is_changed, is_entered: is_entered(&field.inner) }
    }
}
