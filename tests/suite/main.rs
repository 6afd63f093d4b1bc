//! All tests that go through the library's public interface or the program, as one binary so that it links once.

mod cli;
mod damage;
mod filter;
mod formats;
mod layers;
mod loading;
mod model;
mod numbers;
mod pictures;
mod program;
mod settings;
#[path = "../support/mod.rs"]
mod support;
#[cfg(feature = "gui")]
mod window;

/// The same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2027);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
