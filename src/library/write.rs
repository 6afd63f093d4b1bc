//! Changing a library. Each function is one transaction, and changes only what it is about, so that two programs do
//! not undo each other's work.

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Statement, params};

use super::columns::{clamped, path_to_sql};
use super::{Contents, Entry, Error, Experiment, Library, Name, Record, Summary, TraceLink, TrialId};

pub enum Naming {
    Chosen(Name),
    /// After the trace, and with a number if that name is taken.
    Automatic,
}

/// What the user says of a trial.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotation {
    /// `None` leaves them as they are.
    pub notes: Option<String>,
    /// An empty value removes a field.
    pub fields: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Added {
    pub id: TrialId,
    /// Otherwise the experiment had this run already, as when an import is repeated after a kill.
    pub is_new: bool,
}

impl Library {
    pub fn add(
        &self,
        record: &Record,
        experiment: &Experiment,
        naming: &Naming,
        annotation: &Annotation,
    ) -> Result<Added, Error> {
        self.write_or_create(|library| {
            let shelf = experiment_id(library, experiment)?;
            let added = match same_run(library, shelf, &record.trace, naming)? {
                Some(id) => Added { id, is_new: false },
                None => {
                    let name = match naming {
                        Naming::Chosen(name) => vacant(library, shelf, name, None).map(|()| name.clone())?,
                        Naming::Automatic => numbered(library, shelf, &record.trace)?,
                    };
                    Added { id: insert_trial(library, shelf, &name, record)?, is_new: true }
                }
            };
            annotate(library, added.id, annotation)?;
            Ok(added)
        })
    }

    pub fn annotate(&self, trials: &[TrialId], annotation: &Annotation) -> Result<(), Error> {
        self.write(|library| {
            trials.iter().try_for_each(|&trial| {
                place_of(library, trial)?;
                Ok(annotate(library, trial, annotation)?)
            })
        })
    }

    pub fn rename(&self, entry: &Entry, name: &Name) -> Result<(), Error> {
        self.write(|library| {
            let (renamed, kind) = match entry {
                &Entry::Trial(trial) => {
                    vacant(library, place_of(library, trial)?.0, name, Some(trial))?;
                    (library.execute("UPDATE trial SET name = ? WHERE id = ?", (name, trial)), "trial")
                }
                Entry::Experiment(experiment) => {
                    let sql = "UPDATE experiment SET name = ?
                        WHERE name = ? AND application = (SELECT id FROM application WHERE name = ?)";
                    (library.execute(sql, (name, &experiment.name, &experiment.application)), "experiment")
                }
                Entry::Application(old) => {
                    (library.execute("UPDATE application SET name = ? WHERE name = ?", (name, old)), "application")
                }
            };
            match renamed {
                Ok(0) => Err(Error::Unknown(format!("this {kind} is no longer in the library"))),
                Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::ConstraintViolation) => Err(
                    Error::Refused(format!("there is an {kind} `{name}` already; to join the two, move the trials")),
                ),
                renamed => Ok(renamed.map(drop)?),
            }
        })
    }

    /// The experiment is made if it is new.
    pub fn move_trials(&self, trials: &[TrialId], to: &Experiment) -> Result<(), Error> {
        self.write(|library| {
            let shelf = experiment_id(library, to)?;
            for &trial in trials {
                vacant(library, shelf, &place_of(library, trial)?.1, Some(trial))?;
                library.execute("UPDATE trial SET experiment = ? WHERE id = ?", (shelf.0, trial))?;
            }
            Ok(drop_empty_shelves(library)?)
        })
    }

    /// Their traces stay as they are.
    pub fn remove(&self, trials: &[TrialId]) -> Result<(), Error> {
        self.write(|library| {
            let mut delete = library.prepare("DELETE FROM trial WHERE id = ?")?;
            trials.iter().try_for_each(|trial| delete.execute([trial]).map(drop))?;
            Ok(drop_empty_shelves(library)?)
        })
    }

    /// What the trial has stored stays.
    pub fn relink(&self, trial: TrialId, link: &TraceLink) -> Result<(), Error> {
        self.write(|library| {
            place_of(library, trial)?;
            let sql = "UPDATE trial SET trace = ?, files_stamp = ?, fingerprint = ? WHERE id = ?";
            library.execute(sql, (path_to_sql(&link.path), link.files_stamp, &link.fingerprint, trial))?;
            Ok(())
        })
    }
}

#[derive(Clone, Copy)]
struct ExperimentId(i64);

/// Makes it if it is new.
fn experiment_id(library: &Connection, experiment: &Experiment) -> rusqlite::Result<ExperimentId> {
    let sql = "INSERT INTO application (name) VALUES (?) ON CONFLICT DO UPDATE SET name = name RETURNING id";
    let application: i64 = library.query_row(sql, [&experiment.application], |row| row.get(0))?;
    let sql = "INSERT INTO experiment (application, name) VALUES (?, ?)
        ON CONFLICT DO UPDATE SET name = name RETURNING id";
    library.query_row(sql, (application, &experiment.name), |row| row.get(0).map(ExperimentId))
}

fn drop_empty_shelves(library: &Connection) -> rusqlite::Result<()> {
    library.execute_batch(
        "DELETE FROM experiment WHERE id NOT IN (SELECT experiment FROM trial);
        DELETE FROM application WHERE id NOT IN (SELECT application FROM experiment);",
    )
}

/// Fails if another program has removed the trial.
fn place_of(library: &Connection, trial: TrialId) -> Result<(ExperimentId, Name), Error> {
    let sql = "SELECT experiment, name FROM trial WHERE id = ?";
    let place = library.query_row(sql, [trial], |row| Ok((ExperimentId(row.get(0)?), row.get(1)?))).optional()?;
    place.ok_or_else(|| Error::Unknown(format!("trial {trial} is no longer in the library")))
}

