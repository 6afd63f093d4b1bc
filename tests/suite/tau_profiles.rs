//! TAU profiles in all their forms, against plain loops and against the trace of the same run.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::program::*;
use crate::same_run::{SMALL_RUN, write_form};
use crate::support::run::Run;
use crate::support::tau_profile::{FORMS, Form, RATE, Thread, gzipped, threads_of, write};

pub fn profile_of(run: Run, depth: usize, form: Form) -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox.trace(), &threads_of(run, depth), form);
    sandbox
}

fn rows(sandbox: &Sandbox, arguments: &[&str]) -> Vec<Value> {
    sandbox.json(arguments).as_array().unwrap().clone()
}

#[track_caller]
fn assert_near(got: &Value, wanted: f64) {
    assert!((got.as_f64().unwrap() - wanted).abs() <= 1e-9 * wanted.abs().max(1.0), "{got} is not {wanted}");
}

fn mean_and_deviation(values: &[f64]) -> [f64; 2] {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    [mean, (values.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt()]
}

/// By path: inclusive and exclusive nanoseconds over `unit`, and calls.
fn tree(sandbox: &Sandbox, path: &str, unit: u64) -> BTreeMap<String, [u64; 3]> {
    let mut stack = Vec::new();
    let entry = |row: Value| {
        stack.truncate(row["depth"].as_u64().unwrap() as usize);
        stack.push(row["function"].as_str().unwrap().to_owned());
        let number = |key: &str| row[key].as_u64().unwrap_or(0);
        (stack.join(" > "), [number("inclusive_ns") / unit, number("exclusive_ns") / unit, number("calls")])
    };
    rows(sandbox, &["profile", path, "--view", "tree"]).into_iter().map(entry).collect()
}

fn handmade(rows: &[(&str, [f64; 3])]) -> Sandbox {
    let (sandbox, rows) = (Sandbox::new(), rows.iter().map(|(name, values)| (name.to_string(), *values)).collect());
    write(&sandbox.trace(), &[Thread { rows, ..Thread::default() }], Form::Text);
    sandbox
}

proptest! {
    #![proptest_config(crate::seeded(15))]
    #[test]
    fn every_form_gives_the_totals_of_the_lanes_that_are_asked_for(seed: u64, form in 0..FORMS.len(), depth in 1usize..5, first in 0u32..3) {
        let (run, form) = (Run { seed, ..SMALL_RUN }, FORMS[form]);
        let (sandbox, lanes) = (profile_of(run, depth, form), format!("rank={first}-2"));
        let threads = Vec::from_iter(threads_of(run, 1).into_iter().filter(|own| own.rank >= first));
        let (metric, rate) = if form == Form::Text { ("time", 1.0) } else { ("papi_fp_ins", RATE) };
        let found = rows(&sandbox, &["profile", "trace", "--metric", metric, "--lanes", &lanes]);
        assert_eq!(found.len(), std::collections::BTreeSet::from_iter(threads.iter().flat_map(|own| own.rows.keys())).len());
        for row in found {
            let field = |at: usize| Vec::from_iter(threads.iter().map(|own| own.rows.get(row["function"].as_str().unwrap()).map_or(0.0, |own| own[at])));
            let ([mean, deviation], sum) = (mean_and_deviation(&field(1)), |at| field(at).iter().sum::<f64>());
            assert_near(&row["calls"], sum(0));
            for (key, wanted) in [("exclusive", sum(1)), ("inclusive", sum(2)), ("exclusive_mean", mean), ("exclusive_stddev", deviation)] {
                assert_near(&row[key], wanted * rate);
            }
        }
        let (counter, values) = (&rows(&sandbox, &["counters", "trace", "--lanes", &lanes])[0], Vec::from_iter(threads.iter().flat_map(|own| own.events.values().flatten().copied())));
        let ([mean, deviation], most) = (mean_and_deviation(&values), values.iter().copied().fold(0.0, f64::max));
        for (key, wanted) in [("count", values.len() as f64), ("max", most), ("mean", mean), ("stddev", deviation)] {
            assert_near(&counter[key], wanted);
        }
        let info = sandbox.json(&["info", "trace"]);
        assert_eq!((&info["lanes"], &info["hybrid"], &info["warnings"]), (&json!(6), &json!(true), &json!([])));
        assert_eq!(info["metadata"], json!({"Command Line": "./a.out <in &"}));
        let hosts = json!([{"value": "node0", "lanes": "4 lanes in ranks 0-1"}, {"value": "node1", "lanes": "2 lanes in rank 2"}]);
        assert_eq!(info["differing_metadata"], json!({"Hostname": hosts}));
        assert_eq!(sandbox.labels(&["--lanes", "node=1"]), ["Rank 2 Thread 0", "Rank 2 Thread 1"]);
    }

    #[test]
    fn call_paths_give_the_traces_tree_and_cut_ones_lose_nothing(seed: u64, depth in 2usize..5) {
        let run = Run { seed, ..SMALL_RUN };
        let whole = profile_of(run, 99, Form::Packed);
        write_form(&whole.path("calls"), run, 5);
        let wanted = tree(&whole, "calls", 1);
        assert_eq!(tree(&whole, "trace", 1000), wanted);

        let cut = tree(&profile_of(run, depth, Form::Text), "trace", 1000);
        let total = |tree: &BTreeMap<String, [u64; 3]>| [1, 2].map(|at| tree.values().map(|own| own[at]).sum::<u64>());
        assert_eq!(total(&cut), total(&wanted));
        for (path, values) in cut.iter().filter(|(path, _)| !path.starts_with("<callers not recorded>")) {
            assert_eq!(values[1..], wanted[path][1..], "{path}");
        }
    }

    #[test]
    fn the_library_keeps_any_runs_profile(seed: u64, kind in 0..3) {
        let run = Run { seed, ..SMALL_RUN };
        let sandbox = [|| small_v4(), Sandbox::new][usize::from(kind > 0)]();
        match kind {
            1 => write_form(&sandbox.trace(), run, 5),
            2 => write(&sandbox.trace(), &threads_of(run, 3), Form::Merged),
            _ => {}
        }
        sandbox.library("add trace");
        assert_eq!(sandbox.run(&["library", "show", "1", "-o", "kept.ppk"]).status, 0);
        assert_eq!(tree(&sandbox, "kept.ppk", 1), tree(&sandbox, "trace", 1));
        for lanes in ["rank=0 thread=1", "rank=1"] {
            let changes = rows(&sandbox, &["compare", "trace", "kept.ppk", "--lanes", lanes]);
            assert!(changes.len() > 1 && changes.iter().all(|own| own["delta_ns"] == 0 && own["delta_inclusive_ns"] == 0), "{changes:?}");
        }
        let runs = sandbox.json(&["compare", "trace", "kept.ppk", "--view", "run"]);
        assert_eq!((&runs["duration_ns"]["delta"], &runs["parallel_efficiency"]["delta"]), (&json!(0.0), &json!(0.0)));
        let [own, kept] = ["trace", "kept.ppk"].map(|path| rows(&sandbox, &["counters", path]));
        assert_eq!(own.len(), kept.len());
        own.iter().zip(kept).for_each(|(own, kept)| assert_near(&kept["stddev"], own["stddev"].as_f64().unwrap()));
    }
}

#[test]
fn bars_are_as_long_as_the_threads_values_in_any_metric() {
    let (sandbox, thread) = (Sandbox::new(), |rank, solve: f64| {
        let rows = [("solve", [1.0, solve, solve]), ("MPI_Recv()", [1.0, 20.0, 20.0])];
        Thread { rank, rows: rows.map(|(name, values)| (name.to_owned(), values)).into(), ..Thread::default() }
    });
    write(&sandbox.trace(), &[thread(0, 80.0), thread(1, 30.0)], Form::MetricFolders);
    for layer in ["TIME", "PAPI_FP_INS"] {
        let colours = ["--colour", "solve=#0000ff", "--colour", "MPI_*=#ff0000"];
        let run = sandbox.run(
            &[&["render", "trace", "-o", "bars.png", "--bare", "--size", "100x2", "--layer", layer], &colours[..]]
                .concat(),
        );
        assert_eq!(run.status, 0, "{}", run.err);
        let (_, pixels) = read_png(&sandbox.path("bars.png"));
        let lengths =
            |row: &[[u8; 3]]| Vec::from_iter(row.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).take(2));
        assert_eq!(lengths(&pixels[..100]), [([0, 0, 255], 80), ([255, 0, 0], 20)]);
        assert_eq!(lengths(&pixels[100..]), [([0, 0, 255], 30), ([255, 0, 0], 20)]);
    }
    sandbox.run(&["render", "trace/MULTI__TIME/profile.1.0.0", "-o", "bars.svg", "--layer", "PAPI_FP_INS"]);
    assert!(fs::read_to_string(sandbox.path("bars.svg")).unwrap().contains(">200 k<"));
    sandbox.assert_fails(&["stack", "trace", "--at", "0s"], 1, &["no timeline"]);
    sandbox.assert_fails(&["export", "trace", "-o", "out.csv"], 1, &["no timeline"]);
}

