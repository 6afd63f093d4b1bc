//! What each format makes of odd names, layers, levels and other things that it cannot quite hold.

use traceloom::formats::export::Target;
use traceloom::trace::*;

use super::{Exported, TRACES, whole_profile};
use crate::model::*;
use crate::program::Sandbox;
use crate::support::paje::{LAYOUTS, header};

const ODD_NAMES: [&str; 11] =
    ["say \"hi\"", "say 'hi'", "a  b", "a b", "a\nb", "", "=1+1", "'=1+1", "f1", "# \\ é, ü", "EZTrace Flush"];

fn odd_calls() -> Trace {
    let mut time = 0;
    let call = |(index, &name): (u64, &&'static str)| {
        time += 1000 * index;
        [(time - 1000 * index, vec![name]), (time, vec![])]
    };
    called(&[(1..).zip(&ODD_NAMES).flat_map(call).collect()])
}

#[test]
fn names_that_must_change_stay_distinct_and_are_reported() {
    let trace = odd_calls();
    let rows = |trace: &Trace| std::collections::BTreeSet::from_iter(whole_profile(trace).into_values());
    for (target, changed) in TRACES.into_iter().zip([3, 3, 3, 3, 0]) {
        let exported = Exported::whole(&trace, target);
        let again = exported.open();
        assert_eq!(rows(&again), rows(&trace), "{target:?}");
        let names = whole_profile(&again);
        // JSON holds an empty name, but opening it gives one.
        let missing = ODD_NAMES.iter().filter(|name| !names.contains_key(**name)).count();
        assert_eq!(missing, changed.max(1), "{names:?}");
        exported.assert_lost(&["kept distinct (3 in all, the first `` to `<unnamed>`)"][..changed.min(1)]);
    }
}

