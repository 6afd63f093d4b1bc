//! Pure functions of a trace and a scope.

mod counters;
mod estimate;
pub mod filter;
mod frames;
mod glob;
mod level;
mod probe;
mod profile;

pub use counters::{CounterSummary, summarise_counters};
pub use estimate::{estimate_segments, estimate_times};
pub use glob::Glob;
pub use level::{Item, ItemId, Items, Level};
pub use probe::{Run, run_at, times_within};
pub use profile::{FunctionProfile, flat_profile};
