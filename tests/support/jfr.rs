//! Writes chunks of JFR recordings.

use std::collections::HashMap;

/// Each is a name and its fields. A field's class is after its colon, `*` makes it a key and `[]` an array.
const CLASSES: [&str; 21] = [
    "long",
    "boolean",
    "java.lang.String",
    "jdk.types.Symbol string:java.lang.String",
    "java.lang.Class classLoader:long name:*jdk.types.Symbol package:long modifiers:long",
    "jdk.types.Method type:*java.lang.Class name:*jdk.types.Symbol descriptor:*jdk.types.Symbol modifiers:long hidden:boolean",
    "jdk.types.StackFrame method:*jdk.types.Method lineNumber:long bytecodeIndex:long type:long",
    "jdk.types.StackTrace truncated:boolean frames:[]jdk.types.StackFrame",
    "java.lang.Thread osName:java.lang.String osThreadId:long javaName:java.lang.String javaThreadId:long",
    "jdk.types.ThreadState name:java.lang.String",
    "jdk.ActiveRecording startTime:long",
    "jdk.ActiveSetting startTime:long id:long name:java.lang.String value:java.lang.String",
    "jdk.JVMInformation startTime:long jvmStartTime:long pid:long",
    "jdk.ExecutionSample startTime:long sampledThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace state:*jdk.types.ThreadState",
    "profiler.WallClockSample startTime:long sampledThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace state:*jdk.types.ThreadState samples:long",
    "jdk.JavaMonitorEnter startTime:long eventThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace duration:long",
    "jdk.ThreadPark startTime:long eventThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace duration:long",
    "jdk.ObjectAllocationInNewTLAB startTime:long eventThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace allocationSize:long tlabSize:long",
    "jdk.ObjectAllocationOutsideTLAB startTime:long eventThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace allocationSize:long",
    "jdk.CPULoad startTime:long machineTotal:long",
    "profiler.Log startTime:long",
];
/// The keys of thread states.
pub const DEFAULT: u64 = 1;
pub const RUNNABLE: u64 = 2;
pub const SLEEPING: u64 = 3;
pub const TICKS_PER_NANO: u64 = 3;
const HEADER_BYTES: usize = 68;

fn class_id(name: &str) -> u64 {
    let is_named = |class: &&str| class.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    20 + CLASSES.iter().position(is_named).unwrap() as u64
}

fn numbers(out: &mut Vec<u8>, values: &[u64]) {
    for mut value in values.iter().copied() {
        for _ in 0..8 {
            if value >= 0x80 {
                out.push(value as u8 | 0x80);
                value >>= 7;
            }
        }
        out.push(value as u8);
    }
}

fn text(out: &mut Vec<u8>, text: &str) {
    numbers(out, &[3, text.len() as u64]);
    out.extend(text.bytes());
}

/// A long one has its size padded to four bytes.
fn record(out: &mut Vec<u8>, body: &[u8]) {
    let size = body.len() + 4;
    match body.len() {
        ..127 => out.push(body.len() as u8 + 1),
        _ => out.extend([size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8 | 0x80, (size >> 21) as u8]),
    }
    out.extend(body);
}

/// The body of a metadata event.
fn metadata(classes: &[&str]) -> Vec<u8> {
    let (mut strings, mut tree) = (Vec::<String>::new(), Vec::new());
    let mut element = |name: &str, attributes: &[(&str, &str)], children: usize| {
        let mut index = |string: &str| {
            strings.push(string.to_owned());
            strings.len() as u64 - 1
        };
        numbers(&mut tree, &[index(name), attributes.len() as u64]);
        attributes.iter().for_each(|(key, value)| numbers(&mut tree, &[index(key), index(value)]));
        numbers(&mut tree, &[children as u64]);
    };
    element("root", &[], 1);
    element("metadata", &[], classes.len());
    for words in classes.iter().map(|class| Vec::from_iter(class.split(' '))) {
        let (id, is_simple) = (class_id(words[0]).to_string(), (words[0] == "jdk.types.ThreadState").to_string());
        element("class", &[("name", words[0]), ("id", &id), ("simpleType", &is_simple)], words.len() - 1);
        for (name, class) in words[1..].iter().map(|field| field.split_once(':').unwrap()) {
            let id = class_id(class.trim_start_matches(['*', '[', ']'])).to_string();
            let (is_key, dimension) =
                (class.starts_with('*').to_string(), u8::from(class.starts_with('[')).to_string());
            element(
                "field",
                &[("name", name), ("class", &id), ("constantPool", &is_key), ("dimension", &dimension)],
                0,
            );
        }
    }
    let mut body = Vec::new();
    numbers(&mut body, &[0, 0, 0, 1, strings.len() as u64]);
    strings.iter().for_each(|string| text(&mut body, string));
    [body, tree].concat()
}

pub struct Chunk {
    start: u64,
    latest: u64,
    bytes: Vec<u8>,
    /// By class: the entries, and how many there are.
    pools: HashMap<&'static str, (Vec<u8>, u64)>,
    methods: HashMap<String, u64>,
}

