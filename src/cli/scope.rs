//! The options that choose a time range and lanes.

use crate::query::filter::check_syntax;
use crate::saved_view::SavedView;
use crate::trace::TimeWindow;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Scope")]
pub struct ScopeArgs {
    /// A time range from the trace's start, such as 1.5s..2s, 250ms.. or ..1200ns
    #[arg(long, value_name = "A..B")]
    time: Option<TimeWindow>,
    /// The lanes to show, such as 'rank=0-15 thread=0' or 'kind=gpu or rank=0:1023:16'
    #[arg(long, value_name = "EXPR", value_parser = checked_expression)]
    lanes: Option<String>,
    /// Show the lanes that --lanes does not match
    #[arg(long)]
    invert_lanes: bool,
    /// The layer to show, or all; `info` lists them
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Include lanes on which nothing ever happens
    #[arg(long)]
    empty_lanes: bool,
    /// Count the frames of the functions that match as part of their callers: a glob, group:NAME, or
    /// !group:NAME for all but those. May be repeated
    #[arg(long, value_name = "GLOB")]
    hide: Vec<String>,
}

impl ScopeArgs {
    pub fn view(&self) -> SavedView {
        self.over(SavedView::default())
    }

    /// `view` with the options that were given in place of its own.
    pub fn over(&self, mut view: SavedView) -> SavedView {
        if let Some(lanes) = &self.lanes {
            (view.lanes, view.invert_lanes, view.rows) = (lanes.clone(), false, None);
        }
        (view.time, view.layer) = (self.time.or(view.time), self.layer.clone().or(view.layer));
        view.invert_lanes |= self.invert_lanes;
        view.empty_lanes |= self.empty_lanes;
        view.hide.extend(self.hide.iter().cloned());
        view
    }
}

fn checked_expression(text: &str) -> Result<String, String> {
    check_syntax(text).map(|()| text.to_owned()).map_err(|error| format!("\n{}", error.pointing_into(text)))
}
