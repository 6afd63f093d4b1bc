//! Writers for the formats that Traceloom reads, shared by the tests and the benchmark.

#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

pub mod hpctoolkit;
pub mod tau;
