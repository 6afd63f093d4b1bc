//! The tabs under the canvas. Only the pane that is visible asks for anything, and so all share two topics.

mod call_tree;
mod chart;
mod cost_table;
mod counter_plots;
mod counters;
mod differences;
mod findings;
mod functions;
mod grid;
mod heat;
mod matrix;
mod messages;
mod metadata;
mod source;
mod summary;
mod tab;

use std::sync::Arc;

use egui::{Align, Button, Context, Frame, Label, Layout, Margin, Panel, RichText, Ui};

pub use cost_table::write_table;
pub use differences::Compared;
pub use messages::write_matrix;
pub use tab::Tab;

use super::action::{Action, Actions, Dialog};
use super::canvas::{Flame, Hover, time_axis};
use super::commands::hint;
use super::compare::Versus;
use super::document::Sight;
use super::widgets::fade_unless;
use crate::app::dialogs::Export;
use crate::engine::{Answer, Request, Subject, Topic};
use crate::query::tree::TreeView;

/// With less room beside the tabs, the scope and its controls get a line of their own.
const LEAST_SCOPE_WIDTH: f32 = 280.0;
const LEAST_TABLE_WIDTH: f32 = 330.0;

/// What every pane works with.
pub struct Desk<'a> {
    pub sight: &'a Sight<'a>,
    pub hover: &'a Hover,
    versus: Option<Versus<'a>>,
    pub actions: &'a mut Actions,
    canvas_is_exact: bool,
}

impl Desk<'_> {
    /// A new scope waits for the canvas. What `is_current` needs no scan, and is asked at once.
    fn ask(&mut self, topic: Topic, request: Request, is_current: bool) {
        if self.canvas_is_exact || is_current && !self.sight.document.is_loading {
            self.actions.push(Action::ask(topic, request));
        }
    }

    fn export_button(&mut self, ui: &mut Ui, export: impl FnOnce(&Desk) -> Export) {
        if ui.button("Export…").on_hover_text("Save all rows as CSV").clicked() {
            let export = export(self);
            self.actions.push(Dialog::Save(export).into());
        }
    }

    /// For what has to follow the canvas while it moves.
    fn ask_now(&mut self, topic: Topic, request: Request) {
        self.ask(topic, request, self.sight.is_settled);
    }
}

/// The last answer, and what it was to.
type Answered<T> = Option<(Arc<Request>, T)>;

/// Beside a table, with this `share` of the width at first. In a narrow window the table keeps most.
fn aside(ui: &Ui, name: &'static str, share: f32) -> Panel {
    let width = ui.available_width();
    let widest = (width - LEAST_TABLE_WIDTH).max(width * 0.3).min(width * 0.8);
    let frame = Frame::NONE.inner_margin(Margin { left: 8, ..Margin::ZERO });
    Panel::right(name).frame(frame).default_size(width * share).size_range(width * 0.15..=widest)
}

#[derive(Default)]
pub struct Details {
    pub findings: findings::FindingsPane,
    pub differences: differences::DifferencesPane,
    depth: Flame,
    summary: summary::SummaryPane,
    functions: functions::FunctionTable,
    tree: call_tree::CallTree,
    messages: messages::MessagesPane,
    counters: counters::CountersPane,
    source: source::SourcePane,
    metadata: metadata::MetadataPane,
}

