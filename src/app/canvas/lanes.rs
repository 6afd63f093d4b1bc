//! Rows of lanes with their labels: those in view, or the pinned ones.

use egui::{Pos2, Rangef, Rect, Response, Ui};

use super::flame::{DEPTH_HEIGHT, Flame};
use super::gestures::{Gestures, Zone};
use super::overlay::{EventLayer, Pointed};
use super::path::PathLayer;
use super::{Geometry, Hover, marks, tooltip};
use crate::app::action::{Action, Actions, Edit};
use crate::app::commands::hint;
use crate::app::document::{Place, Sight};
use crate::app::function_menu;
use crate::app::pictures::{Pictures, frame_for};
use crate::app::widgets::{Screen, area, button, shortened};
use crate::engine::{Delivery, PictureRequest, Region, Request, Subject, Topic};
use crate::render::{Opening, cuts, labels, short_name};
use crate::trace::LaneId;

/// An unfolded lane's stack takes at most this part of the height.
const MOST_UNFOLDED: f32 = 0.6;

#[derive(Default)]
pub struct LaneArea {
    pub pictures: Pictures,
    gestures: Gestures,
    /// What was under the pointer when the menu was opened.
    menu: Option<(LaneId, Option<Place>, Option<Pointed>)>,
}

/// What only the lanes in view have.
pub struct Extras<'a> {
    pub unfolded: &'a mut Flame,
    pub events: &'a EventLayer,
    pub path: &'a PathLayer,
}

impl LaneArea {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        (whole, axis): (Rect, Rangef),
        extras: Option<Extras>,
        sight: &Sight,
        hover: &Hover,
        actions: &mut Actions,
    ) {
        let (table, lanes, is_main) = (&sight.shown.table, sight.lanes(), extras.is_some());
        let room = Rect::from_x_y_ranges(axis, whole.top()..=whole.bottom().max(whole.top() + 1.0));
        let (rect, mut frame) = frame_for(ui.ctx(), room, sight.spacing);
        let unfolded =
            sight.document.marks.unfolded.and_then(|lane| Some((lane, sight.row_of(lane)?))).zip(extras.as_ref());
        frame.opening = unfolded.map(|((lane, row), extras)| {
            let height =
                (extras.unfolded.depths(lane, sight) as f32 * DEPTH_HEIGHT + 4.0).min(rect.height() * MOST_UNFOLDED);
            Opening { row, pixels: (height * ui.pixels_per_point()) as usize }
        });
        let unfolded = unfolded.map(|((lane, _), _)| lane);
        let geometry = Geometry { rect, time: sight.region.time, columns: frame.width, rows: frame.rows(table, lanes) };
        if sight.is_settled {
            // While a trace loads, the cores are better spent on that than on large pictures that are soon out of date.
            let delivery = if sight.document.is_loading { Delivery::Quick } else { Delivery::Progressive };
            let request = PictureRequest {
                subject: Subject::Lanes,
                region: sight.region.clone(),
                style: sight.style.clone(),
                frame,
                delivery,
            };
            actions.push(Action::ask(if is_main { Topic::Main } else { Topic::Pinned }, Request::Picture(request)));
        }

        self.pictures.draw(ui.painter(), rect, &sight.region);
        let mut screen = Screen::new(ui.painter_at(whole.expand2(egui::vec2(0.0, 4.0))));
        let labels_rect = Rect::from_x_y_ranges(whole.left()..=sight.whole_axis(axis).min, rect.y_range());
        labels::draw(&mut screen, table, lanes, &geometry.rows, area(labels_rect), &sight.colours);
        labels::draw_borders(&mut screen, table, lanes, &geometry.rows, area(rect));
        cuts::draw(&mut screen, table, lanes, &geometry.rows, geometry.time, area(rect));
        let (zones, names) = match is_main {
            true => ([Zone::Picture, Zone::Labels], ["Timeline", "Lane labels"]),
            false => ([Zone::Pinned, Zone::Nothing], ["Pinned lanes", "Pinned labels"]),
        };
        let picture = self.gestures.handle(ui, (rect, names[0]), zones[0], sight, &geometry, actions);
        let labels = self.gestures.handle(ui, (labels_rect, names[1]), zones[1], sight, &geometry, actions);

        let mut pointed = None;
        if let Some(Extras { unfolded: flame, events, path }) = extras {
            if let Some((lane, opened)) = unfolded.zip(geometry.opened()) {
                let room = Rect::from_x_y_ranges(whole.x_range(), opened);
                flame.ui(ui, (room, axis), Topic::Unfolded, &sight.of_lanes(&[lane]), hover, actions);
            }
            path.ui(ui, sight, &geometry, actions);
            pointed = events.paint(ui, sight, &geometry, picture.hover_pos());
        }
        marks::paint_time_marks(ui, sight, &geometry, is_main);
        marks::paint_lane_marks(ui, sight, &geometry);
        self.gestures.paint(ui);
        let function = picture
            .hover_pos()
            .filter(|pointer| rect.x_range().contains(pointer.x))
            .and_then(|pointer| hover_ui(&picture, pointer, pointed.as_ref(), sight, &geometry, hover, actions));
        if picture.double_clicked() {
            actions.extend(
                pointed.iter().zip(picture.hover_pos()).flat_map(|(pointed, pointer)| pointed.far_end(pointer, sight)),
            );
        }
        for response in [picture, labels] {
            if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.secondary_clicked()) {
                self.menu = geometry.lane_at(pointer.y, lanes).map(|lane| (lane, function.clone(), pointed.clone()));
            }
            response.context_menu(|ui| self.menu_ui(ui, sight, actions));
        }
    }

    fn menu_ui(&self, ui: &mut Ui, sight: &Sight, actions: &mut Actions) {
        let Some((lane, function, pointed)) = self.menu.as_ref().filter(|(lane, ..)| sight.has_lane(*lane)) else {
            return ui.close();
        };
        pointed.iter().for_each(|pointed| pointed.menu_ui(ui, sight, actions));
        let marks = &sight.document.marks;
        ui.weak(sight.shown.table.title(*lane));
        let unfolding = if marks.unfolded == Some(*lane) { "Close its call stack" } else { "Unfold its call stack" };
        let pinning = if marks.pinned.contains(lane) { "Unpin it" } else { "Pin it" };
        for (name, edit) in [(unfolding, Edit::ToggleUnfolded as fn(_) -> _), (pinning, Edit::TogglePin)] {
            if button(ui, name, &hint(&edit(None).into())) {
                actions.push(edit(Some(*lane)).into());
            }
        }
        if let Some(function) = function {
            ui.separator();
            ui.weak(shortened(&short_name(&function.name), 40));
            function_menu::ui(ui, function.clone(), sight, actions);
        }
    }
}

/// Gives the function with the largest share of the pixel.
fn hover_ui(
    picture: &Response,
    pointer: Pos2,
    pointed: Option<&Pointed>,
    sight: &Sight,
    geometry: &Geometry,
    hover: &Hover,
    actions: &mut Actions,
) -> Option<Place> {
    let rows = sight.among_shown(geometry.rows_in(Rangef::point(pointer.y)));
    let region = Region { time: geometry.times_in(Rangef::point(pointer.x)), rows, ..sight.region.clone() };
    let probed = hover.ask(region, None, sight, actions)?;
    tooltip(picture, |ui| {
        pointed.inspect(|pointed| pointed.describe(ui, sight));
        probed.ui(ui, sight);
    });
    probed.function()
}
