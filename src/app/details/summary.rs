//! The Summary pane: each function's share of all lanes in view, stacked over time.

use egui::{Rangef, Rect, Ui};

use super::Desk;
use crate::app::canvas::{Geometry, Gestures, Zone, paint_time_marks, time_axis, tooltip};
use crate::app::pictures::Pictures;
use crate::app::widgets::Screen;
use crate::engine::{Delivery, PictureRequest, Region, Request, Subject, Topic};
use crate::query::Level;
use crate::render::{Align, Area, Surface};

#[derive(Default)]
pub struct SummaryPane {
    pub pictures: Pictures,
    pub by_group: bool,
    gestures: Gestures,
}

impl SummaryPane {
    pub fn ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let (whole, mut sight) = (ui.max_rect(), desk.sight.clone());
        if self.by_group {
            sight.style.level = Level::Group;
        }
        let (geometry, frame) =
            Geometry::timeline(ui, Rect::from_x_y_ranges(time_axis(ui, whole, &sight), whole.y_range()), &sight);
        let (rect, region, style) = (geometry.rect, sight.region.clone(), sight.style.clone());
        let request =
            PictureRequest { subject: Subject::Summary, region, style, frame, delivery: Delivery::Progressive };
        desk.ask_now(Topic::Detail, Request::Picture(request));
        let is_current = |exact: &PictureRequest| {
            exact.region.rows == sight.region.rows && exact.region.filter == sight.region.filter
        };
        let mut painter = ui.painter().clone();
        painter.multiply_opacity(if self.pictures.exact().is_none_or(is_current) { 1.0 } else { 0.4 });
        self.pictures.draw(&painter, rect, &sight.region);

        let mut screen = Screen::new(ui.painter().clone());
        for percent in (0..=100).step_by(if rect.height() > 120.0 { 25 } else { 50 }) {
            let y = rect.bottom() - 1.0 - (rect.height() - 1.0) * percent as f32 / 100.0;
            let at = [rect.left() - 8.0, y.min(rect.bottom() - 6.0).max(rect.top() + 6.0)];
            screen.text(at, Align::Right, &format!("{percent}%"), 11.0, sight.colours.faint_text);
            screen.fill(Area::sized(rect.left() - 5.0, y, 5.0, 1.0), sight.colours.line);
        }
        let response = self.gestures.handle(ui, (rect, "Summary chart"), Zone::Plot, &sight, &geometry, desk.actions);
        paint_time_marks(ui, &sight, &geometry, false);
        self.gestures.paint(ui);
        if let Some(pointer) = response.hover_pos() {
            let region = Region { time: geometry.times_in(Rangef::point(pointer.x)), ..sight.region.clone() };
            desk.hover
                .ask(region, None, &sight, desk.actions)
                .inspect(|probed| tooltip(&response, |ui| probed.ui(ui, &sight)));
        }
    }
}
