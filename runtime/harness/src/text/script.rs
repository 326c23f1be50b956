//! Follows a text as the target runs, and notes where that cannot be done.

use super::syntax::{self, Call, Given, Program};
use super::{tokens, Problem};
use crate::format::{self, HEADER};
use std::collections::{BTreeMap, BTreeSet};

/// A text, and how far it has been followed. What has been used is taken out of it.
#[derive(Default)]
pub struct Script {
    program: Program,
    /// The step that is sought or running.
    current: Option<Call>,
    /// For each result's name, the identity of its latest value in each pool.
    variables: BTreeMap<String, BTreeMap<String, u64>>,
    listed: BTreeSet<String>,
    /// The names that have been drawn outside the steps and in the current one, each with how often.
    drawn: [BTreeMap<String, u32>; 2],
    pub problems: Vec<Problem>,
}

impl Script {
    /// One with no steps if the text has a mistake.
    pub fn of(bytes: &[u8]) -> Self {
        let text = std::str::from_utf8(bytes)
            .map_err(|_| Problem::mistake(1, "this text is not UTF-8".to_owned()));
        match text.and_then(syntax::read) {
            Ok(program) => Self { program, ..Self::default() },
            Err(problem) => Self { problems: vec![problem], ..Self::default() },
        }
    }

    /// Its steps with no arguments, labelled from 1.
    pub fn outline(&self) -> Vec<u8> {
        let mut bytes = HEADER.to_vec();
        for (call, label) in self.program.calls.iter().zip(1..) {
            format::begin_step(&mut bytes, format::hash(&call.name), label);
            format::end_step(&mut bytes);
        }
        bytes
    }

    /// The target has a kind of step.
    pub fn list(&mut self, name: &str) {
        self.listed.insert(name.to_owned());
    }

    /// Comes to a step. Gives false if a value that it uses is not among those that are `live`.
    pub fn begin(&mut self, label: u32, live: &[u64]) -> bool {
        self.drawn[1].clear();
        let Some(call) =
            self.program.calls.get_mut(label.wrapping_sub(1) as usize).map(std::mem::take)
        else {
            return true;
        };
        let is_gone = |it: &&Given| {
            let ids = self.variables.get(&variable(it)).filter(|_| it.name.is_empty());
            ids.is_some_and(|ids| !ids.values().any(|id| live.contains(id)))
        };
        let gone = call.arguments.iter().find(is_gone).map(variable);
        call.results.iter().for_each(|name| _ = self.variables.entry(name.clone()).or_default());
        match &gone {
            Some(gone) => self.problems.push(Problem::skip(
                call.line,
                format!("`{}` was skipped, since `{gone}` was taken or never made", call.name),
            )),
            None => self.current = Some(call),
        }
        gone.is_none()
    }

    /// Leaves the current step, which the target took or did not.
    pub fn end(&mut self, was_taken: bool) {
        let Some(Call { line, name, arguments, .. }) = self.current.take() else { return };
        if was_taken {
            let unused =
                Vec::from_iter(arguments.iter().map(|given| self.unused(given, Some(&name))));
            self.problems.extend(unused);
        } else if self.listed.contains(&name) {
            self.problems.push(Problem::skip(
                line,
                format!("`{name}` was skipped, since it is not enabled there"),
            ));
        } else {
            self.problems.push(
                Problem::mistake(line, format!("the target has no step `{name}`"))
                    .among(&name, &self.listed),
            );
        }
    }

    /// The run is over. A fix may well do away with a context switch, so those are not missed.
    pub fn finish(&mut self) {
        let draws =
            self.program.draws.iter().filter(|it| !it.name.starts_with(&syntax::switch_from("")));
        let mut problems = Vec::from_iter(draws.map(|given| self.unused(given, None)));
        let unreached = self.program.calls.iter().find(|it| it.line > 0);
        problems
            .extend(unreached.map(|it| {
                Problem::skip(it.line, format!("the target ended before `{}`", it.name))
            }));
        self.problems.extend(problems);
    }

    fn unused(&self, given: &Given, step: Option<&str>) -> Problem {
        let (Given { line, name, number, text, .. }, drawn) =
            (given, &self.drawn[usize::from(step.is_some())]);
        let place = step.map_or("outside the steps".to_owned(), |step| format!("in `{step}`"));
        match drawn.get(name) {
            _ if name.is_empty() => {
                let known = self.variables.keys().filter(|it| *it != text);
                let message = format!("`{text}` is no value of a pool that is used {place}, and any other needs a name, as in `key: 1`");
                Problem::mistake(*line, message).among(text, known)
            }
            Some(times) if times < number => Problem::skip(*line, format!("`{name}#{number}` was skipped, since the last draw {place} is `{name}#{times}`")),
            Some(_) => Problem::mistake(*line, format!("`{name}: {text}` fits no draw {place}")),
            None => Problem::mistake(*line, format!("nothing named `{name}` is drawn {place}")).among(name, drawn.keys()),
        }
    }

    fn unspent(&mut self, is_in_step: bool) -> Option<&mut Vec<Given>> {
        match is_in_step {
            true => self.current.as_mut().map(|it| &mut it.arguments),
            false => Some(&mut self.program.draws),
        }
    }

    /// Counts a draw, and gives its number and its value.
    pub fn draw(&mut self, name: &str, is_in_step: bool) -> (u32, Option<Given>) {
        let times = self.drawn[usize::from(is_in_step)].entry(name.to_owned()).or_default();
        *times += 1;
        let number = *times;
        let take = |all: &mut Vec<Given>| {
            Some(all.remove(all.iter().position(|it| it.name == name && it.number == number)?))
        };
        (number, self.unspent(is_in_step).and_then(take))
    }

    /// The index of the next value that is given among a pool's, which have these identities and numbers.
    pub fn refer(&mut self, pool: &str, ids: &[(u64, u32)], is_in_step: bool) -> Option<usize> {
        *self.drawn[usize::from(is_in_step)].entry(pool.to_owned()).or_default() += 1;
        let all = self.unspent(is_in_step)?.clone();
        let index_of = |name: String| match self.variables.get(&name) {
            Some(made) => ids.iter().rposition(|it| made.get(pool) == Some(&it.0)),
            None => ids.iter().position(|it| format!("{pool}{}", it.1) == name),
        };
        let mut candidates =
            all.iter().enumerate().filter(|(_, it)| it.name.is_empty() || it.name == pool);
        let (at, index) =
            candidates.find_map(|(at, given)| Some((at, index_of(variable(given))?)))?;
        self.unspent(is_in_step)?.remove(at);
        Some(index)
    }

    /// The current step has put a value in a pool.
    pub fn make(&mut self, pool: &str, id: u64) {
        if let Some(call) = self.current.as_mut().filter(|it| !it.results.is_empty()) {
            self.variables.entry(call.results.remove(0)).or_default().insert(pool.to_owned(), id);
        }
    }
}

fn variable(given: &Given) -> String {
    tokens::unquoted(&given.text).unwrap_or_else(|| given.text.clone())
}
