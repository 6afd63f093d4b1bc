//! Writes a [`Run`] as Chrome's trace events.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use super::run::{Event, FUNCTIONS, Run, Step};

pub const BASE_NANOS: u64 = 1_712_195_495_519_689_047;

fn micros(nanos: u64) -> String {
    format!("{}.{:03}", nanos / 1000, nanos % 1000)
}

/// A file for each rank, as Kineto writes them. Slices come as they end, and so inner ones first.
pub fn write_kineto(folder: &Path, run: Run) {
    fs::create_dir_all(folder).unwrap();
    let create = |rank| {
        let mut out = BufWriter::new(File::create(folder.join(format!("host_{}.pt.trace.json", 99 - rank))).unwrap());
        write!(out, r#"{{"schemaVersion": 1, "distributedInfo": {{"rank": {rank}}}, "traceEvents": ["#).unwrap();
        out
    };
    let mut files: Vec<_> = (0..run.ranks).map(create).collect();
    let mut open = vec![Vec::new(); run.lanes().count()];
    for (serial, event @ Event { nanos, rank, thread, step }) in run.events().enumerate() {
        // Each is a nanosecond later than it would be after the last, so that the nesting is never in doubt.
        let (out, nanos) = (&mut files[rank as usize], nanos + serial as u64);
        match step {
            Step::Enter(_) => open[run.lane_of(&event)].push(nanos),
            Step::Leave(function) => {
                let (start, name) = (open[run.lane_of(&event)].pop().unwrap(), FUNCTIONS[function]);
                let (ts, dur, tid) = (micros(start), micros(nanos - start), 500 + thread);
                write!(
                    out,
                    "\n  {{\"ph\": \"X\", \"cat\": \"cpu_op\", \"name\": \"{name}\", \"pid\": 500, \"tid\": {tid}, "
                )
                .unwrap();
                write!(out, "\"ts\": {ts}, \"dur\": {dur},\n    \"args\": {{\"Ev Idx\": {serial}, \"Input Dims\": [[2048, 160], []]}}}},").unwrap();
            }
            _ => {}
        }
    }
    for mut out in files {
        let name = r#"{"ph": "M", "name": "process_name", "pid": 500, "args": {"name": "python"}}"#;
        write!(out, "\n  {name}\n], \"baseTimeNanoseconds\": {BASE_NANOS}}}").unwrap();
    }
}

/// As `run.json`: a bare array of beginnings and ends, with a process for each rank.
pub fn write_halves(folder: &Path, run: Run) {
    let half = |Event { nanos, rank, thread, step }| {
        let (phase, function) = match step {
            Step::Enter(function) => ("B", function),
            Step::Leave(function) => ("E", function),
            _ => return None,
        };
        let (ts, name) = (micros(BASE_NANOS + nanos), FUNCTIONS[function]);
        Some(format!(r#"{{"ts":{ts},"tid":"{}","pid":{},"name":"{name}","ph":"{phase}"}}"#, 8 + thread, 9 + rank))
    };
    fs::write(folder.join("run.json"), format!("[{}]", Vec::from_iter(run.events().filter_map(half)).join(",\n")))
        .unwrap();
}
