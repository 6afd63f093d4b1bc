//! A figure as pixels.

use super::{FigureError, NOTE_GAP, Page, Type};
use crate::render::events::Point;
use crate::render::{Align, Area, Image, Rgb, Surface};

pub struct Bitmap {
    image: Image,
    font: Type,
}

impl Page for Bitmap {
    fn blank([width, height]: [usize; 2], font: Type, paper: Rgb) -> Self {
        Bitmap { image: Image::filled(width, height, paper), font }
    }

    fn picture(&mut self, image: &Image, area: Area) -> Result<(), FigureError> {
        self.image.paste(image, self.font.pixel(area.left), self.font.pixel(area.top));
        Ok(())
    }

    fn text_with_note(&mut self, [x, y]: Point, [text, note]: [&str; 2], size: f32, [colour, faint]: [Rgb; 2]) {
        self.text([x, y], Align::Left, text, size, colour);
        self.text([x + self.text_width(text, size) + NOTE_GAP, y], Align::Left, note, size, faint);
    }

    fn finish(self) -> Result<Vec<u8>, FigureError> {
        Ok(self.image.to_png()?)
    }
}

fn tint(image: &mut Image, [x, y]: [isize; 2], colour: Rgb, weight: f32) {
    if (x as usize) < image.width && (y as usize) < image.height {
        for (under, over) in image.pixels[y as usize * image.width + x as usize].0.iter_mut().zip(colour.0) {
            *under = (f32::from(*under) + (f32::from(over) - f32::from(*under)) * weight).round() as u8;
        }
    }
}

impl Surface for Bitmap {
    fn fill(&mut self, area: Area, colour: Rgb) {
        let span = |from: f32, to: f32, limit: usize| {
            let first = self.font.pixel(from).min(limit);
            first..(first + self.font.pixel(to - from).max(1)).min(limit)
        };
        let (x, y) = (span(area.left, area.right, self.image.width), span(area.top, area.bottom, self.image.height));
        for row in y {
            self.image.pixels[row * self.image.width..][x.clone()].fill(colour.pixel());
        }
    }

    /// Goes along the longer axis, and tints each pixel nearby by how far inside the line it is.
    fn line(&mut self, ends: [Point; 2], width: f32, colour: Rgb) {
        let ([from, to], half) =
            (ends.map(|end| end.map(|points| points * self.font.scale)), width * self.font.scale / 2.0);
        let step = [to[0] - from[0], to[1] - from[1]];
        let (length, long) = (step[0].hypot(step[1]).max(1e-3), usize::from(step[1].abs() > step[0].abs()));
        let (unit, reach) = (step.map(|part| part / length), (1.5 * half + 1.5) as isize);
        for along in from[long].min(to[long]) as isize - reach..=from[long].max(to[long]) as isize + reach {
            let middle = (from[1 - long] + (along as f32 - from[long]) * step[1 - long] / step[long]) as isize;
            for across in middle - reach..=middle + reach {
                let pixel = if long == 0 { [along, across] } else { [across, along] };
                let [x, y] = [0, 1].map(|axis| pixel[axis] as f32 + 0.5 - from[axis]);
                let (forward, aside) = (x * unit[0] + y * unit[1], (x * unit[1] - y * unit[0]).abs());
                let inside = (half - aside).min(forward).min(length - forward);
                tint(&mut self.image, pixel, colour, (inside + 0.5).clamp(0.0, 1.0));
            }
        }
    }

    fn text(&mut self, [x, y]: Point, align: Align, text: &str, size: f32, colour: Rgb) {
        let Type { fonts, scale } = &self.font;
        let line = fonts.set(text);
        let left = if align == Align::Right { x - line.width * size } else { x };
        let start = [left, y + fonts.baseline() * size].map(|points| (points * scale).round());
        for glyph in &line.glyphs {
            let Some(outline) = glyph.outline(start, size * scale) else { continue };
            let (corner, gain) = (outline.px_bounds().min, if glyph.is_light(fonts) { 1.0 } else { 0.4 });
            outline.draw(|dx, dy, coverage| {
                let (pixel, coverage) =
                    ([corner.x as isize + dx as isize, corner.y as isize + dy as isize], coverage.min(1.0));
                tint(&mut self.image, pixel, colour, coverage + gain * coverage * (1.0 - coverage));
            });
        }
    }

    fn char_width(&self, c: char, size: f32) -> f32 {
        self.font.fonts.char_width(c) * size
    }

    fn text_width(&self, text: &str, size: f32) -> f32 {
        self.font.fonts.set(text).width * size
    }
}
