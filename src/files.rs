//! Writing what the user exports.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    Keep,
    Replace,
}

/// The file appears whole or not at all. If one is kept, the error is `AlreadyExists`.
pub fn write_whole(
    path: &Path,
    existing: Existing,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if existing == Existing::Keep && path.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    // Through a link, as a plain write would go.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let create = |name: &Path| std::fs::File::create_new(name);
    let mut file = tempfile::Builder::new().prefix(".traceloom-").make_in(path.parent().unwrap_or(&path), create)?;
    let mut out = BufWriter::with_capacity(1 << 16, file.as_file_mut());
    write(&mut out).and_then(|()| out.flush())?;
    drop(out);
    if existing == Existing::Keep {
        file.persist_noclobber(path)?
    } else {
        file.persist(path)?
    };
    Ok(())
}

/// A path as a shell would read it: without the quotes and spaces that come along in a paste, and with `~` for home.
pub fn typed_path(text: &str) -> PathBuf {
    let typed = text.trim().trim_matches(['"', '\'']);
    let from_home = Path::new(typed).strip_prefix("~").ok().zip(std::env::home_dir());
    from_home.map_or_else(|| typed.into(), |(rest, home)| home.join(rest))
}
