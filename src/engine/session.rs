//! One snapshot of a trace, with the tables that successive requests share. Other modules add what it answers.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::album::Album;
use super::findings::Analysis;
use super::memo::Memo;
use super::outcome::Stop;
use super::{Region, Request, Revision, Selection, Source};
use crate::load::Annex;
use crate::query::filter::LaneFilter;
use crate::query::findings::Waits;
use crate::query::hiding::Hiding;
use crate::query::messages::Senders;
use crate::query::tree::{Column, Outline, Shape, Sheet, TreeView};
use crate::query::{self, Items, Level};
use crate::render::{Inks, Style};
use crate::trace::{Cancelled, Change, ContextId, Progress, Scope, Totals, Trace, Watch};

/// Where a trace comes from.
pub struct Origin {
    pub source: Source,
    pub watch: Watch,
    pub annex: Option<Annex>,
    /// `None` while it loads.
    pub analysis: Option<Analysis>,
}

/// What stays the same whatever frames are hidden.
struct Recorded {
    trace: Trace,
    source: Source,
    watch: Watch,
    preparing: Mutex<()>,
    album: Album,
    selections: Selections,
    senders: Memo<(), Arc<Senders>, 1>,
}

/// Only a profile's has a view.
type SheetKey = (Region, Vec<Column>, Option<TreeView>);

pub type Selections = Memo<LaneFilter, Selection, 10>;

/// All that it takes to answer one request.
pub struct Prepared {
    pub session: Arc<Session>,
    /// The run's, if the request needs them.
    pub waits: Option<Arc<Waits>>,
}

/// The memos are small, since each value may be as large as the context tree.
pub struct Session {
    /// Without the hidden frames.
    pub(super) trace: Trace,
    pub revision: Revision,
    recorded: Arc<Recorded>,
    /// Not in `recorded`, since it holds a session that has that.
    analysis: Option<Analysis>,
    hiding: Memo<Vec<String>, Arc<Session>, 1>,
    items: Memo<Level, Arc<Items>, 3>,
    inks: Memo<Style, Arc<Inks>, 3>,
    totals: Memo<Region, Arc<Totals>, 3>,
    pub(super) sheets: Memo<SheetKey, Arc<Sheet>, 1>,
    pub(super) outlines: Memo<(SheetKey, Shape, usize), Arc<Outline>, 1>,
    estimated_times: OnceLock<Vec<(ContextId, u64)>>,
}

impl Session {
    pub fn new(trace: Trace, Origin { source, watch, annex, analysis }: Origin, revision: Revision) -> Session {
        let (album, (preparing, selections, senders)) = (Album::new(annex), Default::default());
        let recorded = Recorded { trace: trace.clone(), source, watch, preparing, album, selections, senders };
        Session { analysis, ..Session::showing(trace, Arc::new(recorded), revision) }
    }

    fn showing(trace: Trace, recorded: Arc<Recorded>, revision: Revision) -> Session {
        let (hiding, items, inks, totals, sheets, outlines, estimated_times) = Default::default();
        Session {
            trace,
            revision,
            recorded,
            analysis: None,
            hiding,
            items,
            inks,
            totals,
            sheets,
            outlines,
            estimated_times,
        }
    }

    /// The session that answers for regions with these `hidden` frames.
    pub fn hiding(self: Arc<Self>, hidden: &[String]) -> Arc<Session> {
        if hidden.is_empty() {
            return self;
        }
        self.hiding.get(&hidden.to_vec(), || {
            let hiding = Hiding::new(&self.trace.functions, hidden);
            let trace = self.trace.hiding(|function| hiding.hides(function));
            Arc::new(self.showing_instead(trace))
        })
    }

    pub(super) fn showing_instead(&self, trace: Trace) -> Session {
        Session::showing(trace, self.recorded.clone(), self.revision)
    }

    pub(super) fn analysis(&self) -> Result<&Analysis, Stop> {
        self.analysis.as_ref().ok_or_else(|| Stop::Failed("the trace has not been loaded to its end".to_owned()))
    }

    /// Works out what all topics share, once for those that ask at the same time. Not for a thread of a pool, which
    /// could be given the work that it waits for.
    pub fn prepare(self: Arc<Self>, request: &Request) -> Result<Prepared, Stop> {
        let waits = request.needs_waits().then(|| self.waits()).transpose()?;
        let painted = (request.shows_waits() && self.analysis.is_some()).then(|| self.painted()).transpose()?;
        let _turn = request.style().map(|_| self.recorded.preparing.lock());
        let session =
            painted.unwrap_or_else(|| self.clone().hiding(request.region().map_or(&[], |region| &region.hidden)));
        request.style().map(|style| session.inks(style));
        Ok(Prepared { session, waits })
    }

    pub(super) fn recorded(&self) -> &Trace {
        &self.recorded.trace
    }

    pub(super) fn album(&self) -> &Album {
        &self.recorded.album
    }

    pub(super) fn selections(&self) -> &Selections {
        &self.recorded.selections
    }

    pub(super) fn is_spoiled(&self) -> bool {
        matches!(self.change(), Some(Change::Spoiled(_)))
    }

    pub fn change(&self) -> Option<Change> {
        self.recorded.watch.change()
    }

    pub fn source(&self) -> &Source {
        &self.recorded.source
    }

    pub(super) fn senders(&self, progress: &Progress) -> Result<Arc<Senders>, Cancelled> {
        self.recorded.senders.try_get(&(), || Senders::new(&self.trace, progress).map(Arc::new))
    }

    pub(super) fn inks(&self, style: &Style) -> Arc<Inks> {
        self.inks.get(style, || {
            let items = |level| self.items.get(&level, || Arc::new(Items::new(&self.trace, level)));
            let times = self.estimated_times.get_or_init(|| query::estimate_times(&self.trace));
            Arc::new(Inks::new(&self.trace, style, items(style.level), &items(Level::Auto), times))
        })
    }

    pub(super) fn totals(&self, region: &Region, scope: Scope, progress: &Progress) -> Result<Arc<Totals>, Cancelled> {
        self.totals.try_get(region, || self.trace.totals(scope, progress))
    }
}
