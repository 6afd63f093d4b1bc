//! The open trace as the window knows it.

mod navigation;
mod saving;
mod sight;
mod steps;
mod view;

use std::ops::Range;
use std::sync::Arc;

pub use navigation::Berth;
pub use sight::Sight;
pub use view::{View, Window};

use super::action::{Action, Edit};
use super::library::Run;
use crate::engine::{Order, Overview, Request, Selection, Topic};
use crate::query::filter::LaneFilter;
use crate::query::tree::Measure;
use crate::query::{Call, Derived, Item};
use crate::render::{ColourRule, Highlight, Mode, Scheme, fold_edges};
use crate::trace::{LaneId, Nanos, SourceLocation, Time, TimeRange};
use view::History;

pub struct Document {
    pub order: Order,
    pub title: String,
    /// Why it is the library's profile of a trial, and not its trace.
    pub stands_in: Option<String>,
    /// These two are for a run that is compared with another.
    pub berth: Option<Berth>,
    pub shared_colours: Option<Vec<Item>>,
    pub overview: Overview,
    pub is_loading: bool,
    pub history: History,
    /// The lanes without the filter.
    pub all: Option<Selection>,
    pub shown: Option<Shown>,
    /// Those of a saved view, until its lanes are known.
    wanted_rows: Option<Range<usize>>,
    /// To be brought into view once a new filter shows it.
    pub wanted_lane: Option<LaneId>,
    pub mode: Mode,
    pub ignores_trace_colours: bool,
    pub view_colours: Option<ViewColours>,
    pub shows_events: bool,
    pub shows_path: bool,
    pub marks: Marks,
    pub columns: Columns,
    /// What the source pane shows.
    pub place: Option<Place>,
    /// When the last step of a gradual change was made, in egui's seconds.
    pub gesture_time: Option<f64>,
    /// What could not be done as it was asked.
    notices: Vec<String>,
}

/// The lanes of the last filter that has been answered.
pub struct Shown {
    pub filter: LaneFilter,
    pub selection: Selection,
    fold_edges: Vec<usize>,
}

/// Those of a saved view. They hold for this document, and leave the user's settings as they are.
#[derive(Clone)]
pub struct ViewColours {
    rules: Vec<ColourRule>,
    scheme: Option<Scheme>,
    /// The user's rules when the view was opened. Those made since come before the view's.
    own_rules: Vec<ColourRule>,
}

#[derive(Default)]
pub struct Marks {
    pub highlight: Option<Highlight>,
    pub crosshair: Option<Crosshair>,
    /// The panes' time, in place of the view's.
    pub measured: Option<TimeRange>,
    pub outlined: Option<Call>,
    /// Sorted.
    pub pinned: Vec<LaneId>,
    pub unfolded: Option<LaneId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crosshair {
    pub lane: LaneId,
    pub time: Time,
    /// How finely it was placed.
    pub resolution: Nanos,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns {
    /// `None` until the user has chosen.
    pub chosen: Option<Vec<Measure>>,
    /// Also those that are not shown.
    pub derived: Vec<Derived>,
}

/// A function, loop or line, and where it is if the trace says.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub name: Arc<str>,
    pub source: Option<SourceLocation>,
}

impl Document {
    pub fn new(order: Order, overview: Overview) -> Document {
        let (history, all, shown, wanted_rows, mode, view_colours, marks, columns, place, gesture_time, notices) =
            Default::default();
        Document {
            title: order.source.title(),
            stands_in: None,
            berth: None,
            shared_colours: None,
            order,
            overview,
            is_loading: true,
            history,
            all,
            shown,
            wanted_rows,
            wanted_lane: None,
            mode,
            ignores_trace_colours: false,
            view_colours,
            shows_events: true,
            shows_path: false,
            marks,
            columns,
            place,
            gesture_time,
            notices,
        }
    }

