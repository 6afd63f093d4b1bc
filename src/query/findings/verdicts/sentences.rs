//! Puts a case in words.

use indicatif::HumanCount;

use super::{Among, Case, Plot};
use crate::query::findings::naming::{Subject, capitalised};
use crate::query::findings::{Finding, Kind, Study};
use crate::trace::{FunctionId, LaneTime};

/// Beyond this ratio to the median, a function is rather one that the others do not run.
const GREATEST_RATIO: f64 = 20.0;

/// The parts that all sentences are made of.
struct Words {
    noun: &'static str,
    subject: Subject,
    functions: String,
    when: String,
    /// Such as `an estimated 3 s`.
    amount: String,
    /// Such as `, mostly in MPI_Recv (late sender)`.
    place: String,
    has_one_peer: bool,
}

impl Words {
    fn new(study: &Study, among: Among, case: &Case) -> Words {
        let noun = if among == Among::Ranks { "rank" } else { "thread" };
        let subject = match study.ranks_named(&case.lanes).filter(|_| among == Among::Ranks) {
            _ if case.lanes.is_empty() => Subject { text: format!("{}s", capitalised(noun)), is_plural: true },
            Some(ranks) => Subject { text: capitalised(&ranks), is_plural: case.lanes.len() > 1 },
            None => study.lanes_named(&case.lanes),
        };
        let name = |index: usize| study.named(case.functions[index]).text;
        let functions = match case.functions.len() {
            1 => name(0),
            2 => format!("{} and {}", name(0), name(1)),
            3 => format!("{}, {} and {}", name(0), name(1), name(2)),
            count => format!("{}, {} and {} other functions", name(0), name(1), count - 2),
        };
        let largest = case.evidence.largest().filter(|(_, burden)| burden.waiting >= case.waiting / 3.0);
        let place = largest.map(|(kind, burden)| {
            let mostly = if burden.waiting < 0.98 * case.waiting { " mostly" } else { "" };
            format!(",{mostly} in {} ({})", study.named(burden.call).text, kind.name())
        });
        Words {
            when: study.period_named(case.time),
            amount: format!(
                "{}{}",
                if case.is_estimate { "an estimated " } else { "" },
                LaneTime::rounded(case.waiting).in_words()
            ),
            place: place.unwrap_or_default(),
            has_one_peer: case.peers == 2 && case.lanes.len() == 1,
            noun,
            subject,
            functions,
        }
    }

    fn others_wait(&self) -> String {
        let Words { noun, amount, place, subject, .. } = self;
        match self.has_one_peer {
            true => format!("the other {noun} waits {amount} for it{place}"),
            false => format!("the other {noun}s wait {amount} in all for {}{place}", subject.pronoun()),
        }
    }

    fn times_the_usual(&self, own: f64, median: f64) -> String {
        let ratio = own / median;
        let digits = if (ratio - 1.0).abs() < 0.15 || ratio < 0.1 { 2 } else { 1 };
        let usual = if self.has_one_peer { &format!("as long as the other {}", self.noun) } else { "the median" };
        format!("{ratio:.digits$} times {usual}")
    }
}

fn summary(study: &Study, case: &Case, words: &Words) -> String {
    let Words { noun, subject, functions, when, amount, place, .. } = words;
    let (spends, works, others_wait) = (subject.does("spend"), subject.does("work"), words.others_wait());
    let (up_to, each) = if case.lanes.len() > 1 { ("up to ", " each") } else { ("", "") };
    match case.plot {
        Plot::OneAtATime { nanos } => {
            let time = LaneTime::rounded(nanos).in_words();
            format!("{works} in {functions} one at a time, for {time} {when}; the others wait {amount} in all{place}.")
        }
        Plot::Alone { nanos, phases } => {
            let phases = phases.map(|count| format!("in {} phases ", HumanCount(count as u64))).unwrap_or_default();
            let time = LaneTime::rounded(nanos / case.lanes.len() as f64).in_words();
            format!("{works} alone in {functions} for {time}{each} {phases}{when}; {others_wait}.")
        }
        Plot::More { own, median } if own < GREATEST_RATIO * median => {
            format!("{spends} {up_to}{} in {functions} {when}; {others_wait}.", words.times_the_usual(own, median))
        }
        Plot::More { own, .. } => {
            let others = if words.has_one_peer { "the other hardly runs" } else { "the others hardly run" };
            format!(
                "{spends} {up_to}{} in {functions}, which {others}, {when}; {others_wait}.",
                LaneTime::rounded(own).in_words()
            )
        }
        Plot::Less { own, median, .. } => {
            let time = match own * GREATEST_RATIO < median {
                true => "hardly any time".to_owned(),
                false => format!("only {}", words.times_the_usual(own, median)),
            };
            let waits = if subject.is_plural { "wait" } else { "waits" };
            format!("{spends} {time} in {functions} {when}, and {waits} {amount} in all for the others{place}.")
        }
        Plot::Late if case.functions == [FunctionId::NOTHING] && !study.waits.states.gaps_are_work => {
            format!("{} late {when}, after idling or starting late; {others_wait}.", subject.does("come"))
        }
        Plot::Late => format!("{} late {when}, held up by {functions}; {others_wait}.", subject.does("come")),
        Plot::Turns => {
            format!(
                "{} for each other's {functions} {when}, {amount} in all{place}; no one {noun} is at fault.",
                subject.does("wait")
            )
        }
    }
}

pub(super) fn finding(study: &Study, among: Among, case: Case) -> Finding {
    let kind = match (&case.plot, case.evidence.largest()) {
        (Plot::Alone { .. } | Plot::OneAtATime { .. }, _) => Kind::Serialisation,
        (&Plot::More { own, median }, Some((kind, _))) if own >= GREATEST_RATIO * median => Kind::Wait(kind),
        (Plot::Late | Plot::Turns, Some((kind, _))) => Kind::Wait(kind),
        _ => Kind::Imbalance,
    };
    Finding {
        kind,
        summary: summary(study, &case, &Words::new(study, among, &case)),
        cost: LaneTime::rounded(case.cost),
        share: case.cost / study.cast.area(),
        waiting: LaneTime::rounded(case.waiting),
        is_estimate: case.is_estimate,
        focus: case.lanes.first().copied(),
        example: case.lanes.first().and_then(|&lane| study.example(lane, case.functions[0], case.time)),
        function: study.named(case.functions[0]),
        time: case.time,
        lanes: if let Plot::Less { others, .. } = case.plot { others } else { case.lanes },
    }
}
