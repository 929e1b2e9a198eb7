//! A short, repeatable run of each target.

use tinytf_fuzz::{CHECKPOINT, GRAPH, RECORDS, Random, Search, TENSOR_PROTO, Target};
use tinytf_fuzz::{fuzzed_ops, op_search};

/// The inputs must reach past the first checks, and also fail in many ways.
fn search(target: &'static Target, rounds: usize, least_errors: usize) {
    let search = Search::new(target, (target.seeds)(), Random(1)).run(rounds);
    let (accepted, errors) = (search.successes.len(), search.error_count());
    assert!(accepted >= 50 && errors >= least_errors, "{accepted} accepted, {errors} errors");
}

#[test]
fn tensor_protos() {
    search(&TENSOR_PROTO, 20_000, 20);
}

#[test]
fn checkpoints() {
    search(&CHECKPOINT, 2000, 20);
}

#[test]
fn records() {
    search(&RECORDS, 1000, 20);
}

#[test]
fn graphs() {
    search(&GRAPH, 400, 20);
}

#[test]
fn ops() {
    let never_runs =
        |&(number, _): &(usize, _)| op_search(number, Random(1)).run(15).successes.is_empty();
    let unreached = fuzzed_ops().iter().enumerate().filter(never_runs);
    let unreached: Vec<_> = unreached.map(|(_, op)| op.name).collect();
    // Files and Python are out of reach, and a few ops need a longer search for a valid input.
    assert!(unreached.len() * 10 < fuzzed_ops().len(), "{unreached:?} never ran");
}
