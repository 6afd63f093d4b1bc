//! What axes and labels are drawn on: the window, or the pixels of a figure.

use std::borrow::Cow;

use super::Rgb;
use super::raster::Bar;

/// In points, which a surface may draw larger than pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Area {
    pub fn sized(left: f32, top: f32, width: f32, height: f32) -> Area {
        Area { left, top, right: left + width, bottom: top + height }
    }

    pub fn width(self) -> f32 {
        self.right - self.left
    }

    pub fn height(self) -> f32 {
        self.bottom - self.top
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

pub trait Surface {
    fn fill(&mut self, area: Area, colour: Rgb);
    fn line(&mut self, ends: [[f32; 2]; 2], width: f32, colour: Rgb);
    /// One line of text, with the middle of its height at `at`.
    fn text(&mut self, at: [f32; 2], align: Align, text: &str, size: f32, colour: Rgb);
    fn char_width(&self, c: char, size: f32) -> f32;

    fn text_width(&self, text: &str, size: f32) -> f32 {
        text.chars().map(|c| self.char_width(c, size)).sum()
    }
}

/// The length in bytes of those of `letters` that fit in `width`. It costs the width, however long a name is.
fn fitting_bytes(surface: &impl Surface, letters: impl Iterator<Item = char>, size: f32, mut width: f32) -> usize {
    let fits = |&c: &char| {
        width -= surface.char_width(c, size);
        // A text fits the width that was measured for it, however that was rounded.
        width >= -0.01
    };
    letters.take_while(fits).map(char::len_utf8).sum()
}

/// A name cut down to `width`: first it loses its scopes or `MPI_`, then its end.
pub fn fit_text<'a>(surface: &impl Surface, name: &'a str, size: f32, width: f32) -> Cow<'a, str> {
    let most = fitting_bytes(surface, name.chars().rev(), size, width);
    let inner_scopes = name.match_indices("::").map(|(at, _)| &name[at + 2..]).filter(|rest| !rest.is_empty());
    let without_mpi = name.strip_prefix("MPI_").or(name.strip_prefix("PMPI_"));
    let mut shortest = name;
    for candidate in std::iter::once(name).chain(inner_scopes).chain(without_mpi) {
        if candidate.len() <= most {
            return candidate.into();
        }
        shortest = candidate;
    }
    let kept = fitting_bytes(surface, shortest.chars(), size, width - surface.char_width('…', size));
    format!("{}…", &shortest[..kept]).into()
}

/// A text cut down to `width` in its middle. Names that begin alike differ at the end, as in `._omp_fn.4`.
pub fn fit_ends<'a>(surface: &impl Surface, text: &'a str, size: f32, width: f32) -> Cow<'a, str> {
    if fitting_bytes(surface, text.chars(), size, width) == text.len() {
        return text.into();
    }
    let room = width - surface.char_width('…', size);
    let (start, end) = text.split_at(text.len() - fitting_bytes(surface, text.chars().rev(), size, room / 3.0));
    let kept = fitting_bytes(surface, start.chars(), size, room - surface.text_width(end, size));
    format!("{}…{end}", &start[..kept]).into()
}

/// `placed` is where the whole picture of `pixels` lies, of which only `visible` shows.
pub fn draw_bar_names(surface: &mut impl Surface, bars: &[Bar], pixels: [usize; 2], placed: Area, visible: Area) {
    const PADDING: f32 = 3.0;
    const LEAST_CHARACTERS: usize = 7;
    /// In ems. Fewer characters will do if they are wide, as those of Chinese are.
    const LEAST_WIDTH: f32 = 4.0;
    let (x_scale, y_scale) = (placed.width() / pixels[0] as f32, placed.height() / pixels[1] as f32);
    for bar in bars {
        let left = (placed.left + bar.x.start as f32 * x_scale).max(visible.left) + PADDING;
        let right = (placed.left + bar.x.end as f32 * x_scale).min(visible.right) - PADDING;
        let (height, middle) =
            ((bar.y.end - bar.y.start) * y_scale, placed.top + (bar.y.start + bar.y.end) / 2.0 * y_scale);
        if height < 10.0 || right - left < 16.0 || !(visible.top..visible.bottom).contains(&middle) {
            continue;
        }
        let size = if height < 16.0 { 9.5 } else { 12.0 };
        let text = fit_text(surface, &bar.name, size, right - left);
        let says_enough =
            || text.chars().count() >= LEAST_CHARACTERS || surface.text_width(&text, size) >= LEAST_WIDTH * size;
        if matches!(text, Cow::Borrowed(_)) || says_enough() {
            surface.text([left, middle], Align::Left, &text, size, bar.text_colour);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Typewriter;

    impl Surface for Typewriter {
        fn fill(&mut self, _: Area, _: Rgb) {}
        fn line(&mut self, _: [[f32; 2]; 2], _: f32, _: Rgb) {}
        fn text(&mut self, _: [f32; 2], _: Align, _: &str, _: f32, _: Rgb) {}

        fn char_width(&self, _: char, size: f32) -> f32 {
            size
        }
    }

    #[test]
    fn a_name_loses_its_scopes_before_its_end() {
        let fitted = ["a::b::größe", "MPI_Waitall", "a::long_name", "long_scope::", "solve"]
            .map(|name| fit_text(&Typewriter, name, 1.0, 8.0));
        assert_eq!(fitted, ["b::größe", "Waitall", "long_na…", "long_sc…", "solve"]);
    }

    #[test]
    fn both_ends_are_kept_where_they_tell_texts_apart() {
        let fitted = ["größe::solve._omp_fn.14", "thirteen::abc"].map(|name| fit_ends(&Typewriter, name, 1.0, 13.0));
        assert_eq!(fitted, ["größe::s…n.14", "thirteen::abc"]);
        assert_eq!(fit_ends(&Typewriter, "abc", 1.0, -5.0), "…");
    }
}
