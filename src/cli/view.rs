//! The options that say what a picture shows, for the window and for `render`.

use std::ops::Range;
use std::path::PathBuf;

use super::ScopeArgs;
use crate::query::{Level, Search, Syntax};
use crate::render::{ColourRule, Mode, Scheme};
use crate::saved_view::{SavedOrder, SavedView};
use crate::trace::TimeWindow;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Picture")]
pub struct ViewArgs {
    /// A view that was saved in the window. Other options override what it says
    #[arg(long, value_name = "FILE")]
    view: Option<PathBuf>,
    /// Which frame of a stack gives the colour: auto, leaf, group, or a depth from 0. waits paints waiting apart
    /// from transfer [default: auto]
    #[arg(long)]
    level: Option<Level>,
    /// Colour the functions that match. The first match wins, and these come before the saved rules
    #[arg(long, alias = "color", value_name = "GLOB=#rrggbb", value_parser = colour_rule)]
    colour: Vec<ColourRule>,
    /// Dim everything but the functions that match, and light every pixel that they touch
    #[arg(long, value_name = "GLOB")]
    highlight: Option<String>,
    /// The same for the functions that have this in their names
    #[arg(long, value_name = "TEXT", conflicts_with = "highlight")]
    search: Option<String>,
    /// How to read --search
    #[arg(long, value_name = "SYNTAX", value_enum, default_value_t, ignore_case = true, requires = "search")]
    search_as: Syntax,
    /// What a pixel shows [default: shares]
    #[arg(long, value_enum, ignore_case = true)]
    mode: Option<Mode>,
    /// The colours of functions [default: as in the window]
    #[arg(long, value_enum, ignore_case = true)]
    scheme: Option<Scheme>,
    /// Colour functions by their groups, also where the trace has colours of its own
    #[arg(long, alias = "no-trace-colors")]
    no_trace_colours: bool,
    /// Put the ranks with the most time in this function, group or glob first
    #[arg(long, value_name = "FUNCTION")]
    order_by: Option<String>,
    /// The time range that decides that order [default: --time]
    #[arg(long, value_name = "A..B", requires = "order_by")]
    order_time: Option<TimeWindow>,
    /// Put those with the least time first
    #[arg(long, requires = "order_by")]
    least_first: bool,
    /// Only these of the lanes that are shown, counting from 0: 0..16 are the first sixteen
    #[arg(long, value_name = "A..B", value_parser = rows)]
    rows: Option<Range<usize>>,
    /// Draw each rank's threads as one row
    #[arg(long)]
    fold: bool,
    /// Draw messages and instant events, if they are few enough to read
    #[arg(long)]
    messages: bool,
    /// Draw the critical path
    #[arg(long)]
    critical_path: bool,
    #[command(flatten)]
    scope: ScopeArgs,
}

fn colour_rule(text: &str) -> Result<ColourRule, String> {
    let (pattern, colour) = text.rsplit_once('=').ok_or("expected a rule such as 'MPI_*=#e04040'")?;
    Ok(ColourRule { pattern: pattern.trim().to_owned(), colour: colour.parse()?, exact: false })
}

fn rows(text: &str) -> Result<Range<usize>, &'static str> {
    let bound = |text: &str, open| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    let rows = text.split_once("..").and_then(|(start, end)| Some(bound(start, 0)?..bound(end, usize::MAX)?));
    rows.filter(|rows| !rows.is_empty()).ok_or("expected a range of rows such as 0..16")
}

impl ViewArgs {
    pub fn view(&self) -> Result<SavedView, String> {
        let saved = self.scope.over(self.view.as_deref().map_or(Ok(SavedView::default()), SavedView::read)?);
        let search = self.search.clone().map(|text| Search { text, syntax: self.search_as });
        if let Some(search) = &search {
            search.compile().map_err(|fault| format!("in --search:\n{}", fault.pointing_into(&search.text)))?;
        }
        let order = |function| SavedOrder { function, time: self.order_time, least_first: self.least_first };
        Ok(SavedView {
            level: self.level.unwrap_or(saved.level),
            colours: self.colour.iter().cloned().chain(saved.colours).collect(),
            search: search.or(self.highlight.as_deref().map(Search::glob)).or(saved.search),
            mode: self.mode.unwrap_or(saved.mode),
            scheme: self.scheme.or(saved.scheme),
            no_trace_colours: self.no_trace_colours || saved.no_trace_colours,
            order: self.order_by.clone().map(order).or(saved.order),
            rows: self.rows.clone().or(saved.rows),
            fold: self.fold || saved.fold,
            messages: self.messages.then_some(true).or(saved.messages),
            critical_path: self.critical_path || saved.critical_path,
            ..saved
        })
    }
}
