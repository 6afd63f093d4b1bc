//! The files that commands write: their options, and what is said if they cannot be written.

use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::Failure;
use crate::files::{Existing, write_whole};
use crate::render::figure::FigureFormat;
use crate::render::raster::MAX_SIDE;

#[derive(Clone)]
pub struct FigurePath {
    pub path: PathBuf,
    pub format: FigureFormat,
}

impl FromStr for FigurePath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<FigurePath, Self::Err> {
        Ok(FigurePath { path: text.into(), format: FigureFormat::of(Path::new(text))? })
    }
}

/// Such as `1600x900`.
pub fn size_from([least_width, least_height]: [usize; 2], text: &str) -> Result<[usize; 2], String> {
    let side = |text: &str, least| text.trim().parse().ok().filter(|side| (least..=MAX_SIDE).contains(side));
    let sides = text.split_once(['x', 'X', '×']);
    let size = sides.and_then(|(width, height)| Some([side(width, least_width)?, side(height, least_height)?]));
    size.ok_or_else(|| format!("expected a size from {least_width}x{least_height} to {MAX_SIDE}x{MAX_SIDE}"))
}

pub fn exists(path: &Path) -> Failure {
    Failure::Unusable(format!("{}: it exists; --force replaces it", path.display()))
}

pub fn write_file(path: &Path, existing: Existing, bytes: &[u8]) -> Result<(), Failure> {
    write_whole(path, existing, |out| out.write_all(bytes)).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => exists(path),
        _ => Failure::Unusable(format!("{}: cannot be written: {error}", path.display())),
    })
}
