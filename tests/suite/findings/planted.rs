//! Each cause at a size that is worked out in the test.

use traceloom::query::filter::LaneFilter;
use traceloom::query::findings::WaitKind;
use traceloom::trace::*;

use super::simulation::Op::*;
use super::simulation::*;
use super::*;
use crate::model::{Plain, place, sampled};

fn steps(count: usize, step: impl FnMut(usize) -> Vec<Op>) -> Vec<Op> {
    (0..count).flat_map(step).collect()
}

fn if_on(is_on: bool, ops: &[Op]) -> Vec<Op> {
    if is_on { ops.to_vec() } else { Vec::new() }
}

fn measured(trace: &Trace, kind: WaitKind) -> LaneTime {
    report(trace).waiting.unwrap().kinds.iter().find(|total| total.kind == kind).unwrap().measured
}

/// Rank 5 of 8 takes 18 ms for 10 in steps 20 to 59. What it does last is the same everywhere.
fn slow_for_a_while() -> Run {
    let assemble = |rank, step| if rank == 5 && (20..60).contains(&step) { 18.0 } else { 10.0 };
    simulate(8, 0.5, |rank| {
        steps(80, |step| vec![Work("assemble", assemble(rank, step)), Work("solve", 9.5), ALLREDUCE])
    })
}

#[test]
fn a_slow_rank_is_named_with_its_function_period_and_cost() {
    let trace = slow_for_a_while().calls();
    let finding = expect_only(&trace, "imbalance", &[5], "assemble", 7.0 * 40.0 * 8.0);
    // Steps take 20 ms, and 28 while it is slow.
    assert!(finding.time.overlap(millis(400, 1520)).0 > 1090 * MS && finding.time.duration().0 < 1150 * MS);
    assert!(
        finding.summary.starts_with("Rank 5 spends 1.8 times the median in assemble from 40"),
        "{}",
        finding.summary
    );
    assert!(
        finding.summary.ends_with("the other ranks wait 2.24 s in all for it, in MPI_Allreduce (wait at collective).")
    );
    let efficiency = report(&trace).efficiency.unwrap().overall;
    let (usual, slow, whole) = (80.0 * 19.5, 80.0 * 19.5 + 320.0, 1920.0);
    let expected = [(7.0 * usual + slow) / 8.0 / whole, (7.0 * usual + slow) / 8.0 / slow, slow / whole];
    let found = [efficiency.parallel, efficiency.load_balance.unwrap(), efficiency.communication];
    assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9), "{found:?}");
}

#[test]
fn samples_and_calls_without_records_give_the_same_and_say_what_is_estimated() {
    let run = slow_for_a_while();
    assert!(!expect_only(&run.recorded(|_| false), "imbalance", &[5], "assemble", 2240.0).is_estimate);
    let trace = run.sampled(0.05);
    let finding = expect_only(&trace, "imbalance", &[5], "assemble", 2240.0);
    assert!(finding.is_estimate && finding.summary.contains("an estimated"));
    let Report { waiting, critical_path, gpu_idle, .. } = report(&trace);
    assert_near(waiting.unwrap().kinds[0].estimated, 2240.0);
    assert!(critical_path.is_none() && gpu_idle.is_none());
}

#[test]
fn ranks_that_are_slow_together_share_a_finding_and_those_that_are_slow_apart_do_not() {
    let slow = |is_slow: fn(usize, usize) -> f64| {
        simulate(8, 0.1, |rank| steps(60, |step| vec![Work("solve", 10.0 + is_slow(rank, step)), BARRIER]))
    };
    let together = slow(|rank, _| if rank % 2 == 1 { 4.0 } else { 0.0 });
    let apart = slow(|rank, step| {
        [((1, 0), 9.0), ((6, 2), 5.0)].iter().find(|own| own.0 == (rank, step / 20)).map_or(0.0, |own| own.1)
    });
    for record in [|run: &Run| run.calls(), |run: &Run| run.sampled(0.02)] {
        expect_only(&record(&together), "imbalance", &[1, 3, 5, 7], "solve", 4.0 * 60.0 * 4.0);
        let trace = record(&apart);
        let [first, second] = &report(&trace).findings[..] else { panic!("{:#?}", report(&trace).findings) };
        expect(&trace, first, "imbalance", &[1], "solve", 7.0 * 20.0 * 9.0);
        expect(&trace, second, "imbalance", &[6], "solve", 7.0 * 20.0 * 5.0);
        assert!(first.time.end < second.time.start);
    }
}

