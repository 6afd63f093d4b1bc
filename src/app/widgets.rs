//! Small pieces that several panes share.

use std::cell::RefCell;

use egui::color_picker::{Alpha, color_picker_color32};
use egui::text::{LayoutJob, TextFormat};
use egui::{
    Align2, FontId, Key, Painter, Popup, PopupCloseBehavior, Rect, Response, RichText, Sense, Stroke, StrokeKind,
    TextEdit, TextStyle, Ui, emath::GuiRounding, pos2, vec2,
};
use rustc_hash::FxHashMap;

use super::look::colour;
use crate::query::filter::SyntaxError;
use crate::render::{Align, Area, CANVAS, Rgb, Surface, fit_text, short_name};
use crate::trace::SourceLocation;

pub const ROW_HEIGHT: f32 = 20.0;
pub const TEXT_SIZE: f32 = 12.5;
pub const SWATCH: f32 = 12.0;
/// A tooltip shows this much of a name. Copying gives all of it.
const TOOLTIP_CHARACTERS: usize = 1200;

pub fn area(rect: Rect) -> Area {
    Area { left: rect.left(), top: rect.top(), right: rect.right(), bottom: rect.bottom() }
}

/// The window, for the drawing code that it shares with figures.
pub struct Screen {
    pub painter: Painter,
    /// By character and the bits of the size. Asking egui takes a lock each time.
    widths: RefCell<FxHashMap<(char, u32), f32>>,
}

impl Screen {
    pub fn new(painter: Painter) -> Screen {
        Screen { painter, widths: RefCell::default() }
    }

    /// A function's name, shortened to fit between `left` and `right`.
    pub fn name(&mut self, name: &str, left: f32, right: f32, y: f32, ink: Rgb) {
        let short = short_name(name);
        self.text([left, y], Align::Left, &fit_text(self, &short, TEXT_SIZE, right - left), TEXT_SIZE, ink);
    }
}

impl Surface for Screen {
    fn fill(&mut self, area: Area, fill: Rgb) {
        let rect = Rect::from_min_max(pos2(area.left, area.top), pos2(area.right, area.bottom));
        self.painter.rect_filled(rect.round_to_pixels(self.painter.pixels_per_point()), 0.0, colour(fill));
    }

    fn line(&mut self, ends: [[f32; 2]; 2], width: f32, ink: Rgb) {
        self.painter.line_segment(ends.map(Into::into), Stroke::new(width, colour(ink)));
    }

    fn text(&mut self, at: [f32; 2], align: Align, text: &str, size: f32, ink: Rgb) {
        let anchor = if align == Align::Left { Align2::LEFT_CENTER } else { Align2::RIGHT_CENTER };
        self.painter.text(at.into(), anchor, text, FontId::proportional(size), colour(ink));
    }

    fn char_width(&self, c: char, size: f32) -> f32 {
        let measure = || self.painter.fonts_mut(|fonts| fonts.glyph_width(&FontId::proportional(size), c));
        *self.widths.borrow_mut().entry((c, size.to_bits())).or_insert_with(measure)
    }
}

/// `None` is the background, which gets an outline so that it shows in a dark theme.
pub fn paint_swatch(ui: &Ui, centre: egui::Pos2, fill: Option<Rgb>) {
    let outline = if fill.is_none() { ui.visuals().window_stroke } else { Stroke::NONE };
    let rect = Rect::from_center_size(centre, vec2(SWATCH, SWATCH));
    ui.painter().rect(rect, 2.0, colour(fill.unwrap_or(CANVAS)), outline, StrokeKind::Inside);
}

pub fn swatch(ui: &mut Ui, fill: Option<Rgb>) {
    let (rect, _) = ui.allocate_exact_size(vec2(SWATCH, SWATCH), Sense::hover());
    paint_swatch(ui, rect.center(), fill);
}

/// Returns the new colour if it was changed, by pointing or by typing its hex code.
pub fn colour_picker(ui: &mut Ui, current: Rgb) -> Option<Rgb> {
    let mut picked = colour(current);
    ui.spacing_mut().slider_width = 260.0;
    let pointed =
        color_picker_color32(ui, &mut picked, Alpha::Opaque).then(|| Rgb([picked.r(), picked.g(), picked.b()]));
    let typed = ui.horizontal(|ui| {
        let (label, id) = (ui.label("Hex code"), ui.scope_id().with("hex"));
        let unfinished =
            ui.data(|data| data.get_temp::<String>(id)).filter(|_| ui.memory(|memory| memory.has_focus(id)));
        let mut text = unfinished.unwrap_or_else(|| current.to_string());
        let field = ui.add(egui::TextEdit::singleline(&mut text).id(id).desired_width(80.0)).labelled_by(label.id);
        let typed = text.parse().ok().filter(|_| field.changed());
        ui.data_mut(|data| data.insert_temp(id, text));
        typed
    });
    pointed.or(typed.inner)
}

