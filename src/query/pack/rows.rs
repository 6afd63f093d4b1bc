//! Which functions and call paths a packed profile has rows for, and one thread's values in them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::formats::tau_profile::writer::{ARROW, LONGEST_NAME, PATH_GROUP};
use crate::trace::{ContextId, ContextTable, FunctionId, RowRole, Trace};

/// Threads times rows, for functions and for paths. That keeps a profile under about a hundred megabytes.
const MOST_CELLS: [usize; 2] = [16_000_000, 4_000_000];
const LEAST_FUNCTIONS: usize = 32;
const MOST_PATHS: usize = 5000;
const OTHERS: &str = "<other functions>";

/// The contexts that have the same functions on their stacks. The first is the root, and parents come first.
#[derive(Clone)]
struct Path {
    parent: usize,
    function: FunctionId,
    /// Its function is further out on the stack too.
    recurs: bool,
    row: Option<usize>,
}

pub struct Rows<'a> {
    trace: &'a Trace,
    path_of: ContextTable<usize>,
    paths: Vec<Path>,
    /// Those that have rows, which are the first. All others share the next one, and the paths' follow that.
    functions: Vec<FunctionId>,
    row_of: FxHashMap<FunctionId, usize>,
    path_names: Vec<String>,
}

impl<'a> Rows<'a> {
    /// The rows with the most `weight` are kept.
    pub fn new(trace: &'a Trace, weights: &ContextTable<f64>, threads: usize) -> Rows<'a> {
        let (mut paths, mut known) =
            (vec![Path { parent: 0, function: FunctionId::NOTHING, recurs: false, row: None }], FxHashMap::default());
        let path_of = trace.contexts.inherit(0, |&parent, _, context| {
            let add = || {
                let outwards = std::iter::successors(Some(parent), |&inner: &usize| Some(paths[inner].parent));
                let recurs =
                    outwards.take_while(|&outer| outer > 0).any(|outer| paths[outer].function == context.function);
                paths.push(Path { parent, function: context.function, recurs, row: None });
                paths.len() - 1
            };
            if context.is_frame() { *known.entry((parent, context.function)).or_insert_with(add) } else { parent }
        });
        let (mut inclusive, mut by_function) = (vec![0.0; paths.len()], FxHashMap::<FunctionId, f64>::default());
        weights.iter().for_each(|(context, weight)| inclusive[path_of[context]] += weight);
        for (id, path) in paths.iter().enumerate().skip(1).rev() {
            inclusive[path.parent] += inclusive[id];
            if inclusive[id] > 0.0 || trace.metrics.profile.is_some() || !trace.metrics.list.is_empty() {
                *by_function.entry(path.function).or_default() += inclusive[id];
            }
        }
        let (name, [for_functions, for_paths]) =
            (|id: FunctionId| &*trace.functions[id].name, MOST_CELLS.map(|cells| cells / threads.max(1)));
        let mut functions = Vec::from_iter(by_function.keys().copied());
        functions
            .sort_unstable_by(|a, b| by_function[b].total_cmp(&by_function[a]).then_with(|| name(*a).cmp(name(*b))));
        functions.truncate(for_functions.max(LEAST_FUNCTIONS));
        let row_of = FxHashMap::from_iter(functions.iter().copied().zip(0..));

        let is_wanted = |&id: &usize| paths[id].parent > 0 && by_function.contains_key(&paths[id].function);
        let mut heaviest = Vec::from_iter((1..paths.len()).filter(is_wanted));
        heaviest.sort_by(|&a, &b| inclusive[b].total_cmp(&inclusive[a]));
        let mut path_names: Vec<String> = Vec::new();
        for id in heaviest.into_iter().take(for_paths.min(MOST_PATHS)) {
            let (Path { parent, function, .. }, first_path) = (paths[id].clone(), functions.len() + 1);
            let callers = match paths[parent].row {
                Some(row) => &path_names[row - first_path],
                None if paths[parent].parent == 0 => name(paths[parent].function),
                None => continue,
            };
            if row_of.contains_key(&function) && callers.len() + ARROW.len() + name(function).len() <= LONGEST_NAME {
                paths[id].row = Some(first_path + path_names.len());
                path_names.push([callers, ARROW, name(function)].concat());
            }
        }
        Rows { trace, path_of, paths, functions, row_of, path_names }
    }

    pub fn names(&self) -> Vec<(String, Vec<&'a str>)> {
        let (all, mut groups) = (&self.trace.functions, vec![Vec::new(); self.functions.len()]);
        for (row, group) in all.memberships().filter_map(|(id, group)| Some((*self.row_of.get(&id)?, group))) {
            groups[row].push(&**group);
        }
        // An arrow in a name would make a path of it.
        let flat = self.functions.iter().map(|&id| all[id].name.replace(ARROW, " -> ")).zip(groups);
        let paths = self.path_names.iter().map(|name| (name.clone(), vec![PATH_GROUP]));
        flat.chain([(OTHERS.to_owned(), Vec::new())]).chain(paths).collect()
    }
}

/// The fields of a row are its calls, and then each metric's exclusive and inclusive value.
pub struct Ledger<'a> {
    rows: &'a Rows<'a>,
    fields: usize,
    /// Both by their numbers. What was spent in paths goes to their rows and their parents in the end.
    spent: BTreeMap<usize, Vec<f64>>,
    entered: BTreeMap<usize, Vec<f64>>,
}

