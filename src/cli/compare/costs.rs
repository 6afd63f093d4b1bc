//! The differences of functions or call paths, as a table, as JSON and as CSV.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::cli::output::{Cell, Exact, OutputArgs, Table};
use crate::engine::{Region, TableRequest, TableRow};
use crate::query::compare::{self, Basis, Comparison, Difference, Pair};
use crate::query::tree::{Aspect, Measure, Shape, TreeView, Unfolding, Value};
use crate::render::{count_of, percent, value_text};
use crate::trace::{LaneTime, Quantity};

/// For all that a comparison needs of one run.
pub fn table_request(region: Region, measure: &Measure, view: TreeView) -> TableRequest {
    let unfolding = Unfolding { depth: if view == TreeView::Functions { 0 } else { u32::MAX }, ..Unfolding::default() };
    let shape = Shape { view, unfolding, ..Shape::default() };
    TableRequest { region, style: None, columns: compare::columns(measure), shape, rows: 0..usize::MAX }
}

pub fn common_quantity([a, b]: [Quantity; 2]) -> Result<Quantity, String> {
    match a.name() == b.name() {
        true => Ok(a),
        false => Err(format!("A is measured in {} and B in {}; choose a layer that both have", a.name(), b.name())),
    }
}

/// With its sign. `text` spells its size.
pub fn change_text(pair: Pair, text: impl Fn(Value) -> String) -> String {
    let Some(change) = pair.change() else { return String::new() };
    let size = match pair.0[0] {
        Value::Time(_) => Value::Time(LaneTime(pair.nanos().unwrap_or(0).unsigned_abs())),
        Value::Bytes(_) => Value::Bytes(change.abs() as u64),
        Value::Count(_) => Value::Count(change.abs() as u64),
        _ => Value::Number(change.abs()),
    };
    if change == 0.0 { "0".to_owned() } else { format!("{}{}", if change < 0.0 { "-" } else { "+" }, text(size)) }
}

pub fn ratio_text(pair: Pair) -> String {
    match (pair.ratio(), pair.change()) {
        (_, None | Some(0.0)) => String::new(),
        (None, _) => "new".to_owned(),
        (Some(ratio @ 9.0..), _) => value_text(Value::Share(ratio + 1.0)),
        // With a sign, `>99.9%` would read as an arrow.
        (Some(ratio), _) if (0.999..1.0).contains(&ratio.abs()) => format!("{:+.1}%", 99.9f64.copysign(ratio)),
        (Some(ratio), _) => format!("{}{}", if ratio < 0.0 { "-" } else { "+" }, percent(ratio.abs())),
    }
}

pub fn describe_basis(basis: Basis, [a, b]: [usize; 2]) -> String {
    let ranks = if a == b { count_of(a, "rank") } else { format!("{} in A and {b} in B", count_of(a, "rank")) };
    if basis == Basis::Total { format!("in total, over {ranks}") } else { format!("per rank, of {ranks}") }
}

pub struct CostsOutput<'a> {
    pub comparison: &'a Comparison<TableRow>,
    pub measure: &'a Measure,
    pub quantity: Quantity,
    /// That of the plain columns.
    pub aspect: Aspect,
    pub ranks: [usize; 2],
    pub is_tree: bool,
}

/// Three columns: both runs' values and the change.
struct Columns {
    keys: [String; 3],
    aspect: Aspect,
    basis: Basis,
}

struct Json<'a>(&'a CostsOutput<'a>, &'a [Columns], &'a Difference);

