//! The two ways in which the window's state changes: the user's actions and the engine's answers.

use egui::{Context, ViewportCommand};

use super::action::{Action, Actions, Navigation};
use super::document::Document;
use super::filter_dialog::FilterDialog;
use super::open_dialog::OpenDialog;
use super::{App, Modal, Opening, Panes, look};
use crate::cli::ScopeArgs;
use crate::engine::{Answer, Order, Overview, Reply, Request, Snapshots, Source, Topic};
use crate::query::filter::LaneFilter;
use crate::render::Highlight;
use crate::settings::Change;
use crate::trace::TimeUnit;

/// Steps of the wheel or of a key that are closer together than this are undone as one.
const GESTURE_PAUSE_SECONDS: f64 = 0.6;

impl App {
    pub(super) fn apply_all(&mut self, context: &Context, actions: &mut Actions) {
        for action in actions.drain(..) {
            if !matches!(action, Action::Ask(..) | Action::Withdraw(_)) {
                context.request_repaint();
            }
            self.apply(context, action);
        }
    }

    pub(super) fn apply(&mut self, context: &Context, action: Action) {
        match (action, &mut self.document) {
            (Action::Ask(topic, request), document) => {
                self.link.ask(topic, request, document.as_ref().map(|document| document.overview.revision));
            }
            (Action::Withdraw(topic), _) => self.link.withdraw(topic),
            (Action::Open(source), _) => self.open(source, None, ScopeArgs::default()),
            (Action::CancelLoading, _) => self.link.cancel_loading(),
            (Action::Quit, _) => context.send_viewport_cmd(ViewportCommand::Close),
            (Action::Change(change), _) => self.change(context, change),
            (Action::ShowOpen, _) => {
                self.show_modal(Modal::Open(OpenDialog::new(self.settings.recent.first().map(|path| &**path))))
            }
            (Action::ShowHelp, _) => self.show_modal(Modal::Help),
            (Action::CloseModal, _) => self.modal = None,
            (Action::ShowColours(shown), _) => {
                self.link.forget(Topic::Rules);
                self.colour_dialog = shown.then(Default::default);
            }
            (Action::Dismiss, _) if self.colour_dialog.is_some() => self.colour_dialog = None,
            (_, None) => {}
            (Action::SetTimeUnit(unit), Some(document)) => {
                let source = document.order.source.clone();
                self.open(source, Some(unit), ScopeArgs::default());
            }
            (Action::ShowFilter, Some(document)) => {
                let dialog = FilterDialog::new(&document.view().filter);
                self.show_modal(Modal::Filter(Box::new(dialog)));
            }
            (Action::Navigate(navigation), Some(document)) => {
                navigate(context, document, navigation, self.panes.stack.shown_depth())
            }
            (Action::Undo, Some(document)) => {
                document.gesture_time = None;
                document.history.undo();
            }
            (Action::Redo, Some(document)) => document.history.redo(),
            (Action::SetMode(mode), Some(document)) => document.mode = mode,
            (Action::UseTraceColours(used), Some(document)) => document.ignores_trace_colours = !used,
            (Action::Highlight(label), Some(document)) => document.highlight = label,
            (Action::SetCrosshair(crosshair), Some(document)) => document.crosshair = Some(crosshair),
            (Action::Dismiss, Some(document)) if document.highlight.is_some() => document.highlight = None,
            (Action::Dismiss, Some(document)) => document.crosshair = None,
        }
    }

    /// A new dialog has no answers yet, even if it asks what the last one did.
    fn show_modal(&mut self, modal: Modal) {
        [Topic::Browse, Topic::DraftLanes, Topic::DraftCandidates]
            .into_iter()
            .for_each(|topic| self.link.forget(topic));
        self.modal = Some(modal);
    }

    pub(super) fn open(&mut self, source: Source, time_unit: Option<TimeUnit>, scope: ScopeArgs) {
        self.modal = None;
        self.link.open(Order { source: source.clone(), time_unit, snapshots: Snapshots::AsLanesLoad });
        self.opening = Some(Opening { source, scope, bytes: (0, 0), is_shown: false });
    }

    fn change(&mut self, context: &Context, change: Change) {
        self.settings.apply(&change);
        look::set_theme(context, self.settings.theme);
        self.saver.save(change);
    }

    pub(super) fn receive(&mut self, context: &Context) {
        while let Some(failure) = self.saver.failure() {
            self.settings_failure = Some(failure);
        }
        while let Some(reply) = self.link.next_reply() {
            match (reply.topic, &mut self.modal) {
                (Topic::Open, _) => self.receive_loading(context, reply),
                (Topic::Browse, Some(Modal::Open(dialog))) => dialog.receive(reply.answer),
                (Topic::DraftLanes | Topic::DraftCandidates, Some(Modal::Filter(dialog))) => dialog.receive(reply),
                (Topic::Browse | Topic::DraftLanes | Topic::DraftCandidates, _) => {}
                _ => self.receive_for_document(context, reply),
            }
        }
    }

