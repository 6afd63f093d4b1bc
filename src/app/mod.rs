//! The window. Panes draw the state and emit [`Action`]s, and [`App::apply`] alone changes it. All data comes from the
//! engine, so a frame never reads a file and never waits.

mod action;
mod canvas;
mod colour_dialog;
mod document;
mod filter_dialog;
mod functions_pane;
mod help;
mod keys;
mod launch;
mod link;
mod look;
mod minimap;
mod open_dialog;
mod pictures;
mod saver;
mod stack_pane;
mod status_bar;
mod toolbar;
mod update;
mod view;
mod widgets;

use std::time::Duration;

use egui::{CentralPanel, Frame, Margin, Panel, Ui};

pub use launch::launch;

use crate::cli::ScopeArgs;
use crate::engine::{Cache, Engine, Source, Urgency};
use crate::settings::{Settings, SettingsFile};
use crate::trace::TimeUnit;
use action::{Action, Actions};
use canvas::Canvas;
use document::Document;
use filter_dialog::FilterDialog;
use functions_pane::FunctionsPane;
use link::Link;
use minimap::Minimap;
use open_dialog::OpenDialog;
use stack_pane::StackPane;

/// The other side panes give way to keep this many points for the function list.
const LEAST_FUNCTION_LIST: f32 = 230.0;

pub struct App {
    link: Link,
    settings: Settings,
    saver: saver::Saver,
    settings_failure: Option<String>,
    /// Whether a field had the keyboard at the end of the last frame. Escape takes it away before this one begins.
    was_typing: bool,
    opening: Option<Opening>,
    document: Option<Document>,
    panes: Panes,
    modal: Option<Modal>,
    colour_dialog: Option<colour_dialog::ColourDialog>,
}

/// A trace that is being loaded. The one before it stays until it has something to show.
struct Opening {
    source: Source,
    scope: ScopeArgs,
    /// Done and expected.
    bytes: (u64, u64),
    is_shown: bool,
}

/// Each holds its last answers about the document, and so they start afresh with it.
#[derive(Default)]
struct Panes {
    canvas: Canvas,
    minimap: Minimap,
    functions: FunctionsPane,
    stack: StackPane,
}

enum Modal {
    Open(OpenDialog),
    Filter(Box<FilterDialog>),
    Help,
}

impl App {
    /// Without a `settings_file`, settings last as long as the window.
    pub fn new(
        context: &egui::Context,
        source: Source,
        time_unit: Option<TimeUnit>,
        scope: ScopeArgs,
        cache: Cache,
        settings_file: Option<SettingsFile>,
    ) -> App {
        let loaded = settings_file.as_ref().map_or(Ok(Settings::default()), SettingsFile::load);
        let (for_engine, for_saver) = (context.clone(), context.clone());
        let wake = move |urgency| match urgency {
            Urgency::Now => for_engine.request_repaint(),
            Urgency::Soon => for_engine.request_repaint_after(Duration::from_millis(120)),
        };
        let mut app = App {
            link: Link::new(Engine::new(cache, wake).giving_way()),
            saver: saver::Saver::new(settings_file, move || for_saver.request_repaint()),
            settings_failure: loaded.as_ref().err().map(ToString::to_string),
            was_typing: false,
            settings: loaded.unwrap_or_default(),
            opening: None,
            document: None,
            panes: Panes::default(),
            modal: None,
            colour_dialog: None,
        };
        look::install(context, app.settings.theme);
        app.open(source, time_unit, scope);
        app
    }

    /// Whether the engine still owes an answer.
    pub fn is_busy(&self) -> bool {
        self.link.is_busy()
    }

    /// One frame.
    pub fn ui(&mut self, ui: &mut Ui) {
        self.receive(ui.ctx());
        let mut actions = Actions::default();
        let dropped = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        actions.extend(dropped.map(|path| Action::Open(Source::Path(path))));
        if self.modal.is_none() && !self.was_typing {
            keys::read(ui, &mut actions);
        }
        self.apply_all(ui.ctx(), &mut actions);
        self.panels_ui(ui, &mut actions);
        self.dialogs_ui(ui, &mut actions);
        self.was_typing = ui.text_edit_focused();
        self.apply_all(ui.ctx(), &mut actions);
    }

