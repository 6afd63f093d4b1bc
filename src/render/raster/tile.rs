//! Paints one rectangle of a picture, strip by strip. A strip is one lane, or several that are folded or share a
//! pixel row.

use std::ops::Range;

use super::blend::{self, Blend, Cell};
use super::cells::Tally;
use super::columns::INSTANT;
use super::marks::{self, Mark};
use super::pile::Pile;
use super::sheet::{Sheet, Stacker};
use super::{Band, NAMED_BAR, Scene, Stretch};
use crate::render::Mode;
use crate::render::colour::Light;
use crate::render::inks::Ink;
use crate::trace::{Cancelled, Condenser, LaneId, Segment, Steps, TimeRange};

/// From this height in pixels a lane shows its shares stacked. In fewer pixels a stack only looks ragged.
pub const LEAST_STACKED_HEIGHT: f64 = 16.0;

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
    condenser: Condenser,
    sheet: Sheet,
    blend: Blend,
    tally: Tally<Ink>,
    pile: Pile,
    cells: Vec<Cell>,
    /// For each column of the strip, a highlighted ink that touches it.
    touched: Vec<Ink>,
}

impl Painter {
    pub fn paint(&mut self, scene: &Scene, tile: &Tile) -> Result<(Band, Findings), Cancelled> {
        self.sheet.begin(tile, scene.columns.count, scene.inks.has_highlight);
        let mut findings = Findings::default();
        let mut rows = scene.rows.within(tile.y.clone());
        while !rows.is_empty() {
            let most = scene.rows.fold_of(rows.start).len().max(blend::MOST_LANES);
            let strip = rows.start..scene.rows.strip_end(rows.start).min(rows.start + most);
            // Apart, so that a rare kernel is found although busy CPU threads share its pixel row.
            for gpu in [false, true] {
                let of_kind = |lane: &&LaneId| scene.trace.lanes[**lane].place.unit.is_gpu() == gpu;
                let lanes: Vec<LaneId> = scene.scope.lanes[strip.clone()].iter().filter(of_kind).copied().collect();
                if !lanes.is_empty() {
                    self.paint_strip(scene, tile, strip.clone(), &lanes, &mut findings)?;
                }
            }
            rows.start = strip.end;
        }
        findings.marks.retain(|mark| !self.sheet.is_lit(mark.x(), mark.bottom_row()));
        Ok((self.sheet.encode(tile, scene.inks), findings))
    }

    fn paint_strip(
        &mut self,
        scene: &Scene,
        tile: &Tile,
        rows: Range<usize>,
        lanes: &[LaneId],
        findings: &mut Findings,
    ) -> Result<(), Cancelled> {
        let (extent, columns) = (scene.rows.extent(rows.clone()), self.sheet.x.clone());
        let own_height = if rows.len() == 1 { scene.rows.lane_height() } else { 0.0 };
        let is_piled =
            rows.len() > 1 && extent.end - extent.start >= LEAST_STACKED_HEIGHT && scene.inks.mode == Mode::Shares;
        if is_piled {
            self.pile.begin(columns.clone(), scene.inks);
        }
        self.blend.begin(columns.clone());
        self.touched.clear();
        self.touched.resize(columns.len(), Ink::default());
        let mut condenser = std::mem::take(&mut self.condenser);
        for lane in scene.trace.prefetching(lanes, scene.columns.times(&columns)) {
            let lane = condenser.condense(scene.trace, lane, scene.columns.edges(&columns), scene.progress)?;
            if is_piled {
                self.pile.add_lane(lane, &scene.columns, scene.inks);
            }
            if own_height >= NAMED_BAR.1 || scene.inks.mode == Mode::Longest {
                self.add_cells(scene, lane, rows.start, own_height, &mut findings.stretches);
            } else {
                self.blend.add_lane(lane, &scene.columns, &scene.inks.light_of_context);
            }
            if scene.inks.has_highlight {
                self.touch(scene, lane);
            }
        }
        self.condenser = condenser;
        if is_piled {
            let mut heap = self.sheet.heap(extent.clone(), lanes.len());
            self.pile.drain(scene.inks, |_, lights| heap.add(lights.iter().copied()));
        }
        self.cells.clear();
        self.cells.extend(self.blend.finish());
        if !is_piled && own_height < LEAST_STACKED_HEIGHT {
            let per_lane = 1.0 / rows.len() as f32;
            self.sheet.add_strip(&extent, self.cells.iter().map(|cell| cell.light * per_lane));
        }
        if scene.inks.has_highlight {
            self.sheet.touch_strip(&extent, &self.touched);
        }
        let strip = marks::Strip {
            cells: &self.cells,
            first_column: columns.start,
            extent,
            lane_height: scene.rows.lane_height(),
            lanes: lanes.len(),
        };
        if tile.y.contains(&strip.bottom_row()) {
            findings.marks.extend(strip.marks().filter(|mark| tile.x.contains(&mark.x())));
        }
        Ok(())
    }

