//! What is particular to Paje and ViTE.

use serde_json::{Value, json};

use crate::program::{Sandbox, read_png};
use crate::support::otf::unfinished_zlib;
use crate::support::paje::{LAYOUTS, header};

const TYPES: &str = "0 Process 0 P\n1 State P S\n1 Phase P Ph\n2 Mark P E\n3 Load P \"0 0 0\" V\n4 Link 0 P P L\n";

/// `records` are separated by `;`, and come after the types above and the containers `a` and `b`.
pub fn paje_of(records: &str) -> Sandbox {
    let containers = "7 0 rank-0 P 0 a\n7 0 rank-1 P 0 b\n";
    sandbox_with(&format!("{}{TYPES}{containers}{}\n", header(&LAYOUTS), records.replace("; ", "\n")))
}

fn sandbox_with(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("trace/run.trace"), text).unwrap();
    sandbox
}

/// In nanoseconds, so that they can be read off the records.
fn ask(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.json(&[&[arguments[0], "trace", "--time-unit", "ns"], &arguments[1..]].concat())
}

fn times(sandbox: &Sandbox, options: &[&str]) -> String {
    let row = |row: &Value| format!("{} {} x{}", row["function"].as_str().unwrap(), row["exclusive_ns"], row["calls"]);
    ask(sandbox, &[&["profile"], options].concat()).as_array().unwrap().iter().map(row).collect::<Vec<_>>().join(", ")
}

#[test]
fn set_replaces_the_whole_stack_and_open_states_end_with_their_container() {
    let records = "11 0 S a f; 11 1 S a g; 10 3 S a h; 12 7 S a; 11 10 S a f; 11 10 S a g; 13 20 S a; 10 30 S a i; 8 50 a P; \
                   10 0 S b j; 20 100 E b done";
    let expected = "j 100 x1, i 20 x1, g 12 x2, h 4 x1, f 1 x2";
    assert_eq!(times(&paje_of(records), &[]), expected);
    let unsorted = "10 30 S a i; 12 7 S a; 8 50 a P; 11 10 S a f; 20 100 E b done; 11 0 S a f; 13 20 S a; 11 10 S a g; \
                    10 3 S a h; 10 0 S b j; 11 1 S a g";
    assert_eq!(times(&paje_of(unsorted), &[]), expected);
    assert_eq!(ask(&paje_of(unsorted), &["info"])["warnings"], json!([]));
}

#[test]
fn fields_come_in_any_order_under_old_names_and_may_be_defined_late() {
    let early = header(&[
        "DefineContainerType ct Alias ContainerType Name",
        "DefineStateType 100 Name ContainerType",
        "CreateContainer 1 Container Type Name Time",
        "PushState 2 Value Extra Container Time EntityType More",
    ]);
    let late = header(&["PopState 2 Container Type Time", "DefineEntityValue v Alias EntityType Name"]);
    let sandbox = sandbox_with(&format!(
        "# A comment\n{early}ct m 0 Machine\n100 \"The state\" m\n1 0 Machine \"node one\" 0\n\
         2 w \"\" \"node one\" 1e0 \"The state\" NA # why\n{late}v w \"The state\" work\n2 \"node one\" \"The state\" 5\n"
    ));
    assert_eq!(times(&sandbox, &[]), "w 4 x1");
    assert_eq!(sandbox.labels(&[]), ["node one"]);
}

#[test]
fn an_alias_that_is_used_again_names_the_new_container() {
    let sandbox = paje_of("10 0 S a f; 8 5 a P; 7 6 rank-2 P 0 a; 10 7 S a g; 8 9 a P");
    assert_eq!(sandbox.labels(&[]), ["Rank 0", "Rank 2"]);
    assert_eq!(times(&sandbox, &["--lanes", "rank=2"]), "g 2 x1");
}

#[test]
fn so_does_a_name_but_a_repeated_definition_changes_nothing() {
    let sandbox = paje_of("7 0 job P 0 j1; 10 0 S job f; 8 1 job P; 7 2 job P 0 j2; 10 2 S job g; 8 5 job P");
    assert_eq!(times(&sandbox, &[]), "g 3 x1, f 1 x1");
    let sandbox =
        paje_of("5 S work \"1 0 0\" w; 11 0 S a w; 1 State P S; 7 0 rank-0 P 0 a; 11 1 S a w; 12 2 S a; 12 3 S a");
    assert_eq!((times(&sandbox, &[]), sandbox.labels(&[])), ("work 3 x2".to_owned(), vec!["Rank 0".to_owned()]));
}

