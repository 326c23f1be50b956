//! Spells a layout as the files of a program.

use super::call::{Call, Role, Statement};
use super::layout::{Entry, Layout, Style};
use super::spelling::Spelling;
use super::subject::Subject;
use crate::project::package::EARLIER;
use std::collections::{BTreeMap, BTreeSet};

/// A file, as lines. Each has the names of the parts to drop if it does not compile, the least first.
pub type Lines = Vec<(String, Vec<String>)>;

/// The file with the list of targets.
pub const MAIN: &str = "main.rs";

/// All the files, by name.
pub fn files(layout: &Layout) -> BTreeMap<String, Lines> {
    let mut modules: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (at, subject) in layout.subjects.iter().enumerate().filter(|(_, it)| !it.calls.is_empty()) {
        modules.entry(&subject.module).or_default().push(at);
    }
    let mut main = plain("#![no_main]\n#![allow(deprecated, unused)]\n");
    let declared = |start: &str| {
        Lines::from_iter(
            modules.keys().map(|name| (format!("{start}mod {name};"), vec![format!("mod {name}")])),
        )
    };
    match &layout.plan.same {
        None => main.extend(declared("").into_iter().chain(plain("\nfuzzpath::targets! {"))),
        Some(same) => {
            for (version, library) in
                [("earlier", EARLIER), ("today", &layout.plan.context.api.name)]
            {
                main.extend(plain(&format!(
                    "#[path = \".\"]\nmod {version} {{\n    use ::{library} as Crate;"
                )));
                main.extend(declared("    pub ").into_iter().chain(plain("}\n")));
            }
            main.extend(plain(&format!("const SAME: &[(&str, &str)] = &{same:?};\n\nfuzzpath::hunt::comparison::targets! {{")));
        }
    }
    for entry in &layout.entries {
        let (name, subject) = (&entry.name, &layout.subjects[entry.subject]);
        main.push((
            format!("    {name} => {}::{},", subject.module, function_for(entry, subject).0),
            vec![format!("target {name}")],
        ));
    }
    main.extend(plain("}"));
    let files =
        modules.iter().map(|(name, subjects)| (format!("{name}.rs"), module(layout, subjects)));
    files.chain([(MAIN.to_owned(), main)]).collect()
}

/// The key that has each of a subject's calls written as a function of its own. The compiler blames some
/// errors on a whole function.
pub fn apart(subject: &str) -> String {
    format!("apart {subject}")
}

fn plain(text: &str) -> Lines {
    text.split('\n').map(|line| (line.to_owned(), Vec::new())).collect()
}

/// The name of a target's function, and that of the harness's which it calls.
fn function_for(entry: &Entry, subject: &Subject) -> (String, &'static str) {
    let (own, theirs) = match entry.style {
        Style::Steps => ("steps", "run_steps"),
        Style::Parser => ("parse", "run_parser"),
        Style::RoundTrip => ("round_trip", "run_checks"),
    };
    (format!("{own}{}", subject.suffix), theirs)
}

