//! The formats that can be written, what their files are called, and how to know an earlier export.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::marks::is_signed;
use super::{otf, paje, tau};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Target {
    /// One Paje file
    Paje,
    /// A folder with a root file and a Paje file for each process
    Vite,
    /// A folder with an OTF 1 trace
    Otf,
    /// A folder with a merged TAU trace
    Tau,
    /// One Chrome JSON file, for Perfetto
    Chrome,
    /// One table with a row for each call
    Csv,
}

impl Target {
    pub const ALL: [Target; 6] = [Target::Paje, Target::Vite, Target::Otf, Target::Tau, Target::Chrome, Target::Csv];

    pub fn is_folder(self) -> bool {
        matches!(self, Target::Vite | Target::Otf | Target::Tau)
    }

    /// The one that a name's extension stands for.
    pub fn of(path: &Path) -> Option<Target> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "trace" | "paje" => Target::Paje,
            "vite" | "ept" => Target::Vite,
            "otf" => Target::Otf,
            "tau" | "trc" => Target::Tau,
            "json" => Target::Chrome,
            "csv" => Target::Csv,
            _ => return None,
        })
    }

    pub(super) fn main_file(self, stem: &str) -> Option<String> {
        match self {
            Target::Vite => Some(format!("{stem}{}", paje::ROOT_FILE)),
            Target::Otf => Some(format!("{stem}{}", otf::MASTER_FILE)),
            Target::Tau => Some(tau::RECORDS_FILE.to_owned()),
            Target::Paje | Target::Chrome | Target::Csv => None,
        }
    }
}

/// Only letters that every format and tool takes in a file's name.
pub(super) fn stem_of(name: &str) -> String {
    let name = Path::new(name);
    let stem = name.file_stem().filter(|_| Target::of(name).is_some()).unwrap_or(name.as_os_str()).to_string_lossy();
    let stem: String = stem.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    if stem.starts_with(char::is_alphanumeric) { stem } else { format!("trace{stem}") }
}

/// Whether some format with several files has files of such a name.
pub fn is_part_of_a_trace(name: &str) -> bool {
    const EXTENSIONS: [&str; 20] = [
        "db", "xml", "mt", "mdb", "metric-db", "hpctrace", "hpcrun", "hpcstruct", "trc", "edf", "otf2", "evt", "def",
        "otf", "events", "marker", "ept", "prv", "pcf", "row",
    ];
    let name = name.to_lowercase();
    let unpacked = name.trim_end_matches(".gz").trim_end_matches(".z");
    unpacked.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

/// Names alone do not tell, since a recorded trace has the same: the definitions must say who wrote them.
pub fn holds_only_an_export(folder: &Path) -> io::Result<bool> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        match entry.file_name().into_string() {
            Ok(name) if entry.file_type()?.is_file() => names.push(name),
            _ => return Ok(false),
        }
    }
    let defines_all = |definitions: &&String| {
        let belongs = |name: &String| match (
            definitions.strip_suffix(paje::ROOT_FILE),
            definitions.strip_suffix(otf::DEFINITIONS_FILE),
        ) {
            _ if name == *definitions => true,
            (Some(stem), _) => name.strip_prefix(stem).is_some_and(paje::ends_a_process_file),
            (_, Some(stem)) => name.strip_prefix(stem).is_some_and(otf::ends_a_file),
            _ => *definitions == tau::DEFINITIONS_FILE && name == tau::RECORDS_FILE,
        };
        let endings = [paje::ROOT_FILE, otf::DEFINITIONS_FILE, tau::DEFINITIONS_FILE];
        endings.iter().any(|ending| definitions.ends_with(ending)) && names.iter().all(belongs)
    };
    let Some(definitions) = names.iter().find(defines_all) else { return Ok(false) };
    let mut head = Vec::new();
    File::open(folder.join(definitions))?.take(1 << 10).read_to_end(&mut head)?;
    Ok(is_signed(&head))
}
