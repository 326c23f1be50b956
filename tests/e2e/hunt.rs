//! `hunt` writes targets for a whole API, and tells its bugs from its preconditions.

use crate::support::{Ran, Sandbox};
use serde_json::Value;
use std::collections::BTreeSet;

const HUNT: &str = "hunt --seed 1 -j1";

fn with_verdict(ran: &Ran, verdict: &str) -> Vec<Value> {
    ran.objects("failure").into_iter().filter(|it| it["verdict"] == verdict).collect()
}

/// The lines of the crate's sources at which these failures are.
fn lines(failures: &[Value]) -> BTreeSet<String> {
    let line = |at: &Value| {
        let source =
            std::fs::read_to_string(at["file"].as_str().filter(|it| !it.contains("/fuzz/"))?)
                .ok()?;
        Some(source.lines().nth(at["line"].as_u64()? as usize - 1)?.trim().to_owned())
    };
    failures.iter().filter_map(|failure| line(&failure["location"])).collect()
}

fn marked(project: &Sandbox, comment: &str) -> BTreeSet<String> {
    let sources = project.text("src/lib.rs") + &project.text("src/shapes.rs");
    sources
        .lines()
        .filter(|line| line.ends_with(comment))
        .map(|line| line.trim().to_owned())
        .collect()
}

