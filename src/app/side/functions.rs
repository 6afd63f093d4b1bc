//! The function list, which is the legend: each function's colour and its exact time in the visible scope.

use std::ops::Range;

use egui::{Rect, Response, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::app::action::{Action, Actions, Edit};
use crate::app::document::{Place, Sight};
use crate::app::function_menu;
use crate::app::look::colour;
use crate::app::widgets::{
    HEADING_SIZE, ROW_HEIGHT, SWATCH, Screen, SortHeading, TEXT_SIZE, colour_picker, fade_unless, list_row,
    narrowing_field, offer_name, pages_around, paint_swatch, pane_title, toggled_popup,
};
use crate::engine::{Legend, LegendColumn, LegendOrder, LegendRequest, Request, Share, Topic};
use crate::query::tree::Value;
use crate::render::{Align, CANVAS, ColourRule, Highlight, Rgb, Surface, percent, value_text};
use crate::settings::Change;
use crate::trace::{Quantity, TimeUnit};

const NAME_LEFT: f32 = SWATCH + 12.0;
/// Of the right edges of the two columns of numbers, from the row's.
const TIME_INSET: f32 = 58.0;
const SHARE_INSET: f32 = 8.0;
const GROUP_STRIPES: [Rgb; 3] = [Rgb([0xe0, 0x4e, 0x4a]), Rgb([0xed, 0xb0, 0x40]), Rgb([0x48, 0xa0, 0xe0])];

#[derive(Default)]
pub struct FunctionsPane {
    search: String,
    order: LegendOrder,
    visible: Range<usize>,
    answered: Option<(LegendRequest, Legend)>,
}

impl FunctionsPane {
    pub fn receive(&mut self, request: &LegendRequest, legend: Legend) {
        self.answered = Some((request.clone(), legend));
    }

    pub fn ui(&mut self, ui: &mut Ui, sight: &Sight, canvas_is_exact: bool, actions: &mut Actions) {
        let is_current = |(request, _): &(LegendRequest, Legend)| {
            request.region == sight.scope() && request.style.level == sight.style.level
        };
        let is_current = self.answered.as_ref().is_some_and(is_current);
        let scope = match sight.document.marks.measured {
            _ if sight.shown.table.has_bars => "on the lanes in view",
            Some(_) => "in the measured range",
            None => "in the visible region",
        };
        pane_title(
            ui,
            if sight.document.berth.is_some() { "Functions of A" } else { "Functions" },
            if is_current { scope } else { "counting…" },
        );
        narrowing_field(ui, &mut self.search, "Find a function", f32::INFINITY);
        self.header_ui(ui, sight);

        ui.spacing_mut().item_spacing.y = 0.0;
        if let Some((_, legend)) = &self.answered {
            fade_unless(ui, is_current);
            if legend.count == 0 {
                ui.weak(format!("No function {scope} has that in its name."));
            }
            ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, legend.count, |ui, visible| {
                let mut screen = Screen::new(ui.painter().clone());
                for position in visible.clone() {
                    match position.checked_sub(legend.first).and_then(|index| legend.rows.get(index)) {
                        Some(row) => row_ui(ui, &mut screen, row, sight, actions),
                        None => ui.add_space(ROW_HEIGHT),
                    }
                }
                self.visible = visible;
            });
        }

        // A new scope waits for the canvas. Sorting, searching and scrolling need no scan.
        if canvas_is_exact || is_current && !sight.document.is_loading {
            let (region, style, search) = (sight.scope(), sight.style.clone(), self.search.clone());
            let request = LegendRequest { region, style, search, order: self.order, rows: pages_around(&self.visible) };
            actions.push(Action::ask(Topic::Legend, Request::Legend(request)));
        } else {
            actions.push(Action::Withdraw(Topic::Legend));
        }
    }

    fn header_ui(&mut self, ui: &mut Ui, sight: &Sight) {
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::hover());
        let mut screen = Screen::new(ui.painter().clone());
        let (y, numbers) = (rect.center().y, rect.right() - TIME_INSET - 50.0);
        screen.text([rect.right() - SHARE_INSET, y], Align::Right, "Share", HEADING_SIZE, sight.colours.faint_text);
        let amount = match sight.quantity() {
            Quantity::Time | Quantity::BlockedTime | Quantity::Scaled { is_time: true, .. } => "Time",
            Quantity::Scaled { .. } => "Value",
            Quantity::Bytes => "Bytes",
            Quantity::Events => "Events",
        };
        let (names, by_amount) = (rect.left() + NAME_LEFT - 4.0, amount.to_lowercase());
        for (column, title, subject, span, align) in [
            (LegendColumn::Group, "", "group", rect.left()..=names, Align::Left),
            (LegendColumn::Name, "Name", "name", names..=numbers, Align::Left),
            (LegendColumn::Time, amount, &by_amount, numbers..=rect.right() - TIME_INSET + 4.0, Align::Right),
        ] {
            let (is_sorted, about) = (self.order.column == column, format!("Sort by {subject}"));
            let falls = is_sorted.then_some(self.order.reversed != (column == LegendColumn::Time));
            let heading = SortHeading { title, subject, about: &about, align, falls };
            let response = heading.show(ui, &mut screen, Rect::from_x_y_ranges(span, rect.y_range()), &sight.colours);
            if column == LegendColumn::Group {
                // Over the swatches, which that order brings together by hue.
                let opacity = if is_sorted || response.hovered() { 1.0 } else { 0.55 };
                for (offset, stripe) in [0.0, 4.0, 8.0].into_iter().zip(GROUP_STRIPES) {
                    let stripe_rect = Rect::from_min_size(pos2(rect.left() + 5.0, y - 5.5 + offset), vec2(SWATCH, 3.0));
                    ui.painter().rect_filled(stripe_rect, 1.0, colour(stripe).gamma_multiply(opacity));
                }
            }
            if response.clicked() {
                self.order = LegendOrder { column, reversed: is_sorted && !self.order.reversed };
            }
        }
    }
}

