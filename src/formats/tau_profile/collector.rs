//! Gathers the threads that the readers of all forms decode, and makes one profile of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::metadata::{FactId, Facts};
use super::tree::{self, RowName};
use super::{bars, writer};
use crate::formats::export::marks::{PLACE_KEY, site_named};
use crate::formats::tau::{ROOT_TIMERS, metadata_in, tidy_name};
use crate::formats::{FileFailures, Folder, InputFile, ReadError, warn_of_rank_gaps};
use crate::trace::{
    ContextId, CounterId, CounterKind, CounterTotal, Identity, Metric, MetricKey, MetricValues, Nanos, Paths, Place,
    ProcessId, Profile, RowRole, Site, SiteId, Time, TimeRange, TraceBuilder, Unit,
};

const MOST_METRICS: usize = 100;
/// In one row of one thread. More comes from damage or a counter that has wrapped around, and would spoil every sum.
const MOST_CALLS: f64 = 1e14;
const MOST_COST: f64 = 1e18;
const THREADS_PER_TASK: usize = 128;
const THREADS_PER_SUM: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThreadId {
    pub node: u32,
    pub context: u32,
    pub thread: u32,
}

/// On a main thread and on a worker. They differ for the timer around a whole thread, in which a worker idles.
#[derive(Clone, Copy)]
pub struct Row([ContextId; 2]);

#[derive(Clone, Copy)]
pub enum UserEvent {
    Counter(CounterId),
    /// A run that is traced too has its metadata among its user events.
    Fact(FactId),
}

pub struct Statistics {
    pub count: f64,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub squares: f64,
}

/// What has been read of one thread.
#[derive(Default)]
pub struct Thread {
    is_worker: bool,
    values: Vec<(ContextId, MetricKey, f64)>,
    events: Vec<CounterTotal>,
    pub facts: Vec<FactId>,
    /// Some of its values could not be read.
    pub is_cut: bool,
}

pub struct StoredThread {
    pub site: SiteId,
    /// `None` if nothing could be read.
    pub values: Option<MetricValues>,
    pub is_cut: bool,
    node: u32,
    facts: Vec<FactId>,
}

/// What bytes of the files have been found to mean. Each task has its own, and so seldom needs a lock.
pub struct Known<T>(FxHashMap<Box<[u8]>, T>);

#[derive(Default)]
pub struct Memory {
    pub rows: Known<Row>,
    pub events: Known<UserEvent>,
    pub facts: Known<Option<FactId>>,
}

#[derive(Default)]
struct Rows {
    list: Vec<RowName>,
    by_name: FxHashMap<String, Row>,
}

pub struct Collector<'a> {
    pub builder: &'a TraceBuilder,
    pub failures: FileFailures,
    pub facts: Mutex<Facts>,
    rows: Mutex<Rows>,
    metrics: Mutex<Vec<Arc<str>>>,
    threads: Mutex<Vec<StoredThread>>,
}

impl<T> Default for Known<T> {
    fn default() -> Self {
        Known(FxHashMap::default())
    }
}

impl<T: Copy> Known<T> {
    #[inline]
    pub fn get(&mut self, bytes: &[u8], look_up: impl FnOnce() -> T) -> T {
        self.0.get(bytes).copied().unwrap_or_else(|| *self.0.entry(bytes.into()).or_insert(look_up()))
    }
}

impl Thread {
    #[inline]
    pub fn add_calls(&mut self, row: Row, calls: f64) {
        self.values.push((row.0[usize::from(self.is_worker)], Profile::CALLS, calls));
    }

    /// A clock that went backwards leaves less than nothing.
    #[inline]
    pub fn add_cost(&mut self, row: Row, metric: MetricKey, exclusive: f64, inclusive: f64) {
        let context = row.0[usize::from(self.is_worker)];
        self.values
            .extend([(context, metric, exclusive.max(0.0)), (context, Profile::inclusive(metric), inclusive.max(0.0))]);
    }

