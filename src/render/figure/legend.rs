//! The legend under a figure: as many of the largest shares as there is room for.

use super::{NOTE_GAP, Page};
use crate::render::{Align, Area, CANVAS, Colours, Rgb, Surface, fit_ends, percent, short_name};

pub const LINE_HEIGHT: f32 = 18.0;
const TEXT_SIZE: f32 = 12.5;
const SWATCH: f32 = 11.0;
/// After a swatch, and between entries.
const PADDING: f32 = 5.0;
const GAP: f32 = 14.0;
const NAME_WIDTHS: std::ops::RangeInclusive<f32> = 130.0..=260.0;

pub struct LegendEntry {
    pub name: String,
    /// `None` is the background.
    pub colour: Option<Rgb>,
    pub share: f64,
}

/// `entries` are the first of `all`.
pub(super) fn draw(page: &mut impl Page, entries: &[LegendEntry], all: usize, area: Area, colours: &Colours) {
    let lines = (area.height() / LINE_HEIGHT).round() as usize;
    let y_of = |line: usize| area.top + (line as f32 + 0.5) * LINE_HEIGHT;
    let rest = |drawn: usize| (drawn < all).then(|| format!("{} more", indicatif::HumanCount((all - drawn) as u64)));
    let (mut x, mut line, mut drawn) = (area.left, 0, 0);
    for entry in entries {
        let share = percent(entry.share);
        let beside_name = SWATCH + PADDING + NOTE_GAP + page.text_width(&share, TEXT_SIZE);
        // Any two entries fit on a line, unless that leaves too little of their names.
        let room = ((area.width() - GAP) / 2.0 - beside_name).clamp(*NAME_WIDTHS.start(), *NAME_WIDTHS.end());
        let name = fit_ends(page, &short_name(&entry.name), TEXT_SIZE, room).into_owned();
        let width = page.text_width(&name, TEXT_SIZE) + beside_name;
        if x + width > area.right && line + 1 < lines {
            (x, line) = (area.left, line + 1);
        }
        let reserved = rest(drawn + 1).map_or(0.0, |rest| GAP + page.text_width(&rest, TEXT_SIZE));
        if line + 1 == lines && x + width + reserved > area.right {
            break;
        }
        let (y, inks) = (y_of(line), [colours.text, colours.faint_text]);
        draw_swatch(page, [x, y - SWATCH / 2.0], entry.colour, colours);
        page.text_with_note([x + SWATCH + PADDING, y], [&name, &share], TEXT_SIZE, inks);
        (x, drawn) = (x + width + GAP, drawn + 1);
    }
    if let Some(rest) = rest(drawn) {
        let fits = x + page.text_width(&rest, TEXT_SIZE) <= area.right || line + 1 == lines;
        let at = if fits { [x, y_of(line)] } else { [area.left, y_of(line + 1)] };
        page.text(at, Align::Left, &rest, TEXT_SIZE, colours.faint_text);
    }
}

/// The background gets an outline, without which it would not show on dark paper.
fn draw_swatch(page: &mut impl Surface, [left, top]: [f32; 2], colour: Option<Rgb>, colours: &Colours) {
    page.fill(Area::sized(left, top, SWATCH, SWATCH), colour.unwrap_or(colours.line));
    if colour.is_none() {
        page.fill(Area::sized(left + 1.0, top + 1.0, SWATCH - 2.0, SWATCH - 2.0), CANVAS);
    }
}
