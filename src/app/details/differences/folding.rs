//! Which rows of the tree of differences are in sight.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Compared;

/// The tree opens on the path that keeps this part of the change.
const HOT_SHARE: f64 = 0.5;
const MOST_HOT_DEPTH: u32 = 40;

#[derive(Default)]
pub struct Folding {
    /// By the names on their paths, which stay when the rows change. `None` until the user has folded one.
    unfolded: Option<BTreeSet<Vec<Arc<str>>>>,
    /// The positions of the rows that are not folded away, each with its path.
    visible: Vec<(usize, Vec<Arc<str>>)>,
}

impl Folding {
    pub fn count(&self) -> usize {
        self.visible.len()
    }

    /// Among all differences.
    pub fn position_of(&self, row: usize) -> usize {
        self.visible[row].0
    }

    pub fn lay_out(&mut self, compared: &Compared) {
        self.visible.clear();
        if !compared.is_tree() {
            return;
        }
        let (all, mut next, mut path) = (&compared.comparison.differences, 0, Vec::new());
        let mut least =
            (0..all.len()).filter(|&own| all[own].depth == 0).map(|own| compared.change(own).abs()).fold(0.0, f64::max);
        least *= HOT_SHARE * HOT_SHARE;
        while let Some(difference) = all.get(next) {
            path.truncate(difference.depth as usize);
            path.push(compared.comparison.name(difference).into());
            self.visible.push((next, path.clone()));
            let is_hot =
                || difference.depth < MOST_HOT_DEPTH && (difference.depth == 0 || compared.change(next).abs() > least);
            next = if self.unfolded.as_ref().map_or_else(is_hot, |own| own.contains(&path)) {
                next + 1
            } else {
                difference.end
            };
        }
    }

    pub fn is_unfolded(&self, row: usize) -> bool {
        self.visible.get(row + 1).is_some_and(|(_, path)| path.len() > self.visible[row].1.len())
    }

    pub fn toggle(&mut self, row: usize, compared: &Compared) {
        let open = (0..self.visible.len())
            .filter(|&own| self.is_unfolded(own))
            .map(|own| self.visible[own].1.clone())
            .collect();
        let (unfolded, path) = (self.unfolded.get_or_insert(open), &self.visible[row].1);
        if !unfolded.remove(path) {
            unfolded.insert(path.clone());
        }
        self.lay_out(compared);
    }
}
