//! Who each lane is: its place in the run and its label.

use std::fmt;
use std::ops::Index;

use serde::{Deserialize, Serialize};

/// A lane's position in its [`LaneTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LaneId(pub u32);

impl LaneId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What executes within a rank. The order is the one in which lanes are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Unit {
    Thread(u32),
    Stream {
        context: u32,
        stream: u32,
    },
    /// A GPU stream that the format knows only by a thread number.
    StreamAsThread(u32),
}

impl Unit {
    pub fn is_gpu(self) -> bool {
        !matches!(self, Unit::Thread(_))
    }

    pub fn thread(self) -> Option<u32> {
        match self {
            Unit::Thread(thread) | Unit::StreamAsThread(thread) => Some(thread),
            Unit::Stream { .. } => None,
        }
    }

    /// The GPU context and stream.
    pub fn stream(self) -> Option<(u32, u32)> {
        match self {
            Unit::Stream { context, stream } => Some((context, stream)),
            _ => None,
        }
    }

    pub fn abbreviation(self) -> String {
        match self {
            Unit::Thread(thread) => format!("T{thread}"),
            Unit::Stream { context, stream } => format!("GPU {context}.{stream}"),
            Unit::StreamAsThread(thread) => format!("GPU {thread}"),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Unit::Thread(thread) => write!(out, "Thread {thread}"),
            Unit::Stream { context, stream } => write!(out, "GPU {context} Stream {stream}"),
            Unit::StreamAsThread(thread) => write!(out, "GPU Stream {thread}"),
        }
    }
}

/// Places need not be unique: a forked process may repeat its parent's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub rank: Option<u32>,
    pub unit: Unit,
    pub node: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activity {
    /// Not read to its end yet. Shown, so that rows keep their places while they fill in.
    Pending,
    Active,
    /// Nothing ever happens on it. Hidden by default.
    Empty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lane {
    pub place: Place,
    pub activity: Activity,
    pub segments: u64,
}

/// All lanes of a trace, sorted by rank, then threads before GPU streams.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaneTable {
    lanes: Vec<Lane>,
    /// These three leave out the empty lanes.
    pub active_lanes: usize,
    pub active_ranks: usize,
    threaded: bool,
    /// The last in order, which has about the longest name, for laying out labels.
    pub widest_unit: Unit,
}

impl LaneTable {
    pub fn new(lanes: Vec<Lane>) -> Self {
        let active: Vec<Place> =
            lanes.iter().filter(|lane| lane.activity != Activity::Empty).map(|lane| lane.place).collect();
        let ranks = || active.chunk_by(|a, b| a.rank == b.rank);
        LaneTable {
            active_lanes: active.len(),
            active_ranks: ranks().count(),
            threaded: ranks().any(|places| places.get(1).is_some_and(|second| !second.unit.is_gpu())),
            widest_unit: lanes.iter().map(|lane| lane.place.unit).max().unwrap_or(Unit::Thread(0)),
            lanes,
        }
    }

    pub fn count(&self) -> usize {
        self.lanes.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (LaneId, &Lane)> {
        (0..).map(LaneId).zip(&self.lanes)
    }

    /// Several ranks, one of them with several threads.
    pub fn is_hybrid(&self) -> bool {
        self.active_ranks > 1 && self.threaded
    }

    /// Whether some rank has several threads.
    pub fn is_threaded(&self) -> bool {
        self.threaded
    }

    /// The rank that a lane's label names: none in a run of one process with several threads.
    pub fn labelled_rank(&self, id: LaneId) -> Option<u32> {
        self[id].place.rank.filter(|&rank| rank != 0 || self.active_ranks > 1 || !self.threaded)
    }

    /// `Rank 3`, `Rank 3 Thread 1`, `Thread 1` or `Rank 3 GPU 0 Stream 14`.
    pub fn label(&self, id: LaneId) -> String {
        let unit = self[id].place.unit;
        match self.labelled_rank(id) {
            Some(rank) if !self.threaded && unit == Unit::Thread(0) => format!("Rank {rank}"),
            Some(rank) => format!("Rank {rank} {unit}"),
            None => unit.to_string(),
        }
    }
}

impl Index<LaneId> for LaneTable {
    type Output = Lane;

    fn index(&self, id: LaneId) -> &Lane {
        &self.lanes[id.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(lanes: &[(Option<u32>, Unit, Activity)]) -> (bool, Vec<String>) {
        let lane = |&(rank, unit, activity)| Lane { place: Place { rank, unit, node: None }, activity, segments: 1 };
        let table = LaneTable::new(lanes.iter().map(lane).collect());
        (table.is_hybrid(), table.iter().map(|(id, _)| table.label(id)).collect())
    }

    #[test]
    fn labels_name_what_tells_lanes_apart() {
        use Activity::{Active, Empty};
        let (main, worker, gpu) = (Unit::Thread(0), Unit::Thread(1), Unit::Stream { context: 0, stream: 14 });
        let (hybrid, names) = labels(&[(Some(0), main, Active), (Some(0), worker, Active), (Some(3), main, Active)]);
        assert!(hybrid);
        assert_eq!(names, ["Rank 0 Thread 0", "Rank 0 Thread 1", "Rank 3 Thread 0"]);

        let (hybrid, names) = labels(&[
            (Some(0), main, Active),
            (Some(0), worker, Empty),
            (Some(3), main, Active),
            (Some(3), gpu, Active),
        ]);
        assert!(!hybrid);
        assert_eq!(names, ["Rank 0", "Rank 0 Thread 1", "Rank 3", "Rank 3 GPU 0 Stream 14"]);

        assert_eq!(labels(&[(Some(0), main, Active), (Some(0), worker, Active)]).1, ["Thread 0", "Thread 1"]);
    }
}
