//! Cargo's flags, configuration and environment mean what they do for cargo.

use super::{add_script, add_target, package};
use crate::support::{Ran, Sandbox};

#[test]
fn a_target_gets_the_environment_of_cargo_run_and_none_of_the_build() {
    let body = r#"
        extern "C" { fn answer() -> i32; }
        assert_eq!(unsafe { answer() }, 42);
        let var = |name| std::env::var(name).unwrap_or_default();
        let names = ["CONFIGURED", "SCRIPTED", "CARGO_PKG_NAME", "CARGO_ENCODED_RUSTFLAGS", "CC"];
        assert_eq!(names.map(var), ["config", "script", "surroundings", "", ""]);
        assert!(std::path::Path::new(&var("CARGO_MANIFEST_DIR")).join("answer.c").exists());"#;
    let project = package("surroundings", body);
    add_target(&project, "surroundings_too", body);
    project.write("answer.c", "int answer(void) { return 42; }");
    add_script(
        &project,
        r#"let mut cc = std::process::Command::new("cc");
        cc.args(["-shared", "-fPIC", "answer.c", "-o", &format!("{out}/libanswer.so")]);
        assert!(cc.status().unwrap().success());
        println!("cargo:rustc-link-search={out}\ncargo:rustc-link-lib=answer");
        println!("cargo:rustc-env=SCRIPTED=script");"#,
    );
    let runner = "[target.x86_64-unknown-linux-gnu]\nrunner = ['false', 'word']";
    project.write(".cargo/config.toml", format!("[env]\nCONFIGURED = 'config'\n{runner}"));
    project.write("seeds/surroundings_too/seed", "");
    let run = |arguments| Ran::of(project.tool(arguments).env_remove("CC"));
    run("run surroundings --runs 1").exits(0).says("native code in `answer` gives no coverage");
    run("test").exits(0).prints("passed");
}

#[test]
fn a_locked_or_read_only_build_changes_no_file_and_a_printed_command_keeps_the_flags() {
    let project = Sandbox::empty();
    let manifest = "[package]\nname = 'bolted'\nedition = '2021'\nversion = '1.0.0'\n";
    project.write("crate/Cargo.toml", manifest);
    project.write("crate/src/lib.rs", "pub fn check(data: &[u8]) { assert!(data.is_empty()) }");
    project.paste("cd crate && cargo fuzzpath init -t bolted").exits(0);
    let fuzz = "crate/fuzz/Cargo.toml";
    project.write(fuzz, project.text(fuzz).replace("arbitrary =", "# arbitrary ="));
    project.run("list --manifest-path crate").exits(2).says("the path of a Cargo.toml");
    project.run(&format!("build --manifest-path {fuzz}")).exits(0);

    // A workspace's new lock file is not taken in, and that is no error.
    project.paste("cd crate && cargo generate-lockfile && chmod a-w fuzz").exits(0);
    let written = || project.path("crate/fuzz/Cargo.lock").metadata().unwrap().modified().unwrap();
    let (before, ran) = (written(), project.run(&format!("build --manifest-path {fuzz}")));
    project.paste("chmod u+w crate/fuzz").exits(0);
    assert!(written() == before && !ran.stderr.contains("warning"), "{ran}");
    ran.exits(0);

    let flags = "--manifest-path crate/Cargo.toml --frozen";
    let found = project.run(&format!("run {flags} --seed 1 --runs 100")).exits(1);
    assert!(found.after("Reproduce:").contains(flags), "{found}");
    project.paste(found.after("Reproduce:")).exits(1);

    let changed = manifest.replace("1.0.0", "2.0.0") + "[profile.release]\nopt-level = 1\n";
    project.write("crate/Cargo.toml", changed);
    project.paste("cd crate && cargo generate-lockfile").exits(0);
    let before = project.files("crate/fuzz");
    for flag in ["--locked", "--frozen"] {
        project.run(&format!("build --manifest-path {fuzz} {flag}")).exits(2).says(flag);
    }
    assert_eq!(project.files("crate/fuzz"), before);

    project.append("crate/Cargo.toml", "[dependencies]\nfuzzpath-never-downloaded = '1'");
    project.run(&format!("build --manifest-path {fuzz} --offline")).exits(2).says("offline mode");
}

#[test]
fn lines_are_counted_however_cargo_is_configured() {
    let body = r#"
        include!(concat!(env!("OUT_DIR"), "/made.rs"));
        let unused_when_fuzzing = 1;
        #[cfg(not(fuzzing))]
        println!("{unused_when_fuzzing}");
        #[cfg(not(included))]
        compile_error!("lost");"#;
    let project = package("configured", body);
    let script = r#"std::fs::write(out + "/made.rs", "{ fn made() {} made() }").unwrap();"#;
    add_script(&project, script);
    project.write(
        ".cargo/config.toml",
        "include = ['more.toml']\n[build]\nrustflags = ['-Dwarnings']\nbuild-dir = 'between'\n\
         dep-info-basedir = 'src'\nrustc-wrapper = './wrapper'",
    );
    project.write(".cargo/more.toml", "build.rustflags = ['--cfg=included']");
    // As sccache does.
    project.write("wrapper", "#!/bin/sh\n[ \"$CARGO_INCREMENTAL\" != 1 ] && exec \"$@\"");
    project.write("seeds/configured/seed", "");
    let coverage = "chmod +x wrapper && unset RUSTC_WRAPPER && cargo fuzzpath coverage -D --target-dir built --json";
    let files = project.paste(coverage).exits(0).object("coverage")["files"].clone();
    let [file] = &files.as_array().unwrap()[..] else { panic!("{files}") };
    assert!(file["file"].as_str().unwrap().ends_with("src/bin/configured.rs"), "{file}");

    std::os::unix::fs::symlink("gone", project.path("seeds/configured/broken")).unwrap();
    let ran = project.paste(coverage).exits(2).says("1 of the stored inputs could not be run");
    assert_eq!(ran.says("configured/broken").object("coverage")["inputs"], 1);
}

#[test]
fn a_build_that_cannot_work_ends_with_the_cause_and_the_next_step() {
    let project = package("refused", "#[cfg(fuzzing)] compile_error!(\"not shipped\");");
    let ends_with = |ran: Ran, step: &str| {
        assert!(ran.stderr.lines().last().unwrap().contains(step), "{ran}");
        ran.exits(2)
    };
    ends_with(project.run("build"), "--no-cfg-fuzzing");
    let mut build = project.tool("build -s address");
    let ran = Ran::of(build.env("RUSTFLAGS", "-C target-feature=+sse2,+crt-static"));
    ends_with(ran, "Take that flag out").says("`+crt-static`");
}
