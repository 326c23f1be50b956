//! Brings a generated test of an earlier format up to date, with the user's edits.

use crate::base::{atomic, lines, text};
use anyhow::{bail, Result};
use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

/// What the file starts as, before any test is added.
pub const TEMPLATE: &str = include_str!("../../../embedded/templates/fuzz_regressions.rs");
/// The part of the template that names its format.
pub const MARK: &str = "fuzzpath regressions 2";

const OLD_TEMPLATE: &str = include_str!("../../../embedded/templates/earlier/fuzz_regressions.rs");
const OLD_MARK: &str = "fuzzpath regressions 1";
const OLD_HEADER: &str = "//! Format: fuzzpath regressions 1.\n";

/// Whether a test's source is of an earlier format.
pub fn is_due(source: &str) -> bool {
    // The user may have deleted the comment with the mark.
    let has_old_driver = source.contains("const RLIMIT_DATA");
    (source.contains(OLD_MARK) || has_old_driver) && !source.contains(MARK)
}

/// The `source` of such a file in the current format. If the user has changed what we change too,
/// both versions go to a file beside it.
pub fn migrated(file: &Path, source: &str) -> Result<String> {
    let header = if source.contains(OLD_MARK) { "" } else { OLD_HEADER };
    let marked = match merged(file, &format!("{header}{source}")) {
        Ok(merged) => return Ok(merged),
        Err(marked) => marked,
    };
    let mut draft = file.with_extension("rs.merged");
    // The user may be at work on an earlier one.
    while std::fs::read_to_string(&draft).is_ok_and(|other| other != marked) {
        draft.as_mut_os_string().push("~");
    }
    atomic::replace(&draft, marked)?;
    let (file, draft) = (text::path(file), text::path(&draft));
    bail!("{file} is of an earlier format, and your edits change the same lines as the new one\nIt is left as it is. Settle the places marked `<<<<<<<` in {draft}, move that over it, and run this command again.")
}

fn merged(file: &Path, source: &str) -> Result<String, String> {
    let merge = |[base, theirs, ours]: [&str; 3]| {
        let merged = lines::merge(base, theirs, ours)?;
        match syn::parse_file(&merged) {
            Ok(_) if merged.contains(MARK) => Ok(merged),
            _ => Err(merged),
        }
    };
    let template = without_clashes(source);
    let versions = [OLD_TEMPLATE, source, &template];
    // A formatter with other settings changes lines all over. Laid out alike, only edits differ.
    merge(versions).or_else(|marked| match versions.map(|version| formatted(file, version)) {
        [Some(base), Some(theirs), Some(ours)] => merge([&base, &theirs, &ours]),
        _ => Err(marked),
    })
}

/// The template, with its new imports and functions out of the way of those that the user has added.
fn without_clashes(source: &str) -> String {
    let mut template = TEMPLATE.to_owned();
    let (old, new) = (top_names(OLD_TEMPLATE), top_names(TEMPLATE));
    for name in top_names(source).intersection(&new).filter(|name| !old.contains(*name)) {
        let is_import =
            |line: &str| line.starts_with("use ") && line.ends_with(&format!("::{name};"));
        let (before, driver) = template.split_at(template.find("const DRIVER").unwrap_or(0));
        let before = before.lines().filter(|line| !is_import(line)).map(|line| format!("{line}\n"));
        let rename = |text: String, lead| {
            text.replace(&format!("{lead}{name}("), &format!("{lead}{name}_too("))
        };
        template = String::from_iter(before)
            + &[' ', '(', '&'].into_iter().fold(driver.to_owned(), rename);
    }
    template
}

/// The names that a source imports, and those of its functions.
fn top_names(source: &str) -> BTreeSet<String> {
    fn imported(tree: syn::UseTree) -> Vec<syn::Ident> {
        match tree {
            syn::UseTree::Path(path) => imported(*path.tree),
            syn::UseTree::Name(name) => vec![name.ident],
            syn::UseTree::Group(group) => group.items.into_iter().flat_map(imported).collect(),
            _ => Vec::new(),
        }
    }
    let items = syn::parse_file(source).into_iter().flat_map(|file| file.items);
    let names = items.flat_map(|item| match item {
        syn::Item::Use(item) => imported(item.tree),
        syn::Item::Fn(function) => vec![function.sig.ident],
        _ => Vec::new(),
    });
    names.map(|name| name.to_string()).collect()
}

