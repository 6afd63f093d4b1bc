//! The XML form, merged or a file per thread. It is no well-formed document, but a row of elements that each are.

use std::collections::BTreeMap;

use memchr::{memchr, memmem};
use rustc_hash::FxHashMap;

use super::collector::{Collector, Memory, Row, Statistics, Thread, ThreadId, UserEvent};
use super::{metadata, numbers, take};
use crate::formats::files::{LineFaults, lines};
use crate::formats::xml::{attribute_in, children};
use crate::formats::{Folder, InputFile, ReadError, UNREADABLE_LINES};
use crate::trace::MetricKey;

const ROOT: &[u8] = b"profile_xml";
const CUT: &str = "the file is cut; the threads before the cut are shown";

pub fn is_profile(file: &InputFile) -> bool {
    memmem::find(&file.head(256), b"<profile_xml>").is_some()
}

#[derive(Clone, Copy)]
struct Element<'a> {
    name: &'a [u8],
    /// From its name to just before the `>`.
    tag: &'a [u8],
    inside: &'a [u8],
}

/// Those at one level. None lies in another of its name, so each is passed over at the speed of a search.
struct Elements<'a> {
    rest: &'a [u8],
    is_cut: bool,
}

impl<'a> Elements<'a> {
    fn of(xml: &'a [u8]) -> Elements<'a> {
        Elements { rest: xml, is_cut: false }
    }

    fn take_element(&mut self) -> Option<Option<Element<'a>>> {
        let tag = &self.rest[..memchr(b'>', self.rest)?];
        let (name, rest) = (tag.split(u8::is_ascii_whitespace).next()?, &self.rest[tag.len() + 1..]);
        if name == ROOT || !name.first().is_some_and(u8::is_ascii_alphabetic) || tag.ends_with(b"/") {
            self.rest = rest;
            return Some(None);
        }
        let end = memmem::find(rest, &[b"</", name, b">"].concat())?;
        self.rest = &rest[end + name.len() + 3..];
        Some(Some(Element { name, tag, inside: &rest[..end] }))
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Element<'a>;

    fn next(&mut self) -> Option<Element<'a>> {
        loop {
            self.rest = &self.rest[memchr(b'<', self.rest)? + 1..];
            match self.take_element() {
                Some(Some(element)) => return Some(element),
                Some(None) => {}
                None => (self.rest, self.is_cut) = (&[], true),
            }
        }
    }
}

impl Element<'_> {
    fn attribute(&self, key: &str) -> Option<String> {
        attribute_in(&String::from_utf8_lossy(self.tag), key)
    }

    fn number(&self, key: &str) -> Option<u32> {
        self.attribute(key)?.trim().parse::<i64>().ok()?.max(0).try_into().ok()
    }
}

#[derive(Default)]
struct Definitions {
    metrics: FxHashMap<u32, MetricKey>,
    rows: FxHashMap<u32, Row>,
    events: FxHashMap<u32, UserEvent>,
}

