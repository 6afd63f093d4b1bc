//! HPCToolkit's measurement folders.

use crate::program::{ORIGIN, Sandbox};
use crate::support::hpcrun::{LIBRARY, PROGRAM, placeholder, write_thread};

const STRUCTURE: &str = r#"<?xml version="1.0"?><!DOCTYPE HPCToolkitStructure [ <!-- a > b --> ]>
<HPCToolkitStructure><LM n="/elsewhere/my-app"><F n="a.c">
<P n="main" l="3" v="{[0x10-0x11)}"><C v="{[0x10-0x18) [0x90-0x98)}"/></P>
<P n="f&lt;int&gt;" l="9" v="{[0x20-0x21)}"><L><A n=""><A n="helper"><S v="{[0x20-0x30)}"/></A></A></L></P>
</F></LM></HPCToolkitStructure>"#;

/// Two ranks, whose trees give different ids to the same stacks, and a GPU stream.
pub fn measurements() -> (Sandbox, String) {
    let (sandbox, mut stem) = (Sandbox::new(), String::new());
    let gpu = [("RANK", 1), ("GPUCONTEXT", 2), ("GPUSTREAM", 7)];
    for (name, who, first) in [
        ((0, 0), &[("RANK", 0), ("THREAD", 0)][..], 10),
        ((1, 500), &gpu, 30),
        ((1, 0), &[("RANK", 1), ("THREAD", 0)], 20),
    ] {
        let [root, idle, entry, main, leaf] = [0, 1, 2, 3, 4].map(|index| first + index);
        let innermost = match first {
            10 => (leaf, main, PROGRAM, 0x2f),
            20 => (leaf, main, LIBRARY, 0x2f),
            _ => placeholder(leaf, main, b"GPUKernl"),
        };
        let outer = [
            placeholder(root, 0, b"^Primary"),
            placeholder(idle, root, b"NoActvty"),
            placeholder(entry, root, b"| Main  "),
        ];
        let tree = [&outer[..], &[(main, entry, PROGRAM, 0x90), innermost]].concat();
        let samples = [(0, leaf), (u64::from(first), idle), (50, idle), (60, main), (61, idle)]
            .map(|(time, id)| (ORIGIN + time, id));
        stem = write_thread(&sandbox.trace(), name, who, &tree, &samples);
    }
    (sandbox, stem)
}

fn leaves(sandbox: &Sandbox) -> Vec<String> {
    sandbox.profile("trace").into_iter().filter(|row| !row.starts_with("0 ")).collect()
}

#[test]
fn names_are_addresses_until_a_structure_file_tells() {
    let (sandbox, _) = measurements();
    assert_eq!(sandbox.labels(&[]), ["Rank 0", "Rank 1", "Rank 1 GPU 2 Stream 7"]);
    let others = ["30 30 1 GPU <gpu kernel>", "20 20 1 MPI libmpi.so.40@0x2f"];
    assert_eq!(leaves(&sandbox), [&others[..], &["10 10 1 user my-app@0x2f", "3 63 3 user my-app@0x90"]].concat());
    std::fs::create_dir(sandbox.path("trace/structs")).unwrap();
    std::fs::write(sandbox.path("trace/structs/my-app.hpcstruct"), STRUCTURE).unwrap();
    assert_eq!(leaves(&sandbox), [&others[..], &["10 10 1 user [I] helper", "3 63 3 user main"]].concat());
    let stack = &sandbox.json(&["stack", "trace/structs/my-app.hpcstruct", "--at", "5ns"])[0]["stack"];
    assert_eq!(*stack, serde_json::json!(["<program root>", "main", "f<int>", "[I] helper"]));
    let info = sandbox.json(&["info", "trace"]);
    assert_eq!((&info["segments"], &info["metadata"]["Program"]), (&12.into(), &"my-app".into()));
}

#[test]
fn a_killed_thread_is_reported_and_the_others_are_shown() {
    let (sandbox, stem) = measurements();
    sandbox.edit(&format!("{stem}.hpctrace"), |bytes| bytes.truncate(bytes.len() - 12));
    sandbox.assert_warns(&[&format!("{stem}.hpctrace"), "cut short"]);
    assert_eq!(sandbox.json(&["lanes", "trace"])[1]["cut_ns"], 60);
    sandbox.edit(&format!("{stem}.hpcrun"), |bytes| bytes.truncate(200));
    sandbox.assert_warns(&[&stem, "cut short"]);
    assert_eq!(sandbox.json(&["lanes", "trace", "--lanes", "rank=1 kind=cpu"])[0]["cut_ns"], 0);
    sandbox.remove(&format!("{stem}.hpcrun"));
    sandbox.assert_warns(&[&stem, ".hpcrun file is missing"]);
    assert_eq!(sandbox.labels(&["--lanes", "segments>0"]), ["Rank 0", "Rank 1 GPU 2 Stream 7"]);
}
