//! Everything that the user, or a pane on the user's behalf, can ask for.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::compare::Alignment;
use super::details::Tab;
use super::document::{Columns, Crosshair, Place};
use super::library::Wish;
use crate::app::dialogs::Export;
use crate::engine::{ExportRequest, Request, Source, Topic};
use crate::files::Existing;
use crate::query::chart::Party;
use crate::query::filter::LaneFilter;
use crate::query::{Call, LaneOrder, Level, Search};
use crate::render::{Highlight, Mode};
use crate::settings::Change;
use crate::trace::{LaneId, TimeRange, TimeUnit};

pub type Actions = Vec<Action>;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Open(Source),
    /// The same trace as it is now, with the same view.
    OpenAgain,
    OpenView(PathBuf),
    /// Reads the open trace anew.
    SetTimeUnit(TimeUnit),
    CancelLoading,
    /// Shows it under the open run.
    Compare(Source),
    EndComparison,
    SwapRuns,
    Align(Alignment),
    /// Comes from the second run's canvas, or is for its engine.
    OnRival(Box<Action>),
    ShowLibrary,
    AddToLibrary,
    Library(Wish),
    Quit,
    /// Says why a key has done nothing.
    Explain(&'static str),
    Navigate(Navigation),
    Undo,
    Redo,
    Edit(Edit),
    /// Brings a call into view and outlines it.
    Reveal(Call),
    GoTo(Party),
    Visit(Visit),
    /// Closes the colour dialog or the search, or else drops one mark.
    Dismiss,
    Change(Change),
    Show(Dialog),
    CloseModal,
    ShowColours(bool),
    /// Opens the search bar, and with a search fills it in.
    ShowSearch(Option<Search>),
    CloseSearch,
    FindNext,
    FindPrevious,
    /// `None` hides the pane under the canvas.
    ShowTab(Option<Tab>),
    Save(Export, PathBuf, Existing),
    ExportRegion(Box<ExportRequest>),
    /// Of the window, or of `render`.
    CopyCommandLine {
        renders: bool,
    },
    /// Does nothing if the same has been asked about the same data, so a pane may say it in every frame.
    Ask(Topic, Box<Request>),
    /// Stops work that is no longer wanted.
    Withdraw(Topic),
}

/// Where a finding leads. What is `None` stays as it is, but for the highlight, which goes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Visit {
    pub time: Option<TimeRange>,
    pub lane: Option<LaneId>,
    pub function: Option<Arc<str>>,
    /// A call on that lane to outline.
    pub example: Option<TimeRange>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    Open,
    OpenRemote,
    OpenView,
    Compare,
    Filter,
    Hide,
    Metrics,
    Save(Export),
    ExportRegion,
    Commands,
    Help,
}

/// A change to the document that is not a step of its history.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Mode(Mode),
    ToggleTraceColours,
    DropViewColours,
    Highlight(Option<Highlight>),
    Crosshair(Crosshair),
    Measure(Option<TimeRange>),
    ToggleEvents,
    TogglePath,
    /// `None` is the crosshair's lane.
    TogglePin(Option<LaneId>),
    UnpinAll,
    ToggleUnfolded(Option<LaneId>),
    Columns(Columns),
    ShowSource(Place),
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
    /// Pans just if these are out of view.
    Reach {
        time: Option<TimeRange>,
        rows: Option<Range<usize>>,
    },
    /// Zooms to the call that is outlined, or else to the measured range.
    Fit,
    Home,
    /// Keeps the order of lanes.
    Filter(LaneFilter),
    Order(Option<LaneOrder>),
    ToggleFold,
    Hide(Vec<String>),
    Level(Level),
    /// Between the `waits` level and `auto`.
    ToggleWaits,
    /// Zooms to the time, and brings the lane into view even if the filter leaves it out.
    Focus {
        time: Option<TimeRange>,
        lane: Option<LaneId>,
    },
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

impl Action {
    /// Whether it only says what a pane wants to know, as in every frame.
    pub fn is_routine(&self) -> bool {
        match self {
            Action::OnRival(inner) => inner.is_routine(),
            other => matches!(other, Action::Ask(..) | Action::Withdraw(_)),
        }
    }

    pub fn ask(topic: Topic, request: Request) -> Action {
        Action::Ask(topic, Box::new(request))
    }
}

impl From<Navigation> for Action {
    fn from(navigation: Navigation) -> Action {
        Action::Navigate(navigation)
    }
}

impl From<Edit> for Action {
    fn from(edit: Edit) -> Action {
        Action::Edit(edit)
    }
}

impl From<Change> for Action {
    fn from(change: Change) -> Action {
        Action::Change(change)
    }
}

impl From<Dialog> for Action {
    fn from(dialog: Dialog) -> Action {
        Action::Show(dialog)
    }
}
