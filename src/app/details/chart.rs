//! Draws a bar chart or a histogram. A click on a bar goes to its rank or call.

use egui::{Sense, Stroke, Ui, WidgetInfo};
use egui_plot::{BarChart, GridInput, GridMark, HLine, LineStyle, Plot, uniform_grid_spacer};

use super::Desk;
use crate::app::action::Action;
use crate::app::canvas::tooltip;
use crate::app::look::colour;
use crate::query::chart::{Bar, Chart, Layout, Party, Scale, Target};
use crate::render::{Rgb, brief, bytes_text, count_of};
use crate::trace::{LaneTable, Nanos};

fn text_of(value: f64, scale: Scale) -> String {
    match scale {
        Scale::Nanos => Nanos(value.round() as u64).to_string(),
        Scale::Bytes => bytes_text(value),
        Scale::Number => brief(value),
    }
}

/// Round steps, of which about `count` fit on the axis.
fn even_marks(count: f64, least: f64, are_bytes: bool) -> impl Fn(GridInput) -> Vec<GridMark> {
    uniform_grid_spacer(move |input| {
        let wanted = ((input.bounds.1 - input.bounds.0) / count.max(1.0)).max(least);
        let unit = if are_bytes { 1024f64.powf((wanted.log2() / 10.0).floor().max(0.0)) } else { 1.0 };
        let power = unit * 10f64.powf((wanted / unit).log10().floor());
        [[1.0, 2.0, 5.0, 10.0].into_iter().map(|factor| factor * power).find(|&step| step >= wanted).unwrap_or(wanted);
            3]
    })
}

/// At round values on a logarithmic axis: powers of two for bytes, and of ten or a little between for times.
fn log_marks(count: f64, scale: Scale) -> impl Fn(GridInput) -> Vec<GridMark> {
    move |GridInput { bounds: (from, to), .. }| {
        let decimal = |factors: &[f64]| {
            (0..20).flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power))).collect()
        };
        let values: Vec<f64> = match to - from {
            _ if scale == Scale::Bytes => std::iter::once(0.0).chain((0..64).map(|power| 2f64.powi(power))).collect(),
            ..3.0 => decimal(&[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0]),
            ..8.0 => decimal(&[1.0, 2.0, 5.0]),
            _ => decimal(&[1.0]),
        };
        let mut inside: Vec<f64> =
            values.into_iter().map(|value| (value + 1.0).log2()).filter(|x| (from..=to).contains(x)).collect();
        inside.extend(inside.is_empty().then_some(from.midpoint(to)));
        let each = (inside.len() as f64 / count.max(1.0)).ceil() as usize;
        inside.into_iter().step_by(each).map(|value| GridMark { value, step_size: (to - from) / 3.0 }).collect()
    }
}

