//! What clicks, drags, the wheel and pinches do on the canvas, on its two axes, and in panes that share its time.

use egui::{
    Color32, CursorIcon, FontId, Key, Painter, PointerButton, Pos2, Rangef, Rect, Response, Sense, Stroke, StrokeKind,
    Ui, Vec2, vec2,
};

use super::Geometry;
use crate::app::action::{Action, Actions, Edit, Navigation};
use crate::app::document::{Crosshair, Sight};
use crate::app::widgets::named_area;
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
    /// Lanes that stay in place, whatever rows are in view.
    Pinned,
    /// A plot on the time axis.
    Plot,
    Nothing,
}

impl Zone {
    /// Whether it acts on time, and on lanes.
    fn axes(self) -> [bool; 2] {
        [!matches!(self, Zone::Labels | Zone::Nothing), matches!(self, Zone::Picture | Zone::Labels)]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Zoom,
    Measure,
    Pan,
}

#[derive(Clone, Copy)]
struct Drag {
    purpose: Purpose,
    origin: Pos2,
    /// Where the pointer was last seen.
    last: Pos2,
}

#[derive(Default)]
pub struct Gestures {
    drag: Option<Drag>,
    /// The area that it lies in, the selection itself, and what it says. For this frame only.
    selection: Option<(Rect, Rect, String)>,
}

impl Gestures {
    pub fn handle(
        &mut self,
        ui: &Ui,
        (rect, name): (Rect, &str),
        zone: Zone,
        sight: &Sight,
        geometry: &Geometry,
        actions: &mut Actions,
    ) -> Response {
        // Beside another run, the view is wider than this one.
        let whole = Rect::from_x_y_ranges(sight.whole_axis(geometry.rect.x_range()), geometry.rect.y_range());
        let rect = if zone.axes()[0] { Rect::from_x_y_ranges(whole.x_range(), rect.y_range()) } else { rect };
        let response = named_area(ui, rect, name, Sense::CLICK | Sense::DRAG);
        if let Some(pointer) = response.hover_pos().filter(|_| zone != Zone::Nothing) {
            actions.extend(wheel(ui, pointer, zone, whole).map(Action::from));
        }
        let pointer = response.interact_pointer_pos();
        actions.extend(
            pointer.filter(|_| response.clicked()).and_then(|pointer| crosshair_at(pointer, zone, sight, geometry)),
        );
        if response.drag_started() {
            let (modifiers, has_space, origin) =
                ui.input(|input| (input.modifiers, input.key_down(Key::Space), input.pointer.press_origin()));
            let purpose = match response.dragged_by(PointerButton::Primary) && !modifiers.command && !has_space {
                false => Purpose::Pan,
                true if modifiers.shift && zone.axes()[0] => Purpose::Measure,
                true => Purpose::Zoom,
            };
            self.drag = origin.map(|origin| Drag { purpose, origin, last: origin });
        }
        if response.dragged() || response.drag_stopped() {
            self.drag.take_if(|_| ui.input(|input| input.key_pressed(Key::Escape)));
            if let Some(drag) = &mut self.drag {
                let now = pointer.unwrap_or(drag.last);
                let moved = (std::mem::replace(&mut drag.last, now) - now) / whole.size();
                let drag = *drag;
                if drag.purpose == Purpose::Pan {
                    ui.set_cursor_icon(CursorIcon::Grabbing);
                    let down = if matches!(zone, Zone::Pinned | Zone::Plot) { 0.0 } else { moved.y };
                    actions
                        .extend((moved != Vec2::ZERO).then(|| Navigation::Pan([moved.x.into(), down.into()]).into()));
                } else {
                    actions.extend(self.select(drag, zone, response.drag_stopped(), sight, geometry));
                }
            }
            self.drag.take_if(|_| response.drag_stopped());
        }
        response
    }

    fn select(&mut self, drag: Drag, zone: Zone, is_done: bool, sight: &Sight, geometry: &Geometry) -> Option<Action> {
        let ([on_time, on_lanes], dragged, zooms) =
            (zone.axes(), Rect::from_two_pos(drag.origin, drag.last), drag.purpose == Purpose::Zoom);
        let time = (on_time && (dragged.width() >= LEAST_DRAG || !zooms)).then(|| geometry.times_in(dragged.x_range()));
        let rows = (on_lanes && zooms && dragged.height() >= LEAST_DRAG).then(|| geometry.rows_in(dragged.y_range()));
        if is_done {
            let rows = rows.map(|rows| sight.among_shown(rows));
            return Some(if zooms { Navigation::ZoomTo { time, rows }.into() } else { Edit::Measure(time).into() });
        }
        if time.is_some() || rows.is_some() {
            let lanes = rows.as_ref().map(|rows| format!(" × {}", count_of(rows.len(), "lane"))).unwrap_or_default();
            let (time, rows) = (time.unwrap_or(geometry.time), rows.unwrap_or(0..geometry.rows.count));
            self.selection =
                Some((geometry.rect, geometry.rect_of(time, rows), sight.length_text(time.duration()) + &lanes));
        }
        None
    }

    /// The selection that is being dragged. Call it last, so that it lies on top.
    pub fn paint(&mut self, ui: &Ui) {
        if let Some((area, selected, caption)) = self.selection.take() {
            paint_selection(&ui.painter_at(area), selected);
            paint_caption(&ui.painter_at(area), selected.left_bottom() + vec2(6.0, 8.0), caption);
        }
    }
}

fn crosshair_at(pointer: Pos2, zone: Zone, sight: &Sight, geometry: &Geometry) -> Option<Action> {
    let lane = match zone {
        Zone::Picture | Zone::Pinned => geometry.lane_at(pointer.y, sight.lanes()),
        Zone::Plot => sight.chosen_lane(),
        _ => None,
    };
    let times = geometry.times_in(Rangef::point(pointer.x));
    Some(Edit::Crosshair(Crosshair { lane: lane?, time: times.middle(), resolution: times.duration() }).into())
}

/// A box that shows on any colours.
pub fn paint_selection(painter: &Painter, rect: Rect) {
    painter.rect_stroke(rect, 0.0, Stroke::new(1.0, Color32::from_black_alpha(170)), StrokeKind::Outside);
    painter.rect_stroke(rect, 0.0, Stroke::new(1.5, Color32::WHITE), StrokeKind::Inside);
}

/// Text that shows on any colours, as near to `corner` as the painter's area allows.
pub fn paint_caption(painter: &Painter, corner: Pos2, text: String) {
    let galley = painter.layout_no_wrap(text, FontId::proportional(12.5), Color32::WHITE);
    let label =
        Rect::from_min_size(corner.min(painter.clip_rect().max - galley.size() - vec2(8.0, 6.0)), galley.size());
    painter.rect_filled(label.expand2(vec2(6.0, 3.0)), 4.0, Color32::from_black_alpha(225));
    painter.galley(label.min, galley, Color32::WHITE);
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
