//! How the user's actions change the window's state.

use egui::{Context, ViewportCommand};

use super::action::{Action, Actions, Dialog};
use super::dialogs::VIEW_ENDING;
use super::document::Document;
use super::library::Wish;
use super::search_bar::Step;
use super::{App, look};
use crate::engine::{Request, Source, Topic};
use crate::render::Highlight;
use crate::saved_view::SavedView;
use crate::settings::Change;

impl App {
    pub(super) fn apply_all(&mut self, context: &Context, actions: &mut Actions) {
        for action in actions.drain(..) {
            if !action.is_routine() {
                context.request_repaint();
                self.news = None;
            }
            self.apply(context, action);
        }
        self.follow_first_run();
    }

    pub(super) fn apply(&mut self, context: &Context, action: Action) {
        match (action, &mut self.document) {
            (Action::Ask(topic, request), document) => {
                self.link.ask(topic, *request, document.as_ref().map(|document| document.overview.revision));
            }
            (Action::Withdraw(topic), _) => self.link.withdraw(topic),
            (Action::Open(Source::Path(path)), _) if path.to_string_lossy().ends_with(VIEW_ENDING) => {
                self.open_view(path)
            }
            (Action::Open(source), _) => self.open(SavedView { trace: source.into_path(), ..SavedView::default() }),
            (Action::OpenAgain, _) => {
                let rival = self.rival.as_ref().map(|rival| rival.run.clone());
                self.view_to_reopen().into_iter().for_each(|view| self.open(view));
                rival.into_iter().for_each(|run| self.begin_comparison(context, run));
            }
            (Action::Compare(source), _) => self.compare_with(context, source),
            (Action::EndComparison, _) => self.end_comparison(),
            (Action::SwapRuns, _) => self.swap_runs(context),
            (Action::Align(alignment), _) => self.align(alignment),
            (Action::OnRival(action), _) => self.apply_to_rival(context, *action),
            (Action::OpenView(path), _) => self.open_view(path),
            (Action::CancelLoading, _) => self.link.cancel_loading(),
            (Action::ShowLibrary, _) => {
                self.shows_library = true;
                self.library.refresh();
            }
            (Action::AddToLibrary, Some(document)) => {
                self.library.offer(&document.order);
                self.apply(context, Action::ShowLibrary);
            }
            (Action::Library(wish), _) => match wish {
                Wish::Open(run) => self.open_trial(run),
                Wish::Compare(a, b) => {
                    self.open_trial(a);
                    self.begin_comparison(context, b);
                }
                Wish::OpenSample => self.open(SavedView::default()),
                Wish::Browse => self.show_dialog(Dialog::Open),
                Wish::Close => self.shows_library = false,
            },
            (Action::Quit, _) => context.send_viewport_cmd(ViewportCommand::Close),
            (Action::Explain(why), _) => self.news = Some(why.to_owned()),
            (Action::Change(change), _) => self.change(context, change),
            (Action::Show(dialog), _) => self.show_dialog(dialog),
            (Action::CloseModal, _) => {
                (self.modal, self.saving) = (None, None);
                [Topic::Export, Topic::Browse].into_iter().for_each(|topic| self.link.forget(topic));
                self.link.withdraw(Topic::Excerpt);
            }
            (Action::Save(export, path, existing), _) => self.save(export, path, existing),
            (Action::ExportRegion(request), _) => {
                self.link.forget(Topic::Excerpt);
                self.link.ask(Topic::Excerpt, Request::Export(*request), None);
            }
            (Action::CopyCommandLine { renders }, _) => self.copy_command_line(context, renders),
            (Action::ShowTab(tab), _) => self.tab = tab,
            (Action::FindNext, _) => self.panes.search.step(Step::Next),
            (Action::FindPrevious, _) => self.panes.search.step(Step::Previous),
            (Action::ShowColours(shown), _) => {
                self.link.forget(Topic::Rules);
                self.colour_dialog = shown.then(Default::default);
            }
            (Action::Dismiss, _) if self.colour_dialog.is_some() => self.colour_dialog = None,
            (_, None) => {}
            (Action::SetTimeUnit(unit), Some(document)) => {
                let trace = document.order.source.clone().into_path();
                self.open(SavedView { trace, time_unit: Some(unit), ..SavedView::default() });
            }
            (Action::Navigate(navigation), Some(document)) => {
                document.navigate(context, navigation, self.panes.side.stack.shown_depth())
            }
            (Action::Undo, Some(document)) => {
                document.gesture_time = None;
                document.history.undo();
            }
            (Action::Redo, Some(document)) => document.history.redo(),
            (Action::Edit(edit), Some(document)) => document.edit(edit),
            (Action::Reveal(call), Some(document)) => document.reveal(context, call),
            (Action::GoTo(party), Some(document)) => document.go_to(context, party),
            (Action::Visit(place), Some(document)) => document.visit(context, place),
            (Action::ShowSearch(search), Some(document)) => {
                self.panes.search.open(search);
                document.marks.highlight = self.panes.search.highlight().or(document.marks.highlight.take());
            }
            (Action::Dismiss, Some(document)) if !self.panes.search.is_open => {
                document.marks.drop_one();
                self.rival.iter_mut().flat_map(|rival| &mut rival.document).for_each(|own| own.marks.drop_one());
            }
            (Action::Dismiss | Action::CloseSearch, Some(document)) => {
                self.panes.search.is_open = false;
                document.marks.highlight.take_if(|highlight| matches!(highlight, Highlight::Search(_)));
            }
        }
    }

    pub(super) fn change(&mut self, context: &Context, change: Change) {
        if let (Change::Scheme(_), Some(Document { view_colours: Some(colours), .. })) = (&change, &mut self.document) {
            colours.follow_settings_in_scheme();
        }
        self.settings.apply(&change);
        look::set_theme(context, self.settings.theme);
        self.saver.save(change);
    }
}
