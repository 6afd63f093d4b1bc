//! Turns what messages and collectives claim into waits: one for each call, with the reasons for it.

use rayon::prelude::*;

use super::delay::Inquiry;
use super::{Claim, Search, WaitKind};
use crate::query::findings::Halt;
use crate::trace::{LaneId, Time};

/// How far back two lanes' earlier waits for each other are looked for.
const RECENT_CLAIMS: usize = 32;

/// By lane and then by time.
struct Claims<'a> {
    all: &'a [Claim],
    /// By lane, and then their number.
    starts: Vec<usize>,
}

impl Claims<'_> {
    fn of(&self, lane: LaneId) -> &[Claim] {
        &self.all[self.starts[lane.index()]..self.starts[lane.index() + 1]]
    }

    /// When one of the two last waited for the other, they were in step.
    fn last_meeting(&self, claim: &Claim) -> Time {
        let last_wait = |lane, cause| {
            let own = self.of(lane);
            let recent = own[..own.partition_point(|earlier| earlier.end <= claim.begin)].iter().rev();
            let mut recent = recent.take(RECENT_CLAIMS).take_while(|earlier| earlier.end > claim.since);
            recent.find(|earlier| earlier.cause == cause).map_or(Time(0), |earlier| earlier.end)
        };
        last_wait(claim.cause, claim.lane).max(last_wait(claim.lane, claim.cause))
    }
}

/// Of several claims on one call, the longest counts.
fn without_overlaps(claims: &mut [Claim]) -> &[Claim] {
    claims.par_sort_unstable_by_key(|claim| (claim.lane, claim.end, claim.kind, claim.cause, claim.since));
    let mut kept = 0;
    for index in 0..claims.len() {
        let mut claim = claims[index];
        while let Some(last) = claims[..kept].last().filter(|last| last.lane == claim.lane) {
            if last.begin < claim.begin {
                claim.begin = claim.begin.max(last.end);
                break;
            }
            kept -= 1;
        }
        claims[kept] = claim;
        kept += usize::from(claim.begin < claim.end);
    }
    &claims[..kept]
}

impl Search<'_> {
    pub(super) fn settle(&self, claims: &mut [Claim]) -> Result<(), Halt> {
        let (all, mut starts) = (without_overlaps(claims), vec![0; self.trace.lanes.count() + 1]);
        all.iter().for_each(|claim| starts[claim.lane.index() + 1] += 1);
        (1..starts.len()).for_each(|lane| starts[lane] += starts[lane - 1]);
        let claims = Claims { all, starts };
        // Several times what a lane has from one message to the next, so that a rank with thousands of partners is not
        // read once for each.
        let look_back = |id: LaneId| {
            let lane = self.trace.lanes[id];
            let sent = self.trace.events.sites.get(&lane.site).map_or(0, |events| events.messages.len());
            256 + 8 * lane.segments as usize / (1 + sent.max(claims.of(id).len()))
        };
        all.par_chunks(1 << 14).try_for_each(|piece| {
            let (mut inquiry, mut waits) = (Inquiry::new(self), self.waits.batch());
            for claim in piece {
                self.progress.check()?;
                let (met, is_message) = (claims.last_meeting(claim), claim.kind <= WaitKind::LateReceiver as u32);
                let most_segments =
                    if is_message { look_back(claim.lane).max(look_back(claim.cause)) } else { usize::MAX };
                let claim = Claim { own_since: claim.own_since.max(met), since: claim.since.max(met), ..*claim };
                let claim = inquiry.narrowed(claim, most_segments);
                // What the cause was behind by when they last met is a part of the delay.
                waits.push(inquiry.explain(Claim { since: claim.since.min(claim.own_since), ..claim }))?;
            }
            Ok(waits.finish()?)
        })
    }
}
