//! The rows of a table as they are unfolded and sorted. Only those that are asked for get their names and numbers.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::grouping::{Grouping, Key, Member};
use super::sheet::Part;
use super::sorting::Keys;
use super::{Aspect, Column, Measure, Sheet, Sort, TreeView, Value};
use crate::trace::{Cancelled, FunctionId, Progress, SourceLocation, Trace};

/// Callers that are unfolded to any depth may have the square of the tree's nodes.
const MOST_MEMBERS: usize = 30_000_000;
const MANY_ROWS: usize = 4096;
/// The hot path goes on while a child has this part of its parent.
const HOT_SHARE: f64 = 0.5;
/// Each step costs all calls of the function, which in a deep recursion are as many as the steps.
const MOST_HOT_CALLERS: u32 = 200;
/// More outermost frames than this are the states of one thread.
const MOST_ROOTS: usize = 4;

/// From the keys on the way to a row, so that it stays the same in every scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RowId(u64);

impl RowId {
    /// Above the first rows.
    pub const ROOT: RowId = RowId(0);
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unfolding {
    pub rows: BTreeSet<RowId>,
    /// And all of a lesser depth than this.
    pub depth: u32,
    /// And the hot path from this one.
    pub hot_path: Option<RowId>,
}

/// Which rows a table has, and in what order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub view: TreeView,
    /// Whether loops and lines have rows.
    pub is_lexical: bool,
    pub sort: Sort,
    pub unfolding: Unfolding,
    /// Only this row and what is under it. Its ancestors must be unfolded.
    pub root: Option<RowId>,
    /// Of the first rows, only those that have this in their names, in any letter case.
    pub name_part: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RowKind {
    Module,
    File,
    Function,
    Loop,
    Line,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: RowId,
    pub depth: u32,
    pub kind: RowKind,
    pub name: Arc<str>,
    #[serde(skip)]
    pub function: Option<FunctionId>,
    /// Of a function's definition, a loop or a line.
    pub source: Option<SourceLocation>,
    pub call_site: Option<SourceLocation>,
    /// `None` if there is nothing under it.
    pub is_unfolded: Option<bool>,
    pub values: Vec<Value>,
}

#[derive(Debug, thiserror::Error)]
pub enum OutlineError {
    #[error("the table would have more than 30 million entries; unfold less of it, as with --depth")]
    TooLarge,
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

#[derive(Clone)]
struct Line {
    id: RowId,
    key: Key,
    depth: u32,
    members: Range<u32>,
    is_unfolded: bool,
}

pub struct Outline {
    sheet: Arc<Sheet>,
    shape: Shape,
    lines: Vec<Line>,
    members: Vec<Member>,
    pub hot_path: Vec<RowId>,
    /// The last row of the first hot path.
    pub hot_end: Option<RowId>,
}

impl Outline {
    /// Only the `wanted` first rows are sure to be in order.
    pub fn new(
        trace: &Trace,
        sheet: Arc<Sheet>,
        shape: &Shape,
        wanted: usize,
        progress: &Progress,
    ) -> Result<Outline, OutlineError> {
        let (lines, hot_path, hot_end) = Default::default();
        let mut outline =
            Outline { sheet, shape: shape.clone(), lines, members: vec![Member::ROOT], hot_path, hot_end };
        let (unfolding, mut hot) = (&shape.unfolding, Vec::from_iter(shape.unfolding.hot_path));
        // The hot path's rows must be at their true places.
        let wanted = if hot.is_empty() || outline.has_hottest_first() { wanted } else { usize::MAX };
        let root = Line { id: RowId::ROOT, key: Key::Root, depth: 0, members: 0..1, is_unfolded: true };
        let mut pending = vec![vec![root].into_iter()];
        while let Some(siblings) = pending.last_mut() {
            let Some(mut line) = siblings.next() else {
                pending.pop();
                continue;
            };
            progress.check()?;
            let is_hot = hot.contains(&line.id);
            line.is_unfolded |= is_hot
                || line.depth < unfolding.depth
                || unfolding.rows.contains(&line.id)
                || shape.root == Some(line.id);
            if line.is_unfolded {
                let children = outline.unfold(trace, &line, wanted, progress)?;
                if is_hot {
                    let hottest = outline.hot_children(&line, &children);
                    outline.hot_end = outline.hot_end.or(hottest.is_empty().then_some(line.id));
                    hot.retain(|row| *row != line.id);
                    hot.extend(hottest);
                    outline.hot_path.push(line.id);
                }
                outline.lines.reserve(children.len() + 1);
                pending.push(children.into_iter());
            }
            outline.lines.extend((line.key != Key::Root).then_some(line));
        }
        if let Some(root) = shape.root {
            outline.lines.drain(..outline.position_of(root).unwrap_or(outline.lines.len()));
            let depth = outline.lines.first().map_or(0, |root| root.depth);
            outline.lines.truncate(1 + outline.lines.iter().skip(1).take_while(|line| line.depth > depth).count());
            outline.lines.iter_mut().for_each(|line| line.depth -= depth);
        }
        Ok(outline)
    }

