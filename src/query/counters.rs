//! Statistics of counters and user events.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Moments;
use crate::trace::{
    Cancelled, Counter, CounterId, CounterKind, CounterSample, CounterTotal, Progress, SiteId, TimeRange, Trace,
};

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

/// Of each counter that has a finite value on `sites` during `time`.
pub(super) fn pool(
    trace: &Trace,
    sites: &[SiteId],
    time: TimeRange,
    progress: &Progress,
) -> Result<FxHashMap<CounterId, Moments>, Cancelled> {
    let (events, time) = (&trace.events, trace.with_last_instant(time));
    let of_sites = sites.iter().filter_map(|site| events.sites.get(site));
    let pieces: Vec<&[CounterSample]> =
        of_sites.clone().flat_map(|site| site.samples.within(time).chunks(PIECE_SAMPLES)).collect();
    let of_piece = |piece: &[CounterSample]| {
        progress.check()?;
        let mut pooled = FxHashMap::<CounterId, Moments>::default();
        for sample in piece.iter().filter(|sample| { sample.value }.is_finite()) {
            pooled.entry(sample.counter).or_default().add(sample.value);
        }
        Ok(pooled)
    };
    // Merged in order, so that the rounding is the same on any number of cores.
    let pieces: Vec<_> = pieces.into_par_iter().map(of_piece).collect::<Result<_, Cancelled>>()?;
    let mut pooled = FxHashMap::<CounterId, Moments>::default();
    pieces.into_iter().flatten().for_each(|(counter, moments)| pooled.entry(counter).or_default().merge(moments));
    for &CounterTotal { count, min, max, mean, squares, counter, .. } in of_sites.flat_map(|site| site.totals.iter()) {
        if [min, max, mean].iter().all(|value| value.is_finite()) {
            pooled.entry(counter).or_default().merge(Moments::stated(count, [min, max], mean, squares));
        }
    }
    Ok(pooled)
}

/// The same by name.
pub fn summarise_counters(
    trace: &Trace,
    sites: &[SiteId],
    time: TimeRange,
    progress: &Progress,
) -> Result<Vec<CounterSummary>, Cancelled> {
    let (events, pooled) = (&trace.events, pool(trace, sites, time, progress)?);
    let summary = |(id, moments): (CounterId, Moments)| {
        let Counter { name, unit, kind } = events.counter(id)?.clone();
        let (count, min, max, mean, stddev) =
            (moments.count, moments.min, moments.max, moments.mean(), moments.deviation());
        Some(CounterSummary { name, count, min, max, mean, stddev, unit, kind })
    };
    let mut rows: Vec<CounterSummary> = pooled.into_iter().filter_map(summary).collect();
    rows.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(rows)
}
