//! The Differences pane: how run B differs from run A, in what each has in view.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{Align, ComboBox, Label, Layout, Rect, RichText, ScrollArea, Ui, WidgetInfo, pos2, vec2};

use super::cost_table::{paint_handle, text_of};
use super::grid::{Grid, Heading, Order};
use super::{Desk, fade_unless};
use crate::app::action::{Action, Edit};
use crate::app::compare::Side;
use crate::app::document::Sight;
use crate::app::look::colour;
use crate::app::save_dialog::Export;
use crate::app::widgets::{ROW_HEIGHT, SWATCH, Screen, list_row, offer_name, paint_swatch, why_empty};
use crate::cli::compare::{
    CostsOutput, RunSummary, RunsOutput, change_text, common_quantity, describe_basis, ranks_of, ratio_text,
    table_request,
};
use crate::engine::{Answer, Request, TableRequest, TableRow, Topic};
use crate::query::compare::{Basis, Comparison, Figure, Ranking};
use crate::query::findings::Efficiency;
use crate::query::tree::{Aspect, Measure, TreeView};
use crate::render::{Highlight, Rgb};
use crate::trace::Quantity;

const MORE: Rgb = Rgb([0xe0, 0x4e, 0x4a]);
const LESS: Rgb = Rgb([0x48, 0xa0, 0xe0]);
const INDENT: f32 = 12.0;
const FIGURES: [Figure; 4] = [Figure::A, Figure::B, Figure::Change, Figure::Ratio];
/// The tree opens on the path that keeps this part of the change.
const HOT_SHARE: f64 = 0.5;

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

/// What a comparison is made from.
#[derive(Clone, PartialEq)]
pub struct Recipe {
    requests: [Arc<Request>; 2],
    ranking: Ranking,
    ranks: [usize; 2],
}

pub struct Compared {
    recipe: Recipe,
    comparison: Comparison<TableRow>,
    quantity: Quantity,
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
    /// By the names on their paths, which stay when the rows change. `None` until the user has folded one.
    unfolded: Option<BTreeSet<Vec<Arc<str>>>>,
    /// In the tree: the positions of the rows that are not folded away, each with its path.
    visible: Vec<(usize, Vec<Arc<str>>)>,
    runs: Option<Arc<RunsOutput>>,
}

impl Compared {
    fn measure(&self) -> &Measure {
        if let Request::Table(request) = &*self.recipe.requests[0] {
            &request.columns[0].measure
        } else {
            &Measure::Time
        }
    }

    fn is_tree(&self) -> bool {
        matches!(&*self.recipe.requests[0], Request::Table(request) if request.shape.view == TreeView::TopDown)
    }

