//! What happens beside calls and states: messages, collectives, counter samples and instants. Each site has an array
//! of each kind, sorted by time, on the heap or in the mapped index.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::{FunctionId, SiteId, Time, TimeRange, Weight, mpi_verb};

/// Plain data that is stored as its bytes, at any alignment.
pub trait Record: FromBytes + IntoBytes + Immutable + KnownLayout + Copy {
    fn time(&self) -> Time;
}

/// Declares a packed [`Record`] that is sorted by its first field.
macro_rules! record {
    ($(#[$about:meta])* $visibility:vis struct $name:ident {
        $(#[$time_about:meta])* pub $time:ident: Time, $($fields:tt)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[derive(zerocopy::FromBytes, zerocopy::IntoBytes, zerocopy::Immutable, zerocopy::KnownLayout)]
        #[repr(C, packed)]
        $visibility struct $name { $(#[$time_about])* pub $time: Time, $($fields)* }

        impl $crate::trace::Record for $name {
            #[inline(always)]
            fn time(&self) -> Time {
                self.$time
            }
        }
    };
}
pub(super) use record;

record! {
    /// Both ends of a message. It is kept with the site that sent it.
    pub struct Message {
        pub sent: Time,
        /// Before `sent` if clocks disagree.
        pub received: Time,
        pub receiver: SiteId,
        pub envelope: Envelope,
    }
}

/// What a trace does not record is all ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, packed)]
pub struct Envelope {
    pub bytes: u64,
    pub tag: u32,
    pub communicator: u32,
}

impl Envelope {
    pub const UNKNOWN: Envelope = Envelope { bytes: u64::MAX, tag: u32::MAX, communicator: u32::MAX };

    pub fn size(self) -> Option<u64> {
        Some(self.bytes).filter(|&bytes| bytes != u64::MAX)
    }

    pub fn known_tag(self) -> Option<u32> {
        Some(self.tag).filter(|&tag| tag != u32::MAX)
    }
}

record! {
    /// One site's part in a collective operation. What a trace does not record is all ones.
    pub struct Collective {
        pub begin: Time,
        pub end: Time,
        pub bytes_sent: u64,
        pub bytes_received: u64,
        pub communicator: u32,
        /// [`Collective::NO_ROOT`] if it has none.
        pub root: SiteId,
        pub pattern: Pattern,
    }
}

impl Collective {
    pub const NO_ROOT: SiteId = SiteId(u32::MAX);
}

/// Who has to wait for whom in a collective. Not an enum, since any byte must be a valid one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
pub struct Pattern(u8);

impl Pattern {
    pub const OTHER: Pattern = Pattern(0);
    pub const BARRIER: Pattern = Pattern(1);
    pub const ONE_TO_ALL: Pattern = Pattern(2);
    pub const ALL_TO_ONE: Pattern = Pattern(3);
    pub const ALL_TO_ALL: Pattern = Pattern(4);

    /// Of a blocking MPI collective, by a name such as `MPI_Allreduce()`.
    pub fn of_call(name: &str) -> Option<Pattern> {
        Some(match mpi_verb(name)?.trim_end_matches(['v', 'w']) {
            "barrier" => Pattern::BARRIER,
            "bcast" | "scatter" => Pattern::ONE_TO_ALL,
            "reduce" | "gather" => Pattern::ALL_TO_ONE,
            "allreduce" | "allgather" | "alltoall" | "reduce_scatter" | "reduce_scatter_block" => Pattern::ALL_TO_ALL,
            "scan" | "exscan" => Pattern::OTHER,
            _ => return None,
        })
    }
}

record! {
    pub struct CounterSample {
        pub time: Time,
        pub value: f64,
        pub counter: CounterId,
    }
}

record! {
    /// All of a counter's samples on one site, in a profile.
    pub struct CounterTotal {
        pub time: Time,
        pub count: u64,
        pub min: f64,
        pub max: f64,
        pub mean: f64,
        pub squares: f64,
        pub counter: CounterId,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
pub struct CounterId(pub(super) u32);

impl CounterId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Equal names are one counter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Counter {
    pub name: Arc<str>,
    pub unit: Option<Arc<str>>,
    pub kind: CounterKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CounterKind {
    /// Each value stands alone, as a message's size does.
    Event,
    /// A value holds until the next.
    Level,
    /// Each value is the sum so far, as with hardware counters.
    Total,
}

record! {
    /// Something that has a name and no duration.
    pub struct Instant {
        pub time: Time,
        pub name: InstantName,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
pub struct InstantName(pub(super) u32);

record! {
    /// Where the trace's own file says more about a call. That is most of such a file, and so is read only on demand.
    pub struct Annotation {
        pub start: Time,
        pub end: Time,
        pub offset: u64,
        /// Among [`Events::annotated_files`].
        pub file: u32,
        pub function: FunctionId,
    }
}

/// An array that is cheap to clone.
#[derive(Clone)]
pub struct Records<T>(Bytes, PhantomData<T>);

impl<T> Records<T> {
    pub(super) fn new(bytes: Bytes) -> Self {
        Records(bytes, PhantomData)
    }
}

impl<T: Record> Records<T> {
    pub fn within(&self, time: TimeRange) -> &[T] {
        let from_start = &self[self.partition_point(|record| record.time() < time.start)..];
        &from_start[..from_start.partition_point(|record| record.time() < time.end)]
    }
}

impl<T: FromBytes + Immutable> Deref for Records<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        <[T]>::ref_from_prefix(&self.0).map_or(&[], |(whole, _)| whole)
    }
}

pub struct SiteEvents {
    pub messages: Records<Message>,
    pub collectives: Records<Collective>,
    pub samples: Records<CounterSample>,
    pub instants: Records<Instant>,
    pub weights: Records<Weight>,
    pub annotations: Records<Annotation>,
    pub totals: Records<CounterTotal>,
}

/// Empty until the trace has been read to its end.
#[derive(Default)]
pub struct Events {
    pub(super) counters: Vec<Counter>,
    pub(super) instant_names: Vec<Arc<str>>,
    pub annotated_files: Vec<Arc<str>>,
    /// Only the sites that have any.
    pub sites: BTreeMap<SiteId, SiteEvents>,
}

impl Events {
    pub fn counter(&self, id: CounterId) -> Option<&Counter> {
        self.counters.get(id.0 as usize)
    }

    pub fn counters(&self) -> impl Iterator<Item = (CounterId, &Counter)> {
        (0..).map(CounterId).zip(&self.counters)
    }

    pub fn instant_name(&self, id: InstantName) -> Option<&str> {
        self.instant_names.get(id.0 as usize).map(|name| &**name)
    }
}
