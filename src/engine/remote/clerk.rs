//! A connection's thread: passes requests on, and gives each its replies, whatever becomes of the link.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, select};
use rustc_hash::FxHashMap;

use super::askpass::Asker;
use super::errand::Errand;
use super::process::{End, Heard, Process};
use super::wire::{Call, ChannelId, HEARTBEAT, Part};
use crate::engine::local::Deliver;
use crate::engine::{Answer, Reply, Request, Source, Ticket, Topic};
use crate::load::Host;

/// So many heartbeats may fail to come. A login node under load can stall for a while.
const PATIENCE: u32 = 15;

pub enum Order {
    Open(ChannelId, Deliver),
    Submit(ChannelId, Topic, Ticket, Arc<Request>),
    Cancel(ChannelId, Topic),
    /// The sender is dropped when that is done.
    Close(ChannelId, Sender<()>),
}

enum Link {
    /// `ssh` may be asking for a password, or the far command waiting in a queue.
    Dialling(Process),
    Up(Process),
    Lost(String),
}

struct Client {
    deliver: Deliver,
    /// Oldest first.
    errands: Vec<Errand>,
    /// The request that opened its trace, which is told if the link is lost.
    opened: Option<(Topic, Ticket, Arc<Request>)>,
    /// In the newest table of lanes.
    lanes: Option<usize>,
}

pub struct Clerk {
    host: Host,
    command: String,
    link: Link,
    clients: FxHashMap<ChannelId, Client>,
    is_lost: Arc<AtomicBool>,
}

impl Clerk {
    /// It ends when nobody can order anything any more.
    pub fn start(
        host: Host,
        command: String,
        ssh: Result<(Command, Option<Asker>), String>,
        orders: Receiver<Order>,
        is_lost: Arc<AtomicBool>,
    ) {
        std::thread::spawn(move || {
            let link = ssh.and_then(|(ssh, asker)| Process::start(ssh, asker)).map_or_else(Link::Lost, Link::Dialling);
            is_lost.store(matches!(link, Link::Lost(_)), Relaxed);
            let mut clerk = Clerk { host, command, link, clients: FxHashMap::default(), is_lost };
            loop {
                let heard = clerk.process().map_or_else(crossbeam_channel::never, |process| process.heard.clone());
                select! {
                    recv(orders) -> order => match order {
                        Ok(order) => clerk.obey(order),
                        Err(_) => return,
                    },
                    recv(heard) -> news => news.into_iter().for_each(|news| clerk.hear(news)),
                    default(HEARTBEAT) => {}
                }
                let silence = if let Link::Up(process) = &clerk.link { process.silence() } else { Duration::ZERO };
                if silence > HEARTBEAT * PATIENCE && heard.is_empty() {
                    clerk.hear(Heard::End(End::Silent(silence)));
                }
            }
        });
    }

    fn process(&self) -> Option<&Process> {
        if let Link::Dialling(process) | Link::Up(process) = &self.link { Some(process) } else { None }
    }

