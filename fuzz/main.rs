//! Gives libFuzzer the target that `TRACELOOM_FUZZ_TARGET` names. `fuzz/run` builds and runs it.

#![no_main]

#[path = "../tests/support/mod.rs"]
mod support;

use std::cell::RefCell;

use support::fuzzing::{self, Target};

fn chosen() -> Target {
    let name = std::env::var("TRACELOOM_FUZZ_TARGET").expect("TRACELOOM_FUZZ_TARGET names the target");
    if name == "index" {
        pass_over_overflows();
    }
    // libFuzzer ends the process without dropping anything, so a temporary folder would be left behind.
    fuzzing::target(&name, format!("target/fuzz/{name}/scratch").as_ref())
}

/// libFuzzer stops at every panic. These do not happen in a release, where sums of nonsense wrap.
fn pass_over_overflows() {
    let stop = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.payload_as_str().is_some_and(|message| message.ends_with("with overflow")) {
            stop(panic);
        }
    }));
}

thread_local! {
    static TARGET: RefCell<Target> = RefCell::new(chosen());
}

libfuzzer_sys::fuzz_target!(
    // With one thread, the same input takes the same path.
    init: rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap(),
    |input: &[u8]| {
        TARGET.with_borrow_mut(|target| target(input));
    }
);
