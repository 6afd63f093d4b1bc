//! Late senders and late receivers.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::calls::{Stamp, Walker};
use super::{Claim, Search, WaitKind};
use crate::formats::Format;
use crate::query::findings::Halt;
use crate::query::findings::states::Operation;
use crate::trace::{LaneId, Message, Time};

const PIECE_MESSAGES: usize = 1 << 16;
/// A piece also reads so many messages before its own, to know when each pair was last in step.
const LEAD_MESSAGES: usize = 1 << 11;

/// What a sender knows of one receiver.
struct Pair<'a> {
    receiver: Walker<'a>,
    /// The first segment of the call that took the last message.
    latest_call: Option<usize>,
    /// When sender and receiver were done with that message, and with the last one that an earlier call took.
    latest: [Time; 2],
    in_step: [Time; 2],
}

fn sends(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, Send | StartSend | SendReceive | Other)
}

fn receives(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, Receive | SendReceive | Complete | Other)
}

impl Search<'_> {
    pub(super) fn claim_messages(&self) -> Result<(), Halt> {
        if Format::named(self.trace.format).is_some_and(|format| format.has_flows) {
            return Ok(());
        }
        let senders = self.trace.events.sites.iter().filter_map(|(&site, events)| Some((self.lane_of(site)?, events)));
        let pieces = senders.flat_map(|(lane, events)| {
            (0..events.messages.len()).step_by(PIECE_MESSAGES).map(move |first| {
                let (lead, end) = (first.min(LEAD_MESSAGES), events.messages.len().min(first + PIECE_MESSAGES));
                (lane, &events.messages[first - lead..end], lead)
            })
        });
        Vec::from_iter(pieces).into_par_iter().try_for_each(|(lane, piece, lead)| self.claim_piece(lane, piece, lead))
    }

    fn claim_piece(&self, from: LaneId, messages: &[Message], lead: usize) -> Result<(), Halt> {
        self.progress.check()?;
        let walker = |lane| Walker::new(self.trace.steps(lane), self.states);
        let (mut sender, mut pairs, mut claims) = (walker(from), FxHashMap::default(), self.claims.batch());
        let mut disagreements = 0;
        for (position, &Message { sent, received, receiver, .. }) in messages.iter().enumerate() {
            let Some(to) = self.lane_of(receiver).filter(|&to| to != from) else { continue };
            let pair = pairs.entry(to).or_insert_with(|| {
                let (latest_call, latest, in_step) = Default::default();
                Pair { receiver: walker(to), latest_call, latest, in_step }
            });
            let Some(receive) = pair.receiver.call_at(received, Stamp::Closing, receives) else { continue };
            let send = sender.call_at(sent, Stamp::Opening, sends);
            if pair.latest_call.replace(receive.first) != Some(receive.first) {
                pair.in_step = pair.latest;
            }
            pair.latest = [send.map_or(sent, |send| send.leave), receive.leave];
            if position < lead {
                continue;
            }
            send.iter().chain([&receive]).for_each(|call| self.note_match(call.function));
            disagreements += u64::from(received < sent);
            let ([last_send, last_receive], entered) = (pair.in_step, send.map_or(sent, |send| send.enter));
            let late_sender =
                Claim::new(WaitKind::LateSender as u32, receive, entered, [to, from], [last_receive, last_send]);
            let blocking = send.filter(|send| matches!(send.operation, Operation::Send | Operation::SendReceive));
            let late_receiver = blocking.and_then(|send| {
                let posted = match receive.operation {
                    Operation::Receive | Operation::SendReceive => receive.enter,
                    _ => pair.receiver.last_posting(send.enter, send.leave.min(receive.enter))?,
                };
                Claim::new(WaitKind::LateReceiver as u32, send, posted, [from, to], pair.in_step)
                    .filter(|_| posted <= send.leave)
            });
            late_sender.into_iter().chain(late_receiver).try_for_each(|claim| claims.push(claim))?;
        }
        self.disagreements.fetch_add(disagreements, Relaxed);
        Ok(claims.finish()?)
    }
}
