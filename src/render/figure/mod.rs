//! An exported figure: the picture with a title, axes, labels and legend.

mod bitmap;
mod svg;

use std::path::Path;

use ab_glyph::{Font, FontRef, PxScale, PxScaleFont, ScaleFont};
use serde::{Deserialize, Serialize};

use super::events::{self, Placing};
use super::raster::{Frame, Picture};
use super::{Align, Area, CANVAS, Colours, Image, Rgb, Spacing, Surface, Theme};
use super::{cuts, draw_bar_names, fit_text, labels, percent, ruler, short_name};
use crate::query::InstantMark;
use crate::query::findings::PathView;
use crate::query::messages::Arrow;
use crate::trace::{LaneId, LaneTable, Time, TimeRange};

const MARGIN: f32 = 12.0;
const TITLE_HEIGHT: f32 = 24.0;
const LEGEND_LINE: f32 = 20.0;
const LEGEND_LINES: usize = 2;
const TEXT_SIZE: f32 = 12.5;
/// Anything smaller has no room for text.
pub const LEAST_SIZE: [usize; 2] = [320, 200];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FigureFormat {
    Png,
    Svg,
}

impl FigureFormat {
    pub fn of(path: &Path) -> Result<FigureFormat, &'static str> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "png" => Ok(FigureFormat::Png),
            Some(extension) if extension == "svg" => Ok(FigureFormat::Svg),
            _ => Err("figures are written as PNG or SVG, so the name must end in .png or .svg"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FigureError {
    #[error(transparent)]
    Font(#[from] ab_glyph::InvalidFont),
    #[error(transparent)]
    Png(#[from] png::EncodingError),
}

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
    /// Of the first of `lanes`, among the rows that arrows and instants count in.
    pub first_row: usize,
    pub arrows: &'a [Arrow],
    pub instants: &'a [InstantMark],
    pub path: Option<&'a PathView>,
    pub picture: &'a Picture,
    /// The largest first, and how many there are in all.
    pub legend: (&'a [LegendEntry], usize),
}

trait Page: Surface + Sized {
    fn blank(pixels: [usize; 2], font: Type, paper: Rgb) -> Self;
    /// `area` has one pixel for each of the image's.
    fn picture(&mut self, image: &Image, area: Area) -> Result<(), FigureError>;
    fn finish(self) -> Result<Vec<u8>, FigureError>;
}

#[derive(Clone)]
struct Type {
    font: FontRef<'static>,
    /// Pixels per point.
    scale: f32,
}

impl Type {
    fn pixel(&self, points: f32) -> usize {
        (points * self.scale).round() as usize
    }

    /// `size` is the em, as in the window.
    fn sized(&self, size: f32) -> PxScaleFont<&FontRef<'static>> {
        let per_em = self.font.height_unscaled() / self.font.units_per_em().unwrap_or(1000.0);
        self.font.as_scaled(PxScale::from(size * self.scale * per_em))
    }

    fn char_width(&self, c: char, size: f32) -> f32 {
        self.sized(size).h_advance(self.font.glyph_id(c)) / self.scale
    }
}

pub struct Figure<'a> {
    pixels: [usize; 2],
    font: Type,
    table: &'a LaneTable,
    colours: Colours,
    spacing: Spacing,
    /// In points, on whole pixels.
    canvas: Area,
    is_bare: bool,
}

impl<'a> Figure<'a> {
    /// With tight spacing it is bare: the picture and nothing else. Otherwise `pixels` is at least [`LEAST_SIZE`].
    pub fn new(pixels: [usize; 2], table: &'a LaneTable, theme: Theme, spacing: Spacing) -> Result<Self, FigureError> {
        let (colours, [width, height], is_bare) =
            (theme.colours(), pixels.map(|side| side as f32), spacing == Spacing::Tight);
        // Text grows with the figure, as it would on a denser screen.
        let scale = if is_bare { 1.0 } else { (width / 1600.0).min(height / 900.0).max(1.0) };
        let font = Type { font: FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT)?, scale };
        let labels = labels::width(&bitmap::Bitmap::blank([0; 2], font.clone(), colours.paper), table);
        let snap = |points: f32| (points * scale).round() / scale;
        let within_margins = Area {
            left: snap(labels.min(width / scale / 2.0) + MARGIN / 2.0),
            top: snap(MARGIN / 2.0 + TITLE_HEIGHT + ruler::HEIGHT),
            right: snap(width / scale - MARGIN),
            bottom: snap(height / scale - LEGEND_LINES as f32 * LEGEND_LINE - MARGIN),
        };
        let canvas = if is_bare { Area::sized(0.0, 0.0, width, height) } else { within_margins };
        Ok(Figure { pixels, font, table, colours, spacing, canvas, is_bare })
    }

    /// The picture to ask for.
    pub fn frame(&self) -> Frame {
        Frame::new(self.font.pixel(self.canvas.width()), self.font.pixel(self.canvas.height()), self.spacing)
    }

    pub fn encode(&self, content: &Content, format: FigureFormat) -> Result<Vec<u8>, FigureError> {
        match format {
            FigureFormat::Png => self.draw::<bitmap::Bitmap>(content),
            FigureFormat::Svg => self.draw::<svg::SvgPage>(content),
        }
    }

    fn draw<P: Page>(&self, content: &Content) -> Result<Vec<u8>, FigureError> {
        let mut page = P::blank(self.pixels, self.font.clone(), self.colours.paper);
        page.picture(&content.picture.image, self.canvas)?;
        if !self.is_bare {
            self.draw_axes(&mut page, content);
            self.draw_title(&mut page, content);
            self.draw_legend(&mut page, content.legend.0, content.legend.1);
        }
        page.finish()
    }

    fn draw_axes(&self, page: &mut impl Page, content: &Content) {
        let (frame, canvas, colours, &Content { time, start, lanes, .. }) =
            (self.frame(), self.canvas, &self.colours, content);
        draw_bar_names(page, &content.picture.bars, [frame.width, frame.height], canvas, canvas);
        let above = Area { top: canvas.top - ruler::HEIGHT, bottom: canvas.top, ..canvas };
        ruler::draw(
            page,
            (time.start - start..time.end - start, self.table.quantity_of(lanes)),
            above,
            MARGIN,
            colours,
        );
        let rows = frame.rows(self.table, lanes);
        labels::draw_borders(page, self.table, lanes, &rows, canvas);
        cuts::draw(page, self.table, lanes, &rows, time, canvas);
        labels::draw(page, self.table, lanes, &rows, Area { left: 0.0, right: canvas.left, ..canvas }, colours);
        let placing = Placing { canvas, time, rows: &rows, first_row: content.first_row };
        content.path.into_iter().for_each(|path| events::draw_path(page, path, &placing));
        events::draw_arrows(page, content.arrows, &placing);
        events::draw_instants(page, content.instants, &placing);
    }

    fn draw_title(&self, page: &mut impl Page, content: &Content) {
        let (canvas, y) = (self.canvas, (MARGIN + TITLE_HEIGHT) / 2.0);
        let scope = fit_text(page, content.scope, TEXT_SIZE, canvas.width());
        let room = canvas.width() - page.text_width(&scope, TEXT_SIZE) - MARGIN;
        page.text([canvas.right, y], Align::Right, &scope, TEXT_SIZE, self.colours.faint_text);
        if room > 40.0 {
            page.text(
                [canvas.left, y],
                Align::Left,
                &fit_text(page, content.title, 15.0, room),
                15.0,
                self.colours.text,
            );
        }
    }

    fn draw_legend(&self, page: &mut impl Page, entries: &[LegendEntry], all: usize) {
        const SWATCH: f32 = 11.0;
        const ROOM_FOR_REST: f32 = 70.0;
        let (canvas, Colours { text, faint_text, .. }) = (self.canvas, self.colours);
        let (mut x, mut line, mut drawn) = (canvas.left, 0, 0);
        let y_of = |line: usize| canvas.bottom + 6.0 + (line as f32 + 0.5) * LEGEND_LINE;
        for entry in entries {
            let name =
                fit_text(page, &short_name(&entry.name), TEXT_SIZE, (canvas.width() - 90.0).min(240.0)).into_owned();
            let (share, name_width) = (format!(" {}", percent(entry.share)), page.text_width(&name, TEXT_SIZE));
            let width = SWATCH + 5.0 + name_width + page.text_width(&share, TEXT_SIZE);
            if x + width > canvas.right && line + 1 < LEGEND_LINES {
                (x, line) = (canvas.left, line + 1);
            }
            if line + 1 == LEGEND_LINES && x + width + ROOM_FOR_REST > canvas.right {
                break;
            }
            let y = y_of(line);
            page.fill(Area::sized(x, y - SWATCH / 2.0, SWATCH, SWATCH), entry.colour.unwrap_or(CANVAS));
            page.text([x + SWATCH + 5.0, y], Align::Left, &name, TEXT_SIZE, text);
            page.text([x + SWATCH + 5.0 + name_width, y], Align::Left, &share, TEXT_SIZE, faint_text);
            (x, drawn) = (x + width + 16.0, drawn + 1);
        }
        if drawn < all {
            page.text([x, y_of(line)], Align::Left, &format!("{} more", all - drawn), TEXT_SIZE, faint_text);
        }
    }
}
