//! The arguments of the call at the crosshair, under its stack.

use std::sync::Arc;

use egui::{Label, Panel, RichText, ScrollArea, Ui};

use crate::app::action::{Action, Actions};
use crate::app::widgets::{pane_title, shortened};
use crate::engine::{Arguments, Region, Request, Topic};
use crate::render::short_name;

/// The rest of a longer value is in what is copied.
const SHOWN_CHARACTERS: usize = 400;

#[derive(Default)]
pub struct ArgumentsPane {
    pub answered: Option<(Arc<Request>, Result<Arguments, String>)>,
}

impl ArgumentsPane {
    /// Takes its room from the bottom of `ui`, if the call has any.
    pub fn ui(&self, ui: &mut Ui, region: Region, function: &Arc<str>, actions: &mut Actions) {
        let request = Request::Arguments { region, function: function.clone() };
        let answer = self.answered.as_ref().filter(|(asked, _)| **asked == request).map(|(_, answer)| answer);
        actions.push(Action::ask(Topic::Arguments, request));
        let Some(answer) = answer.filter(|answer| !answer.as_ref().is_ok_and(Vec::is_empty)) else { return };
        let panel = Panel::bottom("arguments")
            .frame(egui::Frame::NONE.inner_margin(egui::Margin { top: 4, ..Default::default() }));
        panel.resizable(false).exact_size(ui.available_height() * 0.6).show(ui, |ui| {
            pane_title(ui, "Arguments", &short_name(function));
            ScrollArea::vertical().id_salt("arguments").auto_shrink(false).show(ui, |ui| match answer {
                Ok(all) => all.iter().for_each(|[name, value]| row_ui(ui, name, value)),
                Err(cause) => _ = ui.colored_label(ui.visuals().warn_fg_color, cause),
            });
        });
    }
}

fn row_ui(ui: &mut Ui, name: &str, value: &str) {
    ui.spacing_mut().interact_size.y = 0.0;
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(shortened(name, SHOWN_CHARACTERS)).weak());
        let shown = ui.add(Label::new(shortened(value, SHOWN_CHARACTERS)).sense(egui::Sense::click()));
        if shown.on_hover_text("Click to copy").clicked() {
            ui.ctx().copy_text(value.to_owned());
        }
    });
}