fn module(layout: &Layout, subjects: &[usize]) -> Lines {
    let spelling = &layout.plan.context.spelling;
    let (mut body, mut imports) = (Lines::new(), BTreeSet::new());
    for &at in subjects {
        let subject = &layout.subjects[at];
        let mut add = |text: &str, keys: &[String]| {
            body.extend(text.split('\n').map(|line| (line.to_owned(), keys.to_vec())));
        };
        let own = [subject.key()];
        let ty = spelling.ty(&subject.ty).unwrap_or("Functions".into());
        let (lifetimes, lasting) =
            spelling.for_impl(&subject.ty).unwrap_or(("'h".into(), ty.clone()));
        if let Some(path) = subject.ty.head.strip_prefix("mod ") {
            add(&format!("\n/// Stands for the functions of `{path}`.\nstruct Functions;"), &own);
        }
        for entry in layout.entries.iter().filter(|entry| entry.subject == at) {
            let (name, run) = function_for(entry, subject);
            let pool = if entry.style == Style::Steps {
                format!("{:?}", subject.module)
            } else {
                String::new()
            };
            add(
                &format!("\npub fn {name}(h: &Hunt) {{\n    h.{run}::<Api, {ty}>({pool})\n}}"),
                &own,
            );
        }
        if subject.is_drawn {
            let function = "    fn draw(h: &'h Hunt, _: &str) -> Option<Self> {\n        h.make::<Api, Self>()\n    }";
            add(
                &format!("\nimpl<{lifetimes}> Draw<'h, Api> for {lasting} {{\n{function}\n}}"),
                &own,
            );
        }
        let value =
            if layout.plan.context.api.is_unsized(&subject.ty) { ", Box<Self>" } else { "" };
        add(&format!("\nimpl<{lifetimes}> Subject<'h, Api{value}> for {lasting} {{\n    fn calls() -> Vec<Call<'h, Self{value}>> {{\n        vec!["), &own);
        for call in &subject.calls {
            let [whole, result] = subject.keys(call);
            let has_use = call.statements.len() > call.essential
                || !call.visited().is_empty()
                || call.result.is_some() && !call.role.is_maker();
            let keys = Vec::from_iter(has_use.then_some(result).into_iter().chain([whole]));
            let mut lines = call_lines(call, spelling).join("\n");
            if layout.is_dropped(&apart(&own[0])) {
                let code = lines.trim_end_matches(',');
                let value = value.replace("Self", &lasting);
                lines = format!("{{ fn call<{lifetimes}>() -> Call<'h, {lasting}{value}> {{ {code} }} call() }},");
            }
            add(&indented(&Vec::from_iter(lines.lines().map(String::from)), 3).join("\n"), &keys);
            imports.extend(call.imports.iter().map(String::as_str));
        }
        add("        ]\n    }\n}", &own);
    }
    let words = body.iter().flat_map(|(line, _)| line.split('"').step_by(2));
    let words = words.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_'));
    imports.extend(words.filter_map(|word| spelling.imports.get(word)));
    let mut lines = plain("use crate::Api;\nuse fuzzpath::hunt::*;");
    lines.extend(
        layout
            .plan
            .same
            .iter()
            .flat_map(|_| plain(&format!("use super::Crate as {};", layout.plan.context.api.name))),
    );
    lines.extend(imports.iter().map(|path| (format!("use {path};"), vec![format!("use {path}")])));
    // An import that fails takes with it the calls that need it, which then say why.
    lines.retain(|(_, keys)| keys.iter().all(|key| !layout.is_dropped(key)));
    lines[..].sort();
    [lines, body].concat()
}

fn indented(lines: &[String], levels: usize) -> Vec<String> {
    lines.iter().map(|line| "    ".repeat(levels) + line).collect()
}

fn call_lines(call: &Call, spelling: &Spelling) -> Vec<String> {
    let params = match call.role {
        Role::Makes | Role::Parses | Role::Feeds | Role::Runs => "h",
        Role::Compares => "h, this, other",
        _ => "h, this",
    };
    let mut body = statement_lines(&call.statements, spelling);
    body.push(call.result.as_ref().map_or("None".to_owned(), |result| format!("Some({result})")));
    let start =
        format!("{}({:?}, |{params}| {{", format!("{:?}", call.role).to_lowercase(), call.name);
    let is_toured = matches!(call.role, Role::Reads | Role::Compares | Role::Changes | Role::Takes)
        && call.drawn().next().is_none();
    let marks = [("hostile(", call.is_hostile), ("may_panic(", call.may_panic && is_toured)];
    let marks = Vec::from_iter(marks.into_iter().filter(|it| it.1).map(|it| it.0));
    [
        vec![marks.concat() + &start],
        indented(&body, 1),
        vec![format!("}}){},", ")".repeat(marks.len()))],
    ]
    .concat()
}

fn statement_lines(statements: &[Statement], spelling: &Spelling) -> Vec<String> {
    let lines = |statement: &Statement| match statement {
        Statement::Draw { name, ty, is_input, is_changed } => {
            let verb = if *is_input { "input" } else { "draw" };
            let name = if *is_changed { &format!("mut {name}") } else { name };
            vec![format!("{verb}!(h, {name}: {});", spelling.ty(ty).unwrap_or_default())]
        }
        Statement::Call { pattern: None, code, .. } => vec![format!("call!(h, {code});")],
        Statement::Call { pattern: Some(pattern), code, error } => {
            vec![format!(
                "{}!(h, let {pattern} = {code});",
                if error.is_some() { "attempt" } else { "call" }
            )]
        }
        Statement::Visit { name, borrow, .. } => vec![format!("visit!(h, {borrow}{name});")],
        Statement::Each { pattern, items, body } if body.is_empty() => {
            vec![format!("each!(h, {pattern} = {items});")]
        }
        Statement::Each { pattern, items, body } => {
            let body = indented(&statement_lines(body, spelling), 1);
            [vec![format!("each!(h, {pattern} = {items}, {{")], body, vec!["});".to_owned()]]
                .concat()
        }
    };
    statements.iter().flat_map(lines).collect()
}
