//! `traceloom library scaling`

use std::io;

use serde_json::{Value as Json, json};

use crate::cli::output::OutputArgs;
use crate::cli::output_file::{FigurePath, size_from, write_file};
use crate::cli::{Cell, Failure, Table, tell};
use crate::files::Existing;
use crate::library::scaling::{Curve, FunctionCurve, Kind, MOST_CURVES, Options, Point, Resource, Scaling, Step};
use crate::library::{Entry, Experiment, Library, Query};
use crate::query::Glob;
use crate::render::plot::Unit;
use crate::render::poster::LEAST_SIZE;
use crate::render::{Theme, percent, short_name};

const PRINTED_FUNCTIONS: usize = 10;
const PLOTTED_FUNCTIONS: usize = 6;

#[derive(clap::Args)]
pub struct Args {
    /// APPLICATION/EXPERIMENT, or either name if that is enough
    experiment: String,
    /// The problem grows with the ranks, so the ideal is a constant time [default: strong scaling]
    #[arg(long)]
    weak: bool,
    /// What the trials have more and more of [default: ranks, unless only the threads differ]
    #[arg(long, value_name = "WHAT", value_enum, ignore_case = true)]
    by: Option<Resource>,
    /// A function's time includes that of what it calls
    #[arg(long)]
    inclusive: bool,
    /// Only the trials that `list --search` finds, such as compiler=gcc
    #[arg(short, long, value_name = "WORDS", default_value = "", hide_default_value = true)]
    search: String,
    /// Only the functions that match
    #[arg(long = "function", value_name = "GLOB")]
    functions: Vec<String>,
    /// Only so many functions, the worst first [default: 10 in the table, 6 in the figure, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Also draw the plots into this file
    #[arg(short = 'o', long = "output", value_name = "FILE.png|FILE.svg")]
    figure: Option<FigurePath>,
    /// The figure's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1600x900", requires = "figure")]
    #[arg(value_parser = |text: &str| size_from(LEAST_SIZE, text))]
    size: [usize; 2],
    /// The figure's colours
    #[arg(long, value_enum, default_value = "light", ignore_case = true, requires = "figure")]
    theme: Theme,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(library: &Library, args: &Args) -> Result<(), Failure> {
    let (catalogue, query) = (library.catalogue()?, Query::new(&args.search));
    let experiment = catalogue.experiment(&args.experiment)?;
    let kind = if args.weak { Kind::Weak } else { Kind::Strong };
    let entry = Entry::Experiment(experiment.clone());
    let trials = catalogue.within(&entry).filter(|trial| query.matches(trial));
    let mut scaling = library.scaling(trials, Options { kind, resource: args.by, with_callees: args.inclusive })?;
    scaling.notes.iter().for_each(|note| tell("note", note));
    if !args.functions.is_empty() {
        let globs: Vec<Glob> = args.functions.iter().map(|pattern| Glob::new(pattern)).collect();
        scaling.functions.retain(|function| globs.iter().any(|glob| glob.matches_name(&function.name)));
        if scaling.functions.is_empty() {
            tell("note", "--function matches no function as a whole name");
        }
    }
    if let Some(FigurePath { path, format }) = &args.figure {
        let usual = if args.functions.is_empty() { PLOTTED_FUNCTIONS } else { MOST_CURVES };
        let plotted = scaling.notable(args.top.unwrap_or(usual).min(MOST_CURVES));
        let plotted: Vec<_> = plotted.into_iter().map(|at| &scaling.functions[at]).enumerate().collect();
        let figure = scaling.poster(&experiment.to_string(), &plotted).encode(args.size, args.theme, *format);
        write_file(path, Existing::Replace, &figure.map_err(|error| Failure::Unusable(error.to_string()))?)?;
    }
    let is_for_people = args.output.is_for_people();
    scaling.functions.truncate(args.top.unwrap_or(if is_for_people { PRINTED_FUNCTIONS } else { usize::MAX }));
    match is_for_people {
        true => print_for_people(&scaling, experiment, &args.output),
        false => print_for_machines(&scaling, experiment, &args.output),
    }?;
    Ok(())
}

fn cell(unit: Unit, value: Option<f64>) -> Cell {
    value.map_or(Cell::Missing, |value| match unit {
        Unit::Nanos => Cell::number(value.round() as i64, unit.text(value)),
        Unit::Factor => Cell::number(value, unit.text(value)),
        Unit::Share if value < 0.0 => Cell::number(value, format!("−{}", percent(-value))),
        Unit::Share => Cell::number(value, percent(value)),
    })
}

fn point_cells(point: Point) -> [Cell; 3] {
    [cell(Unit::Nanos, Some(point.nanos)), cell(Unit::Factor, point.speedup), cell(Unit::Share, point.efficiency)]
}

fn print_for_people(scaling: &Scaling, experiment: &Experiment, output: &OutputArgs) -> io::Result<()> {
    let steps: Vec<(&Step, &Point)> = scaling.steps.iter().zip(&scaling.overall.0).collect();
    let cells = |&(step, &point): &(&Step, &Point)| {
        let extremes =
            [step.fastest, step.slowest].map(|own| cell(Unit::Nanos, (step.trials.len() > 1).then_some(own)));
        let factors = [step.efficiency.and_then(|own| own.load_balance), step.efficiency.map(|own| own.communication)];
        let counts = [Cell::count(Some(step.count)), Cell::count(Some(step.trials.len()))];
        [&counts[..], &point_cells(point), &extremes, &factors.map(|own| cell(Unit::Share, own))].concat()
    };
    let (counted, [first, last]) = (scaling.resource.plural(), scaling.ends());
    let columns =
        &[counted, "trials", "time", "speed-up", "efficiency", "fastest", "slowest", "load balance", "communication"];
    let caption = Some(format!("{experiment}: {}", scaling.title().to_lowercase()));
    output.print(&(), &Table { caption, columns, rows: &steps, cells: &cells })?;
    if scaling.functions.is_empty() {
        return Ok(());
    }
    let cells = |FunctionCurve { name, curve, .. }: &FunctionCurve| {
        let losses = [
            cell(Unit::Nanos, Some(curve.last().lost_nanos())),
            cell(Unit::Share, Some(scaling.lost_share(curve))),
            cell(Unit::Nanos, Some(curve.first().nanos)),
        ];
        [&losses[..], &point_cells(curve.last()), &[Cell::text(short_name(name))]].concat()
    };
    let caption = Some(format!("\nWhat the functions lose against ideal scaling on {last} ({})", scaling.basis()));
    let columns = &["lost", "of the run", &first, &last, "speed-up", "efficiency", "function"];
    output.print(&(), &Table { caption, columns, rows: &scaling.functions, cells: &cells })
}

/// CSV has a row for each function and size, after those of the whole run, which have no function.
fn print_for_machines(scaling: &Scaling, experiment: &Experiment, output: &OutputArgs) -> io::Result<()> {
    let functions = scaling.functions.iter().map(|function| (Some(function), &function.curve));
    let curves = std::iter::once((None, &scaling.overall)).chain(functions);
    let rows: Vec<_> = curves
        .flat_map(|(function, curve)| scaling.steps.iter().zip(&curve.0).map(move |own| (function, own)))
        .collect();
    let cells = |&(function, (step, &point)): &(Option<&FunctionCurve>, (&Step, &Point))| {
        let names = [function.map(|own| &own.name), function.and_then(|own| own.group.as_ref())];
        let counts = [Cell::count(Some(step.count)), Cell::count(Some(step.trials.len()))];
        let losses = [point.ideal_nanos, point.lost_nanos()].map(|nanos| cell(Unit::Nanos, Some(nanos)));
        [&names.map(|name| name.map_or(Cell::Missing, Cell::text))[..], &counts, &point_cells(point), &losses].concat()
    };
    let counted = scaling.resource.plural();
    let columns = &["function", "group", counted, "trials", "time_ns", "speedup", "efficiency", "ideal_ns", "lost_ns"];
    output.print(&to_json(scaling, experiment), &Table { caption: None, columns, rows: &rows, cells: &cells })
}

fn to_json(scaling: &Scaling, experiment: &Experiment) -> Json {
    let whole = |nanos: f64| nanos.round() as i64;
    let points = |curve: &Curve| -> Vec<Json> {
        let point = |(step, point): (&Step, &Point)| {
            json!({
                scaling.resource.plural(): step.count,
                "time_ns": whole(point.nanos),
                "ideal_ns": whole(point.ideal_nanos),
                "speedup": point.speedup,
                "efficiency": point.efficiency,
            })
        };
        scaling.steps.iter().zip(&curve.0).map(point).collect()
    };
    let mut overall = points(&scaling.overall);
    for (point, step) in overall.iter_mut().zip(&scaling.steps) {
        point["trials"] = json!(step.trials);
        point["fastest_ns"] = json!(whole(step.fastest));
        point["slowest_ns"] = json!(whole(step.slowest));
        point["pop"] = json!(step.efficiency);
    }
    let function = |FunctionCurve { name, group, curve }: &FunctionCurve| {
        let (lost, share) = (whole(curve.last().lost_nanos()), scaling.lost_share(curve));
        json!({"function": name, "group": group, "lost_ns": lost, "lost_share": share, "points": points(curve)})
    };
    json!({
        "application": experiment.application,
        "experiment": experiment.name,
        "kind": scaling.kind,
        "by": scaling.resource,
        "inclusive": scaling.with_callees,
        "points": overall,
        "functions": Vec::from_iter(scaling.functions.iter().map(function)),
        "notes": scaling.notes,
    })
}
