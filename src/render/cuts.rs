//! Marks where a lane's data is cut off, so that what is lost does not pass for idling.

use super::{Align, Area, Rgb, Rows, Surface};
use crate::trace::{Activity, LaneId, LaneTable, TimeRange};

const MARK: Rgb = Rgb([0xf4, 0xf5, 0xf7]);
const LINE: Rgb = Rgb([0x70, 0x75, 0x80]);
const MARK_WIDTH: f32 = 2.0;
const DASH: f32 = 6.0;
const TEXT_SIZE: f32 = 11.0;

/// A bar at each cut, and a line from there to the right edge in lanes that are tall enough to hide no other. Thinner
/// ones that were cut before the view have the bar at its left edge.
pub fn draw(
    surface: &mut impl Surface,
    table: &LaneTable,
    lanes: &[LaneId],
    rows: &Rows,
    time: TimeRange,
    canvas: Area,
) {
    if !table.has_cuts {
        return;
    }
    let (scale, nanos) = (canvas.height() / rows.height as f32, time.duration().0.max(1) as f64);
    let mut last = None;
    for (row, &id) in lanes.iter().enumerate() {
        let Some(cut) = table[id].cut.filter(|&cut| cut <= time.end) else { continue };
        let x = canvas.left
            + (((cut - time.start).0 as f64 / nanos) as f32 * canvas.width()).round().min(canvas.width() - MARK_WIDTH);
        let pixels = rows.extent(row..row + 1);
        let (top, height) =
            (canvas.top + pixels.start.floor() as f32 * scale, (pixels.end - pixels.start) as f32 * scale);
        // Of the lanes that share a pixel row, one is enough.
        if last.replace(top) == Some(top) {
            continue;
        }
        if cut >= time.start || height < scale {
            let width = if height < 3.0 { (canvas.right - x).min(4.0 * MARK_WIDTH) } else { MARK_WIDTH };
            surface.fill(Area::sized(x, top, width, height.max(scale)), MARK);
        }
        let (mut left, middle) = (x + 2.0 * MARK_WIDTH, (top + height / 2.0).floor());
        let text = if table[id].activity == Activity::Lost { "no data" } else { "cut off" };
        let text_width = surface.text_width(text, TEXT_SIZE) + DASH;
        if height >= TEXT_SIZE && left + text_width < canvas.right {
            surface.text([left + 2.0, top + height / 2.0], Align::Left, text, TEXT_SIZE, MARK);
            left += text_width;
        }
        // Dashes in hundreds of lanes would cost more than the rest of a frame.
        let dash = if height >= TEXT_SIZE { DASH } else { canvas.width() };
        while height >= scale && left < canvas.right {
            surface
                .fill(Area { left, right: canvas.right.min(left + dash), top: middle, bottom: middle + scale }, LINE);
            left += 2.0 * dash;
        }
    }
}
