//! What can be done with a function, wherever its name is shown.

use egui::Ui;

use super::action::{Action, Actions, Edit, Navigation};
use super::details::Tab;
use super::document::{Place, Sight};
use super::widgets::button;
use crate::query::{Glob, LaneOrder, Search};
use crate::render::Highlight;

pub fn ui(ui: &mut Ui, place: Place, sight: &Sight, actions: &mut Actions) {
    let (name, pattern) = (&*place.name, Glob::escape(&place.name));
    if sight.document.has_lanes() {
        if button(ui, "Highlight it", "Dim all else in the timeline") {
            actions.push(Edit::Highlight(Some(Highlight::Item(name.to_owned()))).into());
        }
        if !sight.shown.table.has_bars && button(ui, "Find its calls", "Search for it, and step through its calls") {
            actions.push(Action::ShowSearch(Some(Search::glob(&pattern))));
        }
        order_items(ui, name, "it", sight, actions);
    }
    if button(ui, "Hide its frames", "Count it as part of its callers") {
        actions.push(Navigation::Hide(sight.region.hidden.iter().cloned().chain([pattern]).collect()).into());
    }
    if place.source.is_some() && button(ui, "Show its source", "In the Source pane") {
        actions.extend([Edit::ShowSource(place.clone()).into(), Action::ShowTab(Some(Tab::Source))]);
    }
    copy_item(ui, name);
}

pub fn copy_item(ui: &mut Ui, name: &str) {
    if button(ui, "Copy the full name", "To the clipboard, however long it is") {
        ui.copy_text(name.to_owned());
    }
}

/// `called` is what the items call the function.
pub fn order_items(ui: &mut Ui, function: &str, called: &str, sight: &Sight, actions: &mut Actions) {
    for (least_first, word) in [(false, "most"), (true, "least")] {
        let item = ui.button(format!("Lanes with {word} time in {called} first"));
        let item = item.on_hover_text("Orders the ranks, to bring an outlier to the top");
        if item.on_disabled_hover_text("Click a function in the list first").clicked() {
            let order = LaneOrder { function: function.to_owned(), time: sight.scope().time, least_first };
            actions.push(Navigation::Order(Some(order)).into());
        }
    }
}
