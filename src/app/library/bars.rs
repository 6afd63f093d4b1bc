//! The bars over and under the library's trials.

use std::sync::Arc;

use egui::{Align, Button, Label, Layout, ProgressBar, RichText, TextEdit, Ui};

use super::clerk::Task;
use super::command::{Command, Commands};
use super::form::Subject;
use super::job::Job;
use super::{Message, Page, Tab, Wish, search_id, sentence, shelves};
use crate::app::widgets::{button, primary_button};
use crate::engine::Order;
use crate::library::{Catalogue, Entry, Trial};
use crate::render::{count_of, part_of};

const SEARCH_HELP: &str = "Words in names, notes, fields and paths, or compiler=gcc*, ranks=16. Ctrl+F";

impl Page {
    pub(super) fn top_ui(&mut self, ui: &mut Ui, open: Option<&Order>, is_readable: bool, commands: &mut Commands) {
        ui.heading("Library");
        ui.add_space(8.0);
        ui.add_enabled_ui(is_readable, |ui| {
            let width = (ui.available_width() - 400.0).clamp(120.0, 340.0);
            let field = TextEdit::singleline(&mut self.search).id(search_id()).hint_text("Search trials");
            let field = ui.add(field.desired_width(width));
            field.accessible_name("Search trials").on_hover_text(SEARCH_HELP);
            if ui
                .button("Add traces…")
                .on_hover_text("Keep one run in the library, or a series by a pattern such as runs/np*")
                .clicked()
            {
                commands.push(Command::Ask(Subject::add(None, &self.destination())));
            }
        });
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let (label, about, wish) = match open {
                Some(_) => ("Back to the trace", "Leave the library (Escape)", Wish::Close),
                None => ("Open the sample", "A hybrid MPI and OpenMP run with a slow rank", Wish::OpenSample),
            };
            commands.extend(button(ui, label, about).then_some(Command::Wish(wish)));
        });
    }

    /// Over the `shown` trials of the shelf.
    pub(super) fn shelf_ui(&mut self, ui: &mut Ui, catalogue: &Catalogue, shown: usize, commands: &mut Commands) {
        let (title, name) = match &self.shelf {
            Some(Entry::Experiment(own)) => (format!("{} / {}", own.application, own.name), own.name.as_str()),
            Some(Entry::Application(name)) => (name.to_string(), name.as_str()),
            _ => ("All trials".to_owned(), ""),
        };
        ui.scope(|ui| {
            ui.set_max_width(ui.available_width() * 0.45);
            ui.add(Label::new(RichText::new(title).size(15.0)).truncate());
        });
        if let Some(Entry::Experiment(_)) = self.shelf {
            ui.add_space(6.0);
            ui.selectable_value(&mut self.tab, Tab::Trials, "Trials").on_hover_text("The experiment's runs");
            ui.selectable_value(&mut self.tab, Tab::Scaling, "Scaling")
                .on_hover_text("Time, speed-up and efficiency against ranks");
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let all = self.shelf.as_ref().map_or(catalogue.trials.len(), |shelf| catalogue.within(shelf).count());
            if let Some(shelf) = &self.shelf {
                ui.menu_button("More", |ui| {
                    shelves::menu(ui, shelf, name, catalogue.within(shelf).collect(), commands)
                })
                .response
                .on_hover_text("Rename it, or move or remove its trials");
            }
            let count = if shown < all { format!("{} trials", part_of(shown, all)) } else { count_of(all, "trial") };
            ui.add(Label::new(RichText::new(count).weak()).truncate());
        });
    }

    /// It is there whether or not any trial is ticked, so that rows stay in their places.
    pub(super) fn ticked_ui(&mut self, ui: &mut Ui, catalogue: &Catalogue, commands: &mut Commands) {
        let ticked: Vec<&Trial> = self.list.ticked.iter().filter_map(|&id| catalogue.get(id)).collect();
        let compare = primary_button(ui, ticked.len() == 2, "Compare")
            .on_hover_text("Show the second under the first")
            .on_disabled_hover_text("Tick two trials");
        if let (true, &[a, b]) = (compare.clicked(), &ticked[..]) {
            commands.push(Command::Start(Job::Compare(Arc::new(a.clone()), Arc::new(b.clone()))));
        }
        if !ticked.is_empty() {
            commands.extend(
                ui.button("Move them…")
                    .on_hover_text("To another experiment")
                    .clicked()
                    .then(|| Command::Ask(Subject::move_trials(&ticked))),
            );
            commands.extend(
                ui.button("Remove them…")
                    .on_hover_text("From the library. No trace is touched")
                    .clicked()
                    .then(|| Command::Ask(Subject::remove(&ticked))),
            );
            if button(ui, "Untick", "All of them, also those out of sight") {
                self.list.ticked.clear();
            }
        }
        let words = match ticked[..] {
            [] => "Tick two trials to compare them".to_owned(),
            [a, b] => format!("from {} to {}", a.name, b.name),
            _ => format!("{} ticked", count_of(ticked.len(), "trial")),
        };
        ui.add(Label::new(RichText::new(words).weak()).truncate());
    }

    pub(super) fn bottom_ui(&self, ui: &mut Ui, commands: &mut Commands) {
        let text = match (self.task.as_ref().filter(|_| self.form.is_none()), &self.message) {
            (Some(task), _) => {
                commands.extend(
                    ui.add(Button::new("Cancel").small())
                        .on_hover_text("Stop this (Escape)")
                        .clicked()
                        .then_some(Command::Cancel),
                );
                return status_ui(ui, task);
            }
            (_, Some(Message::Failure(cause))) => RichText::new(sentence(cause)).color(ui.visuals().error_fg_color),
            (_, Some(Message::News(news))) => RichText::new(news),
            (None, None) => RichText::new(self.clerk.path().to_string_lossy()).weak(),
        };
        ui.add(Label::new(text).truncate());
    }
}

pub fn status_ui(ui: &mut Ui, task: &Task) {
    let status = task.status.lock().clone();
    status.part.inspect(|&part| drop(ui.add(ProgressBar::new(part).desired_width(160.0).desired_height(8.0))));
    ui.add(Label::new(status.doing).truncate());
}
