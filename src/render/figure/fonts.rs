//! Turns text into glyphs: from the built-in font, and from the system's for the characters that it lacks.

use std::sync::{Arc, LazyLock};

use ab_glyph::{Font as _, FontRef, GlyphId, InvalidFont, OutlinedGlyph, VariableFont};
use harfrust::{Buffer, Direction, ShapeOptions, ShaperFont};
use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_width::UnicodeWidthChar;

use crate::render::events::Point;

const REGULAR_WEIGHT: u16 = 400;

#[derive(Clone)]
struct Font {
    outlines: FontRef<'static>,
    /// The file, and the font's position in it.
    source: (&'static [u8], u32),
}

/// All lengths are in ems.
#[derive(Clone)]
pub struct Fonts {
    own: Font,
    /// The best first. Finding them takes time, so that is left until a character needs them.
    spares: fn() -> &'static [Font],
}

#[derive(Default)]
pub struct Line<'a> {
    pub glyphs: Vec<Glyph<'a>>,
    pub width: f32,
}

pub struct Glyph<'a> {
    font: &'a Font,
    id: GlyphId,
    /// From the start of the baseline, rightwards and down.
    offset: Point,
}

impl Font {
    fn new(bytes: &'static [u8], index: u32) -> Result<Font, InvalidFont> {
        let mut outlines = FontRef::try_from_slice_and_index(bytes, index)?;
        // A variable font may start out as a hairline.
        outlines.set_variation(b"wght", REGULAR_WEIGHT.into());
        Ok(Font { outlines, source: (bytes, index) })
    }

    fn em(&self) -> f32 {
        self.outlines.units_per_em().unwrap_or(1000.0)
    }

    fn maps(&self, c: char) -> bool {
        self.outlines.glyph_id(c).0 != 0
    }

    /// A colour font may have only a picture of it.
    fn can_draw(&self, c: char) -> bool {
        self.maps(c) && (c.is_whitespace() || self.outlines.outline(self.outlines.glyph_id(c)).is_some())
    }

    fn advance(&self, c: char) -> f32 {
        self.outlines.h_advance_unscaled(self.outlines.glyph_id(c)) / self.em()
    }
}

/// Through `fontdb`, which reads fontconfig's files itself: a static program cannot load the C library.
fn system_fonts() -> &'static [Font] {
    type Mapping = Arc<dyn AsRef<[u8]> + Send + Sync>;
    static FILES: LazyLock<Vec<(Mapping, u32)>> = LazyLock::new(|| {
        let mut database = fontdb::Database::new();
        database.load_system_fonts();
        let mut faces = Vec::from_iter(database.faces().filter(|face| face.style == fontdb::Style::Normal));
        faces.sort_by_key(|&face| {
            let name = &face.post_script_name;
            (face.weight.0.abs_diff(REGULAR_WEIGHT), face.monospaced, !name.contains("Sans"), name)
        });
        let ids = Vec::from_iter(faces.into_iter().map(|face| face.id));
        // SAFETY: the files must not change while they are mapped. Installers replace a font and do not write into it.
        ids.into_iter().filter_map(|id| unsafe { database.make_shared_face_data(id) }).collect()
    });
    static FONTS: LazyLock<Vec<Font>> =
        LazyLock::new(|| FILES.iter().filter_map(|(file, index)| Font::new((**file).as_ref(), *index).ok()).collect());
    &FONTS
}

/// Not every character is allowed in XML, and none of these has a shape.
pub fn printable(c: char) -> char {
    if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c }
}

/// Joiners, marks of direction and selectors of variants, which only tell how to draw their neighbours.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}')
}

impl Fonts {
    pub fn new() -> Result<Fonts, InvalidFont> {
        Ok(Fonts { own: Font::new(epaint_default_fonts::UBUNTU_LIGHT, 0)?, spares: system_fonts })
    }

    /// From the middle of a line down to its baseline.
    pub fn baseline(&self) -> f32 {
        self.own.outlines.ascent_unscaled().midpoint(self.own.outlines.descent_unscaled()) / self.own.em()
    }

    fn font_for(&self, c: char) -> Option<&Font> {
        if self.own.maps(c) { Some(&self.own) } else { (self.spares)().iter().find(|font| font.can_draw(c)) }
    }

    /// On its own. Joined to others it may be narrower.
    pub fn char_width(&self, c: char) -> f32 {
        match printable(c) {
            c if is_invisible(c) => 0.0,
            c if let Some(font) = self.font_for(c) => font.advance(c),
            c => c.escape_unicode().map(|c| self.own.advance(c)).sum(),
        }
    }

    /// For text that is drawn elsewhere, with fonts that this machine need not have.
    pub fn likely_width(&self, c: char) -> f32 {
        match printable(c) {
            c if self.own.maps(c) => self.own.advance(c),
            c => [0.0, 0.55, 1.0][c.width().unwrap_or(1).min(2)],
        }
    }

