//! One scaling plot, with the values under the pointer.

use egui::{Grid, Rect, Sense, Ui, vec2};

use crate::app::widgets::{Screen, area, named_area, shortened};
use crate::library::scaling::Scaling;
use crate::render::plot::Plot;
use crate::render::{Theme, count_of, percent};

pub fn ui(ui: &Ui, rect: Rect, subject: &str, plot: &Plot, scaling: &Scaling, theme: Theme) {
    let layout = plot.draw(&mut Screen::new(ui.painter_at(rect.expand(6.0))), area(rect), theme);
    let frame = Rect::from_x_y_ranges(layout.frame.left..=layout.frame.right, layout.frame.top..=layout.frame.bottom);
    let response = named_area(ui, frame, &format!("{subject}: {}", plot.title), Sense::hover());
    let Some(pointer) = response.hover_pos() else { return };
    let distance = |at: &usize| (layout.xs[*at] - pointer.x).abs();
    let Some(at) = (0..layout.xs.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))) else { return };
    ui.painter().vline(layout.xs[at], frame.y_range(), ui.visuals().window_stroke);
    response.on_hover_ui_at_pointer(|ui| values_ui(ui, plot, scaling, at, theme));
}

fn values_ui(ui: &mut Ui, plot: &Plot, scaling: &Scaling, at: usize, theme: Theme) {
    let step = &scaling.steps[at];
    ui.strong(format!("{}, {}", scaling.resource.describe(step.count), count_of(step.trials.len(), "trial")));
    Grid::new("values").min_col_width(0.0).min_row_height(0.0).show(ui, |ui| {
        for line in &plot.lines {
            let (sample, _) = ui.allocate_exact_size(vec2(20.0, 12.0), Sense::hover());
            line.pen.draw_sample(&mut Screen::new(ui.painter().clone()), sample.left_center().into(), theme);
            ui.label(shortened(&line.name, 60));
            ui.label(line.values[at].map_or("none".to_owned(), |value| plot.unit.text(value)));
            for (_, [a, b]) in line.ranges.iter().filter(|(position, _)| *position == at) {
                ui.weak(format!("{} to {}", plot.unit.text(a.min(*b)), plot.unit.text(a.max(*b))));
            }
            ui.end_row();
        }
    });
    if let Some((factors, balance)) = step.efficiency.and_then(|own| Some((own, own.load_balance?))) {
        ui.weak(format!("Load balance {}, communication {}", percent(balance), percent(factors.communication)));
    }
}