#[test]
fn a_last_line_without_its_end_counts_only_if_it_cannot_be_cut() {
    for (last, is_whole) in
        [("12 9 S b", true), ("10 9 S a f", true), ("10 9 S a \"g\"", true), ("10 9 S a g", false), ("12 9 S a", false)]
    {
        let sandbox = paje_of(&format!("7 0 rank-2 P 0 ab; 10 0 S a f; 10 5 S b f; {last}"));
        sandbox.edit("run.trace", |bytes| _ = bytes.pop());
        let (info, lane) = (ask(&sandbox, &["info"]), &ask(&sandbox, &["lanes"])[0]);
        let found = (info["end_ns"] == 9, info["warnings"] == json!([]), lane["cut_ns"].is_null());
        assert_eq!(found, (is_whole, is_whole, is_whole), "{last}");
    }
}

#[test]
fn state_types_are_layers() {
    let sandbox = paje_of("10 0 Ph a solving; 10 0 S a f; 10 1 S a g; 10 0 S b f; 10 4 S b g");
    assert_eq!(ask(&sandbox, &["info"])["layers"], json!(["State", "Phase"]));
    assert_eq!(times(&sandbox, &[]), "f 5 x2, g 3 x2");
    assert_eq!(times(&sandbox, &["--layer", "phase"]), "solving 4 x1");
    assert_eq!(sandbox.labels(&["--layer", "all"]), ["Rank 0", "Rank 0", "Rank 1"]);
    assert_eq!(ask(&sandbox, &["info"])["hybrid"], false);
    sandbox.assert_fails(&["lanes", "trace", "--layer", "x"], 2, &["`State`, `Phase`"]);
}

#[test]
fn variables_add_up_in_the_order_of_time_and_follow_the_scope() {
    let sandbox = paje_of("32 3 V a 1; 31 1 V a 2; 30 2 V a 10; 30 2 V b 7.5; 10 0 S a f");
    let counter = |options: &[&str]| {
        let row = &ask(&sandbox, &[&["counters"], options].concat())[0];
        ["count", "min", "max", "mean"].map(|key| row[key].as_f64().unwrap())
    };
    assert_eq!(counter(&["--lanes", "rank=0"]), [3.0, 2.0, 10.0, 7.0]);
    assert_eq!(counter(&["--lanes", "rank=1"]), [1.0, 7.5, 7.5, 7.5], "it has no lane");
    assert_eq!(counter(&["--time", "2ns..3ns"]), [3.0, 7.5, 10.0, 26.5 / 3.0]);
}

#[test]
fn links_join_in_either_order_and_faults_are_counted_by_kind() {
    let sandbox = paje_of(
        "41 2 L 0 b v k; 40 1 L 0 a v k 8; 40 3 L 0 a v k 8; 40 4 L 0 a v k 8; 41 2 L 0 b v k; 20 1 E a boom; \
         12 1 S a; 12 2 S a; 10 3 S nobody f; 10 x S a f; 99 what",
    );
    let info = ask(&sandbox, &["info"]);
    assert_eq!((&info["messages"], &info["instants"]), (&json!(2), &json!(1)));
    sandbox.assert_warns(&["run.trace", "no matching receive", "1 in all"]);
    sandbox.assert_warns(&["before they are sent", "1 in all"]);
    sandbox.assert_warns(&["never entered", "2 in all"]);
    sandbox.assert_warns(&["not defined", "`10 3 S nobody f`"]);
    sandbox.assert_warns(&["cannot be read", "2 in all"]);
}

#[test]
fn times_are_seconds_unless_the_trace_is_starpus_or_the_user_knows_better() {
    let end = |sandbox: &Sandbox, options: &[&str]| {
        sandbox.json(&[&["info", "trace"], options].concat())["end_ns"].as_u64().unwrap()
    };
    assert_eq!(end(&paje_of("10 1.5 S a f"), &[]), 1_500_000_000);
    let starpu = paje_of("0 \"MPI Program\" 0 MPIP; 10 1.5 S a f");
    assert_eq!((end(&starpu, &[]), end(&starpu, &["--time-unit", "us"])), (1_500_000, 1_500));
    assert_eq!(end(&paje_of("5 S \"EZTrace Flush\" \"1 1 1\" x; 10 1.5 S a f"), &[]), 1_500_000);
    paje_of("10 1700000000000000000 S a f").assert_warns(&["--time-unit"]);
}

