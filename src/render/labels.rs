//! Lane labels: ranks, with their threads and GPU streams under them, thinned when there is no room for all.

use std::ops::Range;

use super::ruler::round_step;
use super::{Align, Area, Colours, Rgb, Rows, Surface, count_of, fit_text};
use crate::trace::{LaneId, LaneTable};

const TEXT_SIZE: f32 = 12.0;
const SMALL_TEXT_SIZE: f32 = 9.5;
const LINE_HEIGHT: f32 = 12.0;
const PADDING: f32 = 6.0;
const LONGEST_NAME: f32 = 190.0;

/// The width that the labels of any lanes of `table` need. It does not change with the view.
pub fn width(surface: &impl Surface, table: &LaneTable) -> f32 {
    let (Some(last), Some(widest)) = (table.count().checked_sub(1), table.widest) else { return 0.0 };
    let rank = format!("Rank {}", table[LaneId(last as u32)].place.rank.unwrap_or(0));
    let width = |text: &str| surface.text_width(text, TEXT_SIZE).min(LONGEST_NAME);
    let widest = match (has_ranks(table), table.has_units) {
        (true, true) => width(&format!("{rank}  ")) + width(&table.short_title(widest)),
        (true, false) => width(&rank).max(width(&table.title(widest))),
        (false, _) => width(&table.title(widest)),
    };
    (widest + 3.0 * PADDING).ceil()
}

fn has_ranks(table: &LaneTable) -> bool {
    table.count() > 0 && table.labelled_rank(LaneId(table.count() as u32 - 1)).is_some()
}

/// Draws a faint line in the gap between tall lanes of different ranks, without which empty ones would run together.
pub fn draw_borders(surface: &mut impl Surface, table: &LaneTable, lanes: &[LaneId], rows: &Rows, canvas: Area) {
    const LINE: Rgb = Rgb([0x3c, 0x41, 0x4d]);
    let scale = canvas.height() / rows.height as f32;
    if (rows.lane_height() as f32) * scale < 2.0 * LINE_HEIGHT || rows.is_folded() {
        return;
    }
    for (row, &[upper, lower]) in lanes.array_windows().enumerate() {
        if table.labelled_rank(upper).is_none() || table[upper].place.rank != table[lower].place.rank {
            let gap = rows.extent(row..row + 1).end..rows.extent(row + 1..row + 2).start;
            let y = canvas.top + ((gap.start + gap.end - 1.0) / 2.0).floor() as f32 * scale;
            surface.fill(Area { top: y, bottom: y + scale, ..canvas }, LINE);
        }
    }
}

