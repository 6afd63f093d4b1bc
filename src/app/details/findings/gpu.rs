//! The page for idle GPUs: when they idle, and what the CPU does meanwhile.

use egui::{Rect, Ui, UiBuilder};

use super::rankings;
use super::share_plot::{SharePlot, describe_slice};
use crate::app::canvas::{Gestures, time_axis, tooltip};
use crate::app::details::Desk;
use crate::app::widgets::why_empty;
use crate::query::findings::Report;
use crate::render::{Rgb, percent};

const INK: Rgb = Rgb([0xc9, 0xa2, 0xff]);

pub fn ui(ui: &mut Ui, axis_room: Rect, report: &Report, gestures: &mut Gestures, desk: &mut Desk) {
    let Some(gpu) = &report.gpu_idle else { return why_empty(ui, &format!("GPU idling is {}.", Report::NO_GPU)) };
    let (upper, lower) = ui.available_rect_before_wrap().split_top_bottom_at_fraction(0.3);
    let rect = Rect::from_x_y_ranges(time_axis(ui, axis_room, desk.sight), upper.y_range());
    let plot = SharePlot::new(ui, rect, 1.0, desk.sight);
    plot.fill_under(ui, gpu.over_time.iter().copied(), INK);
    let response = plot.interact(ui, "GPU idle plot", gestures, desk);
    if let Some(&(slice, share)) = gpu.over_time.iter().find(|(slice, _)| plot.is_pointed_at(*slice, &response)) {
        tooltip(&response, |ui| {
            ui.label(format!("GPUs idle {}", percent(share)));
            ui.weak(describe_slice(slice, desk.sight));
        });
    }
    let list = &mut ui.new_child(UiBuilder::new().max_rect(lower.with_min_y(lower.top() + 4.0)));
    rankings::gpu_ui(list, gpu, desk);
}
