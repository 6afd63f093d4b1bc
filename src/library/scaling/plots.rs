//! A scaling study as plots, for the window and for figures.

use super::{Curve, FunctionCurve, Kind, Point, Scaling};
use crate::render::plot::{Line, Pen, Plot, Unit};
use crate::render::poster::{Key, Poster, PosterRow};
use crate::render::{count_of, percent, short_name};

pub const MOST_CURVES: usize = Pen::COLOURS;
/// A function that loses less of the run is not plotted unless the user asks.
const NOTABLE_LOSS: f64 = 0.001;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quantity {
    #[default]
    Time,
    Speedup,
    Efficiency,
}

impl Quantity {
    pub const ALL: [Quantity; 3] = [Quantity::Time, Quantity::Speedup, Quantity::Efficiency];

    pub fn name(self) -> &'static str {
        ["Time", "Speed-up", "Efficiency"][self as usize]
    }

    fn of(self, point: Point) -> Option<f64> {
        match self {
            Quantity::Time => Some(point.nanos).filter(|&nanos| nanos > 0.0),
            Quantity::Speedup => point.speedup,
            Quantity::Efficiency => point.efficiency,
        }
    }
}

impl Scaling {
    /// The positions of the functions to plot if the user does not choose: those that lose most, or else the largest.
    pub fn notable(&self, most: usize) -> Vec<usize> {
        let mut positions: Vec<usize> = (0..self.functions.len()).collect();
        let curve = |at: usize| &self.functions[at].curve;
        let losers = positions.partition_point(|&at| self.lost_share(curve(at)) >= NOTABLE_LOSS);
        positions[losers..].sort_by(|&a, &b| curve(b).last().nanos.total_cmp(&curve(a).last().nanos));
        positions.truncate(most);
        positions
    }

    pub fn overall_plot(&self, quantity: Quantity) -> Plot {
        let mut line = self.line("Whole run", Pen::Main, &self.overall, quantity);
        for (at, step) in self.steps.iter().enumerate().filter(|(_, step)| step.slowest > step.fastest) {
            let (mean, extremes) = (self.overall.0[at].nanos, [step.fastest, step.slowest]);
            let scaled = |value: f64| extremes.map(|nanos| value * mean / nanos);
            let range = if quantity == Quantity::Time { Some(extremes) } else { line.values[at].map(scaled) };
            line.ranges.extend(range.map(|range| (at, range)));
        }
        self.plot(quantity, vec![self.ideal(quantity), line])
    }

    /// Each function comes with the number of its colour.
    pub fn functions_plot(&self, quantity: Quantity, functions: &[(usize, &FunctionCurve)]) -> Plot {
        let line = |&(colour, function): &(usize, &FunctionCurve)| {
            self.line(&short_name(&function.name), Pen::Numbered(colour), &function.curve, quantity)
        };
        // Each function has an ideal time of its own.
        let ideal = (quantity != Quantity::Time).then(|| self.ideal(quantity));
        self.plot(quantity, ideal.into_iter().chain(functions.iter().map(line)).collect())
    }

    pub fn poster(&self, experiment: &str, functions: &[(usize, &FunctionCurve)]) -> Poster {
        let trials = self.steps.iter().map(|step| step.trials.len()).sum();
        let ideal = || Key { pen: Pen::Ideal, name: "ideal".to_owned(), note: String::new() };
        let mut about = format!("dashed: ideal, from {}", self.ends()[0]);
        about.extend((trials > self.steps.len()).then_some("; points: means; bars: fastest to slowest trial"));
        let plots = Quantity::ALL.map(|quantity| self.overall_plot(quantity)).to_vec();
        let mut rows = vec![PosterRow { title: "Whole run".to_owned(), about, plots, keys: Vec::new() }];
        let key = |&(colour, function): &(usize, &FunctionCurve)| {
            let lost = self.lost_share(&function.curve);
            let note = if lost > 0.0 { format!("loses {}", percent(lost)) } else { String::new() };
            Key { pen: Pen::Numbered(colour), name: short_name(&function.name), note }
        };
        rows.extend((!functions.is_empty()).then(|| PosterRow {
            title: "Functions".to_owned(),
            about: format!("{}; losses are parts of the run on {}", self.basis(), self.ends()[1]),
            plots: Quantity::ALL.map(|quantity| self.functions_plot(quantity, functions)).to_vec(),
            keys: functions.iter().map(key).chain([ideal()]).collect(),
        }));
        Poster { title: experiment.to_owned(), about: format!("{}, {}", self.title(), count_of(trials, "trial")), rows }
    }

    fn line(&self, name: &str, pen: Pen, curve: &Curve, quantity: Quantity) -> Line {
        let values = curve.0.iter().map(|&point| quantity.of(point)).collect();
        Line { name: name.to_owned(), pen, values, ranges: Vec::new() }
    }

    fn ideal(&self, quantity: Quantity) -> Line {
        let times: Vec<f64> = self.overall.0.iter().map(|point| point.ideal_nanos).collect();
        self.line("Ideal", Pen::Ideal, &Curve::new(self.kind, &self.steps, &times), quantity)
    }

    fn plot(&self, quantity: Quantity, lines: Vec<Line>) -> Plot {
        let title =
            if (quantity, self.kind) == (Quantity::Speedup, Kind::Weak) { "Scaled speed-up" } else { quantity.name() };
        Plot {
            title,
            unit: [Unit::Nanos, Unit::Factor, Unit::Share][quantity as usize],
            counts: self.steps.iter().map(|step| step.count).collect(),
            counted: self.resource.plural(),
            lines,
        }
    }
}
