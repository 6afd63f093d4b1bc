//! Pictures, and the figures that are made of them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::album::{Likeness, Shelf};
use super::outcome::{Outcome, Stop, check_sides};
use super::session::Session;
use super::{Answer, LegendOrder, LegendRequest, Region, describe_scope};
use crate::query::findings::{Report, Waits};
use crate::query::hiding::Hiding;
use crate::query::{self, Level, density};
use crate::render::figure::{Content, Figure, FigureError, FigureFormat, LEAST_SIZE, LegendEntry};
use crate::render::raster::{self, Band, Frame, Picture};
use crate::render::{Mode, Spacing, Style, Theme};
use crate::trace::{Progress, Scope};

/// A picture of fewer segments than this is done before a preview would be noticed.
const SEGMENTS_WORTH_A_PREVIEW: u64 = 20_000_000;
/// Finding a lane's part of the scope costs about as much as reading this many of its segments.
const SEGMENTS_PER_LANE: u64 = 300;
/// More than fit under any figure.
const LEGEND_ROWS: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PictureRequest {
    pub subject: Subject,
    pub region: Region,
    pub style: Style,
    pub frame: Frame,
    pub delivery: Delivery,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    Lanes,
    /// The shares of all lanes together.
    Summary,
    /// These depths of the first lane's call stack.
    Stack(Range<usize>),
}

