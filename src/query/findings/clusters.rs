//! Lanes that spend their time alike. The distance of two is the share of the time that they spend differently.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wide::f32x8;

use super::states::State;
use super::{Named, Study};
use crate::query::filter::compose;
use crate::trace::{Activity, Cancelled, LaneId, Progress, mpi_verb};

/// The busiest functions; then all others, MPI, the OpenMP runtime, idling, and being a GPU. Which call a lane waits in
/// is a symptom, and does not make it another kind.
const FEATURES: usize = 32;
const OWN_FEATURES: usize = FEATURES - 5;
const TOLERANCE: f32 = 0.05;
const MOST_CLUSTERS: usize = 24;
/// So many lanes or fewer are outliers, if that is a small part of all.
const MOST_OUTLIERS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Similarity {
    /// Largest first.
    pub clusters: Vec<Cluster>,
    /// A filter for the representatives and the outliers, and how many lanes those are.
    pub expression: String,
    pub shown: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cluster {
    pub size: usize,
    /// Such as `Thread 0 of ranks 0-4, 6-15`.
    pub members: String,
    /// The lane that is nearest to the mean.
    pub representative: LaneId,
    pub is_outlier: bool,
    /// The largest shares of its time.
    pub shares: Vec<(Named, f64)>,
    /// The greatest distance of a member from the mean.
    pub spread: f64,
}

impl Cluster {
    /// Such as `solve 61%, MPI_Wait 20%`.
    pub fn profile(&self) -> String {
        Vec::from_iter(self.shares.iter().map(|(named, share)| format!("{} {:.0}%", named.text, share * 100.0)))
            .join(", ")
    }
}

type Point = [f32x8; FEATURES / 8];

#[inline]
fn distance(a: &Point, b: &Point) -> f32 {
    a.iter().zip(b).fold(f32x8::ZERO, |sum, (a, b)| sum + (*a - *b).abs()).reduce_add() / 2.0
}

fn mean(points: &[Point], rows: &[usize]) -> Point {
    let mut sums = [0f64; FEATURES];
    for &row in rows {
        sums.iter_mut()
            .zip(bytemuck::cast::<_, [f32; FEATURES]>(points[row]))
            .for_each(|(sum, own)| *sum += f64::from(own));
    }
    bytemuck::cast(sums.map(|sum| (sum / rows.len() as f64) as f32))
}

pub fn find(study: &Study, progress: &Progress) -> Result<Similarity, Cancelled> {
    let (table, cast) = (&*study.trace.lanes, &study.cast);
    if cast.lanes.is_empty() || study.duration() == 0.0 {
        return Ok(Similarity::default());
    }
    let columns = busiest_columns(study);
    let point = |row: usize| {
        let (mut point, times) = ([0.0; FEATURES], study.tally.row(row));
        point.iter_mut().zip(&columns).for_each(|(share, &column)| *share = times[column] / study.duration() as f32);
        let [useful, mpi, openmp, _] = study.tally.by_state(row).map(|nanos| (nanos as f64 / study.duration()) as f32);
        let is_gpu = f32::from(table[cast.lanes[row]].place.unit.is_gpu());
        let others = [useful - point.iter().sum::<f32>(), mpi, openmp, 1.0 - useful - mpi - openmp, 2.0 * is_gpu];
        point[OWN_FEATURES..].copy_from_slice(&others);
        bytemuck::cast::<_, Point>(point)
    };
    let points: Vec<Point> = (0..cast.lanes.len()).into_par_iter().with_min_len(1024).map(point).collect();
    let mut groups = group(&points, tolerance(study, &points), progress)?;
    groups.sort_by_key(|rows| (std::cmp::Reverse(rows.len()), cast.lanes[rows[0]]));

    // NCCL's kernels have the same state as MPI's calls.
    let is_mpi = |column: usize| {
        study.tally.columns[column].function.is_some_and(|own| mpi_verb(&study.trace.functions[own].name).is_some())
    };
    let communication = if study.tally.columns_in(State::Mpi).any(is_mpi) { "MPI" } else { "communication" };
    let mut shown = Vec::new();
    let describe = |rows: &Vec<usize>| {
        let (centre, lanes) = (mean(&points, rows), Vec::from_iter(rows.iter().map(|&row| cast.lanes[row])));
        let distances = || rows.iter().zip(&lanes).map(|(&row, &lane)| (distance(&points[row], &centre), lane));
        let representative = distances().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(lanes[0], |(_, lane)| lane);
        let is_outlier = rows.len() <= MOST_OUTLIERS && rows.len() * 8 <= points.len();
        shown.extend(if is_outlier { &lanes[..] } else { std::slice::from_ref(&representative) });
        let names = columns.iter().map(|&column| study.tally.columns[column].function.map(|own| study.named(own)));
        let shares = bytemuck::cast::<_, [f32; FEATURES]>(centre).map(f64::from);
        let states = [communication, "OpenMP", "idle"]
            .map(Named::unlit)
            .into_iter()
            .zip(shares.into_iter().skip(OWN_FEATURES + 1));
        let mut shares = Vec::from_iter(names.flatten().zip(shares).chain(states).filter(|(_, share)| *share >= 0.005));
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares.truncate(4);
        let spread = distances().map(|(distance, _)| distance).fold(0.0, f32::max).into();
        Cluster {
            size: rows.len(),
            members: study.lanes_named(&lanes).text,
            representative,
            is_outlier,
            shares,
            spread,
        }
    };
    let clusters = groups.iter().map(describe).collect();
    shown.sort_unstable();
    let in_layer =
        table.iter().filter(|(_, lane)| lane.layer == table[cast.lanes[0]].layer && lane.activity != Activity::Empty);
    let candidates: Vec<LaneId> = in_layer.map(|(id, _)| id).collect();
    let expression = compose(table, &candidates, |lane| shown.binary_search(&lane).is_ok());
    Ok(Similarity { clusters, expression, shown: shown.len() })
}

/// By the most that they have of any lane and by their total, so that one lane's own function is among them.
fn busiest_columns(study: &Study) -> Vec<usize> {
    let (columns, rows) = (&study.tally.columns, study.cast.lanes.len());
    let mut sizes = vec![(0f32, 0f64); columns.len()];
    for row in 0..rows {
        for ((most, sum), &time) in sizes.iter_mut().zip(study.tally.row(row)) {
            (*most, *sum) = (most.max(time), *sum + f64::from(time));
        }
    }
    let is_own = |&column: &usize| columns[column].state == State::Useful && columns[column].function.is_some();
    let size = |column: usize| f64::from(sizes[column].0) + sizes[column].1 / rows as f64;
    let mut busiest: Vec<usize> = (0..columns.len()).filter(is_own).collect();
    busiest.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    busiest.truncate(OWN_FEATURES);
    busiest
}

/// Two lanes that do the same still differ by the luck of their samples.
fn tolerance(study: &Study, points: &[Point]) -> f32 {
    let noise = |row: usize| {
        let shares = bytemuck::cast::<_, [f32; FEATURES]>(points[row]);
        let sample = (study.sample_length(row) / study.duration()) as f32;
        shares[..FEATURES - 1].iter().map(|share| (share * (1.0 - share) * sample).max(0.0).sqrt()).sum::<f32>()
    };
    let mut noises: Vec<f32> = (0..study.cast.threads).step_by(points.len() / 256 + 1).map(noise).collect();
    noises.sort_by(f32::total_cmp);
    TOLERANCE + noises.get(noises.len() / 2).copied().unwrap_or(0.0)
}

/// Each new centre is the point that is farthest from all others, so an outlier gets one however many lanes there are.
fn group(points: &[Point], tolerance: f32, progress: &Progress) -> Result<Vec<Vec<usize>>, Cancelled> {
    let (mut nearest, mut centre, mut count) = (vec![(f32::INFINITY, 0); points.len()], Some(0), 0);
    while let Some(row) = centre.filter(|_| count < MOST_CLUSTERS) {
        progress.check()?;
        let update = |(index, (nearest, point)): (usize, (&mut (f32, usize), &Point))| {
            let own = distance(point, &points[row]);
            *nearest = if own < nearest.0 { (own, count) } else { *nearest };
            (nearest.0, index)
        };
        let distances = nearest.par_iter_mut().zip(points).enumerate().with_min_len(4096).map(update);
        let farthest = distances.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
        (centre, count) = (farthest.filter(|(distance, _)| *distance > tolerance).map(|(_, row)| row), count + 1);
    }
    let mut parts = vec![Vec::new(); count];
    nearest.iter().enumerate().for_each(|(row, &(_, cluster))| parts[cluster].push(row));
    parts.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
    // Centres at opposite edges of one cloud have cut it in two.
    let mut groups: Vec<(Point, Vec<usize>)> = Vec::new();
    for rows in parts {
        let centre = mean(points, &rows);
        match groups.iter_mut().find(|(other, _)| distance(&centre, other) <= tolerance) {
            Some((_, all)) => all.extend(rows),
            None => groups.push((centre, rows)),
        }
    }
    groups.iter_mut().for_each(|(_, rows)| rows.sort_unstable());
    Ok(groups.into_iter().map(|(_, rows)| rows).collect())
}
