//! Weighted samples last no time, and so would have no area. For a picture, each column of a lane is filled in
//! proportion to its weight, so that the heaviest in the picture is full. The rasteriser then needs to know nothing.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::trace::{Cancelled, ContextId, LaneId, Nanos, Progress, Scope, Segment, Time, TimeRange, Trace};

/// A column, a context, and the weight that it has there.
type Cell = (u32, ContextId, f64);

struct Grid {
    time: TimeRange,
    /// No more than there are nanoseconds.
    columns: u64,
}

impl Grid {
    fn span(&self) -> u128 {
        self.time.duration().0.max(1).into()
    }

    /// The first whole nanosecond of a column.
    fn edge(&self, column: u32) -> Time {
        self.time.start + Nanos((self.span() * u128::from(column)).div_ceil(self.columns.into()) as u64)
    }

    /// By column and context.
    fn tally(&self, trace: &Trace, lanes: &[LaneId]) -> Vec<Cell> {
        let mut sums = FxHashMap::<(u32, ContextId), f64>::default();
        for weight in lanes.iter().flat_map(|&lane| trace.weights(lane, self.time)) {
            let column = u128::from((weight.time - self.time.start).0) * u128::from(self.columns) / self.span();
            *sums.entry((column.min(u128::from(self.columns) - 1) as u32, weight.context)).or_default() +=
                weight.amount as f64;
        }
        let mut cells: Vec<Cell> = sums.into_iter().map(|((column, context), sum)| (column, context, sum)).collect();
        cells.sort_unstable_by_key(|&(column, context, _)| (column, context));
        cells
    }

    fn segments(&self, cells: &[Cell], peak: f64) -> Vec<Segment> {
        let mut segments = Vec::with_capacity(2 * cells.len());
        for column in by_column(cells) {
            let [start, end] = [0, 1].map(|step| self.edge(column[0].0 + step));
            let (mut time, mut sum, scale) = (start, 0.0, (end - start).0 as f64 / peak.max(1.0));
            for &(_, context, weight) in column {
                segments.push(Segment::sample(time, context));
                sum += weight;
                // However light, it has a nanosecond, and with that the tick of isolated activity.
                time = (start + Nanos((sum * scale) as u64)).max(time + Nanos(1)).min(end);
            }
            segments.push(Segment::sample(time, ContextId::NOTHING));
        }
        segments
    }
}

fn by_column(cells: &[Cell]) -> impl Iterator<Item = &[Cell]> {
    cells.chunk_by(|a, b| a.0 == b.0)
}

/// Whether the lanes of a picture are drawn one by one, or as their sum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lanes {
    Apart,
    /// All weight is put on the first lane. They must be of one layer.
    Together,
}

/// The trace to draw in so many `columns`. Each layer has its own scale.
pub fn with_weights_as_time<'a>(
    trace: &'a Trace,
    scope: Scope,
    (columns, lanes): (usize, Lanes),
    progress: &Progress,
) -> Result<Cow<'a, Trace>, Cancelled> {
    let table = &trace.lanes;
    if !table.has_weights() {
        return Ok(Cow::Borrowed(trace));
    }
    let grid = Grid { time: scope.time, columns: (columns as u64).min(scope.time.duration().0).max(1) };
    let weighted: Vec<LaneId> =
        scope.lanes.iter().copied().filter(|&lane| table.quantity(table[lane].layer).is_weight()).collect();
    let tally = |lanes: &[LaneId]| progress.check().map(|()| (lanes[0], grid.tally(trace, lanes)));
    let at_once = if lanes == Lanes::Together { usize::MAX } else { 1 };
    let tallies: Vec<(LaneId, Vec<Cell>)> = weighted.par_chunks(at_once).map(tally).collect::<Result<_, _>>()?;
    let mut peaks = vec![0f64; table.layers().count()];
    for (lane, cells) in &tallies {
        let peak = &mut peaks[table[*lane].layer.0 as usize];
        *peak = by_column(cells).map(|column| column.iter().map(|cell| cell.2).sum()).fold(*peak, f64::max);
    }
    let lay_out =
        |(lane, cells): (LaneId, Vec<Cell>)| (lane, grid.segments(&cells, peaks[table[lane].layer.0 as usize]));
    Ok(Cow::Owned(trace.with_samples(tallies.into_iter().map(lay_out))))
}
