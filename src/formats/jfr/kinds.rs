//! What was profiled. async-profiler stores most kinds as one type of event, and only its settings tell them apart.

use rustc_hash::FxHashMap;

use super::events::Source;
use crate::trace::{Nanos, Quantity};

const MILLISECOND: u64 = 1_000_000;

/// What a sample stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Worth {
    Period(Nanos),
    /// The one that it gives itself.
    OwnPeriod,
    Wait,
    Events(u64),
    Bytes,
}

impl Worth {
    pub fn quantity(self) -> Quantity {
        match self {
            Worth::Period(_) | Worth::OwnPeriod => Quantity::Time,
            Worth::Wait => Quantity::BlockedTime,
            Worth::Events(_) => Quantity::Events,
            Worth::Bytes => Quantity::Bytes,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recorder {
    AsyncProfiler,
    Jdk,
}

/// async-profiler writes them in its first chunk only.
#[derive(Default)]
pub struct Settings {
    /// As its user typed it.
    pub event: Option<String>,
    /// 0 is the default.
    interval: u64,
    wall: Option<u64>,
    /// The JDK's, by class.
    periods: FxHashMap<String, Nanos>,
}

impl Settings {
    pub fn note(&mut self, recorder: Recorder, class: &str, name: &str, value: &str) {
        match (recorder, class, name) {
            (Recorder::AsyncProfiler, "jdk.ActiveRecording", "event") => {
                self.event = Some(value.to_owned()).filter(|event| !event.is_empty())
            }
            (Recorder::AsyncProfiler, "jdk.ExecutionSample", "interval") => self.interval = value.parse().unwrap_or(0),
            (Recorder::AsyncProfiler, "jdk.ExecutionSample", "wall") => self.wall = value.parse().ok(),
            (Recorder::Jdk, _, "period") if let Ok(period @ Nanos(1..)) = value.replace(' ', "").parse() => {
                self.periods.insert(class.to_owned(), period);
            }
            _ => {}
        }
    }

    /// The name of the layer for such samples, and their worth. `state` is the name of their thread's.
    pub fn kind(&self, recorder: Recorder, source: Source, state: &str) -> (&str, Worth) {
        let period_of =
            |class: &str| Worth::Period(self.periods.get(class).copied().unwrap_or(Nanos(20 * MILLISECOND)));
        let interval =
            |usual: u64| Some(self.interval).filter(|own| (1..=i64::MAX as u64).contains(own)).unwrap_or(usual);
        let event = self.event.as_deref().unwrap_or("cpu");
        let wall = || {
            let usual = if event == "wall" { interval(50 * MILLISECOND) } else { 50 * MILLISECOND };
            ("wall", Worth::Period(Nanos(self.wall.filter(|own| (1..=i64::MAX as u64).contains(own)).unwrap_or(usual))))
        };
        match (source, recorder) {
            (Source::Execution, Recorder::Jdk) => ("cpu", period_of("jdk.ExecutionSample")),
            (Source::Execution, _) if event == "wall" => wall(),
            // Beside another event, only the samples of the wall clock have a state.
            (Source::Execution, _) if self.wall.is_some() && matches!(state, "STATE_RUNNABLE" | "STATE_SLEEPING") => {
                wall()
            }
            (Source::Execution, _) => match event {
                "cpu" | "itimer" | "ctimer" | "cpu-clock" => (event, Worth::Period(Nanos(interval(10 * MILLISECOND)))),
                _ => (event, Worth::Events(interval(usual_count(event)))),
            },
            (Source::Wall, _) => wall(),
            (Source::Native, _) => ("native", period_of("jdk.NativeMethodSample")),
            (Source::CpuTime, _) => ("cpu-time", Worth::OwnPeriod),
            // The JDK records every parking, also that of a pool's idle threads.
            (Source::Park, Recorder::Jdk) => ("park", Worth::Wait),
            (Source::Monitor | Source::Park, _) => ("lock", Worth::Wait),
            (Source::Allocation, _) => ("alloc", Worth::Bytes),
            (Source::Malloc, _) => ("nativemem", Worth::Bytes),
        }
    }
}

/// How many events async-profiler takes one sample for, unless it is told.
fn usual_count(event: &str) -> u64 {
    match event {
        "cycles"
        | "instructions"
        | "cache-references"
        | "branches"
        | "branch-instructions"
        | "bus-cycles"
        | "L1-dcache-load-misses" => 1_000_000,
        "cache-misses" | "branch-misses" | "LLC-load-misses" | "dTLB-load-misses" => 1000,
        "context-switches" => 2,
        _ => 1,
    }
}
