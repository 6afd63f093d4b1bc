//! The function table and the three call trees against each other, and against plain loops over plain lists.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use traceloom::query::tree::*;
use traceloom::trace::*;

use crate::model::*;

/// Inclusive and exclusive time, and calls or samples, by the names on the way to a row.
type Costs = BTreeMap<Vec<String>, [u128; 3]>;

struct Case {
    trace: Trace,
    lanes: Vec<LaneId>,
    time: TimeRange,
    /// For each lane: the nanoseconds in scope of each stack, and whether a call or sample begins with it.
    pieces: Vec<Vec<(Vec<&'static str>, u128, bool)>>,
}

/// `hidden` is a function's name.
fn case(seed: u64, from: u64, length: u64, is_sampled: bool, hidden: &str) -> Case {
    let random = &mut fastrand::Rng::with_seed(seed);
    let mut plain: Vec<Plain> = (0..random.usize(1..5)).map(|_| random_calls(random)).collect();
    for (_, stack) in plain.iter_mut().flatten().filter(|_| is_sampled) {
        let spots: [&[&str]; 5] =
            [&[], &["x.c:1"], &["x.c:2"], &["loop at x.c:3", "x.c:1"], &["loop at x.c:3", "loop at x.c:4"]];
        *stack = stack.iter().flat_map(|&frame| [&[frame][..], spots[random.usize(..5)]].concat()).collect();
    }
    let trace = if is_sampled { sampled(&plain, place) } else { called(&plain) };
    let trace = trace.hiding(|id| *trace.functions[id].name == *hidden);
    let lanes: Vec<LaneId> = all_lanes(&trace).into_iter().filter(|_| random.u8(..4) > 0).collect();
    let (from, to) = (START + from, START + from + length);
    let of_lane = |lane: &LaneId| {
        let mut depth = 0;
        let piece = |(start, end, stack): (u64, u64, &[&'static str])| {
            let begins = std::mem::replace(&mut depth, stack.len()) < stack.len() || is_sampled;
            let mut is_hidden = false;
            let is_kept = |name: &&str| {
                is_hidden = if is_spot(name) { is_hidden } else { *name == hidden };
                !is_hidden
            };
            let kept: Vec<&str> = stack.iter().copied().filter(is_kept).collect();
            let is_own_call = !is_hidden || is_sampled || stack.len() == 1;
            let counts = begins && is_own_call && from <= start && (start < to || to >= trace.span.end.0);
            let kept = if kept.is_empty() && !stack.is_empty() { vec!["<hidden frames>"] } else { kept };
            (kept, u128::from(end.min(to).saturating_sub(start.max(from))), counts)
        };
        intervals(&plain[lane.index()]).map(piece).collect()
    };
    Case { pieces: lanes.iter().map(of_lane).collect(), trace, lanes, time: TimeRange::new(Time(from), Time(to)) }
}

impl Case {
    fn scope(&self) -> Scope<'_> {
        Scope { time: self.time, lanes: &self.lanes }
    }

    /// `paths` gives the rows that a stack is in, each with whether it is that row's own.
    fn plain(&self, paths: impl Fn(&[&'static str]) -> Vec<(Vec<&'static str>, bool)>) -> Costs {
        let mut costs = Costs::new();
        for (stack, time, counts) in self.pieces.iter().flatten().filter(|(_, time, counts)| *time > 0 || *counts) {
            let paths = paths(stack);
            for path in paths.iter().map(|(path, _)| path).collect::<BTreeSet<_>>() {
                let (row, is_own) = (
                    costs.entry(path.iter().map(|name| name.to_string()).collect()).or_default(),
                    paths.contains(&(path.clone(), true)),
                );
                *row = [row[0] + time, row[1] + time * u128::from(is_own), row[2] + u128::from(*counts && is_own)];
            }
        }
        costs.retain(|_, row| *row != [0; 3]);
        costs
    }

    /// Rows that differ only in the line of a call add up.
    fn shown(&self, view: TreeView, is_lexical: bool) -> Costs {
        let count = if self.trace.recording == Recording::Calls { Aspect::Calls } else { Aspect::Samples };
        let shape = Shape {
            view,
            is_lexical,
            unfolding: Unfolding { depth: u32::MAX, ..Unfolding::default() },
            ..Shape::default()
        };
        let (mut costs, mut path) = (Costs::new(), Vec::new());
        for row in rows_of(&self.trace, self.scope(), &shape, &[Aspect::Inclusive, Aspect::Exclusive, count]) {
            path.truncate(row.depth as usize);
            path.push(row.name.to_string());
            let sums = costs.entry(path.clone()).or_default();
            sums.iter_mut().zip(row.values).for_each(|(sum, value)| *sum += value.size() as u128);
        }
        costs.retain(|_, row| *row != [0; 3]);
        costs
    }
}

fn frames(stack: &[&'static str]) -> Vec<&'static str> {
    stack.iter().copied().filter(|name| !is_spot(name)).collect()
}

fn top_down(stack: &[&'static str]) -> Vec<(Vec<&'static str>, bool)> {
    let innermost_frame = stack.iter().rposition(|name| !is_spot(name)).unwrap_or(0);
    (0..stack.len()).map(|last| (stack[..=last].to_vec(), last >= innermost_frame)).collect()
}

fn callers(stack: &[&'static str]) -> Vec<(Vec<&'static str>, bool)> {
    let of_frame = |last: usize| {
        (0..=last).map(move |first| (stack[first..=last].iter().rev().copied().collect(), last + 1 == stack.len()))
    };
    (0..stack.len()).flat_map(of_frame).collect()
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn all_views_equal_a_plain_scan_and_each_other(
        seed: u64, from in 0u64..200, length in 1u64..600, is_sampled: bool, hidden in prop::sample::select(vec!["", "", "a"]),
    ) {
        let case = case(seed, from, length, is_sampled, hidden);
        let [functions, down, up, flat] =
            [TreeView::Functions, TreeView::TopDown, TreeView::Callers, TreeView::Flat].map(|view| case.shown(view, false));
        prop_assert_eq!(&down, &case.plain(|stack| top_down(&frames(stack))));
        prop_assert_eq!(&up, &case.plain(|stack| callers(&frames(stack))));

        let at_depth = |costs: &Costs, depth: usize| -> Costs { costs.clone().into_iter().filter(|(path, _)| path.len() == depth + 1).collect() };
        prop_assert_eq!(&functions, &at_depth(&up, 0));
        prop_assert_eq!(&functions, &at_depth(&flat, 2).into_iter().map(|(path, row)| (path[2..].to_vec(), row)).collect());
        let sum = |costs: &Costs, column: usize| costs.values().map(|row| row[column]).sum::<u128>();
        for costs in [&down, &functions, &at_depth(&flat, 0), &at_depth(&flat, 1)] {
            prop_assert_eq!(sum(costs, 1), sum(&at_depth(&down, 0), 0));
        }
        // Whatever calls what within a module, its inclusive time counts once.
        prop_assert!(sum(&at_depth(&flat, 0), 0) == sum(&functions, 1));
    }

    #[test]
    fn loops_and_lines_equal_a_plain_scan(seed: u64, from in 0u64..200, length in 1u64..600, hidden in prop::sample::select(vec!["", "a"])) {
        let case = case(seed, from, length, true, hidden);
        let without_call_sites = |stack: &[&'static str]| {
            let is_call_site = |at: usize| stack[at].starts_with("x.c") && at + 1 < stack.len();
            top_down(&(0..stack.len()).filter(|&at| !is_call_site(at)).map(|at| stack[at]).collect::<Vec<_>>())
        };
        prop_assert_eq!(case.shown(TreeView::TopDown, true), case.plain(without_call_sites));
    }

    #[test]
    fn the_spread_over_lanes_equals_a_plain_scan(seed: u64, from in 0u64..200, length in 1u64..600, is_sampled: bool) {
        let case = case(seed, from, length, is_sampled, "");
        for row in rows_of(&case.trace, case.scope(), &Shape::default(), &Aspect::SPREAD) {
            let own = |lane: &Vec<(Vec<&'static str>, u128, bool)>| {
                lane.iter().filter(|(stack, ..)| frames(stack).last() == Some(&&*row.name)).map(|(_, time, _)| *time as f64).sum::<f64>()
            };
            let times: Vec<f64> = case.pieces.iter().map(own).collect();
            let mean = times.iter().sum::<f64>() / times.len() as f64;
            let deviation = (times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / times.len() as f64).sqrt();
            let expected = [times.iter().copied().fold(f64::MAX, f64::min), mean, times.iter().copied().fold(0.0, f64::max), deviation];
            prop_assert!(row.values.iter().zip(expected).all(|(value, expected)| (value.size() - expected).abs() <= 0.501), "{row:?}: {expected:?}");
        }
    }
}

fn names(trace: &Trace, shape: &Shape) -> Vec<String> {
    let rows = rows_of(trace, Scope { time: trace.span, lanes: &all_lanes(trace) }, shape, &[Aspect::Inclusive]);
    rows.iter().map(|row| format!("{}{}", " ".repeat(row.depth as usize), row.name)).collect()
}

#[test]
fn the_hot_path_ends_where_the_cost_divides_and_a_zoom_keeps_one_subtree() {
    let stacks = [(0, "main io disk"), (10, "main solve x deep"), (40, "main solve y"), (69, "main solve z"), (90, "")];
    let trace =
        sampled(&[stacks.map(|(time, stack)| (START + time, stack.split_whitespace().collect())).to_vec()], place);
    let sort = Sort { column: Some(Column { measure: Measure::Time, aspect: Aspect::Inclusive }), reversed: false };
    let mut shape = Shape { view: TreeView::TopDown, sort, ..Shape::default() };
    assert_eq!(names(&trace, &shape), ["main"]);
    shape.unfolding.hot_path = Some(RowId::ROOT);
    assert_eq!(names(&trace, &shape), ["main", " solve", "  x", "  y", "  z", " io"]);
    shape.root =
        Some(rows_of(&trace, Scope { time: trace.span, lanes: &[LaneId(0)] }, &shape, &[Aspect::Inclusive])[1].id);
    shape.sort = Sort { column: None, reversed: true };
    assert_eq!(names(&trace, &shape), ["solve", " z", " y", " x"]);
}

#[test]
fn a_stack_of_many_thousand_frames_is_no_trouble() {
    let trace = sampled(&[vec![(START, vec!["f"; 50_000]), (START + 7, vec![])]], place);
    let shape = Shape {
        view: TreeView::TopDown,
        unfolding: Unfolding { depth: u32::MAX, ..Unfolding::default() },
        ..Shape::default()
    };
    let rows = rows_of(&trace, Scope { time: trace.span, lanes: &[LaneId(0)] }, &shape, &[Aspect::Inclusive]);
    assert_eq!((rows.len(), rows[49_999].depth, rows[49_999].values[0]), (50_000, 49_999, Value::Time(LaneTime(7))));
}

#[test]
fn the_first_rows_of_a_long_table_are_those_of_the_whole() {
    let call = |index: u64| (START + index * (index - 1) / 2, vec![&*format!("f{index}").leak()]);
    let trace = sampled(&[(1..=6000).map(call).collect()], place);
    let (scope, columns) = (
        Scope { time: trace.span, lanes: &[LaneId(0)] },
        [Column { measure: Measure::Time, aspect: Aspect::Exclusive }],
    );
    let (progress, shape) = (
        Progress::default(),
        Shape { sort: Sort { column: Some(columns[0].clone()), reversed: false }, ..Shape::default() },
    );
    let (totals, needs) = (trace.totals(scope, &progress).unwrap(), Needs::of(&trace, &columns).unwrap());
    let sheet =
        Sheet::new(&trace, scope, &totals, &traceloom::query::Measured::new(&trace, &[]), &columns, needs, &progress)
            .unwrap();
    let outline = Outline::new(&trace, sheet.into(), &shape, 100, &progress).unwrap();
    let names = outline.rows(&trace, &columns, 0..100).into_iter().map(|row| row.name.to_string());
    assert!(outline.count() == 6000 && names.eq((5900..6000).rev().map(|index| format!("f{index}"))));
}
