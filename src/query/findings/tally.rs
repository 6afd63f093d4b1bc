//! The one scan of a scope: each lane's time by function, and the useful time of all threads over time.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wide::u64x2;

use super::cast::Cast;
use super::efficiency::Loads;
use super::states::{Operation, State, States};
use crate::trace::{
    Cancelled, Condenser, ContextId, ContextTable, FunctionId, LaneId, Progress, Scope, Steps, Time, TimeRange, Trace,
};

/// Fewer where lanes are so many that their slices would cost more than their segments.
const SLICES: std::ops::RangeInclusive<usize> = 64..=256;
/// Lanes times columns. Where functions are too many for that, the lesser ones share a column.
const MOST_CELLS: usize = 8 << 20;
const MOST_COLUMNS: usize = 4096;

#[derive(Clone, Copy)]
pub struct Column {
    pub state: State,
    /// `None` for all that have no column of their own.
    pub function: Option<FunctionId>,
    pub operation: Operation,
}

/// Rows are those of the cast, and times are nanoseconds.
pub struct Tally {
    pub columns: Vec<Column>,
    pub column_of: ContextTable<u16>,
    by_function: FxHashMap<(State, FunctionId), u16>,
    times: Vec<f32>,
    by_state: Vec<[u64; 4]>,
    /// Of the slices.
    pub edges: Vec<Time>,
    pub slices: Vec<Loads>,
}

impl Tally {
    pub fn new(trace: &Trace, states: &States, cast: &Cast, progress: &Progress) -> Result<Tally, Cancelled> {
        let rest = State::ALL.map(|state| Column { state, function: None, operation: Operation::Other });
        let columns: Vec<Column> = rest.into_iter().chain(own_columns(trace, states, cast, progress)?).collect();
        let by_function: FxHashMap<_, u16> = columns
            .iter()
            .zip(0..)
            .filter_map(|(column, index)| Some(((column.state, column.function?), index)))
            .collect();
        let column_of = states
            .of
            .map(|doing| by_function.get(&(doing.state, doing.function)).map_or(doing.state as u16, |&own| own));
        let masks = Vec::from_iter(columns.iter().map(|own| {
            u64x2::from([State::Useful, State::OpenMp].map(|state| u64::from(own.state == state).wrapping_neg()))
        }));
        let slices = (MOST_CELLS / cast.lanes.len().max(1)).clamp(*SLICES.start(), *SLICES.end());
        let edges = cast.time.edges(slices.min(cast.time.duration().0 as usize).max(1));
        let mut is_main = vec![false; cast.threads];
        cast.ranks().for_each(|team| is_main[team.rows.start] = team.has_main);

        let (rows, width, slices) = (cast.lanes.len(), columns.len(), edges.len() - 1);
        let (mut times, mut by_state, per_task) = (vec![0.0; rows * width], vec![[0; 4]; rows], rows / 256 + 1);
        let add_rows = |(task, (times, by_state)): (usize, (&mut [f32], &mut [[u64; 4]]))| {
            let (mut loads, mut condenser) = (vec![Loads::default(); slices], Condenser::default());
            let mut sums = vec![0u64; width];
            for ((row, times), by_state) in (task * per_task..).zip(times.chunks_mut(width)).zip(by_state) {
                for_each_slice(trace, cast.lanes[row], &edges, &mut condenser, progress, |slice, pieces| {
                    let [useful, openmp] = add_up(pieces, &column_of, &masks, &mut sums);
                    is_main.get(row).into_iter().for_each(|&is_main| loads[slice].add(useful, openmp, is_main));
                })?;
                for ((time, nanos), column) in times.iter_mut().zip(sums.iter_mut().map(std::mem::take)).zip(&columns) {
                    *time = nanos as f32;
                    by_state[column.state as usize] += nanos;
                }
            }
            Ok(loads)
        };
        let tasks = times.par_chunks_mut(per_task * width).zip(by_state.par_chunks_mut(per_task)).enumerate();
        let merge = |a: Vec<Loads>, b| Ok(a.into_iter().zip(b).map(|(a, b)| a.merged(b)).collect());
        let slices = tasks.map(add_rows).try_reduce(|| vec![Loads::default(); slices], merge)?;
        Ok(Tally { columns, column_of, by_function, times, by_state, edges, slices })
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.times[row * self.columns.len()..][..self.columns.len()]
    }

    pub fn time(&self, row: usize, column: usize) -> f64 {
        self.times[row * self.columns.len() + column].into()
    }

