//! Saves settings on a thread, since a home folder may be on a slow network.

use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};

use crate::settings::{Change, SettingsFile};

pub struct Saver {
    thread: Option<(Sender<Change>, JoinHandle<()>)>,
    failures: Receiver<String>,
}

impl Saver {
    pub fn new(file: Option<SettingsFile>, wake: impl Fn() + Send + 'static) -> Saver {
        let (changes, queue) = crossbeam_channel::unbounded();
        let (report, failures) = crossbeam_channel::unbounded();
        let save_all = move |file: SettingsFile| {
            while let Ok(first) = queue.recv() {
                let batch: Vec<Change> = std::iter::once(first).chain(queue.try_iter()).collect();
                if let Err(error) = file.save(&batch) {
                    let _ = report.send(error.to_string());
                    wake();
                }
            }
        };
        Saver { thread: file.map(|file| (changes, std::thread::spawn(move || save_all(file)))), failures }
    }

    pub fn save(&self, change: Change) {
        if let Some((changes, _)) = &self.thread {
            let _ = changes.send(change);
        }
    }

    pub fn failure(&self) -> Option<String> {
        self.failures.try_recv().ok()
    }
}

/// Waits for the last change to reach the disk.
impl Drop for Saver {
    fn drop(&mut self) {
        if let Some((changes, thread)) = self.thread.take() {
            drop(changes);
            let _ = thread.join();
        }
    }
}
