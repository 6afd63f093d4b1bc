//! Hands each of the engine's answers to the pane or dialog that asked.

use egui::Context;

use super::App;
use super::action::Edit;
use super::compare::Side;
use super::dialogs::Modal;
use crate::engine::{Answer, Reply, Request, Topic};
use crate::render::Highlight;

impl App {
    pub(super) fn receive(&mut self, context: &Context) {
        while let Some(failure) = self.saver.failure() {
            self.settings_failure = Some(failure);
        }
        while let Some(outcome) = self.errands.next_outcome() {
            self.receive_outcome(context, outcome);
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
                self.panes.side.minimap.pictures.receive(context, request, answer)
            }
            (_, Answer::Legend(legend), Request::Legend(request)) => self.panes.side.functions.receive(request, legend),
            (_, Answer::Probe(probe), Request::Probe { region, depth, .. }) => {
                self.panes.hover.receive(region, *depth, probe)
            }
            (_, Answer::Stacks(stacks), Request::Stacks { region, .. }) => self
                .panes
                .side
                .stack
                .receive(region, stacks)
                .into_iter()
                .for_each(|place| document.edit(Edit::ShowSource(place))),
            (_, Answer::Arguments(answer), _) => {
                self.panes.side.stack.arguments.answered = Some((reply.request.clone(), answer))
            }
            (_, Answer::Matches(matches), _) => {
                self.colour_dialog.iter_mut().for_each(|dialog| dialog.matches.clone_from(&matches))
            }
            _ => {}
        }
    }
}
