//! Runs small MPI programs, and notes every wait as it happens. Times are milliseconds.

use std::collections::HashMap;

use traceloom::query::findings::WaitKind;
use traceloom::trace::*;

use super::MS;
use crate::model::{self, START};

pub type Name = &'static str;

#[derive(Clone, Debug)]
pub enum Op {
    Work(Name, f64),
    /// Each thread's work, and then a barrier.
    Parallel(Name, Vec<f64>),
    Isend(usize),
    /// Blocks until the receive is posted.
    Send(usize),
    Recv(usize),
    /// Sends to the first without blocking, and receives from the second.
    Sendrecv(usize, usize),
    /// Posts the receive that a later `Waitall` completes.
    Irecv(usize),
    Waitall(Vec<usize>),
    /// With its root, among all ranks or among those of the same parity.
    Collective(Name, usize, Among),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Among {
    All,
    SameParity,
}

pub const BARRIER: Op = Op::Collective("MPI_Barrier", 0, Among::All);
pub const ALLREDUCE: Op = Op::Collective("MPI_Allreduce", 0, Among::All);

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub name: Name,
    pub enter: u64,
    pub leave: u64,
}

/// Times are nanoseconds from the start.
#[derive(Default, Debug)]
pub struct Run {
    pub threads: usize,
    /// By lane.
    pub calls: Vec<Vec<Call>>,
    pub waits: Vec<(usize, u64, u64, WaitKind)>,
    /// Sender, receiver, and when it is sent and received.
    messages: Vec<(usize, usize, u64, u64)>,
    collectives: Vec<(usize, Call, usize, u32)>,
}

/// When the k-th send and receive of a pair of ranks were posted, or the k-th collective of a rank entered.
#[derive(Default)]
struct Postings(HashMap<(char, usize, usize), (Vec<u64>, usize)>);

impl Postings {
    fn post(&mut self, key: (char, usize, usize), time: u64) {
        self.0.entry(key).or_default().0.push(time);
    }

    fn nth(&self, key: (char, usize, usize), index: usize) -> Option<u64> {
        self.0.get(&key)?.0.get(index).copied()
    }

    fn count(&self, key: (char, usize, usize)) -> usize {
        self.0.get(&key).map_or(0, |(times, _)| times.len())
    }

    fn taken(&mut self, key: (char, usize, usize)) -> &mut usize {
        &mut self.0.entry(key).or_default().1
    }
}

/// Every MPI call takes `transfer` after its waiting.
pub fn simulate(ranks: usize, transfer: f64, program: impl FnMut(usize) -> Vec<Op>) -> Run {
    let programs: Vec<Vec<Op>> = (0..ranks).map(program).collect();
    let team = |op: &Op| if let Op::Parallel(_, times) = op { times.len() } else { 1 };
    let threads = programs.iter().flatten().map(team).max().unwrap();
    let mut run = Run { threads, calls: vec![Vec::new(); ranks * threads], ..Run::default() };
    let (mut postings, mut states) = (Postings::default(), vec![(0, 0, false); ranks]);
    while states.iter().zip(&programs).any(|((next, ..), program)| *next < program.len()) {
        let before = states.clone();
        for (rank, (next, now, has_entered)) in states.iter_mut().enumerate() {
            let Some(op) = programs[rank].get(*next) else { continue };
            if !std::mem::replace(has_entered, true) {
                enter(op, rank, *now, &mut postings);
            }
            if let Some(leave) = run.finish(op, rank, *now, nanos(transfer), &mut postings) {
                (*next, *now, *has_entered) = (*next + 1, leave, false);
            }
        }
        assert_ne!(states, before, "the program deadlocks");
    }
    run
}

fn nanos(millis: f64) -> u64 {
    (millis * MS as f64).round() as u64
}

fn enter(op: &Op, rank: usize, now: u64, postings: &mut Postings) {
    match *op {
        Op::Isend(to) | Op::Send(to) | Op::Sendrecv(to, _) => postings.post(('s', rank, to), now),
        Op::Recv(from) | Op::Irecv(from) => postings.post(('r', from, rank), now),
        Op::Collective(_, _, among) => postings.post(('c', rank, among as usize), now),
        _ => {}
    }
}

