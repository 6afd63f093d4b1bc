//! The contexts that occur in a scope, laid out in the order of a depth-first walk, with their costs.

use std::ops::AddAssign;

use crate::trace::{Context, ContextId, ContextTable, Contexts};

/// A node's place in the walk. A node's descendants follow it.
pub type Position = u32;

pub struct Node {
    pub id: ContextId,
    pub context: Context,
    pub parent: Position,
    /// Just after its last descendant.
    pub end: Position,
    /// Whether anything was spent in it, outside the frames that it calls.
    pub is_busy: bool,
}

/// The root is the first node. All contexts that the trace does not define are one more.
pub struct Walk(Vec<Node>);

/// By position. Exclusive cost has a node's loops and lines in it, but not the frames that it calls.
pub struct Costs<T> {
    pub inclusive: Vec<T>,
    pub exclusive: Vec<T>,
}

impl Walk {
    pub const ROOT: Position = 0;

    /// `is_busy` says in which contexts something was spent.
    pub fn new(contexts: &Contexts, is_busy: &ContextTable<bool>) -> Walk {
        let (mut first_child, mut next_sibling) = (contexts.table(None), contexts.table(None));
        for (id, context) in contexts.top_down().rev() {
            if is_busy[id] || first_child[id].is_some() {
                *next_sibling.get_mut(id) = first_child.get_mut(context.parent).replace(id);
            }
        }
        let node = |id, parent| Node { id, context: contexts.get(id), parent, end: 0, is_busy: is_busy[id] };
        let (mut nodes, mut current) = (vec![node(ContextId::NOTHING, Self::ROOT)], Self::ROOT);
        let mut next = first_child[ContextId::NOTHING];
        // Not recursive: stacks may be thousands of frames deep.
        while next.is_some() || current != Self::ROOT {
            if let Some(child) = next {
                nodes.push(node(child, current));
                (current, next) = (nodes.len() as Position - 1, first_child[child]);
            } else {
                let end = nodes.len() as Position;
                let left = &mut nodes[current as usize];
                let passes_on = left.is_busy && !left.context.is_frame();
                (left.end, current, next) = (end, left.parent, next_sibling[left.id]);
                nodes[current as usize].is_busy |= passes_on;
            }
        }
        if is_busy.iter().any(|(id, &is_busy)| is_busy && !contexts.is_defined(id)) {
            nodes.push(Node {
                end: nodes.len() as Position + 1,
                is_busy: true,
                ..node(ContextId::UNKNOWN, Self::ROOT)
            });
        }
        nodes[0].end = nodes.len() as Position;
        Walk(nodes)
    }

    pub fn node(&self, position: Position) -> &Node {
        &self.0[position as usize]
    }

    pub fn frames(&self) -> impl Iterator<Item = Position> {
        (1..self.0.len() as Position).filter(|&position| self.node(position).context.is_frame())
    }

    /// The frame that called the one at `position`.
    pub fn caller(&self, position: Position) -> Option<Position> {
        let outwards = std::iter::successors(Some(self.node(position).parent), |&outer| Some(self.node(outer).parent));
        outwards.take_while(|&outer| outer != Self::ROOT).find(|&outer| self.node(outer).context.is_frame())
    }

    /// `own` gives what a context spent itself from its entry in `table`.
    pub fn costs<Entry, T: Copy + Default + AddAssign>(
        &self,
        contexts: &Contexts,
        table: &ContextTable<Entry>,
        own: impl Fn(&Entry, Context) -> T,
    ) -> Costs<T> {
        let mut exclusive: Vec<T> = self.0.iter().map(|node| own(&table[node.id], node.context)).collect();
        exclusive[0] = T::default();
        if let Some((node, sum)) =
            self.0.last().zip(exclusive.last_mut()).filter(|(node, _)| node.id == ContextId::UNKNOWN)
        {
            *sum = T::default();
            table
                .iter()
                .filter(|(id, _)| !contexts.is_defined(*id))
                .for_each(|(_, entry)| *sum += own(entry, node.context));
        }
        let mut inclusive = exclusive.clone();
        for (position, node) in self.0.iter().enumerate().skip(1).rev() {
            let (with_callees, alone) = (inclusive[position], exclusive[position]);
            inclusive[node.parent as usize] += with_callees;
            if !node.context.is_frame() {
                exclusive[node.parent as usize] += alone;
            }
        }
        Costs { inclusive, exclusive }
    }
}
