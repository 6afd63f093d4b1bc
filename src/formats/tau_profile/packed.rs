//! ParaProf's packed form, `.ppk`: one gzip stream of big-endian lists.

use std::collections::BTreeMap;

use bytes::Buf;

use super::collector::{Collector, Row, Statistics, ThreadId, UserEvent};
use crate::formats::{Folder, InputFile, ReadError};
use crate::trace::{Limit, MOST_SHARED_METADATA, MetricKey};

pub const MAGIC: &[u8] = b"\0P\0P\0K";
pub const VERSION: u32 = 2;
const EVENT_BYTES: usize = 40;

pub fn is_profile(file: &InputFile) -> bool {
    file.extension() == "ppk" || file.head(MAGIC.len() as u64) == MAGIC
}

/// Everything is `None` past the end.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn number(&mut self) -> Option<u32> {
        self.0.try_get_u32().ok()
    }

    fn raw_text(&mut self) -> Option<&'a [u8]> {
        let length = self.0.try_get_u16().ok()?;
        self.bytes(length.into())
    }

    fn text(&mut self) -> Option<String> {
        self.raw_text().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    /// A list of records of one size.
    fn records(&mut self, size: usize) -> Option<&'a [u8]> {
        let count = self.number()? as usize;
        self.bytes(count.checked_mul(size)?)
    }

    /// A key and its value, as they are written.
    fn entry(&mut self) -> Option<&'a [u8]> {
        let all = self.0;
        self.raw_text().and(self.raw_text()).map(|_| &all[..all.len() - self.0.len()])
    }

    /// A list of those.
    fn entries(&mut self) -> Option<&'a [u8]> {
        let (count, all) = (self.number()?, self.0);
        (0..count).try_for_each(|_| self.entry().map(drop))?;
        Some(&all[..all.len() - self.0.len()])
    }

    fn thread(&mut self) -> Option<ThreadId> {
        let mut number = || self.number().map(|number| number.cast_signed().max(0).cast_unsigned());
        Some(ThreadId { node: number()?, context: number()?, thread: number()? })
    }
}

#[derive(Default)]
struct Header<'a> {
    of_run: &'a [u8],
    of_threads: BTreeMap<ThreadId, &'a [u8]>,
    metrics: Vec<String>,
    rows: Vec<Row>,
    events: Vec<UserEvent>,
    threads: u32,
}

impl<'a> Header<'a> {
    fn read(cursor: &mut Cursor<'a>, version: u32, collector: &Collector) -> Option<Header<'a>> {
        let (mut header, mut described) = (Header::default(), Cursor(cursor.records(1)?));
        if version > 1 {
            described.records(1)?;
            header.of_run = described.entries()?;
            header.of_threads.extend(described.list(|own| Some((own.thread()?, own.entries()?)))?);
        }
        header.metrics = cursor.list(Cursor::text)?;
        let groups = cursor.list(Cursor::text)?;
        header.rows = cursor.list(|own| {
            let (name, in_groups) =
                (own.text()?, own.list(|own| groups.get(own.number()? as usize).map(String::as_str))?);
            Some(collector.row(&name, &in_groups.join("|")))
        })?;
        header.events = cursor.list(|own| Some(collector.event(&own.text()?)))?;
        header.threads = cursor.number()?;
        Some(header)
    }
}

pub fn read(folder: &Folder, file: &InputFile, collector: &Collector) -> Result<(), ReadError> {
    let (builder, bytes) = (collector.builder, folder.read(file, collector.builder)?);
    let damaged = || file.error("the file is cut or damaged before its first thread");
    let why_not = if bytes.is_empty() { "the file is empty" } else { "this is not a packed TAU profile" };
    let cursor = &mut Cursor(bytes.strip_prefix(MAGIC).ok_or_else(|| file.error(why_not))?);
    let (version, oldest_reader) = cursor.number().zip(cursor.number()).ok_or_else(damaged)?;
    if oldest_reader > VERSION {
        return Err(file.error(format!("version {version} of the packed format is newer than Traceloom can read")));
    }
    let header = Header::read(cursor, version, collector).ok_or_else(damaged)?;
    let metrics = header.metrics.iter().map(|name| collector.metric(name).map_err(|cause| file.error(cause)));
    let metrics: Vec<MetricKey> = metrics.collect::<Result<_, _>>()?;
    let row_bytes = 20 + 16 * metrics.len();
    let mut next_thread = || {
        let id = cursor.thread()?;
        let described = header.of_threads.get(&id).copied().unwrap_or_default();
        Some((id, [described, cursor.records(row_bytes)?, cursor.records(EVENT_BYTES)?]))
    };
    let mut threads = Vec::from_iter((0..header.threads).map_while(|_| next_thread()));
    let lost = u64::from(header.threads) - threads.len() as u64;
    if threads.is_empty() && lost > 0 {
        return Err(damaged());
    }
    let mut shared = Cursor(header.of_run);
    if std::iter::from_fn(|| shared.entry()).count() as u64 * threads.len() as u64 > MOST_SHARED_METADATA {
        builder.refuse(Limit::SharedMetadata);
        return Ok(builder.progress().check()?);
    }
    builder.warn_counted(&file.name, "threads are missing, since the file is cut", lost);
    threads.sort_by_key(|(id, _)| *id);
    builder.progress().expect_bytes(file.size());
    collector.read_threads(&threads, |&[described, rows, events], thread, memory| {
        for mut entries in [described, header.of_run].map(Cursor) {
            while let Some(entry) = entries.entry() {
                let pair = &mut Cursor(entry);
                thread.facts.extend(
                    memory.facts.get(entry, || Some(collector.facts.lock().intern(&pair.text()?, &pair.text()?))),
                );
            }
        }
        let undefined = || file.error("a thread has values of functions or events that are not defined");
        for mut record in rows.chunks_exact(row_bytes) {
            let row = *header.rows.get(record.get_u32() as usize).ok_or_else(undefined)?;
            thread.add_calls(row, record.get_f64());
            record.advance(size_of::<f64>());
            metrics.iter().for_each(|&metric| thread.add_cost(row, metric, record.get_f64(), record.get_f64()));
        }
        for mut record in events.as_chunks::<EVENT_BYTES>().0.iter().map(|record| &record[..]) {
            let event = *header.events.get(record.get_u32() as usize).ok_or_else(undefined)?;
            let (count, [min, max, mean, squares]) = (record.get_u32().into(), [(); 4].map(|()| record.get_f64()));
            thread.add_event(event, Statistics { count, min, max, mean, squares });
        }
        builder.progress().advance(file.size() / threads.len() as u64);
        Ok(())
    })
}
