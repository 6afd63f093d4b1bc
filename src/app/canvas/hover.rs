//! The tooltip for the pixel under the pointer.

use egui::{Grid, PopupAnchor, Response, Tooltip, Ui};

use crate::app::action::{Action, Actions};
use crate::app::document::{Place, Sight};
use crate::app::widgets::{swatch, wrapped_name};
use crate::engine::{Probe, Region, Request, Share, Topic};
use crate::query::tree::Value;
use crate::render::{count_of, percent, short_name, value_text};
use crate::trace::{Nanos, Quantity, TimeRange};

/// There is one pointer, and so one of these for all pictures.
#[derive(Default)]
pub struct Hover(Option<Probed>);

/// An answer, whole: its lane and time go with its functions even if the pointer has moved on.
pub struct Probed {
    region: Region,
    depth: Option<usize>,
    probe: Probe,
}

impl Hover {
    pub fn receive(&mut self, region: &Region, depth: Option<usize>, probe: Probe) {
        self.0 = Some(Probed { region: region.clone(), depth, probe });
    }

    /// Gives the last answer, if that was about the same picture.
    pub fn ask(&self, region: Region, depth: Option<usize>, sight: &Sight, actions: &mut Actions) -> Option<&Probed> {
        actions.push(Action::ask(Topic::Hover, Request::Probe { region, style: sight.style.clone(), depth }));
        self.0
            .as_ref()
            .filter(|last| last.region.filter == sight.region.filter && last.depth.is_some() == depth.is_some())
    }
}

/// At the pointer and at once, unless that is dragging or has opened a menu.
pub fn tooltip(over: &Response, contents: impl FnOnce(&mut Ui)) {
    if over.dragged() || egui::Popup::is_any_open(&over.ctx) {
        return;
    }
    Tooltip::always_open(over.ctx.clone(), over.layer_id, over.id, PopupAnchor::Pointer).gap(14.0).show(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.spacing_mut().item_spacing.y = 3.0;
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        contents(ui);
    });
}

impl Probed {
    /// The one with the largest share.
    pub fn function(&self) -> Option<Place> {
        self.probe
            .shares
            .iter()
            .find(|share| share.is_function)
            .map(|share| Place { name: share.item.name.clone(), source: None })
    }

    /// Of the bar, if there is just one.
    pub fn run(&self) -> Option<TimeRange> {
        self.probe.run.map(|run| run.time)
    }

    pub fn ui(&self, ui: &mut Ui, sight: &Sight) {
        contents(ui, self, sight);
    }
}

fn contents(ui: &mut Ui, Probed { region, depth, probe }: &Probed, sight: &Sight) {
    let (table, pixel) = (&sight.shown.table, region.time.duration());
    let who = match region.lanes(&sight.shown.lanes) {
        [] => return,
        [only] => table.title(*only),
        lanes @ [first, .., last] => {
            format!("{} to {} ({})", table.title(*first), table.title(*last), count_of(lanes.len(), "lane"))
        }
    };
    let depth = depth.map(|depth| format!(", depth {depth}")).unwrap_or_default();
    let at = sight.since_start(region.time.middle()).to_resolution(pixel);
    ui.label(if table.has_bars { who.clone() } else { format!("{who} at {at}{depth}") });
    if let &[lane] = region.lanes(&sight.shown.lanes) {
        if let Some(name) =
            table.site(lane).own_name().filter(|name| !who.to_lowercase().contains(&name.to_lowercase()))
        {
            ui.weak(name);
        }
        if table[lane].cut.is_some_and(|cut| cut < region.time.end) {
            ui.colored_label(
                ui.visuals().warn_fg_color,
                "This lane's data is cut off or missing here; see the warnings",
            );
        }
    }
    if let [only @ Share { share: 1.0.., quantity: Quantity::Time | Quantity::Scaled { .. }, .. }] = &probe.shares[..] {
        ui.horizontal_top(|ui| {
            ui.set_max_width(480.0);
            ui.vertical(|ui| {
                ui.add_space(2.0);
                swatch(ui, only.colour);
            });
            wrapped_name(ui, &only.item.label());
        });
        if let Some(run) = probe.run {
            let (duration, at_least) = (run.time.duration(), if run.complete { "" } else { "at least " });
            let start = sight.since_start(run.time.start).to_resolution(pixel.min(Nanos(duration.0 / 10)));
            ui.weak(match table.has_bars {
                true => format!("{} in all, without what it calls", sight.length_text(duration)),
                false => format!("{at_least}{duration} from {start}"),
            });
        }
        return;
    }
    Grid::new("shares").min_col_width(0.0).min_row_height(0.0).spacing([7.0, 3.0]).show(ui, |ui| {
        for share in &probe.shares {
            swatch(ui, share.colour);
            ui.label(percent(share.share));
            ui.strong(short_name(&share.item.label()));
            let amount = value_text(Value::of(share.quantity, share.time));
            ui.weak(if share.quantity == Quantity::Events { count_of(share.time.0 as usize, "event") } else { amount });
            ui.end_row();
        }
    });
    let pixel = sight.length_text(pixel);
    match probe.count - probe.shares.len() {
        0 if probe.count == 0 => ui.weak(format!("nothing in this pixel of {pixel}")),
        0 => ui.weak(format!("in this pixel of {pixel}")),
        more => ui.weak(format!("and {more} more in this pixel of {pixel}")),
    };
}