    pub fn add_event(&mut self, event: UserEvent, Statistics { count, min, max, mean, squares }: Statistics) {
        match event {
            _ if count < 1.0 => {}
            UserEvent::Fact(fact) => self.facts.push(fact),
            UserEvent::Counter(counter) => {
                self.events.push(CounterTotal { time: Time(0), count: count as u64, min, max, mean, squares, counter })
            }
        }
    }

    pub fn has_values(&self) -> bool {
        !self.values.is_empty()
    }

    /// Takes back what `read` has added if it fails.
    pub fn whole_or_not<T, E>(&mut self, read: impl FnOnce(&mut Thread) -> Result<T, E>) -> Result<T, E> {
        let (values, events) = (self.values.len(), self.events.len());
        read(self).inspect_err(|_| {
            self.values.truncate(values);
            self.events.truncate(events);
            self.is_cut = true;
        })
    }
}

impl<'a> Collector<'a> {
    pub fn new(builder: &'a TraceBuilder) -> Collector<'a> {
        let (failures, facts, rows, metrics, threads) = Default::default();
        Collector { builder, failures, facts, rows, metrics, threads }
    }

    /// Equal names are one row. `groups` are separated by `|`.
    pub fn row(&self, name: &str, groups: &str) -> Row {
        let (name, Rows { list, by_name }) = (tidy_name(name), &mut *self.rows.lock());
        let row = *by_name.entry(name).or_insert_with_key(|name| {
            let mut add = |is_idle| {
                list.push(RowName { name: name.clone(), groups: groups.to_owned(), is_idle });
                ContextId(list.len() as u32)
            };
            let plain = add(false);
            Row([plain, if ROOT_TIMERS.contains(&name.as_str()) { add(true) } else { plain }])
        });
        // The least wins, so that the order of loading does not matter.
        for known in row.0.map(|id| id.index() - 1) {
            if *groups < *list[known].groups {
                list[known].groups = groups.to_owned();
            }
        }
        row
    }

    pub fn event(&self, name: &str) -> UserEvent {
        let name = tidy_name(name);
        match metadata_in(&name).filter(|_| !name.contains(" : ")) {
            Some((key, value)) => UserEvent::Fact(self.facts.lock().echo(key, value)),
            None => UserEvent::Counter(self.builder.tables().intern_counter(&name, "", CounterKind::Event)),
        }
    }

    pub fn metric(&self, name: &str) -> Result<MetricKey, String> {
        let (name, metrics) = (tidy_name(name), &mut *self.metrics.lock());
        let position = metrics.iter().position(|known| **known == *name).unwrap_or(metrics.len());
        if position == MOST_METRICS {
            return Err(format!("the profile has more than {MOST_METRICS} metrics"));
        }
        metrics.extend((position == metrics.len()).then(|| name.into()));
        Ok(Profile::key(position))
    }

    /// Has `read` fill in each of the `threads`, which are sorted, on all cores.
    pub fn read_threads<T: Sync>(
        &self,
        threads: &[(ThreadId, T)],
        read: impl Fn(&T, &mut Thread, &mut Memory) -> Result<(), ReadError> + Sync,
    ) -> Result<(), ReadError> {
        let sites = Vec::from_iter(threads.iter().map(|(id, _)| self.builder.add_site(site_of(*id))));
        let of_task = |(threads, sites): (&[(ThreadId, T)], &[SiteId])| {
            let (mut memory, mut stored, mut encoded, mut room) = (Memory::default(), Vec::new(), Vec::new(), 0);
            for ((id, source), &site) in threads.iter().zip(sites) {
                self.builder.progress().check()?;
                let (is_worker, values) = (id.thread != 0, Vec::with_capacity(room));
                let mut thread = Thread { is_worker, values, ..Thread::default() };
                let outcome = thread.whole_or_not(|thread| read(source, thread, &mut memory));
                self.failures.tolerate(self.builder, outcome)?;
                self.drop_impossible_values(&mut thread, *id);
                room = thread.values.len();
                let Thread { values, events, facts, is_cut, .. } = thread;
                self.store_events(events, site, id.node)?;
                encoded.extend((!is_cut || room > 0).then(|| (Some(site), MetricValues::encode(values))));
                stored.push(StoredThread { site, values: None, is_cut, node: id.node, facts });
            }
            let owners = Vec::from_iter(encoded.iter().map(|(site, _)| *site));
            let mut added = owners.into_iter().zip(self.builder.add_many_metric_values(encoded)?).peekable();
            for thread in &mut stored {
                thread.values = added.next_if(|(site, _)| *site == Some(thread.site)).map(|(_, values)| values);
            }
            Ok::<_, ReadError>(stored)
        };
        let tasks = threads.par_chunks(THREADS_PER_TASK).zip(sites.par_chunks(THREADS_PER_TASK));
        let stored: Vec<Vec<StoredThread>> = tasks.map(of_task).collect::<Result<_, _>>()?;
        self.threads.lock().extend(stored.into_iter().flatten());
        Ok(())
    }

    fn drop_impossible_values(&self, thread: &mut Thread, ThreadId { node, context, thread: number }: ThreadId) {
        let is_impossible = |&mut (_, key, value): &mut (ContextId, MetricKey, f64)| {
            value.is_finite() && value > if key == Profile::CALLS { MOST_CALLS } else { MOST_COST }
        };
        let events = thread.events.extract_if(.., |event| event.count as f64 > MOST_CALLS).count();
        if let count @ 1.. = events + thread.values.extract_if(.., is_impossible).count() {
            let cause = "values are impossibly large and were left out";
            self.builder.warn_counted(&format!("thread {node}.{context}.{number}"), cause, count as u64);
            thread.is_cut = true;
        }
    }

    fn store_events(&self, events: Vec<CounterTotal>, site: SiteId, node: u32) -> std::io::Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        let mut log = self.builder.open_log(site, ProcessId(node));
        events.into_iter().for_each(|total| log.counter_total(total));
        log.finish()
    }

