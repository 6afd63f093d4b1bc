//! `traceloom render`

use super::opened::{InputArgs, Opened};
use super::output_file::{FigurePath, size_from, write_file};
use super::terminal::tell;
use super::{Done, Failure, ViewArgs, saved_settings};
use crate::engine::{Answer, FigureRequest, Request, Source};
use crate::files::Existing;
use crate::render::figure::{LEAST_SIZE, text_sizes};
use crate::render::{Spacing, Theme, count_of};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The file to write
    #[arg(short, long, value_name = "FILE.png|FILE.svg")]
    output: FigurePath,
    /// The size of the whole figure in pixels
    #[arg(long, value_name = "WxH", default_value = "1600x900", value_parser = |text: &str| size_from([1, 1], text))]
    size: [usize; 2],
    /// The size of its text in pixels; 30 is 7 points at 300 dpi
    #[arg(long, value_name = "PIXELS", conflicts_with = "bare")]
    text_size: Option<u16>,
    /// Only the canvas: no text, lines or gaps
    #[arg(long, conflicts_with_all = ["fold", "messages", "critical_path"])]
    bare: bool,
    /// The colours around the canvas
    #[arg(long, value_enum, default_value = "light", ignore_case = true)]
    theme: Theme,
    #[command(flatten)]
    view: ViewArgs,
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let [least_width, least_height] = LEAST_SIZE;
    if !args.bare && (args.size[0] < least_width || args.size[1] < least_height) {
        return Err(Failure::Usage(format!(
            "axes and legend need at least {least_width}x{least_height} pixels; --bare has any size"
        )));
    }
    let sizes = text_sizes(args.size);
    if args.text_size.is_some_and(|size| !sizes.contains(&size)) {
        let (least, most) = sizes.into_inner();
        return Err(Failure::Usage(format!(
            "a figure of this --size has room for a --text-size from {least} to {most}"
        )));
    }
    let view = args.view.view().map_err(Failure::Usage)?;
    let mut opened = Opened::new(&args.input, &view)?;
    if opened.lanes().is_empty() && !opened.selection.lanes.is_empty() {
        let shown = count_of(opened.selection.lanes.len(), "lane");
        return Err(Failure::Usage(format!(
            "the rows begin at {}, but the scope has {shown}",
            opened.region.rows.start
        )));
    }
    if opened.lanes().is_empty() {
        let failure = if opened.selection.table.active_lanes == 0 { Failure::Unusable } else { Failure::Usage };
        return Err(failure("there is no lane to draw".to_owned()));
    }
    let request = FigureRequest {
        region: opened.region.clone(),
        style: view.style(&saved_settings()),
        title: Source::at(args.input.path.clone()).title(),
        size: args.size,
        text_size: args.text_size,
        spacing: if args.bare { Spacing::Tight } else { Spacing::folded_if(view.fold) },
        theme: args.theme,
        format: args.output.format,
        shows_events: view.messages == Some(true) && !args.bare,
        shows_path: view.critical_path && !args.bare,
    };
    let figure = match opened.ask(Request::Figure(request)) {
        Answer::Figure(figure) => figure,
        other => return Err(other.into()),
    };
    figure.notes.iter().for_each(|note| tell("note", note));
    write_file(&args.output.path, Existing::Replace, &figure.bytes)?;
    Ok(opened.done())
}
