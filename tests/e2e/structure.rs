//! The layers of docs/architecture.md hold, as far as the sources' tokens show.

use crate::support::repository;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A crate's sources, and its layers from the bottom up.
const CRATES: [(&str, &str); 2] = [
    (
        "runtime/src",
        "common base sys process input executor host feedback structure search shrink modes",
    ),
    ("cargo-fuzzpath/src", "common base project compile launch analyses report commands"),
];

/// A path from a crate's root, or from outside it if it starts with another name than `crate`.
type ItemPath = Vec<String>;

/// The paths and the string literals that each module's file holds, outside its unit tests.
#[derive(Default)]
struct Sources {
    paths: BTreeMap<ItemPath, BTreeSet<ItemPath>>,
    literals: Vec<(ItemPath, String)>,
}

impl Sources {
    fn of(folder: &str) -> Self {
        let (mut sources, root) = (Self::default(), repository().join(folder));
        for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
            let relative = entry.path().strip_prefix(&root).unwrap();
            if relative.extension().is_some_and(|it| it == "rs") {
                sources.add(relative, &std::fs::read_to_string(entry.path()).unwrap());
            }
        }
        sources
    }

    fn add(&mut self, file: &Path, text: &str) {
        let names = file.with_extension("");
        let names = names.iter().map(|name| name.to_str().unwrap());
        let names = names.filter(|name| !["mod", "lib", "main"].contains(name));
        let module: ItemPath = ["crate"].into_iter().chain(names).map(String::from).collect();
        if module.iter().all(|name| name != "tests") {
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            self.paths.entry(module.clone()).or_default();
            self.read(&module, code.parse().unwrap(), &[]);
        }
    }

    /// Paths in these tokens go on from `stem`, as they do inside the braces of a `use`.
    fn read(&mut self, module: &ItemPath, tokens: TokenStream, stem: &[String]) {
        let (mut path, mut colons) = (stem.to_vec(), 2);
        for token in tokens {
            if !matches!(&token, TokenTree::Punct(it) if it.as_char() == ':') && colons != 2 {
                path = stem.to_vec();
            }
            colons = match token {
                TokenTree::Punct(it) if it.as_char() == ':' => colons + 1,
                TokenTree::Ident(name) => {
                    match (name.to_string(), path.is_empty()) {
                        (name, true) if name == "super" => path = module[..module.len() - 1].into(),
                        (name, false) if name == "super" => _ = path.pop(),
                        (name, _) => path.push(name),
                    }
                    self.paths.get_mut(module).unwrap().insert(path.clone());
                    0
                }
                TokenTree::Group(group) => {
                    self.read(module, group.stream(), if colons == 2 { &path } else { &[] });
                    0
                }
                TokenTree::Literal(literal) => {
                    self.literals.push((module.clone(), literal.to_string()));
                    0
                }
                TokenTree::Punct(_) => 0,
            };
        }
    }

    /// Each pair of modules with one parent, where something in the first uses the second.
    fn uses_among_siblings(&self) -> BTreeSet<(&[String], &[String])> {
        let mut pairs = BTreeSet::new();
        for (module, paths) in &self.paths {
            for path in paths {
                let Some(fork) = module.iter().zip(path).position(|(a, b)| a != b) else {
                    continue;
                };
                if fork > 0 && self.paths.contains_key(&path[..=fork]) {
                    pairs.insert((&module[..=fork], &path[..=fork]));
                }
            }
        }
        pairs
    }

    /// The uses that lie on a cycle, or between two.
    fn cycles(&self) -> Vec<String> {
        let mut pairs = self.uses_among_siblings();
        loop {
            let (users, used): (BTreeSet<_>, BTreeSet<_>) = pairs.iter().copied().unzip();
            let before = pairs.len();
            pairs.retain(|(user, other)| used.contains(user) && users.contains(other));
            if pairs.len() == before {
                let show = |(a, b): (&[String], &[String])| a.join("::") + " → " + &b.join("::");
                return pairs.into_iter().map(show).collect();
            }
        }
    }

    /// The modules that name a path with one of these starts.
    fn users_of(&self, starts: &[&str]) -> BTreeSet<String> {
        let is_wanted = |path: &ItemPath| starts.contains(&&*path.join("::"));
        let users = self.paths.iter().filter(|(_, paths)| paths.iter().any(is_wanted));
        users.map(|(module, _)| module.join("::")).collect()
    }
}

