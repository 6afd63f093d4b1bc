//! The call tree in its three views, with the source of the chosen row beside it.

use std::sync::Arc;

use egui::{Align, Button, Layout, Ui};

use super::cost_table::{CostTable, Touch, place_of};
use super::source::SourcePane;
use super::{Desk, Tab, aside};
use crate::app::action::{Dialog, Edit};
use crate::app::document::Place;
use crate::app::function_menu;
use crate::app::widgets::button;
use crate::engine::{Table, TableRequest, TableRow};
use crate::query::tree::{RowId, RowKind, Shape, TreeView, Unfolding};
use crate::render::short_name;

const VIEWS: [(TreeView, &str, &str); 3] = [
    (TreeView::TopDown, "Top-down", "From the outermost frames to what they call"),
    (TreeView::Callers, "Callers", "Each function, and under it who calls it"),
    (TreeView::Flat, "Flat", "By module, file and function"),
];

/// Of the three at the right end of the controls.
const BUTTONS_WIDTH: f32 = 290.0;

/// Each view keeps its own.
#[derive(Default)]
struct Branches {
    unfolding: Unfolding,
    /// The rows that were zoomed into, one after the other.
    zooms: Vec<(RowId, Arc<str>)>,
}

pub struct CallTree {
    pub table: CostTable,
    view: usize,
    branches: [Branches; 3],
    shows_lines: bool,
    shows_source: bool,
    /// The hot path has chosen a row, whose source is to be shown once that row has come.
    is_source_stale: bool,
}

impl Default for CallTree {
    /// A tree that is all folded says nothing, so it opens on its hot path.
    fn default() -> Self {
        let mut branches: [Branches; 3] = Default::default();
        branches[0].unfolding.hot_path = Some(RowId::ROOT);
        CallTree {
            table: CostTable::default(),
            view: 0,
            branches,
            shows_lines: false,
            shows_source: false,
            is_source_stale: false,
        }
    }
}

impl Branches {
    fn zoom(&mut self, TableRow { row, .. }: &TableRow) {
        self.unfolding.rows.insert(row.id);
        self.zooms.extend((self.root() != Some(row.id)).then(|| (row.id, row.name.clone())));
    }

    fn root(&self) -> Option<RowId> {
        self.zooms.last().map(|(row, _)| *row)
    }
}

impl CallTree {
    pub fn receive(&mut self, request: &TableRequest, table: Table) {
        let unfolding = &mut self.branches[self.view].unfolding;
        if request.shape.view == VIEWS[self.view].0
            && request.shape.unfolding == *unfolding
            && unfolding.hot_path.take().is_some()
        {
            unfolding.rows.extend(&table.hot_path);
            (self.table.selected, self.table.reveal) = table.hot_end.unzip();
            self.is_source_stale = true;
        }
        self.table.receive(request, table);
    }

