//! Writes TAU traces from a description of their contents.

use std::fmt::Write;
use std::fs;
use std::path::Path;

const INIT: i32 = 60000;

#[derive(Clone, Copy)]
pub struct Record {
    pub event: i32,
    pub node: u16,
    pub thread: u16,
    pub parameter: i64,
    pub micros: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub is_wide: bool,
    pub is_big_endian: bool,
}

pub const USUAL: Layout = Layout { is_wide: false, is_big_endian: false };

pub fn encode(records: &[Record], layout: Layout) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(32 * records.len());
    let mut put = |value: i64, size: usize| match layout.is_big_endian {
        true => bytes.extend_from_slice(&value.to_be_bytes()[8 - size..]),
        false => bytes.extend_from_slice(&value.to_le_bytes()[..size]),
    };
    for record in records {
        put(record.event.into(), if layout.is_wide { 8 } else { 4 });
        put(record.node.into(), 2);
        put(record.thread.into(), 2);
        put(0, if layout.is_wide { 4 } else { 0 });
        put(record.parameter, 8);
        put(record.micros as i64, 8);
    }
    bytes
}

/// The functions of one definition file, numbered as they are first used.
#[derive(Default)]
pub struct Events(Vec<String>);

impl Events {
    /// `script` is such as `0 +main, 5 +MPI_Wait(), 8 -MPI_Wait(), 9 -main`, in microseconds after `origin`.
    pub fn records(&mut self, node: u16, thread: u16, origin: u64, script: &str) -> Vec<Record> {
        let mut records = Vec::new();
        for step in script.split(", ") {
            let (time, call) = step.split_once(' ').unwrap();
            let (micros, (sign, name)) = (origin + time.parse::<u64>().unwrap(), call.split_at(1));
            if !self.0.iter().any(|known| known == name) {
                self.0.push(name.to_owned());
            }
            if records.is_empty() {
                records.push(Record { event: INIT, node, thread, parameter: 3, micros });
            }
            let event = 1 + self.0.iter().position(|known| known == name).unwrap() as i32;
            records.push(Record { event, node, thread, parameter: if sign == "+" { 1 } else { -1 }, micros });
        }
        records
    }

    pub fn edf(&self) -> String {
        let mut text =
            format!("{} dynamic_trace_events\n# FunctionId Group Tag \"Name Type\" Parameters\n", self.0.len() + 1);
        for (id, name) in (1..).zip(&self.0) {
            let group = if name.starts_with("MPI") { "MPI" } else { "TAU_DEFAULT" };
            writeln!(text, "{id} {group} 0 \"{name}  \" EntryExit").unwrap();
        }
        text + "60000 TRACER 0 \"EV_INIT\" none\n"
    }
}

/// Each lane is a rank, a thread and its script.
pub fn write_threads(folder: &Path, origin: u64, lanes: &[(u16, u16, &str)], layout: Layout) {
    fs::create_dir_all(folder).unwrap();
    for rank in lanes.chunk_by(|a, b| a.0 == b.0) {
        let mut events = Events::default();
        for &(node, thread, script) in rank {
            let records = events.records(node, thread, origin, script);
            fs::write(folder.join(format!("tautrace.{node}.0.{thread}.trc")), encode(&records, layout)).unwrap();
        }
        fs::write(folder.join(format!("events.{}.edf", rank[0].0)), events.edf()).unwrap();
    }
}

pub fn write_merged(folder: &Path, stem: &str, origin: u64, lanes: &[(u16, u16, &str)], layout: Layout) {
    fs::create_dir_all(folder).unwrap();
    let mut events = Events::default();
    let mut records: Vec<Record> =
        lanes.iter().flat_map(|&(node, thread, script)| events.records(node, thread, origin, script)).collect();
    records.sort_by_key(|record| record.micros);
    fs::write(folder.join(format!("{stem}.trc")), encode(&records, layout)).unwrap();
    fs::write(folder.join(format!("{stem}.edf")), events.edf()).unwrap();
}
