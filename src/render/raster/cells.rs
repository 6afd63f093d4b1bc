//! Each function's share of each column of one lane, for tall lanes and for "longest function".

use std::ops::Range;

use super::columns::{Columns, Visitor};
use crate::trace::{ContextId, ContextTable, Steps};

/// Scratch space, all zero between columns. A key is an ink or a frame.
#[derive(Default)]
pub struct Tally<Key> {
    /// By key.
    nanos: Vec<f64>,
    present: Vec<Key>,
    shares: Vec<(Key, f32)>,
}

impl<Key: Copy + Ord + Default + Into<usize>> Tally<Key> {
    /// Calls `visit` from left to right with columns that look alike and their shares, in order; and with the last
    /// key that is there without duration. All `keys` are less than `key_count`.
    #[inline(never)]
    pub fn for_each_cell(
        &mut self,
        lane: Steps,
        grid: &Columns,
        columns: Range<usize>,
        (keys, key_count): (&ContextTable<Key>, usize),
        visit: impl FnMut(Range<usize>, &[(Key, f32)], Key),
    ) {
        if self.nanos.len() != key_count {
            // Fresh zeros and no resizing: of millions of functions, only the pages of those that occur are touched.
            self.nanos = vec![0.0; key_count];
        }
        let Tally { nanos, present, shares } = self;
        let scale = grid.per_nanosecond();
        grid.walk(lane, columns, &mut Cells { nanos, present, shares, key_of: keys.lookup(), scale, visit });
    }
}

struct Cells<'a, Key, Lookup, Visit> {
    nanos: &'a mut [f64],
    present: &'a mut Vec<Key>,
    shares: &'a mut Vec<(Key, f32)>,
    key_of: Lookup,
    scale: f32,
    visit: Visit,
}

impl<'a, Key, Lookup, Visit> Visitor for Cells<'_, Key, Lookup, Visit>
where
    Key: Copy + Ord + Default + Into<usize> + 'a,
    Lookup: Fn(ContextId) -> &'a Key,
    Visit: FnMut(Range<usize>, &[(Key, f32)], Key),
{
    #[inline(always)]
    fn solid(&mut self, columns: Range<usize>, context: ContextId) {
        (self.visit)(columns, &[(*(self.key_of)(context), 1.0)], Key::default());
    }

    #[inline(always)]
    fn add(&mut self, context: ContextId, nanos: f32) {
        let key = *(self.key_of)(context);
        let sum = &mut self.nanos[key.into()];
        if sum.to_bits() == 0 && nanos > 0.0 {
            self.present.push(key);
        }
        *sum += f64::from(nanos);
    }

    fn carry(&mut self, _: usize) {}

    #[inline(always)]
    fn close(&mut self, column: usize) {
        self.present.sort_unstable();
        self.shares.clear();
        let mut instant = Key::default();
        for key in self.present.drain(..) {
            match std::mem::take(&mut self.nanos[key.into()]) {
                // Any true part of a column is at least one 16,384th of a nanosecond.
                ..1e-5 => instant = key,
                nanos => self.shares.push((key, nanos as f32 * self.scale)),
            }
        }
        (self.visit)(column..column + 1, self.shares, instant);
    }
}