    pub fn count(&self) -> usize {
        self.lines.len()
    }

    pub fn position_of(&self, row: RowId) -> Option<usize> {
        self.lines.iter().position(|line| line.id == row)
    }

    fn grouping<'a>(&'a self, trace: &'a Trace) -> Grouping<'a> {
        Grouping { trace, walk: &self.sheet.walk, view: self.shape.view, is_lexical: self.shape.is_lexical }
    }

    fn part(&self, line: &Line) -> Part<'_> {
        let (view, members) = (self.shape.view, &self.members[line.members.start as usize..line.members.end as usize]);
        let is_whole = matches!(view, TreeView::Functions | TreeView::Flat);
        let function = if let Key::Function(function, _) = line.key { Some(function) } else { None };
        Part {
            members,
            function: function.filter(|_| is_whole),
            is_alone: view == TreeView::TopDown && matches!(line.key, Key::Line(_)),
        }
    }

    fn unfold(
        &mut self,
        trace: &Trace,
        parent: &Line,
        wanted: usize,
        progress: &Progress,
    ) -> Result<Vec<Line>, OutlineError> {
        let (mut lines, mut found) = (Vec::<Line>::new(), Vec::new());
        let (grouping, depth) = (self.grouping(trace), parent.depth + u32::from(parent.key != Key::Root));
        // Both give one more than a row's position. A table by function pays once there are many rows.
        let (mut by_key, mut by_function) = (FxHashMap::<Key, u32>::default(), Vec::new());
        for (key, member) in grouping.children(parent.key, self.part(parent).members) {
            progress.check()?;
            let known = match key {
                Key::Function(function, None) if !by_function.is_empty() => &mut by_function[function.index()],
                _ => by_key.entry(key).or_default(),
            };
            if *known == 0 {
                lines.push(Line { id: id_of(grouping, parent.id, key), key, depth, members: 0..0, is_unfolded: false });
                *known = lines.len() as u32;
            }
            lines[*known as usize - 1].members.end += 1;
            found.push((*known - 1, member));
            if by_function.is_empty() && by_key.len() > MANY_ROWS {
                by_function = vec![0; trace.functions.count()];
                by_key.iter().for_each(|(key, &known)| {
                    if let Key::Function(function, None) = key {
                        by_function[function.index()] = known
                    }
                });
            }
        }
        if self.members.len() + found.len() > MOST_MEMBERS {
            return Err(OutlineError::TooLarge);
        }
        let mut first = self.members.len() as u32;
        for Line { members, .. } in &mut lines {
            (*members, first) = (first..first, first + members.end);
        }
        self.members.resize(first as usize, Member::ROOT);
        for (line, member) in found {
            let end = &mut lines[line as usize].members.end;
            self.members[*end as usize] = member;
            *end += 1;
        }
        progress.check()?;
        let name_part = self.shape.name_part.trim().to_lowercase();
        if parent.key == Key::Root && !name_part.is_empty() {
            lines.retain(|line| name_of(self.grouping(trace), line.key).to_lowercase().contains(&name_part));
        }
        let order = self.shape.sort.order(lines.len(), wanted, &Siblings { outline: self, trace, lines: &lines });
        progress.check()?;
        Ok(order.into_par_iter().with_min_len(MANY_ROWS).map(|row| lines[row as usize].clone()).collect())
    }

    fn has_hottest_first(&self) -> bool {
        matches!(self.shape.sort, Sort { column: Some(Column { aspect: Aspect::Inclusive, .. }), reversed: false })
    }

    /// By the measure that the table is sorted by. Main thread and workers have roots of their own, and so a path each.
    fn hot_children(&self, parent: &Line, children: &[Line]) -> Vec<RowId> {
        let measure = self.shape.sort.column.as_ref().map_or(&Measure::Time, |column| &column.measure);
        let size = |line: &Line| self.sheet.value(measure, Aspect::Inclusive, 1.0, self.part(line)).size();
        if parent.key == Key::Root && self.shape.view == TreeView::TopDown && children.len() <= MOST_ROOTS {
            let least = children.iter().map(size).fold(0.0, f64::max) / 20.0;
            return children.iter().filter(|root| size(root) > least).map(|root| root.id).collect();
        }
        if self.shape.view == TreeView::Callers && parent.depth >= MOST_HOT_CALLERS {
            return Vec::new();
        }
        let candidates = children.iter().take(if self.has_hottest_first() { 1 } else { usize::MAX });
        let hottest = candidates.rev().map(|child| (size(child), child.id)).max_by(|a, b| a.0.total_cmp(&b.0));
        let least = if self.shape.unfolding.hot_path == Some(parent.id) { 0.0 } else { HOT_SHARE * size(parent) };
        hottest.filter(|&(most, _)| most > 0.0 && most >= least).map(|(_, row)| row).into_iter().collect()
    }

