//! Chooses the tables' columns, and makes derived metrics. Each change shows at once.

use egui::{Button, Checkbox, Grid, ScrollArea, TextEdit, Ui};

use crate::app::action::{Actions, Edit};
use crate::app::document::{Columns, Document, Sight};
use crate::app::widgets::{checked_field, close_button, is_entered, primary_button, shortened};
use crate::query::tree::Measure;
use crate::query::{Derived, Formula};
use crate::render::brief;

#[derive(Default)]
pub struct MetricsDialog {
    name: String,
    formula: String,
    /// The one that the fields will replace.
    editing: Option<Derived>,
}

impl MetricsDialog {
    pub fn ui(&mut self, ui: &mut Ui, sight: &Sight, actions: &mut Actions) {
        let document = sight.document;
        let (mut chosen, mut derived) = (sight.measures(), document.columns.derived.clone());
        ui.set_width(560.0);
        ui.heading("Metrics");
        if !document.overview.metrics.is_empty() && document.overview.profile.is_none() {
            ui.weak("Measured metrics have no time axis. A table that has one covers the whole run.");
        }
        let height = (ui.content_rect().height() - 330.0).clamp(60.0, 300.0);
        ScrollArea::vertical().max_height(height).auto_shrink([false, true]).show(ui, |ui| {
            Grid::new("measures").striped(true).show(ui, |ui| self.list_ui(ui, document, &mut chosen, &mut derived));
        });
        ui.separator();
        if let Some(new) = self.formula_ui(ui, document) {
            let is_replaced = |old: &Derived| old.name == new.name || Some(old) == self.editing.as_ref();
            chosen.retain(|measure| !matches!(measure, Measure::Derived(old) if is_replaced(old)));
            derived.retain(|old| !is_replaced(old));
            chosen.push(Measure::Derived(new.clone()));
            derived.push(new);
            *self = MetricsDialog::default();
        }
        close_button(ui);
        if (&chosen, &derived) != (&sight.measures(), &document.columns.derived) {
            actions.push(
                Edit::Columns(Columns { chosen: Some(chosen).filter(|chosen| !chosen.is_empty()), derived }).into(),
            );
        }
    }

    fn list_ui(&mut self, ui: &mut Ui, document: &Document, chosen: &mut Vec<Measure>, derived: &mut Vec<Derived>) {
        let names = document.overview.metric_names();
        let metrics = document
            .overview
            .metrics
            .iter()
            .map(|metric| (Measure::Metric(metric.name.clone()), format!("{} in all", brief(metric.total))));
        let source = match document.overview.metrics.first().filter(|_| document.overview.profile.is_some()) {
            Some(clock) => format!("which is {}", clock.name),
            None => "from the trace".to_owned(),
        };
        let time = (document.has_lanes() && document.overview.has_time).then_some((Measure::Time, source));
        let formulas = document.columns.derived.iter().map(|own| (Measure::Derived(own.clone()), own.formula.clone()));
        for (measure, about) in time.into_iter().chain(metrics).chain(formulas) {
            let mut is_chosen = chosen.contains(&measure);
            let is_usable = !matches!(&measure, Measure::Derived(own) if Formula::parse(&own.formula, &names).is_err());
            if ui
                .add_enabled(
                    is_usable && (!is_chosen || chosen.len() > 1),
                    Checkbox::new(&mut is_chosen, measure.name()),
                )
                .on_hover_text("Give it columns in the tables")
                .on_disabled_hover_text(if is_usable {
                    "The tables need one. Choose another first"
                } else {
                    "This trace lacks a metric that its formula names"
                })
                .changed()
            {
                chosen.retain(|other| *other != measure);
                chosen.extend(is_chosen.then(|| measure.clone()));
            }
            ui.weak(shortened(&about, 40));
            ui.horizontal(|ui| match &measure {
                Measure::Derived(own) => {
                    if ui.small_button("Edit").on_hover_text("Change its name or formula").clicked() {
                        *self = MetricsDialog {
                            name: own.name.clone(),
                            formula: own.formula.clone(),
                            editing: Some(own.clone()),
                        };
                    }
                    if ui.small_button("Remove").on_hover_text("Delete this derived metric").clicked() {
                        derived.retain(|other| other != own);
                        chosen.retain(|other| *other != measure);
                    }
                }
                _ if ui.add(Button::new("Use").small()).on_hover_text("Put it into the formula").clicked() => {
                    match &measure {
                        Measure::Metric(name) => self.formula += &format!("{{{name}}}"),
                        _ => self.formula += "time",
                    }
                }
                _ => {}
            });
            ui.end_row();
        }
    }

    /// Gives the metric once it is confirmed.
    fn formula_ui(&mut self, ui: &mut Ui, document: &Document) -> Option<Derived> {
        ui.strong("A derived metric");
        let is_blank = self.formula.trim().is_empty();
        let fault = Formula::check(&self.formula, &document.overview.metric_names(), document.overview.has_calls)
            .err()
            .filter(|_| !is_blank);
        let is_confirmed = ui.horizontal(|ui| {
            let label = ui.label("Name");
            ui.add(TextEdit::singleline(&mut self.name).desired_width(100.0))
                .labelled_by(label.id)
                .on_hover_text("For its columns. Without one, the formula is the name");
            let label = ui.label("Formula");
            let field = checked_field(ui, &mut self.formula, "time / calls", fault.as_ref(), 265.0)
                .labelled_by(label.id)
                .on_hover_text("It is worked out for each row, from that row's sums");
            let button =
                primary_button(ui, !is_blank && fault.is_none(), if self.editing.is_some() { "Change" } else { "Add" })
                    .on_hover_text("Show it in the tables (Enter)");
            button.clicked() || button.enabled() && is_entered(&field)
        });
        match fault {
            Some(fault) => ui.colored_label(ui.visuals().error_fg_color, fault.message),
            None => {
                ui.weak("Use time (in seconds), calls, samples, {a metric}, + - * / ^, sqrt, ln, abs, min and max.")
            }
        };
        let (formula, name) = (self.formula.trim(), self.name.trim());
        is_confirmed.inner.then(|| Derived {
            name: if name.is_empty() { formula } else { name }.to_owned(),
            formula: formula.to_owned(),
        })
    }
}
