//! Finds and reads source files. A trace is someone else's data, so a path in it is believed only within the
//! database's own `src` folder and the folders that the user has named.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::formats::folder_of;
use crate::load::Source;
use crate::trace::Scratch;

const LARGEST: u64 = 16 << 20;
/// In parts of a path. To try all ends would cost the square of its length.
const LONGEST_END: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceRequest {
    /// As the trace has it.
    pub file: Arc<str>,
    pub roots: Vec<PathBuf>,
    /// Files outside the roots that the user has agreed to see.
    pub allowed: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SourceFile {
    Found {
        path: PathBuf,
        lines: Vec<String>,
    },
    /// There is a file at the trace's path, but outside the roots. This is where its links lead.
    Outside(PathBuf),
    Unreadable(String),
    Missing,
}

pub fn find(request: &SourceRequest, trace: &Source, scratch: &Scratch) -> SourceFile {
    let parts: Vec<&str> = request.file.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
    let trace = trace.clone().into_path().and_then(|path| path.canonicalize().ok());
    let folder = trace.and_then(|path| folder_of(&path, scratch).ok()?.path().canonicalize().ok());
    // The database's folder is resolved, but not its `src`, which might be a link to anywhere.
    let given = request.roots.iter().filter_map(|root| root.canonicalize().ok());
    let roots: Vec<PathBuf> = folder.iter().map(|folder| folder.join("src")).chain(given).collect();
    let real_file = |path: PathBuf| path.canonicalize().ok().filter(|path| path.is_file());
    // The longest end of the path first, since the program was built somewhere else.
    let ends = (parts.len().saturating_sub(LONGEST_END)..parts.len())
        .map(|skipped| parts[skipped..].iter().collect::<PathBuf>());
    let mut candidates = ends.flat_map(|end| roots.iter().map(move |root| root.join(&end))).filter_map(real_file);
    let as_recorded = real_file(folder.unwrap_or_default().join(&*request.file));
    let is_within = |path: &PathBuf| roots.iter().any(|root| path.starts_with(root));
    match (as_recorded.clone().filter(is_within).or_else(|| candidates.find(is_within)), as_recorded) {
        (None, None) => SourceFile::Missing,
        (None, Some(path)) if !request.allowed.contains(&path) => SourceFile::Outside(path),
        (Some(path), _) | (None, Some(path)) => match read(&path) {
            Ok(bytes) => SourceFile::Found {
                path,
                lines: encoding_rs::UTF_8.decode(&bytes).0.lines().map(str::to_owned).collect(),
            },
            Err(error) => SourceFile::Unreadable(format!("{}: {error}", path.display())),
        },
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if std::fs::File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)? as u64 > LARGEST {
        return Err(io::Error::other("it is larger than 16 MB"));
    }
    Ok(bytes)
}
