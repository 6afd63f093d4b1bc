//! The table of trials. Only the visible rows are laid out.

use egui::{Checkbox, Key, Modifiers, Rect, Response, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2};

use super::Desk;
use super::command::{Command, trial_buttons};
use super::form::Subject;
use crate::app::widgets::{Screen, SortHeading, TEXT_SIZE, button};
use crate::library::{Trial, TrialId};
use crate::render::{Align, Rgb, Surface, fit_text, percent};

const ROW_HEIGHT: f32 = 58.0;
const THUMBNAIL: [f32; 2] = [144.0, 48.0];
const TICK_WIDTH: f32 = 30.0;
const NAME_LEFT: f32 = TICK_WIDTH + THUMBNAIL[0] + 12.0;
const LEAST_NAME_WIDTH: f32 = 170.0;
const SMALL: f32 = 11.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Column {
    /// As the library has them: by experiment, and then by ranks.
    #[default]
    Trial,
    Ranks,
    Threads,
    Time,
    Efficiency,
    Added,
}

impl Column {
    /// In the order in which they get room.
    const NUMBERS: [Column; 5] = [Column::Ranks, Column::Time, Column::Added, Column::Efficiency, Column::Threads];

    fn title(self) -> &'static str {
        ["Trial", "Ranks", "Threads", "Time", "Parallel eff.", "Added"][self as usize]
    }

    fn width(self) -> f32 {
        [0.0, 56.0, 66.0, 72.0, 86.0, 122.0][self as usize]
    }

    fn text(self, trial: &Trial) -> String {
        match self {
            Column::Trial => trial.name.to_string(),
            Column::Ranks => trial.summary.ranks.to_string(),
            Column::Threads => trial.summary.threads.to_string(),
            Column::Time => trial.summary.duration.map(|time| time.to_string()).unwrap_or_default(),
            Column::Efficiency => trial.summary.efficiency.map(|own| percent(own.parallel)).unwrap_or_default(),
            Column::Added => trial.added_text(),
        }
    }

    fn size(self, trial: &Trial) -> f64 {
        match self {
            Column::Trial => 0.0,
            Column::Ranks => trial.summary.ranks.into(),
            Column::Threads => trial.summary.threads.into(),
            Column::Time => trial.summary.duration.map_or(f64::INFINITY, |time| time.0 as f64),
            Column::Efficiency => trial.summary.efficiency.map_or(f64::INFINITY, |own| own.parallel),
            Column::Added => -trial.id.0 as f64,
        }
    }

    /// Those that fit into `row`, each with its right edge.
    fn placed(row: Rect) -> Vec<(Column, f32)> {
        let mut room = row.width() - NAME_LEFT - LEAST_NAME_WIDTH;
        let fits = |column: &Column| {
            room -= column.width();
            room >= 0.0
        };
        let mut columns: Vec<Column> = Column::NUMBERS.into_iter().take_while(fits).collect();
        columns.sort_by_key(|&column| column as usize);
        let mut right = row.right() - 14.0 - columns.iter().map(|column| column.width()).sum::<f32>();
        let place = |column: Column| {
            right += column.width();
            (column, right)
        };
        columns.into_iter().map(place).collect()
    }
}

#[derive(Default)]
pub struct TrialList {
    sorted_by: Column,
    is_reversed: bool,
    /// The one whose details are shown.
    current: Option<TrialId>,
    /// In the order of ticking. They stay ticked out of sight, to compare trials of different experiments.
    pub ticked: Vec<TrialId>,
    must_reveal: bool,
    offset: f32,
}

impl TrialList {
    pub fn sort(&self, trials: &mut [&Trial]) {
        trials.sort_by(|a, b| self.sorted_by.size(a).total_cmp(&self.sorted_by.size(b)));
        if self.is_reversed {
            trials.reverse();
        }
    }

    pub fn go_to(&mut self, trial: TrialId) {
        (self.current, self.must_reveal) = (Some(trial), true);
    }

    fn position(&self, trials: &[&Trial]) -> usize {
        trials.iter().position(|trial| Some(trial.id) == self.current).unwrap_or(0)
    }

