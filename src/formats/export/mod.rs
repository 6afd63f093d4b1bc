//! Writes a scope of any trace in another format.
//!
//! An [`Excerpt`] says what is in the scope. Its records are cut into windows of time, which the cores sort, turn into
//! enters and leaves, and hand to the format's [`Writer`](pipeline::Writer). No step holds more than a window.

mod chrome;
mod csv;
mod excerpt;
mod frames;
mod losses;
pub(super) mod marks;
mod messages;
mod otf;
mod paje;
mod pipeline;
mod sources;
mod survey;
mod target;
mod tau;
mod text;
mod windows;

use std::io;
use std::path::Path;

pub use csv::without_formula;
pub use target::{Target, holds_only_an_export, is_part_of_a_trace};

use crate::trace::{Cancelled, FunctionId, Progress, Scope, Scratch, SiteId, Trace};
use excerpt::Excerpt;
use losses::Losses;
use pipeline::Pipeline;

pub struct Export<'a> {
    pub trace: &'a Trace,
    pub scope: Scope<'a>,
    /// Whose messages, counters and instants go along. Those of the scope's lanes always do.
    pub sites: &'a [SiteId],
    pub target: Target,
    /// What the files in a folder are named after.
    pub name: &'a str,
    /// In sRGB, for the formats that have colours.
    pub colour: &'a dyn Fn(FunctionId) -> [u8; 3],
    pub scratch: &'a Scratch,
    pub progress: &'a Progress,
}

pub struct Report {
    pub bytes: u64,
    /// In a folder, the file that other tools are given.
    pub main_file: Option<String>,
    /// What cutting a region out does in any format.
    pub notes: Vec<String>,
    /// What this format cannot hold.
    pub losses: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("there is nothing to export: the scope has no lane, counter, message or instant event")]
    Empty,
    #[error(transparent)]
    Output(#[from] io::Error),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Export<'_> {
    /// Makes the file or folder `path`, which must not exist. After an error, a part of it may be there.
    pub fn write(&self, path: &Path) -> Result<Report, ExportError> {
        let mut losses = Losses::default();
        let excerpt = Excerpt::new(self, &mut losses)?;
        if self.target.is_folder() {
            std::fs::create_dir(path)?;
        }
        let (stem, mut pipeline) = (target::stem_of(self.name), Pipeline::new(&excerpt, self.progress, losses));
        match self.target {
            Target::Paje => paje::write(&mut pipeline, self.colour, path),
            Target::Vite => paje::write_by_process(&mut pipeline, self.colour, path, &stem),
            Target::Otf => otf::write(&mut pipeline, path, &stem),
            Target::Tau => tau::write(&mut pipeline, path),
            Target::Chrome => chrome::write(&mut pipeline, path),
            Target::Csv => csv::write(&mut pipeline, path),
        }?;
        let (notes, losses) = pipeline.losses.in_words();
        Ok(Report { bytes: pipeline.bytes, main_file: self.target.main_file(&stem), notes, losses })
    }
}
