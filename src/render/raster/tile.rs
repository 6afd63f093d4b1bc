//! Paints one rectangle of a picture, strip by strip. A strip is one lane, or several that share a pixel row.

use std::ops::Range;

use super::blend::{self, Blend, Cell};
use super::cells::Tally;
use super::marks::{self, Mark};
use super::{Band, NAMED_BAR, Scene, Stretch};
use crate::render::colour::{ENCODER, Light, cover, mix};
use crate::render::inks::Ink;
use crate::render::{Image, Mode};
use crate::trace::{Cancelled, LaneId, Steps};

/// From this height in pixels a lane shows its shares stacked. In fewer pixels a stack only looks ragged.
const LEAST_STACKED_HEIGHT: f64 = 16.0;
/// A pixel that a highlighted function touches has at least this much of its colour, and more as its share grows.
const LEAST_HIGHLIGHT: f32 = 0.4;

pub struct Tile {
    pub x: Range<usize>,
    pub y: Range<usize>,
}

/// What can be dealt with only when all tiles are done.
#[derive(Default)]
pub struct Findings {
    pub marks: Vec<Mark>,
    pub stretches: Vec<Stretch>,
}

/// Buffers that one thread reuses from tile to tile.
#[derive(Default)]
pub struct Painter {
    sheet: Sheet,
    blend: Blend,
    tally: Tally,
    cells: Vec<Cell>,
    /// For each column of the strip, a highlighted ink that touches it.
    touched: Vec<Ink>,
}

/// The tile as light. It has one more column on each side, since a mark depends on its neighbours.
#[derive(Default)]
struct Sheet {
    x: Range<usize>,
    y: Range<usize>,
    light: Vec<Light>,
    /// Empty without a highlight.
    touched: Vec<Ink>,
}

/// The pixel rows within `clip` that `extent` overlaps, each with how much of it is covered.
pub fn covered_rows(extent: Range<f64>, clip: &Range<usize>) -> impl Iterator<Item = (usize, f32)> + use<> {
    let rows = (extent.start as usize).max(clip.start)..(extent.end as usize + 1).min(clip.end);
    let covered = move |row: usize| (row, (extent.end.min(row as f64 + 1.0) - extent.start.max(row as f64)) as f32);
    rows.map(covered).filter(|(_, covered)| *covered > 0.0)
}

impl Sheet {
    fn span(&self, row: usize, columns: &Range<usize>) -> Range<usize> {
        let first = (row - self.y.start) * self.x.len() + columns.start - self.x.start;
        first..first + columns.len()
    }

    /// Shares out `extent` from the top.
    fn stack(&mut self, columns: &Range<usize>, extent: &Range<f64>, shares: impl Iterator<Item = (Light, f32)>) {
        let mut top = extent.start;
        for (light, share) in shares {
            let bottom = extent.end.min(top + f64::from(share) * (extent.end - extent.start));
            if cover(light) > 0.0 {
                for (row, covered) in covered_rows(top..bottom, &self.y) {
                    let span = self.span(row, columns);
                    self.light[span].iter_mut().for_each(|pixel| *pixel += light * covered);
                }
            }
            top = bottom;
        }
    }
}

impl Painter {
    pub fn paint(&mut self, scene: &Scene, tile: &Tile) -> Result<(Band, Findings), Cancelled> {
        let sheet = &mut self.sheet;
        (sheet.x, sheet.y) = (tile.x.start.saturating_sub(1)..scene.columns.count.min(tile.x.end + 1), tile.y.clone());
        sheet.light.clear();
        sheet.light.resize(sheet.x.len() * sheet.y.len(), Light::ZERO);
        sheet.touched.clear();
        sheet.touched.resize(if scene.inks.has_highlight { sheet.light.len() } else { 0 }, Ink::default());

        let mut findings = Findings::default();
        let mut rows = scene.rows.within(tile.y.clone());
        while !rows.is_empty() {
            let strip = rows.start..scene.rows.strip_end(rows.start).min(rows.start + blend::MOST_LANES);
            // Apart, so that a rare kernel is found although busy CPU threads share its pixel row.
            for gpu in [false, true] {
                let of_kind = |lane: &&LaneId| scene.trace.lanes[**lane].place.unit.is_gpu() == gpu;
                let lanes: Vec<Steps> =
                    scene.scope.lanes[strip.clone()].iter().filter(of_kind).map(|&id| scene.trace.steps(id)).collect();
                if !lanes.is_empty() {
                    self.paint_strip(scene, tile, strip.clone(), &lanes, &mut findings)?;
                }
            }
            rows.start = strip.end;
        }
        Ok((self.encode(scene, tile), findings))
    }