    fn receive_for_document(&mut self, context: &Context, reply: Reply) {
        let Some(document) = &mut self.document else { return };
        match (reply.topic, reply.answer, &*reply.request) {
            (_, Answer::Failed(cause), _) => document.notify(cause),
            (Topic::AllLanes, Answer::Lanes(Ok(all)), _) => document.all = Some(all),
            (Topic::ShownLanes, Answer::Lanes(Ok(shown)), Request::Lanes(filter)) => {
                // From the command line, or after a change of layer: the dialog applies none that leaves nothing.
                let is_void =
                    !document.is_loading && *filter == document.view().filter && *filter != LaneFilter::default();
                match shown.complaint.as_ref().filter(|_| is_void) {
                    Some(complaint) => {
                        let is_layer_usable = filter.cleared() != *filter && filter.layer.resolve(&shown.table).is_ok();
                        document.history.current.filter =
                            if is_layer_usable { filter.cleared() } else { LaneFilter::default() };
                        document.notify(match filter.layer.resolve(&shown.table) {
                            Ok(_) => format!("The filter `{}` was not applied. {complaint}", filter.expression),
                            Err(complaint) => format!("The default layer is shown, since {complaint}."),
                        });
                    }
                    None => document.shown = Some((filter.clone(), shown)),
                }
            }
            (Topic::Main, answer, Request::Picture(request)) => {
                // After a change of level, there may be nothing left to light.
                let is_void =
                    matches!(&answer, Answer::Picture(picture) if picture.highlights_nothing) && !request.is_partial();
                let is_current = request.style.level == document.view().level
                    && request.style.highlight == document.highlight.clone().map(Highlight::Item);
                document.highlight.take_if(|_| is_void && is_current);
                self.panes.canvas.pictures.receive(context, request, answer);
            }
            (Topic::Minimap, answer, Request::Picture(request)) => {
                self.panes.minimap.pictures.receive(context, request, answer)
            }
            (_, Answer::Legend(legend), Request::Legend(request)) => self.panes.functions.receive(request, legend),
            (_, Answer::Probe(probe), Request::Probe { region, .. }) => self.panes.canvas.receive_probe(region, probe),
            (_, Answer::Stacks(stacks), Request::Stacks { region, .. }) => self.panes.stack.receive(region, stacks),
            (_, Answer::Matches(matches), _) => {
                self.colour_dialog.iter_mut().for_each(|dialog| dialog.matches.clone_from(&matches))
            }
            _ => {}
        }
    }

    fn receive_loading(&mut self, context: &Context, reply: Reply) {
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
            Answer::Progress(done, total) => self.opening.iter_mut().for_each(|opening| opening.bytes = (done, total)),
            answer => {
                self.opening = None;
                self.document.iter_mut().for_each(|document| document.is_loading = false);
                if let Answer::Failed(cause) = answer {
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
        let scope = opening.as_ref().map(|opening| opening.scope.clone()).unwrap_or_default();
        let is_new = match opening {
            Some(opening) => !std::mem::replace(&mut opening.is_shown, true),
            None => self.document.as_ref().is_none_or(|document| document.order != *order),
        };
        if is_new {
            self.link.forget_trace();
            self.panes = Panes::default();
            self.modal.take_if(|modal| matches!(modal, Modal::Filter(_)));
            self.document = Some(Document::new(order.clone(), overview.clone(), scope.filter()));
            context.send_viewport_cmd(ViewportCommand::Title(format!("{} – Traceloom", source.title())));
            if let Source::Path(path) = source {
                self.change(context, Change::Opened(std::path::absolute(path).unwrap_or_else(|_| path.clone())));
            }
        }
        let Some(document) = &mut self.document else { return };
        let time = scope.time.map(|window| window.within(overview.span)).transpose();
        let complaint = time.clone().err();
        (document.overview, document.is_loading) = (overview, is_loading);
        // `--time` counts from the trace's start, which is only known for sure at the end.
        if let Ok(time @ Some(_)) = time
            && !document.history.can_undo()
        {
            document.history.current = document.view_after(Navigation::ZoomTo { time, rows: None }, None);
        }
        complaint.into_iter().filter(|_| !is_loading).for_each(|complaint| document.notify(complaint));
    }
}

fn navigate(context: &Context, document: &mut Document, navigation: Navigation, shown_depth: Option<u32>) {
    let (now, pressed) = context.input(|input| (input.time, input.pointer.press_start_time()));
    let continues = |last: f64| now - last < GESTURE_PAUSE_SECONDS || pressed.is_some_and(|pressed| pressed <= last);
    let is_gradual = navigation.is_gradual();
    let fold = is_gradual && document.gesture_time.is_some_and(continues);
    if document.history.go(document.view_after(navigation, shown_depth), fold) {
        document.gesture_time = is_gradual.then_some(now);
    }
}
