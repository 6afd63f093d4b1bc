//! A counter over time, column by column: over all sites together, or for each row of a heat map.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sightings::Grid;
use crate::trace::{
    Cancelled, Counter, CounterId, CounterKind, CounterSample, Progress, SiteId, Time, TimeRange, Trace,
};

/// The weight of a level that is replaced at once: it counts as an extreme, and hardly towards the mean.
const FLEETING: f64 = 1e-12;

/// A running total is shown as its rate per second. Levels and rates count towards the mean as long as they hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub counter: Counter,
    /// Minimum, mean and maximum.
    pub columns: Vec<Option<[f64; 3]>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeatMap {
    pub counter: Counter,
    /// The first site of each row, and how many it has. Only sites that ever have the counter are in one.
    pub rows: Vec<(SiteId, usize)>,
    /// Row by row. Not a number where there is no value.
    pub means: Vec<f64>,
}

impl HeatMap {
    /// An event has no duration, and in a single column its colour cannot be made out.
    pub fn with_events_widened(mut self) -> HeatMap {
        let width = self.means.len() / self.rows.len().max(1);
        for row in self.means.chunks_mut(width.max(1)).filter(|_| self.counter.kind == CounterKind::Event) {
            let narrow = row.to_vec();
            for (column, mean) in row.iter_mut().enumerate().filter(|(_, mean)| mean.is_nan()) {
                let near = [-1, 1, -2, 2].into_iter().filter_map(|step| narrow.get(column.checked_add_signed(step)?));
                *mean = near.copied().find(|near| !near.is_nan()).unwrap_or(f64::NAN);
            }
        }
        self
    }
}

#[derive(Clone, Copy)]
struct Gathered {
    min: f64,
    max: f64,
    sum: f64,
    weight: f64,
}

impl Gathered {
    const NONE: Gathered = Gathered { min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0, weight: 0.0 };

    #[inline(always)]
    fn join(&mut self, other: Gathered) {
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        (self.sum, self.weight) = (self.sum + other.sum, self.weight + other.weight);
    }
}

/// A binary tree over the columns, with them as its second half, so that a value that holds for many costs few steps.
struct Track {
    grid: Grid,
    nodes: Vec<Gathered>,
}

impl Track {
    fn new(grid: Grid) -> Track {
        Track { grid, nodes: vec![Gathered::NONE; 2 * grid.columns] }
    }

    #[inline(always)]
    fn put(&mut self, node: usize, value: f64, weight: f64) {
        self.nodes[node].join(Gathered { min: value, max: value, sum: value * weight, weight });
    }

    fn hold(&mut self, time: TimeRange, value: f64) {
        let (grid, leaves) = (self.grid, self.grid.columns);
        if time.end <= grid.time.start && time.start < grid.time.start {
            return;
        }
        let (from, to, first) = (grid.position(time.start), grid.position(time.end), grid.column(time.start));
        self.put(leaves + first, value, (to.min(first as f64 + 1.0) - from).max(FLEETING));
        let last = grid.column(time.end);
        if last > first && to > last as f64 {
            self.put(leaves + last, value, to - last as f64);
        }
        let (mut left, mut right) = (leaves + first + 1, leaves + last);
        while left < right {
            for node in [(left % 2 == 1).then_some(left), (right % 2 == 1).then_some(right - 1)].into_iter().flatten() {
                self.put(node, value, 1.0);
            }
            (left, right) = (left.div_ceil(2), right / 2);
        }
    }