    fn paint_strip(
        &mut self,
        scene: &Scene,
        tile: &Tile,
        rows: Range<usize>,
        lanes: &[Steps],
        findings: &mut Findings,
    ) -> Result<(), Cancelled> {
        let (extent, columns) = (scene.rows.extent(rows.clone()), self.sheet.x.clone());
        let is_stacked = scene.rows.lane_height() >= LEAST_STACKED_HEIGHT;
        self.blend.begin(columns.clone());
        self.touched.clear();
        self.touched.resize(columns.len(), Ink::default());
        for &lane in lanes {
            scene.progress.check()?;
            if scene.rows.lane_height() >= NAMED_BAR.1 || scene.inks.mode == Mode::Longest {
                self.add_cells(scene, lane, rows.start, &mut findings.stretches);
            } else {
                self.blend.add_lane(lane, &scene.columns, &scene.inks.light_of_context);
            }
            if scene.inks.has_highlight {
                self.touch(scene, lane);
            }
        }
        self.cells.clear();
        self.cells.extend(self.blend.finish());
        for (row, covered) in covered_rows(extent.clone(), &tile.y) {
            let (span, weight) = (self.sheet.span(row, &columns), covered / rows.len() as f32);
            if !is_stacked {
                self.sheet.light[span.clone()]
                    .iter_mut()
                    .zip(&self.cells)
                    .for_each(|(pixel, cell)| *pixel += cell.light * weight);
            }
            let touched = self.sheet.touched.get_mut(span).unwrap_or_default();
            touched.iter_mut().zip(&self.touched).for_each(|(pixel, ink)| *pixel = (*pixel).max(*ink));
        }
        let strip = marks::Strip {
            cells: &self.cells,
            first_column: columns.start,
            extent,
            lane_height: scene.rows.lane_height(),
            lanes: lanes.len(),
        };
        let is_ours = |mark: &Mark| tile.x.contains(&mark.x()) && !self.touched[mark.x() - columns.start].is_lit();
        if tile.y.contains(&strip.bottom_row()) {
            findings.marks.extend(strip.marks().filter(is_ours));
        }
        Ok(())
    }

    /// Adds a lane to the blend function by function. If it is tall enough, notes its bars and paints it stacked.
    fn add_cells(&mut self, scene: &Scene, lane: Steps, row: usize, stretches: &mut Vec<Stretch>) {
        let Painter { sheet, blend, tally, .. } = self;
        let (inks, all_columns, extent) = (scene.inks, sheet.x.clone(), scene.rows.extent(row..row + 1));
        let height = scene.rows.lane_height();
        let light_of = |&(ink, share): &(Ink, f32)| inks.lights[ink.index()] * share;
        let first_stretch = stretches.len();
        tally.for_each_cell(lane, &scene.columns, all_columns.clone(), inks, |columns, shares| {
            let seen = shares.iter().map(light_of).fold(Light::ZERO, |sum, light| sum + light);
            blend.cell(columns.start).seen += seen;
            let longest = shares.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(ink, _)| (ink, 1.0));
            let (shares, light) = match inks.mode {
                Mode::Shares => (shares, seen),
                Mode::Longest => (longest.as_slice(), longest.as_ref().map_or(Light::ZERO, light_of)),
            };
            match columns.len() {
                1 => blend.cell(columns.start).light += light,
                _ => blend.fill(columns.clone(), light),
            }
            if height >= LEAST_STACKED_HEIGHT {
                sheet.stack(&columns, &extent, shares.iter().map(|&(ink, share)| (inks.lights[ink.index()], share)));
            }
            if let (&[(ink, _)], true) = (shares, height >= NAMED_BAR.1) {
                match stretches[first_stretch..].last_mut() {
                    Some(last) if last.ink == ink && last.columns.end == columns.start => {
                        last.columns.end = columns.end
                    }
                    // Too short for a name, and not at the tile's edge, where it might go on.
                    Some(last) if last.columns.len() < NAMED_BAR.0 && last.columns.start > all_columns.start => {
                        *last = Stretch { row, columns, ink };
                    }
                    _ => stretches.push(Stretch { row, columns, ink }),
                }
            }
        });
    }

    /// In integers, so that one nanosecond in a day is not rounded away.
    #[inline(never)]
    fn touch(&mut self, scene: &Scene, lane: Steps) {
        let (grid, columns, ink_of) = (&scene.columns, &self.sheet.x, scene.inks.of_context.lookup());
        let mut times = grid.times(columns);
        // What happens at the trace's last instant belongs to the last column.
        let last_instant = Some(times.end).filter(|&end| end == scene.trace.span.end && columns.end == grid.count);
        times.end.0 = times.end.0.saturating_add(1);
        let (mut known_ink, mut known_until) = (Ink::default(), times.start);
        for (context, interval) in lane.around(times).intervals() {
            let ink = *ink_of(context);
            if !ink.is_lit() | (ink <= known_ink) & (interval.end < known_until) {
                continue;
            }
            let touched = if Some(interval.start) == last_instant {
                grid.count - 1..grid.count
            } else {
                grid.touched_by(interval)
            };
            let touched = touched.start.max(columns.start)..touched.end.min(columns.end);
            if !touched.is_empty() {
                let cells = &mut self.touched[touched.start - columns.start..touched.end - columns.start];
                cells.iter_mut().for_each(|cell| *cell = (*cell).max(ink));
                (known_ink, known_until) = (ink, grid.times(&touched).end);
            }
        }
    }

    fn encode(&self, scene: &Scene, tile: &Tile) -> Band {
        let (encoder, sheet) = (&*ENCODER, &self.sheet);
        let mut pixels = Vec::with_capacity(tile.x.len() * tile.y.len());
        for span in tile.y.clone().map(|row| sheet.span(row, &tile.x)) {
            let lights = &sheet.light[span.clone()];
            let lit = |(&light, ink): (&Light, &Ink)| match ink.is_lit() {
                true => encoder.encode(mix(light, scene.inks.lights[ink.index()], LEAST_HIGHLIGHT)),
                false => encoder.encode(light),
            };
            match sheet.touched.get(span) {
                Some(touched) => pixels.extend(lights.iter().zip(touched).map(lit)),
                None => pixels.extend(lights.iter().map(|&light| encoder.encode(light))),
            }
        }
        Band {
            left: tile.x.start,
            top: tile.y.start,
            image: Image { width: tile.x.len(), height: tile.y.len(), pixels },
        }
    }
}
