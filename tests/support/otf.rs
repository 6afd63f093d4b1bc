//! Writes a [`Run`] as VampirTrace would.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::run::{COUNTER, FUNCTIONS, Run, Step};

#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub streams: usize,
    pub is_long: bool,
    pub is_compressed: bool,
}

/// Flushed and never finished, as OTF and GTG leave it.
pub fn unfinished_zlib(text: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text).and_then(|()| encoder.flush()).unwrap();
    encoder.get_ref().clone()
}

fn process(rank: u32, thread: u32) -> u32 {
    (thread << 20) + rank + 1
}

/// As `run.otf`.
pub fn write(folder: &Path, run: Run, form: Form) {
    let mut definitions =
        "DV1.c.5\"salmon\"\nDCR\"tests\"\nDTR3b9aca00\nDFG1NM\"Application\"\nDFG2NM\"MPI\"\n".to_owned();
    let (mut members, mut streams) = (vec![Vec::new(); form.streams], vec![Vec::new(); form.streams]);
    for (lane, (rank, thread)) in run.lanes().enumerate() {
        let id = process(rank, thread);
        definitions += &match thread {
            0 => format!("DP{id:x}NM\"Process {rank}\"\n"),
            _ => format!("DEFPROCESS {id:x} NAME \"Thread {rank}:{thread}\" PARENT {:x}\n", process(rank, 0)),
        };
        members[lane % form.streams].push(format!("{id:x}"));
        writeln!(streams[lane % form.streams], "0\n*{id:x}\nPB").unwrap();
    }
    for (id, name) in (1..).zip(FUNCTIONS) {
        definitions += &format!("DF{id:x}G{}NM\"{name}\"\n", 1 + u32::from(name.starts_with("MPI")));
    }
    definitions += &format!("DCNT1G0NM\"{COUNTER}\"P5U\"\"\n");
    for event in run.events() {
        let out = &mut streams[run.lane_of(&event) % form.streams];
        writeln!(out, "{:x}\n*{:x}", event.nanos, process(event.rank, event.thread)).unwrap();
        match (event.step, form.is_long) {
            (Step::Enter(function), false) => writeln!(out, "E{:x}", function + 1),
            (Step::Enter(function), true) => writeln!(out, "ENTER {:x}", function + 1),
            (Step::Leave(_), false) => writeln!(out, "L"),
            (Step::Leave(function), true) => writeln!(out, "LEAVE {:x}", function + 1),
            (Step::Send { to, tag, bytes, .. }, false) => writeln!(out, "S{:x}L{bytes:x}T{tag:x}C1", to + 1),
            (Step::Send { to, tag, bytes, .. }, true) => {
                writeln!(out, "SEND {:x} LEN {bytes:x} TAG {tag:x} COMM 1", to + 1)
            }
            (Step::Receive { from, tag, bytes, .. }, _) => writeln!(out, "R{:x}L{bytes:x}T{tag:x}C1", from + 1),
            (Step::Count(value), _) => writeln!(out, "CNT1V{value:x}"),
        }
        .unwrap();
    }
    fs::create_dir_all(folder).unwrap();
    let save = |name: String, text: &[u8]| match form.is_compressed {
        true => fs::write(folder.join(name + ".z"), unfinished_zlib(text)).unwrap(),
        false => fs::write(folder.join(name), text).unwrap(),
    };
    let mut master = String::new();
    for (stream, (members, mut text)) in
        (1..).zip(members.iter().zip(streams)).filter(|(_, (members, _))| !members.is_empty())
    {
        members.iter().for_each(|id| writeln!(text, "{:x}\n*{id}\nPE", run.end()).unwrap());
        master += &format!("{stream:x}:{}\n", members.join(","));
        save(format!("run.{stream:x}.events"), &text);
    }
    save("run.0.def".to_owned(), definitions.as_bytes());
    fs::write(folder.join("run.otf"), master).unwrap();
}
