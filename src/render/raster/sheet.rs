//! A tile as light, before it becomes pixels, and the stacking of a tall lane's shares on it.

use std::ops::Range;

use super::Band;
use super::tile::Tile;
use crate::render::colour::{ENCODER, Light, cover, mix};
use crate::render::inks::Ink;
use crate::render::{Image, Inks};

/// A pixel that a highlighted function touches has at least this much of its colour, and more as its share grows.
const LEAST_HIGHLIGHT: f32 = 0.4;

#[derive(Default)]
pub struct Sheet {
    /// One more than the tile's on each side, since marks and the edges of bars depend on their neighbours.
    pub x: Range<usize>,
    y: Range<usize>,
    light: Vec<Light>,
    /// A highlighted ink that touches the pixel. Empty without a highlight.
    touched: Vec<Ink>,
}

/// The pixel rows within `clip` that `extent` overlaps, each with how much of it is covered.
pub fn covered_rows(extent: Range<f64>, clip: &Range<usize>) -> impl Iterator<Item = (usize, f32)> + use<> {
    // The rows are worked out, and not filtered: the compiler unrolls such a search for far more rows than most have.
    let whole = extent.end as usize;
    let end = if extent.is_empty() { 0 } else { whole + usize::from((whole as f64) < extent.end) };
    let rows = (extent.start as usize).max(clip.start)..end.min(clip.end);
    rows.map(move |row| (row, (extent.end.min(row as f64 + 1.0) - extent.start.max(row as f64)) as f32))
}

impl Sheet {
    pub fn begin(&mut self, tile: &Tile, picture_width: usize, has_highlight: bool) {
        (self.x, self.y) = (tile.x.start.saturating_sub(1)..picture_width.min(tile.x.end + 1), tile.y.clone());
        self.light.clear();
        self.light.resize(self.x.len() * self.y.len(), Light::ZERO);
        self.touched.clear();
        self.touched.resize(if has_highlight { self.light.len() } else { 0 }, Ink::default());
    }

    fn span(&self, row: usize, columns: &Range<usize>) -> Range<usize> {
        let first = (row - self.y.start) * self.x.len() + columns.start - self.x.start;
        first..first + columns.len()
    }

    /// Adds a light for each column, all the way down `extent`.
    pub fn add_strip(&mut self, extent: &Range<f64>, lights: impl Iterator<Item = Light> + Clone) {
        for (row, covered) in covered_rows(extent.clone(), &self.y) {
            let span = self.span(row, &self.x);
            self.light[span].iter_mut().zip(lights.clone()).for_each(|(pixel, light)| *pixel += light * covered);
        }
    }

    pub fn touch_strip(&mut self, extent: &Range<f64>, inks: &[Ink]) {
        for (row, _) in covered_rows(extent.clone(), &self.y) {
            let span = self.span(row, &self.x);
            self.touched[span].iter_mut().zip(inks).for_each(|(pixel, ink)| *pixel = (*pixel).max(*ink));
        }
    }

    pub fn is_lit(&self, column: usize, row: usize) -> bool {
        self.y.contains(&row)
            && self.touched.get(self.span(row, &(column..column + 1)).start).is_some_and(|ink| ink.is_lit())
    }

    pub fn fill(&mut self, columns: &Range<usize>, extent: Range<f64>, light: Light) {
        if cover(light) > 0.0 {
            for (row, covered) in covered_rows(extent, &self.y) {
                let span = self.span(row, columns);
                self.light[span].iter_mut().for_each(|pixel| *pixel += light * covered);
            }
        }
    }

    /// For stacking the shares of so many `lanes` within `extent`.
    pub fn heap(&mut self, extent: Range<f64>, lanes: usize) -> Heap<'_> {
        let per_lane = (extent.end - extent.start) / lanes.max(1) as f64;
        Heap { tops: vec![extent.end; self.x.len()], ceiling: extent.start, per_lane, sheet: self }
    }

    pub fn encode(&self, tile: &Tile, inks: &Inks) -> Band {
        let encoder = &*ENCODER;
        let mut pixels = Vec::with_capacity(tile.x.len() * tile.y.len());
        for span in tile.y.clone().map(|row| self.span(row, &tile.x)) {
            let lights = &self.light[span.clone()];
            let lit = |(&light, ink): (&Light, &Ink)| match ink.is_lit() {
                true => encoder.encode(mix(light, inks.lights[ink.index()], LEAST_HIGHLIGHT)),
                false => encoder.encode(light),
            };
            match self.touched.get(span) {
                Some(touched) => pixels.extend(lights.iter().zip(touched).map(lit)),
                None => pixels.extend(lights.iter().map(|&light| encoder.encode(light))),
            }
        }
        let image = Image { width: tile.x.len(), height: tile.y.len(), pixels };
        Band { left: tile.x.start, top: tile.y.start, image }
    }
}

