//! Reading a run through the engine, for all that a trial keeps of it.

use std::path::{Path, PathBuf};

use wildmatch::WildMatch;

use super::link::{files_stamp, lasting_path};
use super::{Contents, Error, FunctionTotal, Machine, Record, Summary, TraceLink, Trial, UserEvent};
use crate::engine::{
    Address, Answer, Cache, Engine, FigureRequest, Order, Overview, Region, Request, Selection, Snapshots, Source,
    TableRequest, TableRow, ranks_of,
};
use crate::query::CounterSummary;
use crate::query::filter::LaneFilter;
use crate::query::findings::Factors;
use crate::query::tree::{Aspect, Column, Measure, Shape, Sort, TreeView, Value};
use crate::render::figure::FigureFormat;
use crate::render::{Spacing, Style, Theme};
use crate::trace::{Activity, Cancelled, LaneTable, Progress, Site, SiteId, TimeUnit, Unit};

const THUMBNAIL_PIXELS: [usize; 2] = [384, 128];

pub struct Importer {
    pub cache: Cache,
    /// Of thumbnails.
    pub style: Style,
    /// Only for cancelling.
    pub lifetime: Progress,
    /// Gets the bytes done and expected.
    pub on_progress: Box<dyn Fn(u64, u64) + Send>,
}

impl Importer {
    pub fn new(cache: Cache) -> Importer {
        Importer { cache, style: Style::default(), lifetime: Progress::default(), on_progress: Box::new(|_, _| {}) }
    }

    pub fn read(&self, path: &Path, time_unit: Option<TimeUnit>) -> Result<Record, Error> {
        let mut run = Reading::open(self, path, time_unit)?;
        let summary = Summary { efficiency: run.efficiency()?, ..run.summary() };
        let (functions, user_events) = (run.functions()?, run.user_events()?);
        let (thumbnail, profile, machines) = (run.thumbnail()?, run.profile()?, machines(&run.selection.table));
        let (trace, Overview { mut metadata, warnings, metrics, .. }) = (run.link(), run.overview);
        metadata.extend(metrics.iter().map(|metric| (format!("Total of {}", metric.name), metric.total.to_string())));
        let contents = Contents { metadata, warnings, machines, functions, user_events };
        Ok(Record { trace, summary, contents, thumbnail, profile })
    }

    /// A link to the trace at `path`, and what speaks against its being the run of `trial`.
    pub fn recognise(&self, trial: &Trial, path: &Path) -> Result<(TraceLink, Option<String>), Error> {
        let run = Reading::open(self, path, trial.trace.time_unit)?;
        let (link, [found, expected]) = (run.link(), [&run.summary(), &trial.summary].map(Summary::in_words));
        let doubt = (link.fingerprint != trial.trace.fingerprint).then(|| match found == expected {
            true => format!("{} is not the trial's run, or not all of it: its events differ", path.display()),
            false => format!("{} is not the trial's run: it has {found}, and the trial {expected}", path.display()),
        });
        Ok((link, doubt))
    }
}

/// The paths that a `*` or `?` in the last part stands for, as a shell has it.
pub fn expand(pattern: &Path) -> Vec<PathBuf> {
    let matches = || {
        let name = pattern.file_name()?.to_str().filter(|name| name.contains(['*', '?']) && !pattern.exists())?;
        let (glob, folder) = (WildMatch::new(name), std::path::absolute(pattern).ok()?.parent()?.read_dir().ok()?);
        let is_wanted = |name: &str| glob.matches(name) && !name.starts_with('.');
        let found = folder.flatten().filter(|entry| is_wanted(&entry.file_name().to_string_lossy()));
        let mut paths: Vec<PathBuf> = found.map(|entry| entry.path()).collect();
        paths.sort();
        Some(paths).filter(|paths| !paths.is_empty())
    };
    matches().unwrap_or_else(|| vec![pattern.to_owned()])
}

struct Asker<'a> {
    importer: &'a Importer,
    engine: Engine,
    /// What the engine has noticed of changes to the trace's files.
    change: Option<String>,
}

