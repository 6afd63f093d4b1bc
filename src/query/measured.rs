//! Measured metrics for a set of sites. They have no time axis, and so always cover the whole run.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Extent;
use super::per_lane::Spread;
use crate::trace::{
    Accounting, Activity, Cancelled, ContextId, ContextTable, FunctionId, LaneId, Metric, MetricKey, MetricValues,
    Profile, Progress, SiteId, Trace,
};

/// What is left of a value after its children's is only rounding, if it is less than this part of it.
const ROUNDING: f64 = 1e-11;
/// Sums that were written as text have few digits.
const PRINTED_ROUNDING: f64 = 1e-4;

/// Whose values the metrics of a table are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MetricScope {
    AllThreads,
    /// So many of those that were asked for have values.
    Threads(usize),
    /// Some threads were asked for, but the trace has only the sums over all.
    OnlySums,
}

pub struct Measured<'a> {
    pub(super) trace: &'a Trace,
    sites: Vec<(SiteId, &'a MetricValues)>,
    pub scope: MetricScope,
}

/// A sum from which parts are taken away again, and which knows when nothing is left.
#[derive(Clone, Copy, Default)]
struct Remainder {
    value: f64,
    moved: f64,
}

impl Remainder {
    fn add(&mut self, value: f64) {
        (self.value, self.moved) = (self.value + value, self.moved + value.abs());
    }

    fn get(&self) -> f64 {
        if self.value > ROUNDING * self.moved { self.value } else { 0.0 }
    }
}

