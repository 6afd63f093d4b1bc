//! The level: which frame of a call stack stands for it in the picture.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::frames::shown_frames;
use crate::trace::{
    Activity, Context, ContextId, ContextTable, FunctionId, Functions, GroupId, GroupKind, LaneTime, Total, Totals,
    Trace,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Level {
    /// The innermost frame, but stopping at the last call from the program into a runtime or system library.
    #[default]
    Auto,
    /// 0 is the outermost frame. A shorter stack shows its leaf.
    Depth(u32),
    Leaf,
    /// The group of the function that `Auto` shows.
    Group,
    /// No frame, but whether the lane works, transfers or waits. The engine has another trace for it, and where that
    /// does not serve it is `Auto`.
    Waits,
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Level::Auto => write!(out, "auto"),
            Level::Depth(depth) => write!(out, "depth {depth}"),
            Level::Leaf => write!(out, "leaf"),
            Level::Group => write!(out, "group"),
            Level::Waits => write!(out, "waits"),
        }
    }
}

impl FromStr for Level {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_lowercase().as_str() {
            "auto" => Ok(Level::Auto),
            "leaf" => Ok(Level::Leaf),
            "group" => Ok(Level::Group),
            "waits" => Ok(Level::Waits),
            other => other
                .trim_start_matches("depth ")
                .parse()
                .map(Level::Depth)
                .map_err(|_| "expected auto, leaf, group, waits, or a depth such as 3"),
        }
    }
}

impl From<Level> for String {
    fn from(level: Level) -> String {
        level.to_string()
    }
}

impl TryFrom<String> for Level {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// Ids count in the order in which shares are stacked, which depends on names alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId(pub u32);

impl ItemId {
    pub const NOTHING: ItemId = ItemId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What has a colour in the picture and a row in the legend: a function or a group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Item<Name = Arc<str>> {
    pub kind: GroupKind,
    pub group: Name,
    pub name: Name,
    /// A thread's time without work, in a function that elsewhere is not idling.
    pub waiting: bool,
    /// The one that the trace gives it, in sRGB.
    pub own_colour: Option<[u8; 3]>,
}

/// Free to make, which matters with millions of functions.
pub type ItemRef<'a> = Item<&'a Arc<str>>;

impl Item {
    pub fn of_function(trace: &Trace, id: FunctionId) -> Item {
        ItemRef::of(&trace.functions, id).owned()
    }

    pub fn borrowed(&self) -> ItemRef<'_> {
        let Item { kind, ref group, ref name, waiting, own_colour } = *self;
        Item { kind, group, name, waiting, own_colour }
    }
}

impl ItemRef<'_> {
    pub fn of(functions: &Functions, id: FunctionId) -> ItemRef<'_> {
        let (function, group) = (&functions[id], functions.group(functions[id].group));
        Item { kind: group.kind, group: &group.name, name: &function.name, waiting: false, own_colour: function.colour }
    }

    pub fn owned(&self) -> Item {
        let Item { kind, group, name, waiting, own_colour } = *self;
        Item { kind, group: group.clone(), name: name.clone(), waiting, own_colour }
    }
}

impl<Name: AsRef<str>> Item<Name> {
    /// Unique among the items of a level.
    pub fn label(&self) -> Cow<'_, str> {
        let name = self.name.as_ref();
        if self.waiting { format!("{name} (idle)").into() } else { Cow::Borrowed(name) }
    }
}

/// A level as a table from context to item.
pub struct Items {
    pub of_context: ContextTable<ItemId>,
    /// The frame that stands for each context.
    pub frames: ContextTable<ContextId>,
    /// Groups and all that is idle, which come first. The other items are plain functions.
    leading: Vec<Item>,
    plain: Vec<FunctionId>,
    functions: Arc<Functions>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Plain(FunctionId),
    Idle(FunctionId),
    Waiting(FunctionId),
    Group(GroupId),
    IdleGroup,
}