#[test]
fn samples_and_paths_repeat_time_and_are_not_added_to_it() {
    let sandbox = handmade(&[
        ("main [{a.c} {3,1}-{9,1}]", [1.0, 40.0, 100.0]),
        ("f", [2.0, 60.0, 60.0]),
        ("main [{a.c} {3,1}-{9,1}] => f", [2.0, 60.0, 60.0]),
        ("[SAMPLE] g", [5.0, 50.0, 50.0]),
        ("main [{a.c} {3,1}-{9,1}] => f => [SAMPLE] g", [5.0, 50.0, 50.0]),
    ]);
    let info = sandbox.json(&["info", "trace"]);
    assert_eq!(
        (&info["end_ns"], &info["metrics"][0]["total"], &info["layers"]),
        (&json!(100_000), &json!(100.0), &json!(["TIME", "samples"]))
    );
    assert_eq!(
        Vec::from_iter(rows(&sandbox, &["profile", "trace"]).iter().map(|own| own["share"].as_f64().unwrap())),
        [0.6, 0.5, 0.4]
    );
    let tree = rows(&sandbox, &["profile", "trace", "--view", "tree"]);
    assert_eq!(Vec::from_iter(tree.iter().map(|own| own["inclusive_ns"].as_u64().unwrap())), [100_000, 60_000, 50_000]);
    assert_eq!(tree[0]["source"], json!({"file": "a.c", "line": 3}));
    assert_near(&rows(&sandbox, &["profile", "trace", "--formula", "1e6 * time / calls"])[0]["exclusive"], 40.0);
}

