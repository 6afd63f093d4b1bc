//! The function table, and beside it how the chosen function's cost is spread over ranks and over its calls.

use std::sync::Arc;

use egui::{Align, ComboBox, Label, Layout, RichText, Ui};

use super::cost_table::{CostTable, place_of};
use super::{Answered, Desk, aside, chart, fade_unless};
use crate::app::function_menu;
use crate::app::widgets::{narrowing_field, why_empty};
use crate::engine::{DistributionRequest, Request, TableRow, Topic};
use crate::query::chart::{self as charts, Chart};
use crate::query::tree::{Measure, Shape, TreeView};
use crate::render::{Rgb, short_name};
use crate::trace::{Place, Unit};

#[derive(Default)]
pub struct FunctionTable {
    pub table: CostTable,
    pub chart: Answered<Chart>,
    name_part: String,
    chosen: Option<TableRow>,
    layout: charts::Layout,
    with_callees: bool,
    by_thread: bool,
}

const LAYOUTS: [(charts::Layout, &str, &str); 4] = [
    (charts::Layout::ByRank, "By rank", "A bar for each rank, in their order"),
    (charts::Layout::Sorted, "Sorted", "The same bars, sorted by their height"),
    (charts::Layout::Histogram, "Histogram", "How many ranks have each amount"),
    (charts::Layout::LogHistogram, "Call durations", "How many calls take each length of time"),
];

impl FunctionTable {
    pub fn ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        aside(ui, "function chart", 0.31).show(ui, |ui| self.chart_ui(ui, desk));
        let shape = Shape { view: TreeView::Functions, name_part: self.name_part.clone(), ..Shape::default() };
        ui.horizontal(|ui| {
            let width = (ui.available_width() - 190.0).clamp(40.0, 180.0);
            let field = narrowing_field(ui, &mut self.name_part, "Part of a name", width);
            self.table.reveal = field.changed().then_some(0).or(self.table.reveal);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let sight = desk.sight;
                ui.add_space(6.0);
                CostTable::buttons_ui(ui, "functions", || self.table.request(shape.clone(), sight), desk);
            });
        });
        let touched = self
            .table
            .ui(ui, shape, desk, |ui, row, desk| function_menu::ui(ui, place_of(row), desk.sight, desk.actions));
        self.chosen = touched.map(|(row, _)| row).or(self.chosen.take());
    }

    fn chart_ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        ui.take_available_space();
        if self.chosen.is_none() {
            self.chosen = self.table.rows().iter().find(|row| !row.is_idling).or(self.table.rows().first()).cloned();
            self.table.selected = self.chosen.as_ref().map(|chosen| chosen.row.id);
        }
        let Some(chosen) = &self.chosen else { return why_empty(ui, "Choose a function to compare its ranks.") };
        let known = self.table.rows().iter().find(|row| row.row.id == chosen.row.id).unwrap_or(chosen);
        let (function, colour): (Arc<str>, Rgb) =
            (chosen.row.name.clone(), known.colour.unwrap_or(desk.sight.colours.faint_text));
        // A formula has no value per lane of its own.
        let measures = self.table.leading_measure().cloned().into_iter().chain(desk.sight.measures());
        let metric = measures
            .filter(|measure| !matches!(measure, Measure::Derived(_)))
            .map(|measure| if let Measure::Metric(name) = measure { Some(name) } else { None })
            .next()
            .flatten();
        let is_per_rank = self.controls_ui(ui, desk);

        let mut region = desk.sight.scope();
        if self.table.is_of_whole_run() {
            region.time = desk.sight.document.overview.span;
        }
        let (request, what) = match self.layout {
            charts::Layout::LogHistogram => {
                (Request::Durations { region, function: function.clone() }, "durations".to_owned())
            }
            layout => {
                let (function, with_callees) = (function.clone(), self.with_callees);
                let what = metric.as_ref().map_or(
                    if desk.sight.quantity().is_weight() { desk.sight.quantity().name() } else { "time" }.to_owned(),
                    |metric| format!("{metric} in the whole run"),
                );
                (
                    Request::Distribution(DistributionRequest {
                        region,
                        function,
                        metric,
                        with_callees,
                        by_rank: is_per_rank,
                        layout,
                    }),
                    what,
                )
            }
        };
        ui.add(Label::new(RichText::new(format!("{}: {what}", short_name(&function))).strong()).truncate());
        let is_current = self.chart.as_ref().is_some_and(|(asked, _)| **asked == request);
        desk.ask(Topic::Aside, request, is_current);
        let Some((asked, shown)) = &self.chart else { return why_empty(ui, "Counting…") };
        fade_unless(ui, is_current);
        let (noun, why) = match &**asked {
            Request::Distribution(asked) => {
                (if asked.by_rank { "rank" } else { "lane" }, "The database has no values per thread.")
            }
            _ if desk.sight.document.overview.events.is_some() => ("call", "None of its calls begins in the scope."),
            _ => ("sampled run", "None of its runs of samples begins in the scope."),
        };
        if shown.bars.is_empty() {
            why_empty(ui, why)
        } else if noun != "call" && shown.bars.iter().all(|bar| *bar.values.end() == 0.0) {
            why_empty(ui, "It has no cost in the scope.")
        } else {
            chart::ui(ui, "Function chart", shown, colour, noun, desk)
        }
    }

    /// Gives whether a bar is a rank.
    fn controls_ui(&mut self, ui: &mut Ui, desk: &Desk) -> bool {
        let (table, has_lanes) = (&desk.sight.shown.table, desk.sight.document.has_lanes());
        let (has_ranks, has_units) = match has_lanes {
            true => (table.active_ranks > 1, table.has_units),
            false => {
                let places = || table.sites().map(|(_, site)| site.place);
                let differs = |first: Place| places().any(|place| place.rank != first.rank);
                (places().next().is_some_and(differs), places().any(|place| place.unit != Unit::Thread(0)))
            }
        };
        let (has_choice, has_durations) =
            (has_ranks && has_units, has_lanes && !table.has_bars && !desk.sight.quantity().is_weight());
        if !has_durations && self.layout == charts::Layout::LogHistogram {
            self.layout = charts::Layout::ByRank;
        }
        ui.horizontal_wrapped(|ui| {
            let name = LAYOUTS.iter().find(|(layout, ..)| *layout == self.layout).map_or("", |(_, name, _)| name);
            let combo = ComboBox::from_id_salt("chart").width(104.0).selected_text(name).show_ui(ui, |ui| {
                for (layout, name, about) in
                    LAYOUTS.into_iter().filter(|(layout, ..)| has_durations || *layout != charts::Layout::LogHistogram)
                {
                    ui.selectable_value(&mut self.layout, layout, name).on_hover_text(about);
                }
            });
            combo
                .response
                .accessible_name("Kind of chart")
                .on_hover_text("What the chart shows of the chosen function");
            if self.layout != charts::Layout::LogHistogram {
                ui.checkbox(&mut self.with_callees, "Inclusive").on_hover_text("With all that it calls");
                if has_choice {
                    ui.checkbox(&mut self.by_thread, "Per thread")
                        .on_hover_text("A bar for each lane, and not for each rank");
                }
            }
        });
        has_ranks && !self.by_thread
    }
}
