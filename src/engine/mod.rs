//! The one way to a trace, for the window and the command line alike: serialisable requests and answers.
//!
//! A new request on a [`Topic`] cancels the one before it, and never waits for other topics. Requests go to the machine
//! that has the open trace.

mod album;
mod arguments;
mod browse;
mod destination;
mod events;
mod export;
mod findings;
mod local;
mod memo;
mod pictures;
mod profiles;
mod protocol;
pub mod remote;
mod session;
mod source;
mod tables;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

pub use events::Overlay;
pub use export::{ExportRequest, Exported, Target, Written};
pub use pictures::{Delivery, FigureFile, FigureRequest, PictureRequest, Subject};
pub use protocol::*;
pub use source::{SourceFile, SourceRequest};
pub use tables::{DistributionRequest, Table, TableRequest, TableRow};

use local::{Deliver, Local};
use remote::Channel;

const BETWEEN_CHECKS: Duration = Duration::from_millis(100);

pub struct Engine {
    local: Local,
    far: Vec<Far>,
    /// Where the last trace was to be opened, and the last folder listed.
    last_asked: [Station; 2],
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
    /// Who has the open trace, and by which request.
    open: Mutex<(Station, Ticket, Revision)>,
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
                Answer::Loading(_) | Answer::Opened(_) if reply.ticket < open.1 => return,
                Answer::Loading(overview) | Answer::Opened(overview) => {
                    overview.revision = Revision(open.2.0 + 1);
                    *open = (station, reply.ticket, overview.revision);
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
        let ((sender, replies), open) = (crossbeam_channel::unbounded(), (Station::Here, Ticket(0), Revision(0)));
        let switchboard = Arc::new(Switchboard { replies: sender, wake: Box::new(wake), open: Mutex::new(open) });
        let local = Local::new(cache, switchboard.line_from(Station::Here));
        Engine { local, far: Vec::new(), last_asked: [Station::Here; 2], switchboard, replies, last_ticket: Ticket(0) }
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
        let (purpose, host) = match request {
            Request::Open(Order { source: Source::Remote(address), .. }) => (0, Some(address.host.clone())),
            Request::Open(_) => (0, None),
            Request::Browse(path) => (1, Address::of(path).map(|address| address.host)),
            _ => {
                let (station, ..) = *self.switchboard.open.lock();
                // A far process may hold a compute node, and so ends when it is no longer needed.
                if self.last_asked[0] == station {
                    self.far.retain(|far| self.last_asked.contains(&far.station));
                }
                return station;
            }
        };
        self.last_asked[purpose] = host.map_or(Station::Here, |host| {
            let known = self.far.iter().find(|far| far.host == host && !far.channel.is_lost()).map(|far| far.station);
            known.unwrap_or_else(|| {
                let station = Station::DialledFor(self.last_ticket);
                self.far.push(Far {
                    station,
                    channel: Channel::open(&host, self.switchboard.line_from(station)),
                    host,
                });
                station
            })
        });
        self.last_asked[purpose]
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
