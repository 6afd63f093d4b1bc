//! Serialisation: functions that hardly ever run beside anything else.

use super::{Among, Case, Court, Plot, coincide, major};
use crate::query::findings::serial::{LEAST_SHARE_ALONE, Solo};
use crate::trace::{Cancelled, TimeRange};

/// Between parallel regions, each function is a task of its own. So many get a finding, and the others share one.
const NAMED_FOR_THREADS: usize = 2;

/// One function's time alone.
struct Serial {
    column: usize,
    /// With their nanoseconds, the most first.
    parties: Vec<(usize, f64)>,
    time: TimeRange,
    phases: usize,
    waiting: f64,
    cost: f64,
}

impl Serial {
    fn nanos(&self) -> f64 {
        self.parties.iter().map(|(_, nanos)| nanos).sum()
    }
}

impl Court<'_> {
    pub(super) fn serial_cases(&mut self, mut solos: Vec<Solo>) -> Result<Vec<Case>, Cancelled> {
        solos.sort_by_key(|solo| solo.column);
        let mut all: Vec<Serial> =
            solos.chunk_by(|a, b| a.column == b.column).filter_map(|own| self.serial(own)).collect();
        all.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        for serial in &all {
            self.is_serial[serial.column] = true;
            // The others go without work then, so in what remains to be explained it must not count as this one's.
            for &(party, nanos) in &serial.parties {
                self.parties[party].slack += nanos;
                self.parties[party].busy -= nanos;
            }
        }
        let mut cases = Vec::new();
        while !all.is_empty() {
            let lead = all.remove(0);
            let is_part = |other: &mut Serial| match self.among {
                Among::Threads => cases.len() >= NAMED_FOR_THREADS || !self.is_worth_telling(lead.cost),
                Among::Ranks => {
                    let is_inside = other.time.overlap(lead.time).0 * 2 >= other.time.duration().0;
                    let is_alike = coincide(other.time, lead.time) || is_inside && !self.is_worth_telling(other.cost);
                    is_alike && other.parties[0].0 == lead.parties[0].0
                }
            };
            let others: Vec<Serial> = all.extract_if(.., is_part).collect();
            cases.extend(self.serial_case(&Vec::from_iter(std::iter::once(lead).chain(others)))?);
        }
        Ok(cases)
    }

    fn serial(&self, solos: &[Solo]) -> Option<Serial> {
        let Solo { column, time, .. } = solos[0];
        let mut serial = Serial { column, parties: Vec::new(), time, phases: 0, waiting: 0.0, cost: 0.0 };
        for solo in solos {
            let (party, nanos) = (self.party_of(solo.row)?, solo.nanos as f64);
            (serial.time, serial.phases) = (serial.time.hull(solo.time), serial.phases.max(solo.phases));
            match serial.parties.last_mut() {
                // A rank's threads may be in it side by side.
                Some((last, most)) if *last == party => *most = nanos.max(*most),
                _ => serial.parties.push((party, nanos)),
            }
        }
        for &(party, nanos) in &serial.parties {
            let (own, peers) = (&self.parties[party], &self.parties[self.parties[party].peers.clone()]);
            serial.waiting += nanos * (peers.len() - 1) as f64;
            serial.cost += nanos * (peers[peers.len() - 1].rows.end - peers[0].rows.start - own.rows.len()) as f64;
        }
        serial.parties.sort_by(|a, b| b.1.total_cmp(&a.1));
        (serial.nanos() >= LEAST_SHARE_ALONE * self.totals[column]).then_some(serial)
    }

    /// `all` has the costliest first.
    fn serial_case(&mut self, all: &[Serial]) -> Result<Option<Case>, Cancelled> {
        let is_meant = self.mask(all.iter().map(|serial| serial.column));
        let evidence = self.take(|entry| is_meant[entry.column] && entry.party.is_some());
        // Others may also wait for it while a third still works, but not for longer than it runs.
        let within_reach = |measured: f64, part: fn(&Serial) -> f64| {
            let most: f64 = all.iter().map(|serial| part(serial) * self.totals[serial.column] / serial.nanos()).sum();
            measured.min(most).max(all.iter().map(part).sum())
        };
        let waiting = within_reach(evidence.waiting(), |serial| serial.waiting);
        let cost = within_reach(evidence.cost(), |serial| serial.cost);
        if !self.is_worth_telling(cost) {
            return Ok(None);
        }
        let (lead, named, nanos) =
            (&all[0], major(all, 0.95, |serial| serial.cost), all.iter().map(Serial::nanos).sum());
        let parties = lead.parties.iter().take_while(|(_, nanos)| *nanos >= lead.parties[0].1 / 10.0);
        let lanes: Vec<_> = parties.clone().map(|&(party, _)| self.lane_for(party, lead.column)).collect();
        let groups = rustc_hash::FxHashSet::from_iter(parties.map(|&(party, _)| self.parties[party].peers.start));
        let time = named.iter().fold(lead.time, |hull, serial| hull.hull(serial.time));
        let is_scattered = lanes.len() == 1 && time.duration().0 as f64 > 2.0 * nanos;
        Ok(Some(Case {
            plot: match groups.len() < lanes.len() {
                true => Plot::OneAtATime { nanos },
                false => Plot::Alone { nanos, phases: Some(lead.phases).filter(|&phases| is_scattered && phases > 1) },
            },
            functions: named
                .iter()
                .map(|serial| self.function_of(serial.column, lanes[0]))
                .collect::<Result<_, _>>()?,
            peers: self.parties[lead.parties[0].0].peers.len(),
            is_estimate: self.study.is_sampled(),
            time,
            lanes,
            evidence,
            waiting,
            cost,
        }))
    }
}
