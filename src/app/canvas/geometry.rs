//! From points on the screen to times and rows, and back.

use std::ops::Range;

use egui::{Rangef, Rect, Ui};

use crate::app::document::Sight;
use crate::app::pictures::frame_for;
use crate::app::widgets::area;
use crate::render::events::Placing;
use crate::render::raster::Frame;
use crate::render::{Rows, Spacing};
use crate::trace::{LaneId, Nanos, Time, TimeRange};

pub struct Geometry {
    pub rect: Rect,
    pub time: TimeRange,
    pub columns: usize,
    pub rows: Rows,
}

impl Geometry {
    pub fn placing(&self, sight: &Sight) -> Placing<'_> {
        Placing { canvas: area(self.rect), time: self.time, rows: &self.rows, first_row: sight.region.rows.start }
    }

    /// For something on the time axis that has no rows of lanes, with the frame of a picture that fills it.
    pub fn timeline(ui: &Ui, rect: Rect, sight: &Sight) -> (Geometry, Frame) {
        let (rect, frame) = frame_for(ui.ctx(), rect.with_max_y(rect.bottom().max(rect.top() + 1.0)), Spacing::Gaps);
        (Geometry { rect, time: sight.region.time, columns: frame.width, rows: Rows::single(frame.height) }, frame)
    }

    fn column_at(&self, x: f32) -> usize {
        (((x - self.rect.left()) / self.rect.width() * self.columns as f32) as usize).min(self.columns - 1)
    }

    fn pixel_row_at(&self, y: f32) -> usize {
        (((y - self.rect.top()) / self.rect.height() * self.rows.height as f32) as usize).min(self.rows.height - 1)
    }

    /// The whole nanoseconds in the pixel columns from one `x` to another. Points outside count as the nearest edge.
    pub fn times_in(&self, x: Rangef) -> TimeRange {
        let scaled = |column: usize| u128::from(self.time.duration().0) * column as u128;
        let (start, end) = (
            scaled(self.column_at(x.min)) / self.columns as u128,
            scaled(self.column_at(x.max) + 1).div_ceil(self.columns as u128),
        );
        TimeRange::new(self.time.start + Nanos(start as u64), self.time.start + Nanos(end as u64))
    }

    /// The rows, counted from the first in view, that show in the pixel rows from one `y` to another.
    pub fn rows_in(&self, y: Rangef) -> Range<usize> {
        self.rows.within(self.pixel_row_at(y.min)..self.pixel_row_at(y.max) + 1)
    }

    /// Of the `lanes` in view, the one that stands for this height: of a fold the first, and of a pixel row the middle.
    pub fn lane_at(&self, y: f32, lanes: &[LaneId]) -> Option<LaneId> {
        let rows = self.rows_in(Rangef::point(y));
        lanes.get(self.rows.fold_of(rows.start.midpoint(rows.end.saturating_sub(1))).start).copied()
    }

    /// The room under an unfolded lane.
    pub fn opened(&self) -> Option<Rangef> {
        let y = |pixels: usize| self.rect.top() + pixels as f32 / self.rows.height as f32 * self.rect.height();
        self.rows.opened().map(|pixels| Rangef::new(y(pixels.start), y(pixels.end)))
    }

    /// Where something that was made for `time` lies, also beyond the view.
    pub fn placed(&self, time: TimeRange) -> Rangef {
        let x = |time: Time| {
            (i128::from(time.0) - i128::from(self.time.start.0)) as f64 / self.time.duration().0.max(1) as f64
        };
        let [left, right] = [time.start, time.end].map(|time| self.rect.left() + x(time) as f32 * self.rect.width());
        Rangef::new(left, right)
    }

    /// Times outside the view count as its nearest edge.
    pub fn x_of(&self, time: Time) -> f32 {
        let fraction = (time.min(self.time.end) - self.time.start).0 as f64 / self.time.duration().0.max(1) as f64;
        self.rect.left() + fraction as f32 * self.rect.width()
    }

    pub fn y_of(&self, rows: Range<usize>) -> Rangef {
        let y = |pixels: f64| self.rect.top() + (pixels / self.rows.height as f64) as f32 * self.rect.height();
        let extent = self.rows.extent(rows);
        Rangef::new(y(extent.start), y(extent.end))
    }

    pub fn rect_of(&self, time: TimeRange, rows: Range<usize>) -> Rect {
        Rect::from_x_y_ranges(self.x_of(time.start)..=self.x_of(time.end), self.y_of(rows))
    }
}