fn holder_of(library: &Connection, shelf: ExperimentId, name: &Name) -> rusqlite::Result<Option<TrialId>> {
    let sql = "SELECT id FROM trial WHERE experiment = ? AND name = ?";
    library.query_row(sql, (shelf.0, name), |row| row.get(0)).optional()
}

fn vacant(library: &Connection, shelf: ExperimentId, name: &Name, unless_by: Option<TrialId>) -> Result<(), Error> {
    match holder_of(library, shelf, name)?.filter(|&holder| Some(holder) != unless_by) {
        Some(_) => Err(Error::Refused(format!("that experiment has a trial `{name}` already"))),
        None => Ok(()),
    }
}

fn title_of(trace: &TraceLink) -> Name {
    Name::like(&crate::engine::Source::at(trace.path.clone()).title())
}

fn numbered(library: &Connection, shelf: ExperimentId, trace: &TraceLink) -> rusqlite::Result<Name> {
    let title = title_of(trace);
    let (mut name, mut number) = (title.clone(), 1);
    while holder_of(library, shelf, &name)?.is_some() {
        number += 1;
        name = Name(format!("{title} ({number})"));
    }
    Ok(name)
}

/// With a name of its own, a run may be in an experiment twice.
fn same_run(
    library: &Connection,
    shelf: ExperimentId,
    trace: &TraceLink,
    naming: &Naming,
) -> rusqlite::Result<Option<TrialId>> {
    let (name, path) = match naming {
        Naming::Chosen(name) => (name.clone(), None),
        Naming::Automatic => (title_of(trace), Some(path_to_sql(&trace.path))),
    };
    let sql = "SELECT id FROM trial WHERE experiment = ? AND fingerprint = ? AND (name = ? OR trace = ?)";
    library.query_row(sql, (shelf.0, &trace.fingerprint, name, path), |row| row.get(0)).optional()
}

fn annotate(library: &Connection, trial: TrialId, annotation: &Annotation) -> rusqlite::Result<()> {
    if let Some(notes) = &annotation.notes {
        library.execute("UPDATE trial SET notes = ? WHERE id = ?", (notes, trial))?;
    }
    for (name, value) in &annotation.fields {
        match value.is_empty() {
            true => library.execute("DELETE FROM field WHERE trial = ? AND name = ?", (trial, name)),
            false => library.execute("REPLACE INTO field VALUES (?, ?, ?)", (trial, name, value)),
        }?;
    }
    Ok(())
}

fn insert_trial(library: &Connection, shelf: ExperimentId, name: &Name, record: &Record) -> rusqlite::Result<TrialId> {
    let TraceLink { path, time_unit, files_stamp, fingerprint } = &record.trace;
    let Summary { format, ranks, threads, lanes, duration, efficiency } = &record.summary;
    library.execute(
        "INSERT INTO trial (experiment, name, added, trace, time_unit, files_stamp, fingerprint,
            format, ranks, threads, lanes, duration_ns, parallel_efficiency, load_balance, communication_efficiency)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            shelf.0,
            name,
            Timestamp::now().as_second(),
            path_to_sql(path),
            time_unit,
            files_stamp,
            fingerprint,
            format,
            ranks,
            threads,
            lanes,
            duration,
            efficiency.map(|factors| factors.parallel),
            efficiency.and_then(|factors| factors.load_balance),
            efficiency.map(|factors| factors.communication),
        ],
    )?;
    let trial = TrialId(library.last_insert_rowid());
    insert_contents(library, trial, &record.contents)?;
    insert_all(library, "thumbnail VALUES (?, ?)", &record.thumbnail, |row, _, png| row.execute((trial, png)))?;
    insert_all(library, "profile VALUES (?, ?)", &record.profile, |row, _, ppk| row.execute((trial, ppk)))?;
    Ok(trial)
}

fn insert_contents(library: &Connection, trial: TrialId, contents: &Contents) -> rusqlite::Result<()> {
    let Contents { metadata, warnings, machines, functions, user_events } = contents;
    insert_all(library, "metadata VALUES (?, ?, ?)", metadata, |row, _, (name, value)| {
        row.execute((trial, name, value))
    })?;
    insert_all(library, "warning VALUES (?, ?, ?)", warnings, |row, at, text| row.execute((trial, at, text)))?;
    insert_all(library, "machine VALUES (?, ?, ?, ?, ?, ?, ?, ?)", machines, |row, at, own| {
        row.execute((trial, at, own.node, own.context, own.thread, own.is_gpu, own.host, &own.label))
    })?;
    insert_all(library, "function VALUES (?, ?, ?, ?, ?, ?, ?)", functions, |row, at, own| {
        row.execute((trial, at, &own.name, &own.group, own.exclusive, own.inclusive, own.calls.map(clamped)))
    })?;
    insert_all(library, "user_event VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", user_events, |row, at, own| {
        row.execute((trial, at, &own.name, &own.unit, clamped(own.count), own.min, own.max, own.mean, own.stddev))
    })
}

/// `insert` also gets each item's position.
fn insert_all<T>(
    library: &Connection,
    into: &'static str,
    items: impl IntoIterator<Item = T>,
    insert: impl Fn(&mut Statement, i64, T) -> rusqlite::Result<usize>,
) -> rusqlite::Result<()> {
    let mut statement = library.prepare(&format!("INSERT INTO {into}"))?;
    (0..).zip(items).try_for_each(|(position, item)| insert(&mut statement, position, item).map(drop))
}
