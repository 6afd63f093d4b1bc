//! The efficiencies of the POP model.

use serde::{Deserialize, Serialize};

use super::cast::Cast;
use super::tally::Tally;
use crate::trace::{Nanos, TimeRange};

/// `parallel` is the product of the other two.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Factors {
    pub parallel: f64,
    /// `None` if nothing useful is done.
    pub load_balance: Option<f64>,
    pub communication: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Efficiency {
    pub time: TimeRange,
    /// Over all threads.
    pub overall: Factors,
    /// In a hybrid run whose main threads are in scope. Their product is `overall`.
    pub mpi: Option<Factors>,
    pub openmp: Option<Factors>,
}

/// The useful nanoseconds of some threads.
#[derive(Clone, Copy, Default)]
struct Load {
    sum: u128,
    most: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Loads {
    threads: Load,
    /// On these the OpenMP runtime counts as useful.
    mains: Load,
}

impl Load {
    fn merged(self, other: Load) -> Load {
        Load { sum: self.sum + other.sum, most: self.most.max(other.most) }
    }

    fn factors(self, threads: usize, duration: Nanos) -> Factors {
        let (mean, most, duration) = (self.sum as f64 / threads as f64, self.most as f64, duration.0 as f64);
        Factors {
            parallel: mean / duration,
            load_balance: (most > 0.0).then(|| mean / most),
            communication: most / duration,
        }
    }
}

impl Loads {
    #[inline]
    pub fn add(&mut self, useful: u64, in_openmp: u64, is_main: bool) {
        let of = |most: u64| Load { sum: most.into(), most };
        let outside_mpi = if is_main { useful + in_openmp } else { 0 };
        *self = self.merged(Loads { threads: of(useful), mains: of(outside_mpi) });
    }

    pub fn merged(self, other: Loads) -> Loads {
        Loads { threads: self.threads.merged(other.threads), mains: self.mains.merged(other.mains) }
    }
}

impl Factors {
    fn divided_by(self, other: Factors) -> Option<Factors> {
        let balance = other.load_balance?;
        Some(Factors {
            parallel: self.parallel / other.parallel,
            load_balance: self.load_balance.map(|own| own / balance),
            communication: self.communication / other.communication,
        })
    }
}

/// Of the whole scope, and of each slice. There are none without a thread or without time.
pub fn efficiencies(cast: &Cast, tally: &Tally, uses_mpi: bool) -> (Option<Efficiency>, Vec<Efficiency>) {
    if cast.area() == 0.0 {
        return (None, Vec::new());
    }
    let ranks = cast.ranks().count();
    let is_hybrid = uses_mpi && cast.threads > ranks && cast.ranks().all(|team| team.has_main);
    let of = |loads: &Loads, time: TimeRange| {
        let overall = loads.threads.factors(cast.threads, time.duration());
        let mpi = is_hybrid.then(|| loads.mains.factors(ranks, time.duration()));
        Efficiency { time, overall, mpi, openmp: mpi.and_then(|mpi| overall.divided_by(mpi)) }
    };
    let mut whole = Loads::default();
    for team in cast.ranks() {
        for row in team.rows.clone() {
            let [useful, _, in_openmp, _] = tally.by_state(row);
            whole.add(useful, in_openmp, row == team.rows.start);
        }
    }
    let times = tally.edges.array_windows().map(|&[start, end]| TimeRange::new(start, end));
    (Some(of(&whole, cast.time)), tally.slices.iter().zip(times).map(|(loads, time)| of(loads, time)).collect())
}
