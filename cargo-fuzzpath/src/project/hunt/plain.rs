//! Writes a parser's call as plain Rust, for `init` and `add`. Its other arguments get plain values,
//! and a lazy result is driven to its end.

use super::call::{Call, Role, Statement};
use super::parsers::{self, Medium};
use super::plan::Plan;
use crate::project::api::{standard, words, Api, Ty};
use std::collections::{BTreeSet, HashMap};

/// How many values deep an argument is made, and how many results deep a parser is driven.
const DEEPEST: usize = 3;
/// Words in the name of a method that makes a lazy parser go on.
const PULLING: &[&str] =
    &["read", "next", "parse", "decode", "decompress", "pull", "finish", "tokenize"];

/// A function that a target could call, and the call.
#[derive(Debug)]
pub struct Candidate {
    /// Its shortest public path, such as `semver::Version::parse`.
    pub path: String,
    /// Every path that a user may know it by.
    pub aliases: Vec<String>,
    /// Whether it takes `text`, or else `data`.
    pub takes_text: bool,
    /// The lines of the target's body.
    pub body: Vec<String>,
    score: i32,
}

/// Every function of these APIs that can be fed, likeliest first.
pub fn candidates(apis: &[Api]) -> Vec<Candidate> {
    let mut all = Vec::new();
    for api in apis {
        let plan = Plan::spelt(api, false, false);
        let subjects = HashMap::from_iter(plan.subjects.iter().map(|(ty, calls)| (ty, &calls[..])));
        let writer = Writer { plan: &plan, subjects };
        for (subject, calls) in &plan.subjects {
            all.extend(calls.iter().filter_map(|call| writer.candidate(subject, call)));
        }
    }
    all.sort_by_key(|candidate| -candidate.score);
    // A method and a trait's function may have one path.
    let mut paths = BTreeSet::new();
    all.retain(|candidate| paths.insert(candidate.path.clone()));
    all
}

/// What follows the binding of a variable.
#[derive(Default)]
struct Sequel {
    lines: Vec<String>,
    needs_mut: bool,
}

struct Writer<'a> {
    plan: &'a Plan<'a>,
    subjects: HashMap<&'a Ty, &'a [Call]>,
}

/// Code with one name for another, wherever that is a whole word.
fn renamed(code: &str, old: &str, new: &str) -> String {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let pieces = code.split_inclusive(|c| !is_letter(c));
    pieces
        .map(|piece| {
            if piece.trim_end_matches(|c| !is_letter(c)) == old {
                piece.replacen(old, new, 1)
            } else {
                piece.to_owned()
            }
        })
        .collect()
}

/// A line that binds a pattern, and leaves the run or the loop if that does not match.
fn binding(pattern: &str, code: &str, exit: &str) -> String {
    let can_fail = pattern.starts_with(char::is_uppercase);
    format!(
        "let {pattern} = {code}{};",
        if can_fail { format!(" else {{ {exit} }}") } else { String::new() }
    )
}

