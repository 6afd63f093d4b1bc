//! `traceloom findings`

use std::io::{self, Write};

use serde_json::{Value, json};

use super::opened::{InputArgs, Opened};
use super::output::{Cell, OutputArgs, Table};
use super::terminal::printable;
use super::{Done, Failure, ScopeArgs};
use crate::engine::{Answer, Request};
use crate::query::findings::{Efficiency, Factors, Finding, Named, Ranking, Report};
use crate::query::tree::Value as Number;
use crate::render::{count_of, percent};
use crate::trace::{LaneId, LaneTable, LaneTime, Time, TimeRange};

/// Of each ranking, for people.
const ROWS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    scope: ScopeArgs,
}

/// A report with what it takes to name its lanes and times.
pub struct FindingsOutput<'a> {
    pub report: &'a Report,
    pub table: &'a LaneTable,
    pub start: Time,
}

pub(super) fn run(args: &Args) -> Result<Done, Failure> {
    let mut opened = Opened::new(&args.input, &args.scope.view())?;
    let (report, scope) = match opened.ask(Request::Findings(opened.region.clone())) {
        Answer::Findings(report, scope) => (report, scope),
        other => return Err(other.into()),
    };
    let output = FindingsOutput { report: &report, table: &opened.selection.table, start: opened.overview.span.start };
    if args.output.is_for_people() {
        let mut out = io::stdout().lock();
        for line in std::iter::once(scope).chain(output.lines()) {
            writeln!(out, "{}", printable(line.trim_end()))?;
        }
    } else {
        output.with_table(|table| args.output.print(&output.json(), table))?;
    }
    Ok(opened.done())
}

/// A `Value` has no whole numbers beyond 64 bits, and `json!` would panic at one.
fn nanos(time: LaneTime) -> Value {
    u64::try_from(time.0).map_or(Value::from(time.0 as f64), Value::from)
}

fn identifier(name: &str) -> String {
    name.to_lowercase().replace(' ', "_")
}

