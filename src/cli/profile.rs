//! `traceloom profile`

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::opened::{InputArgs, Opened};
use super::output::{Cell, Exact, OutputArgs, Table};
use super::terminal::tell;
use super::{Done, Failure, ScopeArgs};
use crate::engine::{Answer, Request, TableRequest, TableRow, describe_metric_scope};
use crate::query::tree::{Aspect, Column, Measure, Row, RowId, Shape, Sort, TreeView, Unfolding};
use crate::query::{Derived, Formula, MetricScope};
use crate::trace::{Quantity, SourceLocation};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// What the rows are
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    view: View,
    /// A measured metric in place of time, for the whole run; `info` lists them
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// A derived metric in place of time, such as 'time / calls' or 'cycles / {CPUTIME (sec)}'
    #[arg(long, value_name = "EXPR", conflicts_with = "metric", allow_hyphen_values = true)]
    formula: Option<String>,
    /// In a tree: only so many levels
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,
    /// In a tree: unfold only the path on which most is spent
    #[arg(long)]
    hot_path: bool,
    /// In a tree: rows for loops and lines, where the trace has them
    #[arg(long)]
    lines: bool,
    /// In the flat view: minimum, mean, maximum and deviation of exclusive time over the lanes
    #[arg(long)]
    spread: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum View {
    /// One row per function
    #[default]
    Flat,
    /// The call tree, from the top down
    Tree,
    /// Under each function, who calls it
    Callers,
    /// Modules, their files, and their functions
    Modules,
}

impl Args {
    fn measure(&self, opened: &Opened) -> Result<Measure, Failure> {
        let names = opened.overview.metric_names();
        match (&self.metric, &self.formula) {
            (Some(wanted), _) => opened.metric(wanted).map_err(|lack| Failure::Usage(format!("this trace {lack}"))),
            (_, Some(formula)) => match Formula::check(formula, &names, opened.overview.has_calls) {
                Ok(()) => Ok(Measure::Derived(Derived { name: formula.clone(), formula: formula.clone() })),
                Err(fault) => Err(Failure::Usage(format!("in --formula:\n{}", fault.pointing_into(formula)))),
            },
            _ => Ok(opened.overview.usual_measure()),
        }
    }

    fn columns(&self, measure: &Measure, is_profile: bool) -> Vec<Column> {
        use Aspect::*;
        let (is_time, is_flat) = (*measure == Measure::Time, self.view == View::Flat);
        let amounts = if is_flat || is_profile && self.view == View::Modules {
            [Exclusive, ExclusiveShare, Inclusive, Calls]
        } else {
            [Inclusive, InclusiveShare, Exclusive, Calls]
        };
        let spread = Aspect::SPREAD.into_iter().filter(|_| is_flat && (self.spread || !is_time));
        amounts
            .into_iter()
            .chain(is_time.then_some(Samples))
            .chain(spread)
            .map(|aspect| Column { measure: measure.clone(), aspect })
            .collect()
    }

    fn shape(&self, sorted_by: &Column) -> Shape {
        let levels = self.depth.unwrap_or(if self.hot_path { 1 } else { u32::MAX });
        Shape {
            view: match self.view {
                View::Flat => TreeView::Functions,
                View::Tree => TreeView::TopDown,
                View::Callers => TreeView::Callers,
                View::Modules => TreeView::Flat,
            },
            is_lexical: self.lines,
            sort: Sort { column: Some(sorted_by.clone()), reversed: false },
            unfolding: Unfolding {
                depth: if self.view == View::Flat { 0 } else { levels - 1 },
                hot_path: self.hot_path.then_some(RowId::ROOT),
                ..Unfolding::default()
            },
            ..Shape::default()
        }
    }
}

/// What tells apart the rows of a tree that have one name.
pub const PLACE_COLUMNS: [&str; 3] = ["kind", "source", "call_site"];

pub fn place_cells(row: &Row) -> [Cell; 3] {
    let place = |place: &Option<SourceLocation>| {
        place.as_ref().map_or(Cell::Missing, |place| Cell::text(format!("{}:{}", place.file, place.line)))
    };
    [Cell::text(format!("{:?}", row.kind).to_lowercase()), place(&row.source), place(&row.call_site)]
}

