//! Chrome's trace events, and what Kineto means by them.

use serde_json::{Value, json};

use crate::program::Sandbox;
use crate::same_run::{SMALL_RUN, sandbox_of};
use crate::support::chrome::{BASE_NANOS, write_halves, write_kineto};
use crate::support::run::Run;
use crate::support::tau_profile::gzipped;

pub fn holding(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("trace/t.json"), text).unwrap();
    sandbox
}

/// From slices such as `f 0 10`: a name, a start and a length in microseconds.
fn slices(all: &str) -> Sandbox {
    let slice = |slice: &str| {
        let [name, ts, dur] = slice.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        format!(r#"{{"ph":"X","name":"{name}","ts":{ts},"dur":{dur},"pid":1,"tid":1}}"#)
    };
    holding(&format!("[{}]", Vec::from_iter(all.split(", ").map(slice)).join(",")))
}

/// A rank that launches two kernels, one of them NCCL's, from two calls with arguments.
pub fn launches() -> Sandbox {
    let slice = |cat, name, pid, tid, ts, dur, args| json!({"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args});
    let flow = |ph, id, pid, tid, ts| json!({"ph": ph, "cat": "ac2g", "id": id, "pid": pid, "tid": tid, "ts": ts});
    let events = [
        slice("cpu_op", "aten::mm", 77, 77, 0, 40, json!({"Input Dims": [[8, 2]], "note": "a \"b\""})),
        slice("cpu_op", "aten::mm", 77, 77, 50, 50, json!({"Input Dims": [[9, 3]]})),
        slice("cuda_runtime", "cudaLaunchKernel", 77, 77, 10, 5, json!({})),
        slice("kernel", "sgemm", 0, 7, 20, 30, json!({})),
        slice("kernel", "ncclKernel_AllReduce(ncclWork)", 0, 20, 60, 10, json!({})),
        flow("f", 1, 0, 7, 20),
        flow("s", 1, 77, 77, 10),
        flow("s", 2, 77, 77, 55),
        json!({"ph": "C", "name": "memory", "pid": 77, "ts": 5, "args": {"used": 3, "free": 5}}),
        json!({"ph": "i", "name": "start", "pid": 77, "tid": 77, "ts": 1}),
    ];
    holding(&json!({"schemaVersion": 1, "distributedInfo": {"rank": 3}, "traceEvents": events}).to_string())
}

#[test]
fn a_run_has_the_profile_that_it_has_in_another_format() {
    // The larger is of many pieces.
    for run in [SMALL_RUN, Run { ranks: 3, threads: 4, steps: 80, seed: 2 }] {
        let (sandbox, other) = (Sandbox::new(), sandbox_of(run, 0));
        write_halves(&sandbox.trace(), run);
        let tree = |sandbox: &Sandbox| sandbox.json(&["profile", "trace", "--view", "tree"]);
        assert_eq!(tree(&sandbox), tree(&other));
        assert_eq!(sandbox.labels(&[]), other.labels(&[]));
        assert_eq!(sandbox.json(&["info", "trace"])["start_ns"], BASE_NANOS);
    }
}

#[test]
fn files_of_ranks_are_one_run_plain_or_packed() {
    let (sandbox, other) = (Sandbox::new(), sandbox_of(SMALL_RUN, 0));
    write_kineto(&sandbox.trace(), SMALL_RUN);
    let calls = |sandbox: &Sandbox| {
        let rows = sandbox.json(&["profile", "trace", "--view", "tree"]);
        let mut rows = Vec::from_iter(
            rows.as_array().unwrap().iter().map(|row| json!([row["depth"], row["function"], row["calls"]]).to_string()),
        );
        rows.sort();
        rows
    };
    assert_eq!((calls(&sandbox), sandbox.labels(&[])), (calls(&other), other.labels(&[])));
    let expected = sandbox.profile("trace");
    let packed = gzipped(&std::fs::read(sandbox.path("trace/host_98.pt.trace.json")).unwrap());
    sandbox.remove("host_98.pt.trace.json");
    std::fs::write(sandbox.path("trace/host_98.pt.trace.json.gz"), packed).unwrap();
    assert_eq!(
        [sandbox.profile("trace"), sandbox.profile("trace/host_99.pt.trace.json")],
        [expected.clone(), expected]
    );
    let info = sandbox.json(&["info", "trace"]);
    assert_eq!((&info["start_ns"], &info["warnings"]), (&json!(BASE_NANOS), &json!([])));
}

#[test]
fn streams_collectives_flows_and_counters_are_known() {
    let sandbox = launches();
    assert_eq!(sandbox.labels(&[]), ["Rank 3", "Rank 3 GPU 0 Stream 7", "Rank 3 GPU 0 Stream 20"]);
    assert!(
        sandbox.profile("trace").contains(&"10000 10000 1 communication ncclKernel_AllReduce(ncclWork)".to_owned())
    );
    let info = sandbox.json(&["info", "trace"]);
    assert_eq!(Value::from_iter(["flows", "messages", "instants"].map(|key| info[key].clone())), json!([1, null, 1]));
    let counters = sandbox.json(&["counters", "trace"]);
    assert_eq!(
        json!([counters[0]["name"], counters[0]["max"], counters[1]["name"]]),
        json!(["memory.free", 5.0, "memory.used"])
    );
}

#[test]
fn times_are_exact_and_overlapping_slices_keep_theirs() {
    let sandbox = slices("inner 1712195495519689.048 0.001, outer 1712195495519689.047 0.003");
    assert_eq!(sandbox.profile("trace"), ["2 3 1 user outer", "1 1 1 user inner"]);
    assert_eq!(slices("f -1.5e1 2E1").profile("trace"), ["20000 20000 1 user f"]);
    let sandbox = slices("all 0 30, first 0 10, late 5 15, in_late 8 4");
    let profile =
        ["11000 15000 1 user late", "10000 30000 1 user all", "5000 10000 1 user first", "4000 4000 1 user in_late"];
    assert_eq!(sandbox.profile("trace"), profile);
    sandbox.assert_warns(&["outlast", "2 in all"]);
}

#[test]
fn text_as_users_save_it_reads_the_same_and_any_cut_is_named() {
    let sandbox = launches();
    let (text, expected) = (std::fs::read_to_string(sandbox.path("trace/t.json")).unwrap(), sandbox.profile("trace"));
    let pretty = format!("{:#}", text.parse::<Value>().unwrap());
    for variant in [format!("\u{feff}\n {text}\n\n"), pretty.replace('\n', "\r\n"), pretty.replace("  ", "\t")] {
        assert_eq!(holding(&variant).profile("trace"), expected);
    }
    for length in (text.find("}},").unwrap() + 2..text.len()).step_by(7) {
        let trace = holding(&text[..length]).load();
        assert!(trace.warnings[0].contains("ends in the middle") && trace.lanes.has_cuts, "{length}");
    }
    let damaged = holding(&text.replacen("[[8,2]]", "[[8,\0\0\0", 1));
    damaged.assert_warns(&["t.json", "events cannot be read"]);
    assert_eq!(damaged.labels(&[]).len(), 3);
    holding(r#"{"name": "a package"}"#).assert_fails(&["info", "trace/t.json"], 1, &["no known format"]);
}

#[test]
fn arguments_are_read_from_the_file_also_packed() {
    let sandbox = launches();
    let arguments = |path| sandbox.json(&["stack", path, "--at", "30us", "--arguments"])[0]["arguments"].clone();
    let expected = json!({"Input Dims": "[[8,2]]", "note": "a \"b\""});
    assert_eq!(arguments("trace"), expected);
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    archive.append_dir_all("run", sandbox.trace()).unwrap();
    std::fs::write(sandbox.path("run.tgz"), archive.into_inner().unwrap().finish().unwrap()).unwrap();
    assert_eq!(arguments("run.tgz"), expected);
    sandbox.edit("t.json", |bytes| *bytes = gzipped(&["\u{feff}\n".as_bytes(), bytes].concat()));
    assert_eq!(arguments("trace"), expected);
}
