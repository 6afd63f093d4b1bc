//! Fields for text.

use std::ops::Range;

use egui::text::{CCursor, CCursorRange, LayoutJob, TextFormat};
use egui::{Key, Response, Stroke, TextEdit, TextStyle, Ui};

use crate::query::filter::SyntaxError;

/// Whether the user has just ended typing in `field` with Enter.
pub fn is_entered(field: &Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// Gives `field` the keyboard, with these characters selected.
pub fn focus_on(field: &Response, characters: Range<usize>) {
    let mut state = TextEdit::load_state(&field.ctx, field.id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(characters.start), CCursor::new(characters.end))));
    state.store(&field.ctx, field.id);
    field.request_focus();
}

/// A field that narrows a list as it is typed in. It has no label but its `hint`.
pub fn narrowing_field(ui: &mut Ui, text: &mut String, hint: &str, width: f32) -> Response {
    let field = ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(width));
    field.accessible_name(hint).on_hover_text("Lists only what has this in its name, in any letter case")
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
fn underlined(ui: &Ui, text: &str, fault: Option<Range<usize>>) -> LayoutJob {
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
