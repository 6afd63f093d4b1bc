//! The shares of many lanes together, kept apart by function so that they can be stacked.
//!
//! A stratum is entered only where a lane comes into it or leaves it: as a change that holds from that column's left
//! edge on, less a correction for the part of the column before it.

use std::ops::Range;

use super::columns::{Columns, FRACTION_BITS};
use crate::render::Inks;
use crate::render::colour::Light;
use crate::render::strata::Stratum;
use crate::trace::{ContextId, Steps};

/// A pure stratum's change lies above this many bits of its correction, so that one addition serves both.
const CORRECTION_BITS: u32 = 44;

/// Scratch space, all zero after [`Pile::drain`]. It holds up to half a million lanes.
#[derive(Default)]
pub struct Pile {
    columns: Range<usize>,
    /// Column by column, since a lane goes through them in order.
    pure: Vec<i64>,
    /// Stratum by stratum, and empty until it is first needed. Changes and corrections.
    blends: Vec<Vec<[Light; 2]>>,
}

impl Pile {
    pub fn begin(&mut self, columns: Range<usize>, inks: &Inks) {
        let strata = inks.strata();
        self.pure.resize((columns.len() + 1) * strata.pure, 0);
        self.blends.resize_with(strata.bottom_up.len() - strata.pure, Vec::new);
        self.columns = columns;
    }

    #[inline(never)]
    pub fn add_lane(&mut self, lane: Steps, grid: &Columns, inks: &Inks) {
        let (strata, width) = (inks.strata(), self.columns.len());
        let (stratum_of, stride, pure, blends) =
            (strata.of_context.lookup(), strata.pure, &mut self.pure[..], &mut self.blends);
        let mut change = |offset: usize, before: u32, context: ContextId, sign: i64| {
            let stratum = usize::from(*stratum_of(context));
            match stratum.checked_sub(stride) {
                None => pure[offset * stride + stratum] += sign * ((1 << CORRECTION_BITS) - i64::from(before)),
                Some(blend) => change_blend(
                    &mut blends[blend],
                    [offset, width],
                    before,
                    inks.light_of_context[context] * sign as f32,
                ),
            }
        };
        let changes = grid.changes(lane.around(grid.times(&self.columns)), &self.columns);
        let mut current = changes.first_context();
        change(0, 0, current, 1);
        changes.for_each(
            #[inline(always)]
            |offset, before, context| {
                change(offset.min(width), before, std::mem::replace(&mut current, context), -1);
                change(offset.min(width), before, context, 1);
            },
        );
    }

    /// Hands over each stratum that may occur, from the bottom up, with its light in each column.
    pub fn drain(&mut self, inks: &Inks, mut take: impl FnMut(usize, &mut dyn Iterator<Item = Light>)) {
        let (strata, width) = (inks.strata(), self.columns.len());
        for (position, &(number, stratum)) in strata.bottom_up.iter().enumerate() {
            let (mut lanes, mut held) = (0, Light::ZERO);
            match stratum {
                Stratum::Pure(light) => take(
                    position,
                    &mut self.pure[number..].iter().step_by(strata.pure).take(width).map(|&cell| {
                        let change = (cell + (1 << (CORRECTION_BITS - 1))) >> CORRECTION_BITS;
                        lanes += change;
                        light
                            * (((lanes << FRACTION_BITS) + cell - (change << CORRECTION_BITS)) as f32
                                / (1 << FRACTION_BITS) as f32)
                    }),
                ),
                Stratum::Blend => take(
                    position,
                    &mut self.blends[number - strata.pure].drain(..).take(width).map(|[change, correction]| {
                        held += change;
                        held - correction
                    }),
                ),
            }
        }
        self.pure.fill(0);
    }
}

#[inline(never)]
fn change_blend(cells: &mut Vec<[Light; 2]>, [offset, width]: [usize; 2], before: u32, light: Light) {
    if cells.is_empty() {
        cells.resize(width + 1, [Light::ZERO; 2]);
    }
    let [change, correction] = &mut cells[offset];
    (*change, *correction) = (*change + light, *correction + light * (before as f32 / (1 << FRACTION_BITS) as f32));
}
