//! Makes contexts of a profile's rows. Flat rows lie under the root, and call paths under those.
//!
//! TAU keeps only the last few frames of a path. Such a path goes under the one row that can have led to it. If there
//! are several, nothing says how much came through each, and it goes under a frame that says so.

use rustc_hash::FxHashMap;

use crate::formats::tau::{DEFAULT_GROUPS, source_in};
use crate::trace::{Context, ContextId, ContextKind, FunctionId, Origin, Paths, RowRole, Tables};

pub const ARROW: &str = " => ";
pub const PATH_GROUP: &str = "TAU_CALLPATH";
const PHASE_GROUP: &str = "TAU_PHASE";
const NO_CALLERS: &str = "<callers not recorded>";
const SAMPLE_MARKS: [&str; 5] = ["[SAMPLE]", "[UNWIND]", "[CONTEXT]", "[INTERMEDIATE]", "[SUMMARY]"];

/// The first has the context after the root.
pub struct RowName {
    pub name: String,
    pub groups: String,
    pub is_idle: bool,
}

impl RowName {
    fn groups(&self) -> impl Iterator<Item = &str> {
        self.groups.split('|').map(str::trim).filter(|group| !group.is_empty())
    }

    fn is_sampled(&self) -> bool {
        self.name.split(ARROW).any(|frame| SAMPLE_MARKS.iter().any(|mark| frame.starts_with(mark)))
    }
}

/// By context.
pub fn roles(rows: &[RowName]) -> Vec<RowRole> {
    let role = |row: &RowName| match row.name.contains(ARROW) {
        true => RowRole::Path,
        false if row.is_sampled() => RowRole::Repeat,
        false => RowRole::Timer,
    };
    std::iter::once(RowRole::Link).chain(rows.iter().map(role)).collect()
}

fn intern(name: &str, groups: &[&str], tables: &mut Tables) -> FunctionId {
    let is_telling = |group: &&str| !DEFAULT_GROUPS.contains(group) && ![PATH_GROUP, PHASE_GROUP].contains(group);
    let group = Some(groups.iter().copied().find(is_telling).unwrap_or_default());
    let mut functions = tables.functions();
    let id = functions.intern(name, Origin { group, source: source_in(name), module: None });
    groups.iter().for_each(|group| functions.add_to_group(id, group));
    id
}

/// Gives what kind of paths there are, if any.
pub fn define(
    rows: &[RowName],
    roles: &[RowRole],
    calls: impl Fn(ContextId) -> f64,
    tables: &mut Tables,
) -> Option<Paths> {
    let all = || (1..).map(ContextId).zip(rows);
    let (mut functions, mut nodes) = (FxHashMap::<&str, FunctionId>::default(), FxHashMap::default());
    for (id, row) in all().filter(|(id, _)| roles[id.index()].is_flat()) {
        let function = intern(&row.name, &Vec::from_iter(row.groups()), tables);
        let kind = if row.is_idle { ContextKind::IdleFrame } else { ContextKind::Frame };
        let _ = tables.contexts().define(id, Context::new(ContextId::NOTHING, function, kind));
        functions.insert(&row.name, function);
        nodes.entry(vec![function]).or_insert(id);
    }
    let mut paths = Vec::new();
    for (id, row) in all().filter(|(id, _)| roles[id.index()] == RowRole::Path) {
        let function = |name| *functions.entry(name).or_insert_with(|| intern(name, &[], tables));
        paths.push(Path { id, frames: row.name.split(ARROW).map(function).collect(), row });
    }
    paths.first()?;
    // By name, since the ids depend on the order of loading.
    paths.sort_unstable_by_key(|path| (path.frames.len(), &path.row.name));
    nodes.extend(paths.iter().map(|path| (path.frames.clone(), path.id)));
    let unknown = tables.functions().intern(NO_CALLERS, Origin { group: Some("SYSTEM"), ..Origin::default() });
    let mut grafter = Grafter { tables, unknown, links: FxHashMap::default(), next: ContextId(roles.len() as u32) };
    grafter.graft(&paths, &parents(&paths, &nodes, calls));
    Some(if rows.iter().any(|row| row.groups().any(|group| group == PHASE_GROUP)) {
        Paths::Phases
    } else {
        Paths::Calls
    })
}

