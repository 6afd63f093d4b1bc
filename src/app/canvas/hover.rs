//! The tooltip for the pixel under the pointer.

use egui::{Grid, PopupAnchor, Pos2, Rangef, Response, Tooltip, Ui};

use super::Geometry;
use crate::app::action::{Action, Actions};
use crate::app::document::Sight;
use crate::app::widgets::{swatch, wrapped_name};
use crate::engine::{Probe, Region, Request, Topic};
use crate::render::{count_of, percent, short_name};
use crate::trace::Nanos;

/// Shows the last answer, whole: its lane and time go with its functions even if the pointer has moved on.
pub fn ui(
    canvas: &Response,
    pointer: Pos2,
    answered: Option<&(Region, Probe)>,
    sight: &Sight,
    geometry: &Geometry,
    actions: &mut Actions,
) {
    let region = Region {
        time: geometry.times_in(Rangef::point(pointer.x)),
        rows: sight.among_shown(geometry.rows_in(Rangef::point(pointer.y))),
        ..sight.region.clone()
    };
    actions.push(Action::Ask(Topic::Hover, Request::Probe { region, style: sight.style.clone() }));
    if let Some((region, probe)) = answered.filter(|(region, _)| region.filter == sight.region.filter) {
        let tooltip = Tooltip::always_open(canvas.ctx.clone(), canvas.layer_id, canvas.id, PopupAnchor::Pointer);
        tooltip.gap(14.0).show(|ui| contents(ui, region, probe, sight));
    }
}

fn contents(ui: &mut Ui, region: &Region, probe: &Probe, sight: &Sight) {
    ui.spacing_mut().interact_size.y = 0.0;
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let (table, pixel) = (&sight.shown.table, region.time.duration());
    let who = match region.lanes(&sight.shown.lanes) {
        [] => return,
        [only] => table.title(*only),
        lanes @ [first, .., last] => {
            format!("{} to {} ({})", table.title(*first), table.title(*last), count_of(lanes.len(), "lane"))
        }
    };
    ui.label(format!("{who} at {}", sight.since_start(region.time.middle()).to_resolution(pixel)));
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
    if let [only] = &probe.shares[..] {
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
            ui.weak(format!("{at_least}{duration} from {start}"));
        }
        return;
    }
    Grid::new("shares").min_col_width(0.0).min_row_height(0.0).spacing([7.0, 3.0]).show(ui, |ui| {
        for share in &probe.shares {
            swatch(ui, share.colour);
            ui.label(percent(share.share));
            ui.strong(short_name(&share.item.label()));
            ui.weak(share.time.to_string());
            ui.end_row();
        }
    });
    match probe.count - probe.shares.len() {
        0 => ui.weak(format!("in this pixel of {pixel}")),
        more => ui.weak(format!("and {more} more in this pixel of {pixel}")),
    };
}