    fn add_site(&mut self, trace: &Trace, site: SiteId, id: CounterId, kind: CounterKind) {
        let Some(samples) = trace.events.sites.get(&site).map(|events| &*events.samples) else { return };
        let time = trace.with_last_instant(self.grid.time);
        let is_own = |sample: &CounterSample| { sample.counter } == id && { sample.value }.is_finite();
        let [first, end] = [time.start, time.end].map(|edge| samples.partition_point(|sample| { sample.time } < edge));
        let (before, after) = (&samples[..first], &samples[end.max(first)..]);
        let inside = samples[first..end.max(first)].iter().filter(|sample| is_own(sample));
        if kind == CounterKind::Event {
            return inside
                .for_each(|sample| self.put(self.grid.columns + self.grid.column(sample.time), sample.value, 1.0));
        }
        let mut last: Option<(Time, f64)> =
            before.iter().rfind(|sample| is_own(sample)).map(|sample| (sample.time, sample.value));
        let following =
            after.iter().take(if kind == CounterKind::Total { usize::MAX } else { 0 }).find(|sample| is_own(sample));
        for &CounterSample { time: now, value, .. } in inside.chain(following) {
            match last {
                Some((since, level)) if kind == CounterKind::Level => self.hold(TimeRange::new(since, now), level),
                // What is added in no time goes to the next interval.
                Some((since, _)) if since == now => continue,
                Some((since, total)) => {
                    self.hold(TimeRange::new(since, now), (value - total) / (now - since).0 as f64 * 1e9)
                }
                None => {}
            }
            last = Some((now, value));
        }
        if let Some((since, level)) = last.filter(|_| kind == CounterKind::Level) {
            self.hold(TimeRange::new(since, trace.span.end), level);
        }
    }

    fn of_sites(
        trace: &Trace,
        sites: &[SiteId],
        (id, counter): (CounterId, &Counter),
        grid: Grid,
        progress: &Progress,
    ) -> Result<Track, Cancelled> {
        let mut track = Track::new(grid);
        sites.iter().try_for_each(|&site| progress.check().map(|()| track.add_site(trace, site, id, counter.kind)))?;
        Ok(track)
    }

    fn finish(mut self) -> impl Iterator<Item = Option<[f64; 3]>> {
        for node in 2..self.nodes.len() {
            let parent = self.nodes[node / 2];
            self.nodes[node].join(parent);
        }
        let column =
            |Gathered { min, max, sum, weight }| (weight > 0.0).then(|| [min, (sum / weight).max(min).min(max), max]);
        self.nodes.into_iter().skip(self.grid.columns).map(column)
    }
}

/// `columns` is at least 1.
pub fn series(
    trace: &Trace,
    sites: &[SiteId],
    counter: (CounterId, &Counter),
    time: TimeRange,
    columns: usize,
    progress: &Progress,
) -> Result<Series, Cancelled> {
    let grid = Grid::new(time, columns);
    let parts = sites
        .par_chunks(sites.len().div_ceil(16).max(1))
        .map(|sites| Track::of_sites(trace, sites, counter, grid, progress));
    let mut all = Track::new(grid);
    for part in parts.collect::<Result<Vec<Track>, Cancelled>>()? {
        all.nodes.iter_mut().zip(part.nodes).for_each(|(node, other)| node.join(other));
    }
    Ok(Series { counter: counter.1.clone(), columns: all.finish().collect() })
}

/// With at most `height` rows. Both sides are at least 1.
pub fn heat_map(
    trace: &Trace,
    sites: &[SiteId],
    counter: (CounterId, &Counter),
    time: TimeRange,
    [width, height]: [usize; 2],
    progress: &Progress,
) -> Result<HeatMap, Cancelled> {
    let has_it = |site: &SiteId| {
        trace
            .events
            .sites
            .get(site)
            .is_some_and(|events| events.samples.iter().any(|sample| { sample.counter } == counter.0))
    };
    let sites: Vec<SiteId> = sites.par_iter().copied().filter(has_it).collect();
    let count = height.min(sites.len());
    let rows: Vec<&[SiteId]> =
        (0..count).map(|row| &sites[row * sites.len() / count..(row + 1) * sites.len() / count]).collect();
    let mut means = vec![f64::NAN; count * width];
    means.par_chunks_mut(width).zip(&rows).try_for_each(|(means, sites)| {
        let columns = Track::of_sites(trace, sites, counter, Grid::new(time, width), progress)?.finish();
        means.iter_mut().zip(columns).for_each(|(mean, column)| *mean = column.map_or(f64::NAN, |[_, mean, _]| mean));
        Ok(())
    })?;
    Ok(HeatMap { counter: counter.1.clone(), rows: rows.iter().map(|sites| (sites[0], sites.len())).collect(), means })
}
