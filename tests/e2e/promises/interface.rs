//! What a release's manual told scripts to type still works. Adding to it fails nothing here.

use super::{releases, Project};
use crate::support::{Ran, Sandbox};
use rustix::process::{kill_process, Pid, Signal};
use std::process::Stdio;
use std::time::Duration;

#[test]
fn every_command_and_short_form_is_there() {
    let nowhere = Sandbox::empty();
    let help = |name: &str| nowhere.run(&format!("{name} --help"));
    help("no-such-command").exits(2);
    for line in releases().flat_map(|release| release.lines("commands.txt")) {
        let (command, short_form) = line.split_once(' ').unwrap_or((&line, &line));
        assert_eq!(help(command).exits(0).stdout, help(short_form).exits(0).stdout);
    }
}

#[test]
fn every_command_takes_its_options_and_their_values() {
    let nowhere = Sandbox::empty();
    // The words before `--help` are parsed in full, and then nothing is done.
    let parse = |words: &str| nowhere.run(&format!("{words} --help"));
    for mistake in ["--no-such-option", "--strategy no-such-value", "--time soon"] {
        parse(&format!("run {mistake}")).exits(2);
    }
    for (commands, options) in releases().flat_map(|release| release.sections("options.txt")) {
        for command in commands.split(' ') {
            for option in &options {
                let mut spellings = vec![option.clone()];
                // An option that no longer took a value would leave that to be taken for a target.
                if option.starts_with("--") && option.contains(' ') {
                    spellings.push(option.replacen(' ', "=", 1));
                }
                for words in spellings {
                    let ran = parse(&format!("{command} {words}"));
                    assert_eq!(ran.code, Some(0), "{command} {words}\n{ran}");
                }
            }
        }
    }
}

#[test]
fn the_binary_knows_every_flag() {
    const WARNING: &str = "unknown flag";
    for release in releases() {
        let project = release.project();
        let binary = project.build("pantry_bytes");
        for (file, input) in [("corpus/one", "+"), ("more/two", "+*"), ("bad", "+0-x")] {
            project.write(file, input);
        }
        let run = |flags: &str| {
            let mut command = project.command(&binary);
            command.arg("-runs=10").args(flags.split(' '));
            // Only the line that minimizes wants a failure.
            Ran::of(command.envs((!flags.ends_with(" bad")).then_some(("PANTRY_IS_FIXED", "1"))))
        };
        run("-no_such_flag=1").says(WARNING);
        for flags in release.lines("flags.txt") {
            let ran = run(&flags);
            assert!(ran.code == Some(0) && !ran.stderr.contains(WARNING), "{flags}\n{ran}");
        }
    }
}

#[test]
fn every_setting_is_taken_as_a_default_and_for_one_target() {
    const DEFAULTS: &str = "[package.metadata.fuzzpath]";
    for release in releases() {
        let project = release.project();
        let manifest = project.text("fuzz/Cargo.toml");
        let bare = manifest.split_once(DEFAULTS).unwrap().0;
        // Every target's settings are checked, and the one that is built keeps its usual build.
        let build = |setting: &str| {
            let settings = format!(
                "{DEFAULTS}\n{setting}\n\
                 [package.metadata.fuzzpath.targets.pantry_default]\n{setting}\n\
                 [package.metadata.fuzzpath.targets.pantry_bytes]\n\
                 sanitizer = 'none'\nexclude-from-coverage = []\n"
            );
            project.write("fuzz/Cargo.toml", format!("{bare}{settings}"));
            project.run("build pantry_bytes")
        };
        build("no-such-setting = 1").exits(2);
        build("sanitizer = 'no-such-value'").exits(2);
        for setting in release.lines("settings.txt") {
            let ran = build(&setting);
            assert!(ran.code == Some(0) && !ran.warns(), "{setting}\n{ran}");
        }
    }
}

/// Starts a line, and signals it once the target has run an input.
fn signalled(project: &Project, line: &str, signal: Signal) -> Ran {
    let log = project.path("started.log");
    let _ = std::fs::remove_file(&log);
    let mut shell = project.command("bash");
    // If the tests run under `nohup`, the tool would rightly ignore a hangup.
    shell.args(["-c", &format!("exec env --default-signal=HUP {line}")]).env("PANTRY_LOG", &log);
    let mut child = shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        if log.exists() {
            kill_process(Pid::from_child(&child), signal).unwrap();
            break;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    child.wait_with_output().unwrap().into()
}

/// Lines that passed with a bug still there, each with the status that it has now.
const FALSE_PASSES: [(&str, &str); 1] =
    [("PANTRY_IS_FIXED=1 PANTRY_HAS_NEW_FIELD=1 cargo fuzzpath test pantry_typed", "1")];

#[test]
fn every_outcome_has_its_exit_status() {
    for release in releases() {
        let project = release.project();
        for line in release.lines("exit-codes.txt") {
            let (status, command) = line.split_once(' ').unwrap();
            let status = FALSE_PASSES.iter().find(|it| it.0 == command).map_or(status, |it| it.1);
            let ran = match command.split_once(' ').unwrap() {
                ("SIGINT", command) => signalled(&project, command, Signal::INT),
                ("SIGTERM", command) => signalled(&project, command, Signal::TERM),
                ("SIGHUP", command) => signalled(&project, command, Signal::HUP),
                _ => project.paste(command),
            };
            assert_eq!(ran.code, Some(status.parse().unwrap()), "{command}\n{ran}");
        }
    }
}