struct Json<'a> {
    row: &'a TableRow,
    names: &'a [String],
    /// The keys for time, in a layer that has weights.
    absent: &'a [String],
    is_tree: bool,
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (TableRow { row, group, .. }, mut map) = (self.row, serializer.serialize_map(None)?);
        map.serialize_entry("function", &row.name)?;
        map.serialize_entry("group", group)?;
        if self.is_tree {
            map.serialize_entry("depth", &row.depth)?;
            map.serialize_entry("kind", &row.kind)?;
            map.serialize_entry("source", &row.source)?;
            map.serialize_entry("call_site", &row.call_site)?;
        }
        for (name, value) in self.names.iter().zip(&row.values) {
            map.serialize_entry(name, &Exact(*value))?;
        }
        self.absent.iter().try_for_each(|name| map.serialize_entry(name, &()))?;
        map.end()
    }
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let is_tree = args.view != View::Flat;
    if is_tree && args.spread {
        return Err(Failure::Usage("--spread is for --view flat".to_owned()));
    }
    if !is_tree && (args.depth.is_some() || args.hot_path || args.lines) {
        return Err(Failure::Usage("--depth, --hot-path and --lines are for a tree; add --view tree".to_owned()));
    }
    let open = if args.metric.is_some() || args.formula.is_some() { Opened::quietly } else { Opened::new };
    let mut opened = open(&args.input, &args.scope.view())?;
    let measure = args.measure(&opened)?;
    let columns = args.columns(&measure, opened.overview.profile.is_some());
    let request = TableRequest {
        region: opened.region.clone(),
        style: None,
        shape: args.shape(&columns[0]),
        columns: columns.clone(),
        rows: 0..usize::MAX,
    };
    let table = match opened.ask(Request::Table(request)) {
        Answer::Table(table) => table,
        other => return Err(other.into()),
    };
    let names: Vec<String> = columns.iter().map(|column| column.key(table.quantity)).collect();
    let absent: Vec<String> =
        columns.iter().map(|column| column.key(Quantity::Time)).filter(|key| !names.contains(key)).collect();
    if table.metric_scope.is_some() && opened.region.time != opened.overview.span {
        tell("note", "--time has no effect: measured metrics cover the whole run");
    }
    if matches!(args.view, View::Tree | View::Callers) {
        opened.overview.about_paths().into_iter().for_each(|note| tell("note", note));
    }
    if table.metric_scope == Some(MetricScope::OnlySums) {
        tell("note", "--lanes has no effect: this database has its metrics only as sums over all threads");
    }
    let scope = table.metric_scope.map_or_else(|| opened.describe_scope(), describe_metric_scope);
    let caption = Some(if measure == Measure::Time { scope } else { format!("{}: {scope}", measure.name()) });
    let is_indented = is_tree && args.output.is_for_people();
    let has_places = is_tree && !is_indented;
    let cells = |TableRow { row, group, .. }: &TableRow| {
        let site =
            row.call_site.as_ref().filter(|_| is_indented).map(|site| format!(" (at {site})")).unwrap_or_default();
        let names = [
            group.as_ref().map_or(Cell::Missing, Cell::text),
            Cell::indented(if is_indented { row.depth } else { 0 }, format_args!("{}{site}", row.name)),
        ];
        let places = has_places.then(|| place_cells(row));
        row.values
            .iter()
            .copied()
            .map(Cell::from)
            .chain(is_tree.then(|| Cell::count(Some(row.depth))))
            .chain(names)
            .chain(places.into_iter().flatten())
            .collect()
    };
    let columns: Vec<&str> = names
        .iter()
        .map(String::as_str)
        .chain(is_tree.then_some("depth"))
        .chain(["group", "function"])
        .chain(PLACE_COLUMNS.into_iter().filter(|_| has_places))
        .collect();
    let json: Vec<Json> = table.rows.iter().map(|row| Json { row, names: &names, absent: &absent, is_tree }).collect();
    args.output.print(&json, &Table { caption, columns: &columns, rows: &table.rows, cells: &cells })?;
    Ok(opened.done())
}
