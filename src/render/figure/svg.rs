//! A figure as SVG: text and lines as vectors, around the picture's own pixels.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::fonts::printable;
use super::{FigureError, Page, Type};
use crate::render::events::Point;
use crate::render::{Align, Area, Image, Rgb, Surface};

/// A reader may have only DejaVu Sans, which is so much wider than the built-in font. `textLength` would not help,
/// since librsvg, which turns many a figure into PDF, ignores it.
const WIDEST_FONT: f32 = 1.13;

pub struct SvgPage {
    text: String,
    font: Type,
}

impl Page for SvgPage {
    fn blank([width, height]: [usize; 2], font: Type, paper: Rgb) -> Self {
        let [across, down] = [width, height].map(|pixels| pixels as f32 / font.scale);
        let text = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" \
             xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {across} {down}\" font-family=\"Ubuntu, Helvetica, Arial, sans-serif\" xml:space=\"preserve\">\n"
        );
        let mut page = SvgPage { text, font };
        page.fill(Area::sized(0.0, 0.0, across, down), paper);
        page
    }

    fn picture(&mut self, image: &Image, area: Area) -> Result<(), FigureError> {
        let (x, y, width, height, data) =
            (area.left, area.top, area.width(), area.height(), BASE64_STANDARD.encode(image.to_png()?));
        let _ = writeln!(
            self.text,
            "<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" preserveAspectRatio=\"none\" \
             image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\" xlink:href=\"data:image/png;base64,{data}\"/>"
        );
        Ok(())
    }

    /// As one text, and so in one colour. The mark of direction keeps the note on the right of Arabic or Hebrew.
    fn text_with_note(&mut self, at: Point, [text, note]: [&str; 2], size: f32, [colour, _]: [Rgb; 2]) {
        self.text(at, Align::Left, &format!("{text}\u{200e}  {note}"), size, colour);
    }

    fn finish(self) -> Result<Vec<u8>, FigureError> {
        Ok((self.text + "</svg>\n").into_bytes())
    }
}

impl Surface for SvgPage {
    fn fill(&mut self, area: Area, colour: Rgb) {
        let (x, y, width, height) = (area.left, area.top, area.width(), area.height());
        let _ = writeln!(
            self.text,
            r#"<rect x="{x:.2}" y="{y:.2}" width="{width:.2}" height="{height:.2}" fill="{colour}"/>"#
        );
    }

    fn line(&mut self, [[x1, y1], [x2, y2]]: [Point; 2], width: f32, colour: Rgb) {
        let _ = writeln!(
            self.text,
            r#"<path d="M{x1:.2} {y1:.2}L{x2:.2} {y2:.2}" stroke="{colour}" stroke-width="{width}"/>"#
        );
    }

    fn text(&mut self, [x, y]: Point, align: Align, text: &str, size: f32, colour: Rgb) {
        let (y, anchor) = (y + 0.35 * size, if align == Align::Right { r#" text-anchor="end""# } else { "" });
        let text = quick_xml::escape::escape(String::from_iter(text.chars().map(printable)));
        let _ = writeln!(
            self.text,
            r#"<text x="{x:.2}" y="{y:.2}" font-size="{size}" fill="{colour}"{anchor}>{text}</text>"#
        );
    }

    fn char_width(&self, c: char, size: f32) -> f32 {
        self.font.fonts.likely_width(c) * size * WIDEST_FONT
    }
}
