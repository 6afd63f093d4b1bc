//! The function table, the call trees, and the charts for one of their functions.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::outcome::{Outcome, Stop};
use super::session::Session;
use super::{Answer, Region};
use crate::query::chart::{Chart, Layout, Party, Scale};
use crate::query::tree::{Column, Needs, Outline, OutlineError, Row, RowId, Shape, Sheet};
use crate::query::{self, Calls, Extent, Item, Measured, MetricScope, Search, Seek};
use crate::render::{Highlight, Rgb, Style};
use crate::trace::{GroupKind, Profile, Progress, Quantity, Scope};

/// A table is sorted beyond these only once the user scrolls there.
const FIRST_ROWS: usize = 2000;

/// If a column has a measured metric, all columns cover the whole run: a table has one scope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableRequest {
    pub region: Region,
    /// `None` if the rows need no colours.
    pub style: Option<Style>,
    pub columns: Vec<Column>,
    pub shape: Shape,
    /// Which of the rows are wanted.
    pub rows: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The position of the first of `rows` among all `count`.
    pub first: usize,
    pub rows: Vec<TableRow>,
    pub count: usize,
    /// What the columns of time hold.
    pub quantity: Quantity,
    pub hot_path: Vec<RowId>,
    /// With its position.
    pub hot_end: Option<(RowId, usize)>,
    /// `None` if no column has a metric.
    pub metric_scope: Option<MetricScope>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableRow {
    pub row: Row,
    /// The rest is for functions.
    pub group: Option<Arc<str>>,
    pub colour: Option<Rgb>,
    pub is_highlighted: bool,
    /// Some threads idle in it.
    pub is_idling: bool,
}

impl AsRef<Row> for TableRow {
    fn as_ref(&self) -> &Row {
        &self.row
    }
}

/// One function's cost on each rank or thread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DistributionRequest {
    pub region: Region,
    pub function: Arc<str>,
    /// `None` is time.
    pub metric: Option<Arc<str>>,
    pub with_callees: bool,
    pub by_rank: bool,
    pub layout: Layout,
}

/// The first of the `wanted` rows, moved up if they lie beyond the last of `count`.
pub(super) fn page(wanted: &Range<usize>, count: usize) -> Range<usize> {
    let first = wanted.start.min(count.saturating_sub(wanted.len()));
    first..count.min(first.saturating_add(wanted.len()))
}

impl From<OutlineError> for Stop {
    fn from(error: OutlineError) -> Stop {
        if let OutlineError::Cancelled(_) = error { Stop::Cancelled } else { Stop::Failed(error.to_string()) }
    }
}

impl Session {
    pub fn table(&self, request: &TableRequest, progress: &Progress) -> Outcome {
        let (trace, columns) = (&self.trace, &request.columns);
        let needs = Needs::of(trace, columns).map_err(Stop::Failed)?;
        let profile = trace.metrics.profile.as_ref();
        let has_metrics = !needs.metrics.is_empty() || profile.is_some();
        let region =
            Region { time: if has_metrics { trace.span } else { request.region.time }, ..request.region.clone() };
        let key = (region.clone(), columns.clone(), profile.map(|_| request.shape.view));
        let sheet = self.sheets.try_get(&key, || {
            self.in_scope(&region, |scope| {
                let sites = if has_metrics { self.sites(&region)? } else { Vec::new() };
                let measured = Measured::new(self.recorded(), &sites);
                if let Some(profile) = profile {
                    let view = request.shape.view;
                    return Ok(Arc::new(Sheet::of_profile(
                        (trace, profile),
                        view,
                        &measured,
                        columns,
                        needs,
                        progress,
                    )?));
                }
                let lanes = has_metrics.then(|| measured.lanes_like(scope.lanes));
                let scope = Scope { lanes: lanes.as_deref().unwrap_or(scope.lanes), ..scope };
                let totals =
                    if has_metrics { trace.totals(scope, progress) } else { self.totals(&region, scope, progress) }?;
                Ok(Arc::new(Sheet::new(trace, scope, &totals, &measured, columns, needs, progress)?))
            })
        })?;
        let wanted = if request.rows.end <= FIRST_ROWS { FIRST_ROWS } else { usize::MAX };
        let outline = || Outline::new(trace, sheet.clone(), &request.shape, wanted, progress).map(Arc::new);
        let outline = self.outlines.try_get(&(key, request.shape.clone(), wanted), outline)?;

        let (inks, highlight) =
            request.style.as_ref().map(|style| (self.inks(style), style.highlight.as_ref())).unzip();
        let matcher = if let Some(Some(Highlight::Search(search))) = highlight { search.compile().ok() } else { None };
        let idle = inks.iter().flat_map(|inks| inks.items.iter().take_while(|(_, item)| item.kind == GroupKind::Idle));
        let idling: Vec<&Arc<str>> = idle.map(|(_, item)| item.name).collect();
        let dress = |row: Row| {
            let item = row.function.map(|function| Item::of_function(trace, function));
            let is_lit = |item: &Item| match highlight.flatten() {
                Some(Highlight::Item(label)) => *item.name == **label,
                _ => matcher.as_ref().is_some_and(|matcher| matcher.matches(&item.name)),
            };
            let colour = item.as_ref().zip(inks.as_ref()).and_then(|(item, inks)| inks.palette.colour(item));
            TableRow {
                is_idling: idling.contains(&&row.name),
                row,
                colour,
                is_highlighted: item.as_ref().is_some_and(is_lit),
                group: item.map(|item| item.group),
            }
        };
        let rows = page(&request.rows, outline.count());
        Ok(Answer::Table(Table {
            first: rows.start,
            rows: outline.rows(trace, columns, rows).into_iter().map(dress).collect(),
            count: outline.count(),
            quantity: sheet.quantity,
            hot_path: outline.hot_path.clone(),
            hot_end: outline.hot_end.and_then(|row| Some((row, outline.position_of(row)?))),
            metric_scope: sheet.metric_scope,
        }))
    }

