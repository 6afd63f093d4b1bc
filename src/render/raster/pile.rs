//! The shares of many lanes together, kept apart by function so that they can be stacked.
//!
//! A stratum is entered only where a lane comes into it or leaves it: as a change that holds from that column's left
//! edge on, and a correction for the part of the column before it.

use std::ops::Range;

use super::blend::DENSE;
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
    /// Of the stratum that is being handed over.
    lights: Vec<Light>,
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
        let (strata, width, lane) = (inks.strata(), self.columns.len(), lane.around(grid.times(&self.columns)));
        let (changes, stratum_of) = (grid.changes(lane, &self.columns), strata.of_context.lookup());
        let mut cells = Cells { pure: &mut self.pure, stride: strata.pure, blends: &mut self.blends, width, inks };
        let stay = |context: ContextId| (context, usize::from(*stratum_of(context)));
        let (mut current, mut since) = (stay(changes.first_context()), (0, 0));
        if lane.segments.len() < DENSE * width {
            cells.add(0, current, 1, 0);
            return changes.for_each(
                #[inline(always)]
                |offset, before, context| {
                    cells.add(offset.min(width), std::mem::replace(&mut current, stay(context)), -1, before.into());
                    cells.add(offset.min(width), current, 1, -i64::from(before));
                },
            );
        }
        changes.for_each(
            #[inline(always)]
            |offset, before, context| {
                let (left, (first, start)) = (
                    std::mem::replace(&mut current, stay(context)),
                    std::mem::replace(&mut since, (offset.min(width), before)),
                );
                if first == since.0 {
                    cells.add(first, left, 0, i64::from(before) - i64::from(start));
                } else {
                    cells.add(first, left, 1, -i64::from(start));
                    cells.add(since.0, left, -1, before.into());
                }
            },
        );
        cells.add(since.0, current, 1, -i64::from(since.1));
    }

    /// Hands over each stratum that may occur, from the bottom up, with its light in each column.
    pub fn drain(&mut self, inks: &Inks, mut take: impl FnMut(usize, &[Light])) {
        let (strata, width) = (inks.strata(), self.columns.len());
        for (position, &(number, stratum)) in strata.bottom_up.iter().enumerate() {
            let (mut lanes, mut held) = (0, Light::ZERO);
            self.lights.clear();
            match stratum {
                Stratum::Pure(light) => {
                    self.lights.extend(self.pure[number..].iter().step_by(strata.pure).take(width).map(|&cell| {
                        let change = (cell + (1 << (CORRECTION_BITS - 1))) >> CORRECTION_BITS;
                        lanes += change;
                        light
                            * (((lanes << FRACTION_BITS) + cell - (change << CORRECTION_BITS)) as f32
                                / (1 << FRACTION_BITS) as f32)
                    }))
                }
                Stratum::Blend => self.lights.extend(self.blends[number - strata.pure].drain(..).take(width).map(
                    |[change, correction]| {
                        held += change;
                        held + correction
                    },
                )),
            }
            take(position, &self.lights);
        }
        self.pure.fill(0);
    }
}

struct Cells<'a> {
    pure: &'a mut [i64],
    stride: usize,
    blends: &'a mut [Vec<[Light; 2]>],
    width: usize,
    inks: &'a Inks,
}

impl Cells<'_> {
    /// `change` is in lanes, and `correction` in fractions of one.
    #[inline(always)]
    fn add(&mut self, offset: usize, (context, stratum): (ContextId, usize), change: i64, correction: i64) {
        match stratum.checked_sub(self.stride) {
            None => self.pure[offset * self.stride + stratum] += (change << CORRECTION_BITS) + correction,
            Some(blend) => add_to_blend(
                &mut self.blends[blend],
                [offset, self.width],
                self.inks.light_of_context[context],
                change,
                correction,
            ),
        }
    }
}

#[cold]
fn add_to_blend(cells: &mut Vec<[Light; 2]>, [offset, width]: [usize; 2], light: Light, change: i64, correction: i64) {
    if cells.is_empty() {
        cells.resize(width + 1, [Light::ZERO; 2]);
    }
    let [onwards, alone] = &mut cells[offset];
    (*onwards, *alone) =
        (*onwards + light * change as f32, *alone + light * (correction as f32 / (1 << FRACTION_BITS) as f32));
}
