//! Flows, counter values and instants.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use zerocopy::{FromBytes, Immutable, IntoBytes, transmute};

use super::tracks::{Layout, TrackId};
use crate::formats::ReadError;
use crate::trace::{
    CounterId, Envelope, EventLog, InstantName, Message, ProcessId, SiteId, Time, TimeRange, TraceBuilder,
};

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Mark {
    pub time: i64,
    /// The hash of a flow's file, category and id, or the bits of a counter's value.
    value: u64,
    pub track: TrackId,
    /// The counter, the instant's name, or how far along its flow it is.
    detail: u32,
    kind: u64,
}

const FLOW: u64 = 0;
const COUNT: u64 = 1;
const INSTANT: u64 = 2;
const START: u32 = 0;
const FINISH: u32 = 2;

impl Mark {
    pub fn flow(time: i64, track: TrackId, phase: u8, key: u64) -> Mark {
        let detail = b"stf".iter().position(|&own| own == phase).unwrap_or_default() as u32;
        Mark { time, value: key, track, detail, kind: FLOW }
    }

    pub fn count(time: i64, track: TrackId, counter: CounterId, value: f64) -> Mark {
        Mark { time, value: value.to_bits(), track, detail: transmute!(counter), kind: COUNT }
    }

    pub fn instant(time: i64, track: TrackId, name: InstantName) -> Mark {
        Mark { time, value: 0, track, detail: transmute!(name), kind: INSTANT }
    }

    fn flow_key(&self) -> (u64, u64) {
        (self.kind, if self.kind == FLOW { self.value } else { 0 })
    }
}

/// Brings the parts of each flow together.
pub fn sort(marks: &mut [Mark]) {
    marks.par_sort_unstable_by_key(|mark| (mark.flow_key(), mark.time, mark.detail, mark.value));
    // A GPU's clock may have a kernel begin before its launch.
    let pairs = marks
        .chunk_by_mut(|a, b| a.flow_key() == b.flow_key())
        .filter(|group| group.len() == 2 && group[0].kind == FLOW);
    pairs.for_each(|pair| pair.sort_by_key(|mark| mark.detail));
}

/// Adds sorted `marks` to the `logs` of their sites, and finishes those.
pub fn store<'a>(
    marks: &[Mark],
    mut logs: FxHashMap<SiteId, EventLog<'a>>,
    layout: &Layout,
    shift: i64,
    builder: &'a TraceBuilder,
) -> Result<(), ReadError> {
    let mut span = None::<TimeRange>;
    let mut place = |mark: &Mark| -> (SiteId, Time) {
        let placed = layout.of(mark.track);
        let at = placed.time(mark.time, shift);
        span = Some(span.unwrap_or(TimeRange::new(at, at)).hull(TimeRange::new(at, at)));
        (placed.site, at)
    };
    for group in marks.chunk_by(|a, b| a.flow_key() == b.flow_key()) {
        builder.progress().check()?;
        for (index, mark) in group.iter().enumerate() {
            let next = group.get(index + 1).filter(|next| mark.detail != FINISH && next.detail != START);
            if mark.kind == FLOW && next.is_none() {
                continue;
            }
            let (site, time) = place(mark);
            let log = logs.entry(site).or_insert_with(|| builder.open_log(site, ProcessId::UNKNOWN));
            match (mark.kind, next) {
                (FLOW, Some(next)) => {
                    let (receiver, received) = place(next);
                    log.message(Message { sent: time, received, receiver, envelope: Envelope::UNKNOWN });
                }
                (COUNT, _) => log.sample(time, transmute!(mark.detail), f64::from_bits(mark.value)),
                _ => log.instant(time, transmute!(mark.detail)),
            }
            log.end_block()?;
        }
    }
    span.into_iter().for_each(|span| builder.cover(span));
    Ok(Vec::from_iter(logs.into_values()).into_par_iter().try_for_each(EventLog::finish)?)
}