    fn change(&self, position: usize) -> f64 {
        let Ranking { aspect, basis, .. } = self.recipe.ranking;
        self.comparison.pair(&self.comparison.differences[position], aspect).on(basis).change().unwrap_or(0.0)
    }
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
            self.compared = Some(Arc::new(compared));
            self.unfold();
        }
    }

    /// As CSV.
    pub fn writer(&self) -> impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()> + use<> {
        let (runs, compared) = (self.runs.clone().filter(|_| self.page == Page::Run), self.compared.clone());
        move |out| match (runs, compared) {
            (Some(runs), _) => runs.write_csv(out),
            (None, Some(own)) => {
                let (comparison, measure, quantity, is_tree) =
                    (&own.comparison, own.measure(), own.quantity, own.is_tree());
                CostsOutput {
                    comparison,
                    measure,
                    quantity,
                    aspect: own.recipe.ranking.aspect,
                    ranks: own.recipe.ranks,
                    is_tree,
                }
                .write_csv(out)
            }
            (None, None) => Err(std::io::Error::other("the differences are not known yet")),
        }
    }

    fn unfold(&mut self) {
        self.visible.clear();
        let Some(compared) = self.compared.as_ref().filter(|own| own.is_tree()) else { return };
        let (all, mut next, mut path) = (&compared.comparison.differences, 0, Vec::new());
        let mut least =
            (0..all.len()).filter(|&own| all[own].depth == 0).map(|own| compared.change(own).abs()).fold(0.0, f64::max);
        least *= HOT_SHARE * HOT_SHARE;
        while let Some(difference) = all.get(next) {
            path.truncate(difference.depth as usize);
            path.push(compared.comparison.name(difference).into());
            self.visible.push((next, path.clone()));
            let is_hot = || difference.depth < 40 && (difference.depth == 0 || compared.change(next).abs() > least);
            next = if self.unfolded.as_ref().map_or_else(is_hot, |own| own.contains(&path)) {
                next + 1
            } else {
                difference.end
            };
        }
    }

    fn is_unfolded(&self, row: usize) -> bool {
        self.visible.get(row + 1).is_some_and(|(_, path)| path.len() > self.visible[row].1.len())
    }

    fn toggle(&mut self, row: usize) {
        let open = (0..self.visible.len())
            .filter(|&own| self.is_unfolded(own))
            .map(|own| self.visible[own].1.clone())
            .collect();
        let (unfolded, path) = (self.unfolded.get_or_insert(open), &self.visible[row].1);
        if !unfolded.remove(path) {
            unfolded.insert(path.clone());
        }
        self.unfold();
    }

    pub fn ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let Some((b, is_exact)) = desk.versus.and_then(|versus| Some((versus.sight?, versus.is_exact))) else {
            return why_empty(ui, "Run B has nothing to show yet.");
        };
        let (sights, measure) = ([desk.sight, b], desk.sight.measures().remove(0));
        let ranks = sights.map(|sight| ranks_of(&sight.shown.table, sight.lanes()));
        let ranking = ui.horizontal(|ui| self.controls_ui(ui, ranks, &measure, desk)).inner;
        let requests = sights.map(|sight| match self.page {
            Page::Run => Request::Findings(crate::engine::Region { hidden: Vec::new(), ..sight.scope() }),
            page => {
                let view = if page == Page::CallTree { TreeView::TopDown } else { TreeView::Functions };
                Request::Table(TableRequest {
                    style: Some(crate::render::Style { highlight: None, ..sight.style.clone() }),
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
                crate::query::compare::ASPECTS
                    .into_iter()
                    .for_each(|own| _ = ui.selectable_value(&mut aspect, own, name(own)));
            });
            combo.response.widget_info(|| WidgetInfo::labeled(egui::Role::ComboBox, true, "What is compared"));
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
                    desk.actions.push(crate::app::action::Dialog::Metrics.into());
                }
                let what = if aspect == Aspect::Calls { "Calls" } else { measure.name() };
                ui.add_space(6.0);
                ui.add(Label::new(RichText::new(format!("{what} {}", describe_basis(basis, ranks))).weak()).truncate());
            }
        });
        let (column, reversed) = self.order.unwrap_or((Some(2), false));
        Ranking { aspect, basis, figure: column.map_or(Figure::Name, |column| FIGURES[column]), reversed }
    }

    fn table_ui(&mut self, ui: &mut Ui, compared: &Compared, sights: [&Sight; 2], desk: &mut Desk) {
        let (comparison, Ranking { aspect, basis, .. }, is_tree) =
            (&compared.comparison, compared.recipe.ranking, compared.is_tree());
        if comparison.differences.is_empty() {
            return why_empty(ui, "Nothing happens in what is in view.");
        }
        let headings = [
            ("A", "In the first run", 84.0),
            ("B", "In the second run", 84.0),
            ("Change", "B less A. It sorts by its size", 84.0),
            ("%", "The change as a part of A", 70.0),
            ("", "The change, beside the largest in sight: red where B has more", 190.0),
        ];
        let headings = headings.map(|(title, about, width)| Heading { group: None, title, about, width });
        let (order, rows) = (
            self.order.unwrap_or((Some(2), false)),
            if is_tree { self.visible.len() } else { comparison.differences.len() },
        );
        let grid =
            Grid { name_title: "Name", headings: &headings, order, rows, reveal: None, colours: &sights[0].colours };
        let position_of = |row: usize| if is_tree { self.visible[row].0 } else { row };
        let largest =
            (0..rows.min(500)).map(|row| compared.change(position_of(row)).abs()).fold(f64::MIN_POSITIVE, f64::max);
        let measure = if aspect == Aspect::Calls { &Measure::Time } else { compared.measure() };
        let (text, mut toggled) = (|value| text_of(&value, measure, sights[0].shown.table.has_bars), None);
        let shown = grid.show(ui, |ui, screen: &mut Screen, row| {
            let (position, difference) = (position_of(row), &comparison.differences[position_of(row)]);
            let (pair, name) = (comparison.pair(difference, aspect).on(basis), comparison.name(difference));
            let texts = [text(pair.0[0]), text(pair.0[1]), change_text(pair, text), ratio_text(pair)];
            let is_lit = matches!(&sights[0].style.highlight, Some(Highlight::Item(label)) if label == name);
            let response = list_row(ui, &format!("{name} | {}", texts.join(" | ")), is_lit);
            let ((room, cells), y) = (grid.cells(ui, response.rect), response.rect.center().y);
            for (cell, text) in cells.zip(texts.iter().map(Some).chain([None])) {
                match text {
                    Some(text) => grid.paint_number(screen, cell, text, pair.change() == Some(0.0)),
                    None => paint_change(ui, cell, compared.change(position) / largest, grid.colours.line),
                }
            }
            let mut left = room.left() + 4.0;
            if is_tree {
                left += (difference.depth as f32 * INDENT).min(room.width() - 130.0) + 14.0;
                let has_children = difference.end > position + 1;
                let is_toggled = has_children
                    && paint_handle(ui, &response, pos2(left - 9.0, y), (name, self.is_unfolded(row)), grid.colours);
                toggled = toggled.or((is_toggled || has_children && response.double_clicked()).then_some(row));
            }
            let [a, b] = comparison.rows(difference);
            paint_swatch(ui, pos2(left + SWATCH / 2.0, y), a.or(b).and_then(|own| own.colour));
            screen.name(name, left + SWATCH + 6.0, room.right() - 4.0, y, grid.colours.text);
            let about = match (a, b) {
                (Some(a), Some(b)) if a.row.name != b.row.name => format!("In B it is {}. ", b.row.name),
                (Some(_), Some(_)) => String::new(),
                _ => format!("Only in {}. ", if a.is_some() { "A" } else { "B" }),
            };
            offer_name(&response, name, &format!("{about}Click to highlight it"), None);
            if response.clicked() {
                desk.actions.push(Edit::Highlight((!is_lit).then(|| Highlight::Item(name.to_owned()))).into());
            }
        });
        if shown.order != order {
            self.order =
                Some((shown.order.0.map(|column| if column < FIGURES.len() { column } else { 2 }), shown.order.1));
        }
        toggled.into_iter().for_each(|row| self.toggle(row));
    }
}

