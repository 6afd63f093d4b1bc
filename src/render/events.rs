//! Messages as arrows, instants as marks and the critical path, over a picture; and how dense events are, in a strip
//! beside it.

use super::{Area, Rgb, Rows, Surface};
use crate::query::InstantMark;
use crate::query::findings::PathView;
use crate::query::messages::{Arrow, End};
use crate::trace::{Time, TimeRange};

const INK: Rgb = Rgb([0xff, 0xff, 0xff]);
/// For a message whose other end is on no lane in view.
const FAINT_INK: Rgb = Rgb([0xa4, 0xaa, 0xb6]);
const OUTLINE: Rgb = Rgb([0x0b, 0x0c, 0x10]);
pub const PATH_INK: Rgb = Rgb([0xff, 0xf3, 0x3d]);
const HEAD: f32 = 6.0;

pub type Point = [f32; 2];

/// Where times and rows lie on a canvas.
pub struct Placing<'a> {
    pub canvas: Area,
    pub time: TimeRange,
    pub rows: &'a Rows,
    /// The first in view, among all that are shown.
    pub first_row: usize,
}

/// The part of an arrow that is on the canvas.
pub struct Shaft {
    pub ends: [Point; 2],
    has_head: bool,
}

impl Placing<'_> {
    /// In `f64`, since after a deep zoom it may be billions of points away.
    fn x(&self, time: Time) -> f64 {
        let nanos = (i128::from(time.0) - i128::from(self.time.start.0)) as f64;
        f64::from(self.canvas.left) + nanos / self.time.duration().0.max(1) as f64 * f64::from(self.canvas.width())
    }

    fn y(&self, row: usize) -> f64 {
        let (own, pitch) = (row as f64 - self.first_row as f64, self.rows.lane_height());
        let middle = match row.checked_sub(self.first_row) {
            None => (own + 0.5) * pitch,
            Some(row) if row >= self.rows.count => {
                self.rows.height as f64 + (own - self.rows.count as f64 + 0.5) * pitch
            }
            Some(row) => {
                let pixels = self.rows.extent(row..row + 1);
                pixels.start.midpoint(pixels.end)
            }
        };
        f64::from(self.canvas.top) + middle * f64::from(self.canvas.height()) / self.rows.height as f64
    }

    pub fn point(&self, mark: &InstantMark) -> Point {
        [self.x(mark.time) as f32, self.y(mark.row) as f32]
    }

    /// An end that the filter leaves out lies just beyond the top or the bottom.
    pub fn shaft(&self, arrow: &Arrow) -> Option<Shaft> {
        let Area { left, top, right, bottom } = self.canvas;
        let point = |end: End, other: End| {
            let outside = if end.site < other.site { top - 1.0 } else { bottom + 1.0 };
            [self.x(end.time), end.row.map_or(outside.into(), |row| self.y(row))]
        };
        let (from, to) = (point(arrow.from, arrow.to), point(arrow.to, arrow.from));
        let (mut enters, mut leaves) = (0f64, 1f64);
        for (axis, limits) in [[left, right], [top, bottom]].into_iter().enumerate() {
            let [a, b] = limits.map(|limit| (f64::from(limit) - from[axis]) / (to[axis] - from[axis]));
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        }
        let at = |part: f64| [0, 1].map(|axis| (from[axis] + part * (to[axis] - from[axis])) as f32);
        (enters <= leaves).then(|| Shaft { ends: [at(enters), at(leaves)], has_head: leaves == 1.0 })
    }
}

impl Shaft {
    fn strokes(&self) -> impl Iterator<Item = [Point; 2]> {
        let [from, to] = self.ends;
        let direction = (from[1] - to[1]).atan2(from[0] - to[0]);
        let barb = |turn: f32| [to, [to[0] + HEAD * (direction + turn).cos(), to[1] + HEAD * (direction + turn).sin()]];
        [self.ends, barb(0.42), barb(-0.42)].into_iter().take(if self.has_head { 3 } else { 1 })
    }

    pub fn draw(&self, surface: &mut impl Surface, width: f32, colour: Rgb) {
        self.strokes().for_each(|ends| surface.line(ends, width, colour));
    }
}

pub fn draw_arrows(surface: &mut impl Surface, arrows: &[Arrow], placing: &Placing) {
    let in_view = placing.first_row..placing.first_row + placing.rows.count;
    let is_seen = |end: End| end.row.is_some_and(|row| in_view.contains(&row));
    let ink = |arrow: &Arrow| if is_seen(arrow.from) && is_seen(arrow.to) { INK } else { FAINT_INK };
    let shafts: Vec<(Shaft, Rgb)> =
        arrows.iter().filter_map(|arrow| Some((placing.shaft(arrow)?, ink(arrow)))).collect();
    shafts.iter().for_each(|(shaft, _)| shaft.draw(surface, 1.8, OUTLINE));
    shafts.iter().for_each(|(shaft, ink)| shaft.draw(surface, 1.0, *ink));
}

pub fn draw_instants(surface: &mut impl Surface, marks: &[InstantMark], placing: &Placing) {
    for [x, y] in marks.iter().map(|mark| placing.point(mark)) {
        for (side, colour) in [(7.0, OUTLINE), (4.5, INK)] {
            // A slanted line that is as long as it is wide is a diamond.
            let reach = side / 8f32.sqrt();
            surface.line([[x - reach, y - reach], [x + reach, y + reach]], side, colour);
        }
    }
}

/// Bars in proportion to `counts`, none of which is too low to be seen.
pub fn draw_density(surface: &mut impl Surface, counts: &[u64], area: Area, colour: Rgb) {
    let (most, width) = (counts.iter().max().map_or(1.0, |&most| most as f32), area.width() / counts.len() as f32);
    for (column, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let height = (count as f32 / most * area.height()).max(1.0);
        surface.fill(Area::sized(area.left + column as f32 * width, area.bottom - height, width, height), colour);
    }
}

/// Thick along the lanes that it is on, and thin across where it changes. A lane that the filter leaves out counts as
/// below the others.
pub fn draw_path(surface: &mut impl Surface, path: &PathView, placing: &Placing) {
    let Area { left, top, right, bottom } = placing.canvas;
    let x = |time| placing.x(time).clamp(left.into(), right.into()) as f32;
    let y = |row: Option<usize>| row.map_or(bottom, |row| placing.y(row).clamp(top.into(), bottom.into()) as f32);
    let along = path.legs.iter().filter(|(_, row)| top < y(*row) && y(*row) < bottom);
    let along = along.map(|&(time, row)| ([time.start, time.end].map(|time| [x(time), y(row)]), 3.0));
    let across = path
        .legs
        .array_windows()
        .filter(|[(_, from), (time, to)]| y(*from) != y(*to) && placing.time.contains(time.start));
    let across = across.map(|&[(_, from), (time, to)]| ([from, to].map(|row| [x(time.start), y(row)]), 1.0));
    let strokes: Vec<([Point; 2], f32)> = across.chain(along).collect();
    strokes.iter().for_each(|&(ends, width)| surface.line(ends, width * 1.4 + 0.8, OUTLINE));
    strokes.iter().for_each(|&(ends, width)| surface.line(ends, width, PATH_INK));
}
