//! The one way to a trace, for the window and the command line alike: serialisable requests and answers.
//!
//! A new request on a [`Topic`] cancels the one before it, and never waits for other topics. Requests go to the machine
//! that has the open trace.

mod album;
mod answer;
mod arguments;
mod browse;
mod destination;
mod events;
mod export;
mod findings;
mod legend;
mod local;
mod memo;
mod outcome;
mod overview;
mod pictures;
mod profiles;
mod protocol;
pub mod remote;
mod request;
mod selection;
mod session;
mod source;
mod stacks;
mod tables;
mod wording;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

pub use answer::Answer;
pub use browse::{Entry, Listing};
pub use events::Overlay;
pub use export::{ExportRequest, Exported, Target, Written};
pub use legend::{Legend, LegendColumn, LegendOrder, LegendRequest, Probe, RuleMatches, Share};
pub use overview::{EventCounts, Overview};
pub use pictures::{Delivery, FigureFile, FigureRequest, PictureRequest, Subject};
pub use protocol::{Reply, Revision, Ticket, Topic};
pub use request::{Region, Request};
pub use selection::{Selection, ranks_of};
pub use source::{SourceFile, SourceRequest};
pub use stacks::{LaneStack, StackFrame};
pub use tables::{DistributionRequest, Table, TableRequest, TableRow};
pub use wording::{describe_metric_scope, describe_scope};

pub use crate::formats::Arguments;
pub use crate::load::{Address, Cache, Host, Order, Snapshots, Source, absolute};

use local::{Deliver, Local};
use remote::Channel;

const BETWEEN_CHECKS: Duration = Duration::from_millis(100);

pub struct Engine {
    local: Local,
    far: Vec<Far>,
    /// Where the last trace was to be opened, whether or not it has been.
    last_opening: Station,
    last_listing: Station,
    switchboard: Arc<Switchboard>,
    replies: Receiver<Reply>,
    last_ticket: Ticket,
}

/// Who answers: this process, or the connection that was made for a request.
#[derive(Clone, Copy, PartialEq)]
enum Station {
    Here,
    DialledFor(Ticket),
}

struct Far {
    station: Station,
    host: Host,
    channel: Channel,
}

/// Where the replies of all stations meet.
struct Switchboard {
    replies: Sender<Reply>,
    wake: Box<dyn Fn(Urgency) + Send + Sync>,
    open: Mutex<OpenTrace>,
}

struct OpenTrace {
    station: Station,
    /// Of the request that opened it.
    ticket: Ticket,
    revision: Revision,
}

/// How soon a reply is worth a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    Now,
    /// One of many in quick succession. Without a GPU, a frame for each would take the cores from the work itself.
    Soon,
}

impl Switchboard {
    fn line_from(self: &Arc<Self>, station: Station) -> Deliver {
        let switchboard = self.clone();
        Arc::new(move |mut reply: Reply| {
            let mut open = switchboard.open.lock();
            let urgency = match &mut reply.answer {
                // From a load that another station's has overtaken.
                Answer::Loading(_) | Answer::Opened(_) if reply.ticket < open.ticket => return,
                Answer::Loading(overview) | Answer::Opened(overview) => {
                    overview.revision = Revision(open.revision.0 + 1);
                    *open = OpenTrace { station, ticket: reply.ticket, revision: overview.revision };
                    Urgency::Now
                }
                Answer::Band(_) | Answer::Progress(..) => Urgency::Soon,
                _ => Urgency::Now,
            };
            let _ = switchboard.replies.send(reply);
            drop(open);
            (switchboard.wake)(urgency);
        })
    }
}

impl Engine {
    /// `wake` is called, on any thread, after each reply has been queued.
    pub fn new(cache: Cache, wake: impl Fn(Urgency) + Send + Sync + 'static) -> Engine {
        let (sender, replies) = crossbeam_channel::unbounded();
        let open = OpenTrace { station: Station::Here, ticket: Ticket(0), revision: Revision(0) };
        let switchboard = Arc::new(Switchboard { replies: sender, wake: Box::new(wake), open: Mutex::new(open) });
        let local = Local::new(cache, switchboard.line_from(Station::Here));
        Engine {
            local,
            far: Vec::new(),
            last_opening: Station::Here,
            last_listing: Station::Here,
            switchboard,
            replies,
            last_ticket: Ticket(0),
        }
    }

    /// Makes the engine's threads give way to the caller's, so that a window stays fluid while every core scans.
    pub fn giving_way(mut self) -> Engine {
        self.local.gives_way = true;
        self
    }

    /// Returns at once. A request that is overtaken may end without its last answer.
    pub fn submit(&mut self, topic: Topic, request: Request) -> Ticket {
        self.last_ticket.0 += 1;
        let (station, ticket) = (self.station_for(&request), self.last_ticket);
        if station != Station::Here {
            self.local.cancel(topic);
        }
        self.far.iter().filter(|far| far.station != station).for_each(|far| far.channel.cancel(topic));
        match self.far.iter_mut().find(|far| far.station == station) {
            Some(far) => far.channel.submit(topic, ticket, Arc::new(request)),
            None => self.local.submit(topic, ticket, Arc::new(request)),
        }
        ticket
    }

    fn station_for(&mut self, request: &Request) -> Station {
        match request {
            Request::Open(Order { source, .. }) => {
                self.last_opening =
                    if let Source::Remote(address) = source { self.station_at(&address.host) } else { Station::Here };
                self.last_opening
            }
            Request::Browse(path) => {
                self.last_listing = Address::of(path).map_or(Station::Here, |address| self.station_at(&address.host));
                self.last_listing
            }
            _ => {
                let station = self.switchboard.open.lock().station;
                // A far process may hold a compute node, and so ends when it is no longer needed.
                if self.last_opening == station {
                    self.far.retain(|far| [station, self.last_listing].contains(&far.station));
                }
                station
            }
        }
    }

    /// Dials the host, unless there is a link to it.
    fn station_at(&mut self, host: &Host) -> Station {
        if let Some(known) = self.far.iter().find(|far| far.host == *host && !far.channel.is_lost()) {
            return known.station;
        }
        let station = Station::DialledFor(self.last_ticket);
        let channel = Channel::open(host, self.switchboard.line_from(station));
        self.far.push(Far { station, host: host.clone(), channel });
        station
    }

    pub fn cancel(&self, topic: Topic) {
        self.local.cancel(topic);
        self.far.iter().for_each(|far| far.channel.cancel(topic));
    }

    pub fn replies(&self) -> &Receiver<Reply> {
        &self.replies
    }

    /// Waits for the last answer, and shows `on_partial` the ones before it.
    pub fn ask(&mut self, request: Request, on_partial: impl FnMut(Answer)) -> Answer {
        self.ask_until(request, on_partial, || false)
    }

    /// The same, but cancels the work once it `is_unwanted`.
    pub fn ask_until(
        &mut self,
        request: Request,
        mut on_partial: impl FnMut(Answer),
        is_unwanted: impl Fn() -> bool,
    ) -> Answer {
        let ticket = self.submit(Topic::Main, request);
        loop {
            match self.replies.recv_timeout(BETWEEN_CHECKS).ok().filter(|reply| reply.ticket == ticket) {
                Some(reply) if reply.answer.is_last() => return reply.answer,
                partial => partial.into_iter().for_each(|reply| on_partial(reply.answer)),
            }
            if is_unwanted() {
                self.cancel(Topic::Main);
            }
        }
    }
}
