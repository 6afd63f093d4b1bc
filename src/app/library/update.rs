//! How commands and finished work change the page.

use std::sync::Arc;

use super::command::Command;
use super::form::{Form, Objection};
use super::job::Outcome;
use super::{Listing, Message, Page, Wish};
use crate::library::{Catalogue, Entry, Error};
use crate::saved_view::SavedView;
use crate::settings::Settings;

impl Page {
    pub(super) fn read_catalogue(&mut self) {
        self.coming = Some(self.clerk.read(|library| library.catalogue()));
    }

    pub(super) fn apply(&mut self, command: Command, settings: &Settings) -> Option<Wish> {
        match command {
            Command::Wish(wish) => return Some(wish),
            Command::Start(job) => {
                self.message = None;
                self.task = Some(self.clerk.start(job, SavedView::default().style(settings)));
            }
            Command::Cancel => {
                self.form = None;
                // Some of a series may have been added.
                self.task.take().inspect(|_| self.read_catalogue());
            }
            Command::Ask(subject) => (self.form, self.task) = (Some(Form::new(subject)), None),
            Command::ShowShelf(shelf) => self.show_shelf(shelf),
            Command::Refresh => {
                self.clerk.start_afresh();
                self.read_catalogue();
            }
        }
        None
    }

    fn show_shelf(&mut self, shelf: Option<Entry>) {
        if shelf != self.shelf {
            (self.shelf, self.scaling) = (shelf, Default::default());
        }
    }

    pub(super) fn receive(&mut self) -> Option<Wish> {
        if let Some(read) = self.coming.as_ref().and_then(|coming| coming.try_recv().ok()) {
            self.coming = None;
            match read {
                Ok(catalogue) => self.adopt(Arc::new(catalogue)),
                Err(error) => self.listing = Listing::Refused(error.to_string()),
            }
        }
        self.gone_coming.iter().flat_map(|coming| coming.try_recv()).for_each(|gone| self.gone = gone);
        let outcome = self.task.as_ref()?.outcome.try_recv().ok()?;
        self.task = None;
        self.finish(outcome)
    }

    fn finish(&mut self, outcome: Result<Outcome, Error>) -> Option<Wish> {
        match (outcome, &mut self.form) {
            (Ok(Outcome::Wish(wish)), _) => return Some(wish),
            (Ok(Outcome::Done(news, trial)), _) => {
                (self.form, self.message, self.to_reveal) = (None, Some(Message::News(news)), trial)
            }
            (Ok(Outcome::Doubt(doubt)), Some(form)) => form.objection = Some(Objection::Doubt(doubt)),
            (Err(error), Some(form)) => form.objection = Some(Objection::Failure(error.to_string())),
            (Ok(Outcome::Doubt(cause)), None) => self.message = Some(Message::Failure(cause)),
            (Err(error), None) => self.message = Some(Message::Failure(error.to_string())),
        }
        self.read_catalogue();
        None
    }

    fn adopt(&mut self, catalogue: Arc<Catalogue>) {
        let revealed = self.to_reveal.take().and_then(|id| catalogue.get(id));
        if let Some(trial) = revealed {
            self.list.go_to(trial.id);
            self.search.clear();
        }
        // A shelf that has been renamed is found by its trials.
        let former = match (&self.listing, &self.shelf) {
            (Listing::Read(old), Some(shelf)) => old.within(shelf).find_map(|trial| catalogue.get(trial.id)),
            _ => None,
        };
        let has_vanished = self.shelf.as_ref().is_some_and(|shelf| catalogue.within(shelf).next().is_none());
        if has_vanished || self.shelf.as_ref().zip(revealed).is_some_and(|(shelf, trial)| !shelf.holds(trial)) {
            self.show_shelf(revealed.or(former).map(|trial| match self.shelf {
                Some(Entry::Application(_)) => Entry::Application(trial.experiment.application.clone()),
                _ => Entry::Experiment(trial.experiment.clone()),
            }));
        }
        self.list.ticked.retain(|&id| catalogue.get(id).is_some());
        self.listing = Listing::Read(catalogue.clone());
        // A file system that hangs must not keep the list from showing.
        self.gone_coming = Some(self.clerk.spawn(move |_| {
            let gone = catalogue.trials.iter().filter(|trial| !trial.trace.is_present());
            gone.map(|trial| trial.id).collect()
        }));
    }
}
