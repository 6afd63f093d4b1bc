//! The sizes, efficiencies and metadata of both runs, side by side.

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui, vec2};

use crate::app::widgets::ROW_HEIGHT;
use crate::cli::compare::RunsOutput;

pub fn runs_ui(ui: &mut Ui, runs: &RunsOutput) {
    let (rows, width) = (runs.rows(true), ui.available_width() - 12.0);
    let widths = [0.26, 0.28, 0.28, 0.18].map(|part| part * width - ui.spacing().item_spacing.x);
    let row_ui = |ui: &mut Ui, texts: [RichText; 4]| {
        ui.horizontal(|ui| {
            for (text, width) in texts.into_iter().zip(widths) {
                ui.allocate_ui_with_layout(vec2(width, ROW_HEIGHT), Layout::left_to_right(Align::Center), |ui| {
                    ui.set_min_width(width);
                    ui.add(Label::new(text).truncate().selectable(true));
                });
            }
        });
    };
    (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (0.0, ROW_HEIGHT);
    row_ui(ui, ["", "A", "B", "Change"].map(|title| RichText::new(title).small().weak()));
    let list = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
    list.show_rows(ui, ROW_HEIGHT, rows.len(), |ui, visible| {
        for position in visible {
            let [name, a, b, change] = rows[position].each_ref().map(|cell| RichText::new(cell.readable()));
            row_ui(ui, [if position < runs.figure_count() { name.strong() } else { name.weak() }, a, b, change]);
        }
    });
}
