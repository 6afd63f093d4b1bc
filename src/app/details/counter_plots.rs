//! Counters on the canvas's time axis: a plot of each, or one as a heat map.

use std::sync::Arc;

use egui::{Color32, Context, Mesh, Rangef, Rect, Ui, pos2};

use super::heat::Heat;
use super::{Answered, Desk, fade_unless};
use crate::app::canvas::{Geometry, Gestures, Zone, paint_time_marks, ruler_ui, time_axis, tooltip};
use crate::app::document::Sight;
use crate::app::look::colour;
use crate::app::widgets::{Screen, why_empty};
use crate::engine::{Answer, Request, Topic};
use crate::query::{HeatMap, Series};
use crate::render::{Align, CANVAS, Rgb, Surface, brief, count_of, fit_text, readable};
use crate::trace::{Counter, CounterKind, TimeRange};

/// Plots lie on the canvas's dark ground in both themes.
const BAND: Color32 = Color32::from_rgb(0x2f, 0x5a, 0x8c);
const MEAN: Color32 = Color32::from_rgb(0xa6, 0xd2, 0xff);
const TITLE: Rgb = Rgb([0xe4, 0xe7, 0xec]);
const TITLE_HEIGHT: f32 = 18.0;
const GAP: f32 = 4.0;

#[derive(Default)]
pub struct CounterPlots {
    series: Answered<Vec<Series>>,
    heat_map: Answered<(HeatMap, Option<Heat>)>,
    gestures: Gestures,
    ruler: Gestures,
}

fn title(counter: &Counter) -> String {
    let unit = counter.unit.as_ref().map(|unit| format!(" ({unit})")).unwrap_or_default();
    format!("{}{unit}{}", counter.name, if counter.kind == CounterKind::Total { ", per second" } else { "" })
}

/// The time of an answer, and whether it is about the lanes in view.
fn coverage(request: &Request, sight: &Sight) -> (TimeRange, bool) {
    let region = request.region().unwrap_or(&sight.region);
    (region.time, region.filter == sight.region.filter && region.rows == sight.region.rows)
}

impl CounterPlots {
    pub fn receive(&mut self, context: &Context, request: Arc<Request>, answer: Answer) {
        match answer {
            Answer::Series(series) => self.series = Some((request, series)),
            Answer::HeatMap(map) => {
                let heat = Heat::new(context, map.means.len() / map.rows.len().max(1), &map.means, false);
                self.heat_map = Some((request, (map, heat)));
            }
            _ => {}
        }
    }

    /// Without a canvas above, it has a ruler of its own.
    fn lay_out(&mut self, ui: &Ui, desk: &mut Desk) -> (Geometry, [usize; 2]) {
        let mut whole = ui.available_rect_before_wrap();
        if !desk.sight.document.has_lanes() {
            whole = ruler_ui(ui, whole, &mut self.ruler, desk.sight, desk.actions);
        }
        let (geometry, frame) = Geometry::timeline(
            ui,
            Rect::from_x_y_ranges(time_axis(ui, whole, desk.sight), whole.y_range()),
            desk.sight,
        );
        (geometry, [frame.width, frame.height])
    }

    fn interact(&mut self, ui: &Ui, name: &str, geometry: &Geometry, desk: &mut Desk) -> egui::Response {
        let response = self.gestures.handle(ui, (geometry.rect, name), Zone::Plot, desk.sight, geometry, desk.actions);
        paint_time_marks(ui, desk.sight, geometry, false);
        self.gestures.paint(ui);
        self.ruler.paint(ui);
        response
    }

