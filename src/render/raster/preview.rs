//! A coarse picture from a fixed number of looks at the data, to show while the exact one is painted.

use std::time::Duration;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::Frame;
use super::columns::Columns;
use crate::render::colour::{ENCODER, Light, Pixel};
use crate::render::{Image, Inks};
use crate::trace::{Nanos, Patience, Scope, Steps, TimeRange, Trace};

const LOOKS: usize = 32_000;
const MOST_ROWS: usize = 160;
/// Each look averages a few segments, which invents fewer patterns than taking one.
const SEGMENTS_PER_LOOK: usize = 12;
const LONGEST_WAIT: Duration = Duration::from_millis(50);

/// Smaller than `frame`, to be stretched over it. What the disk does not give in time is transparent. `scope` must
/// have a lane.
pub fn preview(trace: &Trace, scope: Scope, frame: Frame, inks: &Inks) -> Image {
    let lanes = scope.lanes.len();
    let height = lanes.min(MOST_ROWS).min(frame.height);
    let width = (LOOKS / height).min(frame.width.div_ceil(2));
    let (grid, patience) = (Columns::new(scope.time, width), Patience::new(LONGEST_WAIT));
    let mut pixels = vec![Pixel::zeroed(); width * height];
    // From the top, which is what the loader has read first.
    pixels.chunks_mut(width).enumerate().par_bridge().for_each(|(row, pixels)| {
        // Not always the first of its lanes, which might be thread 0 every time.
        let (first, end) = (row * lanes / height, (row + 1) * lanes / height);
        let mut rest = trace.steps(scope.lanes[first + row % (end - first)]);
        for (column, pixel) in
            pixels.iter_mut().enumerate().take_while(|(column, _)| column % 4 > 0 || !patience.is_spent())
        {
            let mut time = grid.times(&(column..column + 1));
            time.end.0 = time.end.0.max(time.start.0.saturating_add(1));
            if column == 0 {
                rest = rest.around(scope.time);
            }
            rest = skip_to(rest, time, width - column);
            *pixel = ENCODER.encode(look(rest, time, inks));
        }
    });
    Image { width, height, pixels }
}

/// Drops the segments that end before `time`. Searches near the front first, to touch less memory.
fn skip_to(rest: Steps, time: TimeRange, columns_left: usize) -> Steps {
    let length = rest.segments.len();
    let near = rest.slice(0..length.min(2 * length / (columns_left + 1) + 2));
    let just_after = time.start + Nanos(1);
    let begun = Some(near.count_before(just_after)).filter(|&begun| begun < near.segments.len());
    rest.slice(begun.unwrap_or_else(|| rest.count_before(just_after)).saturating_sub(1)..length)
}

fn look(rest: Steps, mut time: TimeRange, inks: &Inks) -> Light {
    let few = rest.slice(0..rest.segments.len().min(SEGMENTS_PER_LOOK + 1));
    if let Some(last) = few.segments.get(SEGMENTS_PER_LOOK) {
        time.end = time.end.min(last.time());
    }
    let lights =
        few.intervals().map(|(context, interval)| inks.light_of_context[context] * interval.overlap(time).0 as f32);
    lights.fold(Light::ZERO, |sum, light| sum + light) / time.duration().0.max(1) as f32
}
