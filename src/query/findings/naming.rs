//! Lanes, ranks and periods as a sentence has them.

use indicatif::HumanCount;

use super::Study;
use crate::query::filter::{Notation, describe_numbers};
use crate::trace::{LaneId, Nanos, TimeRange, Unit};

pub struct Subject {
    pub text: String,
    pub is_plural: bool,
}

impl Subject {
    pub fn does(&self, verb: &str) -> String {
        format!("{} {verb}{}", self.text, if self.is_plural { "" } else { "s" })
    }

    pub fn pronoun(&self) -> &'static str {
        if self.is_plural { "them" } else { "it" }
    }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn distinct<T: Ord>(all: impl Iterator<Item = T>) -> Vec<T> {
    let mut all = Vec::from_iter(all);
    all.sort_unstable();
    all.dedup();
    all
}

impl Study<'_> {
    pub(super) fn ranks_named(&self, lanes: &[LaneId]) -> Option<String> {
        let ranks = distinct(lanes.iter().filter_map(|&lane| self.trace.lanes.labelled_rank(lane)));
        (!ranks.is_empty()).then(|| describe_numbers(ranks, "rank", Notation::Prose))
    }

    /// Such as `Rank 3 Thread 1`, `Thread 3 of ranks 0-15` or `Threads 1-3 of rank 5`. There must be one.
    pub(super) fn lanes_named(&self, lanes: &[LaneId]) -> Subject {
        let (table, places) = (&*self.trace.lanes, || lanes.iter().map(|&lane| self.trace.lanes[lane].place));
        let (units, ranks) = (distinct(places().map(|place| place.unit)), distinct(places().map(|place| place.rank)));
        let threads: Vec<u32> = units.iter().filter(|unit| !unit.is_gpu()).filter_map(|unit| unit.thread()).collect();
        let are_numbered = threads.len() == units.len() && table.site(lanes[0]).caption().is_none();
        let (text, is_plural) = match (lanes, &units[..], self.ranks_named(lanes)) {
            ([only], ..) => (table.label(*only), false),
            (_, [Unit::Thread(0)], Some(ranks)) if !table.is_threaded() => (capitalised(&ranks), true),
            (_, [unit], Some(ranks)) => (format!("{unit} of {ranks}"), false),
            (_, _, named) if are_numbered && units.len() * ranks.len() == lanes.len() && threads.len() > 1 => {
                let of = named.map(|ranks| format!(" of {ranks}")).unwrap_or_default();
                (format!("{}{of}", capitalised(&describe_numbers(threads, "thread", Notation::Prose))), true)
            }
            ([first, second], ..) => (format!("{} and {}", table.label(*first), table.label(*second)), true),
            (_, _, Some(named)) if are_numbered && ranks.len() == lanes.len() => {
                let count = |unit: &Unit| places().filter(|place| place.unit == *unit).count();
                let usual = units.iter().take(64).find(|unit| 2 * count(unit) > lanes.len());
                let usual = usual.map(|unit| format!(" (mostly {unit})")).unwrap_or_default();
                (format!("One thread{usual} of each of {named}"), false)
            }
            _ => (format!("{} and {} other lanes", table.label(lanes[0]), HumanCount(lanes.len() as u64 - 1)), true),
        };
        Subject { text, is_plural }
    }

    pub(super) fn period_named(&self, time: TimeRange) -> String {
        if !self.has_timeline() {
            return "over the whole run".to_owned();
        }
        let resolution = Nanos(time.duration().0 / 100);
        let [from, to] = [time.start, time.end].map(|at| (at - self.trace.span.start).to_resolution(resolution));
        format!("from {from} to {to}")
    }
}
