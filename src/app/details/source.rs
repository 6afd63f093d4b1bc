//! The Source pane: the file of the chosen frame or row, with its line marked.

use std::path::PathBuf;

use egui::{Align, Align2, FontId, Label, Layout, RichText, ScrollArea, Sense, TextEdit, Ui, WidgetInfo, vec2};

use super::{Answered, Desk};
use crate::app::action::Action;
use crate::app::document::Place;
use crate::app::widgets::{is_entered, primary_button, toggled_popup, why_empty};
use crate::engine::{Request, SourceFile, SourceRequest, Topic};
use crate::files::typed_path;
use crate::render::short_name;
use crate::settings::Change;
use crate::trace::SourceLocation;

const LINE_HEIGHT: f32 = 16.0;
const LONGEST_LINE: usize = 400;

#[derive(Default)]
pub struct SourcePane {
    pub answered: Answered<SourceFile>,
    allowed: Vec<PathBuf>,
    typed_root: String,
    /// What has been scrolled to, and in which panel.
    shown: Option<(SourceLocation, egui::Id)>,
}

impl SourcePane {
    pub fn ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        ui.take_available_space();
        let place = desk.sight.document.place.as_ref();
        let Some(Place { name, source: Some(source) }) = place else {
            let unknown = place.map(|place| format!("The trace does not say where {} is.", short_name(&place.name)));
            return why_empty(
                ui,
                unknown.as_deref().unwrap_or("Click the timeline, a frame of the call stack or a row of a table."),
            );
        };
        let roots = desk.sight.settings.source_roots.clone();
        let request =
            Request::Source(SourceRequest { file: source.file.clone(), roots, allowed: self.allowed.clone() });
        let answered = self.answered.take();
        let file = answered.as_ref().filter(|(asked, _)| **asked == request).map(|(_, file)| file);
        desk.actions.push(Action::ask(Topic::Aside, request));
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let folders = ui.button("Folders…").on_hover_text("Where to look for source files");
                toggled_popup(&folders).width(460.0).show(|ui| self.roots_ui(ui, desk));
                let path = if let Some(SourceFile::Found { path, .. }) = file {
                    &path.display().to_string()
                } else {
                    &*source.file
                };
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    let (name, place) = (short_name(name), source.to_string());
                    let title = if name.ends_with(&place) { name } else { format!("{name} at {place}") };
                    ui.add(Label::new(RichText::new(title).strong()).truncate());
                    ui.add(Label::new(RichText::new(path).small().weak()).truncate());
                });
            });
        });
        match file {
            Some(SourceFile::Found { lines, .. }) => self.lines_ui(ui, lines, source),
            Some(SourceFile::Outside(path)) => {
                ui.add(
                    Label::new(format!(
                        "The trace names {}, which is outside the database and your source folders.",
                        path.display()
                    ))
                    .wrap(),
                );
                if primary_button(ui, true, "Show this file")
                    .on_hover_text("Read this one file, until the trace is closed")
                    .clicked()
                {
                    self.allowed.push(path.clone());
                }
            }
            Some(SourceFile::Unreadable(cause)) => drop(ui.colored_label(ui.visuals().error_fg_color, cause)),
            Some(SourceFile::Missing) => {
                ui.add(
                    Label::new("The database has no copy of this file, and it is in none of your source folders.")
                        .wrap(),
                );
                self.roots_ui(ui, desk);
            }
            None => why_empty(ui, "Reading the file…"),
        }
        self.answered = answered;
    }

    fn roots_ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        for root in &desk.sight.settings.source_roots {
            ui.horizontal(|ui| {
                desk.actions.extend(
                    ui.small_button("Remove")
                        .on_hover_text("No longer look in this folder")
                        .clicked()
                        .then(|| Action::Change(Change::RemoveSourceRoot(root.clone()))),
                );
                ui.add(Label::new(root.display().to_string()).truncate());
            });
        }
        ui.horizontal(|ui| {
            let label = ui.label("Source folder");
            let field = TextEdit::singleline(&mut self.typed_root)
                .hint_text("~/project/src")
                .desired_width((ui.available_width() - 60.0).min(320.0));
            let field =
                ui.add(field).labelled_by(label.id).on_hover_text("Where the program's sources are on this machine");
            let root = std::path::absolute(typed_path(&self.typed_root)).ok();
            let add = ui
                .add_enabled(root.is_some(), egui::Button::new("Add"))
                .on_hover_text("Look there too, for every trace");
            if (add.clicked() || is_entered(&field))
                && let Some(root) = root
            {
                desk.actions.push(Action::Change(Change::AddSourceRoot(root)));
                self.typed_root.clear();
            }
        });
    }

    fn lines_ui(&mut self, ui: &mut Ui, lines: &[String], source: &SourceLocation) {
        if source.line as usize > lines.len() {
            ui.colored_label(
                ui.visuals().warn_fg_color,
                format!("This file has no line {}: it is not the one that was compiled.", source.line),
            );
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let (mut scroll, here) =
            (ScrollArea::both().auto_shrink(false).min_scrolled_height(0.0), (source.clone(), ui.scope_id()));
        if self.shown.replace(here.clone()) != Some(here) {
            scroll = scroll
                .scroll_offset(vec2(0.0, (source.line as f32 * LINE_HEIGHT - ui.available_height() * 0.35).max(0.0)));
        }
        let (font, visuals) = (FontId::monospace(12.0), ui.visuals().clone());
        let gutter = 7.5 * lines.len().to_string().len() as f32 + 6.0;
        scroll.show_rows(ui, LINE_HEIGHT, lines.len(), |ui, visible| {
            for (number, line) in (visible.start + 1..).zip(&lines[visible]) {
                let text = ui.painter().layout_no_wrap(printable(line), font.clone(), visuals.text_color());
                let width = ui.available_width().max(gutter + 20.0 + text.size().x);
                let (rect, response) = ui.allocate_exact_size(vec2(width, LINE_HEIGHT), Sense::hover());
                if number == source.line as usize {
                    ui.painter().rect_filled(rect, 2.0, visuals.selection.bg_fill);
                    response.widget_info(|| {
                        WidgetInfo::labeled(egui::Role::Label, true, format!("Line {number}: {}", text.text().trim()))
                    });
                }
                ui.painter().text(
                    rect.left_center() + vec2(gutter, 0.0),
                    Align2::RIGHT_CENTER,
                    number,
                    font.clone(),
                    visuals.weak_text_color(),
                );
                ui.painter().galley(
                    rect.left_center() + vec2(gutter + 12.0, -text.size().y / 2.0),
                    text,
                    visuals.text_color(),
                );
            }
        });
    }
}

/// With tabs as spaces, and no longer than anyone would scroll.
fn printable(line: &str) -> String {
    let mut text = Vec::new();
    for c in line.chars().take(LONGEST_LINE) {
        let width = if c == '\t' { 4 - text.len() % 4 } else { 1 };
        text.extend(std::iter::repeat_n(if c.is_control() { ' ' } else { c }, width));
    }
    String::from_iter(text)
}

#[test]
fn a_tab_stop_counts_characters() {
    assert_eq!(printable("é\tb\u{1b}"), "é   b ");
}
