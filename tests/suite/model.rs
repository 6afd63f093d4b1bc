//! Random traces that are built in memory, kept beside the plain lists that they were built from.

use std::collections::BTreeMap;
use std::sync::Arc;

use traceloom::query::tree::*;
use traceloom::query::{Items, Level, Measured, estimate_times};
use traceloom::render::{Inks, Style};
use traceloom::trace::*;

pub const START: u64 = crate::program::ORIGIN;

/// From this time until the next entry's, the lane is in this stack.
pub type Plain = Vec<(u64, Vec<&'static str>)>;

pub fn builder(recording: Recording) -> TraceBuilder {
    TraceBuilder::new("test", recording, Scratch(std::env::temp_dir()), Lifetime::Process, Progress::default())
}

pub fn place(rank: usize) -> Place {
    Place { rank: Some(rank as u32), unit: Unit::Thread(0), node: None }
}

/// Each lane has a site of its own, and this many segments.
pub fn table_of(lanes: impl IntoIterator<Item = (Place, u64)>) -> LaneTable {
    let lane = |(site, (place, segments))| Lane {
        place,
        site: SiteId(site),
        layer: LayerId(0),
        activity: Activity::Active,
        segments,
        cut: None,
    };
    let lanes: Arc<[Lane]> = (0..).zip(lanes).map(lane).collect();
    LaneTable::new(
        lanes.clone(),
        lanes.iter().map(|lane| lane.place.into()).collect(),
        ["calls".into()].into(),
        LayerId(0),
    )
}

/// A name's suffix in square brackets is its library.
pub fn sampled(lanes: &[Plain], place: impl Fn(usize) -> Place) -> Trace {
    let builder = builder(Recording::Samples);
    for (index, samples) in lanes.iter().enumerate() {
        let context_of = |stack: &[&str]| {
            let tables = &mut *builder.tables();
            stack.iter().fold(ContextId::NOTHING, |parent, name| {
                if let Some((_, line)) = name.rsplit_once(':').filter(|_| is_spot(name)) {
                    let kind = if name.starts_with("loop") { SpotKind::Loop } else { SpotKind::Line };
                    let source = SourceLocation { file: "x.c".into(), line: line.parse().unwrap() };
                    return tables.intern_spot(parent, Spot { kind, source });
                }
                let module = name.strip_suffix(']').and_then(|name| name.rsplit_once(" [")).map(|(_, library)| library);
                let function = tables.functions().intern(name, Origin { module, ..Origin::default() });
                tables.intern_context(Context::frame(parent, function))
            })
        };
        let samples = samples.iter().map(|(time, stack)| (*time, context_of(stack)));
        builder.add_samples(builder.add_lane(place(index)), "test", Clock::new(1, None), samples).unwrap();
    }
    builder.total_up();
    builder.finish()
}

/// Each stack must be the one before it with one frame more or less.
pub fn called(lanes: &[Plain]) -> Trace {
    let (builder, mut cache) = (builder(Recording::Calls), CallCache::default());
    for (index, steps) in lanes.iter().enumerate() {
        let (mut lane, mut open) = (builder.build_lane(builder.add_lane(place(index)), 0), Vec::new());
        for (time, stack) in steps {
            if stack.len() > open.len() {
                open.push(builder.tables().functions().intern(stack[open.len()], Origin::default()));
                lane.enter(Time(*time), open[open.len() - 1], &mut cache);
            } else {
                lane.leave(Time(*time), open.pop().unwrap());
            }
        }
        lane.finish("test").unwrap();
    }
    builder.total_up();
    builder.finish()
}

pub fn all_lanes(trace: &Trace) -> Vec<LaneId> {
    trace.lanes.iter().map(|(id, _)| id).collect()
}

pub fn inks(trace: &Trace, style: &Style) -> Inks {
    Inks::new(
        trace,
        style,
        Arc::new(Items::new(trace, style.level)),
        &Items::new(trace, Level::Auto),
        &estimate_times(trace),
    )
}

/// Each entry with its end.
pub fn intervals(lane: &Plain) -> impl Iterator<Item = (u64, u64, &[&'static str])> {
    (0..lane.len()).map(|index| (lane[index].0, lane.get(index + 1).unwrap_or(&lane[index]).0, &lane[index].1[..]))
}

/// Many are 0, and a few far longer than the rest.
pub fn random_duration(random: &mut fastrand::Rng, typical: u64) -> u64 {
    match random.u8(..40) {
        0..5 => 0,
        5 => random.u64(..=typical * 30),
        _ => random.u64(..=typical),
    }
}

pub fn random_calls(random: &mut fastrand::Rng) -> Plain {
    let (mut steps, mut stack, mut time, length) =
        (Plain::new(), Vec::new(), START + random.u64(..50), random.usize(..80));
    while steps.len() < length || !stack.is_empty() {
        if steps.len() < length && (stack.is_empty() || random.bool()) {
            stack.push(["a", "b", "c"][random.usize(..3)]);
        } else {
            stack.pop();
        }
        time += random_duration(random, 6);
        steps.push((time, stack.clone()));
    }
    steps
}

/// In a stack for [`sampled`], such as `x.c:3` or `loop at x.c:3`.
pub fn is_spot(name: &str) -> bool {
    name.contains("x.c:")
}

/// Outermost first.
pub fn stack_of(trace: &Trace, context: ContextId) -> Vec<&str> {
    let frames = trace.contexts.outwards(context).filter(|(_, context)| context.is_frame());
    Vec::from_iter(frames.map(|(_, frame)| &*trace.functions[frame.function].name)).into_iter().rev().collect()
}

/// All rows of a table of time.
pub fn rows_of(trace: &Trace, scope: Scope, shape: &Shape, aspects: &[Aspect]) -> Vec<Row> {
    let columns: Vec<Column> = aspects.iter().map(|&aspect| Column { measure: Measure::Time, aspect }).collect();
    let (progress, needs) = (Progress::default(), Needs::of(trace, &columns).unwrap());
    let totals = trace.totals(scope, &progress).unwrap();
    let sheet = Sheet::new(trace, scope, &totals, &Measured::new(trace, &[]), &columns, needs, &progress).unwrap();
    let outline = Outline::new(trace, Arc::new(sheet), shape, usize::MAX, &progress).unwrap();
    outline.rows(trace, &columns, 0..outline.count())
}

/// Exclusive and inclusive time, and calls or samples.
pub type FlatCosts = BTreeMap<String, [u128; 3]>;

pub fn profile(trace: &Trace, scope: Scope) -> FlatCosts {
    let count = if trace.recording == Recording::Calls { Aspect::Calls } else { Aspect::Samples };
    let exact = |value| if let Value::Time(time) = value { time.0 } else { value.size() as u128 };
    let rows = rows_of(trace, scope, &Shape::default(), &[Aspect::Exclusive, Aspect::Inclusive, count]);
    rows.iter().map(|row| (row.name.to_string(), [0, 1, 2].map(|column| exact(row.values[column])))).collect()
}
