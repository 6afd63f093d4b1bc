//! Where lanes lie in a picture. Rasteriser, labels and picking all ask here, so they cannot disagree.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::trace::{LaneId, LaneTable, Unit};

/// Lanes get gaps between them from this many pixels each.
const LEAST_PITCH_WITH_GAPS: usize = 7;
/// And from this many, ranks of several lanes are set apart by at least so many more.
const LEAST_PITCH_WITH_RANK_GAPS: usize = 20;
const RANK_GAP: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spacing {
    /// Lanes fill the height, and share the pixel rows in which they meet.
    Tight,
    /// Tall lanes get the same whole number of pixels each, and what is left over goes between them.
    Gaps,
    /// A rank's threads are one row, and so are its GPU streams. It is as tall as they are together, which keeps the
    /// picture area-true.
    Folded,
}

impl Spacing {
    pub fn folded_if(is_folded: bool) -> Spacing {
        if is_folded { Spacing::Folded } else { Spacing::Gaps }
    }
}

/// Pixel rows that are left free under one lane, for its call stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opening {
    pub row: usize,
    pub pixels: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    pub count: usize,
    pub height: usize,
    layout: Layout,
    lane_height: f64,
    /// Under the last lane of a fold, and less than the height.
    opening: Option<Opening>,
}

#[derive(Clone, Debug, PartialEq)]
enum Layout {
    Tight,
    Spaced { tops: Vec<usize> },
    Folded { edges: Vec<usize>, has_gaps: bool },
}

