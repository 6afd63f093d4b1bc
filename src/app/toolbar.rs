//! The menus, and the controls that are used all the time.

use egui::{Align, Button, Checkbox, ComboBox, DragValue, Layout, MenuBar, RichText, Ui};

use super::action::{Action, Actions, Navigation};
use super::document::Document;
use super::keys::Binding;
use super::view::Window;
use super::widgets::primary_button;
use crate::engine::Source;
use crate::query::Level;
use crate::query::filter::{LaneFilter, LayerChoice};
use crate::render::{Mode, Scheme, Theme, part_of};
use crate::settings::{Change, Settings};
use crate::trace::{LaneTable, TimeUnit};

pub fn ui(ui: &mut Ui, document: Option<&Document>, settings: &Settings, actions: &mut Actions) {
    let style = ui.style().clone();
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding = style.spacing.button_padding;
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.menu_button("File", |ui| file_menu(ui, document, settings, actions));
        ui.menu_button("View", |ui| view_menu(ui, document, settings, actions));
        ui.menu_button("Help", |ui| bound_item(ui, Action::ShowHelp, actions));
        ui.set_style(style);
        ui.add_space(10.0);
        if primary_button(ui, true, "Open trace…").clicked() {
            actions.push(Action::ShowOpen);
        }
        if let Some(document) = document {
            controls(ui, document, actions);
        }
    });
}

/// A menu entry for an action that has a key.
fn bound_item(ui: &mut Ui, action: Action, actions: &mut Actions) {
    let Some(binding) = Binding::of(&action) else { return };
    if ui.add(Button::new(binding.name).shortcut_text(binding.key_names().next().unwrap_or_default())).clicked() {
        actions.push(action);
    }
}

fn file_menu(ui: &mut Ui, document: Option<&Document>, settings: &Settings, actions: &mut Actions) {
    bound_item(ui, Action::ShowOpen, actions);
    ui.add_enabled_ui(!settings.recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            let picked = settings.recent.iter().filter(|path| ui.button(path.display().to_string()).clicked());
            actions.extend(picked.map(|path| Action::Open(Source::Path(path.clone()))));
        });
    });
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
    if ui.add(Button::new("Quit").shortcut_text("Ctrl+Q")).clicked() {
        actions.push(Action::Quit);
    }
}

fn view_menu(ui: &mut Ui, document: Option<&Document>, settings: &Settings, actions: &mut Actions) {
    ui.add_enabled_ui(document.is_some(), |ui| {
        for action in [Action::Undo, Action::Redo, Navigation::Home.into(), Action::ShowFilter] {
            bound_item(ui, action, actions);
        }
        ui.separator();
        for (mode, name) in
            [(Mode::Shares, "Shares of time in each pixel"), (Mode::Longest, "Longest function in each pixel")]
        {
            if ui.radio(document.is_some_and(|document| document.mode == mode), name).clicked() {
                actions.push(Action::SetMode(mode));
            }
        }
    });
    ui.separator();
    bound_item(ui, Action::ShowColours(true), actions);
    if let Some(document) = document.filter(|document| document.overview.has_colours) {
        let is_possible = settings.scheme == Scheme::Standard;
        let mut is_used = is_possible && !document.ignores_trace_colours;
        if ui.add_enabled(is_possible, Checkbox::new(&mut is_used, "The trace's own colours")).changed() {
            actions.push(Action::UseTraceColours(is_used));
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

fn controls(ui: &mut Ui, document: &Document, actions: &mut Actions) {
    let (view, history) = (document.view(), &document.history);
    if let (Some(all), Some((_, shown))) = (document.all.as_ref().filter(|all| !all.lanes.is_empty()), &document.shown)
    {
        ui.separator();
        layer_ui(ui, &view.filter, &all.table, actions);
        level_ui(ui, document, actions);
        ui.separator();
        let (shown, all) = (shown.lanes.len(), all.lanes.len());
        let is_roomy = ui.available_width() > 560.0;
        let text = match shown < all {
            true if is_roomy => format!("Filter ranks: {} lanes", part_of(shown, all)),
            true => "Filtered…".to_owned(),
            false => "Filter ranks…".to_owned(),
        };
        if ui.add(Button::new(text).selected(shown < all)).clicked() {
            actions.push(Action::ShowFilter);
        }
        if shown < all && is_roomy && ui.button("Show all").clicked() {
            actions.push(Navigation::Filter(view.filter.cleared()).into());
        }
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let is_zoomed = (view.time, view.rows) != (Window::All, Window::All);
        let buttons = [
            ("Home", is_zoomed, Navigation::Home.into()),
            ("Redo", history.can_redo(), Action::Redo),
            ("Undo", history.can_undo(), Action::Undo),
        ];
        for (name, is_enabled, action) in buttons {
            let hint = Binding::of(&action)
                .map(|binding| format!("{} ({})", binding.name, binding.key_names().next().unwrap_or_default()));
            if ui.add_enabled(is_enabled, Button::new(name)).on_hover_text(hint.unwrap_or_default()).clicked() {
                actions.push(action);
            }
        }
        ui.add_space(8.0);
        ui.add(egui::Label::new(RichText::new(&document.title).size(14.0)).truncate());
    });
}

/// Only for a trace that has several.
fn layer_ui(ui: &mut Ui, filter: &LaneFilter, table: &LaneTable, actions: &mut Actions) {
    let (Ok(current), Some(_)) = (filter.layer.resolve(table), table.layers().nth(1)) else { return };
    let label = ui.weak("Layer");
    let combo = ComboBox::from_id_salt("layer").width(112.0).truncate();
    let combo = combo.selected_text(current.map_or("all", |layer| table.layer_name(layer))).show_ui(ui, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        let layers = table.layers().map(|(layer, name)| (Some(layer), name, LayerChoice::Named(name.to_owned())));
        for (id, name, layer) in layers.chain([(None, "all", LayerChoice::All)]) {
            if ui.selectable_label(id == current, name).clicked() && id != current {
                actions.push(Navigation::Filter(LaneFilter { layer, ..filter.clone() }).into());
            }
        }
    });
    combo
        .response
        .on_hover_text("The trace records its threads in several ways over the same time")
        .labelled_by(label.id);
}

fn level_ui(ui: &mut Ui, document: &Document, actions: &mut Actions) {
    let level = document.view().level;
    let label = ui.weak("Level");
    let is_depth = matches!(level, Level::Depth(_));
    let combo = ComboBox::from_id_salt("level").width(72.0).selected_text(if is_depth {
        "depth".to_owned()
    } else {
        level.to_string()
    });
    let combo = combo.show_ui(ui, |ui| {
        for (name, navigation, meaning) in [
            (
                "auto",
                Navigation::Level(Level::Auto),
                "The innermost function, but a call into MPI or another library as a whole",
            ),
            ("depth", Navigation::Deeper(0), "The function at one depth of the call stack"),
            ("leaf", Navigation::Level(Level::Leaf), "The innermost function"),
            ("group", Navigation::Level(Level::Group), "MPI, OpenMP, GPU, I/O or the program's own groups"),
        ] {
            if ui.selectable_label(level.to_string().starts_with(name), name).on_hover_text(meaning).clicked() {
                actions.push(navigation.into());
            }
        }
    });
    combo.response.labelled_by(label.id);
    if let Level::Depth(mut depth) = level
        && ui
            .add(DragValue::new(&mut depth).range(0..=document.overview.max_depth).speed(0.05))
            .labelled_by(label.id)
            .changed()
    {
        actions.push(Navigation::Level(Level::Depth(depth)).into());
    }
}