impl Definitions {
    fn add(&mut self, xml: &[u8], memory: &mut Memory, collector: &Collector) -> Result<(), String> {
        for element in Elements::of(xml) {
            let Some(id) = element.number("id") else { continue };
            let child = |wanted: &str| {
                let mut children = children(&String::from_utf8_lossy(element.inside)).into_iter();
                children.find(|(name, _)| name == wanted).map(|(_, text)| text).unwrap_or_default()
            };
            match element.name {
                b"metric" => _ = self.metrics.insert(id, collector.metric(&child("name"))?),
                b"event" => {
                    let look_up = || collector.row(&child("name"), &child("group"));
                    self.rows.insert(id, memory.rows.get(element.inside, look_up));
                }
                b"userevent" => {
                    self.events.insert(id, memory.events.get(element.inside, || collector.event(&child("name"))));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The elements about one thread.
#[derive(Default)]
struct Parts<'a> {
    id: Option<ThreadId>,
    metadata: Vec<&'a [u8]>,
    definitions: Vec<&'a [u8]>,
    /// Each snapshot has all of those before it.
    last_profile: Option<&'a [u8]>,
}

struct Document<'a> {
    file: &'a InputFile,
    shared: Definitions,
    /// Sorted.
    threads: Vec<(ThreadId, Parts<'a>)>,
    is_cut: bool,
}

impl<'a> Document<'a> {
    fn new(file: &'a InputFile, xml: &'a [u8], memory: &mut Memory, collector: &Collector) -> Result<Self, ReadError> {
        let (mut shared, mut threads) = (Definitions::default(), BTreeMap::<String, Parts>::new());
        let mut elements = Elements::of(xml);
        for element in elements.by_ref() {
            collector.builder.progress().check()?;
            let key = element.attribute(if element.name == b"thread" { "id" } else { "thread" }).unwrap_or_default();
            match element.name {
                b"definitions" if key == "*" => {
                    shared.add(element.inside, memory, collector).map_err(|cause| file.error(cause))?
                }
                b"definitions" => threads.entry(key).or_default().definitions.push(element.inside),
                b"profile" => threads.entry(key).or_default().last_profile = Some(element.inside),
                b"thread" => {
                    let ([node, context, thread], parts) =
                        (["node", "context", "thread"].map(|key| element.number(key)), threads.entry(key).or_default());
                    parts.id = node.zip(context).zip(thread).map(|((node, context), thread)| ThreadId {
                        node,
                        context,
                        thread,
                    });
                    parts.metadata.push(element.inside);
                }
                _ => {}
            }
        }
        let has_end = memmem::rfind(xml, b"<").is_some_and(|last| xml[last..].starts_with(b"</profile_xml>"));
        let nameless = threads.values().filter(|parts| parts.id.is_none() && parts.last_profile.is_some()).count();
        collector.builder.warn_counted(
            &file.name,
            "profiles are of no declared thread, and were left out",
            nameless as u64,
        );
        let mut threads = Vec::from_iter(threads.into_values().filter_map(|parts| Some((parts.id?, parts))));
        threads.sort_by_key(|(id, _)| *id);
        Ok(Document { file, shared, threads, is_cut: elements.is_cut || !has_end })
    }

    fn read(
        &self,
        parts: &Parts,
        thread: &mut Thread,
        memory: &mut Memory,
        collector: &Collector,
    ) -> Result<(), ReadError> {
        // The declaration that is repeated has the entries that TAU adds last.
        parts
            .metadata
            .iter()
            .rev()
            .for_each(|xml| metadata::read(xml, &mut memory.facts, collector, &mut thread.facts));
        let profile =
            parts.last_profile.ok_or_else(|| self.file.error("a thread has no values, as in a file that is cut"))?;
        let (mut own, mut faults) = (Definitions::default(), LineFaults::default());
        for xml in &parts.definitions {
            own.add(xml, memory, collector).map_err(|cause| self.file.error(cause))?;
        }
        fn defined<T: Copy>(id: f64, tables: [&FxHashMap<u32, T>; 2]) -> Option<T> {
            tables.iter().find_map(|table| table.get(&(id as u32))).copied()
        }
        for data in Elements::of(profile).filter(|element| element.name.ends_with(b"_data")) {
            let listed = data.attribute("metrics").unwrap_or_default();
            let metrics = numbers(listed.as_bytes()).map(|id| defined(id?, [&own.metrics, &self.shared.metrics]));
            let metrics: Vec<MetricKey> =
                metrics.collect::<Option<_>>().ok_or_else(|| self.file.error("a metric is not defined"))?;
            let mut read_line = |line: &[u8]| {
                let numbers = &mut numbers(line);
                if data.name == b"atomic_data" {
                    let [id, count, max, min, mean, squares] = take(numbers)?;
                    let event = defined(id, [&own.events, &self.shared.events])?;
                    thread.add_event(event, Statistics { count, min, max, mean, squares });
                    return Some(());
                }
                let [id, calls, _] = take(numbers)?;
                let row = defined(id, [&own.rows, &self.shared.rows])?;
                thread.add_calls(row, calls);
                metrics
                    .iter()
                    .try_for_each(|&metric| take(numbers).map(|[own, all]| thread.add_cost(row, metric, own, all)))
            };
            lines(data.inside).filter(|line| read_line(line).is_none()).for_each(|line| faults.add(line));
        }
        thread.is_cut |= !faults.is_empty();
        faults.report(&self.file.name, UNREADABLE_LINES, collector.builder);
        Ok(())
    }
}

pub fn read_merged(folder: &Folder, file: &InputFile, collector: &Collector) -> Result<(), ReadError> {
    let (builder, xml) = (collector.builder, folder.read(file, collector.builder)?);
    let document = Document::new(file, &xml, &mut Memory::default(), collector)?;
    match (document.is_cut, document.threads.is_empty()) {
        (true, true) => return Err(file.error("the file is cut before its first thread")),
        (true, false) => builder.warn(&file.name, CUT),
        (false, _) => {}
    }
    builder.progress().expect_bytes(file.size());
    collector.read_threads(&document.threads, |parts, thread, memory| {
        builder.progress().advance(file.size() / document.threads.len() as u64);
        document.read(parts, thread, memory, collector)
    })
}

pub fn read_snapshots(
    folder: &Folder,
    files: &[(ThreadId, &InputFile)],
    collector: &Collector,
) -> Result<(), ReadError> {
    let builder = collector.builder;
    builder.progress().expect_bytes(files.iter().map(|(_, file)| file.size()).sum());
    collector.read_threads(files, |file, thread, memory| {
        let xml = folder.read(file, builder)?;
        let document = Document::new(file, &xml, memory, collector)?;
        let (_, parts) =
            document.threads.first().ok_or_else(|| file.error("the file is empty, cut or no TAU snapshot"))?;
        document.read(parts, thread, memory, collector)?;
        if document.is_cut {
            builder.warn(&file.name, "the file is cut; its last whole snapshot is shown");
            thread.is_cut = true;
        }
        builder.progress().advance(file.size());
        Ok(())
    })
}