struct Path<'a> {
    id: ContextId,
    /// At least two.
    frames: Vec<FunctionId>,
    row: &'a RowName,
}

impl Path<'_> {
    fn callers(&self) -> &[FunctionId] {
        &self.frames[..self.frames.len() - 1]
    }

    fn function(&self) -> FunctionId {
        self.frames[self.frames.len() - 1]
    }
}

/// For each path, the one row that can have led to it.
fn parents(
    paths: &[Path],
    nodes: &FxHashMap<Vec<FunctionId>, ContextId>,
    calls: impl Fn(ContextId) -> f64,
) -> Vec<Option<ContextId>> {
    let timed = || paths.iter().filter(|path| !path.row.is_sampled());
    let depth = timed().map(|path| path.frames.len()).max().unwrap_or(0);
    let (mut by_end, mut called) = (FxHashMap::<&[FunctionId], Vec<ContextId>>::default(), FxHashMap::default());
    for path in timed() {
        *called.entry(path.function()).or_insert(0.0) += calls(path.id);
        if path.frames.len() == depth {
            by_end.entry(&path.frames[1..]).or_default().push(path.id);
        }
    }
    let parent = |path: &Path| {
        let (callers, cut_off) = (path.callers(), by_end.get(path.callers()).map_or(&[][..], Vec::as_slice));
        // A flat row is a root only for the calls that no path has.
        let is_root =
            |id: &ContextId| callers.len() > 1 || cut_off.is_empty() || calls(*id) > called[&callers[0]] + 0.5;
        let candidates =
            Vec::from_iter(nodes.get(callers).copied().filter(is_root).iter().chain(cut_off).copied().take(2));
        candidates.first().copied().filter(|_| candidates.len() == 1)
    };
    paths.iter().map(parent).collect()
}

struct Grafter<'a> {
    tables: &'a mut Tables,
    unknown: FunctionId,
    links: FxHashMap<Context, ContextId>,
    next: ContextId,
}

impl Grafter<'_> {
    fn graft(&mut self, paths: &[Path], parents: &[Option<ContextId>]) {
        let mut children = FxHashMap::<ContextId, Vec<&Path>>::default();
        for (path, parent) in paths.iter().zip(parents).filter_map(|(path, parent)| Some((path, (*parent)?))) {
            children.entry(parent).or_default().push(path);
        }
        let mut pending = Vec::from_iter(children.keys().copied().filter(|&id| self.tables.contexts().is_defined(id)));
        // What is left after those without a parent has only itself for an ancestor.
        let orphans = paths.iter().zip(parents).filter(|(_, parent)| parent.is_none()).map(|(path, _)| path);
        let mut orphans = orphans.chain(paths);
        loop {
            while let Some(parent) = pending.pop() {
                let own = children.remove(&parent).unwrap_or_default();
                pending.extend(own.into_iter().filter(|path| self.define(path, parent)).map(|path| path.id));
            }
            let Some(path) = orphans.find(|path| !self.tables.contexts().is_defined(path.id)) else { return };
            let callers = path.callers().strip_prefix(&[self.unknown]).unwrap_or(path.callers());
            let parent =
                [self.unknown].iter().chain(callers).fold(ContextId::NOTHING, |outer, &own| self.link(outer, own));
            pending.extend(self.define(path, parent).then_some(path.id));
        }
    }

    fn define(&mut self, path: &Path, parent: ContextId) -> bool {
        self.tables.contexts().define(path.id, Context::frame(parent, path.function()))
    }

    fn link(&mut self, parent: ContextId, function: FunctionId) -> ContextId {
        *self.links.entry(Context::frame(parent, function)).or_insert_with_key(|&context| {
            let id = self.next;
            self.next.0 += 1;
            if self.tables.contexts().define(id, context) { id } else { parent }
        })
    }
}
