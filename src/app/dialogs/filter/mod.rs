//! The filter dialog. Presets, plain fields and check boxes all write the one expression, which is the filter.

mod tree;

use egui::{Button, DragValue, Grid, Response, RichText, TextEdit, Ui};

use crate::app::action::{Action, Actions, Navigation};
use crate::app::widgets::{checked_field, confirm_or_cancel, is_entered};
use crate::engine::{Answer, Reply, Request, Selection, Topic};
use crate::query::filter::{FilterMode, LaneFilter, SyntaxError, compose, describe_ranks};
use crate::render::{count_of, part_of};
use tree::Tree;

const EXAMPLES: [(&str, &str); 9] = [
    ("rank=0-15,32", "numbers and ranges"),
    ("rank=0:1023:16", "first:last:stride"),
    ("node=3 thread=0", "both must hold"),
    ("rank=0 or kind=gpu", "either may hold"),
    ("!thread=0", "all others"),
    ("context=2 stream=14", "one GPU stream"),
    ("name=\"*Thread 1*\"", "by label; ~ for a regex"),
    ("segments>=100", "by amount of data"),
    ("3:7:2,1", "ranks,threads"),
];

pub struct FilterDialog {
    draft: LaneFilter,
    ranks: String,
    threads: String,
    stride: u32,
    /// The lanes to choose from.
    tree: Option<Tree>,
    answered: Option<(LaneFilter, Result<Selection, SyntaxError>)>,
    /// Apply was asked for before the answer to the last keystroke came.
    is_applying: bool,
    wants_focus: bool,
}

impl FilterDialog {
    pub fn new(filter: &LaneFilter) -> FilterDialog {
        let (ranks, threads, tree, answered) = Default::default();
        let mut dialog = FilterDialog {
            draft: LaneFilter { order: None, ..filter.clone() },
            ranks,
            threads,
            stride: 4,
            tree,
            answered,
            is_applying: false,
            wants_focus: true,
        };
        dialog.fill_fields();
        dialog
    }

    pub fn receive(&mut self, reply: Reply) {
        let (Request::Lanes(filter), Answer::Lanes(selection)) = (&*reply.request, reply.answer) else { return };
        match (reply.topic, selection) {
            (Topic::DraftCandidates, Ok(candidates)) => self.tree = Some(Tree::new(candidates, self.tree.take())),
            (_, selection) => self.answered = Some((filter.clone(), selection)),
        }
        if let (Some(tree), Some((filter, Ok(selection)))) = (&mut self.tree, &self.answered)
            && *filter == self.draft
        {
            tree.set_ticks(&selection.lanes);
        }
    }

    fn set_expression(&mut self, expression: String) {
        self.draft.expression = expression;
        self.fill_fields();
    }

    /// The plain fields show the expression if they can say all of it, and are blank otherwise.
    fn fill_fields(&mut self) {
        let terms: Vec<&str> = self.draft.expression.split_whitespace().collect();
        let value = |prefix| terms.iter().find_map(|term| term.strip_prefix(prefix));
        let values = [value("rank="), value("thread=")];
        let says_all = values.iter().flatten().count() == terms.len();
        [self.ranks, self.threads] = values.map(|value| value.filter(|_| says_all).unwrap_or_default().to_owned());
    }