#[test]
fn a_rank_with_too_little_work_waits_for_all_others() {
    let run = simulate(6, 0.1, |rank| steps(30, |_| vec![Work("solve", if rank == 2 { 4.0 } else { 10.0 }), BARRIER]));
    for trace in [run.calls(), run.sampled(0.02)] {
        let finding = expect_only(&trace, "imbalance", &[0, 1, 3, 4, 5], "solve", 30.0 * 6.0);
        assert!(finding.summary.starts_with("Rank 2 spends only 0.4 times") && finding.focus == Some(LaneId(2)));
    }
}

#[test]
fn a_rank_that_is_slow_in_everything_is_one_finding() {
    let work = |rank| ["a", "b", "c", "d", "e", "f"].map(|name| Work(name, if rank == 3 { 3.0 } else { 2.0 }));
    let trace = simulate(4, 0.1, |rank| steps(20, |_| [&work(rank)[..], &[ALLREDUCE]].concat())).calls();
    assert!(
        expect_only(&trace, "imbalance", &[3], "a", 3.0 * 20.0 * 6.0)
            .summary
            .contains("1.5 times the median in a, b and")
    );
}

#[test]
fn a_late_sender_is_charged_and_a_wait_for_all_counts_its_longest() {
    let program = |rank| match rank {
        0 => vec![Work("pack", 7.0), Isend(1), Work("solve", 10.0)],
        _ => vec![Recv(0), Work("solve", 10.0)],
    };
    expect_only(&simulate(2, 0.2, |rank| steps(10, |_| program(rank))).calls(), "late sender", &[0], "pack", 70.0);

    let program = |rank| match rank {
        0 => vec![Irecv(1), Irecv(2), Waitall(vec![1, 2])],
        _ => vec![Work("pack", 10.0 * rank as f64), Isend(0)],
    };
    assert_near(measured(&simulate(3, 0.0, program).calls(), WaitKind::LateSender), 20.0);
}

#[test]
fn a_late_receiver_holds_up_only_a_send_that_blocks() {
    let run = |send: Op, receive: &[Op]| {
        let program = |rank| if rank == 0 { vec![send.clone()] } else { [&[Work("unpack", 6.0)], receive].concat() };
        simulate(2, 0.2, |rank| steps(10, |_| [program(rank), vec![Work("solve", 10.0), BARRIER]].concat())).calls()
    };
    expect_only(&run(Send(1), &[Recv(0)]), "late receiver", &[1], "unpack", 60.0);
    assert_near(
        measured(&run(Send(1), &[Irecv(0), Work("overlap", 3.0), Waitall(vec![0])]), WaitKind::LateReceiver),
        60.0,
    );
    assert!(
        report(&run(Isend(1), &[Recv(0)]))
            .waiting
            .unwrap()
            .kinds
            .iter()
            .all(|total| total.kind != WaitKind::LateReceiver)
    );
}

#[test]
fn each_collective_waits_for_whom_it_must() {
    // Ranks come at 0, 10, 20, 30 and 40 ms.
    for (name, root, kind, millis, culprit) in [
        ("MPI_Barrier", 0, WaitKind::WaitAtBarrier, 100.0, 4),
        ("MPI_Alltoall", 0, WaitKind::WaitAtCollective, 100.0, 4),
        ("MPI_Bcast", 3, WaitKind::LateBroadcast, 60.0, 3),
        ("MPI_Reduce", 0, WaitKind::EarlyReduce, 10.0, 1),
    ] {
        let run =
            simulate(5, 0.5, |rank| vec![Work("prepare", 10.0 * rank as f64), Collective(name, root, Among::All)]);
        for trace in [run.calls(), run.recorded(|_| false)] {
            assert_near(measured(&trace, kind), millis);
            let (cause, time) = &report(&trace).waiting.unwrap().causes.rows[0];
            assert_eq!((cause.kind, cause.lane, &*cause.function.text), (kind, LaneId(culprit), "prepare"));
            assert_near(*time, millis);
        }
    }
}