    fn panels_ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let (document, panes, settings) = (self.document.as_ref(), &mut self.panes, &self.settings);
        let sight = document.and_then(|document| document.sight(settings));
        let bar = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(10, 5));
        Panel::top("toolbar").frame(bar).show(ui, |ui| toolbar::ui(ui, document, settings, actions));
        let status = status_bar::Status {
            sight: sight.as_ref(),
            is_exact: sight.as_ref().is_some_and(|sight| panes.canvas.is_exact(sight)),
            warnings: document.into_iter().flat_map(Document::warnings).chain(&self.settings_failure).collect(),
            opening: self.opening.as_ref(),
        };
        Panel::bottom("status").frame(bar).show(ui, |ui| status_bar::ui(ui, &status, actions));
        actions.extend(document.into_iter().flat_map(Document::lane_requests));

        let Some(sight) = &sight else {
            CentralPanel::default().show(ui, |ui| placeholder_ui(ui, document, self.opening.as_ref(), actions));
            return;
        };
        let side = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(10, 8));
        let (widest, height) = ((ui.available_width() * 0.4).max(220.0), ui.available_height());
        Panel::right("side").frame(side.inner_margin(0)).default_size(360.0).size_range(220.0..=widest).show(
            ui,
            |ui| {
                let minimap = Panel::bottom("minimap").frame(side).resizable(true).default_size(height * 0.25);
                minimap
                    .size_range(60.0..=(height * 0.28).max(60.0))
                    .show(ui, |ui| panes.minimap.ui(ui, sight, status.is_exact, actions));
                let stack = Panel::bottom("stack").frame(side).resizable(true).default_size(height * 0.28);
                stack
                    .size_range(60.0..=(ui.available_height() - LEAST_FUNCTION_LIST).max(60.0))
                    .show(ui, |ui| panes.stack.ui(ui, sight, actions));
                CentralPanel::default()
                    .frame(side)
                    .show(ui, |ui| panes.functions.ui(ui, sight, status.is_exact, actions));
            },
        );
        let around_canvas = side.inner_margin(Margin { left: 0, right: 8, top: 2, bottom: 6 });
        CentralPanel::default().frame(around_canvas).show(ui, |ui| panes.canvas.ui(ui, sight, actions));
    }

    fn dialogs_ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        if let Some(dialog) = &mut self.colour_dialog {
            dialog.ui(ui, &self.settings, self.document.is_some(), actions);
        }
        let Some(modal) = &mut self.modal else { return };
        let frame = Frame::window(ui.style()).inner_margin(18);
        let id = egui::Id::unique(std::mem::discriminant(modal));
        let shown = egui::Modal::new(id).frame(frame).show(ui.ctx(), |ui| match modal {
            Modal::Open(dialog) => dialog.ui(ui, &self.settings.recent, actions),
            Modal::Filter(dialog) => dialog.ui(ui, actions),
            Modal::Help => help::ui(ui),
        });
        if shown.should_close() {
            actions.push(Action::CloseModal);
        }
    }
}

/// In place of the canvas, while there are no lanes.
fn placeholder_ui(ui: &mut Ui, document: Option<&Document>, opening: Option<&Opening>, actions: &mut Actions) {
    ui.vertical_centered(|ui| {
        ui.add_space(ui.available_height() * 0.38);
        if let Some(opening) = opening {
            ui.heading(format!("Opening {}…", opening.source.title()));
            return;
        }
        match document {
            Some(document) if document.all.as_ref().is_none_or(|all| !all.lanes.is_empty()) => return,
            Some(document) => ui.heading(format!("{}: {}", document.title, document.overview.why_empty())),
            None => ui.heading("Open a trace, or drop its folder here"),
        };
        ui.add_space(10.0);
        if ui.button("Open a trace…").clicked() {
            actions.push(Action::ShowOpen);
        }
    });
}
