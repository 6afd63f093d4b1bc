//! The level: which frame of a call stack stands for it in the picture.

use std::borrow::Cow;
use std::fmt;
use std::ops::Index;
use std::str::FromStr;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::frames::shown_frames;
use crate::trace::{
    Activity, Context, ContextId, ContextTable, FunctionId, GroupId, GroupKind, LaneTime, Total, Totals, Trace,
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
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Level::Auto => write!(out, "auto"),
            Level::Depth(depth) => write!(out, "depth {depth}"),
            Level::Leaf => write!(out, "leaf"),
            Level::Group => write!(out, "group"),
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
            other => other
                .trim_start_matches("depth ")
                .parse()
                .map(Level::Depth)
                .map_err(|_| "expected auto, leaf, group, or a depth such as 3"),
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
pub struct Item {
    pub kind: GroupKind,
    pub group: Arc<str>,
    pub name: Arc<str>,
    /// A thread's time without work, in a function that elsewhere is not idling.
    pub waiting: bool,
    /// The one that the trace gives it, in sRGB.
    pub own_colour: Option<[u8; 3]>,
}

impl Item {
    pub fn of_function(trace: &Trace, id: FunctionId) -> Item {
        let function = &trace.functions[id];
        let group = trace.functions.group(function.group);
        Item {
            kind: group.kind,
            group: group.name.clone(),
            name: function.name.clone(),
            waiting: false,
            own_colour: function.colour,
        }
    }

    /// Unique among the items of a level.
    pub fn label(&self) -> Cow<'_, str> {
        if self.waiting { format!("{} (idle)", self.name).into() } else { Cow::Borrowed(&self.name) }
    }
}

/// A level as a table from context to item.
pub struct Items {
    pub of_context: ContextTable<ItemId>,
    /// The frame that stands for each context.
    pub frames: ContextTable<ContextId>,
    items: Vec<Item>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Function(FunctionId),
    Waiting(FunctionId),
    Group(GroupId),
    IdleGroup,
}

impl Items {
    pub fn new(trace: &Trace, level: Level) -> Items {
        let shown = shown_frames(trace, level);
        let mut numbers: FxHashMap<Key, ItemId> =
            [(Key::Function(FunctionId::NOTHING), ItemId::NOTHING)].into_iter().collect();
        let unordered = trace.contexts.inherit(ItemId::NOTHING, |_, id, _| {
            let (frame, waits) = (trace.contexts.get(shown[id].frame), shown[id].waits);
            let key = match level {
                Level::Group if waits || trace.functions.kind(frame.function) == GroupKind::Idle => Key::IdleGroup,
                Level::Group => Key::Group(trace.functions[frame.function].group),
                _ if waits => Key::Waiting(frame.function),
                _ => Key::Function(frame.function),
            };
            let next = ItemId(numbers.len() as u32);
            *numbers.entry(key).or_insert(next)
        });
        let mut items: Vec<(Item, ItemId)> =
            numbers.into_iter().map(|(key, number)| (describe(trace, key), number)).collect();
        items.par_sort_unstable_by(|a, b| (a.1 != ItemId::NOTHING, &a.0).cmp(&(b.1 != ItemId::NOTHING, &b.0)));
        let mut ordered = vec![ItemId::NOTHING; items.len()];
        for (position, (_, number)) in (0..).zip(&items) {
            ordered[number.index()] = ItemId(position);
        }
        let of_context = unordered.map(|number| ordered[number.index()]);
        Items {
            of_context,
            frames: shown.map(|shown| shown.frame),
            items: items.into_iter().map(|(item, _)| item).collect(),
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
        self.items.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (ItemId, &Item)> {
        (0..).map(ItemId).zip(&self.items)
    }

    /// The time of each item that occurs, if only for an instant. What the functions leave of `whole` is that of
    /// [`ItemId::NOTHING`].
    pub fn times(&self, totals: &Totals, whole: LaneTime) -> Vec<Option<LaneTime>> {
        let mut times = vec![None; self.items.len()];
        for (context, total) in totals.iter().filter(|(_, total)| **total != Total::default()) {
            *times[self.of_context[context].index()].get_or_insert(LaneTime(0)) += total.time;
        }
        let rest = whole.0.saturating_sub(times[1..].iter().flatten().map(|time| time.0).sum());
        times[0] = (rest > 0).then_some(LaneTime(rest));
        times
    }
}

impl Index<ItemId> for Items {
    type Output = Item;

    fn index(&self, id: ItemId) -> &Item {
        &self.items[id.index()]
    }
}

fn describe(trace: &Trace, key: Key) -> Item {
    let of_group = |kind, name: Arc<str>| Item { kind, group: name.clone(), name, waiting: false, own_colour: None };
    let idle = || of_group(GroupKind::Idle, GroupKind::Idle.name().into());
    match key {
        Key::Function(FunctionId::NOTHING)
            if trace.lanes.iter().any(|(_, lane)| lane.activity == Activity::Pending) =>
        {
            Item { name: "<not loaded yet, or no activity>".into(), ..idle() }
        }
        Key::Function(FunctionId::NOTHING) if trace.lanes.has_cuts => {
            Item { name: "<no activity, or lost>".into(), ..idle() }
        }
        Key::Function(function) => Item::of_function(trace, function),
        Key::Waiting(function) => Item { name: trace.functions[function].name.clone(), waiting: true, ..idle() },
        Key::Group(group) => of_group(trace.functions.group(group).kind, trace.functions.group(group).name.clone()),
        Key::IdleGroup => idle(),
    }
}
