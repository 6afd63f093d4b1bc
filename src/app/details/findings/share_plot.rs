//! A plot of shares from 0 to 100% on the canvas's time axis.

use egui::{Color32, Mesh, Rect, Response, Ui};

use crate::app::canvas::{Geometry, Gestures, Zone, paint_time_marks};
use crate::app::details::Desk;
use crate::app::document::Sight;
use crate::app::look::colour;
use crate::app::widgets::Screen;
use crate::render::{Align, CANVAS, Rgb, Surface};
use crate::trace::TimeRange;

pub struct SharePlot {
    pub geometry: Geometry,
    /// At the top. It is at least 1.
    most: f64,
}

impl SharePlot {
    /// Paints its ground and its scale.
    pub fn new(ui: &Ui, rect: Rect, most: f64, sight: &Sight) -> SharePlot {
        let plot = SharePlot { geometry: Geometry::timeline(ui, rect, sight).0, most };
        let (rect, mut labels) = (plot.geometry.rect, Screen::new(ui.painter().clone()));
        ui.painter().rect_filled(rect, 0.0, colour(CANVAS));
        for level in (0..=100).step_by(if rect.height() > 120.0 { 25 } else { 50 }) {
            let y = plot.y_of(f64::from(level) / 100.0);
            let at = [rect.left() - 6.0, y.min(rect.bottom() - 6.0)];
            labels.text(at, Align::Right, &format!("{level}%"), 11.0, sight.colours.faint_text);
            ui.painter().hline(rect.x_range(), y, (1.0, Color32::from_white_alpha(24)));
        }
        plot
    }

    pub fn y_of(&self, share: f64) -> f32 {
        let rect = self.geometry.rect;
        rect.bottom() - 2.0 - (share / self.most).min(1.0) as f32 * (rect.height() - 6.0)
    }

    pub fn fill_under(&self, ui: &Ui, shares: impl Iterator<Item = (TimeRange, f64)>, ink: Rgb) {
        let mut area = Mesh::default();
        for (time, share) in shares {
            let bar = Rect::from_x_y_ranges(self.geometry.placed(time), self.y_of(share)..=self.y_of(0.0));
            area.add_colored_rect(bar, colour(ink).gamma_multiply(0.45));
        }
        ui.painter_at(self.geometry.rect).add(area);
    }

    /// Call it last, so that the marks lie on top.
    pub fn interact(&self, ui: &Ui, name: &str, gestures: &mut Gestures, desk: &mut Desk) -> Response {
        let geometry = &self.geometry;
        let response = gestures.handle(ui, (geometry.rect, name), Zone::Plot, desk.sight, geometry, desk.actions);
        paint_time_marks(ui, desk.sight, geometry, false);
        gestures.paint(ui);
        response
    }

    pub fn is_pointed_at(&self, slice: TimeRange, response: &Response) -> bool {
        response.hover_pos().is_some_and(|pointer| self.geometry.placed(slice).contains(pointer.x))
    }
}

pub fn describe_slice(slice: TimeRange, sight: &Sight) -> String {
    let length = slice.duration();
    format!("in the {length} from {}", sight.since_start(slice.start).to_resolution(length))
}
