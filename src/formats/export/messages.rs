//! The messages that have both ends in a scope. A trace keeps them by sender, and formats want them by receiver too.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::losses::{Loss, Losses};
use super::{Export, ExportError};
use crate::trace::{Cancelled, Events, Message, Progress, SiteId, Spill, Spilled, TimeRange};

const PIECE_MESSAGES: usize = 1 << 18;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C, packed)]
pub struct Transfer {
    pub message: Message,
    pub sender: SiteId,
    /// Tells it from all others.
    pub serial: u64,
}

pub struct Messages<'a> {
    time: TimeRange,
    /// By site: what it sends during the time, and the serial of the first. `None` outside the scope.
    outboxes: Vec<Option<(&'a [Message], u64)>>,
    /// By receiver, and then by the time of arrival.
    arrivals: Spilled<Transfer>,
}

impl<'a> Messages<'a> {
    /// `sites` have no repeats.
    pub fn new(
        &Export { trace, scope, scratch, progress, .. }: &Export<'a>,
        sites: &[SiteId],
        losses: &mut Losses,
    ) -> Result<Self, ExportError> {
        let time = trace.with_last_instant(scope.time);
        let (mut outboxes, mut sent) = (vec![None; trace.lanes.sites().count()], 0);
        for site in sites {
            let own = trace.events.sites.get(site).map_or(&[][..], |events| events.messages.within(time));
            outboxes[site.index()] = Some((own, sent as u64 + 1));
            sent += own.len();
        }
        let mut messages = Messages { time, outboxes, arrivals: Spilled::Heap(Vec::new()) };
        let spill = Spill::new(scratch);
        sites.par_iter().try_for_each(|&sender| {
            let mut batch = spill.batch();
            for transfer in (0..messages.sent_by(sender).len()).filter_map(|index| messages.transfer(sender, index)) {
                progress.check()?;
                batch.push(transfer)?;
            }
            Ok::<(), ExportError>(batch.finish()?)
        })?;
        messages.arrivals = spill.finish()?;
        messages
            .arrivals
            .par_sort_unstable_by_key(|&Transfer { message, serial, .. }| (message.receiver, message.received, serial));
        let kept = messages.arrivals.len();
        losses.add(Loss::MessagesLeaving, sent.saturating_sub(kept));
        losses.add(Loss::MessagesArriving, messages.count_arriving(&trace.events, progress)?.saturating_sub(kept));
        Ok(messages)
    }

    #[inline]
    fn arrives(&self, message: &Message) -> bool {
        self.time.contains(message.received) && self.outboxes.get(message.receiver.index()).is_some_and(Option::is_some)
    }

    /// From anywhere. Nothing says how long before the scope one was sent, so all are looked at.
    fn count_arriving(&self, events: &Events, progress: &Progress) -> Result<usize, Cancelled> {
        let pieces = events.sites.par_iter().flat_map(|(_, own)| own.messages.par_chunks(PIECE_MESSAGES));
        pieces.map(|piece| progress.check().map(|()| piece.iter().filter(|one| self.arrives(one)).count())).sum()
    }

    /// Also those that arrive outside the scope.
    pub fn sent_by(&self, site: SiteId) -> &'a [Message] {
        self.outboxes[site.index()].map_or(&[], |(messages, _)| messages)
    }

    /// One of those, if it arrives in the scope.
    #[inline]
    pub fn transfer(&self, sender: SiteId, index: usize) -> Option<Transfer> {
        let (messages, first) = self.outboxes[sender.index()]?;
        let message = messages[index];
        self.arrives(&message).then_some(Transfer { message, sender, serial: first + index as u64 })
    }

    pub fn received_by(&self, site: SiteId) -> &[Transfer] {
        let rest = &self.arrivals[self.arrivals.partition_point(|transfer| { transfer.message.receiver } < site)..];
        &rest[..rest.partition_point(|transfer| { transfer.message.receiver } == site)]
    }

    pub fn all(&self) -> &[Transfer] {
        &self.arrivals
    }

    /// How many arrive after one that was sent later between the same sites, with the same communicator and tag.
    pub fn count_overtaken(&self) -> usize {
        let of_receiver = |arrivals: &[Transfer]| {
            let mut latest = FxHashMap::default();
            let is_overtaken = |&&Transfer { message: Message { sent, envelope, .. }, sender, .. }: &&Transfer| {
                let latest = latest.entry((sender, envelope.communicator, envelope.tag)).or_insert(sent);
                *latest = sent.max(*latest);
                sent < *latest
            };
            arrivals.iter().filter(is_overtaken).count()
        };
        self.arrivals.par_chunk_by(|a, b| { a.message.receiver } == { b.message.receiver }).map(of_receiver).sum()
    }
}
