//! TAU's messages and user events.

use serde_json::json;
use traceloom::trace::{Nanos, Pattern};

use crate::program::{ORIGIN_MICROS, Sandbox, tau_of};
use crate::support::tau::{Record, USUAL, encode};

const DEFINITIONS: &str = r#"8 dynamic_trace_events
1 TAUEVENT 0 "Cells" TriggerValue
2 TAUEVENT 1 "CPU_TIME" TriggerValue
3 TAUEVENT 0 "Message size sent to all nodes" TriggerValue
4 TAUEVENT 0 "TAU_SETTING | " TriggerValue
5 TRACER 0 "FLUSH" EntryExit
7 TAU_MESSAGE -7 "MESSAGE_SEND" par
8 TAU_MESSAGE -8 "MESSAGE_RECV" par
60000 TRACER 0 "EV_INIT" none
"#;

/// Each rank's events and parameters, a microsecond apart.
fn tau_with(ranks: &[&[(i32, i64)]]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (node, events) in (0..).zip(ranks) {
        let record = |(micros, &(event, parameter))| Record { event, node, thread: 0, parameter, micros };
        let records: Vec<Record> = (ORIGIN_MICROS..).zip([(60000, 3)].iter().chain(*events)).map(record).collect();
        std::fs::write(sandbox.trace().join(format!("tautrace.{node}.0.0.trc")), encode(&records, USUAL)).unwrap();
        std::fs::write(sandbox.trace().join(format!("events.{node}.edf")), DEFINITIONS).unwrap();
    }
    sandbox
}

#[test]
fn a_user_event_is_the_middle_of_three_records_or_one_alone() {
    let triples = [(1, 0), (1, -6), (5, 1), (5, -1), (1, 0), (1, 0), (1, 0), (1, 0), (4, 0), (4, 1), (4, 0)];
    let sandbox = tau_with(&[&triples, &[(1, 9), (1, 0), (2, 0), (2, 5), (2, 0)]]);
    let summary = |row: &serde_json::Value| json!([row["name"], row["count"], row["min"], row["max"], row["kind"]]);
    let rows: Vec<_> = sandbox.json(&["counters", "trace"]).as_array().unwrap().iter().map(summary).collect();
    assert_eq!(rows, [json!(["CPU_TIME", 3, 0.0, 5.0, "total"]), json!(["Cells", 4, -6.0, 9.0, "event"])]);
}

#[test]
fn a_message_gets_the_size_that_its_record_is_too_small_for() {
    const SIZE: i64 = 70_000_000;
    let packed = |partner: i64| SIZE & 0xffff | (SIZE >> 16 & 0x3ff) << 32 | 0x34 << 16 | 0x12 << 48 | partner << 24;
    let sandbox = tau_with(&[&[(3, 0), (3, SIZE), (3, 0), (7, packed(1))], &[(8, packed(0)), (8, packed(0))]]);
    let trace = sandbox.load();
    let messages = trace.events.sites.values().flat_map(|site| site.messages.to_vec());
    assert_eq!(
        messages.map(|message| (message.envelope.bytes, message.envelope.tag)).collect::<Vec<_>>(),
        [(SIZE as u64, 0x1234)]
    );
    sandbox.assert_warns(&["no matching send", "1 in all"]);
    sandbox.assert_warns(&["before they are sent", "1 in all"]);
}

#[test]
fn collectives_are_known_by_their_calls() {
    let sandbox = tau_of(&[(0, 0, "0 +MPI_Gatherv(), 2 -MPI_Gatherv(), 3 +MPI_Wait(), 4 -MPI_Wait()")]);
    let trace = sandbox.load();
    let collectives = trace.events.sites.values().flat_map(|site| site.collectives.to_vec());
    let found: Vec<_> = collectives.map(|collective| (collective.end - collective.begin, collective.pattern)).collect();
    assert_eq!(found, [(Nanos(2000), Pattern::ALL_TO_ONE)]);
}
