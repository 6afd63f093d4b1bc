//! The text form: a file per thread, and with several metrics a folder of such files for each.

use std::collections::BTreeMap;

use memchr::{memmem, memrchr};

use super::collector::{Collector, Memory, Statistics, Thread, ThreadId};
use super::{metadata, numbers, take};
use crate::formats::files::{LineFaults, Lines};
use crate::formats::{Folder, InputFile, MISSING_FILE, ReadError, UNREADABLE_LINES};

const NO_PROFILE: &str = "this is not a TAU profile: it must begin with a count of functions";

/// One metric's files.
pub type Files<'a> = (&'a Folder, Vec<(ThreadId, &'a InputFile)>);

pub fn read(metrics: &[Files], collector: &Collector) -> Result<(), ReadError> {
    let (builder, mut threads) = (collector.builder, BTreeMap::<ThreadId, Vec<Option<&InputFile>>>::new());
    let metrics = Vec::from_iter(metrics.iter().filter(|(_, files)| !files.is_empty()));
    for (position, (_, files)) in metrics.iter().enumerate() {
        for &(id, file) in files {
            threads.entry(id).or_insert_with(|| vec![None; metrics.len()])[position] = Some(file);
        }
    }
    // Asking each file for its size would take as long as reading it.
    let usual_bytes: u64 = metrics.iter().map(|(_, files)| files[0].1.size()).sum();
    builder.progress().expect_bytes(usual_bytes * threads.len() as u64);
    collector.read_threads(&Vec::from_iter(threads), |files, thread, memory| {
        for ((folder, _), file) in metrics.iter().zip(files) {
            let Some(file) = file else {
                let name = files.iter().flatten().next().map_or("", |file| &file.name);
                builder.warn(&format!("{}/{name}", folder.name()), MISSING_FILE);
                thread.is_cut = true;
                continue;
            };
            let outcome = thread.whole_or_not(|thread| {
                let bytes = folder.read(file, builder)?;
                let reader = FileReader { file, collector, memory, faults: LineFaults::default() };
                reader
                    .read(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes), thread)
                    .map_err(|cause| file.error(cause))
            });
            collector.failures.tolerate(builder, outcome)?;
        }
        builder.progress().advance(usual_bytes);
        Ok(())
    })
}

struct FileReader<'a> {
    file: &'a InputFile,
    collector: &'a Collector<'a>,
    memory: &'a mut Memory,
    faults: LineFaults,
}

/// The number at the start of a line such as `36 userevents`, and the rest.
fn announced(line: &[u8]) -> Option<(usize, &str)> {
    let (count, rest) = str::from_utf8(line).ok()?.split_once(char::is_whitespace)?;
    Some((count.parse().ok()?, rest.trim()))
}

/// Quotes inside a name are not escaped.
#[inline]
fn name_and_numbers(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = line.strip_prefix(b"\"")?;
    let end = memrchr(b'"', rest)?;
    Some((&rest[..end], &rest[end + 1..]))
}

/// Very old files have no groups.
#[inline]
fn without_groups(line: &[u8]) -> (&[u8], &[u8]) {
    let split = || {
        let open = line.strip_suffix(b"\"")?;
        let start = memrchr(b'"', open)?;
        Some((open[..start].strip_suffix(b"GROUP=")?, &open[start + 1..]))
    };
    split().unwrap_or((line, &[]))
}

impl FileReader<'_> {
    fn read(mut self, text: &[u8], thread: &mut Thread) -> Result<(), String> {
        // Calls, metadata and user events are the same in the files of all metrics.
        let (is_first, mut lines) = (!thread.has_values(), Lines(text));
        let first = lines.next().ok_or("the file is empty, as when a run is killed")?;
        let (count, kind) = announced(first).filter(|(_, kind)| kind.starts_with("templated_")).ok_or(NO_PROFILE)?;
        let header = take_header(&mut lines);
        let unnamed = if kind.contains("hw_counters") { "Hardware Counter" } else { "Time" };
        let name = kind.split_once("_MULTI_").map(|(_, name)| name.to_owned());
        let name = name.or_else(|| metadata::find(header, "Metric Name"));
        let metric = self.collector.metric(name.as_deref().unwrap_or(unnamed))?;
        if is_first {
            metadata::read(header, &mut self.memory.facts, self.collector, &mut thread.facts);
        }
        for read in 0..count {
            let is_whole = |line: &&[u8], rest: &[u8]| !rest.is_empty() || !without_groups(line).1.is_empty();
            let line = lines.next().filter(|line| is_whole(line, lines.0) && !line.ends_with(b" aggregates"));
            let line = line.ok_or_else(|| format!("the file ends after {read} of its {count} functions"))?;
            let (rest, groups) = without_groups(line);
            let parsed = name_and_numbers(rest).and_then(|(name, rest)| Some((name, take(&mut numbers(rest))?)));
            let Some((name, [calls, _, exclusive, inclusive])) = parsed else {
                self.faults.add(line);
                continue;
            };
            let look_up = || self.collector.row(&String::from_utf8_lossy(name), &String::from_utf8_lossy(groups));
            let row = self.memory.rows.get(name, look_up);
            if is_first {
                thread.add_calls(row, calls);
            }
            thread.add_cost(row, metric, exclusive, inclusive);
        }
        thread.is_cut |= !self.faults.is_empty();
        if is_first {
            self.read_events(lines, thread);
        }
        self.faults.report(&self.file.name, UNREADABLE_LINES, self.collector.builder);
        Ok(())
    }

    fn read_events(&mut self, mut lines: Lines, thread: &mut Thread) {
        let warn = |cause| self.collector.builder.warn(&self.file.name, cause);
        let Some((aggregates, "aggregates")) = lines.next().and_then(announced) else {
            return warn(
                "the file ends after its functions, or has more than it announces; user events may be missing",
            );
        };
        lines.by_ref().take(aggregates).for_each(drop);
        let Some(heading) = lines.next() else { return };
        let mut missing = announced(heading).filter(|(_, kind)| *kind == "userevents").map_or(1, |(count, _)| count);
        let may_be_cut = !lines.0.last().is_some_and(u8::is_ascii_whitespace);
        for line in lines.filter(|line| !line.starts_with(b"#")) {
            let parsed = name_and_numbers(line).and_then(|(name, rest)| Some((name, take(&mut numbers(rest))?)));
            let Some((name, [count, max, min, mean, squares])) = parsed else {
                self.faults.add(line);
                continue;
            };
            let event = self.memory.events.get(name, || self.collector.event(&String::from_utf8_lossy(name)));
            thread.add_event(event, Statistics { count, min, max, mean, squares });
            missing = missing.saturating_sub(1);
        }
        if missing > 0 {
            warn("the file ends before all its user events");
        } else if may_be_cut {
            warn("the last line has no end, and so its user event may be cut");
        }
    }
}

/// The column titles with the metadata, whose values may have line ends in them.
fn take_header<'a>(lines: &mut Lines<'a>) -> &'a [u8] {
    let rest = lines.0.trim_ascii_start();
    let Some(line) = rest.starts_with(b"#").then(|| lines.next()).flatten() else { return &[] };
    let is_open = !line.ends_with(b"metadata>") && memmem::find(line, b"metadata>").is_some();
    match is_open.then(|| memmem::rfind(rest, b"metadata>")).flatten().filter(|&end| end > line.len()) {
        Some(end) => {
            lines.0 = &rest[end + "metadata>".len()..];
            &rest[..end]
        }
        None => line,
    }
}
