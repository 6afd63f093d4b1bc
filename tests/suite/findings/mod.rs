//! The analysis, on simulated programs whose faults are known.

mod commands;
mod oracle;
mod planted;
mod simulation;

use traceloom::query::findings::{Finding, Report, Waits, analyse};
use traceloom::trace::*;

use crate::model::{START, all_lanes};

/// The simulation's unit of time.
const MS: u64 = 1_000_000;

fn waits_of(trace: &Trace) -> Waits {
    Waits::find(trace, &Scratch(std::env::temp_dir()), &Progress::default()).unwrap()
}

fn report_of(trace: &Trace, time: TimeRange, lanes: &[LaneId]) -> Report {
    analyse(trace, &waits_of(trace), Scope { time, lanes }, &Progress::default()).unwrap()
}

fn report(trace: &Trace) -> Report {
    report_of(trace, trace.span, &all_lanes(trace))
}

fn millis(from: u64, to: u64) -> TimeRange {
    TimeRange::new(Time(START + from * MS), Time(START + to * MS))
}

#[track_caller]
fn assert_near(time: LaneTime, millis: f64) {
    let found = time.0 as f64 / MS as f64;
    assert!((found - millis).abs() <= 0.01 * millis, "{found} ms is not within 1% of {millis}");
}

/// Of the first finding, which must be the only one.
#[track_caller]
fn expect_only(trace: &Trace, kind: &str, ranks: &[u32], function: &str, millis: f64) -> Finding {
    let findings = report(trace).findings;
    assert_eq!(findings.len(), 1, "{findings:#?}");
    expect(trace, &findings[0], kind, ranks, function, millis);
    findings[0].clone()
}

#[track_caller]
fn expect(trace: &Trace, finding: &Finding, kind: &str, ranks: &[u32], function: &str, millis: f64) {
    let mut found: Vec<u32> = finding.lanes.iter().filter_map(|&lane| trace.lanes[lane].place.rank).collect();
    found.sort_unstable();
    assert_eq!((finding.kind.name(), &found[..], &*finding.function.text), (kind, ranks, function), "{finding:#?}");
    assert_near(finding.cost, millis);
}
