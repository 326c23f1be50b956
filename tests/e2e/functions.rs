//! `init` and `add` find the functions that take input, and write calls that reach them.

use crate::hunt::small_crate;
use crate::support::Sandbox;
use serde_json::Value;

fn added(project: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&project.run(&format!("{arguments} --json")).exits(0).stdout).unwrap()
}

#[test]
fn every_listed_function_gets_a_call_that_compiles_and_delivers_the_input() {
    let project = Sandbox::of("tests/fixtures/api");
    let first = added(&project, "init -t api_shapes");
    assert_eq!((&first["type"], &first["function"]), (&"added".into(), &"shapes::parse".into()));
    let others = first["other_functions"].as_array().unwrap().iter();
    let mut functions: Vec<&str> = others.map(|path| path.as_str().unwrap()).collect();
    functions.sort();
    let expected = "Events::over Header::start Machine::feed Records::open Tokens::new \
        Version::from_str Version::try_from Version::unpack as_bytes by_macro copy from_member generic \
        into_buffer nested::inline::characters nested::surfaced owned";
    assert_eq!(functions.join(" ").replace("shapes::", ""), expected);

    // One target holds all the bodies, to spare a build for each.
    let mut all = String::new();
    for (index, function) in functions.iter().enumerate() {
        let target = added(&project, &format!("add shape{index} --function {function}"));
        let source = String::from_utf8(project.read(target["file"].as_str().unwrap())).unwrap();
        let closure = source.split_once("fuzz_target!").unwrap().1.trim_end_matches([';', '\n']);
        let input = if closure.starts_with("(|text") { "\"hello\"" } else { "b\"hello\"" };
        all += &format!("{closure}({input});\n");
    }
    let start = "#![no_main]\n#![deny(warnings)]\nlibfuzzer_sys::fuzz_target!(|_data: &[u8]| {";
    project.write("fuzz/fuzz_targets/api_shapes.rs", format!("{start}\n{all}}});"));
    project.write("input", "");
    let ran = project.run("run api_shapes input").exits(0);
    for name in functions.iter().map(|path| path.rsplit("::").next().unwrap()) {
        assert_eq!(ran.after(&format!("saw {name} ")), "hello");
    }
}

#[test]
fn add_picks_by_path_by_name_or_what_has_no_target_yet() {
    let project = Sandbox::of("tests/fixtures/api");
    project.run("init").exits(0).prints("It calls `shapes::parse`").prints("more\n");
    assert_ne!(added(&project, "add second")["function"], "shapes::parse");
    assert_eq!(added(&project, "add as-bytes")["function"], "shapes::as_bytes");
    for (index, path) in ["Tokens::new", "crate::lazy::Lexer::new", "new"].iter().enumerate() {
        let target = added(&project, &format!("add by_path{index} --function {path}"));
        assert_eq!(target["function"], "shapes::Tokens::new");
    }

    let manifest = project.read("fuzz/Cargo.toml");
    project.run("add x --function prase").exits(2).says("Did you mean `parse`?");
    project.run("add x --function parse_optional").exits(2).says("write the call by hand");
    project.write("fuzz/fuzz_targets/mine.rs", "// Mine.");
    project.run("add mine --function parse").exits(2).says("never overwritten");
    assert_eq!(project.read("fuzz/Cargo.toml"), manifest);

    let with_feature = String::from_utf8(manifest)
        .unwrap()
        .replace("api-shapes = {", "alias = { package = \"api-shapes\", features = [\"off\"],");
    project.write("fuzz/Cargo.toml", with_feature);
    assert_eq!(
        added(&project, "add x --function parse_optional")["function"],
        "alias::parse_optional"
    );
}

#[test]
fn a_function_that_takes_a_files_name_comes_last_and_with_none_the_target_is_a_placeholder() {
    let project = small_crate("tidy", "pub fn parse(config_path: &str) -> usize { config_path.len() }\npub fn count(text: &str) -> usize { text.len() }");
    project.run("init -t tidy").exits(0).prints("It calls `tidy::count`");
    project.write("src/lib.rs", "pub fn double(n: u8) -> u8 { n }");
    project.run("add tidier").exits(0).prints("Call your code");
    project.run("run tidier --runs 10").exits(0).says("reaches none of the crate's code");
}
