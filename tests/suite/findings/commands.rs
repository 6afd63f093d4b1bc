//! `traceloom findings`, and the pictures that go with it.

use serde_json::{Value, json};

use crate::program::*;
use crate::support::{otf, otf2, paje, run::Run};

#[test]
fn the_sample_has_its_three_problems() {
    let sandbox = Sandbox::with_sample();
    let report = sandbox.json(&["findings", "trace"]);
    let about =
        |function: &str| report["findings"].as_array().unwrap().iter().find(|own| own["function"] == function).unwrap();
    let is_near = |finding: &Value, millis: f64, part: f64| {
        (finding["waiting_ns"].as_f64().unwrap() / 1e6 / millis - 1.0).abs() < part
    };
    // By `assets/solver.c`, with each cost doubled.
    let (rank, checkpoints, thread) = (about("relax_rows"), about("write_block"), about("compute_fluxes"));
    assert!(*rank == report["findings"][0] && rank["ranks"] == json!([5]) && is_near(rank, 15.0 * 10.0 * 156.0, 0.01));
    assert!(checkpoints["kind"] == "serialisation" && checkpoints["ranks"] == json!([0]));
    assert!(is_near(checkpoints, 15.0 * 3.0 * 16.0 * 14.0, 0.05));
    assert!(thread["lanes"].as_array().unwrap().len() == 16 && is_near(thread, 16.0 * 3.0 * 24.0 * 10.8, 0.02));

    let text = sandbox.run(&["findings", "trace", "--time", "3.5s..8s", "--lanes", "thread=0"]).out;
    assert!(
        text.starts_with("3.50 s to 8.00 s, 16 lanes") && text.contains("Rank 5 spends 2.5 times the median"),
        "{text}"
    );
    let csv = sandbox.run(&["findings", "trace", "--csv"]).out;
    assert!(csv.lines().nth(1).unwrap().starts_with("imbalance,") && csv.contains(",false,5,relax_rows,"), "{csv}");
}

#[test]
fn what_cannot_be_known_is_not_available() {
    let sandbox = Sandbox::with_sample();
    let report = sandbox.json(&["findings", "trace", "--lanes", "rank=99"]);
    assert!(
        report["efficiency"]["parallel"].is_null() && report["waiting"].is_null() && report["findings"] == json!([])
    );
    let workers = sandbox.json(&["findings", "trace", "--lanes", "thread=1-3"]);
    assert!(
        workers["efficiency"]["parallel"].is_f64()
            && workers["efficiency"]["mpi"].is_null()
            && workers["gpu_idle"].is_null()
    );

    sandbox.remove("tautrace.9.0.0.trc");
    let report = sandbox.json(&["findings", "trace"]);
    assert!(
        report["notes"][0].as_str().unwrap().ends_with("missing: rank 9.")
            && report["findings"][0]["ranks"] == json!([5])
    );
}

#[test]
fn every_format_gives_the_same_report() {
    let run = Run { ranks: 4, threads: 2, steps: 30, seed: 5 };
    let report = |write: &dyn Fn(&std::path::Path)| {
        let sandbox = Sandbox::new();
        write(&sandbox.trace());
        let report = sandbox.json(&["findings", "trace"]);
        ["efficiency", "findings", "waiting", "critical_path"].map(|key| report[key].clone())
    };
    let expected = report(&|folder| otf2::write(folder, run, otf2::USUAL));
    assert!(expected[2]["kinds"][0]["kind"] == "late_sender" && expected[3]["time_ns"].is_u64());
    assert_eq!(report(&|folder| paje::write(folder, run)), expected);
    assert_eq!(
        report(&|folder| otf::write(folder, run, otf::Form { streams: 3, is_long: false, is_compressed: false })),
        expected
    );
}

#[test]
fn a_figure_shows_waiting_and_the_critical_path() {
    let sandbox = Sandbox::with_sample();
    let svg = |options: &[&str]| {
        assert_eq!(sandbox.run(&[&["render", "trace", "-o", "out.svg"], options].concat()).status, 0);
        std::fs::read_to_string(sandbox.path("out.svg")).unwrap()
    };
    let (plain, analysed) = (svg(&[]), svg(&["--level", "waits", "--critical-path"]));
    for part in ["late sender", "MPI transfer and overhead", "critical path", "#fff33d"] {
        assert!(analysed.contains(part) && !plain.contains(part), "{part}");
    }
}

#[test]
fn a_gpu_run_is_told_in_its_own_terms() {
    let slice = |cat, name, tid, ts, dur| json!({"ph": "X", "cat": cat, "name": name, "pid": 1, "tid": tid, "ts": ts, "dur": dur, "args": {"stream": tid, "device": 0}});
    let sandbox = Sandbox::new();
    for rank in 0..2 {
        let events = [
            slice("cpu_op", "step", 1, 300, 400),
            slice("kernel", "ncclKernel_AllReduce", 7, 0, 100),
            slice("kernel", "gemm", 7, 900, 100),
        ];
        let file = json!({"distributedInfo": {"rank": rank}, "traceEvents": events});
        std::fs::write(sandbox.trace().join(format!("rank{rank}.json")), file.to_string()).unwrap();
    }
    let text = sandbox.run(&["findings", "trace"]).out;
    for part in [
        "The GPUs idle for 800 µs in all on ranks 0-1 while the CPU is in step",
        "records only from 300 µs to 700 µs. The other 60% of the scope",
        "communication 10%",
    ] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(!sandbox.run(&["findings", "trace", "--time", "300us..700us"]).out.contains("records only"));
}
