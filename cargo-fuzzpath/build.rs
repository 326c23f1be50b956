//! `embedded/` links to the runtime's and the harness's sources and the templates, which puts them
//! in the package. Cargo has to be told that the binary depends on them.

fn main() {
    println!("cargo::rerun-if-changed=embedded/runtime/");
    println!("cargo::rerun-if-changed=embedded/harness/");
}
