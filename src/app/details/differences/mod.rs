//! The Differences pane: how run B differs from run A, in what each has in view.

mod compared;
mod folding;
mod runs;
mod table;

use std::sync::Arc;

use egui::{Align, ComboBox, Label, Layout, RichText, Ui};

pub use compared::Compared;

use super::cost_table::meaning;
use super::grid::Order;
use super::{Desk, fade_unless};
use crate::app::action::{Action, Dialog};
use crate::app::compare::Side;
use crate::app::dialogs::Export;
use crate::app::widgets::why_empty;
use crate::cli::compare::{RunSummary, RunsOutput, common_quantity, describe_basis, ranks_of, table_request};
use crate::engine::{Answer, Region, Request, TableRequest, TableRow, Topic};
use crate::query::compare::{ASPECTS, Basis, Comparison, Figure, Ranking};
use crate::query::findings::Efficiency;
use crate::query::tree::{Aspect, Measure, TreeView};
use crate::render::Style;
use crate::trace::Quantity;
use compared::Recipe;
use folding::Folding;
use runs::runs_ui;

const FIGURES: [Figure; 4] = [Figure::A, Figure::B, Figure::Change, Figure::Ratio];
const BY_CHANGE: Order = Order { column: Some(2), reversed: false };

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Functions,
    CallTree,
    Run,
}

#[derive(Clone)]
enum Reply {
    Rows(Arc<Vec<TableRow>>, Quantity),
    Efficiency(Option<Efficiency>),
    Failed(String),
}

#[derive(Default)]
pub struct DifferencesPane {
    page: Page,
    /// These three are `None` until the user has chosen.
    is_per_rank: Option<bool>,
    aspect: Option<Aspect>,
    order: Option<Order>,
    replies: [Option<(Arc<Request>, Reply)>; 2],
    wanted: Option<Recipe>,
    is_working: bool,
    compared: Option<Arc<Compared>>,
    folding: Folding,
    runs: Option<Arc<RunsOutput>>,
}

impl DifferencesPane {
    pub fn receive(&mut self, side: Side, request: Arc<Request>, answer: Answer) {
        let reply = match answer {
            Answer::Table(table) => Reply::Rows(Arc::new(table.rows), table.quantity),
            Answer::Findings(report, _) => Reply::Efficiency(report.efficiency),
            Answer::Failed(cause) => Reply::Failed(cause),
            _ => return,
        };
        self.replies[side as usize] = Some((request, reply));
    }

    /// The work that is due. It costs the rows, and so is not for the window's thread.
    pub fn job(&mut self) -> Option<impl FnOnce() -> Compared + use<>> {
        let recipe = self
            .wanted
            .clone()
            .filter(|own| !self.is_working && self.compared.as_ref().is_none_or(|last| last.recipe != *own))?;
        let [Some((_, Reply::Rows(a, quantity))), Some((_, Reply::Rows(b, _)))] = self.replies.clone() else {
            return None;
        };
        self.is_working = true;
        Some(move || Compared { comparison: Comparison::new([a, b], recipe.ranking), recipe, quantity })
    }

    pub fn receive_comparison(&mut self, compared: Compared) {
        if std::mem::take(&mut self.is_working) {
            self.folding.lay_out(&compared);
            self.compared = Some(Arc::new(compared));
        }
    }