impl<'a> Measured<'a> {
    /// By its name in any letter case, or by that without its unit.
    pub fn find<'n>(wanted: &str, names: &'n [Arc<str>]) -> Option<&'n Arc<str>> {
        let is_alike = |name: &str| name.eq_ignore_ascii_case(wanted.trim());
        let without_unit = || names.iter().find(|name| name.split(" (").next().is_some_and(is_alike));
        names
            .iter()
            .find(|name| ***name == *wanted)
            .or_else(|| names.iter().find(|name| is_alike(name)))
            .or_else(without_unit)
    }

    /// `trace` has no hidden frames, since values follow the tree as it was recorded. `sites` has no repeats.
    pub fn new(trace: &'a Trace, sites: &[SiteId]) -> Measured<'a> {
        let metrics = &trace.metrics;
        let measured: Vec<_> = sites.iter().filter_map(|site| Some((*site, metrics.sites.get(site)?))).collect();
        let scope = match sites.len() == trace.lanes.sites().count() {
            true => MetricScope::AllThreads,
            false if metrics.sites.is_empty() => MetricScope::OnlySums,
            false => MetricScope::Threads(measured.len()),
        };
        Measured { trace, sites: measured, scope }
    }

    /// The lanes whose time may stand beside these values, where `asked` are those that the sites came from.
    pub fn lanes_like(&self, asked: &[LaneId]) -> Vec<LaneId> {
        let (table, metrics) = (&self.trace.lanes, &self.trace.metrics);
        match self.scope {
            _ if metrics.profile.is_some() => asked.to_vec(),
            MetricScope::AllThreads | MetricScope::OnlySums if metrics.summary.is_some() => {
                table.iter().filter(|(_, lane)| lane.activity != Activity::Empty).map(|(id, _)| id).collect()
            }
            _ => asked.iter().copied().filter(|&lane| metrics.sites.contains_key(&table[lane].site)).collect(),
        }
    }

    /// Calls `add` with amounts that sum up to what each context spent itself.
    pub(super) fn for_each_part(
        &self,
        values: &MetricValues,
        key: Option<MetricKey>,
        mut add: impl FnMut(ContextId, f64),
    ) {
        let contexts = &self.trace.contexts;
        for (id, _, value) in values.iter().filter(|&(_, own, _)| Some(own) == key) {
            match self.trace.metrics.accounting {
                _ if let Some(profile) = &self.trace.metrics.profile => {
                    add(id, if profile.role(id).is_flat() { value } else { 0.0 })
                }
                Accounting::ContextAlone => add(id, value),
                // The others are finer than the tree, and counted in the context above them.
                Accounting::WithDescendants if contexts.is_defined(id) && id != ContextId::NOTHING => {
                    add(id, value);
                    add(contexts.get(id).parent, -value);
                }
                Accounting::WithDescendants => {}
            }
        }
    }

    /// What each context spent itself.
    pub fn totals(&self, metric: &Metric, progress: &Progress) -> Result<ContextTable<f64>, Cancelled> {
        let mut totals = self.trace.contexts.table(Remainder::default());
        let mut add = |id, value| totals.get_mut(id).add(value);
        match (&self.trace.metrics.summary, self.scope) {
            (Some(summary), MetricScope::AllThreads | MetricScope::OnlySums) if metric.summary_key.is_some() => {
                self.for_each_part(summary, metric.summary_key, add)
            }
            _ => {
                for (_, values) in &self.sites {
                    progress.check()?;
                    self.for_each_part(values, metric.site_key, &mut add);
                }
            }
        }
        Ok(totals.map(Remainder::get))
    }

    /// How many have values.
    pub(super) fn threads(&self) -> usize {
        self.sites.len()
    }

    /// The sums of what a profile states for each of its rows.
    pub(super) fn stated(&self, key: MetricKey, progress: &Progress) -> Result<ContextTable<f64>, Cancelled> {
        let summary = self.trace.metrics.summary.as_ref().filter(|_| self.scope == MetricScope::AllThreads);
        let (mut sums, of_sites) = (self.trace.contexts.table(0.0), self.sites.iter().map(|(_, values)| *values));
        for values in summary.into_iter().chain(of_sites.filter(|_| summary.is_none())) {
            progress.check()?;
            values.iter().filter(|(_, own, _)| *own == key).for_each(|(id, _, value)| *sums.get_mut(id) += value);
        }
        Ok(sums)
    }

    /// Each site's value in the contexts of `extent`, which may have been made `with_callees`.
    pub fn by_site(
        &self,
        metric: &Metric,
        (extent, with_callees): (&Extent, bool),
        progress: &Progress,
    ) -> Result<Vec<(SiteId, f64)>, Cancelled> {
        let is_stated = with_callees && self.trace.metrics.profile.is_some();
        let key = metric.site_key.map(|key| if is_stated { Profile::inclusive(key) } else { key });
        let of_site = |&(site, values): &(SiteId, &MetricValues)| {
            progress.check()?;
            let mut sum = Remainder::default();
            self.for_each_part(values, key, |id, value| sum.add(if extent.0[id] { value } else { 0.0 }));
            Ok((site, sum.get()))
        };
        self.sites.par_iter().map(of_site).collect()
    }

    /// Of each function's exclusive value over the sites that have any values. `shown` may have hidden frames.
    /// It is of nobody if the sites' values do not make up `totals`, as when some of their files are missing.
    pub(super) fn spread(
        &self,
        metric: &Metric,
        totals: &ContextTable<f64>,
        shown: &Trace,
        functions: impl Iterator<Item = FunctionId>,
        progress: &Progress,
    ) -> Result<Spread, Cancelled> {
        let (mut spread, mut sums) =
            (Spread::new(shown, functions, self.sites.len()), FxHashMap::<_, Remainder>::default());
        let mut covered = 0.0;
        for (_, values) in &self.sites {
            progress.check()?;
            let add = |id, value| sums.entry(shown.contexts.get(id).function).or_default().add(value);
            self.for_each_part(values, metric.site_key, add);
            for (function, sum) in sums.drain() {
                spread.add(function, sum.get());
                covered += sum.get();
            }
        }
        if covered < totals.iter().map(|(_, value)| value).sum::<f64>() * (1.0 - PRINTED_ROUNDING) {
            spread.population = 0;
        }
        Ok(spread)
    }
}
