//! Keeps the calls that can be made, and sorts them into files and targets.

use super::call::{Call, Role};
use super::parsers::{self, Medium};
use super::plan::{is_passed_over, Plan};
use super::spelling::brief;
use super::subject::{named, Subject};
use crate::project::api::{Function, Ty};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// A type that only methods of others make gets a target if it has a state to change, or this many
/// methods of its own.
const WORTH_A_TARGET: usize = 4;

/// What does not compile, by the names that [`Layout`] gives to its parts, with the compiler's words.
pub type Dropped = BTreeMap<String, String>;

/// What a target does with an input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// Makes the calls of a timeline.
    Steps,
    /// Parses it, and uses the result.
    Parser,
    /// Parses it, and checks the round trips of the result.
    RoundTrip,
}

/// One target.
pub struct Entry {
    pub name: String,
    pub style: Style,
    /// How many parsers its first choice is among.
    pub parsers: usize,
    /// Whether its values are read from files, which makes it slow and its tests long.
    pub uses_files: bool,
    /// The subject that it starts from.
    pub(super) subject: usize,
}

/// The targets of one crate.
pub struct Layout<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) subjects: Vec<Subject>,
    pub entries: Vec<Entry>,
    dropped: Dropped,
}

impl<'a> Layout<'a> {
    /// Without what is `dropped`. No target gets a name that `is_taken`.
    pub fn new(plan: &'a Plan, dropped: &Dropped, is_taken: &dyn Fn(&str) -> bool) -> Self {
        let mut layout =
            Self { plan, subjects: named(plan), entries: Vec::new(), dropped: dropped.clone() };
        for subject in &mut layout.subjects {
            let is_whole = !dropped.contains_key(&subject.key())
                && !dropped.contains_key(&format!("mod {}", subject.module));
            for mut call in std::mem::take(&mut subject.calls).into_iter().filter(|_| is_whole) {
                let [is_dropped, is_unused] =
                    subject.keys(&call).map(|key| dropped.contains_key(&key));
                is_unused.then(|| call.ignore_result());
                subject.calls.extend((!is_dropped).then_some(call));
            }
        }
        layout.keep_what_can_be_drawn();
        layout.list_entries(is_taken);
        layout.keep_what_is_reached();
        layout
    }

    /// Also puts first the makers that need the least.
    fn keep_what_can_be_drawn(&mut self) {
        let supply = &self.plan.context.supply;
        let mut ranks: HashMap<Ty, usize> = HashMap::new();
        let rank = |call: &Call, ranks: &HashMap<Ty, usize>| {
            call.drawn()
                .flat_map(|ty| supply.parts(ty))
                .try_fold(0, |most, part| Some(most.max(ranks.get(part)? + 1)))
        };
        loop {
            let unranked = self.subjects.iter().filter(|it| !ranks.contains_key(&it.ty));
            let new = Vec::from_iter(unranked.filter_map(|subject| {
                let makers = subject.calls.iter().filter(|call| call.role.is_maker());
                Some((subject.ty.clone(), makers.filter_map(|call| rank(call, &ranks)).min()?))
            }));
            if new.is_empty() {
                break;
            }
            ranks.extend(new);
        }
        for Subject { calls, .. } in &mut self.subjects {
            calls.retain(|call| rank(call, &ranks).is_some());
            calls.sort_by_cached_key(|call| match call.role {
                Role::Makes => (Role::Makes, rank(call, &ranks), call.drawn().count() as i64),
                Role::Parses | Role::Feeds => (Role::Parses, None, -i64::from(call.score)),
                role => (role, None, 0),
            });
        }
    }

    fn list_entries(&mut self, is_taken: &dyn Fn(&str) -> bool) {
        let mut names = BTreeSet::new();
        for (at, subject) in self.subjects.iter().enumerate() {
            let is_own = |call: &Call| !call.is_auxiliary && !call.role.takes_input();
            let is_inherent = |call: &Call| {
                self.function(call).is_some_and(|it| it.std_trait().is_empty())
                    && !call.is_auxiliary
            };
            let is_direct = |call: &Call| {
                call.role.is_maker()
                    && !(call.is_auxiliary
                        && self.function(call).is_some_and(Function::has_receiver))
            };
            let has_state = subject.count(|it| it.role == Role::Changes && is_inherent(it)) > 0
                && !self.plan.context.api.borrows(&subject.ty);
            let has_value = subject.count(is_direct) > 0
                || subject.count(|it| it.role.is_maker()) > 0
                    && (subject.count(is_inherent) >= WORTH_A_TARGET || has_state);
            let parsers = subject.count(|call| call.role.takes_input());
            let styles = [
                (Style::Parser, "parse_", parsers > 0),
                (
                    Style::RoundTrip,
                    "round_trip_",
                    subject.count(|it| it.role == Role::Parses) > 0
                        && subject.count(|it| it.role == Role::Checks) > 0,
                ),
                (
                    Style::Steps,
                    "",
                    has_value && subject.count(is_own) > 0
                        || subject.count(|it| it.role == Role::Runs) > 0,
                ),
            ];
            for (style, prefix, _) in styles.into_iter().filter(|it| it.2) {
                let mut name = format!("hunt_{prefix}{}", subject.key().trim_end_matches('_'));
                while is_taken(&name) || !names.insert(name.clone()) {
                    name += &format!("_{}", self.plan.context.api.name.trim_start_matches("r#"));
                }
                if !self.dropped.contains_key(&format!("target {name}")) {
                    let parsers = if style == Style::RoundTrip { 1 } else { parsers };
                    let uses_files = subject.ty.find(&|it| it.std().0 == "File").is_some();
                    self.entries.push(Entry { name, style, parsers, uses_files, subject: at });
                }
            }
        }
    }

