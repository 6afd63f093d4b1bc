//! A table with a name and numbers in each row. Only the visible rows are laid out, so it may have millions.

use std::ops::Range;

use egui::{Rect, Response, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::app::look::colour;
use crate::app::widgets::{ROW_HEIGHT, Screen, TEXT_SIZE, paint_triangle};
use crate::render::{Align, Colours, Surface, fit_text};

const LEAST_NAME_WIDTH: f32 = 170.0;
const TITLE_SIZE: f32 = 11.5;
const TITLE_HEIGHT: f32 = 17.0;
/// Right of the last column, for the scroll bar.
const MARGIN: f32 = 10.0;
const OUT_OF_SIGHT: f32 = -1e4;

pub struct Heading {
    /// Over a run of columns.
    pub group: Option<String>,
    pub title: &'static str,
    pub about: &'static str,
    pub width: f32,
}

/// The column, or `None` for the names; and whether the smallest number or the last name is first.
pub type Order = (Option<usize>, bool);

pub struct Grid<'a> {
    pub name_title: &'a str,
    pub headings: &'a [Heading],
    pub order: Order,
    pub rows: usize,
    /// A row to bring into view.
    pub reveal: Option<usize>,
    pub colours: &'a Colours,
}

pub struct Shown {
    pub visible: Range<usize>,
    pub order: Order,
}

impl Grid<'_> {
    fn numbers_width(&self) -> f32 {
        self.headings.iter().map(|heading| heading.width).sum::<f32>() + MARGIN
    }

    /// The name's part of a `row`, and then each column's. The name stays while the columns scroll, and those that
    /// pass it are put out of sight.
    pub fn cells(&self, ui: &Ui, row: Rect) -> (Rect, impl Iterator<Item = Rect> + use<'_>) {
        let mut left = row.right() - self.numbers_width();
        let name = row.with_max_x(left).translate(vec2((ui.clip_rect().left() - row.left()).max(0.0), 0.0));
        let cell = move |heading: &Heading| {
            let start = if left + 8.0 < name.right() { OUT_OF_SIGHT } else { left };
            left += heading.width;
            Rect::from_x_y_ranges(start..=start + heading.width, row.y_range())
        };
        (name, self.headings.iter().map(cell))
    }

    pub fn paint_number(&self, screen: &mut Screen, cell: Rect, text: &str, is_faint: bool) {
        let ink = if is_faint { self.colours.faint_text } else { self.colours.text };
        screen.text([cell.right() - 4.0, cell.center().y], Align::Right, text, TEXT_SIZE, ink);
    }

    /// Behind a number.
    pub fn paint_share(&self, ui: &Ui, cell: Rect, share: f64) {
        let room = cell.shrink2(vec2(0.0, 2.5)).with_min_x(cell.left() + 6.0);
        let bar = room.with_max_x(room.left() + room.width() * share.clamp(0.0, 1.0) as f32);
        ui.painter().rect_filled(bar, 1.0, colour(self.colours.accent).gamma_multiply(0.25));
    }

    /// `row` must take [`ROW_HEIGHT`].
    pub fn show(&self, ui: &mut Ui, mut row: impl FnMut(&mut Ui, &mut Screen, usize)) -> Shown {
        let width = ui.available_width().max(self.numbers_width() + LEAST_NAME_WIDTH);
        let table = ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
            ui.set_width(width);
            ui.spacing_mut().item_spacing.y = 0.0;
            let order = self.header_ui(ui);
            let mut scroll = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
            if let Some(position) = self.reveal {
                scroll = scroll
                    .vertical_scroll_offset((position as f32 * ROW_HEIGHT - ui.available_height() * 0.6).max(0.0));
            }
            let rows = scroll.show_rows(ui, ROW_HEIGHT, self.rows, |ui, visible| {
                let mut screen = Screen::new(ui.painter().clone());
                for position in visible.clone() {
                    // Stripes lead the eye from a name to its numbers.
                    let stripe = Rect::from_min_size(
                        ui.cursor().min,
                        vec2(ui.available_width(), ROW_HEIGHT * (position % 2) as f32),
                    );
                    ui.painter().rect_filled(stripe, 0.0, ui.visuals().faint_bg_color);
                    row(ui, &mut screen, position);
                }
                visible
            });
            Shown { visible: rows.inner, order }
        });
        table.inner
    }

    fn header_ui(&self, ui: &mut Ui) -> Order {
        let mut screen = Screen::new(ui.painter().clone());
        if self.headings.iter().any(|heading| heading.group.is_some()) {
            let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), TITLE_HEIGHT), Sense::hover());
            let cells = self.headings.iter().zip(self.cells(ui, rect).1);
            let cells: Vec<(&Heading, Rect)> = cells.filter(|(_, cell)| ui.is_rect_visible(*cell)).collect();
            for run in cells.chunk_by(|a, b| a.0.group == b.0.group) {
                let (span, group) = (
                    run[0].1.union(run[run.len() - 1].1).intersect(ui.clip_rect()).shrink2(vec2(4.0, 0.0)),
                    run[0].0.group.as_deref().unwrap_or_default(),
                );
                let title = fit_text(&screen, group, TITLE_SIZE, span.width()).into_owned();
                screen.text([span.right(), span.center().y], Align::Right, &title, TITLE_SIZE, self.colours.text);
                screen.line(
                    [[span.left() + 6.0, span.bottom()], [span.right(), span.bottom()]],
                    1.0,
                    self.colours.line,
                );
            }
        }
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), TITLE_HEIGHT + 2.0), Sense::hover());
        let ((name, cells), (sorted, is_reversed), mut order) = (self.cells(ui, rect), self.order, self.order);
        let columns = self
            .headings
            .iter()
            .zip(cells)
            .enumerate()
            .map(|(index, (heading, cell))| (Some(index), Some(heading), cell));
        for (column, heading, cell) in std::iter::once((None, None, name)).chain(columns) {
            let (title, response) =
                (heading.map_or(self.name_title, |heading| heading.title), self.heading_ui(ui, cell, column));
            let ink = if column == sorted || response.hovered() { self.colours.text } else { self.colours.faint_text };
            let (width, y) = (screen.text_width(title, TITLE_SIZE), cell.center().y);
            let (left, arrow) =
                if column.is_some() { (cell.right() - 4.0 - width, -7.0) } else { (cell.left() + 4.0, width + 7.0) };
            screen.text([left, y], Align::Left, title, TITLE_SIZE, ink);
            if column == sorted {
                paint_triangle(
                    ui.painter(),
                    pos2(left + arrow, y),
                    vec2(0.0, if is_reversed == column.is_some() { -1.0 } else { 1.0 }),
                    ink,
                );
            }
            if response.on_hover_text(heading.map_or("Click to sort by name", |heading| heading.about)).clicked() {
                order = (column, column == sorted && !is_reversed);
            }
        }
        order
    }

    fn heading_ui(&self, ui: &Ui, cell: Rect, column: Option<usize>) -> Response {
        let response = ui.interact(cell, ui.scope_id().with(column), Sense::click());
        let name = column.map(|column| &self.headings[column]).map_or(self.name_title.to_owned(), |heading| {
            heading.group.iter().map(String::as_str).chain([heading.title]).collect::<Vec<_>>().join(" ")
        });
        response.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, format!("Sort by {name}")));
        response
    }
}