impl PictureRequest {
    /// Whether it may be of a trace that had not finished loading.
    pub fn is_partial(&self) -> bool {
        self.delivery == Delivery::Quick
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delivery {
    /// If a picture of lanes takes more than a frame or two: a preview, then its bands, then all of it.
    Progressive,
    /// The exact picture if that is quick, and otherwise only a preview. For a trace that is still loading.
    Quick,
    ExactOnly,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FigureRequest {
    pub region: Region,
    pub style: Style,
    pub title: String,
    pub size: [usize; 2],
    /// In pixels. `None` suits the size.
    pub text_size: Option<u16>,
    /// Tight spacing gives the picture alone.
    pub spacing: Spacing,
    pub theme: Theme,
    pub format: FigureFormat,
    /// Messages and instants, if they are few enough to read.
    pub shows_events: bool,
    pub shows_path: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FigureFile {
    pub bytes: Vec<u8>,
    /// About what was asked for and had no effect.
    pub notes: Vec<String>,
}

impl From<FigureError> for Stop {
    fn from(error: FigureError) -> Stop {
        Stop::Failed(error.to_string())
    }
}

impl Session {
    pub fn picture(
        &self,
        request: &PictureRequest,
        progress: &Progress,
        send: &(impl Fn(Answer) + Sync),
    ) -> Result<Picture, Stop> {
        check_sides([request.frame.width, request.frame.height])?;
        self.in_scope(&request.region, |scope| {
            let is_whole = request.region.time == self.trace.span
                && scope.lanes.len() == self.selection(&request.region.filter)?.lanes.len();
            let shelf = if is_whole { Shelf::WholeRun } else { Shelf::Parts };
            // The command line paints once, and would only pay for the copy.
            let album = (request.delivery != Delivery::ExactOnly).then_some(self.album());
            let stand_in = match album.and_then(|album| album.find(request, shelf)) {
                Some(Likeness::Same(picture)) => return Ok(Picture::clone(&picture)),
                Some(Likeness::Similar(picture)) => Some(picture.image.clone()),
                None => None,
            };
            let is_costly = || {
                let for_lanes = SEGMENTS_PER_LANE * scope.lanes.len() as u64;
                query::estimate_segments(&self.trace, scope)
                    .is_none_or(|own| own + for_lanes >= SEGMENTS_WORTH_A_PREVIEW)
            };
            let is_slow = album.is_some() && (stand_in.is_some() || is_costly());
            if is_slow && request.subject == Subject::Lanes {
                let sample = || raster::preview(&self.trace, scope, request.frame, &self.inks(&request.style));
                send(Answer::Preview(stand_in.unwrap_or_else(sample)));
                if request.delivery == Delivery::Quick {
                    return Err(Stop::Cancelled);
                }
            }
            // During a drag every request is overtaken, and something has to be shown.
            let progress = if album.is_some() && !is_slow { &Progress::default() } else { progress };
            let on_band = |band: &Band| {
                if is_slow {
                    send(Answer::Band(band.clone()));
                }
            };
            let picture = self.paint(request, scope, progress, on_band)?;
            if is_slow && !self.is_spoiled() {
                self.album().add(request, picture.clone(), shelf);
            }
            Ok(picture)
        })
    }

    fn paint(
        &self,
        PictureRequest { subject, style, frame, .. }: &PictureRequest,
        scope: Scope,
        progress: &Progress,
        on_band: impl Fn(&Band) + Sync,
    ) -> Result<Picture, Stop> {
        // The sum of weights has a scale of its own.
        let is_summed = *subject == Subject::Summary && self.trace.lanes.quantity_of(scope.lanes).is_weight();
        let lanes = if is_summed { density::Lanes::Together } else { density::Lanes::Apart };
        let drawn = Scope {
            lanes: if matches!(subject, Subject::Stack(_)) {
                scope.lanes.get(..1).unwrap_or_default()
            } else {
                scope.lanes
            },
            ..scope
        };
        let trace = &*density::with_weights_as_time(&self.trace, drawn, (frame.width, lanes), progress)?;
        let scope = if is_summed { Scope { lanes: &scope.lanes[..1], ..scope } } else { scope };
        Ok(match (subject, scope.lanes.first()) {
            (Subject::Stack(depths), Some(&lane)) => {
                check_sides([depths.len(), 1])?;
                let inks = self.inks(&Style { level: Level::Leaf, ..style.clone() });
                raster::paint_flame(trace, lane, scope.time, depths.clone(), *frame, &inks, progress)?
            }
            (Subject::Lanes, _) => raster::paint(trace, scope, *frame, &self.inks(style), progress, on_band)?,
            _ => raster::paint_summary(trace, scope, *frame, &self.inks(style), progress)?,
        })
    }

    pub fn figure(&self, request: &FigureRequest, waits: Option<&Waits>, progress: &Progress) -> Outcome {
        let (FigureRequest { region, style, size, .. }, is_bare) = (request.clone(), request.spacing == Spacing::Tight);
        check_sides(size)?;
        // Elsewhere such a range is merely empty, but a ruler cannot be drawn for it.
        if region.time.end < region.time.start {
            return Err(Stop::Failed("the time range ends before it begins".to_owned()));
        }
        let selection = self.selection(&region.filter)?;
        let size = if is_bare { size } else { [0, 1].map(|side| size[side].max(LEAST_SIZE[side])) };
        let figure = Figure::new(size, request.text_size, &selection.table, request.theme, request.spacing)?;
        let (subject, frame, delivery) = (Subject::Lanes, figure.frame(), Delivery::ExactOnly);
        let picture = PictureRequest { subject, region: region.clone(), style: style.clone(), frame, delivery };
        let picture = self.picture(&picture, progress, &|_| {})?;

        let legend = LegendRequest {
            region: region.clone(),
            style,
            search: String::new(),
            order: LegendOrder::default(),
            rows: 0..LEGEND_ROWS,
        };
        let (shares, count) = if is_bare {
            Default::default()
        } else {
            self.legend(&legend, progress).map(|legend| (legend.rows, legend.count))?
        };
        let entries: Vec<LegendEntry> = shares
            .iter()
            .map(|row| LegendEntry { name: row.item.label().into_owned(), colour: row.colour, share: row.share })
            .collect();
        let overlay = request.shows_events.then(|| self.overlay(&region, 1, progress)).transpose()?;
        let (start, lanes) = (self.trace.span.start, region.lanes(&selection.lanes));
        let mut scope = describe_scope(region.time, start, &selection.table, lanes);
        scope.extend((request.style.level != Level::Auto).then(|| format!(", level {}", request.style.level)));
        let quantity = selection.table.quantity_of(lanes);
        scope.extend(quantity.is_weight().then(|| format!(", by {}", quantity.name())));
        scope.extend((request.style.mode == Mode::Longest).then_some(", longest function"));
        let mut notes = Vec::from_iter(picture.highlights_nothing.then(|| "the highlight".to_owned()));
        match &region.filter.order {
            Some(order) if query::functions_named(self.recorded(), &order.function).contains(&true) => {
                scope += &format!(", by time in {}", query::short_name(&order.function))
            }
            order => notes.extend(order.iter().map(|order| format!("the order by `{}`", order.function))),
        }
        let functions = &self.recorded().functions;
        let hides = |hiding: Hiding| functions.iter().any(|(id, _)| hiding.hides(id));
        let idle =
            region.hidden.iter().filter(|&pattern| !hides(Hiding::new(functions, std::slice::from_ref(pattern))));
        notes.extend(idle.map(|pattern| format!("hiding `{pattern}`")));
        let mut notes: Vec<_> =
            notes.iter().map(|what| format!("{what} matches no function as a whole name")).collect();
        let path = waits.map(|waits| self.critical_path(waits, &region, frame.width / 2 + 1)).transpose()?;
        notes.extend((path == Some(None)).then(|| format!("the critical path is {}", Report::NO_PATH)));
        let path = path.flatten();
        scope.extend(path.as_ref().map(|path| format!(", {}", path.caption())));
        scope.extend((!region.hidden.is_empty()).then(|| format!(", hiding {}", region.hidden.join(" "))));
        scope.extend(overlay.as_ref().filter(|overlay| overlay.messages.each.is_none()).map(|_| ", arrows left out"));
        let (arrows, instants) =
            overlay.map(|overlay| (overlay.messages.each, overlay.instants.each)).unwrap_or_default();
        let content = Content {
            title: &request.title,
            scope: &scope,
            time: region.time,
            start,
            lanes,
            first_row: region.rows.start,
            arrows: &arrows.unwrap_or_default(),
            instants: &instants.unwrap_or_default(),
            path: path.as_ref(),
            picture: &picture,
            legend: (&entries, count),
        };
        let bytes = figure.encode(&content, request.format)?;
        Ok(Answer::Figure(FigureFile { bytes, notes }))
    }
}
