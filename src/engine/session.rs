//! Answers requests about one snapshot of a trace, and keeps the tables that successive requests share.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use super::memo::Memo;
use super::protocol::*;
use crate::formats::Format;
use crate::query::filter::{LaneFilter, SyntaxError};
use crate::query::{self, Item, ItemId, Items, Level};
use crate::render::raster::{self, MAX_SIDE};
use crate::render::{ColourRule, Inks, RuleSet, Style};
use crate::trace::{
    Cancelled, ContextId, ContextKind, FunctionId, LaneId, LaneTime, Progress, Recording, Scope, SiteEvents, Totals,
    Trace,
};

/// A picture of fewer segments than this is done before a preview would be noticed.
const SEGMENTS_WORTH_A_PREVIEW: u64 = 20_000_000;
/// Finding a lane's part of the scope costs about as much as reading this many of its segments.
const SEGMENTS_PER_LANE: u64 = 300;
const PROBED_SHARES: usize = 8;

pub type Outcome = Result<Answer, Stop>;

/// Why a request has no result.
pub enum Stop {
    Cancelled,
    Failed(String),
}

impl From<Cancelled> for Stop {
    fn from(_: Cancelled) -> Stop {
        Stop::Cancelled
    }
}

pub struct Session {
    trace: Trace,
    pub revision: Revision,
    selections: Memo<LaneFilter, Selection>,
    items: Memo<Level, Arc<Items>>,
    inks: Memo<Style, Arc<Inks>>,
    totals: Memo<Region, Arc<Totals>>,
    estimated_times: OnceLock<Vec<(ContextId, u64)>>,
}

impl Session {
    pub fn new(trace: Trace, revision: Revision) -> Session {
        let (selections, items, inks, totals, estimated_times) = Default::default();
        Session { trace, revision, selections, items, inks, totals, estimated_times }
    }

    pub fn overview(&self) -> Overview {
        let trace = &self.trace;
        let frames = trace.contexts.inherit(0u32, |outer, _, context| outer + u32::from(context.is_frame()));
        let count =
            |of_site: fn(&SiteEvents) -> usize| trace.events.sites.values().map(|site| of_site(site) as u64).sum();
        Overview {
            revision: self.revision,
            format: trace.format.to_owned(),
            time_unit: trace.time_unit,
            events: (trace.recording == Recording::Calls).then(|| EventCounts {
                messages: count(|site| site.messages.len()),
                collectives: Format::named(trace.format)
                    .filter(|format| !format.lacks_collectives)
                    .map(|_| count(|site| site.collectives.len())),
                counter_samples: count(|site| site.samples.len()),
                instants: count(|site| site.instants.len()),
            }),
            span: trace.span,
            segments: trace.lanes.iter().map(|(_, lane)| lane.segments).sum(),
            has_colours: trace.functions.iter().any(|(_, function)| function.colour.is_some()),
            max_depth: frames.iter().map(|(_, frames)| frames.saturating_sub(1)).max().unwrap_or(0),
            metadata: trace.metadata.clone(),
            warnings: trace.warnings.clone(),
        }
    }

    pub fn select(&self, filter: &LaneFilter) -> Result<Selection, SyntaxError> {
        self.selections.try_get(filter, || {
            let all = &self.trace.lanes;
            let table = match filter.layer.resolve(all) {
                Ok(layer) if layer != Some(all.default_layer) => Arc::new(all.showing(layer)),
                _ => all.clone(),
            };
            let lanes = filter.select(&table)?;
            let complaint = lanes.is_empty().then(|| filter.explain_nothing_left(&table));
            Ok(Selection { table, lanes: lanes.into(), complaint })
        })
    }

    fn in_scope(&self, region: &Region, work: impl FnOnce(Scope) -> Outcome) -> Outcome {
        let selection = self.select(&region.filter).map_err(|error| Stop::Failed(error.to_string()))?;
        work(Scope { time: region.time, lanes: region.lanes(&selection.lanes) })
    }

    fn inks(&self, style: &Style) -> Arc<Inks> {
        self.inks.get(style, || {
            let items = |level| self.items.get(&level, || Arc::new(Items::new(&self.trace, level)));
            let times = self.estimated_times.get_or_init(|| query::estimate_times(&self.trace));
            Arc::new(Inks::new(&self.trace, style, items(style.level), &items(Level::Auto), times))
        })
    }

    fn totals(&self, region: &Region, scope: Scope, progress: &Progress) -> Result<Arc<Totals>, Cancelled> {
        self.totals.try_get(region, || self.trace.totals(scope, progress))
    }

    pub fn picture(&self, request: &PictureRequest, progress: &Progress, send: &(impl Fn(Answer) + Sync)) -> Outcome {
        let (trace, frame) = (&self.trace, request.frame);
        if ![frame.width, frame.height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            return Err(Stop::Failed(format!("a picture has from 1 to {MAX_SIDE} pixels on each side")));
        }
        self.in_scope(&request.region, |scope| {
            let inks = self.inks(&request.style);
            let cost = || query::estimate_segments(trace, scope) + SEGMENTS_PER_LANE * scope.lanes.len() as u64;
            let picture = match request.delivery {
                Delivery::ExactOnly => raster::paint(trace, scope, frame, &inks, progress, |_| {})?,
                // Not to be cancelled: during a drag every request is overtaken, and something has to be shown.
                _ if cost() < SEGMENTS_WORTH_A_PREVIEW => {
                    raster::paint(trace, scope, frame, &inks, &Progress::default(), |_| {})?
                }
                delivery => {
                    send(Answer::Preview(raster::preview(trace, scope, frame, &inks)));
                    if delivery == Delivery::Quick {
                        return Err(Stop::Cancelled);
                    }
                    raster::paint(trace, scope, frame, &inks, progress, |band| send(Answer::Band(band.clone())))?
                }
            };
            Ok(Answer::Picture(picture))
        })
    }

