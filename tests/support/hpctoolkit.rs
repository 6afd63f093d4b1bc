//! Writes HPCToolkit databases, of version 4 and legacy, from a description of their contents.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

/// What the headers say. Like real ones, they are only about right.
const DECLARED_START: u64 = 1_700_000_000_000_000_000;

/// A time in nanoseconds and a context.
pub type Sample = (u64, u32);
/// A rank, a thread and its samples.
pub type Lane = (u32, u32, Vec<Sample>);

#[derive(Clone, Copy, Debug)]
pub enum Who {
    Thread { node: u32, rank: u32, thread: u32 },
    Stream { rank: u32, context: u32, stream: u32 },
}

pub fn thread(rank: u32, thread: u32) -> Who {
    Who::Thread { node: rank / 8, rank, thread }
}

/// Call stacks such as `main > solve > PMPI_Wait [libmpi.so]`, all below `<program root>`. A sample of context `n`
/// is in the n-th, counting from 1; context 0 is no activity. A name's suffix is its library.
pub struct Stacks(Vec<Node>);

struct Node {
    name: String,
    children: Vec<usize>,
    /// The contexts that are lines in this frame.
    lines: Vec<u32>,
}

impl Stacks {
    pub fn new(stacks: &[impl AsRef<str>]) -> Stacks {
        let node = |name: &str| Node { name: name.to_owned(), children: Vec::new(), lines: Vec::new() };
        let mut nodes = vec![node("<program root>")];
        for (context, stack) in (1..).zip(stacks) {
            let mut at = 0;
            for name in stack.as_ref().split(" > ") {
                at = nodes[at].children.iter().copied().find(|&child| nodes[child].name == name).unwrap_or_else(|| {
                    nodes.push(node(name));
                    let child = nodes.len() - 1;
                    nodes[at].children.push(child);
                    child
                });
            }
            nodes[at].lines.push(context);
        }
        Stacks(nodes)
    }

    fn module(name: &str) -> &str {
        name.strip_suffix(']').and_then(|name| name.rsplit_once(" [")).map_or("a.out", |(_, library)| library)
    }
}

/// A file of little-endian words, in which a structure is written after those that it points to.
pub struct Db(Vec<u8>);

impl Db {
    pub fn new(tag: &str, sections: usize) -> Db {
        let mut bytes = format!("HPCTOOLKIT{tag}\x04\x00").into_bytes();
        bytes.resize(16 + 16 * sections, 0);
        Db(bytes)
    }

