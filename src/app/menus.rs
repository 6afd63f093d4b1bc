//! The menus.

use egui::{Button, Checkbox, Ui};

use super::action::{Action, Actions, Dialog, Edit, Navigation};
use super::details::Tab;
use super::document::{Document, Sight};
use super::function_menu::order_items;
use super::keys::Binding;
use super::save_dialog::Export;
use crate::engine::Source;
use crate::query::Level;
use crate::render::{Highlight, Mode, Scheme, Theme, short_name};
use crate::settings::{Change, Settings};
use crate::trace::TimeUnit;

pub fn ui(
    ui: &mut Ui,
    document: Option<&Document>,
    sight: Option<&Sight>,
    settings: &Settings,
    tab: Option<Tab>,
    actions: &mut Actions,
) {
    ui.menu_button("File", |ui| file_menu(ui, document, settings, actions));
    ui.menu_button("View", |ui| view_menu(ui, document, settings, actions));
    if let Some(sight) = sight.filter(|sight| sight.document.has_lanes()) {
        ui.menu_button("Lanes", |ui| lanes_menu(ui, sight, actions));
        ui.menu_button("Panes", |ui| panes_menu(ui, sight, tab, actions));
    }
    ui.menu_button("Help", |ui| {
        [Dialog::Commands, Dialog::Help].into_iter().for_each(|own| bound_item(ui, own, actions))
    });
}

fn item(ui: &mut Ui, is_enabled: bool, name: &str, action: impl Into<Action>, actions: &mut Actions) {
    actions.extend(ui.add_enabled(is_enabled, Button::new(name)).clicked().then(|| action.into()));
}

/// A menu entry for an action that has a key.
fn bound_item(ui: &mut Ui, action: impl Into<Action>, actions: &mut Actions) {
    bound_switch(ui, action, false, actions);
}

fn bound_switch(ui: &mut Ui, action: impl Into<Action>, is_on: bool, actions: &mut Actions) {
    let Some(binding) = Binding::of(&action.into()) else { return };
    if ui
        .add(Button::selectable(is_on, binding.name).shortcut_text(binding.key_names().next().unwrap_or_default()))
        .clicked()
    {
        actions.push(binding.action.clone());
    }
}

fn lanes_menu(ui: &mut Ui, sight: &Sight, actions: &mut Actions) {
    let (marks, view) = (&sight.document.marks, sight.document.view());
    bound_item(ui, Dialog::Filter, actions);
    bound_switch(ui, Navigation::ToggleFold, view.is_folded, actions);
    ui.separator();
    item(ui, view.filter.order.is_some(), "Lanes by rank", Navigation::Order(None), actions);
    let function = match &marks.highlight {
        Some(Highlight::Item(label)) => Some(label.as_str()),
        _ => None,
    };
    let called =
        function.map_or("the highlighted function".to_owned(), |name| short_name(name).chars().take(30).collect());
    ui.add_enabled_ui(function.is_some(), |ui| order_items(ui, function.unwrap_or_default(), &called, sight, actions));
    ui.separator();
    let lane = sight.crosshair().map(|crosshair| crosshair.lane);
    ui.add_enabled_ui(lane.is_some(), |ui| {
        bound_switch(ui, Edit::ToggleUnfolded(None), lane.is_some() && lane == marks.unfolded, actions);
        bound_switch(ui, Edit::TogglePin(None), lane.is_some_and(|lane| marks.pinned.contains(&lane)), actions);
    });
    item(ui, !marks.pinned.is_empty(), "Unpin all lanes", Edit::UnpinAll, actions);
}

fn panes_menu(ui: &mut Ui, sight: &Sight, current: Option<Tab>, actions: &mut Actions) {
    for tab in Tab::ALL {
        let button = Button::selectable(Some(tab) == current, tab.name()).shortcut_text(tab.key().name());
        let button = ui.add_enabled(tab.suits(sight), button).on_disabled_hover_text(match tab {
            Tab::Differences => "First choose a second run, with Compare in the File menu",
            _ => "This trace has nothing for it to show",
        });
        actions.extend(button.clicked().then_some(Action::ShowTab(Some(tab))));
    }
    bound_item(ui, Action::ShowTab(None), actions);
    ui.separator();
    item(ui, true, "Metrics…", Dialog::Metrics, actions);
}

