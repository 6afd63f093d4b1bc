//! JFR recordings: kinds, units, sleeping threads, folders and damage.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::program::{ORIGIN, Sandbox, read_png};
use crate::support::jfr::{Chunk, DEFAULT, RUNNABLE, SLEEPING, TICKS_PER_NANO};

const MS: u64 = 1_000_000;
const SAMPLE: &str = "jdk.ExecutionSample";
const WORK: &str = "java/lang/Thread.run > shop/Shop.work";

fn sandbox_of(files: impl IntoIterator<Item = (&'static str, Vec<u8>)>) -> Sandbox {
    let sandbox = Sandbox::new();
    files.into_iter().for_each(|(name, bytes)| std::fs::write(sandbox.trace().join(name), bytes).unwrap());
    sandbox
}

/// Thread 11 works at these milliseconds.
fn working(mut chunk: Chunk, times: &[u64]) -> Chunk {
    chunk.thread(11, "main");
    let work = chunk.stack(WORK);
    times.iter().for_each(|time| _ = chunk.event(SAMPLE, time * MS, &[11, work, DEFAULT]));
    chunk
}

/// Two threads with samples of cpu, wall, alloc and lock.
pub fn all_kinds() -> Sandbox {
    let settings = [("event", "cpu"), ("interval", "0"), ("wall", "20000000")];
    let mut chunk = working(Chunk::of_profiler(ORIGIN, &settings), &[0, 10, 390]);
    chunk.thread(12, "sleeper");
    let [work, sleep, churn] = [WORK, "java/lang/Thread.run > shop/Shop.nap > libjvm.so!JVM_Sleep", "shop/Shop.churn"]
        .map(|stack| chunk.stack(stack));
    chunk
        .event("profiler.WallClockSample", 0, &[12, sleep, SLEEPING, 20])
        .event("profiler.WallClockSample", 0, &[11, work, RUNNABLE, 1])
        .event("jdk.CPULoad", 5, &[1])
        .event("jdk.ObjectAllocationOutsideTLAB", 300 * MS, &[11, work, 1024])
        .event("jdk.ObjectAllocationInNewTLAB", 100 * MS, &[11, churn, 24, 3072])
        .event("jdk.ObjectAllocationOutsideTLAB", 100 * MS, &[11, churn, 1024])
        .event("jdk.JavaMonitorEnter", 50 * MS, &[11, work, 7 * MS * TICKS_PER_NANO])
        .event("jdk.ThreadPark", 70 * MS, &[11, work, 2 * MS * TICKS_PER_NANO]);
    sandbox_of([("all.jfr", chunk.finish())])
}

/// These values of the first function of a profile.
fn top(sandbox: &Sandbox, options: &[&str], keys: &[&str]) -> Value {
    let row = &sandbox.json(&[&["profile", "trace"], options].concat())[0];
    keys.iter().map(|&key| row.get(key).unwrap().clone()).collect()
}

#[test]
fn each_kind_is_a_layer_with_its_own_unit() {
    let sandbox = all_kinds();
    // The second time from the index.
    for _ in 0..2 {
        let info = sandbox.json(&["info", "trace"]);
        assert_eq!((&info["layers"], &info["warnings"]), (&json!(["cpu", "lock", "alloc", "wall"]), &json!([])));
        let keys = ["function", "exclusive_ns", "samples"];
        assert_eq!(top(&sandbox, &[], &keys), json!(["shop.Shop.work", 30 * MS, 3]));
        assert_eq!(top(&sandbox, &["--layer", "wall"], &keys), json!(["JVM_Sleep", 400 * MS, 20]));
        assert_eq!(top(&sandbox, &["--layer", "lock"], &keys), json!(["shop.Shop.work", 9 * MS, 2]));
        let keys = ["function", "exclusive_bytes", "share", "samples", "exclusive_ns"];
        assert_eq!(top(&sandbox, &["--layer", "alloc"], &keys), json!(["shop.Shop.churn", 4096, 0.8, 2, null]));
        assert_eq!(
            top(&sandbox, &["--layer", "alloc", "--time", "101ms.."], &keys),
            json!(["shop.Shop.work", 1024, 1.0, 1, null])
        );
    }
    assert!(sandbox.run(&["profile", "trace", "--layer", "alloc"]).out.contains("4 KiB"));
    assert_eq!(
        sandbox.json(&["stack", "trace", "--layer", "alloc", "--at", "100ms"])[0]["stack"],
        json!(["shop.Shop.churn"])
    );
    assert_eq!(sandbox.json(&["lanes", "trace"])[0]["ids"], json!({"tid": 11, "java_thread_id": 11}));
    for layer in ["cpu", "wall", "alloc", "lock"] {
        let report = sandbox.json(&["findings", "trace", "--layer", layer]);
        assert_eq!((&report["findings"], &report["efficiency"]["parallel"]), (&json!([]), &json!(null)));
    }
}

#[test]
fn other_events_are_counted_and_named_as_written() {
    for (event, interval, each) in [
        ("cache-misses", "0", 1000),
        ("page-faults", "20", 20),
        ("mem:malloc:x", "0", 1),
        ("sched:sched_switch", "0", 1),
    ] {
        let first = working(Chunk::of_profiler(ORIGIN, &[("event", event), ("interval", interval)]), &[1, 2]);
        // Only the first chunk has settings, and each has its own clock.
        let second = working(Chunk::of_profiler(ORIGIN + 500 * MS, &[]), &[3]);
        let sandbox = sandbox_of([("a.jfr", [first.finish(), second.finish()].concat())]);
        let info = sandbox.json(&["info", "trace"]);
        assert_eq!((&info["layers"], &info["end_ns"]), (&json!([event]), &json!(ORIGIN + 503 * MS)));
        assert_eq!(top(&sandbox, &[], &["exclusive_events", "samples"]), json!([3 * each, 3]));
    }
}

#[test]
fn the_jdk_has_its_own_period_and_parks_apart_from_locks() {
    let mut chunk = working(Chunk::of_jdk(ORIGIN, "9 ms"), &[0, 100]);
    chunk.event("jdk.ThreadPark", 20 * MS, &[11, 0, 5 * MS * TICKS_PER_NANO]);
    let sandbox = sandbox_of([("jdk.jfr", chunk.finish())]);
    assert_eq!(top(&sandbox, &[], &["exclusive_ns"]), json!([18 * MS]));
    assert_eq!(top(&sandbox, &["--layer", "park"], &["function", "exclusive_ns"]), json!(["<no stack>", 5 * MS]));
}

/// The part of each of 40 columns that is not background, in a picture of one lane.
fn fills(sandbox: &Sandbox, options: &[&str]) -> Vec<f64> {
    let run = sandbox.run(&[&["render", "trace", "-o", "p.png", "--bare", "--size", "40x100"], options].concat());
    assert_eq!(run.status, 0, "{}", run.err);
    let (_, pixels) = read_png(&sandbox.path("p.png"));
    let is_filled = |pixel: &&[u8; 3]| **pixel != traceloom::render::CANVAS.0;
    (0..40).map(|column| pixels[column..].iter().step_by(40).filter(is_filled).count() as f64 / 100.0).collect()
}

#[test]
fn a_sleeping_thread_does_not_look_busy_and_weights_fill_their_columns() {
    let sandbox = all_kinds();
    let only = |columns: &[(usize, f64)]| {
        Vec::from_iter((0..40).map(|column| columns.iter().find(|own| own.0 == column).map_or(0.0, |own| own.1)))
    };
    assert_eq!(fills(&sandbox, &[]), only(&[(0, 1.0), (1, 1.0), (39, 1.0)]));
    for level in ["auto", "0", "leaf", "group"] {
        assert_eq!(fills(&sandbox, &["--layer", "wall", "--lanes", "name=sleeper", "--level", level]), only(&[]));
    }
    assert_eq!(fills(&sandbox, &["--layer", "wall", "--lanes", "name=sleeper", "--hide", "JVM_*"]), only(&[]));
    assert_eq!(fills(&sandbox, &["--layer", "alloc"]), only(&[(10, 1.0), (30, 0.25)]));
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn a_timer_s_jitter_neither_adds_time_nor_takes_any(jitters in prop::collection::vec(prop::option::of(0..5u64), 1..60)) {
        let mut times: Vec<u64> = (0..).zip(jitters).filter_map(|(tick, jitter)| Some(10 * tick + jitter?)).chain([700]).collect();
        times.reverse();
        let sandbox = sandbox_of([("a.jfr", working(Chunk::of_profiler(ORIGIN, &[("event", "cpu")]), &times).finish())]);
        let (trace, lane) = (sandbox.load(), traceloom::trace::LaneId(0));
        let busy = trace.steps(lane).intervals().filter(|(context, _)| context.0 != 0).map(|(_, time)| time);
        let busy = Vec::from_iter(busy);
        prop_assert_eq!(busy.len(), times.len());
        for (extent, time) in busy.iter().zip(times.iter().rev()) {
            prop_assert!(extent.duration().0 == 10 * MS && extent.contains(traceloom::trace::Time(ORIGIN + time * MS)));
        }
    }
}

fn of_process(process: u64, start: u64) -> Vec<u8> {
    let mut chunk = working(Chunk::of_profiler(ORIGIN + start * MS, &[("event", "cpu")]), &[0, 900]);
    chunk.event("jdk.JVMInformation", 0, &[1234, process]);
    chunk.finish()
}

#[test]
fn a_folder_has_a_rank_for_each_jvm_and_a_file_opens_alone() {
    let files = [
        ("a.jfr", of_process(7, 0)),
        ("b.JFR", of_process(8, 0)),
        ("c.jfr", of_process(7, 1000)),
        ("d.jfr", of_process(8, 0)),
    ];
    let sandbox = sandbox_of(files);
    for _ in 0..2 {
        assert_eq!(sandbox.profile("trace/a.jfr")[0], "20000000 20000000 2 Java shop.Shop.work");
        let lanes = sandbox.json(&["lanes", "trace"]);
        let who = lanes.as_array().unwrap().iter().map(|lane| json!([lane["rank"], lane["ids"]["pid"]]));
        assert_eq!(Value::from_iter(who), json!([[0, 7], [1, 8], [2, 8]]));
        assert_eq!(top(&sandbox, &["--lanes", "rank=0"], &["samples"]), json!([4]));
    }
}

#[test]
fn what_is_unfinished_or_cut_is_named_and_the_rest_is_shown() {
    let (first, second) = (of_process(7, 0), of_process(7, 1000));
    let mut unfinished = second.clone();
    unfinished[8..32].copy_from_slice(&[1u64 << 30, 0, 0].map(u64::to_be_bytes).concat());
    let sandbox = sandbox_of([("a.jfr", [&first[..], &unfinished].concat())]);
    sandbox.assert_warns(&["a.jfr", "unfinished"]);
    assert_eq!(top(&sandbox, &[], &["samples"]), json!([2]));
    assert!(sandbox.json(&["lanes", "trace"])[0]["cut_ns"].is_u64());
    sandbox_of([("a.jfr", unfinished)]).assert_fails(&["info", "trace"], 1, &["a.jfr", "unfinished"]);
    sandbox_of([("a.jfr", first.clone()), ("b.jfr", Vec::new())]).assert_warns(&["b.jfr", "empty"]);
    sandbox_of([("a.jfr", Chunk::of_profiler(ORIGIN, &[("event", "cycles")]).finish())])
        .assert_warns(&["no sample of cycles"]);

    let mut random = fastrand::Rng::with_seed(1);
    for length in (1..second.len()).step_by(97).chain(second.len() - 20..second.len()) {
        assert!(
            !sandbox_of([("a.jfr", [&first[..], &second[..length]].concat())]).load().warnings.is_empty(),
            "{length}"
        );
        let mut flipped = second.clone();
        (0..3).for_each(|_| flipped[second.len() - random.usize(1..400)] = random.u8(..));
        assert!(sandbox_of([("a.jfr", [&first[..], &flipped].concat())]).load().lanes.active_lanes >= 1);
    }
}

#[test]
fn an_export_keeps_the_time_of_samples_and_says_that_weights_are_lost() {
    let sandbox = all_kinds();
    assert_eq!(sandbox.run(&["export", "trace", "-o", "cpu.json"]).status, 0);
    assert_eq!(sandbox.json(&["profile", "cpu.json"])[0]["exclusive_ns"], 30 * MS);
    let run = sandbox.run(&["export", "trace", "-o", "alloc.csv", "--layer", "alloc"]);
    assert!(
        run.err.contains("lost their weight in bytes or events, and are calls of no length (3 in all)"),
        "{}",
        run.err
    );
}

#[test]
fn repeats_of_a_sleeping_thread_cannot_fill_the_memory() {
    let mut chunk = working(Chunk::of_profiler(ORIGIN, &[("wall", "20000000")]), &[0]);
    let stack = chunk.stack(WORK);
    for time in 0..2500 {
        chunk.event("profiler.WallClockSample", time, &[11, stack, SLEEPING, 4096]);
    }
    let sandbox = sandbox_of([("run.jfr", chunk.finish())]);
    sandbox.assert_fails(&["info", "trace"], 1, &["run.jfr", "repeats over 10,000,000 samples"]);
}
