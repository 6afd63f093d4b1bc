//! Which commands can be given just now, and which are in force.

use crate::app::App;
use crate::app::action::{Action, Dialog, Edit, Navigation};
use crate::app::details::Tab;
use crate::app::dialogs::Export;
use crate::app::document::{Document, Sight, Window};
use crate::engine::Source;
use crate::query::Level;
use crate::render::Scheme;
use crate::settings::{Change, Settings};

pub struct Situation<'a> {
    /// `None` also while the library covers it.
    pub document: Option<&'a Document>,
    pub sight: Option<Sight<'a>>,
    pub settings: &'a Settings,
    tab: Option<Tab>,
    shows_library: bool,
    is_interrupted: bool,
    is_comparing: bool,
    is_searching: bool,
}

pub enum Mark {
    Plain,
    Switch(bool),
    /// One of several.
    Choice(bool),
}

impl App {
    pub(in crate::app) fn situation(&self) -> Situation<'_> {
        let document = self.document.as_ref().filter(|_| !self.shows_library);
        Situation {
            document,
            sight: document.and_then(|document| document.sight(&self.settings)),
            settings: &self.settings,
            tab: self.tab,
            shows_library: self.shows_library,
            is_interrupted: self.interruption.is_some(),
            is_comparing: self.rival.is_some(),
            is_searching: self.panes.search.is_open,
        }
    }
}

impl Situation<'_> {
    /// Why `action` would do nothing, and what to do first.
    pub fn obstacle(&self, action: &Action) -> Option<&'static str> {
        use Dialog::{Commands, Help, Open, OpenRemote, OpenView};
        let document = match (action, self.document) {
            (Action::Open(_) | Action::ShowLibrary | Action::Change(_) | Action::ShowColours(_) | Action::Quit, _)
            | (Action::Show(Open | OpenRemote | OpenView | Commands | Help), _) => return None,
            (_, None) if self.shows_library => return Some("Open a trial, or go back to the trace"),
            (Action::Dismiss | Action::ShowTab(_), None) => return None,
            (Action::OpenAgain, None) if self.is_interrupted => return None,
            (_, None) => return Some("Open a trace first"),
            (_, Some(document)) => document,
        };
        let (view, history) = (document.view(), &document.history);
        match action {
            Action::OpenAgain | Action::Dismiss | Action::Show(Dialog::Compare) => None,
            Action::Undo => (!history.can_undo()).then_some("There is no step to undo"),
            Action::Redo => (!history.can_redo()).then_some("No step has been undone"),
            Action::Navigate(Navigation::Home) => {
                ((view.time, view.rows) == (Window::All, Window::All)).then_some("The whole run is in view")
            }
            Action::AddToLibrary | Action::CopyCommandLine { renders: true }
                if document.order.source == Source::Sample =>
            {
                Some("The sample is not a file. Open a trace of your own first")
            }
            Action::AddToLibrary => None,
            Action::SwapRuns | Action::EndComparison | Action::ShowTab(Some(Tab::Differences)) => {
                (!self.is_comparing).then_some("First choose a second run, with Compare in the File menu")
            }
            Action::ShowTab(tab) => {
                let is_useless = tab.zip(self.sight.as_ref()).is_some_and(|(tab, sight)| !tab.suits(sight));
                is_useless.then_some("This trace has nothing for that pane to show")
            }
            _ => self.sight.as_ref().map_or(Some("The trace has nothing to show"), |own| self.obstacle_in(own, action)),
        }
    }

    fn obstacle_in(&self, sight: &Sight, action: &Action) -> Option<&'static str> {
        let (document, marks, overview) = (sight.document, &sight.document.marks, &sight.document.overview);
        let (is_in_the_way, why) = match action {
            Action::Show(Dialog::Hide | Dialog::Metrics | Dialog::Save(Export::View))
            | Action::CopyCommandLine { renders: false }
            | Action::Navigate(Navigation::Zoom { .. } | Navigation::Step(_)) => return None,
            Action::Show(Dialog::ExportRegion)
            | Action::Edit(Edit::TogglePath | Edit::ToggleUnfolded(_))
            | Action::Navigate(Navigation::ToggleWaits | Navigation::Deeper(_) | Navigation::Level(Level::Leaf))
                if overview.profile.is_some() =>
            {
                (true, "That needs a trace, and this is a profile")
            }
            Action::Show(Dialog::ExportRegion) => (document.is_loading, "Wait until the trace is loaded"),
            Action::Navigate(Navigation::Fit) => (
                marks.outlined.is_none() && marks.measured.is_none(),
                "First find a call, or measure a range with Shift and a drag",
            ),
            _ if !document.has_lanes() => (true, "That needs a timeline, and this run has none"),
            Action::FindNext | Action::FindPrevious => (!self.is_searching, "Start a search first"),
            Action::Edit(Edit::ToggleUnfolded(None)) if marks.unfolded.is_some() => return None,
            Action::Edit(Edit::ToggleUnfolded(None) | Edit::TogglePin(None)) => {
                (sight.crosshair().is_none(), "Click a lane in the timeline first")
            }
            Action::Edit(Edit::UnpinAll) => (marks.pinned.is_empty(), "No lane is pinned"),
            Action::Navigate(Navigation::Order(None)) => {
                (document.view().filter.order.is_none(), "The lanes are in that order")
            }
            Action::Edit(Edit::ToggleEvents) => (
                overview.events.is_none_or(|events| events.messages + events.instants == 0),
                "This trace has no messages or instant events",
            ),
            Action::Edit(Edit::ToggleTraceColours) if !overview.has_colours => (true, "This trace gives no colours"),
            Action::Edit(Edit::ToggleTraceColours) => {
                (self.settings.scheme != Scheme::Standard, "Choose the standard colours first")
            }
            _ => return None,
        };
        is_in_the_way.then_some(why)
    }

    pub fn mark(&self, action: &Action) -> Mark {
        let holds = |test: &dyn Fn(&Document) -> bool| self.document.is_some_and(test);
        let lane = self.sight.as_ref().and_then(Sight::crosshair).map(|crosshair| crosshair.lane);
        Mark::Switch(match action {
            Action::Change(Change::Theme(theme)) => return Mark::Choice(*theme == self.settings.theme),
            Action::Change(Change::Scheme(scheme)) => return Mark::Choice(*scheme == self.settings.scheme),
            Action::Edit(Edit::Mode(mode)) => return Mark::Choice(holds(&|own| own.mode == *mode)),
            Action::ShowTab(tab @ Some(_)) => *tab == self.tab,
            Action::Navigate(Navigation::ToggleFold) => holds(&|own| own.view().is_folded),
            Action::Navigate(Navigation::ToggleWaits) => holds(&|own| own.view().level == Level::Waits),
            Action::Edit(Edit::TogglePath) => holds(&|own| own.shows_path),
            Action::Edit(Edit::ToggleEvents) => holds(&|own| own.shows_events),
            Action::Edit(Edit::ToggleTraceColours) => holds(&|own| !own.ignores_trace_colours),
            Action::Edit(Edit::ToggleUnfolded(_)) => holds(&|own| lane.is_some() && own.marks.unfolded == lane),
            Action::Edit(Edit::TogglePin(_)) => holds(&|own| lane.is_some_and(|lane| own.marks.pinned.contains(&lane))),
            _ => return Mark::Plain,
        })
    }
}
