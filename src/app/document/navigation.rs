//! Where each step leads. When threads are folded, the view's rows count folds and not lanes.

use std::ops::Range;
use std::sync::Arc;

use super::Document;
use super::view::{Axis, View, Window};
use crate::app::action::Navigation;
use crate::query::Level;
use crate::query::filter::LaneFilter;
use crate::trace::{LaneId, LaneTable, Nanos, Time, TimeRange};

/// At this zoom a nanosecond is about a hundred pixels wide.
const LEAST_NANOS: u64 = 10;
/// A key pans by this part of the view.
const PAN_STEP: f64 = 0.15;
/// Among more rows than the first of these, one cannot be made out. A jump to one then shows as many as the second.
const ROWS_AROUND: (u64, u64) = (128, 48);

/// Of the view's width. A run that is out of view keeps as much, so that it has a place to be drawn in.
const LEAST_PART: f64 = 0.002;

/// A run's place on an axis that it shares with another.
pub struct Berth {
    pub axis: TimeRange,
    /// Where the run starts on it.
    pub start: Time,
    /// The other's lanes, whose labels may need more room.
    pub beside: Option<Arc<LaneTable>>,
}

impl Document {
    fn start_on_axis(&self) -> Time {
        self.berth.as_ref().map_or(self.overview.span.start, |berth| berth.start)
    }

    /// As much of the window as the run covers, on its own clock. That is at least a nanosecond.
    pub fn time_in(&self, window: Window) -> TimeRange {
        let (nanos, span) = (self.time_axis().range(window), self.overview.span);
        let length = span.duration().0.max(1);
        let [start, end] = [nanos.start, nanos.end].map(|at| (Time(at) - self.start_on_axis()).0);
        let start = start.min(length - 1);
        TimeRange::new(span.start + Nanos(start), span.start + Nanos(end.clamp(start + 1, length)))
    }

    pub(super) fn on_time_axis(&self, time: TimeRange) -> Range<u64> {
        let [start, end] = [time.start, time.end].map(|at| (self.start_on_axis() + (at - self.overview.span.start)).0);
        start..end
    }

    pub fn axis_in_view(&self) -> Nanos {
        let nanos = self.time_axis().range(self.view().time);
        Nanos(nanos.end - nanos.start)
    }

    /// The part of the view's width that the run covers, from 0 to 1.
    pub(super) fn part_in_view(&self) -> [f32; 2] {
        let (view, own) = (self.time_axis().range(self.view().time), self.on_time_axis(self.time_in(self.view().time)));
        let [start, end] =
            [own.start, own.end].map(|at| at.saturating_sub(view.start) as f64 / (view.end - view.start) as f64);
        let start = start.min(1.0 - LEAST_PART);
        [start, end.clamp(start + LEAST_PART / 2.0, 1.0)].map(|part| part as f32)
    }

    pub(super) fn time_axis(&self) -> Axis {
        let span = self.berth.as_ref().map_or(self.overview.span, |berth| berth.axis);
        Axis { whole: span.start.0..(span.start + span.duration().max(Nanos(1))).0, least: LEAST_NANOS }
    }

    fn fold_edges(&self, is_folded: bool) -> Option<&[usize]> {
        self.shown.as_ref().filter(|_| is_folded).map(|shown| &shown.fold_edges[..])
    }

    fn row_axis(&self, is_folded: bool) -> Axis {
        let lanes = self.shown.as_ref().map_or(0, |shown| shown.selection.lanes.len());
        Axis { whole: 0..self.fold_edges(is_folded).map_or(lanes, |edges| edges.len() - 1) as u64, least: 1 }
    }

    fn on_row_axis(&self, lanes: Range<usize>, is_folded: bool) -> Range<u64> {
        let folds = |edges: &[usize]| {
            edges.partition_point(|&edge| edge <= lanes.start) - 1..edges.partition_point(|&edge| edge < lanes.end)
        };
        let (rows, all) = (self.fold_edges(is_folded).map_or(lanes.clone(), folds), self.row_axis(is_folded).whole.end);
        all.min(rows.start as u64)..all.min(rows.end as u64)
    }

    /// Among the lanes that are shown.
    pub(super) fn lanes_in_view(&self) -> Range<usize> {
        let View { rows, is_folded, .. } = *self.view();
        let rows = self.row_axis(is_folded).range(rows);
        let lane = |row: u64| self.fold_edges(is_folded).map_or(row as usize, |edges| edges[row as usize]);
        lane(rows.start)..lane(rows.end)
    }