/// `noun` is what a value belongs to.
pub fn ui(ui: &mut Ui, name: &str, chart: &Chart, ink: Rgb, noun: &str, desk: &mut Desk) {
    let (table, layout, scale) = (&*desk.sight.shown.table, chart.layout, chart.scale);
    let is_histogram = matches!(layout, Layout::Histogram | Layout::LogHistogram);
    let nearest = |x: f64| chart.bars.iter().min_by(|a, b| distance(a, x).total_cmp(&distance(b, x)));
    let x_text = |x: f64| match layout {
        Layout::ByRank => match nearest(x).filter(|bar| distance(bar, x) == 0.0).map(|bar| bar.first) {
            Some(Some(Party::Rank(rank))) => rank.to_string(),
            Some(Some(party)) => party
                .label(table)
                .replace("Rank ", "")
                .replace(" Thread ", ".")
                .replace("Thread ", "T")
                .chars()
                .take(9)
                .collect(),
            _ => String::new(),
        },
        Layout::Sorted => brief(x),
        Layout::Histogram => text_of(x, scale),
        Layout::LogHistogram => text_of(x.exp2() - 1.0, scale),
    };
    let bar = |bar: &Bar, height: f64, opacity: f32| {
        let width = (bar.x[1] - bar.x[0]) * if chart.bars.len() <= 64 { 0.88 } else { 1.0 };
        egui_plot::Bar::new(bar.x[0].midpoint(bar.x[1]), height)
            .width(width)
            .fill(colour(ink).gamma_multiply(opacity))
            .stroke(Stroke::NONE)
    };
    let tallest = chart.bars.iter().map(|bar| bar.count).max().unwrap_or(0) as f64;
    // A bar for several ranks is solid up to the least of them and pale up to the greatest.
    let bars = chart.bars.iter().flat_map(|own| match is_histogram {
        true => vec![bar(own, (own.count as f64).max(tallest / 80.0), 1.0)],
        false => vec![bar(own, *own.values.end(), 0.55), bar(own, *own.values.start(), 1.0)],
    });
    // Ranks have short labels.
    let label_width = if layout == Layout::ByRank && table.active_ranks <= 1000 { 48.0 } else { 85.0 };
    let (across, down) = (f64::from(ui.available_width()) / label_width, f64::from(ui.available_height()) / 55.0);
    let plot = Plot::new(name)
        .reset()
        .sense(Sense::click())
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_drag(false)
        .allow_boxed_zoom(false);
    let plot = plot
        .allow_axis_zoom_drag(false)
        .show_x(false)
        .show_y(false)
        .show_crosshair(false)
        .show_background(false)
        .show_grid([false, true]);
    let plot = plot
        .include_y(0.0)
        .set_margin_fraction([0.03, 0.05].into())
        .y_axis_min_width(36.0)
        .grid_color(colour(desk.sight.colours.line));
    let plot = plot.y_grid_spacer(even_marks(
        down,
        if is_histogram || scale != Scale::Number { 1.0 } else { 0.0 },
        !is_histogram && scale == Scale::Bytes,
    ));
    // A few bars would otherwise fill the plot, and leave its axis without a scale.
    let (first, last) =
        (chart.bars.first().map_or([0.0, 1.0], |bar| bar.x), chart.bars.last().map_or(1.0, |bar| bar.x[1]));
    let least = if scale == Scale::Bytes && layout == Layout::LogHistogram {
        4.0
    } else {
        (first[1] - first[0]) * if is_histogram { 16.0 } else { 4.0 }
    };
    let plot = plot
        .include_x((first[0].midpoint(last) - least / 2.0).max(first[0].min(0.0)))
        .include_x(first[0].midpoint(last) + least / 2.0);
    let plot = match layout {
        Layout::LogHistogram => plot.x_grid_spacer(log_marks(across, scale)),
        _ => plot.x_grid_spacer(even_marks(
            across,
            if is_histogram { 0.0 } else { 1.0 },
            is_histogram && scale == Scale::Bytes,
        )),
    };
    let axes = |hints: egui_plot::AxisHints<'static>| hints.label_spacing(1.0..=2.0);
    let plot = plot.custom_x_axes(vec![axes(egui_plot::AxisHints::new_x()).formatter(|mark, _| x_text(mark.value))]);
    let y_text = |y: f64| if is_histogram || y == 0.0 { brief(y) } else { text_of(y, scale) };
    let plot = plot.custom_y_axes(vec![
        axes(egui_plot::AxisHints::new_y()).min_thickness(46.0).formatter(|mark, _| y_text(mark.value)),
    ]);
    let (bars, mean_ink) = (BarChart::new("", bars.collect()).allow_hover(false), colour(desk.sight.colours.text));
    let shown = plot.show(ui, |plot| {
        plot.bar_chart(bars);
        if !is_histogram {
            plot.hline(HLine::new("", chart.mean).color(mean_ink).style(LineStyle::dashed_dense()).allow_hover(false));
        }
    });
    shown.response.widget_info(|| WidgetInfo::labeled(egui::Role::Canvas, true, name));
    let pointed =
        shown.response.hover_pos().and_then(|pointer| nearest(shown.transform.value_from_position(pointer).x));
    let Some(pointed) = pointed else { return };
    let [left, right] = pointed.x.map(|x| shown.transform.position_from_point_x(x));
    let column = egui::Rect::from_x_y_ranges(left..=right.max(left + 1.0), shown.transform.frame().y_range());
    ui.painter().rect_filled(column, 0.0, mean_ink.gamma_multiply(0.12));
    tooltip(&shown.response, |ui| describe(ui, chart, pointed, noun, table));
    desk.actions.extend(pointed.target.filter(|_| shown.response.clicked()).map(|target| match target {
        Target::Party(party) => Action::GoTo(party),
        Target::Call(call) => Action::Reveal(call),
    }));
}

fn distance(bar: &Bar, x: f64) -> f64 {
    (bar.x[0] - x).max(x - bar.x[1]).max(0.0)
}

fn describe(ui: &mut Ui, chart: &Chart, bar: &Bar, noun: &str, table: &LaneTable) {
    let [least, most] = [*bar.values.start(), *bar.values.end()].map(|value| text_of(value, chart.scale));
    let values = if least == most { most } else { format!("{least} to {most}") };
    let greatest = bar.target.map(|target| match target {
        Target::Party(party) => party.label(table),
        Target::Call(call) => format!("the longest, on {}", table.title(call.lane)),
    });
    match (&greatest, bar.target) {
        (Some(only), Some(Target::Party(_))) if bar.count == 1 => ui.strong(format!("{only}: {values}")),
        _ => ui.strong(format!("{}: {values}", count_of(bar.count as usize, noun))),
    };
    ui.label(format!("The mean of {} is {}", count_of(chart.count() as usize, noun), text_of(chart.mean, chart.scale)));
    greatest.map(|greatest| ui.weak(format!("Click to go to {greatest}")));
}
