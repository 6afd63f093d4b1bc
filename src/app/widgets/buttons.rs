//! Buttons, and the frame and last row that all dialogs have.

use egui::{Align, Frame, Id, Layout, Modal, Popup, PopupCloseBehavior, Response, Stroke, Style, Ui, vec2};

/// Gives whether it was clicked.
pub fn button(ui: &mut Ui, text: &str, about: &str) -> bool {
    ui.button(text).on_hover_text(about).clicked()
}

pub fn primary_button(ui: &mut Ui, is_enabled: bool, text: &str) -> Response {
    let button = egui::Button::new(text)
        .fill(ui.visuals().selection.bg_fill)
        .stroke(Stroke::new(1.0, ui.visuals().hyperlink_color));
    ui.add_enabled(is_enabled, button)
}

/// Opened and closed by `button`, and staying open while its contents are used.
pub fn toggled_popup(button: &Response) -> Popup<'static> {
    Popup::from_toggle_button_response(button).close_behavior(PopupCloseBehavior::CloseOnClickOutside)
}

pub fn modal(id: Id, style: &Style) -> Modal {
    Modal::new(id).frame(Frame::window(style).inner_margin(18))
}

/// One line, which is filled from the right.
pub fn from_right<T>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let size = vec2(ui.available_width(), ui.spacing().interact_size.y + 2.0);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), contents).inner
}

/// Gives the button that confirms. The other closes the dialog.
pub fn confirm_or_cancel(ui: &mut Ui, is_enabled: bool, word: &str, about: &str) -> Response {
    from_right(ui, |ui| {
        let confirm = primary_button(ui, is_enabled, word).on_hover_text(about);
        if button(ui, "Cancel", "Close this, and change nothing (Escape)") {
            ui.close();
        }
        confirm
    })
}

pub fn close_button(ui: &mut Ui) {
    if from_right(ui, |ui| button(ui, "Close", "Close this (Escape)")) {
        ui.close();
    }
}
