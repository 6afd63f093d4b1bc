//! Writes the packed form, in which the library keeps a run's profile.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;

use bytes::BufMut;
use flate2::{Compression, write::GzEncoder};

pub use super::collector::Statistics;
use super::packed::{MAGIC, VERSION};
pub use super::tree::{ARROW, PATH_GROUP};
use crate::formats::export::marks::{PLACE_KEY, site_name};
use crate::trace::Site;

/// The keys of what a profile that Traceloom made says about its run. They all begin with this one.
pub const STORED_KEY: &str = "Traceloom profile";
pub const DURATION_KEY: &str = "Traceloom profile duration in ns";
pub const EFFICIENCY_KEY: &str = "Traceloom profile efficiency";
pub const LONGEST_NAME: usize = u16::MAX as usize;

pub type Entry<'a> = [&'a str; 2];

pub struct Header<'a> {
    pub metadata: Vec<Entry<'a>>,
    /// Sorted by place, each with its own metadata.
    pub threads: Vec<(&'a Site, Vec<Entry<'a>>)>,
    pub metrics: Vec<&'a str>,
    /// Each with its groups.
    pub rows: Vec<(String, Vec<&'a str>)>,
    pub events: Vec<Arc<str>>,
}

/// Some threads' values. Pieces are compressed apart, and so on all cores; put together in order they are one file.
#[derive(Default)]
pub struct Piece(Vec<u8>);

impl Piece {
    fn count(&mut self, count: usize) {
        self.0.put_u32(count.min(i32::MAX as usize) as u32);
    }

    fn text(&mut self, text: &str) {
        let kept = &text[..text.floor_char_boundary(LONGEST_NAME)];
        self.0.put_u16(kept.len() as u16);
        self.0.put_slice(kept.as_bytes());
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut put: impl FnMut(&mut Piece, T),
    ) {
        let items = items.into_iter();
        self.count(items.len());
        items.for_each(|item| put(self, item));
    }

    fn entries(&mut self, entries: &[Entry]) {
        self.list(entries, |out, entry| entry.iter().for_each(|text| out.text(text)));
    }

    /// Threads are numbered within their ranks. Their true places are in their metadata.
    fn thread_id(&mut self, header: &Header, position: usize) {
        let rank = |(site, _): &(&Site, _)| site.place.rank.unwrap_or(0);
        let node = rank(&header.threads[position]);
        let first = header.threads.partition_point(|thread| rank(thread) < node);
        [node as usize, 0, position - first].into_iter().for_each(|number| self.count(number));
    }

    /// The one at `position` in the header. A row has its calls, and then each metric's exclusive and inclusive value.
    pub fn add_thread<'a>(
        &mut self,
        header: &Header,
        position: usize,
        rows: impl ExactSizeIterator<Item = (usize, &'a [f64])>,
        events: Vec<(usize, Statistics)>,
    ) {
        self.thread_id(header, position);
        self.list(rows, |out, (row, values)| {
            out.count(row);
            let calls_made = [0.0];
            values[..1].iter().chain(&calls_made).chain(&values[1..]).for_each(|&value| out.0.put_f64(value));
        });
        self.list(events, |out, (event, Statistics { count, min, max, mean, squares })| {
            [event, count as usize].into_iter().for_each(|number| out.count(number));
            [min, max, mean, squares].into_iter().for_each(|value| out.0.put_f64(value));
        });
    }

    pub fn compressed(&self) -> io::Result<Vec<u8>> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
        encoder.write_all(&self.0)?;
        encoder.finish()
    }
}

impl Header<'_> {
    pub fn piece(&self) -> Piece {
        let (mut out, mut described) = (Piece(MAGIC.to_vec()), Piece::default());
        described.count(0);
        described.entries(&self.metadata);
        described.list(self.threads.iter().enumerate(), |out, (position, (site, entries))| {
            out.thread_id(self, position);
            out.entries(&[&[[PLACE_KEY, &site_name(site.place, site.caption())]], &entries[..]].concat());
        });
        [VERSION as usize, 1, described.0.len()].into_iter().for_each(|number| out.count(number));
        out.0.extend(described.0);
        let groups =
            Vec::from_iter(BTreeSet::from_iter(self.rows.iter().flat_map(|(_, groups)| groups.iter().copied())));
        out.list(&self.metrics, |out, name| out.text(name));
        out.list(&groups, |out, name| out.text(name));
        out.list(&self.rows, |out, (name, own)| {
            out.text(name);
            out.list(own, |out, group| out.count(groups.partition_point(|other| other < group)));
        });
        out.list(&self.events, |out, name| out.text(name));
        out.count(self.threads.len());
        out
    }
}
