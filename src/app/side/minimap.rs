//! The mini-map: the whole run over all ranks, with the view as a box and what the filter leaves out dimmed.

use std::ops::Range;

use egui::{Color32, CursorIcon, Painter, Pos2, Rect, Response, Sense, Ui, Vec2, WidgetInfo, vec2};

use crate::app::action::{Action, Actions, Navigation};
use crate::app::canvas::{Geometry, paint_selection};
use crate::app::document::{Sight, Window};
use crate::app::look::colour;
use crate::app::pictures::{Pictures, frame_for};
use crate::app::widgets::pane_title;
use crate::engine::{Delivery, PictureRequest, Region, Request, Subject, Topic};
use crate::query::filter::describe_ranks;
use crate::render::{Spacing, part_of};
use crate::trace::{LaneId, TimeRange};

/// The strip beside the picture that marks the lanes which the filter includes.
const GUTTER: f32 = 7.0;
/// More may not fit in memory. Painted side by side, canvas and mini-map then share one pass over the disk.
const SEGMENTS_READ_ONCE: u64 = 500_000_000;
/// However deep the zoom, the box can be seen and grabbed.
const LEAST_BOX: f32 = 5.0;

#[derive(Default)]
pub struct Minimap {
    pub pictures: Pictures,
    drag: Option<Drag>,
}

#[derive(Clone, Copy)]
enum Drag {
    /// From the pointer to the middle of the box.
    Move(Vec2),
    Select(Pos2, Pos2),
}

/// The mini-map's rows are all lanes, and the view's rows only those that the filter shows. Both are sorted, or the
/// same.
struct Map<'a> {
    geometry: Geometry,
    all: &'a [LaneId],
    shown: &'a [LaneId],
}

impl Map<'_> {
    fn shown_rows(&self, rows: Range<usize>) -> Range<usize> {
        if self.all.len() == self.shown.len() {
            return rows;
        }
        let before = |row: usize| {
            self.all.get(row).map_or(self.shown.len(), |lane| self.shown.partition_point(|shown| shown < lane))
        };
        before(rows.start)..before(rows.end)
    }

    /// `rows` are among the lanes that are shown, and there is at least one.
    fn box_of(&self, time: TimeRange, rows: Range<usize>) -> Rect {
        let is_same = self.all.len() == self.shown.len();
        let among_all =
            |row: usize| if is_same { row } else { self.all.partition_point(|lane| *lane < self.shown[row]) };
        let (first, end) = (among_all(rows.start), among_all(rows.end - 1) + 1);
        let exact = self.geometry.rect_of(time, first..end);
        Rect::from_center_size(exact.center(), exact.size().max(Vec2::splat(LEAST_BOX)))
    }

    /// The pan that puts the middle of the view at `point`.
    fn centre_on(&self, point: Pos2, Sight { region, part: [from, to], .. }: &Sight) -> Navigation {
        let (rect, whole) = (self.geometry.rect, self.geometry.time);
        let wanted = f64::from((point.x - rect.left()) / rect.width()) * whole.duration().0 as f64;
        let across = (wanted - (region.time.start - whole.start).0 as f64) / region.time.duration().0 as f64 - 0.5;
        let across = (across + 0.5) * f64::from(to - from) + f64::from(*from) - 0.5;
        let rows = self.shown_rows(self.geometry.rows_in(egui::Rangef::point(point.y)));
        let row = (rows.start + rows.end) as f64 / 2.0;
        // Whole rows, or the view's own rounding would make it creep while the pointer rests.
        let down = (row - (region.rows.start + region.rows.end) as f64 / 2.0).trunc() / region.rows.len() as f64;
        Navigation::Pan([across, down])
    }
}

impl Minimap {
    pub fn ui(&mut self, ui: &mut Ui, sight: &Sight, canvas_is_exact: bool, actions: &mut Actions) {
        let (is_ordered, shown) = (sight.region.filter.order.is_some(), &*sight.shown.lanes);
        let is_filtered = shown.len() < sight.all.lanes.len();
        // The lanes that are left out have no place in an order by time.
        let (all, filter) = if is_ordered {
            (shown, sight.region.filter.clone())
        } else {
            (&*sight.all.lanes, sight.region.filter.cleared())
        };
        let included = is_filtered.then(|| {
            let ranks = describe_ranks(&sight.shown.table, shown).map(|ranks| format!(" in {ranks}"));
            format!("{} lanes{}", part_of(shown.len(), sight.all.lanes.len()), ranks.unwrap_or_default())
        });
        pane_title(
            ui,
            if sight.document.berth.is_some() { "Whole run A" } else { "Whole run" },
            included.as_deref().unwrap_or(if is_ordered { "in the timeline's order" } else { "" }),
        );

        let (whole, response) =
            ui.allocate_exact_size(ui.available_size().max(Vec2::splat(20.0)), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(egui::Role::Canvas, true, "Mini-map"));
        let (rect, frame) = frame_for(ui.ctx(), whole.with_min_x(whole.left() + GUTTER), Spacing::Tight);
        let time = sight.document.time_in(Window::All);
        let region = Region { time, filter, rows: 0..all.len(), hidden: sight.region.hidden.clone() };
        self.pictures.draw(ui.painter(), rect, &region);

        // The canvas comes first. Until it is done, a preview will do.
        let is_due = canvas_is_exact || sight.document.overview.segments > SEGMENTS_READ_ONCE;
        let delivery = if is_due && !sight.document.is_loading { Delivery::Progressive } else { Delivery::Quick };
        let request = PictureRequest { subject: Subject::Lanes, region, style: sight.style.clone(), frame, delivery };
        let is_same = |had: &PictureRequest| {
            (&had.region, &had.style, had.frame) == (&request.region, &request.style, request.frame)
        };
        if delivery == Delivery::Progressive
            || sight.document.is_loading
            || !self.pictures.newest().is_some_and(is_same)
        {
            actions.push(Action::ask(Topic::Minimap, Request::Picture(request)));
        } else {
            actions.push(Action::Withdraw(Topic::Minimap));
        }

        let rows = frame.rows(&sight.all.table, all);
        let map = Map { geometry: Geometry { rect, time, columns: frame.width, rows }, all, shown };
        let painter = ui.painter_at(whole.expand(3.0));
        paint_included(&painter, &map, colour(if is_filtered { sight.colours.accent } else { sight.colours.line }));
        let view = map.box_of(sight.region.time, sight.region.rows.clone());
        paint_selection(&painter, view);
        ui.interact(view, response.id.with("box"), Sense::hover())
            .widget_info(|| WidgetInfo::labeled(egui::Role::Canvas, true, "View box"));
        self.handle_pointer(ui, &response, &map, view, sight, actions);
        response.on_hover_text("Drag the box to pan, drag outside it to zoom, or click to go there");
    }

