//! Writers for the formats that Traceloom reads, shared by the tests, the benchmark and the fuzzer.

#![allow(dead_code, reason = "each of them uses a part")]

pub mod chrome;
pub mod fuzzing;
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
