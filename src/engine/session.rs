//! Answers requests about one snapshot of a trace, and keeps the tables that successive requests share.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::album::Album;
use super::findings::Analysis;
use super::memo::Memo;
use super::protocol::*;
use super::tables::page;
use crate::formats::Format;
use crate::load::Annex;
use crate::query::filter::{LaneFilter, SyntaxError};
use crate::query::findings::Waits;
use crate::query::hiding::Hiding;
use crate::query::messages::Senders;
use crate::query::tree::{Column, Outline, Shape, Sheet, TreeView};
use crate::query::{self, Item, ItemId, ItemRef, Items, Level};
use crate::render::raster::MAX_SIDE;
use crate::render::{ColourRule, Inks, RuleSet, Style};
use crate::trace::{
    Cancelled, Change, ContextId, ContextKind, Counter, LaneId, LaneTime, Progress, Quantity, Recording, Scope,
    SiteEvents, SiteId, Totals, Trace, Watch,
};

const PROBED_SHARES: usize = 8;

pub type Outcome = Result<Answer, Stop>;
pub type Prepared = (Arc<Session>, Option<Arc<Waits>>);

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

impl From<SyntaxError> for Stop {
    fn from(error: SyntaxError) -> Stop {
        Stop::Failed(error.to_string())
    }
}

pub fn check_sides(sides: [usize; 2]) -> Result<(), Stop> {
    let fits = sides.iter().all(|side| (1..=MAX_SIDE).contains(side));
    if fits { Ok(()) } else { Err(Stop::Failed(format!("a picture has from 1 to {MAX_SIDE} pixels on each side"))) }
}

/// Where a trace comes from.
pub struct Origin {
    pub source: Source,
    pub watch: Watch,
    pub annex: Option<Annex>,
    /// `None` while it loads.
    pub analysis: Option<Analysis>,
}

/// What stays the same whatever frames are hidden.
struct Recorded {
    trace: Trace,
    source: Source,
    watch: Watch,
    preparing: Mutex<()>,
    album: Album,
    selections: Memo<LaneFilter, Selection, 10>,
    senders: Memo<(), Arc<Senders>, 1>,
}

/// Only a profile's has a view.
type SheetKey = (Region, Vec<Column>, Option<TreeView>);

/// The memos are small, since each value may be as large as the context tree.
pub struct Session {
    /// Without the hidden frames.
    pub(super) trace: Trace,
    pub revision: Revision,
    recorded: Arc<Recorded>,
    /// Not in `recorded`, since it holds a session that has that.
    analysis: Option<Analysis>,
    hiding: Memo<Vec<String>, Arc<Session>, 1>,
    items: Memo<Level, Arc<Items>, 3>,
    inks: Memo<Style, Arc<Inks>, 3>,
    totals: Memo<Region, Arc<Totals>, 3>,
    pub(super) sheets: Memo<SheetKey, Arc<Sheet>, 1>,
    pub(super) outlines: Memo<(SheetKey, Shape, usize), Arc<Outline>, 1>,
    estimated_times: OnceLock<Vec<(ContextId, u64)>>,
}

impl Session {
    pub fn new(trace: Trace, Origin { source, watch, annex, analysis }: Origin, revision: Revision) -> Session {
        let (album, (preparing, selections, senders)) = (Album::new(annex), Default::default());
        let recorded = Recorded { trace: trace.clone(), source, watch, preparing, album, selections, senders };
        Session { analysis, ..Session::showing(trace, Arc::new(recorded), revision) }
    }

    fn showing(trace: Trace, recorded: Arc<Recorded>, revision: Revision) -> Session {
        let (hiding, items, inks, totals, sheets, outlines, estimated_times) = Default::default();
        Session {
            trace,
            revision,
            recorded,
            analysis: None,
            hiding,
            items,
            inks,
            totals,
            sheets,
            outlines,
            estimated_times,
        }
    }

    /// The session that answers for regions with these `hidden` frames.
    pub fn hiding(self: Arc<Self>, hidden: &[String]) -> Arc<Session> {
        if hidden.is_empty() {
            return self;
        }
        self.hiding.get(&hidden.to_vec(), || {
            let hiding = Hiding::new(&self.trace.functions, hidden);
            let trace = self.trace.hiding(|function| hiding.hides(function));
            Arc::new(self.showing_instead(trace))
        })
    }

