//! Where lanes lie in a picture. Rasteriser, labels and picking all ask here, so they cannot disagree.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::trace::{LaneId, LaneTable};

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
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    pub count: usize,
    pub height: usize,
    /// Empty if the lanes are tight.
    tops: Vec<usize>,
    lane_height: f64,
}

impl Rows {
    pub fn new(table: &LaneTable, lanes: &[LaneId], height: usize, spacing: Spacing) -> Rows {
        let count = lanes.len();
        let mut pitch = (height + 1).checked_div(count).unwrap_or(0);
        if spacing == Spacing::Tight || pitch < LEAST_PITCH_WITH_GAPS {
            return Rows { count, height, tops: Vec::new(), lane_height: height as f64 / count.max(1) as f64 };
        }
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
        Rows { count, height, tops, lane_height: (pitch - 1) as f64 }
    }

    /// In pixels, the same for every lane.
    pub fn lane_height(&self) -> f64 {
        self.lane_height
    }

    /// From the top of the first of these lanes to the bottom of the last.
    pub fn extent(&self, rows: Range<usize>) -> Range<f64> {
        let tight = |row: usize| (row * self.height) as f64 / self.count.max(1) as f64;
        match (self.tops.get(rows.start), self.tops.get(rows.end.wrapping_sub(1))) {
            (Some(&first), Some(&last)) => first as f64..last as f64 + self.lane_height,
            _ => tight(rows.start)..tight(rows.end),
        }
    }

    /// The lanes that show in these pixel rows. A gap counts as part of the lane above it.
    pub fn within(&self, pixels: Range<usize>) -> Range<usize> {
        let (start, end) = (pixels.start.min(self.height - 1), pixels.end.clamp(1, self.height));
        if self.tops.is_empty() {
            return start * self.count / self.height..(end * self.count).div_ceil(self.height);
        }
        self.tops.partition_point(|&top| top <= start) - 1..self.tops.partition_point(|&top| top < end)
    }

    /// The end of the lanes from `row` on that lie wholly in one pixel row, or else of that one lane.
    pub(super) fn strip_end(&self, row: usize) -> usize {
        let pixel_row = row * self.height / self.count;
        let is_thin = self.tops.is_empty();
        (row + 1).max(if is_thin { (pixel_row + 1) * self.count / self.height } else { 0 })
    }
}
