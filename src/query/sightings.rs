//! What messages and instants have in common: one by one if they are few enough to read, and always as a density.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::trace::{LaneId, LaneTable, SiteId, Time, TimeRange};

/// More than this many hide the picture that they are drawn on.
const MOST_SHOWN: usize = 400;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sightings<T> {
    pub count: u64,
    /// How many begin in each column.
    pub density: Vec<u64>,
    /// `None` if they are too many.
    pub each: Option<Vec<T>>,
}

impl<T> Sightings<T> {
    pub(super) fn new(columns: usize) -> Self {
        Sightings { count: 0, density: vec![0; columns], each: Some(Vec::new()) }
    }

    /// `column` is `None` for one that began before the view.
    #[inline(always)]
    pub(super) fn add(&mut self, column: Option<usize>, describe: impl FnOnce() -> T) {
        self.count += 1;
        column.into_iter().for_each(|column| self.density[column] += 1);
        match &mut self.each {
            Some(each) if each.len() < MOST_SHOWN => each.push(describe()),
            Some(_) => self.each = None,
            None => {}
        }
    }

    pub(super) fn merged(mut self, other: Self) -> Self {
        self.density.iter_mut().zip(other.density).for_each(|(sum, count)| *sum += count);
        let each = self.each.zip(other.each).map(|(first, second)| first.into_iter().chain(second).collect::<Vec<T>>());
        Sightings {
            count: self.count + other.count,
            density: self.density,
            each: each.filter(|each| each.len() <= MOST_SHOWN),
        }
    }
}

/// A time range cut into equal columns.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub time: TimeRange,
    pub columns: usize,
    per_nanosecond: f64,
}

impl Grid {
    pub fn new(time: TimeRange, columns: usize) -> Grid {
        Grid { time, columns, per_nanosecond: columns as f64 / time.duration().0.max(1) as f64 }
    }

    /// From 0 to the number of columns.
    #[inline(always)]
    pub fn position(&self, time: Time) -> f64 {
        (time.min(self.time.end) - self.time.start).0 as i64 as f64 * self.per_nanosecond
    }

    #[inline(always)]
    pub fn column(&self, time: Time) -> usize {
        (self.position(time) as u32 as usize).min(self.columns - 1)
    }
}

/// The row on which each site's events are drawn.
pub struct SiteRows {
    /// Among all that are shown.
    rows: Vec<Option<usize>>,
    in_view: Range<usize>,
    /// By site: whether it has neither a lane nor a rank.
    is_global: Vec<bool>,
}

impl SiteRows {
    /// A site that has no lane at all, such as a process beside its threads, takes the first row of its rank.
    pub fn new(table: &LaneTable, shown: &[LaneId], in_view: Range<usize>) -> SiteRows {
        let (mut rows, mut of_ranks) = (vec![None; table.sites().count()], FxHashMap::default());
        for (row, &lane) in shown.iter().enumerate().rev() {
            let known = &mut rows[table[lane].site.index()];
            *known = known.filter(|known| in_view.contains(known) && !in_view.contains(&row)).or(Some(row));
            of_ranks.extend(table[lane].place.rank.map(|rank| (rank, row)));
        }
        let mut has_lane = vec![false; rows.len()];
        table.iter().filter(|(_, lane)| lane.segments > 0).for_each(|(_, lane)| has_lane[lane.site.index()] = true);
        for (id, site) in table.sites().filter(|(id, _)| !has_lane[id.index()]) {
            rows[id.index()] = rows[id.index()].or_else(|| of_ranks.get(&site.place.rank?).copied());
        }
        let is_global = table.sites().map(|(id, site)| !has_lane[id.index()] && site.place.rank.is_none()).collect();
        SiteRows { rows, in_view, is_global }
    }

    pub(super) fn is_global(&self, site: SiteId) -> bool {
        self.is_global.get(site.index()) == Some(&true)
    }

    pub(super) fn first_in_view(&self) -> usize {
        self.in_view.start
    }

    #[inline(always)]
    pub(super) fn row(&self, site: SiteId) -> Option<usize> {
        *self.rows.get(site.index())?
    }

    #[inline(always)]
    pub(super) fn is_in_view(&self, site: SiteId) -> bool {
        self.row(site).is_some_and(|row| self.in_view.contains(&row))
    }
}