impl Run {
    /// `None` while it is blocked.
    fn finish(&mut self, op: &Op, rank: usize, enter: u64, transfer: u64, postings: &mut Postings) -> Option<u64> {
        let (lane, ranks) = (rank * self.threads, self.calls.len() / self.threads);
        let mut last = enter;
        let (name, until, kind) = match op {
            &Op::Work(name, millis) => {
                self.calls[lane].push(Call { name, enter, leave: enter + nanos(millis) });
                return Some(enter + nanos(millis));
            }
            Op::Parallel(name, times) => {
                let last = enter + times.iter().copied().map(nanos).max()?;
                for (lane, done) in (lane..).zip(times.iter().map(|&millis| enter + nanos(millis))) {
                    self.calls[lane].push(Call { name, enter, leave: done });
                    self.calls[lane].push(Call { name: "omp_barrier", enter: done, leave: last + transfer });
                    self.waits.push((lane, done, last, WaitKind::WaitAtThreadBarrier));
                }
                return Some(last + transfer);
            }
            Op::Isend(_) => ("MPI_Isend", enter, WaitKind::LateReceiver),
            Op::Irecv(_) => ("MPI_Irecv", enter, WaitKind::LateSender),
            &Op::Send(to) => (
                "MPI_Send",
                postings.nth(('r', rank, to), postings.count(('s', rank, to)) - 1)?,
                WaitKind::LateReceiver,
            ),
            Op::Recv(_) | Op::Waitall(_) | Op::Sendrecv(..) => {
                let senders = match op {
                    Op::Waitall(all) => all,
                    Op::Recv(one) | Op::Sendrecv(_, one) => std::slice::from_ref(one),
                    _ => &[],
                };
                let next = |&from: &usize| {
                    let index = *postings.taken(('s', from, rank));
                    postings.nth(('s', from, rank), index)
                };
                let sent: Vec<u64> = senders.iter().map(next).collect::<Option<_>>()?;
                let until = sent.iter().copied().fold(enter, u64::max);
                for (&from, sent) in senders.iter().zip(sent) {
                    *postings.taken(('s', from, rank)) += 1;
                    self.messages.push((from, rank, sent, until + transfer));
                }
                let name = match op {
                    Op::Recv(_) => "MPI_Recv",
                    Op::Waitall(_) => "MPI_Waitall",
                    _ => "MPI_Sendrecv",
                };
                (name, until, WaitKind::LateSender)
            }
            &Op::Collective(name, root, among) => {
                let index = postings.count(('c', rank, among as usize)) - 1;
                let members = (0..ranks).filter(|other| among == Among::All || other % 2 == rank % 2);
                let entered = |other| Some((other, postings.nth(('c', other, among as usize), index)?));
                let all: Vec<(usize, u64)> = members.map(entered).collect::<Option<_>>()?;
                let of = |is_meant: &dyn Fn(usize) -> bool| {
                    Vec::from_iter(all.iter().filter(|own| is_meant(own.0)).map(|own| own.1))
                };
                let (until, kind) = match name {
                    "MPI_Barrier" => (of(&|_| true).into_iter().max()?, WaitKind::WaitAtBarrier),
                    "MPI_Bcast" => (of(&|other| other == root)[0], WaitKind::LateBroadcast),
                    "MPI_Reduce" if rank != root => (enter, WaitKind::EarlyReduce),
                    "MPI_Scan" => (of(&|other| other <= rank).into_iter().max()?, WaitKind::WaitAtCollective),
                    "MPI_Reduce" => (of(&|other| other != root).into_iter().min()?, WaitKind::EarlyReduce),
                    _ => (of(&|_| true).into_iter().max()?, WaitKind::WaitAtCollective),
                };
                // A root needs every sender's part, though only its wait for the first one counts.
                if name == "MPI_Reduce" && rank == root {
                    last = of(&|_| true).into_iter().max()?;
                }
                let communicator = if among == Among::All { 0 } else { 1 + rank as u32 % 2 };
                self.collectives.push((
                    rank,
                    Call { name, enter, leave: until.max(last) + transfer },
                    root,
                    communicator,
                ));
                (name, until, kind)
            }
        };
        self.waits.push((lane, enter, until.max(enter), kind));
        self.calls[lane].push(Call { name, enter, leave: until.max(last) + transfer });
        Some(until.max(last) + transfer)
    }