    pub fn current<'a>(&self, trials: &[&'a Trial]) -> Option<&'a Trial> {
        trials.get(self.position(trials)).copied()
    }

    fn toggle(&mut self, trial: TrialId) {
        match self.ticked.iter().position(|&own| own == trial) {
            Some(position) => drop(self.ticked.remove(position)),
            None => self.ticked.push(trial),
        }
    }

    /// While the user `is_searching`, only the keys that do not edit the text.
    pub fn read_keys(&mut self, ui: &Ui, trials: &[&Trial], is_searching: bool, desk: &mut Desk) {
        let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let page = (ui.available_height() / ROW_HEIGHT) as isize - 1;
        let mut steps = vec![(Key::ArrowUp, -1), (Key::ArrowDown, 1), (Key::PageUp, -page), (Key::PageDown, page)];
        steps.extend([(Key::Home, isize::MIN), (Key::End, isize::MAX)].into_iter().filter(|_| !is_searching));
        for (_, step) in steps.into_iter().filter(|&(key, _)| pressed(key)) {
            let position = self.position(trials).saturating_add_signed(step);
            trials.get(position).or(trials.last()).into_iter().for_each(|trial| self.go_to(trial.id));
        }
        let Some(trial) = self.current(trials) else { return };
        if pressed(Key::Enter) {
            desk.commands.push(Command::open(trial));
        } else if pressed(Key::F2) {
            desk.commands.push(Command::Ask(Subject::rename_trial(trial)));
        } else if !is_searching && pressed(Key::Delete) {
            desk.commands.push(Command::Ask(Subject::remove(&[trial])));
        } else if !is_searching && pressed(Key::Space) {
            self.toggle(trial.id);
        }
    }

    /// Each row names its experiment if the trials `are_mixed`.
    pub fn ui(&mut self, ui: &mut Ui, trials: &[&Trial], are_mixed: bool, desk: &mut Desk) {
        ui.spacing_mut().item_spacing.y = 0.0;
        self.header_ui(ui, desk);
        let (current, mut scroll) = (self.position(trials), ScrollArea::vertical().auto_shrink(false));
        if std::mem::take(&mut self.must_reveal) {
            let top = current as f32 * ROW_HEIGHT;
            scroll = scroll.vertical_scroll_offset(self.offset.max(top + ROW_HEIGHT - ui.available_height()).min(top));
        }
        let shown = scroll.show_rows(ui, ROW_HEIGHT, trials.len(), |ui, visible| {
            let mut screen = Screen::new(ui.painter().clone());
            for position in visible {
                let trial = trials[position];
                let row = self.row_ui(ui, trial, position == current);
                paint_row(ui, &mut screen, row.rect, trial, are_mixed, desk);
                let modifiers = ui.input(|input| input.modifiers);
                if row.clicked() && modifiers.shift {
                    let range = trials[position.min(current)..=position.max(current)].iter().map(|trial| trial.id);
                    self.ticked.extend(Vec::from_iter(range.filter(|id| !self.ticked.contains(id))));
                } else if row.clicked() && modifiers.command {
                    self.toggle(trial.id);
                } else if row.double_clicked() {
                    desk.commands.push(Command::open(trial));
                } else if row.clicked() || row.secondary_clicked() {
                    self.current = Some(trial.id);
                }
                row.context_menu(|ui| {
                    desk.commands.extend(button(ui, "Open", "Show this trial (Enter)").then(|| Command::open(trial)));
                    trial_buttons(ui, trial, desk.commands);
                });
            }
        });
        self.offset = shown.state.clamped_offset().y;
    }

    fn row_ui(&mut self, ui: &mut Ui, trial: &Trial, is_current: bool) -> Response {
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
        // The arrow keys go through the rows, which therefore take no focus.
        let row = ui.interact(rect, ui.scope_id().with(trial.id), Sense::CLICK);
        let label = || format!("Trial {}, {}", trial.address(), trial.summary.in_words());
        row.widget_info(|| WidgetInfo::selected(egui::Role::Button, true, is_current, label()));
        if is_current || row.contains_pointer() {
            let fill = if is_current { ui.visuals().selection.bg_fill } else { ui.visuals().faint_bg_color };
            ui.painter().rect_filled(rect.shrink2(vec2(0.0, 1.0)), 4.0, fill);
        }
        let room =
            Rect::from_center_size(pos2(rect.left() + TICK_WIDTH / 2.0 + 4.0, rect.center().y), vec2(22.0, 22.0));
        let mut is_ticked = self.ticked.contains(&trial.id);
        let mut within = ui.new_child(UiBuilder::new().max_rect(room).id_salt(trial.id));
        within.visuals_mut().widgets.inactive.bg_stroke = ui.visuals().window_stroke;
        let tick = within.add(Checkbox::without_text(&mut is_ticked));
        tick.widget_info(|| {
            WidgetInfo::selected(egui::Role::CheckBox, true, is_ticked, format!("Tick {}", trial.name))
        });
        if tick.on_hover_text("Tick two trials to compare them").changed() {
            self.toggle(trial.id);
        }
        row.on_hover_text("Double-click to open it; right-click for more")
    }

    fn header_ui(&mut self, ui: &mut Ui, desk: &Desk) {
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 22.0), Sense::hover());
        let (mut screen, colours) = (Screen::new(ui.painter().clone()), desk.theme.colours());
        let first = (Column::Trial, rect.left() + NAME_LEFT + screen.text_width(Column::Trial.title(), SMALL));
        for (column, right) in std::iter::once(first).chain(Column::placed(rect)) {
            let (title, is_sorted) = (column.title(), column == self.sorted_by);
            let cell =
                Rect::from_x_y_ranges(right - screen.text_width(title, SMALL) - 14.0..=right + 4.0, rect.y_range());
            let falls = is_sorted.then_some(self.is_reversed != (column == Column::Added));
            let heading =
                SortHeading { title, subject: title, about: "Click to sort by it", align: Align::Right, falls };
            if heading.show(ui, &mut screen, cell, &colours).clicked() {
                (self.sorted_by, self.is_reversed) = (column, is_sorted && !self.is_reversed);
            }
        }
    }
}

