//! A profile's lanes: each thread's functions side by side, as long as their exclusive values. Each metric is a layer.

use std::cmp::Reverse;
use std::io;

use rayon::prelude::*;

use super::collector::{StoredThread, Sums, lasting};
use crate::trace::{
    ContextId, ContextKind, GroupKind, LayerId, Metric, MetricKey, Nanos, Profile, Quantity, RowRole, Time,
    TraceBuilder,
};

/// Of the axis of a profile without time. It is fine enough for any zoom.
const TIMELESS_LENGTH: Nanos = Nanos(1_000_000_000_000);
/// Over 30 years. Times that are damaged must not leave the axis.
const LONGEST: f64 = 1e18;
const SAMPLE_MARK: &str = "[SAMPLE]";

struct Layer {
    id: LayerId,
    key: MetricKey,
    nanos_per_unit: f64,
    /// By context: its place in a bar, if it has one.
    places: Vec<Option<u32>>,
}

/// `duration` is that of the run, if the profile says.
pub fn lay_out(
    threads: &[StoredThread],
    metrics: &[Metric],
    profile: &Profile,
    sums: &Sums,
    duration: Option<Nanos>,
    builder: &TraceBuilder,
) -> io::Result<()> {
    let keys = Vec::from_iter(metrics.iter().filter_map(|metric| metric.site_key));
    let longest = |key: MetricKey| sums.longest[usize::from(key.0)];
    let longest_time = Nanos((longest(keys[0]) * Profile::NANOS_PER_UNIT).round().min(LONGEST) as u64);
    let duration = duration.filter(|stated| stated.0 as f64 <= LONGEST);
    let length = profile.time.as_ref().map_or(TIMELESS_LENGTH, |_| longest_time.max(duration.unwrap_or(Nanos(1))));
    builder.cover(lasting(length));

    let (timers, samples) = in_order(profile, |row| sums.get(row, keys[0]), builder);
    let layer = |name: &str, (metric, key): (&Metric, MetricKey), rows: &[ContextId]| {
        let (is_clock, is_time) = (profile.time.as_ref() == Some(&metric.name), Profile::is_time(&metric.name));
        let scaled = length.0 as f64 / if longest(key) > 0.0 { longest(key) } else { 1.0 };
        let nanos_per_unit = if is_clock { Profile::NANOS_PER_UNIT } else { scaled };
        let per_nano = if is_time { Profile::NANOS_PER_UNIT } else { 1.0 } / nanos_per_unit;
        let quantity =
            if is_clock && *name == *metric.name { Quantity::Time } else { Quantity::Scaled { per_nano, is_time } };
        let mut places = vec![None; profile.roles.len()];
        (0..).zip(rows).for_each(|(place, row)| places[row.index()] = Some(place));
        Layer { id: builder.layer_of(name, quantity), key, nanos_per_unit, places }
    };
    let mut layers = Vec::from_iter(metrics.iter().zip(keys.clone()).map(|own| layer(&own.0.name, own, &timers)));
    layers.extend((!samples.is_empty()).then(|| layer("samples", (&metrics[0], keys[0]), &samples)));
    builder.prefer_layer(layers[0].id);

    if !builder.admits_lanes(threads.len() * layers.len()) {
        return Ok(());
    }
    let lanes = threads.iter().flat_map(|thread| layers.iter().map(move |layer| (thread, layer)));
    let lanes =
        Vec::from_iter(lanes.map(|(thread, layer)| (builder.add_lane_in(thread.site, layer.id), thread, layer)));
    lanes.into_par_iter().with_min_len(64).try_for_each(|(slot, thread, layer)| {
        let own = thread.values.iter().flat_map(|values| values.iter()).filter(|(_, key, _)| *key == layer.key);
        let mut parts = Vec::with_capacity(timers.len().min(1 << 10));
        own.for_each(|(row, _, value)| parts.extend(layer.places[row.index()].map(|place| (place, row, value))));
        parts.sort_unstable_by_key(|(place, ..)| *place);
        let (mut lane, mut sum) = (builder.build_lane(slot, parts.len() + 1), 0.0);
        let end = parts.last().map(|_| (0, ContextId::NOTHING, 0.0));
        for (_, row, value) in parts.into_iter().chain(end) {
            lane.sample(Time(((sum * layer.nanos_per_unit + 0.5) as u64).min(length.0)), row);
            sum += value;
        }
        if thread.is_cut && (lane.is_empty() || layers.len() == 1) {
            builder.mark_cut(slot);
        }
        lane.finish("")
    })
}

/// The timers and the samples. The program's own work comes first, so that its imbalance shows as a ragged edge.
fn in_order(
    profile: &Profile,
    total: impl Fn(ContextId) -> f64,
    builder: &TraceBuilder,
) -> (Vec<ContextId>, Vec<ContextId>) {
    let tables = builder.tables();
    let function = |row: ContextId| tables.function(tables.context(row).function);
    let kind = |row| if tables.context(row).kind == ContextKind::IdleFrame { GroupKind::Idle } else { function(row).1 };
    let is_drawn = |&row: &ContextId| match profile.role(row) {
        RowRole::Repeat => function(row).0.starts_with(SAMPLE_MARK),
        role => role == RowRole::Timer,
    };
    let mut rows = Vec::from_iter((0..profile.roles.len() as u32).map(ContextId).filter(is_drawn));
    rows.sort_by_cached_key(|&row| (Reverse(kind(row)), Reverse(total(row).to_bits()), function(row).0));
    rows.into_iter().partition(|&row| profile.role(row) == RowRole::Timer)
}
