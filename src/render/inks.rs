//! A style, worked out for one trace into the tables that the rasteriser reads.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::colour::{Light, luminance, mix, quantise};
use super::strata::{PURE_ITEMS, Strata};
use super::{CANVAS, ColourRule, Palette, Rgb, Scheme};
use crate::query::compare::common_name;
use crate::query::{Item, ItemId, ItemRef, Items, Level, Search, short_name};
use crate::trace::{ContextId, ContextTable, Function, FunctionId, GroupKind, Trace};

/// So many of the busiest functions are kept apart in colour.
const BUSIEST: usize = 24;
const HIGHLIGHTED_IDLE: Rgb = Rgb([0xe8, 0xea, 0xee]);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Each pixel is shared among functions in proportion to their time.
    #[default]
    Shares,
    /// In each pixel column of a lane, the function with the most time.
    Longest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Highlight {
    /// One row of the legend, by its label.
    Item(String),
    /// Functions by name, also where the level shows one of their callers in their place.
    Search(Search),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    pub level: Level,
    pub mode: Mode,
    pub scheme: Scheme,
    /// Leaves aside the colours that the trace gives its functions.
    pub ignores_trace_colours: bool,
    pub rules: Vec<ColourRule>,
    pub highlight: Option<Highlight>,
    /// The busiest functions of two runs that are compared, in place of the trace's own. Both then get the same colours.
    pub shared: Option<Vec<Item>>,
}

/// An item, highlighted or not. Inks sort in the order in which they are stacked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ink(u32);

impl Ink {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn item(self) -> ItemId {
        ItemId(self.0 / 2)
    }

    pub fn is_lit(self) -> bool {
        self.0 % 2 == 1
    }
}

impl From<Ink> for usize {
    fn from(ink: Ink) -> usize {
        ink.index()
    }
}

pub struct Inks {
    pub items: Arc<Items>,
    pub palette: Palette,
    pub(super) mode: Mode,
    pub(super) has_highlight: bool,
    pub(super) of_context: ContextTable<Ink>,
    /// By ink.
    pub(super) lights: Vec<Light>,
    /// The two tables above in one, which saves the innermost loop a lookup.
    pub(super) light_of_context: ContextTable<Light>,
    /// By item, and empty without a highlight.
    lit_items: Vec<bool>,
    busiest: Vec<ItemId>,
    strata: OnceLock<Strata>,
}

impl Inks {
    /// The busiest functions of the `auto` level get their colours first, so that they keep them at every level.
    pub fn new(trace: &Trace, style: &Style, items: Arc<Items>, auto: &Items, times: &[(ContextId, u64)]) -> Inks {
        // A trace's colours were not chosen for colour-blind eyes.
        let uses_own = !style.ignores_trace_colours
            && style.shared.is_none()
            && style.scheme == Scheme::Standard
            && style.level != Level::Group;
        let coloured = trace.functions.iter().filter(|(_, function)| uses_own && function.colour.is_some());
        let mut coloured: Vec<Item> = coloured.map(|(id, _)| Item::of_function(trace, id)).collect();
        coloured.sort_unstable();
        let of_auto = busiest(auto, times).into_iter().take(BUSIEST).map(|id| auto.get(id).owned());
        let busiest = busiest(&items, times);
        let own = busiest.iter().take(BUSIEST).map(|&id| items.get(id).owned());
        let first: Vec<Item> = of_auto.filter(|_| style.level != Level::Group).chain(own).collect();
        let palette = match &style.shared {
            Some(shared) => Palette::shared(style.scheme, &style.rules, shared),
            None => Palette::new(style.scheme, &style.rules, first.iter(), &coloured),
        };
        let lights_of = |(id, item): (ItemId, ItemRef)| {
            let colour = palette.colour(&item).filter(|_| id != ItemId::NOTHING);
            let plain = |colour: Rgb| if style.highlight.is_some() { dimmed(colour) } else { colour.light() };
            // The greys of system code would be lost among what is dimmed.
            let is_dull = |colour: &Rgb| item.kind == GroupKind::System && luminance(colour.light()) < 0.25;
            [colour.map_or(Light::ZERO, plain), colour.filter(|own| !is_dull(own)).unwrap_or(HIGHLIGHTED_IDLE).light()]
        };
        let lights: Vec<Light> = items.par_iter().map(lights_of).collect::<Vec<_>>().into_flattened();
        let (of_context, lit_items) = match &style.highlight {
            None => (items.of_context.map(|item| Ink(2 * item.0)), Vec::new()),
            Some(highlight) => highlighted(trace, &items, highlight, style.shared.is_some()),
        };
        let light_of_context = of_context.map(|ink| lights[ink.index()]);
        Inks {
            items,
            palette,
            mode: style.mode,
            has_highlight: style.highlight.is_some(),
            of_context,
            lights,
            light_of_context,
            lit_items,
            busiest,
            strata: OnceLock::new(),
        }
    }

