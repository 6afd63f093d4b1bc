//! Ranks and threads for formats that have only a tree of named containers.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashSet;

use super::export::marks::site_named;
use crate::trace::{Identity, NativeId, Place, Site, Unit};

/// What a format says about a container besides its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Host,
    /// Of processes within processes, such as a program and its ranks, the innermost count.
    Process,
    Thread,
    /// The thread that it is in, seen another way; or a thread, if it is in none.
    Worker,
    /// In an export of Traceloom's, where the name says it all.
    Exported,
    Unknown,
}

pub struct Node<'a> {
    /// Parents come before their children.
    pub parent: Option<usize>,
    pub name: &'a str,
    pub id: Option<NativeId>,
    pub hint: Hint,
    pub has_states: bool,
}

pub struct Placed {
    pub site: Site,
    pub host: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Process,
    Thread,
    Worker,
    Other,
}

/// A site that is known only by its name, for now or for good.
pub fn unplaced(name: &str) -> Site {
    let identity = Identity { name: name.to_owned(), caption: Some(name.to_owned()), id: None };
    Site { place: Place { rank: None, unit: Unit::Other(u32::MAX), node: None }, identity: Some(Arc::new(identity)) }
}

fn matches(pattern: &LazyLock<Option<Regex>>, name: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(name))
}

