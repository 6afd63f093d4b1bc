//! The catalogue of runs.

use std::path::PathBuf;

/// The library that is used unless the user names another. `None` if there is no home.
pub fn standard_path() -> Option<PathBuf> {
    None
}