    pub fn distribution(&self, request: &DistributionRequest, progress: &Progress) -> Outcome {
        let (trace, table) = (&self.trace, &self.trace.lanes);
        let extent = Extent::new(trace, &query::functions_named(trace, &request.function), request.with_callees);
        let clock = trace.metrics.profile.as_ref().and_then(|profile| profile.time.as_ref());
        let (values, scale) =
            match trace.metrics.list.iter().find(|metric| Some(&metric.name) == request.metric.as_ref().or(clock)) {
                Some(metric) => {
                    let measured = Measured::new(self.recorded(), &self.sites(&request.region)?);
                    let mut values = measured.by_site(metric, (&extent, request.with_callees), progress)?;
                    let is_time = table.has_bars && Profile::is_time(&metric.name);
                    values.iter_mut().filter(|_| is_time).for_each(|(_, value)| *value *= Profile::NANOS_PER_UNIT);
                    (values, if is_time { Scale::Nanos } else { Scale::Number })
                }
                None => self.in_scope(&request.region, |scope| {
                    let times = query::time_by_lane(trace, scope, &extent, progress)?;
                    Ok((
                        scope.lanes.iter().zip(times).map(|(&lane, time)| (table[lane].site, time.0 as f64)).collect(),
                        match table.quantity_of(scope.lanes) {
                            Quantity::Time | Quantity::BlockedTime => Scale::Nanos,
                            Quantity::Bytes => Scale::Bytes,
                            Quantity::Events | Quantity::Scaled { .. } => Scale::Number,
                        },
                    ))
                })?,
            };
        let values = values.into_iter().map(|(site, value)| (Party::of(site, table, request.by_rank), value));
        Ok(Answer::Chart(Chart::of_parties(values.collect(), request.layout, scale, table)))
    }

    pub fn durations(&self, region: &Region, function: &str, progress: &Progress) -> Outcome {
        let calls = Calls::new(&self.trace, &query::functions_named(&self.trace, function), progress);
        self.in_scope(region, |scope| Ok(Answer::Chart(calls.durations(scope)?)))
    }

    pub fn seek(&self, region: &Region, search: &Search, seek: Seek, progress: &Progress) -> Outcome {
        let matcher = search.compile().map_err(|error| Stop::Failed(error.to_string()))?;
        let chosen: Vec<bool> =
            self.trace.functions.iter().map(|(_, function)| matcher.matches(&function.name)).collect();
        let find = |scope: Scope| Calls::new(&self.trace, &chosen, progress).seek(scope, seek);
        self.in_scope(region, |scope| Ok(Answer::Found(if chosen.contains(&true) { find(scope)? } else { None })))
    }
}
