//! Check boxes by node, rank and thread. A frame costs the visible rows, however many lanes there are.

use std::ops::Range;

use egui::{Align, Checkbox, Layout, ScrollArea, Ui, vec2};
use rustc_hash::FxHashSet;

use crate::app::widgets::{ROW_HEIGHT, fold_handle};
use crate::engine::Selection;
use crate::render::{count_of, part_of};
use crate::trace::{LaneId, Place};

const INDENT: f32 = 18.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Branch {
    All,
    Node(Option<u32>),
    Rank(Option<u32>, Option<u32>),
}

struct Row {
    /// `None` for a lane.
    branch: Option<Branch>,
    depth: u8,
    /// Of `Tree::order`.
    lanes: Range<usize>,
}

pub struct Tree {
    pub candidates: Selection,
    pub has_gpu: bool,
    /// The candidates by node, since ranks may be dealt to nodes in turn.
    order: Vec<LaneId>,
    expanded: FxHashSet<Branch>,
    rows: Vec<Row>,
    /// By lane.
    ticks: Vec<bool>,
    /// How many of the first so many of `order` are ticked.
    ticked_before: Vec<u32>,
}

impl Tree {
    /// Keeps the open branches and the ticks of `earlier`, as while a trace loads.
    pub fn new(candidates: Selection, earlier: Option<Tree>) -> Tree {
        let mut order = candidates.lanes.to_vec();
        order.sort_by_key(|&lane| candidates.table[lane].place.node);
        let fresh = || ([Branch::All].into_iter().collect(), Vec::new());
        let (expanded, mut ticks) = earlier.map_or_else(fresh, |earlier| (earlier.expanded, earlier.ticks));
        ticks.resize(candidates.table.count(), false);
        let mut tree = Tree {
            has_gpu: order.iter().any(|&lane| candidates.table[lane].place.unit.is_gpu()),
            expanded,
            ticks,
            ticked_before: vec![0; order.len() + 1],
            rows: Vec::new(),
            order,
            candidates,
        };
        tree.lay_out();
        tree.count_ticks();
        tree
    }

    fn place(&self, position: usize) -> Place {
        self.candidates.table[self.order[position]].place
    }

    pub fn is_ticked(&self, lane: LaneId) -> bool {
        self.ticks.get(lane.index()) == Some(&true)
    }

    pub fn set_ticks(&mut self, lanes: &[LaneId]) {
        self.ticks.fill(false);
        lanes.iter().for_each(|lane| self.ticks.get_mut(lane.index()).into_iter().for_each(|tick| *tick = true));
        self.count_ticks();
    }

    fn count_ticks(&mut self) {
        for (position, lane) in self.order.iter().enumerate() {
            self.ticked_before[position + 1] = self.ticked_before[position] + u32::from(self.ticks[lane.index()]);
        }
    }

    fn lay_out(&mut self) {
        self.rows.clear();
        self.add_branch(Branch::All, 0, 0..self.order.len());
    }

    /// Leaves out a level of which the whole trace has only one, and shows a node or rank of one lane as that lane.
    fn add_branch(&mut self, branch: Branch, depth: u8, lanes: Range<usize>) {
        let is_only = branch != Branch::All && lanes.len() == self.order.len();
        if branch != Branch::All && lanes.len() == 1 {
            return self.rows.push(Row { branch: None, depth, lanes });
        }
        if !is_only {
            self.rows.push(Row { branch: Some(branch), depth, lanes: lanes.clone() });
        }
        let (mut first, depth) = (lanes.start, depth + u8::from(!is_only));
        while first < lanes.end && (is_only || self.expanded.contains(&branch)) {
            let child_of = |place: Place| match branch {
                Branch::All => Some(Branch::Node(place.node)),
                Branch::Node(_) => Some(Branch::Rank(place.node, place.rank)),
                Branch::Rank(..) => None,
            };
            let child = child_of(self.place(first));
            let is_same = |&lane: &LaneId| child.is_some() && child_of(self.candidates.table[lane].place) == child;
            let end = first + self.order[first..lanes.end].partition_point(is_same).max(1);
            match child {
                Some(child) => self.add_branch(child, depth, first..end),
                None => self.rows.push(Row { branch: None, depth, lanes: first..end }),
            }
            first = end;
        }
    }

    /// Returns whether a box was toggled.
    pub fn ui(&mut self, ui: &mut Ui) -> bool {
        let (mut toggled, mut unfolded) = (None, None);
        ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
        ui.spacing_mut().interact_size.y = ROW_HEIGHT;
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, self.rows.len(), |ui, visible| {
            for row in &self.rows[visible] {
                ui.horizontal(|ui| {
                    let label = self.label(row);
                    ui.add_space(f32::from(row.depth) * INDENT);
                    let (id, handle) = ui.allocate_space(vec2(INDENT, ROW_HEIGHT));
                    let is_clicked =
                        |branch: &Branch| fold_handle(ui, id, handle.center(), &label, self.expanded.contains(branch));
                    unfolded = row.branch.filter(is_clicked).or(unfolded);
                    let ticked = (self.ticked_before[row.lanes.end] - self.ticked_before[row.lanes.start]) as usize;
                    let mut is_ticked = ticked == row.lanes.len();
                    let is_mixed = ticked > 0 && !is_ticked;
                    let tick = ui.add(Checkbox::new(&mut is_ticked, label).indeterminate(is_mixed));
                    if tick.on_hover_text("What is ticked is shown").changed() {
                        toggled = Some((row.lanes.clone(), is_ticked));
                    }
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                        ui.add_space(12.0);
                        ui.weak(match row.branch {
                            Some(_) => part_of(ticked, row.lanes.len()),
                            None => count_of(
                                self.candidates.table[self.order[row.lanes.start]].segments as usize,
                                "segment",
                            ),
                        });
                    });
                });
            }
        });
        if let Some(branch) = unfolded {
            if !self.expanded.remove(&branch) {
                self.expanded.insert(branch);
            }
            self.lay_out();
        }
        let Some((lanes, is_ticked)) = toggled else { return false };
        self.order[lanes].iter().for_each(|lane| self.ticks[lane.index()] = is_ticked);
        self.count_ticks();
        true
    }

    fn label(&self, row: &Row) -> String {
        match row.branch {
            Some(Branch::All) => "All lanes".to_owned(),
            Some(Branch::Node(Some(node))) => format!("Node {node}"),
            Some(Branch::Node(None)) => "Unknown node".to_owned(),
            Some(Branch::Rank(_, Some(rank))) => format!("Rank {rank}"),
            Some(Branch::Rank(_, None)) => "No rank".to_owned(),
            None => self.candidates.table.title(self.order[row.lanes.start]),
        }
    }
}