    pub fn words(&mut self, words: &[u64]) -> u64 {
        self.0.resize(self.0.len().next_multiple_of(8), 0);
        let at = self.0.len() as u64;
        self.0.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        at
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> u64 {
        self.0.extend(bytes);
        (self.0.len() - bytes.len()) as u64
    }

    pub fn text(&mut self, text: &str) -> u64 {
        self.bytes(format!("{text}\0").as_bytes())
    }

    pub fn section(&mut self, index: usize, words: &[u64]) {
        let header = [8 * words.len() as u64, self.words(words)];
        self.0[16 + 16 * index..][..16].copy_from_slice(header.map(u64::to_le_bytes).as_flattened());
    }

    pub fn save(mut self, path: &Path, footer: &str) {
        self.0.extend(footer.bytes());
        fs::write(path, self.0).unwrap();
    }
}

fn write_meta(folder: &Path, stacks: &Stacks) {
    let mut meta = Db::new("meta", 8);
    let title = meta.text("made for a test");
    meta.section(0, &[title, title]);
    let kinds =
        ["SUMMARY", "NODE", "RANK", "THREAD", "GPUDEVICE", "GPUCONTEXT", "GPUSTREAM"].map(|kind| meta.text(kind));
    let names = meta.words(&kinds);
    meta.section(1, &[names, kinds.len() as u64]);
    let first_frame_id = 1 + stacks.0.iter().map(|node| node.lines.len() as u64).sum::<u64>();
    let mut children = vec![[0, 0]; stacks.0.len()];
    for (index, node) in stacks.0.iter().enumerate().rev() {
        let mut block: Vec<u64> = node.lines.iter().flat_map(|&line| [0, 0, u64::from(line) | 2 << 48, 0]).collect();
        for &child in &node.children {
            let (name, inlined) =
                stacks.0[child].name.strip_prefix("[I] ").map_or((&*stacks.0[child].name, 0), |name| (name, 1));
            let (text, path) = (meta.text(name), meta.text(Stacks::module(name)));
            let module = meta.words(&[0, path]);
            let function = meta.words(&[text, module, 0, 0, 0]);
            let id_and_kind = (first_frame_id + child as u64) | 1 << 32 | (1 + inlined) << 40 | 1 << 56;
            block.extend([children[child][0], children[child][1], id_and_kind, 0, function]);
        }
        children[index] = [8 * block.len() as u64, meta.words(&block)];
    }
    let entry = meta.words(&[children[0][0], children[0][1], first_frame_id | 1 << 32, title]);
    meta.section(3, &[entry, 1 | 32 << 16]);
    meta.save(&folder.join("meta.db"), "_meta.db");
}

/// `samples` gives those of each lane, by its position in `lanes`.
pub fn write_v4(folder: &Path, stacks: &Stacks, lanes: &[Who], mut samples: impl FnMut(usize) -> Vec<Sample>) {
    fs::create_dir_all(folder).unwrap();
    write_meta(folder, stacks);

    let mut profile = Db::new("prof", 2);
    let item = |kind: u64, id: u32| [kind | u64::from(id) << 32, 0];
    let mut profiles = vec![0; 6];
    for who in lanes {
        let items = match *who {
            Who::Thread { node, rank, thread } => [item(1, node), item(2, rank), item(3, thread)],
            Who::Stream { rank, context, stream } => [item(2, rank), item(5, context), item(6, stream)],
        };
        let tuple = profile.words(&[&[3], items.as_flattened()].concat());
        profiles.extend([0, 0, 0, 0, tuple, 0]);
    }
    let first = profile.words(&profiles);
    profile.section(0, &[first, (lanes.len() as u64 + 1) | 48 << 32]);
    profile.save(&folder.join("profile.db"), "_prof.db");

    let mut head = Db::new("trce", 1);
    head.section(0, &[64, lanes.len() as u64 | 24 << 32, DECLARED_START, 0]);
    let mut file = BufWriter::with_capacity(1 << 22, File::create(folder.join("trace.db")).unwrap());
    let mut at = 64 + 24 * lanes.len() as u64;
    file.write_all(&vec![0; at as usize]).unwrap();
    for lane in 0..lanes.len() {
        let samples = samples(lane);
        for (time, context) in &samples {
            file.write_all(&time.to_le_bytes()).unwrap();
            file.write_all(&context.to_le_bytes()).unwrap();
        }
        let end = at + 12 * samples.len() as u64;
        head.words(&[lane as u64 + 1, at, end]);
        at = end;
    }
    file.write_all(b"trace.db").unwrap();
    std::io::Seek::rewind(&mut file).unwrap();
    file.write_all(&head.0).unwrap();
    file.flush().unwrap();
}

pub fn write_experiment(folder: &Path, stacks: &Stacks) {
    fn frame(xml: &mut String, stacks: &Stacks, index: usize) {
        writeln!(xml, r#"<PF i="0" n="{index}" lm="{index}" f="0" l="0">"#).unwrap();
        stacks.0[index].lines.iter().for_each(|line| writeln!(xml, r#"<S i="0" it="{line}"/>"#).unwrap());
        for &child in &stacks.0[index].children {
            xml.push_str("<C i=\"0\">\n");
            frame(xml, stacks, child);
            xml.push_str("</C>\n");
        }
        xml.push_str("</PF>\n");
    }
    let mut xml = "<?xml version=\"1.0\"?>\n<!DOCTYPE HPCToolkitExperiment [\n<!-- a <comment> -->\n]>\n".to_owned();
    xml.push_str("<HPCToolkitExperiment version=\"2.2\">\n");
    writeln!(xml, r#"<TraceDB i="0" u="1000000000" db-min-time="{DECLARED_START}"/>"#).unwrap();
    for (index, node) in stacks.0.iter().enumerate() {
        let name = quick_xml::escape::escape(&node.name);
        writeln!(xml, r#"<Procedure i="{index}" n="{name}"/><LoadModule i="{index}" n="{}"/>"#, Stacks::module(&name))
            .unwrap();
    }
    xml.push_str("<Procedure i=\"999999\" n=\"&lt;no activity&gt;\"/>\n<PF n=\"999999\"><S it=\"0\"/></PF>\n");
    frame(&mut xml, stacks, 0);
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("experiment.xml"), xml + "</HPCToolkitExperiment>\n").unwrap();
}

fn hpctrace(samples: &[Sample]) -> Vec<u8> {
    let records =
        samples.iter().flat_map(|(time, context)| time.to_be_bytes().into_iter().chain(context.to_be_bytes()));
    b"HPCRUN-trace______01.01b\0\0\0\0\0\0\0\0".iter().copied().chain(records).collect()
}

pub fn write_hpctraces(folder: &Path, lanes: &[Lane]) {
    for (rank, thread, samples) in lanes {
        fs::write(folder.join(format!("my-app-{rank:06}-{thread:03}-a8c01a67-4711-0.hpctrace")), hpctrace(samples))
            .unwrap();
    }
}

pub fn write_merged(folder: &Path, lanes: &[Lane]) {
    let mut table = [3, lanes.len() as u32].map(u32::to_be_bytes).concat();
    let mut body = Vec::new();
    for (rank, thread, samples) in lanes {
        table.extend([*rank, *thread, 0, (8 + 16 * lanes.len() + body.len()) as u32].map(u32::to_be_bytes).concat());
        body.extend(hpctrace(samples));
    }
    fs::write(folder.join("experiment.mt"), [&table, &body, &b"\xff\xff\xff\xff\xde\xad\xf0\x0d"[..]].concat())
        .unwrap();
}
