//! The table of what each function loses. It is also the legend of their plot.

use egui::{Rect, ScrollArea, Sense, Ui, vec2};

use crate::app::look::colour;
use crate::app::widgets::{ROW_HEIGHT, Screen, TEXT_SIZE, list_row, offer_name};
use crate::library::scaling::{FunctionCurve, MOST_CURVES, Scaling};
use crate::render::plot::{Pen, Unit};
use crate::render::{Align, Surface, Theme, percent, short_name};

const PLOTTED_AT_FIRST: usize = 5;
const COLUMN_WIDTH: f32 = 72.0;
const LEAST_NAME_WIDTH: f32 = 150.0;

/// The names of the plotted functions, by colour. `None` until the user chooses.
#[derive(Default)]
pub struct Chosen(Option<[Option<String>; MOST_CURVES]>);

impl Chosen {
    pub fn curves<'a>(&self, scaling: &'a Scaling) -> Vec<(usize, &'a FunctionCurve)> {
        let Some(names) = &self.0 else {
            return scaling
                .notable(PLOTTED_AT_FIRST)
                .into_iter()
                .map(|at| &scaling.functions[at])
                .enumerate()
                .collect();
        };
        let colour = |function: &FunctionCurve| names.iter().position(|name| name.as_ref() == Some(&function.name));
        scaling.functions.iter().filter_map(|function| Some((colour(function)?, function))).collect()
    }

    /// The others keep their colours. If all are taken, the last gives way.
    fn toggle(&mut self, name: &str, plotted: &[(usize, &FunctionCurve)]) {
        let mut names: [Option<String>; MOST_CURVES] = Default::default();
        plotted.iter().for_each(|&(colour, function)| names[colour] = Some(function.name.clone()));
        match names.iter().position(|own| own.as_deref() == Some(name)) {
            Some(colour) => names[colour] = None,
            None => names[names.iter().position(Option::is_none).unwrap_or(MOST_CURVES - 1)] = Some(name.to_owned()),
        }
        self.0 = Some(names);
    }
}

fn cells(scaling: &Scaling, function: &FunctionCurve) -> [String; 5] {
    let (first, last, share) = (function.curve.first(), function.curve.last(), scaling.lost_share(&function.curve));
    let time = |nanos: f64| if nanos.abs() < 0.5 { "–".to_owned() } else { Unit::Nanos.text(nanos) };
    let efficiency = last.efficiency.map_or("–".to_owned(), |efficiency| Unit::Share.text(efficiency));
    let share = if share > 0.0 { percent(share) } else { String::new() };
    [time(first.nanos), time(last.nanos), efficiency, time(last.lost_nanos()), share]
}

pub fn ui(ui: &mut Ui, scaling: &Scaling, chosen: &mut Chosen, theme: Theme) {
    let (colours, plotted, [first, last]) = (theme.colours(), chosen.curves(scaling), scaling.ends());
    let headings = [
        (first.as_str(), "Its time in the smallest run"),
        (last.as_str(), "Its time in the largest run"),
        ("Efficiency", "Its ideal time in the largest run, over its real time"),
        ("Lost", "Its real time in the largest run, less its ideal time"),
        ("Of the run", "What it loses, as a part of the largest run's length"),
    ];
    let fitting = (((ui.available_width() - LEAST_NAME_WIDTH) / COLUMN_WIDTH) as usize).clamp(1, headings.len());
    let cell = |row: Rect, column: usize| {
        let right = row.right() - 12.0 - (headings.len() - 1 - column) as f32 * COLUMN_WIDTH;
        Rect::from_x_y_ranges(right - COLUMN_WIDTH + 8.0..=right, row.y_range())
    };
    let columns = headings.len() - fitting..headings.len();
    ui.spacing_mut().item_spacing.y = 0.0;
    let (header, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    for column in columns.clone() {
        let ((title, about), cell) = (headings[column], cell(header, column));
        Screen::new(ui.painter().clone()).text(
            cell.right_center().into(),
            Align::Right,
            title,
            11.5,
            colours.faint_text,
        );
        ui.interact(cell, ui.scope_id().with(column), Sense::hover()).on_hover_text(about);
    }
    let scroll = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
    scroll.show_rows(ui, ROW_HEIGHT, scaling.functions.len(), |ui, visible| {
        let mut screen = Screen::new(ui.painter().clone());
        for function in &scaling.functions[visible] {
            let (texts, pen) = (cells(scaling, function), plotted.iter().find(|(_, own)| own.name == function.name));
            let state = if pen.is_some() { ", plotted" } else { "" };
            let row = list_row(ui, &format!("{} loses {}{state}", short_name(&function.name), texts[3]), false);
            let (rect, y) = (row.rect, row.rect.center().y);
            pen.into_iter()
                .for_each(|&(own, _)| Pen::Numbered(own).draw_sample(&mut screen, [rect.left() + 4.0, y], theme));
            screen.name(&function.name, rect.left() + 32.0, cell(rect, columns.start).left(), y, colours.text);
            let room = cell(rect, headings.len() - 1).expand2(vec2(3.0, -2.5));
            let bar = room
                .with_max_x(room.left() + room.width() * scaling.lost_share(&function.curve).clamp(0.0, 1.0) as f32);
            ui.painter().rect_filled(bar, 1.0, colour(colours.accent).gamma_multiply(0.25));
            for column in columns.clone() {
                screen.text(
                    cell(rect, column).right_center().into(),
                    Align::Right,
                    &texts[column],
                    TEXT_SIZE,
                    colours.text,
                );
            }
            offer_name(&row, &function.name, function.group.as_deref().unwrap_or_default(), None);
            if row.clicked() {
                chosen.toggle(&function.name, &plotted);
            }
        }
    });
}
