//! The call stacks of lanes at one time.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::outcome::Outcome;
use super::session::Session;
use super::{Answer, Region};
use crate::query::Item;
use crate::render::{Rgb, Style};
use crate::trace::{ContextKind, LaneId, SourceLocation};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaneStack {
    pub lane: LaneId,
    /// Outermost first.
    pub frames: Vec<StackFrame>,
    /// The depth of the frame that the level shows.
    pub shown: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackFrame {
    pub name: Arc<str>,
    pub colour: Option<Rgb>,
    /// The line that it is at, or else where its function begins.
    pub source: Option<SourceLocation>,
    /// It is no call, but what the thread does between calls.
    pub is_state: bool,
}

impl Session {
    pub fn stacks(&self, region: &Region, style: &Style) -> Outcome {
        let (trace, inks) = (&self.trace, self.inks(style));
        let stack = |&lane: &LaneId| {
            let (steps, middle) = (trace.steps(lane), region.time.middle());
            let nearest = || trace.weights(lane, region.time).min_by_key(|weight| weight.time.0.abs_diff(middle.0));
            let innermost = steps.index_at(middle).map(|index| steps.context(&steps.segments[index]));
            let innermost = innermost.or_else(|| Some(nearest()?.context)).unwrap_or_default();
            let (mut frames, mut spot, mut below_shown) = (Vec::new(), None, None);
            for (id, context) in trace.contexts.outwards(innermost) {
                spot = spot.or(context.spot);
                if context.is_frame() {
                    below_shown = below_shown.or((id == inks.items.frames[innermost]).then_some(frames.len()));
                    let (function, item) =
                        (&trace.functions[context.function], Item::of_function(trace, context.function));
                    frames.push(StackFrame {
                        colour: inks.palette.colour(&item).filter(|_| context.kind != ContextKind::IdleFrame),
                        name: item.name,
                        is_state: context.kind == ContextKind::BetweenCalls,
                        source: spot
                            .take()
                            .map(|spot| trace.contexts.spot(spot).source.clone())
                            .or_else(|| function.source.clone()),
                    });
                }
            }
            frames.reverse();
            let shown = below_shown.map(|below| frames.len() - 1 - below).or((frames.len() == 1).then_some(0));
            LaneStack { lane, frames, shown }
        };
        self.in_scope(region, |scope| Ok(Answer::Stacks(scope.lanes.iter().map(stack).collect())))
    }
}
