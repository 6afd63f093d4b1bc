//! The pages that list times: waiting, the critical path, idle GPUs and similar lanes.

use egui::{Rect, Response, RichText, ScrollArea, Ui, vec2};

use crate::app::action::{Action, Edit, Navigation, Visit};
use crate::app::commands::hint;
use crate::app::details::Desk;
use crate::app::look::colour;
use crate::app::widgets::{Screen, TEXT_SIZE, list_row, primary_button, why_empty};
use crate::query::Level;
use crate::query::filter::LaneFilter;
use crate::query::findings::{GpuIdle, Named, Ranking, Report};
use crate::render::{Align, Surface, count_of, fit_text, percent, readable};
use crate::trace::{LaneId, LaneTime};

/// What the shares in a list are of, and how much fills a bar.
#[derive(Clone, Copy)]
struct Scale {
    whole: LaneTime,
    greatest: LaneTime,
}

impl Scale {
    fn of<T>(ranking: &Ranking<T>, whole: LaneTime) -> Scale {
        Scale { whole, greatest: ranking.rows.first().map_or(whole, |(_, time)| *time) }
    }
}

/// A label, an amount, and a share over a bar.
fn row(ui: &mut Ui, label: &str, about: &str, amount: &str, [share, length]: [f64; 2], desk: &Desk) -> Response {
    let (response, colours) = (list_row(ui, label, false), &desk.sight.colours);
    let (rect, mut screen) = (response.rect, Screen::new(ui.painter().clone()));
    let (y, bar) = (rect.center().y, Rect::from_min_size(rect.min + vec2(84.0, 2.5), vec2(56.0, rect.height() - 5.0)));
    let filled = bar.with_max_x(bar.left() + bar.width() * length.min(1.0) as f32);
    ui.painter().rect_filled(filled, 1.0, colour(colours.accent).gamma_multiply(0.3));
    screen.text([bar.left() - 6.0, y], Align::Right, amount, TEXT_SIZE, colours.text);
    screen.text([bar.right() - 2.0, y], Align::Right, &percent(share), TEXT_SIZE, colours.text);
    let fitted = fit_text(&screen, label, TEXT_SIZE, rect.right() - bar.right() - 22.0).into_owned();
    screen.text([bar.right() + 10.0, y], Align::Left, &fitted, TEXT_SIZE, colours.text);
    response.on_hover_text(if fitted == label { about.to_owned() } else { format!("{label}\n{about}") })
}

fn time_row(ui: &mut Ui, label: &str, about: &str, time: LaneTime, scale: Scale, desk: &Desk) -> Response {
    row(ui, label, about, &time.to_string(), [scale.whole, scale.greatest].map(|whole| time.share_of(whole)), desk)
}

fn column(ui: &mut Ui, title: &str, rows: impl FnOnce(&mut Ui)) {
    ui.add(egui::Label::new(RichText::new(title).strong()).truncate());
    ScrollArea::vertical().id_salt(title).auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        rows(ui)
    });
}

/// `describe` gives a row's label, and the lane and the function that a click shows.
fn ranking_ui<T>(
    ui: &mut Ui,
    ranking: &Ranking<T>,
    whole: LaneTime,
    desk: &mut Desk,
    describe: impl Fn(&T) -> (String, Option<LaneId>, Option<&Named>),
) {
    let scale = Scale::of(ranking, whole);
    for (key, time) in &ranking.rows {
        let (label, lane, named) = describe(key);
        if time_row(ui, &label, "Click to see it in the timeline", *time, scale, desk).clicked() {
            let function = named.and_then(|named| named.full_name.clone());
            desk.actions.push(Action::Visit(Visit { lane, function, ..Visit::default() }));
        }
    }
    if ranking.others > 0 {
        time_row(ui, &count_of(ranking.others, "other"), "Each has less than those above", ranking.rest, scale, desk);
    }
}

fn of_function(named: &Named) -> (String, Option<LaneId>, Option<&Named>) {
    (named.text.clone(), None, Some(named))
}

fn switch(ui: &mut Ui, name: &str, mut is_on: bool, action: Action, desk: &mut Desk) {
    if ui.checkbox(&mut is_on, name).on_hover_text(hint(&action)).changed() {
        desk.actions.push(action);
    }
}

