//! The summary: all lanes of a scope as one, with each function's share of every column stacked.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use rayon::prelude::*;
use wide::f64x4;

use super::columns::Columns;
use super::pile::Pile;
use super::sheet::Sheet;
use super::tile::Tile;
use super::{Frame, Picture};
use crate::render::Inks;
use crate::render::colour::Light;
use crate::trace::{Cancelled, Condenser, LaneId, Progress, Scope, Trace};

/// The sums of a blend are in `f32`, and would lose the small parts of more lanes.
const LANES_PER_PILE: usize = 1024;
const LEAST_TASKS: usize = 16;

pub fn paint_summary(
    trace: &Trace,
    scope: Scope,
    frame: Frame,
    inks: &Inks,
    progress: &Progress,
) -> Result<Picture, Cancelled> {
    let grid = Columns::new(scope.time, frame.width);
    let parts = scope.lanes.chunks(scope.lanes.len().div_ceil(LEAST_TASKS).clamp(1, LANES_PER_PILE));
    let slices = LEAST_TASKS.div_ceil(parts.len().max(1)).min(frame.width);
    let tasks = parts.flat_map(|lanes| (0..slices).map(move |slice| (lanes, slice)));
    // Wide enough that the order in which tasks end does not round the sums differently.
    let strata = Mutex::new(BTreeMap::<usize, Vec<f64x4>>::new());
    let add = |(pile, condenser): &mut (Pile, Condenser), (lanes, slice): (&[LaneId], usize)| {
        let columns = slice * frame.width / slices..(slice + 1) * frame.width / slices;
        pile.begin(columns.clone(), inks);
        for lane in trace.prefetching(lanes, scope.time) {
            pile.add_lane(condenser.condense(trace, lane, grid.edges(&columns), progress)?, &grid, inks);
        }
        let strata = &mut *strata.lock();
        pile.drain(inks, |stratum, lights| {
            let sums = strata.entry(stratum).or_insert_with(|| vec![f64x4::ZERO; frame.width]);
            sums[columns.clone()]
                .iter_mut()
                .zip(lights)
                .for_each(|(sum, light)| *sum += f64x4::from_array(light.to_array().map(f64::from)));
        });
        Ok(())
    };
    tasks.par_bridge().try_for_each_init(Default::default, add)?;

    let (mut sheet, whole) = (Sheet::default(), Tile { x: 0..frame.width, y: 0..frame.height });
    sheet.begin(&whole, frame.width, false);
    let mut heap = sheet.heap(0.0..frame.height as f64, scope.lanes.len());
    let light = |sum: f64x4| Light::from_array(sum.to_array().map(|channel| channel as f32));
    strata.into_inner().into_values().for_each(|sums| heap.add(sums.into_iter().map(light)));
    Ok(Picture::plain(sheet.encode(&whole, inks).image, inks))
}
