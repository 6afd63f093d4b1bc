//! The patterns of the functions whose frames are hidden.

use std::sync::Arc;

use egui::{TextEdit, Ui};

use crate::app::action::{Action, Actions, Navigation};
use crate::app::widgets::{confirm_or_cancel, shortened};
use crate::query::Glob;
use crate::query::hiding::{IN_GROUP, OUTSIDE_GROUP};
use crate::render::count_of;

/// Others can be typed.
const MOST_GROUPS: usize = 200;

pub struct HideDialog {
    text: String,
    groups: Vec<(Arc<str>, usize)>,
    wants_focus: bool,
}

impl HideDialog {
    pub fn new(hidden: &[String], groups: &[(Arc<str>, usize)]) -> HideDialog {
        HideDialog {
            text: hidden.join("\n"),
            groups: groups.iter().take(MOST_GROUPS).cloned().collect(),
            wants_focus: true,
        }
    }

    /// Each switch is a line of the text.
    fn groups_ui(&mut self, ui: &mut Ui) {
        for (name, count) in &self.groups {
            ui.label(shortened(name, 40));
            ui.weak(count_of(*count, "function"));
            for (prefix, word, about) in [
                (IN_GROUP, "Hide", "Hide its functions"),
                (OUTSIDE_GROUP, "Only", "Hide all that is not in a group with this mark"),
            ] {
                let (pattern, mut lines) =
                    (format!("{prefix}{}", Glob::escape(name)), Vec::from_iter(self.text.lines().map(str::trim)));
                let mut is_set = lines.contains(&&*pattern);
                let switch = ui.checkbox(&mut is_set, word).on_hover_text(about);
                switch.widget_info(|| {
                    egui::WidgetInfo::selected(egui::Role::CheckBox, true, is_set, format!("{word} {name}"))
                });
                if switch.changed() {
                    lines.retain(|line| !line.is_empty() && *line != pattern);
                    lines.extend(is_set.then_some(&*pattern));
                    self.text = lines.join("\n");
                }
            }
            ui.end_row();
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        ui.set_width(520.0);
        ui.heading("Hide frames");
        ui.weak("What a hidden function spends goes to its caller, and its callees move up: in every pane, and on the timeline.");
        let label = ui.label("One pattern per line, for the whole name; * is any text and ? one character");
        let field = TextEdit::multiline(&mut self.text).code_editor().lock_focus(false).hint_text("[I] *\nlibgomp.so*");
        let field = egui::ScrollArea::vertical()
            .max_height(240.0)
            .show(ui, |ui| ui.add(field.desired_rows(4).desired_width(f32::INFINITY)));
        let field = field.inner.labelled_by(label.id).on_hover_text("A right click on a function adds its name here");
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
        ui.label("Or by group");
        let height = (ui.content_rect().height() - 420.0).clamp(50.0, 220.0);
        egui::ScrollArea::vertical().id_salt("groups").max_height(height).auto_shrink([false, true]).show(ui, |ui| {
            egui::Grid::new("groups").striped(true).spacing([18.0, 3.0]).show(ui, |ui| self.groups_ui(ui));
        });
        if confirm_or_cancel(ui, true, "Apply", "Hide these frames. Undo brings them back").clicked() {
            let patterns = self.text.lines().map(str::trim).filter(|line| !line.is_empty());
            actions.extend([Navigation::Hide(patterns.map(str::to_owned).collect()).into(), Action::CloseModal]);
        }
    }
}