#[test]
fn text_stays_text_in_csv_and_json() {
    let (trace, mut expected) = (odd_calls(), ODD_NAMES);
    let json: serde_json::Value = serde_json::from_str(&Exported::whole(&trace, Target::Chrome).text()).unwrap();
    let begins = json["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "B");
    assert!(begins.map(|event| event["name"].as_str().unwrap()).eq(expected));

    let text = Exported::whole(&trace, Target::Csv).text();
    expected[6] = "'=1+1~2";
    assert!(csv::Reader::from_reader(text.as_bytes()).records().map(|row| row.unwrap()[4].to_owned()).eq(expected));
}

/// Two layers, a named GPU, a host with only a level, an instant, and links of which one overtakes the other.
fn mixed() -> Sandbox {
    let sandbox = Sandbox::new();
    let records = "0 Host 0 H\n0 Process H P\n0 Thread P T\n1 Calls T C\n1 Phase T F\n2 Mark T E\n3 Load H \"0 0 0\" V\n\
        4 Link 0 T T L\n7 0 alpha H 0 h\n7 0 rank-4 P h p\n7 0 \"Thread 0\" T p a\n7 0 CUDA1 T p b\n\
        30 0 V h 7\n30 1 V h 2.5\n11 1 C a main\n11 1 F a setup\n11 2 C b kernel\n40 3 L 0 a m k1 100000000\n\
        40 4 L 0 a m k2 -1\n41 5 L 0 b m k2\n41 6 L 0 b m k1\n20 6 E a saved\n30 7 V h 4\n12 8 C b\n12 9 C a\n12 9 F a\n";
    std::fs::write(sandbox.trace().join("mixed.trace"), header(&LAYOUTS) + records).unwrap();
    sandbox
}

#[test]
fn layers_captions_levels_and_instants_go_along_as_far_as_they_can() {
    let (sandbox, scope) = (mixed(), ["--time", "2s..8s", "--layer", "all"]);
    let times = |path, options: &[&str]| {
        let rows = sandbox.json(&[&["profile", path], options].concat());
        Vec::from_iter(
            rows.as_array().unwrap().iter().map(|row| format!("{} {}", row["function"], row["inclusive_ns"])),
        )
    };
    let (stacks, order) = ("one stack for each (1", "pairs sends and receives in order (1");
    let tau = [
        stacks, order, "other numbers", "as 0 (1", "wrap around in TAU (1", "whole numbers (1", "holds until",
        "value 1 (1",
    ];
    for (target, losses, counter, least) in [
        ("paje", &[][..], "Load", 2.5),
        ("vite", &[], "Load", 2.5),
        ("otf", &[stacks, order, "as 0 (1"], "Load", 2.5),
        ("tau", &tau, "Load", 3.0),
        ("chrome", &[stacks, "levels of their process", "for scripts only (1"], "Load.value", 2.5),
    ] {
        let run = sandbox.run(&[&["export", "trace", "-o", target, "--to", target, "--strict"], &scope[..]].concat());
        assert_eq!(run.status, if losses.is_empty() { 0 } else { 3 }, "{}", run.err);
        assert!(losses.iter().all(|loss| run.err.contains(loss)), "{}", run.err);
        assert_eq!(run.err.matches("warning: ").count(), losses.len(), "{}", run.err);
        assert_eq!(times(target, &scope[2..]), times("trace", &scope), "{target}");

        let (info, load) = (sandbox.json(&["info", target]), sandbox.json(&["counters", target])[0].clone());
        assert_eq!((&load["name"], &load["count"], &load["min"]), (&counter.into(), &2.into(), &least.into()));
        assert_eq!(info[if target == "chrome" { "flows" } else { "messages" }], 2, "{target}");
        assert_eq!(info["instants"], u8::from(target != "tau"), "{target}");
        let gpus = sandbox.json(&["lanes", target, "--layer", "all", "--lanes", "rank=4 name~CUDA1"]);
        let label = gpus[0]["label"].as_str().unwrap();
        assert!(label == "Rank 4 CUDA1" || target == "chrome" && label.contains("CUDA1"), "{target}: {label}");
    }
    assert_eq!(sandbox.json(&["info", "paje"])["layers"], sandbox.json(&["info", "trace"])["layers"]);

    sandbox.run(&["export", "trace", "-o", "cut.csv", "--time", "2s..8s"]);
    let expected =
        "kind,rank,lane,layer,name,group,start_ns,end_ns,duration_ns,exclusive_ns,depth,value,unit,partner,tag
counter,,alpha,,Load,,2000000000,2000000000,0,,,2.5,,,
counter,,alpha,,Load,,7000000000,7000000000,0,,,4,,,
message,4,Rank 4,Calls,,,3000000000,6000000000,3000000000,,,100000000,bytes,Rank 4 CUDA1,
message,4,Rank 4,Calls,,,4000000000,5000000000,1000000000,,,,,Rank 4 CUDA1,
instant,4,Rank 4,Calls,saved,,6000000000,6000000000,0,,,,,,
call,4,Rank 4,Calls,main,user,2000000000,8000000000,6000000000,6000000000,0,,,,
call,4,Rank 4 CUDA1,Calls,kernel,user,2000000000,8000000000,6000000000,6000000000,0,,,,
";
    assert_eq!(std::fs::read_to_string(sandbox.path("cut.csv")).unwrap(), expected);
}

#[test]
fn otf_keeps_collectives_and_the_one_that_is_under_way_at_the_start() {
    let calls = "0 +main, 1 +MPI_Barrier(), 5 -MPI_Barrier(), 6 +MPI_Bcast(), 9 -MPI_Bcast(), 10 -main";
    let trace = crate::program::tau_of(&[(0, 0, calls)]).load();
    let at = |micros: u64| trace.span.start + Nanos(micros * 1000);
    let scope = Scope { time: TimeRange::new(at(3), at(8)), lanes: &all_lanes(&trace) };
    let again = Exported::new(&trace, scope, Target::Otf).open();
    let found = again.events.sites.values().flat_map(|site| site.collectives.iter());
    let found: Vec<_> = found.map(|one| (one.begin, one.end, one.pattern)).collect();
    assert_eq!(found, [(at(3), at(5), Pattern::BARRIER), (at(6), at(8), Pattern::ONE_TO_ALL)]);
    Exported::new(&trace, scope, Target::Paje)
        .assert_lost(&["collectives were left out; their calls are kept (2 in all)"]);
}