    /// Adds a lane to the blend function by function. If it is tall enough, notes its bars and paints it stacked.
    fn add_cells(&mut self, scene: &Scene, lane: Steps, row: usize, height: f64, stretches: &mut Vec<Stretch>) {
        let Painter { sheet, blend, tally, .. } = self;
        let (inks, all_columns, extent) = (scene.inks, sheet.x.clone(), scene.rows.extent(row..row + 1));
        let light_of = |&(ink, share): &(Ink, f32)| inks.lights[ink.index()] * share;
        let mut stacker = Stacker::new(sheet, inks, extent);
        let first_stretch = stretches.len();
        tally.for_each_cell(
            lane,
            &scene.columns,
            all_columns.clone(),
            (&inks.of_context, inks.lights.len()),
            |columns, shares, instant| {
                let seen = shares.iter().map(light_of).fold(Light::ZERO, |sum, light| sum + light);
                blend.cell(columns.start).seen += seen + light_of(&(instant, INSTANT));
                let longest;
                let (shares, light) = match inks.mode {
                    Mode::Shares => (shares, seen),
                    Mode::Longest => {
                        longest = shares.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(ink, _)| (ink, 1.0));
                        (longest.as_slice(), longest.as_ref().map_or(Light::ZERO, light_of))
                    }
                };
                match columns.len() {
                    1 => blend.cell(columns.start).light += light,
                    _ => blend.fill(columns.clone(), light),
                }
                if height >= LEAST_STACKED_HEIGHT {
                    stacker.add(&columns, shares);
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
            },
        );
        stacker.finish();
    }

    /// In integers, so that one nanosecond in a day is not rounded away.
    #[inline(never)]
    fn touch(&mut self, scene: &Scene, lane: Steps) {
        let (grid, columns, ink_of) = (&scene.columns, &self.sheet.x, scene.inks.of_context.lookup());
        let mut times = grid.times(columns);
        // What happens at the trace's last instant belongs to the last column.
        let last_instant = Some(times.end).filter(|&end| end == scene.trace.span.end && columns.end == grid.count);
        times.end.0 = times.end.0.saturating_add(1);
        let lane = lane.around(times);
        let ink_at = |segment: &Segment| *ink_of(lane.context(segment));
        let mut rest = lane.segments;
        while let Some(lit) = find(rest, |segment| ink_at(segment).is_lit()) {
            let (ink, start) = (ink_at(&rest[lit]), rest[lit].time());
            rest = &rest[lit + 1..];
            let interval = TimeRange::new(start, rest.first().map_or(start, Segment::time));
            let touched =
                if Some(start) == last_instant { grid.count - 1..grid.count } else { grid.touched_by(interval) };
            let touched = touched.start.max(columns.start)..touched.end.min(columns.end);
            if touched.is_empty() {
                continue;
            }
            let cells = &mut self.touched[touched.start - columns.start..touched.end - columns.start];
            cells.iter_mut().for_each(|cell| *cell = (*cell).max(ink));
            // In the rest of that column only a greater ink matters, and the segment that reaches beyond it.
            let until = grid.times(&touched).end;
            let matters =
                |segment: &Segment| (segment.time() >= until) | ink_at(segment).is_lit() & (ink_at(segment) > ink);
            rest = &rest[find(rest, matters).unwrap_or(rest.len()).saturating_sub(1)..];
        }
    }
}

/// Like `position`, but with one branch for several segments.
#[inline(always)]
fn find(segments: &[Segment], is_wanted: impl Fn(&Segment) -> bool) -> Option<usize> {
    let passed = segments.as_chunks::<4>().0.iter().take_while(|four| {
        four[3].prefetch_ahead();
        !four.iter().fold(false, |any, segment| any | is_wanted(segment))
    });
    let first = 4 * passed.count();
    Some(first + segments[first..].iter().position(is_wanted)?)
}
