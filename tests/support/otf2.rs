//! Writes OTF2 archives, record by record or from a [`Run`].

use std::fs;
use std::path::Path;

use super::run::{COUNTER, FUNCTIONS, Run, Step};
use Value::*;

pub const UNDEFINED: u64 = u32::MAX as u64;
const HEADER_BYTES: usize = 18;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Byte(u8),
    Fixed(u64),
    /// Compressed.
    Number(u64),
    Text(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub chunk_bytes: usize,
    pub is_big_endian: bool,
}

pub const USUAL: Form = Form { chunk_bytes: 1 << 20, is_big_endian: false };

/// A `.def` or `.evt` file.
pub struct Chunks {
    form: Form,
    bytes: Vec<u8>,
    events: u64,
    time: Option<u64>,
}

impl Form {
    fn put(self, values: &[Value], out: &mut Vec<u8>) {
        let put_low = |out: &mut Vec<u8>, number: u64, size: usize| match self.is_big_endian {
            true => out.extend(&number.to_be_bytes()[8 - size..]),
            false => out.extend(&number.to_le_bytes()[..size]),
        };
        for &value in values {
            match value {
                Byte(byte) => out.push(byte),
                Fixed(number) => put_low(out, number, 8),
                Number(UNDEFINED) => out.push(0xff),
                Number(number) => {
                    let size = (64 - number.leading_zeros()).div_ceil(8);
                    out.push(size as u8);
                    put_low(out, number, size as usize);
                }
                Text(text) => out.extend(text.bytes().chain([0])),
            }
        }
    }

    fn start(self) -> [Value<'static>; 2] {
        [Byte(3), Byte(if self.is_big_endian { 0x23 } else { 0x42 })]
    }

    pub fn file(self) -> Chunks {
        let mut file = Chunks { form: self, bytes: Vec::new(), events: 0, time: None };
        file.open_chunk();
        file
    }
}

impl Chunks {
    fn open_chunk(&mut self) {
        self.bytes.resize(self.bytes.len().next_multiple_of(self.form.chunk_bytes), 0);
        self.form.put(&[&self.form.start()[..], &[Fixed(self.events + 1), Fixed(0)]].concat(), &mut self.bytes);
        self.time = None;
    }

    fn close_chunk(&mut self) {
        let (start, mut last) = ((self.bytes.len() - 1) / self.form.chunk_bytes * self.form.chunk_bytes, Vec::new());
        self.form.put(&[Fixed(self.events)], &mut last);
        self.bytes[start + 10..start + HEADER_BYTES].copy_from_slice(&last);
    }

    fn add(&mut self, time: Option<u64>, id: u8, values: &[Value]) -> &mut Self {
        let mut body = Vec::new();
        self.form.put(values, &mut body);
        if self.bytes.len() % self.form.chunk_bytes + body.len() + 22 > self.form.chunk_bytes {
            self.close_chunk();
            self.open_chunk();
        }
        if let Some(time) = time.filter(|_| std::mem::replace(&mut self.time, time) != time) {
            self.form.put(&[Byte(5), Fixed(time)], &mut self.bytes);
        }
        self.bytes.push(id);
        match body.len() {
            _ if time.is_some() && matches!(id, 12 | 13) => {}
            length @ ..255 => self.bytes.push(length as u8),
            length => self.form.put(&[Byte(0xff), Fixed(length as u64)], &mut self.bytes),
        }
        self.bytes.extend(body);
        self.events += u64::from(time.is_some());
        self
    }

    pub fn define(&mut self, id: u8, values: &[Value]) -> &mut Self {
        self.add(None, id, values)
    }

    pub fn event(&mut self, time: u64, id: u8, values: &[Value]) -> &mut Self {
        self.add(Some(time), id, values)
    }

    pub fn save(&mut self, path: &Path) {
        self.close_chunk();
        self.bytes.extend([2, 1]);
        fs::write(path, &self.bytes).unwrap();
    }
}

/// The global definitions, with a string for each name.
pub struct Definitions {
    pub file: Chunks,
    strings: u64,
}

impl Definitions {
    pub fn new(form: Form, ticks_per_second: u64) -> Definitions {
        let mut file = form.file();
        file.define(5, &[Number(ticks_per_second), Number(0), Number(0)]);
        Definitions { file, strings: 0 }
    }