#[test]
fn a_function_is_hidden_or_kept_by_any_of_its_groups() {
    let sandbox = profile_of(SMALL_RUN, 1, Form::Text);
    let names = |pattern| {
        Vec::from_iter(
            rows(&sandbox, &["profile", "trace", "--hide", pattern]).into_iter().map(|own| own["function"].clone()),
        )
    };
    assert!(!names("group:LEVEL1").contains(&json!("ddot")) && names("group:LEVEL1").contains(&json!("pack")));
    assert_eq!(names("!group:MPI").len(), 3);
    assert!(sandbox.profile("trace").iter().any(|row| row.ends_with(" BLAS ddot")));
}

#[test]
fn files_as_people_copy_them_give_the_same_profile() {
    for form in [Form::Text, Form::Merged, Form::Snapshots] {
        let sandbox = profile_of(SMALL_RUN, 2, form);
        let wanted = (sandbox.profile("trace"), sandbox.json(&["counters", "trace"]), sandbox.json(&["info", "trace"]));
        for name in sandbox.files() {
            let text = fs::read_to_string(sandbox.trace().join(&name)).unwrap().replace('\n', " \r\n\r\n");
            fs::write(sandbox.trace().join(name.to_uppercase() + ".gz"), gzipped(format!("\u{feff}{text}").as_bytes()))
                .unwrap();
            sandbox.remove(&name);
        }
        assert_eq!(
            (sandbox.profile("trace"), sandbox.json(&["counters", "trace"]), sandbox.json(&["info", "trace"])),
            wanted
        );
    }
}

