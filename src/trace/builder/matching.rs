//! Pairs sends with receives as MPI does: the k-th send of a sender, receiver, communicator and tag goes with the k-th
//! receive. Any thread of a process may have recorded either.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::TraceBuilder;
use super::log::MESSAGES;
use super::store::Column;
use crate::trace::events::record;
use crate::trace::{Envelope, Message, Record, Records, SiteId, Time};

/// What a format calls the ends of a message: a rank, or an id of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct ProcessId(pub u32);

impl ProcessId {
    /// For an end that the trace does not define.
    pub const UNKNOWN: ProcessId = ProcessId(u32::MAX);
}

record! {
    pub(super) struct Departure {
        pub time: Time,
        pub receiver: ProcessId,
        pub envelope: Envelope,
    }
}

record! {
    pub(super) struct Arrival {
        pub time: Time,
        pub site: SiteId,
        pub sender: ProcessId,
        pub communicator: u32,
        pub tag: u32,
    }
}

/// Of one process's messages, before they are written out.
const BUFFERED_BYTES: usize = 1 << 20;

/// The other process, the communicator and the tag.
type Channel = (ProcessId, u32, u32);

impl Arrival {
    fn channel(&self) -> Channel {
        (self.sender, self.communicator, self.tag)
    }
}

pub(super) struct Halves {
    pub process: ProcessId,
    pub site: SiteId,
    pub departures: Records<Departure>,
    pub arrivals: Records<Arrival>,
}

record! {
    struct Receipt {
        pub time: Time,
        pub site: SiteId,
    }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C, packed)]
struct Queue {
    sender: ProcessId,
    communicator: u32,
    tag: u32,
    /// Among the receipts.
    first: u64,
}

/// What one process received.
struct Inbox {
    /// Sorted by channel.
    queues: Records<Queue>,
    /// Queue by queue, and in each by time.
    receipts: Records<Receipt>,
}

impl Inbox {
    fn receipts_of(&self, channel: Channel) -> Option<&[Receipt]> {
        let index = self.queues.binary_search_by_key(&channel, |own| (own.sender, own.communicator, own.tag)).ok()?;
        let end = self.queues.get(index + 1).map_or(self.receipts.len(), |next| next.first as usize);
        self.receipts.get(self.queues[index].first as usize..end)
    }
}

type Inboxes = FxHashMap<ProcessId, Inbox>;

impl TraceBuilder {
    /// Call it once, after all logs are finished. What does not match is reported against `file`.
    pub fn match_messages(&self, file: &str) -> io::Result<()> {
        let mut halves = std::mem::take(&mut *self.halves.lock());
        halves.sort_unstable_by_key(|halves| (halves.process, halves.site));
        let (sends, receives) = halves.iter().fold((0, 0), |(sends, receives), site| {
            (sends + site.departures.len() as u64, receives + site.arrivals.len() as u64)
        });
        let processes = || halves.par_chunk_by(|a, b| a.process == b.process).filter(|_| self.progress.check().is_ok());
        let inboxes: Inboxes =
            processes().map(|sites| Ok((sites[0].process, self.inbox(sites)?))).collect::<io::Result<_>>()?;
        let (matched, early) = processes()
            .map(|sites| self.deliver(sites, &inboxes))
            .try_reduce(|| (0, 0), |a, b| Ok((a.0 + b.0, a.1 + b.1)))?;
        self.warn_of_messages(file, sends - matched, receives - matched, early);
        Ok(())
    }

    /// `early` messages were received before they were sent.
    pub fn warn_of_messages(&self, file: &str, lone_sends: u64, lone_receives: u64, early: u64) {
        if self.progress.check().is_ok() {
            self.warn_counted(file, "sends have no matching receive and do not count as messages", lone_sends);
            self.warn_counted(file, "receives have no matching send and do not count as messages", lone_receives);
            self.warn_counted(file, "messages arrive before they are sent, so clocks disagree", early);
        }
    }

    /// A counting sort by channel.
    fn inbox(&self, sites: &[Halves]) -> io::Result<Inbox> {
        let (arrivals, mut places) =
            (|| sites.iter().flat_map(|site| site.arrivals.iter()), FxHashMap::<Channel, usize>::default());
        arrivals().for_each(|arrival| *places.entry(arrival.channel()).or_default() += 1);
        let (mut channels, mut count) = (Vec::from_iter(places.iter_mut()), 0);
        channels.sort_unstable_by_key(|(channel, _)| **channel);
        let mut queues = Vec::with_capacity(channels.len());
        for (&(sender, communicator, tag), place) in channels {
            queues.push(Queue { sender, communicator, tag, first: count as u64 });
            count += std::mem::replace(place, count);
        }
        let mut receipts = vec![Receipt::new_zeroed(); count];
        for arrival in arrivals() {
            let place = places.entry(arrival.channel()).or_default();
            receipts[*place] = Receipt { time: arrival.time, site: arrival.site };
            *place += 1;
        }
        for queue in queues.iter().rev() {
            let own = &mut receipts[queue.first as usize..std::mem::replace(&mut count, queue.first as usize)];
            own.sort_by_key(Record::time);
        }
        let (queues, receipts) =
            (Column::of(queues).publish(&self.workspace)?, Column::of(receipts).publish(&self.workspace)?);
        Ok(Inbox { queues: queues.records(), receipts: receipts.records() })
    }

    /// Stores the messages that one process sent. Returns their number, and how many of them came too early.
    fn deliver(&self, sites: &[Halves], inboxes: &Inboxes) -> io::Result<(u64, u64)> {
        let sender = sites[0].process;
        let mut outboxes: Vec<(SiteId, &[Departure], Column<Message>)> = (sites.iter())
            .filter(|site| !site.departures.is_empty())
            .map(|site| (site.site, &*site.departures, Column::default()))
            .collect();
        outboxes.iter_mut().for_each(|(_, departures, messages)| messages.expected = departures.len());
        let mut waiting = FxHashMap::<Channel, &[Receipt]>::default();
        let (mut matched, mut early, buffered_bytes) = (0, 0, (BUFFERED_BYTES / outboxes.len().max(1)).max(4 << 10));
        let mut next: BinaryHeap<_> =
            outboxes.iter().enumerate().map(|(index, (_, all, _))| Reverse((all[0].time, index))).collect();
        while let Some(Reverse((_, index))) = next.pop()
            && let (_, departures, messages) = &mut outboxes[index]
            && let Some(&Departure { time, receiver, envelope }) = departures.split_off_first()
        {
            next.extend(departures.first().map(|following| Reverse((following.time, index))));
            let queue = waiting.entry((receiver, envelope.communicator, envelope.tag)).or_insert_with(|| {
                let inbox = inboxes.get(&receiver).filter(|_| receiver != ProcessId::UNKNOWN);
                inbox
                    .and_then(|inbox| inbox.receipts_of((sender, envelope.communicator, envelope.tag)))
                    .unwrap_or_default()
            });
            let Some(arrival) = queue.split_off_first() else { continue };
            messages.push_in_order(Message { sent: time, received: arrival.time, receiver: arrival.site, envelope });
            (matched, early) = (matched + 1, early + u64::from(arrival.time() < time));
            messages.flush_if_over(buffered_bytes, &self.store)?;
        }
        for (site, _, messages) in outboxes {
            let messages = messages.finish(&self.store)?;
            self.logs.lock().entry(site).or_default()[MESSAGES] = messages;
        }
        Ok((matched, early))
    }
}
