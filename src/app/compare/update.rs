//! How a comparison changes: by the user's actions, by its engine's answers, and by following run A.

use egui::Context;

use super::{Alignment, Rival, RivalPanes, Side};
use crate::app::action::{Action, Edit, Navigation};
use crate::app::details::Tab;
use crate::app::document::{Berth, Document, View};
use crate::app::library::Run;
use crate::app::link::Link;
use crate::app::widgets::BytesRead;
use crate::app::{App, WHILE_VISIBLE};
use crate::engine::{Answer, Order, Reply, Request, Snapshots, Source, Topic};
use crate::query::filter::LaneFilter;
use crate::saved_view::SavedView;
use crate::trace::{Nanos, TimeRange};

impl App {
    /// With the run that is open, or being opened.
    pub fn compare_with(&mut self, context: &Context, source: Source) {
        let (title, time_unit) = (source.title(), self.opening.as_ref().and_then(|opening| opening.view.time_unit));
        self.begin_comparison(
            context,
            Run { path: source.into_path().unwrap_or_default(), time_unit, title, notice: None },
        );
    }

    /// A run without a path is the sample.
    pub(in crate::app) fn begin_comparison(&mut self, context: &Context, run: Run) {
        let mut link = Link::start(context, self.cache.clone());
        let source = if run.path.as_os_str().is_empty() { Source::Sample } else { Source::at(run.path.clone()) };
        link.open(Order { source, time_unit: run.time_unit, snapshots: Snapshots::AsLanesLoad });
        self.end_comparison();
        let (document, failure, followed, alignment, busiest, panes) = Default::default();
        self.rival = Some(Rival {
            run,
            link,
            document,
            loading: Some(BytesRead::default()),
            failure,
            followed,
            alignment,
            busiest,
            panes,
        });
        (self.modal, self.tab) = (None, Some(Tab::Differences));
    }

    pub(in crate::app) fn end_comparison(&mut self) {
        self.rival = None;
        let is_remote = self.document.as_ref().is_some_and(|own| matches!(own.order.source, Source::Remote(_)));
        self.disconnection.take_if(|_| !is_remote);
        self.panes.details.differences = Default::default();
        [Topic::Busiest, Topic::Alignment, Topic::Compared].into_iter().for_each(|topic| self.link.forget(topic));
        if let Some(document) = &mut self.document {
            let time = document.time_in(document.view().time);
            if document.berth.take().is_some() {
                document.history.current =
                    document.view_after(Navigation::ZoomTo { time: Some(time), rows: None }, None);
            }
            document.shared_colours = None;
        }
    }

    pub(in crate::app) fn swap_runs(&mut self, context: &Context) {
        let (Some(rival), Some(document)) = (self.rival.take(), &self.document) else { return };
        let (path, time_unit) =
            (document.order.source.clone().into_path().unwrap_or_default(), document.order.time_unit);
        let first = Run { path, time_unit, title: document.title.clone(), notice: document.stands_in.clone() };
        match rival.run.path.as_os_str().is_empty() {
            true => self.open(SavedView::default()),
            false => self.open_trial(rival.run),
        }
        self.begin_comparison(context, first);
        let chosen = match rival.alignment.chosen {
            Alignment::Shifted(nanos) => Alignment::Shifted(nanos.saturating_neg()),
            other => other,
        };
        self.rival.iter_mut().for_each(|own| {
            own.alignment.choose(chosen.clone());
            own.panes.function.clone_from(&rival.panes.function);
        });
    }

    pub(in crate::app) fn align(&mut self, alignment: Alignment) {
        self.link.forget(Topic::Alignment);
        if let Some(rival) = &mut self.rival {
            rival.link.forget(Topic::Alignment);
            rival.alignment.choose(alignment);
        }
    }

    /// For what comes from B's canvas. What is not about B alone acts on A, which B follows.
    pub(in crate::app) fn apply_to_rival(&mut self, context: &Context, action: Action) {
        let Some((Rival { link, document, .. }, a)) = self.rival.as_mut().zip(self.document.as_mut()) else { return };
        match (action, document) {
            (Action::Ask(topic, request), b) => link.ask(topic, *request, b.as_ref().map(|b| b.overview.revision)),
            (Action::Withdraw(topic), _) => link.withdraw(topic),
            (
                Action::Navigate(
                    navigation @ (Navigation::ZoomTo { .. }
                    | Navigation::Zoom { .. }
                    | Navigation::Pan(_)
                    | Navigation::Reach { .. }),
                ),
                Some(b),
            ) => {
                let (is_gradual, View { time, rows, .. }) = (navigation.is_gradual(), b.view_after(navigation, None));
                let view = View { time, rows, ..a.view().clone() };
                a.take_step(context, view, is_gradual);
            }
            (Action::Navigate(Navigation::Order(order)), _) => {
                let time = a.time_in(a.view().time);
                self.apply(context, Navigation::Order(order.map(|own| crate::query::LaneOrder { time, ..own })).into())
            }
            (
                Action::Edit(
                    edit @ (Edit::Crosshair(_) | Edit::Measure(_) | Edit::TogglePin(_) | Edit::ToggleUnfolded(_)),
                ),
                Some(b),
            ) => b.edit(edit),
            (Action::Reveal(_) | Action::Visit(_) | Action::GoTo(_), _) => {}
            (other, _) => self.apply(context, other),
        }
    }

    /// Stops B's work that no pane has asked for in `actions`.
    pub(in crate::app) fn withdraw_from_rival(&mut self, actions: &[Action]) {
        let is_asked = |topic: &Topic| {
            actions.iter().any(|own| matches!(own, Action::OnRival(inner) if matches!(&**inner, Action::Ask(asked, _) if asked == topic)))
        };
        if let Some(rival) = &mut self.rival {
            WHILE_VISIBLE.into_iter().filter(|topic| !is_asked(topic)).for_each(|topic| rival.link.withdraw(topic));
        }
    }