pub fn waiting_ui(ui: &mut Ui, report: &Report, desk: &mut Desk) {
    let Some(waiting) = &report.waiting else { return why_empty(ui, &format!("Waiting is {}.", Report::NO_WAITING)) };
    let (table, whole) = (&desk.sight.shown.table, report.thread_time);
    let is_painted = desk.sight.style.level == Level::Waits;
    switch(ui, "Paint waiting apart from transfer", is_painted, Navigation::ToggleWaits.into(), desk);
    ui.columns_const(|[left, right]| {
        column(left, "By kind, as shares of all threads' time", |ui| {
            let scale = Scale {
                whole,
                greatest: waiting.kinds.iter().map(|total| total.time()).fold(waiting.transfer, Ord::max),
            };
            for total in waiting.totals() {
                time_row(ui, &total.label(), total.kind.meaning(), total.time(), scale, desk);
            }
            if waiting.in_mpi.0 > 0 {
                let about = "Time in MPI in which nobody is waited for";
                time_row(ui, "the rest of MPI: transfer and overhead", about, waiting.transfer, scale, desk);
            }
        });
        column(right, "By the rank and function that caused it", |ui| {
            if waiting.causes.rows.is_empty() {
                let is_measured = waiting.kinds.iter().all(|total| total.estimated.0 == 0);
                ui.weak(if is_measured {
                    "Nobody waits."
                } else {
                    "Not available: the trace does not record who is waited for."
                });
            }
            ranking_ui(ui, &waiting.causes, whole, desk, |cause| {
                let label = format!("{} in {} ({})", cause.culprit(table), cause.function.text, cause.kind.name());
                (label, Some(cause.lane), Some(&cause.function))
            });
        });
    });
}

pub fn path_ui(ui: &mut Ui, report: &Report, desk: &mut Desk) {
    let Some(path) = &report.critical_path else {
        return why_empty(ui, &format!("The critical path is {}.", Report::NO_PATH));
    };
    let table = &desk.sight.shown.table;
    switch(ui, "Draw it over the timeline", desk.sight.document.shows_path, Edit::TogglePath.into(), desk);
    ui.columns_const(|[left, right]| {
        column(left, "By function", |ui| ranking_ui(ui, &path.by_function, path.time, desk, of_function));
        column(right, if table.active_ranks > 1 { "By rank" } else { "By thread" }, |ui| {
            ranking_ui(ui, &path.by_rank, path.time, desk, |&lane| (table.rank_label(lane), Some(lane), None))
        });
    });
}

pub fn gpu_ui(ui: &mut Ui, gpu: &GpuIdle, desk: &mut Desk) {
    let title = format!(
        "GPUs idle for {}, {} of their time, while the CPU is in",
        gpu.idle,
        percent(gpu.idle.share_of(gpu.whole))
    );
    column(ui, &title, |ui| {
        // First, since it may be the most and the list is long.
        if gpu.unexplained.0 > 0 {
            time_row(
                ui,
                "nothing: no CPU thread in scope is recorded as active",
                "Such as before the first record and after the last",
                gpu.unexplained,
                Scale::of(&gpu.by_function, gpu.whole),
                desk,
            );
        }
        ranking_ui(ui, &gpu.by_function, gpu.whole, desk, of_function);
    });
}

pub fn clusters_ui(ui: &mut Ui, report: &Report, desk: &mut Desk) {
    let (similarity, current) = (&report.similarity, &desk.sight.region.filter);
    let lanes: usize = similarity.clusters.iter().map(|cluster| cluster.size).sum();
    let filter = LaneFilter { expression: similarity.expression.clone(), ..current.cleared() };
    ui.horizontal(|ui| {
        let can_narrow = similarity.shown < lanes && filter.expression != current.expression;
        let button = primary_button(ui, can_narrow, "Show one of each, and the outliers");
        if button.on_hover_text("Sets the lane filter. Undo brings all lanes back").clicked() {
            desk.actions.push(Navigation::Filter(filter).into());
        }
        ui.weak(format!("{} in place of {}", count_of(similarity.shown, "lane"), readable(lanes as f64)));
    });
    column(ui, &format!("{} of lanes", count_of(similarity.clusters.len(), "kind")), |ui| {
        for cluster in &similarity.clusters {
            let (members, outlier) = (&cluster.members, if cluster.is_outlier { " (outlier)" } else { "" });
            let label = format!("{members}{outlier}: {}", cluster.profile());
            let (typical, spread) = (desk.sight.shown.table.label(cluster.representative), percent(cluster.spread));
            let about =
                format!("{typical} is typical. None spends more than {spread} of its time otherwise than the mean.");
            let share = cluster.size as f64 / lanes as f64;
            if row(ui, &label, &about, &count_of(cluster.size, "lane"), [share; 2], desk).clicked() {
                desk.actions.push(Action::Visit(Visit { lane: Some(cluster.representative), ..Visit::default() }));
            }
        }
    });
}
