//! Every form in which a trace may be stored gives the values that were put in.

use std::io::Write;

use serde_json::json;

use crate::program::*;
use crate::support::hpctoolkit::{Stacks, Who, thread, write_hpctraces, write_merged, write_v4};
use crate::support::tau::{self, Layout};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_three_forms_of_an_hpctoolkit_database_agree() {
    for sandbox in [small_v4(), small_legacy(write_hpctraces), small_legacy(write_merged)] {
        assert_eq!(sandbox.profile("trace"), SMALL_PROFILE);
        assert_eq!(sandbox.labels(&[]), ["Rank 0 Thread 0", "Rank 0 Thread 1", "Rank 1 Thread 0"]);
        let info = sandbox.json(&["info", "trace", "--strict"]);
        assert_eq!([&info["start_ns"], &info["end_ns"], &info["segments"]], [ORIGIN, ORIGIN + 300, 9]);
        assert_eq!(info["hybrid"], true);
        let stacks = sandbox.json(&["stack", "trace", "--at", "100ns"]);
        assert_eq!(
            stacks[0]["stack"],
            json!(["<program root>", "main", "solve", "PMPI_Wait [libmpi.so]", "poll [libc.so]"])
        );
        assert_eq!(stacks[1]["stack"], json!([]));
    }
}

#[test]
fn the_last_sample_of_a_lane_matches_only_its_own_time() {
    let sandbox = small_v4();
    assert_eq!(
        sandbox.json(&["stack", "trace", "--at", "207ns"])[0]["stack"],
        json!(["<program root>", "main", "solve"])
    );
    assert_eq!(sandbox.json(&["stack", "trace", "--at", "208ns"])[0]["stack"], json!([]));
}

#[test]
fn lanes_are_sorted_with_streams_after_threads_and_empty_ones_hidden() {
    let sandbox = Sandbox::new();
    let lanes = [Who::Stream { rank: 1, context: 2, stream: 14 }, thread(1, 0), thread(0, 1), thread(0, 0)];
    let samples = |lane| if lane == 2 { vec![(ORIGIN, 0)] } else { vec![(ORIGIN, 1), (ORIGIN + 5, 0)] };
    write_v4(&sandbox.trace(), &Stacks::new(&["main > [I] inlined"]), &lanes, samples);
    assert_eq!(sandbox.labels(&[]), ["Rank 0", "Rank 1", "Rank 1 GPU 2 Stream 14"]);
    assert_eq!(sandbox.labels(&["--empty-lanes", "--lanes", "rank=0"]), ["Rank 0", "Rank 0 Thread 1"]);
    let gpu = &sandbox.json(&["lanes", "trace", "--lanes", "kind=gpu"])[0];
    assert_eq!((&gpu["kind"], &gpu["ids"]), (&json!("gpu"), &json!({"gpu_context": 2, "gpu_stream": 14})));
    assert_eq!(sandbox.profile("trace")[0], "15 15 3 user [I] inlined");
}

#[test]
fn a_legacy_database_without_a_unit_is_in_microseconds() {
    let sandbox = small_legacy(write_hpctraces);
    sandbox.edit("experiment.xml", |xml| *xml = String::from_utf8_lossy(xml).replace(" u=\"1000000000\"", "").into());
    write_hpctraces(&sandbox.trace(), &[(0, 0, vec![(ORIGIN_MICROS, 1), (ORIGIN_MICROS + 690_000, 0)])]);
    assert_eq!(sandbox.profile("trace")[0], "690000000 690000000 1 user solve");
}

#[test]
fn every_tau_layout_agrees_per_thread_and_merged() {
    for (is_wide, is_big_endian) in [(false, false), (false, true), (true, false), (true, true)] {
        let (sandbox, layout) = (Sandbox::new(), Layout { is_wide, is_big_endian });
        tau::write_threads(&sandbox.trace(), ORIGIN_MICROS, &SMALL_CALLS, layout);
        tau::write_merged(&sandbox.path("merged"), "any name", ORIGIN_MICROS, &SMALL_CALLS, layout);
        for path in ["trace", "trace/events.1.edf", "trace/tautrace.0.0.1.trc", "merged", "merged/any name.edf"] {
            assert_eq!(sandbox.profile(path), SMALL_CALLS_PROFILE, "{path} in {layout:?}");
        }
    }
}

#[test]
fn of_both_tau_forms_in_one_folder_only_one_is_loaded() {
    let sandbox = tau_of(&SMALL_CALLS);
    tau::write_merged(&sandbox.trace(), "tau", ORIGIN_MICROS, &SMALL_CALLS[..1], tau::USUAL);
    assert_eq!(sandbox.profile("trace"), SMALL_CALLS_PROFILE);
    assert_eq!(sandbox.json(&["info", "trace/tau.trc"])["lanes"], 1);
}

#[test]
fn the_sample_has_the_values_of_taus_own_reader() {
    let sandbox = Sandbox::with_sample();
    let info = sandbox.json(&["info", "trace/solver.c", "--strict"]);
    assert_eq!([&info["lanes"], &info["start_ns"], &info["end_ns"]], [64, 1798872062570868000u64, 1798872071981241000]);
    assert_eq!(info["metadata"]["Hostname"], "vm");
    assert_eq!(sandbox.profile("trace")[1], "167308098000 167308098000 7680 SOLVER relax_rows");
}

#[test]
fn text_files_may_be_saved_in_other_ways() {
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\n{}", text.replace('\n', "  \n\n  ")).into(),
        |text| gzip(text.as_bytes()),
    ];
    for save in ways {
        let (tau, legacy) = (tau_of(&SMALL_CALLS), small_legacy(write_merged));
        tau.edit("events.0.edf", |bytes| *bytes = save(&String::from_utf8_lossy(bytes)));
        legacy.edit("experiment.xml", |bytes| *bytes = save(&String::from_utf8_lossy(bytes)));
        assert_eq!(tau.profile("trace"), SMALL_CALLS_PROFILE);
        assert_eq!(legacy.profile("trace"), SMALL_PROFILE);
    }
}

#[test]
fn files_may_be_gzipped_in_capitals_or_in_an_archive() {
    for (sandbox, profile) in [(small_v4(), &SMALL_PROFILE[..]), (tau_of(&SMALL_CALLS), &SMALL_CALLS_PROFILE[..])] {
        let mut archive = tar::Builder::new(Vec::new());
        archive.append_dir_all("runs/first", sandbox.trace()).unwrap();
        std::fs::write(sandbox.path("run.tgz"), gzip(&archive.into_inner().unwrap())).unwrap();
        assert_eq!(sandbox.profile("run.tgz"), profile);

        for entry in sandbox.trace().read_dir().unwrap().collect::<Vec<_>>() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            sandbox.edit(&name, |bytes| *bytes = gzip(bytes));
            std::fs::rename(sandbox.trace().join(&name), sandbox.trace().join(name.to_uppercase() + ".gz")).unwrap();
        }
        assert_eq!(sandbox.profile("trace"), profile);
    }
}

#[test]
fn a_file_in_a_databases_subfolder_opens_the_database() {
    let sandbox = small_v4();
    std::fs::create_dir_all(sandbox.path("trace/src/home")).unwrap();
    std::fs::write(sandbox.path("trace/src/home/main.c"), "").unwrap();
    assert_eq!(sandbox.profile("trace/src/home/main.c"), SMALL_PROFILE);
}
