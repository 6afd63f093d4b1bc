//! What an engine answers. Nothing here grows with the number of segments.

use serde::{Deserialize, Serialize};

use super::{
    Arguments, Exported, FigureFile, LaneStack, Legend, Listing, Overlay, Overview, Probe, RuleMatches, Selection,
    SourceFile, Table,
};
use crate::query::chart::Chart;
use crate::query::filter::SyntaxError;
use crate::query::findings::{PathView, Report};
use crate::query::messages::Matrix;
use crate::query::{CounterSummary, DifferingEntry, Found, HeatMap, Series};
use crate::render::Image;
use crate::render::raster::{Band, Picture};

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// Bytes done and expected.
    Progress(u64, u64),
    Loading(Overview),
    Opened(Overview),
    Lanes(Result<Selection, SyntaxError>),
    Preview(Image),
    Band(Band),
    Picture(Picture),
    Legend(Legend),
    Probe(Probe),
    Stacks(Vec<LaneStack>),
    /// Or why they cannot be read.
    Arguments(Result<Arguments, String>),
    Figure(FigureFile),
    Exported(Exported),
    Table(Table),
    Chart(Chart),
    Found(Option<Found>),
    Overlay(Overlay),
    /// With the scope in words.
    Findings(Box<Report>, String),
    /// `None` if the trace does not show one.
    CriticalPath(Option<PathView>),
    Matrix(Matrix),
    Series(Vec<Series>),
    HeatMap(HeatMap),
    Source(SourceFile),
    Counters(Vec<CounterSummary>),
    Differing(Vec<DifferingEntry>),
    Packed(Vec<u8>),
    Matches(Vec<RuleMatches>),
    Listing(Listing),
    /// Comes before each last answer if the trace's files are no longer those that are open.
    Outdated(String),
    /// A file of the open trace was cut or overwritten, and nothing more can be said about it.
    Spoiled(String),
    /// The machine that has the trace cannot be reached. Opening a trace there tries again.
    Disconnected(String),
    Failed(String),
    Cancelled,
}

impl Answer {
    pub fn is_last(&self) -> bool {
        !matches!(
            self,
            Answer::Progress(..) | Answer::Loading(_) | Answer::Preview(_) | Answer::Band(_) | Answer::Outdated(_)
        )
    }
}
