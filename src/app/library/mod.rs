//! The start page: the library's trials. Its parts emit `Command`s, and the `Clerk` does all that touches a file.

mod bars;
mod clerk;
mod command;
mod details;
mod form;
mod job;
mod list;
mod scaling;
mod shelves;
mod thumbnails;
mod update;

use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::Receiver;
use egui::{CentralPanel, Context, Frame, Id, Key, Label, Margin, Modifiers, Panel, Ui};
use rustc_hash::FxHashSet;

pub use crate::library::Run;

use super::widgets::{button, primary_button, why_empty};
use crate::engine::{Cache, Order};
use crate::library::{Catalogue, Entry, Error, Experiment, Query, Trial, TrialId};
use crate::render::Theme;
use crate::settings::Settings;
use clerk::{Clerk, Task};
use command::{Command, Commands};
use form::{Form, Subject};
use thumbnails::Thumbnails;

/// What the page wants of the window.
#[derive(Clone, Debug, PartialEq)]
pub enum Wish {
    Open(Run),
    Compare(Run, Run),
    OpenSample,
    /// Shows the dialog for opening a trace.
    Browse,
    /// Goes back to the open trace.
    Close,
}

pub struct LibraryPage(Option<Box<Page>>);

struct Page {
    clerk: Clerk,
    listing: Listing,
    coming: Option<Receiver<Result<Catalogue, Error>>>,
    /// The trials whose traces are.
    gone: FxHashSet<TrialId>,
    gone_coming: Option<Receiver<FxHashSet<TrialId>>>,
    /// Once the next catalogue has come.
    to_reveal: Option<TrialId>,
    /// An application or an experiment. `None` is all trials.
    shelf: Option<Entry>,
    search: String,
    tab: Tab,
    list: list::TrialList,
    details: details::Details,
    scaling: scaling::ScalingView,
    thumbnails: Thumbnails,
    form: Option<Form>,
    task: Option<Task>,
    message: Option<Message>,
    /// At the end of the last frame. Escape takes the focus away before this one begins.
    focus: Option<Id>,
}

enum Listing {
    Unread,
    Read(Arc<Catalogue>),
    Refused(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Trials,
    Scaling,
}

enum Message {
    News(String),
    Failure(String),
}

/// What the panes share during a frame.
struct Desk<'a> {
    clerk: &'a mut Clerk,
    thumbnails: &'a mut Thumbnails,
    gone: &'a FxHashSet<TrialId>,
    theme: Theme,
    commands: &'a mut Commands,
}

fn search_id() -> Id {
    Id::unique("library search")
}

/// An error's words, which are made for the middle of a line.
fn sentence(words: &str) -> String {
    let is_path = words.split(' ').next().is_some_and(|first| first.contains(['/', '\\', ':']));
    let mut letters = words.chars();
    match letters.next() {
        None => String::new(),
        Some(_) if is_path => format!("{}.", words.trim_end_matches('.')),
        Some(first) => format!("{}{}.", first.to_uppercase(), letters.as_str().trim_end_matches('.')),
    }
}

impl LibraryPage {
    /// Reads nothing until it is shown. Without a `file` there is no home to keep a library in.
    pub fn new(context: &Context, file: Option<PathBuf>, cache: Cache) -> LibraryPage {
        LibraryPage(file.map(|file| Box::new(Page::new(Clerk::new(context, &file, cache)))))
    }

    /// Called each time that the page comes up.
    pub fn refresh(&mut self) {
        let Some(page) = &mut self.0 else { return };
        // The user has opened something else since asking for a trial.
        page.task.take_if(|_| page.form.is_none());
        page.message = None;
        page.clerk.start_afresh();
        page.read_catalogue();
    }

    /// Opens the form for adding this trace.
    pub fn offer(&mut self, trace: &Order) {
        let Some(page) = &mut self.0 else { return };
        (page.form, page.task) = (Some(Form::new(Subject::add(Some(trace), &page.destination()))), None);
    }

    pub fn is_busy(&self) -> bool {
        self.0.as_ref().is_some_and(|page| page.clerk.is_busy() || page.form.as_ref().is_some_and(Form::is_busy))
    }