    fn keep_what_is_reached(&mut self) {
        let supply = &self.plan.context.supply;
        let places =
            HashMap::<Ty, usize>::from_iter(self.subjects.iter().map(|it| it.ty.clone()).zip(0..));
        let useful = self.subjects.iter().filter(|it| it.count(|call| call.role > Role::Runs) > 0);
        let useful = HashSet::<Ty>::from_iter(useful.map(|it| it.ty.clone()));
        self.subjects
            .iter_mut()
            .flat_map(|it| &mut it.calls)
            .for_each(|call| call.visit_only(&|ty| useful.contains(ty)));
        // Each is a subject, and whether values of it are made.
        let mut waiting = Vec::from_iter(self.entries.iter().map(|entry| (entry.subject, true)));
        let (mut reached, mut drawn) = (HashSet::new(), HashSet::new());
        while let Some((at, is_made)) = waiting.pop() {
            if reached.insert((at, is_made)) {
                for call in
                    self.subjects[at].calls.iter().filter(|call| is_made || call.role > Role::Runs)
                {
                    let parts = Vec::from_iter(
                        call.drawn().flat_map(|ty| supply.parts(ty)).map(|ty| places[ty]),
                    );
                    waiting.extend(
                        parts
                            .iter()
                            .map(|&at| (at, true))
                            .chain(call.visited().iter().map(|ty| (places[*ty], false))),
                    );
                    drawn.extend(parts);
                }
            }
        }
        for (at, subject) in self.subjects.iter_mut().enumerate() {
            subject.is_drawn = drawn.contains(&at);
            subject.calls.retain(|call| {
                reached.contains(&(at, true))
                    || reached.contains(&(at, false)) && call.role > Role::Runs
            });
        }
    }

    pub(super) fn is_dropped(&self, key: &str) -> bool {
        self.dropped.contains_key(key)
    }

    pub(super) fn function(&self, call: &Call) -> Option<&'a Function> {
        call.function.map(|index| &self.plan.context.api.functions[index])
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.subjects.iter().flat_map(|subject| &subject.calls)
    }

    /// The function that the call of this name is of.
    pub fn function_of(&self, call: &str) -> Option<&'a Function> {
        self.calls().find(|it| it.name == call).and_then(|call| self.function(call))
    }

    /// Whether the type that has the call of this name is parsed from text.
    pub fn has_text_format(&self, call: &str) -> bool {
        let reads_text = |call: &Call| {
            let input =
                self.function(call).and_then(|it| parsers::input_of(self.plan.context.api, it));
            call.role == Role::Parses && matches!(input, Some((_, Medium::Text)))
        };
        self.subjects
            .iter()
            .any(|it| it.count(|it| it.name == call) > 0 && it.count(reads_text) > 0)
    }

    /// Each function that a user would count, with the reason if it has no call.
    pub fn functions(&self) -> Vec<(&'a Function, Option<String>)> {
        let called = HashSet::<usize>::from_iter(self.calls().filter_map(|call| call.function));
        let mut reasons = self.plan.obstacles.clone();
        for subject in named(self.plan) {
            for (call, index) in
                subject.calls.iter().filter_map(|call| Some((call, call.function?)))
            {
                let keys = [
                    subject.keys(call)[0].clone(),
                    subject.key(),
                    format!("mod {}", subject.module),
                ];
                let is_made = |ty: &&Ty| {
                    self.subjects
                        .iter()
                        .any(|it| it.ty == **ty && it.count(|call| call.role.is_maker()) > 0)
                };
                let lacking = || {
                    call.drawn()
                        .flat_map(|ty| self.plan.context.supply.parts(ty))
                        .find(|ty| !is_made(ty))
                };
                match keys.iter().find_map(|key| self.dropped.get(key)) {
                    _ if called.contains(&index) => {}
                    Some(error) => {
                        _ = reasons.insert(index, format!("its call does not compile: {error}"))
                    }
                    None => {
                        _ = reasons.entry(index).or_insert_with(|| {
                            format!(
                                "there is no way to make a `{}`",
                                brief(lacking().unwrap_or(&subject.ty))
                            )
                        })
                    }
                }
            }
        }
        let all = self.plan.context.api.functions.iter().enumerate();
        let counted = all.filter(|(_, function)| !function.is_derived && !is_passed_over(function));
        let reason = |index| {
            reasons.get(&index).cloned().unwrap_or("its type has too many instances".to_owned())
        };
        counted
            .map(|(index, function)| (function, (!called.contains(&index)).then(|| reason(index))))
            .collect()
    }

    /// The other target that starts from the same parsers as this one.
    pub fn parser_of(&self, entry: &Entry) -> Option<&Entry> {
        self.entries.iter().find(|it| {
            it.subject == entry.subject
                && it.style == Style::Parser
                && entry.style == Style::RoundTrip
        })
    }

    /// How many calls a target starts among.
    pub fn size_of(&self, entry: &Entry) -> usize {
        self.subjects[entry.subject].calls.len()
    }
}
