//! What is in view, worked out once a frame for all panes.

use std::ops::Range;

use egui::Rangef;

use super::{Crosshair, Document, ViewColours};
use crate::engine::{Region, Selection, describe_scope};
use crate::query::filter::LaneFilter;
use crate::query::tree::{Measure, Value};
use crate::render::{ColourRule, Colours, Spacing, Style, value_text};
use crate::settings::Settings;
use crate::trace::{LaneId, Nanos, Quantity, Time};

/// It has at least one lane in view, unless the trace has none.
#[derive(Clone)]
pub struct Sight<'a> {
    pub document: &'a Document,
    pub settings: &'a Settings,
    pub all: &'a Selection,
    pub shown: Selection,
    pub region: Region,
    /// Of the view's width, from 0 to 1: what the region covers. That is less than all only beside another run.
    pub part: [f32; 2],
    pub style: Style,
    pub spacing: Spacing,
    pub colours: Colours,
    /// False for the moment between a change of filter and the engine's word on which lanes that leaves.
    pub is_settled: bool,
}

impl Document {
    pub fn sight<'a>(&'a self, settings: &'a Settings) -> Option<Sight<'a>> {
        let (shown, overview) = (self.shown.as_ref()?, &self.overview);
        let has_events = overview.events.is_some_and(|events| events.messages + events.counter_samples > 0);
        let is_laneless = !self.is_loading && !self.has_lanes() && (has_events || !overview.metrics.is_empty());
        if !is_laneless && (shown.selection.lanes.is_empty() || !self.has_lanes()) {
            return None;
        }
        let view = self.view();
        Some(Sight {
            document: self,
            settings,
            all: self.all.as_ref()?,
            shown: shown.selection.clone(),
            region: Region {
                time: self.time_in(view.time),
                filter: shown.filter.clone(),
                rows: self.lanes_in_view(),
                hidden: view.hidden.clone(),
            },
            part: self.part_in_view(),
            style: Style {
                level: view.level,
                mode: self.mode,
                scheme: self.view_colours.as_ref().and_then(|colours| colours.scheme).unwrap_or(settings.scheme),
                ignores_trace_colours: self.ignores_trace_colours,
                rules: self
                    .view_colours
                    .as_ref()
                    .map_or_else(|| settings.rules.clone(), |colours| colours.among(&settings.rules)),
                highlight: self.marks.highlight.clone(),
                shared: self.shared_colours.clone(),
            },
            spacing: Spacing::folded_if(view.is_folded),
            colours: settings.theme.colours(),
            is_settled: shown.filter == view.filter,
        })
    }
}

impl ViewColours {
    fn among(&self, own: &[ColourRule]) -> Vec<ColourRule> {
        let (old, new): (Vec<_>, Vec<_>) = own.iter().partition(|rule| self.own_rules.contains(rule));
        new.into_iter()
            .chain(&self.rules)
            .chain(old.into_iter().filter(|rule| !self.rules.contains(rule)))
            .cloned()
            .collect()
    }

    pub fn follow_settings_in_scheme(&mut self) {
        self.scheme = None;
    }
}

impl<'a> Sight<'a> {
    /// What the numbers for the shown lanes are in.
    pub fn quantity(&self) -> Quantity {
        self.shown.table.quantity_of(&self.shown.lanes)
    }

    /// From where the region lies on the screen, to where the whole view does.
    pub fn whole_axis(&self, own: Rangef) -> Rangef {
        let width = own.span() / (self.part[1] - self.part[0]);
        Rangef::new(own.min - self.part[0] * width, own.max + (1.0 - self.part[1]) * width)
    }

    /// What a stretch of the axis stands for.
    pub fn length_text(&self, length: Nanos) -> String {
        match self.quantity() {
            scaled @ Quantity::Scaled { .. } => value_text(Value::of(scaled, length.into())),
            _ => length.to_string(),
        }
    }

    /// Those of the tables: time, or the metric of a profile's bars, or in a run without a trace its first metrics.
    pub fn measures(&self) -> Vec<Measure> {
        let (document, table) = (self.document, &self.shown.table);
        let metrics = document.overview.metrics.iter().map(|metric| Measure::Metric(metric.name.clone()));
        let layer = self.shown.lanes.first().filter(|_| table.has_bars && !self.quantity().is_nanos());
        let of_bars =
            layer.and_then(|&lane| metrics.clone().find(|own| own.name() == table.layer_name(table[lane].layer)));
        document.columns.chosen.clone().unwrap_or_else(|| match document.has_lanes() {
            true => vec![of_bars.unwrap_or_else(|| document.overview.usual_measure())],
            false => metrics.take(2).collect(),
        })
    }

    pub fn lanes(&self) -> &[LaneId] {
        self.region.lanes(&self.shown.lanes)
    }

    /// The same time on just these sorted lanes, whether the filter shows them or not.
    pub fn of_lanes(&self, lanes: &[LaneId]) -> Sight<'a> {
        Sight {
            shown: Selection { lanes: lanes.into(), ..self.shown.clone() },
            region: Region { filter: LaneFilter::of_lanes(lanes), rows: 0..lanes.len(), ..self.region.clone() },
            spacing: Spacing::Gaps,
            ..self.clone()
        }
    }

    /// A saved view may name lanes that this trace does not have.
    pub fn has_lane(&self, lane: LaneId) -> bool {
        lane.index() < self.shown.table.count()
    }

    pub fn crosshair(&self) -> Option<Crosshair> {
        self.document.marks.crosshair.filter(|crosshair| self.has_lane(crosshair.lane))
    }

    /// The crosshair's, or else the first in view.
    pub fn chosen_lane(&self) -> Option<LaneId> {
        self.crosshair().map(|crosshair| crosshair.lane).or(self.lanes().first().copied())
    }

    /// Counted from the first in view.
    pub fn row_of(&self, lane: LaneId) -> Option<usize> {
        self.lanes().iter().position(|&own| own == lane)
    }

    /// From rows that count from the first in view, to rows among all that the filter shows.
    pub fn among_shown(&self, rows: Range<usize>) -> Range<usize> {
        self.region.rows.start + rows.start..self.region.rows.start + rows.end
    }

    pub fn since_start(&self, time: Time) -> Nanos {
        time - self.document.overview.span.start
    }

    /// What tables count: the lanes in view, during the measured range if there is one.
    pub fn scope(&self) -> Region {
        let time = match self.shown.table.has_bars {
            true => self.document.overview.span,
            false => self.document.marks.measured.unwrap_or(self.region.time),
        };
        Region { time, ..self.region.clone() }
    }

    pub fn describe(&self, region: &Region) -> String {
        let (start, lanes) = (self.document.overview.span.start, region.lanes(&self.shown.lanes));
        describe_scope(region.time, start, &self.shown.table, lanes)
    }

    pub fn describe_scope(&self) -> String {
        let measured =
            if self.document.marks.measured.is_some() && !self.shown.table.has_bars { "measured range: " } else { "" };
        format!("{measured}{}", self.describe(&self.scope()))
    }
}
