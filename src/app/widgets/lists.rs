//! The rows, headings and handles of lists that are painted by hand.

use std::ops::Range;

use egui::{Painter, Pos2, Rect, Response, RichText, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};

use super::{Screen, shortened};
use crate::app::look::colour;
use crate::render::{Align, Colours, Surface};
use crate::trace::SourceLocation;

pub const ROW_HEIGHT: f32 = 20.0;
pub const HEADING_SIZE: f32 = 11.5;
/// A tooltip shows this much of a name. Copying gives all of it.
const TOOLTIP_CHARACTERS: usize = 1200;
const PAGE: usize = 200;

/// The rows to fetch: whole pages around the `visible` ones, so that scrolling seldom meets one that has not come.
pub fn pages_around(visible: &Range<usize>) -> Range<usize> {
    let first = (visible.start / PAGE).saturating_sub(1) * PAGE;
    first..first + 3 * PAGE
}

/// A full-width row of a list, with its background painted.
pub fn list_row(ui: &mut Ui, label: &str, is_selected: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    response.widget_info(|| egui::WidgetInfo::selected(egui::Role::Button, true, is_selected, label));
    if is_selected || response.hovered() || response.has_focus() {
        let fill = if is_selected { ui.visuals().selection.bg_fill } else { ui.visuals().widgets.inactive.bg_fill };
        ui.painter().rect_filled(rect, 3.0, fill);
    }
    response
}

pub fn wrapped_name(ui: &mut Ui, name: &str) {
    ui.add(egui::Label::new(RichText::new(shortened(name, TOOLTIP_CHARACTERS)).strong()).wrap());
}

/// The full name in a tooltip.
pub fn offer_name(row: &Response, name: &str, detail: &str, source: Option<&SourceLocation>) {
    row.ctx.accesskit_node_builder(row.id, |node| node.set_description(format!("{name}\n{detail}")));
    row.clone().on_hover_ui(|ui| {
        wrapped_name(ui, name);
        ui.weak(detail);
        match source {
            Some(SourceLocation { file, line: 0 }) => drop(ui.weak(&**file)),
            Some(SourceLocation { file, line }) => drop(ui.weak(format!("{file}:{line}"))),
            None => {}
        }
    });
}

/// The title of a column, which sorts by it.
pub struct SortHeading<'a> {
    pub title: &'a str,
    /// What it sorts by, for screen readers.
    pub subject: &'a str,
    pub about: &'a str,
    pub align: Align,
    /// Whether the values fall down the list, if that is sorted by this column.
    pub falls: Option<bool>,
}

impl SortHeading<'_> {
    pub fn show(&self, ui: &Ui, screen: &mut Screen, cell: Rect, colours: &Colours) -> Response {
        let response = ui.interact(cell, ui.scope_id().with(self.subject), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, format!("Sort by {}", self.subject)));
        let ink = if self.falls.is_some() || response.hovered() { colours.text } else { colours.faint_text };
        let (reach, y) = (screen.text_width(self.title, HEADING_SIZE) + 7.0, cell.center().y);
        let (x, reach) = match self.align {
            Align::Left => (cell.left() + 4.0, reach),
            Align::Right => (cell.right() - 4.0, -reach),
        };
        screen.text([x, y], self.align, self.title, HEADING_SIZE, ink);
        if let Some(falls) = self.falls.filter(|_| !self.title.is_empty()) {
            paint_triangle(ui.painter(), pos2(x + reach, y), vec2(0.0, if falls { 1.0 } else { -1.0 }), colour(ink));
        }
        response.on_hover_text(self.about)
    }
}

/// The triangle before the `row` of a tree. Gives whether it was clicked.
pub fn fold_handle(ui: &Ui, row: egui::Id, centre: Pos2, name: &str, is_unfolded: bool) -> bool {
    let handle =
        ui.interact(Rect::from_center_size(centre, vec2(18.0, ROW_HEIGHT)), row.with("handle"), Sense::click());
    let (word, about, direction) = match is_unfolded {
        true => ("Fold", "Hide what is under it", vec2(0.0, 1.0)),
        false => ("Unfold", "Show what is under it", vec2(1.0, 0.0)),
    };
    handle.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, format!("{word} {name}")));
    let ink = if handle.hovered() { ui.visuals().hyperlink_color } else { ui.visuals().weak_text_color() };
    paint_triangle(ui.painter(), centre, direction, ink);
    handle.on_hover_text(about).clicked()
}

/// `direction` has a length of one.
fn paint_triangle(painter: &Painter, centre: Pos2, direction: egui::Vec2, ink: egui::Color32) {
    let (tip, side) = (direction * 2.5, direction.rot90() * 4.0);
    painter.add(egui::Shape::convex_polygon(
        vec![centre - tip + side, centre + tip, centre - tip - side],
        ink,
        Stroke::NONE,
    ));
}
