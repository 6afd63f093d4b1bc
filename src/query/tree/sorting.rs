//! Puts the rows under one row in order.

use std::borrow::Cow;
use std::cmp::Ordering;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Column;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sort {
    /// The largest first. `None` is by name.
    pub column: Option<Column>,
    pub reversed: bool,
}

/// What rows are compared by, in this order. They go by their positions.
pub trait Keys: Sync {
    /// In the column, and then inclusive.
    fn sizes(&self, row: usize) -> [f64; 2];
    fn name(&self, row: usize) -> Cow<'_, str>;
    fn call_line(&self, row: usize) -> Option<u32>;
}

impl Sort {
    /// The positions of `count` rows, of which the `wanted` first are in order. Sorting all of a million would take
    /// longer than the rest of a table.
    pub(super) fn order(&self, count: usize, wanted: usize, keys: &impl Keys) -> Vec<u32> {
        let by_name = |a: u32, b: u32| {
            let [a, b] = [a, b].map(|row| row as usize);
            keys.name(a).cmp(&keys.name(b)).then_with(|| keys.call_line(a).cmp(&keys.call_line(b)))
        };
        if self.column.is_none() {
            let key = |row: usize| keys.name(row).to_lowercase();
            return self.arrange(count, wanted, key, |a, b| a.0.cmp(&b.0).then_with(|| by_name(a.1, b.1)));
        }
        let compare = |a: &([f64; 2], u32), b: &([f64; 2], u32)| {
            b.0[0].total_cmp(&a.0[0]).then(b.0[1].total_cmp(&a.0[1])).then_with(|| by_name(a.1, b.1))
        };
        self.arrange(count, wanted, |row| keys.sizes(row), compare)
    }

    fn arrange<Key: Send>(
        &self,
        count: usize,
        wanted: usize,
        key: impl Fn(usize) -> Key + Sync,
        compare: impl Fn(&(Key, u32), &(Key, u32)) -> Ordering + Sync,
    ) -> Vec<u32> {
        let compare = |a: &(Key, u32), b: &(Key, u32)| if self.reversed { compare(b, a) } else { compare(a, b) };
        let mut keyed: Vec<(Key, u32)> =
            (0..count).into_par_iter().with_min_len(4096).map(|row| (key(row), row as u32)).collect();
        let first = if wanted < count { keyed.select_nth_unstable_by(wanted, compare).0 } else { &mut keyed };
        first.par_sort_unstable_by(compare);
        keyed.into_iter().map(|(_, row)| row).collect()
    }
}
