//! Tells the compiler whether this platform is one that can be fuzzed.
//!
//! `embedded/` links to the runtime's and the harness's sources and the templates, which puts them
//! in the package. Cargo has to be told that the binary depends on them.

const PLATFORMS: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];

fn main() {
    let own = std::env::var("TARGET").unwrap_or_default();
    println!("cargo::rustc-check-cfg=cfg(supported)");
    if PLATFORMS.contains(&&*own) {
        println!("cargo::rustc-cfg=supported");
    }
    println!("cargo::rustc-env=FUZZPATH_OWN_PLATFORM={own}");
    println!("cargo::rustc-env=FUZZPATH_PLATFORMS={}", PLATFORMS.join(" and "));
    println!("cargo::rerun-if-changed=embedded/runtime/");
    println!("cargo::rerun-if-changed=embedded/harness/");
}
