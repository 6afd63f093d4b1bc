//! What the function table and the call tree share: columns of costs, sorting, paging, and their export.

use std::io::{self, Write};
use std::ops::Range;

use egui::{Rect, Response, Ui, pos2};

use super::grid::{Grid, Heading, Order};
use super::{Desk, fade_unless};
use crate::app::action::{Dialog, Edit};
use crate::app::dialogs::Export;
use crate::app::document::{Place, Sight};
use crate::app::look::colour;
use crate::app::widgets::{
    ROW_HEIGHT, SWATCH, Screen, fold_handle, list_row, offer_name, pages_around, paint_swatch, why_empty,
};
use crate::cli::{self, Cell};
use crate::engine::{Request, Table, TableRequest, TableRow, Topic, describe_metric_scope};
use crate::query::tree::{Aspect, Column, Measure, RowId, RowKind, Shape, Sort, TreeView, Value};
use crate::render::{Align, Surface, value_text};
use crate::trace::{LaneTime, Profile, Quantity};

const DIGIT_WIDTH: f32 = 6.8;
const INDENT: f32 = 12.0;
/// How the names of metrics that are times end.
const TIME_UNITS: [(&str, f64); 4] = [("(sec)", 1e9), ("(s)", 1e9), ("(usec)", 1e3), ("(us)", 1e3)];

#[derive(Default)]
pub struct CostTable {
    answered: Option<(TableRequest, Table)>,
    /// `None` until the user has chosen.
    sort: Option<Sort>,
    visible: Range<usize>,
    pub selected: Option<RowId>,
    pub reveal: Option<usize>,
}

/// What the user did with a row.
pub enum Touch {
    Chose,
    Toggled,
}

pub fn meaning(aspect: Aspect) -> &'static str {
    match aspect {
        Aspect::Inclusive => "With all that it calls. Recursion counts once",
        Aspect::Exclusive => "Without what it calls",
        Aspect::InclusiveShare | Aspect::ExclusiveShare => "Of the value for all functions together",
        Aspect::Calls => "Those that begin in the scope",
        Aspect::Samples => "Those in which it is the innermost frame",
        Aspect::Min => "The least exclusive value of any lane, counting those that never run it",
        Aspect::Mean => "The exclusive value per lane",
        Aspect::Max => "The greatest exclusive value of any lane",
        Aspect::Deviation => "The standard deviation of the exclusive value over the lanes",
    }
}

fn heading(column: &Column, quantity: Quantity, is_grouped: bool) -> Heading {
    let (title, width) = match column.aspect {
        Aspect::Inclusive => ("Inclusive", 70.0),
        Aspect::Exclusive => ("Exclusive", 70.0),
        Aspect::InclusiveShare | Aspect::ExclusiveShare => ("%", 54.0),
        Aspect::Calls => ("Calls", 66.0),
        Aspect::Samples => ("Samples", 66.0),
        Aspect::Min => ("Min", 58.0),
        Aspect::Mean => ("Mean", 58.0),
        Aspect::Max => ("Max", 58.0),
        Aspect::Deviation => ("Std dev", 60.0),
    };
    let about = match column.aspect {
        Aspect::InclusiveShare | Aspect::ExclusiveShare if column.measure == Measure::Time && !quantity.is_weight() => {
            "Of the time of all lanes in the scope"
        }
        aspect => meaning(aspect),
    };
    let measure =
        if column.measure == Measure::Time && quantity.is_weight() { quantity.name() } else { column.measure.name() };
    Heading { group: is_grouped.then(|| measure.to_owned()), title, about, width }
}

