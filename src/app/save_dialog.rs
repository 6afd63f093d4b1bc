//! Asks where to save a view, a picture or a table, and before it replaces a file.

use std::io;
use std::path::{Path, PathBuf};

use egui::{Align, DragValue, Label, Layout, RichText, TextEdit, Ui};

use super::action::{Action, Actions};
use super::widgets::{is_entered, primary_button};
use crate::engine::{Request, Source};
use crate::files::{Existing, typed_path};
use crate::render::Theme;
use crate::render::figure::{FigureFormat, LEAST_SIZE};
use crate::render::raster::MAX_SIDE;

/// A file whose name ends so is taken for a view wherever a trace can be opened.
pub const VIEW_ENDING: &str = ".view.json";

#[derive(Clone, Debug, PartialEq)]
pub enum Export {
    View,
    Picture {
        size: [usize; 2],
        theme: Theme,
    },
    /// With a word for the file's name. The request is for all of its rows.
    Table(&'static str, Box<Request>),
    Metadata,
    Differences,
}

impl Export {
    pub const PICTURE: Export = Export::Picture { size: [1600, 900], theme: Theme::Light };
}

enum Stage {
    Typing,
    Saving,
    Exists,
    Failed(String),
}

pub struct SaveDialog {
    export: Export,
    path: PathField,
    stage: Stage,
}

impl SaveDialog {
    pub fn new(export: Export, trace: &Source, last: Option<&Path>) -> SaveDialog {
        let ending = match &export {
            Export::View => VIEW_ENDING.to_owned(),
            Export::Picture { .. } => ".png".to_owned(),
            Export::Table(word, _) => format!("-{word}.csv"),
            Export::Differences => "-differences.csv".to_owned(),
            Export::Metadata => "-metadata.csv".to_owned(),
        };
        SaveDialog { path: PathField::suggesting(trace, last, &ending), export, stage: Stage::Typing }
    }

    pub fn fail(&mut self, error: &io::Error) {
        self.stage = match error.kind() {
            io::ErrorKind::AlreadyExists => Stage::Exists,
            io::ErrorKind::NotFound => Stage::Failed("There is no such folder.".to_owned()),
            _ => Stage::Failed(format!("It cannot be written: {error}")),
        };
    }

    pub fn ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        ui.set_width(600.0);
        let (title, about) = match self.export {
            Export::View => (
                "Save the view",
                "Scope, level, colours and marks, as a small text file that `traceloom render --view` takes too.",
            ),
            Export::Picture { .. } => ("Export the picture", "What is in view, exact, with axes and legend."),
            Export::Table(..) | Export::Metadata | Export::Differences => {
                ("Export the table", "All of its rows, with exact numbers, as CSV.")
            }
        };
        ui.heading(title);
        ui.weak(about);
        let Typing { is_changed, is_entered } = self.path.ui(ui, "File");
        if is_changed {
            self.stage = Stage::Typing;
        }
        let mut complaint = None;
        if let Export::Picture { size, theme } = &mut self.export {
            ui.horizontal(|ui| picture_ui(ui, &mut self.path.typed, size, theme));
            complaint = FigureFormat::of(&self.path.path()).err();
        }
        let (warn, error) = (ui.visuals().warn_fg_color, ui.visuals().error_fg_color);
        let (message, ink) = match (&self.stage, complaint) {
            (_, Some(_)) => ("The name must end in .png or .svg.", error),
            (Stage::Exists, _) => ("A file of this name exists.", warn),
            (Stage::Failed(cause), _) => (&**cause, error),
            (Stage::Saving, _) => ("Saving…", warn),
            (Stage::Typing, _) => ("", warn),
        };
        ui.add(Label::new(RichText::new(message).color(ink)).wrap());
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            let can_save = complaint.is_none() && !self.path.is_empty() && !matches!(self.stage, Stage::Saving);
            let (word, existing) =
                if let Stage::Exists = self.stage { ("Replace", Existing::Replace) } else { ("Save", Existing::Keep) };
            if primary_button(ui, can_save, word).clicked() || is_entered && can_save && existing == Existing::Keep {
                self.stage = Stage::Saving;
                actions.push(Action::Save(self.export.clone(), self.path.path(), existing));
            }
            if ui.button("Cancel").clicked() {
                ui.close();
            }
        });
    }
}

/// Where something is to be written.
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
            ui.add(TextEdit::singleline(&mut self.typed).desired_width(f32::INFINITY)).labelled_by(label.id)
        });
        if std::mem::take(&mut self.wants_focus) {
            field.inner.request_focus();
        }
        let is_changed = std::mem::replace(&mut self.shown, self.typed.clone()) != self.typed;
        Typing { is_changed, is_entered: is_entered(&field.inner) }
    }
}

fn picture_ui(ui: &mut Ui, typed: &mut String, size: &mut [usize; 2], theme: &mut Theme) {
    let path = typed_path(typed);
    for (format, name) in [(FigureFormat::Png, "PNG"), (FigureFormat::Svg, "SVG")] {
        if ui.radio(FigureFormat::of(&path) == Ok(format), name).clicked() {
            *typed = path.with_extension(name.to_lowercase()).display().to_string();
        }
    }
    ui.separator();
    for ((side, least), name) in size.iter_mut().zip(LEAST_SIZE).zip(["Width", "Height"]) {
        let label = ui.label(name);
        ui.add(DragValue::new(side).range(least..=MAX_SIDE).speed(10)).labelled_by(label.id);
    }
    ui.separator();
    ui.radio_value(theme, Theme::Light, "On white");
    ui.radio_value(theme, Theme::Dark, "On dark");
}
