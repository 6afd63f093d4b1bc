//! The limits that the manual states, from both sides.

use std::fs;
use std::io::Write;

use bytes::BufMut;

use super::{RUN, written};
use crate::program::*;
use crate::same_run::sandbox_of;
use crate::support::paje::{LAYOUTS, header};
use crate::support::tau_profile::gzipped;

fn with_file(name: &str, content: impl AsRef<[u8]>) -> Sandbox {
    written(|folder| fs::write(folder.join(name), content).unwrap())
}

/// It has a container `c`, and a type of state `S`.
fn paje(records: &str) -> String {
    format!("{}0 Thread 0 T\n1 State T S\n7 0 c T 0 c\n{records}", header(&LAYOUTS))
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, parts: &[&str]) {
    sandbox.assert_fails(&["info", "trace"], 1, parts);
}

/// Unpacks to 32 GB.
fn endless(start: &[u8], line: &str) -> Vec<u8> {
    [gzipped(start), gzipped(line.repeat((16 << 20) / line.len()).as_bytes()).repeat(2000)].concat()
}

#[test]
fn too_many_lanes_are_refused() {
    // One function and no values, but a bar for each of 100 metrics on each thread.
    let mut packed = b"\0P\0P\0K".to_vec();
    [1, 1, 0, 100].into_iter().for_each(|number| packed.put_u32(number));
    (0..100).for_each(|metric| packed.extend(format!("\0\x02{metric:02}").bytes()));
    packed.extend(b"\0\0\0\0\0\0\0\x01\0\x01f\0\0\0\0\0\0\0\0");
    packed.put_u32(50_001);
    (0..50_001).flat_map(|rank| [rank, 0, 0, 0, 0]).for_each(|number| packed.put_u32(number));
    assert_refused(&with_file("run.ppk", packed), &["run.ppk", "over 5,000,000 lanes"]);
}

#[test]
fn metadata_that_all_threads_share_cannot_fill_the_memory() {
    let (mut described, mut packed) = (Vec::new(), b"\0P\0P\0K".to_vec());
    [0, 50_000].into_iter().for_each(|number| described.put_u32(number));
    described.extend(b"\0\x01k\0\x01v".repeat(50_000));
    described.put_u32(0);
    [2, 1, described.len() as u32].into_iter().for_each(|number| packed.put_u32(number));
    packed.extend(described);
    packed.extend(b"\0\0\0\x01\0\x04TIME\0\0\0\0\0\0\0\x01\0\x01f\0\0\0\0\0\0\0\0");
    packed.put_u32(4001);
    (0..4001).flat_map(|rank| [rank, 0, 0, 0, 0]).for_each(|number| packed.put_u32(number));
    assert_refused(&with_file("run.ppk", packed), &["run.ppk", "over 200,000,000 entries of metadata"]);
}

#[test]
fn too_many_layers_are_refused() {
    let with = |count: usize, names: usize| {
        let layer = |number| format!("1 type{} T S{number}\n10 {number} S{number} c f\n", number % names);
        with_file("run.paje", paje(&String::from_iter((0..count).map(layer))))
    };
    assert_eq!(with(1000, 1000).load().lanes.layers().count(), 1000);
    assert_refused(&with(1001, 1001), &["run.paje", "over 1,000 layers"]);
    assert_refused(&with(1001, 1), &["run.paje", "over 1,000 layers"]);
}

