//! Narrows a hunt to some functions, with no change to its targets.

use super::call::{Call, Role};
use super::layout::{Entry, Layout, Style};
use super::subject::Subject;
use crate::project::api::{Function, Ty};
use std::collections::{BTreeSet, HashSet};

/// The part of a layout that leads to some functions.
pub struct Scope<'a> {
    pub entries: Vec<&'a Entry>,
    /// Their calls, with the checks of the types that are meant as a whole.
    pub meant: BTreeSet<&'a str>,
    /// The calls that neither lead to those nor build their values.
    pub needless: BTreeSet<&'a str>,
}

impl Layout<'_> {
    /// The part that leads to these functions.
    pub fn narrowed(&self, is_wanted: &dyn Fn(&Function) -> bool) -> Scope<'_> {
        let wanted = |call: &Call| self.function(call).is_some_and(is_wanted);
        let mut homes = HashSet::<&Ty>::from_iter(
            self.subjects.iter().filter(|it| it.calls.iter().any(wanted)).map(|it| &it.ty),
        );
        let is_start =
            |ty: &Ty| self.entries.iter().any(|entry| self.subjects[entry.subject].ty == *ty);
        // A type with no target of its own is reached through those whose calls give one.
        let mut ways: HashSet<&str> = HashSet::new();
        let mut waiting = Vec::from_iter(homes.iter().copied().filter(|ty| !is_start(ty)));
        while let Some(ty) = waiting.pop() {
            for subject in &self.subjects {
                for call in subject.calls.iter().filter(|call| call.visited().contains(&ty)) {
                    ways.insert(&call.name);
                    waiting.extend(
                        (homes.insert(&subject.ty) && !is_start(&subject.ty))
                            .then_some(&subject.ty),
                    );
                }
            }
        }
        let is_all_wanted = |subject: &Subject| {
            subject
                .calls
                .iter()
                .filter(|it| !it.is_auxiliary)
                .all(|call| call.function.is_none() || wanted(call))
        };
        let (mut needed, mut needless, mut meant) = (ways, BTreeSet::new(), BTreeSet::new());
        for subject in &self.subjects {
            let builds = |call: &Call| {
                call.role.is_maker() || matches!(call.role, Role::Changes | Role::Turns)
            };
            for call in &subject.calls {
                let is_meant =
                    wanted(call) || homes.contains(&subject.ty) && is_all_wanted(subject);
                meant.extend(is_meant.then_some(call.name.as_str()));
                match is_meant || builds(call) {
                    true => needed.insert(&call.name),
                    false => needless.insert(call.name.as_str()),
                };
            }
        }
        needless.retain(|name| !needed.contains(name));
        let is_of_use = |entry: &&Entry| {
            let subject = &self.subjects[entry.subject];
            let has = |is_role: fn(Role) -> bool| {
                subject.count(|it| is_role(it.role) && !needless.contains(&*it.name)) > 0
            };
            homes.contains(&subject.ty)
                && match entry.style {
                    Style::Steps => has(|role| role.is_maker() || role == Role::Runs),
                    Style::Parser => has(Role::takes_input),
                    Style::RoundTrip => has(|role| role == Role::Checks),
                }
        };
        Scope { entries: self.entries.iter().filter(is_of_use).collect(), meant, needless }
    }
}
