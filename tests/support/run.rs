//! A seeded run of a hybrid program, for the writers of all formats that record calls.

pub const FUNCTIONS: [&str; 12] = [
    "main", "time step", "MPI_Send", "MPI_Recv", "smooth<double, 3>", "restrict", "prolong", "residual", "daxpy",
    "ddot", "pack", "unpack",
];
pub const COUNTER: &str = "Heap (bytes)";
const STEP_NANOS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// A position in [`FUNCTIONS`].
    Enter(usize),
    Leave(usize),
    /// `serial` tells it from all other messages.
    Send {
        to: u32,
        tag: u32,
        bytes: u64,
        serial: u64,
    },
    Receive {
        from: u32,
        tag: u32,
        bytes: u64,
        serial: u64,
    },
    Count(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub nanos: u64,
    pub rank: u32,
    pub thread: u32,
    pub step: Step,
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub ranks: u32,
    pub threads: u32,
    /// In each, every thread has about 70 events, and every rank sends to the next.
    pub steps: u64,
    pub seed: u64,
}

impl Run {
    pub fn lanes(self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.ranks).flat_map(move |rank| (0..self.threads).map(move |thread| (rank, thread)))
    }

    pub fn lane_of(self, event: &Event) -> usize {
        (event.rank * self.threads + event.thread) as usize
    }

    pub fn end(self) -> u64 {
        (self.steps + 1) * STEP_NANOS
    }

    /// In the order of time.
    pub fn events(self) -> impl Iterator<Item = Event> {
        let all = move |nanos, step| self.lanes().map(move |(rank, thread)| Event { nanos, rank, thread, step });
        all(0, Step::Enter(0))
            .chain((0..self.steps).flat_map(move |step| self.time_step(step)))
            .chain(all(self.end(), Step::Leave(0)))
    }

    fn time_step(self, index: u64) -> Vec<Event> {
        let (mut random, mut events) = (fastrand::Rng::with_seed(self.seed ^ index << 20), Vec::new());
        for (rank, thread) in self.lanes() {
            let (mut steps, mut open) = (vec![Step::Enter(1)], Vec::new());
            let (to, from, tag) = ((rank + 1) % self.ranks, (rank + self.ranks - 1) % self.ranks, index as u32 % 3);
            let of = |sender: u32| {
                (8 * (index % 100) + u64::from(sender), index * u64::from(self.ranks) + u64::from(sender))
            };
            if thread == 0 {
                let (bytes, serial) = of(rank);
                steps.extend([
                    Step::Enter(2),
                    Step::Send { to, tag, bytes, serial },
                    Step::Leave(2),
                    Step::Count(random.u64(..1 << 40)),
                ]);
            }
            for _ in 0..64 {
                let enters = open.is_empty() || open.len() < 4 && random.u8(..5) < 2;
                open.extend(enters.then(|| random.usize(4..FUNCTIONS.len())));
                steps.push(if enters { Step::Enter(open[open.len() - 1]) } else { Step::Leave(open.pop().unwrap()) });
            }
            steps.extend(open.into_iter().rev().map(Step::Leave));
            if thread == 0 {
                let (bytes, serial) = of(from);
                steps.extend([Step::Enter(3), Step::Receive { from, tag, bytes, serial }, Step::Leave(3)]);
            }
            steps.push(Step::Leave(1));
            let mut nanos = index * STEP_NANOS;
            for step in steps {
                nanos += if random.u8(..16) == 0 { 0 } else { random.u64(..12_000) };
                events.push(Event { nanos, rank, thread, step });
            }
        }
        events.sort_by_key(|event| event.nanos);
        events
    }
}
