//! An exported figure: the picture with a title, axes, labels and legend.

use ab_glyph::{Font, FontRef, PxScale, ScaleFont};

use super::raster::{Frame, Picture};
use super::{Align, Area, CANVAS, Colours, Image, Rgb, Rows, Spacing, Surface, Theme};
use super::{cuts, draw_bar_names, fit_text, labels, ruler, short_name};
use crate::trace::{LaneId, LaneTable, Time, TimeRange};

const MARGIN: f32 = 12.0;
const TITLE_HEIGHT: f32 = 24.0;
const LEGEND_LINE: f32 = 20.0;
const LEGEND_LINES: usize = 2;
const TEXT_SIZE: f32 = 12.5;
/// Anything smaller has no room for text.
pub const LEAST_SIZE: [usize; 2] = [320, 200];

pub struct LegendEntry {
    pub name: String,
    /// `None` is the background.
    pub colour: Option<Rgb>,
    pub share: f64,
}

pub struct Content<'a> {
    pub title: &'a str,
    pub scope: &'a str,
    pub time: TimeRange,
    /// The trace's.
    pub start: Time,
    pub lanes: &'a [LaneId],
    pub picture: &'a Picture,
    /// The largest first, and how many there are in all.
    pub legend: (&'a [LegendEntry], usize),
}

pub struct Figure<'a> {
    sheet: Sheet,
    table: &'a LaneTable,
    colours: Colours,
    /// In points, on whole pixels.
    canvas: Area,
}

impl<'a> Figure<'a> {
    pub fn new([width, height]: [usize; 2], table: &'a LaneTable, theme: Theme) -> Result<Self, ab_glyph::InvalidFont> {
        let colours = theme.colours();
        // Text grows with the figure, as it would on a denser screen.
        let scale = (width as f32 / 1600.0).min(height as f32 / 900.0).max(1.0);
        let font = FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT)?;
        let sheet = Sheet { image: Image::filled(width, height, colours.paper), font, scale };
        let snap = |points: f32| (points * scale).round() / scale;
        let canvas = Area {
            left: snap(labels::width(&sheet, table).min(width as f32 / scale / 2.0) + MARGIN / 2.0),
            top: snap(MARGIN / 2.0 + TITLE_HEIGHT + ruler::HEIGHT),
            right: snap(width as f32 / scale - MARGIN),
            bottom: snap(height as f32 / scale - LEGEND_LINES as f32 * LEGEND_LINE - MARGIN),
        };
        Ok(Figure { sheet, table, colours, canvas })
    }

    /// The picture to ask for.
    pub fn frame(&self) -> Frame {
        let (width, height) = (self.sheet.pixel(self.canvas.width()), self.sheet.pixel(self.canvas.height()));
        Frame { width, height, spacing: Spacing::Gaps }
    }

    pub fn draw(mut self, content: &Content) -> Image {
        let (frame, canvas, colours) = (self.frame(), self.canvas, self.colours);
        let sheet = &mut self.sheet;
        let (left, top) = (sheet.pixel(canvas.left), sheet.pixel(canvas.top));
        sheet.image.paste(&content.picture.image, left, top);
        draw_bar_names(sheet, &content.picture.bars, [frame.width, frame.height], canvas, canvas);
        ruler::draw(
            sheet,
            content.time.start - content.start..content.time.end - content.start,
            Area { top: canvas.top - ruler::HEIGHT, bottom: canvas.top, ..canvas },
            MARGIN,
            &colours,
        );
        let rows = Rows::new(self.table, content.lanes, frame.height, frame.spacing);
        labels::draw_borders(sheet, self.table, content.lanes, &rows, canvas);
        cuts::draw(sheet, self.table, content.lanes, &rows, content.time, canvas);
        labels::draw(
            sheet,
            self.table,
            content.lanes,
            &rows,
            Area { left: 0.0, right: canvas.left, ..canvas },
            &colours,
        );

        let title_y = (MARGIN + TITLE_HEIGHT) / 2.0;
        let scope = fit_text(sheet, content.scope, TEXT_SIZE, canvas.width());
        let title_room = canvas.width() - sheet.text_width(&scope, TEXT_SIZE) - MARGIN;
        sheet.text([canvas.right, title_y], Align::Right, &scope, TEXT_SIZE, colours.faint_text);
        if title_room > 40.0 {
            sheet.text(
                [canvas.left, title_y],
                Align::Left,
                &fit_text(sheet, content.title, 15.0, title_room),
                15.0,
                colours.text,
            );
        }
        self.draw_legend(content.legend.0, content.legend.1);
        self.sheet.image
    }

    fn draw_legend(&mut self, entries: &[LegendEntry], all: usize) {
        const SWATCH: f32 = 11.0;
        const ROOM_FOR_REST: f32 = 70.0;
        let (sheet, canvas) = (&mut self.sheet, self.canvas);
        let (mut x, mut line, mut drawn) = (canvas.left, 0, 0);
        let y_of = |line: usize| canvas.bottom + 6.0 + (line as f32 + 0.5) * LEGEND_LINE;
        for entry in entries {
            let name =
                fit_text(sheet, &short_name(&entry.name), TEXT_SIZE, (canvas.width() - 90.0).min(240.0)).into_owned();
            let share = format!(" {}", super::names::percent(entry.share));
            let name_width = sheet.text_width(&name, TEXT_SIZE);
            let width = SWATCH + 5.0 + name_width + sheet.text_width(&share, TEXT_SIZE);
            if x + width > canvas.right && line + 1 < LEGEND_LINES {
                (x, line) = (canvas.left, line + 1);
            }
            if line + 1 == LEGEND_LINES && x + width + ROOM_FOR_REST > canvas.right {
                break;
            }
            let y = y_of(line);
            sheet.fill(Area::sized(x, y - SWATCH / 2.0, SWATCH, SWATCH), entry.colour.unwrap_or(CANVAS));
            sheet.text([x + SWATCH + 5.0, y], Align::Left, &name, TEXT_SIZE, self.colours.text);
            sheet.text([x + SWATCH + 5.0 + name_width, y], Align::Left, &share, TEXT_SIZE, self.colours.faint_text);
            (x, drawn) = (x + width + 16.0, drawn + 1);
        }
        if drawn < all {
            sheet.text(
                [x, y_of(line)],
                Align::Left,
                &format!("{} more", all - drawn),
                TEXT_SIZE,
                self.colours.faint_text,
            );
        }
    }
}

