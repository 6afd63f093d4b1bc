//! `traceloom render`

use std::path::{Path, PathBuf};

use super::opened::{InputArgs, Opened};
use super::output::tell;
use super::{Done, Failure, ViewArgs};
use crate::engine::{Answer, FigureRequest, Request, Source};
use crate::files::{Existing, write_whole};
use crate::render::figure::{FigureFormat, LEAST_SIZE};
use crate::render::raster::MAX_SIDE;
use crate::render::{Spacing, Theme};
use crate::settings::{Settings, SettingsFile};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The file to write
    #[arg(short, long, value_name = "FILE.png|FILE.svg", value_parser = figure_path)]
    output: (PathBuf, FigureFormat),
    /// The size of the whole figure in pixels
    #[arg(long, value_name = "WxH", default_value = "1600x900", value_parser = size)]
    size: [usize; 2],
    /// Only the canvas: no text, lines or gaps
    #[arg(long, conflicts_with_all = ["fold", "messages", "critical_path"])]
    bare: bool,
    /// The colours around the canvas
    #[arg(long, value_enum, default_value = "light", ignore_case = true)]
    theme: Theme,
    #[command(flatten)]
    view: ViewArgs,
}

fn figure_path(text: &str) -> Result<(PathBuf, FigureFormat), &'static str> {
    Ok((text.into(), FigureFormat::of(Path::new(text))?))
}

fn size(text: &str) -> Result<[usize; 2], String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or_else(|| format!("expected a size such as 1600x900, with sides from 1 to {MAX_SIDE}"))
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let ([least_width, least_height], (path, format)) = (LEAST_SIZE, &args.output);
    if !args.bare && (args.size[0] < least_width || args.size[1] < least_height) {
        return Err(Failure::Usage(format!(
            "axes and legend need at least {least_width}x{least_height} pixels; --bare has any size"
        )));
    }
    let view = args.view.view().map_err(Failure::Usage)?;
    let mut opened = Opened::new(&args.input, &view)?;
    if opened.lanes().is_empty() {
        let failure = if opened.selection.table.active_lanes == 0 { Failure::Unusable } else { Failure::Usage };
        return Err(failure("there is no lane to draw".to_owned()));
    }
    let saved = SettingsFile::standard().map_or(Ok(Settings::default()), |file| file.load());
    let request = FigureRequest {
        region: opened.region.clone(),
        style: view.style(&saved.inspect_err(|error| tell("warning", &error.to_string())).unwrap_or_default()),
        title: Source::at(args.input.path.clone()).title(),
        size: args.size,
        spacing: if args.bare { Spacing::Tight } else { Spacing::folded_if(view.fold) },
        theme: args.theme,
        format: *format,
        shows_events: view.messages == Some(true) && !args.bare,
        shows_path: view.critical_path && !args.bare,
    };
    let figure = match opened.ask(Request::Figure(request)) {
        Answer::Figure(figure) => figure,
        other => return Err(other.into()),
    };
    figure.notes.iter().for_each(|note| tell("note", note));
    let unwritable = |error| Failure::Unusable(format!("{}: cannot be written: {error}", path.display()));
    write_whole(path, Existing::Replace, |out| out.write_all(&figure.bytes)).map_err(unwritable)?;
    Ok(opened.done())
}
