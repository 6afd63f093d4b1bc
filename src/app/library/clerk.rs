//! The page's way to the library. The file may be far away or locked, so only other threads touch it.

use std::path::Path;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use egui::Context;
use parking_lot::Mutex;

use super::job::{Job, Outcome};
use crate::engine::Cache;
use crate::library::{Error, Importer, Library};
use crate::render::Style;
use crate::trace::Progress;

type Work = Box<dyn FnOnce() + Send>;

pub struct Clerk {
    library: Arc<Library>,
    pub cache: Cache,
    context: Context,
    /// Of the thread for short reads, once there has been one.
    queue: Option<Sender<Work>>,
    /// Each piece of unfinished work has a clone.
    unfinished: Arc<()>,
}

/// A job that is being done. Dropping it cancels the job.
pub struct Task {
    pub outcome: Receiver<Result<Outcome, Error>>,
    pub status: Arc<Mutex<Status>>,
    lifetime: Progress,
}

#[derive(Clone, Default)]
pub struct Status {
    pub doing: String,
    /// Of the trace that is being read.
    pub part: Option<f32>,
}

impl Drop for Task {
    fn drop(&mut self) {
        self.lifetime.cancel();
    }
}

impl Clerk {
    pub fn new(context: &Context, file: &Path, cache: Cache) -> Clerk {
        let library = Arc::new(Library::at(file));
        Clerk { library, cache, context: context.clone(), queue: None, unfinished: Arc::default() }
    }

    pub fn path(&self) -> &Path {
        self.library.path()
    }

    pub fn is_busy(&self) -> bool {
        Arc::strong_count(&self.unfinished) > 1
    }

    /// The file may have changed in any way, so it is checked again before the next write.
    pub fn start_afresh(&mut self) {
        self.library = Arc::new(Library::at(self.path()));
    }

    /// In the order of asking.
    pub fn read<T: Send + 'static>(&mut self, read: impl FnOnce(&Library) -> T + Send + 'static) -> Receiver<T> {
        let (work, result) = self.prepare(read);
        let queue = self.queue.get_or_insert_with(|| {
            let (queue, pieces) = crossbeam_channel::unbounded::<Work>();
            std::thread::spawn(move || pieces.iter().for_each(|work| work()));
            queue
        });
        let _ = queue.send(work);
        result
    }

    /// For work that may take long, and must not hold up the reads.
    pub fn spawn<T: Send + 'static>(&self, work: impl FnOnce(&Library) -> T + Send + 'static) -> Receiver<T> {
        let (work, result) = self.prepare(work);
        std::thread::spawn(work);
        result
    }

    /// `style` is for thumbnails.
    pub fn start(&self, job: Job, style: Style) -> Task {
        let (status, lifetime) = (Arc::<Mutex<Status>>::default(), Progress::default());
        let (for_bytes, for_words) = ((status.clone(), self.context.clone()), (status.clone(), self.context.clone()));
        let on_progress = Box::new(move |done, total| {
            for_bytes.0.lock().part = (total > 0).then(|| done as f32 / total as f32);
            for_bytes.1.request_repaint();
        });
        let importer = Importer { cache: self.cache.clone(), style, lifetime: lifetime.clone(), on_progress };
        let tell = move |doing| {
            *for_words.0.lock() = Status { doing, part: None };
            for_words.1.request_repaint();
        };
        Task { outcome: self.spawn(move |library| job.run(library, &importer, &tell)), status, lifetime }
    }

    fn prepare<T: Send + 'static>(&self, work: impl FnOnce(&Library) -> T + Send + 'static) -> (Work, Receiver<T>) {
        let (library, context, unfinished) = (self.library.clone(), self.context.clone(), self.unfinished.clone());
        let (sender, result) = crossbeam_channel::bounded(1);
        let work = move || {
            let _ = sender.send(work(&library));
            drop(unfinished);
            context.request_repaint();
        };
        (Box::new(work), result)
    }
}

/// The answer to the latest question. The one before it stays until it has come.
pub struct Fetched<Key, T> {
    asked: Option<(Key, Receiver<T>)>,
    answer: Option<T>,
}

impl<Key, T> Default for Fetched<Key, T> {
    fn default() -> Self {
        Fetched { asked: None, answer: None }
    }
}

impl<Key: PartialEq, T> Fetched<Key, T> {
    pub fn get(&mut self, key: Key, ask: impl FnOnce() -> Receiver<T>) -> Option<&T> {
        self.asked.take_if(|(asked, _)| *asked != key);
        if let Ok(answer) = self.asked.get_or_insert_with(|| (key, ask())).1.try_recv() {
            self.answer = Some(answer);
        }
        self.answer.as_ref()
    }
}
