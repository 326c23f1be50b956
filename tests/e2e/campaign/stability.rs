//! Coverage that does not come from the input is discounted.

use super::{project, run};
use crate::support::Sandbox;

#[test]
fn edges_that_come_and_go_are_shown_and_do_not_fill_the_corpus() {
    for habits in ["restless", "drifting"] {
        let project = project();
        for seed in 1..=3 {
            let ran =
                run(&project, habits, &format!("run meadow --seed {seed} --runs 50000 --json"));
            let ran = ran.exits(0).says("  unstable ");
            assert!(ran.object("summary")["unstable_edges"].as_u64().unwrap() > 20, "{ran}");
        }
        let corpus = project.files("corpus/meadow");
        assert!(corpus.len() < 20, "{habits}: {corpus:?}");
        let choices = corpus.values().map(|input| input.first().map_or(0, |byte| byte % 4));
        let steady = std::collections::BTreeSet::from_iter(choices);
        assert!(habits == "drifting" || steady.len() == 4, "{corpus:?}");
    }
}

#[test]
fn the_order_of_a_hash_map_shows_as_unstable_edges() {
    let ran = Sandbox::features().run("run words --seed 1 --runs 100000 --json").exits(0);
    assert!(ran.object("summary")["unstable_edges"].as_u64().unwrap() > 0, "{ran}");
}

#[test]
fn a_steady_target_has_no_unstable_edge() {
    let ran = project().run("run meadow --seed 1 --runs 50000 --json").exits(0);
    assert!(
        ran.object("summary")["unstable_edges"] == 0 && !ran.stderr.contains("unstable"),
        "{ran}"
    );
}
