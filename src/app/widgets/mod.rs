//! Small pieces that several panes share.

mod buttons;
mod fields;
mod lists;
mod screen;
mod swatches;

use std::borrow::Cow;

use egui::{ProgressBar, Rect, Response, RichText, Sense, Ui};

pub use buttons::{button, close_button, confirm_or_cancel, from_right, modal, primary_button, toggled_popup};
pub use fields::{checked_field, focus_on, is_entered, narrowing_field};
pub use lists::{HEADING_SIZE, ROW_HEIGHT, SortHeading, fold_handle, list_row, offer_name, pages_around, wrapped_name};
pub use screen::{Screen, area};
pub use swatches::{SWATCH, colour_picker, paint_swatch, swatch};

pub const TEXT_SIZE: f32 = 12.5;

/// How far a trace has been read.
#[derive(Clone, Copy, Default)]
pub struct BytesRead {
    pub done: u64,
    pub expected: u64,
}

impl BytesRead {
    pub fn bar(self) -> ProgressBar {
        let part = self.done as f32 / self.expected.max(1) as f32;
        ProgressBar::new(part).desired_width(160.0).text(format!("Loading {:.0}%", part * 100.0))
    }
}

/// With an ellipsis in place of what comes after the `most` characters.
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    text.char_indices().nth(most).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// Numbers for another scope must not pass for this one's.
pub fn fade_unless(ui: &mut Ui, is_current: bool) {
    ui.multiply_opacity(if is_current { 1.0 } else { 0.4 });
}

/// A pane's title, with a note on what it covers.
pub fn pane_title(ui: &mut Ui, title: &str, note: &str) {
    ui.horizontal(|ui| {
        ui.label(RichText::new(title).size(14.0).strong());
        ui.add(egui::Label::new(RichText::new(note).small().weak()).truncate());
    });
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
