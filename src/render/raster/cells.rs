//! Each function's share of each column of one lane, for tall lanes and for "longest function".

use std::ops::Range;

use super::columns::{Columns, Visitor};
use crate::render::Inks;
use crate::render::inks::Ink;
use crate::trace::{ContextId, Steps};

/// Scratch space, all zero between columns.
#[derive(Default)]
pub struct Tally {
    /// By ink.
    nanos: Vec<f64>,
    present: Vec<Ink>,
    shares: Vec<(Ink, f32)>,
}

impl Tally {
    /// Calls `visit` from left to right with columns that look alike and their shares, in stacking order; and with
    /// the last ink that is there without duration.
    #[inline(never)]
    pub fn for_each_cell(
        &mut self,
        lane: Steps,
        grid: &Columns,
        columns: Range<usize>,
        inks: &Inks,
        visit: impl FnMut(Range<usize>, &[(Ink, f32)], Ink),
    ) {
        if self.nanos.len() != inks.lights.len() {
            // Fresh zeros and no resizing: of millions of functions, only the pages of those that occur are touched.
            self.nanos = vec![0.0; inks.lights.len()];
        }
        let Tally { nanos, present, shares } = self;
        let scale = grid.per_nanosecond();
        grid.walk(lane, columns, &mut Cells { nanos, present, shares, ink_of: inks.of_context.lookup(), scale, visit });
    }
}

struct Cells<'a, Lookup, Visit> {
    nanos: &'a mut [f64],
    present: &'a mut Vec<Ink>,
    shares: &'a mut Vec<(Ink, f32)>,
    ink_of: Lookup,
    scale: f32,
    visit: Visit,
}

impl<'a, Lookup, Visit> Visitor for Cells<'_, Lookup, Visit>
where
    Lookup: Fn(ContextId) -> &'a Ink,
    Visit: FnMut(Range<usize>, &[(Ink, f32)], Ink),
{
    #[inline(always)]
    fn solid(&mut self, columns: Range<usize>, context: ContextId) {
        (self.visit)(columns, &[(*(self.ink_of)(context), 1.0)], Ink::default());
    }

    #[inline(always)]
    fn add(&mut self, context: ContextId, nanos: f32) {
        let ink = *(self.ink_of)(context);
        let sum = &mut self.nanos[ink.index()];
        if sum.to_bits() == 0 && nanos > 0.0 {
            self.present.push(ink);
        }
        *sum += f64::from(nanos);
    }

    fn carry(&mut self, _: usize) {}

    #[inline(always)]
    fn close(&mut self, column: usize) {
        self.present.sort_unstable();
        self.shares.clear();
        let mut instant = Ink::default();
        for ink in self.present.drain(..) {
            match std::mem::take(&mut self.nanos[ink.index()]) {
                // Any true part of a column is at least one 16,384th of a nanosecond.
                ..1e-5 => instant = ink,
                nanos => self.shares.push((ink, nanos as f32 * self.scale)),
            }
        }
        (self.visit)(column..column + 1, self.shares, instant);
    }
}
