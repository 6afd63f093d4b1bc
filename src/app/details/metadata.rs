//! The Metadata pane: what the trace holds, what it says about the run, and in what its threads differ.

use std::borrow::Cow;

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui, vec2};

use super::{Desk, aside};
use crate::app::dialogs::Export;
use crate::app::widgets::{ROW_HEIGHT, why_empty};
use crate::cli::{Cell, facts};
use crate::engine::{Request, Topic};
use crate::query::DifferingEntry;
use crate::render::count_of;

const KEY_WIDTH: f32 = 230.0;
/// Of one key. Zooming into the lanes shows the others.
const MOST_VALUES: usize = 500;

#[derive(Default)]
pub struct MetadataPane {
    pub differing: Vec<DifferingEntry>,
    /// The key whose values are listed.
    chosen: Option<String>,
}

impl MetadataPane {
    pub fn ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let has_differing = desk.sight.document.overview.differing > 0;
        if has_differing {
            desk.ask_now(Topic::Aside, Request::Differing { region: desk.sight.scope(), most: MOST_VALUES });
            aside(ui, "differing metadata", 0.5).show(ui, |ui| self.differing_ui(ui));
        }
        let facts = facts(&desk.sight.document.overview, &desk.sight.all.table);
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            ui.add_space(if has_differing { 8.0 } else { 0.0 });
            desk.export_button(ui, |_| Export::Metadata);
            ui.with_layout(Layout::top_down(Align::Min), |ui| {
                pairs_ui(ui, "facts", facts.len(), |row| (&facts[row].0, facts[row].1.readable()));
            });
        });
    }

    fn differing_ui(&mut self, ui: &mut Ui) {
        ui.take_available_space();
        ui.strong("Differs between threads");
        let chosen = self.differing.iter().find(|entry| Some(&entry.key) == self.chosen.as_ref());
        let Some(chosen) = chosen.or(self.differing.first()) else { return why_empty(ui, "No lane in view has any.") };
        ui.horizontal_top(|ui| {
            ui.allocate_ui_with_layout(
                vec2(KEY_WIDTH.min(ui.available_width() / 2.0), ui.available_height()),
                Layout::top_down_justified(Align::Min),
                |ui| {
                    (ui.spacing_mut().item_spacing.y, ui.style_mut().wrap_mode) =
                        (0.0, Some(egui::TextWrapMode::Truncate));
                    let list = ScrollArea::vertical().id_salt("keys").auto_shrink(false).min_scrolled_height(0.0);
                    list.show_rows(ui, ui.spacing().interact_size.y, self.differing.len(), |ui, visible| {
                        for entry in &self.differing[visible] {
                            let key =
                                egui::Button::selectable(entry.key == chosen.key, Cell::text(&entry.key).readable());
                            if ui
                                .add(key.right_text(entry.count.to_string()))
                                .on_hover_text(count_of(entry.count, "value"))
                                .clicked()
                            {
                                self.chosen = Some(entry.key.clone());
                            }
                        }
                    });
                },
            );
            ui.vertical(|ui| {
                let more = format!("{} more; zoom into the lanes to see them", chosen.count - chosen.values.len());
                pairs_ui(ui, "values", chosen.count.min(MOST_VALUES + 1), |row| match chosen.values.get(row) {
                    Some(own) => (&own.lanes, Cell::text(&own.value).readable().into_owned().into()),
                    None => ("others", more.as_str().into()),
                });
            });
        });
    }
}

fn pairs_ui<'a>(ui: &mut Ui, name: &str, count: usize, pair: impl Fn(usize) -> (&'a str, Cow<'a, str>)) {
    (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (0.0, ROW_HEIGHT);
    let (list, width) =
        (ScrollArea::vertical().id_salt(name).auto_shrink(false), KEY_WIDTH.min(ui.available_width() * 0.45));
    list.min_scrolled_height(0.0).show_rows(ui, ROW_HEIGHT, count, |ui, visible| {
        for (key, value) in visible.map(&pair) {
            ui.horizontal(|ui| {
                ui.allocate_ui_with_layout(vec2(width, ROW_HEIGHT), Layout::left_to_right(Align::Center), |ui| {
                    ui.set_min_width(width);
                    ui.add(Label::new(RichText::new(key).weak()).truncate());
                });
                ui.add(Label::new(value).truncate().selectable(true));
            });
        }
    });
}
