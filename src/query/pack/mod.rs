//! Any run as a packed TAU profile: each thread's functions, main call paths and user events, and the metadata.

mod rows;

use std::io;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::findings::Halt;
use super::{Measured, counters};
use crate::formats::tau_profile::writer::{Entry, Header, Piece, Statistics};
use crate::trace::{
    Cancelled, ContextId, CounterId, LaneId, Metric, Profile, Progress, Recording, Scope, SiteId, Summer, Trace,
};
use rows::{Ledger, Rows};

const THREADS_PER_PIECE: usize = 64;
/// Of those that were measured beside a trace.
const MOST_METRICS: usize = 16;

/// A thread, and its lane if it has one.
type Source = (SiteId, Option<LaneId>);

struct Packer<'a> {
    trace: &'a Trace,
    scope: Scope<'a>,
    measured: Measured<'a>,
    /// The name of the lanes' own metric, which comes first.
    of_lanes: Option<&'a str>,
    metrics: Vec<&'a Metric>,
}

/// `scope` has the lanes of one layer. `more` is added to the metadata.
pub fn pack(
    trace: &Trace,
    scope: Scope,
    sites: &[SiteId],
    more: &[Entry],
    progress: &Progress,
) -> Result<Vec<u8>, Halt> {
    let (table, is_profile) = (&*trace.lanes, trace.metrics.profile.is_some());
    let lanes = FxHashMap::from_iter(scope.lanes.iter().map(|&lane| (table[lane].site, lane)));
    let has_anything = |(site, lane): &Source| {
        lane.is_some()
            || trace.metrics.sites.contains_key(site)
            || trace.events.sites.get(site).is_some_and(|own| !own.samples.is_empty())
    };
    let mut sources = Vec::from_iter(sites.iter().map(|site| (*site, lanes.get(site).copied())).filter(has_anything));
    sources.sort_by_key(|(site, _)| (table.place(*site), *site));
    let of_lanes = scope.lanes.first().filter(|_| !is_profile).map(|&lane| match table.quantity_of(scope.lanes) {
        quantity if quantity.is_weight() => table.layer_name(table[lane].layer),
        _ => "TIME",
    });
    let metrics = trace.metrics.list.iter().take(if is_profile { usize::MAX } else { MOST_METRICS });
    let metrics = metrics.filter(|metric| metric.site_key.is_some() && !trace.metrics.sites.is_empty()).collect();
    let packer = Packer { trace, scope, measured: Measured::new(trace, sites), of_lanes, metrics };
    let rows = Rows::new(trace, &packer.weights(progress)?, sources.len());
    let header = packer.header(&rows, &sources, more);
    let piece = |(number, sources): (usize, &[Source])| {
        let (mut piece, mut ledger) = (Piece::default(), Ledger::new(&rows, header.metrics.len()));
        let mut summer = Summer::new(&trace.contexts);
        for (position, &source) in (number * THREADS_PER_PIECE..).zip(sources) {
            progress.check()?;
            packer.enter(source, &mut ledger, &mut summer);
            let events = packer.events(source.0, progress)?;
            ledger.settle(|rows| piece.add_thread(&header, position, rows, events));
        }
        Ok::<_, Halt>(piece.compressed()?)
    };
    let pieces: Vec<Vec<u8>> =
        sources.par_chunks(THREADS_PER_PIECE).enumerate().map(piece).collect::<Result<_, _>>()?;
    let first: io::Result<Vec<u8>> = header.piece().compressed();
    Ok([first?, pieces.concat()].concat())
}

impl<'a> Packer<'a> {
    /// What each context spent itself, in the first metric.
    fn weights(&self, progress: &Progress) -> Result<crate::trace::ContextTable<f64>, Cancelled> {
        let first = self.metrics.first();
        match (self.of_lanes, first, first.and_then(|metric| metric.site_key)) {
            (None, _, Some(key)) if self.trace.metrics.profile.is_some() => self.measured.stated(key, progress),
            (None, Some(metric), _) => self.measured.totals(metric, progress),
            _ => Ok(self
                .trace
                .totals(self.scope, progress)?
                .map(|total| total.time.0 as f64 + total.count.min(1) as f64)),
        }
    }

    fn header(&self, rows: &Rows<'a>, sources: &[Source], more: &[Entry<'a>]) -> Header<'a> {
        let (trace, mut own) = (self.trace, FxHashMap::<SiteId, Vec<Entry>>::default());
        for (key, values) in trace.differing.iter() {
            for (value, sites) in values {
                sites.iter().for_each(|&site| own.entry(site).or_default().push([key, value]));
            }
        }
        let sites = Vec::from_iter(trace.lanes.sites().map(|(_, site)| site));
        Header {
            metadata: trace
                .metadata
                .iter()
                .map(|(key, value)| [key.as_str(), value])
                .chain(more.iter().copied())
                .collect(),
            threads: sources
                .iter()
                .map(|(site, _)| (sites[site.index()], own.remove(site).unwrap_or_default()))
                .collect(),
            metrics: self.of_lanes.into_iter().chain(self.metrics.iter().map(|metric| &*metric.name)).collect(),
            rows: rows.names(),
            events: trace.events.counters().map(|(_, counter)| counter.name.clone()).collect(),
        }
    }

    fn enter(&self, (site, lane): Source, ledger: &mut Ledger, summer: &mut Summer) {
        let (trace, first) = (self.trace, usize::from(self.of_lanes.is_some()));
        match lane.filter(|_| self.of_lanes.is_some()) {
            Some(lane) if trace.lanes.quantity_of(&[lane]).is_weight() => {
                trace.weights(lane, self.scope.time).for_each(|own| ledger.spend(own.context, 0, own.amount as f64))
            }
            Some(lane) => {
                for (context, nanos, count) in trace.lane_totals(lane, self.scope.time, summer) {
                    ledger.spend(context, 0, nanos as f64 / Profile::NANOS_PER_UNIT);
                    if trace.recording == Recording::Calls && trace.contexts.get(context).is_frame() {
                        ledger.call(context, count as f64);
                    }
                }
            }
            None => {}
        }
        let Some(values) = trace.metrics.sites.get(&site) else { return };
        if trace.metrics.profile.is_none() {
            for (column, metric) in (first..).zip(&self.metrics) {
                self.measured
                    .for_each_part(values, metric.site_key, |context, value| ledger.spend(context, column, value));
            }
            return;
        }
        let keys =
            self.metrics.iter().filter_map(|metric| metric.site_key).flat_map(|key| [key, Profile::inclusive(key)]);
        let keys = Vec::from_iter(std::iter::once(Profile::CALLS).chain(keys));
        let state = |(context, key, value): (ContextId, _, f64)| {
            keys.iter().position(|own| *own == key).into_iter().for_each(|field| ledger.state(context, field, value))
        };
        values.iter().for_each(state);
    }

    fn events(&self, site: SiteId, progress: &Progress) -> Result<Vec<(usize, Statistics)>, Cancelled> {
        let statistics = |(id, own): (CounterId, super::Moments)| {
            let (count, mean) = (own.count as f64, own.mean());
            let squares = count * (own.deviation().powi(2) + mean * mean);
            (id.index(), Statistics { count, min: own.min, max: own.max, mean, squares })
        };
        let mut events =
            Vec::from_iter(counters::pool(self.trace, &[site], self.scope.time, progress)?.into_iter().map(statistics));
        events.sort_unstable_by_key(|(id, _)| *id);
        Ok(events)
    }
}
