//! The two ways in which the window's state changes: the user's actions and the engine's answers.

use egui::{Context, ViewportCommand};

use super::action::{Action, Actions, Dialog, Edit, Navigation, Visit};
use super::compare::Side;
use super::document::{Crosshair, Document, View};
use super::export_dialog::ExportDialog;
use super::filter_dialog::FilterDialog;
use super::hide_dialog::HideDialog;
use super::library::{Run, Wish};
use super::open_dialog::OpenDialog;
use super::save_dialog::{Export, SaveDialog, VIEW_ENDING};
use super::search_bar::Step;
use super::{App, Interruption, Modal, Opening, Panes, look};
use crate::engine::{Answer, Order, Overview, Reply, Request, Snapshots, Source, Topic, absolute};
use crate::query::chart::Party;
use crate::query::filter::LaneFilter;
use crate::query::{Call, Level};
use crate::render::Highlight;
use crate::saved_view::SavedView;
use crate::settings::Change;
use crate::trace::{Nanos, TimeRange};

/// Steps of the wheel or of a key that are closer together than this are undone as one.
const GESTURE_PAUSE_SECONDS: f64 = 0.6;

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
                navigate(context, document, navigation, self.panes.stack.shown_depth())
            }
            (Action::Undo, Some(document)) => {
                document.gesture_time = None;
                document.history.undo();
            }
            (Action::Redo, Some(document)) => document.history.redo(),
            (Action::Edit(edit), Some(document)) => document.edit(edit),
            (Action::Reveal(call), Some(document)) => reveal(context, document, call),
            (Action::GoTo(party), Some(document)) => go_to(context, document, party),
            (Action::Visit(place), Some(document)) => visit(context, document, place),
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

    fn show_dialog(&mut self, dialog: Dialog) {
        let modal = match (dialog, &self.document) {
            (Dialog::Open, _) => Modal::Open(OpenDialog::new(self.settings.recent.first().map(|path| &**path))),
            (Dialog::OpenRemote, _) => Modal::Open(OpenDialog::for_remote(&self.settings.recent)),
            (Dialog::OpenView, _) => Modal::Open(OpenDialog::new(self.last_saved.as_deref()).for_view()),
            (Dialog::Compare, Some(document)) => {
                Modal::Open(OpenDialog::new(document.order.source.clone().into_path().as_deref()).for_comparison())
            }
            (Dialog::Commands, _) => Modal::Commands(Default::default()),
            (Dialog::Help, _) => Modal::Help,
            (Dialog::Filter, Some(document)) if document.has_lanes() => {
                Modal::Filter(Box::new(FilterDialog::new(&document.view().filter)))
            }
            (Dialog::Hide, Some(document)) => {
                Modal::Hide(HideDialog::new(&document.view().hidden, &document.overview.groups))
            }
            (Dialog::Metrics, Some(_)) => Modal::Metrics(Default::default()),
            (Dialog::Save(Export::Picture { .. }), Some(document)) if !document.has_lanes() => return,
            (Dialog::Save(export), Some(document)) if document.sight(&self.settings).is_some() => {
                Modal::Save(SaveDialog::new(export, &document.order.source, self.last_saved.as_deref()))
            }
            (Dialog::ExportRegion, Some(document))
                if !document.is_loading
                    && document.overview.profile.is_none()
                    && let Some(sight) = document.sight(&self.settings) =>
            {
                Modal::Export(Box::new(ExportDialog::new(&sight, self.last_saved.as_deref())))
            }
            _ => return,
        };
        self.show_modal(modal);
    }

    /// A new dialog has no answers yet, even if it asks what the last one did.
    pub(super) fn show_modal(&mut self, modal: Modal) {
        [Topic::Browse, Topic::DraftLanes, Topic::DraftCandidates, Topic::Excerpt]
            .into_iter()
            .for_each(|topic| self.link.forget(topic));
        self.modal = Some(modal);
    }

    pub(super) fn open(&mut self, view: SavedView) {
        let source = view.trace.clone().map_or(Source::Sample, Source::at);
        (self.modal, self.shows_library) = (None, false);
        self.end_comparison();
        self.link.withdraw(Topic::Excerpt);
        self.link.open(Order { source: source.clone(), time_unit: view.time_unit, snapshots: Snapshots::AsLanesLoad });
        self.opening = Some(Opening { source, view, bytes: (0, 0), is_shown: false, trial: None });
    }

    pub(super) fn open_trial(&mut self, run: Run) {
        self.open(SavedView { trace: Some(run.path.clone()), time_unit: run.time_unit, ..SavedView::default() });
        self.opening.iter_mut().for_each(|opening| opening.trial = Some(run.clone()));
    }

    fn change(&mut self, context: &Context, change: Change) {
        if let (Change::Scheme(_), Some(Document { view_colours: Some(colours), .. })) = (&change, &mut self.document) {
            colours.follow_settings_in_scheme();
        }
        self.settings.apply(&change);
        look::set_theme(context, self.settings.theme);
        self.saver.save(change);
    }

    pub(super) fn receive(&mut self, context: &Context) {
        while let Some(failure) = self.saver.failure() {
            self.settings_failure = Some(failure);
        }
        while let Some(outcome) = self.errands.next_outcome() {
            self.receive_outcome(outcome);
        }
        self.receive_from_rival(context);
        while let Some(reply) = self.link.next_reply() {
            let Some(reply) = self.note_disconnection(reply) else { continue };
            match (reply.topic, &mut self.modal) {
                _ if let Answer::Outdated(notice) = &reply.answer => {
                    let notice = format!("{notice}. F5 opens it again.");
                    self.document.iter_mut().for_each(|document| document.notify(notice.clone()))
                }
                (Topic::Open, _) if matches!(reply.answer, Answer::Spoiled(_)) && !self.link.is_latest(&reply) => {}
                _ if let Answer::Spoiled(cause) = &reply.answer => self.interrupt(cause.clone(), reply.topic),
                (Topic::Open, _) => self.receive_loading(context, reply),
                (Topic::Export, _) => self.receive_export(reply),
                (Topic::Excerpt, _) => self.receive_excerpt(reply),
                (Topic::Browse, Some(Modal::Open(dialog))) => dialog.receive(reply.answer),
                (Topic::DraftLanes | Topic::DraftCandidates, Some(Modal::Filter(dialog))) => dialog.receive(reply),
                (Topic::Browse | Topic::DraftLanes | Topic::DraftCandidates, _) => {}
                _ => self.receive_for_document(context, reply),
            }
        }
    }

    /// Nothing that is on screen can be trusted any more.
    fn interrupt(&mut self, cause: String, topic: Topic) {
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

    fn view_to_reopen(&self) -> Option<SavedView> {
        let Some(document) = &self.document else { return self.interruption.as_ref().map(|last| last.view.clone()) };
        let (trace, time_unit) = (document.order.source.clone().into_path(), document.order.time_unit);
        let plain = SavedView { trace, time_unit, ..SavedView::default() };
        Some(document.sight(&self.settings).map_or(plain, |sight| sight.to_saved()))
    }

    fn receive_for_document(&mut self, context: &Context, reply: Reply) {
        let Some(reply) = self.receive_for_comparison(Side::A, reply) else { return };
        let Some(document) = &mut self.document else { return };
        match (reply.topic, reply.answer, &*reply.request) {
            (Topic::Findings, answer, _) => self.panes.details.findings.receive(reply.request.clone(), answer),
            (_, Answer::Failed(cause), _) => document.notify(cause),
            (topic, Answer::Lanes(Ok(lanes)), Request::Lanes(filter)) => document.receive_lanes(topic, filter, lanes),
            (Topic::Main, answer, Request::Picture(request)) => {
                // After a change of level, there may be nothing left to light.
                let is_void = matches!(&answer, Answer::Picture(picture) if picture.highlights_nothing)
                    && !request.is_partial()
                    && self.rival.is_none();
                let is_current = request.style.level == document.view().level
                    && request.region.hidden == document.view().hidden
                    && request.style.highlight == document.marks.highlight;
                document
                    .marks
                    .highlight
                    .take_if(|highlight| is_void && is_current && matches!(highlight, Highlight::Item(_)));
                self.panes.canvas.receive(context, Topic::Main, &reply.request, answer);
            }
            (topic @ (Topic::Pinned | Topic::Unfolded | Topic::Overlay | Topic::Path), answer, request) => {
                self.panes.canvas.receive(context, topic, request, answer)
            }
            (Topic::Detail | Topic::Aside, answer, _) => {
                self.panes.details.receive(context, reply.request.clone(), answer)
            }
            (Topic::Search, Answer::Found(longest), request) => self.panes.search.receive_survey(request, longest),
            (Topic::Seek, Answer::Found(found), _) => {
                // The same step may be wanted again.
                self.link.forget(Topic::Seek);
                self.panes.search.receive_step(found).into_iter().for_each(|action| self.apply(context, action));
            }
            (Topic::Minimap, answer, Request::Picture(request)) => {
                self.panes.minimap.pictures.receive(context, request, answer)
            }
            (_, Answer::Legend(legend), Request::Legend(request)) => self.panes.functions.receive(request, legend),
            (_, Answer::Probe(probe), Request::Probe { region, depth, .. }) => {
                self.panes.hover.receive(region, *depth, probe)
            }
            (_, Answer::Stacks(stacks), Request::Stacks { region, .. }) => self
                .panes
                .stack
                .receive(region, stacks)
                .into_iter()
                .for_each(|place| document.edit(Edit::ShowSource(place))),
            (_, Answer::Arguments(answer), _) => {
                self.panes.stack.arguments.answered = Some((reply.request.clone(), answer))
            }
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
}

fn reveal(context: &Context, document: &mut Document, call: Call) {
    let resolution = Nanos(call.time.duration().0 / 10);
    document.edit(Edit::Crosshair(Crosshair { lane: call.lane, time: call.time.start, resolution }));
    document.marks.outlined = Some(call);
    navigate(context, document, Navigation::Reach { time: Some(call.time), rows: document.row_of(call.lane) }, None);
}

fn visit(context: &Context, document: &mut Document, Visit { time, lane, function, example }: Visit) {
    document.wanted_lane = lane.filter(|&lane| document.row_of(lane).is_none());
    navigate(context, document, Navigation::Focus { time, lane }, None);
    let view = document.time_in(document.view().time);
    if let Some(lane) = lane {
        document.edit(Edit::Crosshair(Crosshair::within(view, lane, example.unwrap_or(view).middle())));
        document.marks.outlined = example.map(|time| Call { lane, time });
    }
    // The picture of waiting has no functions to light.
    let function = function.filter(|_| document.view().level != Level::Waits);
    document.marks.highlight = function.map(|name| Highlight::Item(name.to_string()));
}

/// To its lanes. In a trace without any, the tables narrow to it.
fn go_to(context: &Context, document: &mut Document, party: Party) {
    let Some(shown) = document.shown.as_ref().map(|shown| shown.selection.clone()) else { return };
    let is_its = |&lane: &_| Party::of(shown.table[lane].site, &shown.table, matches!(party, Party::Rank(_))) == party;
    let navigation = match (shown.lanes.iter().position(is_its).zip(shown.lanes.iter().rposition(is_its)), party) {
        (Some((first, last)), _) => {
            let time: TimeRange = document.marks.measured.unwrap_or(document.time_in(document.view().time));
            let at =
                document.marks.crosshair.map(|at| at.time).filter(|&at| time.contains(at)).unwrap_or(time.middle());
            document.edit(Edit::Crosshair(Crosshair::within(time, shown.lanes[first], at)));
            Navigation::Reach { time: None, rows: Some(first..last + 1) }
        }
        (None, _) if document.has_lanes() => return,
        (None, Party::Rank(rank)) => Navigation::Filter(LaneFilter::showing(&format!("rank={rank}"))),
        (None, Party::Site(site)) => Navigation::Filter(LaneFilter::of_place(&shown.table, site)),
    };
    navigate(context, document, navigation, None);
}

fn navigate(context: &Context, document: &mut Document, navigation: Navigation, shown_depth: Option<u32>) {
    let (is_gradual, view) = (navigation.is_gradual(), document.view_after(navigation, shown_depth));
    take_step(context, document, view, is_gradual);
}

pub(super) fn take_step(context: &Context, document: &mut Document, view: View, is_gradual: bool) {
    let (now, pressed) = context.input(|input| (input.time, input.pointer.press_start_time()));
    let continues = |last: f64| now - last < GESTURE_PAUSE_SECONDS || pressed.is_some_and(|pressed| pressed <= last);
    let fold = is_gradual && document.gesture_time.is_some_and(continues);
    if document.history.go(view, fold) {
        document.gesture_time = is_gradual.then_some(now);
    }
}
