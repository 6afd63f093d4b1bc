//! The start page: the library's trials.

use std::path::PathBuf;

use egui::{Context, Ui};

use crate::engine::{Cache, Order};
use crate::settings::Settings;

/// What the page wants of the window.
#[derive(Clone, Debug, PartialEq)]
pub enum Wish {
    Open(Run),
    Compare(Run, Run),
    OpenSample,
    /// Shows the dialog for opening a trace.
    Browse,
    /// Goes back to the open trace.
    Close,
}

/// A trial's trace, or its stored profile if that is gone.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub path: PathBuf,
    pub time_unit: Option<crate::trace::TimeUnit>,
    /// In place of the name of its folder.
    pub title: String,
    /// Why the stored profile stands in for the trace, if it does.
    pub notice: Option<String>,
}

pub struct LibraryPage {}

impl LibraryPage {
    /// Reads nothing until it is shown. Without a `file` there is no home to keep a library in.
    pub fn new(_context: &Context, _file: Option<PathBuf>, _cache: Cache) -> LibraryPage {
        LibraryPage {}
    }

    /// Called each time that the page comes up.
    pub fn refresh(&mut self) {}

    /// Opens the form for adding this trace.
    pub fn offer(&mut self, _trace: &Order) {}

    pub fn is_busy(&self) -> bool {
        false
    }

    /// `open` is the trace behind the page.
    pub fn ui(&mut self, _ui: &mut Ui, _open: Option<&Order>, _settings: &Settings) -> Option<Wish> {
        None
    }
}
