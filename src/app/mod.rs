//! The window. Panes draw the state and emit [`Action`]s, and [`App::apply`] alone changes it. All data comes from the
//! engine, so a frame never reads a file and never waits.

mod action;
mod arguments_pane;
mod canvas;
mod colour_dialog;
mod commands;
mod compare;
mod details;
mod document;
mod errands;
mod export_dialog;
mod exporting;
mod filter_dialog;
mod function_menu;
mod functions_pane;
mod help;
mod hide_dialog;
mod keys;
mod launch;
mod library;
mod link;
mod look;
mod menus;
mod metrics_dialog;
mod minimap;
mod open_dialog;
mod pictures;
mod remote;
mod save_dialog;
mod saver;
mod search_bar;
mod stack_pane;
mod status_bar;
mod toolbar;
mod update;
mod widgets;

use std::path::PathBuf;

use egui::{CentralPanel, Frame, Margin, Panel, Ui};

pub use launch::launch;
pub use remote::SshQuestions;

use crate::engine::{Cache, Source, Topic};
use crate::files::Existing;
use crate::saved_view::SavedView;
use crate::settings::{Settings, SettingsFile};
use action::{Action, Actions, Dialog};
use canvas::{Canvas, Hover};
use compare::{Rival, Versus};
use details::{Details, Tab};
use document::{Document, Sight};
use filter_dialog::FilterDialog;
use functions_pane::FunctionsPane;
use library::LibraryPage;
use link::Link;
use minimap::Minimap;
use open_dialog::OpenDialog;
use stack_pane::StackPane;

/// The other side panes give way to keep this many points for the function list.
const LEAST_FUNCTION_LIST: f32 = 230.0;
/// Work on these stops as soon as no pane asks for it.
const WHILE_VISIBLE: [Topic; 9] = [
    Topic::Compared,
    Topic::Pinned,
    Topic::Unfolded,
    Topic::Overlay,
    Topic::Path,
    Topic::Findings,
    Topic::Search,
    Topic::Detail,
    Topic::Aside,
];

/// What the window shows first.
pub enum Start {
    /// Its trace, or the sample.
    View(Box<SavedView>),
    Library,
}

pub struct App {
    library: LibraryPage,
    shows_library: bool,
    link: Link,
    cache: Cache,
    /// The run that the document is compared with.
    rival: Option<Rival>,
    settings: Settings,
    saver: saver::Saver,
    settings_failure: Option<String>,
    errands: errands::Errands,
    /// Where the export goes that the engine is making.
    saving: Option<(PathBuf, Existing)>,
    last_saved: Option<PathBuf>,
    /// For the status bar, until the next step.
    news: Option<String>,
    /// The pane under the canvas. It stays from one trace to the next.
    tab: Option<Tab>,
    /// Whether a field had the keyboard at the end of the last frame. Escape takes it away before this one begins.
    was_typing: bool,
    opening: Option<Opening>,
    interruption: Option<Interruption>,
    /// Why a machine that has an open trace no longer answers. What is on screen stays.
    disconnection: Option<String>,
    pub ssh_questions: Option<SshQuestions>,
    document: Option<Document>,
    panes: Panes,
    modal: Option<Modal>,
    colour_dialog: Option<colour_dialog::ColourDialog>,
}

/// A trace that is being loaded. The one before it stays until it has something to show.
struct Opening {
    source: Source,
    view: SavedView,
    /// Done and expected.
    bytes: (u64, u64),
    is_shown: bool,
    /// If it is a trial of the library.
    trial: Option<library::Run>,
}

/// Why a trace had to be closed, and where the user was in it.
struct Interruption {
    cause: String,
    view: SavedView,
}

/// Each holds its last answers about the document, and so they start afresh with it.
#[derive(Default)]
struct Panes {
    canvas: Canvas,
    minimap: Minimap,
    functions: FunctionsPane,
    stack: StackPane,
    details: Details,
    search: search_bar::SearchBar,
    hover: Hover,
}

enum Modal {
    Open(OpenDialog),
    Filter(Box<FilterDialog>),
    Hide(hide_dialog::HideDialog),
    Metrics(metrics_dialog::MetricsDialog),
    Save(save_dialog::SaveDialog),
    Export(Box<export_dialog::ExportDialog>),
    Commands(commands::CommandList),
    Help,
}

impl App {
    /// Opens the view's trace, or the sample. Without a `settings_file`, settings last as long as the window.
    pub fn new(context: &egui::Context, view: SavedView, cache: Cache, settings_file: Option<SettingsFile>) -> App {
        App::starting(context, Start::View(Box::new(view)), cache, settings_file, None)
    }

