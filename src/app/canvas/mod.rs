//! The space-time canvas, with its ruler and lane labels.

mod geometry;
mod gestures;
mod hover;

use egui::{Color32, Painter, Rect, Sense, Stroke, Ui, WidgetInfo, pos2};

pub use geometry::Geometry;
pub use gestures::paint_selection;

use super::action::{Action, Actions};
use super::document::Sight;
use super::pictures::{Pictures, frame_for};
use super::widgets::{Screen, area};
use crate::engine::{Delivery, PictureRequest, Probe, Region, Request, Topic};
use crate::render::{Rows, Spacing, cuts, labels, ruler};
use gestures::{Drag, Zone};

#[derive(Default)]
pub struct Canvas {
    pub pictures: Pictures,
    probe: Option<(Region, Probe)>,
    drag: Option<Drag>,
}

impl Canvas {
    pub fn receive_probe(&mut self, region: &Region, probe: Probe) {
        self.probe = Some((region.clone(), probe));
    }

    /// Whether the picture on screen is the exact one of what is in view.
    pub fn is_exact(&self, sight: &Sight) -> bool {
        let is_current = |exact: &PictureRequest| exact.is_partial() == sight.document.is_loading;
        let exact = self.pictures.exact().filter(|exact| is_current(exact) && sight.is_settled());
        exact.is_some_and(|exact| exact.region == sight.region && exact.style == sight.style)
    }

    pub fn ui(&mut self, ui: &mut Ui, sight: &Sight, actions: &mut Actions) {
        let whole = ui.available_rect_before_wrap();
        let mut screen = Screen::new(ui.painter_at(whole));
        let corner =
            whole.min + egui::vec2(labels::width(&screen, &sight.shown.table).min(whole.width() / 2.0), ruler::HEIGHT);
        let (rect, frame) =
            frame_for(ui.ctx(), Rect::from_min_max(corner, whole.max.max(corner + egui::Vec2::ONE)), Spacing::Gaps);
        let ruler_rect = Rect::from_x_y_ranges(rect.x_range(), whole.top()..=rect.top());
        let labels_rect = Rect::from_x_y_ranges(whole.left()..=rect.left(), rect.y_range());
        let rows = Rows::new(&sight.shown.table, sight.lanes(), frame.height, frame.spacing);
        let geometry = Geometry { rect, time: sight.region.time, columns: frame.width, rows };

        if sight.is_settled() {
            // While a trace loads, the cores are better spent on that than on large pictures that are soon out of date.
            let delivery = if sight.document.is_loading { Delivery::Quick } else { Delivery::Progressive };
            let request = PictureRequest { region: sight.region.clone(), style: sight.style.clone(), frame, delivery };
            actions.push(Action::Ask(Topic::Main, Request::Picture(request)));
        }
        self.pictures.draw(ui.painter(), rect, &sight.region);
        let time = sight.since_start(geometry.time.start)..sight.since_start(geometry.time.end);
        ruler::draw(&mut screen, time, area(ruler_rect), whole.left() + 8.0, &sight.colours);
        labels::draw(&mut screen, &sight.shown.table, sight.lanes(), &geometry.rows, area(labels_rect), &sight.colours);
        labels::draw_borders(&mut screen, &sight.shown.table, sight.lanes(), &geometry.rows, area(rect));
        cuts::draw(&mut screen, &sight.shown.table, sight.lanes(), &geometry.rows, geometry.time, area(rect));
        paint_crosshair(&ui.painter_at(rect), sight, &geometry);

        for (zone, rect, name) in [
            (Zone::Picture, rect, "Timeline"),
            (Zone::Ruler, ruler_rect, "Time ruler"),
            (Zone::Labels, labels_rect, "Lane labels"),
        ] {
            let response = ui.interact(rect, ui.scope_id().with(name), Sense::CLICK | Sense::DRAG);
            response.widget_info(|| WidgetInfo::labeled(egui::Role::Canvas, true, name));
            gestures::handle(ui, &response, zone, &mut self.drag, sight, &geometry, actions);
            match response.hover_pos().filter(|_| !response.dragged()) {
                Some(pointer) if zone == Zone::Picture => {
                    hover::ui(&response, pointer, self.probe.as_ref(), sight, &geometry, actions)
                }
                _ => {}
            }
        }
    }
}

fn paint_crosshair(painter: &Painter, sight: &Sight, geometry: &Geometry) {
    let Some(crosshair) = sight.document.crosshair else { return };
    let line = |ends: [egui::Pos2; 2]| {
        painter.line_segment(ends, Stroke::new(3.0, Color32::from_black_alpha(90)));
        painter.line_segment(ends, Stroke::new(1.0, Color32::from_white_alpha(225)));
    };
    let rect = geometry.rect;
    let x = geometry.time.contains(crosshair.time).then(|| geometry.x_of(crosshair.time).floor() + 0.5);
    if let Some(x) = x {
        line([pos2(x, rect.top()), pos2(x, rect.bottom())]);
    }
    if let Ok(row) = sight.lanes().binary_search(&crosshair.lane) {
        // Around the lane and not through it, where that leaves it and its names to be seen.
        let y = geometry.y_of(row..row + 1);
        let edges = if y.span() >= 6.0 { vec![y.min - 0.5, y.max + 0.5] } else { vec![y.center().floor() + 0.5] };
        for y in edges {
            painter.hline(rect.x_range(), y, Stroke::new(1.0, Color32::from_white_alpha(190)));
        }
        if let Some(x) = x {
            painter.circle(pos2(x, y.center()), 3.5, Color32::WHITE, Stroke::new(1.0, Color32::BLACK));
        }
    }
}
