//! The part of the Open dialog that says which host to connect to, and how Traceloom is started there.

use egui::{Grid, TextEdit, Ui};

use crate::app::action::{Action, Actions};
use crate::app::widgets::{button, is_entered};
use crate::engine::Host;
use crate::engine::remote::{USUAL_COMMAND, reach};
use crate::settings::Change;

pub struct ConnectionForm {
    host: String,
    /// `None` until it is edited: then it is the host's usual one.
    command: Option<String>,
    pub wants_focus: bool,
}

impl ConnectionForm {
    pub const LABEL_WIDTH: f32 = 64.0;
    pub const CONNECTING: &str = "Log in with ssh, and list the host's folders";

    pub fn new(host: Option<&Host>) -> ConnectionForm {
        ConnectionForm { host: host.map(Host::to_string).unwrap_or_default(), command: None, wants_focus: false }
    }

    fn host(&self) -> Host {
        Host::new(self.host.trim())
    }

    /// Makes a command that has been edited that of its host.
    pub fn keep_command(&mut self, actions: &mut Actions) {
        let Some(typed) = self.command.take() else { return };
        let command = Some(typed.trim()).filter(|typed| !typed.is_empty()).unwrap_or(USUAL_COMMAND).to_owned();
        let (host, mut reach) = (self.host().name, reach());
        reach.commands.insert(host.clone(), command.clone());
        reach.command = None;
        actions.push(Action::Change(Change::RemoteCommand { host, command }));
    }

    /// Gives the host when the user wants to connect.
    pub fn ui(&mut self, ui: &mut Ui, actions: &mut Actions) -> Option<Host> {
        let mut command = self.command.clone().unwrap_or_else(|| reach().command_for(&self.host()).to_owned());
        let (width, mut is_wanted) = (ui.available_width() - 146.0, false);
        Grid::new("connection").min_col_width(Self::LABEL_WIDTH).show(ui, |ui| {
            let label = ui.label("Host");
            let field =
                TextEdit::singleline(&mut self.host).hint_text("[user@]host[:port], or a name from ~/.ssh/config");
            let field =
                ui.add_sized([width, 20.0], field).labelled_by(label.id).on_hover_text("As you would give it to ssh");
            if std::mem::take(&mut self.wants_focus) {
                field.request_focus();
            }
            is_wanted |= button(ui, "Connect", Self::CONNECTING);
            is_wanted |= is_entered(&field);
            ui.end_row();
            let label = ui.label("Command");
            let field = ui.add_sized([width, 20.0], TextEdit::singleline(&mut command)).labelled_by(label.id);
            is_wanted |= is_entered(&field);
            let hint =
                "What starts Traceloom there, such as ~/bin/traceloom or srun -u traceloom. It is kept for this host.";
            if field.on_hover_text(hint).changed() {
                self.command = Some(command);
            }
        });
        (is_wanted && !self.host.trim().is_empty()).then(|| {
            self.keep_command(actions);
            self.host()
        })
    }
}
