//! Events that have a name and no duration.

use serde::{Deserialize, Serialize};

use super::sightings::Grid;
use super::{Sightings, SiteRows};
use crate::trace::{Cancelled, Progress, Time, TimeRange, Trace};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstantMark {
    pub time: Time,
    /// Among all that are shown.
    pub row: usize,
    pub name: String,
}

pub fn instants_in_view(
    trace: &Trace,
    rows: &SiteRows,
    time: TimeRange,
    columns: usize,
    progress: &Progress,
) -> Result<Sightings<InstantMark>, Cancelled> {
    let (grid, mut found) = (Grid::new(time, columns), Sightings::new(columns));
    for (&site, events) in &trace.events.sites {
        progress.check()?;
        // Those of the run as a whole go on the first row, with the name of their owner.
        let (row, owner) = match rows.row(site) {
            Some(row) if rows.is_in_view(site) => (row, String::new()),
            None if rows.is_global(site) => (rows.first_in_view(), format!(" ({})", trace.lanes.site_label(site))),
            _ => continue,
        };
        for instant in events.instants.within(trace.with_last_instant(time)) {
            let name = || trace.events.instant_name(instant.name).unwrap_or_default().to_owned() + &owner;
            found.add(Some(grid.column(instant.time)), || InstantMark { time: instant.time, row, name: name() });
        }
    }
    Ok(found)
}