impl Details {
    pub fn receive(&mut self, context: &Context, request: Arc<Request>, answer: Answer) {
        match (&*request, answer) {
            (Request::Picture(picture), answer) if picture.subject == Subject::Summary => {
                self.summary.pictures.receive(context, picture, answer)
            }
            (Request::Picture(picture), answer) => self.depth.receive(context, picture, answer),
            (Request::Table(asked), Answer::Table(table)) if asked.shape.view == TreeView::Functions => {
                self.functions.table.receive(asked, table)
            }
            (Request::Table(asked), Answer::Table(table)) => self.tree.receive(asked, table),
            (_, Answer::Chart(chart)) => self.functions.chart = Some((request, chart)),
            (_, Answer::Matrix(matrix)) => self.messages.receive(request, matrix),
            (_, Answer::Differing(entries)) => self.metadata.differing = entries,
            (_, Answer::Source(file)) => self.source.answered = Some((request, file)),
            (_, answer) => self.counters.receive(context, request, answer),
        }
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        tab: Option<Tab>,
        (sight, versus): (&Sight, Option<Versus>),
        canvas_is_exact: bool,
        hover: &Hover,
        actions: &mut Actions,
    ) {
        let desk = &mut Desk { sight, hover, versus, actions, canvas_is_exact };
        let inset = Frame::NONE.inner_margin(Margin { left: 8, ..Margin::ZERO });
        let across = ui.available_rect_before_wrap().x_range();
        ui.add_space(3.0);
        inset.show(ui, |ui| ui.horizontal_wrapped(|ui| self.tabs_ui(ui, tab, desk)));
        let Some(tab) = tab else { return };
        // A pane never pushes its panel larger, whatever is in it.
        let (rect, _) = ui.allocate_exact_size(ui.available_size(), egui::Sense::hover());
        let rect = egui::Rect::from_x_y_ranges(across, rect.y_range());
        let is_on_axis = matches!(tab, Tab::Findings | Tab::Depth | Tab::Summary | Tab::Counters);
        let room = if is_on_axis { rect } else { rect.with_min_x(rect.left() + 8.0) };
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(room).id_salt(tab.name()));
        ui.shrink_clip_rect(rect.expand(2.0));
        match tab {
            Tab::Depth => {
                let lane = sight.chosen_lane().map(|lane| sight.of_lanes(&[lane]));
                let axis = time_axis(ui, rect, sight);
                lane.inspect(|lane| self.depth.ui(ui, (rect, axis), Topic::Detail, lane, hover, desk.actions));
            }
            Tab::Findings => self.findings.ui(ui, desk),
            Tab::Differences => self.differences.ui(ui, desk),
            Tab::Summary => self.summary.ui(ui, desk),
            Tab::Functions => self.functions.ui(ui, desk),
            Tab::CallTree => self.tree.ui(ui, &mut self.source, desk),
            Tab::Messages => self.messages.ui(ui, desk),
            Tab::Counters => self.counters.ui(ui, desk),
            Tab::Source => self.source.ui(ui, desk),
            Tab::Metadata => self.metadata.ui(ui, desk),
        }
    }

    fn tabs_ui(&mut self, ui: &mut Ui, current: Option<Tab>, desk: &mut Desk) {
        let (sight, can_hide) = (desk.sight, desk.sight.document.has_lanes());
        ui.spacing_mut().item_spacing.x = 2.0;
        for tab in Tab::ALL.into_iter().filter(|tab| tab.suits(sight)) {
            let about = hint(&Action::ShowTab(Some(tab)));
            if ui.add(Button::selectable(Some(tab) == current, tab.name())).on_hover_text(about).clicked() {
                desk.actions.push(Action::ShowTab((Some(tab) != current || !can_hide).then_some(tab)));
            }
        }
        let Some(current) = current else { return };
        ui.spacing_mut().item_spacing.x = 8.0;
        let least = if current == Tab::Differences { LEAST_SCOPE_WIDTH / 2.0 } else { LEAST_SCOPE_WIDTH };
        if ui.available_size_before_wrap().x < least {
            ui.end_row();
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if can_hide && ui.button("Hide").on_hover_text(hint(&Action::ShowTab(None))).clicked() {
                desk.actions.push(Action::ShowTab(None));
            }
            let scope = match current {
                Tab::Depth => {
                    ui.checkbox(&mut self.depth.fits_all, "All depths")
                        .on_hover_text("Make the rows thin enough for the deepest stack");
                    let lane = sight.chosen_lane().map(|lane| sight.of_lanes(&[lane]));
                    let advice = if sight.crosshair().is_none() { "; click the timeline for another lane" } else { "" };
                    lane.map(|lane| lane.describe(&lane.region) + advice).unwrap_or_default()
                }
                Tab::Summary => {
                    ui.checkbox(&mut self.summary.by_group, "By group")
                        .on_hover_text("MPI, OpenMP and so on, in place of functions");
                    sight.describe(&sight.region)
                }
                Tab::Findings => self.findings.describe(sight),
                Tab::Functions => self.functions.table.describe(sight),
                Tab::CallTree => self.tree.table.describe(sight),
                Tab::Counters if self.counters.is_on_axis() => sight.describe(&sight.region),
                Tab::Messages | Tab::Counters => sight.describe_scope(),
                Tab::Source => String::new(),
                Tab::Metadata => "the whole run".to_owned(),
                Tab::Differences => "what each run has in view".to_owned(),
            };
            let scope =
                if desk.versus.is_some() && current != Tab::Differences { format!("run A: {scope}") } else { scope };
            ui.add(Label::new(RichText::new(scope).small().weak()).truncate());
        });
    }
}
