//! The list of keys and gestures.

use egui::{Grid, Ui};

use crate::app::action::Action;
use crate::app::commands::COMMANDS;
use crate::app::widgets::close_button;

/// Of the two lists, side by side.
const BOTH_WIDTH: f32 = 790.0;

const GESTURES: [(&str, &str); 19] = [
    ("Zoom to a region", "Drag a rectangle"),
    ("Zoom to a time range", "Drag along the ruler"),
    ("Zoom to some lanes", "Drag along the labels"),
    ("Zoom time", "Wheel"),
    ("Zoom lanes", "Alt+wheel, or wheel on the labels"),
    ("Zoom both", "Ctrl+wheel, or pinch"),
    ("Pan", "Right, middle, Ctrl or Space drag"),
    ("Pan time", "Shift+wheel"),
    ("Measure a time range", "Shift+drag"),
    ("Show a call stack", "Click the timeline"),
    ("Show one depth", "Click a frame of the stack"),
    ("Highlight a function", "Click it in the list"),
    ("Change its colour", "Click its swatch"),
    ("Hide, order by or copy it", "Right-click it"),
    ("Pin or unfold a lane", "Right-click the timeline"),
    ("Follow a message", "Double-click its arrow"),
    ("Zoom to a frame", "Double-click it in a flame chart"),
    ("Show a pane", "Click its tab, or press its digit"),
    ("Scale the whole window", "Ctrl with +, - or 0"),
];

pub fn ui(ui: &mut Ui) {
    let list = |ui: &mut Ui, title: &str, rows: &mut dyn Iterator<Item = (&str, String)>| {
        ui.vertical(|ui| {
            ui.heading(title);
            Grid::new(title).striped(true).min_row_height(16.0).spacing([24.0, 3.0]).show(ui, |ui| {
                for (what, how) in rows {
                    ui.label(what.trim_end_matches('…'));
                    ui.weak(how);
                    ui.end_row();
                }
            });
        });
    };
    let is_wide = ui.content_rect().width() > BOTH_WIDTH + 60.0;
    ui.set_max_width(if is_wide { BOTH_WIDTH } else { BOTH_WIDTH / 2.0 + 20.0 });
    let lists = |ui: &mut Ui| {
        list(ui, "Mouse", &mut GESTURES.iter().map(|&(what, how)| (what, how.to_owned())));
        ui.add_space(20.0);
        let commands = COMMANDS.iter().filter(|command| !matches!(command.action, Action::ShowTab(Some(_))));
        let keys = commands.map(|command| (command.name, Vec::from_iter(command.key_names()).join("  or  ")));
        list(ui, "Keys", &mut keys.filter(|(_, keys)| !keys.is_empty()));
    };
    egui::ScrollArea::vertical()
        .max_height(ui.content_rect().height() - 130.0)
        .auto_shrink([false, true])
        .show(ui, |ui| if is_wide { ui.horizontal_top(lists) } else { ui.vertical(lists) });
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        ui.weak(format!("Traceloom {}", crate::engine::remote::VERSION));
        close_button(ui);
    });
}
