//! Arrows, the communication matrix and counter plots against plain loops.

use std::collections::BTreeMap;

use proptest::prelude::*;
use traceloom::query::messages::{MatrixWindow, Senders, Traffic};
use traceloom::query::*;
use traceloom::trace::*;

use crate::model::*;

const END: u64 = 1000;

/// A lane for each rank, and what `log` records on its site.
fn trace_with(ranks: usize, mut log: impl FnMut(usize, &mut EventLog, &TraceBuilder)) -> Trace {
    let builder = builder(Recording::Calls);
    for rank in 0..ranks {
        let slot = builder.add_lane(place(rank));
        let (mut lane, main) =
            (builder.build_lane(slot, 0), builder.tables().functions().intern("main", Origin::default()));
        lane.enter(Time(0), main, &mut CallCache::default());
        lane.leave(Time(END), main);
        lane.finish("test").unwrap();
        let mut own = builder.open_log(builder.site_of(slot), ProcessId(rank as u32));
        log(rank, &mut own, &builder);
        own.finish().unwrap();
    }
    builder.finish()
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn arrows_and_matrix_equal_plain_loops(seed: u64, ranks in 2usize..20, from in 0..END, length in 1..END, most_cells in 1usize..24) {
        let (random, mut all, progress) = (&mut fastrand::Rng::with_seed(seed), Vec::new(), Progress::default());
        let trace = trace_with(ranks, |sender, log, _| {
            for _ in 0..random.usize(..70) {
                let (sent, bytes) = (random.u64(20..END / 2), random.u64(..5000));
                let (received, receiver) = (sent + random_duration(random, 16) - 10, (sender + random.usize(..4)) % ranks);
                let envelope = Envelope { bytes, ..Envelope::UNKNOWN };
                log.message(Message { sent: Time(sent), received: Time(received), receiver: SiteId(receiver as u32), envelope });
                all.push((sender, receiver, sent, received, bytes));
            }
        });
        let (first, time) = (random.usize(..ranks), TimeRange::new(Time(from), Time(from + length)));
        let (in_view, senders) = (first..random.usize(first + 1..=ranks), Senders::new(&trace, &progress).unwrap());
        all.retain(|(sender, receiver, ..)| in_view.contains(sender) || in_view.contains(receiver));

        let found = senders.arrows(&trace, &SiteRows::new(&trace.lanes, &all_lanes(&trace), in_view.clone()), time, 7, &progress).unwrap();
        let mut crossing: Vec<_> = all.iter().copied().filter(|&(_, _, a, b, _)| a.min(b) < time.end.0 && a.max(b) >= from).collect();
        let sent: Vec<_> = all.iter().filter(|message| time.contains(Time(message.2))).collect();
        prop_assert_eq!((found.count, found.density.iter().sum()), (crossing.len() as u64, sent.len() as u64));
        prop_assert_eq!(found.each.is_some(), crossing.len() <= 400);
        if let Some(arrows) = found.each {
            let mut arrows: Vec<_> = arrows.iter().map(|arrow| (arrow.from.row.unwrap(), arrow.to.row.unwrap(), arrow.from.time.0, arrow.to.time.0, arrow.bytes.unwrap())).collect();
            arrows.sort_unstable();
            crossing.sort_unstable();
            prop_assert_eq!(arrows, crossing);
        }

        let (sites, each): (Vec<SiteId>, _) = (in_view.map(|rank| SiteId(rank as u32)).collect(), ranks.div_ceil(most_cells));
        let matrix = senders.matrix(&trace, &sites, time, &MatrixWindow { parties: MatrixWindow::WHOLE, most_cells }, &progress).unwrap();
        let mut expected = BTreeMap::<[usize; 2], Traffic>::new();
        for &&(sender, receiver, sent, received, bytes) in &sent {
            let time = LaneTime(received.saturating_sub(sent).into());
            *expected.entry([sender / each, receiver / each]).or_default() += Traffic { count: 1, bytes: bytes.into(), time };
        }
        prop_assert_eq!(matrix.cells, Vec::from_iter(expected));
        prop_assert_eq!(matrix.sizes.count(), sent.len() as u64);
    }

    #[test]
    fn a_plot_has_each_columns_plain_extremes_and_mean(
        seed: u64, ranks in 1usize..5, from in 0u64..400, columns in 1u64..30, each in prop::sample::select(vec![1u64, 4, 16]),
        kind in prop::sample::select(vec![CounterKind::Event, CounterKind::Level, CounterKind::Total]),
    ) {
        let (random, mut sites, progress) = (&mut fastrand::Rng::with_seed(seed), Vec::new(), Progress::default());
        let trace = trace_with(ranks, |_, log, builder| {
            let [own, other] = ["own", "other"].map(|name| builder.tables().intern_counter(name, "", kind));
            let samples: BTreeMap<u64, f64> = (0..random.usize(1..60)).map(|_| (random.u64(..END), random.f64() * 1e3)).collect();
            samples.iter().for_each(|(&time, &value)| [(own, value), (other, -1.0)].into_iter().for_each(|(id, value)| log.sample(Time(time), id, value)));
            sites.push(samples);
        });
        let value_at = |samples: &BTreeMap<u64, f64>, time: u64| match (kind, samples.range(..=time).next_back(), samples.range(time + 1..).next()) {
            (CounterKind::Event, ..) => samples.get(&time).copied(),
            (CounterKind::Level, before, _) => before.map(|(_, value)| *value),
            (CounterKind::Total, before, after) => before.zip(after).map(|(before, after)| (after.1 - before.1) / (after.0 - before.0) as f64 * 1e9),
        };
        let plain = |sites: &[BTreeMap<u64, f64>], column: u64| {
            let values: Vec<f64> = (0..each).flat_map(|step| sites.iter().filter_map(move |site| value_at(site, from + column * each + step))).collect();
            let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick);
            Some([extreme(f64::min)?, values.iter().sum::<f64>() / values.len() as f64, extreme(f64::max)?])
        };
        let is_near = |got: Option<f64>, wanted: Option<f64>| got.zip(wanted).map_or(got == wanted, |(got, wanted)| (got - wanted).abs() <= 1e-6 * wanted.abs() + 1e-3);
        let (time, counter) = (TimeRange::new(Time(from), Time(from + columns * each)), trace.events.counters().next().unwrap());
        let ids: Vec<SiteId> = (0..ranks as u32).map(SiteId).collect();
        for (column, got) in (0..).zip(series(&trace, &ids, counter, time, columns as usize, &progress).unwrap().columns) {
            let wanted = plain(&sites, column);
            prop_assert!((0..3).all(|part| is_near(got.map(|got| got[part]), wanted.map(|wanted| wanted[part]))), "{column}: {got:?}, not {wanted:?}");
        }
        for (cell, mean) in (0..).zip(heat_map(&trace, &ids, counter, time, [columns as usize, 99], &progress).unwrap().means) {
            let wanted = plain(&sites[(cell / columns) as usize..][..1], cell % columns);
            prop_assert!(is_near(Some(mean).filter(|mean| !mean.is_nan()), wanted.map(|wanted| wanted[1])), "{cell}: {mean}, not {wanted:?}");
        }
    }
}

#[test]
fn a_matrix_of_16000_ranks_has_blocks_and_zooms_to_single_ranks() {
    let trace = trace_with(16_000, |rank, log, _| {
        let (receiver, envelope) = (SiteId((rank as u32 + 1) % 16_000), Envelope { bytes: 8, ..Envelope::UNKNOWN });
        log.message(Message { sent: Time(1), received: Time(3), receiver, envelope });
    });
    let (sites, progress): (Vec<SiteId>, _) = ((0..16_000).map(SiteId).collect(), Progress::default());
    let senders = Senders::new(&trace, &progress).unwrap();
    let matrix = |parties| {
        senders.matrix(&trace, &sites, trace.span, &MatrixWindow { parties, most_cells: 128 }, &progress).unwrap()
    };
    let whole = matrix(MatrixWindow::WHOLE);
    assert_eq!((whole.blocks[0].len(), whole.cells.len(), whole.total.bytes), (128, 256, 128_000));
    let corner = matrix([15_990..16_000, 0..10]);
    assert_eq!(corner.cells, [([9, 0], Traffic { count: 1, bytes: 8, time: LaneTime(2) })]);
}
