//! What the ids in events stand for in the model.

use rustc_hash::FxHashSet;

use super::cursor::UNDEFINED;
use super::global::{Global, MPI, Region};
use crate::formats::ids::IdMap;
use crate::trace::{
    Context, ContextId, ContextKind, CounterId, CounterKind, FunctionId, OPENMP_WORK, Origin, SourceLocation, Tables,
};

#[derive(Clone, Copy)]
pub struct CallingContext {
    pub entered: ContextId,
    pub sampled: ContextId,
    pub left: ContextId,
}

pub struct Meanings {
    pub functions: IdMap<FunctionId>,
    /// The counter and the scale of each value of a metric record.
    pub metrics: IdMap<Vec<Option<(CounterId, f64)>>>,
    pub calling_contexts: IdMap<CallingContext>,
    /// EZTrace's outermost region, in which the workers of an OpenMP program wait for work.
    pub worker_root: Option<FunctionId>,
}

/// Empty where only the name can tell.
fn group_of(region: &Region) -> &'static str {
    const FILE_IO: u8 = 27;
    const FILE_METADATA: u8 = 38;
    match (region.paradigm, region.role) {
        (_, FILE_IO | FILE_METADATA) => "I/O",
        (MPI, _) | (13, _) | (_, 23..=26 | 28) => "MPI",
        // Loops, parallel regions, sections, single and master blocks, the bodies of critical sections, and tasks.
        (3, 3..=11 | 13 | 19 | 20 | 34) => OPENMP_WORK,
        (3, _) => "OpenMP",
        (5 | 18 | 19 | 23, _) | (_, 40) => "GPU",
        (7, 2 | 32 | 33) => "Pthread",
        (6, _) => "Tracer",
        _ => "",
    }
}

impl Meanings {
    pub fn new(global: &Global, tables: &mut Tables) -> Meanings {
        let mut intern = |region: &Region| {
            let (name, file) = (global.string(region.name), global.string(region.file));
            let source =
                (!file.is_empty() && region.line > 0).then(|| SourceLocation { file: file.into(), line: region.line });
            let name = if name.is_empty() { &format!("<region {}>", region.id) } else { name };
            // Score-P names the region around the whole run after the program.
            let group = Some(group_of(region)).filter(|&group| group != "Tracer" || name.contains(' ')).unwrap_or("");
            (region.id.into(), tables.functions().intern(name, Origin { group: Some(group), module: None, source }))
        };
        let functions: IdMap<FunctionId> = global.regions.iter().map(&mut intern).collect();
        let named = |test: fn(&str) -> bool| global.regions.iter().find(|region| test(global.string(region.name)));
        let worker_root = named(|name| name.starts_with("OpenMP ")).and(named(|name| name == "Working"));
        Meanings {
            worker_root: worker_root.and_then(|root| functions.get(root.id.into()).copied()),
            metrics: metrics(global, tables),
            calling_contexts: calling_contexts(global, &functions, tables),
            functions,
        }
    }
}

fn metrics(global: &Global, tables: &mut Tables) -> IdMap<Vec<Option<(CounterId, f64)>>> {
    let mut counter = |member: &u32| {
        let member = global.metric_members.get(member)?;
        let kind = match (member.mode & 15, member.mode >> 4) {
            (0, 0) => CounterKind::Total,
            (_, 3) => CounterKind::Level,
            _ => CounterKind::Event,
        };
        let unit = Some(global.string(member.unit)).filter(|unit| *unit != "#").unwrap_or("");
        Some((tables.intern_counter(global.string(member.name), unit, kind), member.scale))
    };
    let classes =
        global.metric_classes.keys().map(|&class| (class, class)).chain(global.metric_instances.iter().copied());
    classes
        .filter_map(|(id, class)| {
            Some((id.into(), global.metric_classes.get(&class)?.iter().map(&mut counter).collect()))
        })
        .collect()
}

fn calling_contexts(global: &Global, functions: &IdMap<FunctionId>, tables: &mut Tables) -> IdMap<CallingContext> {
    let (mut known, mut seen) = (IdMap::<CallingContext>::default(), FxHashSet::default());
    let definition = |id: u32| {
        global.calling_contexts.get(&id).filter(|_| id != UNDEFINED).map(|&(region, parent)| (id, region, parent))
    };
    for &id in global.calling_contexts.keys() {
        // Up to the first that has been seen, which also ends a cycle.
        let path = std::iter::successors(definition(id), |&(.., parent)| definition(parent));
        let path: Vec<_> = path.take_while(|&(id, ..)| seen.insert(id)).collect();
        for (id, region, parent) in path.into_iter().rev() {
            let left = known.get(parent.into()).map_or(ContextId::NOTHING, |parent| parent.entered);
            let function = *functions.get(region.into()).unwrap_or(&FunctionId::UNKNOWN);
            let entered = tables.intern_context(Context::frame(left, function));
            let sampled = tables.intern_context(Context::new(entered, function, ContextKind::Sampled));
            known.insert(id.into(), CallingContext { entered, sampled, left });
        }
    }
    known
}