/// Draws the labels of `lanes` in `area`, which is as tall as the canvas. Costs the labels, not the lanes.
pub fn draw(
    surface: &mut impl Surface,
    table: &LaneTable,
    lanes: &[LaneId],
    rows: &Rows,
    area: Area,
    colours: &Colours,
) {
    let scale = area.height() / rows.height as f32;
    let extent = |group: Range<usize>| {
        let pixels = rows.extent(group);
        area.top + pixels.start as f32 * scale..area.top + pixels.end as f32 * scale
    };
    let opened =
        rows.opened().map(|pixels| area.top + pixels.start as f32 * scale..area.top + pixels.end as f32 * scale);
    // Of a rank with an unfolded lane, that of its lanes above the opening.
    let middle = |y: &Range<f32>| {
        y.start.midpoint(opened.as_ref().map(|opened| opened.start).filter(|top| y.contains(top)).unwrap_or(y.end))
    };
    let (ranked, pitch) = (
        has_ranks(table),
        (area.height() - opened.as_ref().map_or(0.0, |y| y.end - y.start)) / lanes.len().max(1) as f32,
    );
    let grouped = ranked && table.has_units;
    let shows_units = grouped && pitch >= 10.0 && !rows.is_folded();
    let unit_size = if pitch < 14.0 { SMALL_TEXT_SIZE } else { TEXT_SIZE - 1.0 };
    let mut bracket_x = area.right - 4.0;
    if shows_units {
        let widest = table.widest.map_or(0.0, |widest| surface.text_width(&table.short_title(widest), unit_size));
        let room = widest.min(LONGEST_NAME);
        for (row, &id) in lanes.iter().enumerate() {
            let (at, title) = ([area.right - 4.0, middle(&extent(row..row + 1))], table.short_title(id));
            // The widest is only the one with the most letters.
            let title = fit_text(surface, &title, unit_size, room + PADDING - 2.0).into_owned();
            surface.text(at, Align::Right, &title, unit_size, colours.faint_text);
        }
        bracket_x -= (room + 5.0).ceil();
    }

    let room = (area.height() / LINE_HEIGHT) as usize;
    let groups = match lanes.is_sorted()
        && !(rows.is_folded() && (!ranked || rows.fold_of(0).len() as f32 * pitch >= LINE_HEIGHT))
    {
        true => round_ranks(table, lanes, room),
        false => evenly_spread(table, lanes, rows, room),
    };
    let is_thinned = groups.iter().map(Range::len).sum::<usize>() < lanes.len();
    let mut free_from = f32::MIN;
    for group in groups {
        let y = extent(group.clone());
        let text_y = middle(&y).max(area.top + 3.0).min(area.bottom - 5.0);
        if text_y < free_from {
            continue;
        }
        free_from = text_y + LINE_HEIGHT - 1.5;
        let (first, is_fold) = (lanes[group.start], rows.is_folded() && group == rows.fold_of(group.start));
        let text = match table[first].place.rank.filter(|_| ranked) {
            Some(rank) if is_fold && table[first].place.unit.is_gpu() => format!("Rank {rank} GPU"),
            Some(rank) if grouped => format!("Rank {rank}"),
            None if group.len() > 1 => {
                count_of(group.len(), if table[first].place.unit.is_gpu() { "stream" } else { "thread" })
            }
            None if shows_units => continue,
            _ => table.title(first),
        };
        let text = fit_text(surface, &text, TEXT_SIZE, bracket_x - area.left - PADDING).into_owned();
        surface.text([bracket_x - PADDING + 1.0, text_y], Align::Right, &text, TEXT_SIZE, colours.text);
        // The mark is at the label's own lanes, also where the text had to move or many lanes share a pixel.
        if grouped && y.end - y.start >= 6.0 {
            surface.fill(
                Area { left: bracket_x, right: bracket_x + 1.0, top: y.start + 1.0, bottom: y.end - 1.0 },
                colours.line,
            );
        } else if is_thinned || pitch < LINE_HEIGHT {
            surface.fill(Area::sized(area.right - 5.0, middle(&y) - 0.5, 5.0, 1.0), colours.line);
        }
    }
}

/// The lanes of the ranks that get a label: all if there is `room`, and else those with round numbers. `lanes` are sorted.
fn round_ranks(table: &LaneTable, lanes: &[LaneId], room: usize) -> Vec<Range<usize>> {
    // Lanes without a rank come first, and each has a label of its own.
    let ranked = has_ranks(table);
    let unranked = if ranked { lanes.partition_point(|&id| table[id].place.rank.is_none()) } else { lanes.len() };
    let first_rank = lanes[..unranked].last().map_or(0, |last| (u64::from(last.0) + 1).next_multiple_of(1000));
    let key =
        |id: LaneId| table[id].place.rank.filter(|_| ranked).map_or(id.0.into(), |rank| first_rank + u64::from(rank));
    let group_from = |least: u64| {
        let first = lanes.partition_point(|&id| key(id) < least);
        let found = key(*lanes.get(first)?);
        Some((found, first..lanes.partition_point(|&id| key(id) <= found)))
    };
    let groups =
        |step: u64| std::iter::successors(group_from(0), move |(found, _)| group_from((found / step + 1) * step));
    let step = match (lanes.first(), lanes.last()) {
        (Some(&first), Some(&last)) if groups(1).nth(room).is_some() => {
            round_step((key(last) - key(first) + 1).div_ceil((room as u64 / 2).max(1)))
        }
        _ => 1,
    };
    groups(step).map(|(_, group)| group).collect()
}

/// The same for folded rows, and for ranks in any order.
fn evenly_spread(table: &LaneTable, lanes: &[LaneId], rows: &Rows, room: usize) -> Vec<Range<usize>> {
    let rank_of = |row: usize| table[lanes[row]].place.rank.filter(|_| has_ranks(table));
    let group_of = |row: usize| match rank_of(row).filter(|_| !rows.is_folded()) {
        Some(rank) => {
            let is_other = |other: &usize| rank_of(*other) != Some(rank);
            (0..row).rfind(is_other).map_or(0, |other| other + 1)
                ..(row..lanes.len()).find(is_other).unwrap_or(lanes.len())
        }
        None => rows.fold_of(row),
    };
    let next = |group: &Range<usize>| {
        Some(group.end.max(group.start + lanes.len() / room.max(1))).filter(|&row| row < lanes.len())
    };
    std::iter::successors((!lanes.is_empty()).then(|| group_of(0)), |group| next(group).map(group_of)).collect()
}
