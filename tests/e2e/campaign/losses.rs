//! Nothing is lost to a kill, a failure or a disk that refuses.

use super::{edges, project, run};
use crate::support::{Ran, Sandbox};
use rustix::process::{kill_process, kill_process_group, Pid, Signal};
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

/// The names of the living processes in a group.
fn members(group: Pid) -> Vec<String> {
    let group = group.as_raw_nonzero().to_string();
    let member = |entry: fs::DirEntry| {
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<&str> = rest.split(' ').collect();
        (fields[0] != "Z" && fields[2] == group).then(|| name.to_owned())
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(member).collect()
}

/// Kills a command this long after it has started its target, alone or with its whole group.
fn kill(project: &Sandbox, arguments: &str, delay: Duration, is_alone: bool) {
    let mut command = project.tool(arguments);
    command.env("TMPDIR", project.path("tmp")).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.process_group(0).spawn().unwrap();
    let (group, target) = (Pid::from_child(&child), arguments.split(' ').nth(1).unwrap());
    let children = format!("/proc/{0}/task/{0}/children", child.id());
    let has_started = || {
        let name = |id| fs::read_to_string(format!("/proc/{id}/comm")).unwrap_or_default();
        let ids = fs::read_to_string(&children).unwrap_or_default();
        ids.split_whitespace().any(|id| name(id.to_owned()).trim_end() == target)
    };
    while !has_started() {
        if child.try_wait().unwrap().is_some() {
            return;
        }
        sleep(Duration::from_millis(2));
    }
    sleep(delay);
    if is_alone {
        kill_process(group, Signal::KILL)
    } else {
        kill_process_group(group, Signal::KILL)
    }
    .unwrap();
    child.wait().unwrap();
    let has_members = |_: &u32| !members(group).is_empty();
    (0..10_000).take_while(has_members).for_each(|_| sleep(Duration::from_millis(2)));
    let left = members(group);
    if !left.is_empty() {
        let _ = kill_process_group(group, Signal::KILL);
        panic!("`{arguments}` left {left:?}");
    }
}

/// Every file must be an input that is named by its SHA-1, or whole counts.
fn check_files(folder: &Path) {
    for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if path.is_dir() {
            check_files(&path);
        } else if folder.ends_with(".failures") && name.ends_with(".json") {
            serde_json::from_slice::<serde_json::Value>(&fs::read(&path).unwrap()).unwrap();
        } else if folder.ends_with(".seen") {
            assert!(fs::read(&path).unwrap().starts_with(b"fuzzpath "), "{}", path.display());
        } else {
            let hash = sha1_smol::Sha1::from(fs::read(&path).unwrap()).digest().to_string();
            assert_eq!(name.trim_start_matches("crash-"), hash, "{}", path.display());
        }
    }
}

#[test]
fn two_hundred_kills_tear_no_file_lose_no_edge_and_leave_no_worker() {
    let project = project();
    let (meadow, _) = (project.build("meadow"), project.build("minefield"));
    let long = [b"P".to_vec(), (0..4000_u32).map(|at| (at * at % 251) as u8).collect()].concat();
    project.write("seeds/minefield/long", &long);
    fs::create_dir(project.path("tmp")).unwrap();
    let commands = [
        "run meadow",
        "run meadow -j 2",
        "cmin meadow",
        "run minefield --keep-going -j 2",
        "tmin minefield seeds/minefield/long",
    ];
    let (mut random, mut reached) = (1_u64, 0);
    for round in 0..200 {
        // A corpus that is complete, or a failure that is known, would leave nothing to write.
        if round % 10 == 0 {
            let _ = ["corpus", "artifacts"].map(|folder| fs::remove_dir_all(project.path(folder)));
            fs::create_dir_all(project.path("corpus/meadow")).unwrap();
            reached = 0;
        }
        random = random.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        let command = commands[round % commands.len()];
        let longest = if command.starts_with("run minefield") { 150_000 } else { 40_000 };
        kill(&project, command, Duration::from_micros((random >> 33) % longest), random >> 63 == 0);

        ["corpus", "artifacts"].iter().for_each(|folder| check_files(&project.path(folder)));
        assert!(project.files("tmp").is_empty() && project.read("seeds/minefield/long") == long);
        let before = std::mem::replace(&mut reached, edges(&project, &meadow, "corpus/meadow"));
        assert!(reached >= before, "`{command}` lost edges");
    }
}

#[test]
fn a_find_that_a_failure_overtakes_is_saved() {
    let project = project();
    run(&project, "brief", "run meadow --seed 1 --no-minimize").exits(1).prints("right after");
    let pioneer = project.read("pioneer");
    assert!(project.files("corpus/meadow").values().any(|input| *input == pioneer));
}

#[test]
fn a_target_that_can_open_no_file_still_has_its_corpus_saved_loaded_tested_and_thinned() {
    let project = project();
    let summary = |arguments| run(&project, "blind", arguments).exits(0).object("summary");
    let grown = summary("run meadow --seed 1 --runs 50000 --json");
    let files = project.files("corpus/meadow").len();
    assert!(files > 300, "{files}");
    let loaded = summary("run meadow --runs 0 --json");
    assert_eq!((&loaded["runs"], &loaded["edges"]), (&files.into(), &grown["edges"]));

    let tested = run(&project, "blind", "test meadow --json").exits(0).object("tested");
    assert_eq!(tested["files"], files);
    let thinned = run(&project, "blind", "cmin meadow --json").exits(0).object("cmin");
    assert!(thinned["removed"].as_u64().unwrap() > 0, "{thinned}");
    assert_eq!(summary("run meadow --runs 0 --json")["edges"], grown["edges"]);
}

#[test]
fn on_a_full_or_read_only_disk_a_finding_is_printed_in_full_with_the_cause() {
    let full =
        "mkdir -p artifacts && mount -t tmpfs -o size=4k tmpfs artifacts && echo > artifacts/full";
    let read_only = r#"mount --bind . . && cd "$PWD" && mount -o remount,bind,ro ."#;
    for (mount, cause) in [(read_only, "Read-only file system"), (full, "No space left on device")]
    {
        for option in ["", "--keep-going -j 2"] {
            let (project, input) = (project(), format!("P{}!", "0123456789".repeat(500)));
            project.write("seeds/minefield/passing", "fine");
            project.write("seeds/minefield/long", &input);
            let script = format!("{mount} && cargo fuzzpath run minefield --runs 2 {option}");
            let mut command = project.command("unshare");
            command.args(["--map-root-user", "--mount", "bash", "-c", &script]);
            Ran::of(&mut command).exits(1).says(cause).prints(&format!("b\"{input}\""));
        }
    }
}
