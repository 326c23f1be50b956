//! A type or a module with its calls, and the names that it has in the program.

use super::call::Call;
use super::plan::Plan;
use super::spelling::{brief, last};
use crate::project::api::{words, Ty};
use std::collections::{HashMap, HashSet};

pub struct Subject {
    pub ty: Ty,
    /// The module of the program that has it.
    pub module: String,
    /// What tells it from the other instances there.
    pub suffix: String,
    pub calls: Vec<Call>,
    pub is_drawn: bool,
}

impl Subject {
    /// Its name among the parts that do not compile.
    pub fn key(&self) -> String {
        format!("{}{}", self.module, self.suffix)
    }

    /// That of one of its calls, and that of the use of the call's result.
    pub fn keys(&self, call: &Call) -> [String; 2] {
        ["call", "use"].map(|part| format!("{part} {} {}", self.key(), call.name))
    }

    pub fn count(&self, is_counted: impl Fn(&Call) -> bool) -> usize {
        self.calls.iter().filter(|call| is_counted(call)).count()
    }
}

/// The plan's subjects with their names, which follow from the API alone and not from what compiles.
pub fn named(plan: &Plan) -> Vec<Subject> {
    let (api, mut modules, mut keys) =
        (plan.context.api, HashMap::<&str, String>::new(), HashSet::new());
    let path = |ty: &'_ Ty| {
        api.public(ty)
            .map_or(ty.head.trim_start_matches("mod ").to_owned(), |it| it.paths[0].clone())
    };
    let snake = |text: &str| {
        let plain = text.replace("r#", "").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        words::of(&plain).join("_")
    };
    let mut by_path = Vec::from_iter(plan.subjects.iter().map(|(ty, _)| ty));
    by_path.sort_by_cached_key(|ty| (path(ty).matches("::").count(), path(ty)));
    for ty in by_path {
        let path = path(ty) + if api.public(ty).is_some() { "" } else { "::functions" };
        let whole = path.split_once("::").map_or("", |it| it.1);
        let short = if api.public(ty).is_some() { last(&path) } else { whole };
        modules.entry(&ty.head).or_insert_with(|| {
            let mut name = if keys.contains(&snake(short)) { snake(whole) } else { snake(short) };
            let is_special = |name: &str| {
                ["", "main", "std", "fuzzpath", "self", "super", "crate"].contains(&name)
                    || words::escaped(name) != name
            };
            while is_special(&name) || !keys.insert(name.clone()) {
                name += if name.is_empty() { "type" } else { "_" };
            }
            name
        });
    }
    let mut met = HashSet::new();
    let subject = |(ty, calls): &'_ (Ty, Vec<Call>)| {
        let (module, mut suffix) = (modules[&*ty.head].clone(), String::new());
        if !met.insert(ty.head.clone()) {
            suffix = format!("_{}", snake(&Vec::from_iter(ty.args.iter().map(brief)).join("_")));
            while !keys.insert(format!("{module}{suffix}")) {
                suffix += "2";
            }
        }
        Subject { ty: ty.clone(), module, suffix, calls: calls.clone(), is_drawn: false }
    };
    plan.subjects.iter().map(subject).collect()
}
