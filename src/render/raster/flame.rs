//! The flame chart: one lane's whole call stack over time, with a row for each depth that is as area-true as a lane.

use std::ops::Range;

use rayon::prelude::*;

use super::cells::Tally;
use super::columns::Columns;
use super::sheet::{Sheet, Stacker};
use super::tile::{LEAST_STACKED_HEIGHT, Tile};
use super::{Bar, Frame, NAMED_BAR, Picture};
use crate::render::Inks;
use crate::render::colour::Light;
use crate::render::inks::Ink;
use crate::trace::{Cancelled, Condenser, ContextId, LaneId, Progress, TimeRange, Trace};

const SLICES: usize = 16;
const LEAST_PITCH_WITH_GAPS: f64 = 6.0;

/// Columns of one row that look alike, with their shares in stacking order. What these leave is empty.
type Cell = (Range<usize>, Vec<(Ink, f32)>);

/// `inks` are those of the leaf level. `depths` has at least one, and they share the height of `frame`.
pub fn paint_flame(
    trace: &Trace,
    lane: LaneId,
    time: TimeRange,
    depths: Range<usize>,
    frame: Frame,
    inks: &Inks,
    progress: &Progress,
) -> Result<Picture, Cancelled> {
    let (grid, slices) = (Columns::new(time, frame.width), SLICES.min(frame.width));
    let frame_counts = trace.contexts.inherit(0, |outer, _, context| outer + usize::from(context.is_frame()));
    let innermost = inks.items.frames.map(|&frame| frame.min(inks.items.frames.last_id()));
    // What lies below the last row counts for its caller in that row.
    let lowest = trace
        .contexts
        .inherit(ContextId::NOTHING, |&outer, id, _| if frame_counts[id] > depths.end { outer } else { innermost[id] });
    let of_slice = |(tally, levels, condenser): &mut (Tally<ContextId>, Levels, Condenser), slice: usize| {
        let (mut rows, mut deepest) = (vec![Vec::new(); depths.len()], 0);
        let columns = slice * frame.width / slices..(slice + 1) * frame.width / slices;
        tally.for_each_cell(
            condenser.condense(trace, lane, grid.edges(&columns), progress)?,
            &grid,
            columns,
            (&innermost, innermost.last_id().index() + 1),
            |columns, shares, _| {
                deepest = shares.iter().map(|(frame, _)| frame_counts[*frame]).fold(deepest, usize::max);
                for &(frame, share) in shares {
                    levels.add(frame_counts[lowest[frame]].checked_sub(depths.start + 1), lowest[frame], share);
                }
                levels.spread(trace, |row, frames| rows[row].push((columns.clone(), in_inks(frames, inks))));
            },
        );
        Ok((rows, deepest))
    };
    let slices =
        (0..slices).into_par_iter().map_init(Default::default, of_slice).collect::<Result<Vec<_>, Cancelled>>()?;

    let (mut sheet, whole, mut bars) = (Sheet::default(), Tile { x: 0..frame.width, y: 0..frame.height }, Vec::new());
    sheet.begin(&whole, frame.width, inks.has_highlight);
    let pitch = frame.height as f64 / depths.len() as f64;
    for row in 0..depths.len() {
        let (top, bottom) = (row as f64 * pitch, (row + 1) as f64 * pitch);
        let extent = if pitch >= LEAST_PITCH_WITH_GAPS { top.round()..bottom.round() - 1.0 } else { top..bottom };
        let cells: Vec<&Cell> = slices.iter().flat_map(|(rows, _)| &rows[row]).collect();
        paint_row(&mut sheet, &cells, extent.clone(), inks);
        let is_same_bar =
            |a: &&Cell, b: &&Cell| a.0.end == b.0.start && a.1.len() == 1 && b.1.len() == 1 && a.1[0].0 == b.1[0].0;
        let named = cells.chunk_by(is_same_bar).filter(|run| run[0].1.len() == 1 && pitch >= NAMED_BAR.1);
        bars.extend(named.filter_map(|run| {
            Bar::named(run[0].0.start..run[run.len() - 1].0.end, extent.clone(), run[0].1[0].0, inks)
        }));
    }
    let deepest = slices.iter().map(|(_, depths)| *depths).max();
    Ok(Picture { bars, depths: deepest.unwrap_or(0), ..Picture::plain(sheet.encode(&whole, inks).image, inks) })
}

fn paint_row(sheet: &mut Sheet, cells: &[&Cell], extent: Range<f64>, inks: &Inks) {
    if inks.has_highlight {
        let mut touched = vec![Ink::default(); sheet.x.len()];
        for (columns, shares) in cells {
            shares.iter().filter(|(ink, _)| ink.is_lit()).for_each(|(ink, _)| touched[columns.clone()].fill(*ink));
        }
        sheet.touch_strip(&extent, &touched);
    }
    if extent.end - extent.start < LEAST_STACKED_HEIGHT {
        let blend = |shares: &[(Ink, f32)]| {
            shares.iter().fold(Light::ZERO, |sum, (ink, share)| sum + inks.lights[ink.index()] * *share)
        };
        return cells.iter().for_each(|(columns, shares)| sheet.fill(columns, extent.clone(), blend(shares)));
    }
    let (mut stacker, mut end) = (Stacker::new(sheet, inks, extent), 0);
    for (columns, shares) in cells {
        if std::mem::replace(&mut end, columns.end) < columns.start {
            stacker.add(&(columns.start - 1..columns.start), &[(Ink::default(), 1.0)]);
        }
        stacker.add(columns, shares);
    }
    stacker.add(&(end..end), &[(Ink::default(), 1.0)]);
    stacker.finish();
}

/// With the empty part first, as in a lane.
fn in_inks(frames: &[(ContextId, f32)], inks: &Inks) -> Vec<(Ink, f32)> {
    let empty = 1.0 - frames.iter().map(|(_, share)| share).sum::<f32>();
    let shares = frames.iter().map(|&(frame, share)| (inks.of_context[frame], share));
    let mut shares: Vec<(Ink, f32)> = shares.chain((empty > 1e-4).then_some((Ink::default(), empty))).collect();
    add_up(&mut shares);
    shares
}

fn add_up<Key: Copy + Ord>(shares: &mut Vec<(Key, f32)>) {
    shares.sort_unstable_by_key(|(key, _)| *key);
    shares.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
        next.0 == kept.0
    });
}

/// The frames of a column, by row.
#[derive(Default)]
struct Levels {
    rows: Vec<Vec<(ContextId, f32)>>,
    /// How many rows have any.
    used: usize,
}

impl Levels {
    /// `row` is `None` for a frame above the first.
    fn add(&mut self, row: Option<usize>, frame: ContextId, share: f32) {
        let Some(row) = row else { return };
        self.used = self.used.max(row + 1);
        self.rows.resize_with(self.rows.len().max(self.used), Vec::new);
        self.rows[row].push((frame, share));
    }

    /// Passes the shares of frames on to their callers, and visits each row that has any.
    fn spread(&mut self, trace: &Trace, mut visit: impl FnMut(usize, &[(ContextId, f32)])) {
        for row in (0..std::mem::take(&mut self.used)).rev() {
            let [callers @ .., frames] = &mut self.rows[..=row] else { return };
            add_up(frames);
            visit(row, frames);
            let passed_on = frames.drain(..).map(|(frame, share)| (trace.contexts.caller(frame), share));
            callers.last_mut().into_iter().zip([passed_on]).for_each(|(callers, passed_on)| callers.extend(passed_on));
        }
    }
}