    pub(super) fn strata(&self) -> &Strata {
        self.strata
            .get_or_init(|| Strata::new(&self.items, &self.busiest, &self.of_context, &self.lights, self.has_highlight))
    }

    /// An item's colour in the legend. `None` is the background.
    pub fn colour(&self, id: ItemId) -> Option<Rgb> {
        self.palette.colour(&self.items.get(id)).filter(|_| id != ItemId::NOTHING)
    }

    pub fn is_highlighted(&self, id: ItemId) -> bool {
        self.lit_items.get(id.index()) == Some(&true)
    }

    /// Whether there is a highlight that matches no function of the trace.
    pub fn highlights_nothing(&self) -> bool {
        self.has_highlight && !self.of_context.iter().any(|(_, ink)| ink.is_lit())
    }
}

fn busiest(items: &Items, times: &[(ContextId, u64)]) -> Vec<ItemId> {
    let mut sums = FxHashMap::<ItemId, u128>::default();
    for &(context, time) in times {
        *sums.entry(items.of_context[context]).or_default() += u128::from(time);
    }
    let mut sums: Vec<(ItemId, u128)> = sums.into_iter().collect();
    sums.sort_unstable_by_key(|&(item, time)| (Reverse(time), item));
    sums.into_iter().take(PURE_ITEMS).map(|(item, _)| item).collect()
}

/// An item that `is_shared` may have been picked in another run, which spells it otherwise.
fn highlighted(trace: &Trace, items: &Items, highlight: &Highlight, is_shared: bool) -> (ContextTable<Ink>, Vec<bool>) {
    let (lit_items, lit_functions): (Vec<bool>, Vec<bool>) = match highlight {
        Highlight::Item(label) => {
            let lit_items: Vec<bool> = items.iter().map(|(_, item)| item.label() == *label).collect();
            // It was picked at another level, and this one shows something else in its place.
            let is_hidden = !lit_items.contains(&true);
            let common = is_shared.then(|| common_name(label));
            let is_meant = |function: &Function| {
                [&function.name, &trace.functions.group(function.group).name].iter().any(|name| ***name == **label)
                    || function.name.contains(label.as_str()) && short_name(&function.name) == *label
                    || common.as_ref().is_some_and(|common| common_name(&function.name) == *common)
            };
            (lit_items, trace.functions.iter().map(|(_, function)| is_hidden && is_meant(function)).collect())
        }
        Highlight::Search(search) => {
            let matcher = search.compile().ok();
            let matches = |name: &str| matcher.as_ref().is_some_and(|matcher| matcher.matches(name));
            let functions =
                trace.functions.iter().map(|(id, function)| id != FunctionId::NOTHING && matches(&function.name));
            (items.iter().map(|(id, item)| id != ItemId::NOTHING && matches(item.name)).collect(), functions.collect())
        }
    };
    let root = Ink(u32::from(lit_items[0]));
    let inks = trace.contexts.inherit(root, |outer, id, context| {
        let item = items.of_context[id];
        let hidden_match = items.frames[id] != id && outer.is_lit() && outer.item() == item;
        let own_match = lit_functions.get(context.function.index()) == Some(&true);
        Ink(2 * item.0 + u32::from(lit_items[item.index()] || hidden_match || own_match))
    });
    (inks, lit_items)
}

/// Dark and nearly grey, but with enough left to find one's way.
fn dimmed(colour: Rgb) -> Light {
    let grey = luminance(colour.light());
    quantise(mix(CANVAS.light(), mix(colour.light(), Light::from_array([grey, grey, grey, 1.0]), 0.7), 0.11))
}
