//! What is particular to OTF and to OTF2.

use serde_json::json;
use traceloom::trace::{Collective, Pattern, Time};

use crate::program::Sandbox;
use crate::same_run::{SMALL_RUN, sandbox_of};
use crate::support::otf2::Value::*;
use crate::support::otf2::{Definitions, UNDEFINED, USUAL};

fn otf_of(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, lines) in files {
        std::fs::write(sandbox.trace().join(name), lines.replace('|', "\n") + "\n").unwrap();
    }
    sandbox
}

#[test]
fn otf_has_definitions_in_any_stream_and_counts_microseconds_unless_told() {
    let sandbox = otf_of(&[
        ("a.b.otf", "1:1,2|10:3"),
        (
            "a.b.1.def",
            r#"DP1NM"Program"|DP2NM"Thread0"PT1|DP3NM"Thread1"PT1|DF0G5NM"think"|DFG5NM"Mind"|DCNT1G0NM"heat"P125U"K"|DCO1NM"x"Y2"#,
        ),
        ("a.b.10.def", r#"DF0G5NM"eat"|DFG5NM"Table""#),
        ("a.b.1.events", r#"5|*2|K1Y3V7|E0X1|CNT1V4004000000000000|6|COPB1H9C1RT3S8R0|#"note"|7|COPE9|FOP1|L"#),
        ("a.b.10.events", "5|*3|L|E0|9|L0"),
        ("a.b.0.marker", r#"MD1NM"mark"Y0|MS1T6P3V"here"|MS1T6P0V"""#),
    ]);
    assert_eq!(sandbox.profile("trace"), ["4000 4000 1 Table eat", "2000 2000 1 Mind think"]);
    assert_eq!(sandbox.labels(&["--empty-lanes"]), ["Thread 0", "Thread 1"]);
    let counter = &sandbox.json(&["counters", "trace"])[0];
    assert_eq!((&counter["name"], &counter["max"], &counter["unit"]), (&json!("heat"), &json!(2.5), &json!("K")));
    assert_eq!(sandbox.json(&["info", "trace"])["instants"], 3);
    let trace = sandbox.load();
    let collectives: Vec<Collective> = trace.events.sites.values().flat_map(|site| site.collectives.to_vec()).collect();
    let [Collective { begin, end, pattern, root, .. }] = collectives[..] else { panic!("{collectives:?}") };
    assert_eq!((begin, end, pattern), (Time(6000), Time(7000), Pattern::ONE_TO_ALL));
    assert_eq!(trace.lanes.sites().nth(root.index()).unwrap().1.own_name(), Some("Thread1"));
    sandbox.assert_warns(&["a.b.10.events", "never entered"]);
    sandbox.remove("a.b.1.def");
    sandbox.remove("a.b.10.def");
    sandbox.assert_fails(&["info", "trace"], 1, &["a.b.0.def", "missing"]);
}

/// Two ranks on locations 7 and 3, in that order, and a clock of nanoseconds.
fn two_ranks() -> Definitions {
    let mut definitions = Definitions::new(USUAL, 1_000_000_000);
    for (process, location) in [(0, 3), (1, 7)] {
        definitions.location_group(process, None);
        definitions.location(location, "Master thread", 1, process);
    }
    definitions.group(0, 4, &[7, 3]);
    definitions.region(0, "main", 1, 2);
    definitions
}

#[test]
fn otf2_gives_ranks_streams_groups_and_scaled_metrics() {
    let (sandbox, mut definitions) = (Sandbox::new(), two_ranks());
    definitions.location_group(2, Some(0));
    definitions.location(9, "HIP[0:0]", 2, 2);
    definitions.location(10, "power", 3, 0);
    let regions =
        [("for", 3, 3), ("barrier", 16, 3), ("kernel", 40, 23), ("MPI_File_write", 27, 4), ("MPI_Send", 1, 1)];
    for (id, (name, role, paradigm)) in (1..).zip(regions) {
        definitions.region(id, name, role, paradigm);
    }
    definitions.metric(0, "power", "W", -3);
    definitions.file.define(21, &[Number(5), Number(0), Number(10), Byte(1), Number(0)]);
    definitions.save(&sandbox.trace(), "tests");
    for (location, regions) in [(3, &[1, 2][..]), (7, &[4, 5]), (9, &[3])] {
        let mut file = USUAL.file();
        for &region in regions {
            file.event(10 * region, 12, &[Number(region)]).event(11 * region, 13, &[Number(region)]);
        }
        file.save(&sandbox.path(&format!("trace/traces/{location}.evt")));
    }
    USUAL
        .file()
        .event(2, 31, &[Number(5), Byte(1), Byte(8), Number(-1500i64 as u64)])
        .save(&sandbox.path("trace/traces/10.evt"));

    assert_eq!(sandbox.labels(&["--empty-lanes"]), ["Rank 0", "Rank 1", "Rank 1 GPU 0 Stream 0"]);
    assert_eq!(sandbox.json(&["lanes", "trace"])[0]["ids"], json!({"location": 7}));
    assert_eq!(sandbox.labels(&["--lanes", "name=HIP*"]), ["Rank 1 GPU 0 Stream 0"]);
    let profile = [
        "5 5 1 MPI MPI_Send",
        "4 4 1 I/O MPI_File_write",
        "3 3 1 GPU kernel",
        "2 2 1 OpenMP barrier",
        "1 1 1 OpenMP work for",
    ];
    assert_eq!(sandbox.profile("trace"), profile);
    assert_eq!(sandbox.json(&["counters", "trace", "--lanes", "rank=1"])[0]["min"], -1.5);
    assert_eq!(sandbox.json(&["info", "trace"])["start_ns"], 2);
}

#[test]
fn otf2_matches_across_kinds_of_communicator_and_probes() {
    let (sandbox, mut definitions) = (Sandbox::new(), two_ranks());
    for (id, kind, members) in [(1, 5, &[0][..]), (2, 5, &[1]), (3, 6, &[]), (4, 5, &[0, 1])] {
        definitions.group(id, kind, members);
    }
    definitions.file.define(43, &[Number(0), Number(0), Number(1), Number(2), Number(UNDEFINED), Number(0)]);
    definitions.communicator(1, 3);
    definitions.communicator(2, 4);
    definitions.save(&sandbox.trace(), "tests");
    let envelope = |peer, communicator, last| [Number(peer), Number(communicator), Number(4), Number(last)];
    let (mut first, mut second) = (USUAL.file(), USUAL.file());
    first.event(1, 14, &envelope(0, 0, 100)).event(2, 14, &envelope(0, 1, 200)).event(3, 18, &envelope(0, 1, 200));
    first.event(4, 14, &envelope(1, 2, 300)).save(&sandbox.path("trace/traces/7.evt"));
    second.event(5, 18, &envelope(0, 0, 100)).event(6, 89, &envelope(0, 2, 77)).event(7, 91, &[Number(77), Number(8)]);
    second.event(8, 92, &[Number(8), Number(300)]).save(&sandbox.path("trace/traces/3.evt"));
    let trace = sandbox.load();
    let messages = trace.events.sites.values().flat_map(|site| site.messages.to_vec());
    let messages: Vec<_> = messages.map(|message| ({ message.received }.0, message.envelope.bytes)).collect();
    assert_eq!((messages, trace.warnings), (vec![(5, 100), (3, 200), (8, 300)], vec![]));
}

#[test]
fn otf2_tells_samples_from_calls_in_calling_contexts_and_corrects_a_drifting_clock() {
    let (sandbox, mut definitions) = (Sandbox::new(), two_ranks());
    definitions.region(1, "solve", 1, 21);
    definitions.file.define(34, &[Number(5), Number(1), Number(UNDEFINED), Number(9)]);
    definitions.file.define(34, &[Number(9), Number(0), Number(UNDEFINED), Number(UNDEFINED)]);
    definitions.save(&sandbox.trace(), "tests");
    let (mut own, mut events) = (USUAL.file(), USUAL.file());
    for (ticks, offset) in [(100, 0), (200, 100), (300, 100)] {
        own.define(6, &[Fixed(ticks), Number(offset), Fixed(0)]);
    }
    own.save(&sandbox.path("trace/traces/7.def"));
    events.event(90, 66, &[Number(9), Number(0)]);
    for ticks in [150, 250] {
        events.event(ticks, 68, &[Number(5), Number(0), Number(0)]);
    }
    events.event(400, 67, &[Number(9)]).save(&sandbox.path("trace/traces/7.evt"));
    USUAL.file().save(&sandbox.path("trace/traces/3.evt"));
    let row = |row: &serde_json::Value| {
        json!(["function", "exclusive_ns", "inclusive_ns", "calls", "samples"].map(|key| &row[key]))
    };
    let rows = Vec::from_iter(sandbox.json(&["profile", "trace"]).as_array().unwrap().iter().map(row));
    assert_eq!(rows, [json!(["solve", 300, 300, 0, 2]), json!(["main", 120, 420, 1, 0])]);
}

#[test]
fn otf2_never_shows_a_lane_under_wrong_names_or_past_a_lost_block() {
    let sandbox = sandbox_of(SMALL_RUN, 6);
    sandbox.remove("traces/1.def");
    sandbox.edit("traces/2.evt", |bytes| bytes[900..1400].fill(0));
    sandbox.assert_warns(&["1.def", "missing"]);
    sandbox.assert_warns(&["2.evt", "damaged"]);
    let lanes = sandbox.json(&["lanes", "trace", "--lanes", "thread=0"]);
    assert_eq!((&lanes[1]["segments"], lanes[2]["cut_ns"].as_u64().unwrap() < 2_000_000), (&json!(0), true));
    sandbox.edit("traces.otf2", |bytes| bytes[28] = 2);
    sandbox.assert_fails(&["info", "trace"], 1, &["traces.otf2", "SIONlib"]);
    sandbox.remove("traces.otf2");
    sandbox.assert_fails(&["info", "trace"], 1, &["anchor file", "killed"]);
}
