//! What can be asked of an engine.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    DistributionRequest, ExportRequest, FigureRequest, LegendRequest, Order, PictureRequest, SourceRequest, Subject,
    TableRequest,
};
use crate::query::filter::LaneFilter;
use crate::query::messages::MatrixWindow;
use crate::query::{Level, Search, Seek};
use crate::render::{ColourRule, Style};
use crate::trace::{LaneId, TimeRange};

/// A scope, in few bytes however many lanes it has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub time: TimeRange,
    pub filter: LaneFilter,
    /// Among the lanes that the filter shows. May reach beyond them.
    pub rows: Range<usize>,
    /// Globs for the functions whose frames count as part of their callers'.
    pub hidden: Vec<String>,
}

impl Region {
    pub const ALL_ROWS: Range<usize> = 0..usize::MAX;

    pub fn new(time: TimeRange, filter: LaneFilter) -> Region {
        Region { time, filter, rows: Region::ALL_ROWS, hidden: Vec::new() }
    }

    pub fn lanes<'a>(&self, shown: &'a [LaneId]) -> &'a [LaneId] {
        shown.get(self.rows.start..self.rows.end.min(shown.len())).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Replaces the open trace, as soon as the new one has anything to show.
    Open(Order),
    Lanes(LaneFilter),
    Picture(PictureRequest),
    Figure(FigureRequest),
    Export(ExportRequest),
    Legend(LegendRequest),
    /// What is in the small region under the pointer.
    Probe {
        region: Region,
        style: Style,
        /// In place of the style's level. A shorter stack has nothing there.
        depth: Option<usize>,
    },
    /// Each lane's call stack in the middle of the region, or that of its weighted sample that is nearest in there.
    Stacks {
        region: Region,
        style: Style,
    },
    /// Of the innermost call of a function, in the middle of the region and on its first lane.
    Arguments {
        region: Region,
        function: Arc<str>,
    },
    Table(TableRequest),
    Distribution(DistributionRequest),
    /// A histogram of one function's calls.
    Durations {
        region: Region,
        function: Arc<str>,
    },
    Seek {
        region: Region,
        search: Search,
        seek: Seek,
    },
    Overlay {
        region: Region,
        columns: usize,
    },
    Findings(Region),
    CriticalPath {
        region: Region,
        columns: usize,
    },
    Matrix {
        region: Region,
        window: MatrixWindow,
    },
    Series {
        region: Region,
        counters: Vec<Arc<str>>,
        columns: usize,
    },
    HeatMap {
        region: Region,
        counter: Arc<str>,
        size: [usize; 2],
    },
    Source(SourceRequest),
    /// Of the sites that the region's filter admits, also those without a lane.
    Counters(Region),
    /// The metadata in which threads differ, with at `most` so many values of each key.
    Differing {
        region: Region,
        most: usize,
    },
    /// The region's threads over the whole run, as a packed TAU profile.
    Pack(Region),
    CountMatches(Vec<ColourRule>),
    Browse(PathBuf),
}

impl Request {
    pub fn style(&self) -> Option<&Style> {
        match self {
            Request::Picture(PictureRequest { style, .. })
            | Request::Legend(LegendRequest { style, .. })
            | Request::Probe { style, .. }
            | Request::Stacks { style, .. } => Some(style),
            Request::Table(request) => request.style.as_ref(),
            _ => None,
        }
    }

    /// Whether it is about the picture of waiting, in place of the functions.
    pub fn shows_waits(&self) -> bool {
        match self {
            Request::Picture(PictureRequest { style, subject: Subject::Lanes | Subject::Summary, .. })
            | Request::Figure(FigureRequest { style, .. })
            | Request::Legend(LegendRequest { style, .. })
            | Request::Probe { style, depth: None, .. } => style.level == Level::Waits,
            _ => false,
        }
    }

    pub fn needs_waits(&self) -> bool {
        use Request::*;
        matches!(self, Findings(_) | Pack(_) | CriticalPath { .. } | Figure(FigureRequest { shows_path: true, .. }))
    }

    pub fn region(&self) -> Option<&Region> {
        match self {
            Request::Picture(PictureRequest { region, .. })
            | Request::Figure(FigureRequest { region, .. })
            | Request::Export(ExportRequest { region, .. })
            | Request::Legend(LegendRequest { region, .. })
            | Request::Table(TableRequest { region, .. })
            | Request::Distribution(DistributionRequest { region, .. })
            | Request::Probe { region, .. }
            | Request::Stacks { region, .. }
            | Request::Arguments { region, .. }
            | Request::Durations { region, .. }
            | Request::Seek { region, .. }
            | Request::Overlay { region, .. }
            | Request::Findings(region)
            | Request::CriticalPath { region, .. }
            | Request::Matrix { region, .. }
            | Request::Series { region, .. }
            | Request::HeatMap { region, .. }
            | Request::Differing { region, .. }
            | Request::Pack(region)
            | Request::Counters(region) => Some(region),
            Request::Open(_)
            | Request::Lanes(_)
            | Request::Source(_)
            | Request::CountMatches(_)
            | Request::Browse(_) => None,
        }
    }
}