fn columns(view: TreeView, sight: &Sight) -> Vec<Column> {
    use Aspect::*;
    let (is_profile, measures) = (sight.shown.table.has_bars, sight.measures());
    let count = if sight.document.overview.has_calls || is_profile { Calls } else { Samples };
    let counted = measures.first().filter(|_| is_profile).cloned().unwrap_or(Measure::Time);
    let of_measure = |measure: Measure| {
        let amounts = match view {
            TreeView::Functions => [Exclusive, ExclusiveShare, Inclusive, InclusiveShare],
            TreeView::Flat if is_profile => [Exclusive, ExclusiveShare, Inclusive, InclusiveShare],
            _ => [Inclusive, InclusiveShare, Exclusive, ExclusiveShare],
        };
        let has_spread = view == TreeView::Functions && !matches!(measure, Measure::Derived(_));
        let aspects = amounts
            .into_iter()
            .chain((measure == counted).then_some(count))
            .chain(Aspect::SPREAD.into_iter().filter(move |_| has_spread));
        aspects.map(move |aspect| Column { measure: measure.clone(), aspect })
    };
    measures.into_iter().flat_map(of_measure).collect()
}

pub fn text_of(value: &Value, measure: &Measure, is_profile: bool) -> String {
    let nanos_per_unit = match measure {
        Measure::Metric(name) if is_profile && Profile::is_time(name) => Some(&Profile::NANOS_PER_UNIT),
        Measure::Metric(name) => TIME_UNITS.iter().find(|(end, _)| name.ends_with(end)).map(|(_, nanos)| nanos),
        _ => None,
    };
    match *value {
        Value::Number(number) if let Some(nanos) = nanos_per_unit => {
            LaneTime((number * nanos).round() as u128).to_string()
        }
        other => value_text(other),
    }
}

impl CostTable {
    pub fn receive(&mut self, request: &TableRequest, table: Table) {
        self.answered = Some((request.clone(), table));
    }

    pub fn describe(&self, sight: &Sight) -> String {
        let metric_scope = self.answered.as_ref().and_then(|(_, table)| table.metric_scope);
        let metric_scope = metric_scope.filter(|_| !sight.shown.table.has_bars);
        metric_scope.map_or_else(|| sight.describe_scope(), describe_metric_scope)
    }

    pub fn is_of_whole_run(&self) -> bool {
        self.answered.as_ref().is_some_and(|(_, table)| table.metric_scope.is_some())
    }

    /// Of those that have come.
    pub fn rows(&self) -> &[TableRow] {
        self.answered.as_ref().map_or(&[], |(_, table)| &table.rows)
    }

    /// The measure that it is sorted by.
    pub fn leading_measure(&self) -> Option<&Measure> {
        let (request, _) = self.answered.as_ref()?;
        request.shape.sort.column.as_ref().or(request.columns.first()).map(|column| &column.measure)
    }

    pub fn request(&self, shape: Shape, sight: &Sight) -> TableRequest {
        let columns = columns(shape.view, sight);
        let chosen =
            self.sort.clone().filter(|sort| sort.column.as_ref().is_none_or(|column| columns.contains(column)));
        let sort = chosen.unwrap_or_else(|| Sort { column: columns.first().cloned(), reversed: false });
        TableRequest {
            region: sight.scope(),
            style: Some(sight.style.clone()),
            columns,
            shape: Shape { sort, ..shape },
            rows: pages_around(&self.visible),
        }
    }

    /// The two buttons that every such table has.
    pub fn buttons_ui(ui: &mut Ui, word: &'static str, whole: impl FnOnce() -> TableRequest, desk: &mut Desk) {
        desk.export_button(ui, |_| {
            Export::Table(word, Box::new(Request::Table(TableRequest { style: None, rows: 0..usize::MAX, ..whole() })))
        });
        let count = desk.sight.document.overview.metrics.len();
        let name = if count > 0 { format!("Metrics ({count})…") } else { "Metrics…".to_owned() };
        if ui.button(name).on_hover_text("Choose the columns, or derive one by a formula").clicked() {
            desk.actions.push(Dialog::Metrics.into());
        }
    }

