//! Filters, formulas, searches and view files, spoiled at random.

use traceloom::engine::*;
use traceloom::query::Formula;
use traceloom::query::filter::LaneFilter;
use traceloom::saved_view::SavedView;

use super::{rounds, spoil};
use crate::program::*;

fn spoiled(text: &str, round: u64) -> String {
    let mut bytes = text.into();
    spoil(&mut bytes, &mut fastrand::Rng::with_seed(round));
    String::from_utf8_lossy(&bytes).into_owned()
}

#[test]
fn a_filter_or_formula_works_or_points_at_its_fault() {
    let lanes = tau_of(&SMALL_CALLS).load().lanes;
    for round in rounds(2000) {
        let text = spoiled(r#"rank=0:15:2,7-9 thread>=1 or !kind=gpu name="Tä*" or segments>10 name~a+"#, round);
        match LaneFilter::showing(&text).select(&lanes) {
            Ok(shown) => assert!(shown.is_sorted() && shown.len() <= lanes.count(), "{text}"),
            Err(fault) => assert!(fault.pointing_into(&text).contains('^'), "{text}"),
        }
        let text = spoiled("-max({CPU é (s)} / 1e9, sqrt(calls)^2) * (time - 3)", round);
        match Formula::parse(&text, &["CPU é (s)".into()]) {
            Ok(formula) => assert!(formula.evaluate(&[2.0; 9]).is_none_or(f64::is_finite), "{text}"),
            Err(fault) => assert!(fault.pointing_into(&text).contains('^'), "{text}"),
        }
    }
}

#[test]
fn a_view_is_refused_or_can_be_drawn() {
    let sandbox = Sandbox::with_sample();
    let mut engine = Engine::new(Cache::at(sandbox.path("cache")), |_| {});
    let Answer::Opened(overview) = engine.ask(Request::Open(sandbox.order()), drop) else { panic!() };
    for round in rounds(2000) {
        let text = spoiled(include_str!("../../data/view-2.json"), round);
        let Ok(view) = SavedView::parse(&text) else { continue };
        assert!(SavedView::parse(&view.to_json().unwrap()).is_ok(), "{text}");
        let Ok(region) = view.region(overview.span) else { continue };
        let answer = engine.ask(Request::Counters(region), drop);
        assert!(matches!(answer, Answer::Counters(_)), "{text}: {answer:?}");
    }
}
