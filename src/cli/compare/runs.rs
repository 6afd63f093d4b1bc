//! How two runs differ as wholes: in size, duration, efficiency and metadata.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde_json::json;

use super::costs::{change_text, ratio_text};
use crate::cli::output::{Cell, Exact, OutputArgs, Table};
use crate::engine::{Overview, Region, Selection, ranks_of};
use crate::query::compare::Pair;
use crate::query::findings::{Efficiency, Factors};
use crate::query::tree::Value;
use crate::render::value_text;

pub struct RunSummary {
    figures: Vec<(String, Value)>,
    metadata: BTreeMap<String, String>,
}

impl RunSummary {
    /// `efficiency` is that of `region`.
    pub fn new(
        overview: &Overview,
        selection: &Selection,
        region: &Region,
        efficiency: Option<Efficiency>,
    ) -> RunSummary {
        let (lanes, time) =
            (region.lanes(&selection.lanes), if overview.profile.is_some() { overview.span } else { region.time });
        let efficiency =
            efficiency.or(overview.stored_efficiency().filter(|_| lanes.len() == selection.table.active_lanes));
        let size = [
            ("ranks", Value::Count(ranks_of(&selection.table, lanes) as u64)),
            ("lanes", Value::Count(lanes.len() as u64)),
            ("duration_ns", if overview.has_time { Value::Time(time.duration().into()) } else { Value::Missing }),
        ];
        let parts = [
            ("", efficiency.map(|own| own.overall)),
            ("mpi_", efficiency.and_then(|own| own.mpi)),
            ("openmp_", efficiency.and_then(|own| own.openmp)),
        ];
        let factors = |(part, own): (&str, Option<Factors>)| {
            let all = [
                ("parallel_efficiency", own.map(|own| own.parallel)),
                ("load_balance", own.and_then(|own| own.load_balance)),
                ("communication_efficiency", own.map(|own| own.communication)),
            ];
            all.map(|(name, share)| (format!("{part}{name}"), share.map_or(Value::Missing, Value::Share)))
        };
        let figures =
            size.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(parts.into_iter().flat_map(factors));
        let metadata = overview.own_metadata().map(|(key, value)| (key.clone(), value.clone()));
        RunSummary {
            figures: figures.collect(),
            metadata: metadata.chain([("format".to_owned(), overview.format.clone())]).collect(),
        }
    }
}

pub struct RunsOutput {
    /// Those that either run has.
    figures: Vec<(String, Pair)>,
    /// Only the entries that differ.
    metadata: Vec<(String, [Option<String>; 2])>,
}

impl RunsOutput {
    pub fn new([a, b]: [RunSummary; 2]) -> RunsOutput {
        let figures = a.figures.into_iter().zip(b.figures).map(|((name, a), (_, b))| (name, Pair([a, b])));
        let keys = BTreeSet::from_iter(a.metadata.keys().chain(b.metadata.keys()));
        let entries =
            keys.into_iter().map(|key| (key.clone(), [&a.metadata, &b.metadata].map(|own| own.get(key).cloned())));
        let mut metadata = Vec::from_iter(entries.filter(|(_, [a, b])| a != b));
        // What only one run records says the least.
        metadata.sort_by_key(|(_, values)| values.contains(&None));
        RunsOutput { figures: figures.filter(|(_, pair)| pair.0 != [Value::Missing; 2]).collect(), metadata }
    }

    /// Its name, both values and the change.
    pub fn rows(&self, are_for_people: bool) -> Vec<[Cell; 4]> {
        let figure = |(key, pair): &(String, Pair)| {
            let words =
                || key.trim_end_matches("_ns").replace('_', " ").replace("mpi", "MPI").replace("openmp", "OpenMP");
            let change = pair.change().map(|change| {
                let text = match (pair.0[0], ratio_text(*pair)) {
                    (Value::Share(_), _) if change != 0.0 => format!("{:+.1} points", change * 100.0),
                    (_, ratio) if ratio.is_empty() => change_text(*pair, value_text),
                    (_, ratio) => format!("{} ({ratio})", change_text(*pair, value_text)),
                };
                Cell::number(change, text)
            });
            [
                Cell::text(if are_for_people { words() } else { key.clone() }),
                pair.0[0].into(),
                pair.0[1].into(),
                change.unwrap_or(Cell::Missing),
            ]
        };
        let entry = |(key, values): &(String, [Option<String>; 2])| {
            let [a, b] = values.each_ref().map(|value| value.as_ref().map_or(Cell::Missing, Cell::text));
            [Cell::text(key), a, b, Cell::Missing]
        };
        self.figures.iter().map(figure).chain(self.metadata.iter().map(entry)).collect()
    }

    /// How many of the rows are figures. Metadata follows them.
    pub fn figure_count(&self) -> usize {
        self.figures.len()
    }

    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        table_of(&self.rows(false), None).write_csv(out)
    }

    pub(super) fn print(&self, caption: String, output: &OutputArgs) -> io::Result<()> {
        let figures = self.figures.iter().map(|(key, pair)| {
            (key.clone(), json!({"a": Exact(pair.0[0]), "b": Exact(pair.0[1]), "delta": pair.change()}))
        });
        let metadata = self.metadata.iter().map(|(key, [a, b])| (key.clone(), json!({"a": a, "b": b})));
        let json = serde_json::Map::from_iter(figures.chain([("metadata".to_owned(), metadata.collect())]));
        output.print(&json, &table_of(&self.rows(output.is_for_people()), Some(caption)))
    }
}

fn table_of(rows: &[[Cell; 4]], caption: Option<String>) -> Table<'_, [Cell; 4]> {
    Table { caption, columns: &["property", "a", "b", "change"], rows, cells: &|row| row.to_vec() }
}
