//! Where things happen: a thread, a GPU stream, a Paje container or a source of measurements.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// Counts in the order in which a reader announced the sites.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    FromBytes,
    IntoBytes,
    Immutable,
    KnownLayout,
)]
#[repr(transparent)]
pub struct SiteId(pub u32);

impl SiteId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A site has a lane in each layer in which it has calls or states, and may have none. Messages and counters belong
/// to sites.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub place: Place,
    /// `None` in formats that only number their threads.
    pub identity: Option<Arc<Identity>>,
}

/// What the trace itself calls a site.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    /// Labels show this in place of the unit, where a number would say less.
    pub caption: Option<String>,
    pub id: Option<NativeId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NativeId {
    Location(u64),
    Process(u32),
    /// As Chrome's format writes them, which need not be as numbers.
    Track {
        process: String,
        thread: String,
    },
    Java {
        process: Option<u64>,
        system: Option<u64>,
        java: Option<u64>,
    },
}

impl Site {
    pub fn own_name(&self) -> Option<&str> {
        self.identity.as_ref().map(|identity| identity.name.as_str()).filter(|name| !name.is_empty())
    }

    pub fn caption(&self) -> Option<&str> {
        self.identity.as_ref()?.caption.as_deref()
    }
}

impl From<Place> for Site {
    fn from(place: Place) -> Site {
        Site { place, identity: None }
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
    /// Neither thread nor stream, such as a host, a network link or a process as a whole. The number gives its order.
    Other(u32),
}

impl Unit {
    pub fn is_gpu(self) -> bool {
        matches!(self, Unit::Stream { .. } | Unit::StreamAsThread(_))
    }

    pub fn thread(self) -> Option<u32> {
        match self {
            Unit::Thread(thread) | Unit::StreamAsThread(thread) => Some(thread),
            Unit::Stream { .. } | Unit::Other(_) => None,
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
            Unit::Other(_) => self.to_string(),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Unit::Thread(thread) => write!(out, "Thread {thread}"),
            Unit::Stream { context, stream } => write!(out, "GPU {context} Stream {stream}"),
            Unit::StreamAsThread(thread) => write!(out, "GPU Stream {thread}"),
            Unit::Other(number) => write!(out, "Container {number}"),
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
