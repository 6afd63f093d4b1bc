//! What is said of whole runs: the metadata of their threads, and the profile that the library keeps.

use super::outcome::{Outcome, Stop};
use super::session::Session;
use super::{Answer, Overview, Region};
use crate::formats::tau_profile::writer::{DURATION_KEY, EFFICIENCY_KEY, STORED_KEY};
use crate::query::findings::{self, Efficiency, Waits};
use crate::query::{differing_metadata, pack};
use crate::trace::Progress;

impl Session {
    pub fn differing(&self, region: &Region, most: usize) -> Outcome {
        self.in_scope(region, |scope| Ok(Answer::Differing(differing_metadata(&self.trace, scope.lanes, most))))
    }

    pub fn pack(&self, waits: &Waits, region: &Region, progress: &Progress) -> Outcome {
        let (trace, sites) = (self.recorded(), self.sites(region)?);
        self.in_scope(&Region { time: trace.span, ..region.clone() }, |scope| {
            // Totals alone do not give these: a thread may be in no function, and a function may be work or waiting.
            let (duration, efficiency);
            let mut more = Vec::new();
            if !trace.lanes.has_bars {
                let report = findings::analyse(trace, waits, scope, progress)?;
                duration = trace.span.duration().0.to_string();
                efficiency =
                    serde_json::to_string(&report.efficiency).map_err(|error| Stop::Failed(error.to_string()))?;
                more = vec![[STORED_KEY, trace.format], [DURATION_KEY, &duration], [EFFICIENCY_KEY, &efficiency]];
            }
            Ok(Answer::Packed(pack(trace, scope, &sites, &more, progress)?))
        })
    }
}

impl Overview {
    /// That of the whole run, if this is a profile that was made of its trace.
    pub fn stored_efficiency(&self) -> Option<Efficiency> {
        serde_json::from_str(self.metadata.get(EFFICIENCY_KEY)?).ok()?
    }

    /// Without what only such a profile has.
    pub fn own_metadata(&self) -> impl Iterator<Item = (&String, &String)> {
        self.metadata.iter().filter(|(key, _)| !key.starts_with(STORED_KEY))
    }
}
