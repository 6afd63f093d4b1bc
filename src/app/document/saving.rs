//! From the document to a saved view, and back.

use super::view::{View, Window};
use super::{Columns, Crosshair, Document, Sight, ViewColours};
use crate::engine::Region;
use crate::query::Formula;
use crate::query::filter::{FilterMode, LayerChoice};
use crate::query::tree::Measure;
use crate::render::Highlight;
use crate::saved_view::{SavedCrosshair, SavedOrder, SavedView, Version};
use crate::settings::Settings;
use crate::trace::TimeWindow;

impl Sight<'_> {
    pub fn to_saved(&self) -> SavedView {
        let (document, region, style) = (self.document, self.region.clone(), self.style.clone());
        let (marks, window) = (&document.marks, |time| TimeWindow::of(time, document.overview.span.start));
        let (highlight, search) = match style.highlight {
            Some(Highlight::Item(label)) => (Some(label), None),
            Some(Highlight::Search(search)) => (None, Some(search)),
            None => (None, None),
        };
        let (view, events) = (document.view(), document.overview.events);
        SavedView {
            version: Version,
            trace: document.order.source.clone().into_path().map(|path| crate::engine::absolute(&path)),
            time_unit: document.order.time_unit,
            time: (view.time != Window::All).then(|| window(region.time)),
            lanes: region.filter.expression,
            invert_lanes: region.filter.mode == FilterMode::Hide,
            empty_lanes: region.filter.include_empty,
            layer: match region.filter.layer {
                LayerChoice::Default => None,
                LayerChoice::Named(name) => Some(name),
                LayerChoice::All => Some("all".to_owned()),
            },
            order: region.filter.order.map(|order| SavedOrder {
                function: order.function,
                time: (view.time != Window::All || order.time != region.time).then(|| window(order.time)),
                least_first: order.least_first,
            }),
            rows: (view.rows != Window::All).then_some(region.rows),
            fold: view.is_folded,
            level: style.level,
            hide: region.hidden,
            mode: style.mode,
            scheme: Some(style.scheme),
            no_trace_colours: style.ignores_trace_colours,
            colours: style.rules,
            highlight,
            search,
            messages: events.filter(|events| events.messages + events.instants > 0).map(|_| document.shows_events),
            critical_path: document.shows_path,
            crosshair: marks
                .crosshair
                .map(|mark| SavedCrosshair { lane: mark.lane, time_ns: self.since_start(mark.time) }),
            measured: marks.measured.map(window),
            pinned: marks.pinned.clone(),
            unfolded: marks.unfolded,
            columns: document.columns.chosen.clone().unwrap_or_default(),
        }
    }
}

impl Document {
    /// All but what [`Document::place_as_saved`] does.
    pub fn dress_as_saved(&mut self, saved: &SavedView, settings: &Settings) {
        let differs =
            saved.scheme.is_some_and(|scheme| scheme != settings.scheme) || !settings.rules.starts_with(&saved.colours);
        self.view_colours = differs.then(|| ViewColours {
            rules: saved.colours.clone(),
            scheme: saved.scheme,
            own_rules: settings.rules.clone(),
        });
        (self.mode, self.ignores_trace_colours) = (saved.mode, saved.no_trace_colours);
        (self.shows_events, self.shows_path) = (saved.messages.unwrap_or(true), saved.critical_path);
        self.marks = Default::default();
        self.marks.highlight = saved.style(settings).highlight;
        (self.marks.pinned, self.marks.unfolded) = (saved.pinned.clone(), saved.unfolded);
        self.marks.pinned.sort_unstable();
        self.marks.pinned.dedup();
    }

    /// What depends on the trace's start and its metrics, which are only known for sure once it is loaded.
    pub fn place_as_saved(&mut self, saved: &SavedView) -> View {
        let span = self.overview.span;
        let region = saved.region(span).unwrap_or_else(|complaint| {
            if !self.is_loading {
                self.notify(complaint);
            }
            let order = saved.order.clone().map(|order| SavedOrder { time: None, ..order });
            let whole = SavedView { time: None, order, ..saved.clone() }.region(span);
            whole.unwrap_or_else(|_| Region::new(span, saved.filter()))
        });
        let crosshair = |at: SavedCrosshair| Crosshair::within(region.time, at.lane, span.start + at.time_ns);
        self.marks.crosshair = saved.crosshair.map(crosshair).or(self.marks.crosshair);
        self.marks.measured = saved.measured.and_then(|window| window.within(span).ok()).or(self.marks.measured);
        self.wanted_rows = saved.rows.clone();
        if !self.is_loading {
            self.take_columns(&saved.columns);
        }
        View {
            time: saved.time.map_or(Window::All, |_| self.time_axis().window(self.on_time_axis(region.time))),
            rows: Window::All,
            filter: region.filter,
            level: saved.level,
            is_folded: saved.fold,
            hidden: region.hidden,
        }
    }

    /// For a view that is opened over the one that is shown. That is one step back.
    pub fn go_to_saved(&mut self, saved: &SavedView, settings: &Settings) {
        self.dress_as_saved(saved, settings);
        let view = self.place_as_saved(saved);
        self.history.go(view, false);
        if self.shown.as_ref().is_some_and(|shown| shown.filter == self.view().filter) {
            self.settle_rows();
        }
    }

    /// The user's own formulas stay.
    fn take_columns(&mut self, measures: &[Measure]) {
        let (names, mut columns) = (self.overview.metric_names(), Columns { chosen: None, ..self.columns.clone() });
        for measure in measures {
            let fault = match measure {
                Measure::Metric(name) if !names.contains(name) => Some("this trace has no such metric".to_owned()),
                Measure::Derived(derived) => {
                    columns.derived.extend((!columns.derived.contains(derived)).then(|| derived.clone()));
                    Formula::parse(&derived.formula, &names)
                        .err()
                        .map(|fault| format!("in `{}`, {fault}", derived.formula))
                }
                _ => None,
            };
            match fault {
                Some(fault) => self.notify(format!("The view's column `{}` is left out: {fault}.", measure.name())),
                None => columns.chosen.get_or_insert_default().push(measure.clone()),
            }
        }
        self.columns = columns;
    }
}
