//! Joins the start and the end of each link. Either may come first.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::decode::LinkEnd;
use super::table::is_unmistakable;
use crate::trace::Time;

#[derive(Clone, Copy)]
pub struct Half {
    pub time: Time,
    pub container: u32,
    pub size: Option<u64>,
    pub tag: Option<u32>,
    is_start: bool,
}

/// A link's type and container, and its own key.
type Key = (u32, u32, Box<[u8]>);

#[derive(Default)]
pub struct Links {
    /// A key may be used again before its first link is complete.
    open: FxHashMap<Key, (Half, VecDeque<Half>)>,
    pub backwards: u64,
}

impl Links {
    /// The start and the end, once both are there.
    pub fn add(&mut self, time: Time, end: LinkEnd) -> Option<(Half, Half)> {
        let half = Half { time, container: end.container, size: end.size, tag: end.tag, is_start: end.is_start };
        let (own_type, container, key) = end.link;
        let mut waiting = match self.open.entry((own_type, container, key.into())) {
            Entry::Occupied(waiting) => waiting,
            Entry::Vacant(vacant) => {
                vacant.insert((half, VecDeque::new()));
                return None;
            }
        };
        let (first, later) = waiting.get_mut();
        if first.is_start == half.is_start {
            later.push_back(half);
            return None;
        }
        let other = match later.pop_front() {
            Some(next) => std::mem::replace(first, next),
            None => waiting.remove().0,
        };
        let (start, end) = if half.is_start { (half, other) } else { (other, half) };
        self.backwards += u64::from(end.time < start.time);
        Some((start, end))
    }

    pub fn is_unmistakable(&self, key: &[u8]) -> bool {
        is_unmistakable(key, self.open.keys().map(|(.., open)| &**open))
    }

    /// How many starts, or ends, are still alone.
    pub fn count_open(&self, starts: bool) -> u64 {
        self.open.values().filter(|(first, _)| first.is_start == starts).map(|(_, later)| 1 + later.len() as u64).sum()
    }
}
