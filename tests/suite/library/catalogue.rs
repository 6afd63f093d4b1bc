//! Adding, finding, changing and removing trials.

use serde_json::json;

use super::column;
use crate::program::*;

#[test]
fn a_library_is_made_only_by_adding_a_trial() {
    let sandbox = Sandbox::with_runs();
    assert_eq!(sandbox.library("list"), json!([]));
    sandbox.library_fails("remove 1", 1, "the library has no application, experiment or trial `1`");
    sandbox.library_fails("add nowhere", 1, "nowhere");
    sandbox.library_fails("list --library typo.sqlite", 1, "typo.sqlite: there is no such library");
    assert!(!sandbox.path("data").exists() && !sandbox.path("typo.sqlite").exists());

    sandbox.library("add runs/np2 --library team/:memory:");
    assert_eq!(sandbox.addresses("--library team/:memory:"), ["Unsorted/Runs/np2"]);
    assert!(!sandbox.library_file().exists());
}

#[test]
fn a_trial_has_the_numbers_of_its_trace() {
    let sandbox = Sandbox::with_sample();
    let files = sandbox.files();
    sandbox.library("add trace --notes 'first try' -f compiler=gcc");
    let (trial, info) = (sandbox.library("show trace"), sandbox.json(&["info", "trace"]));
    let duration = info["end_ns"].as_u64().unwrap() - info["start_ns"].as_u64().unwrap();
    assert_eq!([&trial["ranks"], &trial["threads"], &trial["duration_ns"]], [16, 64, duration]);
    assert_eq!(trial["trace"], sandbox.trace().canonicalize().unwrap().to_str().unwrap());
    assert_eq!((&trial["notes"], &trial["fields"]), (&json!("first try"), &json!({"compiler": "gcc"})));
    assert_eq!(trial["metadata"], info["metadata"]);
    assert_eq!(trial["efficiency"]["parallel"], sandbox.json(&["findings", "trace"])["efficiency"]["parallel"]);
    let (functions, counters) = (sandbox.json(&["profile", "trace"]), sandbox.json(&["counters", "trace"]));
    for key in ["function", "group", "exclusive_ns", "inclusive_ns", "calls"] {
        assert_eq!(column(&trial["functions"], key), column(&functions, key));
    }
    for key in ["name", "count", "min", "max", "mean", "stddev"] {
        assert_eq!(column(&trial["user_events"], key), column(&counters, key));
    }
    assert_eq!(
        trial["machines"][22],
        json!({"node": 5, "context": 0, "thread": 2, "is_gpu": false, "host": 0, "label": "Rank 5 Thread 2"})
    );
    assert_eq!(sandbox.library("show 1 --part machines"), trial["machines"]);
    assert_eq!(sandbox.files(), files);
}

