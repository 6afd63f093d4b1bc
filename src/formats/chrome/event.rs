//! What one event means.

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::document::Reader;
use super::lanes::{self, Slice};
use super::marks::Mark;
use super::scan::{Event, unescaped};
use super::tracks::{TrackId, Traits};
use crate::formats::paje::parse_time;
use crate::trace::{CounterKind, FunctionId, Origin, TimeUnit};

/// Of a process or a thread.
#[derive(Clone, Default)]
pub struct Label {
    pub name: Option<String>,
    pub order: Option<i64>,
}

impl Label {
    pub fn update(&mut self, later: Label) {
        (self.name, self.order) = (later.name.or(self.name.take()), later.order.or(self.order));
    }
}

/// For one piece of a file.
pub struct Decoder<'a> {
    reader: &'a Reader<'a>,
    file: usize,
    /// By name and category.
    functions: FxHashMap<[&'a [u8]; 2], (FunctionId, Traits)>,
    /// With what the reader's table already knows of each.
    tracks: FxHashMap<[&'a [u8]; 2], (TrackId, Traits)>,
    pub slices: Vec<Slice>,
    pub marks: Vec<Mark>,
    pub labels: Vec<((String, Option<String>), Label)>,
    pub unreadable: u64,
}

#[inline]
fn nanos(micros: &[u8]) -> Option<i64> {
    let (sign, digits) = micros.strip_prefix(b"-").map_or((1, micros), |digits| (-1, digits));
    Some(sign * parse_time(digits, TimeUnit::Microsecond).ok()?.0 as i64)
}

pub fn function_name(written: &[u8]) -> Cow<'_, str> {
    if written.is_empty() { "<unnamed>".into() } else { unescaped(written) }
}

/// The function's group, and what its slices say about their track.
fn meaning<'a>(name: &str, category: &'a str) -> (&'a str, Traits) {
    let traits = match category {
        "kernel" | "Kernel" | "gpu_memcpy" | "gpu_memset" | "Memcpy" | "Memset" => Traits::ON_GPU,
        "gpu_user_annotation" | "cuda_sync" => Traits::ON_GPU.with(Traits::NO_WORK),
        "Trace" if name.starts_with("PyTorch Profiler") => Traits::NO_THREAD.with(Traits::NO_WORK),
        _ => Traits::default(),
    };
    let communicates =
        ["nccl", "rccl", "gloo:", "mpi:"].iter().any(|prefix| name.trim_start_matches("void ").starts_with(prefix));
    let group = match category {
        _ if communicates => "communication",
        "cuda_runtime" | "cuda_driver" | "Runtime" | "cuda_sync" => "CUDA",
        "gpu_memcpy" | "gpu_memset" | "Memcpy" | "Memset" => "GPU",
        "gpu_user_annotation" => "user_annotation",
        own => own,
    };
    (group, traits.with(Traits::HAS_SLICES))
}

impl<'a> Decoder<'a> {
    pub fn new(reader: &'a Reader<'a>, file: usize) -> Self {
        let (functions, tracks, slices, marks, labels) = Default::default();
        Decoder { reader, file, functions, tracks, slices, marks, labels, unreadable: 0 }
    }

    /// It lies at `offset` in its file.
    #[inline]
    pub fn add(&mut self, event: &Event<'a>, offset: usize) {
        self.unreadable += u64::from(self.try_add(event, offset).is_none());
    }

    fn try_add(&mut self, event: &Event<'a>, offset: usize) -> Option<()> {
        let process = event.pid.unwrap_or(b"0");
        let (ids, name) = ([process, event.tid.unwrap_or(process)], || unescaped(event.name));
        let arguments = || serde_json::from_str::<Map<String, Value>>(&String::from_utf8_lossy(event.args?)).ok();
        let (time, tables) = (|| nanos(event.ts?), || self.reader.builder.tables());
        match *event.ph {
            [phase @ (b'X' | b'B' | b'E')] => {
                let length = match phase {
                    b'X' => u64::try_from(nanos(event.dur?)?).ok()?,
                    b'B' => Slice::BEGIN,
                    _ => Slice::END,
                };
                let (start, is_nameless) = (time()?, phase == b'E' && event.name.is_empty());
                let (function, traits) = if is_nameless {
                    (FunctionId::NOTHING, Traits::default())
                } else {
                    self.function(event.name, event.cat)
                };
                let track = self.track(ids, if phase == b'E' { Traits::default() } else { traits });
                let origin = lanes::Origin::new(self.file, offset, event.args.is_some(), traits.has(Traits::NO_WORK));
                self.slices.push(Slice { start, length, origin, track, function });
            }
            [phase @ (b's' | b't' | b'f')] => {
                let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((self.file, event.cat, event.id?));
                let mark = Mark::flow(time()?, self.track(ids, Traits::default()), phase, key);
                self.marks.push(mark);
            }
            [b'i' | b'I'] => {
                let name = tables().intern_instant(&name());
                let mark = Mark::instant(time()?, self.track(ids, Traits::default()), name);
                self.marks.push(mark);
            }
            [b'C'] => {
                let (time, name) =
                    (time()?, event.id.map_or_else(name, |id| format!("{} {}", name(), unescaped(id)).into()));
                let track = self.track([process; 2], Traits::default());
                for (key, value) in arguments()? {
                    let value = value
                        .as_f64()
                        .or_else(|| value.as_str()?.parse().ok())
                        .filter(|value: &f64| value.is_finite())?;
                    let counter =
                        self.reader.builder.tables().intern_counter(&format!("{name}.{key}"), "", CounterKind::Level);
                    self.marks.push(Mark::count(time, track, counter, value));
                }
            }
            [b'M'] if let Some((whose @ ("process" | "thread"), "name" | "sort_index")) = name().split_once('_') => {
                let all = arguments()?;
                let name = all.get("name").and_then(Value::as_str).map(str::to_owned);
                let key =
                    (unescaped(process).into_owned(), (whose == "thread").then(|| unescaped(ids[1]).into_owned()));
                self.labels.push((key, Label { name, order: all.get("sort_index").and_then(Value::as_i64) }));
            }
            // Async spans, samples and objects lie outside the threads' stacks.
            _ => {}
        }
        Some(())
    }

    fn function(&mut self, name: &'a [u8], category: &'a [u8]) -> (FunctionId, Traits) {
        *self.functions.entry([name, category]).or_insert_with(|| {
            let (name, category) = (function_name(name), unescaped(category));
            let (group, traits) = meaning(&name, &category);
            (
                self.reader
                    .builder
                    .tables()
                    .functions()
                    .intern(&name, Origin { group: Some(group), ..Origin::default() }),
                traits,
            )
        })
    }

    fn track(&mut self, ids: [&'a [u8]; 2], traits: Traits) -> TrackId {
        let note =
            || (self.reader.tracks.lock().note(self.file, ids.map(|id| unescaped(id).into_owned()), traits), traits);
        let known = self.tracks.entry(ids).or_insert_with(note);
        if !known.1.has(traits) {
            *known = (note().0, known.1.with(traits));
        }
        known.0
    }
}