    pub fn series_ui(&mut self, ui: &mut Ui, counters: &[Arc<str>], desk: &mut Desk) {
        let ((geometry, [columns, _]), sight) = (self.lay_out(ui, desk), desk.sight);
        desk.ask_now(
            Topic::Detail,
            Request::Series { region: sight.region.clone(), counters: counters.to_vec(), columns },
        );
        let Some((asked, all)) = &self.series else { return why_empty(ui, "Counting…") };
        let ((time, is_current), rect) = (coverage(asked, sight), geometry.rect);
        let (placed, pitch) = (geometry.placed(time), (rect.height() + GAP) / all.len() as f32);
        fade_unless(ui, is_current);
        for (index, series) in all.iter().enumerate() {
            let top = rect.top() + index as f32 * pitch;
            paint_series(ui, Rect::from_x_y_ranges(rect.x_range(), top..=top + pitch - GAP), placed, series, sight);
        }
        let response = self.interact(ui, "Counter plots", &geometry, desk);
        let Some((pointer, (_, all))) = response.hover_pos().zip(self.series.as_ref()) else { return };
        let Some(series) = all.get(((pointer.y - rect.top()) / pitch) as usize) else { return };
        // Events may be a single column wide.
        let column = ((pointer.x - placed.min) / placed.span() * series.columns.len() as f32) as usize;
        let found = [0, 1, -1, 2, -2, 3, -3]
            .into_iter()
            .find_map(|step| *series.columns.get(column.checked_add_signed(step)?)?);
        tooltip(&response, |ui| {
            ui.strong(title(&series.counter));
            ui.label(match found.map(|values| values.map(readable)) {
                Some([least, _, most]) if least == most => least,
                Some([least, mean, most]) => format!("mean {mean}, from {least} to {most}"),
                None => "no value".to_owned(),
            });
            ui.weak(describe_pixel(pointer.x, &geometry, sight));
        });
    }

    pub fn heat_legend_ui(&self, ui: &mut Ui, desk: &Desk) {
        if let Some((_, (map, heat))) = &self.heat_map {
            heat.as_ref().inspect(|heat| heat.legend_ui(ui, brief, &desk.sight.colours));
            ui.add(egui::Label::new(egui::RichText::new(title(&map.counter)).strong()).truncate());
        }
    }

    pub fn heat_map_ui(&mut self, ui: &mut Ui, counter: &Arc<str>, desk: &mut Desk) {
        let ((geometry, [width, height]), sight) = (self.lay_out(ui, desk), desk.sight);
        // In points and not in pixels, which keeps the answer small on a dense screen.
        let size = [width, height].map(|pixels| ((pixels as f32 / ui.pixels_per_point().max(1.0)) as usize).max(1));
        desk.ask_now(Topic::Detail, Request::HeatMap { region: sight.region.clone(), counter: counter.clone(), size });
        let Some((asked, (map, heat))) = &self.heat_map else { return why_empty(ui, "Counting…") };
        if map.rows.is_empty() {
            return why_empty(ui, "None of the lanes in view has this counter.");
        }
        let ((time, is_current), rect, table) = (coverage(asked, sight), geometry.rect, &sight.shown.table);
        let (placed, pitch) = (geometry.placed(time), rect.height() / map.rows.len() as f32);
        fade_unless(ui, is_current);
        ui.painter().rect_filled(rect, 0.0, colour(CANVAS));
        heat.as_ref().inspect(|heat| heat.paint(ui, Rect::from_x_y_ranges(placed, rect.y_range()), rect));
        let mut screen = Screen::new(ui.painter().clone());
        for (row, (site, _)) in
            map.rows.iter().enumerate().step_by(((13.0 / pitch).ceil() as usize).next_power_of_two())
        {
            let label = table.site_label(*site).replace(" Thread ", " T");
            let label = fit_text(&screen, &label, 11.0, rect.left() - ui.max_rect().left() - 8.0).into_owned();
            let y = rect.top() + ((row as f32 + 0.5) * pitch).max(5.0);
            screen.text([rect.left() - 5.0, y], Align::Right, &label, 11.0, sight.colours.faint_text);
        }
        let response = self.interact(ui, "Counter heat map", &geometry, desk);
        let Some((pointer, (_, (map, _)))) = response.hover_pos().zip(self.heat_map.as_ref()) else { return };
        let (row, width) =
            ((((pointer.y - rect.top()) / pitch) as usize).min(map.rows.len() - 1), map.means.len() / map.rows.len());
        let column = (((pointer.x - placed.min) / placed.span() * width as f32) as usize).min(width - 1);
        let (mean, (site, sites)) = (map.means[row * width + column], map.rows[row]);
        tooltip(&response, |ui| {
            let others = if sites > 1 { format!(" and {}", count_of(sites - 1, "other")) } else { String::new() };
            ui.strong(format!(
                "{}{others}: {}",
                table.site_label(site),
                if mean.is_nan() { "no value".to_owned() } else { readable(mean) }
            ));
            ui.weak(describe_pixel(pointer.x, &geometry, sight));
        });
    }
}

