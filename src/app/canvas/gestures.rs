//! What clicks, drags, the wheel and pinches do on the canvas and its two axes.

use egui::{
    Align2, Color32, CursorIcon, FontId, Key, Painter, PointerButton, Pos2, Rangef, Rect, Response, Stroke, StrokeKind,
    Ui, Vec2, vec2,
};

use super::Geometry;
use crate::app::action::{Action, Actions, Navigation};
use crate::app::document::{Crosshair, Sight};
use crate::render::count_of;

/// A rectangle that is thinner than this in one direction zooms only in the other.
const LEAST_DRAG: f32 = 6.0;
/// The wheel doubles the zoom over this many points: about three notches.
const POINTS_PER_DOUBLING: f32 = 120.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Zone {
    Picture,
    Ruler,
    Labels,
}

impl Zone {
    /// Whether it acts on time, and on lanes.
    fn axes(self) -> [bool; 2] {
        [self != Zone::Labels, self != Zone::Ruler]
    }
}

#[derive(Clone, Copy)]
pub enum Drag {
    /// From its first corner to the last place at which the pointer was seen.
    Select(Pos2, Pos2),
    Pan(Pos2),
}

pub fn handle(
    ui: &Ui,
    response: &Response,
    zone: Zone,
    drag: &mut Option<Drag>,
    sight: &Sight,
    geometry: &Geometry,
    actions: &mut Actions,
) {
    if let Some(pointer) = response.hover_pos() {
        actions.extend(wheel(ui, pointer, zone, geometry.rect).map(Action::from));
    }
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked() && zone == Zone::Picture) {
        let (times, rows) = (geometry.times_in(Rangef::point(pointer.x)), geometry.rows_in(Rangef::point(pointer.y)));
        let lane = sight.lanes().get(rows.start.midpoint(rows.end - 1));
        let (time, resolution) = (times.middle(), times.duration());
        actions.extend(lane.map(|&lane| Action::SetCrosshair(Crosshair { lane, time, resolution })));
    }
    if response.drag_started() {
        let pans = !response.dragged_by(PointerButton::Primary)
            || ui.input(|input| input.modifiers.command || input.key_down(Key::Space));
        let origin = ui.input(|input| input.pointer.press_origin());
        *drag = origin.map(|origin| if pans { Drag::Pan(origin) } else { Drag::Select(origin, origin) });
    }
    if !response.dragged() && !response.drag_stopped() {
        return;
    }
    let pointer = response.interact_pointer_pos();
    match drag {
        _ if ui.input(|input| input.key_pressed(Key::Escape)) => *drag = None,
        Some(Drag::Pan(last)) => {
            ui.set_cursor_icon(CursorIcon::Grabbing);
            let moved = (std::mem::replace(last, pointer.unwrap_or(*last)) - *last) / geometry.rect.size();
            actions.extend((moved != Vec2::ZERO).then(|| Navigation::Pan([moved.x.into(), moved.y.into()]).into()));
        }
        Some(Drag::Select(origin, last)) => {
            *last = pointer.unwrap_or(*last);
            select(ui, Rect::from_two_pos(*origin, *last), zone, response.drag_stopped(), sight, geometry, actions);
        }
        None => {}
    }
    drag.take_if(|_| response.drag_stopped());
}

fn select(
    ui: &Ui,
    dragged: Rect,
    zone: Zone,
    is_done: bool,
    sight: &Sight,
    geometry: &Geometry,
    actions: &mut Actions,
) {
    let [on_time, on_lanes] = zone.axes();
    let time = (on_time && dragged.width() >= LEAST_DRAG).then(|| geometry.times_in(dragged.x_range()));
    let rows = (on_lanes && dragged.height() >= LEAST_DRAG).then(|| geometry.rows_in(dragged.y_range()));
    if is_done {
        actions.push(Navigation::ZoomTo { time, rows: rows.map(|rows| sight.among_shown(rows)) }.into());
    } else if time.is_some() || rows.is_some() {
        let (time, rows) = (time.unwrap_or(geometry.time), rows.unwrap_or(0..geometry.rows.count));
        let (painter, text) =
            (ui.painter_at(geometry.rect), format!("{} × {}", time.duration(), count_of(rows.len(), "lane")));
        let selected = geometry.rect_of(time, rows);
        paint_selection(&painter, selected);
        let galley = painter.layout_no_wrap(text, FontId::proportional(12.5), Color32::WHITE);
        let corner = (selected.left_bottom() + vec2(6.0, 8.0)).min(geometry.rect.max - galley.size() - vec2(8.0, 6.0));
        let label = Align2::LEFT_TOP.anchor_size(corner, galley.size());
        painter.rect_filled(label.expand2(vec2(6.0, 3.0)), 4.0, Color32::from_black_alpha(225));
        painter.galley(label.min, galley, Color32::WHITE);
    }
}

/// A box that shows on any colours.
pub fn paint_selection(painter: &Painter, rect: Rect) {
    painter.rect_stroke(rect, 0.0, Stroke::new(1.0, Color32::from_black_alpha(170)), StrokeKind::Outside);
    painter.rect_stroke(rect, 0.0, Stroke::new(1.5, Color32::WHITE), StrokeKind::Inside);
}

/// egui has already turned Ctrl with the wheel into a pinch, and Shift with it into scrolling sideways.
fn wheel(ui: &Ui, pointer: Pos2, zone: Zone, rect: Rect) -> impl Iterator<Item = Navigation> + use<> {
    let (scroll, pinch, alt) =
        ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta_2d(), input.modifiers.alt));
    let ([on_time, on_lanes], turned) = (zone.axes(), (scroll.y / POINTS_PER_DOUBLING).exp2());
    let turns_lanes = zone == Zone::Labels || zone == Zone::Picture && alt;
    let factor = |acts: bool, pinch: f32, is_turned: bool| {
        f64::from(if acts { pinch } else { 1.0 } * if is_turned { turned } else { 1.0 })
    };
    let factor = [factor(on_time, pinch.x, !turns_lanes), factor(on_lanes, pinch.y, turns_lanes)];
    let anchor = ((rect.clamp(pointer) - rect.min) / rect.size()).into();
    let zoom = Navigation::Zoom { anchor: <[f32; 2]>::map(anchor, f64::from), factor };
    let pan = Navigation::Pan(if on_time {
        [f64::from(-scroll.x / rect.width()), 0.0]
    } else {
        [0.0, f64::from(-scroll.x / rect.height())]
    });
    (factor != [1.0; 2]).then_some(zoom).into_iter().chain((scroll.x != 0.0).then_some(pan))
}
