//! What the library knows of a run.

use std::collections::BTreeMap;

use jiff::ZonedDateTime;
use serde::Serialize;

use super::{Experiment, Name, TraceLink, TrialId};
use crate::query::findings::Factors;
use crate::render::count_of;
use crate::trace::{LaneTime, Nanos};

/// What a listing has of a trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    pub id: TrialId,
    pub experiment: Experiment,
    pub name: Name,
    /// In the user's time zone.
    pub added: ZonedDateTime,
    pub trace: TraceLink,
    pub summary: Summary,
    pub notes: String,
    pub fields: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub format: String,
    pub ranks: u32,
    /// Of all ranks together.
    pub threads: u32,
    /// Threads and GPU streams.
    pub lanes: u32,
    /// `None` if the run has no measure of time.
    pub duration: Option<Nanos>,
    pub efficiency: Option<Factors>,
}

/// The parts of a trial that are too large for a listing.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Contents {
    pub metadata: BTreeMap<String, String>,
    pub warnings: Vec<String>,
    pub machines: Vec<Machine>,
    /// The largest exclusive time first.
    pub functions: Vec<FunctionTotal>,
    pub user_events: Vec<UserEvent>,
}

/// A thread or a GPU stream, numbered as TAU does it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Machine {
    /// The rank.
    pub node: Option<u32>,
    pub context: u32,
    /// Or stream.
    pub thread: u32,
    pub is_gpu: bool,
    /// Where the trace numbers the computers.
    pub host: Option<u32>,
    pub label: String,
}

/// Summed over all lanes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FunctionTotal {
    #[serde(rename = "function")]
    pub name: String,
    pub group: Option<String>,
    #[serde(rename = "exclusive_ns")]
    pub exclusive: Option<LaneTime>,
    #[serde(rename = "inclusive_ns")]
    pub inclusive: Option<LaneTime>,
    pub calls: Option<u64>,
}

/// Or counter. `None` is not a number.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct UserEvent {
    pub name: String,
    pub unit: Option<String>,
    pub count: u64,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub mean: Option<f64>,
    pub stddev: Option<f64>,
}

/// A run that has been read, and is ready to become a trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub trace: TraceLink,
    pub summary: Summary,
    pub contents: Contents,
    /// A PNG file.
    pub thumbnail: Option<Vec<u8>>,
    /// A file in TAU's packed format.
    pub profile: Option<Vec<u8>>,
}

impl Trial {
    /// `application/experiment/trial`.
    pub fn address(&self) -> String {
        format!("{}/{}", self.experiment, self.name)
    }

    pub fn added_text(&self) -> String {
        self.added.strftime("%Y-%m-%d %H:%M").to_string()
    }
}

impl Summary {
    /// Such as `16 ranks, 64 threads, 9.41 s`.
    pub fn in_words(&self) -> String {
        let threads = (self.threads > self.ranks).then(|| count_of(self.threads as usize, "thread"));
        let parts = [Some(count_of(self.ranks as usize, "rank")), threads, self.duration.map(|time| time.to_string())];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }
}
