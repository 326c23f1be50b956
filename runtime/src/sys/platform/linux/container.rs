//! The limit on memory of this process's control group, past which the kernel kills.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The files of one version of control groups.
struct Version {
    /// Its part of a line of `/proc/self/cgroup`, and its folder under the root.
    controller: &'static str,
    limit: &'static str,
    /// The line of `memory.stat` that counts what the kernel cannot take back.
    held: &'static str,
    events: &'static str,
}

const VERSIONS: [Version; 2] = [
    Version { controller: "", limit: "memory.max", held: "anon ", events: "memory.events" },
    Version {
        controller: "memory",
        limit: "memory.limit_in_bytes",
        held: "total_rss ",
        events: "memory.oom_control",
    },
];

/// A group that has a limit.
pub struct Container {
    /// What our workers may hold together. A margin is left for what they take between two looks.
    pub room: u64,
    events: PathBuf,
}

fn number(file: &Path, label: &str) -> Option<u64> {
    std::fs::read_to_string(file)
        .ok()?
        .lines()
        .find_map(|line| line.strip_prefix(label)?.parse().ok())
}

impl Container {
    /// The tightest group that this process is in, if any has a limit.
    pub fn own() -> Option<&'static Self> {
        static OWN: OnceLock<Option<Container>> = OnceLock::new();
        let groups = || std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        OWN.get_or_init(|| Self::find(Path::new("/sys/fs/cgroup"), &groups())).as_ref()
    }

    fn find(root: &Path, groups: &str) -> Option<Self> {
        let mut tightest: Option<Self> = None;
        for (controllers, path) in
            groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"))
        {
            let is_it = |it: &&Version| controllers.split(',').any(|name| name == it.controller);
            let Some(version) = VERSIONS.iter().find(is_it) else { continue };
            // A container may see its own group at the root, under the host's name for it.
            for group in Path::new(path).ancestors() {
                let folder = root.join(version.controller).join(group);
                let limit = number(&folder.join(version.limit), "");
                let Some(limit) = limit.filter(|&limit| limit < 1 << 60) else { continue };
                let held = number(&folder.join("memory.stat"), version.held).unwrap_or(0);
                let room = limit.saturating_sub(held) / 8 * 7;
                if tightest.as_ref().is_none_or(|other| room < other.room) {
                    tightest = Some(Self { room, events: folder.join(version.events) });
                }
            }
        }
        tightest
    }

    /// How many processes the kernel has killed in it for want of memory.
    pub fn kills(&self) -> u64 {
        number(&self.events, "oom_kill ").unwrap_or(0)
    }

    /// Has the kernel choose this process, if it must kill one.
    pub fn volunteer(&self) {
        let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_of_a_group_and_those_above_it_is_found_in_either_version() {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("a/b/memory.max", "max\n"),
            ("a/memory.max", "1000\n"),
            ("a/memory.stat", "anon 200\nfile 700\n"),
            ("a/memory.events", "oom 3\noom_kill 2\n"),
            ("memory.max", "5000\n"),
            ("memory/memory.limit_in_bytes", "1600\n"),
            ("memory/free/memory.limit_in_bytes", "9223372036854771712\n"),
        ] {
            let file = root.path().join(file);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        let found = |groups| Container::find(root.path(), groups).map(|it| (it.room, it.kills()));
        assert_eq!(found("0::/a/b\n"), Some((700, 2)));
        assert_eq!(found("5:cpu:/a\n4:memory:/docker/unseen\n"), Some((1400, 0)));
        assert_eq!(found("4:memory:/free\n"), Some((1400, 0)));
        assert_eq!(found("5:cpu:/a\n"), None);
    }
}
