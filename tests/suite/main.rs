//! All tests that go through the library's public interface or the program, as one binary so that it links once.

mod bad_input;
mod cache;
mod calls;
mod changes;
mod chrome;
mod cli;
mod compare;
mod damage;
mod events;
mod export;
mod filter;
mod findings;
mod formats;
mod jfr;
mod layers;
mod library;
mod loading;
mod long_lanes;
#[cfg(unix)]
mod manual;
mod measurements;
mod metrics;
mod model;
mod numbers;
mod otf;
mod paje;
mod paraver;
mod pictures;
mod program;
#[cfg(unix)]
mod remote;
mod reported;
mod same_run;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod tau_events;
mod tau_profiles;
mod trees;
mod views;
#[cfg(feature = "gui")]
mod window;

/// The same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2027);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
