//! The library of runs.
