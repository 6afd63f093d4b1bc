//! Which rows lie under a row, in each view.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::walk::{Position, Walk};
use crate::trace::{FunctionId, SpotId, SpotKind, Trace};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TreeView {
    /// One row per function, and nothing under it.
    #[default]
    Functions,
    TopDown,
    /// Under each function its callers, each with the part of the function's cost that came through it.
    Callers,
    /// Modules, their files, and their functions.
    Flat,
}

/// What tells a row from its siblings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Root,
    /// By one of its functions, as is a file.
    Module(FunctionId),
    File(FunctionId),
    /// With the line of the call.
    Function(FunctionId, Option<SpotId>),
    Loop(SpotId),
    Line(SpotId),
}

/// A node whose cost is in a row. A row's members are in the order of the walk.
#[derive(Clone, Copy)]
pub struct Member {
    pub node: Position,
    /// The frame that the row is named after: among callers an ancestor of `node`, and else the same.
    named: Position,
}

impl Member {
    pub const ROOT: Member = Member::of(Walk::ROOT);

    const fn of(node: Position) -> Member {
        Member { node, named: node }
    }
}

#[derive(Clone, Copy)]
pub struct Grouping<'a> {
    pub trace: &'a Trace,
    pub walk: &'a Walk,
    pub view: TreeView,
    /// Whether loops and lines have rows.
    pub is_lexical: bool,
}

impl<'a> Grouping<'a> {
    /// A function of no known module goes by its group.
    pub fn module(self, id: FunctionId) -> &'a Arc<str> {
        let function = &self.trace.functions[id];
        function.module.as_ref().unwrap_or(&self.trace.functions.group(function.group).name)
    }

    pub fn file(self, id: FunctionId) -> Option<&'a Arc<str>> {
        self.trace.functions[id].source.as_ref().map(|source| &source.file)
    }

    fn function(self, position: Position) -> FunctionId {
        self.walk.node(position).context.function
    }

    fn spot(self, position: Position) -> Option<Key> {
        let id = self.walk.node(position).context.spot.filter(|_| self.is_lexical)?;
        Some(if self.trace.contexts.spot(id).kind == SpotKind::Loop { Key::Loop(id) } else { Key::Line(id) })
    }

    fn call_site(self, frame: Position) -> Option<SpotId> {
        if let Some(Key::Line(line)) = self.spot(self.walk.node(frame).parent) { Some(line) } else { None }
    }

    /// The members of all rows under one, each with the key of its row.
    pub fn children(self, key: Key, members: &'a [Member]) -> Box<dyn Iterator<Item = (Key, Member)> + 'a> {
        let plain = move |member: Member| (Key::Function(self.function(member.node), None), member);
        let mut firsts = FxHashMap::<Option<&str>, FunctionId>::default();
        let mut first_with =
            move |name: Option<&'a Arc<str>>, function| *firsts.entry(name.map(|name| &**name)).or_insert(function);
        match (self.view, key) {
            (TreeView::Functions | TreeView::Callers, Key::Root) => {
                Box::new(self.walk.frames().map(Member::of).map(plain))
            }
            (TreeView::Functions, _) | (_, Key::Line(_)) => Box::new(std::iter::empty()),
            (TreeView::Callers, _) => Box::new(members.iter().filter_map(move |member| {
                let caller = self.walk.caller(member.named)?;
                Some((
                    Key::Function(self.function(caller), self.call_site(member.named)),
                    Member { named: caller, ..*member },
                ))
            })),
            (TreeView::Flat, Key::Root) => Box::new(self.walk.frames().map(move |node| {
                let function = self.function(node);
                (Key::Module(first_with(Some(self.module(function)), function)), Member::of(node))
            })),
            (TreeView::Flat, Key::Module(_)) => Box::new(members.iter().map(move |&member| {
                let function = self.function(member.node);
                (Key::File(first_with(self.file(function), function)), member)
            })),
            (TreeView::Flat, Key::File(_)) => Box::new(members.iter().copied().map(plain)),
            (TreeView::TopDown | TreeView::Flat, _) => {
                Box::new(members.iter().flat_map(move |member| self.inside(member.node)))
            }
        }
    }

    /// The nearest descendants that have rows. Top-down, what a line calls stands beside the line and not under it.
    fn inside(self, outer: Position) -> impl Iterator<Item = (Key, Member)> + 'a {
        let (mut next, mut line_end, shows_callees) = (outer + 1, 0, self.view == TreeView::TopDown);
        std::iter::from_fn(move || {
            while next < self.walk.node(outer).end {
                let (position, node) = (next, self.walk.node(next));
                let key = match self.spot(position).filter(|_| position >= line_end) {
                    _ if node.context.is_frame() => {
                        next = node.end;
                        shows_callees.then(|| Key::Function(node.context.function, self.call_site(position)))
                    }
                    Some(line @ Key::Line(_)) if shows_callees => {
                        (next, line_end) = (next + 1, node.end);
                        node.is_busy.then_some(line)
                    }
                    spot => {
                        next = if spot.is_some() { node.end } else { next + 1 };
                        spot
                    }
                };
                if let Some(key) = key {
                    return Some((key, Member::of(position)));
                }
            }
            None
        })
    }
}