    fn handle_pointer(
        &mut self,
        ui: &Ui,
        response: &Response,
        map: &Map,
        view: Rect,
        sight: &Sight,
        actions: &mut Actions,
    ) {
        // A box around everything cannot move, so a drag in it picks a region.
        let can_move = sight.region.time != map.geometry.time || sight.region.rows.len() < map.shown.len();
        let grabs = |point: Pos2| can_move && view.expand(2.0).contains(point);
        if let Some(pointer) = response.hover_pos() {
            ui.set_cursor_icon(if grabs(pointer) { CursorIcon::Grab } else { CursorIcon::Crosshair });
        }
        if response.drag_started() {
            let middle = sight.lanes().len() / 2;
            let middle_row =
                map.box_of(sight.region.time, sight.among_shown((sight.lanes().len() - 1) / 2..middle + 1)).center();
            let origin = ui.input(|input| input.pointer.press_origin());
            self.drag =
                origin.map(
                    |origin| if grabs(origin) { Drag::Move(middle_row - origin) } else { Drag::Select(origin, origin) },
                );
        }
        let pointer = response.interact_pointer_pos();
        match (&mut self.drag, pointer) {
            (_, Some(pointer)) if response.clicked() => actions.push(map.centre_on(pointer, sight).into()),
            (Some(Drag::Move(offset)), Some(pointer))
                if response.drag_started() || response.drag_delta() != Vec2::ZERO =>
            {
                actions.push(map.centre_on(pointer + *offset, sight).into());
            }
            (Some(Drag::Select(origin, last)), _) => {
                *last = pointer.unwrap_or(*last);
                let dragged = Rect::from_two_pos(*origin, *last);
                paint_selection(&ui.painter_at(map.geometry.rect), dragged.intersect(map.geometry.rect));
                if response.drag_stopped() {
                    let rows = Some(map.shown_rows(map.geometry.rows_in(dragged.y_range())))
                        .filter(|rows| !rows.is_empty() && dragged.height() >= LEAST_BOX);
                    actions
                        .push(Navigation::ZoomTo { time: Some(map.geometry.times_in(dragged.x_range())), rows }.into());
                }
            }
            _ => {}
        }
        self.drag.take_if(|_| !response.dragged());
    }
}

/// Pixel row by pixel row. The gutter has a mark wherever a lane is included, and a wider one the more of them are.
fn paint_included(painter: &Painter, map: &Map, mark: Color32) {
    let (rect, rows) = (map.geometry.rect, &map.geometry.rows);
    let included = |pixel: usize| {
        // A lane that is taller than a pixel takes the rows that it mostly covers.
        let middle = (2 * pixel + 1) * rows.count / (2 * rows.height);
        let lanes = if rows.count <= rows.height { middle..middle + 1 } else { rows.within(pixel..pixel + 1) };
        map.shown_rows(lanes.clone()).len() as f32 / lanes.len() as f32
    };
    let parts: Vec<f32> = (0..rows.height).map(included).collect();
    let mut top = rect.top();
    for alike in parts.chunk_by(|a, b| a == b) {
        let (part, height) = (alike[0], alike.len() as f32 * rect.height() / rows.height as f32);
        let band = Rect::from_min_size(egui::pos2(rect.left(), top), vec2(rect.width(), height));
        painter.rect_filled(band, 0.0, Color32::from_black_alpha(((1.0 - part.sqrt()) * 150.0) as u8));
        if part > 0.0 {
            let width = 1.5 + part * (GUTTER - 4.5);
            painter.rect_filled(
                Rect::from_min_size(egui::pos2(rect.left() - GUTTER, top), vec2(width, height)),
                0.0,
                mark,
            );
        }
        top += height;
    }
}
