//! The sorted arrays that a track's events come from, clipped to the scope, and the events that their records make.

use std::ops::Range;

use super::excerpt::{Excerpt, TrackId};
use super::frames::{CalleeId, FrameId, Frames, Step};
use super::messages::Transfer;
use super::survey::instant_key;
use crate::trace::{Collective, CounterSample, Instant, Message, Recording, SiteId, Steps, Time, TimeRange};

#[derive(Clone, Copy)]
pub enum Event {
    Enter(CalleeId),
    Leave(CalleeId),
    /// With the track at the other end.
    Send(Transfer, TrackId),
    Receive(Transfer, TrackId),
    /// These two have a position among the survey's definitions.
    Sample(usize, f64),
    Instant(usize),
    /// At its beginning.
    Collective(Collective),
}

/// The segments of a lane that reach into the scope. One step more than there are of them leaves what is still open.
#[derive(Clone, Copy)]
struct Clipped<'a> {
    steps: Steps<'a>,
    edges: TimeRange,
}

#[derive(Clone, Copy)]
enum Records<'a> {
    Lane(Clipped<'a>),
    Sends(&'a [Message]),
    Arrivals(&'a [Transfer]),
    Samples(&'a [CounterSample]),
    Instants(&'a [Instant]),
    Collectives(&'a [Collective]),
}

pub struct Source<'a> {
    pub track: TrackId,
    records: Records<'a>,
    pub range: Range<usize>,
}

/// A record of a window, small enough to be sorted.
#[derive(Clone, Copy)]
pub struct Entry {
    pub time: Time,
    pub content: Content,
    /// The track of a step, and the position of any other record's source in the window.
    pub owner: u32,
}

#[derive(Clone, Copy)]
pub enum Content {
    Step(Step),
    /// Counted from the start of its source's range.
    Record(u32),
}

impl<'a> Clipped<'a> {
    fn new(lane: Steps<'a>, time: TimeRange) -> Option<Self> {
        let (all, mut first, end) = (lane.segments, lane.count_before(time.start), lane.count_before(time.end));
        if first > 0 && all.get(first).is_some_and(|next| next.time() > time.start) {
            first -= 1;
        }
        // A call that ends just where the scope begins is no part of it.
        while all.get(first + 1).is_some_and(|next| next.time() == time.start) && !lane.begins(&all[first]) {
            first += 1;
        }
        let last = all.get(first..end)?.last()?;
        let edges = TimeRange::new(time.start, if end < all.len() { time.end } else { last.time() });
        Some(Clipped { steps: lane.slice(first..end), edges })
    }

    #[inline(always)]
    fn time(&self, index: usize) -> Time {
        self.steps.segments.get(index).map_or(self.edges.end, |segment| segment.time().max(self.edges.start))
    }

    /// Leaves out the steps that stay in one frame.
    fn gather(&self, range: Range<usize>, frames: &Frames, track: TrackId, entries: &mut Vec<Entry>) {
        let (steps, has_calls) = (self.steps, self.steps.recording() == Recording::Calls);
        let before = range.start.checked_sub(1).map(|index| frames.of(steps.context(&steps.segments[index])));
        let mut from = before.map_or(FrameId::NONE, |(frame, _)| frame);
        for index in range {
            let (to, is_call) = steps.segments.get(index).map_or((FrameId::NONE, false), |segment| {
                let (to, is_frame) = frames.of(steps.context(segment));
                (to, has_calls && is_frame && steps.begins(segment) && segment.time() >= self.edges.start)
            });
            if to != from || is_call {
                let content = Content::Step(Step { from, to, is_call });
                entries.push(Entry { time: self.time(index), content, owner: track.0 });
            }
            from = to;
        }
    }
}

impl Records<'_> {
    fn count(&self) -> usize {
        match self {
            Records::Lane(lane) => lane.steps.segments.len() + 1,
            Records::Sends(all) => all.len(),
            Records::Arrivals(all) => all.len(),
            Records::Samples(all) => all.len(),
            Records::Instants(all) => all.len(),
            Records::Collectives(all) => all.len(),
        }
    }
}

impl Source<'_> {
    pub fn part(&self, range: Range<usize>) -> Self {
        Source { range, ..*self }
    }

    /// Only that of a collective can be before the scope.
    #[inline]
    pub fn time(&self, index: usize) -> Time {
        match &self.records {
            Records::Lane(lane) => lane.time(index),
            Records::Sends(all) => all[index].sent,
            Records::Arrivals(all) => all[index].message.received,
            Records::Samples(all) => all[index].time,
            Records::Instants(all) => all[index].time,
            Records::Collectives(all) => all[index].begin,
        }
    }

    /// `position` is its own in the window.
    pub fn gather(&self, position: u32, excerpt: &Excerpt, entries: &mut Vec<Entry>) {
        if let Records::Lane(lane) = &self.records {
            return lane.gather(self.range.clone(), &excerpt.frames, self.track, entries);
        }
        let entry = |(offset, index)| Entry {
            time: self.time(index).max(excerpt.edges.start),
            content: Content::Record(offset),
            owner: position,
        };
        entries.extend((0..).zip(self.range.clone()).map(entry));
    }

    /// `None` for a message that leaves the scope.
    pub fn event(&self, offset: u32, excerpt: &Excerpt) -> Option<Event> {
        let index = self.range.start + offset as usize;
        Some(match self.records {
            Records::Lane(_) => return None,
            Records::Sends(_) => {
                let transfer = excerpt.messages.transfer(excerpt.tracks[self.track.index()].site, index)?;
                Event::Send(transfer, excerpt.head_of(transfer.message.receiver)?)
            }
            Records::Arrivals(all) => Event::Receive(all[index], excerpt.head_of(all[index].sender)?),
            Records::Samples(all) => {
                Event::Sample(excerpt.survey.counters.position(all[index].counter)?, all[index].value)
            }
            Records::Instants(all) => Event::Instant(excerpt.survey.instants.position(instant_key(all[index].name))?),
            Records::Collectives(all) => {
                Event::Collective(Collective { end: excerpt.edges.end.min(all[index].end), ..all[index] })
            }
        })
    }
}

pub fn count_records(sources: &[Source]) -> usize {
    sources.iter().map(|source| source.range.len()).sum()
}

/// Those that begin in the scope, and the one that is under way at its start.
pub fn collectives_of<'a>(excerpt: &Excerpt<'a>, site: SiteId) -> &'a [Collective] {
    let all = excerpt.trace.events.sites.get(&site).map_or(&[][..], |events| &events.collectives);
    let [first, end] =
        [excerpt.time.start, excerpt.time.end].map(|time| all.partition_point(|one| { one.begin } < time));
    let under_way = first.checked_sub(1).filter(|&before| { all[before].end } > excerpt.time.start);
    all.get(under_way.unwrap_or(first)..end).unwrap_or_default()
}