    /// Gives back a reply that is not about the comparison.
    pub(in crate::app) fn receive_for_comparison(&mut self, side: Side, reply: Reply) -> Option<Reply> {
        match (reply.topic, reply.answer, &mut self.rival) {
            (Topic::Compared, answer, _) => self.panes.details.differences.receive(side, reply.request, answer),
            (Topic::Alignment, Answer::Found(found), Some(rival)) => {
                rival.alignment.receive(side, &reply.request, found)
            }
            (Topic::Busiest, Answer::Legend(legend), Some(rival)) => {
                rival.busiest[side as usize] =
                    legend.rows.into_iter().filter(|row| row.colour.is_some()).map(|row| row.item).collect()
            }
            (Topic::Alignment | Topic::Busiest, ..) => {}
            (_, answer, _) => return Some(Reply { answer, ..reply }),
        }
        None
    }

    pub(in crate::app) fn receive_from_rival(&mut self, context: &Context) {
        while let Some(reply) = self.rival.as_mut().and_then(|rival| rival.link.next_reply()) {
            if let (Answer::Disconnected(cause), Some(Rival { document: Some(_), loading, .. })) =
                (&reply.answer, &mut self.rival)
            {
                (self.disconnection, *loading) = (Some(cause.clone()), None);
                continue;
            }
            let is_news = matches!(reply.answer, Answer::Outdated(_) | Answer::Spoiled(_));
            let reply = if is_news { Some(reply) } else { self.receive_for_comparison(Side::B, reply) };
            reply.zip(self.rival.as_mut()).into_iter().for_each(|(reply, rival)| rival.receive(context, reply));
        }
    }

    pub(in crate::app) fn follow_first_run(&mut self) {
        // Until the new trace shows, the document is the one that it replaces.
        let is_stale = self.opening.as_ref().is_some_and(|opening| !opening.is_shown);
        if let (Some(rival), Some(a), false) = (&mut self.rival, &mut self.document, is_stale) {
            rival.follow(a);
        }
    }
}

impl Rival {
    fn receive(&mut self, context: &Context, Reply { topic, request, answer, .. }: Reply) {
        match (answer, &*request, &mut self.document) {
            (Answer::Progress(done, expected), ..) => self.loading = Some(BytesRead { done, expected }),
            (answer @ (Answer::Loading(_) | Answer::Opened(_)), Request::Open(order), document) => {
                let is_loading = matches!(answer, Answer::Loading(_));
                let (Answer::Loading(overview) | Answer::Opened(overview)) = answer else { return };
                let document = document.get_or_insert_with(|| Document::new(order.clone(), overview.clone()));
                document.stand_for(&self.run);
                (document.overview, document.is_loading) = (overview, is_loading);
                self.loading.take_if(|_| !is_loading);
            }
            (Answer::Failed(cause) | Answer::Disconnected(cause), Request::Open(_), _)
            | (Answer::Spoiled(cause), ..) => {
                self.link.forget_trace();
                (self.failure, self.document, self.loading, self.panes) =
                    (Some(cause), None, None, RivalPanes::default());
            }
            (Answer::Outdated(notice), _, Some(document)) => document.notify(format!("{notice}. F5 opens it again.")),
            (Answer::Failed(cause), _, Some(document)) => document.notify(cause),
            (Answer::Lanes(Ok(lanes)), Request::Lanes(filter), Some(document)) => {
                document.receive_lanes(topic, filter, lanes)
            }
            (Answer::Probe(probe), Request::Probe { region, depth, .. }, _) => {
                self.panes.hover.receive(region, *depth, probe)
            }
            (answer, request, _) => self.panes.canvas.receive(context, topic, request, answer),
        }
    }

    fn follow(&mut self, a: &mut Document) {
        let Some(b) = &mut self.document else { return };
        let shift = self.alignment.shift();
        let starts = [Nanos(shift.min(0).unsigned_abs()), Nanos(shift.max(0).unsigned_abs())]
            .map(|own| a.overview.span.start + own);
        let end = (starts[0] + a.overview.span.duration()).max(starts[1] + b.overview.span.duration());
        let (axis, tables) = (
            TimeRange::new(a.overview.span.start, end),
            [&*b, &*a].map(|other| other.shown.as_ref().map(|own| own.selection.table.clone())),
        );
        let colours = Vec::from_iter(
            (0..super::BUSIEST).flat_map(|place| self.busiest.iter().filter_map(move |own| own.get(place))).cloned(),
        );
        for ((document, start), beside) in [&mut *a, &mut *b].into_iter().zip(starts).zip(tables) {
            (document.berth, document.shared_colours) = (Some(Berth { axis, start, beside }), Some(colours.clone()));
        }
        // B keeps a filter of its own, since it drops one that leaves it nothing.
        let mut filter = b.view().filter.clone();
        if self.followed.as_ref() != Some(&a.view().filter) && !b.is_loading {
            let wanted = self.followed.insert(a.view().filter.clone()).clone();
            filter = LaneFilter {
                order: wanted.order.map(|own| crate::query::LaneOrder { time: b.overview.span, ..own }),
                ..wanted
            };
        }
        b.history.current = View { filter, ..a.view().clone() };
        (b.mode, b.shows_events, b.shows_path) = (a.mode, a.shows_events, a.shows_path);
        b.marks.highlight.clone_from(&a.marks.highlight);
        b.view_colours.clone_from(&a.view_colours);
    }
}
