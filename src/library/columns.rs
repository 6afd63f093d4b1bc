//! How our types lie in SQLite's columns.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};

use super::{Name, TrialId};
use crate::trace::{LaneTime, Nanos, TimeUnit};

/// SQLite's integers have a sign.
pub fn clamped(count: u64) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

/// Text where it can be, so that people can query it.
pub fn path_to_sql(path: &Path) -> ValueRef<'_> {
    path.to_str().map_or(ValueRef::Blob(path.as_os_str().as_encoded_bytes()), ValueRef::from)
}

pub struct StoredPath(pub PathBuf);

impl FromSql for StoredPath {
    fn column_result(value: ValueRef) -> FromSqlResult<StoredPath> {
        #[cfg(unix)]
        let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(value.as_bytes()?).into();
        #[cfg(not(unix))]
        let path = String::from_utf8_lossy(value.as_bytes()?).into_owned().into();
        Ok(StoredPath(path))
    }
}

impl ToSql for TrialId {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(column)
    }
}

impl FromSql for TrialId {
    fn column_result(value: ValueRef) -> FromSqlResult<TrialId> {
        value.as_i64().map(TrialId)
    }
}

impl ToSql for Name {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(column)
    }
}

impl FromSql for Name {
    fn column_result(value: ValueRef) -> FromSqlResult<Name> {
        String::column_result(value).map(Name)
    }
}

impl ToSql for Nanos {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        column.assign_int(clamped(self.0))
    }
}

impl FromSql for Nanos {
    fn column_result(value: ValueRef) -> FromSqlResult<Nanos> {
        u64::column_result(value).map(Nanos)
    }
}

impl ToSql for LaneTime {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        match i64::try_from(self.0) {
            Ok(whole) => column.assign_int(whole),
            Err(_) => column.assign_real(self.0 as f64),
        }
    }
}

impl FromSql for LaneTime {
    fn column_result(value: ValueRef) -> FromSqlResult<LaneTime> {
        match value {
            ValueRef::Real(nanos) => Ok(LaneTime::rounded(nanos)),
            whole => Nanos::column_result(whole).map(LaneTime::from),
        }
    }
}

impl ToSql for TimeUnit {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.symbol().to_sql(column)
    }
}

impl FromSql for TimeUnit {
    fn column_result(value: ValueRef) -> FromSqlResult<TimeUnit> {
        TimeUnit::from_str(value.as_str()?, false).map_err(|cause| FromSqlError::Other(cause.into()))
    }
}
