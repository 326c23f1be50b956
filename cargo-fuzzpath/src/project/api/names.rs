//! Finds the public paths of items, through re-exports and into other crates.

use super::document::{text, variant, Document};
use super::words::escaped;
use serde_json::Value;
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

/// An item needs no more paths than this to be found by a user.
const MOST_PATHS: usize = 4;

/// The paths of all items that can be reached from the first document's root.
#[derive(Default)]
pub(super) struct Names {
    /// By the items' keys, the shortest first.
    paths: HashMap<String, Vec<String>>,
    /// The crates that items are re-exported from, and that have no document.
    missing: BTreeSet<String>,
}

/// The other crates whose items these make public.
pub fn reexported_crates(documents: &[Document]) -> BTreeSet<String> {
    Names::find("", documents).missing
}

impl Names {
    /// Those of a crate that code knows by this name.
    pub fn find(name: &str, documents: &[Document]) -> Self {
        let mut defined: HashMap<String, (&Document, &Value)> = HashMap::new();
        for document in documents {
            defined.extend(
                document.own_items().map(|item| (document.key(&item["id"]), (document, item))),
            );
        }
        let (mut names, mut taken, mut opened) = (Self::default(), HashSet::new(), HashSet::new());
        let mut modules =
            VecDeque::from_iter(documents.first().map(|it| (name.to_owned(), it, it.root())));
        while let Some((path, document, module)) = modules.pop_front() {
            if !opened.insert((path.clone(), document.key(&module["id"]))) {
                continue;
            }
            for item in document.items(&module["inner"]["module"]["items"]) {
                let (id, name, is_glob) = match variant(&item["inner"]) {
                    ("use", it) => (&it["id"], text(&it["name"]), it["is_glob"] == true),
                    _ if item["visibility"] != "public" => continue,
                    _ => (&item["id"], text(&item["name"]), false),
                };
                let key = document.key(id);
                let Some(&(home, item)) = defined.get(&key) else {
                    let from = document.path(id).first().map(|it| it.to_string());
                    names.missing.extend(
                        from.filter(|from| documents.iter().all(|it| it.root()["name"] != **from)),
                    );
                    continue;
                };
                if is_glob {
                    // It comes next, and so gives way to this module's own items.
                    modules.push_front((path.clone(), home, item));
                    continue;
                }
                let (path, is_value) = (format!("{path}::{}", escaped(name)), key.ends_with("()"));
                let paths = names.paths.entry(key).or_default();
                if name != "_" && paths.len() < MOST_PATHS && taken.insert((path.clone(), is_value))
                {
                    paths.push(path.clone());
                    modules
                        .extend(item["inner"]["module"].is_object().then_some((path, home, item)));
                }
            }
        }
        names
    }

    /// Those of the item with this key.
    pub fn of(&self, key: &str) -> &[String] {
        self.paths.get(key).map_or(&[], Vec::as_slice)
    }
}
