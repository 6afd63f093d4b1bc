//! Does on threads what a frame has no time for, such as reading the user's files from a slow network.

use std::io;
use std::path::PathBuf;
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};

use super::details::Compared;
use super::dialogs::PictureOptions;
use crate::render::Image;
use crate::saved_view::SavedView;

pub enum Outcome {
    Compared(Box<Compared>),
    Previewed(PictureOptions, Option<Image>),
    Saved(PathBuf, io::Result<()>),
    Read(PathBuf, Box<Result<SavedView, String>>),
}

pub struct Errands {
    context: egui::Context,
    outcomes: (Sender<Outcome>, Receiver<Outcome>),
    pending: usize,
    threads: Vec<JoinHandle<()>>,
}

impl Errands {
    pub fn new(context: &egui::Context) -> Errands {
        Errands { context: context.clone(), outcomes: crossbeam_channel::unbounded(), pending: 0, threads: Vec::new() }
    }

    pub fn start(&mut self, errand: impl FnOnce() -> Outcome + Send + 'static) {
        let (context, report) = (self.context.clone(), self.outcomes.0.clone());
        self.pending += 1;
        self.threads.retain(|thread| !thread.is_finished());
        self.threads.push(std::thread::spawn(move || {
            let _ = report.send(errand());
            context.request_repaint();
        }));
    }

    pub fn next_outcome(&mut self) -> Option<Outcome> {
        self.outcomes.1.try_recv().ok().inspect(|_| self.pending -= 1)
    }

    pub fn is_busy(&self) -> bool {
        self.pending > 0
    }
}

/// Waits for the last file to be whole.
impl Drop for Errands {
    fn drop(&mut self) {
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
