//! Messages in a scope: those with at least one end in it.

mod arrows;
mod matrix;

use rayon::prelude::*;

pub use arrows::{Arrow, End};
pub use matrix::{Block, Matrix, MatrixWindow, Traffic};

use crate::trace::{Cancelled, Message, Nanos, Progress, Records, SiteId, Trace};

const PIECE_MESSAGES: usize = 1 << 18;

/// Messages are kept by sender and time of sending. This says where else to look for those that touch a scope.
pub struct Senders(Vec<Sender>);

struct Sender {
    site: SiteId,
    messages: Records<Message>,
    /// The first and last of each run of neighbouring sites.
    receivers: Vec<[SiteId; 2]>,
    longest_flight: Nanos,
    /// By how much a message arrives before it is sent, where clocks disagree.
    longest_lead: Nanos,
}

impl Senders {
    pub fn new(trace: &Trace, progress: &Progress) -> Result<Senders, Cancelled> {
        let sites = trace.lanes.sites().count();
        let survey = |seen: &mut Vec<bool>, (&site, messages): (&SiteId, &Records<Message>)| {
            progress.check()?;
            let (mut receivers, mut longest_flight, mut longest_lead) = (Vec::new(), Nanos(0), Nanos(0));
            for &Message { sent, received, receiver, .. } in messages.iter() {
                (longest_flight, longest_lead) =
                    (longest_flight.max(received - sent), longest_lead.max(sent - received));
                if seen.get_mut(receiver.index()).is_some_and(|seen| !std::mem::replace(seen, true)) {
                    receivers.push(receiver);
                }
            }
            receivers.iter().for_each(|receiver| seen[receiver.index()] = false);
            receivers.sort_unstable();
            let receivers = receivers.chunk_by(|a, b| a.0 + 1 == b.0).map(|run| [run[0], run[run.len() - 1]]).collect();
            Ok(Sender { site, messages: messages.clone(), receivers, longest_flight, longest_lead })
        };
        let senders = trace.events.sites.par_iter().map(|(site, events)| (site, &events.messages));
        let senders = senders.filter(|(_, messages)| !messages.is_empty());
        senders.map_init(|| vec![false; sites], survey).collect::<Result<_, Cancelled>>().map(Senders)
    }

    /// Pieces of the messages that `choose` takes from each sender who might have one with an end where `is_in`.
    fn pieces<'a>(
        &'a self,
        is_in: impl Fn(SiteId) -> bool,
        choose: impl Fn(&'a Sender) -> &'a [Message],
    ) -> Vec<(SiteId, &'a [Message])> {
        let reaches = |&[first, last]: &[SiteId; 2]| (first.0..=last.0).map(SiteId).any(&is_in);
        let involved = self.0.iter().filter(|sender| is_in(sender.site) || sender.receivers.iter().any(reaches));
        involved.flat_map(|sender| choose(sender).chunks(PIECE_MESSAGES).map(|piece| (sender.site, piece))).collect()
    }
}

/// Folds pieces on all cores, with few states since one may be as large as a picture.
fn fold_pieces<State: Send>(
    pieces: &[(SiteId, &[Message])],
    new: impl Fn() -> State + Sync + Send,
    add: impl Fn(&mut State, SiteId, &[Message]) + Sync,
    merge: impl Fn(State, State) -> State + Sync + Send,
    progress: &Progress,
) -> Result<State, Cancelled> {
    let of_part = |part: &[(SiteId, &[Message])]| {
        let mut state = new();
        part.iter().try_for_each(|&(sender, piece)| progress.check().map(|()| add(&mut state, sender, piece)))?;
        Ok(state)
    };
    let parts = pieces.par_chunks(pieces.len().div_ceil(2 * rayon::current_num_threads()).max(1)).map(of_part);
    parts.try_reduce_with(|first, second| Ok(merge(first, second))).unwrap_or_else(|| Ok(new()))
}
