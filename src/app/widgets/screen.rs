//! The window as a surface for the drawing code that it shares with figures.

use std::cell::RefCell;

use egui::{Align2, FontId, Painter, Rect, Stroke, emath::GuiRounding, pos2};
use rustc_hash::FxHashMap;

use super::TEXT_SIZE;
use crate::app::look::colour;
use crate::render::{Align, Area, Rgb, Surface, fit_text, short_name};

pub fn area(rect: Rect) -> Area {
    Area { left: rect.left(), top: rect.top(), right: rect.right(), bottom: rect.bottom() }
}

pub struct Screen {
    pub painter: Painter,
    /// By character and the bits of the size. Asking egui takes a lock each time.
    widths: RefCell<FxHashMap<(char, u32), f32>>,
}

impl Screen {
    pub fn new(painter: Painter) -> Screen {
        Screen { painter, widths: RefCell::default() }
    }

    /// A function's name, shortened to fit between `left` and `right`.
    pub fn name(&mut self, name: &str, left: f32, right: f32, y: f32, ink: Rgb) {
        let short = short_name(name);
        self.text([left, y], Align::Left, &fit_text(self, &short, TEXT_SIZE, right - left), TEXT_SIZE, ink);
    }
}

impl Surface for Screen {
    fn fill(&mut self, area: Area, fill: Rgb) {
        let rect = Rect::from_min_max(pos2(area.left, area.top), pos2(area.right, area.bottom));
        self.painter.rect_filled(rect.round_to_pixels(self.painter.pixels_per_point()), 0.0, colour(fill));
    }

    fn line(&mut self, ends: [[f32; 2]; 2], width: f32, ink: Rgb) {
        self.painter.line_segment(ends.map(Into::into), Stroke::new(width, colour(ink)));
    }

    fn text(&mut self, at: [f32; 2], align: Align, text: &str, size: f32, ink: Rgb) {
        let anchor = if align == Align::Left { Align2::LEFT_CENTER } else { Align2::RIGHT_CENTER };
        self.painter.text(at.into(), anchor, text, FontId::proportional(size), colour(ink));
    }

    fn char_width(&self, c: char, size: f32) -> f32 {
        let measure = || self.painter.fonts_mut(|fonts| fonts.glyph_width(&FontId::proportional(size), c));
        *self.widths.borrow_mut().entry((c, size.to_bits())).or_insert_with(measure)
    }
}
