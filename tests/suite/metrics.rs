//! Measured and derived metrics, and the call trees of the command line.

use std::path::Path;

use serde_json::{Value, json};

use crate::program::*;
use crate::support::measured::{write_legacy, write_measurements, write_v4};

pub const WRITERS: [fn(&Path); 3] = [write_v4, write_legacy, write_measurements];

pub fn profile_only(write: fn(&Path)) -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox.trace());
    sandbox
}

/// A line per row: its indented name, and the values under `keys`.
fn rows(sandbox: &Sandbox, options: &str, keys: &[&str]) -> Vec<String> {
    let arguments: Vec<&str> = ["profile", "trace"].into_iter().chain(options.split(' ')).collect();
    let line = |row: &Value| {
        let values: Vec<String> =
            keys.iter().map(|key| row[key].as_f64().map_or("-".to_owned(), |value| value.to_string())).collect();
        format!(
            "{}{} {}",
            " ".repeat(row["depth"].as_u64().unwrap_or(0) as usize),
            row["function"].as_str().unwrap(),
            values.join(" ")
        )
    };
    sandbox.json(&arguments).as_array().unwrap().iter().map(line).collect()
}

#[test]
fn all_three_forms_give_the_same_totals_trees_and_threads() {
    for sandbox in WRITERS.map(profile_only) {
        let info = sandbox.json(&["info", "trace"]);
        assert_eq!(
            info["metrics"],
            json!([{"name": "CPUTIME (sec)", "total": 37.0}, {"name": "cycles", "total": 74.0}])
        );
        assert_eq!((&info["lanes"], &info["warnings"]), (&json!(0), &json!([])));
        let both = ["inclusive", "exclusive"];
        assert_eq!(
            rows(&sandbox, "--metric cycles --view tree --lines", &both),
            [
                "<program root> 74 0", " main 74 26", "  loop at a.c:4 72 24", "   solve 48 48", "    a.c:11 48 48",
                "   a.c:5 24 24", "  a.c:3 2 2"
            ]
        );
        let spread = ["exclusive", "exclusive_mean", "exclusive_stddev", "calls"];
        assert_eq!(
            rows(&sandbox, "--metric CYCLES", &spread),
            ["solve 48 24 16 -", "main 26 13 7 -", "<program root> 0 0 0 -"]
        );
        assert_eq!(
            rows(&sandbox, "--metric cputime --lanes rank=0", &both),
            ["solve 4 4", "main 7 3", "<program root> 7 0"]
        );
        assert_eq!(
            rows(&sandbox, "--metric cycles --hide solve", &spread),
            ["main 74 37 23 -", "<program root> 0 0 0 -"]
        );
    }
}

#[test]
fn a_formula_has_values_and_shares_and_a_bad_one_is_pointed_at() {
    let sandbox = profile_only(write_v4);
    let derived = rows(&sandbox, "--formula (cycles+cputime)/3 --lanes rank=1", &["exclusive", "inclusive", "share"]);
    assert_eq!(derived[0], format!("solve 20 20 {}", 2.0 / 3.0));
    assert_eq!(rows(&sandbox, "--formula cycles/cputime", &["exclusive", "inclusive"])[2], "<program root> - 2");
    sandbox.assert_fails(
        &["profile", "trace", "--formula", "cycles / cykles"],
        2,
        &["\n         ^^^^^^\n", "`cykles` is unknown", "{cycles}"],
    );
    sandbox.assert_fails(&["profile", "trace", "--metric", "flops"], 2, &["no metric `flops`", "`cycles`"]);
    sandbox.assert_fails(&["profile", "trace", "--formula", "time / calls"], 2, &["no `calls`"]);
    assert_eq!(rows(&tau_of(&SMALL_CALLS), "--formula 1e6*time/calls", &["exclusive"])[..2], ["MPI_Wait() 10", "f 3"]);
}

#[test]
fn sums_without_threads_say_so_and_damaged_values_are_reported() {
    let sandbox = profile_only(write_legacy);
    let files: Vec<String> = sandbox.files().into_iter().filter(|name| name.ends_with("metric-db")).collect();
    sandbox.edit(&files[0], |bytes| bytes.truncate(100));
    sandbox.assert_warns(&[&files[0], "cut or damaged"]);
    assert_eq!(rows(&sandbox, "--metric cycles", &["exclusive", "exclusive_max"])[0], "solve 48 -");
    files.iter().for_each(|file| sandbox.remove(file));
    let run = sandbox.run(&["profile", "trace", "--metric", "cycles", "--lanes", "rank=0"]);
    assert!(run.out.contains("all threads") && run.out.contains("48"), "{}", run.out);
}

#[test]
fn the_command_line_has_every_view_of_the_tree() {
    let (sandbox, keys) = (small_v4(), ["inclusive_ns", "exclusive_ns", "samples"]);
    assert_eq!(
        rows(&sandbox, "--view tree --hide PMPI_* --hide <program*", &keys),
        ["main 437 0 0", " solve 420 100 2", "  poll [libc.so] 320 320 3", " f<a&b> 17 0 0", "  f<a&b> 17 17 2"]
    );
    assert_eq!(
        rows(&sandbox, "--view callers --depth 2 --time 200ns.. --lanes rank=0", &keys)[1..4],
        ["f<a&b> 7 7 1", " f<a&b> 7 7 1", " main 7 0 0"]
    );
    assert_eq!(
        rows(&sandbox, "--view modules --depth 1", &keys),
        ["a.out 437 117 4", "system 437 0 0", "libc.so 320 320 3", "libmpi.so 320 0 0"]
    );
    assert_eq!(rows(&sandbox, "--spread", &["exclusive_min_ns", "exclusive_max_ns"])[0], "poll [libc.so] 0 290");
    sandbox.assert_fails(&["profile", "trace", "--depth", "2"], 2, &["--depth"]);
}
