//! Imbalance: what it costs that some ranks or threads have more of a function than their peers, or less.

use rustc_hash::FxHashSet;

use super::suspects::{Suspect, worst_of};
use super::{Case, Court, Entry, LEAST_SHARE, Plot, coincide, major, median};
use crate::query::findings::waits::charges::Burden;
use crate::query::{Extent, time_by_lane};
use crate::trace::{Cancelled, LaneId, Scope, TimeRange};

const MOST_CASES: usize = 24;
/// With more of so many functions, a party is slow across the board.
const MANY_FUNCTIONS: usize = 3;
/// Of the measured waiting. An estimate of less would only blur it.
const LEAST_ESTIMATE: f64 = 0.1;

impl Court<'_> {
    pub(super) fn standout_cases(&mut self) -> Result<Vec<Case>, Cancelled> {
        let mut suspects = self.suspects()?;
        if self.study.has_timeline() {
            self.find_periods(&mut suspects)?;
        }
        let (everyone, mut cases) = (suspects.clone(), Vec::new());
        for _ in 0..MOST_CASES {
            self.progress.check()?;
            let Some(group) = self.take_group(&mut suspects) else { break };
            cases.extend(self.standout_case(&group, &suspects, &everyone)?);
        }
        Ok(cases)
    }

    fn standout_case(
        &mut self,
        group: &[Suspect],
        rest: &[Suspect],
        everyone: &[Suspect],
    ) -> Result<Option<Case>, Cancelled> {
        let (lead, worst) = (group[0], worst_of(group));
        let own = Vec::from_iter(group.iter().filter(|suspect| suspect.party == lead.party).copied());
        let named = major(&own, 0.75, |suspect| suspect.excess.abs());
        let is_meant = self.mask(group.iter().map(|suspect| suspect.column));
        let columns: Vec<usize> = (0..is_meant.len()).filter(|&column| is_meant[column]).collect();
        let period = worst.iter().filter_map(|suspect| suspect.period).reduce(TimeRange::hull);

        let pairs = |suspects: &[Suspect]| FxHashSet::from_iter(suspects.iter().map(|own| (own.party, own.column)));
        let (members, reserved) = (pairs(group), pairs(rest));
        let culprits = FxHashSet::from_iter(worst.iter().map(|suspect| suspect.party));
        let least_cost = LEAST_SHARE * self.study.cast.area();
        let is_charged = |entry: &Entry| {
            let is_meanwhile = |period: TimeRange| {
                let Burden { time, cost, .. } = entry.charge.burden;
                cost >= least_cost && coincide(time, period)
                    || named.len() >= MANY_FUNCTIONS && time.overlap(period).0 > 0
            };
            entry.party.is_some_and(|party| match lead.has_more() {
                _ if members.contains(&(party, entry.column)) => true,
                true => {
                    culprits.contains(&party)
                        && !reserved.contains(&(party, entry.column))
                        && period.is_some_and(is_meanwhile)
                }
                false => is_meant[entry.column],
            })
        };
        let (evidence, estimate) = (self.weigh(is_charged), self.estimate(group, &columns, everyone, rest));
        // Where some have less, the others are charged with the waiting for each other too.
        let share = if lead.has_more() { 1.0 } else { (estimate.possible / evidence.waiting().max(1.0)).min(1.0) };
        let measured = evidence.waiting() * share;
        let estimated = Some(estimate.waiting.min(estimate.possible - measured));
        let estimated = estimated.filter(|&more| more > LEAST_ESTIMATE * measured).unwrap_or(0.0);
        let cost = evidence.cost() * share + estimate.cost * estimated / estimate.waiting.max(1.0);
        if !self.is_worth_telling(cost) {
            return Ok(None);
        }
        self.take(is_charged);
        self.settle(&estimate);

        let (time, own, median) = self.compare(named, period)?;
        let lanes: Vec<LaneId> = worst.iter().map(|suspect| self.lane_for(suspect.party, lead.column)).collect();
        let (plot, busiest) = if lead.has_more() {
            (Plot::More { own, median }, lanes[0])
        } else {
            let others = self.peers_of(culprits.iter().copied()).flatten();
            let others = others.filter(|&party| !members.contains(&(party, lead.column)));
            let others: Vec<LaneId> = others.map(|party| self.lane_for(party, lead.column)).collect();
            (Plot::Less { own, median, others: others.clone() }, others.first().copied().unwrap_or(lanes[0]))
        };
        Ok(Some(Case {
            functions: named
                .iter()
                .map(|suspect| self.function_of(suspect.column, busiest))
                .collect::<Result<_, _>>()?,
            peers: self.parties[lead.party].peers.len(),
            waiting: measured + estimated,
            is_estimate: estimated > 0.0,
            plot,
            lanes,
            time,
            evidence,
            cost,
        }))
    }

    /// For one party's `suspects`: when it differs, its nanoseconds in their functions then, and its peers' median.
    fn compare(&self, suspects: &[Suspect], period: Option<TimeRange>) -> Result<(TimeRange, f64, f64), Cancelled> {
        let (lead, is_meant) = (suspects[0], self.mask(suspects.iter().map(|suspect| suspect.column)));
        let (peers, extent) = (
            self.parties[lead.party].peers.clone(),
            Extent(self.study.tally.column_of.map(|&column| is_meant[usize::from(column)])),
        );
        let peers = Vec::from_iter(peers.filter(|&party| self.time(party, lead.column) >= lead.least_of_peers));
        let lanes: Vec<LaneId> = peers.iter().map(|&party| self.lane_for(party, lead.column)).collect();
        let position = peers.partition_point(|&party| party < lead.party);
        let among_peers = |time, mut times: Vec<f64>| (time, times[position], median(&mut times));

        let rows = lanes.iter().filter_map(|&lane| self.study.cast.row_of(lane));
        let totals = rows.map(|row| suspects.iter().map(|suspect| self.study.tally.time(row, suspect.column)).sum());
        let whole @ (_, own, usual) = among_peers(self.study.cast.time, totals.collect());
        let Some(period) = period else { return Ok(whole) };
        let time = self.whole_calls(lanes[position], period, &extent);
        let times = time_by_lane(self.study.trace, Scope { time, lanes: &lanes }, &extent, self.progress)?;
        let during = among_peers(time, times.into_iter().map(|nanos| nanos.0 as f64).collect());
        let holds_most = (during.1 - during.2) / (own - usual) >= 0.5;
        // The others had run ahead, so it says nothing of how much longer the function takes.
        let other = (position + lanes.len() / 2) % lanes.len();
        let calls = |time| [position, other].map(|own| self.calls_in(lanes[own], time, &extent));
        let catches_up = matches!(calls(time), [own, other] if own > other + 1 + other / 10)
            && matches!(calls(whole.0), [own, other] if own == other);
        let is_tail = catches_up || during.1 > 8.0 * during.2 && own < 4.0 * usual;
        Ok(if holds_most && !is_tail { during } else { whole })
    }

    /// 0 in a trace of samples.
    fn calls_in(&self, lane: LaneId, time: TimeRange, extent: &Extent) -> usize {
        let steps = self.study.trace.steps(lane);
        let own = steps.slice(steps.count_before(time.start)..steps.count_before(time.end)).segments;
        let own = if self.study.is_sampled() { &[] } else { own };
        own.iter().filter(|segment| steps.begins(segment) & extent.0[steps.context(segment)]).count()
    }
}
