//! A figure as pixels.

use ab_glyph::{Font, FontRef, ScaleFont};

use super::{FigureError, Page, Type};
use crate::render::events::Point;
use crate::render::poster::Poster;
use crate::render::{Align, Area, Image, Rgb, Surface, Theme};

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

    fn finish(self) -> Result<Vec<u8>, FigureError> {
        Ok(self.image.to_png()?)
    }
}

impl Poster {
    pub(in crate::render) fn to_png(&self, pixels: [usize; 2], theme: Theme) -> Result<Vec<u8>, FigureError> {
        print::<Bitmap>(self, pixels, theme)
    }
}

pub(super) fn print<P: Page>(poster: &Poster, pixels: [usize; 2], theme: Theme) -> Result<Vec<u8>, FigureError> {
    let font = FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT)?;
    let mut page = P::blank(pixels, Type { font, scale: Poster::pixels_per_point(pixels) }, theme.colours().paper);
    poster.draw(&mut page, pixels, theme);
    page.finish()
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
        let left = if align == Align::Right { x - self.text_width(text, size) } else { x };
        let (font, scale) = (self.font.sized(size), self.font.scale);
        let mut pen =
            ab_glyph::point((left * scale).round(), (y * scale + (font.ascent() + font.descent()) / 2.0).round());
        for c in text.chars() {
            let glyph = font.glyph_id(c).with_scale_and_position(font.scale(), pen);
            pen.x += font.h_advance(glyph.id);
            let Some(outline) = font.font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|dx, dy, coverage| {
                // The font is light, and reads better a little heavier.
                let weight = coverage.min(1.0) * (2.0 - coverage.min(1.0));
                tint(
                    &mut self.image,
                    [corner.x as isize + dx as isize, corner.y as isize + dy as isize],
                    colour,
                    weight,
                );
            });
        }
    }

    fn char_width(&self, c: char, size: f32) -> f32 {
        self.font.char_width(c, size)
    }
}
