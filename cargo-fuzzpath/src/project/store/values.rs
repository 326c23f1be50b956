//! Records of what saved inputs meant. The same bytes mean something else once a target's type or
//! its steps have changed, and a failure would then seem fixed.
//!
//! A record is `.values/SHA1` in the target's artifacts or regressions. Nothing takes a folder whose
//! name starts with a dot for inputs, neither here nor in cargo-fuzz. The generated test has its own
//! copy of the two comparisons.

use crate::base::steps;
use crate::base::{atomic, disk, text};
use crate::common::failure::{Input, Meaning};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

const FOLDER: &str = ".values";

/// What a target takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Bytes,
    Value,
    Steps,
    /// Bytes, by which a hunted target chooses its calls.
    Calls,
}

impl Form {
    fn first_line(self) -> &'static str {
        match self {
            Self::Bytes => "fuzzpath bytes 1",
            Self::Value => "fuzzpath value 1",
            Self::Steps => "fuzzpath steps 1",
            Self::Calls => "fuzzpath calls 1",
        }
    }
}

/// What an input meant when it was saved.
pub struct Record {
    pub form: Form,
    /// A typed input's `{:#?}`, or a line for each step or call.
    pub value: String,
}

impl Record {
    /// What a file's inputs mean now, unless the last does not decode. Only a history has several.
    pub fn of(inputs: &[Input]) -> Option<Self> {
        let form = Self::of_one(inputs.last()?)?.form;
        let values = inputs.iter().filter_map(Self::of_one).map(|record| record.value);
        Some(Self { form, value: Vec::from_iter(values.filter(|it| !it.is_empty())).join("\n") })
    }

    fn of_one(input: &Input) -> Option<Self> {
        let (form, value) = match input.meaning.as_ref()? {
            Meaning::Bytes => (Form::Bytes, String::new()),
            Meaning::Typed { debug } => (Form::Value, debug.clone()),
            Meaning::Steps { timeline } => {
                let steps = timeline.steps.iter().filter_map(|step| lasting_part(step));
                (Form::Steps, Vec::from_iter(steps).join("\n"))
            }
            Meaning::Undecodable => return None,
        };
        Some(Self { form, value })
    }

    /// The record for these bytes among a folder's, if there is one.
    pub fn find(folder: &Path, bytes: &[u8]) -> Result<Option<Self>> {
        let file = path(folder, bytes);
        if file.symlink_metadata().is_err() {
            return Ok(None);
        }
        let text = disk::read_text(&file)?;
        let (first_line, value) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
        let mut forms = [Form::Bytes, Form::Value, Form::Steps, Form::Calls].into_iter();
        let form = forms.find(|form| form.first_line() == first_line.trim_end());
        let form = form.with_context(|| {
            let file = text::path(&file);
            format!("{file} is no record that this release knows\nUpdate cargo-fuzzpath, or delete that file.")
        })?;
        Ok(Some(Self { form, value: value.to_owned() }))
    }

    /// Makes it the record for these bytes.
    pub fn write(&self, folder: &Path, bytes: &[u8]) -> Result<()> {
        disk::create_folder(&folder.join(FOLDER))?;
        let record = format!("{}\n{}", self.form.first_line(), self.value);
        atomic::replace_text(&path(folder, bytes), &format!("{}\n", record.trim_end()))
    }

    /// Whether a file still means the same.
    pub fn holds_for(&self, now: Option<&Self>) -> bool {
        now.filter(|now| now.form == self.form).is_some_and(|now| match self.form {
            Form::Steps => takes_all(&now.value, &self.value),
            Form::Calls => makes_same_calls(&now.value, &self.value),
            Form::Bytes | Form::Value => entries(&now.value) == entries(&self.value),
        })
    }
}

/// A step without what a fix may well change: its notes, and where threads switch or faults strike.
fn lasting_part(step: &str) -> Option<String> {
    let step = step.split("  // ").next()?;
    let mut pieces = step.split('#');
    let first = pieces.next()?.to_owned();
    let lasting = pieces.fold(first, |text, piece| {
        match piece.trim_start_matches(|c: char| c.is_ascii_digit()) {
            rest if rest.starts_with(": true") => text + rest,
            _ => text + "#" + piece,
        }
    });
    (!step.starts_with("switch(from: ") && !step.ends_with(" = true")).then_some(lasting)
}