    fn shape(&self) -> Shape {
        let branches = &self.branches[self.view];
        Shape {
            view: VIEWS[self.view].0,
            is_lexical: self.shows_lines,
            unfolding: branches.unfolding.clone(),
            root: branches.root(),
            ..Shape::default()
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, source: &mut SourcePane, desk: &mut Desk) {
        ui.horizontal_wrapped(|ui| self.controls_ui(ui, desk));
        if let Some(note) = desk.sight.document.overview.about_paths().filter(|_| VIEWS[self.view].0 != TreeView::Flat)
        {
            ui.add(egui::Label::new(egui::RichText::new(format!("Note: {note}.")).weak()).truncate());
        }
        let hot_end =
            self.table.rows().iter().find(|row| self.is_source_stale && Some(row.row.id) == self.table.selected);
        if let Some(row) = hot_end {
            desk.actions.push(Edit::ShowSource(place_of(row)).into());
            self.is_source_stale = false;
        }
        if self.shows_source {
            aside(ui, "tree source", 0.4).show(ui, |ui| source.ui(ui, desk));
        }
        let (shape, branches) = (self.shape(), &mut self.branches[self.view]);
        let touched = self.table.ui(ui, shape, desk, |ui, row, desk| {
            if row.row.is_unfolded.is_some() {
                if button(ui, "Unfold its hot path", "For as long as one child has half of the cost") {
                    branches.unfolding.hot_path = Some(row.row.id);
                }
                if button(ui, "Zoom into it", "Show only this row and what is under it") {
                    branches.zoom(row);
                }
            }
            if row.row.call_site.is_some() && button(ui, "Show the line that calls it", "Beside the tree") {
                desk.actions
                    .push(Edit::ShowSource(Place { source: row.row.call_site.clone(), ..place_of(row) }).into());
                self.shows_source = true;
            }
            match row.row.kind {
                RowKind::Function => function_menu::ui(ui, place_of(row), desk.sight, desk.actions),
                _ => function_menu::copy_item(ui, &row.row.name),
            }
        });
        if let Some((row, Touch::Toggled)) = touched
            && !branches.unfolding.rows.remove(&row.row.id)
        {
            branches.unfolding.rows.insert(row.row.id);
        }
    }

    fn controls_ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        ui.spacing_mut().item_spacing.x = 4.0;
        for (view, (_, name, about)) in VIEWS.into_iter().enumerate() {
            if ui.selectable_value(&mut self.view, view, name).on_hover_text(about).changed() {
                (self.table.selected, self.table.reveal) = (None, Some(0));
            }
        }
        ui.separator();
        let (branches, selected) = (
            &mut self.branches[self.view],
            self.table.rows().iter().find(|row| Some(row.row.id) == self.table.selected),
        );
        if ui
            .button("Hot path")
            .on_hover_text("Unfold, from the chosen row, for as long as one child has half of the cost")
            .clicked()
        {
            branches.unfolding.hot_path = selected.map(|row| row.row.id).or(branches.root()).or(Some(RowId::ROOT));
        }
        let inner = selected.filter(|row| row.row.is_unfolded.is_some() && branches.root() != Some(row.row.id));
        if ui
            .add_enabled(inner.is_some(), Button::new("Zoom in"))
            .on_hover_text("Show only the chosen row and what is under it")
            .on_disabled_hover_text("First choose a row that has others under it")
            .clicked()
        {
            inner.into_iter().for_each(|row| branches.zoom(row));
        }
        if let Some((_, name)) = branches.zooms.last()
            && ui.button("Zoom out").on_hover_text(format!("Out of {}", short_name(name))).clicked()
        {
            branches.zooms.pop();
        }
        if ui.button("Fold all").on_hover_text("Show only the outermost rows of the whole tree").clicked() {
            (*branches, self.table.selected) = (Branches::default(), None);
        }
        if desk.sight.document.overview.has_lines
            && ui
                .checkbox(&mut self.shows_lines, "Loops and lines")
                .on_hover_text("Show the loops and statements inside each function as rows")
                .changed()
        {
            // Other rows lie between the frames now.
            self.branches = CallTree::default().branches;
        }
        if Tab::Source.suits(desk.sight) {
            ui.checkbox(&mut self.shows_source, "With source")
                .on_hover_text("Show the chosen row's source beside the tree");
        }
        let has_room = ui.available_size_before_wrap().x > BUTTONS_WIDTH;
        let mut buttons_ui = |ui: &mut Ui| {
            let (sight, unfolding) = (desk.sight, Unfolding { depth: u32::MAX, ..Unfolding::default() });
            CostTable::buttons_ui(ui, "tree", || self.table.request(Shape { unfolding, ..self.shape() }, sight), desk);
            if ui.button("Hide frames…").on_hover_text("Count some functions as part of their callers").clicked() {
                desk.actions.push(Dialog::Hide.into());
            }
        };
        if has_room {
            ui.with_layout(Layout::right_to_left(Align::Center), buttons_ui);
        } else {
            buttons_ui(ui);
        }
    }
}