/// The 3 of `rank-3`, `MPI Rank 3`, `Process 3`, `P#3` or StarPU's `3_program`.
pub fn rank_in(name: &str) -> Option<u32> {
    static RANK: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?i-u)^((mpi[ _-]?)?(rank|process|proc|p)[ #_:-]*[0-9]+|[0-9]+_program)$").ok());
    matches(&RANK, name).then(|| last_number(name.trim_end_matches("_program")))?
}

/// Such as `Thread 1`, `T1`, `4711`, `Process 0:1` or `P#0_T#4711`.
fn only_numbers_a_thread(name: &str) -> bool {
    static NUMBERS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?i-u)^(rank|process|p|omp|thread|t|[0-9 #_:/.-])*[0-9]$").ok());
    matches(&NUMBERS, name)
}

pub fn names_a_thread(name: &str) -> bool {
    name.to_ascii_lowercase().contains("thread")
}

fn last_number(name: &str) -> Option<u32> {
    name[name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse().ok()
}

fn names_a_gpu(name: &str) -> bool {
    let word = name.split(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty()).unwrap_or("");
    ["cuda", "opencl", "hip", "gpu"].iter().any(|gpu| word.eq_ignore_ascii_case(gpu))
}

fn roles(nodes: &[Node]) -> Vec<Role> {
    let (mut roles, mut holds_process) = (vec![Role::Other; nodes.len()], vec![false; nodes.len()]);
    for (index, node) in nodes.iter().enumerate().rev() {
        roles[index] = match node.hint {
            _ if holds_process[index] => Role::Other,
            Hint::Process => Role::Process,
            Hint::Thread => Role::Thread,
            Hint::Unknown if rank_in(node.name).is_some() => Role::Process,
            Hint::Unknown if names_a_thread(node.name) && last_number(node.name).is_some() => Role::Thread,
            Hint::Worker if node.parent.is_some_and(|parent| nodes[parent].hint == Hint::Thread) => Role::Worker,
            Hint::Worker => Role::Thread,
            Hint::Host | Hint::Exported | Hint::Unknown => Role::Other,
        };
        if let Some(parent) = node.parent {
            holds_process[parent] |= holds_process[index] || roles[index] == Role::Process;
        }
    }
    roles
}

/// The numbers in the names if each has one of its own, and they count and are no ids of the operating system.
fn counting(numbers: impl Iterator<Item = Option<u32>>) -> Option<Vec<u32>> {
    let numbers: Vec<u32> = numbers.collect::<Option<_>>()?;
    let is_small = |number: &u32| (*number as usize) < 4 * numbers.len() + 64;
    (numbers.iter().all(is_small) && numbers.iter().collect::<FxHashSet<_>>().len() == numbers.len()).then_some(numbers)
}

/// Each process's rank, and whether its name says no more than that.
fn rank_processes(names: &[&str]) -> Vec<(Option<u32>, bool)> {
    if let Some(ranks) = counting(names.iter().map(|name| name.parse().ok())) {
        return ranks.into_iter().map(|rank| (Some(rank), true)).collect();
    }
    let mut taken = FxHashSet::default();
    let named: Vec<Option<u32>> = names.iter().map(|name| rank_in(name).filter(|&rank| taken.insert(rank))).collect();
    let mut spare = named.iter().flatten().max().map_or(0, |last| last.saturating_add(1))..=u32::MAX;
    named.into_iter().map(|rank| (rank.or_else(|| spare.next().filter(|_| names.len() > 1)), rank.is_some())).collect()
}

/// Numbers come from the names where those tell, and otherwise count in order. A name that says more than its number
/// becomes the caption.
pub fn arrange(nodes: &[Node]) -> Vec<Placed> {
    let roles = roles(nodes);
    let with_role = |role: Role| (0..nodes.len()).filter(|&index| roles[index] == role).collect::<Vec<usize>>();
    let mut units: Vec<Unit> = (0..nodes.len() as u32).map(Unit::Other).collect();
    let (mut ranks, mut captioned) = (vec![None; nodes.len()], vec![true; nodes.len()]);
    let (mut names, processes): (Vec<&str>, _) =
        (nodes.iter().map(|node| node.name).collect(), with_role(Role::Process));
    let ranked = rank_processes(&processes.iter().map(|&process| names[process]).collect::<Vec<_>>());
    for (&process, (rank, is_plain)) in processes.iter().zip(ranked) {
        (ranks[process], units[process], captioned[process]) = (rank, Unit::Thread(0), !is_plain);
    }
    let (mut process_of, mut hosts) = (vec![None; nodes.len()], vec![None; nodes.len()]);
    for (index, node) in nodes.iter().enumerate() {
        let (process, host) = node.parent.map_or((None, None), |parent| (process_of[parent], hosts[parent]));
        process_of[index] = if roles[index] == Role::Process { Some(index) } else { process };
        hosts[index] = if node.hint == Hint::Host && process.is_none() { Some(index) } else { host };
        // StarPU puts the rank before every name, numbers its threads, and names the worker in each by what it is.
        let rank = process.and_then(|process| ranks[process]);
        if let Some((_, rest)) =
            node.name.split_once('_').filter(|(prefix, _)| rank.is_some() && prefix.parse().ok() == rank)
        {
            names[index] = rest;
        }
        if let Some(thread) =
            node.parent.filter(|&thread| roles[index] == Role::Worker && only_numbers_a_thread(names[thread]))
        {
            names[thread] = names[index];
        }
    }

    let mut threads = with_role(Role::Thread);
    threads.sort_by_key(|&thread| process_of[thread]);
    for siblings in threads.chunk_by(|&a, &b| process_of[a] == process_of[b]) {
        let process = process_of[siblings[0]];
        let first = u32::from(process.is_some_and(|process| nodes[process].has_states));
        let named = counting(siblings.iter().map(|&thread| last_number(nodes[thread].name)));
        let numbers = named.unwrap_or_else(|| (first..).take(siblings.len()).collect());
        if let Some(process) = process {
            // A process that has states beside those of its threads is its own first thread, unless one of them is.
            captioned[process] = numbers.contains(&0);
            units[process] = if captioned[process] { Unit::Other(process as u32) } else { Unit::Thread(0) };
        }
        for (&thread, number) in siblings.iter().zip(numbers) {
            let name = names[thread];
            units[thread] = if names_a_gpu(name) { Unit::StreamAsThread(number) } else { Unit::Thread(number) };
            let contradicts = counting([last_number(name)].into_iter()).is_some_and(|own| own != [number]);
            captioned[thread] = !only_numbers_a_thread(name) || contradicts;
        }
    }

    let place = |(index, node): (usize, &Node)| {
        if let Some(site) = (node.hint == Hint::Exported).then(|| site_named(node.name)).flatten() {
            return Placed { site, host: None };
        }
        let unit = units[node.parent.filter(|_| roles[index] == Role::Worker).unwrap_or(index)];
        let place = Place { rank: process_of[index].and_then(|process| ranks[process]), unit, node: None };
        let caption = (captioned[index] && !names[index].is_empty()).then(|| names[index].to_owned());
        let identity = Identity { name: node.name.to_owned(), caption, id: node.id.clone() };
        Placed { site: Site { place, identity: Some(Arc::new(identity)) }, host: hosts[index] }
    };
    nodes.iter().enumerate().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::Hint::*;
    use super::*;

    /// Each node is its depth, name and hint. Gives rank, unit and caption.
    fn arranged(tree: &[(usize, &str, Hint)]) -> Vec<String> {
        let node = |(index, &(depth, name, hint)): (usize, &(usize, &'_ str, Hint))| {
            let parent = tree[..index].iter().rposition(|outer| outer.0 < depth);
            (parent, name.to_owned(), hint)
        };
        let owned: Vec<_> = tree.iter().enumerate().map(node).collect();
        let nodes: Vec<Node> = owned
            .iter()
            .map(|(parent, name, hint)| Node { parent: *parent, name, id: None, hint: *hint, has_states: true })
            .collect();
        let line = |Placed { site, .. }| format!("{:?} {} {:?}", site.place.rank, site.place.unit, site.caption());
        arrange(&nodes).into_iter().map(line).collect()
    }

    #[test]
    fn numbers_come_from_names_where_those_tell() {
        let tree = [(0, "solver", Process), (1, "Rank 7", Process), (2, "thread 1", Thread), (2, "thread 0", Thread)];
        assert_eq!(arranged(&tree)[2..], ["Some(7) Thread 1 None", "Some(7) Thread 0 None"]);
        let tree = [(0, "Process 0", Process), (1, "Process 0:1", Thread), (0, "rank-3", Unknown)];
        assert_eq!(arranged(&tree), ["Some(0) Thread 0 None", "Some(0) Thread 1 None", "Some(3) Thread 0 None"]);
    }

    #[test]
    fn a_label_never_contradicts_a_name() {
        let tree = [(0, "rank-2", Process), (1, "Thread 0", Thread), (1, "Thread 3", Thread), (0, "monitor", Process)];
        assert_eq!(arranged(&tree)[2..], ["Some(2) Thread 3 None", r#"Some(3) Thread 0 Some("monitor")"#]);
        let tree = [
            (0, "P#1", Process),
            (1, "P#1_T#882489088", Thread),
            (0, "5_program", Process),
            (1, "5_T0", Thread),
            (2, "5_CUDA0_0", Worker),
        ];
        let placed = arranged(&tree);
        assert_eq!([&placed[1], &placed[4]], ["Some(1) Thread 1 None", r#"Some(5) GPU Stream 0 Some("CUDA0_0")"#]);
    }

    #[test]
    fn names_that_say_more_than_a_number_are_kept() {
        let tree = [(0, "node0", Host), (1, "server", Process), (1, "client", Process)];
        let expected = [
            r#"None Container 0 Some("node0")"#,
            r#"Some(0) Thread 0 Some("server")"#,
            r#"Some(1) Thread 0 Some("client")"#,
        ];
        assert_eq!(arranged(&tree), expected);
        let tree = [(0, "19556", Thread), (1, "CUDA0", Worker), (0, "19562", Thread)];
        let gpu = r#"None GPU Stream 0 Some("CUDA0")"#;
        assert_eq!(arranged(&tree), [gpu, gpu, "None Thread 1 None"]);
    }
}