impl FindingsOutput<'_> {
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        self.with_table(|table| table.write_csv(out))
    }

    fn with_table<T>(&self, write: impl FnOnce(&Table<Finding>) -> T) -> T {
        let cells = |finding: &Finding| {
            let ranks: Vec<String> = self.ranks(&finding.lanes).iter().map(u32::to_string).collect();
            vec![
                Cell::text(identifier(finding.kind.name())),
                Number::Time(finding.cost).into(),
                Number::Share(finding.share).into(),
                Number::Time(finding.waiting).into(),
                Cell::text(finding.is_estimate),
                Cell::text(ranks.join(" ")),
                finding.function.full_name.as_ref().map_or(Cell::Missing, Cell::text),
                Cell::count(Some((finding.time.start - self.start).0)),
                Cell::count(Some((finding.time.end - self.start).0)),
                Cell::text(&finding.summary),
            ]
        };
        let columns = &[
            "kind", "cost_ns", "share", "waiting_ns", "estimate", "ranks", "function", "begin_ns", "end_ns", "summary",
        ];
        write(&Table { caption: None, columns, rows: &self.report.findings, cells: &cells })
    }

    fn rank(&self, lane: LaneId) -> Option<u32> {
        self.table.rank_of(self.table[lane].place)
    }

    fn ranks(&self, lanes: &[LaneId]) -> Vec<u32> {
        let mut ranks: Vec<u32> = lanes.iter().filter_map(|&lane| self.rank(lane)).collect();
        ranks.sort_unstable();
        ranks.dedup();
        ranks
    }

    fn json(&self) -> Value {
        let (report, table) = (self.report, self.table);
        let joined = |mut own: Value, more: Value| {
            own.as_object_mut().into_iter().zip(more.as_object()).for_each(|(own, more)| own.extend(more.clone()));
            own
        };
        let time = |time: TimeRange| json!({"begin_ns": time.start - self.start, "end_ns": time.end - self.start});
        let efficiency = |own: &Efficiency| joined(json!(own.overall), json!({"mpi": own.mpi, "openmp": own.openmp}));
        let unknown =
            json!({"parallel": null, "load_balance": null, "communication": null, "mpi": null, "openmp": null});
        let function = |named: &Named| json!({"function": named.full_name});
        fn rows<T>(ranking: &Ranking<T>, describe: impl Fn(&T) -> Value) -> Vec<Value> {
            let row = |(key, time): &(T, LaneTime)| {
                let mut row = describe(key);
                row["time_ns"] = nanos(*time);
                row
            };
            ranking.rows.iter().map(row).collect()
        }
        let finding = |own: &Finding| {
            let about = json!({
                "kind": identifier(own.kind.name()), "summary": own.summary, "cost_ns": nanos(own.cost),
                "share": own.share, "waiting_ns": nanos(own.waiting), "estimate": own.is_estimate,
                "ranks": self.ranks(&own.lanes), "lanes": own.lanes, "function": own.function.full_name,
            });
            joined(about, time(own.time))
        };
        json!({
            "efficiency": joined(report.efficiency.as_ref().map_or(unknown, efficiency), json!({"estimate": report.is_sampled})),
            "findings": Vec::from_iter(report.findings.iter().map(finding)),
            "waiting": report.waiting.as_ref().map(|waiting| json!({
                "mpi_ns": nanos(waiting.in_mpi),
                "transfer_ns": nanos(waiting.transfer),
                "kinds": Vec::from_iter(waiting.kinds.iter().map(|total| {
                    let [measured, estimated] = [total.measured, total.estimated].map(nanos);
                    json!({"kind": total.kind, "measured_ns": measured, "estimated_ns": estimated})
                })),
                "causes": rows(&waiting.causes, |cause| {
                    let (rank, lane, function) = (self.rank(cause.lane), cause.lane, &cause.function.full_name);
                    json!({"kind": cause.kind, "rank": rank, "lane": lane, "function": function})
                }),
            })),
            "critical_path": report.critical_path.as_ref().map(|path| json!({
                "time_ns": nanos(path.time),
                "functions": rows(&path.by_function, function),
                "ranks": rows(&path.by_rank, |&lane| json!({"rank": self.rank(lane), "lane": lane})),
            })),
            "gpu_idle": report.gpu_idle.as_ref().map(|gpu| json!({
                "idle_ns": nanos(gpu.idle), "share": gpu.idle.share_of(gpu.whole),
                "cpu_idle_too_ns": nanos(gpu.unexplained), "functions": rows(&gpu.by_function, function),
            })),
            "clusters": Vec::from_iter(report.similarity.clusters.iter().map(|cluster| json!({
                "lanes": cluster.size, "members": cluster.members, "outlier": cluster.is_outlier, "spread": cluster.spread,
                "representative": {"lane": cluster.representative, "label": table.label(cluster.representative)},
            }))),
            "representatives": report.similarity.expression,
            "notes": report.notes,
            "over_time": Vec::from_iter(report.over_time.iter().map(|own| joined(time(own.time), efficiency(own)))),
        })
    }

    fn lines(&self) -> Vec<String> {
        let (report, table, mut lines) = (self.report, self.table, Vec::new());
        let mut section = |title: &str, rows: Result<Vec<String>, &str>| {
            let rows = rows.unwrap_or_else(|why| vec![why.to_owned()]);
            lines
                .extend([String::new(), title.to_owned()].into_iter().chain(rows.iter().map(|row| format!("  {row}"))));
        };
        let row = |time: LaneTime, whole: LaneTime, text: &str| {
            format!("{time:>9} {:>6}  {text}", percent(time.share_of(whole)))
        };
        fn top<T>(ranking: &Ranking<T>) -> impl Iterator<Item = &(T, LaneTime)> {
            ranking.rows.iter().take(ROWS)
        }

        let findings = report
            .findings
            .iter()
            .map(|own| format!("{:>9} {:>6}  {}", own.cost.in_words(), percent(own.share), own.summary));
        section(
            "Findings, by the time that they cost",
            Some(findings.collect()).filter(|all: &Vec<_>| !all.is_empty()).ok_or(&report.why_no_findings()),
        );
        let factors = |name: &str, own: Option<Factors>| {
            let Factors { parallel, load_balance, communication } = own?;
            let balance = load_balance.map_or("not available".to_owned(), percent);
            Some(format!(
                "{name:<8} parallel {} = load balance {balance} x communication {}",
                percent(parallel),
                percent(communication)
            ))
        };
        let efficiency =
            report.efficiency.map(|own| [("overall", Some(own.overall)), ("MPI", own.mpi), ("OpenMP", own.openmp)]);
        section(
            "Efficiency",
            efficiency
                .map(|all| all.into_iter().filter_map(|(name, own)| factors(name, own)).collect())
                .ok_or(Report::NO_EFFICIENCY),
        );
        let waiting = report.waiting.as_ref().map(|waiting| {
            let kinds = waiting.totals().map(|total| format!("{:>9}  {}", total.time(), total.label()));
            let transfer = (waiting.in_mpi.0 > 0)
                .then(|| format!("{:>9}  the rest of MPI: transfer and overhead", waiting.transfer));
            let causes = top(&waiting.causes).map(|(cause, time)| {
                format!(
                    "{time:>9}  caused by {} in {} ({})",
                    cause.culprit(table),
                    cause.function.text,
                    cause.kind.name()
                )
            });
            kinds.chain(transfer).chain(causes).collect()
        });
        section("Waiting", waiting.ok_or(Report::NO_WAITING));
        let path = report.critical_path.as_ref().map(|path| {
            let functions =
                top(&path.by_function).map(|(named, time)| row(*time, path.time, &format!("in {}", named.text)));
            let ranks =
                top(&path.by_rank).map(|&(lane, time)| row(time, path.time, &format!("on {}", table.rank_label(lane))));
            functions.chain(ranks).collect()
        });
        section("Critical path", path.ok_or(Report::NO_PATH));
        if let Some(gpu) = &report.gpu_idle {
            let functions = top(&gpu.by_function)
                .map(|(named, time)| row(*time, gpu.whole, &format!("while the CPU is in {}", named.text)));
            let unexplained = (gpu.unexplained.0 > 0)
                .then(|| row(gpu.unexplained, gpu.whole, "while no CPU thread in scope is recorded as active"));
            section(
                "GPU idle",
                Ok(std::iter::once(row(gpu.idle, gpu.whole, "in all")).chain(functions).chain(unexplained).collect()),
            );
        }
        let similarity = &report.similarity;
        let clusters = similarity.clusters.iter().map(|cluster| {
            format!("{:>13}  {}: {}", count_of(cluster.size, "lane"), cluster.members, cluster.profile())
        });
        let filter = format!("One of each, and the outliers: --lanes '{}'", similarity.expression);
        if similarity.shown > 1 {
            section("Similar lanes", Ok(clusters.chain([filter]).collect()));
        }
        if !report.notes.is_empty() {
            section("Notes", Ok(report.notes.clone()));
        }
        lines
    }
}