    pub fn starting(
        context: &egui::Context,
        start: Start,
        cache: Cache,
        settings_file: Option<SettingsFile>,
        library: Option<PathBuf>,
    ) -> App {
        let loaded = settings_file.as_ref().map_or(Ok(Settings::default()), SettingsFile::load);
        let for_saver = context.clone();
        let mut app = App {
            library: LibraryPage::new(context, library, cache.clone()),
            shows_library: false,
            link: Link::start(context, cache.clone()),
            cache,
            rival: None,
            saver: saver::Saver::new(settings_file, move || for_saver.request_repaint()),
            settings_failure: loaded.as_ref().err().map(ToString::to_string),
            errands: errands::Errands::new(context),
            saving: None,
            last_saved: None,
            news: None,
            tab: None,
            was_typing: false,
            settings: loaded.unwrap_or_default(),
            opening: None,
            interruption: None,
            disconnection: None,
            ssh_questions: None,
            document: None,
            panes: Panes::default(),
            modal: None,
            colour_dialog: None,
        };
        look::install(context, app.settings.theme);
        match start {
            Start::View(view) => app.open(*view),
            Start::Library => app.apply(context, Action::ShowLibrary),
        }
        app
    }

    /// Whether the engine still owes an answer, or a file is still being read or written.
    pub fn is_busy(&self) -> bool {
        self.link.is_busy() && !self.ssh_questions.as_ref().is_some_and(SshQuestions::waits_for_the_user)
            || self.errands.is_busy()
            || self.library.is_busy()
            || self.rival.as_ref().is_some_and(|rival| rival.link.is_busy())
    }

    /// One frame.
    pub fn ui(&mut self, ui: &mut Ui) {
        self.receive(ui.ctx());
        let mut actions = Actions::default();
        let dropped = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        actions.extend(dropped.map(|path| Action::Open(Source::at(path))));
        let is_asking = self.ssh_questions.as_mut().is_some_and(SshQuestions::is_asking);
        if self.modal.is_none() && !is_asking {
            keys::read(ui, self.was_typing, self.shows_library, &mut actions);
        }
        self.apply_all(ui.ctx(), &mut actions);
        self.panels_ui(ui, &mut actions);
        match &mut self.ssh_questions {
            Some(questions) if is_asking => questions.ui(ui.ctx()),
            _ => self.dialogs_ui(ui, &mut actions),
        }
        let is_asked =
            |topic: &Topic| actions.iter().any(|action| matches!(action, Action::Ask(asked, _) if asked == topic));
        let unwanted: Vec<Action> =
            WHILE_VISIBLE.into_iter().filter(|topic| !is_asked(topic)).map(Action::Withdraw).collect();
        actions.extend(unwanted);
        self.withdraw_from_rival(&actions);
        if let Some(job) = self.panes.details.differences.job() {
            self.errands.start(|| errands::Outcome::Compared(Box::new(job())));
        }
        self.was_typing = ui.text_edit_focused();
        self.apply_all(ui.ctx(), &mut actions);
    }

