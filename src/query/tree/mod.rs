//! The function table and the three call trees. One walk of the context tree serves them all: a row is a set of its
//! nodes, and the views differ only in how they group those.

mod columns;
mod grouping;
mod outline;
mod sheet;
mod sorting;
mod stated;
mod walk;

pub use columns::{Aspect, Column, Measure, Value};
pub use grouping::TreeView;
pub use outline::{Outline, OutlineError, Row, RowId, RowKind, Shape, Unfolding};
pub use sheet::{Needs, Sheet};
pub use sorting::Sort;
