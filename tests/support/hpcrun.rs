//! Writes a thread's files as hpcrun leaves them.

use std::fs;
use std::path::Path;

use bytes::BufMut;

pub const PROGRAM: u16 = 1;
pub const LIBRARY: u16 = 2;

/// Id, parent, module and offset.
pub type Node = (u32, u32, u16, u64);

pub fn placeholder(id: u32, parent: u32, code: &[u8; 8]) -> Node {
    (id, parent, 0, u64::from_be_bytes(*code))
}

fn put_text(out: &mut Vec<u8>, text: &str) {
    out.put_u32(text.len() as u32);
    out.put_slice(text.as_bytes());
}

/// Two metrics: a count with a period, and a real number.
pub struct Measured<'a> {
    pub names: [&'a str; 2],
    pub period: u64,
    /// With their nodes.
    pub values: &'a [(u32, u64, f64)],
}

/// `who` is such as `[("RANK", 1), ("THREAD", 0)]`. Gives the stem of the files' names.
pub fn write_thread(
    folder: &Path,
    name: (u32, u32),
    who: &[(&str, u64)],
    tree: &[Node],
    samples: &[(u64, u32)],
) -> String {
    let stem = write_profile(folder, name, who, tree, samples.last().map_or(0, |last| last.0), None);
    let mut trace = b"HPCRUN-trace______01.01b\0\0\0\0\0\0\0\0".to_vec();
    for &(time, node) in samples {
        trace.put_u64(time);
        trace.put_u32(node);
    }
    fs::write(folder.join(format!("{stem}.hpctrace")), trace).unwrap();
    stem
}

fn put_metrics(metrics: &mut Vec<u8>, values: &mut Vec<u8>, measured: Measured) {
    metrics.put_u32(2);
    for (name, kind, period) in [(measured.names[0], 1, measured.period), (measured.names[1], 2, 1)] {
        [name, "about"].into_iter().for_each(|text| put_text(metrics, text));
        metrics.put_u128(kind << 104);
        metrics.put_u64(period);
        metrics.put_bytes(0, 28);
    }
    values.put_u64(2 * measured.values.len() as u64);
    values.put_u32(measured.values.len() as u32);
    for (bits, metric) in measured.values.iter().flat_map(|&(_, count, real)| [(count, 0), (real.to_bits(), 1)]) {
        values.put_u64(bits);
        values.put_u16(metric);
    }
    for (position, node) in (0..).zip(measured.values.iter().map(|value| value.0).chain([u32::MAX])) {
        values.put_u32(node);
        values.put_u64(2 * position);
    }
}

/// `end` is that of the thread's trace, or 0.
pub fn write_profile(
    folder: &Path,
    (rank, thread): (u32, u32),
    who: &[(&str, u64)],
    tree: &[Node],
    end: u64,
    measured: Option<Measured>,
) -> String {
    let mut sections: [Vec<u8>; 6] = Default::default();
    let [header, modules, nodes, metrics, kinds, values] = &mut sections;
    header.put_slice(b"HPCRUN-profile____04.00b");
    header.put_u32(2);
    let end = end.to_string();
    ["program-name", "my-app", "trace-max-time", &end].iter().for_each(|text| put_text(header, text));
    modules.put_u32(2);
    for (id, path) in [(PROGRAM, "/home/me/my-app"), (LIBRARY, "/lib/libmpi.so.40")] {
        modules.put_u16(id);
        put_text(modules, path);
        modules.put_u64(0);
    }
    nodes.put_u64(tree.len() as u64);
    for &(id, parent, module, offset) in tree {
        nodes.put_u32(id);
        nodes.put_u32(parent);
        nodes.put_u16(module);
        nodes.put_u64(offset);
        nodes.put_u8(0);
    }
    kinds.put_u16(who.len() as u16);
    values.put_u16(who.len() as u16);
    for (kind, &(name, id)) in (1..).zip(who) {
        kinds.put_u16(kind);
        put_text(kinds, name);
        values.put_u16(kind | 0x4000);
        values.put_u64(id);
        values.put_u64(id);
    }
    match measured {
        Some(measured) => put_metrics(metrics, values, measured),
        None => metrics.put_u32(0),
    }
    let (mut profile, mut footer) = (Vec::new(), Vec::new());
    for section in sections {
        footer.put_u64(profile.len() as u64);
        profile.extend(section);
        footer.put_u64(profile.len() as u64);
        profile.resize(profile.len().next_multiple_of(64), 0);
    }
    footer.put_u64(profile.len() as u64);
    let stem = format!("my-app-{rank:06}-{thread:03}-007f0100-4711-0");
    fs::write(folder.join(format!("{stem}.hpcrun")), [profile, footer, b"HPCRUNsm".to_vec()].concat()).unwrap();
    stem
}
