//! Asks where to save a view, a picture or a table, and before it replaces a file.

use std::io;
use std::path::Path;

use egui::{Label, RichText, Ui};

use super::path_field::{PathField, Typing};
use super::picture::{PictureOptions, Preview};
use crate::app::action::{Action, Actions};
use crate::app::document::Sight;
use crate::app::widgets::confirm_or_cancel;
use crate::engine::{Request, Source};
use crate::files::Existing;
use crate::render::Theme;
use crate::render::figure::FigureFormat;

/// A file whose name ends so is taken for a view wherever a trace can be opened.
pub const VIEW_ENDING: &str = ".view.json";

#[derive(Clone, Debug, PartialEq)]
pub enum Export {
    View,
    Picture(PictureOptions),
    /// With a word for the file's name. The request is for all of its rows.
    Table(&'static str, Box<Request>),
    Metadata,
    Differences,
}

impl Export {
    pub const PICTURE: Export =
        Export::Picture(PictureOptions { size: [1600, 900], text_size: None, theme: Theme::Light });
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
    pub preview: Preview,
}

impl SaveDialog {
    pub fn new(export: Export, trace: &Source, last: Option<&Path>) -> SaveDialog {
        let ending = match &export {
            Export::View => VIEW_ENDING.to_owned(),
            Export::Picture(_) => ".png".to_owned(),
            Export::Table(word, _) => format!("-{word}.csv"),
            Export::Differences => "-differences.csv".to_owned(),
            Export::Metadata => "-metadata.csv".to_owned(),
        };
        SaveDialog {
            path: PathField::suggesting(trace, last, &ending),
            export,
            stage: Stage::Typing,
            preview: Preview::default(),
        }
    }

    pub fn fail(&mut self, error: &io::Error) {
        self.stage = match error.kind() {
            io::ErrorKind::AlreadyExists => Stage::Exists,
            io::ErrorKind::NotFound => {
                Stage::Failed("There is no such folder. Make it first, or choose another.".to_owned())
            }
            _ => Stage::Failed(format!("It cannot be written: {error}. Choose another place.")),
        };
    }

    pub fn ui(&mut self, ui: &mut Ui, sight: &Sight, actions: &mut Actions) {
        ui.set_width(if let Export::Picture(_) = self.export { 700.0 } else { 600.0 });
        let (title, about) = match self.export {
            Export::View => (
                "Save the view",
                "Scope, level, colours and marks, as a small text file that `traceloom render --view` takes too.",
            ),
            Export::Picture(_) if sight.document.berth.is_some() => {
                ("Export the picture", "What is in view of run A, exact, with axes and legend. Swap the runs for B.")
            }
            Export::Picture(_) => ("Export the picture", "What is in view, exact, with axes and legend."),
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
        if let Export::Picture(options) = &mut self.export {
            ui.horizontal(|ui| options.format_ui(ui, &mut self.path.typed));
            ui.horizontal(|ui| options.size_ui(ui));
            self.preview.ui(ui, *options);
            complaint = FigureFormat::of(&self.path.path()).err();
        }
        let (warn, error) = (ui.visuals().warn_fg_color, ui.visuals().error_fg_color);
        let (message, ink) = match (&self.stage, complaint) {
            (_, Some(_)) => ("The name must end in .png or .svg.", error),
            (Stage::Exists, _) => ("A file of this name exists. Replace it, or type another name.", warn),
            (Stage::Failed(cause), _) => (&**cause, error),
            (Stage::Saving, _) => ("Saving…", warn),
            (Stage::Typing, _) => ("", warn),
        };
        ui.add(Label::new(RichText::new(message).color(ink)).wrap());
        let can_save = complaint.is_none() && !self.path.is_empty() && !matches!(self.stage, Stage::Saving);
        let existing = if let Stage::Exists = self.stage { Existing::Replace } else { Existing::Keep };
        let (word, about) = match existing {
            Existing::Replace => ("Replace", "Write it in place of that file"),
            Existing::Keep => ("Save", "Write the file (Enter)"),
        };
        if confirm_or_cancel(ui, can_save, word, about).clicked()
            || is_entered && can_save && existing == Existing::Keep
        {
            self.stage = Stage::Saving;
            actions.push(Action::Save(self.export.clone(), self.path.path(), existing));
        }
        // The preview would overtake the figure that is being saved.
        if let (Export::Picture(options), false) = (&self.export, matches!(self.stage, Stage::Saving)) {
            Preview::ask(ui, *options, sight, actions);
        }
    }
}
