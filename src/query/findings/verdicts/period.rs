//! When a lane differs from its peers: the stretch over which its lead in a function grows.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::suspects::Suspect;
use super::{Court, coincide};
use crate::query::Extent;
use crate::query::findings::tally::for_each_slice;
use crate::trace::{Cancelled, Condenser, LaneId, Segment, TimeRange};

/// So many of the worst parties and functions are looked into. The others go with whoever is like them.
const MOST_PARTIES: usize = 24;
const MOST_COLUMNS: usize = 64;
/// Each is compared with the mean of so many peers.
const WITNESSES: usize = 5;
/// A slice belongs to the period if the lead grows by this part of the scope's mean growth.
const LEAST_GROWTH: f64 = 0.25;
const LEAST_PART: f64 = 0.25;

impl Court<'_> {
    pub(super) fn find_periods(&self, suspects: &mut [Suspect]) -> Result<(), Cancelled> {
        let (tally, suspected) =
            (&self.study.tally, FxHashSet::from_iter(suspects.iter().map(|own| (own.party, own.column))));
        let (mut places, mut panels) =
            (FxHashMap::<usize, usize>::default(), FxHashMap::<usize, Vec<LaneId>>::default());
        for &Suspect { party, column, least_of_peers, .. } in suspects.iter() {
            if !panels.contains_key(&party) && panels.len() < MOST_PARTIES {
                let peers = self.parties[party].peers.clone();
                let usual = peers.clone().step_by((peers.len() / (4 * WITNESSES)).max(1));
                let usual = usual
                    .filter(|&peer| !suspected.contains(&(peer, column)) && self.time(peer, column) >= least_of_peers)
                    .take(WITNESSES);
                panels
                    .insert(party, std::iter::once(party).chain(usual).map(|own| self.lane_for(own, column)).collect());
            }
            if let (true, count @ ..MOST_COLUMNS) = (panels.contains_key(&party), places.len()) {
                places.entry(column).or_insert(count);
            }
        }
        let (slices, lanes) = (tally.edges.len() - 1, FxHashSet::from_iter(panels.values().flatten().copied()));
        let starts = tally.column_of.map(|&column| slices * places.get(&column.into()).unwrap_or(&places.len()));
        let series_of = |condenser: &mut Condenser, lane: LaneId| {
            let (mut series, start_of) = (vec![0; slices * (places.len() + 1)], starts.lookup());
            for_each_slice(self.study.trace, lane, &tally.edges, condenser, self.progress, |slice, pieces| {
                pieces.for_each(|context, nanos| series[start_of(context) + slice] += nanos)
            })?;
            Ok((lane, series))
        };
        let series: FxHashMap<LaneId, Vec<u64>> =
            lanes.into_par_iter().map_init(Condenser::default, series_of).collect::<Result<_, _>>()?;
        let growth_of = |suspect: &Suspect| {
            let ((own, others), place) = (panels.get(&suspect.party)?.split_first()?, places.get(&suspect.column)?);
            let at = |lane: &LaneId, slice: usize| series[lane][place * slices + slice] as f64;
            let usual = |slice| others.iter().map(|lane| at(lane, slice)).sum::<f64>() / others.len().max(1) as f64;
            Some(Vec::from_iter((0..slices).map(|slice| (at(own, slice) - usual(slice)) * suspect.excess.signum())))
        };
        let period_of =
            |growth: &[f64]| steepest(growth).map(|own| TimeRange::new(tally.edges[own.start], tally.edges[own.end]));
        let growths: Vec<(usize, Vec<f64>)> =
            suspects.iter().enumerate().filter_map(|(index, own)| Some((index, growth_of(own)?))).collect();
        let mut parties = FxHashMap::<(usize, bool), (f64, Vec<f64>)>::default();
        for (suspect, growth) in growths.iter().map(|(index, growth)| (suspects[*index], growth)) {
            let (excess, sums) = parties.entry((suspect.party, suspect.has_more())).or_insert((0.0, vec![0.0; slices]));
            *excess += suspect.excess;
            sums.iter_mut().zip(growth).for_each(|(sum, own)| *sum += own);
        }
        for (index, growth) in growths {
            let suspect = &mut suspects[index];
            let (excess, sums) = &parties[&(suspect.party, suspect.has_more())];
            // A function that is a small part of a party's difference has too few calls to tell a period by.
            suspect.period = match (period_of(&growth), period_of(sums)) {
                (Some(own), Some(whole))
                    if suspect.excess / excess < LEAST_PART && own.overlap(whole).0 > 0
                        || coincide(own, whole) && suspect.excess / excess < 0.5 =>
                {
                    Some(whole)
                }
                (own, _) => own,
            };
        }
        Ok(())
    }

    /// `period` without the slices' slack, and with all of the calls into `extent` that reach over its ends.
    pub(super) fn whole_calls(&self, lane: LaneId, period: TimeRange, extent: &Extent) -> TimeRange {
        let (whole, steps) = (self.study.cast.time, self.study.trace.steps(lane).around(self.study.cast.time));
        let (all, is_in) = (steps.segments, |segment: &Segment| extent.0[steps.context(segment)]);
        let during = steps.count_before(period.start).saturating_sub(1)..steps.count_before(period.end);
        let (Some(first), Some(last)) =
            (all[during.clone()].iter().position(is_in), all[during.clone()].iter().rposition(is_in))
        else {
            return period;
        };
        let first =
            all[..during.start + first].iter().rposition(|segment| !is_in(segment)).map_or(0, |before| before + 1);
        let after = all[during.start + last..].iter().find(|segment| !is_in(segment)).or(all.last());
        TimeRange::new(all[first].time(), after.map_or(period.end, Segment::time)).clipped(whole)
    }
}

/// The run of slices with the greatest sum, after each has paid its due.
fn steepest(growth: &[f64]) -> Option<std::ops::Range<usize>> {
    let due = LEAST_GROWTH * growth.iter().sum::<f64>() / growth.len() as f64;
    let (mut best, mut start, mut sum) = ((0.0, None), 0, 0.0);
    for (slice, own) in growth.iter().enumerate().filter(|_| due > 0.0) {
        (start, sum) = if sum > 0.0 { (start, sum + own - due) } else { (slice, own - due) };
        best = if sum > best.0 { (sum, Some(start..slice + 1)) } else { best };
    }
    best.1
}
