//! Search: highlights the functions that match as it is typed, and steps through their calls.

use egui::{Align, Button, Label, Layout, RichText, Ui};

use super::action::{Action, Actions, Edit, Navigation};
use super::commands::hint;
use super::document::Sight;
use super::widgets::{checked_field, focus_on, is_entered};
use crate::engine::{Region, Request, Topic};
use crate::query::filter::SyntaxError;
use crate::query::{Found, Search, Seek, Syntax};
use crate::render::{Highlight, count_of, short_name};
use crate::trace::{Nanos, TimeRange};

#[derive(Default)]
pub struct SearchBar {
    pub is_open: bool,
    search: Search,
    /// Checked when it changes, as compiling may take a frame's time.
    fault: Option<SyntaxError>,
    wants_focus: bool,
    /// The longest call, with the number of all.
    survey: Option<(Request, Option<Found>)>,
    /// The last that was stepped to.
    found: Option<Found>,
    steps: Vec<Step>,
    is_stepping: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Next,
    Previous,
    Longest,
}

impl SearchBar {
    pub fn open(&mut self, search: Option<Search>) {
        (self.is_open, self.wants_focus) = (true, search.is_none());
        self.follow(search);
    }

    /// For a search that comes from elsewhere.
    pub fn follow(&mut self, search: Option<Search>) {
        if let Some(search) = search {
            (self.is_open, self.fault, self.search, self.found) = (true, search.compile().err(), search, None);
        }
    }

    pub fn step(&mut self, step: Step) {
        self.steps.extend(self.is_open.then_some(step));
    }

    pub fn highlight(&self) -> Option<Highlight> {
        (self.fault.is_none() && !self.search.text.trim().is_empty()).then(|| Highlight::Search(self.search.clone()))
    }

    pub fn receive_survey(&mut self, request: &Request, longest: Option<Found>) {
        self.survey = Some((request.clone(), longest));
    }

    pub fn receive_step(&mut self, found: Option<Found>) -> Option<Action> {
        (self.found, self.is_stepping) = (found, false);
        self.found.as_ref().map(|found| Action::Reveal(found.call))
    }

