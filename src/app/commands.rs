//! The list of all commands, which is searched by typing.

use egui::{Align2, FontId, Key, Modifiers, ScrollArea, TextEdit, Ui, vec2};

use super::action::{Action, Actions, Dialog, Edit, Navigation};
use super::details::Tab;
use super::document::Sight;
use super::keys::BINDINGS;
use super::widgets::{ROW_HEIGHT, list_row, why_empty};
use crate::engine::Source;
use crate::query::Level;
use crate::render::{Mode, Theme};
use crate::settings::Change;

const ROWS_SHOWN: f32 = 14.0;

#[derive(Default)]
pub struct CommandList {
    typed: String,
    chosen: usize,
}

struct Command {
    name: String,
    key: String,
    action: Action,
}

fn available(sight: Option<&Sight>) -> Vec<Command> {
    let bound = BINDINGS.iter().filter(|binding| binding.action != Dialog::Commands.into()).map(|binding| Command {
        name: binding.name.to_owned(),
        key: binding.key_names().next().unwrap_or_default(),
        action: binding.action.clone(),
    });
    let panes = Tab::ALL.into_iter().filter(|tab| sight.is_some_and(|sight| tab.suits(sight))).map(|tab| Command {
        name: format!("Pane: {}", tab.name()),
        key: tab.key().name().to_owned(),
        action: Action::ShowTab(Some(tab)),
    });
    let keyless = [
        ("Open the sample", Action::Open(Source::Sample)),
        ("Open a view…", Dialog::OpenView.into()),
        ("Hide frames or groups…", Dialog::Hide.into()),
        ("Metrics…", Dialog::Metrics.into()),
        ("Level: leaf", Navigation::Level(Level::Leaf).into()),
        ("Level: group", Navigation::Level(Level::Group).into()),
        ("Lanes by rank", Navigation::Order(None).into()),
        ("Unpin all lanes", Edit::UnpinAll.into()),
        ("Shares of time in each pixel", Edit::Mode(Mode::Shares).into()),
        ("Longest function in each pixel", Edit::Mode(Mode::Longest).into()),
        ("Copy the view as a command line", Action::CopyCommandLine { renders: false }),
        ("Theme: dark", Action::Change(Change::Theme(Theme::Dark))),
        ("Theme: light", Action::Change(Change::Theme(Theme::Light))),
    ];
    let keyless = keyless.map(|(name, action)| Command { name: name.to_owned(), key: String::new(), action });
    let mut all = Vec::from_iter(bound.chain(panes).chain(keyless));
    all.retain(|command| sight.is_some() || !command.action.needs_trace());
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

impl CommandList {
    pub fn ui(&mut self, ui: &mut Ui, sight: Option<&Sight>, actions: &mut Actions) {
        ui.set_width(460.0);
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
        let field =
            ui.add(TextEdit::singleline(&mut self.typed).hint_text("Part of a command").desired_width(f32::INFINITY));
        field.request_focus();
        let (mut found, words) = (available(sight), self.typed.to_lowercase());
        found.retain(|command| words.split_whitespace().all(|word| command.name.to_lowercase().contains(word)));
        let from = if field.changed() { 0 } else { self.chosen };
        self.chosen = (from + down).saturating_sub(up).min(found.len().saturating_sub(1));
        let height = (ROWS_SHOWN * ROW_HEIGHT).min(ui.content_rect().height() - 140.0);
        ScrollArea::vertical().min_scrolled_height(height).max_height(height).auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            if found.is_empty() {
                why_empty(ui, "No command has all these words.");
            }
            for (position, Command { name, key, action }) in found.into_iter().enumerate() {
                let is_chosen = position == self.chosen;
                let (row, font) = (list_row(ui, &name, is_chosen), FontId::proportional(13.0));
                let (inside, inks) = (row.rect.shrink2(vec2(10.0, 0.0)), ui.visuals());
                ui.painter().text(inside.left_center(), Align2::LEFT_CENTER, name, font.clone(), inks.text_color());
                ui.painter().text(inside.right_center(), Align2::RIGHT_CENTER, key, font, inks.weak_text_color());
                if is_chosen && (up + down > 0 || field.changed()) {
                    row.scroll_to_me(None);
                }
                if row.clicked() || is_chosen && enter > 0 {
                    actions.extend([Action::CloseModal, action]);
                }
            }
        });
    }
}