/// `part` is from -1 to 1.
fn paint_change(ui: &Ui, cell: Rect, part: f64, line: Rgb) {
    let room = cell.shrink2(vec2(10.0, 4.0));
    let (middle, length) = (room.center().x, part.clamp(-1.0, 1.0) as f32 * room.width() / 2.0);
    let bar = Rect::from_two_pos(pos2(middle, room.top()), pos2(middle + length, room.bottom()));
    ui.painter().rect_filled(bar, 0.0, colour(if part > 0.0 { MORE } else { LESS }));
    ui.painter().vline(middle, cell.y_range(), (1.0, colour(line)));
}

fn runs_ui(ui: &mut Ui, runs: &RunsOutput) {
    let (rows, width) = (runs.rows(true), ui.available_width() - 12.0);
    let widths = [0.26, 0.28, 0.28, 0.18].map(|part| part * width - ui.spacing().item_spacing.x);
    let row_ui = |ui: &mut Ui, texts: [RichText; 4]| {
        ui.horizontal(|ui| {
            for (text, width) in texts.into_iter().zip(widths) {
                ui.allocate_ui_with_layout(vec2(width, ROW_HEIGHT), Layout::left_to_right(Align::Center), |ui| {
                    ui.set_min_width(width);
                    ui.add(Label::new(text).truncate().selectable(true));
                });
            }
        });
    };
    (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (0.0, ROW_HEIGHT);
    row_ui(ui, ["", "A", "B", "Change"].map(|title| RichText::new(title).small().weak()));
    let list = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
    list.show_rows(ui, ROW_HEIGHT, rows.len(), |ui, visible| {
        for position in visible {
            let [name, a, b, change] = rows[position].each_ref().map(|cell| RichText::new(cell.readable()));
            row_ui(ui, [if position < runs.figure_count() { name.strong() } else { name.weak() }, a, b, change]);
        }
    });
}