#[test]
fn nobody_waits_for_a_rank_of_another_communicator() {
    let step = |rank| {
        vec![Work("solve", if rank == 3 { 16.0 } else { 10.0 }), Collective("MPI_Allreduce", 0, Among::SameParity)]
    };
    assert_near(
        measured(&simulate(6, 0.1, |rank| steps(10, |_| step(rank))).calls(), WaitKind::WaitAtCollective),
        2.0 * 10.0 * 6.0,
    );
}

#[test]
fn waiting_that_is_passed_on_is_charged_to_its_first_cause() {
    // In a ring, only its two neighbours ever wait for rank 2 itself. With no transfer, whole chains end at one instant.
    for transfer in [0.0, 0.1] {
        let halo =
            |rank: usize| [Isend((rank + 1) % 8), Isend((rank + 7) % 8), Waitall(vec![(rank + 1) % 8, (rank + 7) % 8])];
        let step = |rank| {
            [&[Work("smooth", if rank == 2 { 15.0 } else { 10.0 }), Work("pack", 1.0)], &halo(rank)[..]].concat()
        };
        let trace = simulate(8, transfer, |rank| [steps(30, |_| step(rank)), vec![BARRIER]].concat()).calls();
        expect_only(&trace, "imbalance", &[2], "smooth", 7.0 * 30.0 * 5.0);
    }
    let relay = |rank: usize| {
        [
            if_on(rank == 3, &[Work("read", 10.0)]),
            if_on(rank < 3, &[Recv(rank + 1)]),
            if_on(rank > 0, &[Isend(rank.max(1) - 1)]),
        ]
    };
    let causes = report(&simulate(4, 0.0, |rank| relay(rank).concat()).calls()).waiting.unwrap().causes.rows;
    assert!(causes.len() == 1 && causes[0].0.lane == LaneId(3), "{causes:#?}");
    assert_near(causes[0].1, 30.0);
}

#[test]
fn a_slow_rank_is_found_through_any_exchange() {
    let [reduce, broadcast, scan] = ["MPI_Reduce", "MPI_Bcast", "MPI_Scan"].map(|name| Collective(name, 0, Among::All));
    let exchanges: [&dyn Fn(usize) -> Vec<Op>; 5] = [
        &|_| vec![reduce.clone(), broadcast.clone()],
        &|_| vec![reduce.clone(), BARRIER],
        &|_| vec![broadcast.clone(), Collective("MPI_Bcast", 3, Among::All), BARRIER],
        &|_| vec![scan.clone(), BARRIER],
        &|rank| vec![Sendrecv((rank + 1) % 8, (rank + 7) % 8)],
    ];
    for (index, exchange) in exchanges.iter().enumerate() {
        for slow in [0, 3] {
            let step = |rank| [vec![Work("solve", if rank == slow { 15.0 } else { 10.0 })], exchange(rank)].concat();
            let trace = simulate(8, 0.01, |rank| [steps(100, |_| step(rank)), vec![BARRIER]].concat()).calls();
            // By the definitions, a root does not wait for its last sender.
            let waiters = if index < 2 && slow != 0 { 6.0 } else { 7.0 };
            let finding = expect_only(&trace, "imbalance", &[slow as u32], "solve", waiters * 100.0 * 5.0);
            assert!(finding.summary.contains("1.5 times"), "{}", finding.summary);
            assert_eq!(report(&trace).critical_path.unwrap().by_rank.rows[0].0, LaneId(slow as u32));
        }
    }
}

#[test]
fn a_delay_that_has_been_waited_for_is_not_charged_again() {
    let alone = |rank, name, millis| if_on(rank == 0, &[Work(name, millis)]);
    let between = [Collective("MPI_Bcast", 0, Among::All), Work("solve", 100.0)];
    let program =
        |rank| [alone(rank, "load", 30.0), between.to_vec(), alone(rank, "dump", 20.0), vec![BARRIER]].concat();
    let trace = simulate(8, 0.01, program).calls();
    let Report { findings, waiting, .. } = report(&trace);
    expect(&trace, &findings[0], "serialisation", &[0], "load", 210.0);
    expect(&trace, &findings[1], "serialisation", &[0], "dump", 140.0);
    assert_eq!(waiting.unwrap().causes.rows.iter().filter(|(_, time)| time.0 > MS.into()).count(), 2);
}

