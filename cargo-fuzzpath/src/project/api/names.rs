//! Resolves imports, and finds the paths by which other crates can reach an item.

use super::items::{Binding, Definition, Id, Items, Source};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// A function and a module may have one name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Namespace {
    Types,
    Values,
}

#[derive(Clone)]
struct Entry {
    definition: Definition,
    is_offered: bool,
    is_from_glob: bool,
}

impl Entry {
    /// A name that is spelt out shadows one from a glob. Between globs, a private one is likely
    /// not visible at all.
    fn strength(&self) -> (bool, bool) {
        (!self.is_from_glob, self.is_offered)
    }
}

/// The names in every module.
pub struct Names {
    scopes: Vec<BTreeMap<(String, Namespace), Entry>>,
    public: BTreeMap<Definition, Vec<String>>,
}

impl Names {
    /// Follows the imports and re-exports of these items.
    pub fn resolve(items: &Items, crate_name: &str) -> Self {
        let scopes = vec![BTreeMap::new(); items.modules.len()];
        let mut names = Self { scopes, public: BTreeMap::new() };
        // Imports lean on each other in any order. Only one that stays unresolved is foreign.
        for allows_foreign in [false, true] {
            while names.import_once(items, allows_foreign) {}
        }
        names.find_public(crate_name);
        names
    }

    /// The public paths of an item, shortest first.
    pub fn paths(&self, definition: &Definition) -> &[String] {
        self.public.get(definition).map_or(&[], Vec::as_slice)
    }

    /// The type or trait that a path in a module means.
    pub fn type_at(&self, items: &Items, module: Id, path: &[String]) -> Definition {
        self.follow(items, module, path, Namespace::Types).unwrap_or_else(|| {
            // A module that lacks the name may have it from a glob of another crate's.
            let is_ours = self.follow(items, module, &path[..1], Namespace::Types).is_some();
            Definition::Foreign(path[if is_ours { path.len() - 1 } else { 0 }..].to_vec())
        })
    }

    /// The function that a path in a module means.
    pub fn function_at(&self, items: &Items, module: Id, path: &[String]) -> Option<Id> {
        match self.follow(items, module, path, Namespace::Values)? {
            Definition::Function(id) => Some(id),
            _ => None,
        }
    }

    fn follow(
        &self,
        items: &Items,
        from: Id,
        path: &[String],
        last: Namespace,
    ) -> Option<Definition> {
        let mut at = Definition::Module(from);
        for (index, name) in path.iter().enumerate() {
            let namespace = if index + 1 == path.len() { last } else { Namespace::Types };
            at = match (at, name.as_str()) {
                (Definition::Foreign(start), _) => {
                    Definition::Foreign([start, vec![name.clone()]].concat())
                }
                (Definition::Module(id), "self") => Definition::Module(id),
                (Definition::Module(id), "crate") => Definition::Module(items.modules[id].root),
                (Definition::Module(id), "super") => Definition::Module(items.modules[id].parent?),
                (Definition::Module(id), _) => {
                    match self.scopes[id].get(&(name.clone(), namespace)) {
                        Some(entry) => entry.definition.clone(),
                        None if index == 0 => other_crate(items, name)?,
                        None => return None,
                    }
                }
                _ => return None,
            };
        }
        (last == Namespace::Types || namespace_of(&at) == last).then_some(at)
    }

    /// Goes over all bindings, and tells whether any gave something new.
    fn import_once(&mut self, items: &Items, allows_foreign: bool) -> bool {
        let mut has_changed = false;
        for (id, module) in items.modules.iter().enumerate() {
            for binding in &module.bindings {
                for (name, entry) in self.entries(items, id, binding, allows_foreign) {
                    let key = (name, namespace_of(&entry.definition));
                    if self.scopes[id].get(&key).is_none_or(|old| old.strength() < entry.strength())
                    {
                        self.scopes[id].insert(key, entry);
                        has_changed = true;
                    }
                }
            }
        }
        has_changed
    }

    /// The names that one binding brings in, by what is known so far.
    fn entries(
        &self,
        items: &Items,
        id: Id,
        binding: &Binding,
        allows_foreign: bool,
    ) -> Vec<(String, Entry)> {
        let module = &items.modules[id];
        let follow = |path: &[String], namespace| {
            let is_relative = path.first().is_some_and(|first| first == "self" || first == "super");
            let from = if module.is_2015 && !is_relative { module.root } else { id };
            self.follow(items, from, path, namespace)
        };
        let definitions = match &binding.source {
            Source::Defined(definition) => vec![definition.clone()],
            Source::Crate(name) => {
                vec![other_crate(items, name).unwrap_or(Definition::Foreign(vec![name.clone()]))]
            }
            Source::Import(path) => {
                let found = [Namespace::Types, Namespace::Values].map(|space| follow(path, space));
                match found {
                    [None, None] if allows_foreign => vec![self.type_at(items, id, path)],
                    found => found.into_iter().flatten().collect(),
                }
            }
            Source::Glob(path) => {
                let Some(Definition::Module(other)) = follow(path, Namespace::Types) else {
                    return Vec::new();
                };
                let through_glob = |((name, _), entry): (&(String, Namespace), &Entry)| {
                    let is_offered = entry.is_offered && binding.is_offered;
                    (name.clone(), Entry { is_offered, is_from_glob: true, ..entry.clone() })
                };
                return self.scopes[other].iter().map(through_glob).collect();
            }
        };
        let entry = |definition| Entry {
            is_offered: binding.is_offered && is_offered_at_home(items, &definition),
            definition,
            is_from_glob: false,
        };
        definitions.into_iter().map(|one| (binding.name.clone(), entry(one))).collect()
    }

    fn find_public(&mut self, crate_name: &str) {
        let mut queue = VecDeque::from([(0, crate_name.to_owned())]);
        let mut seen = BTreeSet::from([0]);
        while let Some((module, path)) = queue.pop_front() {
            for ((name, _), entry) in &self.scopes[module] {
                let path = format!("{path}::{name}");
                match &entry.definition {
                    _ if !entry.is_offered || name.starts_with('_') => {}
                    Definition::Module(id) => queue.extend(seen.insert(*id).then_some((*id, path))),
                    other => self.public.entry(other.clone()).or_default().push(path),
                }
            }
        }
    }
}

/// A `pub use` does not make a private namesake public, nor a deprecated item current.
fn is_offered_at_home(items: &Items, definition: &Definition) -> bool {
    let home = match definition {
        Definition::Function(id) => return items.functions[*id].is_offered,
        Definition::Type(id) => Some(items.types[*id].module),
        Definition::Constant(id) => Some(items.constants[*id].0),
        Definition::Module(id) => items.modules[*id].parent,
        Definition::Foreign(_) => None,
    };
    let mut bindings = home.iter().flat_map(|&home| &items.modules[home].bindings);
    let own = bindings.find(|one| matches!(&one.source, Source::Defined(own) if own == definition));
    own.is_none_or(|own| own.is_offered)
}

fn other_crate(items: &Items, name: &str) -> Option<Definition> {
    items.crates.iter().find(|(known, _)| known == name).map(|&(_, root)| Definition::Module(root))
}

fn namespace_of(definition: &Definition) -> Namespace {
    match definition {
        Definition::Function(_) | Definition::Constant(_) => Namespace::Values,
        _ => Namespace::Types,
    }
}
