//! What a difference in work costs where no waiting is measured: the others lose as much as they have less of the
//! function, but no more than they have less work in all and do go without any.

use rustc_hash::{FxHashMap, FxHashSet};

use super::suspects::Suspect;
use super::{Court, median, overlap};

/// Nanoseconds, summed over those who wait.
#[derive(Default)]
pub struct Estimate {
    /// How long the difference could make them wait.
    pub possible: f64,
    /// How much of that they spend without work, outside the calls whose waiting is measured.
    pub waiting: f64,
    /// The same with their threads.
    pub cost: f64,
    /// Each party that waits, by how much less work it has, and how much of that is in `waiting`.
    parts: Vec<(usize, f64, f64)>,
}

/// A party's time in the functions, in any work, and without work.
#[derive(Clone, Copy, Default)]
struct Load {
    time: f64,
    busy: f64,
    slack: f64,
}

impl Court<'_> {
    /// `columns` are those of `group`, and `unsettled` are the suspects that no finding has taken.
    pub(super) fn estimate(
        &self,
        group: &[Suspect],
        columns: &[usize],
        everyone: &[Suspect],
        unsettled: &[Suspect],
    ) -> Estimate {
        let (lead, members) = (group[0], FxHashSet::from_iter(group.iter().map(|suspect| suspect.party)));
        // One that is slow at another time waits like any other at this one.
        let mut elsewhere = FxHashMap::<usize, Load>::default();
        let is_elsewhere = |other: &&Suspect| other.period.zip(lead.period).is_some_and(|(a, b)| !overlap(a, b));
        for other in everyone.iter().filter(is_elsewhere).filter(|other| columns.contains(&other.column)) {
            elsewhere.entry(other.party).or_default().time += other.excess.max(0.0);
        }
        for other in unsettled.iter().filter(is_elsewhere) {
            elsewhere.entry(other.party).or_default().busy += other.excess.max(0.0);
        }
        let load = |party: usize| {
            let (own, other) = (&self.parties[party], elsewhere.get(&party).copied().unwrap_or_default());
            Load {
                time: self.time_in(party, columns) - other.time,
                busy: own.busy - other.busy,
                slack: own.slack + other.busy,
            }
        };
        let mut estimate = Estimate::default();
        for peers in self.peers_of(group.iter().map(|suspect| suspect.party)) {
            let loads: Vec<(usize, Load)> = peers.map(|party| (party, load(party))).collect();
            let (own, others): (Vec<_>, Vec<_>) = loads.iter().partition(|(party, _)| members.contains(party));
            let usual = |part: fn(&Load) -> f64| median(&mut Vec::from_iter(loads.iter().map(|(_, load)| part(load))));
            let slowest =
                |some: &[(usize, Load)]| some.iter().map(|(_, load)| *load).max_by(|a, b| a.time.total_cmp(&b.time));
            let (waiters, pace) = match lead.has_more() {
                true => (&loads, slowest(&own)),
                false => (
                    &own,
                    slowest(&others).map(|pace| Load {
                        busy: usual(|load| load.busy),
                        slack: usual(|load| load.slack),
                        ..pace
                    }),
                ),
            };
            for (pace, &(party, own)) in pace.into_iter().cycle().zip(waiters) {
                let possible = (pace.time - own.time).max(0.0);
                let without_work = (own.slack - pace.slack).min(self.parties[party].slack);
                let less_work = (pace.busy - own.busy).clamp(0.0, possible);
                let waiting = without_work.clamp(0.0, less_work);
                estimate.parts.push((party, less_work, waiting));
                estimate.possible += possible;
                estimate.waiting += waiting;
                estimate.cost += waiting * self.parties[party].weight;
            }
        }
        estimate
    }

    /// What one finding explains is not left for the next.
    pub(super) fn settle(&mut self, estimate: &Estimate) {
        for &(party, less_work, waiting) in &estimate.parts {
            self.parties[party].busy += less_work;
            self.parties[party].slack -= waiting;
        }
    }
}
