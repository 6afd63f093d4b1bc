//! The costs of a profile, whose rows state them.
//!
//! Lists of functions use the flat rows. Trees use the call paths, and a flat row for what no path has of it.

use super::TreeView;
use super::walk::{Costs, Walk};
use crate::query::Measured;
use crate::trace::{
    Cancelled, ContextId, ContextTable, Contexts, FunctionId, MetricKey, Profile, Progress, RowRole, Trace,
};

/// What is left of a flat row after its paths is only rounding, if it is less than this part of it.
const ROUNDING: f64 = 1e-9;

pub struct Statement<'a> {
    /// With no hidden frames.
    recorded: &'a Trace,
    profile: &'a Profile,
    measured: &'a Measured<'a>,
    view: TreeView,
    progress: &'a Progress,
    pub calls: ContextTable<f64>,
    /// By context: the flat rows whose calls are all in paths.
    is_spent: ContextTable<bool>,
}

/// One metric's values, by context.
pub struct Stated {
    exclusive: ContextTable<f64>,
    inclusive: ContextTable<f64>,
    whole: f64,
}

impl<'a> Statement<'a> {
    pub fn new(
        measured: &'a Measured<'a>,
        profile: &'a Profile,
        view: TreeView,
        progress: &'a Progress,
    ) -> Result<Self, Cancelled> {
        let (recorded, all) = (measured.trace, measured.stated(Profile::CALLS, progress)?);
        let (calls, is_spent) = (all.clone(), recorded.contexts.table(false));
        let mut statement = Statement { recorded, profile, measured, view, progress, calls, is_spent };
        statement.calls = statement.for_view(all.clone(), false);
        for (id, &calls) in all.iter() {
            *statement.is_spent.get_mut(id) = calls > 0.0 && statement.calls[id] < 0.5;
        }
        Ok(statement)
    }

    fn for_view(&self, mut values: ContextTable<f64>, is_inclusive: bool) -> ContextTable<f64> {
        let (contexts, is_tree) = (&self.recorded.contexts, matches!(self.view, TreeView::TopDown | TreeView::Callers));
        let mut in_paths = vec![0.0; self.recorded.functions.count()];
        for (id, context) in contexts.top_down().filter(|(id, _)| self.profile.role(*id) == RowRole::Path) {
            let recurs = || contexts.outwards(context.parent).any(|(_, outer)| outer.function == context.function);
            match is_tree {
                true if is_inclusive && recurs() => {}
                true => in_paths[context.function.index()] += values[id],
                false => *values.get_mut(id) = 0.0,
            }
        }
        for (id, context) in contexts.top_down().filter(|(id, _)| self.profile.role(*id).is_flat()) {
            let (own, taken) = (values[id], &mut in_paths[context.function.index()]);
            let rest = own - *taken;
            *values.get_mut(id) = if rest > ROUNDING * own && !self.is_spent[id] { rest } else { 0.0 };
            *taken = (-rest).max(0.0);
        }
        values
    }

    pub fn of(&self, key: MetricKey) -> Result<Stated, Cancelled> {
        let [exclusive, inclusive] = [key, Profile::inclusive(key)].map(|key| self.measured.stated(key, self.progress));
        let exclusive = exclusive?;
        let timers = exclusive.iter().filter(|(id, _)| self.profile.role(*id) == RowRole::Timer);
        let whole = timers.map(|(_, value)| value).sum();
        Ok(Stated { exclusive: self.for_view(exclusive, false), inclusive: self.for_view(inclusive?, true), whole })
    }

    /// `contexts` are those of the walk, and may have hidden frames.
    pub fn costs(&self, stated: &Stated, walk: &Walk, contexts: &Contexts) -> Costs<f64> {
        let mut costs = walk.costs(contexts, &stated.exclusive, |value, _| *value);
        for position in walk.frames() {
            let (node, at) = (walk.node(position), position as usize);
            let own = stated.inclusive[node.id].max(stated.exclusive[node.id]);
            costs.inclusive[at] = match node.context.function {
                FunctionId::HIDDEN => costs.exclusive[at],
                _ if own != 0.0 => own,
                // A row that states nothing only leads to others. Among callers, its function's rows have that cost.
                _ if self.view == TreeView::Callers => 0.0,
                _ => costs.inclusive[at],
            };
        }
        costs.inclusive[Walk::ROOT as usize] = stated.whole;
        costs
    }
}

impl Stated {
    pub fn busy(&self) -> impl Iterator<Item = ContextId> {
        self.exclusive.iter().chain(self.inclusive.iter()).filter(|(_, value)| **value != 0.0).map(|(id, _)| id)
    }
}
