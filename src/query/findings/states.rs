//! What each context means for efficiency: work, a call into MPI or the OpenMP runtime, or idling.

use super::WaitKind;
use crate::query::frames::shown_frames;
use crate::query::{Level, short_name};
use crate::trace::{
    Context, ContextId, ContextTable, FunctionId, GroupKind, Pattern, Recording, Role, Trace, is_sleep, mpi_verb,
};

/// A thread that waits in one of these for another is idle.
const BLOCKING_CALLS: [&str; 3] = ["pthread_join", "pthread_mutex_lock", "pthread_barrier_wait"];
/// All ranks leave these together, though traces seldom record them as collectives.
const SYNCHRONISING_VERBS: [&str; 9] = [
    "init", "init_thread", "comm_split", "comm_split_type", "comm_dup", "comm_create", "cart_create", "win_create",
    "win_fence",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum State {
    Useful,
    Mpi,
    OpenMp,
    Idle,
}

impl State {
    pub const ALL: [State; 4] = [State::Useful, State::Mpi, State::OpenMp, State::Idle];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Other,
    Send,
    StartSend,
    Receive,
    StartReceive,
    SendReceive,
    Probe,
    /// Waits for requests.
    Complete,
    Collective(Pattern),
    Finalize,
    Synchronise,
    FileAccess,
    ThreadBarrier,
}

impl Operation {
    fn of_mpi(name: &str) -> Operation {
        let verb = mpi_verb(name).unwrap_or_default();
        match verb.as_str() {
            _ if let Some(pattern) = Pattern::of_call(name) => Operation::Collective(pattern),
            "send" | "ssend" | "rsend" => Operation::Send,
            "isend" | "issend" | "irsend" | "ibsend" | "bsend" => Operation::StartSend,
            "recv" | "mrecv" => Operation::Receive,
            "irecv" | "imrecv" => Operation::StartReceive,
            "sendrecv" | "sendrecv_replace" => Operation::SendReceive,
            "probe" | "mprobe" => Operation::Probe,
            "wait" | "waitall" | "waitany" | "waitsome" => Operation::Complete,
            "finalize" => Operation::Finalize,
            verb if SYNCHRONISING_VERBS.contains(&verb) => Operation::Synchronise,
            verb if verb.starts_with("file_") => Operation::FileAccess,
            _ => Operation::Other,
        }
    }

    /// Whether no rank leaves it before all have come.
    pub fn synchronises(self) -> bool {
        matches!(self, Operation::Synchronise | Operation::Collective(Pattern::BARRIER | Pattern::ALL_TO_ALL))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Doing {
    pub state: State,
    /// What the `auto` level shows, but for MPI the program's call. Nothing where no function is at work.
    pub function: FunctionId,
    /// The frame of the MPI call or thread barrier that it is in, or nothing.
    pub call: ContextId,
    pub operation: Operation,
}

pub struct States {
    pub of: ContextTable<Doing>,
    /// The trace records calls into MPI and not their callers, so the program is at work between them.
    pub gaps_are_work: bool,
    pub has_scans: bool,
    waits_only_for_sends: bool,
}

impl States {
    pub fn new(trace: &Trace) -> States {
        let (shown, functions) = (shown_frames(trace, Level::Auto), &trace.functions);
        let mut meanings = vec![None; functions.count()];
        let mut meaning = |id: FunctionId| {
            *meanings[id.index()].get_or_insert_with(|| meaning_of(&functions[id].name, functions.kind(id)))
        };
        let outside =
            |state, function| Doing { state, function, call: ContextId::NOTHING, operation: Operation::Other };
        let descend = |outer: &Doing, id: ContextId, _: Context| {
            let function = trace.contexts.get(shown[id].frame).function;
            let (state, operation) = meaning(function);
            match outer.state {
                State::Mpi if state == State::Mpi || functions[outer.function].role == Role::Opaque => *outer,
                _ if shown[id].waits => outside(State::Idle, FunctionId::NOTHING),
                // A thread may run tasks while it is in a barrier.
                _ if outer.operation == Operation::ThreadBarrier && state != State::Mpi => {
                    Doing { state, function, ..*outer }
                }
                _ if state == State::Mpi || operation == Operation::ThreadBarrier => {
                    Doing { state, function, call: id, operation }
                }
                _ => outside(state, function),
            }
        };
        let mut of = trace.contexts.inherit(outside(State::Idle, FunctionId::NOTHING), descend);
        let is_bare_call =
            |(id, context): (ContextId, Context)| context.parent == ContextId::NOTHING && of[id].state == State::Mpi;
        let gaps_are_work = trace.recording == Recording::Calls
            && !trace.lanes.is_threaded()
            && trace.contexts.top_down().any(is_bare_call);
        if gaps_are_work {
            of.get_mut(ContextId::NOTHING).state = State::Useful;
        }
        let has = |operation| of.iter().any(|(_, doing)| doing.operation == operation);
        let waits_only_for_sends =
            trace.recording == Recording::Calls && has(Operation::StartSend) && !has(Operation::StartReceive);
        States { has_scans: has(Operation::Collective(Pattern::OTHER)), of, gaps_are_work, waits_only_for_sends }
    }

    pub fn any(&self, test: impl Fn(&Doing) -> bool) -> bool {
        self.of.iter().any(|(_, doing)| test(doing))
    }

    /// What a call may wait for, by its name alone.
    pub fn likely_wait(&self, state: State, operation: Operation) -> Option<WaitKind> {
        Some(match operation {
            Operation::Complete if self.waits_only_for_sends => WaitKind::LateReceiver,
            Operation::Receive | Operation::SendReceive | Operation::Probe | Operation::Complete => {
                WaitKind::LateSender
            }
            Operation::Send => WaitKind::LateReceiver,
            Operation::Collective(Pattern::BARRIER) | Operation::Finalize => WaitKind::WaitAtBarrier,
            Operation::Collective(Pattern::ONE_TO_ALL) => WaitKind::LateBroadcast,
            Operation::Collective(Pattern::ALL_TO_ONE) => WaitKind::EarlyReduce,
            Operation::Collective(_) => WaitKind::WaitAtCollective,
            Operation::ThreadBarrier if state != State::Useful => WaitKind::WaitAtThreadBarrier,
            _ => return None,
        })
    }

    /// As a sentence or a table has it.
    pub fn name(&self, trace: &Trace, function: FunctionId) -> String {
        match function {
            FunctionId::NOTHING if self.gaps_are_work => "the code between MPI calls".to_owned(),
            FunctionId::NOTHING => "no recorded function".to_owned(),
            _ => short_name(&trace.functions[function].name),
        }
    }
}

fn meaning_of(name: &str, kind: GroupKind) -> (State, Operation) {
    let barrier = || match name.to_ascii_lowercase().contains("barrier") {
        true => Operation::ThreadBarrier,
        false => Operation::Other,
    };
    let blocks = || BLOCKING_CALLS.iter().any(|call| name.trim_start_matches('_').starts_with(call));
    match kind {
        GroupKind::Mpi => (State::Mpi, Operation::of_mpi(name)),
        GroupKind::OpenMp => (State::OpenMp, barrier()),
        GroupKind::Idle => (State::Idle, Operation::Other),
        _ if is_sleep(name) || blocks() => (State::Idle, barrier()),
        _ => (State::Useful, Operation::Other),
    }
}
