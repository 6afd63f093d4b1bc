//! From asking for a trace to having it, and losing it.

use egui::{Context, ViewportCommand};

use super::dialogs::{Modal, OpenDialog};
use super::document::Document;
use super::library::Run;
use super::widgets::BytesRead;
use super::{App, Panes};
use crate::engine::{Answer, Order, Overview, Reply, Request, Snapshots, Source, Topic, absolute};
use crate::saved_view::SavedView;
use crate::settings::Change;

/// A trace that is being loaded. The one before it stays until it has something to show.
pub struct Opening {
    pub source: Source,
    pub view: SavedView,
    pub bytes: BytesRead,
    pub is_shown: bool,
    /// If it is a trial of the library.
    trial: Option<Run>,
}

/// Why a trace had to be closed, and where the user was in it.
pub struct Interruption {
    pub cause: String,
    view: SavedView,
}

impl App {
    pub(super) fn open(&mut self, view: SavedView) {
        let source = view.trace.clone().map_or(Source::Sample, Source::at);
        (self.modal, self.shows_library) = (None, false);
        self.end_comparison();
        self.link.withdraw(Topic::Excerpt);
        self.link.open(Order { source: source.clone(), time_unit: view.time_unit, snapshots: Snapshots::AsLanesLoad });
        self.opening = Some(Opening { source, view, bytes: BytesRead::default(), is_shown: false, trial: None });
    }

    pub(super) fn open_trial(&mut self, run: Run) {
        self.open(SavedView { trace: Some(run.path.clone()), time_unit: run.time_unit, ..SavedView::default() });
        self.opening.iter_mut().for_each(|opening| opening.trial = Some(run.clone()));
    }

    pub(super) fn receive_loading(&mut self, context: &Context, reply: Reply) {
        let is_current = self.link.is_latest(&reply);
        let Request::Open(order) = &*reply.request else { return };
        match reply.answer {
            // Also from a load that has been overtaken: the engine answers about that trace until the next one shows.
            Answer::Loading(overview) => self.show_snapshot(context, order, overview, is_current, true),
            Answer::Opened(overview) => {
                self.show_snapshot(context, order, overview, is_current, false);
                self.opening.take_if(|_| is_current);
            }
            _ if !is_current => {}
            Answer::Progress(done, expected) => {
                self.opening.iter_mut().for_each(|opening| opening.bytes = BytesRead { done, expected })
            }
            answer => {
                self.opening = None;
                self.document.iter_mut().for_each(|document| document.is_loading = false);
                if let Answer::Failed(cause) = answer {
                    self.end_comparison();
                    self.show_modal(Modal::Open(OpenDialog::after_failure(&order.source, cause)));
                }
            }
        }
    }

    fn show_snapshot(
        &mut self,
        context: &Context,
        order: &Order,
        overview: Overview,
        is_current: bool,
        is_loading: bool,
    ) {
        let (opening, source) = (self.opening.as_mut().filter(|_| is_current), &order.source);
        let saved = opening.as_ref().map(|opening| opening.view.clone()).unwrap_or_default();
        let trial = opening.as_ref().and_then(|opening| opening.trial.clone());
        let is_new = match opening {
            Some(opening) => !std::mem::replace(&mut opening.is_shown, true),
            None => self.document.as_ref().is_none_or(|document| document.order != *order),
        };
        if is_new {
            self.link.forget_trace();
            self.rival.iter_mut().for_each(|rival| rival.link.forget(Topic::Compared));
            (self.panes, self.interruption, self.disconnection) = (Panes::default(), None, None);
            self.panes.search.follow(saved.search.clone());
            self.modal.take_if(|modal| !matches!(modal, Modal::Open(_) | Modal::Help));
            let document = self.document.insert(Document::new(order.clone(), overview.clone()));
            document.dress_as_saved(&saved, &self.settings);
            trial.iter().for_each(|run| document.stand_for(run));
            let is_stored = document.stands_in.is_some();
            context.send_viewport_cmd(ViewportCommand::Title(format!("{} – Traceloom", document.title)));
            if let (Some(path), false) = (source.clone().into_path(), is_stored) {
                self.change(context, Change::Opened(absolute(&path)));
            }
        }
        let Some(document) = &mut self.document else { return };
        (document.overview, document.is_loading) = (overview, is_loading);
        if !document.history.can_undo() {
            document.history.current = document.place_as_saved(&saved);
        }
    }

    /// Nothing that is on screen can be trusted any more.
    pub(super) fn interrupt(&mut self, cause: String, topic: Topic) {
        let opening = self.opening.take_if(|opening| topic == Topic::Open || opening.is_shown);
        if opening.is_some() {
            self.link.forget(Topic::Open);
        }
        if let Some(view) = opening.map(|opening| opening.view).or_else(|| self.view_to_reopen()) {
            self.interruption = Some(Interruption { cause, view });
        }
        self.link.forget_trace();
        (self.rival, self.document, self.modal, self.saving, self.panes) = Default::default();
    }

    pub(super) fn view_to_reopen(&self) -> Option<SavedView> {
        let Some(document) = &self.document else { return self.interruption.as_ref().map(|last| last.view.clone()) };
        let (trace, time_unit) = (document.order.source.clone().into_path(), document.order.time_unit);
        let plain = SavedView { trace, time_unit, ..SavedView::default() };
        Some(document.sight(&self.settings).map_or(plain, |sight| sight.to_saved()))
    }
}
