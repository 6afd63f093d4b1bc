//! A topic's thread: takes the newest request, and sends its answers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use crossbeam_channel::Receiver;
use parking_lot::Mutex;

use super::findings::Analysis;
use super::local::Deliver;
use super::outcome::{Outcome, Stop};
use super::session::{Origin, Prepared, Session};
use super::{Answer, Cache, Order, Overview, Reply, Request, Revision, Ticket, Topic, browse, source};
use crate::load::{self, LoadEvent};
use crate::trace::{Change, Progress, Trace, Watch};

const BUG: &str = "Traceloom has a bug that stopped this work; the details are on standard error";

pub struct Job {
    pub ticket: Ticket,
    pub request: Arc<Request>,
    pub progress: Progress,
}

pub struct Shared {
    cache: Cache,
    deliver: Deliver,
    session: Mutex<Option<Arc<Session>>>,
    /// Rayon finishes one job before it takes up the next, so side panes get threads that the canvas does not need.
    background: OnceLock<Option<rayon::ThreadPool>>,
}

pub fn serve(shared: &Shared, topic: Topic, queue: &Receiver<Job>) {
    while let Ok(job) = queue.recv() {
        let job = queue.try_iter().last().unwrap_or(job);
        let is_about_trace = !matches!(*job.request, Request::Open(_) | Request::Browse(_));
        let session = shared.session.lock().clone().filter(|_| is_about_trace);
        let deliver =
            |answer| (shared.deliver)(Reply { topic, ticket: job.ticket, request: job.request.clone(), answer });
        let send = |answer: Answer| match session.as_ref().and_then(|session| session.change()) {
            Some(spoiled @ Change::Spoiled(_)) if answer.is_last() => deliver(Answer::Spoiled(spoiled.to_string())),
            Some(Change::Spoiled(_)) => job.progress.cancel(),
            Some(outdated) if answer.is_last() => {
                deliver(Answer::Outdated(outdated.to_string()));
                deliver(answer)
            }
            _ => deliver(answer),
        };
        let in_pool = || {
            let prepared = match &session {
                Some(session) => session.clone().prepare(&job.request),
                None => Err(Stop::Failed("no trace is open".to_owned())),
            };
            let work = || shared.answer(&job, prepared, &send).unwrap_or_else(Answer::from);
            let pool = is_background(topic).then(|| shared.background.get_or_init(|| background_pool().ok()));
            match pool {
                Some(Some(pool)) => pool.install(work),
                _ => work(),
            }
        };
        // Whoever waits for the answer must get one.
        send(catch_unwind(AssertUnwindSafe(in_pool)).unwrap_or_else(|_| Answer::Failed(BUG.to_owned())));
    }
}

fn is_background(topic: Topic) -> bool {
    use Topic::*;
    matches!(
        topic,
        Minimap | Legend | Overlay | Findings | Search | Detail | Aside | Export | Compared | Busiest | Alignment
    )
}

fn background_pool() -> Result<rayon::ThreadPool, rayon::ThreadPoolBuildError> {
    rayon::ThreadPoolBuilder::new().start_handler(|_| give_way(5)).build()
}

/// Lowers the priority of this thread, and of those that it starts.
pub fn give_way(_steps: i32) {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(_steps);
}

impl Shared {
    pub fn new(cache: Cache, deliver: Deliver) -> Shared {
        Shared { cache, deliver, session: Mutex::new(None), background: OnceLock::new() }
    }