    pub fn stand_for(&mut self, run: &Run) {
        (self.title, self.stands_in) = (run.title.clone(), run.notice.clone());
    }

    pub fn notify(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.notices.iter().rev().chain(&self.stands_in).chain(&self.overview.warnings)
    }

    pub fn view(&self) -> &View {
        &self.history.current
    }

    pub fn has_lanes(&self) -> bool {
        self.all.as_ref().is_some_and(|all| !all.lanes.is_empty())
    }

    pub fn lane_requests(&self) -> [Action; 2] {
        let filter = &self.view().filter;
        [
            Action::ask(Topic::AllLanes, Request::Lanes(filter.cleared())),
            Action::ask(Topic::ShownLanes, Request::Lanes(filter.clone())),
        ]
    }

    pub fn receive_lanes(&mut self, topic: Topic, filter: &LaneFilter, selection: Selection) {
        if topic == Topic::AllLanes {
            self.all = Some(selection);
            return;
        }
        let is_final = !self.is_loading && *filter == self.view().filter;
        // From the command line, or after a change of layer: the dialog applies none that leaves nothing.
        let is_void = is_final && selection.table.active_lanes > 0 && *filter != LaneFilter::default();
        if let Some(complaint) = selection.complaint.as_ref().filter(|_| is_void) {
            let layer = filter.layer.resolve(&selection.table);
            let is_layer_usable = filter.cleared() != *filter && layer.is_ok();
            self.history.current.filter = if is_layer_usable { filter.cleared() } else { LaneFilter::default() };
            self.wanted_rows = None;
            return self.notify(match layer {
                Ok(_) => format!("The filter `{}` was not applied. {complaint}", filter.expression),
                Err(complaint) => format!("The default layer is shown, since {complaint}."),
            });
        }
        self.shown = Some(Shown {
            filter: filter.clone(),
            fold_edges: fold_edges(&selection.table, &selection.lanes),
            selection,
        });
        if is_final {
            self.settle_rows();
        }
    }

    pub fn edit(&mut self, edit: Edit) {
        let (at_crosshair, marks) = (self.marks.crosshair.map(|crosshair| crosshair.lane), &mut self.marks);
        match edit {
            Edit::Mode(mode) => self.mode = mode,
            Edit::ToggleTraceColours => self.ignores_trace_colours ^= true,
            Edit::DropViewColours => self.view_colours = None,
            Edit::Highlight(highlight) => marks.highlight = highlight,
            Edit::Crosshair(crosshair) => (marks.crosshair, marks.outlined) = (Some(crosshair), None),
            Edit::Measure(time) => (marks.measured, marks.outlined) = (time, None),
            Edit::ToggleEvents => self.shows_events ^= true,
            Edit::TogglePath => self.shows_path ^= true,
            Edit::TogglePin(lane) => {
                match lane.or(at_crosshair).map(|lane| (lane, marks.pinned.binary_search(&lane))) {
                    Some((_, Ok(position))) => _ = marks.pinned.remove(position),
                    Some((lane, Err(position))) => marks.pinned.insert(position, lane),
                    None => {}
                }
            }
            Edit::UnpinAll => marks.pinned.clear(),
            Edit::ToggleUnfolded(lane) => {
                marks.unfolded = lane.or(at_crosshair).filter(|&lane| Some(lane) != marks.unfolded)
            }
            Edit::Columns(columns) => self.columns = columns,
            Edit::ShowSource(place) => self.place = Some(place),
        }
    }
}

impl Crosshair {
    /// For one that no pointer placed: about as fine as a pixel of `view`.
    pub fn within(view: TimeRange, lane: LaneId, time: Time) -> Crosshair {
        Crosshair { lane, time, resolution: Nanos(view.duration().0 / 1000) }
    }
}

impl Marks {
    pub fn drop_one(&mut self) {
        if self.highlight.take().is_none() && self.measured.take().is_none() {
            (self.crosshair, self.outlined) = (None, None);
        }
    }
}
