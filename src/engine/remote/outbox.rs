//! The server's queue. Little is let onto the link at a time, so that what is no longer wanted can still be taken
//! back, and what the user waits for goes first.

use std::collections::VecDeque;
use std::io::{self, Write};

use parking_lot::{Condvar, Mutex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::wire::{self, ChannelId, HEARTBEAT, Word};
use crate::engine::{Ticket, Topic};

/// Bytes that are sent and not yet acknowledged. At 20 Mbit/s and 50 ms, half of them wait in a queue.
const WINDOW: usize = 220 << 10;
/// The same for exports, for which only the rate counts.
const BULK_WINDOW: usize = 8 << 20;
const SMALL: usize = 16 << 10;

pub type Line = (ChannelId, Topic);

#[derive(Clone, Copy, PartialEq)]
pub enum Worth {
    /// Until a later request has something to show.
    Plain,
    /// Until there is a later request.
    Detail,
    /// The same, and its sender waits for room.
    Bulk,
}

struct Parcel {
    line: Line,
    ticket: Ticket,
    worth: Worth,
    frames: Vec<u8>,
}

#[derive(Default)]
struct State {
    parcels: VecDeque<Parcel>,
    /// `None` once that has been cancelled.
    wanted: FxHashMap<Line, Option<Ticket>>,
    under_way: usize,
    is_closed: bool,
}

#[derive(Default)]
pub struct Outbox {
    state: Mutex<State>,
    changed: Condvar,
}

impl State {
    fn is_wanted(&self, line: Line, ticket: Ticket) -> bool {
        !self.is_closed && self.wanted.get(&line) == Some(&Some(ticket))
    }

    /// Each line keeps its order.
    fn next(&mut self) -> Option<Parcel> {
        let mut seen = FxHashSet::default();
        let heads = self.parcels.iter().enumerate().filter(|(_, parcel)| seen.insert(parcel.line));
        let fits = |parcel: &Parcel| self.under_way < if parcel.worth == Worth::Bulk { BULK_WINDOW } else { WINDOW };
        let urgency =
            |parcel: &Parcel| (parcel.worth == Worth::Bulk, parcel.frames.len() > SMALL, parcel.line.1 != Topic::Main);
        let (position, _) = heads.filter(|(_, parcel)| fits(parcel)).min_by_key(|(_, parcel)| urgency(parcel))?;
        self.parcels.remove(position)
    }
}

impl Outbox {
    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }

    pub fn begin(&self, line: Line, ticket: Ticket) {
        self.change(|state| {
            state.wanted.insert(line, Some(ticket));
            state.parcels.retain(|parcel| parcel.line != line || parcel.worth == Worth::Plain);
        });
    }

    /// What is queued still goes, since the request must get its last answer.
    pub fn cancel(&self, line: Line) {
        self.change(|state| _ = state.wanted.insert(line, None));
    }

    pub fn close_channel(&self, channel: ChannelId) {
        self.change(|state| {
            state.wanted.retain(|line, _| line.0 != channel);
            state.parcels.retain(|parcel| parcel.line.0 != channel);
        });
    }

    pub fn close(&self) {
        self.change(|state| state.is_closed = true);
    }

    pub fn acknowledge(&self, bytes: usize) {
        self.change(|state| state.under_way = state.under_way.saturating_sub(bytes));
    }

    pub fn is_wanted(&self, line: Line, ticket: Ticket) -> bool {
        self.state.lock().is_wanted(line, ticket)
    }

    /// Queues all or none, and says which.
    pub fn post(&self, line: Line, ticket: Ticket, worth: Worth, parcels: impl IntoIterator<Item = Vec<u8>>) -> bool {
        let state = &mut self.state.lock();
        let is_full = |state: &mut State| {
            worth == Worth::Bulk
                && state.is_wanted(line, ticket)
                && state.parcels.iter().filter(|own| own.line == line).count() > 4
        };
        self.changed.wait_while(state, is_full);
        if worth != Worth::Plain && !state.is_wanted(line, ticket) {
            return false;
        }
        // Of a load that is overtaken, each answer says what the engine now has open.
        state.parcels.retain(|parcel| parcel.line != line || parcel.ticket >= ticket || line.1 == Topic::Open);
        state.parcels.extend(parcels.into_iter().map(|frames| Parcel { line, ticket, worth, frames }));
        self.changed.notify_all();
        true
    }

    /// Until it is closed.
    pub fn send_all(&self, mut out: impl Write) -> io::Result<()> {
        loop {
            let mut state = self.state.lock();
            let frames = loop {
                match state.next() {
                    _ if state.is_closed => return Ok(()),
                    Some(parcel) => break parcel.frames,
                    None if self.changed.wait_for(&mut state, HEARTBEAT).timed_out() => {
                        break wire::frame(&Word::None)?;
                    }
                    None => {}
                }
            };
            state.under_way += frames.len();
            drop(state);
            self.changed.notify_all();
            out.write_all(&frames).and_then(|()| out.flush())?;
        }
    }
}