#[test]
fn a_wrong_clock_does_not_hide_a_slow_rank() {
    let run =
        simulate(8, 0.01, |rank| steps(100, |_| vec![Work("solve", if rank == 3 { 15.0 } else { 10.0 }), ALLREDUCE]));
    let trace = run.skewed(5, 5.1).calls();
    let Report { findings, notes, .. } = report(&trace);
    assert!(
        findings[0].lanes == [LaneId(3)]
            && findings[0].is_estimate
            && findings[0].cost.0.abs_diff(3_500_000_000) < 70_000_000
    );
    assert!(notes.iter().any(|note| note.starts_with("Clocks disagree")));
}

#[test]
fn the_ranks_of_a_coupled_model_are_compared_within_their_parts() {
    let work = |rank: usize| Work(["ocean", "ice"][rank % 2], if rank == 2 { 15.0 } else { 10.0 });
    let trace =
        simulate(8, 0.01, |rank| steps(20, |_| vec![work(rank), Collective("MPI_Allreduce", 0, Among::SameParity)]))
            .calls();
    let findings = report_of(&trace, millis(0, 195), &all_lanes(&trace)).findings;
    assert!(
        findings.len() == 1 && findings[0].summary.starts_with("Rank 2 spends 1.5 times the median in ocean"),
        "{findings:#?}"
    );
    assert_near(findings[0].cost, 3.0 * 13.0 * 5.0);
}

#[test]
fn a_gradient_is_an_imbalance_of_its_upper_ranks() {
    let trace =
        simulate(65, 0.01, |rank| steps(10, |_| vec![Work("solve", 10.0 + rank as f64 / 32.0), BARRIER])).calls();
    expect_only(&trace, "imbalance", &Vec::from_iter(50..65), "solve", 10.0 * 65.0);
}

#[test]
fn a_culprit_outside_the_scope_is_still_named() {
    let trace = slow_for_a_while().calls();
    let findings = report_of(&trace, millis(400, 680), &[LaneId(0), LaneId(1)]).findings;
    expect(&trace, &findings[0], "wait at collective", &[5], "assemble", 2.0 * 10.0 * 8.0);
}

#[test]
fn a_rank_can_be_late_with_no_more_work_than_the_others() {
    let program = |rank| match rank {
        0 => vec![Work("solve", 10.0), Isend(1), BARRIER],
        _ => vec![Recv(0), Work("solve", 10.0), BARRIER],
    };
    let findings = report(&simulate(2, 0.0, |rank| steps(10, |_| program(rank))).calls()).findings;
    assert!(findings.len() == 1 && findings[0].function.text == "solve", "{findings:#?}");
    assert_near(findings[0].cost, 200.0);
}

#[test]
fn ranks_that_take_turns_at_being_slow_are_a_finding_with_nobody_at_fault() {
    let step = |rank, step| vec![Work("collide", if step % 4 == rank { 20.0 } else { 10.0 }), BARRIER];
    let trace = simulate(4, 0.1, |rank| steps(40, |index| step(rank, index))).calls();
    assert!(
        expect_only(&trace, "wait at barrier", &[], "collide", 3.0 * 40.0 * 10.0)
            .summary
            .contains("no one rank is at fault")
    );
}

