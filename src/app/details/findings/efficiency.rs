//! The efficiencies of the scope, and a plot of them on the canvas's time axis.

use egui::{Color32, Rect, RichText, Shape, Stroke, Ui, pos2};

use crate::app::canvas::{Geometry, Gestures, Zone, paint_time_marks, time_axis, tooltip};
use crate::app::details::Desk;
use crate::app::look::colour;
use crate::app::widgets::{Screen, swatch, why_empty};
use crate::query::findings::{Efficiency, Factors, Report};
use crate::render::{Align, CANVAS, Rgb, Surface, percent};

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
        let (geometry, _) =
            Geometry::timeline(ui, Rect::from_x_y_ranges(axis, top..=room.bottom().max(top + 1.0)), sight);
        let (rect, painter) = (geometry.rect, ui.painter_at(geometry.rect));
        painter.rect_filled(rect, 0.0, colour(CANVAS));
        // A quotient of efficiencies can pass 1.
        let most =
            report.over_time.iter().flat_map(|own| values(self.part.of(own))).flatten().fold(1.0, f64::max).min(2.0);
        let y_of = |value: f64| rect.bottom() - 2.0 - (value / most).min(1.0) as f32 * (rect.height() - 6.0);
        let mut labels = Screen::new(ui.painter().clone());
        for level in (0..=100).step_by(if rect.height() > 120.0 { 25 } else { 50 }) {
            let y = y_of(f64::from(level) / 100.0);
            let at = [rect.left() - 6.0, y.min(rect.bottom() - 6.0)];
            labels.text(at, Align::Right, &format!("{level}%"), 11.0, sight.colours.faint_text);
            painter.hline(rect.x_range(), y, (1.0, Color32::from_white_alpha(24)));
        }
        let slices = || report.over_time.iter().map(|own| (geometry.placed(own.time), values(self.part.of(own))));
        let mut area = egui::Mesh::default();
        for (x, value) in slices().filter_map(|(x, [parallel, ..])| Some((x, parallel?))) {
            area.add_colored_rect(
                Rect::from_x_y_ranges(x, y_of(value)..=y_of(0.0)),
                colour(CURVES[0].1).gamma_multiply(0.45),
            );
        }
        painter.add(area);
        for curve in [2, 1] {
            let steps: Vec<_> =
                slices().map(|(x, own)| own[curve].map(|value| [x.min, x.max].map(|x| pos2(x, y_of(value))))).collect();
            for run in steps.split(Option::is_none) {
                let points = run.iter().flatten().flatten().copied().collect::<Vec<_>>();
                let stroke = Stroke::new(1.3, colour(CURVES[curve].1));
                painter.extend(points.array_windows().map(|&ends| Shape::line_segment(ends, stroke)));
            }
        }
        let response = self.gestures.handle(ui, (rect, "Efficiency plot"), Zone::Plot, sight, &geometry, desk.actions);
        paint_time_marks(ui, sight, &geometry, false);
        self.gestures.paint(ui);
        let is_pointed = |own: &&Efficiency| {
            response.hover_pos().is_some_and(|pointer| geometry.placed(own.time).contains(pointer.x))
        };
        if let Some(slice) = report.over_time.iter().find(is_pointed) {
            tooltip(&response, |ui| {
                for ((name, ..), value) in CURVES.iter().zip(values(self.part.of(slice))) {
                    ui.label(format!("{name} {}", text_of(value)));
                }
                let length = slice.time.duration();
                ui.weak(format!("in the {length} from {}", sight.since_start(slice.time.start).to_resolution(length)));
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
