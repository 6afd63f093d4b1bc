//! Whether an answer from another machine is of the kind and the size that was asked for. The window indexes, allocates
//! and loops by what is in there.

use crate::engine::{Answer, Overview, Request, Share, Table, TableRequest};
use crate::query::chart::{Chart, Target};
use crate::query::findings::{Ranking, Report};
use crate::query::messages::{Matrix, MatrixWindow, Traffic};
use crate::query::tree::Value;
use crate::query::{HeatMap, Sightings};
use crate::render::Image;
use crate::render::raster::{Frame, MAX_SIDE};
use crate::trace::{ContextId, LaneId, LaneTime, TimeRange};

/// Of the things in a list that is drawn whole.
const MOST_DRAWN: usize = 1 << 16;
/// Beyond 584 years on each of 2^32 lanes, and yet so small that many such can be added up.
const LONGEST: LaneTime = LaneTime(1 << 96);

/// `lanes` is how many the trace has, if that is known.
pub fn fits(request: &Request, answer: &Answer, lanes: Option<usize>) -> bool {
    let is_lane = |lane: LaneId| lanes.is_none_or(|count| lane.index() < count);
    match (request, answer) {
        (
            _,
            Answer::Progress(..) | Answer::Outdated(_) | Answer::Spoiled(_) | Answer::Failed(_) | Answer::Cancelled,
        ) => true,
        (Request::Open(_), Answer::Loading(own) | Answer::Opened(own)) => overview_fits(own),
        (Request::Lanes(_), Answer::Lanes(selection)) => selection.iter().all(|own| {
            own.table.is_sound()
                && own.lanes.len() <= own.table.count()
                && own.lanes.iter().all(|lane| lane.index() < own.table.count())
        }),
        (Request::Picture(request), Answer::Preview(image)) => image_fits(image, request.frame),
        (Request::Picture(request), Answer::Picture(picture)) => {
            image_fits(&picture.image, request.frame)
                && picture.depths <= ContextId::LIMIT as usize
                && picture.bars.len() <= picture.image.pixels.len()
                && picture.bars.iter().all(|bar| bar.x.start <= bar.x.end && bar.x.end <= request.frame.width)
        }
        (Request::Legend(request), Answer::Legend(legend)) => {
            page_fits(legend.first, legend.rows.len(), legend.count, request.rows.len()) && shares_fit(&legend.rows)
        }
        (Request::Probe { .. }, Answer::Probe(probe)) => {
            probe.shares.len() <= probe.count.min(MOST_DRAWN)
                && shares_fit(&probe.shares)
                && probe.run.is_none_or(|run| is_range(run.time))
        }
        (Request::Stacks { region, .. }, Answer::Stacks(stacks)) => {
            stacks.len() <= region.rows.len()
                && stacks.iter().all(|own| is_lane(own.lane) && own.shown.is_none_or(|depth| depth < own.frames.len()))
        }
        (Request::Table(request), Answer::Table(table)) => table_fits(table, request),
        (Request::Distribution(_) | Request::Durations { .. }, Answer::Chart(chart)) => chart_fits(chart, is_lane),
        (Request::Seek { .. }, Answer::Found(found)) => {
            found.iter().all(|own| is_lane(own.call.lane) && is_range(own.call.time))
        }
        (Request::Overlay { columns, .. }, Answer::Overlay(own)) => {
            sightings_fit(&own.messages, *columns) && sightings_fit(&own.instants, *columns)
        }
        (Request::Findings(_), Answer::Findings(report, _)) => report_fits(report, is_lane),
        (Request::CriticalPath { .. }, Answer::CriticalPath(path)) => {
            path.iter().all(|own| own.legs.len() <= MOST_DRAWN && own.legs.iter().all(|leg| is_range(leg.0)))
        }
        (Request::Matrix { window, .. }, Answer::Matrix(matrix)) => {
            matrix_fits(matrix, window) && chart_fits(&matrix.sizes, is_lane)
        }
        (Request::Series { counters, columns, .. }, Answer::Series(all)) => {
            all.len() == counters.len() && all.iter().all(|own| own.columns.len() == *columns)
        }
        (Request::HeatMap { size, .. }, Answer::HeatMap(HeatMap { rows, means, .. })) => {
            rows.len() <= size[1] && means.len() == rows.len() * size[0]
        }
        (Request::CountMatches(rules), Answer::Matches(matches)) => matches.len() == rules.len(),
        (Request::Differing { most, .. }, Answer::Differing(entries)) => {
            entries.iter().all(|own| own.values.len() == own.count.min(*most))
        }
        (Request::Figure(_), Answer::Figure(_))
        | (Request::Export(_), Answer::Exported(_))
        | (Request::Arguments { .. }, Answer::Arguments(_))
        | (Request::Source(_), Answer::Source(_))
        | (Request::Counters(_), Answer::Counters(_))
        | (Request::Pack(_), Answer::Packed(_))
        | (Request::Browse(_), Answer::Listing(_)) => true,
        _ => false,
    }
}

