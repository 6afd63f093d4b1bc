//! The bars above the two canvases: which run each is, and how they are aligned.

use egui::{Align, Button, ComboBox, DragValue, Label, Layout, RichText, TextEdit, Ui};

use super::alignment::{Aligner, between};
use super::{Alignment, Side};
use crate::app::action::{Action, Actions, Dialog};
use crate::app::commands::hint;
use crate::app::document::Sight;
use crate::app::widgets::{BytesRead, button, why_empty};
use crate::render::{Highlight, count_of, short_name};
use crate::trace::TimeUnit;

fn title_ui(ui: &mut Ui, side: Side, title: &str, sight: Option<&Sight>) {
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
        ui.add_space(8.0);
        ui.label(RichText::new(side.name()).size(15.0).strong().color(ui.visuals().hyperlink_color));
        ui.add(Label::new(RichText::new(title).size(14.0).strong()).truncate());
        if let Some(Sight { document, all, .. }) = sight {
            let duration = document.overview.has_time.then(|| format!(", {}", document.overview.span.duration()));
            let kind = if document.overview.profile.is_some() { ", a profile" } else { "" };
            let about = format!("{}{}{kind}", count_of(all.table.active_ranks, "rank"), duration.unwrap_or_default());
            ui.add(Label::new(RichText::new(about).weak()).truncate());
        }
    });
}

pub fn first_ui(ui: &mut Ui, sight: &Sight, actions: &mut Actions) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        for (name, action) in [("End comparing", Action::EndComparison), ("Swap", Action::SwapRuns)] {
            actions.extend(button(ui, name, &hint(&action)).then_some(action));
        }
        title_ui(ui, Side::A, &sight.document.title, Some(sight));
    });
}

pub fn failure_ui(ui: &mut Ui, cause: &str, actions: &mut Actions) {
    why_empty(ui, cause);
    ui.vertical_centered(|ui| {
        actions
            .extend(button(ui, "Choose another run…", &hint(&Dialog::Compare.into())).then(|| Dialog::Compare.into()))
    });
}

pub struct Heading<'a> {
    pub title: &'a str,
    pub sight: Option<&'a Sight<'a>>,
    pub loading: Option<BytesRead>,
    pub aligner: &'a Aligner,
}

impl Heading<'_> {
    pub fn ui(&self, ui: &mut Ui, a: &Sight, function: &mut String, actions: &mut Actions) {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            self.loading.map(|bytes| ui.add(bytes.bar()));
            // The bars of a profile have no instants to align.
            if let Some(b) = self.sight.filter(|b| !a.shown.table.has_bars && !b.shown.table.has_bars) {
                actions.extend(self.alignment_ui(ui, [a, b], function).map(Action::Align));
            }
            title_ui(ui, Side::B, self.title, self.sight);
        });
    }

    /// From right to left.
    fn alignment_ui(&self, ui: &mut Ui, sights: [&Sight; 2], function: &mut String) -> Option<Alignment> {
        let (shift, mut chosen) = (self.aligner.shift(), None);
        match self.aligner.chosen {
            Alignment::Starts => {}
            Alignment::FirstCall(_) => {
                if let Some(side) = self.aligner.lacking() {
                    ui.colored_label(ui.visuals().warn_fg_color, format!("not called in {}", side.name()));
                }
                let field = ui.add(TextEdit::singleline(function).hint_text("MPI_Barrier").desired_width(150.0));
                chosen = field
                    .accessible_name("Function to align at")
                    .on_hover_text("A whole name; * is any text")
                    .changed()
                    .then(|| Alignment::FirstCall(function.clone()));
            }
            Alignment::Shifted(_) => chosen = shift_ui(ui, sights, shift).map(Alignment::Shifted),
        }
        let highlighted = match &sights[0].style.highlight {
            Some(Highlight::Item(label)) => short_name(label),
            _ => function.clone(),
        };
        let choices = [
            ("their starts", Alignment::Starts, "Both begin at the left edge"),
            ("a first call", Alignment::FirstCall(highlighted), "Where each first calls a function that you name"),
            ("a chosen point", Alignment::Shifted(shift), "By a shift that you type, or by two crosshairs"),
        ];
        let is_current = |own: &Alignment| std::mem::discriminant(own) == std::mem::discriminant(&self.aligner.chosen);
        let current = choices.iter().find(|(_, own, _)| is_current(own)).map_or("", |(name, ..)| name);
        let combo = ComboBox::from_id_salt("alignment").width(112.0).selected_text(current).show_ui(ui, |ui| {
            for (name, own, about) in choices {
                if ui.selectable_label(is_current(&own), name).on_hover_text(about).clicked() && !is_current(&own) {
                    if let Alignment::FirstCall(name) = &own {
                        function.clone_from(name);
                    }
                    chosen = Some(own);
                }
            }
        });
        combo.response.labelled_by(ui.weak("Aligned at").id).on_hover_text("Which instants lie one above the other");
        chosen
    }
}

fn shift_ui(ui: &mut Ui, sights: [&Sight; 2], shift: i64) -> Option<i64> {
    let [a, b] = sights.map(|sight| sight.crosshair().map(|crosshair| sight.since_start(crosshair.time)));
    let about = "Click an instant in each run, and then here";
    let join = ui
        .add_enabled(a.zip(b).is_some(), Button::new("Join the crosshairs"))
        .on_hover_text(about)
        .on_disabled_hover_text(about);
    let view = sights[0].document.axis_in_view().0;
    let unit = TimeUnit::fitting(view.max(shift.unsigned_abs()).into());
    let (per_unit, mut value) = (unit.nanos() as f64, shift as f64 / unit.nanos() as f64);
    let field = DragValue::new(&mut value).speed(view as f64 / per_unit / 1000.0).suffix(format!(" {}", unit.symbol()));
    let field = ui.add(field).on_hover_text("How long after A's start B's lies. Drag it or type it");
    let typed = field.labelled_by(ui.weak("Shift").id).changed().then_some((value * per_unit).round() as i64);
    a.zip(b).filter(|_| join.clicked()).map(|(a, b)| between(a, b)).or(typed)
}