impl Items {
    pub fn new(trace: &Trace, level: Level) -> Items {
        let (shown, functions) = (shown_frames(trace, level), trace.functions.clone());
        let keys = shown.map(|shown| {
            let function = trace.contexts.get(shown.frame).function;
            let is_idle = functions.kind(function) == GroupKind::Idle;
            match level {
                _ if function == FunctionId::NOTHING => Key::Idle(function),
                Level::Group if shown.waits || is_idle => Key::IdleGroup,
                Level::Group => Key::Group(functions[function].group),
                _ if shown.waits => Key::Waiting(function),
                _ if is_idle => Key::Idle(function),
                _ => Key::Plain(function),
            }
        });
        // Until they have their ids, any other than that of nothing says that they occur.
        let (mut of_function, mut of_key) = (vec![ItemId::NOTHING; functions.count()], FxHashMap::default());
        for (_, &key) in keys.iter() {
            match key {
                Key::Plain(function) => of_function[function.index()] = ItemId(1),
                _ => _ = of_key.insert(key, ItemId::NOTHING),
            }
        }
        let mut leading: Vec<(Item, Key)> = of_key.keys().map(|&key| (describe(trace, key), key)).collect();
        leading.sort_by_cached_key(|(item, key)| (*key != Key::Idle(FunctionId::NOTHING), item.clone()));
        of_key.extend(leading.iter().map(|(_, key)| *key).zip((0..).map(ItemId)));
        let occurs = |function: &FunctionId| of_function[function.index()] != ItemId::NOTHING;
        let plain: Vec<FunctionId> = functions.in_order().iter().copied().filter(occurs).collect();
        (leading.len() as u32..).zip(&plain).for_each(|(id, function)| of_function[function.index()] = ItemId(id));
        Items {
            of_context: keys.map(|key| if let Key::Plain(own) = key { of_function[own.index()] } else { of_key[key] }),
            frames: shown.map(|shown| shown.frame),
            leading: leading.into_iter().map(|(item, _)| item).collect(),
            plain,
            functions,
        }
    }

    /// For the leaf level: the item of the frame at `depth` of each stack, and nothing for a shorter stack.
    pub fn at_depth(&self, trace: &Trace, depth: usize) -> ContextTable<ItemId> {
        let descend = |&(item, frames): &(ItemId, usize), id, context: Context| match context.is_frame() {
            true => (if frames == depth { self.of_context[id] } else { item }, frames + 1),
            false => (item, frames),
        };
        trace.contexts.inherit((ItemId::NOTHING, 0), descend).map(|(item, _)| *item)
    }

    pub fn count(&self) -> usize {
        self.leading.len() + self.plain.len()
    }

    pub fn get(&self, id: ItemId) -> ItemRef<'_> {
        match id.index().checked_sub(self.leading.len()) {
            None => self.leading[id.index()].borrowed(),
            Some(index) => ItemRef::of(&self.functions, self.plain[index]),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (ItemId, ItemRef<'_>)> {
        (0..self.count() as u32).map(ItemId).map(|id| (id, self.get(id)))
    }

    pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = (ItemId, ItemRef<'_>)> {
        (0..self.count() as u32).into_par_iter().with_min_len(4096).map(ItemId).map(|id| (id, self.get(id)))
    }

    /// The time of each item that occurs, if only for an instant. What the functions leave of `whole` is that of
    /// [`ItemId::NOTHING`].
    pub fn times(&self, totals: &Totals, whole: LaneTime) -> Vec<Option<LaneTime>> {
        let mut times = vec![None; self.count()];
        for (context, total) in totals.iter().filter(|(_, total)| **total != Total::default()) {
            *times[self.of_context[context].index()].get_or_insert(LaneTime(0)) += total.time;
        }
        let rest = whole.0.saturating_sub(times[1..].iter().flatten().map(|time| time.0).sum());
        times[0] = (rest > 0).then_some(LaneTime(rest));
        times
    }
}

fn describe(trace: &Trace, key: Key) -> Item {
    let of_group = |kind, name: Arc<str>| Item { kind, group: name.clone(), name, waiting: false, own_colour: None };
    let idle = || of_group(GroupKind::Idle, GroupKind::Idle.name().into());
    match key {
        Key::Idle(FunctionId::NOTHING) if trace.lanes.iter().any(|(_, lane)| lane.activity == Activity::Pending) => {
            Item { name: "<not loaded yet, or no activity>".into(), ..idle() }
        }
        Key::Idle(FunctionId::NOTHING) if trace.lanes.has_cuts => {
            Item { name: "<no activity, or lost>".into(), ..idle() }
        }
        Key::Plain(function) | Key::Idle(function) => Item::of_function(trace, function),
        Key::Waiting(function) => Item { name: trace.functions[function].name.clone(), waiting: true, ..idle() },
        Key::Group(group) => of_group(trace.functions.group(group).kind, trace.functions.group(group).name.clone()),
        Key::IdleGroup => idle(),
    }
}
