//! The window's end of the engine: asks each thing once, and drops answers that no longer apply.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::engine::{Answer, Cache, Engine, Order, Reply, Request, Revision, Ticket, Topic, Urgency};

pub struct Link {
    engine: Engine,
    asked: FxHashMap<Topic, Asked>,
}

struct Asked {
    /// `None` once it has been withdrawn.
    request: Option<Request>,
    revision: Option<Revision>,
    ticket: Ticket,
    /// Answers to earlier tickets were for another trace or another dialog.
    first_ticket: Ticket,
    is_answered: bool,
}

impl Link {
    pub fn start(context: &egui::Context, cache: Cache) -> Link {
        let context = context.clone();
        let wake = move |urgency| match urgency {
            Urgency::Now => context.request_repaint(),
            Urgency::Soon => context.request_repaint_after(Duration::from_millis(120)),
        };
        Link { engine: Engine::new(cache, wake).giving_way(), asked: FxHashMap::default() }
    }

    pub fn ask(&mut self, topic: Topic, request: Request, revision: Option<Revision>) {
        // More data is no reason to cancel work: while a trace loads, nothing would ever be finished.
        let is_covered = |asked: &Asked| {
            asked.request.as_ref() == Some(&request) && (asked.revision == revision || !asked.is_answered)
        };
        if !self.asked.get(&topic).is_some_and(is_covered) {
            self.submit(topic, request, revision);
        }
    }

    fn submit(&mut self, topic: Topic, request: Request, revision: Option<Revision>) {
        let ticket = self.engine.submit(topic, request.clone());
        let first_ticket = self.asked.get(&topic).map_or(ticket, |asked| asked.first_ticket);
        self.asked.insert(topic, Asked { request: Some(request), revision, ticket, first_ticket, is_answered: false });
    }

    pub fn open(&mut self, order: Order) {
        self.submit(Topic::Open, Request::Open(order), None);
    }

    pub fn cancel_loading(&self) {
        self.engine.cancel(Topic::Open);
    }

    /// What has been answered stands. What has not will be asked anew.
    pub fn withdraw(&mut self, topic: Topic) {
        if let Some(asked) = self.asked.get_mut(&topic).filter(|asked| !asked.is_answered) {
            asked.request = None;
            self.engine.cancel(topic);
        }
    }

    pub fn forget(&mut self, topic: Topic) {
        self.engine.cancel(topic);
        self.asked.remove(&topic);
    }

    pub fn forget_trace(&mut self) {
        let topics: Vec<Topic> =
            self.asked.keys().copied().filter(|topic| ![Topic::Open, Topic::Browse].contains(topic)).collect();
        topics.into_iter().for_each(|topic| self.forget(topic));
    }

    pub fn next_reply(&mut self) -> Option<Reply> {
        self.engine.replies().try_iter().find(|reply| {
            let Some(asked) = self.asked.get_mut(&reply.topic) else { return false };
            asked.is_answered |= reply.ticket == asked.ticket && reply.answer.is_last();
            // Asking again connects again.
            asked.request.take_if(|_| reply.topic == Topic::Browse && matches!(reply.answer, Answer::Disconnected(_)));
            reply.ticket >= asked.first_ticket
        })
    }

    pub fn is_latest(&self, reply: &Reply) -> bool {
        self.asked.get(&reply.topic).is_some_and(|asked| asked.ticket == reply.ticket)
    }

    pub fn is_busy(&self) -> bool {
        self.asked.values().any(|asked| !asked.is_answered)
    }
}
