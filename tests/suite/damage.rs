//! Bad input gives what is readable and a warning, or a message that names file and cause.

use crate::program::*;
use crate::support::hpctoolkit::{thread, write_hpctraces, write_merged, write_v4};

fn v4_with(samples: &[(u64, u32)]) -> Sandbox {
    let sandbox = Sandbox::new();
    write_v4(&sandbox.trace(), &small_stacks(), &[thread(0, 0)], |_| samples.to_vec());
    sandbox
}

#[test]
fn each_kind_of_unusable_input_has_its_own_message() {
    let fails = |sandbox: &Sandbox, parts: &[&str]| sandbox.assert_fails(&["info", "trace"], 1, parts);
    let sandbox = Sandbox::new();
    fails(&sandbox, &["trace", "empty"]);
    sandbox.assert_fails(&["info", "nowhere"], 1, &["nowhere", "no such file"]);
    std::fs::write(sandbox.path("trace/notes.txt"), "").unwrap();
    fails(&sandbox, &["no trace was found", "meta.db", "experiment.xml", ".trc"]);
    std::fs::write(sandbox.path("trace/a.hpcrun"), "").unwrap();
    fails(&sandbox, &["hpcrun", "empty"]);

    let sandbox = tau_of(&SMALL_CALLS[..2]);
    sandbox.remove("events.0.edf");
    fails(&sandbox, &["events.0.edf", "missing"]);

    let sandbox = small_v4();
    sandbox.edit("meta.db", |bytes| bytes[14] = 5);
    fails(&sandbox, &["meta.db", "version 5.0 is not supported"]);
    sandbox.remove("meta.db");
    fails(&sandbox, &["meta.db is missing"]);

    let sandbox = small_legacy(write_merged);
    sandbox.edit("experiment.xml", |xml| *xml = String::from_utf8_lossy(xml).replace("\"2.2\"", "\"4.0\"").into());
    fails(&sandbox, &["experiment.xml", "pre-release"]);
    sandbox.remove("experiment.xml");
    fails(&sandbox, &["experiment.xml is missing"]);
}

#[test]
fn a_database_without_a_trace_opens_and_says_so() {
    let sandbox = small_v4();
    sandbox.remove("trace.db");
    sandbox.assert_fails(&["info", "trace", "--strict"], 0, &["no trace was recorded"]);
    assert_eq!(sandbox.json(&["info", "trace"])["lanes"], 0);
    sandbox.assert_fails(&["render", "trace", "-o", "a.png"], 1, &["no trace was recorded"]);
}

#[test]
fn a_cut_trace_db_keeps_its_whole_records() {
    let sandbox = small_v4();
    sandbox.edit("trace.db", |bytes| bytes.truncate(bytes.len() - 8 - 24 - 5));
    sandbox.assert_warns(&["trace.db", "cut short"]);
    sandbox.assert_warns(&["trace.db", "lanes are incomplete or missing (2 in all)"]);
    assert_eq!(sandbox.json(&["info", "trace"])["segments"], 6);
}

#[test]
fn without_profile_db_lanes_are_numbered() {
    let sandbox = small_v4();
    sandbox.remove("profile.db");
    sandbox.assert_warns(&["profile.db", "missing"]);
    assert_eq!(sandbox.profile("trace"), SMALL_PROFILE);
}

#[test]
fn unknown_contexts_are_shown_and_counted() {
    // The last would be context 1 if its top bits were taken for flags.
    let sandbox = v4_with(&[(ORIGIN, 5000), (ORIGIN + 7, 1), (ORIGIN + 10, 1 << 31 | 1), (ORIGIN + 12, 0)]);
    sandbox.assert_warns(&["trace.db", "unknown (2 in all)"]);
    assert_eq!(sandbox.profile("trace")[..2], ["9 9 2 system <unknown context>", "3 3 1 user solve"]);
}

#[test]
fn unsorted_and_blank_samples_are_repaired() {
    let sandbox = v4_with(&[(ORIGIN + 10, 3), (ORIGIN, 1), (ORIGIN + 14, 0), (0, 0), (0, 0)]);
    sandbox.assert_warns(&["trace.db", "out of order"]);
    sandbox.assert_warns(&["trace.db", "no valid time", "(2 in all)"]);
    assert_eq!(sandbox.profile("trace")[..2], ["10 10 1 user solve", "4 4 1 user f<a&b>"]);
    assert_eq!(sandbox.json(&["info", "trace"])["start_ns"], ORIGIN);
}

#[test]
fn one_bad_rank_file_costs_only_that_lane() {
    let sandbox = small_legacy(write_hpctraces);
    sandbox.edit("my-app-000000-001-a8c01a67-4711-0.hpctrace", Vec::clear);
    sandbox.assert_warns(&["000000-001", "empty"]);
    assert_eq!(sandbox.labels(&["--lanes", "segments>0"]), ["Rank 0 Thread 0", "Rank 1 Thread 0"]);
    assert_eq!(sandbox.json(&["lanes", "trace"])[1]["cut_ns"], 0);

    let sandbox = tau_of(&SMALL_CALLS);
    sandbox.remove("events.0.edf");
    sandbox.assert_warns(&["events.0.edf", "missing"]);
    assert_eq!(sandbox.labels(&["--lanes", "segments>0"]), ["Rank 1 Thread 0"]);

    let sandbox = tau_of(&SMALL_CALLS);
    sandbox.remove("tautrace.1.0.0.trc");
    sandbox.assert_warns(&["tautrace.1.0.0.trc", "missing"]);

    let sandbox = small_legacy(|folder, lanes| write_hpctraces(folder, &lanes[2..]));
    sandbox.assert_warns(&["no trace file", "rank 0", "(1 in all)"]);
}

