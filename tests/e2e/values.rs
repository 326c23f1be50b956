//! Typed inputs as values: `.value` files, `fmt` of many inputs, and `run --sample`.

use crate::settings::checked;
use crate::support::{Ran, Sandbox};

const BAD_ORDER: &str = "\u{feff}Order {\r\n\tis_urgent: true,\r\n\tquantity: 123_456,\r\n}\r\n";
const CALM_ORDER: &str = "Order { quantity: 7, is_urgent: false }";

#[test]
fn every_command_takes_a_value_for_its_bytes_and_names_its_file() {
    let (project, seed) = (Sandbox::features(), "seeds/typed/deep/bad.value");
    project.write(seed, BAD_ORDER);
    project.run("run typed --runs 0 --no-minimize").exits(1).prints("bad order");
    for command in [format!("run {seed}"), "test typed".to_owned(), format!("path {seed}")] {
        let failures = project.run(&format!("{command} --json")).objects("failure");
        let failure = failures.iter().find(|it| it["file"] == project.path(seed).to_str().unwrap());
        assert_eq!(failure.unwrap()["input"]["hex"], "40e2010001", "{command}");
    }
    project.run(&format!("tmin {seed}")).exits(0).prints("quantity: 123456");
    project.run(&format!("tmin {seed} --output small.value")).exits(2).says("read as a value");

    project.write("corpus/typed/calm.value", CALM_ORDER);
    project.run("cmin typed").exits(0);
    assert_eq!(project.text("corpus/typed/calm.value"), CALM_ORDER);
    project.run("build typed --out out").exits(0);
    let archive = project.read("out/typed_seed_corpus.zip");
    let holds = |bytes: &[u8]| archive.windows(bytes.len()).any(|it| it == bytes);
    assert!(holds(b"\x40\xe2\x01\x00\x01") && !holds(b"Order"));
    project.run_binary(&project.path("out/typed"), seed).exits(0).says("is read as bytes");
    project.run("fmt looping corpus/typed/calm.value").exits(0).prints("b\"Order { quantity: 7");
}

#[test]
fn a_value_that_cannot_be_matched_is_an_error_and_hides_no_failure() {
    let project = Sandbox::features();
    project.write("seeds/typed/odd.value", "Order {\n quantity: -1,\n is_urgent: true }");
    let cause = "seeds/typed/odd.value:2: cannot match `quantity`: the text has `-1`, and the nearest input has `0`";
    project.run("run typed --runs 10").exits(2).says(cause);
    project.run("test typed").exits(2).says(cause);
    project.write("seeds/typed/bad.value", BAD_ORDER);
    project.run("test typed").exits(1).says(cause).prints("bad order");
}

#[test]
fn a_value_is_kept_as_bytes_that_cargo_test_guards() {
    let project = checked("");
    project.write("heavy.value", "Parcel { weight: 201, _marks: {0, 1, 2, 3, 4, 5} }");
    project.run("keep checked_typed heavy.value").exits(0).prints("and so does `cargo test`");
    assert_eq!(project.read("fuzz/regressions/checked_typed/heavy"), [201]);
}

#[test]
fn fmt_names_each_of_several_files_and_goes_on_past_one_that_does_not_decode() {
    let project = Sandbox::features();
    project.write("some/a", "x");
    project.write("some/b", [7, 0, 0, 0, 0]);
    let one = project.run("fmt typed some/b").exits(0).stdout;
    assert_eq!(one, "Order {\n    quantity: 7,\n    is_urgent: false,\n}\n");
    let all = project.run("fmt typed some").exits(2).says("some/a does not decode").stdout;
    assert_eq!(all, format!("// some/b\n{one}"));
    project.write("again.value", all);
    let decoded = project.run("fmt typed again.value some/b --json").exits(0).objects("decoded");
    assert!(decoded[0]["file"].as_str().unwrap().ends_with("again.value"));
    assert_eq!(decoded[0]["input"], decoded[1]["input"]);
}

#[test]
fn a_sample_is_spread_over_the_search_and_tells_what_was_rejected() {
    let sample = |arguments: &str| -> Ran {
        Sandbox::features().run(&format!("run --seed 1 --sample {arguments}")).exits(0)
    };
    let samples = sample("20 picky --runs 20000 --json").objects("sample");
    let runs = Vec::from_iter(samples.iter().map(|it| it["run"].as_u64().unwrap()));
    assert!(
        runs.len() == 20 && runs.is_sorted() && runs[0] < 5000 && runs[19] > 15_000,
        "{runs:?}"
    );
    for it in &samples {
        assert_eq!(it["is_rejected"], !it["input"]["hex"].as_str().unwrap().starts_with("4f4b"));
    }
    // With no limit it ends by itself.
    assert_eq!(sample("3 words").prints("\n\"").stdout.matches("// run ").count(), 3);
}
