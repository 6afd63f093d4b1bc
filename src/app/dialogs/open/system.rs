//! The desktop's own dialog for choosing a file.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

/// Where there is no system dialog, asking for one ends at once, just as if the user had cancelled it.
const FASTER_THAN_A_PERSON: Duration = Duration::from_millis(400);

pub struct SystemDialog(Receiver<Verdict>);

pub enum Verdict {
    Picked(PathBuf),
    Cancelled,
    Missing,
}

impl SystemDialog {
    pub fn start(context: &egui::Context, folder: PathBuf) -> SystemDialog {
        let picking =
            rfd::AsyncFileDialog::new().set_title("Open any file of a trace").set_directory(folder).pick_file();
        let ((sender, receiver), context, started) = (crossbeam_channel::bounded(1), context.clone(), Instant::now());
        std::thread::spawn(move || {
            let _ = sender.send(match pollster::block_on(picking) {
                Some(file) => Verdict::Picked(file.path().to_owned()),
                None if started.elapsed() < FASTER_THAN_A_PERSON => Verdict::Missing,
                None => Verdict::Cancelled,
            });
            context.request_repaint();
        });
        SystemDialog(receiver)
    }

    /// `None` while it is open.
    pub fn verdict(&self) -> Option<Verdict> {
        self.0.try_recv().ok()
    }
}
