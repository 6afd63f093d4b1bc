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
/// Over all looks. Averaging many segments and lanes in each pixel invents fewer patterns than taking one.
const SEGMENTS: usize = 1_000_000;
/// With more lanes than this, a row of the preview stands for several.
const MOST_LANES_APART: usize = 160;
const SHARED_ROWS: usize = 40;
/// Neighbours, so that a row has all kinds of a rank's threads.
const LANES_PER_ROW: usize = 8;
const LONGEST_WAIT: Duration = Duration::from_millis(50);

/// Smaller than `frame`, to be stretched over it. What the disk does not give in time is transparent. `scope` must
/// have a lane.
pub fn preview(trace: &Trace, scope: Scope, frame: Frame, inks: &Inks) -> Image {
    let lanes = scope.lanes.len();
    let height = if lanes <= MOST_LANES_APART { lanes } else { SHARED_ROWS }.min(frame.height);
    let sampled = lanes.min(height * LANES_PER_ROW);
    let width = (LOOKS / sampled).min(frame.width.div_ceil(2));
    let (grid, patience) = (Columns::new(scope.time, width), Patience::new(LONGEST_WAIT));
    let per_look = SEGMENTS / (sampled * width);
    let mut pixels = vec![Pixel::zeroed(); width * height];
    // From the top, which is what the loader has read first.
    pixels.chunks_mut(width).enumerate().par_bridge().for_each(|(row, pixels)| {
        let own = scope.lanes[row * lanes / height..(row + 1) * lanes / height].iter().take(LANES_PER_ROW);
        let mut rests: Vec<Steps> = own.map(|&lane| trace.steps(lane)).collect();
        for (column, pixel) in patience.allow(pixels.iter_mut().enumerate()) {
            let (mut time, mut sum) = (grid.times(&(column..column + 1)), Light::ZERO);
            time.end.0 = time.end.0.max(time.start.0.saturating_add(1));
            for rest in &mut rests {
                *rest = skip_to(if column == 0 { rest.around(scope.time) } else { *rest }, time, width - column);
                sum += look(*rest, per_look, time, inks);
            }
            *pixel = ENCODER.encode(sum / rests.len() as f32);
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

/// The mean light in `time`, or in as much of it as `most` segments cover.
fn look(rest: Steps, most: usize, mut time: TimeRange, inks: &Inks) -> Light {
    let few = rest.slice(0..rest.segments.len().min(most + 1));
    if let Some(last) = few.segments.get(most) {
        time.end = time.end.min(last.time());
    }
    let lights = (few.intervals().take_while(|(_, interval)| interval.start < time.end))
        .map(|(context, interval)| inks.light_of_context[context] * interval.overlap(time).0 as f32);
    lights.fold(Light::ZERO, |sum, light| sum + light) / time.duration().0.max(1) as f32
}
