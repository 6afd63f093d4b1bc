//! The editor for colour rules. It is not modal, so that the canvas shows each change as it is made.

use egui::{Button, Grid, ScrollArea, TextEdit, Ui, WidgetInfo};

use crate::app::action::{Action, Actions};
use crate::app::look::colour;
use crate::app::widgets::{button, colour_picker, toggled_popup};
use crate::engine::{Request, RuleMatches, Topic};
use crate::render::{ColourRule, Rgb, count_of};
use crate::settings::{Change, Settings};

/// Unlike any automatic colour, so that a new rule's effect is plain to see.
const NEW_RULE_COLOUR: Rgb = Rgb([0xff, 0xf1, 0x5c]);

#[derive(Default)]
pub struct ColourDialog {
    /// By rule.
    pub matches: Vec<RuleMatches>,
    focus_last: bool,
}

impl ColourDialog {
    pub fn ui(&mut self, ui: &Ui, settings: &Settings, has_trace: bool, actions: &mut Actions) {
        let (mut is_open, mut rules) = (true, settings.rules.clone());
        let window = egui::Window::new("Colours").open(&mut is_open).collapsible(false).resizable(false);
        window.default_pos(ui.content_rect().center_top() + egui::vec2(-300.0, 90.0)).show(ui.ctx(), |ui| {
            ui.weak("Rules come before automatic colours, and the first that matches wins.");
            ui.weak("A pattern covers the whole name: * stands for any text and ? for one character.");
            ScrollArea::vertical().max_height(340.0).show(ui, |ui| {
                Grid::new("rules").min_col_width(0.0).show(ui, |ui| self.rules_ui(ui, &mut rules));
            });
            if button(ui, "Add a rule", "Give a colour to the functions that match a pattern") {
                rules.push(ColourRule { pattern: String::new(), colour: NEW_RULE_COLOUR, exact: false });
                self.focus_last = true;
            }
        });
        if has_trace {
            actions.push(Action::ask(Topic::Rules, Request::CountMatches(rules.clone())));
        }
        if rules != settings.rules {
            actions.push(Action::Change(Change::Rules { before: settings.rules.clone(), after: rules }));
        }
        actions.extend((!is_open).then_some(Action::ShowColours(false)));
    }

    fn rules_ui(&mut self, ui: &mut Ui, rules: &mut Vec<ColourRule>) {
        let (count, mut swapped, mut removed) = (rules.len(), None, None);
        for (index, rule) in rules.iter_mut().enumerate() {
            let named = |what: &str, role| WidgetInfo::labeled(role, true, format!("{what} of rule {}", index + 1));
            let swatch = ui.add(Button::new("").fill(colour(rule.colour)).min_size(egui::vec2(32.0, 20.0)));
            swatch.widget_info(|| named("Colour", egui::Role::Button));
            toggled_popup(&swatch.on_hover_text("Change the colour"))
                .show(|ui| rule.colour = colour_picker(ui, rule.colour).unwrap_or(rule.colour));
            let pattern = ui.add_sized([220.0, 22.0], TextEdit::singleline(&mut rule.pattern).hint_text("MPI_Wait*"));
            pattern.widget_info(|| named("Pattern", egui::Role::TextInput));
            let pattern = pattern.on_hover_text("For the whole name, in full or as it is shortened on screen");
            rule.exact &= !pattern.changed();
            if index + 1 == count && std::mem::take(&mut self.focus_last) {
                pattern.request_focus();
            }
            ui.weak(match self.matches.get(index) {
                Some(RuleMatches { matched, won }) if matched == won => count_of(*matched, "function"),
                Some(RuleMatches { matched, won }) => format!("{won} of {}", count_of(*matched, "function")),
                None => String::new(),
            })
            .on_hover_text("In this trace. Where there are two numbers, earlier rules take the rest.");
            ui.horizontal(|ui| {
                if ui
                    .add_enabled(index > 0, Button::new("Up"))
                    .on_hover_text("The first rule that matches wins")
                    .clicked()
                {
                    swapped = Some(index - 1);
                }
                if ui
                    .add_enabled(index + 1 < count, Button::new("Down"))
                    .on_hover_text("The first rule that matches wins")
                    .clicked()
                {
                    swapped = Some(index);
                }
                if button(ui, "Remove", "Delete this rule") {
                    removed = Some(index);
                }
            });
            ui.end_row();
        }
        swapped.inspect(|&upper| rules.swap(upper, upper + 1));
        removed.map(|index| rules.remove(index));
    }
}
