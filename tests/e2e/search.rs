//! The default search: what it finds, and what it stores.

use crate::support::{repository, Sandbox};

#[test]
fn every_puzzle_is_solved() {
    let project = Sandbox::of("tests/suites/puzzles");
    for target in [
        "bad",
        "keywords",
        "numbers",
        "checksum",
        "combination",
        "long",
        "arrays",
        "floats",
        "sum",
        "arithmetic",
        "lengths",
    ] {
        project
            .run(&format!("run {target} --seed 1 --runs 20000000 --no-minimize"))
            .exits(1)
            .prints("    solved\n");
    }
    assert_eq!(project.run_binary(&project.build("arrays"), "-seed=1 -runs=100000").code, Some(77));
}

#[test]
fn a_piece_is_repeated_until_the_stack_or_the_time_runs_out_but_not_past_the_limit_on_length() {
    let project = Sandbox::of("tests/suites/puzzles");
    let search = "--seed 1 --runs 300000 --no-minimize";
    project.run(&format!("run depth {search} --max-len 4096")).exits(0);
    project
        .run(&format!("run depth {search}"))
        .exits(1)
        .prints("stack overflow")
        .prints("the stack grows by ");
    let failure =
        project.run(&format!("run cost {search} --timeout 1 --json")).exits(1).object("failure");
    let degree = failure["scaling"]["degree"].as_f64();
    assert!(
        failure["kind"] == "timeout" && degree.is_some_and(|it| it >= 1.5),
        "{}",
        failure["scaling"]
    );
}

#[test]
fn a_seed_and_a_count_of_runs_give_the_same_corpus_even_with_hash_maps() {
    let corpus = |seed, folder: &str| {
        let project = Sandbox::features();
        std::fs::create_dir(project.path(folder)).unwrap();
        project
            .run(&format!("run words {folder} --seed {seed} --runs 100000"))
            .exits(0)
            .prints("in 100,000 runs");
        project.files(folder)
    };
    let first = corpus(7, "a");
    assert!(first.len() > 50);
    assert!(first == corpus(7, "a-folder-with-a-much-longer-name"));
    assert!(first != corpus(8, "a"));
}

#[test]
fn the_corpus_is_named_by_sha1_and_resumed() {
    let project = Sandbox::features();
    let edges = |stderr: &str| {
        stderr.rsplit_once("edges ").unwrap().1.split_once('/').unwrap().0.to_owned()
    };
    let first = project.run("run looping --seed 1 --runs 20000").exits(0);
    let corpus = project.files("corpus/looping");
    for (name, input) in &corpus {
        assert_eq!(*name, sha1_smol::Sha1::from(input).digest().to_string());
    }
    let second = project
        .run("run looping --runs 0")
        .exits(0)
        .says(&format!("from {} stored inputs", corpus.len()));
    assert_eq!(edges(&second.stderr), edges(&first.stderr));
    assert_eq!(project.files("corpus/looping"), corpus);
}

#[test]
fn seeds_are_read_from_nested_folders_and_what_cannot_be_read_is_one_error() {
    let project = Sandbox::features();
    project.write("seeds/password/empty", "");
    project.write("seeds/password/nested/nearly", "swordéfish!");
    std::os::unix::fs::symlink("nowhere", project.path("seeds/password/broken")).unwrap();
    std::fs::File::create(project.path("seeds/password/huge")).unwrap().set_len(1 << 30).unwrap();
    let ran = project.run("run password --runs 0").exits(2).says("from 2 stored inputs");
    ran.says("error: 2 of the stored inputs could not be run");
    project.write("seeds/password/nested/exactly", "swordéfish");
    project.run("run password --runs 0").exits(1).prints("guessed");
}

#[test]
fn a_dictionary_supplies_what_no_comparison_reveals() {
    let project = Sandbox::features();
    project.write("words.dict", "# one word\r\nsecret=\"sword\\xC3\\xA9fish\"");
    project.run("run password --seed 1 --runs 50000").exits(0);
    project.run("run password --seed 1 --runs 50000 --dict words.dict").exits(1).prints("guessed");
    project
        .run_binary(&project.build("password"), "-seed=1 -runs=50000 -dict=words.dict")
        .exits(77);
}

#[test]
fn no_input_is_longer_than_the_limit() {
    let project = Sandbox::of("tests/suites/puzzles");
    project.run("run long --seed 1 --runs 200000 --max-len 2999").exits(0);
    project.run("run long --seed 1 --runs 200000 --max-len 3000").exits(1);
}

#[test]
fn a_search_ends_at_its_time_limit_or_on_a_plateau() {
    let project = Sandbox::features();
    project.run("run looping --time 300ms").exits(0).prints("No failure");
    project
        .run("run looping --until-plateau 1.2s")
        .exits(0)
        .says(" runs/s  edges ")
        .says("next edge in ~");
    let ran = project.run_binary(
        &project.build("looping"),
        "-max_total_time=1 -frobnicate=1 -print_final_stats=1",
    );
    assert!(ran.exits(0).says("unknown flag -frobnicate").says("INITED").runs() > 0);
}

#[test]
fn our_own_parsers_survive_fuzzing() {
    let project = Sandbox::of("tests/fixtures/own");
    for source in [
        "runtime/src/modes/dictionary_file.rs",
        "runtime/src/process/sanitizer_report.rs",
        "runtime/harness/src/format.rs",
        "runtime/harness/src/text/syntax.rs",
        "runtime/harness/src/text/tokens.rs",
        "cargo-fuzzpath/src/base/units.rs",
    ] {
        let name = source.rsplit('/').next().unwrap();
        project.write(
            &format!("fuzz_targets/{name}"),
            std::fs::read(repository().join(source)).unwrap(),
        );
    }
    for folder in ["runtime/src/common", "cargo-fuzzpath/src/base/value"] {
        let link = project.path("fuzz_targets").join(folder.rsplit('/').next().unwrap());
        std::os::unix::fs::symlink(repository().join(folder), link).unwrap();
    }
    project.write("seeds/own_parsers/draw-zero", "a = 1 // draw 0");
    project.write("unclosed", "\\\"".repeat(200_000));
    project.run("run own_parsers unclosed").exits(0);
    project.run("run --seed 1 --runs 1000000").exits(0);
    assert!(project.files("corpus/own_parsers").len() > 100);
}