/// Opened and closed by `button`, and staying open while its contents are used.
pub fn toggled_popup(button: &Response) -> Popup<'static> {
    Popup::from_toggle_button_response(button).close_behavior(PopupCloseBehavior::CloseOnClickOutside)
}

/// Whether the user has just ended typing in `field` with Enter.
pub fn is_entered(field: &Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// A full-width row of a list, with its background painted.
pub fn list_row(ui: &mut Ui, label: &str, is_selected: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    response.widget_info(|| egui::WidgetInfo::selected(egui::Role::Button, true, is_selected, label));
    if is_selected || response.hovered() || response.has_focus() {
        let fill = if is_selected { ui.visuals().selection.bg_fill } else { ui.visuals().widgets.inactive.bg_fill };
        ui.painter().rect_filled(rect, 3.0, fill);
    }
    response
}

pub fn wrapped_name(ui: &mut Ui, name: &str) {
    let mut shown: String = name.chars().take(TOOLTIP_CHARACTERS).collect();
    shown.extend((shown.len() < name.len()).then_some('…'));
    ui.add(egui::Label::new(RichText::new(shown).strong()).wrap());
}

/// The full name in a tooltip.
pub fn offer_name(row: &Response, name: &str, detail: &str, source: Option<&SourceLocation>) {
    row.clone().on_hover_ui(|ui| {
        wrapped_name(ui, name);
        ui.weak(detail);
        match source {
            Some(SourceLocation { file, line: 0 }) => drop(ui.weak(&**file)),
            Some(SourceLocation { file, line }) => drop(ui.weak(format!("{file}:{line}"))),
            None => {}
        }
    });
}

/// A pane's title, with a note on what it covers.
pub fn pane_title(ui: &mut Ui, title: &str, note: &str) {
    ui.horizontal(|ui| {
        ui.label(RichText::new(title).size(14.0).strong());
        ui.add(egui::Label::new(RichText::new(note).small().weak()).truncate());
    });
}

pub fn primary_button(ui: &mut Ui, is_enabled: bool, text: &str) -> Response {
    let button = egui::Button::new(text)
        .fill(ui.visuals().selection.bg_fill)
        .stroke(Stroke::new(1.0, ui.visuals().hyperlink_color));
    ui.add_enabled(is_enabled, button)
}

/// A field for an expression, with its fault underlined.
pub fn checked_field(ui: &mut Ui, text: &mut String, hint: &str, fault: Option<&SyntaxError>, width: f32) -> Response {
    let mut layouter = |ui: &Ui, text: &dyn egui::TextBuffer, _| {
        ui.painter().layout_job(underlined(ui, text.as_str(), fault.map(|fault| fault.place.clone())))
    };
    ui.add_sized(
        [width, 22.0],
        TextEdit::singleline(text).font(TextStyle::Monospace).hint_text(hint).layouter(&mut layouter),
    )
}

/// A fault at the very end, where something is missing, marks the last character.
fn underlined(ui: &Ui, text: &str, fault: Option<std::ops::Range<usize>>) -> LayoutJob {
    let plain = TextFormat::simple(TextStyle::Monospace.resolve(ui.style()), ui.visuals().text_color());
    let red = ui.visuals().error_fg_color;
    let marked = TextFormat {
        color: red,
        underline: Stroke::new(1.5, red),
        background: red.gamma_multiply(0.15),
        ..plain.clone()
    };
    let fault = fault.filter(|fault| text.get(fault.clone()).is_some());
    let fault =
        fault.map_or(0..0, |fault| text.floor_char_boundary(fault.start.min(fault.end.saturating_sub(1)))..fault.end);
    let mut job = LayoutJob::default();
    job.append(&text[..fault.start], 0.0, plain.clone());
    job.append(&text[fault.clone()], 0.0, marked);
    job.append(&text[fault.end..], 0.0, plain);
    job
}

/// Gives a painted area a name, for screen readers and tests.
pub fn named_area(ui: &Ui, rect: Rect, name: &str, sense: Sense) -> Response {
    let response = ui.interact(rect, ui.scope_id().with(name), sense);
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Canvas, true, name));
    response
}

/// Says why a pane has nothing to show.
pub fn why_empty(ui: &mut Ui, text: &str) {
    ui.add_space(8.0);
    ui.vertical_centered(|ui| ui.weak(text));
}

/// A small triangle that points along `direction`, which has a length of one.
pub fn paint_triangle(painter: &Painter, centre: egui::Pos2, direction: egui::Vec2, ink: Rgb) {
    let (tip, side) = (direction * 2.5, direction.rot90() * 4.0);
    painter.add(egui::Shape::convex_polygon(
        vec![centre - tip + side, centre + tip, centre - tip - side],
        colour(ink),
        Stroke::NONE,
    ));
}