/// A crate of one source file.
pub fn small_crate(name: &str, source: &str) -> Sandbox {
    let project = Sandbox::empty();
    project.write("Cargo.toml", format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n"));
    project.write("src/lib.rs", source);
    project
}

#[test]
fn every_kind_of_bug_is_found_judged_and_reproduced_by_a_plain_test() {
    let project = Sandbox::of("tests/fixtures/quarry");
    let sample = project.read("samples/one.rec");
    // The `unsafe` code of serde_json would cost a twin.
    let ran = project.run(&format!("{HUNT} -s none --runs 400000 --json --html")).exits(1);
    let (bugs, preconditions) = (with_verdict(&ran, "bug"), with_verdict(&ran, "precondition"));
    assert_eq!(lines(&bugs), marked(&project, "// bug"), "{ran}");
    assert!(lines(&preconditions).is_superset(&marked(&project, "// precondition")), "{ran}");
    let calls = |all: &[Value]| {
        BTreeSet::from_iter(
            all.iter().map(|it| format!("{} {}", it["check"], it["call"]).replace('"', "")),
        )
    };
    for check in [
        "law Name: equal values hash alike",
        "law Countdown: size_hint bounds the number of items",
        "round_trip Offset::to_string, then from_str",
        "round_trip Celsius::serialize, then deserialize",
    ] {
        assert!(calls(&bugs).contains(check), "no {check}\n{ran}");
    }
    assert!(
        calls(&preconditions).is_superset(
            &["null shapes::reserve", "null Stack::index<u8>"].map(String::from).into()
        ),
        "{ran}"
    );
    assert!(bugs.iter().all(|bug| bug["test"]["reproduces"] == true), "{ran}");
    assert_eq!(project.read("samples/one.rec"), sample);

    let second = &bugs.iter().find(|it| it["call"] == "Stack::second").unwrap()["test"]["source"];
    let expected = "#[test]\nfn stack_second_does_not_panic() {\n    use quarry::Builder;\n    \
        let mut stack = Builder::default().limit(2).build::<u8>();\n    stack.push(0);\n    stack.push(0);\n    stack.second();\n}\n";
    assert_eq!(second, expected);

    let summary = ran.object("hunt");
    let reason = |name: &str| {
        let mut uncalled = summary["not_called"].as_array().unwrap().iter();
        uncalled.find(|it| it["function"] == format!("quarry::shapes::{name}")).unwrap()["reason"]
            .to_string()
    };
    assert!(
        reason("never").contains("unsafe")
            && reason("close").contains("`Handle`")
            && reason("only_in_docs").contains("does not compile")
    );
    let coverage = project.run("coverage --all --json").exits(0).object("coverage");
    assert_eq!(coverage["lines"], summary["lines"]);
    assert!(
        coverage["lines"]["covered"].as_f64()
            > coverage["lines"]["total"].as_f64().map(|it| it * 0.85),
        "{coverage}"
    );
    let page = project.text("fuzz/coverage/hunt.html");
    assert!(
        page.contains("build::&lt;u8&gt;()")
            && page.contains("Not called")
            && !page.contains("<u8>")
    );

    // A second hunt reports the same from what is stored, and the other commands take the targets.
    let again =
        project.run(&format!("{HUNT} -s none --runs 1")).exits(1).prints("This test reproduces it");
    let again = again
        .prints(&format!("{} bugs in quarry", bugs.len()))
        .prints("--features names them: extra");
    project.paste(again.after("Reproduce:")).exits(1);
    let file = bugs.iter().find(|it| it["call"] == "Field::payload").unwrap()["file"].to_string();
    project.run(&format!("tmin {file}")).exits(0);
    project.run(&format!("explain {file}")).exits(0);
    let stored = project.files("fuzz/artifacts/hunt_stack");
    let input = &bugs.iter().find(|it| it["call"] == "Stack::second").unwrap()["file"];
    let small =
        project.run(&format!("tmin {input}")).exits(0).prints("Met on the way and not saved");
    assert!(!small.to_string().contains("aborting"), "{small}");
    let input = &preconditions.iter().find(|it| it["call"] == "Stack::index<u8>").unwrap()["file"];
    project.run(&format!("tmin {input}")).exits(0).prints(".preconditions/minimized");
    assert_eq!(project.files("fuzz/artifacts/hunt_stack"), stored);
    project.run("test hunt_parse_record -s none").exits(1).prints("too short");
    project.run("run hunt_builder -s none --runs 0").exits(0);
    assert_eq!(project.run_binary(&project.build("hunt_parse_record"), &file).code, Some(77));
}

const COUNTER: &str = "pub struct Counter(u8);
impl Counter {
    pub fn new() -> Self { Self(0) }
    pub fn down(&mut self) { self.0 -= 1 }
    pub fn set(&mut self, to: u8) { assert!(to < 3); self.0 = to }
}
";

#[test]
fn a_verdict_can_be_overruled_and_stays_so_when_its_line_moves() {
    let project = small_crate("overruled", COUNTER);
    let hunt = || project.run(&format!("{HUNT} --runs 2000 --json"));
    let first = hunt().exits(1);
    let [bug, precondition] = ["bug", "precondition"].map(|it| with_verdict(&first, it).remove(0));
    project
        .run(&format!("keep --verdict precondition {}", bug["file"]))
        .exits(0)
        .prints("fuzz/known/hunt_counter/");
    project.write("src/lib.rs", format!("\n\n{COUNTER}"));
    let second = hunt().exits(0);
    assert!(
        with_verdict(&second, "precondition").iter().any(|it| it["reason"] == "you marked it so"),
        "{second}"
    );
    project.run("run hunt_counter --runs 2000 --seed 1").exits(0);
    project.run("test").exits(0);

    // Neither verdict covers another failure of the same input.
    project.write(
        "src/lib.rs",
        COUNTER
            .replace("self.0 -= 1", "[0][usize::from(self.0) + 1];")
            .replace("assert!(to < 3)", "[0; 3][usize::from(to)]"),
    );
    let other =
        project.run("run hunt_counter --runs 2000 --seed 1 --keep-going --no-minimize").exits(1);
    other.says("its verdict does not count").prints("2 distinct failures");
    project.write("src/lib.rs", COUNTER);
    for name in project.files("fuzz/artifacts/hunt_counter").keys() {
        std::fs::remove_file(project.path("fuzz/artifacts/hunt_counter").join(name)).unwrap();
    }

    let name = precondition["file"].as_str().unwrap().rsplit('/').next().unwrap();
    project.run("run precondition").exits(1).prints(name);
    project.run(&format!("keep --verdict bug {name}")).exits(0);
    assert_eq!(with_verdict(&hunt().exits(1), "bug")[0]["call"], "Counter::set");
    project.run("run hunt_counter --runs 2000 --seed 1").exits(1).prints("to < 3");
}

#[test]
fn a_panic_that_one_caller_documents_is_still_a_bug_of_another() {
    let source = "fn at(index: u8) -> u8 { [1, 2, 3][usize::from(index)] }\n\
        /// # Panics\n/// Past the end.\npub fn get(index: u8) -> u8 { at(index) }\n\
        pub fn rare(index: u8, key: u16) -> u8 { if key == 4711 { at(index) } else { 0 } }\n";
    let project = small_crate("helped", source);
    project.run(&format!("{HUNT} --runs 300 get")).exits(0).prints("1 precondition");
    project.run("run hunt_functions --runs 200000 --seed 1 --no-minimize").exits(1).prints("4711");
    std::fs::remove_dir_all(project.path("fuzz/artifacts")).unwrap();
    assert_eq!(
        with_verdict(&project.run(&format!("{HUNT} --runs 200000 --json")).exits(1), "bug")[0]
            ["call"],
        "rare"
    );
}

#[test]
fn a_second_hunt_follows_the_api_and_leaves_edited_files_alone() {
    let project = small_crate(
        "followed",
        "pub struct Old;\nimpl Old { pub fn go(&self) {} }\npub fn half(n: u8) -> u8 { n / 2 }\n",
    );
    project
        .run(&format!("{HUNT} --runs 100"))
        .exits(0)
        .prints("No bug in followed")
        .prints("100.0% of the crate's lines");
    let file = "fuzz/hunt/followed/functions.rs";
    project.write(file, project.text(file).replace("half(n)", "half(n | 1)"));
    let edited = project.text(file);
    project
        .paste("cd fuzz && rustfmt --edition 2021 --config hard_tabs=true hunt/followed/old.rs")
        .exits(0);

    project.write(
        "src/lib.rs",
        format!("pub fn half(n: u8) -> u8 {{ n / 2 }}\npub fn new(_: u8) {{}}\n{COUNTER}"),
    );
    project.run(&format!("{HUNT} --runs 100 half")).exits(0).says("functions.rs has your edits");
    assert_eq!(project.run("list").exits(0).stdout, "hunt_counter\nhunt_functions\n");
    assert!(project.text(file) == edited && !project.path("fuzz/hunt/followed/old.rs").exists());

    project.write("src/lib.rs", format!("pub fn new(_: u8) {{}}\n{COUNTER}"));
    project
        .run(&format!("{HUNT} --runs 1000"))
        .exits(1)
        .says("has your edits and does not compile");
    assert_eq!(project.text(file), edited);
}

#[test]
fn a_kept_bug_fails_cargo_test_until_it_is_fixed_and_is_not_disarmed_by_a_new_method() {
    let source = "pub struct Pair(u8);\nimpl Pair {\n\
        pub fn parse(bytes: &[u8]) -> Option<Self> { bytes.first().map(|&it| Self(it)) }\n\
        pub fn less(&self, by: bool) -> u8 { if by { self.0 - 1 } else { 0 } }\n}\n";
    let project = small_crate("paired", source);
    let bug = with_verdict(&project.run(&format!("{HUNT} --runs 100000 --json")).exits(1), "bug")
        .remove(0);
    assert_eq!(bug["target"], "hunt_parse_pair");
    project.run(&format!("keep {}", bug["file"])).exits(0).prints("so does `cargo test`");
    std::fs::remove_dir_all(project.path("fuzz/artifacts")).unwrap();

    project.write("src/lib.rs", source.replace("self.0 - 1", "self.0.saturating_sub(1)"));
    Ran::of(&mut project.cargo_test()).exits(0);
    project.run("test hunt_parse_pair").exits(0);

    // The same choices now name another call.
    let file = "fuzz/hunt/paired/pair.rs";
    project.write("src/lib.rs", source);
    project.write(
        file,
        project.text(file).replace("Pair::less", "Pair::other").replace("this.less(by)", "by"),
    );
    project.run("test hunt_parse_pair").exits(1).prints("no longer means what it meant");
    Ran::of(&mut project.cargo_test()).exits(101).prints("has changed from");
}

#[test]
fn every_member_of_a_workspace_is_hunted_unless_one_is_named() {
    let project = Sandbox::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = [\"fine\", \"faulty\", \"tool\", \"bare\"]\nresolver = \"2\"\n",
    );
    let members = [
        (
            "fine",
            "lib",
            "#[cfg(feature = \"more\")] pub fn more(_: u8) {}\npub fn same(n: u8) -> u8 { n }",
        ),
        ("faulty", "lib", "pub fn less(n: u8) -> u8 { n - 1 }"),
        ("bare", "lib", "pub struct Secret(());\npub fn open(_: Secret) {}"),
        ("tool", "main", "fn main() {}"),
    ];
    for (name, file, source) in members {
        project.write(
            &format!("{name}/Cargo.toml"),
            format!("[package]\nname = \"{name}\"\nedition = \"2018\"\n[features]\nmore = []\n"),
        );
        project.write(&format!("{name}/src/{file}.rs"), source);
    }
    let ran = project
        .run(&format!("{HUNT} --runs 400"))
        .exits(1)
        .prints("No bug in fine")
        .prints("1 bug in faulty")
        .prints("In all, 1 bug in 2 crates");
    project.paste(ran.after("Reproduce:")).exits(1);
    project
        .run(&format!("{HUNT} --runs 200 -p bare -p fine --features more"))
        .exits(0)
        .prints("Called 2 of 2");
    project.run("hunt -p fine --features mroe").exits(2).says("Did you mean `more`?");
    project.run("hunt -p tool").exits(2).says("has no library");
}

#[test]
fn a_fuzz_folder_that_lists_itself_as_a_member_goes_on_working() {
    let project =
        small_crate("listed", "pub fn adder(n: u8) -> impl Fn(u8) -> u8 { move |to| to + n }");
    project.run("init -t listed_own").exits(0);
    let manifest = project.text("fuzz/Cargo.toml");
    project.write(
        "fuzz/Cargo.toml",
        manifest.replace("[workspace]\n", "[workspace]\nmembers = [\".\"]\n"),
    );
    assert_ne!(project.text("fuzz/Cargo.toml"), manifest);
    project.run(&format!("{HUNT} --runs 5000")).exits(1).prints("This test reproduces it");
    project.run("list").exits(0).prints("listed_own");
}

#[test]
fn a_parser_with_one_path_for_all_that_it_accepts_gets_an_input_in_the_corpus() {
    let source = "pub fn parse(data: &[u8]) -> Option<u8> { Some(data[1]) }\n\
        pub fn repeat(text: &str, times: u8) -> String { text.repeat(times.into()) }";
    let ran = small_crate("straight", source).run(&format!("{HUNT} --runs 4000"));
    ran.exits(1).prints("100.0% of the crate's lines");
}

#[test]
fn with_nothing_to_fuzz_the_cause_is_named_and_nothing_is_written() {
    let project = small_crate("barren", "pub fn parse(_: &str) -> u8 { \"no\" }");
    project.run("hunt").exits(2).says("`barren` does not compile").says("mismatched types");
    project.write("src/lib.rs", "pub struct Secret(());\npub fn open(_: Secret) {}");
    project.run("hunt").exits(2).says("there is no way to make a `Secret`");
    project.run("hunt opne").exits(2).says("Did you mean `open`?");
    assert!(!project.path("fuzz").exists());

    project.write("src/lib.rs", "pub fn parse(_: &str) -> u8 { \"no\" }");
    project.run("init").exits(0).says("does not compile").prints("placeholder");
}

#[test]
fn a_test_declares_as_mutable_what_is_changed_to_make_a_value() {
    let source = "#[derive(Default)] pub struct Mint;
        impl Mint { pub fn coin(&mut self, _: Till, metal: u8) -> Coin { Coin(metal) } }
        pub struct Coin(u8);
        #[derive(Default)] pub struct Till;
        impl Till { pub fn sum(&self, a: Coin, b: Coin) -> u8 { a.0 * b.0 } }";
    let project = small_crate("minting", source);
    project.leave_the_harness_unoptimized();
    let bug = project.run(&format!("{HUNT} --runs 4000 --json")).exits(1).object("failure");
    assert_eq!(bug["test"]["reproduces"], true, "{bug}");
}
