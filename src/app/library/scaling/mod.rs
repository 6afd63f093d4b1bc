//! An experiment's scaling: plots of the whole run, over the functions that scale worst and a plot of those.

mod functions;
mod plot;

use egui::{Align, Label, Layout, Rect, RichText, Ui, UiBuilder, vec2};

use super::clerk::Fetched;
use super::command::Command;
use super::form::Subject;
use super::{Desk, sentence};
use crate::app::widgets::{pane_title, why_empty};
use crate::library::scaling::{Kind, Options, Quantity, Resource, Scaling};
use crate::library::{Error, Trial, TrialId};
use crate::render::percent;
use functions::Chosen;

const GAP: f32 = 24.0;

#[derive(Default)]
pub struct ScalingView {
    options: Options,
    /// In the plot of functions.
    quantity: Quantity,
    chosen: Chosen,
    scaling: Fetched<(Vec<TrialId>, Options), Result<Scaling, Error>>,
}

impl ScalingView {
    /// `trials` are of one experiment.
    pub fn ui(&mut self, ui: &mut Ui, trials: &[&Trial], desk: &mut Desk) {
        let (options, mut ids) = (self.options, Vec::from_iter(trials.iter().map(|trial| trial.id)));
        ids.sort();
        let ask = || {
            let trials: Vec<Trial> = trials.iter().map(|&trial| trial.clone()).collect();
            desk.clerk.read(move |library| library.scaling(&trials, options))
        };
        let scaling = self.scaling.get((ids, options), ask);
        let known = scaling.and_then(|scaling| scaling.as_ref().ok());
        ui.horizontal(|ui| {
            options_ui(ui, &mut self.options, trials, known);
            let Some((scaling, trial)) = known.zip(trials.first()) else { return };
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if ui.button("Export figure…").on_hover_text("Save these plots as PNG or SVG").clicked() {
                    let poster = scaling.poster(&trial.experiment.to_string(), &self.chosen.curves(scaling));
                    desk.commands.push(Command::Ask(Subject::save_figure(poster, trial)));
                }
                ui.add(Label::new(RichText::new(verdict(scaling)).weak()).truncate());
            });
        });
        let scaling = match scaling {
            Some(Ok(scaling)) => scaling,
            Some(Err(error)) => return why_empty(ui, &sentence(&error.to_string())),
            None => return why_empty(ui, "Reading the profiles…"),
        };
        if !scaling.notes.is_empty() {
            let notes = Vec::from_iter(scaling.notes.iter().map(|note| sentence(note))).join(" ");
            ui.add(Label::new(RichText::new(notes).color(ui.visuals().warn_fg_color)).truncate());
        }

        let all = ui.available_rect_before_wrap().shrink2(vec2(0.0, 4.0));
        let (upper, lower) = all.split_top_bottom_at_fraction(0.46);
        let pitch = (all.width() + GAP) / 3.0;
        for (position, quantity) in Quantity::ALL.into_iter().enumerate() {
            let rect =
                Rect::from_min_size(upper.min + vec2(pitch * position as f32, 0.0), vec2(pitch - GAP, upper.height()));
            plot::ui(ui, rect, "Whole run", &scaling.overall_plot(quantity), scaling, desk.theme);
        }
        ui.painter().hline(all.x_range(), lower.top() + 5.0, ui.visuals().widgets.noninteractive.bg_stroke);
        let (left, right) = lower.with_min_y(lower.top() + 12.0).split_left_right_at_fraction(0.58);
        ui.scope_builder(UiBuilder::new().max_rect(left.with_max_x(left.right() - GAP / 2.0)), |ui| {
            pane_title(ui, "Functions, the worst first", &format!("{}; click one to plot it", scaling.basis()));
            functions::ui(ui, scaling, &mut self.chosen, desk.theme);
        });
        let right = right.with_min_x(right.left() + GAP / 2.0);
        let plotted = scaling.functions_plot(self.quantity, &self.chosen.curves(scaling));
        plot::ui(ui, right.with_min_y(right.top() + 4.0), "Functions", &plotted, scaling, desk.theme);
        ui.scope_builder(UiBuilder::new().max_rect(right).layout(Layout::right_to_left(Align::Min)), |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for quantity in Quantity::ALL.into_iter().rev() {
                ui.selectable_value(&mut self.quantity, quantity, quantity.name())
                    .on_hover_text("Plot this for the chosen functions");
            }
        });
    }
}

fn options_ui(ui: &mut Ui, options: &mut Options, trials: &[&Trial], scaling: Option<&Scaling>) {
    ui.radio_value(&mut options.kind, Kind::Strong, "Strong").on_hover_text("All trials solve the same problem");
    ui.radio_value(&mut options.kind, Kind::Weak, "Weak").on_hover_text("The problem grows with the ranks");
    ui.separator();
    if trials.iter().any(|trial| trial.summary.threads > trial.summary.ranks) || options.resource.is_some() {
        let current = options.resource.or(scaling.map(|scaling| scaling.resource));
        for resource in [Resource::Ranks, Resource::Threads] {
            if ui
                .radio(current == Some(resource), format!("By {}", resource.plural()))
                .on_hover_text("What the plots count along the bottom")
                .clicked()
            {
                options.resource = Some(resource);
            }
        }
        ui.separator();
    }
    ui.checkbox(&mut options.with_callees, "Inclusive")
        .on_hover_text("A function's time includes that of what it calls");
}

fn verdict(scaling: &Scaling) -> String {
    let ([first, last], efficiency) = (scaling.ends(), scaling.overall.last().efficiency.unwrap_or_default());
    format!("{} efficient on {last}, against {first}; dashed is ideal", percent(efficiency))
}