    /// `open` is the trace behind the page.
    pub fn ui(&mut self, ui: &mut Ui, open: Option<&Order>, settings: &Settings) -> Option<Wish> {
        let Some(page) = &mut self.0 else {
            let words = "There is no home folder to keep a library in. Name a file with --library.";
            notice_ui(ui, "No library", words);
            let back =
                ui.vertical_centered(|ui| open.is_some() && button(ui, "Back to the trace", "Leave the library"));
            return back.inner.then_some(Wish::Close);
        };
        let (mut wish, mut commands) = (page.receive(), Commands::new());
        page.ui(ui, open, settings.theme, &mut commands);
        if !commands.is_empty() || wish.is_some() {
            ui.request_repaint();
        }
        for command in commands {
            wish = page.apply(command, settings).or(wish);
        }
        wish
    }
}

impl Page {
    fn new(clerk: Clerk) -> Page {
        Page {
            clerk,
            listing: Listing::Unread,
            coming: None,
            gone: FxHashSet::default(),
            gone_coming: None,
            to_reveal: None,
            shelf: None,
            search: String::new(),
            tab: Tab::Trials,
            list: Default::default(),
            details: Default::default(),
            scaling: Default::default(),
            thumbnails: Thumbnails::default(),
            form: None,
            task: None,
            message: None,
            focus: None,
        }
    }

    /// For a new trial: the experiment in view, or else the one that was added to last.
    fn destination(&self) -> Experiment {
        let Listing::Read(catalogue) = &self.listing else { return Experiment::default() };
        let in_view = catalogue.trials.iter().filter(|trial| self.shelf.as_ref().is_none_or(|own| own.holds(trial)));
        in_view.max_by_key(|trial| trial.id).map(|trial| trial.experiment.clone()).unwrap_or_default()
    }

    fn ui(&mut self, ui: &mut Ui, open: Option<&Order>, theme: Theme, commands: &mut Commands) {
        let catalogue = if let Listing::Read(catalogue) = &self.listing { catalogue.clone() } else { Arc::default() };
        let has_keys = self.form.is_none()
            && ui.memory(|memory| memory.top_modal_layer().is_none())
            && !egui::Popup::is_any_open(ui.ctx());
        if has_keys {
            self.read_keys(ui, open, commands);
        }
        // Another program may have added trials meanwhile.
        let has_returned = ui.input(|input| input.events.contains(&egui::Event::WindowFocused(true)));
        commands.extend(has_returned.then_some(Command::Refresh));

        let (bar, is_readable) =
            (Frame::NONE.inner_margin(Margin::symmetric(4, 0)), matches!(self.listing, Listing::Read(_)));
        let top = Panel::top("library top").frame(bar.inner_margin(Margin { left: 4, right: 2, top: 0, bottom: 8 }));
        top.show(ui, |ui| ui.horizontal(|ui| self.top_ui(ui, open, is_readable, commands)));
        let bottom =
            Panel::bottom("library bottom").frame(bar.inner_margin(Margin { left: 4, right: 2, top: 5, bottom: 0 }));
        bottom.show(ui, |ui| ui.horizontal(|ui| self.bottom_ui(ui, commands)));
        match &self.listing {
            Listing::Unread => why_empty(ui, "Reading the library…"),
            Listing::Refused(cause) => refusal_ui(ui, cause, commands),
            Listing::Read(_) if catalogue.trials.is_empty() => welcome_ui(ui, commands),
            Listing::Read(_) => self.trials_ui(ui, &catalogue, has_keys, theme, commands),
        }
        if let Some(form) = &mut self.form {
            form.show(ui, &catalogue, &self.clerk.cache, self.task.as_ref(), commands);
        }
        self.focus = ui.memory(|memory| memory.focused());
    }

    fn read_keys(&mut self, ui: &Ui, open: Option<&Order>, commands: &mut Commands) {
        let pressed = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
        if pressed(Modifiers::COMMAND, Key::F) {
            ui.memory_mut(|memory| memory.request_focus(search_id()));
        } else if pressed(Modifiers::NONE, Key::F5) {
            commands.push(Command::Refresh);
        } else if pressed(Modifiers::NONE, Key::Escape) {
            if self.task.is_some() {
                commands.push(Command::Cancel);
            } else if !self.search.is_empty() {
                self.search.clear();
            } else if self.focus.is_none() && open.is_some() {
                commands.push(Command::Wish(Wish::Close));
            }
        }
    }

