//! The source of a new target: which function it calls, and the text around the call.

use super::skeleton;
use crate::base::spelling::did_you_mean;
use crate::base::text;
use crate::project::api::{Api, Library};
use crate::project::hunt::{self, Candidate};
use anyhow::{bail, Result};
use cargo_metadata::{Edition, Package};
use std::path::{Path, PathBuf};

/// A whole target, whose body is a placeholder.
const TEMPLATE: &str = include_str!("../../../embedded/templates/target.rs");

const STATEFUL_TEMPLATE: &str = include_str!("../../../embedded/templates/stateful.rs");
/// How many choices an error lists.
const SHOWN: usize = 8;

/// A target that is about to be written.
pub struct Draft {
    pub file: PathBuf,
    /// The file is there already, and stays as it is.
    pub is_adopted: bool,
    pub is_stateful: bool,
    pub chosen: Option<Candidate>,
    /// The functions that it could call instead, likeliest first.
    pub others: Vec<Candidate>,
    /// Why an API could not be read.
    pub obstacle: Option<anyhow::Error>,
    crates: Vec<String>,
}

/// What an old fuzz package lacks.
#[derive(Clone, Copy, Default)]
pub struct Dialect {
    is_2015: bool,
    /// libfuzzer-sys before 0.4 cannot give a `&str`.
    lacks_text: bool,
}

impl Dialect {
    /// That of a fuzz package.
    pub fn of(package: &Package) -> Self {
        let engine = package.dependencies.iter().find(|one| one.name == "libfuzzer-sys");
        let wanted = engine.and_then(|engine| engine.req.comparators.first());
        Self {
            is_2015: package.edition == Edition::E2015,
            lacks_text: wanted
                .is_none_or(|it| it.major == 0 && it.minor.is_some_and(|minor| minor < 4)),
        }
    }
}

impl Draft {
    /// Picks `function`, or else the likeliest one that none of the `existing` sources calls.
    pub fn new(
        folder: &Path,
        name: &str,
        libraries: &[Library],
        read: fn(&Library) -> Result<Api>,
        function: Option<&str>,
        existing: &[String],
    ) -> Result<Self> {
        let file = skeleton::target_file(folder, name);
        let is_adopted = file.symlink_metadata().is_ok();
        if is_adopted && function.is_some() {
            bail!("{} exists, and is never overwritten\nPick another name for the target, or leave out --function.", text::path(&file));
        }
        let (mut apis, mut obstacle) = (Vec::new(), None);
        for library in libraries.iter().filter(|_| !is_adopted) {
            read(library).map_or_else(|error| obstacle = Some(error), |api| apis.push(api));
        }
        let mut others = hunt::candidates(&apis);
        let index = match function {
            Some(path) => {
                Some(named(&others, path).map_err(|error| obstacle.take().unwrap_or(error))?)
            }
            None => likeliest(&others, name, existing),
        };
        let chosen = index.map(|index| others.remove(index));
        let crates = libraries.iter().map(|library| library.name.clone()).collect();
        Ok(Self { file, is_adopted, is_stateful: false, chosen, others, obstacle, crates })
    }

    /// An example that runs a sequence of steps against a model.
    pub fn stateful(folder: &Path, name: &str) -> Self {
        let (file, crates) = (skeleton::target_file(folder, name), vec!["fuzzpath".to_owned()]);
        let is_adopted = file.symlink_metadata().is_ok();
        Self {
            file,
            is_adopted,
            is_stateful: true,
            chosen: None,
            others: Vec::new(),
            obstacle: None,
            crates,
        }
    }

    /// The text of the target's file.
    pub fn source(&self, dialect: Dialect) -> String {
        let mut source = if self.is_stateful { STATEFUL_TEMPLATE } else { TEMPLATE }.to_owned();
        if let Some(chosen) = &self.chosen {
            let (argument, first) = match chosen.takes_text {
                false => ("data: &[u8]", None),
                true if dialect.lacks_text => (
                    "data: &[u8]",
                    Some("let Ok(text) = std::str::from_utf8(data) else { return };"),
                ),
                true => ("text: &str", None),
            };
            let lines = first.into_iter().chain(chosen.body.iter().map(String::as_str));
            let body: String = lines.map(|line| format!("    {line}\n")).collect();
            source.truncate(source.find("// The argument").unwrap_or_default());
            source += "// A panic, a crash or a hang is a failure. An `Err` is not.\n";
            source += &format!("fuzz_target!(|{argument}| {{\n{body}}});\n");
        }
        if dialect.is_2015 {
            let crates = self.crates.iter().map(String::as_str).chain(["libfuzzer_sys"]);
            let lines: String = crates.map(|name| format!("extern crate {name};\n")).collect();
            source = source.replacen("use ", &format!("{lines}\nuse "), 1);
        }
        source
    }
}

/// The function that the target is named after, or else the first that has no target.
fn likeliest(candidates: &[Candidate], name: &str, existing: &[String]) -> Option<usize> {
    let rank = |&(_, candidate): &(usize, &Candidate)| {
        let is_namesake = candidate.path.rsplit("::").next() == Some(&name.replace('-', "_"));
        let calls_it = |source: &String| {
            source.contains(&format!("{}(", candidate.path))
                || candidate.body.iter().all(|line| source.contains(line))
        };
        (!is_namesake, existing.iter().any(calls_it))
    };
    candidates.iter().enumerate().min_by_key(rank).map(|(index, _)| index)
}

/// The function that a path, or the end of one, means.
fn named(candidates: &[Candidate], path: &str) -> Result<usize> {
    let path = path.trim_start_matches("::").trim_start_matches("crate::").trim_end_matches("()");
    let matching = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
        let has_it = |&index: &usize| candidates[index].aliases.iter().any(|alias| is_match(alias));
        (0..candidates.len()).filter(has_it).collect()
    };
    let mut found =
        matching(&|alias| alias == path || alias.split_once("::").is_some_and(|it| it.1 == path));
    if found.is_empty() {
        found = matching(&|alias| alias.ends_with(&format!("::{path}")));
    }
    let list = |indices: &[usize]| {
        let paths = indices.iter().take(SHOWN).map(|&index| candidates[index].path.as_str());
        Vec::from_iter(paths).join(", ")
    };
    match found[..] {
        [only] => Ok(only),
        [] => {
            let paths = candidates.iter().map(|candidate| candidate.path.as_str());
            let guess = did_you_mean(
                path,
                paths.flat_map(|full| [full, full.split_once("::").map_or(full, |it| it.1)]),
            );
            let choices = match list(&Vec::from_iter(0..candidates.len())) {
                none if none.is_empty() => "Leave".to_owned(),
                some => format!("Name one such as: {some}\nOr leave"),
            };
            bail!("`{path}` is not a function that can be fed: a public one that takes bytes, text or a reader, and whose other arguments have plain values\n{guess}{choices} out --function, and write the call by hand.")
        }
        _ => bail!("`{path}` could mean several functions\nName one of: {}", list(&found)),
    }
}
