//! A figure of several plots, in rows.

use super::plot::{Pen, Plot};
use super::{Align, Area, Surface, Theme, fit_ends, fit_text};

const MARGIN: f32 = 20.0;
const TITLE_HEIGHT: f32 = 36.0;
const HEADING_HEIGHT: f32 = 30.0;
const KEY_HEIGHT: f32 = 21.0;
const KEY_WIDTH: f32 = 280.0;
const GAP: f32 = 26.0;
const TEXT_SIZE: f32 = 12.5;
/// In points. A figure with more pixels gets larger text.
const USUAL_SIZE: [f32; 2] = [1280.0, 720.0];
pub const LEAST_SIZE: [usize; 2] = [720, 540];

#[derive(Clone, Debug, PartialEq)]
pub struct Poster {
    pub title: String,
    pub about: String,
    pub rows: Vec<PosterRow>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PosterRow {
    pub title: String,
    pub about: String,
    pub plots: Vec<Plot>,
    /// The legend under them.
    pub keys: Vec<Key>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub pen: Pen,
    pub name: String,
    pub note: String,
}

impl Poster {
    pub(super) fn pixels_per_point([width, height]: [usize; 2]) -> f32 {
        (width as f32 / USUAL_SIZE[0]).min(height as f32 / USUAL_SIZE[1]).max(1.0)
    }

    pub(super) fn draw(&self, page: &mut impl Surface, pixels: [usize; 2], theme: Theme) {
        let [width, height] = pixels.map(|side| side as f32 / Poster::pixels_per_point(pixels) - 2.0 * MARGIN);
        let columns = (width / KEY_WIDTH).max(1.0) as usize;
        let keys_height = |row: &PosterRow| row.keys.len().div_ceil(columns) as f32 * KEY_HEIGHT;
        let taken: f32 = self.rows.iter().map(|row| HEADING_HEIGHT + keys_height(row)).sum();
        let plot_height = ((height - TITLE_HEIGHT - taken) / self.rows.len() as f32).floor();
        draw_heading(page, Area::sized(MARGIN, MARGIN, width, 18.0), [&self.title, &self.about], 18.0, theme);
        let mut top = MARGIN + TITLE_HEIGHT;
        for row in &self.rows {
            page.fill(Area::sized(MARGIN, top - 2.0, width, 1.0), theme.colours().line);
            draw_heading(page, Area::sized(MARGIN, top, width, 26.0), [&row.title, &row.about], 14.5, theme);
            top += HEADING_HEIGHT;
            let pitch = (width + GAP) / row.plots.len() as f32;
            for (at, plot) in row.plots.iter().enumerate() {
                plot.draw(page, Area::sized(MARGIN + at as f32 * pitch, top, pitch - GAP, plot_height - 8.0), theme);
            }
            top += plot_height;
            for (at, key) in row.keys.iter().enumerate() {
                let (column, line, pitch) = ((at % columns) as f32, (at / columns) as f32, width / columns as f32);
                key.draw(page, Area::sized(MARGIN + column * pitch, top + line * KEY_HEIGHT, pitch, KEY_HEIGHT), theme);
            }
            top += keys_height(row);
        }
    }
}

fn draw_heading(page: &mut impl Surface, area: Area, [title, about]: [&str; 2], size: f32, theme: Theme) {
    let (y, title) = ((area.top + area.bottom) / 2.0, fit_ends(page, title, size, area.width() * 0.55));
    page.text([area.left, y], Align::Left, &title, size, theme.colours().text);
    let left = area.left + page.text_width(&title, size) + 14.0;
    let about = fit_ends(page, about, TEXT_SIZE, area.right - left);
    page.text([left, y + 0.3 * (size - TEXT_SIZE)], Align::Left, &about, TEXT_SIZE, theme.colours().faint_text);
}

impl Key {
    fn draw(&self, page: &mut impl Surface, area: Area, theme: Theme) {
        let (y, left, colours) = ((area.top + area.bottom) / 2.0, area.left + 27.0, theme.colours());
        self.pen.draw_sample(page, [area.left, y], theme);
        let name =
            fit_text(page, &self.name, TEXT_SIZE, area.right - left - page.text_width(&self.note, TEXT_SIZE) - 20.0);
        page.text([left, y], Align::Left, &name, TEXT_SIZE, colours.text);
        if !self.note.is_empty() {
            let left = left + page.text_width(&name, TEXT_SIZE) + 8.0;
            page.text([left, y], Align::Left, &self.note, TEXT_SIZE, colours.faint_text);
        }
    }
}