    pub fn ui(&mut self, ui: &mut Ui, sight: &Sight, canvas_is_exact: bool, actions: &mut Actions) {
        let before = self.search.clone();
        self.field_ui(ui, actions);
        if self.search != before {
            (self.fault, self.found) = (self.search.compile().err(), None);
            // What was found so far stays lit while a regex is half typed.
            actions.extend(self.fault.is_none().then(|| Edit::Highlight(self.highlight()).into()));
        }
        let whole_run = Region { time: sight.document.overview.span, rows: Region::ALL_ROWS, ..sight.region.clone() };
        let request = |seek| Request::Seek { region: whole_run.clone(), search: self.search.clone(), seek };
        let (is_usable, survey) = (self.highlight().is_some(), request(Seek::Longest));
        let longest = self.survey.as_ref().filter(|(asked, _)| *asked == survey).map(|(_, longest)| longest.as_ref());
        let can_step = is_usable && longest != Some(None);
        for (step, name, about) in [
            (Step::Previous, "Previous", hint(&Action::FindPrevious)),
            (Step::Next, "Next", hint(&Action::FindNext)),
            (
                Step::Longest,
                "Longest",
                "The longest call in the whole run, on the lanes that the filter shows".to_owned(),
            ),
        ] {
            self.steps
                .extend(ui.add_enabled(can_step, Button::new(name)).on_hover_text(about).clicked().then_some(step));
        }
        let outlined = sight.document.marks.outlined;
        if ui.add_enabled(outlined.is_some(), Button::new("Fit")).on_hover_text(hint(&Navigation::Fit.into())).clicked()
        {
            actions.push(Navigation::Fit.into());
        }
        let found = self.found.as_ref().filter(|found| Some(found.call) == outlined);
        let verdict = match (&self.fault, found, longest) {
            (Some(fault), ..) => RichText::new(&fault.message).color(ui.visuals().error_fg_color),
            _ if !is_usable => RichText::new(""),
            (_, Some(found), _) => describe(found, sight).into(),
            (_, _, Some(Some(longest))) => RichText::new(describe_all(longest, sight)).weak(),
            (_, _, Some(None)) => RichText::new("No call on these lanes matches").color(ui.visuals().warn_fg_color),
            (_, _, None) => RichText::new("counting…").weak(),
        };
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            actions.extend(
                ui.button("Close").on_hover_text("Close the search (Escape)").clicked().then_some(Action::CloseSearch),
            );
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(verdict).truncate()));
        });

        self.steps.retain(|_| can_step);
        // One at a time, since each goes on from where the last has led.
        if !self.is_stepping && !self.steps.is_empty() {
            let from = sight.crosshair().filter(|at| sight.region.time.contains(at.time) || outlined.is_some());
            let TimeRange { start, end } = sight.region.time;
            let seek = match (self.steps.remove(0), from) {
                (Step::Longest, _) => Seek::Longest,
                (Step::Next, None) => Seek::After(start, None),
                (Step::Previous, None) => Seek::Before(end + Nanos(1), None),
                (step, Some(from)) => {
                    let time = outlined.map_or(from.time, |call| call.time.start);
                    if step == Step::Next {
                        Seek::After(time, Some(from.lane))
                    } else {
                        Seek::Before(time, Some(from.lane))
                    }
                }
            };
            self.is_stepping = true;
            actions.extend([Edit::Highlight(self.highlight()).into(), Action::ask(Topic::Seek, request(seek))]);
        }
        if is_usable && (canvas_is_exact || longest.is_some()) {
            actions.push(Action::ask(Topic::Search, survey));
        }
    }

    fn field_ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let field = checked_field(ui, &mut self.search.text, "Search functions", self.fault.as_ref(), 220.0);
        let field = field
            .accessible_name("Search functions")
            .on_hover_text("Enter goes to the next call, and Shift+Enter back");
        if is_entered(&field) {
            self.steps.push(if ui.input(|input| input.modifiers.shift) { Step::Previous } else { Step::Next });
            field.request_focus();
        } else if field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Escape)) {
            actions.push(Action::CloseSearch);
        }
        if std::mem::take(&mut self.wants_focus) {
            focus_on(&field, 0..self.search.text.chars().count());
        }
        for (syntax, name, about) in [
            (Syntax::Substring, "Text", "Any part of the name, in any letter case"),
            (Syntax::Glob, "Glob", "The whole name; * is any text and ? one character"),
            (Syntax::Regex, "Regex", "A regular expression"),
        ] {
            ui.selectable_value(&mut self.search.syntax, syntax, name).on_hover_text(about);
        }
        ui.separator();
    }
}

fn describe(Found { call, function, .. }: &Found, sight: &Sight) -> String {
    let (duration, lane) = (call.time.duration(), sight.shown.table.title(call.lane));
    if sight.shown.table.has_bars {
        return format!("{}: {} on {lane}", short_name(function), sight.length_text(duration));
    }
    let start = sight.since_start(call.time.start).to_resolution(Nanos(duration.0 / 10));
    format!("{}: {duration} from {start} on {lane}", short_name(function))
}

fn describe_all(longest: &Found, sight: &Sight) -> String {
    let count = longest.count.unwrap_or(0) as usize;
    if sight.shown.table.has_bars {
        return format!("{}, the longest {}", count_of(count, "bar"), sight.length_text(longest.call.time.duration()));
    }
    let all = if sight.document.overview.events.is_some() {
        count_of(count, "call")
    } else {
        count_of(count, "run") + " of samples"
    };
    format!("{all} in the whole run, the longest {}. What they call is not lit", longest.call.time.duration())
}