#[track_caller]
fn assert_all_within(modules: BTreeSet<String>, places: &[&str]) {
    let is_within = |module: &&String| places.iter().any(|place| module.starts_with(place));
    assert!(modules.iter().any(|module| is_within(&module)), "nothing in {places:?} does this");
    let strays = Vec::from_iter(modules.iter().filter(|module| !is_within(module)));
    assert!(strays.is_empty(), "this belongs in {places:?}, and not in {strays:?}");
}

#[test]
fn no_modules_with_one_parent_form_a_cycle() {
    for (folder, _) in CRATES {
        assert_eq!(Sources::of(folder).cycles(), [""; 0], "in {folder}");
    }
}

#[test]
fn a_cycle_is_seen_however_its_paths_are_written() {
    let mut sources = Sources::default();
    sources.add("a/mod.rs".as_ref(), "use crate::{b::Thing, leaf};");
    sources.add("b/inner.rs".as_ref(), "fn f() { print!(\"{}\", super::super::c::g()) }");
    sources.add("c.rs".as_ref(), "use super::a::{self, Other};");
    ["b/mod.rs", "leaf.rs"].iter().for_each(|file| sources.add(file.as_ref(), ""));
    let cycle = ["crate::a → crate::b", "crate::b → crate::c", "crate::c → crate::a"];
    assert_eq!(sources.cycles(), cycle);
}

#[test]
fn every_top_level_module_is_a_layer_that_uses_only_those_below() {
    for (folder, layers) in CRATES {
        let sources = Sources::of(folder);
        let height = |module: &[String]| {
            let height = layers.split(' ').position(|layer| layer == module[1]);
            height.unwrap_or_else(|| panic!("{folder}/{} is not a layer", module[1]))
        };
        for (module, paths) in sources.paths.iter().filter(|(module, _)| module.len() > 1) {
            for path in paths.iter().filter(|path| path.len() == 2 && path[0] == "crate") {
                assert!(height(path) <= height(module), "{module:?} uses {path:?} in {folder}");
            }
        }
    }
}

#[test]
fn the_search_and_the_minimizer_know_nothing_of_processes_or_files() {
    let outside = ["crate::process", "crate::sys::platform", "crate::sys::recording", "std::fs"];
    let below = ["common", "sys", "process", "executor", "host", "modes"];
    let below = below.map(|layer| format!("crate::{layer}::"));
    let mut users = Sources::of("runtime/src").users_of(&outside);
    users.retain(|module| module != "crate" && module != "crate::modes");
    assert_all_within(users, &below.each_ref().map(String::as_str));
}

#[test]
fn only_the_modes_write_files() {
    let writes = ["crate::common::atomic", "std::fs::write", "fs::write", "File::create"];
    let places = ["crate::modes", "crate::common::atomic", "crate::sys::platform"];
    assert_all_within(Sources::of("runtime/src").users_of(&writes), &places);
}

#[test]
fn what_depends_on_the_platform_is_in_one_folder_of_each_crate() {
    let names = ["std::os", "std::arch", "rustix", "signal_hook", "target_os", "target_arch"];
    // A path goes on the wire as its bytes, on any Unix.
    let places = [["crate::sys::platform", "crate::common::wire"], ["crate::base::sys"; 2]];
    for ((folder, _), places) in CRATES.into_iter().zip(places) {
        let sources = Sources::of(folder);
        let mut users = sources.users_of(&names);
        let is_special = |text: &str| text.starts_with("\"/proc") || text.starts_with("\"/dev");
        let special = sources.literals.iter().filter(|(_, text)| is_special(text));
        users.extend(special.map(|(module, _)| module.join("::")));
        assert_all_within(users, &places);
    }
}

#[test]
fn only_the_launcher_spells_the_private_flags() {
    let users = Sources::of("cargo-fuzzpath/src").users_of(&["crate::common::flags"]);
    assert_all_within(users, &["crate::launch"]);
}
