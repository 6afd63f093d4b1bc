//! Thin lanes: the shares in each column are averaged, in linear light, into one colour.

use std::ops::Range;

use super::columns::{Changes, Columns, FRACTION_BITS, Visitor};
use crate::render::colour::Light;
use crate::trace::{ContextId, ContextTable, Steps};

/// Up to this many lanes may be added before the sums are taken. Beyond that they would no longer be exact.
pub const MOST_LANES: usize = 1024;
/// With more segments per column than this it pays to sum a column in a register and mispredict its end.
pub const DENSE: usize = 4;

/// One column of a strip of lanes.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// Summed over the lanes.
    pub light: Light,
    /// Some positive multiple of the colour of what was active here, however briefly.
    pub seen: Light,
}

/// A colour is entered only where it changes, so that a lane costs its segments and not its width.
#[derive(Default)]
pub struct Blend {
    columns: Range<usize>,
    /// Each with the change of colour that holds from its left edge on, and a correction for that column alone.
    cells: Vec<(Light, Cell)>,
}

impl Blend {
    pub fn begin(&mut self, columns: Range<usize>) {
        self.cells.clear();
        self.cells.resize(columns.len() + 1, Default::default());
        self.columns = columns;
    }

    pub fn add_lane(&mut self, lane: Steps, grid: &Columns, lights: &ContextTable<Light>) {
        let lane = lane.around(grid.times(&self.columns));
        match lane.segments.len() < DENSE * self.columns.len() {
            true => self.add_sparse(grid.changes(lane, &self.columns), lights),
            false => self.add_dense(lane, grid, lights),
        }
    }

    pub fn fill(&mut self, columns: Range<usize>, light: Light) {
        self.cells[columns.start - self.columns.start].0 += light;
        self.cells[columns.end - self.columns.start].0 -= light;
    }

    pub fn cell(&mut self, column: usize) -> &mut Cell {
        &mut self.cells[column - self.columns.start].1
    }

    #[inline(never)]
    fn add_dense(&mut self, lane: Steps, grid: &Columns, lights: &ContextTable<Light>) {
        let columns = self.columns.clone();
        let mut sum =
            ColumnSum { blend: self, light_of: lights.lookup(), sum: Light::ZERO, scale: grid.per_nanosecond() };
        lane.specialised(
            #[inline(always)]
            |lane| grid.walk(lane, columns, &mut sum),
        );
    }

    #[inline(never)]
    fn add_sparse(&mut self, changes: Changes, lights: &ContextTable<Light>) {
        let (light_of, cells) = (lights.lookup(), self.cells.as_mut_slice());
        let mut current = *light_of(changes.first_context());
        cells[0].0 += current;
        changes.for_each(
            #[inline(always)]
            |offset, before, context| {
                let light = *light_of(context);
                if let Some((onwards, cell)) = cells.get_mut(offset) {
                    let change = light - current;
                    *onwards += change;
                    cell.light -= change * (before as i32 as f32 / (1 << FRACTION_BITS) as f32);
                    cell.seen += light;
                }
                current = light;
            },
        );
    }

    /// The cells from left to right.
    pub fn finish(&self) -> impl Iterator<Item = Cell> {
        let mut held = Light::ZERO;
        self.cells[..self.columns.len()].iter().map(move |(onwards, cell)| {
            held += *onwards;
            Cell { light: held + cell.light, seen: cell.seen }
        })
    }
}

struct ColumnSum<'a, Lookup> {
    blend: &'a mut Blend,
    light_of: Lookup,
    sum: Light,
    scale: f32,
}

impl<'a, Lookup: Fn(ContextId) -> &'a Light> Visitor for ColumnSum<'_, Lookup> {
    #[inline(always)]
    fn solid(&mut self, columns: Range<usize>, context: ContextId) {
        self.blend.fill(columns, *(self.light_of)(context));
    }

    #[inline(always)]
    fn add(&mut self, context: ContextId, nanos: f32) {
        self.sum += *(self.light_of)(context) * nanos;
    }

    #[inline(always)]
    fn carry(&mut self, column: usize) {
        self.close(column);
    }

    #[inline(always)]
    fn close(&mut self, column: usize) {
        let (light, cell) = (std::mem::take(&mut self.sum) * self.scale, self.blend.cell(column));
        cell.light += light;
        cell.seen += light;
    }
}