    pub fn finish(self, folder: &Folder, main: &InputFile) -> Result<(), ReadError> {
        let (builder, threads, names) = (self.builder, self.threads.into_inner(), self.metrics.into_inner());
        self.failures.fail_if_nothing_was_read(builder)?;
        let rows = self.rows.into_inner().list;
        if rows.is_empty() || names.is_empty() || !builder.has_metrics() {
            return Err(main.error("this profile has no function"));
        }
        let roles = tree::roles(&rows);
        let sums = Sums::of(&threads, &roles, names.len());
        let paths = tree::define(&rows, &roles, |row| sums.get(row, Profile::CALLS), &mut builder.tables());
        builder.add_metric_values(None, sums.entries())?;

        let metric = |(position, name): (usize, &Arc<str>)| {
            let key = Some(Profile::key(position));
            let timers = (0..).map(ContextId).zip(&roles).filter(|(_, role)| **role == RowRole::Timer);
            let total = timers.map(|(row, _)| sums.get(row, Profile::key(position))).sum();
            Metric { name: name.clone(), total, site_key: key, summary_key: key }
        };
        let mut metrics = Vec::from_iter(names.iter().enumerate().map(metric));
        metrics.sort_by_key(|metric| (preference(&metric.name), metric.name.clone()));
        let time = Some(metrics[0].name.clone()).filter(|name| Profile::is_time(name));
        let has_calls = (0..roles.len() as u32).any(|row| sums.get(ContextId(row), Profile::CALLS) > 0.0);
        let profile = Profile { time, has_calls, paths: paths.unwrap_or(Paths::None), roles };

        let stated = describe(self.facts.into_inner(), &threads, builder);
        if !stated.contains_key(writer::STORED_KEY) {
            warn_of_rank_gaps(folder, threads.iter().map(|thread| thread.node), None, builder);
        }
        let duration = stated.get(writer::DURATION_KEY).and_then(|nanos| nanos.parse().ok()).map(Nanos);
        builder.tables().adopt_profile(metrics.clone(), profile.clone());
        Ok(bars::lay_out(&threads, &metrics, &profile, &sums, duration, builder)?)
    }
}

