//! A scope's waiting by kind and by cause, and an estimate for the calls whose partners the trace does not show.

use serde::{Deserialize, Serialize};

use super::WaitKind;
use super::charges::Charges;
use crate::query::findings::states::State;
use crate::query::findings::{Named, Ranking, Study};
use crate::trace::{FunctionId, LaneId, LaneTable, LaneTime};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    /// Those that the run's calls allow.
    pub kinds: Vec<KindTotal>,
    /// All time in MPI, and what is left of it without the waiting.
    pub in_mpi: LaneTime,
    pub transfer: LaneTime,
    /// Of what was measured.
    pub causes: Ranking<Cause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct KindTotal {
    pub kind: WaitKind,
    pub measured: LaneTime,
    /// On top of that.
    pub estimated: LaneTime,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub kind: WaitKind,
    /// Of those of its rank, the one with the most.
    pub lane: LaneId,
    pub function: Named,
}

impl KindTotal {
    pub fn time(&self) -> LaneTime {
        LaneTime(self.measured.0 + self.estimated.0)
    }

    pub fn label(&self) -> String {
        match (self.measured.0, self.estimated.0) {
            (_, 0) => self.kind.name().to_owned(),
            (0, _) => format!("{}, estimated", self.kind.name()),
            _ => format!("{}, of which {} estimated", self.kind.name(), self.estimated),
        }
    }
}

impl Cause {
    pub fn culprit(&self, table: &LaneTable) -> String {
        if self.kind.is_in_mpi() { table.rank_label(self.lane) } else { table.label(self.lane) }
    }
}

impl Waiting {
    /// Those that occur.
    pub fn totals(&self) -> impl Iterator<Item = &KindTotal> {
        self.kinds.iter().filter(|total| total.time().0 > 0)
    }

    pub fn is_estimate(&self) -> bool {
        self.kinds.iter().any(|total| total.kind.is_in_mpi() && total.estimated.0 > 0)
    }
}

/// `None` if there is no call in the scope that could wait.
pub fn summarise(study: &Study, charges: &Charges) -> Option<Waiting> {
    let Study { trace, cast, tally, .. } = study;
    let mut estimates = [None::<f64>; WaitKind::ALL.len()];
    for (index, column) in tally.columns.iter().enumerate() {
        // A sampled runtime without symbols does not say which of its code is the barrier.
        let unnamed = (study.is_sampled() && column.state == State::OpenMp).then_some(WaitKind::WaitAtThreadBarrier);
        let Some(kind) = study.waits.states.likely_wait(column.state, column.operation).or(unnamed) else { continue };
        let of_team = |rows: std::ops::Range<usize>| rows.map(|row| tally.time(row, index));
        if of_team(0..cast.threads).all(|time| time == 0.0) {
            continue;
        }
        let estimate = match kind.is_in_mpi() {
            _ if study.is_measured(column) => 0.0,
            true => above_least(cast.ranks().map(|team| of_team(team.rows.clone()).sum())),
            false => cast.ranks().map(|team| above_least(of_team(team.rows.clone()))).sum(),
        };
        *estimates[kind as usize].get_or_insert(0.0) += estimate;
    }
    let total = |kind: WaitKind| {
        let (measured, estimated) = (LaneTime(charges.by_kind[kind as usize]), estimates[kind as usize]);
        let estimated = estimated.or((measured.0 > 0).then_some(0.0))?;
        Some(KindTotal { kind, measured, estimated: LaneTime(estimated as u128) })
    };
    let kinds: Vec<KindTotal> = WaitKind::ALL.into_iter().filter_map(total).collect();
    let in_mpi: u128 = (0..cast.threads).map(|row| u128::from(tally.by_state(row)[State::Mpi as usize])).sum();
    let waiting = kinds.iter().filter(|total| total.kind.is_in_mpi()).map(|total| total.time().0);
    let transfer = LaneTime(in_mpi.saturating_sub(waiting.sum()));

    let party = |kind: WaitKind, lane: LaneId| trace.lanes.labelled_rank(lane).filter(|_| kind.is_in_mpi()).ok_or(lane);
    let mut all: Vec<_> = charges.all.iter().collect();
    all.sort_by_key(|charge| (charge.kind, party(charge.kind, charge.lane), charge.function));
    let causes =
        all.chunk_by(|a, b| (a.kind, party(a.kind, a.lane), a.function) == (b.kind, party(b.kind, b.lane), b.function));
    let causes = causes.filter_map(|own| {
        let most = own.iter().max_by(|a, b| a.burden.waiting.total_cmp(&b.burden.waiting))?;
        Some(((most.kind, most.lane, most.function), own.iter().map(|charge| charge.burden.waiting).sum()))
    });
    let named = |function| match function {
        FunctionId::UNKNOWN => Named::unlit("transfer, or a cause that is not recorded"),
        _ => study.named(function),
    };
    let causes = Ranking::of(
        causes.collect(),
        |&(kind, lane, function)| (kind, lane, &trace.functions[function].name),
        |(kind, lane, function)| Cause { kind, lane, function: named(function) },
    );
    (!kinds.is_empty()).then_some(Waiting { kinds, in_mpi: LaneTime(in_mpi), transfer, causes })
}

/// Whoever is in a call the least is taken never to wait in it.
fn above_least(times: impl Iterator<Item = f64> + Clone) -> f64 {
    let least = times.clone().fold(f64::INFINITY, f64::min);
    times.map(|time| time - least).sum()
}