#[test]
fn serial_phases_are_found_whether_one_rank_has_them_or_all_in_turn() {
    let step = |rank, index| {
        [vec![Work("solve", 10.0), BARRIER], if_on(rank == 4 && index % 10 == 5, &[Work("dump", 30.0)]), vec![BARRIER]]
    };
    let run = simulate(12, 0.01, |rank| steps(30, |index| step(rank, index).concat()));
    for trace in [run.calls(), run.sampled(0.05)] {
        let finding = expect_only(&trace, "serialisation", &[4], "dump", 11.0 * 3.0 * 30.0);
        assert!(finding.summary.starts_with("Rank 4 works alone in dump") && finding.summary.contains("in 3 phases"));
    }
    let token = |rank: usize| {
        [
            if_on(rank > 0, &[Recv(rank.max(1) - 1)]),
            vec![Work("dump", 5.0)],
            if_on(rank < 11, &[Isend(rank + 1)]),
            vec![BARRIER],
        ]
    };
    let trace =
        simulate(12, 0.0, |rank| steps(4, |_| [vec![Work("solve", 50.0)], token(rank).concat()].concat())).calls();
    let all: Vec<u32> = (0..12).collect();
    assert!(
        expect_only(&trace, "serialisation", &all, "dump", 11.0 * 4.0 * 12.0 * 5.0).summary.contains("one at a time")
    );
}

#[test]
fn a_hybrid_run_has_both_factors_and_findings_among_ranks_and_among_threads() {
    let step = |rank| {
        let solve = Parallel("solve", vec![if rank == 1 { 30.0 } else { 20.0 }; 4]);
        vec![Work("prepare", 3.0), Parallel("advect", vec![10.0, 10.0, 10.0, 17.0]), solve, ALLREDUCE]
    };
    let run = simulate(4, 0.0, |rank| steps(20, |_| step(rank)));
    for trace in [run.calls(), run.sampled(0.02)] {
        let Report { findings, efficiency, .. } = report(&trace);
        let [rank, thread, serial] = &findings[..] else { panic!("{findings:#?}") };
        expect(&trace, rank, "imbalance", &[1], "solve", 3.0 * 4.0 * 20.0 * 10.0);
        assert_near(rank.waiting, 3.0 * 20.0 * 10.0);
        expect(&trace, thread, "imbalance", &[0, 1, 2, 3], "advect", 4.0 * 3.0 * 20.0 * 7.0);
        assert!(thread.summary.starts_with("Thread 3 of ranks 0-3 spends up to 1.7 times"), "{}", thread.summary);
        expect(&trace, serial, "serialisation", &[0, 1, 2, 3], "prepare", 4.0 * 3.0 * 20.0 * 3.0);
        // A step takes 50 ms. Main threads are outside MPI for 40 or 50, and 16 threads work for 560 in all.
        let efficiency = efficiency.unwrap();
        let found = [Some(efficiency.overall), efficiency.mpi, efficiency.openmp].map(|own| own.unwrap().parallel);
        assert!(
            found.iter().zip([0.7, 0.85, 0.7 / 0.85]).all(|(found, expected)| (found - expected).abs() < 0.002),
            "{found:?}"
        );
    }
}

#[test]
fn the_critical_path_crosses_ranks_and_threads() {
    let program = |rank| match rank {
        0 => vec![Work("read", 10.0), Isend(1), Work("spare", 5.0), Recv(1), Work("write", 4.0)],
        _ => vec![Work("spare", 2.0), Recv(0), Parallel("solve", vec![6.0, 30.0]), Isend(0), Work("spare", 1.0)],
    };
    let trace = simulate(2, 0.0, program).calls();
    let path = report(&trace).critical_path.unwrap();
    let functions: Vec<_> =
        path.by_function.rows.iter().map(|(named, time)| (&*named.text, time.0 as u64 / MS)).collect();
    assert_eq!(functions, [("solve", 30), ("read", 10), ("write", 4)]);
    assert_eq!(path.by_rank.rows, [(LaneId(3), LaneTime((30 * MS).into())), (LaneId(0), LaneTime((14 * MS).into()))]);
    let legs = waits_of(&trace).path_in_view(&trace, &[LaneId(0), LaneId(3)], trace.span, 100).unwrap().legs;
    assert_eq!(legs, [(millis(0, 10), Some(0)), (millis(10, 40), Some(1)), (millis(40, 44), Some(0))]);
}

