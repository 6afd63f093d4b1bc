//! A table with a name and numbers in each row. Only the visible rows are laid out, so it may have millions.

use std::ops::Range;

use egui::{Rect, ScrollArea, Sense, Ui, vec2};

use crate::app::look::colour;
use crate::app::widgets::{HEADING_SIZE, ROW_HEIGHT, Screen, SortHeading, TEXT_SIZE};
use crate::render::{Align, Colours, Surface, fit_text};

const LEAST_NAME_WIDTH: f32 = 170.0;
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

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Order {
    /// `None` is the names.
    pub column: Option<usize>,
    /// Whether the smallest number or the last name is first.
    pub reversed: bool,
}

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
    /// pass it or the right edge are put out of sight: half a number would read as another.
    pub fn cells(&self, ui: &Ui, row: Rect) -> (Rect, impl Iterator<Item = Rect> + use<'_>) {
        let mut left = row.right() - self.numbers_width();
        let name = row.with_max_x(left).translate(vec2((ui.clip_rect().left() - row.left()).max(0.0), 0.0));
        let edge = ui.clip_rect().right() + 4.0;
        let cell = move |heading: &Heading| {
            let start = if left + 8.0 < name.right() || left + heading.width > edge { OUT_OF_SIGHT } else { left };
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
        // A bar that is always there says that there are more columns.
        let usual = std::mem::replace(&mut ui.spacing_mut().scroll, egui::style::ScrollStyle::solid());
        let table = ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().scroll = usual;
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
        ui.spacing_mut().scroll = usual;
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
                let title = fit_text(&screen, group, HEADING_SIZE, span.width()).into_owned();
                screen.text([span.right(), span.center().y], Align::Right, &title, HEADING_SIZE, self.colours.text);
                screen.line(
                    [[span.left() + 6.0, span.bottom()], [span.right(), span.bottom()]],
                    1.0,
                    self.colours.line,
                );
            }
        }
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), TITLE_HEIGHT + 2.0), Sense::hover());
        let ((name, cells), mut order) = (self.cells(ui, rect), self.order);
        let columns = self.headings.iter().enumerate().map(Some).zip(cells);
        for (heading, cell) in std::iter::once((None, name)).chain(columns) {
            let (column, heading) = heading.unzip();
            let (title, about, align) = match heading {
                Some(heading) => (heading.title, heading.about, Align::Right),
                None => (self.name_title, "Sort by name", Align::Left),
            };
            let group = heading.and_then(|heading| heading.group.as_deref());
            let subject = group.map_or(title.to_owned(), |group| format!("{group} {title}"));
            let is_sorted = column == self.order.column;
            let falls = is_sorted.then_some(self.order.reversed != column.is_some());
            // Two columns may have one title.
            let own = ui.new_child(egui::UiBuilder::new().max_rect(rect).id_salt(column));
            let heading = SortHeading { title, subject: &subject, about, align, falls };
            if heading.show(&own, &mut screen, cell, self.colours).clicked() {
                order = Order { column, reversed: is_sorted && !self.order.reversed };
            }
        }
        order
    }
}
