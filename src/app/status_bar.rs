//! What is in view, whether it is exact, what was wrong with the trace, and how far loading is.

use egui::{Align, Button, Label, Layout, ProgressBar, RichText, ScrollArea, Ui};

use super::Opening;
use super::action::{Action, Actions};
use super::document::Sight;
use super::widgets::toggled_popup;
use crate::render::{Mode, count_of, short_name};

pub struct Status<'a> {
    pub sight: Option<&'a Sight<'a>>,
    pub is_exact: bool,
    pub warnings: Vec<&'a String>,
    pub opening: Option<&'a Opening>,
}

pub fn ui(ui: &mut Ui, status: &Status, actions: &mut Actions) {
    ui.horizontal(|ui| {
        if let Some(sight) = status.sight {
            sight_ui(ui, sight, status.is_exact, actions);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some(opening) = status.opening {
                if ui.button("Cancel").clicked() {
                    actions.push(Action::CancelLoading);
                }
                let part = opening.bytes.0 as f32 / opening.bytes.1.max(1) as f32;
                ui.add(ProgressBar::new(part).desired_width(200.0).text(format!("Loading {:.0}%", part * 100.0)));
            }
            warnings_ui(ui, &status.warnings);
        });
    });
}

fn sight_ui(ui: &mut Ui, sight: &Sight, is_exact: bool, actions: &mut Actions) {
    let (word, meaning) = match (is_exact, sight.document.is_loading) {
        (true, false) => ("exact", "Every segment in view is counted in the picture"),
        (true, true) => ("partial", "Exact for what has been read so far"),
        (false, _) => ("preview", "Sampled or scaled; the exact picture is on its way"),
    };
    let ink = if word == "exact" { ui.visuals().weak_text_color() } else { ui.visuals().warn_fg_color };
    ui.add_sized([48.0, 18.0], Label::new(RichText::new(word).color(ink))).on_hover_text(meaning);
    ui.separator();
    ui.label(sight.describe());
    if sight.style.mode == Mode::Longest {
        ui.separator();
        ui.colored_label(ui.visuals().warn_fg_color, "longest function only");
    }
    if let Some(label) = &sight.document.highlight {
        ui.separator();
        let name: String = short_name(label).chars().take(40).collect();
        if ui.add(Button::new(format!("Highlighting {name}  ×")).selected(true)).clicked() {
            actions.push(Action::Highlight(None));
        }
    }
}

fn warnings_ui(ui: &mut Ui, warnings: &[&String]) {
    let Some(first) = warnings.first() else { return };
    let ink = ui.visuals().warn_fg_color;
    let button = ui.button(RichText::new(count_of(warnings.len(), "warning")).color(ink));
    ui.add(Label::new(RichText::new(*first).color(ink)).truncate());
    toggled_popup(&button).width(560.0).show(|ui| {
        ScrollArea::vertical().max_height(360.0).show(ui, |ui| {
            warnings.iter().for_each(|warning| drop(ui.add(Label::new(*warning).wrap().selectable(true))));
        });
    });
}
