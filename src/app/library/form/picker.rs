//! Choosing a trace for a form, with the window's own dialog.

use std::path::PathBuf;

use egui::{Context, Ui};

use crate::app::action::{Action, Actions};
use crate::app::dialogs::OpenDialog;
use crate::app::link::Link;
use crate::engine::{Address, Cache};
use crate::files::typed_path;

pub struct Picker {
    dialog: OpenDialog,
    link: Link,
}

impl Picker {
    /// Starts beside what has been `typed`.
    pub fn new(context: &Context, cache: &Cache, typed: &str) -> Picker {
        let (link, beside) = (
            Link::start(context, cache.clone()),
            Some(typed_path(typed)).filter(|path| path.is_absolute() || Address::of(path).is_some()),
        );
        Picker { dialog: OpenDialog::new(beside.as_deref()), link }
    }

    pub fn is_busy(&self) -> bool {
        self.link.is_busy()
    }

    pub fn ui(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        while let Some(reply) = self.link.next_reply() {
            self.dialog.receive(reply.answer);
        }
        let mut actions = Actions::default();
        self.dialog.ui(ui, &[], &mut actions);
        actions.into_iter().find_map(|action| match action {
            Action::Open(source) => source.into_path(),
            Action::Ask(topic, request) => {
                self.link.ask(topic, *request, None);
                None
            }
            _ => None,
        })
    }
}
