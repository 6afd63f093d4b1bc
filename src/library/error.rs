//! What can go wrong, in words that say what to do about it.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{ErrorCode, ffi};

use super::file::{PATIENCE, VERSION};
use crate::trace::Cancelled;

const ELSEWHERE: &str = "--library or TRACELOOM_LIBRARY names another place";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {fault}", path.display())]
    File { path: PathBuf, fault: Fault },
    /// The library has nothing of that name.
    #[error("{0}")]
    Unknown(String),
    /// What was asked for makes no sense for this library as it is.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Trace(String),
    /// Only within a transaction, which turns it into a fault of its file.
    #[error(transparent)]
    Sql(#[from] rusqlite::Error),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("this is not a Traceloom library, but {0}; it is left as it is")]
    Foreign(&'static str),
    #[error(
        "this library has version {0} and is from a newer Traceloom; this one knows version {VERSION}, and leaves it as it is"
    )]
    Newer(u32),
    #[error("this library is damaged ({0}) and is left as it is; restore a backup, or move it away to start a new one")]
    Damaged(String),
    #[error("another program has kept this library locked for {} s; nothing was changed", PATIENCE.as_secs())]
    Busy,
    #[error("this library or its folder cannot be written; {ELSEWHERE}")]
    ReadOnly,
    #[error("its folder cannot be made or entered: {0}; {ELSEWHERE}")]
    Unreachable(io::Error),
    #[error("it cannot be written, as when the disk or the quota is full; nothing was changed")]
    Full,
    #[error("its file system has no locks, without which a library is not safe; keep it in another place")]
    NoLocks,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Fault {
    pub(super) fn of(self, path: &Path) -> Error {
        Error::File { path: path.to_owned(), fault: self }
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Fault {
        use ErrorCode::*;
        let damaged = |cause: String| Fault::Damaged(cause.lines().next().unwrap_or_default().to_owned());
        match &error {
            rusqlite::Error::SqlInputError { msg, .. } => damaged(msg.clone()),
            rusqlite::Error::SqliteFailure(failure, _) => match failure.code {
                DatabaseBusy | DatabaseLocked => Fault::Busy,
                ReadOnly => Fault::ReadOnly,
                DiskFull => Fault::Full,
                _ if [ffi::SQLITE_IOERR_WRITE, ffi::SQLITE_IOERR_FSYNC].contains(&failure.extended_code.get()) => {
                    Fault::Full
                }
                _ if [ffi::SQLITE_IOERR_LOCK, ffi::SQLITE_IOERR_RDLOCK].contains(&failure.extended_code.get()) => {
                    Fault::NoLocks
                }
                // A table that is missing is an unknown error.
                DatabaseCorrupt | NotADatabase | ConstraintViolation | Unknown => damaged(error.to_string()),
                _ => Fault::Io(io::Error::other(error)),
            },
            _ => damaged(error.to_string()),
        }
    }
}
