//! What the harness says when it is misused.

use fuzzpath::Timeline;

#[test]
#[should_panic(expected = "`size` is used between steps")]
fn a_draw_between_steps_fails_even_with_no_steps() {
    let t = Timeline::random(1, 0);
    t.run(|| _ = t.range("size", 0..9));
}

#[test]
#[should_panic(expected = "use `.weight(...)`")]
fn a_draw_in_a_precondition_fails_as_soon_as_it_is_reached() {
    let (t, mut count) = (Timeline::random(1, 3), 0);
    t.run(|| t.step("count").when(count < 3 || t.chance("more", 0.5)).run(|| count += 1));
}

#[test]
#[should_panic(expected = "two enabled steps are named `a`")]
fn two_enabled_steps_of_one_name_fail_even_with_no_steps() {
    let t = Timeline::random(1, 0);
    t.run(|| ["a", "b", "a"].into_iter().for_each(|name| t.step(name).run(|| ())));
}

#[test]
fn steps_may_share_a_name_if_they_take_turns() {
    let (t, mut count) = (Timeline::random(1, 9), 0);
    t.run(|| {
        t.step("flip").when(count % 2 == 0).run(|| count += 1);
        t.step("flip").when(count % 2 == 1).run(|| count += 1);
    });
    assert_eq!(count, 9);
}

#[test]
#[should_panic(expected = "the step `inner` is inside another step")]
fn a_step_in_a_step() {
    let t = Timeline::random(1, 1);
    t.run(|| t.step("outer").run(|| t.step("inner").run(|| ())));
}

#[test]
#[should_panic(expected = "an invariant is inside a step")]
fn an_invariant_in_a_step() {
    let t = Timeline::random(1, 1);
    t.run(|| t.step("outer").run(|| t.invariant(|| ())));
}

#[test]
#[should_panic(expected = "`Timeline::run` is called inside a step")]
fn a_run_in_a_step() {
    let t = Timeline::random(1, 1);
    t.run(|| t.step("outer").run(|| t.run(|| ())));
}

#[test]
#[should_panic(expected = "two pools are named `file`")]
fn two_pools_of_one_name() {
    let t = Timeline::random(1, 0);
    let _ = (t.pool::<u8>("file"), t.pool::<u16>("file"));
}

#[test]
fn a_step_may_replace_a_pool_and_an_invariant_may_draw() {
    let (t, mut checks) = (Timeline::random(1, 5), 0);
    let mut files = t.pool::<u8>("file");
    t.run(|| {
        t.step("restart").run(|| files = t.pool("file"));
        t.invariant(|| checks += t.range("one", 1..2));
    });
    assert_eq!(checks, 5);
}

#[test]
#[should_panic(expected = "Add `.needs(&pool)`")]
fn a_draw_from_an_empty_pool() {
    let t = Timeline::random(1, 2);
    let mut files = t.pool("file");
    files.put(1);
    t.run(|| t.step("remove").run(|| _ = files.take()));
}

#[test]
#[should_panic(expected = "Add `.when(pool.len() >= 2)`")]
fn two_values_taken_from_a_pool_of_one() {
    let t = Timeline::random(1, 1);
    let mut files = t.pool("file");
    files.put(1);
    t.run(|| t.step("merge").needs(&files).run(|| _ = files.take() + files.take()));
}

#[test]
#[should_panic(expected = "`index` is drawn from the empty range 3..3\nGive the step a precon")]
fn an_empty_range() {
    Timeline::random(1, 1).range("index", 3..3);
}

#[test]
#[should_panic(expected = "`mode` is drawn from the empty list")]
fn an_empty_list() {
    Timeline::random(1, 1).pick::<u8>("mode", &[]);
}
