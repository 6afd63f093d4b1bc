//! The efficiencies of the scope, and a plot of them on the canvas's time axis.

use egui::{Rect, RichText, Shape, Stroke, Ui, pos2};

use super::share_plot::{SharePlot, describe_slice};
use crate::app::canvas::{Gestures, time_axis, tooltip};
use crate::app::details::Desk;
use crate::app::look::colour;
use crate::app::widgets::{swatch, why_empty};
use crate::query::findings::{Efficiency, Factors, Report};
use crate::render::{Rgb, percent};

/// In the order of [`values`]. They lie on the canvas's dark ground in both themes.
const CURVES: [(&str, Rgb, &str); 3] = [
    ("parallel efficiency", Rgb([0x74, 0xb2, 0xff]), "The share of all threads' time that is useful"),
    ("load balance", Rgb([0xff, 0xc1, 0x4d]), "The mean useful time of a thread, over the greatest"),
    ("communication efficiency", Rgb([0xe6, 0x8a, 0xd8]), "The share of the busiest thread's time that is useful"),
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Overall,
    Mpi,
    OpenMp,
}

#[derive(Default)]
pub struct Plot {
    part: Part,
    gestures: Gestures,
}

impl Part {
    fn of(self, efficiency: &Efficiency) -> Option<Factors> {
        [Some(efficiency.overall), efficiency.mpi, efficiency.openmp][self as usize]
    }
}

fn values(factors: Option<Factors>) -> [Option<f64>; 3] {
    [factors.map(|own| own.parallel), factors.and_then(|own| own.load_balance), factors.map(|own| own.communication)]
}

fn text_of(value: Option<f64>) -> String {
    value.map_or("not available".to_owned(), percent)
}

pub fn headline(report: &Report) -> Option<String> {
    let about = if report.is_sampled { "≈ " } else { "" };
    Some(format!("parallel efficiency {about}{}", percent(report.efficiency?.overall.parallel)))
}

impl Plot {
    pub fn ui(&mut self, ui: &mut Ui, report: &Report, desk: &mut Desk) {
        let Some(whole) = report.efficiency else {
            return why_empty(ui, &format!("Efficiency is {}.", Report::NO_EFFICIENCY));
        };
        let (sight, axis) = (desk.sight, time_axis(ui, ui.max_rect(), desk.sight));
        self.part = if self.part.of(&whole).is_some() { self.part } else { Part::Overall };
        let room = ui.available_rect_before_wrap();
        let legend = ui.scope_builder(egui::UiBuilder::new().max_rect(room.with_min_x(axis.min)), |ui| {
            ui.horizontal_wrapped(|ui| self.legend_ui(ui, &whole, report.is_sampled));
        });
        if report.over_time.is_empty() {
            return why_empty(ui, "A profile has no timeline to plot these over.");
        }
        let top = legend.response.rect.bottom() + 4.0;
        // A quotient of efficiencies can pass 1.
        let most =
            report.over_time.iter().flat_map(|own| values(self.part.of(own))).flatten().fold(1.0, f64::max).min(2.0);
        let plot = SharePlot::new(ui, Rect::from_x_y_ranges(axis, top..=room.bottom().max(top + 1.0)), most, sight);
        let (painter, y_of) = (ui.painter_at(plot.geometry.rect), |value| plot.y_of(value));
        let parallel = report.over_time.iter().filter_map(|own| Some((own.time, self.part.of(own)?.parallel)));
        plot.fill_under(ui, parallel, CURVES[0].1);
        let slices = || report.over_time.iter().map(|own| (plot.geometry.placed(own.time), values(self.part.of(own))));
        for curve in [2, 1] {
            let steps: Vec<_> =
                slices().map(|(x, own)| own[curve].map(|value| [x.min, x.max].map(|x| pos2(x, y_of(value))))).collect();
            for run in steps.split(Option::is_none) {
                let points = run.iter().flatten().flatten().copied().collect::<Vec<_>>();
                let stroke = Stroke::new(1.3, colour(CURVES[curve].1));
                painter.extend(points.array_windows().map(|&ends| Shape::line_segment(ends, stroke)));
            }
        }
        let response = plot.interact(ui, "Efficiency plot", &mut self.gestures, desk);
        if let Some(slice) = report.over_time.iter().find(|own| plot.is_pointed_at(own.time, &response)) {
            tooltip(&response, |ui| {
                for ((name, ..), value) in CURVES.iter().zip(values(self.part.of(slice))) {
                    ui.label(format!("{name} {}", text_of(value)));
                }
                ui.weak(describe_slice(slice.time, sight));
            });
        }
    }

    fn legend_ui(&mut self, ui: &mut Ui, whole: &Efficiency, is_sampled: bool) {
        for (part, name, about) in [
            (Part::Overall, "Overall", "Over all threads: the product of the other two"),
            (Part::Mpi, "MPI", "Over the main threads, with the OpenMP runtime as useful"),
            (Part::OpenMp, "OpenMP", "What is left: overall divided by MPI"),
        ] {
            if let Some(own) = part.of(whole).filter(|_| whole.mpi.is_some()) {
                ui.selectable_value(&mut self.part, part, format!("{name} {}", percent(own.parallel)))
                    .on_hover_text(about);
            }
        }
        ui.add_space(if whole.mpi.is_some() { 12.0 } else { 0.0 });
        for (((name, ink, about), value), sign) in
            CURVES.into_iter().zip(values(self.part.of(whole))).zip([None, Some("="), Some("×")])
        {
            sign.map(|sign| ui.label(sign));
            swatch(ui, Some(ink));
            ui.label(RichText::new(format!("{name} {}", text_of(value))).strong()).on_hover_text(about);
        }
        if is_sampled {
            ui.weak("estimated from samples");
        }
    }
}
