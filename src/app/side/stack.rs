//! The call path at the crosshair. A click on a frame shows that depth on the canvas.

use egui::{ScrollArea, Ui, pos2};

use super::arguments::ArgumentsPane;
use crate::app::action::{Action, Actions, Edit, Navigation};
use crate::app::document::{Crosshair, Place, Sight};
use crate::app::function_menu;
use crate::app::widgets::{ROW_HEIGHT, SWATCH, Screen, list_row, offer_name, paint_swatch, pane_title};
use crate::engine::{LaneStack, Region, Request, StackFrame, Topic};
use crate::query::Level;
use crate::render::{Align, Surface};
use crate::trace::{Nanos, Time, TimeRange};

const REACH_PIXELS: u64 = 5;

#[derive(Default)]
pub struct StackPane {
    answered: Option<(Time, LaneStack)>,
    is_fresh: bool,
    pub arguments: ArgumentsPane,
}

fn place_of(frame: &StackFrame) -> Place {
    Place { name: frame.name.clone(), source: frame.source.clone() }
}

impl StackPane {
    /// If the crosshair has moved, gives the frame that is shown there, or else its nearest caller with a source file.
    pub fn receive(&mut self, region: &Region, mut stacks: Vec<LaneStack>) -> Option<Place> {
        let answered = stacks.pop().map(|stack| (region.time.middle(), stack));
        let place = |answered: &Option<(Time, LaneStack)>| answered.as_ref().map(|(time, stack)| (*time, stack.lane));
        self.is_fresh = place(&answered) != place(&self.answered);
        self.answered = answered;
        let (_, stack) = self.answered.as_ref().filter(|_| self.is_fresh)?;
        let outwards = || stack.frames.iter().take(stack.shown.map_or(usize::MAX, |shown| shown + 1)).rev();
        outwards().find(|frame| frame.source.is_some()).or(outwards().next()).map(place_of)
    }

    /// The depth of the frame that the canvas shows at the crosshair.
    pub fn shown_depth(&self) -> Option<u32> {
        self.answered.as_ref()?.1.shown.map(|depth| depth as u32)
    }

    pub fn ui(&mut self, ui: &mut Ui, crosshair: Crosshair, sight: &Sight, actions: &mut Actions) {
        ui.take_available_space();
        let table = &sight.shown.table;
        // A weighted sample has no width to click on.
        let reach = Nanos(crosshair.resolution.0.saturating_mul(REACH_PIXELS).min(crosshair.time.0));
        let time = TimeRange::new(Time(crosshair.time.0 - reach.0), crosshair.time + reach + Nanos(1));
        let region = Region { time, ..sight.of_lanes(&[crosshair.lane]).region };
        actions.push(Action::ask(Topic::Stack, Request::Stacks { region: region.clone(), style: sight.style.clone() }));

        let Some((time, stack)) = self.answered.as_ref().filter(|(_, stack)| stack.lane.index() < table.count()) else {
            return pane_title(ui, "Call stack", "reading…");
        };
        pane_title(
            ui,
            "Call stack",
            &format!("{} at {}", table.title(stack.lane), sight.since_start(*time).to_resolution(crosshair.resolution)),
        );
        if stack.frames.is_empty() {
            ui.weak("Nothing was recorded here.");
        }
        let is_current = (*time, stack.lane) == (crosshair.time, crosshair.lane);
        let shown = stack.shown.and_then(|depth| stack.frames.get(depth));
        if let Some(frame) = shown.filter(|_| is_current && sight.document.overview.has_arguments) {
            self.arguments.ui(ui, Region { time: TimeRange::new(*time, *time), ..region }, &frame.name, actions);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let mut scroll = ScrollArea::vertical().auto_shrink(false);
        if std::mem::take(&mut self.is_fresh) {
            let below_shown = stack.frames.len().min(stack.shown.unwrap_or(0) + 3) as f32 * ROW_HEIGHT;
            scroll = scroll.vertical_scroll_offset((below_shown - ui.available_height()).max(0.0));
        }
        scroll.show_rows(ui, ROW_HEIGHT, stack.frames.len(), |ui, visible| {
            let mut screen = Screen::new(ui.painter().clone());
            let number_width = screen.text_width(&stack.frames.len().to_string(), 11.0) + 6.0;
            for (depth, frame) in stack.frames.iter().enumerate().skip(visible.start).take(visible.len()) {
                let response = list_row(ui, &format!("Depth {depth}: {}", frame.name), stack.shown == Some(depth));
                let (left, y) = (response.rect.left() + number_width, response.rect.center().y);
                screen.text([left, y], Align::Right, &depth.to_string(), 11.0, sight.colours.faint_text);
                paint_swatch(ui, pos2(left + 6.0 + SWATCH / 2.0, y), frame.colour);
                screen.name(&frame.name, left + SWATCH + 13.0, response.rect.right() - 4.0, y, sight.colours.text);
                offer_name(&response, &frame.name, "Click to show this depth on the timeline", frame.source.as_ref());
                if response.clicked() {
                    actions.extend([
                        Navigation::Level(Level::Depth(depth as u32)).into(),
                        Edit::ShowSource(place_of(frame)).into(),
                    ]);
                }
                response.context_menu(|ui| function_menu::ui(ui, place_of(frame), sight, actions));
            }
        });
    }
}
