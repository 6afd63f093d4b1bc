//! The first line of a `.prv`: `#Paraver (date):end_ns:nodes:applications:tasks(threads:node,..),communicators`.

use crate::trace::{Place, Time, TimeUnit, Unit};

pub struct Header {
    pub end: Time,
    pub unit: TimeUnit,
    /// By application: the rank of its first task. Then the number of all.
    first_ranks: Vec<usize>,
    /// By rank.
    tasks: Vec<Task>,
}

struct Task {
    /// Among the threads of all.
    first_thread: u32,
    threads: u32,
    node: Option<u32>,
}

/// A thread's position among all, which is the order of the `.row`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThreadId(pub u32);

impl Header {
    pub fn parse(line: &str) -> Option<Header> {
        let (_, rest) =
            line.get(..8).filter(|start| start.eq_ignore_ascii_case("#Paraver")).and(line.split_once("):"))?;
        let [end, _nodes, _count, applications] = rest.splitn(4, ':').collect::<Vec<_>>()[..] else { return None };
        let (end, unit) = match end.to_ascii_lowercase().split_once('_') {
            Some((end, "ns")) => (end.parse::<u64>(), TimeUnit::Nanosecond),
            Some((end, "us")) => (end.parse(), TimeUnit::Microsecond),
            Some((end, "ms")) => (end.parse(), TimeUnit::Millisecond),
            _ => (end.parse(), TimeUnit::Microsecond),
        };
        let (mut first_ranks, mut tasks, mut first_thread) = (vec![0], Vec::new(), 0u32);
        for application in applications.split('(').skip(1) {
            for task in application.split_once(')')?.0.split(',') {
                let (threads, node) = task.split_once(':')?;
                let (threads, node) = (threads.trim().parse().ok()?, node.trim().parse::<u32>().ok()?.checked_sub(1));
                tasks.push(Task { first_thread, threads, node });
                first_thread = first_thread.checked_add(threads)?;
            }
            first_ranks.push(tasks.len());
        }
        let end = Time(end.ok()?.checked_mul(unit.nanos())?);
        (!tasks.is_empty()).then_some(Header { end, unit, first_ranks, tasks })
    }

    /// All three count from 1.
    #[inline]
    pub fn thread(&self, [application, task, thread]: [u64; 3]) -> Option<ThreadId> {
        let index = |number: u64| usize::try_from(number.checked_sub(1)?).ok();
        let &[first, end] = self.first_ranks.get(index(application)?..)?.first_chunk()?;
        let task = self.tasks[first..end].get(index(task)?)?;
        (1..=task.threads.into()).contains(&thread).then(|| ThreadId(task.first_thread + (thread - 1) as u32))
    }

    pub fn place(&self, ThreadId(id): ThreadId) -> Place {
        let rank = self.tasks.partition_point(|task| task.first_thread <= id) - 1;
        let Task { first_thread, node, .. } = self.tasks[rank];
        Place { rank: Some(rank as u32), unit: Unit::Thread(id - first_thread), node }
    }
}
