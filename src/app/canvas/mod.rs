//! The space-time canvas, with its ruler and lane labels. Pinned lanes lie above the others, and the density of
//! messages and instants below them.

mod flame;
mod geometry;
mod gestures;
mod hover;
mod lanes;
mod marks;
mod overlay;
mod path;

use egui::{Context, Rangef, Rect, Ui};

pub use flame::Flame;
pub use geometry::Geometry;
pub use gestures::{Gestures, Zone, paint_selection};
pub use hover::{Hover, tooltip};
pub use marks::paint_time_marks;

use super::action::Actions;
use super::document::Sight;
use super::widgets::{Screen, area};
use crate::engine::{Answer, PictureRequest, Request, Topic};
use crate::render::{Surface, labels, ruler};
use crate::trace::LaneId;
use lanes::{Extras, LaneArea};
use overlay::EventLayer;

/// Room for the labels of a plot that shares the axis.
const LEAST_LABEL_WIDTH: f32 = 62.0;
const PINNED_PITCH: f32 = 24.0;

#[derive(Default)]
pub struct Canvas {
    lanes: LaneArea,
    pinned: LaneArea,
    unfolded: Flame,
    events: EventLayer,
    path: path::PathLayer,
    ruler: Gestures,
}

/// Where the time axis lies in `whole`. Panes of the same width get the same.
pub fn time_axis(ui: &Ui, whole: Rect, sight: &Sight) -> Rangef {
    let (screen, beside) = (Screen::new(ui.painter().clone()), sight.document.berth.iter().flat_map(|own| &own.beside));
    let labels = beside.chain([&sight.shown.table]).map(|table| labels::width(&screen, table)).fold(0.0, f32::max);
    let least = if sight.document.has_lanes() { LEAST_LABEL_WIDTH } else { 2.0 * LEAST_LABEL_WIDTH };
    let left = whole.left() + labels.max(least).min(whole.width() / 2.0);
    let [from, to] = sight.part.map(|part| egui::lerp(left..=whole.right().max(left + 1.0), part));
    Rangef::new(from, to.max(from + 1.0))
}

/// Draws the ruler at the top of `whole`, and gives the rest.
pub fn ruler_ui(ui: &Ui, whole: Rect, gestures: &mut Gestures, sight: &Sight, actions: &mut Actions) -> Rect {
    let (rect, rest) = whole.split_top_bottom_at_y(whole.top() + ruler::HEIGHT);
    let (geometry, _) =
        Geometry::timeline(ui, Rect::from_x_y_ranges(time_axis(ui, whole, sight), rest.y_range()), sight);
    let rect = Rect::from_x_y_ranges(geometry.rect.x_range(), rect.y_range());
    let time = sight.since_start(geometry.time.start)..sight.since_start(geometry.time.end);
    ruler::draw(
        &mut Screen::new(ui.painter_at(whole)),
        (time, sight.quantity()),
        area(rect),
        whole.left() + 8.0,
        &sight.colours,
    );
    gestures.handle(ui, (rect, "Time ruler"), Zone::Ruler, sight, &geometry, actions);
    rest
}

impl Canvas {
    pub fn receive(&mut self, context: &Context, topic: Topic, request: &Request, answer: Answer) {
        match (topic, request, answer) {
            (Topic::Pinned, Request::Picture(request), answer) => {
                self.pinned.pictures.receive(context, request, answer)
            }
            (Topic::Unfolded, Request::Picture(request), answer) => self.unfolded.receive(context, request, answer),
            (Topic::Main, Request::Picture(request), answer) => self.lanes.pictures.receive(context, request, answer),
            (_, Request::Overlay { region, .. }, Answer::Overlay(overlay)) => self.events.receive(region, overlay),
            (_, Request::CriticalPath { region, .. }, Answer::CriticalPath(path)) => {
                self.path.answered = Some((region.clone(), path))
            }
            _ => {}
        }
    }

    /// Whether the picture on screen is the exact one of what is in view.
    pub fn is_exact(&self, sight: &Sight) -> bool {
        let is_current = |exact: &PictureRequest| exact.is_partial() == sight.document.is_loading;
        let exact = self.lanes.pictures.exact().filter(|exact| is_current(exact) && sight.is_settled);
        exact.is_some_and(|exact| {
            (&exact.region, &exact.style, exact.frame.spacing) == (&sight.region, &sight.style, sight.spacing)
        })
    }

    pub fn ui(&mut self, ui: &mut Ui, sight: &Sight, hover: &Hover, actions: &mut Actions) {
        let whole = ui.available_rect_before_wrap();
        let (axis, mut rest) = (time_axis(ui, whole, sight), ruler_ui(ui, whole, &mut self.ruler, sight, actions));
        rest = self.events.strips_ui(ui, rest, axis, sight, actions);
        let pinned: Vec<LaneId> =
            sight.document.marks.pinned.iter().copied().filter(|&lane| sight.has_lane(lane)).collect();
        if !pinned.is_empty() {
            let (strip, below) =
                rest.split_top_bottom_at_y(rest.top() + (pinned.len() as f32 * PINNED_PITCH).min(rest.height() / 3.0));
            self.pinned.ui(ui, (strip, axis), None, &sight.of_lanes(&pinned), hover, actions);
            let line =
                Rect::from_x_y_ranges(whole.left() + 8.0..=whole.right(), strip.bottom() + 3.0..=strip.bottom() + 4.0);
            Screen::new(ui.painter().clone()).fill(area(line), sight.colours.accent);
            rest = below.with_min_y(below.top() + 7.0);
        }
        let extras = Extras { unfolded: &mut self.unfolded, events: &self.events, path: &self.path };
        self.lanes.ui(ui, (rest, axis), Some(extras), sight, hover, actions);
        self.ruler.paint(ui);
    }
}
