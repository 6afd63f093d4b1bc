//! The area-true rasteriser: in each pixel column, a lane's height is shared among its functions in proportion to
//! their time. It reads every segment in the scope, and its cost follows the segments and the pixels, never lanes
//! times pixels.

mod blend;
mod cells;
mod columns;
mod flame;
mod marks;
mod pile;
mod preview;
mod sheet;
mod summary;
mod tile;

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use flame::paint_flame;
pub use preview::preview;
pub use summary::paint_summary;

use super::colour::ENCODER;
use super::inks::Ink;
use super::{CANVAS, Image, Inks, Opening, Rgb, Rows, Spacing, short_name};
use crate::trace::{Cancelled, GroupKind, LaneId, LaneTable, Progress, Scope, Trace};
use columns::Columns;
use tile::{Painter, Tile};

/// The longest side of a picture.
pub const MAX_SIDE: usize = 16_384;
/// Names are offered for bars of at least this size, in pixels.
const NAMED_BAR: (usize, f64) = (24, 10.0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub width: usize,
    pub height: usize,
    pub spacing: Spacing,
    pub opening: Option<Opening>,
}

impl Frame {
    pub fn new(width: usize, height: usize, spacing: Spacing) -> Frame {
        Frame { width, height, spacing, opening: None }
    }

    pub fn rows(self, table: &LaneTable, lanes: &[LaneId]) -> Rows {
        Rows::new(table, lanes, self.height, self.spacing, self.opening)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub image: Image,
    pub bars: Vec<Bar>,
    /// There is a highlight, but it matches no function of the trace.
    pub highlights_nothing: bool,
    /// In a flame chart, how many frames the deepest stack has.
    pub depths: usize,
}

impl Picture {
    fn plain(image: Image, inks: &Inks) -> Picture {
        Picture { image, bars: Vec::new(), highlights_nothing: inks.highlights_nothing(), depths: 0 }
    }
}

/// A stretch of one function that is large enough for its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub x: Range<usize>,
    pub y: Range<f32>,
    pub name: String,
    pub text_colour: Rgb,
}

impl Bar {
    /// `None` if it is too short, or dimmed.
    fn named(x: Range<usize>, y: Range<f64>, ink: Ink, inks: &Inks) -> Option<Bar> {
        (x.len() >= NAMED_BAR.0 && ink.is_lit() == inks.has_highlight).then(|| Bar {
            x,
            y: y.start as f32..y.end as f32,
            name: short_name(inks.items.get(ink.item()).name),
            text_colour: ENCODER.encode(inks.lights[ink.index()]).rgb().contrasting(),
        })
    }
}

/// A finished part of a picture that is still being painted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Band {
    pub left: usize,
    pub top: usize,
    pub image: Image,
}

/// Everything that is the same for all tiles of a picture.
struct Scene<'a> {
    trace: &'a Trace,
    scope: Scope<'a>,
    inks: &'a Inks,
    columns: Columns,
    rows: Rows,
    progress: &'a Progress,
}

/// Columns of one lane that are wholly in one ink.
struct Stretch {
    row: usize,
    columns: Range<usize>,
    ink: Ink,
}

/// Paints the exact picture of `scope`, and hands each part to `on_band` as soon as it is done.
/// Both sides of `frame` must be from 1 to [`MAX_SIDE`].
pub fn paint(
    trace: &Trace,
    scope: Scope,
    frame: Frame,
    inks: &Inks,
    progress: &Progress,
    on_band: impl Fn(&Band) + Sync,
) -> Result<Picture, Cancelled> {
    let rows = frame.rows(&trace.lanes, scope.lanes);
    let scene = Scene { trace, scope, inks, columns: Columns::new(scope.time, frame.width), rows, progress };
    let image = parking_lot::Mutex::new(Image::filled(frame.width, frame.height, CANVAS));
    let paint_tile = |painter: &mut Painter, (order, tile): (usize, Tile)| {
        let (band, findings) = painter.paint(&scene, &tile)?;
        on_band(&band);
        image.lock().paste(&band.image, band.left, band.top);
        Ok((order, findings))
    };
    // Bridged, so that tiles are taken in order and the picture sharpens from one edge.
    let tiles = tiles(frame, scope.lanes.len()).enumerate().par_bridge();
    let mut found = tiles.map_init(Painter::default, paint_tile).collect::<Result<Vec<_>, Cancelled>>()?;
    found.sort_unstable_by_key(|(order, _)| *order);
    let (mut marks, mut stretches) = (Vec::new(), Vec::new());
    for (_, findings) in found {
        marks.extend(findings.marks);
        stretches.extend(findings.stretches);
    }
    let mut image = image.into_inner();
    marks::paint(&mut image, &marks);
    Ok(Picture { bars: bars(&scene, stretches), ..Picture::plain(image, inks) })
}

/// A lane that crosses from one tile into the one below is read twice, so few lanes are split by time instead.
/// The number of cores plays no part: the picture is the same on every machine.
fn tiles(frame: Frame, lanes: usize) -> impl Iterator<Item = Tile> + Send {
    const LANES_PER_BAND: usize = 64;
    const LEAST_TILES: usize = 32;
    const MOST_PIXELS: usize = 1 << 18;
    let bands = (lanes / LANES_PER_BAND).clamp(1, 128).min(frame.height);
    let slices =
        (LEAST_TILES / bands).max(frame.width * frame.height / bands / MOST_PIXELS).clamp(1, frame.width.div_ceil(32));
    let part = |index: usize, parts: usize, whole: usize| index * whole / parts..(index + 1) * whole / parts;
    (0..bands * slices).map(move |index| Tile {
        x: part(index % slices, slices, frame.width),
        y: part(index / slices, bands, frame.height),
    })
}

fn bars(scene: &Scene, mut stretches: Vec<Stretch>) -> Vec<Bar> {
    stretches.sort_unstable_by_key(|stretch| (stretch.row, stretch.columns.start));
    // A stretch may have been found by the tiles on both sides of a border.
    stretches.dedup_by(|next, kept| {
        let joins = (next.row, next.ink) == (kept.row, kept.ink) && next.columns.start <= kept.columns.end;
        kept.columns.end = if joins { kept.columns.end.max(next.columns.end) } else { kept.columns.end };
        joins
    });
    let inks = scene.inks;
    let is_idle = |item| inks.items.get(item).kind == GroupKind::Idle && inks.colour(item).is_none();
    let bar = |Stretch { row, columns, ink }| Bar::named(columns, scene.rows.extent(row..row + 1), ink, inks);
    stretches.into_iter().filter(|stretch| !is_idle(stretch.ink.item())).filter_map(bar).collect()
}