impl Asker<'_> {
    fn ask(&mut self, request: Request) -> Result<Answer, Error> {
        let Importer { lifetime, on_progress, .. } = self.importer;
        let on_partial = |partial| match partial {
            Answer::Progress(done, total) => on_progress(done, total),
            Answer::Outdated(notice) => self.change = Some(notice),
            _ => {}
        };
        let answer = self.engine.ask_until(request, on_partial, || lifetime.check().is_err());
        // Loading that is cancelled answers with a part of the trace.
        lifetime.check()?;
        match answer {
            Answer::Spoiled(cause) | Answer::Disconnected(cause) => Err(Error::Trace(cause)),
            answer => Ok(answer),
        }
    }
}

fn unexpected(answer: Answer) -> Error {
    if let Answer::Failed(cause) = answer { Error::Trace(cause) } else { Cancelled.into() }
}

struct Reading<'a> {
    asker: Asker<'a>,
    path: PathBuf,
    time_unit: Option<TimeUnit>,
    files_stamp: u32,
    overview: Overview,
    selection: Selection,
}

impl<'a> Reading<'a> {
    fn open(importer: &'a Importer, given: &Path, time_unit: Option<TimeUnit>) -> Result<Reading<'a>, Error> {
        let mut asker = Asker { importer, engine: Engine::new(importer.cache.clone(), |_| {}), change: None };
        // Before the reading, so that a change during it shows later. The engine has the better words for a bad path.
        let stamped = match Address::of(given) {
            Some(address) => Ok((0, address.to_path())),
            None => lasting_path(given).and_then(|path| Ok((files_stamp(&path)?, path))),
        };
        let order = Order { source: Source::at(given.to_owned()), time_unit, snapshots: Snapshots::WhenComplete };
        let overview = match asker.ask(Request::Open(order))? {
            Answer::Opened(overview) => overview,
            other => return Err(unexpected(other)),
        };
        let (files_stamp, path) = stamped.map_err(|error| Error::Trace(format!("{}: {error}", given.display())))?;
        let selection = match asker.ask(Request::Lanes(LaneFilter::default()))? {
            Answer::Lanes(Ok(selection)) => selection,
            other => return Err(unexpected(other)),
        };
        let time_unit = time_unit.filter(|_| overview.time_unit.is_some());
        Ok(Reading { asker, path, time_unit, files_stamp, overview, selection })
    }

    fn link(&self) -> TraceLink {
        let Overview { span, segments, metrics, events, .. } = &self.overview;
        let samples = events.map_or(0, |events| events.counter_samples);
        let mut fingerprint =
            format!("{}..{} {} {segments} {samples}", span.start.0, span.end.0, self.selection.lanes.len());
        // Rounded, since sums in another order may differ in their last bits.
        fingerprint.extend(metrics.iter().take(8).map(|metric| format!(" {:.9e}", metric.total)));
        TraceLink { path: self.path.clone(), time_unit: self.time_unit, files_stamp: self.files_stamp, fingerprint }
    }

    fn region(&self) -> Region {
        Region::new(self.overview.span, LaneFilter::default())
    }

    fn summary(&self) -> Summary {
        let (Selection { table, lanes, .. }, duration) = (&self.selection, self.overview.span.duration());
        let places: Vec<_> = match lanes.is_empty() {
            true => table.sites().map(|(_, site)| site.place).collect(),
            false => lanes.iter().map(|&lane| table[lane].place).collect(),
        };
        Summary {
            format: self.overview.format.clone(),
            ranks: ranks_of(table, lanes) as u32,
            threads: places.iter().filter(|place| !place.unit.is_gpu()).count() as u32,
            lanes: lanes.len() as u32,
            duration: (duration.0 > 0 && !lanes.is_empty() && self.overview.has_time).then_some(duration),
            efficiency: None,
        }
    }

    fn efficiency(&mut self) -> Result<Option<Factors>, Error> {
        Ok(match self.asker.ask(Request::Findings(self.region()))? {
            Answer::Findings(report, _) => {
                report.efficiency.or(self.overview.stored_efficiency()).map(|efficiency| efficiency.overall)
            }
            _ => None,
        })
    }

    fn functions(&mut self) -> Result<Vec<FunctionTotal>, Error> {
        let columns = [Aspect::Exclusive, Aspect::Inclusive, Aspect::Calls];
        let columns = columns.map(|aspect| Column { measure: Measure::Time, aspect }).to_vec();
        let sort = Sort { column: columns.first().cloned(), reversed: false };
        let shape = Shape { view: TreeView::Functions, sort, ..Shape::default() };
        let request = TableRequest { region: self.region(), style: None, columns, shape, rows: 0..usize::MAX };
        let total = |TableRow { row, group, .. }: TableRow| {
            let time = |at: usize| if let Some(&Value::Time(time)) = row.values.get(at) { Some(time) } else { None };
            FunctionTotal {
                name: row.name.to_string(),
                group: group.as_deref().map(str::to_owned),
                exclusive: time(0),
                inclusive: time(1),
                calls: if let Some(&Value::Count(calls)) = row.values.get(2) { Some(calls) } else { None },
            }
        };
        match self.asker.ask(Request::Table(request))? {
            Answer::Table(table) => Ok(table.rows.into_iter().map(total).collect()),
            other => Err(unexpected(other)),
        }
    }

    fn user_events(&mut self) -> Result<Vec<UserEvent>, Error> {
        let event = |CounterSummary { name, count, min, max, mean, stddev, unit, .. }| {
            let [min, max, mean, stddev] = [min, max, mean, stddev].map(|value| value.is_finite().then_some(value));
            UserEvent {
                name: name.to_string(),
                unit: unit.as_deref().map(str::to_owned),
                count,
                min,
                max,
                mean,
                stddev,
            }
        };
        match self.asker.ask(Request::Counters(self.region()))? {
            Answer::Counters(counters) => Ok(counters.into_iter().map(event).collect()),
            other => Err(unexpected(other)),
        }
    }

    fn thumbnail(&mut self) -> Result<Option<Vec<u8>>, Error> {
        if self.selection.lanes.is_empty() {
            return Ok(None);
        }
        let request = FigureRequest {
            region: self.region(),
            style: self.asker.importer.style.clone(),
            title: String::new(),
            size: THUMBNAIL_PIXELS,
            text_size: None,
            spacing: Spacing::Tight,
            theme: Theme::Dark,
            format: FigureFormat::Png,
            shows_events: false,
            shows_path: false,
        };
        Ok(if let Answer::Figure(figure) = self.asker.ask(Request::Figure(request))? {
            Some(figure.bytes)
        } else {
            None
        })
    }

    /// Asked for last, so it also notes what has happened to the trace meanwhile.
    fn profile(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let answer = self.asker.ask(Request::Pack(self.region()))?;
        self.overview.warnings.extend(self.asker.change.take());
        if let Answer::Packed(ppk) = answer { Ok(Some(ppk)) } else { Err(unexpected(answer)) }
    }
}

/// Without those whose lanes are all empty.
fn machines(table: &LaneTable) -> Vec<Machine> {
    let mut is_idle = vec![None; table.sites().count()];
    for (_, lane) in table.iter() {
        *is_idle[lane.site.index()].get_or_insert(true) &= lane.activity == Activity::Empty;
    }
    let is_kept = |(id, _): &(SiteId, &Site)| is_idle[id.index()] != Some(true) || table.active_lanes == 0;
    let mut sites: Vec<(SiteId, &Site)> = table.sites().filter(is_kept).collect();
    sites.sort_by_key(|(_, site)| site.place);
    let machine = |(id, Site { place, .. }): (SiteId, &Site)| {
        let (context, thread) = match place.unit {
            Unit::Stream { context, stream } => (context, stream),
            Unit::Thread(thread) | Unit::StreamAsThread(thread) | Unit::Other(thread) => (0, thread),
        };
        let (node, is_gpu, label) = (table.rank_of(*place), place.unit.is_gpu(), table.site_label(id));
        Machine { node, context, thread, is_gpu, host: place.node, label }
    };
    sites.into_iter().map(machine).collect()
}
