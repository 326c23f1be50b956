//! Cargo's configuration, as cargo reads it in the working directory.
//!
//! cargo-config2 does not follow `include`. Where a file has one, all are merged here first.

use crate::base::{disk, text};
use anyhow::{ensure, Context, Result};
use cargo_config2::{Config, ResolveOptions, Walk};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, TableLike};

/// Only a cycle goes deeper.
const MAX_DEPTH: usize = 32;

/// Reads it.
pub fn load() -> Result<Config> {
    let load = || load_files(Walk::new(&std::env::current_dir()?).collect());
    load().context("cannot read cargo's configuration\nCheck that `cargo build` works here.")
}

/// A variable as a build script would see it.
pub fn variable(config: &Config, name: &str) -> Option<OsString> {
    let (own, configured) = (std::env::var_os(name), config.env.get(name));
    configured.filter(|it| it.force || own.is_none()).map(|it| it.value.clone()).or(own)
}

/// The first of the files has the last word.
fn load_files(files: Vec<PathBuf>) -> Result<Config> {
    let includes =
        |file: &PathBuf| disk::read_toml(file).is_ok_and(|it| it.contains_key("include"));
    if !files.iter().any(includes) {
        return Ok(Config::load()?);
    }
    let mut all = DocumentMut::new();
    files.iter().rev().try_for_each(|file| add(&mut all, file, 0))?;
    let home = tempfile::tempdir()?;
    std::fs::write(home.path().join("config.toml"), all.to_string())?;
    let options = ResolveOptions::default().cargo_home(home.path().to_owned());
    let mut config = Config::load_with_options("/", options)?;
    // A relative path in a variable starts from the working directory.
    let from_variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(Into::into);
    config.build.rustc = from_variable("RUSTC").or(config.build.rustc);
    Ok(config)
}

fn add(all: &mut DocumentMut, file: &Path, depth: usize) -> Result<()> {
    ensure!(depth < MAX_DEPTH, "{} includes itself", text::path(file));
    let mut own = disk::read_toml(file)?;
    for (path, is_optional) in own.remove("include").iter().flat_map(included) {
        let path = file.with_file_name("").join(path);
        if !is_optional || path.exists() {
            add(all, &path, depth + 1)?;
        }
    }
    anchor(&mut own, file.ancestors().nth(2).unwrap_or(file));
    merge(all.as_table_mut(), own.as_table());
    Ok(())
}

/// The paths in a value of `include`, and whether each is optional.
fn included(include: &Item) -> Vec<(String, bool)> {
    let one = |entry: &Item| {
        let path = entry.get("path").unwrap_or(entry).as_str()?.to_owned();
        Some((path, entry.get("optional").and_then(Item::as_bool) == Some(true)))
    };
    (0..).map_while(|index| include.get(index)).chain([include]).filter_map(one).collect()
}

/// Makes the paths that we use absolute, since they start from the file that names them.
fn anchor(config: &mut DocumentMut, base: &Path) {
    let anchor = |table: &mut dyn TableLike, key: &str, is_program: bool| {
        let Some(item) = table.get_mut(key) else { return };
        // A runner is a list of words, or a text of them.
        if let Some(words) = item.as_str().filter(|_| key == "runner") {
            *item = toml_edit::value(toml_edit::Array::from_iter(words.split_whitespace()));
        }
        let item = if item.is_array() { item.get_mut(0) } else { Some(item) };
        let Some(item) = item else { return };
        // A program's bare name is looked for on the path.
        if let Some(path) = item.as_str().filter(|path| !is_program || path.contains('/')) {
            *item = toml_edit::value(&*base.join(path).to_string_lossy());
        }
    };
    for (name, section) in config.iter_mut() {
        let Some(section) = section.as_table_like_mut() else { continue };
        if name == "build" {
            ["rustc", "rustc-wrapper"].iter().for_each(|key| anchor(section, key, true));
        }
        for table in section.iter_mut().filter_map(|(_, item)| item.as_table_like_mut()) {
            let is_relative = table.get("relative").and_then(Item::as_bool) == Some(true);
            match name.get() {
                "source" => anchor(table, "directory", false),
                "target" => ["linker", "runner"].iter().for_each(|key| anchor(table, key, true)),
                "env" if is_relative => anchor(table, "value", false),
                _ => {}
            }
        }
    }
}

/// As cargo does, this joins tables and lists, and replaces a runner and any other value.
fn merge(low: &mut dyn TableLike, high: &dyn TableLike) {
    for (key, new) in high.iter() {
        let old = low.entry(key).or_insert(Item::None);
        if key == "runner" {
            *old = new.clone();
        } else if let (Some(old), Some(new)) = (old.as_table_like_mut(), new.as_table_like()) {
            merge(old, new);
        } else if let (Some(old), Some(new)) = (old.as_array_mut(), new.as_array()) {
            old.extend(new.iter().cloned());
        } else {
            // A value fits in either kind of table.
            *old = new.clone().into_value().map_or(Item::None, Item::Value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn included_files_come_before_the_one_that_names_them() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join(".cargo");
        std::fs::create_dir(&folder).unwrap();
        for (name, text) in [
            (
                "config",
                "include = ['a.toml', { path = 'none.toml', optional = true }]\n\
                 [alias]\nmine = ['own']\n[env]\nFUZZPATH_WHO = 'own'\n\
                 [target.i686-unknown-linux-gnu]\nrunner = 'tools/run -x'",
            ),
            (
                "a",
                "alias.mine = ['a']\nenv.FUZZPATH_WHO = 'a'\n[[include]]\npath = 'b.toml'\n\
                 [source.local]\ndirectory = 'vendor'\n\
                 [target.i686-unknown-linux-gnu]\nrunner = ['other']",
            ),
            ("b", "[alias] # mine\nmine = [\n'b', # first\n]"),
            ("cycle", "include = ['cycle.toml']"),
        ] {
            std::fs::write(folder.join(format!("{name}.toml")), text).unwrap();
        }
        let config = load_files(vec![folder.join("config.toml")]).unwrap();
        assert_eq!(config.alias["mine"].list, ["b", "a", "own"]);
        assert_eq!(variable(&config, "FUZZPATH_WHO"), Some("own".into()));
        assert_eq!(config.source["local"].directory, Some(root.path().join("vendor")));
        let runner = config.runner("i686-unknown-linux-gnu").unwrap().unwrap();
        assert_eq!((runner.path, runner.args), (root.path().join("tools/run"), vec!["-x".into()]));
        assert!(load_files(vec![folder.join("cycle.toml")]).is_err());
    }
}
