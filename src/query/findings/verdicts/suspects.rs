//! Which ranks or threads have more of a function than their peers, or less, beyond what scatter and chance explain.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Court, coincide, median, overlap};
use crate::query::findings::states::State;
use crate::trace::{Cancelled, TimeRange};

/// Of the median. A difference stands out if it is clear, or slight but far outside the peers' scatter.
const CLEAR: f64 = 0.1;
const SLIGHT: f64 = 0.02;
const SCATTERS: f64 = 4.0;
/// Of the scope's length. Many such together could still be worth telling.
const LEAST_EXCESS: f64 = 0.0005;
/// Of the most that any has of a function.
const HARDLY: f64 = 0.05;
const MOST_SUSPECTS: usize = 1 << 18;

/// A party that differs from its peers in a function.
#[derive(Clone, Copy)]
pub struct Suspect {
    pub party: usize,
    pub column: usize,
    /// Over the median, in nanoseconds. Negative if it has less.
    pub excess: f64,
    /// Those with less of the function than this run another program, and are not compared.
    pub least_of_peers: f64,
    /// When, if that has been looked into.
    pub period: Option<TimeRange>,
}

impl Suspect {
    pub fn has_more(&self) -> bool {
        self.excess > 0.0
    }
}

/// What counts as different among some values.
struct Yardstick {
    median: f64,
    above: f64,
    below: f64,
}

