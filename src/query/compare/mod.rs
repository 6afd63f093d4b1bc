//! The differences between the tables of two runs, largest first.

mod pairing;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use pairing::common_name;

use super::tree::{Aspect, Column, Measure, Row, Value};

/// The columns of both tables.
pub const ASPECTS: [Aspect; 3] = [Aspect::Exclusive, Aspect::Inclusive, Aspect::Calls];

pub fn columns(measure: &Measure) -> Vec<Column> {
    ASPECTS.map(|aspect| Column { measure: measure.clone(), aspect }).to_vec()
}

/// What the values of two runs are divided by, before they are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Total,
    PerRank([usize; 2]),
}

/// What the rows are sorted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Name,
    A,
    B,
    /// By its size, whatever its sign.
    Change,
    Ratio,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ranking {
    pub aspect: Aspect,
    pub basis: Basis,
    pub figure: Figure,
    pub reversed: bool,
}

/// A function, or a call path, in both runs or in one.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// Among the rows of each table.
    rows: [Option<u32>; 2],
    pub depth: u32,
    /// The position just after its last descendant.
    pub end: usize,
}

/// One value of both runs. What a run does not have costs it nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair(pub [Value; 2]);

pub struct Comparison<T> {
    tables: [Arc<Vec<T>>; 2],
    /// In a tree, each is followed by its descendants.
    pub differences: Vec<Difference>,
}

impl Pair {
    /// `None` if a run cannot give it.
    pub fn change(self) -> Option<f64> {
        match self.0 {
            [Value::Missing, _] | [_, Value::Missing] => None,
            _ if let Some(nanos) = self.nanos() => Some(nanos as f64),
            [a, b] => Some(b.size() - a.size()),
        }
    }

    /// The exact change of a time.
    pub fn nanos(self) -> Option<i128> {
        if let [Value::Time(a), Value::Time(b)] = self.0 { Some(b.0 as i128 - a.0 as i128) } else { None }
    }

    /// The change as a part of the first value.
    pub fn ratio(self) -> Option<f64> {
        Some(self.change()? / self.0[0].size()).filter(|ratio| ratio.is_finite())
    }

    pub fn on(self, basis: Basis) -> Pair {
        let Basis::PerRank(ranks) = basis else { return self };
        Pair([0, 1].map(|side| match (self.0[side], ranks[side].max(1)) {
            (Value::Missing, _) => Value::Missing,
            (Value::Time(time), ranks) => {
                Value::Time(crate::trace::LaneTime((time.0 + ranks as u128 / 2) / ranks as u128))
            }
            (Value::Bytes(bytes), ranks) => Value::Bytes(bytes / ranks as u64),
            (value, ranks) => Value::Number(value.size() / ranks as f64),
        }))
    }
}

impl<T: AsRef<Row>> Comparison<T> {
    /// Both tables have the [`columns`], and are flat or fully unfolded.
    pub fn new(tables: [Arc<Vec<T>>; 2], order: Ranking) -> Comparison<T> {
        let names = pairing::pair(tables.each_ref().map(|table| table.iter().map(|row| &*row.as_ref().name)));
        // The first node is above all rows.
        let (mut nodes, mut children) = (vec![Difference { rows: [None; 2], depth: 0, end: 0 }], vec![Vec::new()]);
        let mut known = FxHashMap::<(usize, u32), usize>::default();
        for (side, table) in tables.iter().enumerate() {
            let mut path = vec![0];
            for (position, (row, &name)) in (0..).zip(table.iter().map(T::as_ref).zip(&names[side])) {
                path.truncate(row.depth as usize + 1);
                let parent = path[path.len() - 1];
                let node = *known.entry((parent, name)).or_insert_with(|| {
                    children[parent].push(nodes.len());
                    children.push(Vec::new());
                    nodes.push(Difference { rows: [None; 2], depth: row.depth, end: 0 });
                    nodes.len() - 1
                });
                nodes[node].rows[side] = Some(position);
                path.push(node);
            }
        }
        let mut comparison = Comparison { tables, differences: Vec::with_capacity(nodes.len()) };
        let keys = Vec::from_iter(nodes.iter().map(|node| comparison.sort_key(node, order)));
        for siblings in &mut children {
            let by_name = |[a, b]: [usize; 2]| comparison.name(&nodes[a]).cmp(comparison.name(&nodes[b]));
            siblings.sort_unstable_by(|&a, &b| {
                let [first, second] = [0, 1].map(|key| keys[b][key].total_cmp(&keys[a][key]));
                let by_size = first.then(second).then_with(|| by_name([a, b]));
                if order.reversed { by_size.reverse() } else { by_size }
            });
        }
        // Not recursive: stacks may be thousands of frames deep.
        let (all, mut open) = (&mut comparison.differences, vec![(None, children[0].iter())]);
        while let Some((position, siblings)) = open.last_mut() {
            match (siblings.next(), *position) {
                (Some(&node), _) => {
                    open.push((Some(all.len()), children[node].iter()));
                    all.push(nodes[node]);
                }
                (None, position) => {
                    let end = all.len();
                    position.into_iter().for_each(|own: usize| all[own].end = end);
                    open.pop();
                }
            }
        }
        comparison
    }

    fn sort_key(&self, difference: &Difference, Ranking { aspect, basis, figure, .. }: Ranking) -> [f64; 2] {
        let pair = self.pair(difference, aspect).on(basis);
        let [a, b] = pair.0.map(Value::size);
        match figure {
            Figure::Name => [0.0; 2],
            Figure::A => [a, b],
            Figure::B => [b, a],
            Figure::Change => [pair.change().map_or(0.0, f64::abs), a.max(b)],
            Figure::Ratio => [pair.ratio().unwrap_or(if b > 0.0 { f64::MAX } else { 0.0 }), a.max(b)],
        }
    }

    /// In each run that has it.
    pub fn rows(&self, difference: &Difference) -> [Option<&T>; 2] {
        [0, 1].map(|side| difference.rows[side].map(|row| &self.tables[side][row as usize]))
    }

    /// As the first run has it, if it does.
    pub fn name(&self, difference: &Difference) -> &str {
        self.rows(difference).into_iter().flatten().next().map_or("", |row| &row.as_ref().name)
    }

    pub fn pair(&self, difference: &Difference, aspect: Aspect) -> Pair {
        let column = ASPECTS.iter().position(|own| *own == aspect).unwrap_or(0);
        let values = self.rows(difference).map(|row| row.map(|row| row.as_ref().values[column]));
        Pair([0, 1].map(|side| {
            // Any other row shows what kind of value its run has there.
            let like = self.tables[side].first().map(|row| row.as_ref().values[column]).or(values[1 - side]);
            values[side].unwrap_or(match like {
                Some(Value::Time(_)) => Value::Time(Default::default()),
                Some(Value::Bytes(_)) => Value::Bytes(0),
                Some(Value::Count(_)) => Value::Count(0),
                Some(Value::Number(_) | Value::Share(_)) => Value::Number(0.0),
                Some(Value::Missing) | None => Value::Missing,
            })
        }))
    }
}
