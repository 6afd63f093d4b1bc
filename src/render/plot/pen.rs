//! How a plot's lines and points look.

use palette::Oklch;

use crate::render::{Area, Rgb, Surface, Theme};

/// Neighbours differ in lightness too, for the colour-blind and for print.
const HUES_AND_LIGHTNESS: [(f32, f32); Pen::COLOURS] = [
    (25.0, 0.0),
    (245.0, 0.02),
    (75.0, 0.14),
    (160.0, 0.04),
    (310.0, -0.02),
    (205.0, 0.14),
    (350.0, 0.12),
    (120.0, -0.04),
];
const DASH: f32 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pen {
    /// Dashed, and without points.
    Ideal,
    /// The one line that a plot is about. Its points show their values.
    Main,
    /// One of several, each with a colour and a shape of its own.
    Numbered(usize),
}

impl Pen {
    pub const COLOURS: usize = 8;

    pub fn colour(self, theme: Theme) -> Rgb {
        match self {
            Pen::Ideal => theme.colours().faint_text,
            Pen::Main => theme.colours().accent,
            Pen::Numbered(number) => {
                let (hue, lighter) = HUES_AND_LIGHTNESS[number % Pen::COLOURS];
                Rgb::within_gamut(Oklch::new(if theme == Theme::Dark { 0.70 } else { 0.57 } + lighter, 0.17, hue))
            }
        }
    }

    pub fn draw_line(self, surface: &mut impl Surface, [from, to]: [[f32; 2]; 2], theme: Theme) {
        if self != Pen::Ideal {
            return surface.line([from, to], if self == Pen::Main { 2.2 } else { 1.6 }, self.colour(theme));
        }
        let dashes = ((to[0] - from[0]).hypot(to[1] - from[1]) / (2.0 * DASH)).round().max(1.0);
        let at = |dash: f32| [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * dash / dashes);
        for dash in (0..dashes as u32).map(|dash| dash as f32) {
            surface.line([at(dash + 0.22), at(dash + 0.78)], 1.1, self.colour(theme));
        }
    }

    pub fn draw_point(self, surface: &mut impl Surface, [x, y]: [f32; 2], theme: Theme) {
        let shape = match self {
            Pen::Ideal => return,
            Pen::Main => 0,
            Pen::Numbered(number) => number % 4,
        };
        let hollow = (shape >= 2).then(|| (3.0, theme.colours().paper));
        for (side, colour) in std::iter::once((7.0, self.colour(theme))).chain(hollow) {
            let reach = side / 8f32.sqrt();
            match shape % 2 {
                0 => surface.fill(Area::sized(x - side / 2.0, y - side / 2.0, side, side), colour),
                _ => surface.line([[x - reach, y - reach], [x + reach, y + reach]], side, colour),
            }
        }
    }

    /// For a legend: 20 points wide, from `left`.
    pub fn draw_sample(self, surface: &mut impl Surface, [left, y]: [f32; 2], theme: Theme) {
        self.draw_line(surface, [[left, y], [left + 20.0, y]], theme);
        self.draw_point(surface, [left + 10.0, y], theme);
    }
}
