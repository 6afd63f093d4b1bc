//! The differences between two tables, with what they were worked out from.

use std::io::{self, Write};
use std::sync::Arc;

use crate::cli::compare::CostsOutput;
use crate::engine::{Request, TableRow};
use crate::query::compare::{Comparison, Ranking};
use crate::query::tree::{Measure, TreeView};
use crate::trace::Quantity;

/// What a comparison is made from.
#[derive(Clone, PartialEq)]
pub struct Recipe {
    pub requests: [Arc<Request>; 2],
    pub ranking: Ranking,
    pub ranks: [usize; 2],
}

pub struct Compared {
    pub recipe: Recipe,
    pub comparison: Comparison<TableRow>,
    pub quantity: Quantity,
}

impl Compared {
    pub fn measure(&self) -> &Measure {
        if let Request::Table(request) = &*self.recipe.requests[0] {
            &request.columns[0].measure
        } else {
            &Measure::Time
        }
    }

    pub fn is_tree(&self) -> bool {
        matches!(&*self.recipe.requests[0], Request::Table(request) if request.shape.view == TreeView::TopDown)
    }

    pub fn change(&self, position: usize) -> f64 {
        let Ranking { aspect, basis, .. } = self.recipe.ranking;
        self.comparison.pair(&self.comparison.differences[position], aspect).on(basis).change().unwrap_or(0.0)
    }

    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let (comparison, measure, quantity, is_tree) =
            (&self.comparison, self.measure(), self.quantity, self.is_tree());
        let (aspect, ranks) = (self.recipe.ranking.aspect, self.recipe.ranks);
        CostsOutput { comparison, measure, quantity, aspect, ranks, is_tree }.write_csv(out)
    }
}
