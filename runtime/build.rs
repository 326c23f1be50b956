//! Only for the workspace's own checks. The subcommand gives the real prefix when it compiles this
//! crate.

fn main() {
    println!("cargo:rustc-env=FUZZPATH_COMPILER_PREFIX=unlinked");
}
