//! Runs the generated test on a regression, until it is seen to guard that one's failure.

use crate::base::{disk, interrupt, log, text};
use crate::common::failure::{Failure, Kind};
use crate::compile::BuildOptions;
use crate::project::cargo::{self, CargoFlags};
use crate::project::scaffold::cargo_test::{self, Test};
use crate::project::store::needs::Needs;
use crate::project::store::values;
use anyhow::{bail, Context, Result};
use cargo_metadata::Message;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The main thread's usual stack, and the least that we try.
const USUAL_STACK: u64 = 8 << 20;
const LEAST_STACK: u64 = 512 << 10;

/// The most stack that an overflow gets in our own build, where it was shrunk to just fill the usual.
pub const OWN_STACK: u64 = USUAL_STACK / 2;

/// One regression and its test.
pub struct Guard<'a> {
    pub test: &'a Test,
    /// The target's regressions.
    pub folder: &'a Path,
    pub file: &'a Path,
    pub bytes: &'a [u8],
    /// What [`build`] made of the test.
    pub binary: PathBuf,
    pub cargo: CargoFlags,
}

/// Compiles a test as `cargo test` does.
pub fn build(test: &Test, options: &BuildOptions) -> Result<PathBuf> {
    let mut cargo = Command::new(cargo::program()?);
    cargo.args(["rustc", "--profile=test", "--test", cargo_test::NAME]).current_dir(&test.package);
    cargo.arg("--message-format=json-render-diagnostics").args(options.cargo.words());
    if let Some(folder) = &options.target_dir {
        cargo.arg("--target-dir").arg(std::path::absolute(folder)?);
    }
    // Copies of a crate that share a build folder, as worktrees may, would get each other's test.
    cargo
        .args(["--", "-Cstrip=debuginfo"])
        .arg(format!("-Cmetadata={}", disk::fingerprint(&test.package)));
    let binary =
        Message::parse_stream(printed(&mut cargo)?.as_bytes()).find_map(|message| match message {
            Ok(Message::CompilerArtifact(one)) if one.target.is_test() => one.executable,
            _ => None,
        });
    binary.map(Into::into).with_context(|| {
        format!("cannot build {}\nFix the errors above, and keep it again.", text::path(&test.file))
    })
}

/// Runs a command for its standard output.
fn printed(command: &mut Command) -> Result<String> {
    let (output, _) =
        interrupt::supervise(command.stdin(Stdio::null()).stdout(Stdio::piped()), |child| {
            let mut output = Vec::new();
            child.stdout.as_mut().map(|pipe| pipe.read_to_end(&mut output));
            output
        })?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

impl Guard<'_> {
    /// Changes the record of what the regression `needs` until the test fails, if it has a
    /// `failure`. Returns whether the test fails.
    pub fn arm(&self, needs: &mut Needs, failure: Option<&Failure>) -> Result<bool> {
        let by_itself = self.arm_by_itself(needs, failure);
        let is_settled = by_itself.as_ref().is_ok_and(|&fails| fails || failure.is_none());
        if is_settled || interrupt::has_happened() {
            return by_itself;
        }
        let through_tool = Needs { needs_tool: true, ..needs.clone() };
        if !needs.needs_tool && self.fails(&through_tool).ok() == Some(failure.is_some()) {
            if let Err(error) = by_itself {
                log::warning(&format!("{error:#}"));
            }
            *needs = through_tool;
            return Ok(failure.is_some());
        }
        needs.write(self.folder, self.bytes)?;
        by_itself?;
        bail!(
            "it failed here, but passed in {}\nIt may fail only now and then, or need an option or a variable that is not recorded. Make it fail every time, and keep it again.",
            text::path(&self.test.file)
        )
    }

    /// The test's own build has smaller frames, so an overflow may take a smaller stack there.
    fn arm_by_itself(&self, needs: &mut Needs, failure: Option<&Failure>) -> Result<bool> {
        if failure.is_some_and(|it| it.kind() == Kind::StackOverflow) && !needs.needs_tool {
            let halves = std::iter::successors(Some(USUAL_STACK), |size| Some(size / 2));
            for size in halves.take_while(|&size| size >= LEAST_STACK) {
                if self.fails(&Needs { stack: Some(size), ..needs.clone() })? {
                    // An edit or another compiler may make the frames smaller still.
                    needs.stack = Some(size / 2);
                    break;
                }
            }
        }
        self.fails(needs)
    }

    fn fails(&self, needs: &Needs) -> Result<bool> {
        needs.write(self.folder, self.bytes)?;
        let name = format!("{:?}", self.file.file_name().unwrap_or_default());
        let says =
            |output: &str, verdict: &str| output.contains(&format!("{} {verdict}", &name[1..]));
        let mut output = self.run()?;
        if says(&output, "has changed") {
            log::warning("the input prints another value in the test than here, so a change of its meaning will not be noticed");
            disk::remove(&values::path(self.folder, self.bytes))?;
            output = self.run()?;
        }
        if !says(&output, "failed (") && !says(&output, "passed") {
            bail!(
                "{} could not run it by itself\n{}\nMake `cargo test --test {}` work in {}, and keep it again.",
                text::path(&self.test.file),
                output.trim(),
                cargo_test::NAME,
                self.test.package.display()
            );
        }
        Ok(says(&output, "failed ("))
    }

    /// What the test prints when it runs just this file.
    fn run(&self) -> Result<String> {
        let mut test = Command::new(&self.binary);
        test.args(["--show-output", "--include-ignored"]).current_dir(&self.test.package);
        test.args(self.test.function.iter().flat_map(|name| ["--exact", name]));
        test.env("REGRESSION_ONLY", self.file.canonicalize()?).env_remove("RUST_TEST_NOCAPTURE");
        test.envs(self.cargo.is_offline().then_some(("CARGO_NET_OFFLINE", "true")));
        test.envs(self.cargo.is_locked().then_some(("REGRESSION_LOCKED", "1")));
        // A later `cargo test` will not have these.
        let names = std::env::vars_os().map(|(name, _)| name);
        for name in names.filter(|name| name.to_string_lossy().starts_with("CARGO_PROFILE_")) {
            test.env_remove(name);
        }
        // The test must find this very tool, wherever it is installed.
        let (tool, path) = (std::env::current_exe()?, std::env::var_os("PATH").unwrap_or_default());
        let folders = [tool.with_file_name("")].into_iter().chain(std::env::split_paths(&path));
        printed(test.env("PATH", std::env::join_paths(folders)?))
    }
}
