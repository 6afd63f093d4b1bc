//! What was wrong with the input, counted by cause so that a thousand killed ranks make one line.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

const NAMED_FILES: usize = 3;

#[derive(Default)]
pub(super) struct Warnings(BTreeMap<String, Occurrences>);

#[derive(Default)]
struct Occurrences {
    files: BTreeSet<String>,
    count: u64,
}

impl Warnings {
    /// `count` is 0 for a cause that is not countable.
    pub fn add(&mut self, file: &str, cause: &str, count: u64) {
        let occurrences = self.0.entry(cause.to_owned()).or_default();
        occurrences.files.insert(file.to_owned());
        occurrences.count += count;
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |(cause, Occurrences { files, count }): (&String, &Occurrences)| {
            let mut line = files.iter().take(NAMED_FILES).map(String::as_str).collect::<Vec<_>>().join(", ");
            if files.len() > NAMED_FILES {
                let _ = write!(line, " and {} more", files.len() - NAMED_FILES);
            }
            match count {
                0 => format!("{line}: {cause}"),
                _ => format!("{line}: {cause} ({count} in all)"),
            }
        };
        self.0.iter().map(line).collect()
    }
}