    fn call(&self, call: Call) {
        self.process().into_iter().zip([call]).for_each(|(process, call)| process.call(call));
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Open(id, deliver) => {
                drop(self.clients.insert(id, Client { deliver, errands: Vec::new(), opened: None, lanes: None }))
            }
            Order::Submit(id, topic, ticket, request) => {
                let Some(client) = self.clients.get_mut(&id) else { return };
                let trace = client.opened.as_ref().and_then(|(.., request)| match &**request {
                    Request::Open(order) if let Source::Remote(address) = &order.source => {
                        Some(Source::Path(address.far_path()))
                    }
                    _ => None,
                });
                let begun = match &self.link {
                    Link::Lost(cause) => Err(Box::new(Answer::Disconnected(cause.clone()))),
                    _ => Errand::begin(topic, ticket, request.clone(), trace.as_ref()),
                };
                match begun {
                    Ok((errand, far_request)) => {
                        client.errands.push(errand);
                        self.call(Call::Submit(id, topic, ticket, Box::new(far_request)));
                    }
                    Err(answer) => (client.deliver)(Reply { topic, ticket, request, answer: *answer }),
                }
            }
            Order::Cancel(id, topic) => {
                self.call(Call::Cancel(id, topic));
                if let (Link::Dialling(_), Some(client)) = (&self.link, self.clients.get_mut(&id)) {
                    let given_up = Vec::from_iter(client.errands.extract_if(.., |errand| errand.topic == topic));
                    given_up.iter().for_each(|errand| (client.deliver)(errand.reply(Answer::Cancelled)));
                    if !given_up.is_empty() && self.clients.values().all(|client| client.errands.is_empty()) {
                        self.lose(|_, host, _| format!("connecting to {host} was cancelled"));
                    }
                }
            }
            Order::Close(id, _done) => {
                self.clients.remove(&id);
                self.call(Call::Close(id));
            }
        }
    }

    fn hear(&mut self, news: Heard) {
        match news {
            Heard::Greeting => {
                self.link = match std::mem::replace(&mut self.link, Link::Lost(String::new())) {
                    Link::Dialling(mut process) => {
                        process.questions = None;
                        Link::Up(process)
                    }
                    other => other,
                }
            }
            Heard::Word(word, bytes) => {
                self.call(Call::Received(bytes));
                word.into_iter().for_each(|(id, ticket, part)| self.pass_on(id, ticket, part));
            }
            Heard::End(end) => self.lose(|process, host, command| process.explain(end, host, command)),
        }
    }

    fn pass_on(&mut self, id: ChannelId, ticket: Ticket, part: Part) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        let Some(topic) = client.errands.iter().find(|errand| errand.ticket == ticket).map(|errand| errand.topic)
        else {
            return;
        };
        client.errands.retain(|errand| errand.topic != topic || errand.ticket >= ticket);
        let Some(position) = client.errands.iter().position(|errand| errand.ticket == ticket) else { return };
        let is_far_end =
            matches!(&part, Part::Finished(_)) || matches!(&part, Part::Answer(answer) if answer.is_last());
        let errand = &mut client.errands[position];
        let Some(reply) = errand.take(part, &self.host, client.lanes).map(|answer| errand.reply(answer)) else {
            return;
        };
        match &reply.answer {
            Answer::Loading(_) | Answer::Opened(_) => {
                (client.opened, client.lanes) = (Some((topic, ticket, reply.request.clone())), None)
            }
            Answer::Lanes(Ok(selection)) => client.lanes = Some(selection.table.count()),
            _ => {}
        }
        let is_last = reply.answer.is_last();
        let is_given_up =
            is_last && !is_far_end && client.errands[position + 1..].iter().all(|later| later.topic != topic);
        if is_last {
            client.errands.remove(position);
        }
        (client.deliver)(reply);
        if is_given_up {
            self.call(Call::Cancel(id, topic));
        }
    }

    fn lose(&mut self, explain: impl FnOnce(Process, &Host, &str) -> String) {
        let cause = match std::mem::replace(&mut self.link, Link::Lost(String::new())) {
            Link::Dialling(process) | Link::Up(process) => explain(process, &self.host, &self.command),
            Link::Lost(cause) => cause,
        };
        self.is_lost.store(true, Relaxed);
        for client in self.clients.values_mut() {
            let answer = || Answer::Disconnected(cause.clone());
            let mut replies = Vec::from_iter(client.errands.drain(..).map(|errand| errand.reply(answer())));
            let opened = client.opened.take().filter(|_| replies.is_empty());
            replies.extend(opened.map(|(topic, ticket, request)| Reply { topic, ticket, request, answer: answer() }));
            replies.into_iter().for_each(|reply| (client.deliver)(reply));
        }
        self.link = Link::Lost(cause);
    }
}
