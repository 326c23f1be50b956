//! What a target can count on, whatever the timeline.

use arbitrary::{Arbitrary, Unstructured};
use fuzzpath::Timeline;
use std::num::NonZeroU8;

fn stored(bytes: &[u8]) -> Timeline {
    Timeline::arbitrary(&mut Unstructured::new(bytes)).unwrap()
}

#[test]
fn kinds_are_drawn_by_weight_among_those_enabled() {
    let (t, mut counts) = (Timeline::random(1, 4000), [0_u32; 4]);
    t.run(|| {
        t.step("light").run(|| counts[0] += 1);
        t.step("heavy").weight(3).run(|| counts[1] += 1);
        t.step("barred").weight(100).when(false).run(|| counts[2] += 1);
        t.step("weightless").weight(0).run(|| counts[3] += 1);
    });
    assert!(counts[0].abs_diff(1000) < 100 && counts[0] + counts[1] == 4000, "{counts:?}");
}

#[test]
fn an_invariant_is_checked_after_every_step_wherever_it_stands() {
    let (t, mut steps, mut seen) = (Timeline::random(1, 5), 0, [vec![], vec![]]);
    t.run(|| {
        t.invariant(|| seen[0].push(steps));
        t.step("count").run(|| steps += 1);
        t.invariant(|| seen[1].push(steps));
    });
    assert_eq!(seen, [[1, 2, 3, 4, 5], [1, 2, 3, 4, 5]]);
}

#[test]
fn draws_keep_to_their_ranges_and_reach_both_ends() {
    let (t, mut seen) = (Timeline::random(2, 500), std::collections::BTreeSet::new());
    t.run(|| {
        t.step("draw").run(|| {
            seen.insert(t.range("small", -2..3));
            assert!(t.range("high", u64::MAX - 1..) >= u64::MAX - 1);
            assert!(!t.chance("never", 0.0) && t.chance("always", 1.0));
            t.range::<i64>("all", ..);
        });
    });
    assert_eq!(Vec::from_iter(seen), [-2, -1, 0, 1, 2]);
}

#[test]
fn an_empty_timeline_gives_the_simplest_values() {
    let t = stored(b"");
    assert_eq!([t.range("a", 5..9), t.range("b", -9..=-5), t.range("c", -9..9)], [5, -5, 0]);
    assert_eq!((t.any::<String>("d"), t.chance("e", 0.9)), (String::new(), false));
    assert_eq!(*t.pick("f", &["first", "second"]), "first");
    assert!(t.any::<NonZeroU8>("refuses zeros").get() > 0);
}

#[test]
fn a_timeline_ends_at_its_limit() {
    let (t, mut steps) = (stored(&[1; 100_000]), 0);
    t.run(|| t.step("count").run(|| steps += 1));
    assert_eq!(steps, 4096);
}

#[test]
fn another_version_is_refused() {
    assert!(Timeline::arbitrary(&mut Unstructured::new(b"FPTL\x02")).is_err());
}
