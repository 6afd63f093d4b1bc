//! The tree of applications and their experiments.

use egui::{ScrollArea, Ui};

use super::command::{Command, Commands};
use super::form::Subject;
use crate::app::widgets::{ROW_HEIGHT, Screen, TEXT_SIZE, button, list_row};
use crate::library::{Catalogue, Entry, Trial};
use crate::render::{Align, Colours, Surface, fit_text};

struct Shelf<'a> {
    /// `None` is all trials.
    entry: Option<Entry>,
    name: &'a str,
    trials: &'a [Trial],
}

fn shelves(catalogue: &Catalogue) -> Vec<Shelf<'_>> {
    let mut shelves = vec![Shelf { entry: None, name: "All trials", trials: &catalogue.trials }];
    for trials in catalogue.trials.chunk_by(|a, b| a.experiment.application == b.experiment.application) {
        let name = &trials[0].experiment.application;
        shelves.push(Shelf { entry: Some(Entry::Application(name.clone())), name: name.as_str(), trials });
        shelves.extend(trials.chunk_by(|a, b| a.experiment == b.experiment).map(|trials| {
            let experiment = &trials[0].experiment;
            Shelf { entry: Some(Entry::Experiment(experiment.clone())), name: experiment.name.as_str(), trials }
        }));
    }
    shelves
}

pub fn ui(ui: &mut Ui, catalogue: &Catalogue, current: Option<&Entry>, colours: &Colours, commands: &mut Commands) {
    let shelves = shelves(catalogue);
    ui.spacing_mut().item_spacing.y = 3.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, shelves.len(), |ui, visible| {
        let mut screen = Screen::new(ui.painter().clone());
        for Shelf { entry, name, trials } in &shelves[visible] {
            let (label, indent, size) = match entry {
                Some(Entry::Experiment(experiment)) => (format!("Experiment {experiment}"), 22.0, TEXT_SIZE),
                Some(_) => (format!("Application {name}"), 6.0, 14.0),
                None => (name.to_string(), 6.0, 14.0),
            };
            let row = list_row(ui, &label, entry.as_ref() == current).on_hover_text("Click to list its trials");
            let (count, left, y) = (trials.len().to_string(), row.rect.left() + indent, row.rect.center().y);
            let room = row.rect.right() - left - screen.text_width(&count, 11.5) - 16.0;
            screen.text([left, y], Align::Left, &fit_text(&screen, name, size, room), size, colours.text);
            screen.text([row.rect.right() - 8.0, y], Align::Right, &count, 11.5, colours.faint_text);
            if row.clicked() {
                commands.push(Command::ShowShelf(entry.clone()));
            }
            if let Some(entry) = entry {
                row.context_menu(|ui| menu(ui, entry, name, trials.iter().collect(), commands));
            }
        }
    });
}

/// For an application or an experiment.
pub fn menu(ui: &mut Ui, entry: &Entry, name: &str, trials: Vec<&Trial>, commands: &mut Commands) {
    let kind = if let Entry::Application(_) = entry { "application" } else { "experiment" };
    if button(ui, &format!("Rename the {kind}…"), "Only in the library") {
        commands.push(Command::Ask(Subject::Rename { entry: entry.clone(), name: name.to_owned() }));
    }
    if button(ui, "Move its trials…", "To another experiment") {
        commands.push(Command::Ask(Subject::move_trials(&trials)));
    }
    if button(ui, "Remove its trials…", "From the library. No trace is touched") {
        commands.push(Command::Ask(Subject::remove(&trials)));
    }
}
