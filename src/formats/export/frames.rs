//! The call stacks of a scope, and the one walk from each to the next as leaves and enters.

use rustc_hash::FxHashMap;

use crate::trace::{ContextId, ContextKind, ContextTable, FunctionId, Total, Totals, Trace};

/// One stack of functions. Contexts that differ only in loops, lines or hidden frames have the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FrameId(u32);

impl FrameId {
    pub const NONE: FrameId = FrameId(0);
}

/// A position in [`Frames::callees`].
#[derive(Clone, Copy)]
pub struct CalleeId(u32);

impl CalleeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A function that occurs in the scope.
#[derive(Clone, Copy)]
pub struct Callee {
    pub function: FunctionId,
    /// Whether some thread idles in it, as a worker does in its root frame.
    pub idles: bool,
}

#[derive(Clone, Copy)]
struct Frame {
    parent: FrameId,
    depth: u32,
    callee: CalleeId,
}

/// A lane goes from one stack to another.
#[derive(Clone, Copy)]
pub struct Step {
    pub from: FrameId,
    pub to: FrameId,
    /// Whether the innermost frame of `to` is a new call, even if `from` has such a frame too.
    pub is_call: bool,
}

#[derive(Clone, Copy)]
pub enum Turn {
    Enter(CalleeId),
    Leave(CalleeId),
}

pub struct Frames {
    /// With whether the context is that frame itself, and not a place in it.
    of_context: ContextTable<(FrameId, bool)>,
    frames: Vec<Frame>,
    /// By name.
    pub callees: Vec<Callee>,
}

impl Frames {
    /// Only what has time or a count in `totals`, so that a small region of a large trace has few definitions.
    pub fn new(trace: &Trace, totals: &Totals) -> Frames {
        let contexts = &trace.contexts;
        let mut occurs = totals.map(|total| *total != Total::default());
        let has_unknown = occurs.iter().any(|(id, &occurs)| occurs && !contexts.is_defined(id));
        *occurs.get_mut(ContextId::UNKNOWN) = has_unknown;
        for (id, context) in contexts.top_down().rev() {
            *occurs.get_mut(context.parent) |= occurs[id];
        }

        let (mut known, mut idling) = (FxHashMap::default(), FxHashMap::<FunctionId, bool>::default());
        let mut stacks = vec![(FrameId::NONE, 0, FunctionId::NOTHING)];
        let of_context = contexts.inherit((FrameId::NONE, false), |&(outer, _), id, context| {
            if !context.is_frame() || !occurs[id] {
                return (outer, false);
            }
            *idling.entry(context.function).or_default() |= context.kind == ContextKind::IdleFrame;
            let push = || {
                stacks.push((outer, stacks[outer.0 as usize].1 + 1, context.function));
                FrameId(stacks.len() as u32 - 1)
            };
            (*known.entry((outer, context.function)).or_insert_with(push), true)
        });

        let mut callees: Vec<Callee> = idling.into_iter().map(|(function, idles)| Callee { function, idles }).collect();
        callees.sort_unstable_by_key(|callee| &trace.functions[callee.function].name);
        let mut ids = vec![CalleeId(0); trace.functions.count()];
        (0..).zip(&callees).for_each(|(id, callee)| ids[callee.function.index()] = CalleeId(id));
        let frame =
            |(parent, depth, function): (_, _, FunctionId)| Frame { parent, depth, callee: ids[function.index()] };
        Frames { of_context, frames: stacks.into_iter().map(frame).collect(), callees }
    }

    #[inline(always)]
    pub fn of(&self, context: ContextId) -> (FrameId, bool) {
        self.of_context[context]
    }

    /// Leaves from the inside out, and then enters from the outside in. Returns how many frames it entered.
    #[inline(always)]
    pub fn walk(&self, step: Step, path: &mut Vec<CalleeId>, mut turn: impl FnMut(Turn)) -> usize {
        let frame = |id: FrameId| self.frames[id.0 as usize];
        let (mut old, mut new) = (step.from, step.to);
        path.clear();
        if step.is_call {
            path.push(frame(new).callee);
            new = frame(new).parent;
        }
        while old != new {
            if frame(old).depth >= frame(new).depth {
                turn(Turn::Leave(frame(old).callee));
                old = frame(old).parent;
            } else {
                path.push(frame(new).callee);
                new = frame(new).parent;
            }
        }
        for &callee in path.iter().rev() {
            turn(Turn::Enter(callee));
        }
        path.len()
    }
}