/// A `{:#?}` with the entries between braces sorted, since those of a hash map have no order.
fn entries(value: &str) -> Vec<String> {
    let (mut current, mut around) = (Vec::<String>::new(), Vec::<Vec<String>>::new());
    for line in value.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let mut entry = line.to_owned();
        if let Some(outer) = around.pop_if(|_| line.starts_with(['}', ']', ')'])) {
            let mut inner = std::mem::replace(&mut current, outer);
            if line.starts_with('}') {
                inner.sort();
            }
            entry = current.pop().unwrap_or_default() + &inner.concat() + line;
        }
        current.push(entry);
        if line.ends_with(['{', '[', '(']) {
            around.push(std::mem::take(&mut current));
        }
    }
    [around.concat(), current].concat()
}

/// After a fix, a run goes on past the saved calls, or ends before them when its input is refused.
fn makes_same_calls(now: &str, saved: &str) -> bool {
    let saved = Vec::from_iter(saved.lines().map(str::trim).filter(|call| !call.is_empty()));
    let mut now = now.lines().peekable();
    now.peek() == saved.first()
        && (now.clone().zip(&saved).all(|(a, b)| a == *b)
            || saved.iter().all(|it| now.any(|now| now == *it)))
}

/// Whether a run took the saved steps in order. It may have more steps, and they more arguments.
fn takes_all(now: &str, saved: &str) -> bool {
    let covers = |now, saved| {
        let mut now = parts_of_step(now).into_iter();
        let mut saved = parts_of_step(saved).into_iter();
        saved.all(|saved| now.any(|now| now == saved))
    };
    let mut now = now.lines();
    let mut saved = saved.lines().filter(|step| !step.trim().is_empty());
    saved.all(|saved| now.any(|now| covers(now, saved)))
}

/// A step's results, name and whole arguments. The order of those with names does not count, nor
/// that within a map or a set.
fn parts_of_step(step: &str) -> Vec<String> {
    let (mut parts, mut open) = (vec![String::new()], Vec::new());
    for c in step.chars() {
        let is_cut = matches!((c, &open[..]), ('(' | '=', []) | (',' | ')', ['(']));
        match (c, open.last()) {
            (_, Some('\\')) | ('"', Some('"')) => drop(open.pop()),
            ('\\', _) => open.push(c),
            (_, Some('"')) => {}
            ('(' | '[' | '{' | '"', _) => open.push(c),
            (')' | ']' | '}', _) => drop(open.pop()),
            _ => {}
        }
        match is_cut {
            true => parts.push(String::new()),
            false => parts.last_mut().into_iter().for_each(|part| part.push(c)),
        }
    }
    parts.retain(|part| !part.trim().is_empty());
    parts.sort_by_key(|part| part.split_once(": ").map(|it| it.0.trim().to_owned()));
    let plain = |part: &String| {
        let mut letters: Vec<char> = part.trim().chars().collect();
        if part.contains(": {") {
            letters.sort_unstable();
        }
        letters.into_iter().collect()
    };
    parts.iter().map(plain).collect()
}

/// Where the record for these bytes is, if there is one.
pub fn path(folder: &Path, bytes: &[u8]) -> PathBuf {
    folder.join(FOLDER).join(steps::record_name(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn the_order_of_a_map_does_not_count_and_that_of_a_list_does() {
        let of = |value: &dyn std::fmt::Debug| entries(&format!("{value:#?}"));
        let map = of(&BTreeMap::from([(1, [2]), (3, [4])]));
        assert_eq!(map, entries("{\n3: [\n4,\n],\n1: [\n2,\n],\n}"));
        assert_ne!(map, of(&BTreeMap::from([(1, [4]), (3, [2])])));
        assert_ne!(of(&(1, 2)), of(&(2, 1)));
    }

    #[test]
    fn a_timeline_may_gain_steps_and_arguments_but_not_lose_or_change_them() {
        let saved = "jar1 = buy()\nfill(jar1, grams: 7)";
        assert!(takes_all("room = 0\njar1 = buy()\nfill(jar1, lid: 0, grams: 7)\nsell()", saved));
        for now in ["jar1 = buy()", "jar1 = buy()\nfill(jar1, mass: 1)"] {
            assert!(!takes_all(now, saved));
        }
        let saved = "pour(jar1, jar2, at: (1, 2), tags: {1, 2}, label: \"a, b)\")";
        assert!(takes_all(
            &saved.replace("at: (1, 2), tags: {1, 2}", "tags: {2, 1}, at: (1, 2)"),
            saved
        ));
        for (old, new) in
            [("jar1, jar2", "jar2, jar1"), ("(1, 2)", "(1, 3, 2)"), ("a, b", "a, c, b")]
        {
            assert!(!takes_all(&saved.replace(old, new), saved), "{new}");
        }
        let step = "commit(fault#2: true)  // late";
        assert_eq!(lasting_part(step).unwrap(), "commit(fault: true)");
        assert_eq!(lasting_part("switch(from: thread 1, to: thread 2)"), None);
    }
}
