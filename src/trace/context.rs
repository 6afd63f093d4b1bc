//! The calling-context tree, in which one integer stands for a whole call stack.

use std::num::NonZeroU32;
use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::{FunctionId, SourceLocation};

/// Ids in segments are untrusted: every lookup gives "unknown" for one that is not in the tree.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    zerocopy::FromBytes,
    zerocopy::IntoBytes,
    zerocopy::Immutable,
)]
#[repr(transparent)]
pub struct ContextId(pub u32);

impl ContextId {
    /// The root of the tree, and the context of a lane that does nothing.
    pub const NOTHING: ContextId = ContextId(0);
    /// Stands in for every id that the trace does not define.
    pub const UNKNOWN: ContextId = ContextId(Self::LIMIT);
    /// A segment has 30 bits for the id.
    pub const LIMIT: u32 = (1 << 30) - 1;

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<ContextId> for usize {
    fn from(id: ContextId) -> usize {
        id.index()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ContextKind {
    Frame,
    /// Time in the frame itself is time without work, as in a tracer's root frame on a worker or in a sleeping thread.
    IdleFrame,
    /// What a thread does while it is in no call, as far as the trace tells. It is drawn and counted as a frame.
    BetweenCalls,
    /// A loop or line inside the parent's frame.
    Inside,
    /// The parent's frame as a sample found it, in a trace that has calls too.
    Sampled,
    /// A frame that the user has hidden, or something in one: now a part of the caller's.
    Hidden,
}

/// A place in a function's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spot {
    pub kind: SpotKind,
    pub source: SourceLocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SpotKind {
    Loop,
    Line,
}

/// Equal spots have one id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SpotId(NonZeroU32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Context {
    pub parent: ContextId,
    /// Of the innermost frame.
    pub function: FunctionId,
    pub kind: ContextKind,
    pub spot: Option<SpotId>,
}

impl Context {
    const ROOT: Context = Context::new(ContextId::NOTHING, FunctionId::NOTHING, ContextKind::Inside);
    const UNKNOWN: Context = Context::frame(ContextId::NOTHING, FunctionId::UNKNOWN);

    pub const fn new(parent: ContextId, function: FunctionId, kind: ContextKind) -> Context {
        Context { parent, function, kind, spot: None }
    }

    pub const fn frame(parent: ContextId, function: FunctionId) -> Context {
        Context::new(parent, function, ContextKind::Frame)
    }

    pub fn is_frame(self) -> bool {
        matches!(self.kind, ContextKind::Frame | ContextKind::IdleFrame | ContextKind::BetweenCalls)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Contexts {
    /// By id. A database that is used in place chooses its own ids, so there may be gaps.
    nodes: Vec<Context>,
    /// Every defined id but the root, parents before their children.
    order: Vec<ContextId>,
    spots: Vec<Spot>,
}

impl Default for Contexts {
    fn default() -> Self {
        Contexts { nodes: vec![Context::ROOT], order: Vec::new(), spots: Vec::new() }
    }
}

impl Contexts {
    pub fn get(&self, id: ContextId) -> Context {
        self.nodes.get(id.index()).copied().unwrap_or(Context::UNKNOWN)
    }

    pub fn spot(&self, id: SpotId) -> &Spot {
        &self.spots[id.0.get() as usize - 1]
    }

    pub(super) fn push_spot(&mut self, spot: Spot) -> SpotId {
        self.spots.push(spot);
        SpotId(NonZeroU32::MIN.saturating_add(self.spots.len() as u32 - 1))
    }

    /// A copy with each context replaced, parents first. `rewrite` also gets what has become of the parent.
    pub(super) fn rewritten(&self, rewrite: impl Fn(Context, Context) -> Context) -> Contexts {
        let mut copy = self.clone();
        for (id, context) in self.top_down() {
            copy.nodes[id.index()] = rewrite(context, copy.get(context.parent));
        }
        copy
    }

    pub fn is_defined(&self, id: ContextId) -> bool {
        self.get(id) != Context::UNKNOWN
    }

    /// Adds a node under the next free id, or gives the unknown context if ids have run out.
    pub fn push(&mut self, context: Context) -> ContextId {
        let id = ContextId(self.nodes.len() as u32);
        if self.define(id, context) { id } else { ContextId::UNKNOWN }
    }

    /// Adds a node under an id of the file's choosing. Refuses a taken id or an undefined parent, and so any cycle.
    #[must_use]
    pub fn define(&mut self, id: ContextId, context: Context) -> bool {
        if id.0 >= ContextId::LIMIT || self.is_defined(id) || !self.is_defined(context.parent) {
            return false;
        }
        self.nodes.resize(self.nodes.len().max(id.index() + 1), Context::UNKNOWN);
        self.nodes[id.index()] = context;
        self.order.push(id);
        true
    }

    /// Every defined context but the root, parents before their children.
    pub fn top_down(&self) -> impl DoubleEndedIterator<Item = (ContextId, Context)> {
        self.order.iter().map(|&id| (id, self.nodes[id.index()]))
    }

    /// `id` and its ancestors, without the root.
    pub fn outwards(&self, id: ContextId) -> impl Iterator<Item = (ContextId, Context)> {
        let ids = std::iter::successors(Some(id), |&inner| Some(self.get(inner).parent));
        ids.take_while(|&id| id != ContextId::NOTHING).map(|id| (id, self.get(id)))
    }

    /// The nearest frame above `id`, or the root.
    pub fn caller(&self, id: ContextId) -> ContextId {
        self.outwards(id).skip(1).find(|(_, context)| context.is_frame()).map_or(ContextId::NOTHING, |(id, _)| id)
    }

    pub fn table<T: Clone>(&self, fill: T) -> ContextTable<T> {
        ContextTable(vec![fill; self.nodes.len() + 1])
    }

    /// Computes a value for every context from its parent's, starting with `root`.
    pub fn inherit<T: Clone>(&self, root: T, mut child: impl FnMut(&T, ContextId, Context) -> T) -> ContextTable<T> {
        let mut table = self.table(child(&root, ContextId::UNKNOWN, Context::UNKNOWN));
        table.0[0] = root;
        for (id, context) in self.top_down() {
            table.0[id.index()] = child(&table[context.parent], id, context);
        }
        table
    }
}

/// A value for every context. The last one is for all ids past the end of the tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContextTable<T>(Vec<T>);

impl<T> ContextTable<T> {
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> ContextTable<U> {
        ContextTable(self.0.iter().map(convert).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = (ContextId, &T)> {
        (0..).map(ContextId).zip(&self.0)
    }

    /// The one that stands for all ids past the end of the tree.
    pub fn last_id(&self) -> ContextId {
        ContextId(self.0.len() as u32 - 1)
    }

    /// Indexing for inner loops, where it leaves one comparison that is as good as never taken.
    #[inline(always)]
    pub fn lookup<'a>(&'a self) -> impl Fn(ContextId) -> &'a T + Copy {
        let (values, unknown) = (self.0.as_slice(), &self.0[self.0.len() - 1]);
        move |id| values.get(id.index()).unwrap_or_else(|| rarely(unknown))
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: ContextId) -> &mut T {
        let index = if id.index() < self.0.len() { id.index() } else { rarely(self.0.len() - 1) };
        &mut self.0[index]
    }

    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        self.0.fill(value);
    }
}

#[inline(always)]
fn rarely<T>(value: T) -> T {
    std::hint::cold_path();
    value
}

impl<T> Index<ContextId> for ContextTable<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: ContextId) -> &T {
        self.lookup()(id)
    }
}
