//! The patterns of the functions whose frames are hidden.

use egui::{Align, Layout, TextEdit, Ui};

use super::action::{Action, Actions, Navigation};
use super::widgets::primary_button;

pub struct HideDialog {
    text: String,
    wants_focus: bool,
}

impl HideDialog {
    pub fn new(hidden: &[String]) -> HideDialog {
        HideDialog { text: hidden.join("\n"), wants_focus: true }
    }

    pub fn ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        ui.set_width(520.0);
        ui.heading("Hide frames");
        ui.weak("What a hidden function spends goes to its caller, and its callees move up: in every pane, and on the timeline.");
        let label = ui.label("One pattern per line, for the whole name; * is any text and ? one character");
        let field = TextEdit::multiline(&mut self.text).code_editor().lock_focus(false).hint_text("[I] *\nlibgomp.so*");
        let field = egui::ScrollArea::vertical()
            .max_height(240.0)
            .show(ui, |ui| ui.add(field.desired_rows(6).desired_width(f32::INFINITY)));
        let field = field.inner.labelled_by(label.id);
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            if primary_button(ui, true, "Apply").clicked() {
                let patterns = self.text.lines().map(str::trim).filter(|line| !line.is_empty());
                actions.extend([Navigation::Hide(patterns.map(str::to_owned).collect()).into(), Action::CloseModal]);
            }
            if ui.button("Cancel").clicked() {
                ui.close();
            }
        });
    }
}
