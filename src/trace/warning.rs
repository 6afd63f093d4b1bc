//! What was wrong with the input, counted by cause so that a thousand killed ranks make one line.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde::{Deserialize, Serialize};

const NAMED_FILES: usize = 3;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Warnings(BTreeMap<String, Occurrences>);

#[derive(Default, Serialize, Deserialize)]
struct Occurrences {
    files: BTreeSet<String>,
    count: u64,
    /// A line at fault in the first of the files.
    example: Option<String>,
}

impl Warnings {
    /// `count` is 0 for a cause that is not countable.
    pub fn add(&mut self, file: &str, cause: &str, count: u64, example: Option<&str>) {
        let occurrences = self.0.entry(cause.to_owned()).or_default();
        if occurrences.files.first().is_none_or(|first| file < first.as_str()) {
            occurrences.example = example.map(str::to_owned);
        }
        occurrences.files.insert(file.to_owned());
        // A count may be one that a damaged file declares.
        occurrences.count = occurrences.count.saturating_add(count);
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |(cause, Occurrences { files, count, example }): (&String, &Occurrences)| {
            let mut line = files.iter().take(NAMED_FILES).map(String::as_str).collect::<Vec<_>>().join(", ");
            if files.len() > NAMED_FILES {
                let _ = write!(line, " and {} more", files.len() - NAMED_FILES);
            }
            match (count, example) {
                (0, _) => format!("{line}: {cause}"),
                (_, None) => format!("{line}: {cause} ({count} in all)"),
                (_, Some(example)) => format!("{line}: {cause} ({count} in all, the first `{example}`)"),
            }
        };
        // What is counted mostly follows from what is not, such as lone sends from a lost file.
        let (causes, effects): (Vec<_>, Vec<_>) = self.0.iter().partition(|(_, occurrences)| occurrences.count == 0);
        causes.into_iter().chain(effects).map(line).collect()
    }
}