impl<'a> Ledger<'a> {
    pub fn new(rows: &'a Rows<'a>, metrics: usize) -> Ledger<'a> {
        Ledger { rows, fields: 1 + 2 * metrics, spent: BTreeMap::new(), entered: BTreeMap::new() }
    }

    fn of_path(&mut self, path: usize) -> &mut [f64] {
        self.spent.entry(path).or_insert_with(|| vec![0.0; self.fields])
    }

    pub fn call(&mut self, context: ContextId, calls: f64) {
        self.of_path(self.rows.path_of[context])[0] += calls;
    }

    pub fn spend(&mut self, context: ContextId, metric: usize, value: f64) {
        self.of_path(self.rows.path_of[context])[1 + 2 * metric..][..2].iter_mut().for_each(|sum| *sum += value);
    }

    /// For a value that a profile states.
    pub fn state(&mut self, context: ContextId, field: usize, value: f64) {
        let (path, role) = (
            &self.rows.paths[self.rows.path_of[context]],
            self.rows.trace.metrics.profile.as_ref().map(|own| own.role(context)),
        );
        match role {
            Some(RowRole::Path) => path.row.into_iter().for_each(|row| self.enter(row, field, value)),
            Some(RowRole::Repeat) if !self.rows.row_of.contains_key(&path.function) => {}
            _ => self.enter_flat(path.function, field, value),
        }
    }

    fn enter(&mut self, row: usize, field: usize, value: f64) {
        self.entered.entry(row).or_insert_with(|| vec![0.0; self.fields])[field] += value;
    }

    /// The functions that share a row may call each other, so it has no inclusive values but the exclusive ones.
    fn enter_flat(&mut self, function: FunctionId, field: usize, value: f64) {
        let others = self.rows.functions.len();
        match self.rows.row_of.get(&function) {
            Some(&row) => self.enter(row, field, value),
            None if field == 0 => self.enter(others, field, value),
            None if is_inclusive(field) => {}
            None => [field, field + 1].into_iter().for_each(|field| self.enter(others, field, value)),
        }
    }

    /// Hands the thread's rows to `write`, and is then ready for the next thread.
    pub fn settle(&mut self, write: impl FnOnce(&mut dyn ExactSizeIterator<Item = (usize, &[f64])>)) {
        while let Some((id, values)) = self.spent.pop_last().filter(|(id, _)| *id > 0) {
            let path = &self.rows.paths[id];
            for (field, value) in values.into_iter().enumerate() {
                path.row.into_iter().for_each(|row| self.enter(row, field, value));
                if !(is_inclusive(field) && path.recurs) {
                    self.enter_flat(path.function, field, value);
                }
                if is_inclusive(field) {
                    self.of_path(path.parent)[field] += value;
                }
            }
        }
        write(&mut std::mem::take(&mut self.entered).iter().map(|(row, values)| (*row, &values[..])));
    }
}

fn is_inclusive(field: usize) -> bool {
    field > 0 && field.is_multiple_of(2)
}
