//! What is in view, whether it is exact, what was wrong with the trace, and how far loading is.

use egui::{Align, Button, Label, Layout, RichText, ScrollArea, Ui};

use super::action::{Action, Actions, Edit, Navigation};
use super::document::Sight;
use super::opening::Opening;
use super::widgets::{button, shortened, toggled_popup};
use crate::render::{Highlight, Mode, count_of, short_name};

pub struct Status<'a> {
    pub sight: Option<&'a Sight<'a>>,
    pub is_exact: bool,
    pub warnings: Vec<&'a String>,
    pub opening: Option<&'a Opening>,
    pub news: Option<&'a str>,
}

pub fn ui(ui: &mut Ui, status: &Status, actions: &mut Actions) {
    ui.horizontal(|ui| {
        if let Some(sight) = status.sight {
            if sight.document.has_lanes() {
                sight_ui(ui, sight, status.is_exact);
            }
            modifiers_ui(ui, sight, actions);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some(opening) = status.opening {
                if button(ui, "Cancel", "Stop loading, and keep what has been read") {
                    actions.push(Action::CancelLoading);
                }
                ui.add(opening.bytes.bar());
            }
            match status.news {
                Some(news) => {
                    drop(ui.add(Label::new(RichText::new(news).color(ui.visuals().hyperlink_color)).truncate()))
                }
                None => warnings_ui(ui, &status.warnings),
            }
        });
    });
}

fn sight_ui(ui: &mut Ui, sight: &Sight, is_exact: bool) {
    let (word, meaning) = match (is_exact, sight.document.is_loading) {
        (true, false) => ("exact", "Every segment in view is counted in the picture"),
        (true, true) => ("partial", "Exact for what has been read so far"),
        (false, _) => ("preview", "Sampled or scaled; the exact picture is on its way"),
    };
    let ink = if word == "exact" { ui.visuals().weak_text_color() } else { ui.visuals().warn_fg_color };
    ui.add_sized([48.0, 18.0], Label::new(RichText::new(word).color(ink))).on_hover_text(meaning);
    ui.separator();
    ui.label(sight.describe(&sight.region));
    if sight.style.mode == Mode::Longest {
        ui.separator();
        ui.colored_label(ui.visuals().warn_fg_color, "longest function only");
    }
}

/// Whatever makes the picture or the numbers differ from the plain ones, each with a way to end it.
fn modifiers_ui(ui: &mut Ui, sight: &Sight, actions: &mut Actions) {
    let (document, filter) = (sight.document, &sight.region.filter);
    let brief = |name: &str| shortened(&short_name(name), 32).into_owned();
    let marks = &document.marks;
    let unfolded = marks.unfolded.filter(|&lane| sight.has_lane(lane)).map(|lane| sight.shown.table.title(lane));
    let highlight = if let Some(Highlight::Item(label)) = &document.marks.highlight { Some(label) } else { None };
    let hidden = match &sight.region.hidden[..] {
        [] => None,
        [only] => Some(brief(only)),
        all => Some(count_of(all.len(), "pattern")),
    };
    let order = filter.order.as_ref().map(|order| {
        format!("{} time in {} first", if order.least_first { "Least" } else { "Most" }, brief(&order.function))
    });
    let is_narrowed = !document.has_lanes() && !filter.expression.is_empty();
    let chips: [(Option<String>, Action); 9] = [
        (document.view().is_folded.then(|| "Threads folded".to_owned()), Navigation::ToggleFold.into()),
        ((!marks.pinned.is_empty()).then(|| format!("{} pinned", marks.pinned.len())), Edit::UnpinAll.into()),
        (unfolded.map(|lane| format!("{lane} unfolded")), Edit::ToggleUnfolded(marks.unfolded).into()),
        (highlight.map(|label| format!("Highlighting {}", brief(label))), Edit::Highlight(None).into()),
        (
            document.marks.measured.map(|time| format!("Measured {}", sight.length_text(time.duration()))),
            Edit::Measure(None).into(),
        ),
        (hidden.map(|hidden| format!("Hiding {hidden}")), Navigation::Hide(Vec::new()).into()),
        (order, Navigation::Order(None).into()),
        (document.view_colours.as_ref().map(|_| "The view's colours".to_owned()), Edit::DropViewColours.into()),
        (is_narrowed.then(|| format!("Only {}", filter.expression)), Navigation::Filter(filter.cleared()).into()),
    ];
    for (text, action) in chips.into_iter().filter_map(|(text, action)| Some((text?, action))) {
        let chip = Button::new(format!("{text}  ×")).selected(true).truncate();
        actions.extend(ui.add(chip).on_hover_text("Click to end this").clicked().then_some(action));
    }
}

fn warnings_ui(ui: &mut Ui, warnings: &[&String]) {
    let Some(first) = warnings.first() else { return };
    let ink = ui.visuals().warn_fg_color;
    let button = ui
        .button(RichText::new(count_of(warnings.len(), "warning")).color(ink))
        .on_hover_text("List what was wrong with the trace, and what is missing");
    ui.add(Label::new(RichText::new(*first).color(ink)).truncate());
    toggled_popup(&button).width(560.0).show(|ui| {
        ScrollArea::vertical().max_height(360.0).show(ui, |ui| {
            warnings.iter().for_each(|warning| drop(ui.add(Label::new(*warning).wrap().selectable(true))));
        });
    });
}