    pub(super) fn showing_instead(&self, trace: Trace) -> Session {
        Session::showing(trace, self.recorded.clone(), self.revision)
    }

    pub(super) fn analysis(&self) -> Result<&Analysis, Stop> {
        self.analysis.as_ref().ok_or_else(|| Stop::Failed("the trace has not been loaded to its end".to_owned()))
    }

    /// The session that answers `request`, and the run's waits if it needs them. Works out what all topics share, once
    /// for those that ask at the same time. Not for a thread of a pool, which could be given the work that it waits for.
    pub fn prepare(self: Arc<Self>, request: &Request) -> Result<Prepared, Stop> {
        let waits = request.needs_waits().then(|| self.waits()).transpose()?;
        let painted = (request.shows_waits() && self.analysis.is_some()).then(|| self.painted()).transpose()?;
        let _turn = request.style().map(|_| self.recorded.preparing.lock());
        let session =
            painted.unwrap_or_else(|| self.clone().hiding(request.region().map_or(&[], |region| &region.hidden)));
        request.style().map(|style| session.inks(style));
        Ok((session, waits))
    }

    pub(super) fn recorded(&self) -> &Trace {
        &self.recorded.trace
    }

    pub(super) fn album(&self) -> &Album {
        &self.recorded.album
    }

    pub(super) fn is_spoiled(&self) -> bool {
        matches!(self.recorded.watch.change(), Some(Change::Spoiled(_)))
    }

    pub fn change(&self) -> Option<Change> {
        self.recorded.watch.change()
    }

    pub fn source(&self) -> &Source {
        &self.recorded.source
    }

    pub(super) fn senders(&self, progress: &Progress) -> Result<Arc<Senders>, Cancelled> {
        self.recorded.senders.try_get(&(), || Senders::new(&self.trace, progress).map(Arc::new))
    }

    pub fn overview(&self) -> Overview {
        let trace = &self.trace;
        let frames = trace.contexts.inherit(0u32, |outer, _, context| outer + u32::from(context.is_frame()));
        let count =
            |of_site: fn(&SiteEvents) -> usize| trace.events.sites.values().map(|site| of_site(site) as u64).sum();
        let mut counters: Vec<Counter> = trace.events.counters().map(|(_, counter)| counter.clone()).collect();
        counters.sort_unstable();
        let (profile, mut groups) = (trace.metrics.profile.as_ref(), BTreeMap::new());
        for (_, group) in trace.functions.memberships().filter(|(id, _)| id.is_real()) {
            *groups.entry(group).or_default() += 1;
        }
        Overview {
            profile: profile.map(|profile| profile.paths),
            has_time: profile.is_none_or(|profile| profile.time.is_some()),
            has_calls: profile.map_or(trace.recording == Recording::Calls, |profile| profile.has_calls),
            groups: groups.into_iter().map(|(name, count)| (name.clone(), count)).collect(),
            differing: trace.differing.len(),
            revision: self.revision,
            format: trace.format.to_owned(),
            time_unit: trace.time_unit,
            events: (trace.recording == Recording::Calls).then(|| EventCounts {
                messages: count(|site| site.messages.len()),
                are_flows: Format::named(trace.format).is_some_and(|format| format.has_flows),
                collectives: Format::named(trace.format)
                    .filter(|format| !format.lacks_collectives)
                    .map(|_| count(|site| site.collectives.len())),
                counter_samples: count(|site| site.samples.len()),
                instants: count(|site| site.instants.len()),
            }),
            span: trace.span,
            segments: trace.lanes.iter().map(|(_, lane)| lane.segments).sum(),
            counters,
            metrics: trace.metrics.list.clone(),
            has_sources: trace.functions.iter().any(|(_, function)| function.source.is_some()),
            has_lines: trace.contexts.top_down().any(|(_, context)| context.spot.is_some()),
            has_arguments: count(|site| site.annotations.len()) > 0,
            has_colours: trace.functions.iter().any(|(_, function)| function.colour.is_some()),
            max_depth: frames.iter().map(|(_, frames)| frames.saturating_sub(1)).max().unwrap_or(0),
            metadata: trace.metadata.clone(),
            warnings: trace.warnings.clone(),
        }
    }

