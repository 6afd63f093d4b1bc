//! Showing and picking a colour.

use egui::color_picker::{Alpha, color_picker_color32};
use egui::{Rect, Sense, Stroke, StrokeKind, Ui, vec2};

use crate::app::look::colour;
use crate::render::{CANVAS, Rgb};

pub const SWATCH: f32 = 12.0;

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
        let field = ui.add(egui::TextEdit::singleline(&mut text).id(id).desired_width(80.0));
        let field = field.labelled_by(label.id).on_hover_text("Red, green and blue, as in #ff8800");
        let typed = text.parse().ok().filter(|_| field.changed());
        ui.data_mut(|data| data.insert_temp(id, text));
        typed
    });
    pointed.or(typed.inner)
}
