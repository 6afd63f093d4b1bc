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

/// `who` is such as `[("RANK", 1), ("THREAD", 0)]`. Gives the stem of the files' names.
pub fn write_thread(
    folder: &Path,
    (rank, thread): (u32, u32),
    who: &[(&str, u64)],
    tree: &[Node],
    samples: &[(u64, u32)],
) -> String {
    let mut sections: [Vec<u8>; 6] = Default::default();
    let [header, modules, nodes, metrics, kinds, values] = &mut sections;
    header.put_slice(b"HPCRUN-profile____04.00b");
    header.put_u32(2);
    let end = samples.last().map_or(0, |last| last.0).to_string();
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
    metrics.put_u32(0);
    kinds.put_u16(who.len() as u16);
    values.put_u16(who.len() as u16);
    for (kind, &(name, id)) in (1..).zip(who) {
        kinds.put_u16(kind);
        put_text(kinds, name);
        values.put_u16(kind | 0x4000);
        values.put_u64(id);
        values.put_u64(id);
    }
    let (mut profile, mut footer) = (Vec::new(), Vec::new());
    for section in sections {
        footer.put_u64(profile.len() as u64);
        profile.extend(section);
        footer.put_u64(profile.len() as u64);
        profile.resize(profile.len().next_multiple_of(64), 0);
    }
    footer.put_u64(profile.len() as u64);
    let mut trace = b"HPCRUN-trace______01.01b\0\0\0\0\0\0\0\0".to_vec();
    for &(time, node) in samples {
        trace.put_u64(time);
        trace.put_u32(node);
    }
    let stem = format!("my-app-{rank:06}-{thread:03}-007f0100-4711-0");
    fs::write(folder.join(format!("{stem}.hpcrun")), [profile, footer, b"HPCRUNsm".to_vec()].concat()).unwrap();
    fs::write(folder.join(format!("{stem}.hpctrace")), trace).unwrap();
    stem
}
