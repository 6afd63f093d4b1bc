//! The Findings pane: why the scope is slow, and the figures behind that.

mod efficiency;
mod gpu;
mod list;
mod rankings;
mod share_plot;

use std::sync::Arc;

use egui::{Align, Label, Layout, RichText, Ui};

use super::{Desk, fade_unless};
use crate::app::action::Action;
use crate::app::canvas::Gestures;
use crate::app::dialogs::Export;
use crate::app::document::Sight;
use crate::app::widgets::why_empty;
use crate::engine::{Answer, Region, Request, Topic};
use crate::query::findings::Report;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Page {
    #[default]
    Causes,
    Efficiency,
    Waiting,
    CriticalPath,
    GpuIdle,
    SimilarLanes,
}

const PAGES: [(Page, &str, &str); 6] = [
    (Page::Causes, "Causes", "What costs the most, and who is at fault"),
    (Page::Efficiency, "Efficiency", "Load balance and communication efficiency, over time"),
    (Page::Waiting, "Waiting", "Who waits, for whom and why"),
    (Page::CriticalPath, "Critical path", "The chain of work that decides how long the run takes"),
    (Page::GpuIdle, "GPU idle", "When the GPUs do nothing, and what the CPU does meanwhile"),
    (Page::SimilarLanes, "Similar lanes", "Lanes that spend their time alike, and those that do not"),
];

#[derive(Default)]
pub struct FindingsPane {
    answered: Option<(Region, Result<Box<Report>, String>)>,
    /// A click leads away from the scope that the list is for. The list stays, so that the next can be visited.
    held: Option<Region>,
    /// That of the answer, in words.
    scope: String,
    page: Page,
    /// The finding that was last clicked.
    chosen: Option<usize>,
    plot: efficiency::Plot,
    gpu_gestures: Gestures,
}

/// Hidden frames do not change the analysis.
fn scope_of(sight: &Sight) -> Region {
    Region { hidden: Vec::new(), ..sight.scope() }
}

impl FindingsPane {
    pub fn receive(&mut self, request: Arc<Request>, answer: Answer) {
        let report = match answer {
            Answer::Findings(report, scope) => {
                self.scope = scope;
                Ok(report)
            }
            Answer::Failed(cause) => Err(cause),
            _ => return,
        };
        (self.answered, self.chosen) = (request.region().map(|region| (region.clone(), report)), None);
    }

    pub fn describe(&self, sight: &Sight) -> String {
        if self.held.is_some() { format!("still for {}", self.scope) } else { sight.describe_scope() }
    }

    pub fn ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let view = scope_of(desk.sight);
        self.held.take_if(|held| *held == view && desk.sight.is_settled);
        let scope = self.held.clone().unwrap_or_else(|| view.clone());
        let is_current = self.answered.as_ref().is_some_and(|(region, _)| *region == scope);
        if !desk.sight.document.is_loading {
            desk.ask(Topic::Findings, Request::Findings(scope.clone()), is_current);
        }
        egui::Frame::NONE.inner_margin(egui::Margin { left: 8, ..egui::Margin::ZERO }).show(ui, |ui| {
            ui.horizontal(|ui| self.pages_ui(ui, scope.clone(), desk));
        });
        let report = match &self.answered {
            _ if desk.sight.document.is_loading => {
                return why_empty(ui, "The analysis starts when the trace is loaded.");
            }
            None => return why_empty(ui, "Analysing…"),
            Some((_, Err(cause))) => return why_empty(ui, &format!("Not available: {cause}.")),
            Some((_, Ok(report))) => report,
        };
        fade_unless(ui, is_current);
        if self.page == Page::Efficiency {
            return self.plot.ui(ui, report, desk);
        }
        let asked = desk.actions.len();
        let room = ui.available_rect_before_wrap();
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(room.with_min_x(room.left() + 8.0)));
        match self.page {
            Page::Causes | Page::Efficiency => list::ui(ui, report, &mut self.chosen, desk),
            Page::Waiting => rankings::waiting_ui(ui, report, desk),
            Page::CriticalPath => rankings::path_ui(ui, report, desk),
            Page::GpuIdle => gpu::ui(ui, room, report, &mut self.gpu_gestures, desk),
            Page::SimilarLanes => rankings::clusters_ui(ui, report, desk),
        }
        if is_current
            && desk.actions[asked..].iter().any(|action| matches!(action, Action::Navigate(_) | Action::Visit(_)))
        {
            self.held = Some(scope);
        }
    }

    fn pages_ui(&mut self, ui: &mut Ui, scope: Region, desk: &mut Desk) {
        let report = self.answered.as_ref().and_then(|(_, report)| report.as_deref().ok());
        let has_gpus = report.is_some_and(|report| report.gpu_idle.is_some()) || self.page == Page::GpuIdle;
        let has_timeline = !desk.sight.shown.table.has_bars;
        let suits = |page| (page != Page::GpuIdle || has_gpus) && (page != Page::CriticalPath || has_timeline);
        ui.spacing_mut().item_spacing.x = 2.0;
        for (page, name, about) in PAGES.into_iter().filter(|(page, ..)| suits(*page)) {
            ui.selectable_value(&mut self.page, page, name).on_hover_text(about);
        }
        ui.spacing_mut().item_spacing.x = 8.0;
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            desk.export_button(ui, |_| Export::Table("findings", Box::new(Request::Findings(scope))));
            let about = "The figures are still those of the view in which you clicked";
            self.held.take_if(|_| ui.button("Analyse this view").on_hover_text(about).clicked());
            if let Some(headline) = report.filter(|_| self.page != Page::Efficiency).and_then(efficiency::headline) {
                ui.add(Label::new(RichText::new(headline).weak()).truncate());
            }
        });
    }
}
