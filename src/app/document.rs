//! The open trace as the window knows it.

use std::ops::Range;

use super::action::{Action, Navigation};
use super::view::{Axis, History, View, Window};
use crate::engine::{Order, Overview, Region, Request, Selection, Topic, describe_scope};
use crate::query::Level;
use crate::query::filter::LaneFilter;
use crate::render::{Colours, Highlight, Mode, Style};
use crate::settings::Settings;
use crate::trace::{LaneId, Nanos, Time, TimeRange};

/// At this zoom a nanosecond is about a hundred pixels wide.
const LEAST_NANOS: u64 = 10;
/// A key pans by this part of the view.
const PAN_STEP: f64 = 0.15;

pub struct Document {
    pub order: Order,
    pub title: String,
    pub overview: Overview,
    pub is_loading: bool,
    pub history: History,
    /// The lanes without the filter.
    pub all: Option<Selection>,
    /// The lanes of the last filter that has been answered.
    pub shown: Option<(LaneFilter, Selection)>,
    pub mode: Mode,
    pub ignores_trace_colours: bool,
    pub highlight: Option<String>,
    pub crosshair: Option<Crosshair>,
    /// When the last step of a gradual change was made, in egui's seconds.
    pub gesture_time: Option<f64>,
    /// What could not be done as it was asked.
    notices: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crosshair {
    pub lane: LaneId,
    pub time: Time,
    /// How finely it was placed.
    pub resolution: Nanos,
}

/// What is in view, worked out once a frame for all panes. It has at least one lane.
pub struct Sight<'a> {
    pub document: &'a Document,
    pub settings: &'a Settings,
    pub all: &'a Selection,
    pub shown: &'a Selection,
    pub region: Region,
    pub style: Style,
    pub colours: Colours,
}

impl Sight<'_> {
    pub fn lanes(&self) -> &[LaneId] {
        self.region.lanes(&self.shown.lanes)
    }

    /// False for the moment between a change of filter and the engine's word on which lanes that leaves.
    pub fn is_settled(&self) -> bool {
        self.region.filter == self.document.view().filter
    }

    /// From rows that count from the first in view, to rows among all that the filter shows.
    pub fn among_shown(&self, rows: Range<usize>) -> Range<usize> {
        self.region.rows.start + rows.start..self.region.rows.start + rows.end
    }

    pub fn since_start(&self, time: Time) -> Nanos {
        time - self.document.overview.span.start
    }

    pub fn describe(&self) -> String {
        describe_scope(self.region.time, self.document.overview.span.start, &self.shown.table, self.lanes())
    }
}

impl Document {
    pub fn new(order: Order, overview: Overview, filter: LaneFilter) -> Document {
        let mut history = History::default();
        history.current.filter = filter;
        let (all, shown, mode, highlight, crosshair, gesture_time, notices) = Default::default();
        Document {
            title: order.source.title(),
            order,
            overview,
            is_loading: true,
            history,
            all,
            shown,
            mode,
            ignores_trace_colours: false,
            highlight,
            crosshair,
            gesture_time,
            notices,
        }
    }

    pub fn notify(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.overview.warnings.iter().chain(&self.notices)
    }

    pub fn view(&self) -> &View {
        &self.history.current
    }

    pub fn lane_requests(&self) -> [Action; 2] {
        let filter = &self.view().filter;
        [
            Action::Ask(Topic::AllLanes, Request::Lanes(filter.cleared())),
            Action::Ask(Topic::ShownLanes, Request::Lanes(filter.clone())),
        ]
    }

    pub fn time_in(&self, window: Window) -> TimeRange {
        let nanos = self.time_axis().range(window);
        TimeRange::new(Time(nanos.start), Time(nanos.end))
    }

    fn time_axis(&self) -> Axis {
        let span = self.overview.span;
        Axis { whole: span.start.0..(span.start + span.duration().max(Nanos(1))).0, least: LEAST_NANOS }
    }

    fn lane_axis(&self) -> Axis {
        Axis { whole: 0..self.shown.as_ref().map_or(0, |(_, shown)| shown.lanes.len() as u64), least: 1 }
    }

    pub fn sight<'a>(&'a self, settings: &'a Settings) -> Option<Sight<'a>> {
        let (filter, shown) = self.shown.as_ref().filter(|(_, shown)| !shown.lanes.is_empty())?;
        let rows = self.lane_axis().range(self.view().rows);
        Some(Sight {
            document: self,
            settings,
            all: self.all.as_ref().filter(|all| !all.lanes.is_empty())?,
            shown,
            region: Region {
                time: self.time_in(self.view().time),
                filter: filter.clone(),
                rows: rows.start as usize..rows.end as usize,
            },
            style: Style {
                level: self.view().level,
                mode: self.mode,
                scheme: settings.scheme,
                ignores_trace_colours: self.ignores_trace_colours,
                rules: settings.rules.clone(),
                highlight: self.highlight.clone().map(Highlight::Item),
            },
            colours: settings.theme.colours(),
        })
    }

    /// Where `navigation` leads. `shown_depth` is that of the frame that the crosshair's stack shows.
    pub fn view_after(&self, navigation: Navigation, shown_depth: Option<u32>) -> View {
        let (time_axis, lane_axis, mut view) = (self.time_axis(), self.lane_axis(), self.view().clone());
        match navigation {
            Navigation::ZoomTo { time, rows } => {
                view.time = time.map_or(view.time, |time| time_axis.window(time.start.0..time.end.0));
                view.rows = rows.map_or(view.rows, |rows| lane_axis.window(rows.start as u64..rows.end as u64));
            }
            Navigation::Zoom { anchor, factor } => {
                view.time = time_axis.zoomed(view.time, anchor[0], factor[0]);
                view.rows = lane_axis.zoomed(view.rows, anchor[1], factor[1]);
            }
            Navigation::Pan([across, down]) => {
                view.time = time_axis.panned(view.time, across);
                view.rows = lane_axis.panned(view.rows, down);
            }
            Navigation::Step([across, down]) => {
                let rows = lane_axis.range(view.rows);
                let at_least_one = PAN_STEP.max(1.0 / (rows.end - rows.start).max(1) as f64);
                return self.view_after(Navigation::Pan([across * PAN_STEP, down * at_least_one]), shown_depth);
            }
            Navigation::Home => (view.time, view.rows) = (Window::All, Window::All),
            Navigation::Filter(filter) if filter != view.filter => (view.filter, view.rows) = (filter, Window::All),
            Navigation::Filter(_) => {}
            Navigation::Level(level) => view.level = level,
            Navigation::Deeper(steps) => {
                let deepest = self.overview.max_depth;
                let from = if let Level::Depth(depth) = view.level { Some(depth) } else { shown_depth };
                let depth = from.map_or(deepest / 3, |depth| depth.saturating_add_signed(steps));
                view.level = Level::Depth(depth.min(deepest));
            }
        }
        view
    }
}
