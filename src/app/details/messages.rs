//! The Messages pane: the communication matrix, and a histogram of the sizes of the messages in it.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use egui::{Align, Label, Layout, Pos2, Rect, RichText, Ui, UiBuilder, Vec2};

use super::heat::Heat;
use super::matrix::{self, GUTTER};
use super::{Answered, Desk, chart, fade_unless};
use crate::app::dialogs::Export;
use crate::app::widgets::why_empty;
use crate::cli::{Cell, Table};
use crate::engine::{Request, Topic};
use crate::query::messages::{Matrix, MatrixWindow, Traffic};
use crate::render::{brief, bytes_text};
use crate::trace::{LaneTable, LaneTime};

const LEAST_CELL: f32 = 2.0;
const MOST_CELLS: usize = 256;

#[derive(Clone, Copy, Default, PartialEq)]
enum Quantity {
    #[default]
    Count,
    Bytes,
    Time,
}

#[derive(Default)]
pub struct MessagesPane {
    answered: Answered<Matrix>,
    quantity: Quantity,
    is_logarithmic: bool,
    /// Made anew when it is `None`.
    heat: Option<Heat>,
    zoom: Option<[Range<usize>; 2]>,
    drag_origin: Option<Pos2>,
}

impl Quantity {
    fn of(self, traffic: Traffic) -> f64 {
        [traffic.count.into(), traffic.bytes, traffic.time.0][self as usize] as f64
    }

    fn text_of(self, value: f64) -> String {
        match self {
            Quantity::Count => brief(value),
            Quantity::Bytes => bytes_text(value),
            Quantity::Time => LaneTime(value as u128).to_string(),
        }
    }
}

impl MessagesPane {
    pub fn receive(&mut self, request: Arc<Request>, matrix: Matrix) {
        (self.answered, self.heat) = (Some((request, matrix)), None);
    }

    fn request(&self, most_cells: usize, desk: &Desk) -> Request {
        let window = MatrixWindow { parties: self.zoom.clone().unwrap_or(MatrixWindow::WHOLE), most_cells };
        Request::Matrix { region: desk.sight.scope(), window }
    }

    pub fn ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        ui.horizontal(|ui| self.controls_ui(ui, desk));
        let room = ui.available_rect_before_wrap();
        let side = (room.height() - GUTTER[1]).min(room.width() * 0.6 - GUTTER[0]).max(LEAST_CELL);
        // A power of two, so that blocks follow the nodes and grids that programs have.
        let request = self.request((1usize << ((side / LEAST_CELL) as usize).ilog2()).min(MOST_CELLS), desk);
        let is_current = self.answered.as_ref().is_some_and(|(asked, _)| asked.region() == request.region());
        desk.ask(Topic::Detail, request, is_current);
        let Some((_, shown)) = &self.answered else { return why_empty(ui, "Counting…") };
        fade_unless(ui, is_current);
        let [rows, columns] = shown.blocks.each_ref().map(Vec::len);
        if shown.total.count == 0 {
            return why_empty(ui, "No message is sent in this scope, by its lanes or to them.");
        }
        if self.heat.is_none() {
            let mut values = vec![f64::NAN; rows * columns];
            shown
                .cells
                .iter()
                .for_each(|&([row, column], traffic)| values[row * columns + column] = self.quantity.of(traffic));
            self.heat = Heat::new(ui.ctx(), columns, &values, self.is_logarithmic);
            ui.request_repaint();
        }
        let rect = Rect::from_min_size(room.min + Vec2::from(GUTTER), Vec2::splat(side));
        self.zoom = matrix::ui(ui, rect, shown, self.heat.as_ref(), &mut self.drag_origin, desk).or(self.zoom.take());
        ui.scope_builder(UiBuilder::new().max_rect(room.with_min_x(rect.right() + 24.0)), |ui| {
            ui.add(
                Label::new(RichText::new(format!("Sizes of {}", matrix::describe(shown.total))).strong()).truncate(),
            );
            match shown.sizes.bars.is_empty() {
                true => why_empty(ui, "The trace does not record their sizes."),
                false => chart::ui(ui, "Message sizes", &shown.sizes, desk.sight.colours.accent, "message", desk),
            }
        });
    }

    fn controls_ui(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let before = (self.quantity, self.is_logarithmic);
        for (quantity, name, about) in [
            (Quantity::Count, "Count", "How many messages"),
            (Quantity::Bytes, "Bytes", "Their sizes together"),
            (Quantity::Time, "Time", "From sending to receiving, summed over them"),
        ] {
            ui.selectable_value(&mut self.quantity, quantity, name).on_hover_text(about);
        }
        ui.checkbox(&mut self.is_logarithmic, "Logarithmic")
            .on_hover_text("Colour by order of magnitude, so that light traffic shows too");
        self.heat.take_if(|_| before != (self.quantity, self.is_logarithmic));
        self.heat
            .as_ref()
            .inspect(|heat| heat.legend_ui(ui, |value| self.quantity.text_of(value), &desk.sight.colours));
        self.zoom
            .take_if(|_| ui.button("Whole matrix").on_hover_text("Zoom out to all senders and receivers").clicked());
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            desk.export_button(ui, |desk| Export::Table("messages", Box::new(self.request(usize::MAX, desk))))
        });
    }
}

/// As CSV. Each block must be one party.
pub fn write_matrix(matrix: &Matrix, table: &LaneTable, out: impl Write) -> io::Result<()> {
    let cells = |(cell, traffic): &([usize; 2], Traffic)| {
        let ends = [0, 1].map(|axis| Cell::text(matrix.blocks[axis][cell[axis]].first.label(table)));
        ends.into_iter()
            .chain([traffic.count.into(), traffic.bytes, traffic.time.0].map(|sum| Cell::count(Some(sum))))
            .collect()
    };
    Table {
        caption: None,
        columns: &["sender", "receiver", "count", "bytes", "time_ns"],
        rows: &matrix.cells,
        cells: &cells,
    }
    .write_csv(out)
}
