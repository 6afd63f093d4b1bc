//! The rows of a table as they are unfolded and sorted. Only those that are asked for get their names and numbers.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::columns::Part;
use super::grouping::{Grouping, Key, Member};
use super::{Aspect, Column, Measure, Sheet, TreeView, Value};
use crate::trace::{Cancelled, FunctionId, Progress, SourceLocation, Trace};

/// Callers that are unfolded to any depth may have the square of the tree's nodes.
const MOST_MEMBERS: usize = 30_000_000;
/// The hot path goes on while a child has this part of its parent.
const HOT_SHARE: f64 = 0.5;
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sort {
    /// The largest first. `None` is by name.
    pub column: Option<Column>,
    pub reversed: bool,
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
    /// Where the first rows are functions, only those that have this in their names, in any letter case.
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
    pub fn new(trace: &Trace, sheet: Arc<Sheet>, shape: &Shape, progress: &Progress) -> Result<Outline, OutlineError> {
        let mut outline = Outline {
            sheet,
            shape: shape.clone(),
            lines: Vec::new(),
            members: vec![Member::ROOT],
            hot_path: Vec::new(),
            hot_end: None,
        };
        let (unfolding, mut hot) = (&shape.unfolding, Vec::from_iter(shape.unfolding.hot_path));
        let mut pending = vec![Line { id: RowId::ROOT, key: Key::Root, depth: 0, members: 0..1, is_unfolded: true }];
        while let Some(mut line) = pending.pop() {
            let is_hot = hot.contains(&line.id);
            line.is_unfolded |=
                line.depth < unfolding.depth || unfolding.rows.contains(&line.id) || shape.root == Some(line.id);
            if line.is_unfolded || is_hot {
                progress.check()?;
                let children = outline.unfold(trace, &line)?;
                if is_hot {
                    let hottest = outline.hot_children(&line, &children);
                    outline.hot_end = outline.hot_end.or(hottest.is_empty().then_some(line.id));
                    hot.retain(|row| *row != line.id);
                    hot.extend(hottest);
                    outline.hot_path.push(line.id);
                    line.is_unfolded = true;
                }
                pending.extend(children.into_iter().rev());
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

    fn unfold(&mut self, trace: &Trace, parent: &Line) -> Result<Vec<Line>, OutlineError> {
        let mut found: Vec<(Key, Member)> =
            self.grouping(trace).children(parent.key, self.part(parent).members).collect();
        found.par_sort_unstable_by_key(|&(key, member)| (key, member.node));
        if self.members.len() + found.len() > MOST_MEMBERS {
            return Err(OutlineError::TooLarge);
        }
        let mut first = self.members.len() as u32;
        self.members.extend(found.iter().map(|(_, member)| member));
        let (grouping, depth) = (self.grouping(trace), parent.depth + u32::from(parent.key != Key::Root));
        let name_part =
            if parent.key == Key::Root { self.shape.name_part.trim().to_lowercase() } else { String::new() };
        let line = |row: &[(Key, Member)]| {
            let (key, members) = (row[0].0, first..first + row.len() as u32);
            first = members.end;
            let is_wanted = name_part.is_empty()
                || !matches!(key, Key::Function(..))
                || name_of(grouping, key).to_lowercase().contains(&name_part);
            is_wanted.then(|| Line { id: id_of(grouping, parent.id, key), key, depth, members, is_unfolded: false })
        };
        Ok(self.sorted(grouping, found.chunk_by(|a, b| a.0 == b.0).filter_map(line).collect()))
    }

    fn sorted(&self, grouping: Grouping, lines: Vec<Line>) -> Vec<Line> {
        if lines.len() < 2 {
            return lines;
        }
        let Sort { column, reversed } = &self.shape.sort;
        let sizes = |line: &Line| match column {
            Some(Column { measure, aspect }) => [*aspect, Aspect::Inclusive]
                .map(|aspect| self.sheet.value(measure, aspect, 1.0, self.part(line)).size()),
            None => [0.0; 2],
        };
        let name = |line: &Line| {
            let name = name_of(grouping, line.key);
            if column.is_none() { Cow::Owned(name.to_lowercase()) } else { name }
        };
        let mut keyed: Vec<([f64; 2], Cow<str>, u32)> =
            lines.par_iter().enumerate().map(|(index, line)| (sizes(line), name(line), index as u32)).collect();
        keyed.par_sort_unstable_by(|a, b| {
            let by_size = b.0[0].total_cmp(&a.0[0]).then(b.0[1].total_cmp(&a.0[1]));
            let call_line = |index: u32| call_site_of(grouping, lines[index as usize].key).map(|site| site.line);
            let order = by_size.then_with(|| a.1.cmp(&b.1)).then_with(|| call_line(a.2).cmp(&call_line(b.2)));
            if *reversed { order.reverse() } else { order }
        });
        keyed.into_iter().map(|(.., index)| lines[index as usize].clone()).collect()
    }

    /// By the measure that the table is sorted by. Main thread and workers have roots of their own, and so a path each.
    fn hot_children(&self, parent: &Line, children: &[Line]) -> Vec<RowId> {
        let measure = self.shape.sort.column.as_ref().map_or(&Measure::Time, |column| &column.measure);
        let size = |line: &Line| self.sheet.value(measure, Aspect::Inclusive, 1.0, self.part(line)).size();
        if parent.key == Key::Root && self.shape.view == TreeView::TopDown && children.len() <= MOST_ROOTS {
            let least = children.iter().map(size).fold(0.0, f64::max) / 20.0;
            return children.iter().filter(|root| size(root) > least).map(|root| root.id).collect();
        }
        let hottest = children.iter().rev().map(|child| (size(child), child.id)).max_by(|a, b| a.0.total_cmp(&b.0));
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
    let mut hasher = DefaultHasher::new();
    match key {
        // Which of their functions stands for them depends on the scope.
        Key::Module(_) | Key::File(_) => (parent, name_of(grouping, key)).hash(&mut hasher),
        _ => (parent, key).hash(&mut hasher),
    }
    RowId(hasher.finish())
}
