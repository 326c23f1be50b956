//! C and C++ that build scripts compile. These tests need clang.

use super::{add_script, add_target, package};
use crate::support::Ran;

const NOTE: &str = "gives no coverage";

const LOCK: &str = "int is_open(const volatile unsigned char *p, unsigned long n) {
    if (n < 5) return 0;
    if (p[0] != 17) return 2;
    if (p[1] != 203) return 3;
    if (p[2] != 88) return 4;
    if (p[3] != 140) return 5;
    if (p[4] != 9) return 6;
    return 1;
}";

#[test]
fn c_guides_the_search_and_what_cannot_is_named() {
    let body = r#"extern "C" { fn is_open(data: *const u8, len: usize) -> i32; }
        assert_ne!(unsafe { is_open(data.as_ptr(), data.len()) }, 1);"#;
    let project = package("c_lock", body);
    project.write("lock.c", LOCK);
    // Clang has no nested functions.
    project.write("gnu.c", "int outer(void) { int inner(void) { return 1; } return inner(); }");
    project.write("main.c", "int main(void) { return 0; }");
    // As `configure` and cmake do, it links a program of its own.
    add_script(
        &project,
        r#"cc::Build::new().file("lock.c").compile("lock");
        let objects = cc::Build::new().files(["lock.c", "main.c"]).compile_intermediates();
        let mut link = std::process::Command::new("cc");
        assert!(link.args(objects).arg("-o").arg(out + "/own").status().unwrap().success());
        cc::Build::new().files(["lock.c", "gnu.c"]).compile("partly");"#,
    );
    let run = "run --seed 1 --runs 200000 --no-minimize";
    let ran = Ran::of(project.tool(run).env_remove("CC")).exits(1);
    ran.says(&format!("native code in `partly` {NOTE}"));
    let ran = Ran::of(project.tool("run --runs 1").env("CC", "gcc"));
    ran.exits(0).says(&format!("native code in `lock`, `partly` {NOTE}"));
    let ran = Ran::of(project.tool("cmin").env("CC", "gcc"));
    ran.exits(2).says("`lock` gave coverage then").says("Nothing was removed");
}

#[test]
fn the_library_of_cxx_is_linked_if_there_is_one_and_nothing_is_written_among_the_sources() {
    let body = r#"extern "C" { fn length(data: *const u8, len: usize) -> usize; }
        assert_eq!(unsafe { length(data.as_ptr(), data.len()) }, data.len());"#;
    let project = package("with_cxx", body);
    let source = "#include <string>\n\
        extern \"C\" size_t length(const char *p, size_t n) { return std::string(p, n).size(); }";
    project.write("length.cc", source);
    let script =
        r#"cc::Build::new().cpp(true).cpp_link_stdlib(None).file("length.cc").compile("length");"#;
    add_script(&project, script);
    // With that variable, it is the linker of a machine that has no such library.
    let linker = "#!/bin/sh\ncase $LACKS$* in 1-print-file-name=*) echo lib; exit;; \
        1*-lstdc++*) exit 1;; esac\nexec cc \"$@\"";
    project.write("linker", linker);
    project.write(".cargo/config.toml", "target.x86_64-unknown-linux-gnu.linker = './linker'");
    project.paste("chmod +x linker && cargo metadata --format-version 1").exits(0);

    let elsewhere = tempfile::tempdir().unwrap();
    let build = |line: &str| {
        let folder = elsewhere.path().display();
        project.paste(&format!("unset CXX; {line} -D --target-dir '{folder}'"))
    };
    let listing = || project.paste("ls -lAR --full-time").exits(0).stdout;
    let before = listing();
    let binary = build("cargo fuzzpath build with_cxx").exits(0).stdout;
    assert_eq!(listing(), before);
    project.run_binary(binary.trim_end().as_ref(), "-runs=100").exits(0);

    let run = "cargo fuzzpath run --runs 100";
    build(&format!("CUSTOM_LIBFUZZER_STD_CXX=none {run} with_cxx")).exits(2).says("undefined");
    let ran = build(&format!("CUSTOM_LIBFUZZER_STD_CXX=stdc++ {run} with_cxx")).exits(0);
    assert!(!ran.stderr.contains(NOTE), "{ran}");
    project.write("build.rs", "fn main() {}");
    add_target(&project, "with_cxx", "");
    build(&format!("LACKS=1 {run} with_cxx")).exits(0);
}