/// What comes after the calls of the same instant: a send is inside the call that was just entered.
fn records_after_calls<'a>(excerpt: &'a Excerpt, site: SiteId) -> impl Iterator<Item = Records<'a>> {
    let own = excerpt.trace.events.sites.get(&site).map(|events| {
        [
            Records::Samples(excerpt.survey.held.get(&site).map_or(&[], Vec::as_slice)),
            Records::Samples(events.samples.within(excerpt.time)),
            Records::Instants(events.instants.within(excerpt.time)),
            Records::Collectives(collectives_of(excerpt, site)),
            Records::Sends(excerpt.messages.sent_by(site)),
        ]
    });
    own.into_iter().flatten()
}

pub fn has_events(excerpt: &Excerpt, site: SiteId) -> bool {
    let has_any = |records: Records| match records {
        Records::Sends(all) => (0..all.len()).any(|index| excerpt.messages.transfer(site, index).is_some()),
        other => other.count() > 0,
    };
    !excerpt.messages.received_by(site).is_empty() || records_after_calls(excerpt, site).any(has_any)
}

/// In the order in which records of the same time are written. None is empty.
pub fn of_tracks<'a>(excerpt: &'a Excerpt, tracks: Range<usize>) -> Vec<Source<'a>> {
    let of_track = |index: usize| {
        let track = &excerpt.tracks[index];
        let site = excerpt.is_head(index).then_some(track.site);
        // A receive is inside the call that is just being left.
        let arrivals = site.map(|site| Records::Arrivals(excerpt.messages.received_by(site)));
        let lane = track.lane.and_then(|lane| Clipped::new(excerpt.trace.steps(lane), excerpt.time)).map(Records::Lane);
        let others = site.into_iter().flat_map(|site| records_after_calls(excerpt, site));
        let source =
            move |records: Records<'a>| Source { track: TrackId(index as u32), range: 0..records.count(), records };
        arrivals.into_iter().chain(lane).chain(others).map(source)
    };
    tracks.flat_map(of_track).filter(|source| !source.range.is_empty()).collect()
}
