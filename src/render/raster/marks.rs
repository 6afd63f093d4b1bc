//! Keeps isolated activity, such as a short GPU kernel, visible at every zoom.
//!
//! That overstates its area, so all marks of a picture share one small allowance. However many there are, no
//! function's share of the picture grows by more than that.

use std::ops::Range;

use super::blend::Cell;
use super::sheet::covered_rows;
use crate::render::Image;
use crate::render::colour::{ENCODER, Light, cover, mix};

/// As a part of the picture's area.
const ALLOWANCE: f32 = 0.003;
/// A mark is a quarter of its lane's height, but within these bounds in pixels.
const HEIGHTS: (f64, f64) = (0.6, 16.0);

/// The last pixel row of something that ends at `bottom`.
fn row_above(bottom: f64) -> usize {
    (bottom.ceil() as usize).saturating_sub(1)
}

pub struct Mark {
    light: Light,
    x: u32,
    bottom: f32,
    /// In pixels: the activity's true height, and the one that would make it easy to see.
    painted: f32,
    wanted: f32,
}

impl Mark {
    pub fn x(&self) -> usize {
        self.x as usize
    }

    pub fn bottom_row(&self) -> usize {
        row_above(self.bottom.into())
    }
}

pub struct Strip<'a> {
    pub cells: &'a [Cell],
    pub first_column: usize,
    pub extent: Range<f64>,
    pub lane_height: f64,
    pub lanes: usize,
}

impl Strip<'_> {
    pub fn bottom_row(&self) -> usize {
        row_above(self.extent.end)
    }

    /// Columns with some activity, where neither they nor their neighbours have enough to be seen.
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        let wanted = (self.lane_height / 4.0).clamp(HEIGHTS.0, HEIGHTS.1) as f32;
        let height = self.lanes as f32 * self.lane_height as f32;
        let faint_cover = self.lanes as f32 * (wanted / height).min(0.25);
        let bottom = if height >= 1.0 { self.extent.end as f32 } else { self.bottom_row() as f32 + 1.0 };
        let is_faint = move |index: usize| self.cells.get(index).is_none_or(|cell| cover(cell.light) < faint_cover);
        let is_isolated = move |&(index, cell): &(usize, &Cell)| {
            cover(cell.light) < faint_cover
                && cover(cell.seen) > 0.0
                && is_faint(index.wrapping_sub(1))
                && is_faint(index + 1)
        };
        self.cells.iter().enumerate().filter(is_isolated).map(move |(index, cell)| Mark {
            light: cell.seen / cover(cell.seen),
            x: (self.first_column + index) as u32,
            bottom,
            painted: cover(cell.light).max(0.0) * self.lane_height as f32,
            wanted,
        })
    }
}

pub fn paint(image: &mut Image, marks: &[Mark]) {
    let allowance = f64::from(ALLOWANCE) * image.pixels.len() as f64;
    let added =
        |scale: f32| marks.iter().map(|mark| f64::from((mark.wanted * scale - mark.painted).max(0.0))).sum::<f64>();
    // The largest scale that fits, by bisection. The faintest marks gain the most from it.
    let mut scale = 1.0;
    if added(scale) > allowance {
        scale = 0.0;
        for step in (1..=12).map(|halvings| 0.5f32.powi(halvings)) {
            scale += if added(scale + step) <= allowance { step } else { 0.0 };
        }
    }
    for mark in marks {
        let extent = f64::from(mark.bottom - mark.wanted * scale)..f64::from(mark.bottom - mark.painted);
        for (row, covered) in covered_rows(extent, &(0..image.height)) {
            let pixel = &mut image.pixels[row * image.width + mark.x()];
            *pixel = ENCODER.encode(mix(pixel.rgb().light(), mark.light, covered));
        }
    }
}
