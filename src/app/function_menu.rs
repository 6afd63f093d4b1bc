//! What can be done with a function, wherever its name is shown.

use egui::Ui;

use super::action::{Action, Actions, Edit, Navigation};
use super::details::Tab;
use super::document::{Place, Sight};
use crate::query::{Glob, LaneOrder, Search};
use crate::render::Highlight;

pub fn ui(ui: &mut Ui, place: Place, sight: &Sight, actions: &mut Actions) {
    let (name, pattern) = (&*place.name, Glob::escape(&place.name));
    if sight.document.has_lanes() {
        if ui.button("Highlight it").clicked() {
            actions.push(Edit::Highlight(Some(Highlight::Item(name.to_owned()))).into());
        }
        if !sight.shown.table.has_bars && ui.button("Find its calls").clicked() {
            actions.push(Action::ShowSearch(Some(Search::glob(&pattern))));
        }
        order_items(ui, name, "it", sight, actions);
    }
    if ui.button("Hide its frames").clicked() {
        actions.push(Navigation::Hide(sight.region.hidden.iter().cloned().chain([pattern]).collect()).into());
    }
    if place.source.is_some() && ui.button("Show its source").clicked() {
        actions.extend([Edit::ShowSource(place.clone()).into(), Action::ShowTab(Some(Tab::Source))]);
    }
    if ui.button("Copy the full name").clicked() {
        ui.copy_text(name.to_owned());
    }
}

/// `called` is what the items call the function.
pub fn order_items(ui: &mut Ui, function: &str, called: &str, sight: &Sight, actions: &mut Actions) {
    for (least_first, word) in [(false, "most"), (true, "least")] {
        if ui.button(format!("Lanes with {word} time in {called} first")).clicked() {
            let order = LaneOrder { function: function.to_owned(), time: sight.scope().time, least_first };
            actions.push(Navigation::Order(Some(order)).into());
        }
    }
}