/// Stacks strata from the bottom up. What is idle has no light, and so is left at the top.
pub struct Heap<'a> {
    sheet: &'a mut Sheet,
    tops: Vec<f64>,
    ceiling: f64,
    per_lane: f64,
}

impl Heap<'_> {
    /// Each column's light, summed over the lanes.
    pub fn add(&mut self, lights: impl Iterator<Item = Light>) {
        for ((column, top), light) in
            self.sheet.x.clone().zip(&mut self.tops).zip(lights).filter(|(_, light)| cover(*light) > 1e-6)
        {
            let bottom = std::mem::replace(top, self.ceiling.max(*top - f64::from(cover(light)) * self.per_lane));
            self.sheet.fill(&(column..column + 1), *top..bottom, light / cover(light));
        }
    }
}

/// Paints one tall lane from left to right. The column in which two wide bars meet is blended and not stacked, so
/// that their edge is straight.
pub struct Stacker<'a> {
    sheet: &'a mut Sheet,
    inks: &'a Inks,
    extent: Range<f64>,
    /// The ink that filled the last column.
    solid: Option<Ink>,
    undecided: Option<PossibleEdge>,
}

struct PossibleEdge {
    column: usize,
    shares: [(Ink, f32); 2],
    /// It is an edge if this fills the next column.
    right: Ink,
}

impl<'a> Stacker<'a> {
    pub fn new(sheet: &'a mut Sheet, inks: &'a Inks, extent: Range<f64>) -> Self {
        Stacker { sheet, inks, extent, solid: None, undecided: None }
    }

    pub fn add(&mut self, columns: &Range<usize>, shares: &[(Ink, f32)]) {
        let solid = if let [(only, _)] = *shares { Some(only) } else { None };
        self.decide(solid);
        match (shares, std::mem::replace(&mut self.solid, solid)) {
            (&[a, b], Some(left)) if left == a.0 || left == b.0 => {
                self.undecided = Some(PossibleEdge {
                    column: columns.start,
                    shares: [a, b],
                    right: if left == a.0 { b.0 } else { a.0 },
                });
            }
            _ => self.stack(columns, shares),
        }
    }

    pub fn finish(mut self) {
        self.decide(None);
    }

    fn decide(&mut self, next: Option<Ink>) {
        let Some(PossibleEdge { column, shares, right }) = self.undecided.take() else { return };
        if next == Some(right) {
            let [a, b] = shares.map(|(ink, share)| self.inks.lights[ink.index()] * share);
            self.sheet.fill(&(column..column + 1), self.extent.clone(), a + b);
        } else {
            self.stack(&(column..column + 1), &shares);
        }
    }

    fn stack(&mut self, columns: &Range<usize>, shares: &[(Ink, f32)]) {
        let Range { start: mut top, end } = self.extent;
        let height = end - top;
        for &(ink, share) in shares {
            let bottom = end.min(top + f64::from(share) * height);
            self.sheet.fill(columns, top..bottom, self.inks.lights[ink.index()]);
            top = bottom;
        }
    }
}

#[test]
fn only_rows_with_some_cover_are_given() {
    let rows = |extent| Vec::from_iter(covered_rows(extent, &(1..5)));
    assert_eq!(rows(0.5..3.0), [(1, 1.0), (2, 1.0)]);
    assert_eq!(rows(3.75..9.0), [(3, 0.25), (4, 1.0)]);
    assert_eq!(rows(2.25..2.5), [(2, 0.25)]);
    assert!(rows(2.5..2.5).is_empty() && rows(-3.0..-1.0).is_empty());
}