fn samples(steps: &[(u64, &'static str)]) -> Plain {
    steps.iter().map(|&(time, stack)| (START + time * MS, stack.split_terminator(" > ").collect())).collect()
}

#[test]
fn an_idle_gpu_is_shared_among_the_active_threads_and_a_librarys_thread_is_left_out() {
    let lanes = [
        samples(&[(0, "main > load"), (40, "main > cudaLaunchKernel"), (90, ""), (100, "")]),
        samples(&[(20, "decode"), (50, "")]),
        samples(&[(0, "<thread root> > opal_progress_loop [libopen-pal.so]"), (100, "")]),
        samples(&[(40, "gemm"), (60, "")]),
        samples(&[(50, "gemm"), (80, "")]),
    ];
    let unit = |lane| if lane < 3 { Unit::Thread(lane) } else { Unit::Stream { context: 0, stream: lane } };
    let trace = sampled(&lanes, |lane| Place { unit: unit(lane as u32), ..place(0) });
    let Report { gpu_idle, findings, efficiency, notes, .. } = report(&trace);
    let gpu = gpu_idle.unwrap();
    let blamed: Vec<_> = gpu.by_function.rows.iter().map(|(named, time)| (&*named.text, time.0 as u64 / MS)).collect();
    assert_eq!(blamed, [("load", 30), ("cudaLaunchKernel", 10), ("decode", 10)]);
    assert_eq!([gpu.idle, gpu.unexplained].map(|time| time.0 as u64 / MS), [60, 10]);
    let busy = [40, 80].map(|time| traceloom::trace::Time(START + time * MS));
    assert_eq!(gpu.over_time.len(), 256);
    for (slice, share) in gpu.over_time {
        let in_use = slice.overlap(traceloom::trace::TimeRange::new(busy[0], busy[1]));
        assert!((share - 1.0 + in_use.0 as f64 / slice.duration().0 as f64).abs() < 1e-9, "{slice:?}");
    }
    expect(&trace, findings.iter().find(|own| own.kind.name() == "GPU idle").unwrap(), "GPU idle", &[0], "load", 30.0);
    assert!(efficiency.unwrap().overall.parallel == 0.6 && notes[0].contains("Thread 2 runs only a library's code"));
}

#[test]
fn balanced_runs_get_no_finding() {
    for (seed, ranks, count, threads) in (0..12).map(|seed| {
        (seed, [2, 3, 4, 16][seed as usize % 4], [8, 40, 150][seed as usize % 3], 1 + seed as usize % 2 * 3)
    }) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut work =
            |name, millis: f64| Parallel(name, (0..threads).map(|_| millis * (0.95 + 0.1 * random.f64())).collect());
        let mut step = |rank: usize| {
            vec![
                work("advect", 6.0),
                Isend((rank + 1) % ranks),
                Recv((rank + ranks - 1) % ranks),
                work("solve", 14.0),
                ALLREDUCE,
            ]
        };
        let run = simulate(ranks, 1.5, |rank| steps(count, |_| step(rank)));
        for trace in [run.calls(), run.recorded(|_| false), run.sampled(0.3), run.sampled(7.0)] {
            assert_eq!(report(&trace).findings, [], "seed {seed}");
        }
    }
    // Ranks with different functions and equal loads.
    let run =
        simulate(4, 0.1, |rank| steps(20, |_| vec![Work(if rank == 0 { "ice" } else { "ocean" }, 10.0), BARRIER]));
    assert!(report(&run.calls()).findings.is_empty() && report(&run.sampled(0.1)).findings.is_empty());
}

#[test]
fn similar_lanes_leave_one_of_each_kind_and_the_outliers() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut step = |rank| {
        let (name, millis) = (if rank < 100 { "ice" } else { "ocean" }, if rank == 333 { 20.0 } else { 10.0 });
        vec![Work(name, millis * (0.98 + 0.04 * random.f64())), BARRIER]
    };
    let trace = simulate(400, 0.1, |rank| steps(5, |_| step(rank))).calls();
    let similarity = report(&trace).similarity;
    let clusters: Vec<_> = similarity.clusters.iter().map(|own| (own.size, &*own.members, own.is_outlier)).collect();
    assert_eq!(clusters, [(299, "Ranks 100-332, 334-399", false), (100, "Ranks 0-99", false), (1, "Rank 333", true)]);
    let shown = LaneFilter::showing(&similarity.expression).select(&trace.lanes).unwrap();
    assert!(shown.len() == 3 && shown[0] < LaneId(100) && shown.contains(&LaneId(333)), "{shown:?}");
}
