//! Writers for the formats that Traceloom reads, shared by the tests and the benchmark.

#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

pub mod hpcrun;
pub mod hpctoolkit;
pub mod measured;
pub mod otf;
pub mod otf2;
pub mod paje;
pub mod run;
pub mod tau;
