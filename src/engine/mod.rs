//! The one way to a trace, for the window and the command line alike: serialisable requests and answers.
//!
//! Every [`Topic`] has a thread. A new request on a topic cancels the one before it, and never waits for other topics.

mod album;
mod arguments;
mod browse;
mod events;
mod export;
mod findings;
mod memo;
mod pictures;
mod profiles;
mod protocol;
mod session;
mod source;
mod tables;
mod worker;

use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};
use rustc_hash::FxHashMap;

pub use events::Overlay;
pub use export::{ExportRequest, Exported, Target, Written};
pub use pictures::{Delivery, FigureFile, FigureRequest, PictureRequest, Subject};
pub use protocol::*;
pub use source::{SourceFile, SourceRequest};
pub use tables::{DistributionRequest, Table, TableRequest, TableRow};

use crate::trace::Progress;
use worker::{Job, Shared};

pub struct Engine {
    shared: Arc<Shared>,
    replies: Receiver<Reply>,
    workers: FxHashMap<Topic, Worker>,
    last_ticket: Ticket,
    gives_way: bool,
}

/// How soon a reply is worth a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    Now,
    /// One of many in quick succession. Without a GPU, a frame for each would take the cores from the work itself.
    Soon,
}

struct Worker {
    jobs: Sender<Job>,
    latest: Progress,
    thread: JoinHandle<()>,
}

impl Engine {
    /// `wake` is called, on any thread, after each reply has been queued.
    pub fn new(cache: Cache, wake: impl Fn(Urgency) + Send + Sync + 'static) -> Engine {
        let (sender, replies) = crossbeam_channel::unbounded();
        let shared = Arc::new(Shared::new(cache, sender, Box::new(wake)));
        Engine { shared, replies, workers: FxHashMap::default(), last_ticket: Ticket(0), gives_way: false }
    }

    /// Makes the engine's threads give way to the caller's, so that a window stays fluid while every core scans.
    pub fn giving_way(mut self) -> Engine {
        self.gives_way = true;
        self
    }

    /// Returns at once. A request that is overtaken may end without its last answer.
    pub fn submit(&mut self, topic: Topic, request: Request) -> Ticket {
        self.last_ticket.0 += 1;
        let (shared, gives_way) = (&self.shared, self.gives_way);
        let worker = self.workers.entry(topic).or_insert_with(|| {
            let (jobs, queue) = crossbeam_channel::unbounded();
            let shared = shared.clone();
            let thread = std::thread::spawn(move || {
                worker::give_way(if gives_way { 5 } else { 0 });
                worker::serve(&shared, topic, &queue);
            });
            Worker { jobs, latest: Progress::default(), thread }
        });
        let progress = Progress::default();
        std::mem::replace(&mut worker.latest, progress.clone()).cancel();
        let _ = worker.jobs.send(Job { ticket: self.last_ticket, request: Arc::new(request), progress });
        self.last_ticket
    }

    pub fn cancel(&self, topic: Topic) {
        self.workers.get(&topic).inspect(|worker| worker.latest.cancel());
    }

    pub fn replies(&self) -> &Receiver<Reply> {
        &self.replies
    }

    /// Waits for the last answer, and shows `on_partial` the ones before it.
    pub fn ask(&mut self, request: Request, on_partial: impl FnMut(Answer)) -> Answer {
        self.ask_until(request, on_partial, || false)
    }

    /// The same, but cancels the work once it `is_unwanted`, which is asked at each partial answer.
    pub fn ask_until(
        &mut self,
        request: Request,
        mut on_partial: impl FnMut(Answer),
        is_unwanted: impl Fn() -> bool,
    ) -> Answer {
        let ticket = self.submit(Topic::Main, request);
        for reply in self.replies.iter().filter(|reply| reply.ticket == ticket) {
            if reply.answer.is_last() {
                return reply.answer;
            }
            on_partial(reply.answer);
            if is_unwanted() {
                self.cancel(Topic::Main);
            }
        }
        Answer::Failed("the engine has stopped".to_owned())
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.workers.values().for_each(|worker| worker.latest.cancel());
        // An export must get to remove its unfinished files before the program ends.
        if let Some(Worker { jobs, thread, .. }) = self.workers.remove(&Topic::Excerpt) {
            drop(jobs);
            let _ = thread.join();
        }
    }
}