    fn panels_ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let (document, panes, settings) =
            (self.document.as_ref().filter(|_| !self.shows_library), &mut self.panes, &self.settings);
        let sight = document.and_then(|document| document.sight(settings));
        let bar = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(10, 5));
        Panel::top("toolbar")
            .frame(bar)
            .show(ui, |ui| toolbar::ui(ui, document, sight.as_ref(), settings, self.tab, actions));
        if self.shows_library {
            let open = self.document.as_ref().map(|document| &document.order);
            let wish = CentralPanel::default().show(ui, |ui| self.library.ui(ui, open, settings)).inner;
            return actions.extend(wish.map(Action::Library));
        }
        let is_replaced = self.opening.as_ref().is_some_and(|opening| !opening.is_shown);
        let rival = self.rival.as_ref().filter(|_| !is_replaced);
        let rival_sight = rival.and_then(|rival| rival.document.as_ref()?.sight(settings));
        let is_rival_exact = rival.zip(rival_sight.as_ref()).is_none_or(|(rival, sight)| rival.is_exact(sight));
        let versus = rival.map(|_| Versus { sight: rival_sight.as_ref(), is_exact: is_rival_exact });
        let rival_warnings = Vec::from_iter(rival.into_iter().flat_map(Rival::warnings));
        let status = status_bar::Status {
            sight: sight.as_ref(),
            is_exact: sight.as_ref().is_some_and(|sight| panes.canvas.is_exact(sight)) && is_rival_exact,
            warnings: document
                .into_iter()
                .flat_map(Document::warnings)
                .chain(&rival_warnings)
                .chain(&self.settings_failure)
                .collect(),
            opening: self.opening.as_ref(),
            news: self.news.as_deref(),
        };
        Panel::bottom("status").frame(bar).show(ui, |ui| status_bar::ui(ui, &status, actions));
        if let Some(cause) = &self.disconnection {
            Panel::top("disconnection").frame(bar).show(ui, |ui| remote::banner_ui(ui, cause, is_replaced, actions));
        }
        actions.extend(document.into_iter().flat_map(Document::lane_requests));

        let Some(sight) = &sight else {
            CentralPanel::default().show(ui, |ui| {
                placeholder_ui(ui, document, self.opening.as_ref(), self.interruption.as_ref(), actions)
            });
            return;
        };
        let side = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(10, 8));
        let on_time_axis = side.inner_margin(Margin { left: 0, right: 8, top: 2, bottom: 6 });
        if !sight.document.has_lanes() {
            let note = format!("{}: {}", sight.document.title, sight.document.overview.why_empty());
            Panel::top("laneless").frame(bar).show(ui, |ui| ui.weak(note));
            actions.extend(rival.into_iter().flat_map(Rival::lane_requests));
            let tab = self.tab.filter(|tab| tab.suits(sight)).or(Tab::first_without_lanes(sight));
            CentralPanel::default()
                .frame(on_time_axis)
                .show(ui, |ui| panes.details.ui(ui, tab, (sight, versus), true, &panes.hover, actions));
            return;
        }
        let is_exact = status.is_exact;
        if panes.search.is_open {
            Panel::top("search")
                .frame(bar)
                .show(ui, |ui| ui.horizontal(|ui| panes.search.ui(ui, sight, is_exact, actions)));
        }
        panes.side_ui(ui, side, sight, is_exact, actions);
        let (tab, height) = (self.tab.filter(|tab| tab.suits(sight)), ui.available_height());
        let details = match tab {
            Some(_) => Panel::bottom("details")
                .resizable(true)
                .default_size(height * 0.42)
                .size_range(110.0..=(height * 0.75).max(110.0)),
            None => Panel::bottom("tabs"),
        };
        details
            .frame(on_time_axis)
            .show(ui, |ui| panes.details.ui(ui, tab, (sight, versus), is_exact, &panes.hover, actions));
        let mut canvas_ui = |ui: &mut Ui, actions: &mut Actions| panes.canvas.ui(ui, sight, &panes.hover, actions);
        CentralPanel::default().frame(on_time_axis).show(ui, |ui| match self.rival.as_mut().filter(|_| !is_replaced) {
            Some(rival) => rival.ui(ui, sight, settings, actions, canvas_ui),
            None => canvas_ui(ui, actions),
        });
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
            Modal::Hide(dialog) => dialog.ui(ui, actions),
            Modal::Metrics(dialog) => self
                .document
                .iter()
                .filter_map(|own| own.sight(&self.settings))
                .for_each(|sight| dialog.ui(ui, &sight, actions)),
            Modal::Save(dialog) => dialog.ui(ui, actions),
            Modal::Export(dialog) => dialog.ui(ui, actions),
            Modal::Commands(list) => {
                let document = self.document.as_ref().filter(|_| !self.shows_library);
                list.ui(ui, document.and_then(|own| own.sight(&self.settings)).as_ref(), actions)
            }
            Modal::Help => help::ui(ui),
        });
        // A stray click must not throw away a long export.
        let is_stray =
            shown.backdrop_response.clicked() && matches!(modal, Modal::Export(dialog) if dialog.is_writing());
        if shown.should_close() && !is_stray {
            actions.push(Action::CloseModal);
        }
    }
}

impl Panes {
    fn side_ui(&mut self, ui: &mut Ui, frame: Frame, sight: &Sight, is_exact: bool, actions: &mut Actions) {
        let (widest, height) = ((ui.available_width() * 0.4).max(220.0), ui.available_height());
        let side = Panel::right("side").frame(frame.inner_margin(0)).default_size(360.0).size_range(220.0..=widest);
        side.show(ui, |ui| {
            let minimap = Panel::bottom("minimap").frame(frame).resizable(true).default_size(height * 0.25);
            minimap
                .size_range(60.0..=(height * 0.28).max(60.0))
                .show(ui, |ui| self.minimap.ui(ui, sight, is_exact, actions));
            let stack = Panel::bottom("stack").frame(frame).resizable(true).default_size(height * 0.28);
            let tallest = (ui.available_height() - LEAST_FUNCTION_LIST).max(60.0);
            if !sight.shown.table.has_bars {
                stack.size_range(60.0..=tallest).show(ui, |ui| self.stack.ui(ui, sight, actions));
            }
            CentralPanel::default().frame(frame).show(ui, |ui| self.functions.ui(ui, sight, is_exact, actions));
        });
    }
}

/// In place of the canvas, while there are no lanes.
fn placeholder_ui(
    ui: &mut Ui,
    document: Option<&Document>,
    opening: Option<&Opening>,
    interruption: Option<&Interruption>,
    actions: &mut Actions,
) {
    ui.vertical_centered(|ui| {
        ui.add_space(ui.available_height() * 0.38);
        if let Some(opening) = opening {
            ui.heading(format!("Opening {}…", opening.source.title()));
            return;
        }
        match document {
            Some(document) if document.all.as_ref().is_none_or(|all| !all.lanes.is_empty()) => return,
            Some(document) => ui.heading(format!("{}: {}", document.title, document.overview.why_empty())),
            None if let Some(Interruption { cause, .. }) = interruption => {
                ui.heading("The trace has been closed");
                ui.label(cause);
                ui.add_space(10.0);
                let again = ui.add(egui::Button::new("Open it again").shortcut_text("F5"));
                return actions.extend(again.clicked().then_some(Action::OpenAgain));
            }
            None => ui.heading("Open a trace, or drop its folder here"),
        };
        ui.add_space(10.0);
        if ui.button("Open a trace…").clicked() {
            actions.push(Dialog::Open.into());
        }
    });
}
