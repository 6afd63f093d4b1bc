//! Listing a large library.

use std::path::Path;

use crate::report::Report;

pub fn benchmark(_folder: &Path, _report: &Report) {}