impl Chunk {
    fn new(start: u64, classes: &[&str]) -> Chunk {
        let mut chunk =
            Chunk { start, latest: 0, bytes: vec![0; HEADER_BYTES], pools: HashMap::new(), methods: HashMap::new() };
        record(&mut chunk.bytes, &metadata(classes));
        for state in ["STATE_DEFAULT", "STATE_RUNNABLE", "STATE_SLEEPING"] {
            chunk.add("jdk.types.ThreadState", None, |out| text(out, state));
        }
        chunk
    }

    /// `start` is in nanoseconds from 1970.
    pub fn of_profiler(start: u64, settings: &[(&str, &str)]) -> Chunk {
        let mut chunk = Chunk::new(start, &CLASSES);
        for (name, value) in settings {
            chunk.setting(if *name == "event" { "jdk.ActiveRecording" } else { "jdk.ExecutionSample" }, name, value);
        }
        chunk
    }

    pub fn of_jdk(start: u64, period: &str) -> Chunk {
        let mut chunk = Chunk::new(start, &CLASSES[..CLASSES.len() - 1]);
        chunk.setting("jdk.ExecutionSample", "period", period);
        chunk
    }

    fn setting(&mut self, class: &str, name: &str, value: &str) {
        let mut body = Vec::new();
        numbers(&mut body, &[class_id("jdk.ActiveSetting"), 0, class_id(class)]);
        [name, value].into_iter().for_each(|own| text(&mut body, own));
        record(&mut self.bytes, &body);
    }

    /// Gives the entry's key.
    fn add(&mut self, class: &'static str, key: Option<u64>, write: impl FnOnce(&mut Vec<u8>)) -> u64 {
        let (entries, count) = self.pools.entry(class).or_default();
        *count += 1;
        numbers(entries, &[key.unwrap_or(*count)]);
        write(entries);
        key.unwrap_or(*count)
    }

    /// Its key is its id.
    pub fn thread(&mut self, id: u64, name: &str) {
        self.add("java.lang.Thread", Some(id), |out| {
            text(out, "java");
            numbers(out, &[id]);
            text(out, name);
            numbers(out, &[id % 100]);
        });
    }

    /// From frames such as `java/lang/Thread.run > libjvm.so!JVM_Sleep`, outermost first. Gives its key.
    pub fn stack(&mut self, frames: &str) -> u64 {
        let methods: Vec<u64> = frames.split(" > ").map(|frame| self.method(frame)).collect();
        self.add("jdk.types.StackTrace", None, |out| {
            numbers(out, &[0, methods.len() as u64]);
            methods.iter().rev().for_each(|&method| numbers(out, &[method, 120, 7, 1]));
        })
    }

    fn method(&mut self, frame: &str) -> u64 {
        if let Some(&key) = self.methods.get(frame) {
            return key;
        }
        let (descriptor, parts) =
            if frame.contains('!') { ("()L;", frame.split_once('!')) } else { ("()V", frame.rsplit_once('.')) };
        let [class, name, descriptor] = [parts.unwrap().0, parts.unwrap().1, descriptor]
            .map(|symbol| self.add("jdk.types.Symbol", None, |out| text(out, symbol)));
        let class = self.add("java.lang.Class", None, |out| numbers(out, &[0, class, 0, 1]));
        let key = self.add("jdk.types.Method", None, |out| numbers(out, &[class, name, descriptor, 1, 0]));
        *self.methods.entry(frame.to_owned()).or_insert(key)
    }

    /// So many `nanos` into the chunk, with the fields that follow its time.
    pub fn event(&mut self, class: &str, nanos: u64, fields: &[u64]) -> &mut Chunk {
        let mut body = Vec::new();
        numbers(&mut body, &[class_id(class), self.start_ticks() + nanos * TICKS_PER_NANO]);
        numbers(&mut body, fields);
        record(&mut self.bytes, &body);
        self.latest = self.latest.max(nanos);
        self
    }

    fn start_ticks(&self) -> u64 {
        self.start % 999_983
    }

    pub fn finish(mut self) -> Vec<u8> {
        let (mut body, pools_at) = (Vec::new(), self.bytes.len());
        numbers(&mut body, &[1, 0, 0, 0, 1, self.pools.len() as u64]);
        let mut pools: Vec<_> = self.pools.iter().collect();
        pools.sort();
        for (class, (entries, count)) in pools {
            numbers(&mut body, &[class_id(class), *count]);
            body.extend(entries);
        }
        record(&mut self.bytes, &body);
        let sizes = [self.bytes.len(), pools_at, HEADER_BYTES].map(|size| size as u64);
        let clock = [self.start, self.latest, self.start_ticks(), TICKS_PER_NANO * 1_000_000_000];
        let fields = sizes.into_iter().chain(clock).flat_map(u64::to_be_bytes);
        self.bytes.splice(..HEADER_BYTES, b"FLR\0\0\x02\0\0".iter().copied().chain(fields).chain([0, 0, 0, 1]));
        self.bytes
    }
}
