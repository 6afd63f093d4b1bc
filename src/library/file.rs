//! The library's file: which files are one, and the transactions through which alone it is read and written.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::{Error, Fault};

/// Raise it with any change to the schema, upgrade every earlier one, and keep a library of each in `tests/data`.
pub(super) const VERSION: u32 = 1;
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"Loom");
const SCHEMA: &str = include_str!("schema.sql");
/// How long to wait for another program's transaction.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);
const MAGIC: &[u8] = b"SQLite format 3\0";
const HEADER_BYTES: usize = 100;
const PAGE_BYTES: u64 = 4096;

/// The journal stays SQLite's default, a rollback file. A write-ahead log needs shared memory, which the nodes that
/// mount one home folder do not have.
const SETTINGS: &str = "PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; PRAGMA mmap_size = 0;
    PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY;";

/// Closing a file drops all locks that the process has on it. So no thread looks at a header during a transaction.
static TURN: Mutex<()> = Mutex::new(());

/// Holds no connection and no lock between calls. The file is made when the first trial is added.
#[derive(Debug)]
pub struct Library {
    path: PathBuf,
    has_proved_sound: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    WriteOrCreate,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// As after `touch`, or a kill while it was made.
    Blank,
    Current,
}

impl State {
    fn of(application_id: u32, version: u32, has_tables: bool) -> Result<State, Fault> {
        match (application_id, version) {
            (APPLICATION_ID, VERSION) => Ok(State::Current),
            (APPLICATION_ID, 0) => Err(Fault::Damaged("it has no version".to_owned())),
            (APPLICATION_ID, newer) => Err(Fault::Newer(newer)),
            (0, 0) if !has_tables => Ok(State::Blank),
            _ => Err(Fault::Foreign("another program's database")),
        }
    }

    fn within(transaction: &Connection) -> Result<State, Fault> {
        let sql = "SELECT application_id, user_version, EXISTS (SELECT * FROM sqlite_schema)
            FROM pragma_application_id, pragma_user_version";
        let (id, version, has_tables): (i32, i32, bool) = transaction.query_row(sql, [], |row| row.try_into())?;
        State::of(id.cast_unsigned(), version.cast_unsigned(), has_tables)
    }

    /// Without SQLite, which may write to a database merely to open it. `None` if there is no file.
    fn by_header(path: &Path) -> Result<Option<State>, Fault> {
        let size = match path.metadata() {
            Ok(metadata) if metadata.is_dir() => return Err(Fault::Foreign("a folder")),
            Ok(metadata) if !metadata.is_file() => return Err(Fault::Foreign("a device or a pipe")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(Fault::Unreachable(error)),
            Ok(metadata) => metadata.len(),
        };
        let mut header = Vec::new();
        File::open(path)?.take(HEADER_BYTES as u64).read_to_end(&mut header)?;
        let word = |at: usize| u32::from_be_bytes(std::array::from_fn(|byte| header[at + byte]));
        match header.len() {
            0 => Ok(Some(State::Blank)),
            _ if !header.starts_with(MAGIC) => {
                Err(Fault::Foreign("another kind of file, or one whose start is damaged"))
            }
            1..HEADER_BYTES => Err(Fault::Damaged("it is cut off".to_owned())),
            _ => {
                let may_have_tables_in_log = header[18] != 1;
                State::of(word(68), word(60), size > PAGE_BYTES || may_have_tables_in_log).map(Some)
            }
        }
    }
}

impl Library {
    /// Touches nothing yet.
    pub fn at(path: &Path) -> Library {
        // SQLite gives relative names such as `:memory:` a meaning.
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Library { path, has_proved_sound: AtomicBool::new(false) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads all of the file. The first write does that by itself; this is for failing before a long import.
    pub fn check(&self) -> Result<(), Error> {
        self.read(|transaction| self.check_within(transaction).map_err(|fault| fault.of(&self.path)))
    }

    pub(super) fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        self.transact(Access::Read, work)
    }

    /// All of `work` is kept, or none.
    pub(super) fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        self.transact(Access::Write, work)
    }

    pub(super) fn write_or_create<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        self.transact(Access::WriteOrCreate, work)
    }

    fn transact<T>(&self, access: Access, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        let _turn = TURN.lock();
        let attempt = || -> Result<Result<T, Error>, Fault> {
            let Some(mut connection) = self.connect(access)? else { return Ok(work(&empty_library()?)) };
            // A reader that turns into a writer could not wait for its turn.
            let behavior =
                if access == Access::Read { TransactionBehavior::Deferred } else { TransactionBehavior::Immediate };
            let transaction = connection.transaction_with_behavior(behavior)?;
            if State::within(&transaction)? == State::Blank {
                return Ok(work(&empty_library()?));
            }
            if access != Access::Read {
                self.check_within(&transaction)?;
            }
            let outcome = work(&transaction);
            if outcome.is_ok() {
                transaction.commit()?;
            }
            Ok(outcome)
        };
        match attempt() {
            Ok(Err(Error::Sql(error))) => Err(Fault::from(error).of(&self.path)),
            Ok(outcome) => outcome,
            Err(fault) => Err(fault.of(&self.path)),
        }
    }

    /// `None` if there is no file, and none is to be made.
    fn connect(&self, access: Access) -> Result<Option<Connection>, Fault> {
        // Readers too ask for writing, to undo what a killed writer has left. SQLite does without where it must.
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        if State::by_header(&self.path)?.is_none() {
            if access != Access::WriteOrCreate {
                return Ok(None);
            }
            self.path.parent().map(std::fs::create_dir_all).transpose().map_err(Fault::Unreachable)?;
            flags |= OpenFlags::SQLITE_OPEN_CREATE;
        }
        let mut connection = Connection::open_with_flags(&self.path, flags)?;
        connection.busy_timeout(PATIENCE)?;
        connection.execute_batch(SETTINGS)?;
        if access == Access::WriteOrCreate && State::within(&connection)? == State::Blank {
            create_tables(&mut connection)?;
        }
        Ok(Some(connection))
    }

    fn check_within(&self, transaction: &Connection) -> Result<(), Fault> {
        if !self.has_proved_sound.load(Relaxed) {
            let verdict: String = transaction.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
            if verdict != "ok" {
                return Err(Fault::Damaged(verdict.lines().last().unwrap_or_default().to_owned()));
            }
            self.has_proved_sound.store(true, Relaxed);
        }
        Ok(())
    }
}

fn create_tables(connection: &mut Connection) -> Result<(), Fault> {
    // So that removing trials gives their room back.
    connection.execute_batch(&format!("PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = FULL;"))?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another program may have been quicker.
    if State::within(&transaction)? == State::Blank {
        transaction.execute_batch(&format!(
            "{SCHEMA} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"
        ))?;
    }
    Ok(transaction.commit()?)
}

/// Stands in for a library that has not been made yet.
fn empty_library() -> rusqlite::Result<Connection> {
    let connection = Connection::open_in_memory()?;
    connection.execute_batch(SCHEMA)?;
    Ok(connection)
}