/// A source as rustfmt would lay it out in this file.
fn formatted(file: &Path, source: &str) -> Option<String> {
    let mut input = tempfile::tempfile().ok()?;
    input.write_all(source.as_bytes()).and_then(|()| input.rewind()).ok()?;
    let mut rustfmt = Command::new("rustfmt");
    rustfmt.arg("--edition=2021").current_dir(file.parent()?).stdin(input);
    let output = rustfmt.output().ok().filter(|output| output.status.success())?;
    Some(lines::plain(&String::from_utf8(output.stdout).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    const OWN_TEST: &str = "\n/// Mine.\n#[test]\n#[ignore]\nfn mine() {\n    host();\n}\n";

    fn edited(template: &str) -> String {
        let edits = [
            ("#![cfg(target_os = \"linux\")]\n", "#![cfg(unix)]\n#![allow(clippy::all)]\n"),
            ("[&str; 5] = [\n", "[&str; 6] = [\n    \"profile.release.debug=1\",\n"),
            ("['--cfg=fuzzing']", "['--cfg=fuzzing', '--cfg=mine']"),
            ("\"--release\", ", "\"--release\", \"-q\", "),
            ("seconds: 10.0,", "seconds: 30.0,"),
            ("            .stdin(", "            .env(\"MINE\", \"1\")\n            .stdin("),
            ("        let host = host();\n", "        // Why.\n        let host = host();\n"),
            ("fn files_in(", "#[inline]\nfn files_in("),
        ];
        let edit = |source: String, (old, new): &(&str, &str)| {
            assert_eq!(source.matches(old).count(), 1, "{old}");
            source.replace(old, new)
        };
        edits.iter().fold(template.to_owned(), edit) + OWN_TEST
    }

    #[test]
    fn edits_of_every_kind_are_carried_over() {
        let file = tempfile::tempdir().unwrap().path().join("test.rs");
        assert_eq!(migrated(&file, OLD_TEMPLATE).unwrap(), TEMPLATE);
        assert_eq!(migrated(&file, &edited(OLD_TEMPLATE)).unwrap(), edited(TEMPLATE));
    }

    #[test]
    fn a_file_without_its_header_and_with_names_of_its_own_is_migrated() {
        let own = "\nuse std::collections::{BTreeMap, HashMap};\nfn hash() {}\n";
        let source = OLD_TEMPLATE[OLD_TEMPLATE.find("#![cfg").unwrap()..].to_owned() + own;
        assert!(is_due(&source));
        let new = migrated(&tempfile::tempdir().unwrap().path().join("test.rs"), &source).unwrap();
        assert!(new.ends_with(own) && !is_due(&new) && !new.contains("collections::BTreeMap;"));
        assert_eq!(new.matches(" hash(").count(), 1);
        assert_eq!(new.matches("hash_too(").count(), TEMPLATE.matches(" hash(").count());
    }

    #[test]
    fn a_file_in_the_style_of_its_project_stays_so() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("test.rs");
        fs::write(folder.path().join("rustfmt.toml"), "hard_tabs = true\nmax_width = 80").unwrap();
        let [old, new] = [OLD_TEMPLATE, TEMPLATE].map(|it| formatted(&file, &edited(it)).unwrap());
        assert_eq!(migrated(&file, &old).unwrap(), new);
    }

    #[test]
    fn a_conflict_shows_both_sides_in_another_file() {
        let folder = tempfile::tempdir().unwrap();
        let source = OLD_TEMPLATE.replace(" --cfg=fuzzing\");", " --cfg=mine\");") + OWN_TEST;
        let error = migrated(&folder.path().join("test.rs"), &source).unwrap_err().to_string();
        assert!(error.contains("test.rs.merged"), "{error}");
        let draft = fs::read_to_string(folder.path().join("test.rs.merged")).unwrap();
        assert!(["<<<<<<<", "--cfg=mine", MARK, OWN_TEST].iter().all(|it| draft.contains(it)));
    }
}
