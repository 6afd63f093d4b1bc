//! What the window has for traces on other machines.

mod connection;
mod questions;

use egui::{Align, Button, Label, Layout, RichText, Ui};

pub use connection::ConnectionForm;
pub use questions::SshQuestions;

use super::App;
use super::action::{Action, Actions};
use crate::engine::{Answer, Reply, Request, Topic};

impl App {
    /// Gives back a reply that is still to be dealt with.
    pub(super) fn note_disconnection(&mut self, reply: Reply) -> Option<Reply> {
        let Answer::Disconnected(cause) = &reply.answer else { return Some(reply) };
        let is_failure = match &*reply.request {
            Request::Browse(_) => return Some(reply),
            Request::Open(order) => {
                let is_latest = self.link.is_latest(&reply);
                let Some(document) = self.document.as_mut().filter(|document| document.order == *order) else {
                    let is_awaited = is_latest && self.opening.is_some();
                    return is_awaited.then_some(Reply { answer: Answer::Failed(cause.clone()), ..reply });
                };
                document.is_loading = false;
                self.opening.take_if(|_| is_latest);
                false
            }
            _ => [Topic::Export, Topic::Excerpt].contains(&reply.topic),
        };
        self.disconnection = Some(cause.clone());
        is_failure.then_some(Reply { answer: Answer::Failed(cause.clone()), ..reply })
    }
}

pub fn banner_ui(ui: &mut Ui, cause: &str, is_connecting: bool, actions: &mut Actions) {
    let size = egui::vec2(ui.available_width(), ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        let button = Button::new(if is_connecting { "Connecting…" } else { "Reconnect" }).shortcut_text("F5");
        let button = ui.add_enabled(!is_connecting, button).on_hover_text("Open the trace again, at this view");
        actions.extend(button.clicked().then_some(Action::OpenAgain));
        let text = RichText::new(format!("Disconnected: {cause}")).color(ui.visuals().warn_fg_color);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(text).truncate()));
    });
}
