//! Where the user is looking, and how they got there.

use std::ops::Range;

use crate::query::Level;
use crate::query::filter::LaneFilter;

const MOST_UNDO_STEPS: usize = 500;
const FRACTION_BITS: u32 = 32;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub time: Window,
    /// Among the lanes that the filter shows.
    pub rows: Window,
    pub filter: LaneFilter,
    pub level: Level,
    pub is_folded: bool,
    /// Globs for the functions whose frames are hidden.
    pub hidden: Vec<String>,
}

impl View {
    pub fn show(&mut self, filter: LaneFilter) {
        if filter != self.filter {
            (self.filter, self.rows) = (filter, Window::All);
        }
    }
}

/// A part of one axis. It is shown in whole nanoseconds or lanes, but keeps fractions so that small steps add up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Window {
    /// Follows the axis as it grows during loading.
    #[default]
    All,
    Part {
        start: i128,
        length: i128,
    },
}

/// The whole of an axis, and the least of it that can be shown.
#[derive(Clone, Debug)]
pub struct Axis {
    pub whole: Range<u64>,
    pub least: u64,
}

fn fixed(whole: u64) -> i128 {
    i128::from(whole) << FRACTION_BITS
}

fn rounded(fixed: i128) -> u64 {
    ((fixed + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS) as u64
}

impl Axis {
    fn length(&self) -> i128 {
        fixed(self.whole.end - self.whole.start)
    }

    fn fit(&self, start: i128, length: i128) -> Window {
        let length = length.max(fixed(self.least));
        if length >= self.length() {
            return Window::All;
        }
        Window::Part { start: start.clamp(fixed(self.whole.start), fixed(self.whole.end) - length), length }
    }

    fn parts(&self, window: Window) -> (i128, i128) {
        match window {
            Window::All => (fixed(self.whole.start), self.length()),
            Window::Part { start, length } => (start, length),
        }
    }

    pub fn window(&self, range: Range<u64>) -> Window {
        self.fit(fixed(range.start), fixed(range.end) - fixed(range.start))
    }

    pub fn centred(&self, range: Range<u64>, length: u64) -> Window {
        let length = fixed(length.max(self.least));
        self.fit((fixed(range.start) + fixed(range.end) - length) / 2, length)
    }

    /// `window` if `range` is in it, and else one as long that has it in the middle, or its start if it is longer.
    pub fn reaching(&self, window: Window, range: Range<u64>) -> Window {
        let now = self.range(window);
        let (length, end) =
            (now.end - now.start, range.end.min(range.start.saturating_add((now.end - now.start).div_ceil(2))));
        if now.contains(&range.start) && end <= now.end { window } else { self.centred(range.start..end, length) }
    }

    /// The length is rounded on its own, so that panning never changes it.
    pub fn range(&self, window: Window) -> Range<u64> {
        let (start, length) = self.parts(window);
        let (start, length) = self.parts(self.fit(start, length));
        let start = rounded(start).min(self.whole.end - rounded(length));
        start..start + rounded(length)
    }

    pub fn zoomed(&self, window: Window, anchor: f64, factor: f64) -> Window {
        let (start, length) = self.parts(window);
        let change = ((length as f64 * (1.0 - 1.0 / factor)) as i128)
            .clamp(length - self.length(), (length - fixed(self.least)).max(0));
        self.fit(start + (change as f64 * anchor) as i128, length - change)
    }

    pub fn panned(&self, window: Window, lengths: f64) -> Window {
        let (start, length) = self.parts(window);
        self.fit(start.saturating_add((length as f64 * lengths) as i128), length)
    }
}

#[derive(Default)]
pub struct History {
    pub current: View,
    past: Vec<View>,
    future: Vec<View>,
}

impl History {
    /// With `fold`, the change joins the last step. Returns whether anything changed.
    pub fn go(&mut self, view: View, fold: bool) -> bool {
        if view == self.current {
            return false;
        }
        let left = std::mem::replace(&mut self.current, view);
        if !fold {
            self.past.drain(..self.past.len().saturating_sub(MOST_UNDO_STEPS));
            self.past.push(left);
        }
        self.future.clear();
        true
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self) {
        self.future.extend(self.past.pop().map(|view| std::mem::replace(&mut self.current, view)));
    }

    pub fn redo(&mut self) {
        self.past.extend(self.future.pop().map(|view| std::mem::replace(&mut self.current, view)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: u64 = 1_798_872_062_570_868_000;
    const A_DAY: Axis = Axis { whole: START..START + 86_400_000_000_000, least: 10 };

    #[test]
    fn zooming_keeps_the_instant_under_the_pointer() {
        let mut window = Window::All;
        for _ in 0..200 {
            window = A_DAY.zoomed(window, 0.8, 1.25);
        }
        let pointed_at = START + 69_120_000_000_000;
        assert_eq!(A_DAY.range(window), pointed_at - 8..pointed_at + 2);
        for _ in 0..200 {
            window = A_DAY.zoomed(window, 0.1, 0.8);
        }
        assert_eq!(window, Window::All);
    }

    #[test]
    fn pans_of_less_than_a_nanosecond_add_up_and_stop_at_the_ends() {
        let mut window = A_DAY.window(START + 100..START + 110);
        for _ in 0..300 {
            window = A_DAY.panned(window, 0.001);
        }
        assert_eq!(A_DAY.range(window), START + 103..START + 113);
        assert_eq!(A_DAY.range(A_DAY.panned(window, -1e30)), START..START + 10);
    }

    #[test]
    fn a_window_fits_itself_to_an_axis_that_has_shrunk() {
        let window = Axis { whole: 0..64, least: 1 }.window(40..60);
        assert_eq!(Axis { whole: 0..30, least: 1 }.range(window), 10..30);
        assert_eq!(Axis { whole: 0..0, least: 1 }.range(window), 0..0);
    }
}
