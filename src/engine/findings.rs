//! The analysis, and what it adds to the picture.

use std::sync::Arc;

use parking_lot::Mutex;

use super::outcome::{Outcome, Stop, check_sides};
use super::session::Session;
use super::{Answer, Region, describe_scope};
use crate::query::findings::{self, Halt, PathView, Waits};
use crate::trace::{Progress, Scratch};

/// What is worked out once for a whole run, by whichever topic needs it first. A pan makes none of it stale, so only
/// the opening of another trace stops it.
pub struct Analysis {
    scratch: Scratch,
    pub lifetime: Progress,
    waits: Mutex<Option<Arc<Waits>>>,
    painted: Mutex<Option<Arc<Session>>>,
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Stop {
        match halt {
            Halt::Cancelled(_) => Stop::Cancelled,
            Halt::Storage(_) => Stop::Failed(halt.to_string()),
        }
    }
}

impl Analysis {
    pub fn new(scratch: Scratch) -> Analysis {
        Analysis { scratch, lifetime: Progress::default(), waits: Mutex::new(None), painted: Mutex::new(None) }
    }
}

fn once<T>(cell: &Mutex<Option<Arc<T>>>, compute: impl FnOnce() -> Result<T, Stop>) -> Result<Arc<T>, Stop> {
    let known = &mut *cell.lock();
    match known {
        Some(value) => Ok(value.clone()),
        None => Ok(known.insert(Arc::new(compute()?)).clone()),
    }
}

impl Session {
    /// This and the next wait for other topics' work, and so are not for a thread of a pool.
    pub fn waits(&self) -> Result<Arc<Waits>, Stop> {
        let Analysis { scratch, lifetime, waits, .. } = self.analysis()?;
        once(waits, || Ok(Waits::find(self.recorded(), scratch, lifetime)?))
    }

    /// The session that answers for the `waits` level.
    pub fn painted(&self) -> Result<Arc<Session>, Stop> {
        let Analysis { scratch, lifetime, painted, .. } = self.analysis()?;
        once(painted, || Ok(self.showing_instead(self.waits()?.painted(self.recorded(), scratch, lifetime)?)))
    }

    pub fn findings(&self, waits: &Waits, region: &Region, progress: &Progress) -> Outcome {
        let (trace, table) = (self.recorded(), self.selection(&region.filter)?.table);
        self.in_scope(&self.counted(region), |scope| {
            let report = Box::new(findings::analyse(trace, waits, scope, progress)?);
            Ok(Answer::Findings(report, describe_scope(scope.time, trace.span.start, &table, scope.lanes)))
        })
    }

    pub fn critical_path(&self, waits: &Waits, region: &Region, columns: usize) -> Result<Option<PathView>, Stop> {
        check_sides([columns, 1])?;
        Ok(waits.path_in_view(self.recorded(), &self.selection(&region.filter)?.lanes, region.time, columns))
    }
}