    /// `menu` fills a row's menu.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        shape: Shape,
        desk: &mut Desk,
        mut menu: impl FnMut(&mut Ui, &TableRow, &mut Desk),
    ) -> Option<(TableRow, Touch)> {
        let (wanted, mut touched) = (self.request(shape, desk.sight), None);
        let shown = self.answered.as_ref().filter(|(request, _)| request.shape.view == wanted.shape.view);
        let is_current =
            shown.is_some_and(|(request, _)| request.region == wanted.region && request.columns == wanted.columns);
        desk.ask(Topic::Detail, Request::Table(wanted), is_current);
        let Some((request, table)) = shown else {
            why_empty(ui, "Counting…");
            return None;
        };
        if table.count == 0 {
            let why = match &request.shape {
                Shape { root: Some(_), .. } => "The row that was zoomed into is hidden or not in the scope. Zoom out.",
                Shape { name_part, .. } if name_part.trim().is_empty() => "Nothing of this is in the scope.",
                _ => "No function in the scope has that in its name.",
            };
            why_empty(ui, why);
            return None;
        }
        let is_grouped =
            table.quantity == Quantity::Events || request.columns.iter().any(|column| column.measure != Measure::Time);
        let is_profile = desk.sight.shown.table.has_bars;
        let fitted = |(index, column): (usize, &Column)| {
            let values = table.rows.iter().filter_map(|row| row.row.values.get(index));
            let greatest = values.max_by(|a, b| a.size().total_cmp(&b.size()));
            let (usual, length) = (
                heading(column, table.quantity, is_grouped),
                greatest.map_or(0, |value| text_of(value, &column.measure, is_profile).len()),
            );
            Heading { width: usual.width.max(DIGIT_WIDTH * (length + 1) as f32), ..usual }
        };
        let headings: Vec<Heading> = request.columns.iter().enumerate().map(fitted).collect();
        let sorted = request.columns.iter().position(|column| Some(column) == request.shape.sort.column.as_ref());
        let order = Order { column: sorted, reversed: request.shape.sort.reversed };
        let (reveal, colours) = (self.reveal.take(), &desk.sight.colours);
        let grid = Grid { name_title: "Name", headings: &headings, order, rows: table.count, reveal, colours };
        let at = |position: usize| table.rows.get(position.checked_sub(table.first)?);
        // Deep in a tree, the indentation that all visible rows share would leave no room for their names.
        let least_depth = self.visible.clone().filter_map(at).map(|row| row.row.depth).min().unwrap_or(0);
        let is_tree = request.shape.view != TreeView::Functions;
        let shown = ui.scope(|ui| {
            fade_unless(ui, is_current);
            grid.show(ui, |ui, screen, position| {
                let Some(row) = at(position) else { return ui.add_space(ROW_HEIGHT) };
                let depth = is_tree.then(|| row.row.depth.saturating_sub(least_depth.saturating_sub(1)));
                let cells = row.row.values.iter().zip(&request.columns);
                let texts = Vec::from_iter(cells.map(|(value, column)| text_of(value, &column.measure, is_profile)));
                let (response, touch) =
                    row_ui(ui, screen, &grid, (row, &texts), depth, self.selected == Some(row.row.id));
                response.context_menu(|ui| menu(ui, row, desk));
                touched = touch.map(|touch| (row.clone(), touch)).or(touched.take());
            })
        });
        if shown.inner.order != order {
            let Order { column, reversed } = shown.inner.order;
            self.sort = Some(Sort { column: column.map(|column| request.columns[column].clone()), reversed });
            self.reveal = Some(0);
        }
        if std::mem::replace(&mut self.visible, shown.inner.visible) != self.visible {
            ui.request_repaint();
        }
        if let Some((row, Touch::Chose)) = &touched {
            self.selected = Some(row.row.id);
            desk.actions.push(Edit::ShowSource(place_of(row)).into());
        }
        touched
    }
}

