//! Sees to it that git neither hides nor changes a regression.

use crate::base::{atomic, disk, log, text};
use crate::project::package::Project;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The folders that cargo-fuzz ignores at any depth, though it means only those at the top.
const OUTPUTS: [&str; 4] = ["target", "corpus", "artifacts", "coverage"];

/// Keeps git from converting the line ends of the inputs below a folder, if these bytes have any and nothing has
/// been said of that yet. Returns the file that it wrote.
pub fn protect(folder: &Path, bytes: &[u8]) -> Result<Option<PathBuf>> {
    let file = folder.join(".gitattributes");
    if !bytes.contains(&b'\n') || file.symlink_metadata().is_ok() {
        return Ok(None);
    }
    atomic::replace(&file, "# Inputs are bytes, whatever they look like.\n* -text\n")?;
    Ok(Some(file))
}

/// Changes the project's `.gitignore` if it has to, so that these files of a `shelf` can be committed, and warns
/// of those that it cannot help. Returns whether it did.
pub fn reveal(project: &Project, shelf: &Path, files: &[PathBuf]) -> Result<bool> {
    let (file, name) =
        (project.folder.join(".gitignore"), shelf.file_name().unwrap_or_default().display());
    let exceptions = format!("!/{name}/\n!/{name}/**\n");
    let _lock = disk::lock(&project.folder);
    let own = Vec::from_iter(files.iter().filter_map(|file| file.strip_prefix(shelf).ok()));
    let old = if file.exists() { disk::read_text(&file).ok() } else { Some(String::new()) };
    let mut is_changed = false;
    if let Some(old) = old {
        let mut write = |rules: &str| {
            is_changed = true;
            atomic::replace_text(&file, rules)
        };
        let mut rules = anchored(&old, &own);
        if rules != old {
            write(&rules)?;
        }
        let is_hidden = own.iter().any(|path| is_ignored(&shelf.join(path)));
        if is_hidden && !rules.contains(&exceptions) && !is_ignored(&project.manifest()) {
            rules += if rules.is_empty() || rules.ends_with('\n') { "" } else { "\n" };
            write(&(rules + &exceptions))?;
        }
    }
    if let Some(hidden) = files.iter().find(|file| is_ignored(file)) {
        let hidden = text::path(hidden);
        log::warning(&format!("git ignores {hidden}; add it and its records with `git add -f`"));
    }
    Ok(is_changed)
}

/// The rules, with those for output tied to the top if they would match a part of these paths.
fn anchored(rules: &str, paths: &[&Path]) -> String {
    let anchor = |line: &str| {
        let name = line.trim_end().trim_end_matches('/');
        let matches = paths.iter().any(|path| path.iter().any(|part| part == name));
        format!("{}{line}", if matches && OUTPUTS.contains(&name) { "/" } else { "" })
    };
    rules.split_inclusive('\n').map(anchor).collect()
}

/// Without git or a repository, nothing is.
fn is_ignored(file: &Path) -> bool {
    let mut git = Command::new("git");
    git.args(["check-ignore", "--quiet"]).arg(file).current_dir(file.with_file_name(""));
    git.stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}
