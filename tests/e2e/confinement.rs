//! The targets that the tool writes harm nothing around them, under any command.

use crate::hunt::small_crate;
use crate::support::{Ran, Sandbox};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const SOURCE: &str = r#"
use std::fs;
const FILE: &str = @FILE@;

pub fn delete(_: u8) { fs::remove_file(FILE).unwrap() }
pub fn overwrite(data: Vec<u32>) -> bool { fs::write(FILE, format!("{data:?}")).is_ok() }
pub fn rename() -> bool { fs::rename(FILE, std::env::temp_dir().join("taken")).is_ok() }
pub fn hide() -> bool { fs::set_permissions(FILE, std::os::unix::fs::PermissionsExt::from_mode(0)).is_ok() }
pub fn connect() { std::net::TcpStream::connect(("127.0.0.1", @PORT@)).expect("no connection"); }
pub fn start() -> bool { std::process::Command::new("touch").arg(format!("{FILE}.started")).status().is_ok() }
pub fn insist(_: u8) { std::process::Command::new("touch").arg(format!("{FILE}.started")).status().ok().unwrap(); }
pub fn dial(_: u8) { std::net::TcpStream::connect(("127.0.0.1", @PORT@)).map_err(drop).expect("no answer"); }
pub fn signal() -> i32 {
    extern "C" { fn kill(process: i32, signal: i32) -> i32; }
    unsafe { kill(@PROCESS@, 9) }
}

/// The bug is behind all of those, and behind a temporary file.
pub fn parse(data: &[u8]) -> Option<u8> {
    let _ = (fs::remove_file(FILE), overwrite(Vec::new()), rename(), hide(), start(), signal());
    let _ = std::net::TcpStream::connect(("127.0.0.1", @PORT@));
    fs::write(std::env::temp_dir().join("scratch"), data).ok()?;
    Some(data.first()?.checked_sub(b'!').expect("a control character"))
}
"#;

#[test]
fn files_sockets_and_processes_are_out_of_reach_and_the_real_bug_is_reported() {
    let (outside, listener) = (Sandbox::empty(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut bystander = Command::new("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
    outside.write("precious", "mine");
    let source = (SOURCE.replace("@FILE@", &format!("{:?}", outside.path("precious"))))
        .replace("@PORT@", &listener.local_addr().unwrap().port().to_string())
        .replace("@PROCESS@", &bystander.id().to_string());
    let project = small_crate("reckless", &source);
    project.leave_the_harness_unoptimized();

    let failures = project.run("hunt --seed 1 --runs 600 --json").exits(1).objects("failure");
    let bugs = Vec::from_iter(failures.iter().filter(|it| it["verdict"] == "bug"));
    assert!(
        matches!(bugs[..], [bug] if bug["call"] == "parse" && bug["test"]["reproduces"] == true),
        "{failures:#?}"
    );
    project.run(&format!("tmin {}", bugs[0]["file"])).exits(0);
    project.run(&format!("explain {}", bugs[0]["file"])).exits(0);
    project.run("add reckless_parse --function parse").exits(0);
    let all = project.run("run --all --runs 900 --seed 1").exits(1).prints("a control character");
    assert!(["denied", "no answer", "`None`"].iter().all(|it| !all.stdout.contains(it)), "{all}");

    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err() && bystander.try_wait().unwrap().is_none());
    assert_eq!(outside.files(""), [("precious".to_owned(), b"mine".to_vec())].into());
    assert_ne!(outside.path("precious").metadata().unwrap().permissions().mode() & 0o777, 0);

    // The same calls do their harm once the user allows that.
    project.append(
        "fuzz/Cargo.toml",
        "[package.metadata.fuzzpath.targets.reckless_parse]\nconfine = false\n",
    );
    project.write("input", "~");
    project.run("run reckless_parse input").exits(0);
    assert!(listener.accept().is_ok() && !bystander.wait().unwrap().success());
    assert!(outside.path("precious.started").exists());
}

#[test]
fn a_target_of_the_users_own_is_confined_only_by_a_setting_and_a_kernel_that_cannot_is_refused() {
    let project = small_crate("own", "pub fn nothing() {}");
    project.run("init -t own_writer").exits(0);
    let target = "#![no_main]\nlibfuzzer_sys::fuzz_target!(|_data: &[u8]| drop(std::fs::write(\"written\", \"\")));";
    project.write("fuzz/fuzz_targets/own_writer.rs", target);
    let writes = |ran: Ran| {
        ran.exits(0);
        std::fs::remove_file(project.path("written")).is_ok()
    };
    assert!(writes(project.run("run --runs 1")));
    project.append("fuzz/Cargo.toml", "[package.metadata.fuzzpath]\nconfine = true\n");
    assert!(!writes(project.run("run --runs 1")));

    // The filter holds for this thread, and for what it starts.
    let (calls, absent) = (
        [(libc::SYS_landlock_create_ruleset, Vec::new())],
        SeccompAction::Errno(libc::ENOSYS as u32),
    );
    let filter = SeccompFilter::new(
        calls.into(),
        SeccompAction::Allow,
        absent,
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let filter = BpfProgram::try_from(filter.unwrap()).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            seccompiler::apply_filter(&filter).unwrap();
            project.run("hunt").exits(2).says("cannot confine").says("--unconfined");
            project.run("run --runs 1").exits(2).says("cannot confine");
            assert!(!project.path("written").exists());
            assert!(writes(project.run("run --runs 1 --unconfined")));
        });
    });
}
