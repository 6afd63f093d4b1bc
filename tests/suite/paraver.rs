//! Paraver traces.

use serde_json::json;

use crate::program::Sandbox;
use crate::same_run::{SMALL_RUN, sandbox_of};
use crate::support::paraver;
use crate::support::run::Run;

fn written(run: Run) -> Sandbox {
    let sandbox = Sandbox::new();
    paraver::write(&sandbox.trace(), run);
    sandbox
}

#[test]
fn a_run_has_the_calls_counters_and_messages_that_it_has_in_another_format() {
    for run in [SMALL_RUN, Run { ranks: 9, threads: 8, steps: 60, seed: 1 }] {
        let (sandbox, other) = (written(run), sandbox_of(run, 0));
        let mut calls = sandbox.profile("trace/run.pcf");
        calls.retain(|line| line != "0 0 0 user Running");
        assert_eq!((calls, sandbox.labels(&[])), (other.profile("trace"), other.labels(&[])));
        let [info, other_info] = [&sandbox, &other].map(|own| own.json(&["info", "trace"]));
        assert!(
            ["messages", "counter_samples", "end_ns", "warnings"].iter().all(|key| info[key] == other_info[key]),
            "{info}"
        );
        assert_eq!(info["layers"], json!(["calls", "states"]));
    }
}

#[test]
fn states_fill_the_time_between_calls_and_are_a_layer() {
    let sandbox = Sandbox::new();
    let records = "#Paraver (01/01/27 at 10:00):100:0:1:1(1:1)\n1:0:1:1:1:0:10:2\n1:0:1:1:1:10:40:1\n1:0:1:1:1:40:70:3\n\
                   2:0:1:1:1:40:50000001:2\n2:0:1:1:1:70:50000001:0:42000050:9\n1:0:1:1:1:80:100:1\n";
    std::fs::write(sandbox.path("trace/a.prv"), records).unwrap();
    sandbox.assert_warns(&["a.prv", ".pcf", "missing"]);
    assert_eq!(
        sandbox.profile("trace"),
        ["50000 50000 0 user Running", "30000 30000 1 MPI Event type 50000001 value 2",]
    );
    let states = sandbox.json(&["profile", "trace", "--layer", "states"]);
    assert_eq!(json!([states[1]["function"], states[1]["exclusive_ns"]]), json!(["Waiting a message", 30_000]));
    let at = &sandbox.json(&["stack", "trace", "--at", "20us"])[0];
    assert_eq!((&at["stack"], &at["state"]), (&json!([]), &json!("Running")));
}

#[test]
fn text_as_users_save_it_reads_the_same_and_a_cut_is_named() {
    let expected = written(SMALL_RUN).profile("trace");
    let changes: [fn(String) -> String; 3] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}\n{}", text.replace('\n', " \n\n")),
        |text| text.trim_end().to_owned(),
    ];
    for change in changes {
        let sandbox = written(SMALL_RUN);
        for name in sandbox.files() {
            sandbox.edit(&name, |bytes| *bytes = change(String::from_utf8(bytes.clone()).unwrap()).into_bytes());
        }
        assert_eq!(
            (sandbox.profile("trace"), &sandbox.json(&["info", "trace"])["warnings"]),
            (expected.clone(), &json!([]))
        );
    }
    for lost in [1, 2, 17] {
        let sandbox = written(SMALL_RUN);
        sandbox.edit("run.prv", |bytes| {
            bytes.truncate(bytes[..bytes.len() / 2].iter().rposition(|&byte| byte == b'\n').unwrap() + 2 - lost)
        });
        sandbox.assert_warns(&["run.prv", "cut"]);
        assert!(sandbox.json(&["lanes", "trace"])[0]["cut_ns"].as_u64().unwrap() < SMALL_RUN.end() * 6 / 10);
    }
}