    /// As if that rank's clock were ahead.
    pub fn skewed(mut self, rank: usize, millis: f64) -> Run {
        let own = self.collectives.iter_mut().filter(|own| own.0 == rank).map(|own| &mut own.1);
        for call in self.calls[rank].iter_mut().chain(own) {
            (call.enter, call.leave) = (call.enter + nanos(millis), call.leave + nanos(millis));
        }
        self
    }

    fn place(&self, lane: usize) -> Place {
        Place { unit: Unit::Thread((lane % self.threads) as u32), ..model::place(lane / self.threads) }
    }

    pub fn calls(&self) -> Trace {
        self.recorded(|_| true)
    }

    /// With the records of just the collectives and receives in the calls that `keeps`.
    pub fn recorded(&self, keeps: impl Fn(Name) -> bool) -> Trace {
        let (builder, mut cache, at) =
            (model::builder(Recording::Calls), CallCache::default(), |nanos| Time(START + nanos));
        let intern = |name| builder.tables().functions().intern(name, Origin::default());
        let site = |rank: usize| SiteId((rank * self.threads) as u32);
        for (index, calls) in self.calls.iter().enumerate() {
            let (slot, rank, is_main) =
                (builder.add_lane(self.place(index)), index / self.threads, index % self.threads == 0);
            let (mut lane, mut log) =
                (builder.build_lane(slot, 0), builder.open_log(builder.site_of(slot), ProcessId(rank as u32)));
            is_main.then(|| lane.enter(at(0), intern("main"), &mut cache));
            for call in calls {
                lane.enter(at(call.enter), intern(call.name), &mut cache);
                lane.leave(at(call.leave), intern(call.name));
            }
            is_main.then(|| lane.leave(at(calls.last().map_or(0, |call| call.leave)), intern("main")));
            for &(_, to, sent, received) in
                self.messages.iter().filter(|own| is_main && own.0 == rank && keeps("MPI_Waitall"))
            {
                log.message(Message {
                    sent: at(sent),
                    received: at(received),
                    receiver: site(to),
                    envelope: Envelope::UNKNOWN,
                });
            }
            for &(_, call, root, communicator) in
                self.collectives.iter().filter(|own| is_main && own.0 == rank && keeps(own.1.name))
            {
                let (begin, end, pattern) = (at(call.enter), at(call.leave), Pattern::of_call(call.name).unwrap());
                log.collective(Collective {
                    begin,
                    end,
                    bytes_sent: 0,
                    bytes_received: 0,
                    communicator,
                    root: site(root),
                    pattern,
                });
            }
            lane.finish("test").and(log.finish()).unwrap();
        }
        builder.total_up();
        builder.finish()
    }

    /// A sample about every `period`.
    pub fn sampled(&self, period: f64) -> Trace {
        let mut random = fastrand::Rng::with_seed(7);
        let mut of_lane = |calls: &Vec<Call>| {
            let (mut samples, mut time, end) = (model::Plain::new(), 0, calls.last().unwrap().leave);
            while time < end {
                let call = calls[calls.partition_point(|call| call.leave <= time)];
                samples.push((START + time, if call.enter <= time { vec!["main", call.name] } else { Vec::new() }));
                time += random.u64(nanos(period / 2.0)..nanos(period * 1.5));
            }
            samples.push((START + end, Vec::new()));
            samples
        };
        model::sampled(&Vec::from_iter(self.calls.iter().map(&mut of_lane)), |lane| self.place(lane))
    }
}
