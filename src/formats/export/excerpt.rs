//! What is in a scope, in the terms that all writers share: tracks, their processes, and the names that occur.

use std::collections::BTreeMap;
use std::ops::Range;

use super::frames::{Callee, Frames};
use super::losses::{Loss, Losses};
use super::messages::Messages;
use super::survey::Survey;
use super::text::spell;
use super::{Export, ExportError, Target, marks, sources};
use crate::trace::{
    ContextId, ContextKind, Function, LaneId, Nanos, Place, Recording, SiteId, Time, TimeRange, Totals, Trace,
};

/// A position in [`Excerpt::tracks`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TrackId(pub u32);

impl TrackId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A lane, or a site that has events and no lane.
pub struct Track<'a> {
    pub site: SiteId,
    pub lane: Option<LaneId>,
    pub place: Place,
    pub caption: Option<&'a str>,
    /// The first of its site's tracks, which has the site's events.
    pub head: TrackId,
}

pub struct Excerpt<'a> {
    pub trace: &'a Trace,
    /// Where the export begins and ends.
    pub edges: TimeRange,
    /// What it has the records of, which may include its last instant.
    pub time: TimeRange,
    /// By place.
    pub tracks: Vec<Track<'a>>,
    /// The tracks of each rank. Those without a rank are one process.
    pub processes: Vec<Range<usize>>,
    /// By site.
    heads: Vec<Option<TrackId>>,
    pub frames: Frames,
    pub messages: Messages<'a>,
    pub survey: Survey<'a>,
}

impl<'a> Excerpt<'a> {
    pub fn new(export: &Export<'a>, losses: &mut Losses) -> Result<Self, ExportError> {
        let &Export { trace, scope, progress, .. } = export;
        let (table, time) = (&trace.lanes, trace.with_last_instant(scope.time));
        let mut lanes = BTreeMap::<(Place, SiteId), Vec<LaneId>>::new();
        lanes.extend(export.sites.iter().filter_map(|&site| Some(((table.place(site)?, site), Vec::new()))));
        for &lane in scope.lanes {
            lanes.entry((table[lane].place, table[lane].site)).or_default().push(lane);
            losses.add(Loss::Weights, trace.weights(lane, scope.time).count());
            losses.add_if(Loss::Cuts, table[lane].cut.is_some_and(|cut| cut < scope.time.end));
        }
        let sites: Vec<SiteId> = lanes.keys().map(|&(_, site)| site).collect();
        let totals = trace.totals(scope, progress)?;
        losses.add(Loss::Samples, count_samples(trace, &totals));
        let with_events = sites.iter().filter_map(|site| trace.events.sites.get(site));
        losses.add(Loss::Arguments, with_events.map(|events| events.annotations.within(time).len()).sum());
        losses.add(Loss::Metrics, trace.metrics.list.len());
        let mut excerpt = Excerpt {
            trace,
            edges: scope.time.clipped(trace.span),
            time,
            tracks: Vec::new(),
            processes: Vec::new(),
            heads: vec![None; table.sites().count()],
            frames: Frames::new(trace, &totals),
            messages: Messages::new(export, &sites, losses)?,
            survey: Survey::new(&trace.events, &sites, time, progress)?,
        };
        excerpt.lay_out(lanes);
        // A mark makes every call of the function on a worker idle, while of samples only some are.
        let has_marks = trace.recording == Recording::Calls && matches!(export.target, Target::Otf | Target::Tau);
        for callee in excerpt.frames.callees.iter_mut().filter(|_| !has_marks) {
            losses.add_if(Loss::IdleFrames, std::mem::take(&mut callee.idles) && export.target != Target::Csv);
        }
        if excerpt.tracks.is_empty() { Err(ExportError::Empty) } else { Ok(excerpt) }
    }