    /// By column.
    pub fn sums(&self, rows: impl Iterator<Item = usize>) -> Vec<f64> {
        let mut sums = vec![0.0; self.columns.len()];
        rows.for_each(|row| sums.iter_mut().zip(self.row(row)).for_each(|(sum, &time)| *sum += f64::from(time)));
        sums
    }

    /// By [`State`]. Idling leaves out the time before a lane's first record and after its last.
    pub fn by_state(&self, row: usize) -> [u64; 4] {
        self.by_state[row]
    }

    pub fn time_in(&self, row: usize, state: State) -> f64 {
        self.by_state[row][state as usize] as f64
    }

    pub fn columns_in(&self, state: State) -> impl Iterator<Item = usize> + Clone {
        (0..self.columns.len()).filter(move |&column| self.columns[column].state == state)
    }

    /// Where a function's useful time is.
    pub fn column_for(&self, function: FunctionId) -> usize {
        self.by_function.get(&(State::Useful, function)).map_or(State::Useful as usize, |&column| column.into())
    }
}

/// By name, so that no result depends on ids.
fn own_columns(trace: &Trace, states: &States, cast: &Cast, progress: &Progress) -> Result<Vec<Column>, Cancelled> {
    let room = (MOST_CELLS / cast.lanes.len().max(1)).clamp(16, MOST_COLUMNS);
    let scope = Scope { time: cast.time, lanes: &cast.lanes };
    let totals = (trace.functions.count() > room).then(|| trace.totals(scope, progress)).transpose()?;
    let mut times = FxHashMap::<(State, FunctionId), (u128, Operation)>::default();
    for (context, doing) in states.of.iter() {
        let time = totals.as_ref().map_or(1, |totals| totals[context].time.0);
        if time > 0 {
            times.entry((doing.state, doing.function)).or_insert((0, doing.operation)).0 += time;
        }
    }
    let (mut all, name) = (Vec::from_iter(times), |function: FunctionId| &trace.functions[function].name);
    if totals.is_some() && all.len() > room {
        all.select_nth_unstable_by_key(room, |&((state, function), (time, _))| (Reverse(time), state, name(function)));
        all.truncate(room);
    }
    all.sort_unstable_by_key(|&((state, function), _)| (state, name(function)));
    Ok(all
        .into_iter()
        .map(|((state, function), (_, operation))| Column { state, function: Some(function), operation })
        .collect())
}

/// One lane's part of a slice.
pub struct Pieces<'a> {
    /// The first starts at or before `time` does, and all start before it ends.
    steps: Steps<'a>,
    time: TimeRange,
}

impl Pieces<'_> {
    /// Tells `add` of nanoseconds that sum up to each context's.
    #[inline(always)]
    pub fn for_each(self, mut add: impl FnMut(ContextId, u64)) {
        let Some((first, rest)) = self.steps.segments.split_first() else { return };
        let (mut from, mut context) = (self.time.start, self.steps.context(first));
        for segment in rest {
            segment.prefetch_ahead();
            add(context, (segment.time() - from).0);
            (from, context) = (segment.time(), self.steps.context(segment));
        }
        add(context, (self.time.end - from).0);
    }
}

/// Gives the useful time and that in the OpenMP runtime, which `masks` pick by column.
#[inline(never)]
fn add_up(pieces: Pieces, column_of: &ContextTable<u16>, masks: &[u64x2], sums: &mut [u64]) -> [u64; 2] {
    let (column_of, masks, mut picked) = (column_of.lookup(), &masks[..sums.len()], u64x2::ZERO);
    pieces.for_each(|context, nanos| {
        let column = usize::from(*column_of(context));
        sums[column] += nanos;
        picked += masks[column] & u64x2::splat(nanos);
    });
    picked.to_array()
}

/// Of the slices between the `edges`, those in which the lane has records.
#[inline(always)]
pub fn for_each_slice(
    trace: &Trace,
    lane: LaneId,
    edges: &[Time],
    condenser: &mut Condenser,
    progress: &Progress,
    mut add: impl FnMut(usize, Pieces),
) -> Result<(), Cancelled> {
    let steps = condenser.condense(trace, lane, edges.iter().copied(), progress)?;
    let Some(span) = steps.span() else { return Ok(()) };
    let (mut next, mut length) = (steps.count_before(edges[0]).max(1), 0);
    for (slice, &[start, end]) in edges.array_windows().enumerate() {
        let time = TimeRange::new(start, end).clipped(span);
        if time.start < time.end {
            let end = steps.count_before_near(time.end, next + length);
            add(slice, Pieces { steps: steps.slice(next - 1..end), time });
            (length, next) = (end - next, end);
        }
    }
    Ok(())
}
