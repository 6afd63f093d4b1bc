//! Writing what the user exports.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const UNFINISHED: &str = ".traceloom-";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    let path = resolved(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::new(error.kind(), "the folder that it would be in does not exist"),
        _ => error,
    })?;
    // The rename below would put a file in the place of a pipe, or of a device that a link leads to.
    if path.metadata().is_ok_and(|there| !there.is_file()) {
        return Err(io::Error::other("that is a folder, a pipe or a device; name a plain file"));
    }
    let create = |name: &Path| std::fs::File::create_new(name);
    let mut file = tempfile::Builder::new().prefix(UNFINISHED).make_in(path.parent().unwrap_or(&path), create)?;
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

/// Through links, as a plain write would go. The last part need not exist.
pub fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

/// A file or a folder that is made out of sight, and then appears whole. Dropping it removes what has been made.
pub struct Draft {
    hiding_place: tempfile::TempDir,
    destination: PathBuf,
}

impl Draft {
    /// `destination` must be [`resolved`].
    pub fn for_path(destination: &Path) -> io::Result<Draft> {
        let folder = destination.parent().unwrap_or(destination);
        let hiding_place = tempfile::Builder::new().prefix(UNFINISHED).tempdir_in(folder)?;
        Ok(Draft { hiding_place, destination: destination.to_owned() })
    }

    /// Where to make it.
    pub fn path(&self) -> PathBuf {
        self.hiding_place.path().join("new")
    }

    /// An empty folder gives way to a folder. To replace any other is to remove all that is in it.
    pub fn publish(mut self, existing: Existing) -> io::Result<()> {
        let (new, old) = (self.path(), self.hiding_place.path().join("old"));
        let is_in_the_way = self.destination.symlink_metadata().is_ok_and(|old| old.is_dir() || new.is_dir());
        match existing {
            Existing::Keep if new.is_file() => {
                Ok(tempfile::TempPath::try_from_path(new)?.persist_noclobber(&self.destination)?)
            }
            Existing::Replace if is_in_the_way => {
                std::fs::rename(&self.destination, &old)?;
                std::fs::rename(new, &self.destination).inspect_err(|_| {
                    let is_stranded = std::fs::rename(&old, &self.destination).is_err();
                    self.hiding_place.disable_cleanup(is_stranded);
                })
            }
            _ => std::fs::rename(new, &self.destination),
        }
    }
}

/// A path as a shell would read it: without the quotes and spaces that come along in a paste, and with `~` for home.
pub fn typed_path(text: &str) -> PathBuf {
    let typed = text.trim().trim_matches(['"', '\'']);
    let from_home = Path::new(typed).strip_prefix("~").ok().zip(std::env::home_dir());
    from_home.map_or_else(|| typed.into(), |(rest, home)| home.join(rest))
}
