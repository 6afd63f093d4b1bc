//! Statistics of counters and user events.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::trace::{Cancelled, CounterId, CounterKind, CounterSample, Progress, SiteId, TimeRange, Trace};

const PIECE_SAMPLES: usize = 1 << 18;

/// Over the values as they were recorded, each counting once however long it held.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CounterSummary {
    pub name: Arc<str>,
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    /// Of the population.
    pub stddev: f64,
    pub unit: Option<Arc<str>>,
    pub kind: CounterKind,
}

/// Keeps the squares of deviations and not of values, which would cancel for a hardware counter near 10^12.
#[derive(Clone, Copy)]
struct Moments {
    count: f64,
    min: f64,
    max: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    fn of(value: f64) -> Moments {
        Moments { count: 1.0, min: value, max: value, mean: value, squares: 0.0 }
    }

    fn merge(&mut self, other: Moments) {
        let (step, weight) = (other.mean - self.mean, other.count / (self.count + other.count));
        self.squares += other.squares + step * step * self.count * weight;
        (self.count, self.mean) = (self.count + other.count, self.mean + step * weight);
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
    }
}

fn pool(moments: impl Iterator<Item = (CounterId, Moments)>) -> FxHashMap<CounterId, Moments> {
    let mut pooled = FxHashMap::<CounterId, Moments>::default();
    for (counter, moments) in moments {
        pooled.entry(counter).and_modify(|so_far| so_far.merge(moments)).or_insert(moments);
    }
    pooled
}

/// The counters that have a finite value on `sites` during `time`, by name.
pub fn summarise_counters(
    trace: &Trace,
    sites: &[SiteId],
    time: TimeRange,
    progress: &Progress,
) -> Result<Vec<CounterSummary>, Cancelled> {
    let (events, time) = (&trace.events, trace.with_last_instant(time));
    let of_sites = sites.iter().filter_map(|site| events.sites.get(site));
    let pieces: Vec<&[CounterSample]> =
        of_sites.flat_map(|site| site.samples.within(time).chunks(PIECE_SAMPLES)).collect();
    let of_piece = |piece: &[CounterSample]| {
        progress.check()?;
        let values = piece.iter().map(|sample| (sample.counter, sample.value)).filter(|(_, value)| value.is_finite());
        Ok(pool(values.map(|(counter, value)| (counter, Moments::of(value)))))
    };
    // Merged in order, so that the rounding is the same on any number of cores.
    let pieces: Vec<_> = pieces.into_par_iter().map(of_piece).collect::<Result<_, Cancelled>>()?;
    let summary = |(id, Moments { count, min, max, mean, squares })| {
        let counter = events.counter(id)?;
        let (name, unit, stddev) = (counter.name.clone(), counter.unit.clone(), (squares / count).sqrt());
        Some(CounterSummary { name, count: count as u64, min, max, mean, stddev, unit, kind: counter.kind })
    };
    let mut rows: Vec<CounterSummary> = pool(pieces.into_iter().flatten()).into_iter().filter_map(summary).collect();
    rows.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(rows)
}
