//! The crosshair, the measured range and the outlined call.

use egui::{Color32, Stroke, Ui, Vec2, pos2, vec2};

use super::gestures::paint_caption;
use super::{Geometry, paint_selection};
use crate::app::document::Sight;
use crate::trace::Time;

fn crosshair_x(sight: &Sight, geometry: &Geometry) -> Option<f32> {
    let time: Time = sight.crosshair()?.time;
    geometry.time.contains(time).then(|| geometry.x_of(time).floor() + 0.5)
}

/// Those that cross everything on the time axis.
pub fn paint_time_marks(ui: &Ui, sight: &Sight, geometry: &Geometry, has_caption: bool) {
    let (rect, painter) = (geometry.rect, ui.painter_at(geometry.rect));
    let line = |x: f32, ink: Color32| {
        painter.vline(x, rect.y_range(), Stroke::new(3.0, Color32::from_black_alpha(90)));
        painter.vline(x, rect.y_range(), Stroke::new(1.0, ink));
    };
    if let Some(time) = sight.document.marks.measured.filter(|time| time.overlap(geometry.time).0 > 0) {
        let [left, right] = [time.start, time.end].map(|edge| geometry.x_of(edge).floor() + 0.5);
        for outside in [rect.with_max_x(left), rect.with_min_x(right)] {
            painter.rect_filled(outside, 0.0, Color32::from_black_alpha(110));
        }
        [left, right].into_iter().for_each(|x| line(x, Color32::from_rgb(0xff, 0xe6, 0x80)));
        if has_caption {
            paint_caption(&painter, pos2(left + 8.0, rect.top() + 6.0), sight.length_text(time.duration()));
        }
    }
    crosshair_x(sight, geometry).into_iter().for_each(|x| line(x, Color32::from_white_alpha(225)));
}

pub fn paint_lane_marks(ui: &Ui, sight: &Sight, geometry: &Geometry) {
    let Some(row) = sight.crosshair().and_then(|crosshair| sight.row_of(crosshair.lane)) else { return };
    // Around the lane and not through it, where that leaves it and its names to be seen.
    let (painter, y) = (ui.painter_at(geometry.rect), geometry.y_of(row..row + 1));
    let edges = if y.span() >= 6.0 { vec![y.min - 0.5, y.max + 0.5] } else { vec![y.center().floor() + 0.5] };
    for y in edges {
        painter.hline(geometry.rect.x_range(), y, Stroke::new(1.0, Color32::from_white_alpha(190)));
    }
    match sight.document.marks.outlined {
        Some(call) if call.time.start < geometry.time.end && call.time.end >= geometry.time.start => {
            let exact = geometry.rect_of(call.time, row..row + 1).expand2(vec2(2.0, 3.0));
            paint_selection(
                &painter,
                egui::Rect::from_center_size(exact.center(), exact.size().max(Vec2::splat(12.0))),
            );
        }
        _ => {
            let dot = |x| painter.circle(pos2(x, y.center()), 3.5, Color32::WHITE, Stroke::new(1.0, Color32::BLACK));
            crosshair_x(sight, geometry).map(dot);
        }
    }
}