struct Sheet {
    image: Image,
    font: FontRef<'static>,
    /// Pixels per point.
    scale: f32,
}

impl Sheet {
    fn pixel(&self, points: f32) -> usize {
        (points * self.scale).round() as usize
    }

    /// `size` is the em, as in the window.
    fn font_scale(&self, size: f32) -> PxScale {
        PxScale::from(size * self.scale * self.font.height_unscaled() / self.font.units_per_em().unwrap_or(1000.0))
    }
}

impl Surface for Sheet {
    fn fill(&mut self, area: Area, colour: Rgb) {
        let span = |from: f32, to: f32, limit: usize| {
            let first = self.pixel(from).min(limit);
            first..(first + self.pixel(to - from).max(1)).min(limit)
        };
        let (x, y) = (span(area.left, area.right, self.image.width), span(area.top, area.bottom, self.image.height));
        for row in y {
            self.image.pixels[row * self.image.width..][x.clone()].fill(colour.pixel());
        }
    }

    fn text(&mut self, [x, y]: [f32; 2], align: Align, text: &str, size: f32, colour: Rgb) {
        let left = if align == Align::Right { x - self.text_width(text, size) } else { x };
        let font = self.font.as_scaled(self.font_scale(size));
        let mut pen = ab_glyph::point(
            (left * self.scale).round(),
            (y * self.scale + (font.ascent() + font.descent()) / 2.0).round(),
        );
        for c in text.chars() {
            let glyph = font.glyph_id(c).with_scale_and_position(font.scale(), pen);
            pen.x += font.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|dx, dy, coverage| {
                let (x, y) = ((corner.x as isize + dx as isize) as usize, (corner.y as isize + dy as isize) as usize);
                if x < self.image.width && y < self.image.height {
                    // The font is light, and reads better a little heavier.
                    let weight = coverage.min(1.0) * (2.0 - coverage.min(1.0));
                    for (under, over) in self.image.pixels[y * self.image.width + x].0.iter_mut().zip(colour.0) {
                        *under = (f32::from(*under) + (f32::from(over) - f32::from(*under)) * weight).round() as u8;
                    }
                }
            });
        }
    }

    fn char_width(&self, c: char, size: f32) -> f32 {
        self.font.as_scaled(self.font_scale(size)).h_advance(self.font.glyph_id(c)) / self.scale
    }
}
