//! The menus.

use egui::{Button, RadioButton, ScrollArea, Ui};

use super::action::{Action, Actions, Dialog, Edit, Navigation};
use super::commands::{Command, Mark, Situation};
use super::details::Tab;
use super::dialogs::Export;
use super::document::Sight;
use super::function_menu::order_items;
use super::widgets::{button, shortened};
use crate::engine::Source;
use crate::render::{Highlight, Mode, Scheme, Theme, short_name};
use crate::settings::Change;
use crate::trace::TimeUnit;

struct Menu<'a> {
    ui: &'a mut Ui,
    situation: &'a Situation<'a>,
    actions: &'a mut Actions,
}

pub fn ui(ui: &mut Ui, situation: &Situation, actions: &mut Actions) {
    let mut menu = |name: &str, fill: &dyn Fn(&mut Menu)| {
        ui.menu_button(name, |ui| {
            // The longest is taller than the smallest window.
            let height = ui.content_rect().height() - 60.0;
            let entries = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
            entries.show(ui, |ui| fill(&mut Menu { ui, situation, actions }))
        });
    };
    menu("File", &|menu| menu.file());
    menu("View", &|menu| menu.view());
    if let Some(sight) = situation.sight.as_ref().filter(|sight| sight.document.has_lanes()) {
        menu("Lanes", &|menu| menu.lanes(sight));
        menu("Panes", &|menu| menu.panes());
    }
    menu("Help", &|menu| menu.entries([Dialog::Commands, Dialog::Help]));
}

impl Menu<'_> {
    fn entry(&mut self, action: impl Into<Action>) {
        let Some(command) = Command::of(&action.into()) else { return };
        let obstacle = self.situation.obstacle(&command.action);
        let button = |is_on| match command.key_names().next() {
            Some(key) => Button::selectable(is_on, command.name).shortcut_text(key),
            None => Button::selectable(is_on, command.name),
        };
        let entry = match self.situation.mark(&command.action) {
            Mark::Plain => self.ui.add_enabled(obstacle.is_none(), button(false)),
            Mark::Switch(is_on) => self.ui.add_enabled(obstacle.is_none(), button(is_on && obstacle.is_none())),
            Mark::Choice(is_on) => self.ui.add_enabled(obstacle.is_none(), RadioButton::new(is_on, command.name)),
        };
        if entry.on_hover_text(command.about).on_disabled_hover_text(obstacle.unwrap_or_default()).clicked() {
            self.actions.push(command.action.clone());
        }
    }

    fn entries(&mut self, actions: impl IntoIterator<Item = impl Into<Action>>) {
        actions.into_iter().for_each(|action| self.entry(action));
    }

    /// For what most traces have no use for.
    fn entry_if_usable(&mut self, action: impl Into<Action>) {
        let action = action.into();
        if self.situation.obstacle(&action).is_none() {
            self.entry(action);
        }
    }

    fn file(&mut self) {
        self.entries([Dialog::Open, Dialog::OpenRemote]);
        self.recent_files();
        self.entries([Action::OpenAgain, Action::Open(Source::Sample)]);
        self.time_units();
        self.ui.separator();
        self.entry(Dialog::Compare);
        self.entry_if_usable(Action::SwapRuns);
        self.entry_if_usable(Action::EndComparison);
        self.entries([Action::ShowLibrary, Action::AddToLibrary]);
        self.ui.separator();
        self.entries([
            Dialog::OpenView,
            Dialog::Save(Export::View),
            Dialog::Save(Export::PICTURE),
            Dialog::ExportRegion,
        ]);
        self.entries([false, true].map(|renders| Action::CopyCommandLine { renders }));
        self.ui.separator();
        self.entry(Action::Quit);
    }

    fn recent_files(&mut self) {
        let recent = &self.situation.settings.recent;
        self.ui.add_enabled_ui(!recent.is_empty(), |ui| {
            ui.menu_button("Open recent", |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                let picked = recent.iter().filter(|path| button(ui, &path.display().to_string(), "Open it"));
                self.actions.extend(picked.map(|path| Action::Open(Source::at(path.clone()))));
            });
        });
    }

    fn time_units(&mut self) {
        let Some(current) = self.situation.document.and_then(|document| document.overview.time_unit) else { return };
        self.ui.menu_button("Unit of the trace's times", |ui| {
            let about = "The file does not say what its times count. This reads it again";
            let units = [TimeUnit::Second, TimeUnit::Millisecond, TimeUnit::Microsecond, TimeUnit::Nanosecond];
            let is_picked = |unit: &TimeUnit| ui.radio(*unit == current, unit.symbol()).on_hover_text(about).clicked();
            self.actions.extend(units.into_iter().filter(is_picked).map(Action::SetTimeUnit));
        });
    }

    fn view(&mut self) {
        self.entries([Action::Undo, Action::Redo]);
        self.entries([Navigation::Home, Navigation::Fit]);
        self.entry(Action::ShowSearch(None));
        self.ui.separator();
        self.entry(Dialog::Hide);
        self.entry_if_usable(Edit::ToggleEvents);
        self.entry_if_usable(Edit::TogglePath);
        self.entry_if_usable(Navigation::ToggleWaits);
        self.entries([Mode::Shares, Mode::Longest].map(Edit::Mode));
        self.ui.separator();
        self.entry(Action::ShowColours(true));
        self.entry_if_usable(Edit::ToggleTraceColours);
        self.entries([Scheme::Standard, Scheme::RedGreenSafe].map(Change::Scheme));
        self.ui.separator();
        self.entries([Theme::Dark, Theme::Light].map(Change::Theme));
    }

    fn lanes(&mut self, sight: &Sight) {
        self.entry(Dialog::Filter);
        self.entry(Navigation::ToggleFold);
        self.ui.separator();
        self.entry(Navigation::Order(None));
        let function = match &sight.document.marks.highlight {
            Some(Highlight::Item(label)) => Some(label.as_str()),
            _ => None,
        };
        let called = function.map_or("the highlighted function".to_owned(), short_name);
        self.ui.add_enabled_ui(function.is_some(), |ui| {
            order_items(ui, function.unwrap_or_default(), &shortened(&called, 30), sight, self.actions)
        });
        self.ui.separator();
        self.entries([Edit::ToggleUnfolded(None), Edit::TogglePin(None), Edit::UnpinAll]);
    }

    fn panes(&mut self) {
        self.entries(Tab::ALL.map(|tab| Action::ShowTab(Some(tab))));
        self.entry(Action::ShowTab(None));
        self.ui.separator();
        self.entry(Dialog::Metrics);
    }
}