#[test]
fn a_cut_tau_file_closes_its_frames_at_its_last_record() {
    let sandbox = tau_of(&[(0, 0, "0 +main, 2 +f, 5 +g, 9 -g, 9 -f, 9 -main")]);
    sandbox.edit("tautrace.0.0.0.trc", |bytes| bytes.truncate(4 * 24 + 13));
    sandbox.assert_warns(&["tautrace.0.0.0.trc", "middle of a record"]);
    sandbox.assert_warns(&["tautrace.0.0.0.trc", "open calls", "(3 in all)"]);
    assert_eq!(sandbox.profile("trace"), ["3000 3000 1 user f", "2000 5000 1 user main", "0 0 1 user g"]);
}

#[test]
fn calls_that_do_not_nest_are_mended_and_counted() {
    let sandbox = tau_of(&[(0, 0, "0 +main, 1 -stray, 2 +f, 3 +g, 6 -f, 5 +h, 8 -h, 10 -main")]);
    sandbox.assert_warns(&["never entered", "(1 in all)"]);
    sandbox.assert_warns(&["never left", "(1 in all)"]);
    sandbox.assert_warns(&["back in time", "(1 in all)"]);
    assert_eq!(
        sandbox.profile("trace"),
        ["4000 10000 1 user main", "3000 3000 1 user g", "2000 2000 1 user h", "1000 4000 1 user f"]
    );
}

#[test]
fn a_tail_of_zeros_does_not_move_the_start() {
    let sandbox = tau_of(&SMALL_CALLS);
    sandbox.edit("tautrace.1.0.0.trc", |bytes| bytes.extend([0; 48]));
    sandbox.assert_warns(&["tautrace.1.0.0.trc", "blank", "(2 in all)"]);
    assert_eq!(sandbox.json(&["info", "trace"])["start_ns"], ORIGIN_MICROS * 1000);
}

#[test]
fn a_lost_block_that_tears_records_does_not_stretch_the_axis() {
    let samples: Vec<(u64, u32)> = (0..40).map(|index| (ORIGIN + index, 1)).collect();
    let script: Vec<String> = (0..20).map(|index| format!("{index} +f, {index} -f")).collect();
    for first in (96..132).step_by(4) {
        let (v4, legacy, tau) = (v4_with(&samples), small_legacy(|_, _| {}), tau_of(&[(0, 0, &script.join(", "))]));
        write_merged(&legacy.trace(), &[(0, 0, samples.clone())]);
        for (sandbox, file, first) in
            [(v4, "trace.db", first), (legacy, "experiment.mt", first), (tau, "tautrace.0.0.0.trc", first / 8 * 8)]
        {
            sandbox.edit(file, |bytes| bytes[first..first + 64].fill(0));
            let info = sandbox.json(&["info", "trace"]);
            assert!(
                info["end_ns"].as_u64().unwrap() - info["start_ns"].as_u64().unwrap() <= 19_000,
                "{file} at {first}"
            );
            sandbox.assert_warns(&[file, "left out"]);
        }
    }
}

#[test]
fn a_tau_thread_that_is_cut_between_calls_or_missing_is_reported() {
    let sandbox = Sandbox::with_sample();
    sandbox.edit("tautrace.2.0.1.trc", |bytes| bytes.truncate(48));
    sandbox.remove("tautrace.3.0.0.trc");
    sandbox.assert_warns(&["tautrace.2.0.1.trc", "closing record"]);
    sandbox.assert_warns(&["tautrace.3.0.0.trc", "missing"]);
}

#[test]
fn files_of_another_trace_are_not_taken_for_this_ones() {
    let sandbox = Sandbox::new();
    crate::support::tau::write_merged(
        &sandbox.trace(),
        "run.2025.03.14",
        ORIGIN_MICROS,
        &SMALL_CALLS,
        crate::support::tau::USUAL,
    );
    assert_eq!(sandbox.profile("trace"), SMALL_CALLS_PROFILE);
    std::fs::copy(sandbox.path("trace/run.2025.03.14.trc"), sandbox.path("trace/other.trc")).unwrap();
    sandbox.assert_fails(&["info", "trace/other.trc"], 1, &["other.edf", "missing"]);
    std::fs::write(sandbox.path("trace/other.tar.xz"), b"\xfd7zXZ\0").unwrap();
    sandbox.assert_fails(&["info", "trace/other.tar.xz"], 1, &["other.tar.xz", "unpack it"]);
}

#[test]
fn an_unfinished_merge_gives_way_to_its_inputs() {
    let sandbox = small_legacy(write_hpctraces);
    write_merged(&sandbox.trace(), &small_lanes());
    sandbox.edit("experiment.mt", |bytes| bytes.truncate(100));
    assert_eq!(sandbox.profile("trace"), SMALL_PROFILE);
}

#[test]
fn a_profile_whose_metric_has_a_broken_name_is_read_without_it() {
    let (sandbox, metadata) = (Sandbox::new(), "<metadata><attribute><name>Metric Name</attribute></metadata>");
    let text = format!("1 templated_functions\n# {metadata}\n\"f\" 1 0 7 7 0 GROUP=\"a\"\n0 aggregates\n");
    std::fs::write(sandbox.path("trace/profile.0.0.0"), text).unwrap();
    assert_eq!(sandbox.profile("trace"), ["7000 7000 1 a f"]);
}

#[test]
fn an_empty_pcf_is_reported_like_a_missing_one() {
    let sandbox = Sandbox::new();
    crate::support::paraver::write(&sandbox.trace(), crate::same_run::SMALL_RUN);
    sandbox.edit(sandbox.files().iter().find(|name| name.ends_with(".pcf")).unwrap(), Vec::clear);
    sandbox.assert_warns(&[".pcf", "empty", "numbers for names"]);
}
