//! The Metadata pane: what the trace holds, and what it says about the run.

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui, vec2};

use super::Desk;
use crate::app::save_dialog::Export;
use crate::app::widgets::ROW_HEIGHT;
use crate::cli::facts;

const KEY_WIDTH: f32 = 230.0;

pub fn ui(ui: &mut Ui, desk: &mut Desk) {
    let facts = facts(&desk.sight.document.overview, &desk.sight.all.table);
    ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
        desk.export_button(ui, |_| Export::Metadata);
        ui.with_layout(Layout::top_down(Align::Min), |ui| {
            (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (0.0, ROW_HEIGHT);
            ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show_rows(
                ui,
                ROW_HEIGHT,
                facts.len(),
                |ui, visible| {
                    for (key, value) in &facts[visible] {
                        ui.horizontal(|ui| {
                            ui.allocate_ui_with_layout(
                                vec2(KEY_WIDTH, ROW_HEIGHT),
                                Layout::left_to_right(Align::Center),
                                |ui| {
                                    ui.set_min_width(KEY_WIDTH);
                                    ui.add(Label::new(RichText::new(key).weak()).truncate());
                                },
                            );
                            ui.add(Label::new(value.readable()).truncate().selectable(true));
                        });
                    }
                },
            );
        });
    });
}
