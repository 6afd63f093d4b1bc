//! The filter language.

use proptest::prelude::*;
use traceloom::query::filter::{FilterMode, LaneFilter, check_syntax, compose, describe_ranks};
use traceloom::trace::{LaneId, LaneTable, Place, Unit};

use crate::model::{place, table_of};

/// Eight ranks, four to a node, each with threads 0 and 1 and a GPU stream. Rank r has 10 r segments in each lane.
fn table() -> LaneTable {
    let lanes_of = |rank: u32| {
        [Unit::Thread(0), Unit::Thread(1), Unit::Stream { context: rank % 2, stream: 14 }]
            .map(|unit| (Place { rank: Some(rank), unit, node: Some(rank / 4) }, u64::from(rank) * 10))
    };
    table_of((0..8).flat_map(lanes_of))
}

/// `3.1` is thread 1 of rank 3, and `3.g` its stream.
fn shown(filter: &LaneFilter) -> String {
    let short = |id: &LaneId| format!("{}.{}", id.0 / 3, ["0", "1", "g"][id.index() % 3]);
    filter.select(&table()).unwrap().iter().map(short).collect::<Vec<_>>().join(" ")
}

#[test]
fn terms_select_what_the_manual_says() {
    for (expression, lanes) in [
        ("rank=0-1,7 thread=0", "0.0 1.0 7.0"),
        ("rank=1:7:3 kind=gpu", "1.g 4.g 7.g"),
        ("rank=::4 thread=1", "0.1 4.1"),
        ("rank=6: !kind=gpu", "6.0 6.1 7.0 7.1"),
        ("node=1 context=1 stream=14", "5.g 7.g"),
        ("rank=0 thread=1 or rank=2 kind=gpu", "0.1 2.g"),
        ("name=\"Rank 3 *\"", "3.0 3.1 3.g"),
        ("name='Thread 1' rank<2", "0.1 1.1"),
        ("name~^Rank.[12].GPU", "1.g 2.g"),
        ("segments>=70", "7.0 7.1 7.g"),
        ("3:7:2,1", "3.1 5.1 7.1"),
        ("6:7:2,", "6.0 6.1 6.g"),
        ("rank>5 ,1", "6.1 7.1"),
        ("2", "2.0 2.1 2.g"),
        ("  Rank = 1 - 2, 4  AND Thread != 0  kind=CPU\t", "1.1 2.1 4.1"),
        ("lane=4", "1.1"),
        ("!all", ""),
    ] {
        assert_eq!(shown(&LaneFilter::showing(expression)), lanes, "{expression}");
    }
    assert_eq!(shown(&LaneFilter { mode: FilterMode::Hide, ..LaneFilter::showing("rank>0 or kind=gpu") }), "0.0 0.1");
    assert_eq!(shown(&LaneFilter { mode: FilterMode::Hide, ..LaneFilter::default() }), shown(&LaneFilter::default()));
}

#[test]
fn errors_point_at_their_place() {
    for (expression, place, says) in [
        ("rank=0 thred=1", "thred", "not a property"),
        ("rank=5-2", "5-2", "backwards"),
        ("rank=0:9:0", "0:9:0", "stride"),
        ("rank=1,x", "x", "a number"),
        ("rank=1 or", "", "a term"),
        ("or rank=1", "or", "a term"),
        ("rank 3", "3", "`=`"),
        ("rank=3;", ";", "a space"),
        ("kind=tpu", "tpu", "cpu"),
        ("name=\"é", "\"é", "quote"),
        ("name~(a", "(a", "regular expression"),
        ("0,1,2", "0,1,2", "rank=0,1,2"),
        ("rank=99999999999999999999", "99999999999999999999", "too large"),
    ] {
        let error = check_syntax(expression).unwrap_err();
        assert_eq!(&expression[error.place.clone()], place, "{expression}");
        assert!(error.message.contains(says), "{expression}: {error}");
    }
}

#[test]
fn sets_of_ranks_are_told_as_dense_or_scattered() {
    let table = table_of((0..40).map(|rank| (place(rank), 1)));
    let describe =
        |expression| describe_ranks(&table, &LaneFilter::showing(expression).select(&table).unwrap()).unwrap();
    assert_eq!(describe("rank=4-9"), "ranks 4-9");
    assert_eq!(describe("rank=0::8"), "ranks 0:32:8");
    assert_eq!(describe("rank=1,3,8,20,21,39"), "6 ranks scattered over 1-39");
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn ticked_boxes_become_an_expression_that_selects_them(ticks: [bool; 26], has_twin: bool, has_other: bool) {
        let mut lanes: Vec<_> = table().iter().map(|(_, lane)| (lane.place, 1)).collect();
        lanes.extend(lanes.last().copied().filter(|_| has_twin));
        lanes.extend(has_other.then_some((Place { unit: Unit::Other(0), ..place(7) }, 1)));
        let table = table_of(lanes);
        let all: Vec<LaneId> = table.iter().map(|(id, _)| id).collect();
        let expression = compose(&table, &all, |lane| ticks[lane.index()]);
        let wanted: Vec<LaneId> = all.into_iter().filter(|lane| ticks[lane.index()]).collect();
        prop_assert_eq!(LaneFilter::showing(&expression).select(&table).unwrap(), wanted, "{}", expression);
    }

    #[test]
    fn any_text_is_a_filter_or_an_error_inside_it(
        pieces in prop::collection::vec(prop::sample::select(vec!["rank", "name", "or", "=", "~", "!", " ", ",", ":", "-", "7", "\"", "é", "<"]), ..9),
    ) {
        let text = pieces.concat();
        prop_assert!(LaneFilter::showing(&text).select(&table()).err().is_none_or(|error| text.get(error.place).is_some()));
    }
}
