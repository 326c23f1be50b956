//! What a build takes from cargo, and what it says when it cannot be done.

mod binaries;
mod cargo;
mod native;

use crate::support::{repository, Sandbox};

/// A fuzz package with one target of its own name, which runs `body` on `data`.
pub fn package(name: &str, body: &str) -> Sandbox {
    let project = Sandbox::empty();
    let manifest = format!(
        "[package]\nname = '{name}'\nedition = '2021'\nmetadata.cargo-fuzz = true\n\
         [workspace]\n[dependencies]\nlibfuzzer-sys = '0.4'\n"
    );
    project.write("Cargo.toml", manifest);
    // With the other tests' versions, the dependencies are built already.
    let lock = repository().join("tests/fixtures/coverage/fuzz/Cargo.lock");
    project.write("Cargo.lock", std::fs::read(lock).unwrap());
    add_target(&project, name, body);
    project
}

fn add_target(project: &Sandbox, name: &str, body: &str) {
    let source = format!(
        "#![no_main]\nlibfuzzer_sys::fuzz_target!(|data: &[u8]| run(data));\n\
         fn run(data: &[u8]) {{ let _ = data; {body} }}\n"
    );
    project.write(&format!("src/bin/{name}.rs"), source);
}

/// Gives a package a build script with this body, which may use `out` and the `cc` crate.
pub fn add_script(project: &Sandbox, body: &str) {
    project.append("Cargo.toml", "[build-dependencies]\ncc = '1'\n");
    let start = "let out = std::env::var(\"OUT_DIR\").unwrap(); let _ = &out;";
    project.write("build.rs", format!("fn main() {{ {start} {body} }}"));
}
