//! The flat profile: every function's time, whatever the level.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::trace::{ContextId, ContextKind, ContextTable, FunctionId, LaneTime, Recording, Total, Totals, Trace};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionProfile {
    pub function: Arc<str>,
    pub group: Arc<str>,
    pub exclusive_ns: LaneTime,
    /// Recursion counts once.
    pub inclusive_ns: LaneTime,
    pub calls: Option<u64>,
    /// Those in which it is the innermost frame.
    pub samples: Option<u64>,
}

/// The functions that occur in `totals`, by falling exclusive time.
pub fn flat_profile(trace: &Trace, totals: &Totals) -> Vec<FunctionProfile> {
    let mut subtrees = totals.clone();
    for (id, context) in trace.contexts.top_down().rev() {
        let subtree = subtrees[id];
        *subtrees.get_mut(context.parent) += subtree;
    }
    let outermost = outermost_frames(trace);
    let mut sums = vec![(Total::default(), Total::default()); trace.functions.count()];
    // Samples in a trace of calls, by function.
    let mut sampled: Option<Vec<u64>> = None;
    for (id, total) in totals.iter() {
        let context = trace.contexts.get(id);
        if context.kind == ContextKind::Sampled {
            sampled.get_or_insert_with(|| vec![0; sums.len()])[context.function.index()] += total.count;
        }
        let (exclusive, inclusive) = &mut sums[context.function.index()];
        *exclusive += *total;
        if outermost[id] {
            *inclusive += subtrees[id];
        }
    }
    let mut rows: Vec<FunctionProfile> = (trace.functions.iter().zip(sums))
        .filter(|((id, _), (_, inclusive))| *id != FunctionId::NOTHING && *inclusive != Total::default())
        .map(|((id, function), (exclusive, inclusive))| {
            (function, exclusive, inclusive, sampled.as_ref().map(|sampled| sampled[id.index()]))
        })
        .map(|(function, exclusive, inclusive, sampled)| FunctionProfile {
            function: function.name.clone(),
            group: trace.functions.group(function.group).name.clone(),
            exclusive_ns: exclusive.time,
            inclusive_ns: inclusive.time,
            calls: (trace.recording == Recording::Calls).then_some(exclusive.count - sampled.unwrap_or(0)),
            samples: (trace.recording == Recording::Samples).then_some(exclusive.count).or(sampled),
        })
        .collect();
    rows.sort_unstable_by(|a, b| {
        (b.exclusive_ns, b.inclusive_ns, &a.function).cmp(&(a.exclusive_ns, a.inclusive_ns, &b.function))
    });
    rows
}

/// Marks the frames whose function is not already on the stack above them, in one walk of the tree.
fn outermost_frames(trace: &Trace) -> ContextTable<bool> {
    let contexts = &trace.contexts;
    let (mut first_child, mut next_sibling) = (contexts.table(None), contexts.table(None));
    for (id, context) in contexts.top_down() {
        *next_sibling.get_mut(id) = first_child.get_mut(context.parent).replace(id);
    }
    let mut outermost = contexts.table(true);
    let mut on_stack = vec![0u32; trace.functions.count()];
    let (mut current, mut next) = (ContextId::NOTHING, first_child[ContextId::NOTHING]);
    loop {
        if let Some(child) = next {
            let depth = &mut on_stack[contexts.get(child).function.index()];
            *outermost.get_mut(child) = *depth == 0;
            *depth += 1;
            (current, next) = (child, first_child[child]);
        } else if current == ContextId::NOTHING {
            return outermost;
        } else {
            on_stack[contexts.get(current).function.index()] -= 1;
            (current, next) = (contexts.get(current).parent, next_sibling[current]);
        }
    }
}
