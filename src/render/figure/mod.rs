//! An exported figure: the picture with a title, axes, labels and legend.

mod bitmap;
mod fonts;
mod legend;
mod svg;

use std::ops::RangeInclusive;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use legend::LegendEntry;

use super::events::{self, Placing, Point};
use super::poster::Poster;
use super::raster::{Frame, Picture};
use super::{Align, Area, Colours, Image, Rgb, Spacing, Surface, Theme};
use super::{cuts, draw_bar_names, fit_ends, labels, ruler};
use crate::query::InstantMark;
use crate::query::findings::PathView;
use crate::query::messages::Arrow;
use crate::trace::{LaneId, LaneTable, Time, TimeRange};
use fonts::Fonts;

const MARGIN: f32 = 12.0;
const TITLE_HEIGHT: f32 = 24.0;
const TITLE_SIZE: f32 = 15.0;
const SCOPE_HEIGHT: f32 = 16.0;
const SCOPE_SIZE: f32 = 12.5;
const NOTE_GAP: f32 = 6.0;
/// In points. A narrower figure, such as one column of a paper, has the scope under the title, and text across its
/// whole width.
const NARROW: f32 = 760.0;
/// The legend's lines add up to about this length, as far as the figure's height allows.
const LEGEND_LENGTH: f32 = 3000.0;
/// Anything smaller has no room for text.
pub const LEAST_SIZE: [usize; 2] = [320, 200];
/// In pixels, as all text sizes that the user gives.
const LEAST_TEXT_SIZE: u16 = 8;

/// Those with which a figure of so many `pixels` still has room for its axes and legend.
pub fn text_sizes(pixels: [usize; 2]) -> RangeInclusive<u16> {
    let [across, down] = [0, 1].map(|side| pixels[side] as f32 / LEAST_SIZE[side] as f32);
    LEAST_TEXT_SIZE..=(across.min(down).max(1.0) * SCOPE_SIZE) as u16
}

/// The size of the legend's text if none is chosen. It grows with the figure, as it would on a denser screen.
pub fn usual_text_size([width, height]: [usize; 2]) -> f32 {
    (width as f32 / 1600.0).min(height as f32 / 900.0).max(1.0) * SCOPE_SIZE
}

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
    /// The note follows at about [`NOTE_GAP`], however wide the text turns out.
    fn text_with_note(&mut self, at: Point, texts: [&str; 2], size: f32, colours: [Rgb; 2]);
    fn finish(self) -> Result<Vec<u8>, FigureError>;
}

#[derive(Clone)]
struct Type {
    fonts: Fonts,
    /// Pixels per point.
    scale: f32,
}

impl Type {
    fn pixel(&self, points: f32) -> usize {
        (points * self.scale).round() as usize
    }
}

impl Poster {
    /// `pixels` is at least [`LEAST_SIZE`](super::poster::LEAST_SIZE).
    pub fn encode(&self, pixels: [usize; 2], theme: Theme, format: FigureFormat) -> Result<Vec<u8>, FigureError> {
        match format {
            FigureFormat::Png => self.print::<bitmap::Bitmap>(pixels, theme),
            FigureFormat::Svg => self.print::<svg::SvgPage>(pixels, theme),
        }
    }

    fn print<P: Page>(&self, pixels: [usize; 2], theme: Theme) -> Result<Vec<u8>, FigureError> {
        let font = Type { fonts: Fonts::new()?, scale: Poster::pixels_per_point(pixels) };
        let mut page = P::blank(pixels, font, theme.colours().paper);
        self.draw(&mut page, pixels, theme);
        page.finish()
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
    /// The title and the legend have the same sides.
    legend: Area,
    is_narrow: bool,
}

impl<'a> Figure<'a> {
    /// With tight spacing it is bare: the picture and nothing else. Otherwise `pixels` is at least [`LEAST_SIZE`].
    pub fn new(
        pixels: [usize; 2],
        text_size: Option<u16>,
        table: &'a LaneTable,
        theme: Theme,
        spacing: Spacing,
    ) -> Result<Self, FigureError> {
        let (colours, [width, height], is_bare) =
            (theme.colours(), pixels.map(|side| side as f32), spacing == Spacing::Tight);
        let sizes = text_sizes(pixels);
        let text_size = text_size.map_or(usual_text_size(pixels), |own| own.clamp(*sizes.start(), *sizes.end()).into());
        let scale = if is_bare { 1.0 } else { text_size / SCOPE_SIZE };
        let (font, width, height) = (Type { fonts: Fonts::new()?, scale }, width / scale, height / scale);
        // For either format, so that both have the same picture.
        let labels = labels::width(&bitmap::Bitmap::blank([0; 2], font.clone(), colours.paper), table)
            .max(labels::width(&svg::SvgPage::blank([0; 2], font.clone(), colours.paper), table));
        let lines = (LEGEND_LENGTH / width).min(height / 5.0 / legend::LINE_HEIGHT).round().max(2.0);
        let (legend_height, is_narrow) = (lines * legend::LINE_HEIGHT, width < NARROW);
        let snap = |points: f32| (points * scale).round() / scale;
        let within_margins = Area {
            left: snap(labels.min(width / 2.0) + MARGIN / 2.0),
            top: snap(MARGIN / 2.0 + TITLE_HEIGHT + if is_narrow { SCOPE_HEIGHT } else { 0.0 } + ruler::HEIGHT),
            right: snap(width - MARGIN),
            bottom: snap(height - legend_height - MARGIN),
        };
        let canvas = if is_bare { Area::sized(0.0, 0.0, width, height) } else { within_margins };
        let (left, top) = (if is_narrow { MARGIN } else { canvas.left }, canvas.bottom + MARGIN / 2.0);
        let legend = Area { left, top, right: canvas.right, bottom: top + legend_height };
        Ok(Figure { pixels, font, table, colours, spacing, canvas, legend, is_narrow })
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
        if self.spacing != Spacing::Tight {
            self.draw_axes(&mut page, content);
            self.draw_title(&mut page, content);
            legend::draw(&mut page, content.legend.0, content.legend.1, self.legend, &self.colours);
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
        let (Area { left, right, .. }, y) = (self.legend, (MARGIN + TITLE_HEIGHT) / 2.0);
        let (scope, mut room) = (fit_ends(page, content.scope, SCOPE_SIZE, right - left), right - left);
        if self.is_narrow {
            page.text([left, y + SCOPE_HEIGHT + 2.0], Align::Left, &scope, SCOPE_SIZE, self.colours.faint_text);
        } else {
            page.text([right, y], Align::Right, &scope, SCOPE_SIZE, self.colours.faint_text);
            room -= page.text_width(&scope, SCOPE_SIZE) + MARGIN;
        }
        if room > 40.0 {
            let title = fit_ends(page, content.title, TITLE_SIZE, room);
            page.text([left, y], Align::Left, &title, TITLE_SIZE, self.colours.text);
        }
    }
}