/// The first lane of each folded row, and then the number of lanes.
pub fn fold_edges(table: &LaneTable, lanes: &[LaneId]) -> Vec<usize> {
    let joins = |&a: &LaneId, &b: &LaneId| {
        let key = |lane: LaneId| (table[lane].place.rank, table[lane].place.unit.is_gpu(), table[lane].layer);
        key(a) == key(b) && ![a, b].iter().any(|&lane| matches!(table[lane].place.unit, Unit::Other(_)))
    };
    let ends = lanes.chunk_by(joins).scan(0, |end, fold| {
        *end += fold.len();
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

impl Rows {
    pub fn new(table: &LaneTable, lanes: &[LaneId], height: usize, spacing: Spacing, opening: Option<Opening>) -> Rows {
        let opening = opening.filter(|opening| opening.row < lanes.len() && opening.pixels < height);
        let (count, room) = (lanes.len(), height - opening.map_or(0, |opening| opening.pixels));
        let mut rows =
            Rows { count, height, layout: Layout::Tight, lane_height: room as f64 / count.max(1) as f64, opening };
        match spacing {
            Spacing::Gaps if (room + 1).checked_div(count) >= Some(LEAST_PITCH_WITH_GAPS) => rows.space(table, lanes),
            Spacing::Folded => rows.fold(fold_edges(table, lanes)),
            _ => {}
        }
        rows
    }

    /// One row that fills the height.
    pub fn single(height: usize) -> Rows {
        Rows { count: 1, height, layout: Layout::Tight, lane_height: height as f64, opening: None }
    }

    fn space(&mut self, table: &LaneTable, lanes: &[LaneId]) {
        let (count, height) = (self.count, self.room());
        let mut pitch = (height + 1) / count;
        let mut wider: Vec<bool> =
            lanes.array_windows().map(|&[a, b]| table[a].place.rank != table[b].place.rank).collect();
        let borders = wider.iter().filter(|&&wider| wider).count();
        if pitch >= LEAST_PITCH_WITH_RANK_GAPS && borders + 1 < count {
            pitch = (height + 1 - RANK_GAP * borders) / count;
        }
        // The spare pixels set ranks apart, unless that would tear holes.
        let spare = height + 1 - pitch * count;
        if borders * (pitch + RANK_GAP) < 2 * spare {
            wider.fill(true);
        }
        let places = wider.iter().filter(|&&wider| wider).count().max(1);
        let (mut tops, mut passed) = (vec![0], 0);
        for (row, is_wider) in (1..).zip(wider) {
            passed += usize::from(is_wider);
            tops.push(row * pitch + passed * spare / places);
        }
        (self.layout, self.lane_height) = (Layout::Spaced { tops }, (pitch - 1) as f64);
    }

    /// Folds that are thinner than a pixel look just as their lanes do.
    fn fold(&mut self, edges: Vec<usize>) {
        let Some(fewest) =
            edges.array_windows().map(|[first, end]| end - first).min().filter(|_| edges.len() <= self.room())
        else {
            return;
        };
        self.layout =
            Layout::Folded { edges, has_gaps: fewest as f64 * self.lane_height >= LEAST_PITCH_WITH_GAPS as f64 };
        self.opening = self.opening.map(|opening| Opening { row: self.fold_of(opening.row).end - 1, ..opening });
    }

    /// The height without the opening.
    fn room(&self) -> usize {
        self.height - self.opening.map_or(0, |opening| opening.pixels)
    }

    /// In pixels, the same for every lane.
    pub fn lane_height(&self) -> f64 {
        self.lane_height
    }

    pub fn is_folded(&self) -> bool {
        matches!(self.layout, Layout::Folded { .. })
    }

    /// The lanes that are drawn as one with this one.
    pub fn fold_of(&self, row: usize) -> Range<usize> {
        let Layout::Folded { edges, .. } = &self.layout else { return row..row + 1 };
        let next = edges.partition_point(|&edge| edge <= row).min(edges.len() - 1);
        edges[next - 1]..edges[next]
    }

    fn tight_top(&self, row: usize) -> f64 {
        let exact = (row * self.room()) as f64 / self.count.max(1) as f64;
        if matches!(self.layout, Layout::Folded { has_gaps: true, .. }) { exact.round() } else { exact }
    }

    fn closed_extent(&self, rows: Range<usize>) -> Range<f64> {
        match &self.layout {
            Layout::Spaced { tops }
                if let Some((&first, &last)) = tops.get(rows.start).zip(tops.get(rows.end.wrapping_sub(1))) =>
            {
                first as f64..last as f64 + self.lane_height
            }
            Layout::Folded { has_gaps, .. } if !rows.is_empty() => {
                let (first, end) = (self.fold_of(rows.start).start, self.fold_of(rows.end - 1).end);
                self.tight_top(first)..self.tight_top(end) - f64::from(*has_gaps && end < self.count)
            }
            _ => self.tight_top(rows.start)..self.tight_top(rows.end),
        }
    }

    /// From the top of the first of these lanes to the bottom of the last.
    pub fn extent(&self, rows: Range<usize>) -> Range<f64> {
        let shift =
            |row: usize| self.opening.filter(|opening| row > opening.row).map_or(0.0, |opening| opening.pixels as f64);
        let closed = self.closed_extent(rows.clone());
        closed.start + shift(rows.start)..closed.end + shift(rows.end.saturating_sub(1))
    }

    /// The whole pixel rows of the opening.
    pub fn opened(&self) -> Option<Range<usize>> {
        let (opening, top) = self.opening.map(|opening| (opening, self.extent(opening.row..opening.row + 1).end))?;
        Some(top.ceil() as usize..top as usize + opening.pixels)
    }

    /// The lanes that show in these pixel rows. A gap or an opening counts as part of the lane above it.
    pub fn within(&self, pixels: Range<usize>) -> Range<usize> {
        let (room, opened) = (self.room(), self.opening.zip(self.opened()));
        let closed = |pixel: usize| match &opened {
            Some((opening, opened)) if pixel >= opened.end => pixel - opening.pixels,
            Some((_, opened)) => pixel.min(opened.start.saturating_sub(1)),
            None => pixel,
        };
        let (start, end) = (closed(pixels.start).min(room - 1), closed(pixels.end.saturating_sub(1)).min(room - 1) + 1);
        match &self.layout {
            Layout::Tight => start * self.count / room..(end * self.count).div_ceil(room),
            Layout::Spaced { tops } => {
                tops.partition_point(|&top| top <= start) - 1..tops.partition_point(|&top| top < end)
            }
            Layout::Folded { edges, .. } => {
                let first = edges.partition_point(|&edge| self.tight_top(edge) <= start as f64) - 1;
                edges[first]
                    ..edges[edges.partition_point(|&edge| self.tight_top(edge) < end as f64).min(edges.len() - 1)]
            }
        }
    }

    /// The end of the lanes from `row` on that are one fold or lie wholly in one pixel row, or else of that one lane.
    pub(super) fn strip_end(&self, row: usize) -> usize {
        let (room, end) = (self.room(), self.fold_of(row).end);
        let of_pixel_row =
            if self.layout == Layout::Tight { (row * room / self.count + 1) * self.count / room } else { 0 };
        end.max(of_pixel_row)
            .min(self.opening.filter(|opening| row <= opening.row).map_or(usize::MAX, |opening| opening.row + 1))
    }
}