#[test]
fn an_unfinished_zlib_stream_is_whole_but_a_cut_one_is_not() {
    let sandbox = paje_of(&(0..2000).map(|time| format!("10 {time} S a f{}", time % 7)).collect::<Vec<_>>().join("; "));
    let expected = times(&sandbox, &[]);
    sandbox.edit("run.trace", |bytes| *bytes = unfinished_zlib(bytes));
    assert_eq!((times(&sandbox, &[]), &ask(&sandbox, &["info"])["warnings"]), (expected, &json!([])));
    sandbox.edit("run.trace", |bytes| bytes.truncate(bytes.len() / 2));
    sandbox.assert_warns(&["run.trace", "cut"]);
    assert!(ask(&sandbox, &["lanes"])[0]["cut_ns"].is_u64());
}

#[test]
fn the_trace_has_the_first_word_on_colours_and_the_user_the_last() {
    let sandbox = paje_of("5 S f \"1 0.5 0\" f; 5 S g \"1 0.5 0\" g; 10 0 S a f; 10 3 S a g; 12 4 S a");
    let pixels = |options: &[&str]| {
        assert_eq!(
            sandbox.run(&[&["render", "trace", "-o", "f.png", "--bare", "--size", "4x1"], options].concat()).status,
            0
        );
        read_png(&sandbox.path("f.png")).1
    };
    let own = pixels(&[]);
    assert!(own[0] == [255, 128, 0] && own[3] != own[0] && own[3][0] > own[3][2], "{own:?}");
    assert_ne!(pixels(&["--no-trace-colours"])[0], own[0]);
    assert_eq!(pixels(&["--colour", "f=#0000ff"])[0], [0, 0, 255]);
}

#[test]
fn vite_reads_each_file_once_and_none_outside_its_folder() {
    let layouts = [&LAYOUTS[..], &["CreateContainer 6 Time Name Type Container Alias FileName"]].concat();
    let sandbox =
        sandbox_with(&format!("{}{TYPES}6 0 rank-0 P 0 a sub/a.ept\n6 0 rank-1 P 0 b ../b.ept\n", header(&layouts)));
    std::fs::create_dir(sandbox.path("trace/sub")).unwrap();
    std::fs::write(
        sandbox.path("trace/sub/a.ept"),
        "10 0 S a f\n6 1 rank-2 P 0 c sub/a.ept\n6 1 rank-3 P 0 d run.trace\n12 2 S a\n",
    )
    .unwrap();
    std::fs::write(sandbox.path("b.ept"), "10 0 S b g\n").unwrap();
    assert_eq!((times(&sandbox, &[]), &ask(&sandbox, &["info"])["format"]), ("f 2 x1".to_owned(), &json!("vite")));
    sandbox.assert_warns(&["b.ept", "missing"]);
}

#[test]
fn a_rank_file_is_missed_also_if_the_root_has_states_of_its_own() {
    let layouts = [&LAYOUTS[..], &["CreateContainer 6 Time Name Type Container Alias FileName"]].concat();
    let ranks: String =
        ["a", "b", "c"].map(|name| format!("6 0 {name} P 0 {name} {name}.ept\n10 0 S {name} init\n")).concat();
    let sandbox = sandbox_with(&format!("{}{TYPES}{ranks}", header(&layouts)));
    std::fs::write(sandbox.path("trace/a.ept"), "10 1 S a f\n12 99 S a\n").unwrap();
    std::fs::write(sandbox.path("trace/b.ept"), "10 2 S b g\n10 3 S").unwrap();
    sandbox.assert_warns(&["c.ept", "missing"]);
    assert_eq!(times(&sandbox, &[]), "f 98 x1, init 3 x3, g 0 x1");
    let lanes = ask(&sandbox, &["lanes"]);
    assert_eq!([0, 1, 2].map(|lane| lanes[lane]["cut_ns"].as_u64()), [None, Some(2), Some(0)]);
}
