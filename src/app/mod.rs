//! The window. Panes draw the state and emit [`Action`]s, and [`App::apply`] alone changes it. All data comes from the
//! engine, so a frame never reads a file and never waits.

mod action;
mod canvas;
mod commands;
mod compare;
mod details;
mod dialogs;
mod document;
mod errands;
mod exporting;
mod function_menu;
mod launch;
mod layout;
mod library;
mod link;
mod look;
mod menus;
mod opening;
mod pictures;
mod remote;
mod replies;
mod saver;
mod search_bar;
mod side;
mod status_bar;
mod toolbar;
mod update;
mod widgets;

use std::path::PathBuf;

use egui::Ui;

pub use launch::launch;
pub use remote::SshQuestions;

use crate::engine::{Cache, Source, Topic};
use crate::files::Existing;
use crate::saved_view::SavedView;
use crate::settings::{Settings, SettingsFile};
use action::{Action, Actions};
use canvas::{Canvas, Hover};
use compare::Rival;
use details::{Details, Tab};
use dialogs::{ColourDialog, Modal};
use document::Document;
use library::LibraryPage;
use link::Link;
use opening::{Interruption, Opening};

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
    colour_dialog: Option<ColourDialog>,
}

/// Each holds its last answers about the document, and so they start afresh with it.
#[derive(Default)]
struct Panes {
    canvas: Canvas,
    side: side::SidePanes,
    details: Details,
    search: search_bar::SearchBar,
    hover: Hover,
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
            commands::read_keys(ui, self.was_typing, &self.situation(), &mut actions);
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
}
