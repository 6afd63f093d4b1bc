//! From a set of lanes back to text, so that ticking boxes and typing an expression are one and the same filter.

use std::collections::BTreeMap;

use crate::trace::{LaneId, LaneTable, Unit};

/// An expression that matches, among `candidates`, just the lanes that are `wanted`.
pub fn compose(lanes: &LaneTable, candidates: &[LaneId], wanted: impl Fn(LaneId) -> bool) -> String {
    let rank_of = |id: LaneId| lanes[id].place.rank.unwrap_or(0);
    let are_twins = |a: LaneId, b: LaneId| rank_of(a) == rank_of(b) && lanes[a].place.unit == lanes[b].place.unit;
    let mixes_unranked = candidates.first().is_some_and(|&id| lanes.rank_of(lanes[id].place).is_none());

    let is_unnumbered = |&id: &LaneId| matches!(lanes[id].place.unit, Unit::Other(_)) && wanted(id);
    match candidates.iter().filter(|&&id| wanted(id)).count() {
        0 => return "!all".to_owned(),
        count if count == candidates.len() => return "all".to_owned(),
        _ if mixes_unranked
            || candidates.iter().any(is_unnumbered)
            || candidates.array_windows().any(|&[a, b]| are_twins(a, b) && wanted(a) != wanted(b)) =>
        {
            return format!("lane={}", number_list(candidates.iter().filter(|&&id| wanted(id)).map(|id| id.0)));
        }
        _ => {}
    }
    // `None` stands for all lanes of a rank.
    let mut ranks_by_units = BTreeMap::<Option<Vec<Unit>>, Vec<u32>>::new();
    let mut rank_count = 0;
    for rank in candidates.chunk_by(|&a, &b| rank_of(a) == rank_of(b)) {
        rank_count += 1;
        let units: Vec<Unit> = rank.iter().filter(|&&id| wanted(id)).map(|&id| lanes[id].place.unit).collect();
        if !units.is_empty() {
            ranks_by_units.entry((units.len() < rank.len()).then_some(units)).or_default().push(rank_of(rank[0]));
        }
    }
    let mut alternatives = Vec::new();
    for (units, ranks) in ranks_by_units {
        let rank_term = if ranks.len() == rank_count { String::new() } else { format!("rank={}", number_list(ranks)) };
        let unit_terms = units.map_or(vec![String::new()], |units| unit_terms(&units));
        alternatives.extend(unit_terms.iter().map(|unit_term| format!("{rank_term} {unit_term}").trim().to_owned()));
    }
    alternatives.join(" or ")
}

pub(super) fn unit_terms(units: &[Unit]) -> Vec<String> {
    let threads = number_list(units.iter().filter_map(|unit| unit.thread()));
    let streams: Vec<(u32, u32)> = units.iter().filter_map(|unit| unit.stream()).collect();
    let of_context = |streams: &[(u32, u32)]| {
        format!("context={} stream={}", streams[0].0, number_list(streams.iter().map(|(_, stream)| *stream)))
    };
    let thread_term = (!threads.is_empty()).then(|| format!("thread={threads}"));
    thread_term.into_iter().chain(streams.chunk_by(|a, b| a.0 == b.0).map(of_context)).collect()
}

pub(super) fn number_list(numbers: impl IntoIterator<Item = u32>) -> String {
    list_parts(numbers, Notation::Filter).join(",")
}

/// Such as `0-3`, `8` and `16:64:16`.
fn list_parts(numbers: impl IntoIterator<Item = u32>, notation: Notation) -> Vec<String> {
    let mut numbers: Vec<u32> = numbers.into_iter().collect();
    numbers.sort_unstable();
    numbers.dedup();
    let mut parts = Vec::new();
    let mut rest = numbers.as_slice();
    while let [first, others @ ..] = rest {
        let step = others.first().map_or(0, |second| second - first);
        let is_listed = step > 1 && notation == Notation::Prose;
        let run = rest.array_windows().take_while(|[a, b]| b - a == step && !is_listed).count();
        let (text, used) = match step {
            1 => (format!("{first}-{}", rest[run]), run + 1),
            _ if run >= 3 => (format!("{first}:{}:{step}", rest[run]), run + 1),
            _ => (first.to_string(), 1),
        };
        parts.push(text);
        rest = &rest[used..];
    }
    parts
}

/// `rank 5`, `ranks 0-15`, `ranks 0:60:4` or `37 ranks scattered over 2-981`. `None` if the lanes have no ranks.
pub fn describe_ranks(lanes: &LaneTable, ids: &[LaneId]) -> Option<String> {
    let mut ranks: Vec<u32> = ids.iter().filter_map(|&id| lanes.labelled_rank(id)).collect();
    ranks.dedup();
    (!ranks.is_empty()).then(|| describe_numbers(ranks, "rank", Notation::Filter))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Filter,
    /// Without strides.
    Prose,
}

pub fn describe_numbers(numbers: Vec<u32>, noun: &str, notation: Notation) -> String {
    let (count, ends) = (numbers.len(), numbers.iter().copied().min().zip(numbers.iter().copied().max()));
    let (parts, (first, last)) = (list_parts(numbers, notation), ends.unwrap_or_default());
    let most_parts = if notation == Notation::Prose { 8 } else { 4 };
    match parts.len() {
        _ if count == 1 => format!("{noun} {first}"),
        length if length <= most_parts => format!("{noun}s {}", parts.join(", ")),
        _ => format!("{} {noun}s scattered over {first}-{last}", indicatif::HumanCount(count as u64)),
    }
}

/// Such as `ranks 0-15, threads 0-3, no GPU streams`.
pub(super) fn describe_extent(lanes: &LaneTable, ids: &[LaneId]) -> String {
    let units = || ids.iter().map(|&id| lanes[id].place.unit);
    let threads = || units().filter(|unit| !unit.is_gpu()).filter_map(Unit::thread);
    let threads = match threads().min().zip(threads().max()) {
        Some((first, last)) if first < last => format!("threads {first}-{last}"),
        Some((only, _)) => format!("thread {only}"),
        None => "no CPU threads".to_owned(),
    };
    let streams = if units().any(Unit::is_gpu) { "GPU streams" } else { "no GPU streams" };
    format!("{}, {threads} and {streams}", describe_ranks(lanes, ids).unwrap_or_else(|| "one process".to_owned()))
}