impl Court<'_> {
    /// Those with more first, and the greatest difference first.
    pub(super) fn suspects(&self) -> Result<Vec<Suspect>, Cancelled> {
        let groups = self.parties.par_chunk_by(|a, b| a.peers == b.peers);
        let suspects = groups.map(|peers| self.suspects_among(peers[0].peers.clone()));
        let mut suspects = suspects.collect::<Result<Vec<_>, _>>()?.concat();
        suspects.par_sort_by(|a, b| b.has_more().cmp(&a.has_more()).then(b.excess.abs().total_cmp(&a.excess.abs())));
        suspects.truncate(MOST_SUSPECTS);
        Ok(suspects)
    }

    /// `sample` is the time that one sample stands for, or 0.
    fn yardstick(&self, values: &mut [f64], sample: f64) -> Yardstick {
        let (count, median) = (values.len(), median(values));
        let mut nth = |index: usize| *values.select_nth_unstable_by(index, f64::total_cmp).1;
        let scatters = match (count, count * 3 / 4) {
            (4.., most) => [nth(most - 1) - nth(0), nth(count - 1) - nth(count - most)],
            _ => [f64::INFINITY; 2],
        };
        // Samples hit a function binomially, and the median of a few is itself uncertain. Luck then makes a suspect in
        // about one function of a thousand, however many lanes there are.
        let hits = (median * (1.0 - median / self.study.duration())).max(0.0) + sample;
        let variance = sample * hits * (1.0 + 2.0 / count as f64);
        let luck = (2.0 * (100.0 * self.parties.len() as f64).ln() * variance).sqrt() + 2.0 * sample;
        // A few values can lie close together by chance.
        let factor = SCATTERS * (1.0 + 8.0 / count as f64);
        let [above, below] = scatters.map(|own| (factor * own).clamp(SLIGHT * median, CLEAR * median).max(luck));
        // Under a gradient none is far from the median, but the top is from the lower quartile.
        let over_quartile = ((1.0 + CLEAR) * nth(count / 4) - median).max(SLIGHT * median).max(luck);
        Yardstick { median, above: if count >= 8 { above.min(over_quartile) } else { above }, below }
    }

    fn suspects_among(&self, peers: Range<usize>) -> Result<Vec<Suspect>, Cancelled> {
        let study = self.study;
        let is_open = |&column: &usize| !self.is_serial[column] && self.totals[column] > 0.0;
        let columns: Vec<usize> = study.tally.columns_in(State::Useful).filter(is_open).collect();
        let mut samples: Vec<f64> =
            self.parties[peers.clone()].iter().take(16).map(|party| study.sample_length(party.rows.start)).collect();
        let (sample, floor) = (median(&mut samples), LEAST_EXCESS * study.duration());
        // One that is slow in everything may be within luck in each function.
        let work = Vec::from_iter(peers.clone().map(|party| self.time_in(party, &columns)));
        let overall = self.yardstick(&mut work.clone(), sample);
        let (mut suspects, mut values, mut sorted) = (Vec::new(), Vec::new(), Vec::new());
        for column in columns {
            self.progress.check()?;
            values.clear();
            values.extend(peers.clone().map(|party| self.time(party, column)));
            if values.iter().all(|&value| value < floor) {
                continue;
            }
            let least_of_peers = least_of_peers(&values, &work);
            sorted.clear();
            sorted.extend(values.iter().filter(|&&value| value >= least_of_peers));
            let (own, before) = (self.yardstick(&mut sorted, sample), suspects.len());
            let suspect = |(party, value): (usize, &f64)| Suspect {
                party,
                column,
                excess: value - own.median,
                least_of_peers,
                period: None,
            };
            let all = || peers.clone().zip(&values).filter(|(_, value)| **value >= least_of_peers).map(suspect);
            let has_more = |suspect: &Suspect| {
                let is_slow = work[suspect.party - peers.start] - overall.median >= overall.above;
                suspect.excess >= floor.max(if is_slow { own.above.min(CLEAR * own.median) } else { own.above })
            };
            suspects.extend(all().filter(has_more));
            // Where some have more, as under a gradient, the others' waiting is told with them.
            let most = suspects[before..].iter().map(|suspect| suspect.excess).fold(0.0, f64::max);
            let least = own.below.max(floor).max((1.5 * most).min((1.0 - HARDLY) * own.median));
            suspects.extend(all().filter(|suspect| -suspect.excess >= least));
        }
        Ok(suspects)
    }

    /// One problem: those that differ as the first does, in its function, and then in the further functions that the
    /// worst of them differ in at that time.
    pub(super) fn take_group(&self, suspects: &mut Vec<Suspect>) -> Option<Vec<Suspect>> {
        let lead = *suspects.first()?;
        let is_alike = |other: &Suspect, agree: fn(TimeRange, TimeRange) -> bool| {
            other.has_more() == lead.has_more() && other.period.zip(lead.period).is_none_or(|(a, b)| agree(a, b))
        };
        let mut group =
            Vec::from_iter(suspects.extract_if(.., |other| other.column == lead.column && is_alike(other, overlap)));
        let worst = FxHashSet::from_iter(worst_of(&group).iter().map(|suspect| suspect.party));
        let mut is_led = vec![None; self.totals.len()];
        for other in suspects.iter().filter(|other| is_alike(other, coincide)) {
            is_led[other.column].get_or_insert_with(|| worst.contains(&other.party));
        }
        let belongs = |other: &Suspect| is_led[other.column] == Some(true) || worst.contains(&other.party);
        group.extend(suspects.extract_if(.., |other| belongs(other) && is_alike(other, coincide)));
        Some(group)
    }
}

/// 0, unless those who hardly run a function are as busy with others, as in a coupled model.
fn least_of_peers(values: &[f64], work: &[f64]) -> f64 {
    let least = HARDLY * values.iter().copied().fold(0.0, f64::max);
    if values.iter().all(|&value| value >= least) {
        return 0.0;
    }
    let of = |runs: bool| {
        Vec::from_iter(values.iter().zip(work).filter(|(value, _)| (**value >= least) == runs).map(|(_, work)| *work))
    };
    let (mut runners, mut others) = (of(true), of(false));
    let is_coupled = runners.len() > 1 && median(&mut others) * (1.0 + CLEAR) >= median(&mut runners);
    if is_coupled { least } else { 0.0 }
}

/// Those of a group that have half of the greatest difference or more, in its first function.
pub fn worst_of(group: &[Suspect]) -> &[Suspect] {
    let is_worst = |own: &&Suspect| own.column == group[0].column && own.excess.abs() >= group[0].excess.abs() / 2.0;
    &group[..group.iter().take_while(is_worst).count()]
}
