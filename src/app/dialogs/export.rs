//! Asks in which format and where to write the scope, shows how far that is, and says what the format could not hold.

use egui::{Label, ProgressBar, RichText, ScrollArea, Ui};

use super::path_field::{PathField, Typing};
use crate::app::action::{Action, Actions};
use crate::app::document::Sight;
use crate::app::widgets::{button, close_button, from_right, primary_button};
use crate::engine::{Answer, ExportRequest, Exported, Region, Target, Topic, Written};
use crate::files::Existing;
use crate::render::bytes_text;

struct Choice {
    target: Target,
    name: &'static str,
    /// Of the file's or folder's name.
    ending: &'static str,
    purpose: &'static str,
}

const fn choice(target: Target, name: &'static str, ending: &'static str, purpose: &'static str) -> Choice {
    Choice { target, name, ending, purpose }
}

static CHOICES: [Choice; 6] = [
    choice(
        Target::Otf,
        "OTF",
        "-otf",
        "For Vampir, the OTF tools and Traceloom. It is the smallest, and keeps the most.",
    ),
    choice(Target::Paje, "Paje", ".trace", "One text file, for ViTE and PajeNG. It keeps layers and colours."),
    choice(Target::Vite, "ViTE", "-vite", "Paje with a file for each process, as GTG writes it for ViTE."),
    choice(Target::Tau, "TAU", "-tau", "A merged trace, for TAU's converters. Its times are whole microseconds."),
    choice(Target::Chrome, "Chrome JSON", ".json", "One file, for Perfetto and chrome://tracing."),
    choice(Target::Csv, "CSV", ".csv", "A row for each call, message and counter value, for spreadsheets and scripts."),
];

enum Stage {
    Choosing,
    /// The part that is done.
    Writing(f32),
    Exists,
    Failed(String),
    Done(Written),
}

pub struct ExportDialog {
    region: Region,
    scope: String,
    choice: &'static Choice,
    path: PathField,
    stage: Stage,
}

impl ExportDialog {
    pub fn new(sight: &Sight, last: Option<&std::path::Path>) -> ExportDialog {
        let (region, choice) = (sight.scope(), &CHOICES[0]);
        let hidden = if region.hidden.is_empty() { "" } else { ", without the hidden frames" };
        let path = PathField::suggesting(&sight.document.order.source, last, &format!("-region{}", choice.ending));
        ExportDialog { region, scope: sight.describe_scope() + hidden, choice, path, stage: Stage::Choosing }
    }

    pub fn is_writing(&self) -> bool {
        matches!(self.stage, Stage::Writing(_))
    }

    pub fn receive(&mut self, answer: Answer) {
        self.stage = match answer {
            Answer::Progress(done, total) => Stage::Writing(done as f32 / total.max(1) as f32),
            Answer::Exported(Exported::Written(written)) => Stage::Done(written),
            Answer::Exported(Exported::Exists) => Stage::Exists,
            Answer::Failed(cause) => Stage::Failed(cause),
            _ => Stage::Choosing,
        };
    }

    pub fn ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        ui.set_width(600.0);
        ui.heading("Export region");
        ui.weak(&self.scope);
        ui.add_space(8.0);
        if let Stage::Done(written) = &self.stage {
            return result_ui(ui, written);
        }
        let Typing { is_changed, is_entered } = ui.add_enabled_ui(!self.is_writing(), |ui| self.choices_ui(ui)).inner;
        if is_changed {
            self.stage = Stage::Choosing;
        }
        let (warn, error) = (ui.visuals().warn_fg_color, ui.visuals().error_fg_color);
        match &self.stage {
            Stage::Writing(done) => ui.add(ProgressBar::new(*done).show_percentage().desired_height(16.0)),
            Stage::Exists => ui.colored_label(warn, "Something of this name exists. Replace it, or type another name."),
            Stage::Failed(cause) => ui.add(Label::new(RichText::new(cause).color(error)).wrap()),
            Stage::Choosing | Stage::Done(_) => ui.label(""),
        };
        from_right(ui, |ui| self.buttons_ui(ui, is_entered, actions));
    }

    fn choices_ui(&mut self, ui: &mut Ui) -> Typing {
        let before = self.choice;
        ui.horizontal(|ui| {
            let is_picked =
                |own: &&Choice| ui.radio(own.target == before.target, own.name).on_hover_text(own.purpose).clicked();
            for choice in CHOICES.iter().filter(is_picked) {
                let typed = self.path.typed.trim_end();
                if let Some(stem) = typed.strip_suffix(before.ending) {
                    self.path.typed = format!("{stem}{}", choice.ending);
                }
                self.choice = choice;
            }
        });
        ui.weak(self.choice.purpose);
        ui.add_space(8.0);
        let typing = self.path.ui(ui, if self.choice.target.is_folder() { "Folder" } else { "File" });
        // As on the command line, a name such as `cut.json` says which format is meant.
        let named = Target::of(&self.path.path()).filter(|_| typing.is_changed && self.choice.target == before.target);
        self.choice = CHOICES.iter().find(|choice| Some(choice.target) == named).unwrap_or(self.choice);
        Typing { is_changed: typing.is_changed || self.choice.target != before.target, ..typing }
    }

    fn buttons_ui(&mut self, ui: &mut Ui, is_entered: bool, actions: &mut Actions) {
        let can_start = !self.is_writing() && !self.path.is_empty();
        let (word, existing) =
            if let Stage::Exists = self.stage { ("Replace", Existing::Replace) } else { ("Export", Existing::Keep) };
        let about = if existing == Existing::Keep { "Write it (Enter)" } else { "Write it in place of what is there" };
        if primary_button(ui, can_start, word).on_hover_text(about).clicked()
            || is_entered && can_start && existing == Existing::Keep
        {
            self.stage = Stage::Writing(0.0);
            let (region, target, path) = (self.region.clone(), self.choice.target, self.path.path());
            actions.push(Action::ExportRegion(Box::new(ExportRequest { region, target, path, existing })));
        }
        match button(ui, "Cancel", "Stop, and leave nothing half written") {
            true if self.is_writing() => actions.push(Action::Withdraw(Topic::Excerpt)),
            true => ui.close(),
            false => {}
        }
    }
}

fn result_ui(ui: &mut Ui, Written { file, bytes, notes, losses }: &Written) {
    ui.add(Label::new(format!("Wrote {} ({})", file.display(), bytes_text(*bytes as f64))).wrap());
    ScrollArea::vertical().max_height(ui.content_rect().height() / 2.0).show(ui, |ui| {
        let lists = [("At the edges", notes), ("What this format cannot hold", losses)];
        for (title, lines) in lists.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            ui.add_space(6.0);
            ui.weak(title);
            lines.iter().for_each(|line| _ = ui.add(Label::new(format!("• {line}")).wrap()));
        }
    });
    ui.add_space(8.0);
    close_button(ui);
}
