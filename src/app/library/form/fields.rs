//! The rows of a form, and what the user has done in them during one frame.

use egui::{Align, Button, Layout, Response, ScrollArea, TextEdit, Ui, vec2};

use crate::app::widgets::{button, focus_on, is_entered};
use crate::library::{Catalogue, Experiment, Name};

const LABEL_WIDTH: f32 = 76.0;
const BUTTON_WIDTH: f32 = 78.0;

#[derive(Default)]
pub struct Fields {
    /// Until a field has taken it.
    pub wants_focus: bool,
    pub is_changed: bool,
    pub is_entered: bool,
    pub wants_picker: bool,
}

pub struct Prompt<'a> {
    pub label: &'a str,
    /// Shown while the field is empty.
    pub hint: &'a str,
    pub about: &'a str,
}

/// An experiment as it is being typed.
pub struct Destination {
    application: String,
    experiment: String,
}

impl Destination {
    pub fn new(experiment: &Experiment) -> Destination {
        Destination { application: experiment.application.to_string(), experiment: experiment.name.to_string() }
    }

    pub fn parse(&self) -> Result<Experiment, &'static str> {
        Ok(Experiment { application: self.application.parse()?, name: self.experiment.parse()? })
    }
}

impl Fields {
    pub fn new(wants_focus: bool) -> Fields {
        Fields { wants_focus, ..Fields::default() }
    }

    fn note(&mut self, field: &Response) {
        self.is_changed |= field.changed();
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
    }

    /// Leaves `room` at its right.
    fn field(&mut self, ui: &mut Ui, Prompt { label, hint, about }: Prompt, text: &mut String, room: f32) {
        let label = ui.allocate_ui_with_layout(vec2(LABEL_WIDTH, 22.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_width(LABEL_WIDTH);
            ui.label(label)
        });
        let field = ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(ui.available_width() - room));
        let response = field.labelled_by(label.inner.id).on_hover_text(about);
        if self.wants_focus {
            focus_on(&response, 0..text.chars().count());
        }
        self.is_entered |= is_entered(&response);
        self.note(&response);
    }

    pub fn text(&mut self, ui: &mut Ui, prompt: Prompt, text: &mut String) {
        ui.horizontal(|ui| self.field(ui, prompt, text, 0.0));
    }

    pub fn trace(&mut self, ui: &mut Ui, path: &mut String, hint: &str) {
        ui.horizontal(|ui| {
            let prompt = Prompt { label: "Trace", hint, about: "A file, a folder, or HOST:PATH for another machine" };
            self.field(ui, prompt, path, BUTTON_WIDTH + 8.0);
            self.wants_picker |= ui
                .add(Button::new("Browse…").min_size(vec2(BUTTON_WIDTH, 0.0)))
                .on_hover_text("Pick it from a list")
                .clicked();
        });
    }

    pub fn destination(&mut self, ui: &mut Ui, to: &mut Destination, catalogue: &Catalogue) {
        let all = || catalogue.experiments().map(|trials| &trials[0].experiment);
        self.choice(ui, "Application", &mut to.application, all().map(|own| &own.application).collect());
        let own = all().filter(|own| own.application.as_str() == to.application.trim());
        self.choice(ui, "Experiment", &mut to.experiment, own.map(|own| &own.name).collect());
    }

    /// A new name, or one of those `known`.
    fn choice(&mut self, ui: &mut Ui, label: &str, text: &mut String, mut known: Vec<&Name>) {
        known.dedup();
        ui.horizontal(|ui| {
            self.field(
                ui,
                Prompt { label, hint: "", about: "A new name, or one that the library has" },
                text,
                BUTTON_WIDTH + 8.0,
            );
            let choose = ui.add_enabled(!known.is_empty(), Button::new("Choose").min_size(vec2(BUTTON_WIDTH, 0.0)));
            let choose = choose.accessible_name(format!("Choose {label}")).on_hover_text("One that the library has");
            egui::Popup::menu(&choose).show(|ui| {
                ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
                    for name in known.iter().filter(|name| button(ui, name.as_str(), "Use this one")) {
                        (*text, self.is_changed) = (name.to_string(), true);
                    }
                })
            });
        });
    }

    pub fn notes(&mut self, ui: &mut Ui, notes: &mut String) {
        let label = ui.label("Notes");
        let field = TextEdit::multiline(notes).desired_rows(5).desired_width(f32::INFINITY);
        let field = ScrollArea::vertical().id_salt("notes").max_height(130.0).show(ui, |ui| ui.add(field));
        self.note(&field.inner.labelled_by(label.id).on_hover_text("Any text. The list shows its first line"));
    }

    /// There is always an empty row for one more.
    pub fn pairs(&mut self, ui: &mut Ui, pairs: &mut Vec<(String, String)>) {
        if pairs.last().is_none_or(|(name, value)| !name.is_empty() || !value.is_empty()) {
            pairs.push(Default::default());
        }
        ui.label("Fields");
        ScrollArea::vertical().id_salt("fields").max_height(130.0).show(ui, |ui| {
            for (number, (name, value)) in (1..).zip(pairs) {
                ui.horizontal(|ui| {
                    for (text, part, hint, width) in
                        [(name, "Name", "name", 170.0), (value, "Value", "value", f32::INFINITY)]
                    {
                        let field = ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(width));
                        let field = field
                            .accessible_name(format!("{part} {number}"))
                            .on_hover_text("As in compiler and gcc 14");
                        self.is_entered |= is_entered(&field);
                        self.note(&field);
                    }
                });
            }
        });
    }
}
