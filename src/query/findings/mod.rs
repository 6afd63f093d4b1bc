//! Why a run is slow: its efficiency, who waits for whom, and the few causes that cost the most.

mod cast;
mod clusters;
mod efficiency;
mod gpu;
mod naming;
mod report;
mod serial;
mod states;
mod tally;
mod verdicts;
mod waits;

use std::cmp::Reverse;

pub use clusters::{Cluster, Similarity};
pub use efficiency::{Efficiency, Factors};
pub use gpu::GpuIdle;
pub use report::{Finding, Kind, Named, Ranking, Report};
pub use waits::path::{PathTotals, PathView};
pub use waits::summary::{Cause, KindTotal, Waiting};
pub use waits::{WaitKind, Waits};

use crate::trace::{Cancelled, FunctionId, LaneId, Progress, Recording, Scope, TimeRange, Trace};
use cast::Cast;
use states::State;
use tally::{Column, Tally};
use waits::charges::Charges;

const MOST_FINDINGS: usize = 12;

#[derive(Debug, thiserror::Error)]
pub enum Halt {
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("the analysis cannot write its working file in the cache folder: {0}")]
    Storage(#[from] std::io::Error),
}

/// What all parts of the analysis start from.
struct Study<'a> {
    trace: &'a Trace,
    waits: &'a Waits,
    cast: Cast,
    tally: Tally,
}

/// `waits` are those of `trace`.
pub fn analyse(trace: &Trace, waits: &Waits, scope: Scope, progress: &Progress) -> Result<Report, Cancelled> {
    let cast = Cast::new(trace, &waits.states, scope, progress)?;
    let tally = Tally::new(trace, &waits.states, &cast, progress)?;
    let study = &Study { trace, waits, cast, tally };
    let weights = study.weights();
    let (charges, solos) = rayon::join(
        || match study.has_measured_waits() {
            true => waits.charges(trace, &study.cast, &weights, progress),
            false => Ok(Charges::default()),
        },
        || if study.has_timeline() { serial::find(study, progress) } else { Ok(serial::guess(study)) },
    );
    let (charges, gpu_blame) = (charges?, gpu::blame(study, progress)?);
    let mut findings = verdicts::judge(study, &charges, solos?, &weights, progress)?;
    findings.extend(gpu_blame.findings(study));
    findings.sort_by_key(|finding| Reverse(finding.cost));
    findings.truncate(MOST_FINDINGS);

    let uses_mpi = waits.states.any(|doing| doing.state == State::Mpi);
    let (efficiency, over_time) = efficiency::efficiencies(&study.cast, &study.tally, uses_mpi);
    let waiting = waits::summary::summarise(study, &charges);
    Ok(Report {
        notes: study.notes(&weights, waiting.as_ref()),
        is_sampled: trace.recording == Recording::Samples,
        thread_time: Scope { time: study.cast.time, lanes: &study.cast.lanes[..study.cast.threads] }.area(),
        efficiency,
        over_time: if study.has_timeline() { over_time } else { Vec::new() },
        findings,
        waiting,
        critical_path: waits::path::totals(study, progress)?,
        gpu_idle: gpu_blame.summary(study),
        similarity: clusters::find(study, progress)?,
    })
}