#[test]
fn a_run_without_lanes_is_catalogued_and_left_out_of_scaling() {
    let sandbox = Sandbox::with_series();
    std::fs::write(sandbox.path("heap.json"), r#"[{"ph": "C", "name": "heap", "ts": 1, "pid": 1, "args": {"b": 7}}]"#)
        .unwrap();
    sandbox.library("add heap.json -a heat -e strong");
    let trial = sandbox.library("show heap.json");
    assert_eq!((&trial["duration_ns"], &trial["user_events"][0]["mean"]), (&json!(null), &json!(7.0)));
    assert_eq!(sandbox.library("scaling heat")["notes"], json!(["`heap.json` has no time and is left out"]));
}

#[test]
fn adding_again_adds_only_what_is_new() {
    let sandbox = Sandbox::with_series();
    sandbox.write_run("again/np2", 2, [900, 100, 100]);
    let run = sandbox.run_library("add runs/np2 nowhere again/np2 -a heat -e strong");
    assert!(run.status == 1 && run.out.contains("Added 1 trial"), "{}", run.out);
    assert!(
        run.err.contains("already, as trial 1") && run.err.contains("1 of 3 paths could not be read"),
        "{}",
        run.err
    );
    assert_eq!(column(&sandbox.library("list"), "name"), json!(["np2", "np2 (2)", "np4", "np8"]));
    sandbox.library_fails("add again/np2 -a heat -e strong -n np4", 1, "has a trial `np4` already");
    sandbox.library_fails("add runs/np2 runs/np4 -n both", 2, "--name is for one trace");
    sandbox.library_fails("add runs/np2 -n a/b", 2, "a name cannot have a `/`");
}

#[test]
fn a_damaged_trace_keeps_its_warnings_unless_strictly_left_out() {
    let sandbox = tau_of(&SMALL_CALLS);
    sandbox.edit("tautrace.1.0.0.trc", |bytes| bytes.truncate(bytes.len() - 5));
    assert_eq!(sandbox.run_library("add trace --strict").status, 3);
    assert!(!sandbox.library_file().exists());
    sandbox.library("add trace");
    assert_eq!(sandbox.library("show 1")["warnings"], sandbox.json(&["info", "trace"])["warnings"]);
}

#[test]
fn trials_are_found_by_id_path_or_words() {
    let sandbox = Sandbox::with_series();
    sandbox.library("add runs/np2 -a heat -e weak -f compiler=GCC-14 --notes 'Hot Cache'");
    for reference in ["4", "heat/weak/np2", "weak/np2"] {
        assert_eq!(sandbox.library(&format!("show {reference}"))["id"], 4);
    }
    assert_eq!(sandbox.library("show np8")["id"], 3);
    sandbox.library_fails("show np2", 1, "could be `heat/strong/np2`, `heat/weak/np2`");
    sandbox.library_fails("scaling heat", 1, "could be `heat/strong`, `heat/weak`");
    sandbox.library_fails("show heat/weak", 1, "no trial `heat/weak`");
    let found = |options: &str| column(&sandbox.library(&format!("list {options}")), "id");
    assert_eq!(found("heat/strong"), json!([1, 2, 3]));
    assert_eq!(found("-s ranks=2"), json!([1, 4]));
    assert_eq!(found("-s 'compiler=gcc* np2'"), json!([4]));
    assert_eq!(found("-s '\"hot cache\"'"), json!([4]));
    assert_eq!(found("-s '\"cache hot\"'"), json!([]));
}

#[test]
fn renaming_moving_and_removing_are_whole_and_touch_no_trace() {
    let sandbox = Sandbox::with_series();
    sandbox.library("rename np2 base");
    sandbox.library_fails("rename np4 base", 1, "has a trial `base` already");
    sandbox.library("move np8 heat/large");
    sandbox.library_fails("rename heat/large strong", 1, "there is an experiment `strong` already");
    sandbox.library("rename heat wave");
    assert_eq!(sandbox.addresses(""), ["wave/large/np8", "wave/strong/base", "wave/strong/np4"]);

    sandbox.library("rename np8 np4");
    sandbox.library_fails("move wave/strong wave/large", 1, "has a trial `np4` already");
    sandbox.library_fails("remove 1 99", 1, "`99`");
    sandbox.library_fails("remove wave/strong", 2, "--recursive removes it with its 2 trials");
    assert_eq!(sandbox.addresses(""), ["wave/large/np4", "wave/strong/base", "wave/strong/np4"]);

    sandbox.library("remove 3");
    sandbox.library("rename wave/strong large");
    sandbox.library("remove -r wave");
    assert_eq!(column(&sandbox.library("add runs/np2 runs/np4 runs/np8"), "id"), json!([4, 5, 6]));
    let database = rusqlite::Connection::open(sandbox.library_file()).unwrap();
    let left = "SELECT (SELECT count(*) FROM application), (SELECT min(trial) FROM function), (SELECT min(trial) FROM profile)";
    assert_eq!(database.query_row(left, [], |row| <(i64, i64, i64)>::try_from(row)).unwrap(), (1, 4, 4));
}

#[test]
fn fields_change_one_by_one() {
    let sandbox = Sandbox::with_series();
    sandbox.library("set heat/strong -f compiler=gcc -f flags=-O2");
    sandbox.library("set 2 -f flags= -f 'mesh=a=b' --notes slow");
    sandbox.library_fails("set 2", 2, "say what to set");
    let trials = sandbox.library("list");
    assert_eq!(trials[0]["fields"], json!({"compiler": "gcc", "flags": "-O2"}));
    assert_eq!(trials[1]["fields"], json!({"compiler": "gcc", "mesh": "a=b"}));
    assert_eq!(column(&trials, "notes"), json!(["", "slow", ""]));
}

#[test]
fn text_stays_text() {
    let (sandbox, name) = (Sandbox::new(), "=1+1'); DROP TABLE trial; -- <b>&\u{1b}[2J");
    for (folder, end) in [("one", 1), ("two", 2)] {
        let script = format!("0 +{name}, 9 -{name}");
        let lanes: Vec<_> = (0..end).map(|rank| (rank, 0, script.as_str())).collect();
        crate::support::tau::write_threads(&sandbox.path(folder), ORIGIN_MICROS, &lanes, crate::support::tau::USUAL);
    }
    sandbox.library("add one two -a \"<a>'\" -e =e -f 'x=\u{1b}[1m' --notes '@note\u{7}'");
    assert_eq!(sandbox.library("show one")["functions"][0]["function"], name);
    for command in ["list", "show one", "scaling =e -o figure.svg"] {
        let out = sandbox.run_library(command).out;
        assert!(out.contains("<a>'") && !out.contains(['\u{1b}', '\u{7}']), "{out}");
    }
    for command in ["list", "show one --part functions", "scaling =e"] {
        let out = sandbox.run_library(&format!("{command} --csv")).out;
        let records: Vec<_> = csv::Reader::from_reader(out.as_bytes()).into_records().map(Result::unwrap).collect();
        assert!(!records.is_empty() && !records.iter().flatten().any(|cell| cell.starts_with(['=', '@'])), "{out}");
    }
    let svg = std::fs::read_to_string(sandbox.path("figure.svg")).unwrap();
    assert!(svg.contains("&lt;a&gt;") && !svg.contains("<a>") && !svg.contains("<b>") && !svg.contains('\u{1b}'));
}
