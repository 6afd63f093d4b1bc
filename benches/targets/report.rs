//! The results, as one Markdown table per part with a row per input.

use std::cell::RefCell;

#[derive(Default)]
pub struct Report(RefCell<Vec<Cell>>);

struct Cell {
    table: &'static str,
    row: &'static str,
    column: String,
    text: String,
}

pub fn time(milliseconds: f64) -> String {
    match milliseconds {
        ..10.0 => format!("{milliseconds:.1} ms"),
        ..1000.0 => format!("{milliseconds:.0} ms"),
        _ => format!("{:.1} s", milliseconds / 1e3),
    }
}

/// A miss is in bold.
pub fn judged(text: String, is_met: bool) -> String {
    if is_met { text } else { format!("**{text}**") }
}

pub fn time_within(milliseconds: f64, most: f64) -> String {
    judged(time(milliseconds), milliseconds <= most)
}

pub fn ratio_within(milliseconds: f64, yardstick: f64, most: Option<f64>) -> String {
    let ratio = milliseconds / yardstick;
    judged(format!("{}, {ratio:.2} x", time(milliseconds)), most.is_none_or(|most| ratio <= most))
}

fn distinct<'a>(all: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    all.fold(Vec::new(), |mut seen, one| {
        seen.extend((!seen.contains(&one)).then_some(one));
        seen
    })
}

impl Report {
    pub fn add(&self, table: &'static str, row: &'static str, column: &str, text: String) {
        eprintln!("{row}: {table}: {column}: {text}");
        self.0.borrow_mut().push(Cell { table, row, column: column.to_owned(), text });
    }

    pub fn print(&self) {
        let cells = self.0.borrow();
        for table in distinct(cells.iter().map(|cell| cell.table)) {
            let own = || cells.iter().filter(|cell| cell.table == table);
            let columns = distinct(own().map(|cell| &*cell.column));
            println!("### {table}\n\n| Input | {} |\n|---|{}", columns.join(" | "), "---|".repeat(columns.len()));
            for row in distinct(own().map(|cell| cell.row)) {
                let text = |column: &&str| {
                    own().find(|cell| cell.row == row && cell.column == *column).map_or("", |cell| &*cell.text)
                };
                println!("| `{row}` | {} |", columns.iter().map(text).collect::<Vec<_>>().join(" | "));
            }
            println!();
        }
    }
}