#[test]
fn no_cut_goes_unreported() {
    for form in FORMS {
        let sandbox = profile_of(Run { steps: 1, ..SMALL_RUN }, 2, form);
        let name = sandbox.files().remove(0);
        let whole = fs::read(sandbox.trace().join(&name)).unwrap();
        for length in (0..whole.len() - 2).rev().step_by(whole.len() / 40) {
            // These two are whole profiles of less.
            let rest = whole[..length].trim_ascii_end();
            if rest.ends_with(b"0 aggregates")
                || rest.strip_suffix(b"\0").unwrap_or(rest).trim_ascii_end().ends_with(b"</profile_xml>")
            {
                continue;
            }
            sandbox.edit(&name, |bytes| *bytes = whole[..length].to_vec());
            let run = sandbox.run(&["profile", "trace", "--strict"]);
            assert!(
                [1, 3].contains(&run.status) && !run.err.is_empty(),
                "{form:?} at {length}: {} {}",
                run.status,
                run.err
            );
        }
    }
}

#[test]
fn a_lost_thread_keeps_its_lane_and_is_left_out_of_the_means() {
    let sandbox = profile_of(SMALL_RUN, 1, Form::Text);
    let wanted = sandbox.json(&["profile", "trace", "--metric", "TIME", "--lanes", "rank=0-1 or thread=0"]);
    sandbox.edit("profile.2.0.1", |bytes| bytes.truncate(bytes.len() / 2));
    sandbox.assert_warns(&["profile.2.0.1", "ends after"]);
    assert_eq!((sandbox.labels(&[]).len(), sandbox.json(&["profile", "trace", "--metric", "TIME"])), (6, wanted));
    ["profile.1.0.0", "profile.1.0.1"].into_iter().for_each(|name| sandbox.remove(name));
    sandbox.assert_warns(&["rank 1"]);
}

#[test]
fn findings_name_the_slow_rank_and_no_period() {
    let (sandbox, thread) = (Sandbox::new(), |rank| {
        let solve = if rank == 2 { 900.0 } else { 500.0 };
        let rows = [("solve", [1.0, solve, solve]), ("MPI_Barrier()", [1.0, 1000.0 - solve, 1000.0 - solve])];
        Thread { rank, rows: rows.map(|(name, values)| (name.to_owned(), values)).into(), ..Thread::default() }
    });
    write(&sandbox.trace(), &Vec::from_iter((0..4).map(thread)), Form::Packed);
    let report = sandbox.json(&["findings", "trace"]);
    assert_near(&report["efficiency"]["load_balance"], 600.0 / 900.0);
    let first = &report["findings"][0];
    assert_eq!((&first["ranks"], &first["cost_ns"]), (&json!([2]), &json!(1_200_000)));
    assert!(first["summary"].as_str().unwrap().contains("1.8 times the median in solve over the whole run"));
}

#[test]
fn a_value_that_cannot_be_is_left_out_with_a_warning() {
    let sandbox = handmade(&[("f", [2.0, 60.0, 60.0]), ("wrapped", [1.8e19, 1.8e19, 1.8e19])]);
    sandbox.assert_warns(&["thread 0.0.0", "impossibly large"]);
    assert_eq!(sandbox.json(&["info", "trace"])["end_ns"], 60_000);
}
