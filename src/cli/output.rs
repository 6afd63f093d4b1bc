//! Results as a table, as JSON or as CSV. Text from a trace stays text in all three.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use serde::Serialize;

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

    pub fn count(count: Option<impl ToString + Copy>) -> Cell {
        count.map_or(Cell::Missing, |count| Cell::number(count, count))
    }
}

pub struct Table {
    /// A line above the table, for people only.
    pub caption: Option<String>,
    /// A table for people drops `_ns` from these, as its times have units.
    pub columns: &'static [&'static str],
    pub rows: Vec<Vec<Cell>>,
}

impl OutputArgs {
    pub fn print(&self, json: &impl Serialize, table: impl FnOnce() -> Table) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        if self.json {
            serde_json::to_writer_pretty(&mut out, json)?;
            writeln!(out)?;
        } else if self.csv {
            out.write_all(&table().to_csv()?)?;
        } else {
            table().write_aligned(&mut out)?;
        }
        out.flush()
    }
}

impl Table {
    fn to_csv(&self) -> io::Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(self.columns)?;
        for row in &self.rows {
            csv.write_record(row.iter().map(|cell| match cell {
                // A spreadsheet would run it as a formula.
                Cell::Text(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => format!("'{text}"),
                Cell::Text(text) | Cell::Number { exact: text, .. } => text.clone(),
                Cell::Missing => String::new(),
            }))?;
        }
        csv.into_inner().map_err(|error| error.into_error())
    }

    /// Columns without any value are left out.
    fn write_aligned(&self, out: &mut impl Write) -> io::Result<()> {
        fn readable(cell: &Cell) -> Cow<'_, str> {
            match cell {
                Cell::Text(text) | Cell::Number { readable: text, .. } => printable(text),
                Cell::Missing => "".into(),
            }
        }
        let header: Vec<Cell> = self.columns.iter().map(|name| Cell::text(name.trim_end_matches("_ns"))).collect();
        let cells = |column: usize| self.rows.iter().map(move |row| &row[column]);
        let layout = |column: usize| {
            let widths = cells(column).chain([&header[column]]).map(|cell| readable(cell).chars().count());
            let is_numeric = cells(column).all(|cell| !matches!(cell, Cell::Text(_)));
            (column, widths.max().unwrap_or(0).min(WIDEST_PADDING), is_numeric)
        };
        let has_values = |&column: &usize| cells(column).any(|cell| !matches!(cell, Cell::Missing));
        let columns: Vec<_> = (0..header.len()).filter(has_values).map(layout).collect();
        if let Some(caption) = &self.caption {
            writeln!(out, "{caption}")?;
        }
        for row in std::iter::once(&header).chain(&self.rows).filter(|_| !columns.is_empty()) {
            let padded = |&(column, width, is_numeric): &(usize, usize, bool)| match is_numeric {
                true => format!("{:>width$}", readable(&row[column])),
                false => format!("{:<width$}", readable(&row[column])),
            };
            writeln!(out, "{}", columns.iter().map(padded).collect::<Vec<_>>().join("  ").trim_end())?;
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

/// Writes a line to standard error. Unlike `eprintln!` it does not panic if that is closed.
pub fn tell(kind: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}
