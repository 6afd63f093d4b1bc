//! The pane with all that is stored of one trial.

use egui::{CollapsingHeader, Label, RichText, ScrollArea, Sense, Ui, vec2};

use super::clerk::Fetched;
use super::command::{Command, trial_buttons};
use super::{Desk, sentence};
use crate::app::widgets::{Screen, TEXT_SIZE, primary_button, wrapped_name};
use crate::library::{Contents, Error, Trial, TrialId};
use crate::render::{Align, Colours, Surface, brief, count_of, fit_text, percent, short_name};
use crate::trace::LaneTime;

/// Of each list. The command line has all.
const MOST_ROWS: usize = 100;
const ROW_HEIGHT: f32 = 18.0;

#[derive(Default)]
pub struct Details {
    contents: Fetched<(TrialId, u32), (TrialId, Result<Contents, Error>)>,
}

impl Details {
    pub fn ui(&mut self, ui: &mut Ui, trial: &Trial, desk: &mut Desk) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add(Label::new(RichText::new(trial.name.as_str()).heading()).wrap());
            ui.add(Label::new(RichText::new(format!("{}, trial {}", trial.experiment, trial.id)).weak()).wrap());
            let (picture, _) = ui.allocate_exact_size(vec2(1.0, 1.0 / 3.0) * ui.available_width(), Sense::hover());
            desk.thumbnails.paint(ui, picture, trial, desk.clerk);
            let is_gone = desk.gone.contains(&trial.id);
            ui.horizontal_wrapped(|ui| {
                let open = primary_button(ui, true, if is_gone { "Open the profile" } else { "Open" })
                    .on_hover_text("Show this trial (Enter)");
                desk.commands.extend(open.clicked().then(|| Command::open(trial)));
                trial_buttons(ui, trial, desk.commands);
            });
            if is_gone {
                let words = "The trace is gone. The stored profile still opens, compares and scales.";
                ui.add(Label::new(RichText::new(words).color(ui.visuals().warn_fg_color)).wrap());
            }
            ui.add(
                Label::new(RichText::new(trial.trace.path.to_string_lossy()).small().weak()).wrap().selectable(true),
            );
            if !trial.notes.is_empty() {
                ui.add(Label::new(&trial.notes).wrap().selectable(true));
            }
            let (id, colours) = (trial.id, desk.theme.colours());
            rows_ui(ui, &facts(trial), &colours);
            let ask = || desk.clerk.read(move |library| (id, library.contents(id, MOST_ROWS + 1)));
            match self.contents.get((id, trial.trace.files_stamp), ask).filter(|(of, _)| *of == id) {
                Some((_, Ok(contents))) => contents_ui(ui, contents, trial, &colours),
                Some((_, Err(error))) => {
                    drop(ui.colored_label(ui.visuals().error_fg_color, sentence(&error.to_string())))
                }
                None => _ = ui.weak("Reading…"),
            }
        });
    }
}

struct Row {
    name: String,
    value: String,
    /// For its tooltip, if there is more to say.
    in_full: Option<String>,
}

impl Row {
    fn new(name: &str, value: impl ToString) -> Row {
        Row { name: name.to_owned(), value: value.to_string(), in_full: None }
    }
}

fn facts(trial: &Trial) -> Vec<Row> {
    let efficiency = trial.summary.efficiency;
    let facts = [
        ("Run", Some(trial.summary.in_words())),
        ("Parallel efficiency", efficiency.map(|own| percent(own.parallel))),
        ("Load balance", efficiency.and_then(|own| own.load_balance).map(percent)),
        ("Communication efficiency", efficiency.map(|own| percent(own.communication))),
        ("Format", Some(trial.summary.format.clone())),
        ("Added", Some(trial.added_text())),
    ];
    let fields = trial.fields.iter().map(|(name, value)| Row::new(name, value));
    facts.into_iter().filter_map(|(name, value)| Some(Row::new(name, value?))).chain(fields).collect()
}

