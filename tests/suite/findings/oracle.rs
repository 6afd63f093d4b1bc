//! Random programs, against what the simulation itself noted.

use proptest::prelude::*;
use traceloom::query::findings::WaitKind;
use traceloom::trace::*;

use super::simulation::*;
use super::*;
use crate::model::profile;

fn random_run(random: &mut fastrand::Rng) -> Run {
    let (ranks, threads) = (2 * random.usize(2..4), random.usize(1..4));
    let steps: Vec<(u8, usize)> = (0..random.usize(1..30)).map(|_| (random.u8(..7), random.usize(1..ranks))).collect();
    simulate(ranks, 0.25, |rank| {
        let step = |&(choice, other): &(u8, usize)| {
            let (next, previous, mut millis) =
                ((rank + other) % ranks, (rank + ranks - other) % ranks, || f64::from(random.u8(1..9)));
            let work = match threads {
                1 => Op::Work(["a", "b", "c", "d", "e"][other % 5], millis()),
                _ => Op::Parallel("a", (0..threads).map(|_| millis()).collect()),
            };
            let exchange = match choice {
                0 => vec![Op::Irecv(previous), Op::Isend(next), Op::Waitall(vec![previous])],
                1 => vec![if rank % 2 == 0 { Op::Send(rank + 1) } else { Op::Recv(rank - 1) }],
                2 => vec![Op::Collective("MPI_Allreduce", 0, Among::SameParity)],
                _ => vec![Op::Collective(
                    ["MPI_Barrier", "MPI_Bcast", "MPI_Reduce", "MPI_Allgather"][usize::from(choice) - 3],
                    other,
                    Among::All,
                )],
            };
            [vec![work, Op::Work("serial", millis())], exchange].concat()
        };
        steps.iter().flat_map(step).collect()
    })
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn waits_efficiency_and_their_picture_agree_with_the_simulation(seed: u64) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let run = random_run(random);
        let trace = run.calls();
        let start = trace.span.start + Nanos(random.u64(..trace.span.duration().0) * u64::from(random.bool()));
        let time = TimeRange::new(start, if random.bool() { trace.span.end } else { start + Nanos(random.u64(1..=(trace.span.end - start).0)) });
        let lanes: Vec<LaneId> = all_lanes(&trace).into_iter().filter(|lane| lane.0 == 0 || random.u8(..4) > 0).collect();
        let report = report_of(&trace, time, &lanes);
        let clipped = |from: u64, to: u64| u128::from(TimeRange::new(Time(START + from), Time(START + to)).overlap(time).0);

        let painted = waits_of(&trace).painted(&trace, &Scratch(std::env::temp_dir()), &Progress::default()).unwrap();
        let (painted, waiting) = (profile(&painted, Scope { time, lanes: &lanes }), report.waiting.as_ref());
        let mut all = 0;
        for kind in WaitKind::ALL {
            let own = run.waits.iter().filter(|wait| wait.3 == kind && lanes.contains(&LaneId(wait.0 as u32)));
            let expected: u128 = own.map(|&(_, from, to, _)| clipped(from, to)).sum();
            let found = waiting.and_then(|waiting| waiting.kinds.iter().find(|total| total.kind == kind));
            prop_assert_eq!(found.map_or(0, |total| total.time().0), expected, "{:?}", kind);
            prop_assert_eq!(painted.get(kind.name()).map_or(0, |row| row[0]), expected);
            all += expected;
        }
        let charged = waiting.map_or(0, |own| own.causes.rows.iter().map(|(_, time)| time.0).sum::<u128>() + own.causes.rest.0);
        prop_assert!(charged.abs_diff(all) <= 100, "{} of {} is charged", charged, all);

        let useful = |lane: &LaneId| {
            let work = run.calls[lane.index()].iter().filter(|call| !call.name.contains('_'));
            work.map(|call| clipped(call.enter, call.leave)).sum::<u128>() as f64
        };
        let (efficiency, duration) = (report.efficiency.unwrap().overall, time.duration().0 as f64);
        let mean = lanes.iter().map(useful).sum::<f64>() / lanes.len() as f64;
        prop_assert!((efficiency.parallel - mean / duration).abs() < 1e-9);
        prop_assert!((efficiency.communication - lanes.iter().map(useful).fold(0.0, f64::max) / duration).abs() < 1e-9);
        let over_time: f64 = report.over_time.iter().map(|own| own.overall.parallel * own.time.duration().0 as f64).sum();
        prop_assert!((over_time - mean).abs() <= 1e-6 * mean);

        // The path covers the run, and nowhere waits.
        prop_assert_eq!(report.critical_path.unwrap().time, time.duration().into());
        for (leg, row) in waits_of(&trace).path_in_view(&trace, &all_lanes(&trace), trace.span, 9999).unwrap().legs {
            let waits_then = |wait: &&(usize, u64, u64, _)| leg.overlap(TimeRange::new(Time(START + wait.1), Time(START + wait.2))).0 > 0;
            prop_assert!(run.waits.iter().filter(waits_then).all(|wait| Some(wait.0) != row));
        }
        prop_assert!(report.findings.is_sorted_by_key(|finding| std::cmp::Reverse(finding.cost)));
        prop_assert!(report.findings.iter().all(|own| own.share <= 1.0 && own.time.clipped(time) == own.time), "{:#?}", report.findings);
    }

    #[test]
    fn a_search_from_any_hint_finds_what_bisection_does(seed: u64) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let trace = crate::model::called(&[crate::model::random_calls(random)]);
        let (steps, time) = (trace.steps(LaneId(0)), Time(START + random.u64(..600)));
        prop_assert_eq!(steps.count_before_near(time, random.usize(..200)), steps.count_before(time));
    }
}
