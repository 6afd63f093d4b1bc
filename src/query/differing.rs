//! The metadata that differs from thread to thread.

use serde::{Deserialize, Serialize};

use super::filter::describe_ranks;
use crate::trace::{LaneId, Trace};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DifferingEntry {
    pub key: String,
    /// The first few of `count`.
    pub values: Vec<ValueOfSome>,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueOfSome {
    pub value: String,
    /// Who has it, in words.
    pub lanes: String,
}

/// The values that `lanes` have, at `most` so many of each key.
pub fn differing_metadata(trace: &Trace, lanes: &[LaneId], most: usize) -> Vec<DifferingEntry> {
    let (table, mut lane_of) = (&*trace.lanes, vec![None; trace.lanes.sites().count()]);
    lanes.iter().for_each(|&lane| lane_of[table[lane].site.index()] = Some(lane));
    let entry = |(key, values): (&String, &Vec<(String, Vec<crate::trace::SiteId>)>)| {
        let shown = values.iter().filter_map(|(value, sites)| {
            let lanes = Vec::from_iter(sites.iter().filter_map(|site| *lane_of.get(site.index())?));
            (!lanes.is_empty()).then_some((value, lanes))
        });
        let describe = |(value, lanes): (&String, Vec<LaneId>)| {
            let lanes = match (&lanes[..], describe_ranks(table, &lanes)) {
                ([only], _) => table.label(*only),
                (_, Some(ranks)) => format!("{} lanes in {ranks}", lanes.len()),
                (_, None) => format!("{} lanes", lanes.len()),
            };
            ValueOfSome { value: value.clone(), lanes }
        };
        DifferingEntry {
            key: key.clone(),
            count: shown.clone().count(),
            values: shown.take(most).map(describe).collect(),
        }
    };
    trace.differing.iter().map(entry).filter(|entry| entry.count > 0).collect()
}
