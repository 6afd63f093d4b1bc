//! From a region to the lanes and sites that it means.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Region;
use super::outcome::Stop;
use super::session::Session;
use crate::query::filter::{LaneFilter, SyntaxError};
use crate::trace::{Cancelled, LaneId, LaneTable, Progress, Scope, SiteId};

/// The lanes that a filter shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub table: Arc<LaneTable>,
    pub lanes: Arc<[LaneId]>,
    /// Why there are none, if there are none.
    pub complaint: Option<String>,
}

/// Among `lanes`, or among all sites if there is none. A run without ranks counts as one.
pub fn ranks_of(table: &LaneTable, lanes: &[LaneId]) -> usize {
    match lanes {
        [] => table.sites().filter_map(|(_, site)| site.place.rank).collect::<FxHashSet<_>>().len(),
        _ => lanes.iter().filter_map(|&lane| table[lane].place.rank).collect::<FxHashSet<_>>().len(),
    }
    .max(1)
}

impl Session {
    pub fn select(
        &self,
        filter: &LaneFilter,
        progress: &Progress,
    ) -> Result<Result<Selection, SyntaxError>, Cancelled> {
        let select = || {
            let all = &self.trace.lanes;
            let table = match filter.layer.resolve(all) {
                Ok(layer) if layer != Some(all.default_layer) => Arc::new(all.showing(layer)),
                _ => all.clone(),
            };
            let mut lanes = filter.select(&table).map_err(Ok)?;
            if let Some(order) = &filter.order {
                lanes = order.apply(self.recorded(), &lanes, progress).map_err(Err)?;
            }
            let complaint = lanes.is_empty().then(|| filter.explain_nothing_left(&table));
            Ok(Selection { table, lanes: lanes.into(), complaint })
        };
        self.selections().try_get(filter, select).map(Ok).or_else(|stop: Result<_, Cancelled>| stop.map(Err))
    }

    pub(super) fn selection(&self, filter: &LaneFilter) -> Result<Selection, Stop> {
        Ok(self.select(filter, &Progress::default())??)
    }

    /// What numbers for `region` count. A part of a profile's bars is no part of its run.
    pub(super) fn counted(&self, region: &Region) -> Region {
        Region { time: if self.trace.lanes.has_bars { self.trace.span } else { region.time }, ..region.clone() }
    }

    pub(super) fn need_timeline(&self) -> Result<(), Stop> {
        match self.trace.lanes.has_bars {
            true => Err(Stop::Failed("this is a profile: it has totals for each thread, and no timeline".to_owned())),
            false => Ok(()),
        }
    }

    pub(super) fn in_scope<T>(&self, region: &Region, work: impl FnOnce(Scope) -> Result<T, Stop>) -> Result<T, Stop> {
        work(Scope { time: region.time, lanes: region.lanes(&self.selection(&region.filter)?.lanes) })
    }

    /// Those of the region's lanes, in their order. Then those that the filter admits but that have no lane to show,
    /// unless the region leaves out rows and has none of their rank.
    pub(super) fn sites(&self, region: &Region) -> Result<Vec<SiteId>, Stop> {
        let Selection { table, lanes: shown, .. } = self.selection(&region.filter)?;
        let (lanes, mut is_taken) = (region.lanes(&shown), vec![false; table.sites().count()]);
        let mut take = |site: &SiteId| !std::mem::replace(&mut is_taken[site.index()], true);
        let mut sites: Vec<SiteId> = lanes.iter().map(|&lane| table[lane].site).filter(&mut take).collect();
        for &lane in shown.iter() {
            take(&table[lane].site);
        }
        let mut others: Vec<SiteId> = region.filter.select_sites(&table)?.into_iter().filter(take).collect();
        if lanes.len() < shown.len() && !others.is_empty() {
            let ranks: FxHashSet<u32> = lanes.iter().filter_map(|&lane| table[lane].place.rank).collect();
            others.retain(|&site| {
                table.place(site).and_then(|place| place.rank).is_some_and(|rank| ranks.contains(&rank))
            });
        }
        others.sort_by_key(|&site| table.place(site));
        sites.extend(others);
        Ok(sites)
    }
}
