//! The dialogs. All but the one for colours are modal.

mod colours;
mod commands;
mod export;
mod filter;
mod help;
mod hide;
mod metrics;
mod open;
mod path_field;
mod picture;
mod save;

use egui::Ui;

pub use colours::ColourDialog;
pub use open::OpenDialog;
pub use path_field::PathField;
pub use picture::PictureOptions;
pub use save::{Export, VIEW_ENDING};

use super::App;
use super::action::{Action, Actions, Dialog};
use super::commands::Situation;
use super::widgets::modal;
use crate::engine::Topic;
use export::ExportDialog;
use filter::FilterDialog;
use hide::HideDialog;
use save::SaveDialog;

pub enum Modal {
    Open(OpenDialog),
    Filter(Box<FilterDialog>),
    Hide(HideDialog),
    Metrics(metrics::MetricsDialog),
    Save(SaveDialog),
    Export(Box<ExportDialog>),
    Commands(commands::CommandList),
    Help,
}

impl Modal {
    fn ui(&mut self, ui: &mut Ui, situation: &Situation, actions: &mut Actions) {
        match (self, &situation.sight) {
            (Modal::Open(dialog), _) => dialog.ui(ui, &situation.settings.recent, actions),
            (Modal::Filter(dialog), _) => dialog.ui(ui, actions),
            (Modal::Hide(dialog), _) => dialog.ui(ui, actions),
            (Modal::Metrics(dialog), Some(sight)) => dialog.ui(ui, sight, actions),
            (Modal::Save(dialog), Some(sight)) => dialog.ui(ui, sight, actions),
            (Modal::Metrics(_) | Modal::Save(_), None) => ui.close(),
            (Modal::Export(dialog), _) => dialog.ui(ui, actions),
            (Modal::Commands(list), _) => list.ui(ui, situation, actions),
            (Modal::Help, _) => help::ui(ui),
        }
    }
}

impl App {
    pub(super) fn show_dialog(&mut self, dialog: Dialog) {
        let modal = match (dialog, &self.document) {
            (Dialog::Open, _) => Modal::Open(OpenDialog::new(self.settings.recent.first().map(|path| &**path))),
            (Dialog::OpenRemote, _) => Modal::Open(OpenDialog::for_remote(&self.settings.recent)),
            (Dialog::OpenView, _) => Modal::Open(OpenDialog::new(self.last_saved.as_deref()).for_view()),
            (Dialog::Compare, Some(document)) => {
                Modal::Open(OpenDialog::new(document.order.source.clone().into_path().as_deref()).for_comparison())
            }
            (Dialog::Commands, _) => Modal::Commands(Default::default()),
            (Dialog::Help, _) => Modal::Help,
            (Dialog::Filter, Some(document)) => Modal::Filter(Box::new(FilterDialog::new(&document.view().filter))),
            (Dialog::Hide, Some(document)) => {
                Modal::Hide(HideDialog::new(&document.view().hidden, &document.overview.groups))
            }
            (Dialog::Metrics, Some(_)) => Modal::Metrics(Default::default()),
            (Dialog::Save(export), Some(document)) => {
                Modal::Save(SaveDialog::new(export, &document.order.source, self.last_saved.as_deref()))
            }
            (Dialog::ExportRegion, Some(document)) if let Some(sight) = document.sight(&self.settings) => {
                Modal::Export(Box::new(ExportDialog::new(&sight, self.last_saved.as_deref())))
            }
            _ => return,
        };
        self.show_modal(modal);
    }

    /// A new dialog has no answers yet, even if it asks what the last one did.
    pub(super) fn show_modal(&mut self, modal: Modal) {
        [Topic::Browse, Topic::DraftLanes, Topic::DraftCandidates, Topic::Excerpt, Topic::Export]
            .into_iter()
            .for_each(|topic| self.link.forget(topic));
        self.modal = Some(modal);
    }

    pub(super) fn dialogs_ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        if let Some(dialog) = &mut self.colour_dialog {
            dialog.ui(ui, &self.settings, self.document.is_some(), actions);
        }
        let Some(mut dialog) = self.modal.take() else { return };
        let id = egui::Id::unique(std::mem::discriminant(&dialog));
        let shown = modal(id, ui.style()).show(ui.ctx(), |ui| dialog.ui(ui, &self.situation(), actions));
        // A stray click must not throw away a long export.
        let is_stray = shown.backdrop_response.clicked() && matches!(&dialog, Modal::Export(own) if own.is_writing());
        if shown.should_close() && !is_stray {
            actions.push(Action::CloseModal);
        }
        self.modal = Some(dialog);
    }
}
