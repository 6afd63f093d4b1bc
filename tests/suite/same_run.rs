//! One run, written in every format that records calls, against plain loops over its events.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::prelude::*;
use traceloom::query::summarise_counters;
use traceloom::trace::*;

use crate::program::Sandbox;
use crate::support::run::{COUNTER, FUNCTIONS, Run, Step};
use crate::support::{otf, otf2, paje};

pub const SMALL_RUN: Run = Run { ranks: 3, threads: 2, steps: 4, seed: 7 };
pub const FORMS: usize = 8;

pub fn write_form(folder: &Path, run: Run, form: usize) {
    match form {
        0 => paje::write(folder, run),
        1 => paje::write_vite(folder, run),
        2 => otf::write(folder, run, otf::Form { streams: 20, is_long: false, is_compressed: false }),
        3 => otf::write(folder, run, otf::Form { streams: 1, is_long: true, is_compressed: false }),
        4 => otf::write(folder, run, otf::Form { streams: 2, is_long: false, is_compressed: true }),
        5 => otf2::write(folder, run, otf2::USUAL),
        6 => otf2::write(folder, run, otf2::Form { chunk_bytes: 700, is_big_endian: true }),
        // Blocks of time come last to first. Records of equal time stay in order, as their meaning depends on that.
        _ => {
            let mut events: Vec<_> = run.events().collect();
            events.sort_by_key(|event| (event.nanos / 900_000 % 2, std::cmp::Reverse(event.nanos / 40_000)));
            paje::write_events(folder, run, events.into_iter());
        }
    }
}

pub fn sandbox_of(run: Run, form: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    write_form(&sandbox.trace(), run, form);
    sandbox
}

fn assert_holds(run: Run, trace: &Trace) {
    assert_eq!((&trace.warnings[..], trace.span), (&[][..], TimeRange::new(Time(0), Time(run.end()))));
    let places: Vec<_> =
        trace.lanes.iter().map(|(_, lane)| (lane.place.rank.unwrap(), lane.place.unit.thread().unwrap())).collect();
    assert_eq!(places, run.lanes().collect::<Vec<_>>());

    let (mut stacks, mut lanes) = (vec![Vec::new(); places.len()], vec![Vec::new(); places.len()]);
    let (mut messages, mut counts) = (BTreeMap::<u64, [(u32, u64); 2]>::new(), Vec::new());
    let mut sizes = BTreeMap::new();
    for event in run.events() {
        let lane = run.lane_of(&event);
        match event.step {
            Step::Enter(function) => stacks[lane].push(FUNCTIONS[function]),
            Step::Leave(_) => drop(stacks[lane].pop()),
            Step::Send { serial, bytes, .. } => {
                messages.entry(serial).or_default()[0] = (event.rank, event.nanos);
                sizes.insert(serial, bytes);
            }
            Step::Receive { serial, .. } => messages.entry(serial).or_default()[1] = (event.rank, event.nanos),
            Step::Count(value) => counts.push(value as f64),
        }
        if matches!(event.step, Step::Enter(_) | Step::Leave(_)) {
            lanes[lane].push((event.nanos, stacks[lane].clone()));
        }
    }
    for ((id, _), expected) in trace.lanes.iter().zip(lanes) {
        let stack = |(context, time): (ContextId, TimeRange)| (time.start.0, crate::model::stack_of(trace, context));
        assert!(trace.steps(id).intervals().map(stack).eq(expected), "{id:?}");
    }

    let ranks: Vec<Option<u32>> = trace.lanes.sites().map(|(_, site)| site.place.rank).collect();
    let mut found = Vec::new();
    for (sender, events) in &trace.events.sites {
        assert!(events.messages.is_sorted_by_key(Record::time));
        for &Message { sent, received, receiver, envelope } in events.messages.iter() {
            found.push((
                [(ranks[sender.index()].unwrap(), sent.0), (ranks[receiver.index()].unwrap(), received.0)],
                envelope.size().unwrap(),
            ));
        }
    }
    let mut expected: Vec<_> = messages.into_values().zip(sizes.into_values()).collect();
    expected.sort_unstable();
    found.sort_unstable();
    assert_eq!(found, expected);

    let sites: Vec<SiteId> = trace.lanes.sites().map(|(id, _)| id).collect();
    let [summary] = &summarise_counters(trace, &sites, trace.span, &Progress::default()).unwrap()[..] else { panic!() };
    let mean = counts.iter().sum::<f64>() / counts.len() as f64;
    let deviation = (counts.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / counts.len() as f64).sqrt();
    counts.sort_by(f64::total_cmp);
    assert_eq!(
        (&*summary.name, summary.count, summary.min, summary.max),
        (COUNTER, counts.len() as u64, counts[0], counts[counts.len() - 1])
    );
    assert!((summary.mean - mean).abs() < 0.1 && (summary.stddev - deviation).abs() < 0.1, "{summary:?}");
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn every_format_gives_the_run_back(form in 0..FORMS, ranks in 1u32..6, threads in 1u32..4, steps in 1u64..6, seed: u64) {
        let run = Run { ranks, threads, steps, seed };
        assert_holds(run, &sandbox_of(run, form).load());
    }
}

