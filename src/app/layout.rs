//! Where the bars, the canvas and the panes lie in the window.

use egui::{CentralPanel, Frame, Margin, Panel, Ui};

use super::action::{Action, Actions, Dialog};
use super::commands::hint;
use super::compare::{Rival, Versus};
use super::details::Tab;
use super::document::Document;
use super::opening::{Interruption, Opening};
use super::widgets::button;
use super::{App, remote, status_bar, toolbar};

/// At first. In a taller window, the timeline has more use for the room.
const USUAL_PANE_HEIGHT: f32 = 350.0;

impl App {
    pub(super) fn panels_ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let bar = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(10, 5));
        Panel::top("toolbar").frame(bar).show(ui, |ui| toolbar::ui(ui, &self.situation(), actions));
        let (document, panes, settings) = (self.document.as_ref(), &mut self.panes, &self.settings);
        if self.shows_library {
            let open = document.map(|document| &document.order);
            let wish = CentralPanel::default().show(ui, |ui| self.library.ui(ui, open, settings)).inner;
            return actions.extend(wish.map(Action::Library));
        }
        let sight = document.and_then(|document| document.sight(settings));
        let is_replaced = self.opening.as_ref().is_some_and(|opening| !opening.is_shown);
        let rival = self.rival.as_ref().filter(|_| !is_replaced);
        let rival_sight = rival.and_then(|rival| rival.document.as_ref()?.sight(settings));
        let is_rival_exact = rival.zip(rival_sight.as_ref()).is_none_or(|(rival, sight)| rival.is_exact(sight));
        let versus = rival.map(|_| Versus { sight: rival_sight.as_ref(), is_exact: is_rival_exact });
        let rival_warnings = Vec::from_iter(rival.into_iter().flat_map(Rival::warnings));
        let status = status_bar::Status {
            sight: sight.as_ref(),
            is_exact: sight.as_ref().is_some_and(|sight| panes.canvas.is_exact(sight)) && is_rival_exact,
            warnings: document
                .into_iter()
                .flat_map(Document::warnings)
                .chain(&rival_warnings)
                .chain(&self.settings_failure)
                .collect(),
            opening: self.opening.as_ref(),
            news: self.news.as_deref(),
        };
        Panel::bottom("status").frame(bar).show(ui, |ui| status_bar::ui(ui, &status, actions));
        if let Some(cause) = &self.disconnection {
            Panel::top("disconnection").frame(bar).show(ui, |ui| remote::banner_ui(ui, cause, is_replaced, actions));
        }
        actions.extend(document.into_iter().flat_map(Document::lane_requests));

        let Some(sight) = &sight else {
            CentralPanel::default().show(ui, |ui| {
                placeholder_ui(ui, document, self.opening.as_ref(), self.interruption.as_ref(), actions)
            });
            return;
        };
        let side = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(10, 8));
        let on_time_axis = side.inner_margin(Margin { left: 0, right: 8, top: 2, bottom: 6 });
        if !sight.document.has_lanes() {
            let note = format!("{}: {}", sight.document.title, sight.document.overview.why_empty());
            Panel::top("laneless").frame(bar).show(ui, |ui| ui.weak(note));
            actions.extend(rival.into_iter().flat_map(Rival::lane_requests));
            let tab = self.tab.filter(|tab| tab.suits(sight)).or(Tab::first_without_lanes(sight));
            CentralPanel::default()
                .frame(on_time_axis)
                .show(ui, |ui| panes.details.ui(ui, tab, (sight, versus), true, &panes.hover, actions));
            return;
        }
        let is_exact = status.is_exact;
        if panes.search.is_open {
            Panel::top("search")
                .frame(bar)
                .show(ui, |ui| ui.horizontal(|ui| panes.search.ui(ui, sight, is_exact, actions)));
        }
        panes.side.ui(ui, side, sight, is_exact, actions);
        let (tab, height) = (self.tab.filter(|tab| tab.suits(sight)), ui.available_height());
        let details = match tab {
            Some(_) => Panel::bottom("details")
                .resizable(true)
                .default_size((height * 0.42).min(USUAL_PANE_HEIGHT))
                .size_range(110.0..=(height * 0.75).max(110.0)),
            None => Panel::bottom("tabs"),
        };
        details
            .frame(on_time_axis)
            .show(ui, |ui| panes.details.ui(ui, tab, (sight, versus), is_exact, &panes.hover, actions));
        let mut canvas_ui = |ui: &mut Ui, actions: &mut Actions| panes.canvas.ui(ui, sight, &panes.hover, actions);
        CentralPanel::default().frame(on_time_axis).show(ui, |ui| match self.rival.as_mut().filter(|_| !is_replaced) {
            Some(rival) => rival.ui(ui, sight, settings, actions, canvas_ui),
            None => canvas_ui(ui, actions),
        });
    }
}

/// In place of the canvas, while there are no lanes.
fn placeholder_ui(
    ui: &mut Ui,
    document: Option<&Document>,
    opening: Option<&Opening>,
    interruption: Option<&Interruption>,
    actions: &mut Actions,
) {
    ui.vertical_centered(|ui| {
        ui.add_space(ui.available_height() * 0.38);
        if let Some(opening) = opening {
            ui.heading(format!("Opening {}…", opening.source.title()));
            return;
        }
        match document {
            Some(document) if document.all.as_ref().is_none_or(|all| !all.lanes.is_empty()) => return,
            Some(document) => ui.heading(format!("{}: {}", document.title, document.overview.why_empty())),
            None if let Some(Interruption { cause, .. }) = interruption => {
                ui.heading("The trace has been closed");
                ui.label(cause);
                ui.add_space(10.0);
                let again = ui.add(egui::Button::new("Open it again").shortcut_text("F5"));
                let again = again.on_hover_text(hint(&Action::OpenAgain));
                return actions.extend(again.clicked().then_some(Action::OpenAgain));
            }
            None => ui.heading("Open a trace, or drop its folder here"),
        };
        ui.add_space(10.0);
        if button(ui, "Open a trace…", &hint(&Dialog::Open.into())) {
            actions.push(Dialog::Open.into());
        }
    });
}