    pub fn string(&mut self, text: &str) -> Value<'static> {
        self.file.define(10, &[Number(self.strings), Text(text)]);
        self.strings += 1;
        Number(self.strings - 1)
    }

    pub fn region(&mut self, id: u64, name: &str, role: u8, paradigm: u8) {
        let (name, none) = (self.string(name), Number(UNDEFINED));
        self.file.define(
            15,
            &[Number(id), name, name, Byte(0), none, Number(0), Number(0), name, Byte(role), Byte(paradigm), Number(0)],
        );
    }

    /// A process, or an accelerator of the process `owner`.
    pub fn location_group(&mut self, id: u64, owner: Option<u64>) {
        let (name, kind) = (self.string("group"), Byte(1 + u8::from(owner.is_some())));
        self.file.define(13, &[Number(id), name, kind, Number(UNDEFINED), Number(owner.unwrap_or(UNDEFINED))]);
    }

    pub fn location(&mut self, id: u64, name: &str, kind: u8, group: u64) {
        let name = self.string(name);
        self.file.define(14, &[Number(id), name, Byte(kind), Number(2), Number(group)]);
    }

    /// Of MPI: its locations (4), some of its ranks (5), or only oneself (6).
    pub fn group(&mut self, id: u64, kind: u8, members: &[u64]) {
        let mut values = vec![Number(id), self.string(""), Byte(0), Number(members.len() as u64)];
        values.extend(members.iter().map(|&member| Number(member)).chain([Byte(kind), Byte(4), Number(0)]));
        self.file.define(18, &values);
    }

    pub fn communicator(&mut self, id: u64, group: u64) {
        let name = self.string("communicator");
        self.file.define(22, &[Number(id), name, Number(group), Number(UNDEFINED)]);
    }

    /// A class of one member, both with this id, whose values are to be multiplied by ten to the `exponent`.
    pub fn metric(&mut self, id: u64, name: &str, unit: &str, exponent: i64) {
        let (name, unit) = (self.string(name), self.string(unit));
        self.file.define(
            19,
            &[Number(id), name, name, Byte(0), Byte(0x11), Byte(4), Byte(1), Number(exponent as u64), unit],
        );
        self.file.define(20, &[Number(id), Byte(1), Number(id), Byte(0), Byte(0)]);
    }

    /// As `traces.otf2`, with an empty folder for the locations' files.
    pub fn save(mut self, folder: &Path, creator: &str) {
        let (form, mut anchor) = (self.file.form, Vec::new());
        let (chunk, empty) = (Fixed(form.chunk_bytes as u64), Text(""));
        form.put(&form.start(), &mut anchor);
        form.put(
            &[Text("OTF2"), Byte(1), Byte(2), Byte(3), Byte(0), Byte(2), chunk, chunk, Byte(1), Byte(1)],
            &mut anchor,
        );
        form.put(&[Fixed(0), Fixed(0), empty, Text(creator), empty, Byte(2), Byte(1)], &mut anchor);
        fs::create_dir_all(folder.join("traces")).unwrap();
        fs::write(folder.join("traces.otf2"), anchor).unwrap();
        self.file.save(&folder.join("traces.def"));
    }
}

/// As Score-P would: each rank numbers the regions in its own way, and odd ranks have a clock that is ahead.
pub fn write(folder: &Path, run: Run, form: Form) {
    const AHEAD: u64 = 5_000;
    let (location, count) =
        (|(rank, thread): (u32, u32)| u64::from(thread) << 32 | u64::from(rank), FUNCTIONS.len() as u64);
    let mut definitions = Definitions::new(form, 2_000_000_000);
    for (id, name) in (0..).zip(FUNCTIONS) {
        definitions.region(id, name, 1, if name.starts_with("MPI") { 4 } else { 2 });
    }
    let ranks: Vec<u64> = (0..run.ranks.into()).collect();
    ranks.iter().for_each(|&rank| definitions.location_group(rank, None));
    run.lanes().for_each(|lane| definitions.location(location(lane), "thread", 1, lane.0.into()));
    definitions.group(0, 4, &ranks);
    definitions.group(1, 5, &ranks.iter().rev().copied().collect::<Vec<_>>());
    definitions.communicator(0, 1);
    definitions.metric(0, COUNTER, "", 0);
    definitions.save(folder, "Score-P of the tests");

    let mut files: Vec<Chunks> = run.lanes().map(|_| form.file()).collect();
    for event in run.events() {
        let region = |function: usize| [Number((function as u64 + u64::from(event.rank)) % count)];
        let envelope = |peer: u32, tag: u32, bytes| {
            [Number((run.ranks - 1 - peer).into()), Number(0), Number(tag.into()), Number(bytes)]
        };
        let (file, ticks) = (&mut files[run.lane_of(&event)], 2 * event.nanos + u64::from(event.rank % 2) * AHEAD);
        match event.step {
            Step::Enter(function) => file.event(ticks, 12, &region(function)),
            Step::Leave(function) => file.event(ticks, 13, &region(function)),
            Step::Send { to, tag, bytes, .. } => file.event(ticks, 14, &envelope(to, tag, bytes)),
            Step::Receive { from, tag, bytes, .. } => file.event(ticks, 18, &envelope(from, tag, bytes)),
            Step::Count(value) => file.event(ticks, 31, &[Number(0), Byte(1), Byte(4), Number(value)]),
        };
    }
    for (lane, mut file) in run.lanes().zip(files) {
        let (mut own, rank) = (form.file(), u64::from(lane.0));
        let globals = (0..count).map(|local| Number((local + count - rank % count) % count));
        own.define(5, &[Byte(3), Number(count), Byte(0)].into_iter().chain(globals).collect::<Vec<_>>());
        for ticks in [0, run.end()] {
            own.define(6, &[Fixed(ticks), Number((rank % 2 * AHEAD).wrapping_neg()), Fixed(0)]);
        }
        own.save(&folder.join(format!("traces/{}.def", location(lane))));
        file.save(&folder.join(format!("traces/{}.evt", location(lane))));
    }
}