fn file_menu(ui: &mut Ui, document: Option<&Document>, settings: &Settings, actions: &mut Actions) {
    bound_item(ui, Dialog::Open, actions);
    bound_item(ui, Dialog::OpenRemote, actions);
    ui.add_enabled_ui(!settings.recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            let picked = settings.recent.iter().filter(|path| ui.button(path.display().to_string()).clicked());
            actions.extend(picked.map(|path| Action::Open(Source::at(path.clone()))));
        });
    });
    ui.add_enabled_ui(document.is_some(), |ui| bound_item(ui, Action::OpenAgain, actions));
    if ui.button("Open the sample").clicked() {
        actions.push(Action::Open(Source::Sample));
    }
    if let Some(current) = document.and_then(|document| document.overview.time_unit) {
        ui.menu_button("Unit of the trace's times", |ui| {
            let units = [TimeUnit::Second, TimeUnit::Millisecond, TimeUnit::Microsecond, TimeUnit::Nanosecond];
            let picked = units.into_iter().filter(|&unit| ui.radio(unit == current, unit.symbol()).clicked());
            actions.extend(picked.map(Action::SetTimeUnit));
        });
    }
    ui.separator();
    ui.add_enabled_ui(document.is_some(), |ui| bound_item(ui, Dialog::Compare, actions));
    bound_item(ui, Action::ShowLibrary, actions);
    let is_on_disk = document.is_some_and(|document| document.order.source != Source::Sample);
    item(ui, is_on_disk, "Add to the library…", Action::AddToLibrary, actions);
    ui.separator();
    item(ui, true, "Open a view…", Dialog::OpenView, actions);
    ui.add_enabled_ui(document.is_some(), |ui| bound_item(ui, Dialog::Save(Export::View), actions));
    let has_picture = document.is_some_and(Document::has_lanes);
    ui.add_enabled_ui(has_picture, |ui| bound_item(ui, Dialog::Save(Export::PICTURE), actions));
    let is_loaded = document.is_some_and(|document| !document.is_loading && document.overview.profile.is_none());
    ui.add_enabled_ui(is_loaded, |ui| bound_item(ui, Dialog::ExportRegion, actions));
    item(
        ui,
        document.is_some(),
        "Copy the view as a command line",
        Action::CopyCommandLine { renders: false },
        actions,
    );
    let can_render = has_picture && document.is_some_and(|document| document.order.source != Source::Sample);
    item(ui, can_render, "Copy a command that renders it", Action::CopyCommandLine { renders: true }, actions);
    ui.separator();
    if ui.add(Button::new("Quit").shortcut_text("Ctrl+Q")).clicked() {
        actions.push(Action::Quit);
    }
}

fn view_menu(ui: &mut Ui, document: Option<&Document>, settings: &Settings, actions: &mut Actions) {
    ui.add_enabled_ui(document.is_some(), |ui| {
        for action in
            [Action::Undo, Action::Redo, Navigation::Home.into(), Navigation::Fit.into(), Action::ShowSearch(None)]
        {
            bound_item(ui, action, actions);
        }
        item(ui, true, "Hide frames or groups…", Dialog::Hide, actions);
        if let Some(document) = document
            .filter(|document| document.overview.events.is_some_and(|events| events.messages + events.instants > 0))
        {
            bound_switch(ui, Edit::ToggleEvents, document.shows_events, actions);
        }
        bound_switch(ui, Edit::TogglePath, document.is_some_and(|document| document.shows_path), actions);
        let shows_waits = document.is_some_and(|document| document.view().level == Level::Waits);
        bound_switch(ui, Navigation::ToggleWaits, shows_waits, actions);
        ui.separator();
        for (mode, name) in
            [(Mode::Shares, "Shares of time in each pixel"), (Mode::Longest, "Longest function in each pixel")]
        {
            if ui.radio(document.is_some_and(|document| document.mode == mode), name).clicked() {
                actions.push(Edit::Mode(mode).into());
            }
        }
    });
    ui.separator();
    bound_item(ui, Action::ShowColours(true), actions);
    if let Some(document) = document.filter(|document| document.overview.has_colours) {
        let is_possible = settings.scheme == Scheme::Standard;
        let mut is_used = is_possible && !document.ignores_trace_colours;
        if ui.add_enabled(is_possible, Checkbox::new(&mut is_used, "The trace's own colours")).changed() {
            actions.push(Edit::UseTraceColours(is_used).into());
        }
    }
    scheme_checkbox(ui, settings, actions);
    ui.separator();
    for (theme, name) in [(Theme::Dark, "Dark"), (Theme::Light, "Light")] {
        if ui.radio(settings.theme == theme, name).clicked() {
            actions.push(Action::Change(Change::Theme(theme)));
        }
    }
}

pub fn scheme_checkbox(ui: &mut Ui, settings: &Settings, actions: &mut Actions) {
    let mut is_safe = settings.scheme == Scheme::RedGreenSafe;
    if ui.checkbox(&mut is_safe, "Colours for red-green colour blindness").changed() {
        actions.push(Action::Change(Change::Scheme(if is_safe { Scheme::RedGreenSafe } else { Scheme::Standard })));
    }
}
