//! A second run, B, under the one that is open, A. It has an engine of its own, and follows A's view.

mod alignment;
mod bar;
mod update;

use egui::{Rect, Ui, UiBuilder};

pub use alignment::Alignment;

use super::action::{Action, Actions};
use super::canvas::{Canvas, Hover};
use super::document::{Document, Sight};
use super::library::Run;
use super::link::Link;
use super::widgets::{BytesRead, why_empty};
use crate::engine::{LegendOrder, LegendRequest, Region, Request, Topic};
use crate::query::Item;
use crate::query::filter::LaneFilter;
use crate::render::Style;
use crate::settings::Settings;

/// So many of each run's functions are kept apart in colour.
const BUSIEST: usize = 24;
const BAR_HEIGHT: f32 = 28.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    A,
    B,
}

pub struct Rival {
    pub run: Run,
    pub link: Link,
    /// `None` until it has something to show.
    pub document: Option<Document>,
    loading: Option<BytesRead>,
    failure: Option<String>,
    /// A's filter, as it was when B last took it over.
    followed: Option<LaneFilter>,
    alignment: alignment::Aligner,
    /// Each run's, the busiest first.
    busiest: [Vec<Item>; 2],
    pub panes: RivalPanes,
}

#[derive(Default)]
pub struct RivalPanes {
    canvas: Canvas,
    hover: Hover,
    /// What is typed into the field for a function to align at.
    function: String,
}

/// What the panes see of a comparison.
#[derive(Clone, Copy)]
pub struct Versus<'a> {
    /// `None` while there is nothing to show.
    pub sight: Option<&'a Sight<'a>>,
    pub is_exact: bool,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::A, Side::B];

    /// Has `action` act on this run.
    pub fn route(self, action: Action) -> Action {
        if self == Side::A { action } else { Action::OnRival(Box::new(action)) }
    }

    pub fn name(self) -> &'static str {
        ["A", "B"][self as usize]
    }
}

/// All of a run, whatever is in view.
fn whole_run(document: &Document) -> Region {
    Region::new(
        document.overview.span,
        LaneFilter { layer: document.view().filter.layer.clone(), ..LaneFilter::default() },
    )
}

impl Rival {
    /// `first` draws A's canvas.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        a: &Sight,
        settings: &Settings,
        actions: &mut Actions,
        first: impl FnOnce(&mut Ui, &mut Actions),
    ) {
        let b = self.document.as_ref().and_then(|document| document.sight(settings));
        let (upper, lower) = ui.available_rect_before_wrap().split_top_bottom_at_fraction(0.5);
        let child = |ui: &mut Ui, rect: Rect, name: (&str, Side)| {
            ui.new_child(UiBuilder::new().max_rect(rect).id_salt(format!("{name:?}")))
        };
        let [(bar_a, room_a), (bar_b, room_b)] =
            [upper, lower.with_min_y(lower.top() + 4.0)].map(|own| own.split_top_bottom_at_y(own.top() + BAR_HEIGHT));
        bar::first_ui(&mut child(ui, bar_a, ("bar", Side::A)), a, actions);
        let heading =
            bar::Heading { title: &self.run.title, sight: b.as_ref(), loading: self.loading, aligner: &self.alignment };
        heading.ui(&mut child(ui, bar_b, ("bar", Side::B)), a, &mut self.panes.function, actions);
        first(&mut child(ui, room_a, ("canvas", Side::A)), actions);

        let (ui, mut own) = (&mut child(ui, room_b, ("canvas", Side::B)), Actions::new());
        actions.extend(self.lane_requests());
        match (&b, &self.failure, &self.document) {
            (Some(b), ..) if b.document.has_lanes() => self.panes.canvas.ui(ui, b, &self.panes.hover, &mut own),
            (_, Some(cause), _) => bar::failure_ui(ui, cause, actions),
            (.., Some(document)) if !document.is_loading && document.all.is_some() && !document.has_lanes() => {
                why_empty(ui, document.overview.why_empty())
            }
            _ => why_empty(ui, "Opening…"),
        }
        actions.extend(own.into_iter().map(|action| Side::B.route(action)));
        for (side, document) in Side::BOTH.into_iter().zip([Some(a.document), self.document.as_ref()]) {
            let Some(document) = document.filter(|document| !document.is_loading) else { continue };
            let (region, style, order) = (whole_run(document), Style::default(), LegendOrder::default());
            let request = LegendRequest { region, style, search: String::new(), order, rows: 0..BUSIEST };
            actions.push(side.route(Action::ask(Topic::Busiest, Request::Legend(request))));
            actions.extend(
                self.alignment.request(document).map(|request| side.route(Action::ask(Topic::Alignment, request))),
            );
        }
    }

    pub fn lane_requests(&self) -> impl Iterator<Item = Action> {
        self.document.iter().flat_map(Document::lane_requests).map(|action| Side::B.route(action))
    }

    pub fn is_exact(&self, sight: &Sight) -> bool {
        !sight.document.has_lanes() || self.panes.canvas.is_exact(sight)
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.document.iter().flat_map(Document::warnings).map(|warning| format!("B: {warning}"))
    }
}
