//! Draws the communication matrix: senders down, receivers across. A drag zooms into it.

use std::ops::Range;

use egui::{Pos2, Rect, Sense, Ui, vec2};

use super::Desk;
use super::heat::Heat;
use crate::app::action::Action;
use crate::app::canvas::{paint_selection, tooltip};
use crate::app::look::colour;
use crate::app::widgets::{Screen, named_area};
use crate::query::chart::Party;
use crate::query::messages::{Block, Matrix, Traffic};
use crate::render::{Align, CANVAS, Surface, bytes_text, count_of, fit_text};
use crate::trace::{LaneTable, LaneTime};

const LABEL_SIZE: f32 = 10.5;
/// Left of the matrix and above it.
pub const GUTTER: [f32; 2] = [76.0, 16.0];

pub fn describe(traffic: Traffic) -> String {
    let bytes = if traffic.bytes > 0 { format!(", {}", bytes_text(traffic.bytes as f64)) } else { String::new() };
    format!("{}{bytes}, under way for {} in all", count_of(traffic.count as usize, "message"), traffic.time)
}

fn name(block: &Block, table: &LaneTable) -> String {
    match (block.first, block.last) {
        (first, last) if first == last => first.label(table),
        (Party::Rank(first), Party::Rank(last)) => format!("Ranks {first}-{last}"),
        (first, last) => format!("{} to {}", first.label(table), last.label(table)),
    }
}

/// Gives the senders and receivers that were dragged over. The matrix has a row and a column.
pub fn ui(
    ui: &Ui,
    rect: Rect,
    matrix: &Matrix,
    heat: Option<&Heat>,
    origin: &mut Option<Pos2>,
    desk: &mut Desk,
) -> Option<[Range<usize>; 2]> {
    let ([senders, receivers], table) = (&matrix.blocks, &*desk.sight.shown.table);
    let cell = vec2(rect.width() / receivers.len() as f32, rect.height() / senders.len() as f32);
    ui.painter().rect_filled(rect, 0.0, colour(CANVAS));
    heat.inspect(|heat| heat.paint(ui, rect, rect));
    paint_labels(ui, rect, matrix, desk);

    let response = named_area(ui, rect, "Communication matrix", Sense::CLICK | Sense::DRAG);
    let cell_at = |point: Pos2| {
        let at = (point - rect.min) / cell;
        [(at.y as usize).min(senders.len() - 1), (at.x as usize).min(receivers.len() - 1)]
    };
    let rect_of =
        |[row, column]: [usize; 2]| Rect::from_min_size(rect.min + vec2(column as f32, row as f32) * cell, cell);
    if response.drag_started() {
        *origin = ui.input(|input| input.pointer.press_origin());
    }
    if let Some((from, to)) = origin.map(cell_at).zip(response.interact_pointer_pos().map(cell_at)) {
        paint_selection(ui.painter(), rect_of(from).union(rect_of(to)));
        let positions = |axis: usize| {
            let [first, last] =
                [from[axis].min(to[axis]), from[axis].max(to[axis])].map(|block| &matrix.blocks[axis][block].positions);
            first.start..last.end
        };
        return origin.take_if(|_| response.drag_stopped()).map(|_| [0, 1].map(positions));
    }
    *origin = None;
    let [row, column] = cell_at(response.hover_pos()?);
    let found =
        matrix.cells.binary_search_by_key(&[row, column], |(cell, _)| *cell).ok().map(|index| matrix.cells[index].1);
    paint_selection(ui.painter(), rect_of([row, column]).expand(1.5));
    tooltip(&response, |ui| {
        ui.strong(format!("From {} to {}", name(&senders[row], table), name(&receivers[column], table)));
        ui.label(found.map_or("No message with an end in the scope".to_owned(), describe));
        found.map(|traffic| ui.weak(format!("{} on average", LaneTime(traffic.time.0 / u128::from(traffic.count)))));
        ui.weak("Click to go to the sender; drag to zoom");
    });
    desk.actions.extend(response.clicked().then_some(Action::GoTo(senders[row].first)));
    None
}

fn paint_labels(ui: &Ui, rect: Rect, matrix: &Matrix, desk: &Desk) {
    let ([senders, receivers], table, ink) = (&matrix.blocks, &*desk.sight.shown.table, desk.sight.colours.faint_text);
    let mut screen = Screen::new(ui.painter().clone());
    screen.text([rect.left() - 6.0, rect.top() - 8.0], Align::Right, "from \\ to", LABEL_SIZE, desk.sight.colours.text);
    let height = rect.height() / senders.len() as f32;
    for (row, block) in senders.iter().enumerate().step_by(((13.0 / height).ceil() as usize).next_power_of_two()) {
        let label = fit_text(&screen, &block.first.label(table), LABEL_SIZE, GUTTER[0] - 8.0).into_owned();
        screen.text(
            [rect.left() - 6.0, rect.top() + (row as f32 * height + height / 2.0).max(5.0)],
            Align::Right,
            &label,
            LABEL_SIZE,
            ink,
        );
    }
    let short = |block: &Block| block.first.label(table).trim_start_matches("Rank ").to_owned();
    let widest = receivers.last().map_or(0.0, |last| screen.text_width(&short(last), LABEL_SIZE)).min(60.0) + 8.0;
    let width = rect.width() / receivers.len() as f32;
    let each = ((widest / width).ceil() as usize).next_power_of_two();
    for (column, block) in receivers.iter().enumerate().step_by(each) {
        let label = fit_text(&screen, &short(block), LABEL_SIZE, each as f32 * width - 4.0).into_owned();
        let inset = ((width - screen.text_width(&label, LABEL_SIZE)) / 2.0).max(0.0);
        screen.text(
            [rect.left() + column as f32 * width + inset, rect.top() - 8.0],
            Align::Left,
            &label,
            LABEL_SIZE,
            ink,
        );
    }
}
