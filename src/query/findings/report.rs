//! What the analysis of a scope gives.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Efficiency, GpuIdle, PathTotals, Similarity, WaitKind, Waiting};
use crate::trace::{LaneId, LaneTime, TimeRange};

/// `None` is what the trace cannot tell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub is_sampled: bool,
    /// Of the threads that are analysed.
    pub thread_time: LaneTime,
    pub efficiency: Option<Efficiency>,
    pub over_time: Vec<Efficiency>,
    /// Costliest first.
    pub findings: Vec<Finding>,
    pub waiting: Option<Waiting>,
    pub critical_path: Option<PathTotals>,
    pub gpu_idle: Option<GpuIdle>,
    pub similarity: Similarity,
    /// What was left out or assumed.
    pub notes: Vec<String>,
}

impl Report {
    pub const NO_EFFICIENCY: &str = "not available: no thread in this scope can be judged";
    pub const NO_WAITING: &str = "not available: this scope has no MPI call or barrier that could wait";
    pub const NO_PATH: &str = "not available: it needs a trace of calls with messages, collectives or barriers";
    pub const NO_GPU: &str = "not available: this scope has no GPU lane";

    /// In place of an empty list.
    pub fn why_no_findings(&self) -> String {
        let Some(efficiency) = self.efficiency else {
            return "There is nothing to compare: no thread in this scope can be judged.".to_owned();
        };
        let luck = if self.is_sampled { ", beyond the luck of sampling" } else { "" };
        let (waiting, transfer) = self
            .waiting
            .as_ref()
            .map_or((0, 0), |own| (own.totals().map(|total| total.time().0).sum(), own.transfer.0));
        let [waiting, transfer] = [waiting, transfer].map(|nanos| LaneTime(nanos).share_of(self.thread_time));
        let losses = [
            ("waiting", waiting),
            ("MPI transfer and overhead", transfer),
            ("idling or the like", 1.0 - efficiency.overall.parallel - waiting - transfer),
        ];
        let losses = losses
            .iter()
            .filter(|(_, share)| *share >= 0.01)
            .map(|(name, share)| format!("{name} takes {:.0}%", share * 100.0));
        let losses = Some(Vec::from_iter(losses).join(", "))
            .filter(|all| !all.is_empty())
            .map(|all| format!(" Of the threads' time, {all}."));
        format!("No rank or thread stands out at a cost of 1% or more{luck}.{}", losses.unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub summary: String,
    /// The time that threads, or else GPUs, lose by it, and its share of all their time.
    pub cost: LaneTime,
    pub share: f64,
    /// The same without the threads that wait with their rank.
    pub waiting: LaneTime,
    pub is_estimate: bool,
    /// One for each rank or thread at fault, the worst first. There is none if all take turns.
    pub lanes: Vec<LaneId>,
    /// Where to look, and a long stretch in the function there.
    pub focus: Option<LaneId>,
    pub example: Option<TimeRange>,
    pub function: Named,
    pub time: TimeRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Imbalance,
    Serialisation,
    Wait(WaitKind),
    GpuIdle,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Imbalance => "imbalance",
            Kind::Serialisation => "serialisation",
            Kind::Wait(kind) => kind.name(),
            Kind::GpuIdle => "GPU idle",
        }
    }
}

/// A function, or what stands in the place of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Named {
    pub text: String,
    pub full_name: Option<Arc<str>>,
}

impl Named {
    pub(super) fn unlit(text: &str) -> Named {
        Named { text: text.to_owned(), full_name: None }
    }
}

/// The largest few of some times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranking<T> {
    pub rows: Vec<(T, LaneTime)>,
    pub others: usize,
    pub rest: LaneTime,
}

impl<T> Ranking<T> {
    const ROWS: usize = 40;

    /// From nanoseconds. `order` settles ties, and only the rows that are kept are described.
    pub(super) fn of<Key, Order: Ord>(
        mut all: Vec<(Key, f64)>,
        order: impl Fn(&Key) -> Order,
        describe: impl Fn(Key) -> T,
    ) -> Ranking<T> {
        all.retain(|(_, nanos)| *nanos >= 0.5);
        all.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| order(&a.0).cmp(&order(&b.0))));
        let others = all.split_off(Self::ROWS.min(all.len()));
        Ranking {
            rows: all.into_iter().map(|(key, nanos)| (describe(key), LaneTime::rounded(nanos))).collect(),
            others: others.len(),
            rest: LaneTime::rounded(others.iter().map(|(_, nanos)| nanos).sum()),
        }
    }
}