    pub fn select(
        &self,
        filter: &LaneFilter,
        progress: &Progress,
    ) -> Result<Result<Selection, SyntaxError>, Cancelled> {
        let select = || {
            let all = &self.trace.lanes;
            let table = match filter.layer.resolve(all) {
                Ok(layer) if layer != Some(all.default_layer) => Arc::new(all.showing(layer)),
                _ => all.clone(),
            };
            let mut lanes = filter.select(&table).map_err(Ok)?;
            if let Some(order) = &filter.order {
                lanes = order.apply(self.recorded(), &lanes, progress).map_err(Err)?;
            }
            let complaint = lanes.is_empty().then(|| filter.explain_nothing_left(&table));
            Ok(Selection { table, lanes: lanes.into(), complaint })
        };
        self.recorded.selections.try_get(filter, select).map(Ok).or_else(|stop: Result<_, Cancelled>| stop.map(Err))
    }

    pub(super) fn selection(&self, filter: &LaneFilter) -> Result<Selection, Stop> {
        Ok(self.select(filter, &Progress::default())??)
    }

    /// What numbers for `region` count. A part of a profile's bars is no part of its run.
    pub(super) fn counted(&self, region: &Region) -> Region {
        Region { time: if self.trace.lanes.has_bars { self.trace.span } else { region.time }, ..region.clone() }
    }

    pub(super) fn need_timeline(&self) -> Result<(), Stop> {
        match self.trace.lanes.has_bars {
            true => Err(Stop::Failed("this is a profile: it has totals for each thread, and no timeline".to_owned())),
            false => Ok(()),
        }
    }

    pub(super) fn in_scope<T>(&self, region: &Region, work: impl FnOnce(Scope) -> Result<T, Stop>) -> Result<T, Stop> {
        work(Scope { time: region.time, lanes: region.lanes(&self.selection(&region.filter)?.lanes) })
    }

    /// Those of the region's lanes, in their order. Then those that the filter admits but that have no lane to show,
    /// unless the region leaves out rows and has none of their rank.
    pub(super) fn sites(&self, region: &Region) -> Result<Vec<SiteId>, Stop> {
        let Selection { table, lanes: shown, .. } = self.selection(&region.filter)?;
        let (lanes, mut is_taken) = (region.lanes(&shown), vec![false; table.sites().count()]);
        let mut take = |site: &SiteId| !std::mem::replace(&mut is_taken[site.index()], true);
        let mut sites: Vec<SiteId> = lanes.iter().map(|&lane| table[lane].site).filter(&mut take).collect();
        for &lane in shown.iter() {
            take(&table[lane].site);
        }
        let mut others: Vec<SiteId> = region.filter.select_sites(&table)?.into_iter().filter(take).collect();
        if lanes.len() < shown.len() && !others.is_empty() {
            let ranks: FxHashSet<u32> = lanes.iter().filter_map(|&lane| table[lane].place.rank).collect();
            others.retain(|&site| {
                table.place(site).and_then(|place| place.rank).is_some_and(|rank| ranks.contains(&rank))
            });
        }
        others.sort_by_key(|&site| table.place(site));
        sites.extend(others);
        Ok(sites)
    }

    pub(super) fn inks(&self, style: &Style) -> Arc<Inks> {
        self.inks.get(style, || {
            let items = |level| self.items.get(&level, || Arc::new(Items::new(&self.trace, level)));
            let times = self.estimated_times.get_or_init(|| query::estimate_times(&self.trace));
            Arc::new(Inks::new(&self.trace, style, items(style.level), &items(Level::Auto), times))
        })
    }

    pub(super) fn totals(&self, region: &Region, scope: Scope, progress: &Progress) -> Result<Arc<Totals>, Cancelled> {
        self.totals.try_get(region, || self.trace.totals(scope, progress))
    }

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