fn paint_row(ui: &Ui, screen: &mut Screen, row: Rect, trial: &Trial, names_experiment: bool, desk: &mut Desk) {
    let (colours, columns, y) = (desk.theme.colours(), Column::placed(row), row.center().y);
    let picture = Rect::from_min_size(pos2(row.left() + TICK_WIDTH, y - THUMBNAIL[1] / 2.0), THUMBNAIL.into());
    desk.thumbnails.paint(ui, picture, trial, desk.clerk);
    for &(column, right) in &columns {
        let ink = if column == Column::Added { colours.faint_text } else { colours.text };
        screen.text([right, y - 9.0], Align::Right, &column.text(trial), TEXT_SIZE, ink);
    }
    let (mut left, right) = (row.left() + NAME_LEFT, row.right() - 14.0);
    let name_room = columns.first().map_or(right, |&(column, right)| right - column.width()) - left;
    screen.text(
        [left, y - 9.0],
        Align::Left,
        &fit_text(screen, trial.name.as_str(), 14.5, name_room),
        14.5,
        colours.text,
    );
    if desk.gone.contains(&trial.id) {
        let ([red, green, blue, _], words) = (ui.visuals().warn_fg_color.to_array(), "trace gone");
        screen.text([left, y + 11.0], Align::Left, words, SMALL, Rgb([red, green, blue]));
        left += screen.text_width(words, SMALL) + 12.0;
    }
    let fields = trial.fields.iter().map(|(name, value)| format!("{name}={value}"));
    let about =
        names_experiment.then(|| trial.experiment.to_string()).into_iter().chain([trial.summary.format.clone()]);
    let about = Vec::from_iter(about.chain(fields).chain(trial.notes.lines().next().map(str::to_owned))).join("  ·  ");
    let about = about.replace(char::is_control, " ");
    screen.text(
        [left, y + 11.0],
        Align::Left,
        &fit_text(screen, &about, SMALL, right - left),
        SMALL,
        colours.faint_text,
    );
}