    /// Returns the last answer, and sends any before it.
    fn answer(&self, job: &Job, prepared: Result<Prepared, Stop>, send: &(impl Fn(Answer) + Sync)) -> Outcome {
        let (progress, scratch) = (&job.progress, &self.cache.folder);
        let session = || prepared.as_ref().map(|own| &own.session).map_err(Stop::clone);
        let waits = || prepared.as_ref().ok().and_then(|own| own.waits.as_deref()).ok_or(Stop::Cancelled);
        match &*job.request {
            Request::Open(order) => Ok(self.open(order, progress, send)),
            Request::Browse(path) => {
                browse::list(path, scratch).map(Answer::Listing).map_err(|error| Stop::Failed(error.to_string()))
            }
            Request::Lanes(filter) => Ok(Answer::Lanes(session()?.select(filter, progress)?)),
            Request::Picture(request) => session()?.picture(request, progress, send).map(Answer::Picture),
            Request::Figure(request) => session()?.figure(request, waits().ok(), progress),
            Request::Export(request) => session()?.export(request, scratch, progress, send),
            Request::Legend(request) => session()?.legend(request, progress).map(Answer::Legend),
            Request::Probe { region, style, depth } => session()?.probe(region, style, *depth, progress),
            Request::Stacks { region, style } => session()?.stacks(region, style),
            Request::Arguments { region, function } => session()?.arguments(region, function, scratch, progress),
            Request::Table(request) => session()?.table(request, progress),
            Request::Distribution(request) => session()?.distribution(request, progress),
            Request::Durations { region, function } => session()?.durations(region, function, progress),
            Request::Seek { region, search, seek } => session()?.seek(region, search, *seek, progress),
            Request::Overlay { region, columns } => session()?.overlay(region, *columns, progress).map(Answer::Overlay),
            Request::Findings(region) => session()?.findings(waits()?, region, progress),
            Request::CriticalPath { region, columns } => {
                session()?.critical_path(waits()?, region, *columns).map(Answer::CriticalPath)
            }
            Request::Matrix { region, window } => session()?.matrix(region, window, progress),
            Request::Series { region, counters, columns } => session()?.series(region, counters, *columns, progress),
            Request::HeatMap { region, counter, size } => session()?.heat_map(region, counter, *size, progress),
            Request::Source(request) => Ok(Answer::Source(source::find(request, session()?.source(), scratch))),
            Request::Counters(region) => session()?.counters(region, progress),
            Request::Differing { region, most } => session()?.differing(region, *most),
            Request::Pack(region) => session()?.pack(waits()?, region, progress),
            Request::CountMatches(rules) => Ok(session()?.count_matches(rules)),
        }
    }

    fn open(&self, order: &Order, progress: &Progress, send: &impl Fn(Answer)) -> Answer {
        let (mut last, watch) = (Answer::Failed(BUG.to_owned()), Watch::default());
        let install = |trace, annex, analysis| {
            self.install(trace, Origin { source: order.source.clone(), watch: watch.clone(), annex, analysis })
        };
        for event in load::start(order.clone(), self.cache.clone(), watch.clone(), progress.clone()) {
            match event {
                LoadEvent::Progress(done, total) => send(Answer::Progress(done, total)),
                LoadEvent::Partial(trace) => send(Answer::Loading(install(trace, None, None))),
                LoadEvent::Complete(trace, annex) => {
                    last = Answer::Opened(install(trace, annex, Some(Analysis::new(self.cache.folder.clone()))))
                }
                LoadEvent::Failed(error) if matches!(watch.change(), Some(Change::Spoiled(_))) => {
                    last = Answer::Spoiled(error.to_string())
                }
                LoadEvent::Cancelled => last = Answer::Cancelled,
                LoadEvent::Failed(error) => {
                    if let Answer::Opened(part) = std::mem::replace(&mut last, Answer::Failed(error.to_string())) {
                        send(Answer::Loading(part));
                    }
                }
            }
        }
        last
    }

    /// Only the thread that opens traces calls this.
    fn install(&self, trace: Trace, origin: Origin) -> Overview {
        let revision = Revision(self.session.lock().as_ref().map_or(0, |session| session.revision.0) + 1);
        let session = Arc::new(Session::new(trace, origin, revision));
        let overview = session.overview();
        // Unmapping a large trace takes a while, and so happens after the lock is released.
        let replaced = self.session.lock().replace(session);
        replaced.iter().flat_map(|session| session.analysis()).for_each(|analysis| analysis.lifetime.cancel());
        drop(replaced);
        overview
    }
}
