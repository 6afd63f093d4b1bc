//! The Counters pane: counters and user events as plots, as a heat map, or as a table.

use std::sync::Arc;

use egui::{Align, Context, Layout, ScrollArea, Ui};

use super::counter_plots::CounterPlots;
use super::grid::{Grid, Heading, Order};
use super::{Answered, Desk, fade_unless};
use crate::app::dialogs::Export;
use crate::app::widgets::{
    ROW_HEIGHT, TEXT_SIZE, list_row, narrowing_field, offer_name, shortened, toggled_popup, why_empty,
};
use crate::engine::{Answer, Request, Topic};
use crate::query::CounterSummary;
use crate::render::{self, Surface, count_of, fit_text, readable};

/// More would leave no height for any.
const MOST_PLOTS: usize = 4;

#[derive(Clone, Copy, Default, PartialEq)]
enum Form {
    #[default]
    Plots,
    HeatMap,
    Table,
}

#[derive(Default)]
pub struct CountersPane {
    form: Form,
    /// The latest last. It is the heat map's.
    chosen: Vec<Arc<str>>,
    name_part: String,
    table: Answered<Vec<CounterSummary>>,
    order: Order,
    plots: CounterPlots,
}

fn numbers(row: &CounterSummary) -> [f64; 5] {
    [row.count as f64, row.min, row.max, row.mean, row.stddev]
}

impl CountersPane {
    pub fn is_on_axis(&self) -> bool {
        self.form != Form::Table
    }

    pub fn receive(&mut self, context: &Context, request: Arc<Request>, answer: Answer) {
        let Answer::Counters(rows) = answer else { return self.plots.receive(context, request, answer) };
        if self.chosen.is_empty() {
            // One that has something to show.
            self.chosen
                .extend(rows.iter().rev().max_by_key(|row| (row.min < row.max, row.count)).map(|row| row.name.clone()));
        }
        self.table = Some((request, rows));
        self.sort();
    }

    fn sort(&mut self) {
        let (Order { column, reversed }, Some((_, rows))) = (self.order, &mut self.table) else { return };
        rows.sort_by(|a, b| {
            let order = column
                .map_or(std::cmp::Ordering::Equal, |column| numbers(b)[column].total_cmp(&numbers(a)[column]))
                .then(a.name.cmp(&b.name));
            if reversed { order.reverse() } else { order }
        });
    }

