//! The critical path over the lanes.

use egui::Ui;

use super::Geometry;
use crate::app::action::{Action, Actions};
use crate::app::document::Sight;
use crate::app::look::colour;
use crate::app::widgets::Screen;
use crate::engine::{Region, Request, Topic};
use crate::query::findings::{PathView, Report};
use crate::render::{CANVAS, events};

const POINTS_PER_COLUMN: f32 = 3.0;

#[derive(Default)]
pub struct PathLayer {
    pub answered: Option<(Region, Option<PathView>)>,
}

impl PathLayer {
    pub fn ui(&self, ui: &Ui, sight: &Sight, geometry: &Geometry, actions: &mut Actions) {
        if !sight.document.shows_path || sight.document.is_loading {
            return;
        }
        if sight.is_settled {
            let columns = (geometry.rect.width() / POINTS_PER_COLUMN).max(1.0) as usize;
            actions.push(Action::ask(Topic::Path, Request::CriticalPath { region: sight.region.clone(), columns }));
        }
        let painter = ui.painter_at(geometry.rect);
        let caption = match self.answered.as_ref().filter(|(region, _)| region.filter == sight.region.filter) {
            None => "finding the critical path…".to_owned(),
            Some((_, None)) => format!("the critical path is {}", Report::NO_PATH),
            Some((_, Some(path))) => {
                events::draw_path(&mut Screen::new(painter.clone()), path, &geometry.placing(sight));
                path.caption().to_owned()
            }
        };
        let text = painter.layout_no_wrap(caption, egui::FontId::proportional(11.0), colour(events::PATH_INK));
        let rect =
            egui::Align2::LEFT_BOTTOM.anchor_size(geometry.rect.left_bottom() + egui::vec2(6.0, -5.0), text.size());
        painter.rect_filled(rect.expand(3.0), 2.0, colour(CANVAS).gamma_multiply(0.85));
        painter.galley(rect.min, text, colour(events::PATH_INK));
    }
}
