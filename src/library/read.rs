//! Reading trials.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::{Connection, OptionalExtension, Params, Row};
use rustc_hash::FxHashMap;

use super::columns::{StoredPath, clamped};
use super::{
    Catalogue, Contents, Error, Experiment, FunctionTotal, Library, Machine, Summary, TraceLink, Trial, TrialId,
    UserEvent,
};
use crate::query::findings::Factors;

const TRIALS: &str = "
    SELECT trial.id, application.name, experiment.name, trial.name, added, notes,
        trace, time_unit, files_stamp, fingerprint,
        format, ranks, threads, lanes, duration_ns, parallel_efficiency, load_balance, communication_efficiency
    FROM trial
    JOIN experiment ON experiment.id = trial.experiment
    JOIN application ON application.id = experiment.application
    ORDER BY application.name COLLATE NOCASE, application.id, experiment.name COLLATE NOCASE, experiment.id,
        ranks, threads, trial.id";

impl Library {
    pub fn catalogue(&self) -> Result<Catalogue, Error> {
        let zone = TimeZone::system();
        self.read(|library| {
            let mut fields = FxHashMap::<TrialId, BTreeMap<String, String>>::default();
            let all_fields: Vec<(TrialId, String, String)> =
                rows(library, "SELECT trial, name, value FROM field", [], |row| row.try_into())?;
            for (trial, name, value) in all_fields {
                fields.entry(trial).or_default().insert(name, value);
            }
            let mut trials: Vec<Trial> = rows(library, TRIALS, [], |row| trial(row, &zone))?;
            trials.iter_mut().for_each(|trial| trial.fields = fields.remove(&trial.id).unwrap_or_default());
            Ok(Catalogue { trials })
        })
    }

    /// With no more than `most` machines, functions and user events.
    pub fn contents(&self, trial: TrialId, most: usize) -> Result<Contents, Error> {
        let wanted = (trial, clamped(most as u64));
        self.read(|library| {
            let metadata = "SELECT name, value FROM metadata WHERE trial = ?";
            let warnings = "SELECT text FROM warning WHERE trial = ? ORDER BY position";
            let machines = "SELECT node, context, thread, is_gpu, host, label
                FROM machine WHERE trial = ? ORDER BY position LIMIT ?";
            let user_events = "SELECT name, unit, count, min, max, mean, stddev
                FROM user_event WHERE trial = ? ORDER BY position LIMIT ?";
            Ok(Contents {
                metadata: rows(library, metadata, [trial], |row| <(String, String)>::try_from(row))?,
                warnings: rows(library, warnings, [trial], |row| row.get::<_, String>(0))?,
                machines: rows(library, machines, wanted, |row| {
                    let (node, context, thread, is_gpu, host, label) = row.try_into()?;
                    Ok(Machine { node, context, thread, is_gpu, host, label })
                })?,
                functions: functions(library, trial, most)?,
                user_events: rows(library, user_events, wanted, |row| {
                    let (name, unit, count, min, max, mean, stddev) = row.try_into()?;
                    Ok(UserEvent { name, unit, count, min, max, mean, stddev })
                })?,
            })
        })
    }

    /// A PNG file. A run without lanes has none.
    pub fn thumbnail(&self, trial: TrialId) -> Result<Option<Vec<u8>>, Error> {
        self.blob("SELECT png FROM thumbnail WHERE trial = ?", trial)
    }

    /// A file in TAU's packed format.
    pub fn profile(&self, trial: TrialId) -> Result<Option<Vec<u8>>, Error> {
        self.blob("SELECT ppk FROM profile WHERE trial = ?", trial)
    }

    fn blob(&self, sql: &str, trial: TrialId) -> Result<Option<Vec<u8>>, Error> {
        self.read(|library| Ok(library.query_row(sql, [trial], |row| row.get(0)).optional()?))
    }
}

fn rows<T, All: FromIterator<T>>(
    library: &Connection,
    sql: &str,
    parameters: impl Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<All> {
    library.prepare(sql)?.query_map(parameters, read)?.collect()
}

pub(super) fn functions(library: &Connection, trial: TrialId, most: usize) -> rusqlite::Result<Vec<FunctionTotal>> {
    let sql = "SELECT name, group_name, exclusive_ns, inclusive_ns, calls
        FROM function WHERE trial = ? ORDER BY position LIMIT ?";
    rows(library, sql, (trial, clamped(most as u64)), |row| {
        let (name, group, exclusive, inclusive, calls) = row.try_into()?;
        Ok(FunctionTotal { name, group, exclusive, inclusive, calls })
    })
}

fn trial(row: &Row, zone: &TimeZone) -> rusqlite::Result<Trial> {
    let efficiency = match (row.get(15)?, row.get(16)?, row.get(17)?) {
        (Some(parallel), load_balance, Some(communication)) => Some(Factors { parallel, load_balance, communication }),
        _ => None,
    };
    Ok(Trial {
        id: row.get(0)?,
        experiment: Experiment { application: row.get(1)?, name: row.get(2)? },
        name: row.get(3)?,
        added: Timestamp::from_second(row.get(4)?).unwrap_or_default().to_zoned_datetime(zone.clone()),
        notes: row.get(5)?,
        trace: TraceLink {
            path: row.get::<_, StoredPath>(6)?.0,
            time_unit: row.get(7)?,
            files_stamp: row.get(8)?,
            fingerprint: row.get(9)?,
        },
        summary: Summary {
            format: row.get(10)?,
            ranks: row.get(11)?,
            threads: row.get(12)?,
            lanes: row.get(13)?,
            duration: row.get(14)?,
            efficiency,
        },
        fields: BTreeMap::new(),
    })
}
