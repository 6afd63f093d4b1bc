//! The shares of many lanes together, kept apart by function so that they can be stacked.

use std::ops::Range;

use super::columns::{Columns, Visitor};
use crate::render::Inks;
use crate::render::colour::Light;
use crate::render::inks::Stratum;
use crate::trace::{ContextId, Steps};

/// The change of light that holds from a column's left edge on, and a correction for that column alone.
type Cell = [Light; 2];

/// Scratch space, all zero after [`Pile::drain`].
#[derive(Default)]
pub struct Pile {
    columns: Range<usize>,
    /// Stratum by stratum.
    cells: Vec<Cell>,
    is_used: Vec<bool>,
}

impl Pile {
    pub fn begin(&mut self, columns: Range<usize>) {
        // Fresh zeros: only the pages of strata that occur are ever touched.
        if self.cells.len() < Stratum::COUNT * (columns.len() + 1) {
            self.cells = bytemuck::zeroed_vec(Stratum::COUNT * (columns.len() + 1));
        }
        (self.columns, self.is_used) = (columns, vec![false; Stratum::COUNT]);
    }

    #[inline(never)]
    pub fn add_lane(&mut self, lane: Steps, grid: &Columns, inks: &Inks) {
        let (columns, stride) = (self.columns.clone(), self.columns.len() + 1);
        let (light_of, stratum_of) = (inks.light_of_context.lookup(), inks.strata().lookup());
        let (cells, is_used) = (self.cells.as_mut_slice(), &mut self.is_used[..Stratum::COUNT]);
        let mut place = move |context: ContextId| {
            let stratum = stratum_of(context).index();
            is_used[stratum] = true;
            (stratum * stride, *light_of(context))
        };
        let lane = lane.around(grid.times(&columns));
        let Some(sparse) = grid.sparse(lane, &columns) else {
            let mut visitor =
                Strata { cells, place, stride, first: columns.start, offset: 0, scale: grid.per_nanosecond() };
            return lane.specialised(
                #[inline(always)]
                |lane| grid.walk(lane, columns, &mut visitor),
            );
        };
        let mut current = place(sparse.first_context());
        cells[current.0][0] += current.1;
        sparse.for_each_change(
            #[inline(always)]
            |offset, before, context| {
                let next = place(context);
                for (row, change) in [(current.0, -current.1), next] {
                    let [onwards, alone] = &mut cells[row + offset.min(stride - 1)];
                    (*onwards, *alone) = (*onwards + change, *alone - change * before);
                }
                current = next;
            },
        );
    }

    /// Hands over each stratum that occurs, from the bottom up, with its light in each column.
    pub fn drain(&mut self, mut take: impl FnMut(usize, &mut dyn Iterator<Item = Light>)) {
        let strata = self.cells.chunks_exact_mut(self.columns.len() + 1).zip(&self.is_used).enumerate();
        for (stratum, (cells, _)) in strata.rev().filter(|(_, (_, is_used))| **is_used) {
            let mut held = Light::ZERO;
            take(
                stratum,
                &mut cells[..self.columns.len()].iter().map(|[onwards, alone]| {
                    held += *onwards;
                    held + *alone
                }),
            );
            cells.fill(Cell::default());
        }
    }
}

struct Strata<'a, Place> {
    cells: &'a mut [Cell],
    /// Gives a context's first cell and its light.
    place: Place,
    stride: usize,
    first: usize,
    /// Of the column that is being collected.
    offset: usize,
    scale: f32,
}

impl<Place: FnMut(ContextId) -> (usize, Light)> Visitor for Strata<'_, Place> {
    #[inline(always)]
    fn solid(&mut self, columns: Range<usize>, context: ContextId) {
        let (row, light) = (self.place)(context);
        self.cells[row + self.offset][0] += light;
        self.offset = columns.end - self.first;
        self.cells[row + self.offset][0] -= light;
    }

    #[inline(always)]
    fn add(&mut self, context: ContextId, nanos: f32) {
        let (row, light) = (self.place)(context);
        self.cells[row + self.offset][1] += light * (nanos * self.scale);
    }

    /// The sums move aside before they grow so large that they would lose small terms.
    fn carry(&mut self, _: usize) {
        for stratum in self.cells.chunks_exact_mut(self.stride).filter(|stratum| stratum[self.offset][1] != Light::ZERO)
        {
            let sum = std::mem::take(&mut stratum[self.offset][1]);
            stratum[self.offset][0] += sum;
            stratum[self.offset + 1][0] -= sum;
        }
    }

    #[inline(always)]
    fn close(&mut self, _: usize) {
        self.offset += 1;
    }
}