/// The wall clock comes first, then other times.
fn preference(metric: &str) -> u8 {
    let name = metric.to_uppercase();
    let is_wall = ["TIME", "GET_TIME_OF_DAY", "LINUX_TIMERS"].contains(&name.as_str()) || name.contains("WALL");
    u8::from(!Profile::is_time(metric)) * 2 + u8::from(!is_wall)
}

fn site_of(ThreadId { node, context, thread }: ThreadId) -> Site {
    let name = (context != 0).then(|| format!("Context {context} Thread {thread}"));
    let identity = name.map(|name| Arc::new(Identity { caption: Some(name.clone()), name, id: None }));
    Site { place: Place { rank: Some(node), unit: Unit::Thread(thread), node: None }, identity }
}

/// Gives the entries that hold for the whole run.
fn describe(facts: Facts, threads: &[StoredThread], builder: &TraceBuilder) -> BTreeMap<String, String> {
    let mut entries = facts.by_key(threads.iter().map(|thread| (thread.site, &thread.facts[..])));
    for (name, sites) in entries.remove(PLACE_KEY).unwrap_or_default() {
        sites.iter().zip(site_named(&name)).for_each(|(&id, site)| builder.revise_site(id, site));
    }
    for (host, sites) in ["Hostname", "Node Name"].iter().find_map(|key| entries.get(*key)).into_iter().flatten() {
        let host: Arc<str> = host.as_str().into();
        sites.iter().for_each(|&site| builder.set_host(site, host.clone()));
    }
    let common = entries.extract_if(.., |_, values| values.len() == 1);
    let common = BTreeMap::from_iter(common.filter_map(|(key, mut values)| Some((key, values.pop()?.0))));
    common.iter().for_each(|(key, value)| builder.describe(key, value));
    builder.describe_sites(entries);
    common
}

/// Over all threads, in their order, so that rounding is the same each time.
pub struct Sums {
    keys: usize,
    /// By row and then by key.
    values: Vec<f64>,
    /// By key: the most that one thread has in its timers.
    pub longest: Vec<f64>,
}

impl Sums {
    fn of(threads: &[StoredThread], roles: &[RowRole], metrics: usize) -> Sums {
        // Always halves, whatever the number of cores.
        if threads.len() > THREADS_PER_SUM {
            let (first, second) = threads.split_at(threads.len() / 2);
            let (mut sums, more) = rayon::join(|| Sums::of(first, roles, metrics), || Sums::of(second, roles, metrics));
            sums.values.iter_mut().zip(more.values).for_each(|(sum, more)| *sum += more);
            sums.longest.iter_mut().zip(more.longest).for_each(|(most, other)| *most = most.max(other));
            return sums;
        }
        let keys = usize::from(Profile::key(metrics).0);
        let (mut values, mut longest) = (vec![0.0; roles.len() * keys], vec![0.0f64; keys]);
        for thread in threads.iter().filter_map(|thread| thread.values.as_ref()) {
            let mut own = vec![0.0; keys];
            thread.iter().for_each(|(row, key, value)| {
                values[row.index() * keys + usize::from(key.0)] += value;
                own[usize::from(key.0)] += if roles[row.index()] == RowRole::Timer { value } else { 0.0 };
            });
            longest.iter_mut().zip(own).for_each(|(most, own)| *most = most.max(own));
        }
        Sums { keys, values, longest }
    }

    pub fn get(&self, row: ContextId, key: MetricKey) -> f64 {
        self.values[row.index() * self.keys + usize::from(key.0)]
    }

    fn entries(&self) -> Vec<(ContextId, MetricKey, f64)> {
        let entry =
            |(at, &sum): (usize, &f64)| (ContextId((at / self.keys) as u32), MetricKey((at % self.keys) as u16), sum);
        self.values.iter().enumerate().filter(|(_, sum)| **sum != 0.0).map(entry).collect()
    }
}

/// From its start.
pub fn lasting(nanos: Nanos) -> TimeRange {
    TimeRange::new(Time(0), Time(nanos.0))
}
