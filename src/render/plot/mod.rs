//! Lines over a logarithmic axis of ranks or threads.

mod axis;
mod pen;

pub use axis::Unit;
pub use pen::Pen;

use super::{Align, Area, Rgb, Surface, Theme};
use axis::Axis;

const TEXT_SIZE: f32 = 11.5;
const TITLE_SIZE: f32 = 13.0;
const ABOVE: f32 = 24.0;
const BELOW: f32 = 36.0;
/// Between the frame and the outermost points.
const INSET: f32 = 20.0;
const LEAST_TICK_GAP: f32 = 26.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Plot {
    pub title: &'static str,
    pub unit: Unit,
    /// At least two, positive and rising.
    pub counts: Vec<u32>,
    /// Such as `ranks`.
    pub counted: &'static str,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub name: String,
    pub pen: Pen,
    /// One for each count. They are positive.
    pub values: Vec<Option<f64>>,
    /// The extremes of the values at some positions.
    pub ranges: Vec<(usize, [f64; 2])>,
}

/// Where a plot has been drawn.
pub struct Layout {
    pub frame: Area,
    /// Of each count.
    pub xs: Vec<f32>,
    axis: Axis,
}

impl Layout {
    fn y(&self, value: f64) -> f32 {
        self.frame.bottom - self.axis.part(value) * self.frame.height()
    }

    fn points(&self, line: &Line) -> Vec<Option<[f32; 2]>> {
        self.xs.iter().zip(&line.values).map(|(&x, value)| value.map(|value| [x, self.y(value)])).collect()
    }
}

impl Plot {
    pub fn draw(&self, surface: &mut impl Surface, area: Area, theme: Theme) -> Layout {
        let colours = theme.colours();
        let extremes = self.lines.iter().flat_map(|line| &line.ranges).flat_map(|(_, range)| range);
        let values = self.lines.iter().flat_map(|line| line.values.iter().flatten()).chain(extremes);
        let axis = Axis::fitting(self.unit, values.clone().copied());
        let height = (area.height() - ABOVE - BELOW).max(1.0);
        let mut ticks = axis.ticks(((height / LEAST_TICK_GAP) as usize).clamp(2, 8));
        ticks.retain(|_| values.clone().next().is_some());
        let gutter = ticks.iter().map(|(_, text)| surface.text_width(text, TEXT_SIZE)).fold(34.0, f32::max) + 7.0;
        let frame =
            Area::sized((area.left + gutter).round(), area.top + ABOVE, (area.width() - gutter).max(1.0), height);
        let layout = Layout { frame, xs: self.xs(frame), axis };

        surface.text([frame.left, area.top + 9.0], Align::Left, self.title, TITLE_SIZE, colours.text);
        let grid =
            Rgb([0, 1, 2].map(|at| ((2 * u16::from(colours.paper.0[at]) + u16::from(colours.line.0[at])) / 3) as u8));
        for (value, text) in &ticks {
            let y = layout.y(*value);
            surface.fill(Area::sized(frame.left, y - 0.5, frame.width(), 1.0), grid);
            surface.text([frame.left - 6.0, y], Align::Right, text, TEXT_SIZE, colours.faint_text);
        }
        self.draw_counts(surface, &layout, theme);
        // The first of several lines matters most, and so lies on top.
        let ideal = self.lines.iter().filter(|line| line.pen == Pen::Ideal);
        for line in ideal.chain(self.lines.iter().rev().filter(|line| line.pen != Pen::Ideal)) {
            self.draw_line(surface, line, &layout, theme);
        }
        layout
    }

    fn xs(&self, frame: Area) -> Vec<f32> {
        let logarithms: Vec<f64> = self.counts.iter().map(|&count| f64::from(count).ln()).collect();
        let (&first, &last) = logarithms.first().zip(logarithms.last()).unwrap_or((&0.0, &1.0));
        let x =
            |own: &f64| frame.left + INSET + ((own - first) / (last - first)) as f32 * (frame.width() - 2.0 * INSET);
        logarithms.iter().map(x).collect()
    }

