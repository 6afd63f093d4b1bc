//! Results as a table, as JSON or as CSV. Text from a trace stays text in all three.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use serde::Serialize;

use crate::query::tree::Value;
use crate::render::{percent, readable};

/// A column of text is padded to at most this width, so that one long name does not push all rows apart.
const WIDEST_PADDING: usize = 48;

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
            Value::Count(count) => Cell::number(count, count),
            Value::Number(number) => Cell::number(number, readable(number)),
            Value::Share(share) => Cell::number(share, percent(share)),
            Value::Missing => Cell::Missing,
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
    pub cells: &'a dyn Fn(&Row) -> Vec<Cell>,
}

impl OutputArgs {
    pub fn is_for_people(&self) -> bool {
        !self.json && !self.csv
    }

    pub fn print<Row>(&self, json: &impl Serialize, table: &Table<Row>) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        if self.json {
            serde_json::to_writer_pretty(&mut out, json)?;
            writeln!(out)?;
        } else if self.csv {
            table.write_csv(&mut out)?;
        } else {
            table.write_aligned(&mut out)?;
        }
        out.flush()
    }
}

#[derive(Clone, Copy, Default)]
struct ColumnLayout {
    width: usize,
    has_text: bool,
    has_values: bool,
}

impl<Row> Table<'_, Row> {
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(out);
        for row in
            std::iter::once(self.columns.iter().map(Cell::text).collect()).chain(self.rows.iter().map(self.cells))
        {
            let fields = row.into_iter().map(|cell| match cell {
                // A spreadsheet would run it as a formula.
                Cell::Text(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => format!("'{text}"),
                Cell::Text(text) | Cell::Number { exact: text, .. } => text,
                Cell::Missing => String::new(),
            });
            csv.write_record(fields).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })?;
        }
        csv.flush()
    }

    /// Columns without any value are left out.
    fn write_aligned(&self, out: &mut impl Write) -> io::Result<()> {
        let header: Vec<Cell> = self.columns.iter().map(|name| Cell::text(name.trim_end_matches("_ns"))).collect();
        let fitting = |title: &Cell| ColumnLayout { width: title.readable().len(), ..ColumnLayout::default() };
        let mut layouts: Vec<ColumnLayout> = header.iter().map(fitting).collect();
        for row in self.rows.iter().map(self.cells) {
            for (layout, cell) in layouts.iter_mut().zip(&row) {
                layout.width = layout.width.max(cell.readable().chars().count().min(WIDEST_PADDING));
                layout.has_text |= matches!(cell, Cell::Text(_));
                layout.has_values |= !matches!(cell, Cell::Missing);
            }
        }
        if let Some(caption) = &self.caption {
            writeln!(out, "{caption}")?;
        }
        for row in std::iter::once(header).chain(self.rows.iter().map(self.cells)).filter(|_| !self.rows.is_empty()) {
            let padded = |(&ColumnLayout { width, has_text, .. }, cell): (_, &Cell)| match has_text {
                true => format!("{:<width$}  ", cell.readable()),
                false => format!("{:>width$}  ", cell.readable()),
            };
            let line: String = layouts.iter().zip(&row).filter(|(layout, _)| layout.has_values).map(padded).collect();
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// A terminal would obey control characters.
fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// For a message about what the user typed, whose further lines point at the fault.
pub fn tell_usage(message: &str) {
    let lines: Vec<Cow<str>> = message.lines().map(printable).collect();
    let _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
}

/// Writes a line to standard error. Unlike `eprintln!` it does not panic if that is closed.
pub fn tell(kind: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}
