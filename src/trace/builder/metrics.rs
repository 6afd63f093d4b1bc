//! How readers hand over measured metrics.

use std::collections::BTreeMap;
use std::io;

use super::TraceBuilder;
use super::store::Stored;
use crate::trace::{Accounting, ContextId, Metric, MetricKey, MetricValues, Metrics, Profile, SiteId, Tables};

/// Runs and values. The sums over all sites are under `None`.
pub(super) type Measured<T = Stored> = BTreeMap<Option<SiteId>, [T; 2]>;

fn values_of([runs, values]: &[Stored; 2]) -> MetricValues {
    MetricValues { runs: runs.bytes.clone(), values: values.bytes.clone() }
}

impl Tables {
    /// Equal names are one metric, with the same key for sites and summary. `None` if keys have run out.
    pub fn intern_metric(&mut self, name: &str) -> Option<MetricKey> {
        let position = self.metrics.iter().position(|metric| *metric.name == *name).unwrap_or(self.metrics.len());
        let key = Some(MetricKey(position.try_into().ok()?));
        if position == self.metrics.len() {
            self.metrics.push(Metric { name: name.into(), total: 0.0, site_key: key, summary_key: key });
        }
        key
    }

    /// For a database that is used in place, and so has keys of its own.
    pub fn adopt_metrics(&mut self, metrics: Vec<Metric>, accounting: Accounting) {
        (self.metrics, self.accounting) = (metrics, accounting);
    }

    pub fn adopt_profile(&mut self, metrics: Vec<Metric>, profile: Profile) {
        (self.metrics, self.profile) = (metrics, Some(profile));
    }

    /// For a metric that was interned.
    pub fn add_to_metric_total(&mut self, key: MetricKey, value: f64) {
        self.metrics[usize::from(key.0)].total += value;
    }
}

impl TraceBuilder {
    /// Without a `site`, these are the sums over all.
    pub fn add_metric_values(&self, site: Option<SiteId>, entries: Vec<(ContextId, MetricKey, f64)>) -> io::Result<()> {
        self.add_many_metric_values(vec![(site, MetricValues::encode(entries))]).map(drop)
    }

    /// Of several sites, as [`MetricValues::encode`] gives them.
    pub fn add_many_metric_values(&self, all: Vec<(Option<SiteId>, [Vec<u8>; 2])>) -> io::Result<Vec<MetricValues>> {
        let stored =
            self.store.publish_together(&Vec::from_iter(all.iter().flat_map(|(_, own)| own).map(Vec::as_slice)))?;
        let pairs = stored.as_chunks().0;
        self.measured.lock().extend(all.iter().map(|(site, _)| *site).zip(pairs.iter().cloned()));
        Ok(pairs.iter().map(values_of).collect())
    }

    pub fn add_mapped_metric_values(&self, all: impl IntoIterator<Item = (Option<SiteId>, MetricValues)>) {
        let stored = |(site, MetricValues { runs, values })| (site, [runs, values].map(Stored::elsewhere));
        self.measured.lock().extend(all.into_iter().map(stored));
    }

    /// For interned metrics in a format without totals. In the order of sites, so that rounding is the same each time.
    pub fn total_metrics_up(&self) {
        let tables = &mut *self.tables();
        for values in self.measured.lock().values().map(values_of) {
            values.iter().for_each(|(_, key, value)| tables.add_to_metric_total(key, value));
        }
    }

    pub fn has_metrics(&self) -> bool {
        !self.measured.lock().is_empty()
    }

    pub(super) fn take_metrics(&self) -> Metrics {
        let (tables, mut measured) = (&mut *self.tables(), std::mem::take(&mut *self.measured.lock()));
        let mut list = std::mem::take(&mut tables.metrics);
        if tables.profile.is_none() {
            list.retain(|metric| metric.total != 0.0);
            list.sort_by_cached_key(|metric| (metric.name.contains(':'), metric.name.to_lowercase()));
        }
        Metrics {
            list,
            profile: tables.profile.take(),
            accounting: tables.accounting,
            summary: measured.remove(&None).as_ref().map(values_of),
            sites: measured.iter().filter_map(|(site, stored)| Some(((*site)?, values_of(stored)))).collect(),
        }
    }
}
