//! The table of differences by function or by call path.

use egui::{Rect, Ui, pos2, vec2};

use super::{BY_CHANGE, Compared, DifferencesPane, FIGURES};
use crate::app::action::Edit;
use crate::app::details::Desk;
use crate::app::details::cost_table::text_of;
use crate::app::details::grid::{Grid, Heading, Order};
use crate::app::document::Sight;
use crate::app::look::colour;
use crate::app::widgets::{SWATCH, Screen, fold_handle, list_row, offer_name, paint_swatch, why_empty};
use crate::cli::compare::{change_text, ratio_text};
use crate::query::compare::Ranking;
use crate::query::tree::{Aspect, Measure};
use crate::render::{Highlight, Rgb};

const MORE: Rgb = Rgb([0xe0, 0x4e, 0x4a]);
const LESS: Rgb = Rgb([0x48, 0xa0, 0xe0]);
const INDENT: f32 = 12.0;

impl DifferencesPane {
    pub(super) fn table_ui(&mut self, ui: &mut Ui, compared: &Compared, sights: [&Sight; 2], desk: &mut Desk) {
        let (comparison, Ranking { aspect, basis, .. }, is_tree) =
            (&compared.comparison, compared.recipe.ranking, compared.is_tree());
        if comparison.differences.is_empty() {
            return why_empty(ui, "Nothing happens in what is in view.");
        }
        let headings = [
            ("A", "In the first run", 84.0),
            ("B", "In the second run", 84.0),
            ("Change", "B less A. It sorts by its size", 84.0),
            ("%", "The change as a part of A", 70.0),
            ("", "The change, beside the largest in sight: red where B has more", 190.0),
        ];
        let headings = headings.map(|(title, about, width)| Heading { group: None, title, about, width });
        let (order, rows) = (
            self.order.unwrap_or(BY_CHANGE),
            if is_tree { self.folding.count() } else { comparison.differences.len() },
        );
        let grid =
            Grid { name_title: "Name", headings: &headings, order, rows, reveal: None, colours: &sights[0].colours };
        let position_of = |row: usize| if is_tree { self.folding.position_of(row) } else { row };
        let largest =
            (0..rows.min(500)).map(|row| compared.change(position_of(row)).abs()).fold(f64::MIN_POSITIVE, f64::max);
        let measure = if aspect == Aspect::Calls { &Measure::Time } else { compared.measure() };
        let (text, mut toggled) = (|value| text_of(&value, measure, sights[0].shown.table.has_bars), None);
        let shown = grid.show(ui, |ui, screen: &mut Screen, row| {
            let (position, difference) = (position_of(row), &comparison.differences[position_of(row)]);
            let (pair, name) = (comparison.pair(difference, aspect).on(basis), comparison.name(difference));
            let texts = [text(pair.0[0]), text(pair.0[1]), change_text(pair, text), ratio_text(pair)];
            let is_lit = matches!(&sights[0].style.highlight, Some(Highlight::Item(label)) if label == name);
            let response = list_row(ui, &format!("{name} | {}", texts.join(" | ")), is_lit);
            let ((room, cells), y) = (grid.cells(ui, response.rect), response.rect.center().y);
            for (cell, text) in cells.zip(texts.iter().map(Some).chain([None])) {
                match text {
                    Some(text) => grid.paint_number(screen, cell, text, pair.change() == Some(0.0)),
                    None => paint_change(ui, cell, compared.change(position) / largest, grid.colours.line),
                }
            }
            let mut left = room.left() + 4.0;
            if is_tree {
                left += (difference.depth as f32 * INDENT).min(room.width() - 130.0) + 14.0;
                let has_children = difference.end > position + 1;
                let is_toggled = has_children
                    && fold_handle(ui, response.id, pos2(left - 9.0, y), name, self.folding.is_unfolded(row));
                toggled = toggled.or((is_toggled || has_children && response.double_clicked()).then_some(row));
            }
            let [a, b] = comparison.rows(difference);
            paint_swatch(ui, pos2(left + SWATCH / 2.0, y), a.or(b).and_then(|own| own.colour));
            screen.name(name, left + SWATCH + 6.0, room.right() - 4.0, y, grid.colours.text);
            let about = match (a, b) {
                (Some(a), Some(b)) if a.row.name != b.row.name => format!("In B it is {}. ", b.row.name),
                (Some(_), Some(_)) => String::new(),
                _ => format!("Only in {}. ", if a.is_some() { "A" } else { "B" }),
            };
            offer_name(&response, name, &format!("{about}Click to highlight it"), None);
            if response.clicked() {
                desk.actions.push(Edit::Highlight((!is_lit).then(|| Highlight::Item(name.to_owned()))).into());
            }
        });
        if shown.order != order {
            // The bars are the change too.
            let column =
                shown.order.column.and_then(|own| if own < FIGURES.len() { Some(own) } else { BY_CHANGE.column });
            self.order = Some(Order { column, ..shown.order });
        }
        toggled.into_iter().for_each(|row| self.folding.toggle(row, compared));
    }
}

/// `part` is from -1 to 1.
fn paint_change(ui: &Ui, cell: Rect, part: f64, line: Rgb) {
    let room = cell.shrink2(vec2(10.0, 4.0));
    let (middle, length) = (room.center().x, part.clamp(-1.0, 1.0) as f32 * room.width() / 2.0);
    let bar = Rect::from_two_pos(pos2(middle, room.top()), pos2(middle + length, room.bottom()));
    ui.painter().rect_filled(bar, 0.0, colour(if part > 0.0 { MORE } else { LESS }));
    ui.painter().vline(middle, cell.y_range(), (1.0, colour(line)));
}
