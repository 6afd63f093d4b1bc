//! Late senders and late receivers.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::calls::{Call, Stamp, Walker};
use super::delay::Inquiry;
use super::{Claim, Search, WaitKind};
use crate::query::findings::Halt;
use crate::query::findings::states::Operation;
use crate::trace::{LaneId, Message, Spilled, Time};

const PIECE_MESSAGES: usize = 1 << 16;
/// A piece also reads so many messages before its own, to know when each pair was last in step.
const LEAD_MESSAGES: usize = 1 << 11;
/// How far back two lanes' earlier waits for each other are looked for.
const RECENT_CLAIMS: usize = 32;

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
            let claim =
                |kind: WaitKind, call: Call, until: Time, [lane, cause]: [LaneId; 2], [own_since, since]: [Time; 2]| {
                    let (begin, end) = (call.enter, until.min(call.leave));
                    (begin < end).then_some(Claim {
                        begin,
                        end,
                        own_since,
                        since,
                        lane,
                        cause,
                        call: call.function,
                        kind: kind as u32,
                    })
                };
            let [sender_since, receiver_since] = pair.in_step;
            let send_enter = send.map_or(sent, |send| send.enter);
            let late_sender =
                claim(WaitKind::LateSender, receive, send_enter, [to, from], [receiver_since, sender_since]);
            let blocking = send.filter(|send| matches!(send.operation, Operation::Send | Operation::SendReceive));
            let late_receiver = blocking.and_then(|send| {
                let posted = match receive.operation {
                    Operation::Receive | Operation::SendReceive => receive.enter,
                    _ => pair.receiver.last_posting(send.enter, send.leave.min(receive.enter))?,
                };
                claim(WaitKind::LateReceiver, send, posted, [from, to], pair.in_step).filter(|_| posted <= send.leave)
            });
            late_sender.into_iter().chain(late_receiver).try_for_each(|claim| claims.push(claim))?;
        }
        self.disagreements.fetch_add(disagreements, Relaxed);
        Ok(claims.finish()?)
    }

    /// Turns the longest claim of each call into a wait.
    pub(super) fn settle(&self, mut claims: Spilled<Claim>) -> Result<(), Halt> {
        claims.par_sort_unstable_by_key(|claim| (claim.lane, claim.end, claim.kind, claim.cause, claim.since));
        let mut kept = 0usize;
        for index in 0..claims.len() {
            let claim = claims[index];
            let is_same_call = |last: &Claim| (last.lane, last.begin) == (claim.lane, claim.begin);
            kept -= usize::from(claims[..kept].last().is_some_and(is_same_call));
            claims[kept] = claim;
            kept += 1;
        }
        let claims = &claims[..kept];
        let mut ends = vec![0; self.trace.lanes.count() + 1];
        claims.iter().for_each(|claim| ends[claim.lane.index() + 1] += 1);
        (1..ends.len()).for_each(|lane| ends[lane] += ends[lane - 1]);
        let of_lane = |lane: LaneId| &claims[ends[lane.index()]..ends[lane.index() + 1]];

        claims.par_chunks(1 << 14).try_for_each(|piece| {
            self.progress.check()?;
            let (mut inquiry, mut waits) = (Inquiry::new(self), self.waits.batch());
            for &claim in piece {
                // When one of the two last waited for the other, they were in step.
                let last_wait = |lane, cause, until: Time| {
                    let own = of_lane(lane);
                    let recent = own[..own.partition_point(|earlier| earlier.end <= until)].iter().rev();
                    let mut recent = recent.take(RECENT_CLAIMS).take_while(|earlier| earlier.end > claim.since);
                    recent.find(|earlier| earlier.cause == cause).map_or(Time(0), |earlier| earlier.end)
                };
                let met = last_wait(claim.cause, claim.lane, claim.begin)
                    .max(last_wait(claim.lane, claim.cause, claim.begin));
                let claim = Claim { own_since: claim.own_since.max(met), since: claim.since.max(met), ..claim };
                let look_back = |lane: LaneId| {
                    let of_lane = self.trace.lanes[lane];
                    let sent = self.trace.events.sites.get(&of_lane.site).map_or(0, |events| events.messages.len());
                    256 + 8 * of_lane.segments as usize / (1 + sent.max(ends[lane.index() + 1] - ends[lane.index()]))
                };
                let claim = inquiry.narrowed(claim, look_back(claim.lane).max(look_back(claim.cause)));
                waits.push(inquiry.explain(claim))?;
            }
            Ok(waits.finish()?)
        })
    }
}