    pub fn row_of(&self, lane: LaneId) -> Option<Range<usize>> {
        self.shown.as_ref()?.selection.lanes.iter().position(|&shown| shown == lane).map(|row| row..row + 1)
    }

    pub(super) fn settle_rows(&mut self) {
        if let Some(rows) = self.wanted_lane.take().and_then(|lane| self.row_of(lane)) {
            self.history.current = self.view_after(Navigation::Reach { time: None, rows: Some(rows) }, None);
        }
        if let rows @ Some(_) = self.wanted_rows.take() {
            self.history.current = self.view_after(Navigation::ZoomTo { time: None, rows }, None);
        }
    }

    /// `shown_depth` is that of the frame that the crosshair's stack shows.
    pub fn view_after(&self, navigation: Navigation, shown_depth: Option<u32>) -> View {
        let mut view = self.view().clone();
        let (time_axis, row_axis, is_folded) = (self.time_axis(), self.row_axis(view.is_folded), view.is_folded);
        let reach_rows = |window: Window, lanes: Range<usize>| {
            let (rows, now) = (self.on_row_axis(lanes, is_folded), row_axis.range(window));
            match now.end - now.start > ROWS_AROUND.0 {
                true => row_axis.centred(rows.clone(), ROWS_AROUND.1.max(rows.end - rows.start)),
                false => row_axis.reaching(window, rows),
            }
        };
        match navigation {
            Navigation::ZoomTo { time, rows } => {
                view.time = time.map_or(view.time, |time| time_axis.window(self.on_time_axis(time)));
                view.rows = rows.map_or(view.rows, |rows| row_axis.window(self.on_row_axis(rows, is_folded)));
            }
            Navigation::Zoom { anchor, factor } => {
                view.time = time_axis.zoomed(view.time, anchor[0], factor[0]);
                // The rows may be those of another run, which has more.
                view.rows = if factor[1] == 1.0 { view.rows } else { row_axis.zoomed(view.rows, anchor[1], factor[1]) };
            }
            Navigation::Pan([across, down]) => {
                view.time = time_axis.panned(view.time, across);
                view.rows = if down == 0.0 { view.rows } else { row_axis.panned(view.rows, down) };
            }
            Navigation::Step([across, down]) => {
                let rows = row_axis.range(view.rows);
                let at_least_one = PAN_STEP.max(1.0 / (rows.end - rows.start).max(1) as f64);
                return self.view_after(Navigation::Pan([across * PAN_STEP, down * at_least_one]), shown_depth);
            }
            Navigation::Reach { time, rows } => {
                view.time = time.map_or(view.time, |time| time_axis.reaching(view.time, self.on_time_axis(time)));
                view.rows = rows.map_or(view.rows, |rows| reach_rows(view.rows, rows));
            }
            Navigation::Fit => match (self.marks.outlined, self.marks.measured) {
                (Some(call), _) => {
                    let nanos = call.time.duration().0;
                    view.time = time_axis.centred(self.on_time_axis(call.time), nanos.saturating_add(nanos / 5));
                    view.rows = self.row_of(call.lane).map_or(view.rows, |row| reach_rows(view.rows, row));
                }
                (None, time) => return self.view_after(Navigation::ZoomTo { time, rows: None }, None),
            },
            Navigation::Home => (view.time, view.rows) = (Window::All, Window::All),
            Navigation::Filter(filter) => view.show(LaneFilter { order: view.filter.order.clone(), ..filter }),
            Navigation::Order(order) => {
                let rows = if order.is_some() { reach_rows(view.rows, 0..1) } else { Window::All };
                (view.filter.order, view.rows) = (order, rows);
            }
            Navigation::ToggleFold => {
                view.rows = self.row_axis(!is_folded).window(self.on_row_axis(self.lanes_in_view(), !is_folded));
                view.is_folded = !is_folded;
            }
            Navigation::Hide(hidden) => view.hidden = hidden,
            Navigation::Level(level) => view.level = level,
            Navigation::ToggleWaits => view.level = if view.level == Level::Waits { Level::Auto } else { Level::Waits },
            Navigation::Focus { time, lane } => {
                if let Some(time) = time {
                    let nanos = time.duration().0;
                    view.time = time_axis.centred(self.on_time_axis(time), nanos.saturating_add(nanos / 5));
                }
                view.rows = lane.and_then(|lane| self.row_of(lane)).map_or(view.rows, |row| reach_rows(view.rows, row));
                if lane.is_some_and(|lane| self.row_of(lane).is_none()) {
                    view.show(view.filter.cleared());
                }
            }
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
