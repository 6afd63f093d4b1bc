//! Measured metrics, such as cycles: a sparse table of values by site and context, for the whole run.
//!
//! The layout is that of HPCToolkit's `profile.db`, so that such a file is used in place.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use zerocopy::little_endian::{F64, U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::{ContextId, Profile, SiteId};

/// What a metric's values are stored under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MetricKey(pub u16);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    /// With its unit, if it has one.
    pub name: Arc<str>,
    /// Over all sites.
    pub total: f64,
    pub site_key: Option<MetricKey>,
    pub summary_key: Option<MetricKey>,
}

/// What a stored value covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Accounting {
    #[default]
    ContextAlone,
    WithDescendants,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Value {
    key: U16,
    value: F64,
}

/// A context's values end where those of the next begin.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Run {
    context: U32,
    first: U64,
}

/// The values of one site, or their sums over all. Cheap to clone.
#[derive(Clone)]
pub struct MetricValues {
    pub runs: Bytes,
    pub values: Bytes,
}

impl MetricValues {
    pub const RUN_BYTES: u64 = size_of::<Run>() as u64;
    pub const VALUE_BYTES: u64 = size_of::<Value>() as u64;

    /// The bytes of the runs and of the values. Entries for the same context and key add up.
    pub fn encode(mut entries: Vec<(ContextId, MetricKey, f64)>) -> [Vec<u8>; 2] {
        entries.sort_by_key(|&(context, key, _)| (context.0, key));
        let (mut runs, mut values) = (Vec::<Run>::new(), Vec::<Value>::with_capacity(entries.len()));
        for (context, key, value) in entries {
            let is_new = runs.last().is_none_or(|run| run.context != context.0);
            if is_new {
                runs.push(Run { context: context.0.into(), first: (values.len() as u64).into() });
            }
            match values.last_mut() {
                Some(last) if !is_new && last.key == key.0 => last.value.set(last.value.get() + value),
                _ => values.push(Value { key: key.0.into(), value: value.into() }),
            }
        }
        [runs.as_bytes().to_vec(), values.as_bytes().to_vec()]
    }

    /// By rising context. Leaves out what is not a number, and runs that overlap, as in a damaged file.
    pub fn iter(&self) -> impl Iterator<Item = (ContextId, MetricKey, f64)> {
        let runs = <[Run]>::ref_from_prefix(&self.runs).map_or(&[][..], |(whole, _)| whole);
        let values = <[Value]>::ref_from_prefix(&self.values).map_or(&[][..], |(whole, _)| whole);
        let ends = runs.iter().skip(1).map(|run| run.first.get() as usize).chain([values.len()]);
        let mut used = 0;
        let of_run = move |(run, end): (&Run, usize)| {
            let (context, first) = (ContextId(run.context.get()), run.first.get() as usize);
            let own = values.get(first..end).filter(|_| first >= used).inspect(|_| used = end).unwrap_or_default();
            own.iter().map(move |value| (context, MetricKey(value.key.get()), value.value.get()))
        };
        runs.iter().zip(ends).flat_map(of_run).filter(|(.., value)| value.is_finite())
    }
}

/// Empty until the trace has been read to its end.
#[derive(Default)]
pub struct Metrics {
    /// Those that have any value, by name, with the details of others (`GKER:COUNT`) last. A profile has all of its
    /// own, with its time first.
    pub list: Vec<Metric>,
    pub accounting: Accounting,
    /// If the values are all that was recorded. It then takes the place of `accounting`.
    pub profile: Option<Profile>,
    pub summary: Option<MetricValues>,
    pub sites: BTreeMap<SiteId, MetricValues>,
}