    pub fn ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        ui.set_width(680.0);
        ui.heading("Filter ranks");
        if let Some(candidates) = self.tree.as_ref().map(|tree| tree.candidates.clone()) {
            Grid::new("filter").spacing([12.0, 8.0]).show(ui, |ui| {
                ui.label("Presets");
                ui.horizontal(|ui| self.presets_ui(ui, &candidates));
                ui.end_row();
                self.fields_ui(ui, &candidates);
                self.expression_ui(ui);
            });
            self.verdict_ui(ui, &candidates);
            ui.horizontal_top(|ui| {
                self.tree_ui(ui);
                ui.vertical(|ui| self.aside_ui(ui, &candidates));
            });
        }
        ui.add_space(4.0);
        self.buttons_ui(ui, actions);
        actions.push(Action::ask(Topic::DraftCandidates, Request::Lanes(self.draft.cleared())));
        actions.push(Action::ask(Topic::DraftLanes, Request::Lanes(self.draft.clone())));
    }

    fn presets_ui(&mut self, ui: &mut Ui, candidates: &Selection) {
        let has_gpu = self.tree.as_ref().is_some_and(|tree| tree.has_gpu);
        let every_nth = |stride: u32| format!("rank=0::{stride}");
        let mut picked = None;
        let has_ranks = candidates.table.active_ranks > 1;
        for (name, is_useful, expression, about) in [
            ("All", true, String::new(), "Every lane"),
            ("Master threads", candidates.table.is_threaded(), "thread=0".to_owned(), "Thread 0 of each rank"),
            ("CPU", has_gpu, "kind=cpu".to_owned(), "Threads, without GPU streams"),
            ("GPU", has_gpu, "kind=gpu".to_owned(), "GPU streams, without threads"),
            ("Every nth rank", has_ranks, every_nth(self.stride), "Ranks 0, n, 2n and so on"),
        ] {
            let is_current = self.draft.mode == FilterMode::Show && self.draft.expression == expression;
            if is_useful && ui.add(Button::new(name).selected(is_current)).on_hover_text(about).clicked() {
                picked = Some(expression);
            }
        }
        if has_ranks {
            let (label, stride) = (ui.weak("n ="), DragValue::new(&mut self.stride).range(2..=1_000_000).speed(0.1));
            if ui.add(stride).labelled_by(label.id).on_hover_text("Drag it or type it").changed() {
                picked = Some(every_nth(self.stride));
            }
        }
        if let Some(expression) = picked {
            self.draft.mode = FilterMode::Show;
            self.set_expression(expression);
        }
    }

    fn fields_ui(&mut self, ui: &mut Ui, candidates: &Selection) {
        let are_enough = self.draft.expression.trim().is_empty() || !self.ranks.is_empty() || !self.threads.is_empty();
        let field = |ui: &mut Ui, label: Response, text: &mut String, example: &str| {
            let hint = if are_enough { format!("all, or {example}") } else { "see the expression".to_owned() };
            ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(180.0))
                .labelled_by(label.id)
                .on_hover_text("Numbers and ranges, or first:last:stride")
        };
        let label = ui.label("Ranks");
        let fields = ui.horizontal(|ui| {
            let ranks = field(ui, label, &mut self.ranks, "0-15,32");
            if are_enough && std::mem::take(&mut self.wants_focus) {
                ranks.request_focus();
            }
            let label = candidates.table.is_threaded().then(|| ui.label("Threads"));
            [Some(ranks), label.map(|label| field(ui, label, &mut self.threads, "0,2-3"))]
        });
        ui.end_row();
        for field in fields.inner.iter().flatten() {
            if field.changed() {
                let terms = [field_term("rank", &self.ranks), field_term("thread", &self.threads)];
                self.draft.expression = terms.join(" ").trim().to_owned();
            }
            self.apply_on_enter(field);
        }
    }

    fn expression_ui(&mut self, ui: &mut Ui) {
        let label = ui.label("Expression");
        let fault = self.answer().and_then(|answer| answer.as_ref().err()).cloned();
        let field = checked_field(ui, &mut self.draft.expression, "", fault.as_ref(), 596.0).labelled_by(label.id);
        let field = field.on_hover_text("This is the filter. All else in this dialog writes it");
        ui.end_row();
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
        if field.changed() {
            self.fill_fields();
        }
        self.apply_on_enter(&field);
        ui.label("Mode");
        ui.horizontal(|ui| {
            ui.radio_value(&mut self.draft.mode, FilterMode::Show, "Show the lanes that match")
                .on_hover_text("And no others");
            ui.radio_value(&mut self.draft.mode, FilterMode::Hide, "Hide the lanes that match")
                .on_hover_text("And show all others");
        });
        ui.end_row();
    }

    /// The field keeps the focus, for the case that what was typed cannot be applied.
    fn apply_on_enter(&mut self, field: &Response) {
        if is_entered(field) {
            self.is_applying = true;
            field.request_focus();
        }
    }

    /// The answer for the draft as it is now.
    fn answer(&self) -> Option<&Result<Selection, SyntaxError>> {
        self.answered.as_ref().filter(|(filter, _)| *filter == self.draft).map(|(_, answer)| answer)
    }

    fn verdict_ui(&self, ui: &mut Ui, candidates: &Selection) {
        let visuals = ui.visuals();
        let (text, ink) = match &self.answered {
            None => (String::new(), visuals.text_color()),
            Some((filter, Err(error))) => {
                let column = filter.expression.get(..error.place.start).map_or(0, |before| before.chars().count()) + 1;
                (format!("At character {column}: {error}"), visuals.error_fg_color)
            }
            Some((_, Ok(Selection { complaint: Some(complaint), .. }))) => (complaint.clone(), visuals.warn_fg_color),
            Some((_, Ok(Selection { table, lanes, .. }))) => {
                let ranks = describe_ranks(table, lanes).map(|ranks| format!(", in {ranks}")).unwrap_or_default();
                (
                    format!("Shows {} lanes{ranks}", part_of(lanes.len(), candidates.lanes.len())),
                    visuals.hyperlink_color,
                )
            }
        };
        ui.separator();
        ui.add(egui::Label::new(RichText::new(text).size(14.0).color(ink)).wrap());
    }

    fn tree_ui(&mut self, ui: &mut Ui) {
        let Some(tree) = &mut self.tree else { return };
        let height = (ui.content_rect().height() - 300.0).clamp(120.0, 342.0);
        let toggled = egui::Frame::group(ui.style()).show(ui, |ui| {
            ui.set_width(350.0);
            ui.set_height(height);
            ui.vertical(|ui| tree.ui(ui)).inner
        });
        if toggled.inner {
            let shows = self.draft.mode == FilterMode::Show;
            let expression =
                compose(&tree.candidates.table, &tree.candidates.lanes, |lane| tree.is_ticked(lane) == shows);
            self.set_expression(if expression == if shows { "all" } else { "!all" } {
                String::new()
            } else {
                expression
            });
        }
    }

    fn aside_ui(&mut self, ui: &mut Ui, candidates: &Selection) {
        ui.spacing_mut().interact_size.y = 16.0;
        ui.label("In an expression");
        Grid::new("examples").spacing([14.0, 5.0]).show(ui, |ui| {
            for (example, meaning) in EXAMPLES {
                ui.label(RichText::new(example).monospace().size(11.5));
                ui.weak(meaning);
                ui.end_row();
            }
        });
        let empty = candidates.table.count() - candidates.table.active_lanes;
        if empty > 0 {
            ui.add_space(8.0);
            ui.checkbox(
                &mut self.draft.include_empty,
                format!("Include {} on which nothing happens", count_of(empty, "lane")),
            )
            .on_hover_text("The trace defines them, but has no record for them");
        }
    }

    fn buttons_ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let is_usable = |answer: &Result<Selection, SyntaxError>| {
            answer.as_ref().is_ok_and(|selection| selection.complaint.is_none())
        };
        let looks_usable = self.answered.as_ref().is_none_or(|(_, answer)| is_usable(answer));
        self.is_applying |= confirm_or_cancel(ui, looks_usable, "Apply", "Show these lanes (Enter)").clicked();
        if let Some(is_usable) = self.answer().map(is_usable)
            && std::mem::take(&mut self.is_applying)
            && is_usable
        {
            actions.extend([Navigation::Filter(self.draft.clone()).into(), Action::CloseModal]);
        }
    }
}

/// People separate numbers by spaces as often as by commas.
fn field_term(key: &str, typed: &str) -> String {
    let typed = typed.split('-').map(str::trim).collect::<Vec<_>>().join("-");
    let values: Vec<&str> = typed.split([' ', ',', ';']).filter(|value| !value.is_empty()).collect();
    if values.is_empty() || typed.eq_ignore_ascii_case("all") {
        String::new()
    } else {
        format!("{key}={}", values.join(","))
    }
}