fn describe_pixel(x: f32, geometry: &Geometry, sight: &Sight) -> String {
    let pixel = geometry.times_in(Rangef::point(x));
    format!(
        "in this pixel of {} at {}",
        pixel.duration(),
        sight.since_start(pixel.middle()).to_resolution(pixel.duration())
    )
}

/// `placed` is where its columns lie, of which only `rect` shows.
fn paint_series(ui: &Ui, rect: Rect, placed: Rangef, series: &Series, sight: &Sight) {
    let (painter, mut labels) = (ui.painter_at(rect), Screen::new(ui.painter().clone()));
    painter.rect_filled(rect, 0.0, colour(CANVAS));
    let extremes = series
        .columns
        .iter()
        .flatten()
        .map(|&[least, _, most]| (least, most))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let note = if extremes.is_some() { "" } else { ": no value in view" };
    Screen::new(painter.clone()).text(
        [rect.left() + 6.0, rect.top() + 10.0],
        Align::Left,
        &(title(&series.counter) + note),
        12.0,
        TITLE,
    );
    let Some((least, most)) = extremes else { return };
    // From zero, unless that would flatten all that happens.
    let least = if least > 0.0 && (most - least > 0.2 * most || least == most) { 0.0 } else { least };
    let (top, bottom, range) = (
        rect.top() + TITLE_HEIGHT.min(rect.height() / 3.0),
        rect.bottom() - 3.0,
        if most > least { most - least } else { 1.0 },
    );
    let y_of = |value: f64| bottom - ((value - least) / range) as f32 * (bottom - top);
    let text_of = if brief(least) == brief(most) { readable } else { brief };
    for value in [least, most] {
        labels.text(
            [rect.left() - 6.0, y_of(value).min(bottom - 3.0)],
            Align::Right,
            &text_of(value),
            11.0,
            sight.colours.faint_text,
        );
        painter.hline(rect.x_range(), y_of(value), (1.0, Color32::from_white_alpha(24)));
    }
    let (width, holds, mut last_mean) =
        (placed.span() / series.columns.len() as f32, series.counter.kind != CounterKind::Event, None);
    let is_sparse = series.columns.iter().flatten().count() < series.columns.len() / 8;
    let (mut band, mut line) = (Mesh::default(), Mesh::default());
    for (column, values) in series.columns.iter().enumerate() {
        let before = std::mem::replace(&mut last_mean, values.map(|[_, mean, _]| y_of(mean))).filter(|_| holds);
        let Some([least, mean, most]) = values.map(|values| values.map(y_of)) else { continue };
        let (left, reach) = (
            placed.min + column as f32 * width,
            if holds {
                0.0
            } else if is_sparse {
                2.0
            } else {
                0.5
            },
        );
        band.add_colored_rect(Rect::from_min_max(pos2(left, most), pos2(left + width, least)), BAND);
        let joined =
            Rangef::new(mean.min(before.unwrap_or(mean)), mean.max(before.unwrap_or(mean))).expand(0.6 + reach);
        line.add_colored_rect(Rect::from_x_y_ranges(left - reach..=left + width + reach, joined), MEAN);
    }
    painter.extend([band.into(), line.into()]);
}
