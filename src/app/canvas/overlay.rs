//! Messages and instants: arrows and marks while they are few enough to read, and strips that show their density.

use egui::{Pos2, Rangef, Rect, Sense, Ui};

use super::{Geometry, tooltip};
use crate::app::action::{Action, Actions, Edit, Navigation};
use crate::app::document::{Crosshair, Sight};
use crate::app::widgets::{Screen, area, named_area, wrapped_name};
use crate::engine::{EventCounts, Overlay, Region, Request, Topic};
use crate::query::InstantMark;
use crate::query::messages::{Arrow, End};
use crate::render::events;
use crate::render::{Align, Area, Rgb, Surface, count_of};
use crate::trace::{Nanos, TimeRange};

const STRIP_HEIGHT: f32 = 17.0;
const POINTS_PER_BAR: f32 = 3.0;
/// The pointer is on an arrow or a mark within this many points.
const REACH: f32 = 5.0;
const POINTED_INK: Rgb = Rgb([0xff, 0xe6, 0x80]);

#[derive(Default)]
pub struct EventLayer {
    answered: Option<(Region, Overlay)>,
}

#[derive(Clone)]
pub enum Pointed {
    /// With the ends of the part that is in view.
    Arrow(Arrow, [Pos2; 2]),
    Instants(Vec<InstantMark>),
}

impl EventLayer {
    pub fn receive(&mut self, region: &Region, overlay: Overlay) {
        self.answered = Some((region.clone(), overlay));
    }

    fn shown(&self, sight: &Sight) -> Option<&(Region, Overlay)> {
        self.answered.as_ref().filter(|(region, _)| sight.document.shows_events && region.filter == sight.region.filter)
    }

    /// Takes their room from the bottom of `whole`, and gives the rest.
    pub fn strips_ui(&self, ui: &Ui, mut whole: Rect, axis: Rangef, sight: &Sight, actions: &mut Actions) -> Rect {
        let counts = sight.document.overview.events.filter(|_| sight.document.shows_events);
        let (has_messages, has_instants) =
            counts.map_or((false, false), |counts| (counts.messages > 0, counts.instants > 0));
        if (has_messages || has_instants) && sight.is_settled {
            let (region, columns) = (sight.region.clone(), (axis.span() / POINTS_PER_BAR).max(1.0) as usize);
            actions.push(Action::ask(Topic::Overlay, Request::Overlay { region, columns }));
        }
        let shown = self.shown(sight);
        let strips = [
            (
                has_instants,
                "event",
                shown.map(|(_, all)| (all.instants.count, &all.instants.density, all.instants.each.is_some())),
            ),
            (
                has_messages,
                counts.map_or("", EventCounts::arrow_noun),
                shown.map(|(_, all)| (all.messages.count, &all.messages.density, all.messages.each.is_some())),
            ),
        ];
        for (_, noun, found) in strips.into_iter().filter(|(is_there, ..)| *is_there) {
            let strip;
            (whole, strip) = whole.split_top_bottom_at_y(whole.bottom() - STRIP_HEIGHT);
            let rect = Rect::from_x_y_ranges(axis, strip.top() + 3.0..=strip.bottom());
            let label = [axis.min - 5.0, rect.center().y];
            Screen::new(ui.painter_at(strip)).text(
                label,
                Align::Right,
                &format!("{noun}s"),
                10.5,
                sight.colours.faint_text,
            );
            let mut screen = Screen::new(ui.painter_at(rect));
            screen.fill(area(rect.with_min_y(rect.bottom() - 1.0)), sight.colours.line);
            let Some(((region, _), (count, density, is_each_drawn))) = shown.zip(found) else { continue };
            let Rangef { min: left, max: right } = Geometry::timeline(ui, rect, sight).0.placed(region.time);
            events::draw_density(&mut screen, density, Area { left, right, ..area(rect) }, sight.colours.faint_text);
            let all = format!("{} in view", count_of(count as usize, noun));
            let response = named_area(ui, rect, &all, Sense::hover());
            if let Some(pointer) = response.hover_pos() {
                let here = density
                    .get(((pointer.x - left) / (right - left) * density.len() as f32) as usize)
                    .copied()
                    .unwrap_or(0);
                tooltip(&response, |ui| {
                    ui.label(format!(
                        "{} in these {}",
                        count_of(here as usize, noun),
                        Nanos(region.time.duration().0 / density.len() as u64)
                    ));
                    ui.weak(if is_each_drawn { all } else { all + ": zoom in to see each" });
                });
            }
        }
        whole
    }