#[test]
fn calls_that_are_too_deep_are_refused() {
    let with = |depth| with_file("run.paje", paje(&"11 1 S c f\n".repeat(depth)));
    assert_eq!(with(10_000).load().contexts.top_down().count(), 10_000);
    assert_refused(&with(1_000_001), &["run.paje", "over 1,000,000 deep"]);

    let tree = format!(r#"<HPCToolkitExperiment version="2.2">{}"#, "<PF>".repeat(1_000_001));
    assert_refused(&with_file("experiment.xml", tree), &["trace", "over 1,000,000 deep"]);
}

#[test]
fn leaves_of_what_is_not_open_do_not_each_search_a_deep_stack() {
    let script = format!("{}{}2 -f", "0 +f, ".repeat(200_000), "1 -g, ".repeat(200_000));
    tau_of(&[(0, 0, &script)]).assert_warns(&["never entered", "200000 in all"]);
}

#[test]
fn a_name_that_is_too_long_is_refused() {
    let with = |record: &str, length| with_file("run.paje", paje(&record.replace('*', &"n".repeat(length))));
    assert!(with("10 1 S c *\n", 1_000_000).load().functions.iter().any(|(_, own)| own.name.len() == 1_000_000));
    for record in ["10 1 S c *\n", "7 1 * T c d\n", "2 E T E\n20 1 E c *\n", "3 * T 0 V\n30 1 V c 1\n"] {
        assert_refused(&with(record, 1_000_001), &["run.paje", "over 1,000,000 bytes long"]);
    }
}

#[test]
fn containers_and_xml_nest_without_using_the_stack() {
    let inner = String::from_iter((0..20_000).map(|depth| format!("7 0 c{} T c{depth} c{0}\n", depth + 1)));
    let trace = with_file("run.paje", paje(&format!("7 0 c0 T c c0\n{inner}10 1 S c20000 f\n"))).load();
    assert_eq!((trace.lanes.count(), trace.warnings), (1, vec![]));

    let sandbox = small_legacy(crate::support::hpctoolkit::write_hpctraces);
    let nest = format!("{}{}</HPCToolkitExperiment>", "<a>".repeat(100_000), "</a>".repeat(100_000));
    sandbox.edit("experiment.xml", |xml| {
        *xml = String::from_utf8_lossy(xml).replace("</HPCToolkitExperiment>", &nest).into();
    });
    assert_eq!(sandbox.profile("trace"), SMALL_PROFILE);
}

#[test]
fn a_json_event_that_nests_too_deep_is_left_out() {
    let event = |name, value: &str| format!(r#"{{"ph":"X","name":"{name}","ts":0,"dur":1,"args":{value}}}"#);
    let nested = |depth| event("deep", &format!("{}{}", "[".repeat(depth), "]".repeat(depth)));
    let sandbox = with_file("run.json", format!("[{},{},{}]", nested(256), nested(257), event("last", "{}")));
    sandbox.assert_warns(&["events cannot be read", "(1 in all)"]);
    assert_eq!(sandbox.profile("trace").len(), 2);

    let never_closed = format!("[{},{}", event("first", "{}"), r#"[{},{"ph":"M"},"#.repeat(50_000));
    with_file("run.json", never_closed).assert_warns(&["events cannot be read"]);
}

#[test]
fn a_line_that_is_too_long_ends_its_file() {
    let sandbox =
        with_file("run.paje", paje(&format!("10 1 S c f\n10 2 S c g\n#{}\n10 3 S c h\n", " ".repeat(17 << 20))));
    sandbox.assert_warns(&["run.paje", "longer than 16 MB"]);
    assert_eq!(sandbox.profile("trace").len(), 2);
}

#[test]
fn a_file_that_unpacks_without_end_is_refused() {
    let mut heading = tar::Header::new_ustar();
    heading.set_cksum();
    for (name, start) in [
        ("run.json.gz", &br#"{"traceEvents": [{"ph": "X"},"#[..]),
        ("run.ppk", b"\0P\0P\0K"),
        ("run.tgz", heading.as_bytes()),
    ] {
        with_file(name, endless(start, " ")).assert_fails(
            &["info", &format!("trace/{name}")],
            1,
            &[name, "times its size"],
        );
    }
}

#[test]
fn a_text_that_unpacks_without_end_is_shown_up_to_the_limit() {
    let comment = format!("#{}\n", "#".repeat(1 << 16));
    let sandbox = with_file("run.paje.gz", endless(paje("10 1 S c f\n10 2 S c g\n").as_bytes(), &comment));
    sandbox.assert_fails(&["info", "trace", "--strict"], 3, &["run.paje.gz", "times its size"]);

    // After a flush that follows nothing else, the same block can come any number of times.
    let (sandbox, block) = (sandbox_of(RUN, 2), comment.repeat(256));
    let flushed = |bytes: &[u8]| {
        let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bytes).and_then(|()| encoder.flush()).unwrap();
        encoder.get_ref().clone()
    };
    let name = sandbox.files().into_iter().find(|name| name.ends_with(".def")).unwrap();
    sandbox
        .edit(&name, |text| *text = [vec![0x78, 0x9c], flushed(text), flushed(block.as_bytes()).repeat(2000)].concat());
    sandbox.assert_fails(&["info", "trace", "--strict"], 3, &[&name, "times its size"]);
}

#[test]
fn the_packed_files_of_an_archive_share_one_limit() {
    let start = gzipped(br#"{"schemaVersion": 1, "traceEvents": [{"ph":"X","name":"f","ts":0,"dur":1}]}"#);
    let sandbox = Sandbox::new();
    let file = [start, gzipped(&vec![b' '; 15 << 20])].concat();
    (0..40).for_each(|rank| fs::write(sandbox.trace().join(format!("rank{rank}.json.gz")), &file).unwrap());
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all("run", sandbox.trace()).unwrap();
    fs::write(sandbox.path("run.tgz"), gzipped(&archive.into_inner().unwrap())).unwrap();
    sandbox.assert_fails(&["info", "run.tgz", "--strict"], 3, &["times its size"]);
}
