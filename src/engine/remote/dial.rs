//! Connections. A process has one to each host, which all its engines share, so that a password is asked for once.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use crossbeam_channel::Sender;
use parking_lot::{Mutex, MutexGuard};

use super::askpass::Asker;
use super::clerk::{Clerk, Order};
use super::wire::ChannelId;
use crate::engine::local::Deliver;
use crate::engine::{Request, Ticket, Topic};
use crate::load::Host;

pub const USUAL_COMMAND: &str = "traceloom";
/// A connection outlasts its last user by so long, since the next often follows at once.
const LINGER: Duration = Duration::from_secs(5);

/// How hosts are reached. Only the user says so: no trace, view or library can.
#[derive(Default)]
pub struct Reach {
    /// The client with any options, in a shell's words.
    pub ssh: Option<String>,
    /// What starts Traceloom on any host, as its shell is to read it.
    pub command: Option<String>,
    /// The same by host, unless there is that.
    pub commands: BTreeMap<String, String>,
    /// The same from earlier days, for other hosts. Most commands dial none, and so need not read these.
    pub saved_commands: LazyLock<BTreeMap<String, String>>,
    /// Without one, `ssh` asks in the terminal.
    pub asker: Option<Asker>,
    open: Vec<(Host, String, Weak<Connection>)>,
}

pub fn reach() -> MutexGuard<'static, Reach> {
    static REACH: LazyLock<Mutex<Reach>> = LazyLock::new(|| {
        let [ssh, command] = ["TRACELOOM_SSH", "TRACELOOM_REMOTE_COMMAND"]
            .map(|name| std::env::var(name).ok().filter(|own| !own.trim().is_empty()));
        Mutex::new(Reach { ssh, command, ..Reach::default() })
    });
    REACH.lock()
}

impl Reach {
    pub fn command_for(&self, host: &Host) -> &str {
        let chosen = self.command.as_ref().or(self.commands.get(&host.name));
        chosen.or_else(|| self.saved_commands.get(&host.name)).map_or(USUAL_COMMAND, String::as_str)
    }

    /// The path is not in it: that travels as data, once the server has answered.
    fn ssh_to(&self, host: &Host) -> Result<(Command, Option<Asker>), String> {
        host.check()?;
        let words = shlex::split(self.ssh.as_deref().unwrap_or("ssh")).unwrap_or_default();
        let (program, options) = words.split_first().ok_or("TRACELOOM_SSH has a quote that is not closed")?;
        let mut ssh = Command::new(program);
        // What a configuration has for interactive use would spoil the stream, or open ports.
        ssh.args(options).args(["-T", "-x", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none"]);
        for (option, value) in [("-l", &host.user), ("-p", &host.port)] {
            ssh.args(value.iter().flat_map(|value| [option, value]));
        }
        ssh.args(["--", &host.name, &format!("{} serve", self.command_for(host))]);
        Ok((ssh, self.asker.clone()))
    }

    fn connection_to(&self, host: &Host) -> Option<Arc<Connection>> {
        let own = self.open.iter().filter(|(own, command, _)| own == host && command == self.command_for(host));
        own.filter_map(|(.., connection)| connection.upgrade()).find(|connection| !connection.is_lost.load(Relaxed))
    }

    /// Or is being connected to.
    pub fn is_connected(&self, host: &Host) -> bool {
        self.connection_to(host).is_some()
    }

    fn connect(&mut self, host: &Host) -> Arc<Connection> {
        let command = self.command_for(host).to_owned();
        self.open.retain(|(.., connection)| connection.strong_count() > 0);
        self.connection_to(host).unwrap_or_else(|| {
            let (is_lost, (orders, queue)) = (Arc::<AtomicBool>::default(), crossbeam_channel::unbounded());
            Clerk::start(host.clone(), command.clone(), self.ssh_to(host), queue, is_lost.clone());
            let connection = Arc::new(Connection { orders, is_lost });
            self.open.push((host.clone(), command, Arc::downgrade(&connection)));
            connection
        })
    }
}

struct Connection {
    orders: Sender<Order>,
    is_lost: Arc<AtomicBool>,
}

/// One engine's share of a connection. Nothing here waits for the network.
pub struct Channel {
    id: ChannelId,
    connection: Arc<Connection>,
    has_exported: bool,
}

impl Channel {
    pub fn open(host: &Host, deliver: Deliver) -> Channel {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let channel = Channel {
            id: ChannelId(LAST.fetch_add(1, Relaxed)),
            connection: reach().connect(host),
            has_exported: false,
        };
        channel.order(Order::Open(channel.id, deliver));
        channel
    }

    fn order(&self, order: Order) {
        let _ = self.connection.orders.send(order);
    }

    pub fn is_lost(&self) -> bool {
        self.connection.is_lost.load(Relaxed)
    }

    pub fn submit(&mut self, topic: Topic, ticket: Ticket, request: Arc<Request>) {
        self.has_exported |= matches!(*request, Request::Export(_));
        self.order(Order::Submit(self.id, topic, ticket, request));
    }

    pub fn cancel(&self, topic: Topic) {
        self.order(Order::Cancel(self.id, topic));
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        let (done, closed) = crossbeam_channel::bounded(0);
        self.order(Order::Close(self.id, done));
        // An export must get to remove its unfinished files before the program ends.
        if self.has_exported {
            let _ = closed.recv();
        }
        let connection = self.connection.clone();
        std::thread::spawn(move || (std::thread::sleep(LINGER), connection));
    }
}
