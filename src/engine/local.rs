//! Answers requests in this process, with a thread for each topic.

use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam_channel::Sender;
use rustc_hash::FxHashMap;

use super::worker::{self, Job, Shared};
use super::{Cache, Reply, Request, Ticket, Topic};
use crate::trace::Progress;

/// It is called on any thread.
pub type Deliver = Arc<dyn Fn(Reply) + Send + Sync>;

pub struct Local {
    shared: Arc<Shared>,
    workers: FxHashMap<Topic, Worker>,
    pub gives_way: bool,
}

struct Worker {
    jobs: Sender<Job>,
    latest: Progress,
    thread: JoinHandle<()>,
}

impl Local {
    pub fn new(cache: Cache, deliver: Deliver) -> Local {
        Local { shared: Arc::new(Shared::new(cache, deliver)), workers: FxHashMap::default(), gives_way: false }
    }

    pub fn submit(&mut self, topic: Topic, ticket: Ticket, request: Arc<Request>) {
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
        let _ = worker.jobs.send(Job { ticket, request, progress });
    }

    pub fn cancel(&self, topic: Topic) {
        self.workers.get(&topic).inspect(|worker| worker.latest.cancel());
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        self.workers.values().for_each(|worker| worker.latest.cancel());
        // An export must get to remove its unfinished files before the program ends.
        if let Some(Worker { jobs, thread, .. }) = self.workers.remove(&Topic::Excerpt) {
            drop(jobs);
            let _ = thread.join();
        }
    }
}
