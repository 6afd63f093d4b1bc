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
    /// Calls `visit` from left to right with columns that look alike and their shares, in stacking order.
    #[inline(never)]
    pub fn for_each_cell(
        &mut self,
        lane: Steps,
        grid: &Columns,
        columns: Range<usize>,
        inks: &Inks,
        visit: impl FnMut(Range<usize>, &[(Ink, f32)]),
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
    Visit: FnMut(Range<usize>, &[(Ink, f32)]),
{
    #[inline(always)]
    fn solid(&mut self, columns: Range<usize>, context: ContextId) {
        (self.visit)(columns, &[(*(self.ink_of)(context), 1.0)]);
    }

    #[inline(always)]
    fn add(&mut self, context: ContextId, nanos: f32) {
        let ink = *(self.ink_of)(context);
        let sum = &mut self.nanos[ink.index()];
        if sum.to_bits() == 0 && nanos > 0.0 {
            self.present.push(ink);
        }
        // Time runs backwards in a mapped lane that has not been repaired yet.
        *sum += if nanos > 0.0 { f64::from(nanos) } else { 0.0 };
    }

    fn carry(&mut self, _: usize) {}

    #[inline(always)]
    fn close(&mut self, column: usize) {
        self.present.sort_unstable();
        self.shares.clear();
        let share = |ink: Ink| (ink, std::mem::take(&mut self.nanos[ink.index()]) as f32 * self.scale);
        self.shares.extend(self.present.drain(..).map(share));
        (self.visit)(column..column + 1, self.shares);
    }
}