impl Study<'_> {
    /// Or else a profile. Neither has single calls.
    fn is_sampled(&self) -> bool {
        self.trace.recording != Recording::Calls
    }

    fn has_timeline(&self) -> bool {
        self.trace.recording != Recording::Totals
    }

    fn has_measured_waits(&self) -> bool {
        let table = &self.trace.lanes;
        !self.is_sampled() && self.cast.lanes.first().is_some_and(|&lane| table[lane].layer == table.default_layer)
    }

    /// Whether it is of a call whose waiting the trace shows.
    fn is_measured(&self, column: &Column) -> bool {
        let is_matched = |call: FunctionId| call.is_real() && self.waits.is_measured(call);
        self.has_measured_waits() && column.function.is_some_and(is_matched)
    }

    /// In nanoseconds.
    fn duration(&self) -> f64 {
        self.cast.time.duration().0 as f64
    }

    /// By row: how many threads stand still while it waits in MPI. Workers count as far as they do idle.
    fn weights(&self) -> Vec<f64> {
        let mut weights = vec![1.0; self.cast.threads];
        for team in
            self.cast.ranks().filter(|team| team.has_main && self.tally.time_in(team.rows.start, State::Mpi) > 0.0)
        {
            let (main, workers) = (team.rows.start, team.rows.start + 1..team.rows.end);
            let in_mpi = self.tally.time_in(main, State::Mpi);
            let idle =
                |row| self.duration() - self.tally.time_in(row, State::Useful) - self.tally.time_in(row, State::Mpi);
            weights[main] += workers.map(|row| (idle(row) / in_mpi).min(1.0)).sum::<f64>();
        }
        weights
    }

    /// The mean time that one of a lane's samples stands for, in nanoseconds.
    fn sample_length(&self, row: usize) -> f64 {
        let steps = self.trace.steps(self.cast.lanes[row]);
        let span = steps.span().filter(|_| self.trace.recording == Recording::Samples).unwrap_or_default();
        span.duration().0 as f64 / steps.segments.len().max(1) as f64
    }

    /// The longest segment in `function` among those around the middle of `time`.
    fn example(&self, lane: LaneId, function: FunctionId, time: TimeRange) -> Option<TimeRange> {
        const MOST_SEGMENTS: usize = 1 << 18;
        self.has_timeline().then_some(())?;
        let steps = self.trace.steps(lane).around(time);
        let first = steps.segments.len().saturating_sub(MOST_SEGMENTS) / 2;
        let intervals = steps.slice(first..steps.segments.len() - first).intervals();
        let own = intervals.filter(|&(context, _)| self.waits.states.of[context].function == function);
        own.map(|(_, own)| own.clipped(time)).max_by_key(|own| own.duration()).filter(|own| own.start < own.end)
    }

    fn named(&self, function: FunctionId) -> Named {
        let full_name = function.is_real().then(|| self.trace.functions[function].name.clone());
        Named { text: self.waits.states.name(self.trace, function), full_name }
    }

    fn rank_functions(&self, times: impl Iterator<Item = (FunctionId, f64)>) -> Ranking<Named> {
        Ranking::of(times.collect(), |&function| &self.trace.functions[function].name, |function| self.named(function))
    }

    /// A profiler's own span, or a view that is wider than the run, would pass for poor efficiency.
    fn unrecorded_edges(&self) -> Option<String> {
        const LEAST_SHARE: f64 = 0.1;
        let Cast { lanes, threads, time, .. } = &self.cast;
        let spans = lanes[..*threads].iter().filter_map(|&lane| self.trace.steps(lane).span());
        let recorded = spans.reduce(TimeRange::hull).filter(|_| self.has_timeline())?.clipped(*time);
        let share = 1.0 - recorded.duration().0 as f64 / self.duration();
        (LEAST_SHARE..1.0).contains(&share).then(|| {
            format!(
                "The threads have records only {}. The other {:.0}% of the scope counts as idle: narrow the time \
                 range to leave it out.",
                self.period_named(recorded),
                share * 100.0
            )
        })
    }

    fn notes(&self, weights: &[f64], waiting: Option<&Waiting>) -> Vec<String> {
        let disagreements = if self.has_measured_waits() { self.waits.disagreements } else { 0 };
        let notes = [
            self.is_sampled().then(|| match self.has_timeline() {
                true => "The trace is sampled, so all figures are estimates.".to_owned(),
                false => "A profile does not show when threads wait or for whom, so costs are estimates.".to_owned(),
            }),
            waiting.filter(|waiting| !self.is_sampled() && waiting.is_estimate()).map(|_| {
                "The records do not show whom some MPI calls wait for. Their waiting is estimated, and the critical path \
                 does not cross there."
                    .to_owned()
            }),
            (disagreements > 0).then(|| {
                format!(
                    "Clocks disagree: in the whole run, {disagreements} of the messages and collectives end before \
                     they begin elsewhere. Their waiting ends with its call."
                )
            }),
            self.unrecorded_edges(),
            self.waits.states.gaps_are_work.then(|| "The time between MPI calls counts as useful.".to_owned()),
            (self.trace.lanes.is_hybrid() && weights.iter().any(|&weight| weight > 1.0))
                .then(|| "Costs are thread time: while a rank waits in MPI, its idle threads wait with it.".to_owned()),
        ];
        self.cast.notes.iter().cloned().chain(notes.into_iter().flatten()).collect()
    }
}