fn contents_ui(ui: &mut Ui, contents: &Contents, trial: &Trial, colours: &Colours) {
    let functions = contents.functions.iter().map(|own| {
        let calls = own.calls.map(|calls| count_of(calls as usize, "call"));
        let mean = |time: LaneTime| LaneTime(time.0 / u128::from(trial.summary.lanes.max(1)));
        let inclusive = own.inclusive.map(|time| format!("{} per lane with what it calls", mean(time)));
        let value = own.exclusive.map(|time| mean(time).to_string()).or(calls.clone()).unwrap_or_default();
        let in_full = Vec::from_iter([Some(own.name.clone()), inclusive, calls].into_iter().flatten()).join("\n");
        Row { name: short_name(&own.name), value, in_full: Some(in_full) }
    });
    let user_events = contents.user_events.iter().map(|own| {
        let [min, max, mean] = [own.min, own.max, own.mean].map(|value| value.map(brief).unwrap_or_default());
        let in_full = format!("{}\n{}, from {min} to {max}", own.name, count_of(own.count as usize, "value"));
        Row { in_full: Some(in_full), ..Row::new(&own.name, mean) }
    });
    let machines = contents.machines.iter().map(|own| {
        let node = own.node.map_or("–".to_owned(), |node| node.to_string());
        Row::new(&own.label, format!("{node}, {}, {}", own.context, own.thread))
    });
    let sections: [(&str, &str, Vec<Row>); 4] = [
        ("Metadata", "", contents.metadata.iter().map(|(name, value)| Row::new(name, value)).collect()),
        ("Machines", "node, context, thread", machines.collect()),
        ("User events", "mean", user_events.collect()),
        ("Functions", "exclusive, mean per lane", functions.collect()),
    ];
    if !contents.warnings.is_empty() {
        let title = RichText::new(count_of(contents.warnings.len(), "warning")).color(ui.visuals().warn_fg_color);
        CollapsingHeader::new(title)
            .id_salt("warnings")
            .show_unindented(ui, |ui| {
                contents.warnings.iter().take(MOST_ROWS).for_each(|warning| drop(ui.add(Label::new(warning).wrap())));
            })
            .header_response
            .on_hover_text("What was wrong with the trace when it was added");
    }
    for (title, about, rows) in sections.iter().filter(|(.., rows)| !rows.is_empty()) {
        let section = CollapsingHeader::new(*title).default_open(*title == "Functions").show_unindented(ui, |ui| {
            rows_ui(ui, &rows[..rows.len().min(MOST_ROWS)], colours);
            if rows.len() > MOST_ROWS {
                ui.weak(format!("The first {MOST_ROWS}. `traceloom library show {}` has all.", trial.id));
            }
        });
        section.header_response.clone().on_hover_text("Click to fold or unfold it");
        if section.fully_open() {
            let at = [ui.max_rect().right() - 10.0, section.header_response.rect.center().y];
            Screen::new(ui.painter().clone()).text(at, Align::Right, about, 11.5, colours.faint_text);
        }
    }
}

fn rows_ui(ui: &mut Ui, rows: &[Row], colours: &Colours) {
    let mut screen = Screen::new(ui.painter().clone());
    let (all, _) =
        ui.allocate_exact_size(vec2(ui.available_width() - 10.0, ROW_HEIGHT * rows.len() as f32), Sense::hover());
    for (position, row) in rows.iter().enumerate() {
        let rect = all.with_max_y(all.top() + ROW_HEIGHT).translate(vec2(0.0, ROW_HEIGHT * position as f32));
        if !ui.is_rect_visible(rect) {
            continue;
        }
        let [name, value] = [&row.name, &row.value]
            .map(|text| String::from_iter(text.chars().take(200).map(|c| if c.is_control() { ' ' } else { c })));
        let name_width = screen.text_width(&name, TEXT_SIZE).min(rect.width() * 0.5);
        let value = fit_text(&screen, &value, TEXT_SIZE, rect.width() - name_width - 12.0);
        let name = fit_text(&screen, &name, TEXT_SIZE, rect.width() - screen.text_width(&value, TEXT_SIZE) - 11.0);
        screen.text([rect.left(), rect.center().y], Align::Left, &name, TEXT_SIZE, colours.faint_text);
        screen.text([rect.right(), rect.center().y], Align::Right, &value, TEXT_SIZE, colours.text);
        let (response, both) = (ui.interact(rect, ui.scope_id().with(position), Sense::hover()), || {
            format!("{}: {}", row.name, row.value)
        });
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, both()));
        if row.in_full.is_some() || name != row.name || value != row.value {
            response.on_hover_ui(|ui| wrapped_name(ui, &row.in_full.clone().unwrap_or_else(both)));
        }
    }
}
