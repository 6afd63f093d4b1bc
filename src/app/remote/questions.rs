//! The dialog in which `ssh` asks for a password, a code, or trust in a host's key.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::Receiver;
use egui::{Context, Label, TextEdit, Ui};

use crate::app::widgets::{button, from_right, is_entered, modal, primary_button};
use crate::engine::remote::{Asker, Question, QuestionKind, reach};

pub struct SshQuestions {
    arrivals: Receiver<Question>,
    open: VecDeque<Question>,
    typed: String,
}

impl SshQuestions {
    /// From now on `ssh` asks here, by way of `program`, which must be Traceloom.
    pub fn listen(context: &Context, program: PathBuf) -> SshQuestions {
        let ((sender, arrivals), context) = (crossbeam_channel::unbounded(), context.clone());
        let hand_over = move |question: Option<Question>| {
            let _ = question.map(|question| sender.send(question));
            context.request_repaint();
        };
        reach().asker = Some(Asker { program, hand_over: Arc::new(hand_over) });
        SshQuestions { arrivals, open: VecDeque::new(), typed: String::new() }
    }

    pub(in crate::app) fn is_asking(&mut self) -> bool {
        self.open.extend(self.arrivals.try_iter());
        while self.open.front().is_some_and(|question| !question.is_open()) {
            self.end(false);
        }
        self.waits_for_the_user()
    }

    pub(in crate::app) fn waits_for_the_user(&self) -> bool {
        !self.open.is_empty()
    }

    /// What was typed is for the first question alone.
    fn end(&mut self, is_answered: bool) {
        let typed = std::mem::take(&mut self.typed);
        match self.open.pop_front() {
            Some(question) if question.kind == QuestionKind::YesOrNo => {
                question.answer(if is_answered { "yes" } else { "no" }.to_owned())
            }
            Some(question) if is_answered => question.answer(typed),
            _ => {}
        }
    }

    pub(in crate::app) fn ui(&mut self, context: &Context) {
        let Some(question) = self.open.front() else { return };
        let modal = modal(egui::Id::unique("ssh"), &context.global_style());
        let shown = modal.show(context, |ui| question_ui(ui, question, &mut self.typed));
        if shown.inner || shown.should_close() && !shown.backdrop_response.clicked() {
            self.end(shown.inner);
            context.request_repaint();
        }
    }
}

/// Gives whether it has been answered.
fn question_ui(ui: &mut Ui, question: &Question, typed: &mut String) -> bool {
    ui.set_width(560.0);
    ui.heading("ssh asks");
    let label = ui.add(Label::new(question.text.trim()).wrap().selectable(true));
    let mut is_answered = false;
    if question.kind == QuestionKind::Secret {
        let mut field = TextEdit::singleline(typed).password(true).desired_width(f32::INFINITY).show(ui);
        let response =
            field.response.response.clone().labelled_by(label.id).on_hover_text("It goes to ssh, and is not kept");
        is_answered = is_entered(&response);
        response.request_focus();
        // Undo would bring a password back.
        field.state.clear_undoer();
        field.state.store(ui.ctx(), response.id);
    }
    ui.add_space(4.0);
    from_right(ui, |ui| {
        let (yes, no) = match question.kind {
            QuestionKind::Secret => (Some("Send"), "Cancel"),
            QuestionKind::YesOrNo => (Some("Yes"), "No"),
            QuestionKind::Notice => (None, "Close"),
        };
        is_answered |=
            yes.is_some_and(|yes| primary_button(ui, true, yes).on_hover_text("Give ssh this answer").clicked());
        if button(ui, no, "Close this without agreeing to anything (Escape)") {
            ui.close();
        }
    });
    is_answered
}