    /// Gives what is at the `pointer`.
    pub fn paint(&self, ui: &Ui, sight: &Sight, geometry: &Geometry, pointer: Option<Pos2>) -> Option<Pointed> {
        let (_, overlay) = self.shown(sight)?;
        let (arrows, instants) = (
            overlay.messages.each.as_deref().unwrap_or_default(),
            overlay.instants.each.as_deref().unwrap_or_default(),
        );
        let placing = geometry.placing(sight);
        let mut screen = Screen::new(ui.painter_at(geometry.rect));
        events::draw_arrows(&mut screen, arrows, &placing);
        events::draw_instants(&mut screen, instants, &placing);

        let pointer = pointer?;
        let near: Vec<InstantMark> =
            instants.iter().filter(|mark| pointer.distance(placing.point(mark).into()) <= REACH).cloned().collect();
        if !near.is_empty() {
            return Some(Pointed::Instants(near));
        }
        let distance = |[from, to]: [Pos2; 2]| {
            let along = ((pointer - from).dot(to - from) / (to - from).length_sq().max(1e-6)).clamp(0.0, 1.0);
            pointer.distance(from.lerp(to, along))
        };
        let shafts = arrows.iter().filter_map(|arrow| Some((arrow, placing.shaft(arrow)?)));
        let shafts = shafts.map(|(arrow, shaft)| (distance(shaft.ends.map(Pos2::from)), arrow, shaft));
        let (_, arrow, shaft) =
            shafts.filter(|(distance, ..)| *distance <= REACH).min_by(|a, b| a.0.total_cmp(&b.0))?;
        shaft.draw(&mut screen, 2.5, POINTED_INK);
        Some(Pointed::Arrow(*arrow, shaft.ends.map(Pos2::from)))
    }
}

impl Pointed {
    pub fn describe(&self, ui: &mut Ui, sight: &Sight) {
        const LISTED: usize = 4;
        match self {
            Pointed::Arrow(Arrow { from, to, bytes, tag }, _) => {
                let [sender, receiver] = [from, to].map(|end| sight.shown.table.site_label(end.site));
                let is_flow = sight.document.overview.events.is_some_and(|events| events.are_flows);
                ui.strong(format!("{} from {sender} to {receiver}", if is_flow { "Flow" } else { "Message" }));
                let flight = match to.time >= from.time {
                    true if is_flow => format!("ends after {}", to.time - from.time),
                    false if is_flow => format!("ends {} before it begins, by their clocks", from.time - to.time),
                    true => format!("under way for {}", to.time - from.time),
                    false => format!("received {} before it was sent, by their clocks", from.time - to.time),
                };
                let facts = [
                    bytes.map(|bytes| count_of(bytes as usize, "byte")),
                    tag.map(|tag| format!("tag {tag}")),
                    Some(flight),
                ];
                ui.label(facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
                ui.weak(if from.row.and(to.row).is_some() {
                    "Double-click to go to its other end"
                } else {
                    "The filter leaves out its other end"
                });
            }
            Pointed::Instants(marks) => {
                for mark in marks.iter().take(LISTED) {
                    wrapped_name(ui, &mark.name);
                    ui.weak(format!("event at {}", sight.since_start(mark.time).exactly()));
                }
                if marks.len() > LISTED {
                    ui.weak(format!("and {} more", marks.len() - LISTED));
                }
            }
        }
        ui.add_space(6.0);
    }

    /// Goes to the end that the `pointer` is not at.
    pub fn far_end(&self, pointer: Pos2, sight: &Sight) -> Actions {
        let Pointed::Arrow(arrow, [from, to]) = self else { return Vec::new() };
        let is_in_view = |end: End| {
            sight.region.time.contains(end.time) && end.row.is_some_and(|row| sight.region.rows.contains(&row))
        };
        let is_at_sender = if is_in_view(arrow.from) == is_in_view(arrow.to) {
            pointer.distance(*from) < pointer.distance(*to)
        } else {
            is_in_view(arrow.from)
        };
        go_to(if is_at_sender { arrow.to } else { arrow.from }, sight)
    }

    pub fn menu_ui(&self, ui: &mut Ui, sight: &Sight, actions: &mut Actions) {
        let Pointed::Arrow(arrow, _) = self else { return };
        for (end, name) in [(arrow.from, "Go to the sender"), (arrow.to, "Go to the receiver")] {
            let item = ui
                .add_enabled(end.row.is_some(), egui::Button::new(name))
                .on_hover_text("Put the crosshair at that end");
            if item.on_disabled_hover_text("The filter leaves out that end").clicked() {
                actions.extend(go_to(end, sight));
            }
        }
        ui.separator();
    }
}

fn go_to(End { time, row, .. }: End, sight: &Sight) -> Actions {
    let Some((row, &lane)) = row.and_then(|row| Some((row, sight.shown.lanes.get(row)?))) else { return Vec::new() };
    let crosshair = Crosshair::within(sight.region.time, lane, time);
    vec![
        Edit::Crosshair(crosshair).into(),
        Navigation::Reach { time: Some(TimeRange::new(time, time)), rows: Some(row..row + 1) }.into(),
    ]
}