fn is_range(time: TimeRange) -> bool {
    time.start <= time.end
}

fn overview_fits(overview: &Overview) -> bool {
    let counts = overview.events.iter().flat_map(|own| [own.messages, own.instants, own.counter_samples]);
    is_range(overview.span)
        && overview.max_depth <= ContextId::LIMIT
        && counts.chain([overview.segments]).all(|count| count < 1 << 60)
}

fn image_fits(Image { width, height, pixels }: &Image, frame: Frame) -> bool {
    (1..=frame.width).contains(width) && (1..=frame.height).contains(height) && pixels.len() == width * height
}

fn page_fits(first: usize, length: usize, count: usize, wanted: usize) -> bool {
    count <= ContextId::LIMIT as usize && length <= wanted.min(count) && first <= count - length
}

fn shares_fit(shares: &[Share]) -> bool {
    shares.iter().all(|share| share.time <= LONGEST)
}

fn table_fits(table: &Table, request: &TableRequest) -> bool {
    page_fits(table.first, table.rows.len(), table.count, request.rows.len())
        && table.hot_end.is_none_or(|(_, position)| position < table.count)
        && table
            .rows
            .iter()
            .all(|own| own.row.values.len() == request.columns.len() && (own.row.depth as usize) < table.count)
        && !table
            .rows
            .iter()
            .flat_map(|own| &own.row.values)
            .any(|value| matches!(value, Value::Time(time) if *time > LONGEST))
}

fn chart_fits(chart: &Chart, is_lane: impl Fn(LaneId) -> bool) -> bool {
    chart.bars.len() <= MOST_DRAWN
        && chart.bars.iter().all(|bar| {
            bar.x.iter().all(|x| x.is_finite())
                && !matches!(bar.target, Some(Target::Call(call)) if !is_lane(call.lane))
        })
}

fn sightings_fit<T>(sightings: &Sightings<T>, columns: usize) -> bool {
    sightings.density.len() <= columns && sightings.each.as_ref().is_none_or(|each| each.len() <= MOST_DRAWN)
}

fn matrix_fits(Matrix { blocks, cells, total, .. }: &Matrix, window: &MatrixWindow) -> bool {
    let is_possible = |traffic: &Traffic| traffic.time <= LONGEST && traffic.bytes <= LONGEST.0;
    blocks.iter().all(|own| {
        own.len() <= window.most_cells.max(1) && own.iter().all(|block| block.positions.start < block.positions.end)
    }) && (window.most_cells > MAX_SIDE || cells.len() <= blocks[0].len() * blocks[1].len())
        && cells
            .iter()
            .all(|([row, column], traffic)| *row < blocks[0].len() && *column < blocks[1].len() && traffic.count > 0)
        && cells.iter().map(|(_, traffic)| traffic).chain([total]).all(is_possible)
}

fn report_fits(report: &Report, is_lane: impl Fn(LaneId) -> bool) -> bool {
    let at_fault = report.findings.iter().flat_map(|own| own.lanes.iter().chain(&own.focus)).copied();
    let causes = report.waiting.iter().flat_map(|own| &own.causes.rows).map(|(cause, _)| cause.lane);
    let on_path = report.critical_path.iter().flat_map(|own| &own.by_rank.rows).map(|(lane, _)| *lane);
    let typical = report.similarity.clusters.iter().map(|own| own.representative);
    at_fault.chain(causes).chain(on_path).chain(typical).all(is_lane)
        && times_in(report).into_iter().all(|time| time <= LONGEST)
        && report.findings.iter().all(|own| is_range(own.time) && own.example.is_none_or(is_range))
        && [report.findings.len(), report.over_time.len(), report.similarity.clusters.len()]
            .iter()
            .all(|&count| count <= MOST_DRAWN)
}

fn times_in(report: &Report) -> Vec<LaneTime> {
    fn ranked<T>(ranking: &Ranking<T>) -> impl Iterator<Item = LaneTime> {
        ranking.rows.iter().map(|(_, time)| *time).chain([ranking.rest])
    }
    let mut times = vec![report.thread_time];
    times.extend(report.findings.iter().flat_map(|own| [own.cost, own.waiting]));
    if let Some(own) = &report.waiting {
        times.extend(own.kinds.iter().flat_map(|total| [total.measured, total.estimated]));
        times.extend(ranked(&own.causes).chain([own.in_mpi, own.transfer]));
    }
    if let Some(own) = &report.critical_path {
        times.extend(ranked(&own.by_function).chain(ranked(&own.by_rank)).chain([own.time]));
    }
    if let Some(own) = &report.gpu_idle {
        times.extend(ranked(&own.by_function).chain([own.whole, own.idle, own.unexplained]));
    }
    times
}
