//! Reads a revision from git.

use crate::base::text;
use anyhow::{bail, ensure, Context, Result};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A commit of the repository that a command is typed in.
pub struct Revision {
    /// As the user typed it.
    pub name: String,
    /// That repository, and then the submodules that are checked out.
    pub(super) repositories: Vec<Repository>,
}

/// One checkout, and the commit that is meant of it.
pub(super) struct Repository {
    pub root: PathBuf,
    commit: String,
    /// The id of each file's contents at the commit, by the path that it has in the checkout.
    pub blobs: BTreeMap<PathBuf, String>,
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // A hook that starts us has these, and they would lead to the user's own index.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(name);
    }
    let settings = [
        "core.fsmonitor=false",
        "core.splitIndex=false",
        "core.sparseCheckout=false",
        "core.hooksPath=/dev/null",
    ];
    git.args(settings.iter().flat_map(|it| ["-c", it]));
    git.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
    git
}

fn output(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().context("cannot start git\nInstall it, and put it on PATH.")?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", said.trim().trim_start_matches("fatal: "));
    Ok(output.stdout)
}

/// What it prints, cut at this character.
fn fields(git: &mut Command, end: char) -> Result<Vec<String>> {
    Ok(String::from_utf8_lossy(&output(git)?).split_terminator(end).map(String::from).collect())
}

impl Revision {
    /// The one of this name, in the repository around a folder.
    pub fn find(name: &str, here: &Path) -> Result<Self> {
        let root =
            fields(git(here).args(["rev-parse", "--show-toplevel"]), '\0').with_context(|| {
                format!(
                    "cannot look for `{name}` in {}\nRun this in a git checkout.",
                    here.display()
                )
            })?;
        let root = Path::new(root.concat().trim_end_matches('\n')).canonicalize()?;
        let ask = |question: &[&str]| {
            Some(fields(git(here).arg("rev-parse").args(question), '\n').ok()?.concat())
        };
        let resolve = |name: &str| ask(&["--verify", "--quiet", "--end-of-options", name]);
        // A name such as `:/fix` would take a suffix for part of its text.
        let Some(commit) = resolve(name).and_then(|id| resolve(&format!("{id}^{{commit}}"))) else {
            match ask(&["--is-shallow-repository"]).as_deref() {
                Some("true") => bail!("`{name}` is no commit of this shallow clone\nFetch more of its history, as with `git fetch --deepen 1`, or `fetch-depth: 2` on GitHub."),
                _ => bail!("`{name}` is no commit of the repository in {}\nName a branch, a tag or a commit, such as HEAD~1 or origin/main.", root.display()),
            }
        };
        let mut revision = Self { name: name.to_owned(), repositories: Vec::new() };
        revision.add(root, commit).with_context(|| format!("cannot read `{name}`"))?;
        Ok(revision)
    }

    fn add(&mut self, root: PathBuf, commit: String) -> Result<()> {
        let (mut blobs, mut submodules) = (BTreeMap::new(), Vec::new());
        for entry in fields(git(&root).args(["ls-tree", "-rz", &commit]), '\0')? {
            let (about, path) = entry.split_once('\t').unwrap_or_default();
            match Vec::from_iter(about.split(' '))[..] {
                [_, "blob", id] => _ = blobs.insert(root.join(path), id.to_owned()),
                [_, "commit", id] => submodules.push((root.join(path), id.to_owned())),
                _ => {}
            }
        }
        self.repositories.push(Repository { root, commit, blobs });
        for (root, commit) in submodules.into_iter().filter(|it| it.0.join(".git").exists()) {
            // One whose commit was not fetched is missing from the copy, and a build that needs it says so.
            let _ = self.add(root, commit);
        }
        Ok(())
    }

    /// The top of the checkout.
    pub fn root(&self) -> &Path {
        &self.repositories[0].root
    }

    /// The commit's id.
    pub fn commit(&self) -> &str {
        &self.repositories[0].commit
    }
}

impl Repository {
    /// The files of the checkout that git does not ignore, committed or not.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let all = fields(
            git(&self.root).args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]),
            '\0',
        )?;
        Ok(all.iter().map(|path| self.root.join(path)).collect())
    }

    /// The contents that have this id.
    pub fn blob(&self, id: &str) -> Result<Vec<u8>> {
        output(git(&self.root).args(["cat-file", "blob", id]))
    }

    /// Writes the commit's files to a folder, through an index of its own.
    pub fn export(&self, folder: &Path) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let prefix = [OsStr::new("--prefix="), folder.join("").as_os_str()].join(OsStr::new(""));
        let run = |words: &[&OsStr]| {
            output(git(&self.root).env("GIT_INDEX_FILE", scratch.path().join("index")).args(words))
        };
        run(&["read-tree", "--no-recurse-submodules", &self.commit].map(OsStr::new))
            .and_then(|_| run(&["checkout-index".as_ref(), "--all".as_ref(), &prefix]))
            .with_context(|| format!("cannot copy {} to {}", self.commit, text::path(folder)))
            .map(drop)
    }
}