    pub fn ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        if desk.sight.shown.table.has_bars {
            self.form = Form::Table;
        }
        ui.horizontal(|ui| self.controls_ui(ui, desk));
        let request = Request::Counters(desk.sight.scope());
        let is_current = self.table.as_ref().is_some_and(|(asked, _)| **asked == request);
        if self.form == Form::Table || self.chosen.is_empty() {
            desk.ask(Topic::Aside, request, is_current);
        }
        if is_current && self.chosen.is_empty() {
            // A level or a rate holds between its samples.
            self.chosen.extend(desk.sight.document.overview.counters.first().map(|counter| counter.name.clone()));
        }
        match (self.form, self.chosen.last()) {
            (Form::Table, _) => self.table_ui(ui, is_current, desk),
            (_, None) => why_empty(ui, "Counting…"),
            (Form::Plots, Some(_)) => self.plots.series_ui(ui, &self.chosen, desk),
            (Form::HeatMap, Some(counter)) => self.plots.heat_map_ui(ui, counter, desk),
        }
    }

    fn controls_ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        ui.add_space(8.0);
        for (form, name, about) in [
            (Form::Plots, "Plots", "The minimum, mean and maximum in each pixel, over the lanes in view"),
            (Form::HeatMap, "Heat map", "The mean in each pixel, lane by lane"),
            (Form::Table, "Table", "Count, extremes, mean and deviation of the values as they were recorded"),
        ] {
            if !desk.sight.shown.table.has_bars {
                ui.selectable_value(&mut self.form, form, name).on_hover_text(about);
            }
        }
        match desk.sight.shown.table.has_bars {
            true => ui.weak("User events, over the threads in view. One with a call path after its name counts what happened there."),
            false => ui.separator(),
        };
        if self.form == Form::Table {
            let export = |desk: &Desk| Export::Table("counters", Box::new(Request::Counters(desk.sight.scope())));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| desk.export_button(ui, export));
            return;
        }
        let button =
            ui.button(format!("Choose among {}…", count_of(desk.sight.document.overview.counters.len(), "counter")));
        toggled_popup(&button.on_hover_text("Up to four are plotted; the heat map shows the last"))
            .width(420.0)
            .show(|ui| self.choice_ui(ui, desk));
        if self.form == Form::HeatMap {
            self.plots.heat_legend_ui(ui, desk);
        }
    }

    fn choice_ui(&mut self, ui: &mut Ui, desk: &Desk) {
        narrowing_field(ui, &mut self.name_part, "Find a counter", f32::INFINITY);
        let (part, all) = (self.name_part.trim().to_lowercase(), desk.sight.document.overview.counters.iter());
        let names: Vec<&Arc<str>> = all
            .map(|counter| &counter.name)
            .filter(|name| part.is_empty() || name.to_lowercase().contains(&part))
            .collect();
        if names.is_empty() {
            return why_empty(ui, "No counter has that in its name.");
        }
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        ScrollArea::vertical().max_height(300.0).show_rows(
            ui,
            ui.spacing().interact_size.y,
            names.len(),
            |ui, visible| {
                for &name in &names[visible] {
                    let mut is_chosen = if self.form == Form::Plots {
                        self.chosen.contains(name)
                    } else {
                        self.chosen.last() == Some(name)
                    };
                    let tick = ui.checkbox(&mut is_chosen, &**name).on_hover_text(shortened(name, 400));
                    if tick.changed() && (is_chosen || self.chosen.len() > 1) {
                        self.chosen.retain(|other| other != name);
                        self.chosen.extend(is_chosen.then(|| name.clone()));
                        self.chosen.drain(..self.chosen.len().saturating_sub(MOST_PLOTS));
                    }
                }
            },
        );
    }

    fn table_ui(&mut self, ui: &mut Ui, is_current: bool, desk: &Desk) {
        let Some((_, rows)) = &self.table else { return why_empty(ui, "Counting…") };
        fade_unless(ui, is_current);
        if rows.is_empty() {
            return why_empty(ui, "No counter has a value in this scope.");
        }
        let about = "Each recorded value counts once, however long it held";
        let headings =
            ["Count", "Min", "Max", "Mean", "Std dev"].map(|title| Heading { group: None, title, about, width: 112.0 });
        let grid = Grid {
            name_title: "Counter",
            headings: &headings,
            order: self.order,
            rows: rows.len(),
            reveal: None,
            colours: &desk.sight.colours,
        };
        let shown = grid.show(ui, |ui, screen, position| {
            let (row, texts) = (&rows[position], numbers(&rows[position]).map(readable));
            let response = list_row(
                ui,
                &format!("{} | {}", row.name, texts.join(" | ")),
                !desk.sight.shown.table.has_bars && self.chosen.contains(&row.name),
            );
            let (name, cells) = grid.cells(ui, response.rect);
            cells.zip(&texts).for_each(|(cell, text)| grid.paint_number(screen, cell, text, false));
            let title = row.unit.as_ref().map_or(row.name.to_string(), |unit| format!("{} ({unit})", row.name));
            let title = fit_text(screen, &title, TEXT_SIZE, name.width() - 12.0).into_owned();
            screen.text(
                [name.left() + 8.0, name.top() + ROW_HEIGHT / 2.0],
                render::Align::Left,
                &title,
                TEXT_SIZE,
                grid.colours.text,
            );
            let can_plot = !desk.sight.shown.table.has_bars;
            offer_name(&response, &row.name, if can_plot { "Click to plot it" } else { "A user event" }, None);
            if response.clicked() && can_plot {
                (self.chosen, self.form) = (vec![row.name.clone()], Form::Plots);
            }
        });
        if std::mem::replace(&mut self.order, shown.order) != shown.order {
            self.sort();
        }
    }
}
