//! The list of all commands, which is searched by typing.

use egui::{Align2, FontId, Key, Label, Modifiers, RichText, ScrollArea, Ui, vec2};

use crate::app::action::{Action, Actions, Dialog};
use crate::app::commands::{COMMANDS, Command, Situation};
use crate::app::widgets::{ROW_HEIGHT, list_row, narrowing_field, why_empty};

const ROWS_SHOWN: f32 = 14.0;

#[derive(Default)]
pub struct CommandList {
    typed: String,
    chosen: usize,
}

struct Offer {
    name: String,
    command: &'static Command,
    obstacle: Option<&'static str>,
    fit: Fit,
}

/// Of a word that was typed, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    StartsWord,
    InName,
    InTooltip,
}

impl Offer {
    fn of(command: &'static Command, typed: &str, situation: &Situation) -> Option<Offer> {
        let name = match command.action {
            Action::ShowTab(Some(_)) => format!("Pane: {}", command.name),
            Action::Show(Dialog::Commands) => return None,
            _ => command.name.to_owned(),
        };
        let (lower, about) = (name.to_lowercase(), command.about.to_lowercase());
        let fit_of = |word: &str| match lower.contains(word) {
            true if lower.split(' ').any(|own| own.starts_with(word)) => Some(Fit::StartsWord),
            true => Some(Fit::InName),
            false => about.contains(word).then_some(Fit::InTooltip),
        };
        let fit = typed.split_whitespace().try_fold(Fit::StartsWord, |worst, word| Some(fit_of(word)?.max(worst)))?;
        let obstacle = situation.obstacle(&command.action);
        // One that cannot be given shows only to those who look for it.
        (obstacle.is_none() || !typed.trim().is_empty()).then_some(Offer { name, command, obstacle, fit })
    }
}

impl CommandList {
    pub fn ui(&mut self, ui: &mut Ui, situation: &Situation, actions: &mut Actions) {
        ui.set_width(480.0);
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
        let field = narrowing_field(ui, &mut self.typed, "Part of a command", f32::INFINITY);
        field.request_focus();
        let typed = self.typed.to_lowercase();
        let mut found = Vec::from_iter(COMMANDS.iter().filter_map(|command| Offer::of(command, &typed, situation)));
        found.sort_by_cached_key(|offer| (offer.fit, offer.obstacle.is_some(), offer.name.clone()));
        let from = if field.changed() { 0 } else { self.chosen };
        self.chosen = (from + down).saturating_sub(up).min(found.len().saturating_sub(1));
        let height = (ROWS_SHOWN * ROW_HEIGHT).min(ui.content_rect().height() - 160.0);
        ScrollArea::vertical().min_scrolled_height(height).max_height(height).auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            if found.is_empty() {
                why_empty(ui, "No command has all these words.");
            }
            for (position, offer) in found.iter().enumerate() {
                let (is_chosen, Offer { command, obstacle, .. }) = (position == self.chosen, offer);
                let row = row_ui(ui, offer, is_chosen);
                if is_chosen && (up + down > 0 || field.changed()) {
                    row.scroll_to_me(None);
                }
                if obstacle.is_none() && (row.clicked() || is_chosen && enter > 0) {
                    actions.extend([Action::CloseModal, command.action.clone()]);
                }
            }
        });
        ui.separator();
        let about = match found.get(self.chosen) {
            Some(Offer { obstacle: Some(why), .. }) => RichText::new(*why).color(ui.visuals().warn_fg_color),
            offer => RichText::new(offer.map_or("", |offer| offer.command.about)).weak(),
        };
        ui.add(Label::new(about).truncate());
    }
}

fn row_ui(ui: &mut Ui, Offer { name, command, obstacle, .. }: &Offer, is_chosen: bool) -> egui::Response {
    let (row, font) = (list_row(ui, name, is_chosen), FontId::proportional(13.0));
    let (inside, faint) = (row.rect.shrink2(vec2(10.0, 0.0)), ui.visuals().weak_text_color());
    let ink = if obstacle.is_some() { faint } else { ui.visuals().text_color() };
    ui.painter().text(inside.left_center(), Align2::LEFT_CENTER, name, font.clone(), ink);
    ui.painter().text(inside.right_center(), Align2::RIGHT_CENTER, command.key_name(), font, faint);
    row.on_hover_text(obstacle.unwrap_or(command.about))
}
