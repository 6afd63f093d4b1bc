//! The findings themselves: a sentence each, which a click leads to.

use egui::{Align2, FontId, Rect, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::app::action::{Action, Visit};
use crate::app::details::Desk;
use crate::app::look::colour;
use crate::app::widgets::{TEXT_SIZE, why_empty};
use crate::query::findings::{Finding, Kind, Report};
use crate::render::percent;

const COST_WIDTH: f32 = 132.0;
const PADDING: f32 = 4.0;

pub fn ui(ui: &mut Ui, report: &Report, chosen: &mut Option<usize>, desk: &mut Desk) {
    ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        if report.findings.is_empty() {
            why_empty(ui, &report.why_no_findings());
        }
        let greatest = report.findings.iter().map(|finding| finding.share).fold(0.1, f64::max);
        for (index, finding) in report.findings.iter().enumerate() {
            if row(ui, finding, finding.share / greatest, *chosen == Some(index), desk).clicked() {
                *chosen = Some(index);
                let (time, function) = (Some(finding.time), finding.function.full_name.clone());
                desk.actions.push(Action::Visit(Visit {
                    time,
                    lane: finding.focus,
                    function,
                    example: finding.example,
                }));
            }
        }
        ui.add_space(8.0);
        for note in &report.notes {
            ui.label(egui::RichText::new(note).small().weak());
        }
    });
}

fn row(ui: &mut Ui, finding: &Finding, bar: f64, is_chosen: bool, desk: &Desk) -> egui::Response {
    let (colours, font, width) =
        (&desk.sight.colours, FontId::proportional(TEXT_SIZE + 0.5), ui.available_width() - 10.0);
    let text =
        ui.painter().layout(finding.summary.clone(), font.clone(), colour(colours.text), width - COST_WIDTH - PADDING);
    let line = text.rows.first().map_or(0.0, |row| row.height());
    let (rect, response) = ui.allocate_exact_size(vec2(width, text.size().y + 2.0 * PADDING), Sense::click());
    response.widget_info(|| WidgetInfo::selected(egui::Role::Button, true, is_chosen, &finding.summary));
    if is_chosen || response.hovered() || response.has_focus() {
        let fill = if is_chosen { ui.visuals().selection.bg_fill } else { ui.visuals().widgets.inactive.bg_fill };
        ui.painter().rect_filled(rect, 3.0, fill);
    }
    let cell = Rect::from_min_size(rect.min + vec2(PADDING, PADDING), vec2(COST_WIDTH - 16.0, line));
    let filled = cell.with_max_x(cell.left() + (cell.width() * bar as f32).max(1.0));
    ui.painter().rect_filled(filled, 1.0, colour(colours.accent).gamma_multiply(0.3));
    let cost = format!("{}{}", if finding.is_estimate { "≈ " } else { "" }, finding.cost.in_words());
    for (x, text, ink) in
        [(cell.right() - 48.0, cost, colours.text), (cell.right() - 2.0, percent(finding.share), colours.text)]
    {
        ui.painter().text(pos2(x, cell.center().y), Align2::RIGHT_CENTER, text, font.clone(), colour(ink));
    }
    ui.painter().galley(rect.min + vec2(COST_WIDTH, PADDING), text, colour(colours.text));
    let whose = if finding.kind == Kind::GpuIdle { "GPUs" } else { "threads" };
    let (kind, share) = (finding.kind.name(), percent(finding.share));
    response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text(format!(
        "This {kind} costs {share} of the time of all {whose}. Click to go there; Z then zooms to one of its calls."
    ))
}
