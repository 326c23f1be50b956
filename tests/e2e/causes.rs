//! The causes that `explain` names, and `tmin`, on inputs with a structure.

use crate::support::{Ran, Sandbox};
use serde_json::{json, Value};

/// The last object that a command prints for an input of a format.
fn result(verb: &str, format: &str, input: &[u8]) -> Value {
    let project = Sandbox::of("tests/fixtures/explain");
    project.write("input", input);
    let ran = Ran::of(project.tool(&format!("{verb} formats input --json")).env("FAULT", format));
    serde_json::from_str(ran.exits(0).stdout.lines().last().unwrap()).unwrap()
}

fn clip(body: &[u8]) -> Vec<u8> {
    let sum = body.iter().fold(7_u32, |sum, &it| (sum ^ u32::from(it)).wrapping_mul(0x0100_0193));
    [&sum.to_le_bytes(), body].concat()
}

#[test]
fn a_number_behind_a_checksum_is_the_only_cause_with_its_range_and_the_test_that_let_it_through() {
    let result = result("explain --seed 1", "clip", &clip(b"CLIP\x02\x00 and more"));
    let [cause] = &result["causes"].as_array().unwrap()[..] else { panic!("{}", result["causes"]) };
    let fields = [
        "/at",
        "/length",
        "/kind",
        "/value",
        "/cures",
        "/field",
        "/location/line",
        "/last_check/line",
    ];
    let fields = Value::from_iter(fields.map(|it| cause.pointer(it).cloned()));
    assert_eq!(fields, json!([8, 2, "big_endian", "512", [["0", "299"]], null, 27, 24]), "{cause}");
}

#[test]
fn tmin_mends_a_checksum_and_lengths_within_lengths() {
    let small = result("tmin", "clip", &clip(&[b"CLIP\x02\x00", &[b'x'; 500][..]].concat()));
    assert_eq!(small["input"]["length"], 10);

    let boxed = |tag: u8, contents: &[u8]| {
        [&(contents.len() as u16 + 3).to_be_bytes()[..], &[tag], contents].concat()
    };
    let wrap = |inner: Vec<u8>, tag| {
        boxed(tag, &[boxed(b'x', &[0xee; 150]), inner, boxed(b'y', &[0xdd; 90])].concat())
    };
    let input = [b'c', b'b', b'a'].into_iter().fold(Vec::new(), wrap);
    assert_eq!(result("tmin", "boxes", &input)["input"]["hex"], "000961000662000363");
}

#[test]
fn a_stack_overflow_names_its_cycle_and_the_piece_that_repeats() {
    let result = result("explain --seed 1 --time 6s", "nesting", &b"( ".repeat(140));
    let cause = &result["causes"][0];
    assert_eq!(
        (&cause["kind"], &cause["piece"]),
        (&json!("repetition"), &json!("2820")),
        "{cause}"
    );
    let cycle = result["cycle"].as_array().unwrap().iter().map(|it| it["function"].clone());
    assert_eq!(Value::from_iter(cycle), json!(["formats::list", "formats::item"]));
}

#[test]
fn a_timeout_names_its_piece_and_how_the_work_grows() {
    let result = result("explain --timeout 0.2 --time 4s", "rescan", &[b'['; 200_000]);
    assert_eq!(result["causes"][0]["piece"], "5b", "{}", result["causes"]);
    assert_eq!(result["scaling"]["degree"].as_f64().map(f64::round), Some(2.0));
}