pub fn place_of(TableRow { row, .. }: &TableRow) -> Place {
    Place { name: row.name.clone(), source: row.source.clone().or(row.call_site.clone()) }
}

/// `depth` is `None` outside a tree.
fn row_ui(
    ui: &mut Ui,
    screen: &mut Screen,
    grid: &Grid,
    (entry, texts): (&TableRow, &[String]),
    depth: Option<u32>,
    is_selected: bool,
) -> (Response, Option<Touch>) {
    let (row, colours) = (&entry.row, grid.colours);
    let response = list_row(ui, &format!("{} | {}", row.name, texts.join(" | ")), is_selected);
    let ((name, cells), y) = (grid.cells(ui, response.rect), response.rect.center().y);
    for ((cell, text), value) in cells.zip(texts).zip(&row.values) {
        if let Value::Share(share) = value {
            grid.paint_share(ui, cell, *share);
        }
        grid.paint_number(screen, cell, text, value.size() == 0.0);
    }
    let mut left =
        name.left() + 4.0 + depth.map_or(0.0, |depth| (depth as f32 * INDENT).min(name.width() - 130.0) + 14.0);
    let mut touch =
        if response.double_clicked() { Some(Touch::Toggled) } else { response.clicked().then_some(Touch::Chose) };
    if row.is_unfolded.is_some_and(|own| fold_handle(ui, response.id, pos2(left - 9.0, y), &row.name, own)) {
        touch = Some(Touch::Toggled);
    }
    if row.kind == RowKind::Function {
        paint_swatch(ui, pos2(left + SWATCH / 2.0, y), entry.colour);
        left += SWATCH + 6.0;
    }
    if entry.is_highlighted {
        let marker = Rect::from_x_y_ranges(left - 3.0..=name.right(), y - 8.0..=y + 8.0);
        ui.painter().rect_filled(marker, 3.0, colour(colours.accent).gamma_multiply(0.22));
    }
    let site = row.call_site.as_ref().map(|site| format!("line {}", site.line)).unwrap_or_default();
    screen.text([name.right() - 2.0, y], Align::Right, &site, 11.0, colours.faint_text);
    let right = name.right() - 4.0 - screen.text_width(&site, 11.0);
    match row.kind {
        RowKind::Function => screen.name(&row.name, left, right, y, colours.text),
        RowKind::Module | RowKind::File => {
            screen.name(row.name.rsplit('/').next().unwrap_or_default(), left, right, y, colours.text)
        }
        RowKind::Loop | RowKind::Line => screen.name(&row.name, left, right, y, colours.faint_text),
    }
    let called = row.call_site.as_ref().map(|site| format!(", called at {site}")).unwrap_or_default();
    offer_name(
        &response,
        &row.name,
        &format!("{}{called}", entry.group.as_deref().unwrap_or_default()),
        row.source.as_ref(),
    );
    (response, touch)
}

/// As CSV. Times are in nanoseconds, and shares from 0 to 1.
pub fn write_table(request: &TableRequest, table: &Table, out: impl Write) -> io::Result<()> {
    let name = |column: &Column| {
        if column.measure == Measure::Time {
            column.key(table.quantity)
        } else {
            format!("{} {}", column.measure.name(), column.key(table.quantity))
        }
    };
    let names: Vec<String> = request.columns.iter().map(name).collect();
    let columns: Vec<&str> = ["function", "group", "depth"]
        .into_iter()
        .chain(names.iter().map(String::as_str))
        .chain(cli::PLACE_COLUMNS)
        .collect();
    let cells = |TableRow { row, group, .. }: &TableRow| {
        let about =
            [Cell::text(&row.name), group.as_ref().map_or(Cell::Missing, Cell::text), Cell::count(Some(row.depth))];
        about.into_iter().chain(row.values.iter().copied().map(Cell::from)).chain(cli::place_cells(row)).collect()
    };
    cli::Table { caption: None, columns: &columns, rows: &table.rows, cells: &cells }.write_csv(out)
}
