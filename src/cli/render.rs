//! `traceloom render`

use std::path::{Path, PathBuf};

use super::opened::{InputArgs, Opened};
use super::output::tell;
use super::{Done, Failure, ScopeArgs};
use crate::engine::{Answer, Delivery, Legend, LegendOrder, LegendRequest, PictureRequest, Request, Source};
use crate::query::Level;
use crate::render::figure::{self, Content, Figure, LegendEntry};
use crate::render::raster::{Frame, MAX_SIDE, Picture};
use crate::render::{ColourRule, Highlight, Image, Mode, Scheme, Spacing, Style, Theme};
use crate::settings::{Settings, SettingsFile};

/// More than fit under any figure.
const LEGEND_ROWS: usize = 64;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The PNG file to write
    #[arg(short, long, value_name = "FILE.png", value_parser = png_path)]
    output: PathBuf,
    /// The size of the whole figure in pixels
    #[arg(long, value_name = "WxH", default_value = "1600x900", value_parser = size)]
    size: [usize; 2],
    /// Which frame of a stack gives the colour: auto, leaf, group, or a depth from 0
    #[arg(long, default_value = "auto")]
    level: Level,
    /// Colour the functions that match. The first match wins, and these come before the saved rules
    #[arg(long, alias = "color", value_name = "GLOB=#rrggbb", value_parser = colour_rule)]
    colour: Vec<ColourRule>,
    /// Dim everything but the functions that match, and light every pixel that they touch
    #[arg(long, value_name = "GLOB")]
    highlight: Option<String>,
    /// Only the canvas: no text, lines or gaps
    #[arg(long)]
    bare: bool,
    /// What a pixel shows
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    mode: Mode,
    /// The colours of functions [default: as in the window]
    #[arg(long, value_enum, ignore_case = true)]
    scheme: Option<Scheme>,
    /// Colour functions by their groups, also where the trace has colours of its own
    #[arg(long, alias = "no-trace-colors")]
    no_trace_colours: bool,
    /// The colours around the canvas
    #[arg(long, value_enum, default_value = "light", ignore_case = true)]
    theme: Theme,
    #[command(flatten)]
    scope: ScopeArgs,
}

fn png_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_png = Path::new(text).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    if is_png { Ok(text.into()) } else { Err("figures are written as PNG, so the name must end in .png") }
}

fn size(text: &str) -> Result<[usize; 2], String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or_else(|| format!("expected a size such as 1600x900, with sides from 1 to {MAX_SIDE}"))
}

fn colour_rule(text: &str) -> Result<ColourRule, String> {
    let (pattern, colour) = text.rsplit_once('=').ok_or("expected a rule such as 'MPI_*=#e04040'")?;
    Ok(ColourRule { pattern: pattern.trim().to_owned(), colour: colour.parse()?, exact: false })
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let [least_width, least_height] = figure::LEAST_SIZE;
    if !args.bare && (args.size[0] < least_width || args.size[1] < least_height) {
        return Err(Failure::Usage(format!(
            "axes and legend need at least {least_width}x{least_height} pixels; --bare has any size"
        )));
    }
    let mut opened = Opened::new(&args.input, &args.scope)?;
    if opened.selection.lanes.is_empty() {
        let failure = if opened.selection.table.active_lanes == 0 { Failure::Unusable } else { Failure::Usage };
        return Err(failure("there is no lane to draw".to_owned()));
    }
    let saved = SettingsFile::standard().map_or(Ok(Settings::default()), |file| file.load());
    let saved = saved.inspect_err(|error| tell("warning", &error.to_string())).unwrap_or_default();
    let style = Style {
        level: args.level,
        mode: args.mode,
        scheme: args.scheme.unwrap_or(saved.scheme),
        ignores_trace_colours: args.no_trace_colours,
        rules: args.colour.iter().cloned().chain(saved.rules).collect(),
        highlight: args.highlight.clone().map(Highlight::Glob),
    };
    let image = if args.bare {
        paint(&mut opened, &style, Frame { width: args.size[0], height: args.size[1], spacing: Spacing::Tight })?.image
    } else {
        draw_figure(&mut opened, &style, args)?
    };
    let mut png = Vec::new();
    image.write_png(&mut png).map_err(std::io::Error::from)?;
    let unwritable = |error| Failure::Unusable(format!("{}: cannot be written: {error}", args.output.display()));
    std::fs::write(&args.output, png).map_err(unwritable)?;
    Ok(opened.done())
}

fn paint(opened: &mut Opened, style: &Style, frame: Frame) -> Result<Picture, Failure> {
    let request =
        PictureRequest { region: opened.region.clone(), style: style.clone(), frame, delivery: Delivery::ExactOnly };
    let picture = match opened.ask(Request::Picture(request)) {
        Answer::Picture(picture) => picture,
        other => return Err(other.into()),
    };
    if picture.highlights_nothing {
        tell("note", "--highlight matches no function; it must match the whole name, so try * at its ends");
    }
    Ok(picture)
}

fn draw_figure(opened: &mut Opened, style: &Style, args: &Args) -> Result<Image, Failure> {
    let selection = opened.selection.clone();
    let figure =
        Figure::new(args.size, &selection.table, args.theme).map_err(|error| Failure::Unusable(error.to_string()))?;
    let picture = paint(opened, style, figure.frame())?;
    let (region, style) = (opened.region.clone(), style.clone());
    let request =
        LegendRequest { region, style, search: String::new(), order: LegendOrder::default(), rows: 0..LEGEND_ROWS };
    let Legend { rows, count, .. } = match opened.ask(Request::Legend(request)) {
        Answer::Legend(legend) => legend,
        other => return Err(other.into()),
    };
    let entries: Vec<LegendEntry> = rows
        .iter()
        .map(|row| LegendEntry { name: row.item.label().into_owned(), colour: row.colour, share: row.share })
        .collect();
    let (start, time) = (opened.overview.span.start, opened.region.time);
    let mode = if args.mode == Mode::Longest { ", longest function" } else { "" };
    Ok(figure.draw(&Content {
        title: &Source::Path(args.input.path.clone()).title(),
        scope: &format!("{}, level {}{mode}", opened.describe_scope(), args.level),
        time,
        start,
        lanes: &selection.lanes,
        picture: &picture,
        legend: (&entries, count),
    }))
}
