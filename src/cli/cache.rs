//! `traceloom cache`

use std::io::{self, Write};
use std::time::UNIX_EPOCH;

use indicatif::{DecimalBytes, HumanDuration};
use serde_json::json;

use super::output::{Cell, OutputArgs, Table};
use super::terminal::printable;
use super::{Done, Failure};
use crate::load::{Cache, CacheEntry};
use crate::trace::TimeUnit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the indexes, the most recently used first
    List(OutputArgs),
    /// Remove all indexes. No trace is touched
    Clear,
}

fn seconds_since_1970(entry: &CacheEntry) -> u64 {
    entry.last_used.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

fn describe(entries: &[CacheEntry]) -> String {
    let bytes = DecimalBytes(entries.iter().map(|entry| entry.bytes).sum());
    format!("{} {}, {bytes}", entries.len(), if entries.len() == 1 { "index" } else { "indexes" })
}

pub(super) fn run(command: &Command) -> Result<Done, Failure> {
    let cache = Cache::standard().map_err(Failure::Usage)?;
    let folder = printable(&cache.folder.0.to_string_lossy()).into_owned();
    let unusable = |error: io::Error| Failure::Unusable(format!("{folder}: {error}"));
    let Command::List(output) = command else {
        writeln!(io::stdout(), "Removed {} from {folder}", describe(&cache.clear().map_err(unusable)?))?;
        return Ok(Done::Clean);
    };
    let entries = cache.list().map_err(unusable)?;
    let as_json = |entry: &CacheEntry| {
        let (trace, format) = entry.trace.clone().unzip();
        let index = entry.index.to_string_lossy();
        json!({
            "trace": trace, "format": format, "time_unit": entry.time_unit.map(TimeUnit::symbol),
            "bytes": entry.bytes, "last_used": seconds_since_1970(entry), "index": index,
        })
    };
    let cells = |entry: &CacheEntry| {
        let (trace, format) = entry
            .trace
            .clone()
            .unwrap_or_else(|| ("(unreadable, damaged or of another version)".to_owned(), String::new()));
        let age = format!("{} ago", HumanDuration(entry.last_used.elapsed().unwrap_or_default()));
        let size = Cell::number(entry.bytes, DecimalBytes(entry.bytes));
        vec![
            size,
            Cell::number(seconds_since_1970(entry), age),
            Cell::text(format),
            entry.time_unit.map_or(Cell::Missing, |unit| Cell::text(unit.symbol())),
            Cell::text(trace),
        ]
    };
    let caption = Some(format!("{} of at most {}, in {folder}", describe(&entries), DecimalBytes(cache.limit)));
    let table = Table {
        caption,
        columns: &["bytes", "last_used", "format", "time_unit", "trace"],
        rows: &entries,
        cells: &cells,
    };
    output.print(&entries.iter().map(as_json).collect::<Vec<_>>(), &table)?;
    Ok(Done::Clean)
}
