//! Thin lanes: the shares in each column are averaged, in linear light, into one colour.

use std::ops::Range;

use super::columns::{Columns, Visitor};
use crate::render::colour::Light;
use crate::trace::{ContextId, ContextTable, Steps};

/// Up to this many lanes may be added before the sums are taken. Beyond that they would no longer be exact.
pub const MOST_LANES: usize = 1024;
/// With more segments per column than this it pays to sum a column in a register and mispredict its end.
const DENSE: usize = 4;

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
        let columns_per_nanosecond = ((grid.count as u128) << 64).div_ceil(grid.span.into());
        match u64::try_from(columns_per_nanosecond) {
            Ok(scale) if lane.segments.len() < DENSE * self.columns.len() => self.add_sparse(lane, grid, scale, lights),
            _ => self.add_dense(lane, grid, lights),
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

    /// Has no branch that depends on the data. `scale` is a fraction of 64 bits.
    #[inline(never)]
    fn add_sparse(&mut self, lane: Steps, grid: &Columns, scale: u64, lights: &ContextTable<Light>) {
        const FRACTION_BITS: u32 = 24;
        let (light_of, times, first_column) = (lights.lookup(), grid.times(&self.columns), self.columns.start);
        let Some((last, lasting)) = lane.segments.split_last() else { return };
        let first = lane.count_before(times.start);
        let mut current = match first.checked_sub(1).and_then(|before| lasting.get(before)) {
            Some(before) => *light_of(lane.context(before)),
            None => Light::ZERO,
        };
        let cells = self.cells.as_mut_slice();
        cells[0].0 += current;
        let mut change_to = |time: u64, light: Light| {
            let position = u128::from(time.wrapping_sub(grid.start.0)) * u128::from(scale);
            let before = (position as u64 >> (64 - FRACTION_BITS)) as i32 as f32 / (1 << FRACTION_BITS) as f32;
            if let Some((onwards, cell)) = cells.get_mut(((position >> 64) as usize).wrapping_sub(first_column)) {
                let change = light - current;
                *onwards += change;
                cell.light -= change * before;
                cell.seen += light;
            }
            current = light;
        };
        for segment in lasting.get(first..).unwrap_or_default() {
            segment.prefetch_ahead();
            change_to(segment.time().0, *light_of(lane.context(segment)));
        }
        if times.contains(last.time()) {
            change_to(last.time().0, Light::ZERO);
        }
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