    fn draw_counts(&self, surface: &mut impl Surface, Layout { frame, xs, .. }: &Layout, theme: Theme) {
        let colours = theme.colours();
        surface.fill(Area::sized(frame.left, frame.bottom - 0.5, frame.width(), 1.0), colours.line);
        let mut labels = Labels::default();
        for at in ends_first(xs.len()) {
            surface.fill(Area::sized(xs[at] - 0.5, frame.bottom, 1.0, 4.0), colours.line);
            labels.draw(surface, [xs[at], frame.bottom + 13.0], &self.counts[at].to_string(), colours.faint_text);
        }
        let middle = [(frame.left + frame.right) / 2.0, frame.bottom + 28.0];
        Labels::default().draw(surface, middle, self.counted, colours.faint_text);
    }

    fn draw_line(&self, surface: &mut impl Surface, line: &Line, layout: &Layout, theme: Theme) {
        let (points, colour) = (layout.points(line), line.pen.colour(theme));
        for ends in points.array_windows().filter_map(|&[from, to]| Some([from?, to?])) {
            line.pen.draw_line(surface, ends, theme);
        }
        for &(at, range) in &line.ranges {
            let (x, ys) = (layout.xs[at], range.map(|value| layout.y(value)));
            surface.line(ys.map(|y| [x, y]), 1.2, colour);
            ys.into_iter().for_each(|y| surface.line([[x - 4.0, y], [x + 4.0, y]], 1.2, colour));
        }
        points.iter().flatten().for_each(|&point| line.pen.draw_point(surface, point, theme));
        if line.pen == Pen::Main {
            self.draw_values(surface, line, layout, theme);
        }
    }

    /// On the side away from the ideal line, and away from where the line itself goes.
    fn draw_values(&self, surface: &mut impl Surface, line: &Line, layout: &Layout, theme: Theme) {
        let (points, mut labels) = (layout.points(line), Labels::default());
        let ideal = self.lines.iter().find(|line| line.pen == Pen::Ideal).map(|line| layout.points(line));
        let height = |points: &[Option<[f32; 2]>], at: usize| points.get(at).copied().flatten().map(|[_, y]| y);
        for at in ends_first(points.len()) {
            let (Some([x, y]), Some(value)) = (points[at], line.values[at]) else { continue };
            // All lines start on the ideal one.
            let gap = ideal.as_ref().and_then(|ideal| Some(height(&points, at.max(1))? - height(ideal, at.max(1))?));
            let is_below = gap.is_some_and(|gap| gap > 0.0) && y + 20.0 < layout.frame.bottom;
            let side = if is_below { 1.0 } else { -1.0 };
            let reach = line.ranges.iter().filter(|range| range.0 == at).flat_map(|range| range.1);
            let reach = reach.map(|value| (layout.y(value) - y) * side).fold(0.0, f32::max);
            let rise = height(&points, at + 1).unwrap_or(y) - height(&points, at.wrapping_sub(1)).unwrap_or(y);
            let aside = (-rise * side / 6.0).clamp(-9.0, 9.0);
            let centre =
                [(x + aside).max(layout.frame.left + 16.0).min(layout.frame.right - 16.0), y + side * (reach + 13.0)];
            labels.draw(surface, centre, &self.unit.text(value), theme.colours().text);
        }
    }
}

/// The order in which labels get room.
fn ends_first(count: usize) -> impl Iterator<Item = usize> {
    count.checked_sub(1).into_iter().chain(0..count.saturating_sub(1))
}

/// Texts that are left out where they would touch an earlier one.
#[derive(Default)]
struct Labels(Vec<Area>);

impl Labels {
    fn draw(&mut self, surface: &mut impl Surface, [x, y]: [f32; 2], text: &str, colour: Rgb) {
        let width = surface.text_width(text, TEXT_SIZE);
        let own = Area::sized(x - width / 2.0 - 3.0, y - TEXT_SIZE / 2.0, width + 6.0, TEXT_SIZE);
        let touches = |other: &Area| {
            own.left < other.right && other.left < own.right && own.top < other.bottom && other.top < own.bottom
        };
        if !self.0.iter().any(touches) {
            surface.text([x - width / 2.0, y], Align::Left, text, TEXT_SIZE, colour);
            self.0.push(own);
        }
    }
}
