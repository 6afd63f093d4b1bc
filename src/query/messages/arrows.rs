//! The messages that cross a view.

use serde::{Deserialize, Serialize};

use super::{Senders, fold_pieces};
use crate::query::sightings::Grid;
use crate::query::{Sightings, SiteRows};
use crate::trace::{Cancelled, Message, Nanos, Progress, SiteId, Time, TimeRange, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub time: Time,
    pub site: SiteId,
    /// Among all that are shown. `None` if the filter leaves the site out.
    pub row: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrow {
    pub from: End,
    pub to: End,
    pub bytes: Option<u64>,
    pub tag: Option<u32>,
}

impl Senders {
    /// Also those that are under way for all of `time`. `columns` is at least 1.
    pub fn arrows(
        &self,
        trace: &Trace,
        rows: &SiteRows,
        time: TimeRange,
        columns: usize,
        progress: &Progress,
    ) -> Result<Sightings<Arrow>, Cancelled> {
        let (grid, time) = (Grid::new(time, columns), trace.with_last_instant(time));
        let earlier = |by: Nanos| Time(time.start.0.saturating_sub(by.0));
        let pieces = self.pieces(
            |site| rows.is_in_view(site),
            |sender| {
                sender.messages.within(TimeRange::new(earlier(sender.longest_flight), time.end + sender.longest_lead))
            },
        );
        let add = |found: &mut Sightings<Arrow>, sender: SiteId, piece: &[Message]| {
            let end = |time, site| End { time, site, row: rows.row(site) };
            let is_sender_in_view = rows.is_in_view(sender);
            for &Message { sent, received, receiver, envelope } in piece {
                let crosses = sent.min(received) < time.end && sent.max(received) >= time.start;
                if crosses && (is_sender_in_view || rows.is_in_view(receiver)) {
                    found.add(time.contains(sent).then(|| grid.column(sent)), || Arrow {
                        from: end(sent, sender),
                        to: end(received, receiver),
                        bytes: envelope.size(),
                        tag: envelope.known_tag(),
                    });
                }
            }
        };
        fold_pieces(&pieces, || Sightings::new(columns), add, Sightings::merged, progress)
    }
}
