//! Saves views, pictures and tables, and opens views. The engine makes the contents, and an errand writes them.

use std::io::{self, Write};
use std::path::PathBuf;

use egui::Context;

use super::App;
use super::details::{write_matrix, write_table};
use super::dialogs::{Export, Modal, OpenDialog, PictureOptions};
use super::errands::Outcome;
use super::pictures::decode_png;
use crate::cli::{FindingsOutput, write_counters, write_facts};
use crate::engine::{Answer, Exported, Reply, Request, Source, Topic, absolute};
use crate::files::{Existing, write_whole};
use crate::render::figure::FigureFormat;
use crate::saved_view::SavedView;

impl App {
    pub(super) fn save(&mut self, export: Export, path: PathBuf, existing: Existing) {
        let Some(sight) = self.document.as_ref().and_then(|document| document.sight(&self.settings)) else { return };
        let request = match export {
            Export::View => {
                let view = sight.to_saved();
                return self.write(path, existing, move |out| out.write_all(view.to_json()?.as_bytes()));
            }
            Export::Differences => return self.write(path, existing, self.panes.details.differences.writer()),
            Export::Metadata => Request::Differing { region: sight.region, most: usize::MAX },
            Export::Table(_, request) => *request,
            Export::Picture(options) => options.request(&sight, FigureFormat::of(&path).unwrap_or(FigureFormat::Png)),
        };
        self.saving = Some((path, existing));
        self.link.forget(Topic::Export);
        self.link.ask(Topic::Export, request, None);
    }

    pub(super) fn receive_export(&mut self, Reply { request, answer, .. }: Reply) {
        if let (None, Request::Figure(asked)) = (&self.saving, &*request) {
            let Answer::Figure(figure) = answer else { return };
            let options = PictureOptions { size: asked.size, text_size: asked.text_size, theme: asked.theme };
            let decode =
                move || Outcome::Previewed(options, decode_png(&figure.bytes, PictureOptions::LONGEST_PREVIEW));
            return self.errands.start(decode);
        }
        let table = self.document.as_ref().and_then(|document| Some(document.shown.as_ref()?.selection.table.clone()));
        let Some(((path, existing), table)) = self.saving.take().zip(table) else { return };
        let Some(overview) = self.document.as_ref().map(|document| document.overview.clone()) else { return };
        let start = overview.span.start;
        self.write(path, existing, move |out| match (answer, &*request) {
            (Answer::Figure(figure), _) => out.write_all(&figure.bytes),
            (Answer::Table(table), Request::Table(request)) => write_table(request, &table, out),
            (Answer::Counters(rows), _) => write_counters(&rows, out),
            (Answer::Differing(entries), _) => write_facts(&overview, &table, &entries, out),
            (Answer::Matrix(matrix), _) => write_matrix(&matrix, &table, out),
            (Answer::Findings(report, _), _) => FindingsOutput { report: &report, table: &table, start }.write_csv(out),
            (Answer::Failed(cause), _) => Err(io::Error::other(cause)),
            _ => Err(io::ErrorKind::Interrupted.into()),
        });
    }

    /// An export may be complete by the time that its dialog is closed.
    pub(super) fn receive_excerpt(&mut self, Reply { request, answer, .. }: Reply) {
        if let (Answer::Exported(Exported::Written(_)), Request::Export(request)) = (&answer, &*request) {
            self.news = Some(format!("Exported {}", request.path.display()));
            self.last_saved = Some(request.path.clone());
        }
        if let Some(Modal::Export(dialog)) = &mut self.modal {
            dialog.receive(answer);
        }
    }

    fn write(
        &mut self,
        path: PathBuf,
        existing: Existing,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) {
        self.errands.start(move || {
            let outcome = write_whole(&path, existing, write);
            Outcome::Saved(path, outcome)
        });
    }

    pub(super) fn open_view(&mut self, path: PathBuf) {
        self.errands.start(move || {
            let view = Box::new(SavedView::read(&path));
            Outcome::Read(path, view)
        });
    }

    pub(super) fn receive_outcome(&mut self, context: &Context, outcome: Outcome) {
        match (outcome, &mut self.modal) {
            (Outcome::Saved(path, Ok(())), modal) => {
                modal.take_if(|modal| matches!(modal, Modal::Save(_)));
                (self.news, self.last_saved) = (Some(format!("Saved {}", path.display())), Some(path));
            }
            (Outcome::Saved(_, Err(error)), Some(Modal::Save(dialog))) => dialog.fail(&error),
            (Outcome::Saved(path, Err(error)), _) => {
                self.news = Some(format!("{} was not saved: {error}", path.display()))
            }
            (Outcome::Previewed(options, Some(image)), Some(Modal::Save(dialog))) => {
                dialog.preview.receive(context, options, image)
            }
            (Outcome::Previewed(..), _) => {}
            (Outcome::Compared(compared), _) => self.panes.details.differences.receive_comparison(*compared),
            (Outcome::Read(path, view), _) => match *view {
                Ok(view) => self.show_view(view),
                Err(cause) => {
                    self.show_modal(Modal::Open(OpenDialog::after_failure(&Source::Path(path), cause).for_view()))
                }
            },
        }
    }

    /// On the trace that is open, so that one view serves many runs. Without one, on the trace that it was saved from.
    fn show_view(&mut self, view: SavedView) {
        self.modal = None;
        match self.document.as_mut().filter(|document| document.order.source != Source::Sample || view.trace.is_none())
        {
            Some(document) => {
                let is_own = |path: &PathBuf| {
                    document.order.source.clone().into_path().is_some_and(|own| absolute(&own) == *path)
                };
                self.news = view
                    .trace
                    .as_ref()
                    .filter(|path| !is_own(path))
                    .map(|path| format!("This view was saved from {}", path.display()));
                document.go_to_saved(&view, &self.settings);
                self.panes.search.follow(view.search);
            }
            None => self.open(view),
        }
    }

    pub(super) fn copy_command_line(&mut self, context: &Context, renders: bool) {
        let Some(sight) = self.document.as_ref().and_then(|document| document.sight(&self.settings)) else { return };
        let saved = sight.to_saved();
        context.copy_text(match renders {
            true => saved.to_command_line(&["traceloom", "render"]) + " -o figure.png",
            false => {
                let rival = self
                    .rival
                    .as_ref()
                    .map(|rival| &rival.run.path)
                    .filter(|path| !path.is_empty())
                    .map(|path| absolute(path));
                let rival = rival.map(|path| format!("--compare={}", path.display()));
                SavedView { messages: None, ..saved }
                    .to_command_line(&Vec::from_iter(["traceloom"].into_iter().chain(rival.as_deref())))
            }
        });
        self.news = Some("The command line is on the clipboard".to_owned());
    }
}
