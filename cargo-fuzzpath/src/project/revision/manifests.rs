//! Edits the manifests in a copy of some packages.

use crate::base::{atomic, disk};
use crate::project::follow;
use anyhow::Result;
use std::path::{Path, PathBuf};
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{value, DocumentMut, Item, KeyMut};
use walkdir::WalkDir;

/// Changes each manifest below a folder. `edit` gets its folder too. A test's sample may be broken, and stays.
pub fn edit_all(folder: &Path, mut edit: impl FnMut(&Path, &mut DocumentMut)) -> Result<()> {
    let entries = WalkDir::new(folder).into_iter().flatten();
    for entry in entries.filter(|it| it.file_name() == "Cargo.toml" && it.file_type().is_file()) {
        let Ok(mut manifest) = disk::read_toml(entry.path()) else { continue };
        edit(&entry.path().with_file_name(""), &mut manifest);
        atomic::replace_text(entry.path(), &manifest.to_string())?;
    }
    Ok(())
}

/// Mends the paths that lead out of a `copy` of the folder `original`, which is to have the name `name`. `home` says
/// where each such path now leads.
pub(super) fn relocate(
    (copy, name): (&Path, &Path),
    original: &Path,
    home: &dyn Fn(PathBuf) -> PathBuf,
) -> Result<()> {
    edit_all(copy, |folder, manifest| {
        let from = original.join(folder.strip_prefix(copy).unwrap_or(folder));
        let lead = |path: &str| {
            let goal = follow::normalized(&from.join(path));
            match goal.strip_prefix(original) {
                Ok(_)
                    if Path::new(path).is_relative()
                        && follow::normalized(&folder.join(path)).starts_with(copy) =>
                {
                    None
                }
                Ok(rest) => Some(name.join(rest)),
                Err(_) => Some(home(goal.canonicalize().unwrap_or(goal))),
            }
        };
        Paths(&lead).visit_document_mut(manifest);
    })
}

struct Paths<'a>(&'a dyn Fn(&str) -> Option<PathBuf>);

impl VisitMut for Paths<'_> {
    fn visit_table_like_kv_mut(&mut self, key: KeyMut<'_>, item: &mut Item) {
        let path = item.as_str().filter(|_| matches!(key.get(), "path" | "follow" | "workspace"));
        match path.and_then(self.0) {
            Some(goal) => *item = value(&*goal.to_string_lossy()),
            None => visit_mut::visit_table_like_kv_mut(self, key, item),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_in_a_copy_leads_back_to_the_original() {
        let copy = tempfile::tempdir().unwrap();
        let file = copy.path().join("Cargo.toml");
        std::fs::write(&file, "[dependencies]\na.path = \"a\"\nb = { path = \"/no/repo/b\" }\nc.path = \"../c\"\nd.path = \"../repo/d\"\n").unwrap();
        relocate((copy.path(), copy.path()), "/no/repo".as_ref(), &|it| it).unwrap();
        let manifest = disk::read_toml(&file).unwrap();
        let paths = ["a", "b", "c", "d"]
            .map(|it| PathBuf::from(manifest["dependencies"][it]["path"].as_str().unwrap()));
        assert_eq!(
            paths,
            ["a".into(), copy.path().join("b"), "/no/c".into(), copy.path().join("d")]
        );
    }
}
