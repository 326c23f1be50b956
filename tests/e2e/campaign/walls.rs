//! What the search does to get further never makes a sound target fail.

use super::{project, run};

const SEARCH: &str = "run minefield --no-minimize --seed 1 --runs 100000 --memory-limit 256MiB";

#[test]
fn memory_that_grows_faster_than_the_input_is_a_failure_and_a_steep_linear_growth_is_none() {
    run(&project(), "hoarding", SEARCH)
        .exits(1)
        .prints("the memory grows as n^")
        .prints("--max-len");
    run(&project(), "linear", SEARCH).exits(0);
}

#[test]
fn a_recursive_type_is_not_blamed_for_the_depth_of_its_decoder() {
    run(&project(), "typed", SEARCH).exits(0);
}

#[test]
fn a_target_that_blocks_the_signal_of_breakpoints_does_without_them() {
    run(&project(), "deaf", SEARCH).exits(0).prints("in 100,000 runs");
}

#[test]
fn a_long_input_is_never_tried_while_the_only_job_runs_another() {
    run(&project(), "lone", &SEARCH.replace("100000", "40000")).exits(0);
}
