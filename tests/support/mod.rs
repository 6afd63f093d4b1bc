//! Writers for the formats that Traceloom reads, shared by the tests and the benchmark.

#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

pub mod chrome;
pub mod hpcrun;
pub mod hpctoolkit;
pub mod jfr;
pub mod measured;
pub mod otf;
pub mod otf2;
pub mod paje;
pub mod paraver;
pub mod run;
pub mod tau;
pub mod tau_profile;
