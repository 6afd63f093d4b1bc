//! Messages, instants and counters.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::outcome::{Outcome, Stop, check_sides};
use super::session::Session;
use super::{Answer, Region};
use crate::query::messages::{Arrow, MatrixWindow};
use crate::query::{self, InstantMark, Sightings, SiteRows};
use crate::trace::{Counter, CounterId, Progress};

/// Of all series in one answer, which then takes 128 MB.
const MOST_POINTS: usize = 1 << 22;

/// What is drawn over the canvas.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overlay {
    pub messages: Sightings<Arrow>,
    pub instants: Sightings<InstantMark>,
}

impl Session {
    pub fn overlay(&self, region: &Region, columns: usize, progress: &Progress) -> Result<Overlay, Stop> {
        check_sides([columns, 1])?;
        let (trace, selection) = (&self.trace, self.selection(&region.filter)?);
        let rows = SiteRows::new(&selection.table, &selection.lanes, region.rows.clone());
        Ok(Overlay {
            messages: self.senders(progress)?.arrows(trace, &rows, region.time, columns, progress)?,
            instants: query::instants_in_view(trace, &rows, region.time, columns, progress)?,
        })
    }

    pub fn matrix(&self, region: &Region, window: &MatrixWindow, progress: &Progress) -> Outcome {
        Ok(Answer::Matrix(self.senders(progress)?.matrix(
            &self.trace,
            &self.sites(region)?,
            region.time,
            window,
            progress,
        )?))
    }

    pub fn counters(&self, region: &Region, progress: &Progress) -> Outcome {
        Ok(Answer::Counters(query::summarise_counters(&self.trace, &self.sites(region)?, region.time, progress)?))
    }

    fn counter(&self, name: &str) -> Result<(CounterId, &Counter), Stop> {
        let found = self.trace.events.counters().find(|(_, counter)| *counter.name == *name);
        found.ok_or_else(|| Stop::Failed(format!("this trace has no counter `{name}`")))
    }

    pub fn series(&self, region: &Region, counters: &[Arc<str>], columns: usize, progress: &Progress) -> Outcome {
        check_sides([columns, 1])?;
        if counters.len() * columns > MOST_POINTS {
            return Err(Stop::Failed(format!("at most {} counters are plotted at this width", MOST_POINTS / columns)));
        }
        let sites = self.sites(region)?;
        let of_counter = |name: &Arc<str>| {
            Ok(query::series(&self.trace, &sites, self.counter(name)?, region.time, columns, progress)?)
        };
        counters.iter().map(of_counter).collect::<Result<_, Stop>>().map(Answer::Series)
    }

    pub fn heat_map(&self, region: &Region, counter: &str, size: [usize; 2], progress: &Progress) -> Outcome {
        check_sides(size)?;
        Ok(Answer::HeatMap(
            query::heat_map(&self.trace, &self.sites(region)?, self.counter(counter)?, region.time, size, progress)?
                .with_events_widened(),
        ))
    }
}
