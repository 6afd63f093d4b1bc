//! `traceloom compare`, on runs whose differences are known beforehand.

use serde_json::{Value, json};

use crate::program::*;
use crate::same_run::{FORMS, SMALL_RUN, write_form};

fn columns(rows: &Value, keys: &[&str]) -> Vec<String> {
    let line = |row: &Value| Vec::from_iter(keys.iter().map(|key| row[key].to_string())).join(" ").replace('"', "");
    rows.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_largest_change_comes_first_in_total_or_per_rank() {
    let sandbox = Sandbox::with_runs();
    let compare = |options: &[&str]| sandbox.json(&[&["compare", "runs/np2", "runs/np8"], options].concat());
    assert_eq!(
        columns(&compare(&[]), &["function", "a_ns", "b_ns", "delta_ns"]),
        ["MPI_Wait() 200000 3200000 3000000", "setup 200000 800000 600000", "solve 1600000 1600000 0", "main 0 0 0"]
    );
    assert_eq!(
        columns(&compare(&["--per-rank"]), &["function", "delta_per_rank_ns"])[..2],
        ["solve -600000", "MPI_Wait() 300000"]
    );
    assert_eq!(
        columns(&compare(&["--view", "tree"]), &["depth", "function", "delta_ns"])[..2],
        ["0 main 3600000", "1 MPI_Wait() 3000000"]
    );
    assert_eq!(
        columns(&compare(&["--lanes", "rank=0", "--time", "..100us"]), &["function", "a_ns", "delta_ns"])[0],
        "setup 100000 0"
    );

    let run = compare(&["--view", "run"]);
    assert_eq!(
        (&run["ranks"]["b"], &run["duration_ns"]["delta"], &run["parallel_efficiency"]["a"]),
        (&json!(8), &json!(-300_000.0), &json!(0.9))
    );
    let table = sandbox.run(&["compare", "runs/np2", "runs/np8"]).out;
    assert!(table.contains("in total, over 2 ranks in A and 8 in B") && table.contains("change/rank"), "{table}");
}

#[test]
fn one_run_is_the_same_in_every_format() {
    let sandbox = Sandbox::new();
    write_form(&sandbox.trace(), SMALL_RUN, 0);
    for form in 1..FORMS {
        write_form(&sandbox.path(&form.to_string()), SMALL_RUN, form);
        for view in ["flat", "tree"] {
            let table = sandbox.run(&["compare", "trace", &form.to_string(), "--view", view]).out;
            assert!(table.contains("No difference in "), "{table}");
        }
    }
}

#[test]
fn formats_that_spell_a_function_differently_still_meet() {
    let sandbox = small_v4();
    sandbox.write_run("calls", 2, [3, 0, 1]);
    let rows = columns(
        &sandbox.json(&["compare", "calls", "trace"]),
        &["function", "function_b", "a_inclusive_ns", "b_inclusive_ns", "a_calls", "b_calls"],
    );
    assert!(rows.contains(&"MPI_Wait() PMPI_Wait [libmpi.so] 2000 320 2 null".to_owned()), "{rows:?}");
    assert!(rows.contains(&"poll [libc.so] null 0 320 0 null".to_owned()), "{rows:?}");
    sandbox.assert_fails(&["compare", "calls", "trace", "--metric", "cycles"], 2, &["calls has no metric `cycles`"]);
    sandbox.assert_fails(&["compare", "calls", "nowhere"], 1, &["nowhere"]);
    sandbox.assert_fails(
        &["compare", "calls", "library:1", "--library", "typo"],
        1,
        &["typo: there is no such library"],
    );
}

#[test]
fn a_trial_is_compared_after_its_trace_is_gone() {
    let sandbox = Sandbox::with_series();
    let wanted = sandbox.json(&["compare", "runs/np2", "runs/np8", "--view", "tree"]);
    std::fs::remove_dir_all(sandbox.path("runs/np2")).unwrap();
    let run = sandbox.run(&["compare", "library:np2", "library:3", "--view", "tree", "--json"]);
    assert!(run.err.contains("is gone"), "{}", run.err);
    assert_eq!(serde_json::from_str::<Value>(&run.out).unwrap(), wanted);
}
