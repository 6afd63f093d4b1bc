//! Profiles, stacks and levels against plain loops over plain lists.

use std::collections::BTreeSet;

use proptest::prelude::*;
use traceloom::query::{Items, Level, times_within};
use traceloom::trace::*;

use crate::model::*;

pub fn plain_profile(lanes: &[&Plain], from: u64, to: u64, trace_end: u64, recording: Recording) -> FlatCosts {
    let mut profile = FlatCosts::new();
    for lane in lanes {
        let mut depth = 0;
        for (start, end, stack) in intervals(lane) {
            let time = u128::from(end.min(to).saturating_sub(start.max(from)));
            let begins = std::mem::replace(&mut depth, stack.len()) < stack.len() || recording == Recording::Samples;
            let counts = begins && from <= start && (start < to || to >= trace_end);
            for name in stack.iter().collect::<BTreeSet<_>>().into_iter().filter(|_| time > 0 || counts) {
                let row = profile.entry(name.to_string()).or_default();
                let is_innermost = u128::from(stack.last() == Some(name));
                *row = [row[0] + time * is_innermost, row[1] + time, row[2] + u128::from(counts) * is_innermost];
            }
        }
    }
    profile
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn profiles_and_stacks_equal_a_plain_scan(seed: u64, from in 0u64..200, length in 1u64..600, is_sampled: bool) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let plain: Vec<Plain> = (0..random.usize(1..5)).map(|_| random_calls(random)).collect();
        let trace = if is_sampled { sampled(&plain, place) } else { called(&plain) };
        let lanes: Vec<LaneId> = all_lanes(&trace).into_iter().filter(|_| random.u8(..4) > 0).collect();
        let chosen: Vec<&Plain> = lanes.iter().map(|lane| &plain[lane.index()]).collect();
        let (from, to) = (START + from, START + from + length);
        let scope = Scope { time: TimeRange::new(Time(from), Time(to)), lanes: &lanes };
        let expected = plain_profile(&chosen, from, to, trace.span.end.0, trace.recording);
        prop_assert_eq!(&profile(&trace, scope), &expected);

        let items = Items::new(&trace, Level::Leaf);
        let shares = times_within(&trace, scope, &items.of_context, &Progress::default()).unwrap();
        prop_assert_eq!(shares.iter().map(|(_, time)| time.0).sum::<u128>(), scope.area().0);
        for (item, time) in shares.into_iter().filter(|(item, _)| item.index() > 0) {
            prop_assert_eq!(time.0, expected[&**items.get(item).name][0]);
        }

        for (&lane, plain) in lanes.iter().zip(chosen) {
            let lasting = intervals(plain).find(|&(start, end, stack)| start <= from && from < end && !stack.is_empty());
            let instant = intervals(plain).filter(|&(start, _, stack)| is_sampled && start == from && !stack.is_empty()).last();
            let steps = trace.steps(lane);
            let context = steps.index_at(Time(from)).map_or(ContextId::NOTHING, |index| steps.context(&steps.segments[index]));
            prop_assert_eq!(stack_of(&trace, context), lasting.or(instant).map_or(&[][..], |(.., stack)| stack));
        }
    }
}

#[test]
fn totals_may_exceed_64_bits() {
    const YEARS: u64 = 1 << 62;
    let trace = sampled(&vec![vec![(1, vec!["a"]), (1 + YEARS, vec![])]; 9], place);
    assert_eq!(profile(&trace, Scope { time: trace.span, lanes: &all_lanes(&trace) })["a"][0], 9 * u128::from(YEARS));
}

#[test]
fn levels_choose_the_frames_that_they_promise() {
    for (stack, level, shown) in [
        ("main > solve > PMPI_Wait > opal_progress > poll [libc.so]", Level::Auto, "PMPI_Wait"),
        ("main > PMPI_Allreduce > intra_shmem_Allreduce > smpi_net_lookup", Level::Auto, "PMPI_Allreduce"),
        ("main > GOMP_parallel [libgomp.so] > main._omp_fn.0", Level::Auto, "main._omp_fn.0"),
        (
            "main > GOMP_parallel [libgomp.so] > [I] do_spin > cpu_relax [libgomp.so]",
            Level::Auto,
            "GOMP_parallel [libgomp.so]",
        ),
        ("main > GOMP_parallel [libgomp.so] > body > exp [libm.so] > exp1 [libm.so]", Level::Auto, "exp [libm.so]"),
        ("main > qsort [libc.so] > compare", Level::Auto, "compare"),
        ("main > [I] inlined", Level::Auto, "[I] inlined"),
        ("start_thread [libpthread.so] > gomp_thread_start > futex [libc.so]", Level::Auto, "gomp_thread_start"),
        ("main > cudaLaunchKernel [libcudart.so] > <gpu kernel> > saxpy", Level::Auto, "saxpy"),
        ("main > solve > PMPI_Wait > opal_progress", Level::Leaf, "opal_progress"),
        ("main > solve > PMPI_Wait > opal_progress", Level::Depth(1), "solve"),
        ("main > solve", Level::Depth(7), "solve"),
        ("main > PMPI_Wait > poll [libc.so]", Level::Group, "MPI"),
        ("main > opal_main > compute", Level::Auto, "compute"),
        ("<thread root> > progress [libopen-pal.so] > loop [libevent.so] > __poll [libc.so]", Level::Group, "idle"),
        ("<thread root> > progress [libopen-pal.so] > memcpy [libc.so]", Level::Group, "MPI"),
        ("<thread root> > worker > PMPI_Wait > __poll [libc.so]", Level::Group, "MPI"),
        ("gomp_thread_start > <omp idle>", Level::Group, "idle"),
    ] {
        let trace = sampled(&[vec![(START, stack.split(" > ").collect())]], place);
        let (items, steps) = (Items::new(&trace, level), trace.steps(LaneId(0)));
        assert_eq!(&**items.get(items.of_context[steps.context(&steps.segments[0])]).name, shown, "{stack} at {level}");
    }
}