    /// As CSV.
    pub fn writer(&self) -> impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()> + use<> {
        let (runs, compared) = (self.runs.clone().filter(|_| self.page == Page::Run), self.compared.clone());
        move |out| match (runs, compared) {
            (Some(runs), _) => runs.write_csv(out),
            (None, Some(own)) => own.write_csv(out),
            (None, None) => Err(std::io::Error::other("the differences are not known yet")),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let Some((b, is_exact)) = desk.versus.and_then(|versus| Some((versus.sight?, versus.is_exact))) else {
            return why_empty(ui, "Run B has nothing to show yet.");
        };
        let (sights, measure) = ([desk.sight, b], desk.sight.measures().remove(0));
        let ranks = sights.map(|sight| ranks_of(&sight.shown.table, sight.lanes()));
        let ranking = ui.horizontal(|ui| self.controls_ui(ui, ranks, &measure, desk)).inner;
        let requests = sights.map(|sight| match self.page {
            Page::Run => Request::Findings(Region { hidden: Vec::new(), ..sight.scope() }),
            page => {
                let view = if page == Page::CallTree { TreeView::TopDown } else { TreeView::Functions };
                Request::Table(TableRequest {
                    style: Some(Style { highlight: None, ..sight.style.clone() }),
                    ..table_request(sight.scope(), &measure, view)
                })
            }
        });
        let is_loading = sights.iter().any(|sight| sight.document.is_loading);
        if is_loading {
            return why_empty(ui, "The runs are compared once both are loaded.");
        }
        if desk.canvas_is_exact && is_exact {
            let asks = Side::BOTH.into_iter().zip(requests.clone());
            desk.actions.extend(asks.map(|(side, request)| side.route(Action::ask(Topic::Compared, request))));
        }
        let answered = [0, 1].map(|side| self.replies[side].clone().filter(|(asked, _)| **asked == requests[side]));
        self.wanted = None;
        match answered {
            [Some((_, Reply::Failed(cause))), _] => return why_empty(ui, &format!("Run A: {cause}.")),
            [_, Some((_, Reply::Failed(cause)))] => return why_empty(ui, &format!("Run B: {cause}.")),
            [Some((_, Reply::Efficiency(a))), Some((_, Reply::Efficiency(b)))] => {
                let summary = |side: usize| {
                    RunSummary::new(
                        &sights[side].document.overview,
                        &sights[side].shown,
                        &sights[side].scope(),
                        [a, b][side],
                    )
                };
                return runs_ui(ui, self.runs.insert(Arc::new(RunsOutput::new([0, 1].map(summary)))));
            }
            [Some((a, Reply::Rows(_, of_a))), Some((b, Reply::Rows(_, of_b)))] => match common_quantity([of_a, of_b]) {
                Ok(_) if measure == Measure::Time && !sights[1].document.overview.has_time => {
                    return why_empty(ui, "Run B has no time. Choose a metric that both have, under Metrics.");
                }
                Ok(_) => self.wanted = Some(Recipe { requests: [a, b], ranking, ranks }),
                Err(cause) => return why_empty(ui, &format!("{cause}.")),
            },
            _ => {}
        }
        match (self.compared.clone().filter(|own| own.is_tree() == (self.page == Page::CallTree)), &self.runs) {
            (_, Some(runs)) if self.page == Page::Run => {
                fade_unless(ui, false);
                runs_ui(ui, runs)
            }
            (Some(compared), _) if self.page != Page::Run => {
                fade_unless(ui, self.wanted.as_ref() == Some(&compared.recipe));
                self.table_ui(ui, &compared, sights, desk)
            }
            _ => why_empty(ui, "Comparing…"),
        }
    }

    fn controls_ui(&mut self, ui: &mut Ui, ranks: [usize; 2], measure: &Measure, desk: &mut Desk) -> Ranking {
        ui.spacing_mut().item_spacing.x = 4.0;
        for (page, name, about) in [
            (Page::Functions, "Functions", "Each function in both runs"),
            (Page::CallTree, "Call paths", "Each call path in both runs"),
            (Page::Run, "Efficiency and metadata", "Size, duration, efficiency, and the metadata that differs"),
        ] {
            if ui.selectable_value(&mut self.page, page, name).on_hover_text(about).changed() {
                (self.aspect, self.order) = (None, None);
            }
        }
        let usual = if self.page == Page::CallTree { Aspect::Inclusive } else { Aspect::Exclusive };
        let (mut aspect, is_per_rank) =
            (self.aspect.unwrap_or(usual), self.is_per_rank.unwrap_or(ranks[0] != ranks[1]));
        let basis = if is_per_rank { Basis::PerRank(ranks) } else { Basis::Total };
        if self.page != Page::Run {
            ui.separator();
            let name = |aspect| format!("{aspect:?}");
            let combo = ComboBox::from_id_salt("aspect").width(84.0).selected_text(name(aspect)).show_ui(ui, |ui| {
                ASPECTS
                    .into_iter()
                    .for_each(|own| _ = ui.selectable_value(&mut aspect, own, name(own)).on_hover_text(meaning(own)));
            });
            combo.response.accessible_name("What is compared").on_hover_text(meaning(aspect));
            self.aspect = Some(aspect);
            for (own, name, about) in [
                (false, "Total", "Summed over all lanes in view"),
                (true, "Per rank", "That, divided by each run's ranks in view"),
            ] {
                if ui.selectable_label(own == is_per_rank, name).on_hover_text(about).clicked() {
                    self.is_per_rank = Some(own);
                }
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            desk.export_button(ui, |_| Export::Differences);
            if self.page != Page::Run {
                if ui.button("Metrics…").on_hover_text("The first that is chosen is compared").clicked() {
                    desk.actions.push(Dialog::Metrics.into());
                }
                let what = if aspect == Aspect::Calls { "Calls" } else { measure.name() };
                ui.add_space(6.0);
                ui.add(Label::new(RichText::new(format!("{what} {}", describe_basis(basis, ranks))).weak()).truncate());
            }
        });
        let Order { column, reversed } = self.order.unwrap_or(BY_CHANGE);
        Ranking { aspect, basis, figure: column.map_or(Figure::Name, |column| FIGURES[column]), reversed }
    }
}