fn row_ui(ui: &mut Ui, screen: &mut Screen, row: &Share, sight: &Sight, actions: &mut Actions) {
    let (label, colours) = (row.item.label(), &sight.colours);
    let is_highlighted = matches!(&sight.style.highlight, Some(Highlight::Item(lit)) if *lit == label);
    let (time, share) = (value_text(Value::of(row.quantity, row.time)), percent(row.share));
    let response = list_row(
        ui,
        &format!("{label}: {time}, {share}"),
        is_highlighted || row.is_highlighted && matches!(sight.style.highlight, Some(Highlight::Search(_))),
    );
    let (rect, y) = (response.rect, response.rect.center().y);
    let time_right = rect.right() - TIME_INSET;
    let ink = if row.colour.is_some() { colours.text } else { colours.faint_text };
    screen.name(&label, rect.left() + NAME_LEFT, time_right - screen.text_width(&time, TEXT_SIZE) - 8.0, y, ink);
    screen.text([time_right, y], Align::Right, &time, TEXT_SIZE, colours.faint_text);
    screen.text([rect.right() - SHARE_INSET, y], Align::Right, &share, TEXT_SIZE, ink);
    let swatch = Rect::from_min_size(rect.min, vec2(NAME_LEFT - 2.0, ROW_HEIGHT));
    paint_swatch(ui, swatch.center(), row.colour);

    let exactly = match row.quantity {
        Quantity::Scaled { .. } => format!("about {time}"),
        quantity if quantity.is_weight() => format!("exactly {} {}", row.time.0, quantity.name()),
        _ => format!("exactly {}", TimeUnit::fitting(row.time.0).format(row.time.0, 1)),
    };
    offer_name(&response, &label, &format!("{}, {exactly}", row.item.group), None);
    if response.clicked() && row.is_function {
        actions.push(Edit::Highlight((!is_highlighted).then(|| Highlight::Item(label.to_string()))).into());
    }
    if row.is_function {
        response.context_menu(|ui| {
            function_menu::ui(ui, Place { name: row.item.name.clone(), source: None }, sight, actions)
        });
        let swatch = ui.interact(swatch, egui::Id::unique(("swatch", &label)), Sense::click());
        swatch.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, format!("Colour of {label}")));
        colour_popup(&swatch.on_hover_text("Change the colour"), &label, row.colour, &sight.settings.rules, actions);
    }
}

/// A colour that is picked here becomes a rule for this one name, ahead of all others.
fn colour_popup(swatch: &Response, label: &str, current: Option<Rgb>, rules: &[ColourRule], actions: &mut Actions) {
    let is_own = |rule: &&ColourRule| rule.exact && rule.pattern == label;
    let mut replace_own = |rule: Option<ColourRule>| {
        let after = rule.into_iter().chain(rules.iter().filter(|rule| !is_own(rule)).cloned()).collect();
        actions.push(Action::Change(Change::Rules { before: rules.to_vec(), after }));
    };
    toggled_popup(swatch).show(|ui| {
        let own = rules.iter().find(is_own);
        if let Some(colour) = colour_picker(ui, own.map(|rule| rule.colour).or(current).unwrap_or(CANVAS)) {
            replace_own(Some(ColourRule { pattern: label.to_owned(), colour, exact: true }));
        }
        let automatic = ui.add_enabled(own.is_some(), egui::Button::new("Automatic colour"));
        if automatic.on_hover_text("Forget the colour that was picked for it").clicked() {
            replace_own(None);
            ui.close();
        }
    });
}
