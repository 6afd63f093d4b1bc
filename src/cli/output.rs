//! Results as a table, as JSON or as CSV. Text from a trace stays text in all three.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};

use rayon::prelude::*;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::terminal::{printable, printable_data, printable_lines};
use crate::formats::export::without_formula;
use crate::query::tree::Value;
use crate::render::{percent, readable, value_text};

/// A column of text is padded to at most this width, so that one long name does not push all rows apart.
const WIDEST_PADDING: usize = 48;
/// Deeper rows are indented no further, or a table would be as large as the square of its depth.
const DEEPEST_INDENT: usize = 80;
const ROWS_PER_TASK: usize = 2048;

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct OutputArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print CSV
    #[arg(long)]
    csv: bool,
}

#[derive(Clone)]
pub enum Cell {
    Text(String),
    /// As a machine and as a person would have it.
    Number {
        exact: String,
        readable: String,
    },
    Missing,
}

impl Cell {
    pub fn text(text: impl ToString) -> Cell {
        Cell::Text(text.to_string())
    }

    /// A name in a tree.
    pub(super) fn indented(depth: u32, name: impl std::fmt::Display) -> Cell {
        let indent = 2 * DEEPEST_INDENT.min(depth as usize);
        Cell::Text(format!("{:indent$}{name}", ""))
    }

    pub fn number(exact: impl ToString, readable: impl ToString) -> Cell {
        Cell::Number { exact: exact.to_string(), readable: readable.to_string() }
    }

    pub fn readable(&self) -> Cow<'_, str> {
        match self {
            Cell::Text(text) | Cell::Number { readable: text, .. } => printable(text),
            Cell::Missing => "".into(),
        }
    }

    pub fn count(count: Option<impl ToString + Copy>) -> Cell {
        count.map_or(Cell::Missing, |count| Cell::number(count, count))
    }
}

impl From<Value> for Cell {
    fn from(value: Value) -> Cell {
        match value {
            Value::Time(time) => Cell::number(time.0, time),
            Value::Bytes(bytes) => Cell::number(bytes, value_text(value)),
            Value::Count(count) => Cell::number(count, count),
            Value::Number(number) => Cell::number(number, readable(number)),
            Value::Share(share) => Cell::number(share, percent(share)),
            Value::Missing => Cell::Missing,
        }
    }
}

/// A value as JSON has it.
pub struct Exact(pub Value);

impl Serialize for Exact {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Time(time) => time.serialize(serializer),
            Value::Count(count) | Value::Bytes(count) => count.serialize(serializer),
            Value::Number(number) | Value::Share(number) => number.serialize(serializer),
            Value::Missing => serializer.serialize_unit(),
        }
    }
}

pub struct Table<'a, Row> {
    /// A line above the table, for people only.
    pub caption: Option<String>,
    /// A table for people drops `_ns` from these, as its times have units.
    pub columns: &'a [&'a str],
    pub rows: &'a [Row],
    /// Called as rows are written, since there may be millions.
    pub cells: &'a (dyn Fn(&Row) -> Vec<Cell> + Sync),
}

impl OutputArgs {
    pub fn is_for_people(&self) -> bool {
        !self.json && !self.csv
    }

    pub fn print<Row: Sync>(&self, json: &impl Serialize, table: &Table<Row>) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        if self.is_for_people() {
            table.write_aligned(&mut out)?;
        } else if io::stdout().is_terminal() {
            let mut data = Vec::new();
            self.write_data(json, table, &mut data)?;
            out.write_all(printable_data(&String::from_utf8_lossy(&data)).as_bytes())?;
        } else {
            self.write_data(json, table, &mut out)?;
        }
        out.flush()
    }

    fn write_data<Row: Sync>(&self, json: &impl Serialize, table: &Table<Row>, mut out: impl Write) -> io::Result<()> {
        if self.csv {
            return table.write_csv(out);
        }
        serde_json::to_writer_pretty(&mut out, json)?;
        writeln!(out)
    }
}

#[derive(Clone, Copy, Default)]
struct ColumnLayout {
    width: usize,
    has_text: bool,
    has_values: bool,
}

impl<Row: Sync> Table<'_, Row> {
    /// Has `format` turn the header and then the rows into text, on all cores.
    fn write_rows(
        &self,
        out: &mut impl Write,
        header: Vec<Cell>,
        format: impl Fn(&mut dyn Iterator<Item = Vec<Cell>>) -> io::Result<Vec<u8>> + Sync,
    ) -> io::Result<()> {
        out.write_all(&format(&mut std::iter::once(header))?)?;
        for rows in self.rows.chunks(32 * ROWS_PER_TASK) {
            let texts = rows.par_chunks(ROWS_PER_TASK).map(|rows| format(&mut rows.iter().map(self.cells)));
            texts.collect::<io::Result<Vec<_>>>()?.iter().try_for_each(|text| out.write_all(text))?;
        }
        out.flush()
    }

    pub fn write_csv(&self, mut out: impl Write) -> io::Result<()> {
        self.write_rows(&mut out, self.columns.iter().map(Cell::text).collect(), |rows| {
            let mut csv = csv::Writer::from_writer(Vec::new());
            for row in rows {
                csv.write_record(row.into_iter().map(|cell| match cell {
                    Cell::Text(text) => without_formula(&text),
                    Cell::Number { exact, .. } => exact,
                    Cell::Missing => String::new(),
                }))?;
            }
            csv.into_inner().map_err(csv::IntoInnerError::into_error)
        })
    }

    /// Columns without any value are left out.
    fn write_aligned(&self, out: &mut impl Write) -> io::Result<()> {
        if let Some(caption) = &self.caption {
            writeln!(out, "{}", printable_lines(caption))?;
        }
        if self.rows.is_empty() {
            return Ok(());
        }
        let header: Vec<Cell> = self.columns.iter().map(|name| Cell::text(name.trim_end_matches("_ns"))).collect();
        let fitting = |title: &Cell| ColumnLayout { width: title.readable().width(), ..ColumnLayout::default() };
        let rows = self.rows.par_iter().with_min_len(ROWS_PER_TASK);
        let layouts = rows.map(|row| (self.cells)(row).iter().map(ColumnLayout::of).collect()).reduce(
            || header.iter().map(fitting).collect(),
            |mut all: Vec<ColumnLayout>, other| {
                all.iter_mut().zip(other).for_each(|(own, other)| own.widen(other));
                all
            },
        );
        self.write_rows(out, header, |rows| {
            let mut text = Vec::new();
            for row in rows {
                let start = text.len();
                for (layout, cell) in layouts.iter().zip(&row).filter(|(layout, _)| layout.has_values) {
                    // `format!` would count characters, and a terminal gives some two cells and some none.
                    let cell = cell.readable();
                    let padding = layout.width.saturating_sub(cell.width());
                    let (before, after) = if layout.has_text { (0, padding) } else { (padding, 0) };
                    write!(text, "{:before$}{cell}{:after$}  ", "", "")?;
                }
                text.truncate(start + text[start..].trim_ascii_end().len());
                text.push(b'\n');
            }
            Ok(text)
        })
    }
}

impl ColumnLayout {
    fn of(cell: &Cell) -> ColumnLayout {
        let width = cell.readable().width().min(WIDEST_PADDING);
        ColumnLayout { width, has_text: matches!(cell, Cell::Text(_)), has_values: !matches!(cell, Cell::Missing) }
    }

    fn widen(&mut self, other: ColumnLayout) {
        self.width = self.width.max(other.width);
        self.has_text |= other.has_text;
        self.has_values |= other.has_values;
    }
}
