//! Which functions have what share of a region: the list beside the picture, and what is under the pointer.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::outcome::{Outcome, Stop};
use super::session::Session;
use super::tables::page;
use super::{Answer, Region};
use crate::query::{self, Item, ItemId, ItemRef, Level, Run};
use crate::render::{ColourRule, Inks, Rgb, RuleSet, Style};
use crate::trace::{LaneTime, Progress, Quantity};

const PROBED_SHARES: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LegendRequest {
    pub region: Region,
    pub style: Style,
    /// Only labels that contain this, in any letter case.
    pub search: String,
    pub order: LegendOrder,
    /// Which of the sorted rows are wanted.
    pub rows: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LegendOrder {
    pub column: LegendColumn,
    pub reversed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LegendColumn {
    Group,
    Name,
    #[default]
    Time,
}

/// An item with its part of a scope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub item: Item,
    /// `None` is the background.
    pub colour: Option<Rgb>,
    /// False for the time in which nothing was recorded, which no rule can colour.
    pub is_function: bool,
    pub is_highlighted: bool,
    /// Or its weight.
    pub time: LaneTime,
    pub quantity: Quantity,
    /// Of the time or weight of all lanes in the scope.
    pub share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Legend {
    /// The position of the first of `rows` among all `count`.
    pub first: usize,
    pub rows: Vec<Share>,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// The largest few of `count`.
    pub shares: Vec<Share>,
    pub count: usize,
    /// If one function has the region, on one lane, to itself.
    pub run: Option<Run>,
}

/// How many of the trace's functions a colour rule matches, and how many of those no earlier rule has taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleMatches {
    pub matched: usize,
    pub won: usize,
}

impl Session {
    pub fn legend(&self, request: &LegendRequest, progress: &Progress) -> Result<Legend, Stop> {
        let region = &self.counted(&request.region);
        self.in_scope(region, |scope| {
            let inks = self.inks(&request.style);
            let items = &inks.items;
            let totals = self.totals(region, scope, progress)?;
            let whole = self.trace.whole(scope, &totals);
            let times = items.times(&totals, whole);
            let search = request.search.trim().to_lowercase();
            let is_found = |item: ItemRef| search.is_empty() || item.label().to_lowercase().contains(&search);
            let mut rows: Vec<(ItemId, LaneTime)> = items
                .iter()
                .zip(times)
                .filter_map(|((id, item), time)| is_found(item).then_some((id, time?)))
                .collect();
            match request.order.column {
                LegendColumn::Time => rows.sort_by_key(|&(_, time)| Reverse(time)),
                LegendColumn::Name => rows.sort_by_cached_key(|&(id, _)| items.get(id).name.to_lowercase()),
                LegendColumn::Group => {
                    rows.sort_by_key(|&(id, time)| (items.get(id).kind, items.get(id).group, Reverse(time)))
                }
            }
            if request.order.reversed {
                rows.reverse();
            }
            let wanted = page(&request.rows, rows.len());
            let (first, quantity) = (wanted.start, self.trace.lanes.quantity_of(scope.lanes));
            Ok(Legend { first, rows: shares(&inks, rows[wanted].iter(), quantity, whole), count: rows.len() })
        })
    }

    pub fn probe(&self, region: &Region, style: &Style, depth: Option<usize>, progress: &Progress) -> Outcome {
        self.in_scope(region, |scope| {
            let inks = self.inks(&Style { level: depth.map_or(style.level, |_| Level::Leaf), ..style.clone() });
            let at_depth = depth.map(|depth| inks.items.at_depth(&self.trace, depth));
            let items = at_depth.as_ref().unwrap_or(&inks.items.of_context);
            let mut times = query::times_within(&self.trace, scope, items, progress)?;
            let quantity = self.trace.lanes.quantity_of(scope.lanes);
            let whole = if quantity.is_weight() {
                LaneTime(times.iter().map(|(_, weight)| weight.0).sum())
            } else {
                scope.area()
            };
            let is_alone = times.len() == 1 && !quantity.is_weight();
            times.retain(|(item, _)| depth.is_none() || *item != ItemId::NOTHING);
            let run = match (scope.lanes, &times[..]) {
                (&[lane], &[(only, _)]) if is_alone => {
                    query::run_at(self.trace.steps(lane), scope.time.start, items).filter(|(item, _)| *item == only)
                }
                _ => None,
            };
            let shares = shares(&inks, times.iter().take(PROBED_SHARES), quantity, whole);
            Ok(Answer::Probe(Probe { shares, count: times.len(), run: run.map(|(_, run)| run) }))
        })
    }

    pub fn count_matches(&self, rules: &[ColourRule]) -> Answer {
        let (rule_set, mut counts) = (RuleSet::new(rules), vec![RuleMatches::default(); rules.len()]);
        for (id, _) in self.trace.functions.iter().filter(|(id, _)| id.is_real()) {
            for (order, rule) in rule_set.matching(&ItemRef::of(&self.trace.functions, id)).enumerate() {
                counts[rule].matched += 1;
                counts[rule].won += usize::from(order == 0);
            }
        }
        Answer::Matches(counts)
    }
}

fn shares<'a>(
    inks: &Inks,
    times: impl Iterator<Item = &'a (ItemId, LaneTime)>,
    quantity: Quantity,
    whole: LaneTime,
) -> Vec<Share> {
    let share = |&(id, time): &(ItemId, LaneTime)| Share {
        item: inks.items.get(id).owned(),
        colour: inks.colour(id),
        is_function: id != ItemId::NOTHING,
        is_highlighted: inks.is_highlighted(id),
        time,
        quantity,
        share: time.share_of(whole),
    };
    times.map(share).collect()
}