#[test]
fn so_do_files_of_many_parts_and_their_indexes() {
    let run = Run { ranks: 9, threads: 8, steps: 60, seed: 1 };
    for form in 0..FORMS {
        let sandbox = sandbox_of(run, form);
        (0..2).for_each(|_| assert_holds(run, &sandbox.load()));
    }
}

#[test]
fn any_file_of_a_trace_opens_it_and_so_does_an_archive() {
    let expected = sandbox_of(SMALL_RUN, 0).profile("trace/run.trace");
    for (form, paths) in [
        (1, &["trace", "trace/run_root.ept", "trace/run_proc1.ept"][..]),
        (4, &["trace", "trace/run.otf", "trace/run.2.events.z"]),
        (5, &["trace", "trace/traces.otf2", "trace/traces.def", "trace/traces", "trace/traces/1.evt"]),
    ] {
        let sandbox = sandbox_of(SMALL_RUN, form);
        let mut archive = tar::Builder::new(Vec::new());
        archive.append_dir_all("./run", sandbox.trace()).unwrap();
        std::fs::write(sandbox.path("run.tar"), archive.into_inner().unwrap()).unwrap();
        for path in paths.iter().chain(&["run.tar"]) {
            assert_eq!(sandbox.profile(path), expected, "{path}");
        }
        assert_eq!(sandbox.labels(&["--lanes", "rank=2 thread=1"]), ["Rank 2 Thread 1"]);
    }
}

#[test]
fn a_lost_or_cut_rank_file_is_named_and_its_lanes_are_marked() {
    for (form, file, lanes) in [(1, "run_proc1.ept", 2), (2, "run.3.events", 1), (5, "traces/1.evt", 1)] {
        let sandbox = sandbox_of(SMALL_RUN, form);
        let cuts = || {
            let lanes = sandbox.json(&["lanes", "trace"]).as_array().unwrap().clone();
            assert_eq!(lanes.len(), 6);
            let cut =
                |lane: &serde_json::Value| Some((lane["rank"].as_u64().unwrap(), lane["cut_ns"].as_u64()? / 1_000_000));
            lanes.iter().filter_map(cut).collect::<Vec<_>>()
        };
        assert_eq!(cuts(), []);
        sandbox.edit(file, |bytes| bytes.truncate(bytes.len() * 5 / 8 + 3));
        sandbox.assert_warns(&[file.trim_start_matches("traces/"), "cut"]);
        sandbox.assert_warns(&["no matching receive", "in all"]);
        assert_eq!(cuts(), vec![(1, 2); lanes], "{file}");
        sandbox.remove(file);
        sandbox.assert_warns(&[file.trim_start_matches("traces/"), "missing"]);
        assert_eq!(cuts(), vec![(1, 0); lanes], "{file}");
    }
}

#[test]
fn nothing_after_a_lost_block_of_text_is_believed() {
    for (form, file) in [(0, "run.trace"), (2, "run.3.events"), (4, "run.1.events.z")] {
        let sandbox = sandbox_of(SMALL_RUN, form);
        sandbox.edit(file, |bytes| {
            let middle = bytes.len() / 2;
            bytes[middle..middle + 64].fill(0);
        });
        sandbox.assert_warns(&[file, "before"]);
        let trace = sandbox.load();
        let cuts: Vec<Time> = trace.lanes.iter().filter_map(|(_, lane)| lane.cut).collect();
        assert!(trace.lanes.count() == 6 && trace.span.end.0 <= SMALL_RUN.end(), "{file}");
        assert!(!cuts.is_empty() && cuts.iter().all(|cut| cut.0 < 3_000_000), "{file}: {cuts:?}");
    }
}

#[test]
fn text_as_users_save_it_reads_the_same() {
    let changes: [fn(String) -> String; 5] = [
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| format!("\u{feff}{text}"),
        |text| format!("\n{}", text.replace('\n', " \t\n\n")),
        |text| text.trim_end().to_owned(),
    ];
    for (form, change) in [0, 3].into_iter().flat_map(|form| changes.map(|change| (form, change))) {
        let sandbox = sandbox_of(SMALL_RUN, form);
        for name in sandbox.files() {
            sandbox.edit(&name, |bytes| *bytes = change(String::from_utf8(bytes.clone()).unwrap()).into_bytes());
        }
        assert_holds(SMALL_RUN, &sandbox.load());
    }
}

#[test]
fn an_unknown_file_or_several_traces_get_a_message() {
    let sandbox = sandbox_of(SMALL_RUN, 0);
    std::fs::write(sandbox.path("trace/notes.txt"), "hello\n").unwrap();
    sandbox.assert_fails(&["info", "trace/notes.txt"], 1, &["notes.txt", "Paje", "ViTE", "OTF2", "TAU", "HPCToolkit"]);
    write_form(&sandbox.trace(), SMALL_RUN, 2);
    sandbox.assert_fails(&["info", "trace"], 1, &["2 traces", "run.otf", "run.trace"]);
    assert_eq!(sandbox.json(&["info", "trace/run.otf"])["format"], "otf");
}
