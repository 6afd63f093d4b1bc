//! One lane's call stack over time, in the Depth pane or unfolded under the lane.

use egui::{Context, Rangef, Rect, Sense, Ui};

use super::{Geometry, Gestures, Hover, Zone, tooltip};
use crate::app::action::{Action, Actions, Navigation};
use crate::app::document::{Place, Sight};
use crate::app::function_menu;
use crate::app::look::colour;
use crate::app::pictures::Pictures;
use crate::app::widgets::{Screen, named_area};
use crate::engine::{Answer, Delivery, PictureRequest, Region, Request, Subject, Topic};
use crate::query::filter::LaneFilter;
use crate::render::{Align, Area, Surface};
use crate::trace::LaneId;

/// A depth gets this height if there is room, and no less than what shows a name unless all must fit.
pub const DEPTH_HEIGHT: f32 = 18.0;
const LEAST_DEPTH_HEIGHT: f32 = 12.0;

#[derive(Default)]
pub struct Flame {
    pub fits_all: bool,
    pictures: Pictures,
    /// The frames of the deepest stack in the last picture, and whose that was.
    depths: Option<(LaneFilter, usize)>,
    /// The first depth in view. It keeps fractions, so that small steps add up.
    scrolled: f32,
    gestures: Gestures,
    menu: Option<Place>,
}

impl Flame {
    pub fn receive(&mut self, context: &Context, request: &PictureRequest, answer: Answer) {
        if let Answer::Picture(picture) = &answer {
            // Within one lane it never shrinks, or the rows would jump with every pan.
            let known =
                self.depths.take().filter(|(lane, _)| *lane == request.region.filter).map_or(1, |(_, depths)| depths);
            self.depths = Some((request.region.filter.clone(), picture.depths.max(known)));
        }
        self.pictures.receive(context, request, answer);
    }

    pub fn depths(&self, lane: LaneId, sight: &Sight) -> usize {
        let known =
            self.depths.as_ref().filter(|(own, _)| *own == LaneFilter::of_lanes(&[lane])).or(self.depths.as_ref());
        known.map_or(sight.document.overview.max_depth as usize + 1, |(_, depths)| *depths)
    }

    /// `sight` has the one lane.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        (whole, axis): (Rect, Rangef),
        topic: Topic,
        sight: &Sight,
        hover: &Hover,
        actions: &mut Actions,
    ) {
        let Some(count) = sight.lanes().first().map(|&lane| self.depths(lane, sight)) else { return };
        ui.painter().rect_filled(whole, 0.0, colour(sight.colours.paper));
        let room = whole.shrink2(egui::vec2(0.0, 2.0));
        let fitting = if self.fits_all { count } else { (room.height() / LEAST_DEPTH_HEIGHT) as usize };
        let visible = fitting.clamp(1, count).min(crate::render::raster::MAX_SIDE);
        let pitch = (room.height().max(1.0) / visible as f32).min(DEPTH_HEIGHT + 4.0);
        let rect = Rect::from_x_y_ranges(axis, room.top()..=room.top() + pitch * visible as f32);
        let (geometry, frame) = Geometry::timeline(ui, rect, sight);
        let name = if topic == Topic::Unfolded { "Unfolded lane" } else { "Flame chart" };
        let first = self.scale_ui(
            ui,
            Rect::from_x_y_ranges(whole.left()..=axis.min, rect.y_range()),
            name,
            [visible, count],
            sight,
        );

        let (subject, region, style) =
            (Subject::Stack(first..first + visible), sight.region.clone(), sight.style.clone());
        let request = PictureRequest { subject, region, style, frame, delivery: Delivery::Progressive };
        actions.push(Action::ask(topic, Request::Picture(request)));
        self.pictures.draw(ui.painter(), geometry.rect, &sight.region);
        let response = self.gestures.handle(ui, (geometry.rect, name), Zone::Pinned, sight, &geometry, actions);
        if topic != Topic::Unfolded {
            super::paint_time_marks(ui, sight, &geometry, false);
        }
        self.gestures.paint(ui);
        if let Some(pointer) = response.hover_pos() {
            let depth = first + (((pointer.y - rect.top()) / pitch) as usize).min(visible - 1);
            let region = Region { time: geometry.times_in(Rangef::point(pointer.x)), ..sight.region.clone() };
            let probed = hover.ask(region, Some(depth), sight, actions).filter(|probed| probed.function().is_some());
            probed.inspect(|probed| tooltip(&response, |ui| probed.ui(ui, sight)));
            let time = probed.and_then(|probed| probed.run()).filter(|_| response.double_clicked());
            actions.extend(time.map(|time| Navigation::ZoomTo { time: Some(time), rows: None }.into()));
            if response.secondary_clicked() {
                self.menu = probed.and_then(|probed| probed.function());
            }
        }
        if let Some(function) = self.menu.clone() {
            response.context_menu(|ui| function_menu::ui(ui, function, sight, actions));
        }
    }

    /// The numbers of the depths, which scroll if they do not all fit. Gives the first.
    fn scale_ui(&mut self, ui: &Ui, rect: Rect, name: &str, [visible, count]: [usize; 2], sight: &Sight) -> usize {
        let (pitch, response) =
            (rect.height() / visible as f32, named_area(ui, rect, &format!("{name} depths"), Sense::DRAG));
        let turned = if response.hovered() { ui.input(|input| input.smooth_scroll_delta().y) } else { 0.0 };
        self.scrolled += response.drag_delta().y / rect.height() * count as f32 - turned / pitch;
        self.scrolled = self.scrolled.min((count - visible) as f32).max(0.0);
        let (first, mut screen) = (self.scrolled.round() as usize, Screen::new(ui.painter().clone()));
        for row in (0..visible).step_by((LEAST_DEPTH_HEIGHT / pitch).ceil() as usize) {
            let at = [rect.right() - 8.0, rect.top() + (row as f32 + 0.5) * pitch];
            screen.text(at, Align::Right, &(first + row).to_string(), 10.5, sight.colours.faint_text);
        }
        if visible < count {
            let (left, each) = (rect.left() + 10.0, rect.height() / count as f32);
            screen.fill(Area::sized(left + 2.0, rect.top(), 1.0, rect.height()), sight.colours.line);
            screen.fill(
                Area::sized(left, rect.top() + first as f32 * each, 5.0, (visible as f32 * each).max(6.0)),
                sight.colours.accent,
            );
            response.on_hover_text(format!("The stack has {count} frames. Scroll or drag here to see the others."));
        }
        first
    }
}