    /// A character that no font has is spelled like `\u{6c42}`, so that names which differ in it still do.
    pub fn set(&self, text: &str) -> Line<'_> {
        let (mut line, letters) = (Line::default(), text.chars().map(printable));
        if letters.clone().all(|c| self.own.maps(c)) {
            letters.for_each(|c| line.push(&self.own, self.own.outlines.glyph_id(c), [0.0; 2], self.own.advance(c)));
            return line;
        }
        let mut text = String::new();
        for c in letters {
            if is_invisible(c) || self.font_for(c).is_some() { text.push(c) } else { text.extend(c.escape_unicode()) }
        }
        let (levels, stretches) = ParagraphBidiInfo::new(&text, Some(Level::ltr())).visual_runs(0..text.len());
        for stretch in stretches {
            let is_reversed = levels[stretch.start].is_rtl();
            let mut runs = self.runs(&text[stretch]);
            if is_reversed {
                runs.reverse();
            }
            runs.iter().for_each(|(font, run)| line.shape(font, run, is_reversed));
        }
        line
    }

    /// The parts of `text` that have one font each.
    fn runs(&self, text: &str) -> Vec<(&Font, String)> {
        let mut runs = Vec::<(&Font, String)>::new();
        for c in text.chars() {
            let font = self.font_for(c).unwrap_or(&self.own);
            // A mark can be placed only by the font of its letter.
            let clings_to = |last: &Font| is_invisible(c) || c.width() == Some(0) && last.maps(c);
            match runs.last_mut() {
                Some((last, run)) if std::ptr::eq(*last, font) || clings_to(last) => run.push(c),
                _ => runs.push((font, c.into())),
            }
        }
        runs
    }
}

impl<'a> Line<'a> {
    fn push(&mut self, font: &'a Font, id: GlyphId, [right, up]: Point, advance: f32) {
        self.glyphs.push(Glyph { font, id, offset: [self.width + right, -up] });
        self.width += advance;
    }

    /// Arabic and the scripts of India cannot be read letter by letter: their shapes and order depend on each other.
    fn shape(&mut self, font: &'a Font, text: &str, is_reversed: bool) {
        let mut buffer = Buffer::new();
        buffer.push_str(text);
        buffer.set_direction(if is_reversed { Direction::RightToLeft } else { Direction::LeftToRight });
        buffer.guess_segment_properties();
        let shaped = harfrust::Font::new(font.source.0, font.source.1)
            .and_then(|tables| harfrust::shape(&ShaperFont::new(&tables), &mut buffer, ShapeOptions::default()).ok());
        if shaped.is_none() {
            return text.chars().for_each(|c| self.push(font, font.outlines.glyph_id(c), [0.0; 2], font.advance(c)));
        }
        for (glyph, place) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
            let [right, up, advance] =
                [place.x_offset, place.y_offset, place.x_advance].map(|units| units as f32 / font.em());
            self.push(font, GlyphId(glyph.glyph_id as u16), [right, up], advance);
        }
    }
}

impl Glyph<'_> {
    /// In pixels, of which an `em` has so many, for a baseline that begins at `start`. A space has none.
    pub fn outline(&self, start: Point, em: f32) -> Option<OutlinedGlyph> {
        let (Font { outlines, .. }, [x, y]) = (self.font, [0, 1].map(|axis| start[axis] + self.offset[axis] * em));
        let scale = em * outlines.height_unscaled() / self.font.em();
        outlines.outline_glyph(self.id.with_scale_and_position(scale, ab_glyph::point(x, y)))
    }

    /// The built-in font is, and reads better a little heavier.
    pub fn is_light(&self, fonts: &Fonts) -> bool {
        std::ptr::eq(self.font, &fonts.own)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_one_spare() -> Fonts {
        static SPARES: LazyLock<[Font; 1]> =
            LazyLock::new(|| [Font::new(epaint_default_fonts::HACK_REGULAR, 0).unwrap()]);
        Fonts { spares: || &*SPARES, ..Fonts::new().unwrap() }
    }

    fn glyphs(fonts: &Fonts, text: &str) -> Vec<(bool, GlyphId)> {
        fonts.set(text).glyphs.iter().map(|glyph| (glyph.is_light(fonts), glyph.id)).collect()
    }

    #[test]
    fn the_systems_fonts_are_not_looked_for_while_the_built_in_one_will_do() {
        let fonts = Fonts { spares: || panic!("looked for"), ..Fonts::new().unwrap() };
        let text = "größe\tλ Решение 1.5 µs… −2×";
        assert_eq!(fonts.set(text).width, text.chars().map(|c| fonts.char_width(c)).sum::<f32>());
        assert_eq!(fonts.likely_width('求'), 1.0);
    }

    #[test]
    fn a_character_comes_from_a_font_that_has_it_or_is_spelled_out() {
        let fonts = with_one_spare();
        let [own, spare] = [(&fonts.own, 'a'), (&(fonts.spares)()[0], '╬')].map(|(font, c)| font.outlines.glyph_id(c));
        assert_eq!(glyphs(&fonts, "a╬a"), [(true, own), (false, spare), (true, own)]);
        assert_eq!(fonts.set("╬").width, fonts.char_width('╬'));
        assert!(fonts.set("╬").glyphs[0].outline([0.0; 2], 12.0).is_some());
        assert_eq!(glyphs(&fonts, "求解"), glyphs(&fonts, r"\u{6c42}\u{89e3}"));
        assert_eq!(fonts.char_width('求'), fonts.set(r"\u{6c42}").width);
    }

    #[test]
    fn text_that_runs_to_the_left_is_reversed_across_fonts() {
        let fonts = with_one_spare();
        let mut drawn = glyphs(&fonts, "x\u{202e}ab╬\u{202c}y");
        drawn.retain(|(is_own, id)| {
            *id != if *is_own { &fonts.own } else { &(fonts.spares)()[0] }.outlines.glyph_id(' ')
        });
        assert_eq!(drawn, glyphs(&fonts, "x╬bay"));
    }
}
