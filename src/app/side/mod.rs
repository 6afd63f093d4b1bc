//! The panes beside the canvas: the function list, the call stack and the mini-map.

mod arguments;
mod functions;
mod minimap;
mod stack;

use egui::{CentralPanel, Frame, Panel, Ui};

use super::action::Actions;
use super::document::Sight;
use super::widgets::pane_title;

/// The other panes give way to keep this many points for the function list.
const LEAST_FUNCTION_LIST: f32 = 200.0;

#[derive(Default)]
pub struct SidePanes {
    pub minimap: minimap::Minimap,
    pub functions: functions::FunctionsPane,
    pub stack: stack::StackPane,
}

impl SidePanes {
    pub fn ui(&mut self, ui: &mut Ui, frame: Frame, sight: &Sight, canvas_is_exact: bool, actions: &mut Actions) {
        let (width, height) = (ui.available_width(), ui.available_height());
        let side = Panel::right("side").frame(frame.inner_margin(0)).default_size((width * 0.257).clamp(280.0, 440.0));
        side.size_range(220.0..=(width * 0.4).max(220.0)).show(ui, |ui| {
            let minimap = Panel::bottom("minimap").frame(frame).resizable(true).default_size(height * 0.25);
            minimap
                .size_range(60.0..=(height * 0.28).max(60.0))
                .show(ui, |ui| self.minimap.ui(ui, sight, canvas_is_exact, actions));
            match sight.crosshair() {
                _ if sight.shown.table.has_bars => {}
                Some(crosshair) => {
                    let stack = Panel::bottom("stack").frame(frame).resizable(true).default_size(height * 0.32);
                    let tallest = (ui.available_height() - LEAST_FUNCTION_LIST).max(60.0);
                    stack.size_range(60.0..=tallest).show(ui, |ui| self.stack.ui(ui, crosshair, sight, actions));
                }
                // Until there is one to show, its room goes to the functions.
                None => {
                    let title = |ui: &mut Ui| pane_title(ui, "Call stack", "click the timeline to see one");
                    Panel::bottom("no stack").frame(frame).resizable(false).show(ui, title);
                }
            }
            CentralPanel::default().frame(frame).show(ui, |ui| self.functions.ui(ui, sight, canvas_is_exact, actions));
        });
    }
}