    pub fn legend(&self, request: &LegendRequest, progress: &Progress) -> Outcome {
        self.in_scope(&request.region, |scope| {
            let inks = self.inks(&request.style);
            let items = &inks.items;
            let times = items.times(&*self.totals(&request.region, scope, progress)?, scope.area());
            let search = request.search.trim().to_lowercase();
            let is_found = |item: &Item| search.is_empty() || item.label().to_lowercase().contains(&search);
            let mut rows: Vec<(ItemId, LaneTime)> = items
                .iter()
                .zip(times)
                .filter_map(|((id, item), time)| Some((id, time?)).filter(|_| is_found(item)))
                .collect();
            match request.order.column {
                LegendColumn::Time => rows.sort_by_key(|&(_, time)| Reverse(time)),
                LegendColumn::Name => rows.sort_by_cached_key(|&(id, _)| items[id].name.to_lowercase()),
                LegendColumn::Group => {
                    rows.sort_by_key(|&(id, time)| (items[id].kind, &items[id].group, Reverse(time)))
                }
            }
            if request.order.reversed {
                rows.reverse();
            }
            let first = request.rows.start.min(rows.len().saturating_sub(request.rows.len()));
            Ok(Answer::Legend(Legend {
                first,
                rows: shares(&inks, rows[first..].iter().take(request.rows.len()), scope),
                count: rows.len(),
            }))
        })
    }

    pub fn probe(&self, region: &Region, style: &Style) -> Outcome {
        self.in_scope(region, |scope| {
            let inks = self.inks(style);
            let times = query::times_within(&self.trace, scope, &inks.items);
            let run = match (scope.lanes, &times[..]) {
                (&[lane], &[(only, _)]) => query::run_at(self.trace.steps(lane), scope.time.start, &inks.items)
                    .filter(|(item, _)| *item == only),
                _ => None,
            };
            let shares = shares(&inks, times.iter().take(PROBED_SHARES), scope);
            Ok(Answer::Probe(Probe { shares, count: times.len(), run: run.map(|(_, run)| run) }))
        })
    }

    pub fn stacks(&self, region: &Region, style: &Style) -> Outcome {
        let (trace, inks) = (&self.trace, self.inks(style));
        let frame = |&id: &ContextId| {
            let context = trace.contexts.get(id);
            let function = &trace.functions[context.function];
            let colour = inks.palette.colour(&Item::of_function(trace, context.function));
            StackFrame {
                name: function.name.clone(),
                colour: colour.filter(|_| context.kind != ContextKind::IdleFrame),
                source: function.source.clone(),
            }
        };
        let stack = |&lane: &LaneId| {
            let steps = trace.steps(lane);
            let context = steps
                .index_at(region.time.start)
                .map_or(ContextId::NOTHING, |index| steps.context(&steps.segments[index]));
            let frames = trace.contexts.stack(context);
            let shown = frames
                .iter()
                .position(|&frame| frame == inks.items.frames[context])
                .or((frames.len() == 1).then_some(0));
            LaneStack { lane, frames: frames.iter().map(frame).collect(), shown }
        };
        self.in_scope(region, |scope| Ok(Answer::Stacks(scope.lanes.iter().map(stack).collect())))
    }

    pub fn profile(&self, region: &Region, progress: &Progress) -> Outcome {
        self.in_scope(region, |scope| {
            Ok(Answer::Profile(query::flat_profile(&self.trace, &*self.totals(region, scope, progress)?)))
        })
    }

    pub fn counters(&self, region: &Region, progress: &Progress) -> Outcome {
        let sites = region.filter.select_sites(&self.trace.lanes).map_err(|error| Stop::Failed(error.to_string()))?;
        Ok(Answer::Counters(query::summarise_counters(&self.trace, &sites, region.time, progress)?))
    }

    pub fn count_matches(&self, rules: &[ColourRule]) -> Answer {
        let (rule_set, mut counts) = (RuleSet::new(rules), vec![RuleMatches::default(); rules.len()]);
        for (id, _) in
            self.trace.functions.iter().filter(|(id, _)| ![FunctionId::NOTHING, FunctionId::UNKNOWN].contains(id))
        {
            for (order, rule) in rule_set.matching(&Item::of_function(&self.trace, id)).enumerate() {
                counts[rule].matched += 1;
                counts[rule].won += usize::from(order == 0);
            }
        }
        Answer::Matches(counts)
    }
}

fn shares<'a>(inks: &Inks, times: impl Iterator<Item = &'a (ItemId, LaneTime)>, scope: Scope) -> Vec<Share> {
    let share = |&(id, time): &(ItemId, LaneTime)| Share {
        item: inks.items[id].clone(),
        colour: inks.colour(id),
        is_function: id != ItemId::NOTHING,
        time,
        share: time.share_of(scope.area()),
    };
    times.map(share).collect()
}
