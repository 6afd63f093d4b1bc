//! Streaming, cancelling, and lanes that do not fit on the heap.

use traceloom::engine::{Answer, Cache, Engine, Order, Request, Snapshots, Source, Topic};
use traceloom::trace::*;

use crate::model::*;
use crate::program::Sandbox;

fn order(source: Source) -> Order {
    Order { source, time_unit: None, snapshots: Snapshots::AsLanesLoad }
}

#[test]
fn snapshots_show_lanes_as_they_are_published_and_never_change() {
    let (builder, mut cache) = (builder(Recording::Calls), CallCache::default());
    let function = builder.tables().functions().intern("f", Origin::default());
    let slots = [1, 0].map(|rank| builder.add_lane(place(rank)));
    let mut lane = builder.build_lane(slots[0], 0);
    lane.enter(Time(5), function, &mut cache);
    lane.publish().unwrap();
    let early = builder.snapshot();
    lane.leave(Time(9), function);
    lane.finish("test").unwrap();
    let done = builder.finish();
    let summary =
        |trace: &Trace| trace.lanes.iter().map(|(_, lane)| (lane.activity, lane.segments)).collect::<Vec<_>>();
    assert_eq!(summary(&early), [(Activity::Pending, 0), (Activity::Pending, 1)]);
    assert_eq!(summary(&done), [(Activity::Empty, 0), (Activity::Active, 2)]);
}

#[test]
fn lanes_that_grow_side_by_side_in_the_index_file_stay_whole() {
    const CALLS: u64 = 700_000;
    let (builder, mut cache) = (builder(Recording::Calls), CallCache::default());
    let functions = ["f", "g"].map(|name| builder.tables().functions().intern(name, Origin::default()));
    let mut lanes = [0, 1].map(|rank| builder.build_lane(builder.add_lane(place(rank)), 0));
    for call in 0..CALLS {
        for (nanos, (lane, function)) in (1..).zip(lanes.iter_mut().zip(functions)) {
            lane.enter(Time(START + 5 * call), function, &mut cache);
            lane.leave(Time(START + 5 * call + nanos), function);
            if call % 10_000 == 0 {
                lane.end_block().unwrap();
            }
        }
    }
    lanes.into_iter().for_each(|lane| lane.finish("test").unwrap());
    let trace = builder.finish();
    let rows = profile(&trace, Scope { time: trace.span, lanes: &all_lanes(&trace) });
    let mut rows: Vec<_> = rows.values().map(|&[exclusive, _, calls]| (exclusive as u64, calls as u64)).collect();
    rows.sort_unstable();
    assert_eq!(rows, [(CALLS, CALLS), (2 * CALLS, CALLS)]);
}

#[test]
fn a_cancelled_load_says_so_and_never_passes_for_complete() {
    let sandbox = Sandbox::with_sample();
    let (progress, cache) = (Progress::default(), Cache::at(sandbox.path("cache")));
    progress.cancel();
    let events = traceloom::load::start(order(Source::Path(sandbox.trace())), cache, Default::default(), progress);
    assert!(matches!(events.iter().last(), Some(traceloom::load::LoadEvent::Cancelled)));
}

#[test]
fn a_failed_open_leaves_the_last_trace_in_place() {
    let sandbox = Sandbox::new();
    let mut engine = Engine::new(Cache::at(sandbox.path("cache")), |_| {});
    let open = |source| Request::Open(order(source));
    assert!(matches!(engine.ask(open(Source::Sample), drop), Answer::Opened(_)));
    assert!(matches!(engine.ask(open(Source::Path(sandbox.trace())), drop), Answer::Failed(_)));

    // As a remote engine would get and send them.
    let request = serde_json::from_str(&serde_json::to_string(&Request::Lanes(Default::default())).unwrap()).unwrap();
    engine.submit(Topic::ShownLanes, request);
    let reply = serde_json::to_string(&engine.replies().recv().unwrap()).unwrap();
    let answer = serde_json::from_str::<traceloom::engine::Reply>(&reply).unwrap().answer;
    assert!(matches!(answer, Answer::Lanes(Ok(selection)) if selection.lanes.len() == 64));
}