    /// `rows` must be within the table.
    pub fn rows(&self, trace: &Trace, columns: &[Column], rows: Range<usize>) -> Vec<Row> {
        let (grouping, wholes) =
            (self.grouping(trace), Vec::from_iter(columns.iter().map(|column| self.sheet.whole(&column.measure))));
        let row = |line: &Line| {
            let part = self.part(line);
            let (kind, function, source) = match line.key {
                Key::Root | Key::Module(_) => (RowKind::Module, None, None),
                Key::File(function) => (
                    RowKind::File,
                    None,
                    grouping.file(function).map(|file| SourceLocation { file: file.clone(), line: 0 }),
                ),
                Key::Function(function, _) => {
                    (RowKind::Function, Some(function), trace.functions[function].source.clone())
                }
                Key::Loop(spot) => (RowKind::Loop, None, Some(trace.contexts.spot(spot).source.clone())),
                Key::Line(spot) => (RowKind::Line, None, Some(trace.contexts.spot(spot).source.clone())),
            };
            let value =
                |(column, &whole): (&Column, &f64)| self.sheet.value(&column.measure, column.aspect, whole, part);
            Row {
                id: line.id,
                depth: line.depth,
                kind,
                name: function.map_or_else(
                    || name_of(grouping, line.key).into(),
                    |function| trace.functions[function].name.clone(),
                ),
                function,
                source,
                call_site: call_site_of(grouping, line.key).cloned(),
                is_unfolded: grouping.children(line.key, part.members).next().map(|_| line.is_unfolded),
                values: columns.iter().zip(&wholes).map(value).collect(),
            }
        };
        self.lines[rows].par_iter().map(row).collect()
    }
}

struct Siblings<'a> {
    outline: &'a Outline,
    trace: &'a Trace,
    lines: &'a [Line],
}

impl Keys for Siblings<'_> {
    fn sizes(&self, row: usize) -> [f64; 2] {
        let Some(Column { measure, aspect }) = &self.outline.shape.sort.column else { return [0.0; 2] };
        let size = |aspect| self.outline.sheet.value(measure, aspect, 1.0, self.outline.part(&self.lines[row])).size();
        [size(*aspect), if *aspect == Aspect::Inclusive { 0.0 } else { size(Aspect::Inclusive) }]
    }

    fn name(&self, row: usize) -> Cow<'_, str> {
        name_of(self.outline.grouping(self.trace), self.lines[row].key)
    }

    fn call_line(&self, row: usize) -> Option<u32> {
        call_site_of(self.outline.grouping(self.trace), self.lines[row].key).map(|site| site.line)
    }
}

fn call_site_of(grouping: Grouping<'_>, key: Key) -> Option<&SourceLocation> {
    if let Key::Function(_, Some(spot)) = key { Some(&grouping.trace.contexts.spot(spot).source) } else { None }
}

fn name_of(grouping: Grouping<'_>, key: Key) -> Cow<'_, str> {
    let place = |spot| grouping.trace.contexts.spot(spot).source.to_string();
    match key {
        Key::Root => "".into(),
        Key::Module(function) => Cow::Borrowed(grouping.module(function)),
        Key::File(function) => grouping.file(function).map_or("<unknown file>", |file| file).into(),
        Key::Function(function, _) => Cow::Borrowed(&grouping.trace.functions[function].name),
        Key::Loop(spot) => format!("loop at {}", place(spot)).into(),
        Key::Line(spot) => place(spot).into(),
    }
}

fn id_of(grouping: Grouping, parent: RowId, key: Key) -> RowId {
    let own = match key {
        // Which of their functions stands for them depends on the scope.
        Key::Module(_) | Key::File(_) => FxBuildHasher.hash_one(name_of(grouping, key)),
        _ => FxBuildHasher.hash_one(key),
    };
    // That hash is linear, so without more mixing the ids of different paths would coincide.
    let mixed = u128::from(parent.0 ^ 0x9e37_79b9_7f4a_7c15) * u128::from(own.wrapping_mul(0xd6e8_feb8_6659_fd93) | 1);
    RowId(mixed as u64 ^ (mixed >> 64) as u64 ^ own)
}