    fn lay_out(&mut self, sites: BTreeMap<(Place, SiteId), Vec<LaneId>>) {
        let captions: Vec<Option<&str>> = self.trace.lanes.sites().map(|(_, site)| site.caption()).collect();
        for ((place, site), mut lanes) in sites {
            if lanes.is_empty() && !sources::has_events(self, site) {
                continue;
            }
            lanes.sort_unstable();
            let head = TrackId(self.tracks.len() as u32);
            let track =
                |index| Track { site, lane: lanes.get(index).copied(), place, caption: captions[site.index()], head };
            self.tracks.extend((0..lanes.len().max(1)).map(track));
            self.heads[site.index()] = Some(head);
        }
        // One node is not worth a word in every name.
        if self.tracks.iter().all(|track| track.place.node == self.tracks[0].place.node) {
            self.tracks.iter_mut().for_each(|track| track.place.node = None);
        }
        for process in self.tracks.chunk_by(|a, b| a.place.rank == b.place.rank) {
            let first = self.processes.last().map_or(0, |last| last.end);
            self.processes.push(first..first + process.len());
        }
    }

    pub fn head_of(&self, site: SiteId) -> Option<TrackId> {
        *self.heads.get(site.index())?
    }

    pub fn is_head(&self, track: usize) -> bool {
        self.tracks[track].head.index() == track
    }

    /// Other tools read text into floats, which cannot hold a time that counts from 1970.
    #[inline(always)]
    pub fn since_start(&self, time: Time) -> Nanos {
        time - self.trace.span.start
    }

    pub fn process_name(&self, process: &Range<usize>) -> String {
        self.tracks[process.start].place.rank.map_or_else(|| "Process".to_owned(), |rank| format!("Rank {rank}"))
    }

    /// For a format without layers, in which the tracks of one site need names of their own.
    pub fn track_caption(&self, track: usize, losses: &mut Losses) -> Option<String> {
        let (Track { lane, place, caption, head, .. }, table) = (&self.tracks[track], &self.trace.lanes);
        let shares_site = self.tracks.get(head.index() + 1).is_some_and(|next| next.head == *head);
        losses.add_if(Loss::Layers, !self.is_head(track));
        let Some(lane) = lane.filter(|_| shares_site) else { return caption.map(str::to_owned) };
        let layer = table.layer_name(table[lane].layer);
        Some(caption.map_or_else(|| format!("{}, {layer}", place.unit), |caption| format!("{caption}, {layer}")))
    }

    /// In the order of the callees.
    pub fn functions(&self) -> impl Iterator<Item = &'a Function> {
        self.frames.callees.iter().map(|callee| &self.trace.functions[callee.function])
    }

    pub fn function_names(&self) -> impl Iterator<Item = &'a str> {
        self.functions().map(|function| &*function.name)
    }

    pub fn counter_names(&self) -> impl Iterator<Item = &'a str> {
        self.survey.counters.all.iter().map(|counter| &*counter.name)
    }

    pub fn instant_names(&self) -> impl Iterator<Item = &'a str> {
        self.survey.instants.all.iter().copied()
    }

    /// The names of the groups with their [marks](marks::group_name), and each callee's position among them.
    pub fn marked_groups(&self, fit: impl Fn(&str) -> String, losses: &mut Losses) -> (Vec<String>, Vec<usize>) {
        let (functions, mut known) = (&self.trace.functions, BTreeMap::new());
        let position = |callee: &Callee| {
            let (function, next) = (&functions[callee.function], known.len());
            *known.entry(marks::group_name(function, functions.group(function.group), callee.idles)).or_insert(next)
        };
        let positions = self.frames.callees.iter().map(position).collect();
        let mut names = vec![""; known.len()];
        known.iter().for_each(|(name, &position)| names[position] = name);
        (spell(names, fit, losses), positions)
    }
}

fn count_samples(trace: &Trace, totals: &Totals) -> usize {
    let is_sample = |id| match trace.recording {
        Recording::Calls => trace.contexts.get(id).kind == ContextKind::Sampled,
        Recording::Samples | Recording::Totals => id != ContextId::NOTHING,
    };
    totals.iter().filter(|&(id, _)| is_sample(id)).map(|(_, total)| total.count as usize).sum()
}