impl CostsOutput<'_> {
    fn columns(&self) -> Vec<Columns> {
        let unit = match self.measure {
            Measure::Time if self.quantity.is_weight() => format!("_{}", self.quantity.name()),
            Measure::Time => "_ns".to_owned(),
            _ => String::new(),
        };
        let columns = |what: &str, unit: &str, aspect, basis| Columns {
            keys: ["a", "b", "delta"].map(|side| format!("{side}{what}{unit}")),
            aspect,
            basis,
        };
        let (other, word) = if self.aspect == Aspect::Exclusive {
            (Aspect::Inclusive, "_inclusive")
        } else {
            (Aspect::Exclusive, "_exclusive")
        };
        vec![
            columns("", &unit, self.aspect, Basis::Total),
            columns("_per_rank", &unit, self.aspect, Basis::PerRank(self.ranks)),
            columns(word, &unit, other, Basis::Total),
            columns("_calls", "", Aspect::Calls, Basis::Total),
        ]
    }

    fn pair(&self, difference: &Difference, columns: &Columns) -> Pair {
        self.comparison.pair(difference, columns.aspect).on(columns.basis)
    }

    fn cells(&self, difference: &Difference, columns: &Columns) -> [Cell; 3] {
        let pair = self.pair(difference, columns);
        let exact = pair.nanos().map(|nanos| nanos.to_string()).or(pair.change().map(|change| change.to_string()));
        [
            pair.0[0].into(),
            pair.0[1].into(),
            exact.map_or(Cell::Missing, |exact| Cell::number(exact, change_text(pair, value_text))),
        ]
    }

    /// The name in the second run, if that is another.
    fn other_name(&self, difference: &Difference) -> Option<&str> {
        let [_, b] = self.comparison.rows(difference);
        b.map(|b| &*b.row.name).filter(|name| *name != self.comparison.name(difference))
    }

    fn with_exact_table<T>(&self, work: impl FnOnce(&Table<Difference>) -> T) -> T {
        let all = self.columns();
        let keys = all.iter().flat_map(|own| &own.keys).map(String::as_str);
        let columns = Vec::from_iter(["function", "function_b", "depth"].into_iter().chain(keys));
        let cells = |own: &Difference| {
            let about = [
                Cell::text(self.comparison.name(own)),
                self.other_name(own).map_or(Cell::Missing, Cell::text),
                Cell::count(Some(own.depth)),
            ];
            about.into_iter().chain(all.iter().flat_map(|columns| self.cells(own, columns))).collect()
        };
        work(&Table { caption: None, columns: &columns, rows: &self.comparison.differences, cells: &cells })
    }

    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        self.with_exact_table(|table| table.write_csv(out))
    }

    /// People get no row in which nothing differs, and both bases where those differ.
    pub(super) fn print(&self, runs: &str, basis: Basis, output: &OutputArgs) -> io::Result<()> {
        let (all, differences) = (self.columns(), &self.comparison.differences);
        if !output.is_for_people() {
            let json = Vec::from_iter(differences.iter().map(|own| Json(self, &all, own)));
            return self.with_exact_table(|table| output.print(&json, table));
        }
        let is_shown = |own: &&Columns| own.basis == basis || self.ranks[0] != self.ranks[1];
        let shown = Vec::from_iter(all[..2].iter().filter(is_shown));
        let changes = |own: &Difference| shown.iter().any(|columns| self.pair(own, columns).change() != Some(0.0));
        let mut next_change = usize::MAX;
        let mut rows = Vec::from_iter(differences.iter().enumerate().rev().filter_map(|(position, own)| {
            next_change = if changes(own) { position } else { next_change };
            (next_change < own.end).then_some(*own)
        }));
        rows.reverse();
        let what = format!(
            "{} {}",
            if self.is_tree { "Inclusive" } else { "Exclusive" },
            match self.measure {
                Measure::Time => self.quantity.name(),
                other => other.name(),
            }
        );
        let same = match (differences.len() - rows.len(), rows.is_empty()) {
            (count, true) => {
                format!("\nNo difference in {}.", count_of(count, if self.is_tree { "call path" } else { "function" }))
            }
            (0, false) => String::new(),
            (count, false) => format!("; {count} without one are left out"),
        };
        let caption = Some(format!("{runs}\n{what}, by its change {}{same}", describe_basis(basis, self.ranks)));
        let titles = shown.iter().flat_map(|own| match own.basis {
            Basis::Total => ["A", "B", "change", "%"],
            Basis::PerRank(_) => ["A/rank", "B/rank", "change/rank", "%"],
        });
        let cells = |own: &Difference| {
            let ratio = |columns| Cell::number("", ratio_text(self.pair(own, columns)));
            let numbers = shown.iter().flat_map(|columns| self.cells(own, columns).into_iter().chain([ratio(columns)]));
            numbers.chain([Cell::indented(own.depth, self.comparison.name(own))]).collect()
        };
        output.print(
            &(),
            &Table { caption, columns: &Vec::from_iter(titles.chain(["function"])), rows: &rows, cells: &cells },
        )
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (&Json(output, all, difference), mut map) = (self, serializer.serialize_map(None)?);
        map.serialize_entry("function", output.comparison.name(difference))?;
        output.other_name(difference).map(|name| map.serialize_entry("function_b", name)).transpose()?;
        output.is_tree.then(|| map.serialize_entry("depth", &difference.depth)).transpose()?;
        for columns in all {
            let pair = output.pair(difference, columns);
            for (key, value) in columns.keys.iter().zip(pair.0) {
                map.serialize_entry(key, &Exact(value))?;
            }
            match (pair.0, pair.nanos()) {
                (_, Some(nanos)) => map.serialize_entry(&columns.keys[2], &nanos),
                ([Value::Count(a) | Value::Bytes(a), Value::Count(b) | Value::Bytes(b)], _) => {
                    map.serialize_entry(&columns.keys[2], &(i128::from(b) - i128::from(a)))
                }
                _ => map.serialize_entry(&columns.keys[2], &pair.change()),
            }?;
        }
        map.end()
    }
}