    fn trials_ui(&mut self, ui: &mut Ui, catalogue: &Catalogue, has_keys: bool, theme: Theme, commands: &mut Commands) {
        let (width, inside) =
            (ui.available_width(), |left, right| Frame::NONE.inner_margin(Margin { left, right, top: 8, bottom: 4 }));
        let shelves = Panel::left("library shelves").frame(inside(0, 8)).default_size(210.0);
        shelves.size_range(120.0..=(width * 0.2).max(120.0)).show(ui, |ui| {
            shelves::ui(ui, catalogue, self.shelf.as_ref(), &theme.colours(), commands);
        });
        let query = Query::new(&self.search);
        let is_shown =
            |trial: &&Trial| self.shelf.as_ref().is_none_or(|shelf| shelf.holds(trial)) && query.matches(trial);
        let mut trials: Vec<&Trial> = catalogue.trials.iter().filter(is_shown).collect();
        self.list.sort(&mut trials);
        let is_experiment = matches!(self.shelf, Some(Entry::Experiment(_)));
        let tab = if is_experiment { self.tab } else { Tab::Trials };

        if tab == Tab::Trials {
            let mut desk =
                Desk { clerk: &mut self.clerk, thumbnails: &mut self.thumbnails, gone: &self.gone, theme, commands };
            let is_searching = self.focus == Some(search_id());
            if has_keys && (is_searching || self.focus.is_none()) {
                self.list.read_keys(ui, &trials, is_searching, &mut desk);
            }
            let details = Panel::right("library details").frame(inside(12, 2)).default_size(390.0);
            details.size_range(220.0..=(width * 0.3).max(220.0)).show(ui, |ui| {
                ui.take_available_width();
                match self.list.current(&trials) {
                    Some(trial) => self.details.ui(ui, trial, &mut desk),
                    None => why_empty(ui, "No trial is chosen."),
                }
            });
        }
        CentralPanel::default().frame(inside(12, 8)).show(ui, |ui| {
            ui.horizontal(|ui| self.shelf_ui(ui, catalogue, trials.len(), commands));
            if tab == Tab::Trials {
                let bar = Panel::bottom("library ticked").frame(inside(0, 0));
                bar.show(ui, |ui| ui.horizontal(|ui| self.ticked_ui(ui, catalogue, commands)));
            }
            let mut desk =
                Desk { clerk: &mut self.clerk, thumbnails: &mut self.thumbnails, gone: &self.gone, theme, commands };
            match tab {
                _ if trials.is_empty() => why_empty(ui, "No trial here matches the search."),
                Tab::Trials => self.list.ui(ui, &trials, !is_experiment, &mut desk),
                Tab::Scaling => self.scaling.ui(ui, &trials, &mut desk),
            }
        });
    }
}

fn notice_ui(ui: &mut Ui, title: &str, words: &str) {
    ui.vertical_centered(|ui| {
        ui.add_space(ui.available_height() * 0.3);
        ui.heading(title);
        ui.set_max_width(560.0);
        ui.add(Label::new(words).wrap().selectable(true));
        ui.add_space(10.0);
    });
}

fn welcome_ui(ui: &mut Ui, commands: &mut Commands) {
    let words = "Keep runs here, by application and experiment, to find them again, compare them and see how they \
        scale. Each keeps its profile, even after its trace has been purged.";
    notice_ui(ui, "The library is empty", words);
    ui.vertical_centered(|ui| {
        let add = primary_button(ui, true, "Add the first trace…").on_hover_text("One run, or a series by a pattern");
        commands.extend(add.clicked().then(|| Command::Ask(Subject::add(None, &Experiment::default()))));
        commands.extend(
            button(ui, "Only open one…", "Look at a trace without keeping it").then_some(Command::Wish(Wish::Browse)),
        );
    });
}

fn refusal_ui(ui: &mut Ui, cause: &str, commands: &mut Commands) {
    notice_ui(ui, "The library cannot be used", &sentence(cause));
    ui.vertical_centered(|ui| {
        commands.extend(button(ui, "Try again", "Read the library anew (F5)").then_some(Command::Refresh))
    });
}
