//! How the time of an experiment's trials changes with their ranks, for the whole run and for each function.

mod plots;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

pub use plots::{MOST_CURVES, Quantity};

use super::{Error, FunctionTotal, Library, Trial, TrialId, read};
use crate::query::findings::Factors;
use crate::render::count_of;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// All trials solve the same problem.
    #[default]
    Strong,
    /// The problem grows with the ranks.
    Weak,
}

/// What the trials have more and more of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Resource {
    Ranks,
    Threads,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub kind: Kind,
    /// `None` is ranks, unless only the threads differ.
    pub resource: Option<Resource>,
    /// Whether a function's time includes that of what it calls.
    pub with_callees: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    pub kind: Kind,
    pub resource: Resource,
    pub with_callees: bool,
    /// At least two, the smallest first. That one is the baseline.
    pub steps: Vec<Step>,
    /// Of the run's length.
    pub overall: Curve,
    /// Of their mean times per lane. The one that loses most comes first.
    pub functions: Vec<FunctionCurve>,
    /// What was left out, or may mislead.
    pub notes: Vec<String>,
}

/// The trials of one size. Their times are averaged.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Of ranks or threads.
    pub count: u32,
    pub trials: Vec<TrialId>,
    /// In nanoseconds.
    pub fastest: f64,
    pub slowest: f64,
    /// The mean of the trials', if all have one.
    pub efficiency: Option<Factors>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionCurve {
    pub name: String,
    pub group: Option<String>,
    pub curve: Curve,
}

/// A point for each step.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve(pub Vec<Point>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub nanos: f64,
    /// With perfect scaling from the baseline.
    pub ideal_nanos: f64,
    /// Over the baseline. `None` if there is no time here or there.
    pub speedup: Option<f64>,
    pub efficiency: Option<f64>,
}

impl Kind {
    pub fn name(self) -> &'static str {
        if self == Kind::Strong { "Strong" } else { "Weak" }
    }
}

impl Resource {
    fn noun(self) -> &'static str {
        if self == Resource::Ranks { "rank" } else { "thread" }
    }

    pub fn plural(self) -> &'static str {
        if self == Resource::Ranks { "ranks" } else { "threads" }
    }

    fn count(self, trial: &Trial) -> u32 {
        if self == Resource::Ranks { trial.summary.ranks } else { trial.summary.threads }.max(1)
    }

    /// Such as `16 ranks`.
    pub fn describe(self, count: u32) -> String {
        count_of(count as usize, self.noun())
    }
}

impl Point {
    /// Negative where it does better than ideal.
    pub fn lost_nanos(self) -> f64 {
        self.nanos - self.ideal_nanos
    }
}

impl Curve {
    fn new(kind: Kind, steps: &[Step], times: &[f64]) -> Curve {
        let point = |(step, &nanos): (&Step, &f64)| {
            let growth = f64::from(step.count) / f64::from(steps[0].count);
            let ideal_nanos = if kind == Kind::Strong { times[0] / growth } else { times[0] };
            let efficiency = (nanos > 0.0 && ideal_nanos > 0.0).then(|| ideal_nanos / nanos);
            Point { nanos, ideal_nanos, efficiency, speedup: efficiency.map(|efficiency| efficiency * growth) }
        };
        Curve(steps.iter().zip(times).map(point).collect())
    }

    pub fn first(&self) -> Point {
        self.0[0]
    }

    pub fn last(&self) -> Point {
        self.0[self.0.len() - 1]
    }
}

