//! cargo-fuzz's rarer build options. Each keeps its meaning, or is refused with what to do instead.

use anyhow::{bail, Result};
use clap::Args;
use std::ffi::OsString;

/// Those options.
#[derive(Args, Clone)]
pub struct Foreign {
    /// With `false`, link code that nothing calls [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    strip_dead_code: Option<bool>,
    /// With `false`, let the optimizer merge the branches of `a && b` [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    disable_branch_folding: Option<bool>,
    #[arg(long, hide = true)]
    build_std: bool,
    #[arg(short, long, hide = true)]
    careful: bool,
    #[arg(long, hide = true)]
    trace_div: bool,
    #[arg(long, hide = true)]
    trace_gep: bool,
    /// It means nothing on Linux, under cargo-fuzz too.
    #[arg(long, hide = true)]
    no_include_main_msvc: bool,
}

impl Foreign {
    /// The compiler's flags for these options.
    pub fn rustflags(&self) -> Result<Vec<String>> {
        if self.build_std || self.careful {
            let option = if self.careful { "--careful" } else { "--build-std" };
            bail!("{option} is not supported: the fuzzer shares the target's `std`, and is built for the one that comes with the compiler\nFuzz without it. Then run the corpus this way: `cargo +nightly fuzz run {option} TARGET -- -runs=0`.");
        }
        if self.trace_div || self.trace_gep {
            let option = if self.trace_div { "--trace-div" } else { "--trace-gep" };
            bail!("{option} is not supported, and not needed\nLeave it out: Rust compares each divisor and index before it is used, and comparisons are traced.");
        }
        // Folded branches would hide the steps of `a && b`.
        let unfolded = (self.disable_branch_folding != Some(false))
            .then_some("-Cllvm-args=-simplifycfg-branch-fold-threshold=0");
        let dead_code = (self.strip_dead_code == Some(false)).then_some("-Clink-dead-code");
        Ok(unfolded.into_iter().chain(dead_code).map(Into::into).collect())
    }

    /// The words that ask for the same again.
    pub fn words(&self) -> impl Iterator<Item = OsString> {
        [
            ("strip-dead-code", self.strip_dead_code),
            ("disable-branch-folding", self.disable_branch_folding),
        ]
        .into_iter()
        .filter(|&(_, value)| value == Some(false))
        .map(|(name, _)| format!("--{name}=false").into())
    }
}
