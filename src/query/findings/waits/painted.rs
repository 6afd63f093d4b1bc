//! The run as the `waits` level shows it: a trace of its own, whose functions are work, transfer and the kinds of waiting.

use rayon::prelude::*;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{WaitKind, Waits};
use crate::query::findings::Halt;
use crate::query::findings::states::State;
use crate::trace::{
    Context, ContextId, LaneBuilder, LaneId, Lifetime, Origin, Progress, Recording, Scratch, Spill, Time, Trace,
    TraceBuilder,
};

/// By [`WaitKind`]: warm, and so apart from work and transfer.
const WAIT_COLOURS: [[u8; 3]; WaitKind::ALL.len()] = [
    [0xf0, 0x3e, 0x3e],
    [0xf7, 0x83, 0xc4],
    [0xb5, 0x4c, 0xd9],
    [0xff, 0x8a, 0x2b],
    [0xff, 0xb8, 0xa0],
    [0xb0, 0x2a, 0x5c],
    [0xf2, 0xd2, 0x4b],
];

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Stretch {
    begin: Time,
    end: Time,
    lane: LaneId,
    kind: u32,
}

impl Waits {
    pub fn painted(&self, trace: &Trace, scratch: &Scratch, progress: &Progress) -> Result<Trace, Halt> {
        let builder =
            TraceBuilder::new(trace.format, Recording::Samples, scratch.clone(), Lifetime::Process, progress.clone());
        let state = |name: &str, group: &str, colour: Option<[u8; 3]>| {
            let tables = &mut *builder.tables();
            let function = tables.functions().intern(name, Origin { group: Some(group), ..Origin::default() });
            colour.into_iter().for_each(|colour| tables.functions().suggest_colour(function, colour));
            tables.intern_context(Context::frame(ContextId::NOTHING, function))
        };
        let work = state("work", "", Some([0x4a, 0x5a, 0x74]));
        let transfer = state("MPI transfer and overhead", "IO", Some([0x3f, 0xc9, 0xc0]));
        let runtime = state("OpenMP overhead", "GPU", Some([0x86, 0xb8, 0x5c]));
        let unmeasured = state("waiting or transfer (not recorded which)", "MPI", Some([0xc9, 0x8f, 0x7a]));
        let idle = state("idle", "IDLE", None);
        let waiting = WaitKind::ALL.map(|kind| {
            state(kind.name(), if kind.is_in_mpi() { "MPI" } else { "OpenMP" }, Some(WAIT_COLOURS[kind as usize]))
        });
        let plain = self.states.of.map(|doing| match doing.state {
            State::Useful => work,
            state if self.states.likely_wait(state, doing.operation).is_some() && !self.is_measured(doing.function) => {
                unmeasured
            }
            State::Mpi => transfer,
            State::OpenMp if trace.recording == Recording::Samples => unmeasured,
            State::OpenMp => runtime,
            State::Idle => idle,
        });

        let stretches = Spill::new(scratch);
        let mut batch = stretches.batch();
        for wait in self.all.iter().filter(|wait| wait.kind().is_some()) {
            batch.push(Stretch { begin: wait.begin, end: wait.end, lane: wait.lane, kind: wait.kind })?;
        }
        batch.finish()?;
        let mut stretches = stretches.finish()?;
        stretches.par_sort_unstable_by_key(|stretch| (stretch.lane, stretch.begin));

        let slots: Vec<_> = trace.lanes.iter().map(|(id, lane)| (id, builder.add_lane(lane.place))).collect();
        slots.into_par_iter().try_for_each(|(id, slot)| {
            let own = &stretches[stretches.partition_point(|stretch| stretch.lane < id)..];
            let mut waits = own.iter().take_while(|stretch| stretch.lane == id).peekable();
            let (steps, mut lane, mut last) = (trace.steps(id), builder.build_lane(slot, 0), None);
            let is_gpu = trace.lanes[id].place.unit.is_gpu();
            for (count, (context, time)) in (1usize..).zip(steps.intervals()) {
                let mut enter =
                    |at, state| last.replace(state).is_none_or(|last| last != state).then(|| lane.sample(at, state));
                let own = if context == ContextId::NOTHING && (is_gpu || !self.states.gaps_are_work) {
                    context
                } else {
                    plain[context]
                };
                while waits.next_if(|wait| wait.end <= time.start).is_some() {}
                match waits.peek().filter(|wait| wait.begin <= time.start) {
                    Some(wait) => {
                        enter(time.start, waiting[wait.kind as usize]);
                        (wait.end < time.end).then(|| enter(wait.end, own));
                    }
                    None => _ = enter(time.start, own),
                }
                if count.is_multiple_of(LaneBuilder::BLOCK_RECORDS) {
                    lane.end_block()?;
                    progress.check()?;
                }
            }
            steps.span().into_iter().for_each(|span| lane.sample(span.end, ContextId::NOTHING));
            Ok::<_, Halt>(lane.finish(trace.format)?)
        })?;
        builder.total_up();
        progress.check()?;
        Ok(trace.with_segments_of(builder.finish()))
    }
}
