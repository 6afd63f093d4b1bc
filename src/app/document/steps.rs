//! The steps that go into the history, and the marks that come with some of them.

use egui::Context;

use super::{Crosshair, Document, View};
use crate::app::action::{Edit, Navigation, Visit};
use crate::query::chart::Party;
use crate::query::filter::LaneFilter;
use crate::query::{Call, Level};
use crate::render::Highlight;
use crate::trace::{Nanos, TimeRange};

/// Steps of the wheel or of a key that are closer together than this are undone as one.
const GESTURE_PAUSE_SECONDS: f64 = 0.6;

impl Document {
    pub fn reveal(&mut self, context: &Context, call: Call) {
        let resolution = Nanos(call.time.duration().0 / 10);
        self.edit(Edit::Crosshair(Crosshair { lane: call.lane, time: call.time.start, resolution }));
        self.marks.outlined = Some(call);
        self.navigate(context, Navigation::Reach { time: Some(call.time), rows: self.row_of(call.lane) }, None);
    }

    pub fn visit(&mut self, context: &Context, Visit { time, lane, function, example }: Visit) {
        self.wanted_lane = lane.filter(|&lane| self.row_of(lane).is_none());
        self.navigate(context, Navigation::Focus { time, lane }, None);
        let view = self.time_in(self.view().time);
        if let Some(lane) = lane {
            self.edit(Edit::Crosshair(Crosshair::within(view, lane, example.unwrap_or(view).middle())));
            self.marks.outlined = example.map(|time| Call { lane, time });
        }
        // The picture of waiting has no functions to light.
        let function = function.filter(|_| self.view().level != Level::Waits);
        self.marks.highlight = function.map(|name| Highlight::Item(name.to_string()));
    }

    /// To its lanes. In a trace without any, the tables narrow to it.
    pub fn go_to(&mut self, context: &Context, party: Party) {
        let Some(shown) = self.shown.as_ref().map(|shown| shown.selection.clone()) else { return };
        let is_its =
            |&lane: &_| Party::of(shown.table[lane].site, &shown.table, matches!(party, Party::Rank(_))) == party;
        let navigation = match (shown.lanes.iter().position(is_its).zip(shown.lanes.iter().rposition(is_its)), party) {
            (Some((first, last)), _) => {
                let time: TimeRange = self.marks.measured.unwrap_or(self.time_in(self.view().time));
                let at =
                    self.marks.crosshair.map(|at| at.time).filter(|&at| time.contains(at)).unwrap_or(time.middle());
                self.edit(Edit::Crosshair(Crosshair::within(time, shown.lanes[first], at)));
                Navigation::Reach { time: None, rows: Some(first..last + 1) }
            }
            (None, _) if self.has_lanes() => return,
            (None, Party::Rank(rank)) => Navigation::Filter(LaneFilter::showing(&format!("rank={rank}"))),
            (None, Party::Site(site)) => Navigation::Filter(LaneFilter::of_place(&shown.table, site)),
        };
        self.navigate(context, navigation, None);
    }

    pub fn navigate(&mut self, context: &Context, navigation: Navigation, shown_depth: Option<u32>) {
        let (is_gradual, view) = (navigation.is_gradual(), self.view_after(navigation, shown_depth));
        self.take_step(context, view, is_gradual);
    }

    pub fn take_step(&mut self, context: &Context, view: View, is_gradual: bool) {
        let (now, pressed) = context.input(|input| (input.time, input.pointer.press_start_time()));
        let continues =
            |last: f64| now - last < GESTURE_PAUSE_SECONDS || pressed.is_some_and(|pressed| pressed <= last);
        let fold = is_gradual && self.gesture_time.is_some_and(continues);
        if self.history.go(view, fold) {
            self.gesture_time = is_gradual.then_some(now);
        }
    }
}