impl Writer<'_> {
    fn candidate(&self, subject: &Ty, call: &Call) -> Option<Candidate> {
        let api = self.plan.context.api;
        let function = &api.functions[call.function.filter(|_| call.role.takes_input())?];
        let (_, medium) = parsers::input_of(api, function)?;
        (medium != Medium::File && !function.is_async && !function.is_deprecated).then_some(())?;
        let is_lazy = !parsers::can_fail(function)
            || !subject.args.is_empty()
            || api.is(subject, "std::iter::Iterator");
        let (body, is_driven) = self.lines(call, (subject, is_lazy), "", 0)?;
        let size = self.subjects[subject].len().max(1).ilog2() as i32;
        Some(Candidate {
            path: function.paths[0].clone(),
            aliases: function.paths.clone(),
            takes_text: medium == Medium::Text,
            score: call.score + size + 8 * i32::from(is_driven && !parsers::can_fail(function)),
            body,
        })
    }

    /// The lines of a call on the variable `this`, and whether they drive its result.
    fn lines(
        &self,
        call: &Call,
        (subject, is_lazy): (&Ty, bool),
        this: &str,
        depth: usize,
    ) -> Option<(Vec<String>, bool)> {
        let (last, draws) = call.statements[..call.essential].split_last()?;
        let (pattern, mut code) = match last {
            Statement::Call { pattern, code, .. } => {
                (pattern.as_deref().unwrap_or("_"), code.clone())
            }
            _ => return Some((vec![format!("{this}.by_ref().take(1000).for_each(drop);")], true)),
        };
        let mut lines = self.arguments(draws, &mut code, depth)?;
        let borrow = match call.role {
            _ if code.starts_with("this.") => "",
            Role::Reads => "&",
            Role::Changes => "&mut ",
            _ => "",
        };
        let code = renamed(&code, "this", &format!("{borrow}{this}"));
        let used = match (&call.result, &call.statements[call.essential..]) {
            (Some(name), _) if call.role.is_maker() && is_lazy => {
                Some((name, self.drive(name, subject, depth)))
            }
            (_, [Statement::Visit { name, borrow: "", ty }, ..]) => {
                Some((name, self.drive(name, ty, depth)))
            }
            (_, [Statement::Each { items, .. }]) => Some((
                items,
                Sequel {
                    lines: vec![format!("{items}.take(1000).for_each(drop);")],
                    needs_mut: false,
                },
            )),
            _ => None,
        };
        let is_repeated = call.role == Role::Changes && call.success != "_";
        let used = used.filter(|(name, sequel)| {
            !sequel.lines.is_empty()
                && !is_repeated
                && renamed(pattern, name, "") != pattern
                && !pattern.contains(',')
        });
        let is_driven = used.is_some();
        match used {
            Some((name, sequel)) => {
                let own = format!("{}{name}", if sequel.needs_mut { "mut " } else { "" });
                lines.push(binding(
                    &renamed(&pattern.replace("mut ", ""), name, &own),
                    &code,
                    "return",
                ));
                lines.extend(sequel.lines);
            }
            None if is_repeated => lines.extend([
                "for _ in 0..1000 {".to_owned(),
                format!("    {}", binding(&call.success, &code, "break")),
                "}".to_owned(),
            ]),
            None => lines.push(format!("let _ = {code};")),
        }
        Some((lines, is_driven))
    }

    /// Binds what a call draws, or puts it in its code.
    fn arguments(
        &self,
        draws: &[Statement],
        code: &mut String,
        depth: usize,
    ) -> Option<Vec<String>> {
        let mut lines = Vec::new();
        for draw in draws {
            let Statement::Draw { name, ty, is_input, is_changed } = draw else { return None };
            let value =
                if *is_input && depth == 0 { of_input(ty)? } else { self.plain(ty, depth)? };
            // It may also be borrowed inside an argument.
            let is_changed = *is_changed || code.contains(&format!("&mut {name}"));
            if (value == "data" || value == "text") && !is_changed {
                *code = renamed(code, name, &value);
                continue;
            }
            let own =
                if name == "data" || name == "text" { format!("the_{name}") } else { name.clone() };
            let kind = self
                .plan
                .context
                .spelling
                .ty(ty)
                .filter(|kind| !value.starts_with(kind.split('<').next().unwrap_or(kind)));
            let kind = kind.map(|kind| format!(": {kind}")).unwrap_or_default();
            lines.push(format!(
                "let {}{own}{kind} = {value};",
                if is_changed { "mut " } else { "" }
            ));
            *code = renamed(code, name, &own);
        }
        Some(lines)
    }

    /// The code for a plain value of a type.
    fn plain(&self, ty: &Ty, depth: usize) -> Option<String> {
        let api = self.plan.context.api;
        Some(match ty.std() {
            ("&mut", [slice]) if matches!(slice.parts(), ("[]", [item]) if standard::is_integer(item)) => {
                "&mut [0; 4096]".into()
            }
            ("&mut", [slice]) if &*slice.head == "[]" => "&mut []".into(),
            ("&", [text]) if &*text.head == "str" => "\"\"".into(),
            ("&", [slice]) if &*slice.head == "[]" => "&[]".into(),
            ("&", [to]) => format!("&{}", self.plain(to, depth)?),
            ("&mut", [to]) => format!("&mut {}", self.plain(to, depth)?),
            ("bool", _) => "false".into(),
            ("Option", _) => "None".into(),
            ("Cursor", _) => "Default::default()".into(),
            ("", _) => {
                let makers = self.subjects.get(ty).filter(|_| depth < DEEPEST)?.iter();
                let mut makers = Vec::from_iter(
                    makers.filter(|call| call.role == Role::Makes && call.success == "_"),
                );
                makers.sort_by_key(|call| {
                    (call.drawn().count(), !words::has_any(&call.name, &["default", "new"]))
                });
                makers.into_iter().find_map(|maker| self.inline(maker, depth + 1))?
            }
            _ if standard::is_integer(ty) => "0".into(),
            _ => api.is(ty, "std::default::Default").then(|| "Default::default()".into())?,
        })
    }

    fn inline(&self, maker: &Call, depth: usize) -> Option<String> {
        let [draws @ .., Statement::Call { code, pattern, .. }] = &maker.statements[..] else {
            return None;
        };
        let is_deprecated = maker
            .function
            .is_some_and(|index| self.plan.context.api.functions[index].is_deprecated);
        (*pattern == maker.result && !is_deprecated && !code.contains('{')).then_some(())?;
        draws.iter().try_fold(code.clone(), |code, draw| match draw {
            Statement::Draw { name, ty, .. } => Some(renamed(&code, name, &self.plain(ty, depth)?)),
            _ => None,
        })
    }

    /// Makes the call that is likeliest to have a lazy parser do its work.
    fn drive(&self, name: &str, ty: &Ty, depth: usize) -> Sequel {
        let api = self.plan.context.api;
        let merit = |call: &Call| {
            let function = call.function.map(|index| &api.functions[index]);
            let gives_items = matches!(call.statements[call.essential..], [Statement::Each { .. }])
                || call.visited().first().is_some_and(|it| api.is(it, "std::iter::Iterator"));
            match function {
                _ if !matches!(call.role, Role::Reads | Role::Changes | Role::Takes) => None,
                None => call.is_drain.then_some(0),
                Some(it) if it.is_deprecated || it.is_async || it.of_trait.is_some() => None,
                Some(_) if gives_items && call.role != Role::Reads => Some(1),
                Some(it) => words::has_any(&it.name, PULLING).then_some(2 + call.drawn().count()),
            }
        };
        let calls = self.subjects.get(ty).filter(|_| depth < DEEPEST).copied().unwrap_or_default();
        let mut calls = Vec::from_iter(calls.iter().filter_map(|call| Some((merit(call)?, call))));
        calls.sort_by_key(|it| it.0);
        let sequel = |(_, call): (_, &Call)| {
            let (lines, _) = self.lines(call, (ty, false), name, depth + 1)?;
            Some(Sequel { lines, needs_mut: call.role == Role::Changes })
        };
        calls.into_iter().find_map(sequel).unwrap_or_default()
    }
}

/// The code that gives the target's argument as this type.
fn of_input(ty: &Ty) -> Option<String> {
    Some(match ty.std() {
        ("&", [to]) if &*to.head == "str" => "text".into(),
        ("&", [to]) if to.args.first().is_some_and(|it| &*it.head == "u8") && &*to.head == "[]" => {
            "data".into()
        }
        ("&", [to]) => format!("&{}", of_input(&standard::owned(to))?),
        ("&mut", [to]) => format!("&mut {}", of_input(to)?),
        ("String", _) => "text.to_owned()".into(),
        ("Vec", [item]) if &*item.head == "char" => "text.chars().collect::<Vec<_>>()".into(),
        ("Vec", _) => "data.to_vec()".into(),
        ("IntoIter", [item]) => format!("{}.into_iter()", of_input(&standard::vec_of(item))?),
        ("Cow" | "Box", [to]) => format!("{}.into()", of_input(&to.within("&"))?),
        ("Cursor" | "BufReader", [inner]) => format!("{}::new({})", ty.head, of_input(inner)?),
        _ => return None,
    })
}
