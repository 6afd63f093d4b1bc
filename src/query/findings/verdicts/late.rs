//! Waiting that no difference in total work explains: one lane is always the late one, or all are in turn.

use super::{Among, Case, Court, Entry, Evidence, Plot, median};
use crate::trace::{FunctionId, LaneId};

/// A lane stands out if it is charged so many times the median.
const STANDS_OUT: f64 = 3.0;
const MOST_LATE: usize = 2;
/// The waiting for a function, as a part of all time in it. Less is the jitter that every run has.
const LEAST_FOR_ONE: f64 = 0.1;
const LEAST_FOR_ALL: f64 = 0.15;
/// With nobody to mend, it has to cost so many times as much as other findings.
const MORE_FOR_ALL: f64 = 3.0;

impl Court<'_> {
    pub(super) fn late_cases(&mut self) -> Vec<Case> {
        let (mut open, functions) = (std::mem::take(&mut self.open), &self.study.trace.functions);
        open.sort_by_key(|entry| &functions[entry.charge.function].name);
        let (mut cases, mut varying) = (Vec::new(), Vec::new());
        for entries in open.chunk_by(|a, b| a.charge.function == b.charge.function) {
            let (function, is_own) =
                (entries[0].charge.function, self.study.tally.columns[entries[0].column].function.is_some());
            let time = if is_own { self.totals[entries[0].column] } else { 0.0 };
            let (worst, rest) = self.split_off_worst(entries);
            let evidence = Evidence::of(worst.iter().copied().flatten());
            if self.is_worth_telling(evidence.cost()) && evidence.waiting() >= LEAST_FOR_ONE * time {
                let most = |own: &&[Entry]| {
                    own.iter()
                        .max_by(|a, b| a.charge.burden.cost.total_cmp(&b.charge.burden.cost))
                        .map(|entry| entry.charge.lane)
                };
                cases.extend(self.case(Plot::Late, worst.iter().filter_map(most).collect(), vec![function], evidence));
            } else if time > 0.0 && Evidence::of(entries).waiting() >= LEAST_FOR_ALL * time {
                varying.push((function, rest));
            }
        }
        varying.sort_by(|a, b| b.1.total_cmp(&a.1));
        let varying: Vec<FunctionId> = varying.into_iter().map(|(function, _)| function).collect();
        let evidence = Evidence::of(open.iter().filter(|entry| varying.contains(&entry.charge.function)));
        cases.extend(
            self.case(Plot::Turns, Vec::new(), varying, evidence)
                .filter(|case| self.is_worth_telling(case.cost / MORE_FOR_ALL)),
        );
        cases
    }

    /// The entries of those that stand out, the worst first, and the cost of all. `entries` are by lane.
    fn split_off_worst<'a>(&self, entries: &'a [Entry]) -> (Vec<&'a [Entry]>, f64) {
        let table = &self.study.trace.lanes;
        let who = |entry: &Entry| {
            table[entry.charge.lane].place.rank.filter(|_| self.among == Among::Ranks).ok_or(entry.charge.lane)
        };
        let cost = |own: &[Entry]| own.iter().map(|entry| entry.charge.burden.cost).sum::<f64>();
        let mut all: Vec<&[Entry]> = entries.chunk_by(|a, b| who(a) == who(b)).collect();
        all.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
        let mut costs: Vec<f64> = all.iter().map(|own| cost(own)).collect();
        let (most, everyone) =
            (costs[0], if self.among == Among::Ranks { table.active_ranks } else { table.active_lanes });
        costs.resize(everyone.max(costs.len()).max(2), 0.0);
        let least = (STANDS_OUT * median(&mut costs)).max(most / 4.0);
        all.retain(|own| cost(own) >= least);
        // So many are no exception, but one path through a pipeline.
        if all.len() > MOST_LATE && 4 * all.len() > everyone {
            all.clear();
        }
        (all, cost(entries))
    }

    fn case(&self, plot: Plot, lanes: Vec<LaneId>, functions: Vec<FunctionId>, evidence: Evidence) -> Option<Case> {
        let (waiting, cost) = (evidence.waiting(), evidence.cost());
        let peers = if self.among == Among::Ranks { self.study.trace.lanes.active_ranks } else { self.parties.len() };
        Some(Case {
            plot,
            lanes,
            peers,
            functions,
            time: evidence.time()?,
            evidence,
            waiting,
            cost,
            is_estimate: false,
        })
    }
}
