//! The bar with the menus and the controls that are used all the time.

use egui::{Align, Button, ComboBox, DragValue, Layout, MenuBar, RichText, Ui};

use super::action::{Action, Actions, Dialog, Navigation};
use super::commands::{Situation, command_button, hint};
use super::document::Document;
use super::menus;
use super::widgets::{button, primary_button};
use crate::query::Level;
use crate::query::filter::{LaneFilter, LayerChoice};
use crate::render::part_of;
use crate::trace::LaneTable;

pub fn ui(ui: &mut Ui, situation: &Situation, actions: &mut Actions) {
    let (style, document) = (ui.style().clone(), situation.document);
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding = style.spacing.button_padding;
        ui.spacing_mut().item_spacing.x = 0.0;
        menus::ui(ui, situation, actions);
        ui.set_style(style);
        ui.add_space(10.0);
        // In a narrow window the controls need its room more.
        if (document.is_none() || ui.available_width() > 860.0)
            && primary_button(ui, true, "Open trace…").on_hover_text(hint(&Dialog::Open.into())).clicked()
        {
            actions.push(Dialog::Open.into());
        }
        if let Some(document) = document {
            controls(ui, document, situation, actions);
        }
    });
}

fn controls(ui: &mut Ui, document: &Document, situation: &Situation, actions: &mut Actions) {
    let view = document.view();
    if let (Some(all), Some(shown)) = (document.all.as_ref().filter(|all| !all.lanes.is_empty()), &document.shown) {
        ui.separator();
        layer_ui(ui, &view.filter, &all.table, actions);
        level_ui(ui, document, situation, actions);
        ui.separator();
        let (shown, all) = (shown.selection.lanes.len(), all.lanes.len());
        let is_roomy = ui.available_width() > 600.0;
        let text = match shown < all {
            true if is_roomy => format!("Filter ranks: {} lanes", part_of(shown, all)),
            true => "Filtered…".to_owned(),
            false => "Filter ranks…".to_owned(),
        };
        command_button(ui, Button::new(text).selected(shown < all), Dialog::Filter.into(), situation, actions);
        if shown < all && is_roomy && button(ui, "Show all", "End the filter") {
            actions.push(Navigation::Filter(view.filter.cleared()).into());
        }
        if ui.available_width() > 270.0 {
            command_button(ui, Button::new("Search"), Action::ShowSearch(None), situation, actions);
        }
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        for (name, action) in [("Home", Navigation::Home.into()), ("Redo", Action::Redo), ("Undo", Action::Undo)] {
            command_button(ui, Button::new(name), action, situation, actions);
        }
        ui.add_space(8.0);
        ui.add(egui::Label::new(RichText::new(&document.title).size(14.0)).truncate());
    });
}

/// Only for a trace that has several.
fn layer_ui(ui: &mut Ui, filter: &LaneFilter, table: &LaneTable, actions: &mut Actions) {
    let (Ok(current), Some(_)) = (filter.layer.resolve(table), table.layers().nth(1)) else { return };
    let label = ui.weak(if table.has_bars { "Metric" } else { "Layer" });
    let combo = ComboBox::from_id_salt("layer").width(112.0).truncate();
    let combo = combo.selected_text(current.map_or("all", |layer| table.layer_name(layer))).show_ui(ui, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        let layers = table.layers().map(|(layer, name)| (Some(layer), name, LayerChoice::Named(name.to_owned())));
        for (id, name, layer) in layers.chain((!table.has_bars).then_some((None, "all", LayerChoice::All))) {
            let about = if id.is_some() { "Show only this" } else { "Show a row for each layer" };
            if ui.selectable_label(id == current, name).on_hover_text(about).clicked() && id != current {
                actions.push(Navigation::Filter(LaneFilter { layer, ..filter.clone() }).into());
            }
        }
    });
    let about = match table.has_bars {
        true => "What the bars measure",
        false => "The trace records its threads in several ways over the same time",
    };
    combo.response.on_hover_text(about).labelled_by(label.id);
}

fn level_ui(ui: &mut Ui, document: &Document, situation: &Situation, actions: &mut Actions) {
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
            ("waits", Navigation::Level(Level::Waits), "Work, transfer, and each kind of waiting"),
        ] {
            let suits = situation.obstacle(&navigation.clone().into()).is_none();
            if suits && ui.selectable_label(level.to_string().starts_with(name), name).on_hover_text(meaning).clicked()
            {
                actions.push(navigation.into());
            }
        }
    });
    combo
        .response
        .on_hover_text("Which frame of each call stack gives the colour ([ and ] step through depths)")
        .labelled_by(label.id);
    if let Level::Depth(mut depth) = level
        && ui
            .add(DragValue::new(&mut depth).range(0..=document.overview.max_depth).speed(0.05))
            .labelled_by(label.id)
            .on_hover_text("0 is the outermost frame. Drag it or type it")
            .changed()
    {
        actions.push(Navigation::Level(Level::Depth(depth)).into());
    }
}
