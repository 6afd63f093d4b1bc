//! Everything that the user, or a pane on the user's behalf, can ask for.

use std::ops::Range;

use super::document::Crosshair;
use crate::engine::{Request, Source, Topic};
use crate::query::Level;
use crate::query::filter::LaneFilter;
use crate::render::Mode;
use crate::settings::Change;
use crate::trace::{TimeRange, TimeUnit};

pub type Actions = Vec<Action>;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Open(Source),
    /// Reads the open trace anew.
    SetTimeUnit(TimeUnit),
    CancelLoading,
    Quit,
    Navigate(Navigation),
    Undo,
    Redo,
    SetMode(Mode),
    UseTraceColours(bool),
    /// By the label of a row in the function list.
    Highlight(Option<String>),
    SetCrosshair(Crosshair),
    /// Closes the colour dialog, or else drops the highlight, or else the crosshair.
    Dismiss,
    Change(Change),
    ShowOpen,
    ShowFilter,
    ShowHelp,
    CloseModal,
    ShowColours(bool),
    /// Does nothing if the same has been asked about the same data, so a pane may say it in every frame.
    Ask(Topic, Request),
    /// Stops work that is no longer wanted.
    Withdraw(Topic),
}

/// A change that can be undone.
#[derive(Clone, Debug, PartialEq)]
pub enum Navigation {
    /// An axis that is `None` stays as it is.
    ZoomTo {
        time: Option<TimeRange>,
        rows: Option<Range<usize>>,
    },
    /// For time and lanes: the point that stays, from 0 to 1 across the view, and how much closer to go.
    Zoom {
        anchor: [f64; 2],
        factor: [f64; 2],
    },
    /// In widths and heights of the view.
    Pan([f64; 2]),
    /// In steps of a key.
    Step([f64; 2]),
    Home,
    Filter(LaneFilter),
    Level(Level),
    /// From the depth that is shown, or that of the crosshair's frame.
    Deeper(i32),
}

impl Navigation {
    pub const fn zoom_centre(time: f64, lanes: f64) -> Navigation {
        Navigation::Zoom { anchor: [0.5; 2], factor: [time, lanes] }
    }

    /// Whether it comes in many small steps that are undone as one.
    pub fn is_gradual(&self) -> bool {
        matches!(self, Navigation::Zoom { .. } | Navigation::Pan(_) | Navigation::Step(_))
    }
}

impl From<Navigation> for Action {
    fn from(navigation: Navigation) -> Action {
        Action::Navigate(navigation)
    }
}