impl Scaling {
    /// Each trial comes with its functions.
    pub fn new(trials: &[(&Trial, Vec<FunctionTotal>)], options: Options) -> Result<Scaling, Error> {
        let (timed, untimed): (Vec<_>, Vec<_>) = trials.iter().partition(|(trial, _)| trial.summary.duration.is_some());
        let varies = |resource: Resource| timed.iter().any(|own| resource.count(own.0) != resource.count(timed[0].0));
        let usual =
            if !varies(Resource::Ranks) && varies(Resource::Threads) { Resource::Threads } else { Resource::Ranks };
        let resource = options.resource.unwrap_or(usual);
        if !varies(resource) {
            let found = match timed[..] {
                [] => "there is no trial with a time".to_owned(),
                [only] => format!("there is only one, of {}", resource.describe(resource.count(only.0))),
                [first, ..] => format!("all have {}", resource.describe(resource.count(first.0))),
            };
            return Err(Error::Refused(format!("scaling needs trials of at least two sizes, and {found}")));
        }
        let mut sizes = BTreeMap::<u32, Vec<&(&Trial, Vec<FunctionTotal>)>>::new();
        timed.iter().for_each(|&own| sizes.entry(resource.count(own.0)).or_default().push(own));

        let (mut steps, mut lengths, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        let mut times = FxHashMap::<&str, (&FunctionTotal, Vec<f64>)>::default();
        for (at, (&count, repeats)) in sizes.iter().enumerate() {
            let own: Vec<&Trial> = repeats.iter().map(|own| own.0).collect();
            steps.push(Step::new(count, &own));
            lengths.push(own.iter().map(|trial| length(trial)).sum::<f64>() / own.len() as f64);
            notes.extend(mixture(&own).then(|| {
                format!("the trials of {} differ in threads per rank, yet are averaged", resource.describe(count))
            }));
            for (trial, functions) in repeats {
                let weight = 1.0 / f64::from(trial.summary.lanes.max(1)) / repeats.len() as f64;
                for function in functions {
                    let time = if options.with_callees { function.inclusive } else { function.exclusive };
                    let own = times.entry(&function.name).or_insert_with(|| (function, vec![0.0; sizes.len()]));
                    own.1[at] += time.unwrap_or_default().0 as f64 * weight;
                }
            }
        }
        notes.extend(untimed.iter().map(|(trial, _)| format!("`{}` has no time and is left out", trial.name)));
        if timed.iter().any(|own| own.0.summary.format != timed[0].0.summary.format) {
            notes.push("the trials are in different formats, which may name a function differently".to_owned());
        }

        let curve = |(function, times): (&FunctionTotal, Vec<f64>)| FunctionCurve {
            name: function.name.clone(),
            group: function.group.clone(),
            curve: Curve::new(options.kind, &steps, &times),
        };
        let takes_time = |(_, times): &(_, Vec<f64>)| times.iter().any(|&nanos| nanos > 0.0);
        let mut functions: Vec<FunctionCurve> = times.into_values().filter(takes_time).map(curve).collect();
        let lost = |function: &FunctionCurve| function.curve.last().lost_nanos();
        functions.sort_unstable_by(|a, b| lost(b).total_cmp(&lost(a)).then_with(|| a.name.cmp(&b.name)));
        let (Options { kind, with_callees, .. }, overall) = (options, Curve::new(options.kind, &steps, &lengths));
        Ok(Scaling { kind, resource, with_callees, steps, overall, functions, notes })
    }

    /// The part of the largest run's length that a curve loses against perfect scaling.
    pub fn lost_share(&self, curve: &Curve) -> f64 {
        curve.last().lost_nanos() / self.overall.last().nanos
    }

    /// Such as `2 ranks` and `32 ranks`.
    pub fn ends(&self) -> [String; 2] {
        [0, self.steps.len() - 1].map(|at| self.resource.describe(self.steps[at].count))
    }

    /// Such as `Strong scaling from 2 to 32 ranks`.
    pub fn title(&self) -> String {
        format!("{} scaling from {} to {}", self.kind.name(), self.steps[0].count, self.ends()[1])
    }

    /// What the functions' times are.
    pub fn basis(&self) -> &'static str {
        if self.with_callees { "inclusive time, mean per lane" } else { "exclusive time, mean per lane" }
    }
}

fn length(trial: &Trial) -> f64 {
    trial.summary.duration.unwrap_or_default().0 as f64
}

fn mixture(trials: &[&Trial]) -> bool {
    let layout = |trial: &Trial| (trial.summary.ranks, trial.summary.threads);
    trials.iter().any(|trial| layout(trial) != layout(trials[0]))
}

impl Step {
    fn new(count: u32, trials: &[&Trial]) -> Step {
        let lengths = || trials.iter().map(|trial| length(trial));
        let mean = |factor: fn(Factors) -> Option<f64>| {
            let sum: Option<f64> = trials.iter().map(|trial| trial.summary.efficiency.and_then(factor)).sum();
            sum.map(|sum| sum / trials.len() as f64)
        };
        let both = mean(|own| Some(own.parallel)).zip(mean(|own| Some(own.communication)));
        let load_balance = mean(|own| own.load_balance);
        Step {
            count,
            trials: trials.iter().map(|trial| trial.id).collect(),
            fastest: lengths().fold(f64::INFINITY, f64::min),
            slowest: lengths().fold(0.0, f64::max),
            efficiency: both.map(|(parallel, communication)| Factors { parallel, load_balance, communication }),
        }
    }
}

impl Library {
    /// Reads no trace.
    pub fn scaling<'a>(&self, trials: impl IntoIterator<Item = &'a Trial>, options: Options) -> Result<Scaling, Error> {
        let trials: Vec<_> = self.read(|library| {
            trials.into_iter().map(|trial| Ok((trial, read::functions(library, trial.id, usize::MAX)?))).collect()
        })?;
        Scaling::new(&trials, options)
    }
}
