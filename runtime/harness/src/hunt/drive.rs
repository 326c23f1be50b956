//! Decides which of a subject's calls are made: as steps, on a parser's result, or to make a value.

use super::calls::{Body, Call, Role, Role::*, Subject};
use super::ledger::{Now, NOW};
use super::run::Hunt;
use super::script;
use crate::shared::Offer;
use std::borrow::BorrowMut;

/// How many results deep a visit goes, and a tour.
const DEEPEST: usize = 5;
const DEEPEST_TOUR: usize = 3;
/// How many values may be in the making, before only the simplest ways are taken and before none is.
pub(super) const ELABORATE: usize = 3;
const MOST_NESTED: usize = 8;
/// How many values a stateful target keeps.
const MOST_VALUES: usize = 4;

/// A value, and its variable if there is a script.
struct Held<T> {
    value: T,
    variable: String,
}

/// A value as a call may have it.
enum Access<'v, T: ?Sized, V> {
    Shared(&'v T),
    Unique(&'v mut T),
    Owned(V),
    Gone,
}

impl<T: ?Sized, V: BorrowMut<T>> Access<'_, T, V> {
    fn roles(&self) -> &'static [Role] {
        match self {
            Self::Shared(_) => &[Reads, Compares],
            Self::Unique(_) => &[Reads, Compares, Changes],
            Self::Owned(_) => &[Reads, Compares, Changes, Turns, Takes],
            Self::Gone => &[],
        }
    }

    fn shared(&self) -> Option<&T> {
        match self {
            Self::Shared(value) => Some(value),
            Self::Unique(value) => Some(value),
            Self::Owned(value) => Some(value.borrow()),
            Self::Gone => None,
        }
    }
}

impl<'h> Hunt {
    /// Makes the input a timeline, whose steps are the calls of a type on a pool of its values.
    pub fn run_steps<Api, T: Subject<'h, Api>>(&'h self, name: &'static str) {
        let Some(t) = self.source.as_timeline() else { return self.reject().unwrap_or(()) };
        NOW.set(Now { has_arguments: true, ..NOW.get() });
        let mut calls = T::calls();
        calls.retain(|call| call.role != Feeds);
        let role = |call: &Call<T>| Some(call.role).filter(|_| !self.is_banned(call.name));
        let roles = Vec::from_iter(calls.iter().map(role));
        let mut offers = Vec::from_iter(calls.iter().map(|call| Offer::new(call.name)));
        let mut pool = t.pool::<Held<T>>(name);
        t.run(|| {
            weigh(&mut offers, &roles, if self.is_over() { None } else { Some(pool.len()) });
            let Some(call) = t.0.offer_all(&offers).map(|index| &calls[index]) else { return };
            let new = match call.role {
                Reads | Compares | Checks => {
                    let this = pool.read();
                    let other = if call.role == Compares { pool.read() } else { this };
                    self.perform(
                        call,
                        &mut Access::Shared(&this.value),
                        &this.variable,
                        Some(other),
                    )
                }
                Changes => {
                    let Held { value, variable } = pool.write();
                    self.perform(call, &mut Access::Unique(value), variable, None)
                }
                Turns | Takes => {
                    let Held { value, variable } = pool.take();
                    self.perform(call, &mut Access::Owned(value), &variable, None)
                }
                _ => self.perform(call, &mut Access::Gone, "", None),
            };
            match new {
                Some(new) if pool.len() < 2 * MOST_VALUES => pool.put(new),
                Some(new) => self.discard(new.value, &new.variable),
                None => {}
            }
            t.0.leave();
        });
        pool.into_values().into_iter().for_each(|held| self.discard(held.value, &held.variable));
    }

    /// Gives the input to one of a type's parsers, and visits the result.
    pub fn run_parser<Api, T: Subject<'h, Api>>(&'h self) {
        if let Some(Held { value, variable }) = self.parse(&T::calls()) {
            self.explore::<Api, T, T>(Access::Owned(value), variable);
        }
    }

    /// Gives the input to a type's first parser, and makes all the type's checks on the result.
    pub fn run_checks<Api, T: Subject<'h, Api>>(&'h self) {
        let calls = T::calls();
        let first = calls.iter().position(|call| call.role == Parses).map_or(0..0, |at| at..at + 1);
        let Some(Held { value, variable }) = self.parse(&calls[first]) else { return };
        for check in calls.iter().filter(|call| call.role == Checks) {
            self.perform(check, &mut Access::Shared(&value), &variable, None);
        }
    }

    fn parse<T>(&'h self, calls: &[Call<'h, T>]) -> Option<Held<T>> {
        self.has_input.set(true);
        self.is_touring.set(!self.source.has_choices());
        let parser = self.pick(calls, &[Parses, Feeds])?;
        self.perform(parser, &mut Access::Gone, "", None).inspect(|_| self.has_parsed.set(true))
    }

    /// Makes a value by one of its type's calls, and perhaps changes it by others.
    pub fn make<Api, T: Subject<'h, Api>>(&'h self) -> Option<T> {
        let nesting = self.nesting.replace(self.nesting.get() + 1);
        let made = (nesting < MOST_NESTED).then(|| self.make_from(&T::calls(), nesting)).flatten();
        self.nesting.set(nesting);
        let Held { value, variable } = made?;
        self.script(|script| script.parts.push(variable));
        Some(value)
    }

    fn make_from<T>(&'h self, calls: &[Call<'h, T>], nesting: usize) -> Option<Held<T>> {
        let maker = match nesting {
            ELABORATE.. => calls.iter().find(|call| matches!(call.role, Makes | Parses)),
            _ => self.pick(calls, &[Makes, Parses]),
        };
        let mut held = self.perform(maker?, &mut Access::Gone, "", None)?;
        let can_change = calls.iter().any(|call| matches!(call.role, Changes | Turns));
        while can_change && nesting < ELABORATE && self.wants_more() {
            let change = self.pick(calls, &[Changes, Turns])?;
            if change.role == Turns {
                held =
                    self.perform(change, &mut Access::Owned(held.value), &held.variable, None)?;
            } else {
                self.perform(change, &mut Access::Unique(&mut held.value), &held.variable, None);
            }
        }
        Some(held).filter(|_| !self.is_over())
    }

    #[doc(hidden)]
    pub fn read<Api, T: Subject<'h, Api, V> + ?Sized, V: BorrowMut<T>>(
        &'h self,
        value: &T,
        name: &str,
    ) {
        self.visit(Access::Shared(value), "*", name);
    }

    #[doc(hidden)]
    pub fn change<Api, T: Subject<'h, Api, V> + ?Sized, V: BorrowMut<T>>(
        &'h self,
        value: &mut T,
        name: &str,
    ) {
        self.visit(Access::Unique(value), "*", name);
    }

    #[doc(hidden)]
    pub fn own<Api, T: Subject<'h, Api>>(&'h self, value: T, name: &str) {
        self.visit::<Api, T, T>(Access::Owned(value), "", name);
    }

    #[inline(always)]
    fn visit<Api, T: Subject<'h, Api, V> + ?Sized, V: BorrowMut<T>>(
        &'h self,
        this: Access<T, V>,
        star: &str,
        name: &str,
    ) {
        self.has_parsed.set(self.has_parsed.get() || name != "error");
        self.explore(this, self.script(|script| format!("{star}{}", script.variable(name))));
    }

    #[inline(never)]
    fn explore<Api, T: Subject<'h, Api, V> + ?Sized, V: BorrowMut<T>>(
        &'h self,
        mut this: Access<T, V>,
        mut place: String,
    ) {
        let (depth, is_touring) = (self.depth.replace(self.depth.get() + 1), self.is_touring.get());
        let goes_on =
            self.nesting.get() == 0 && depth < if is_touring { DEEPEST_TOUR } else { DEEPEST };
        let (mut calls, mut toured) = (Vec::new(), 0);
        while goes_on && !self.is_over() && (is_touring || self.wants_more()) {
            if calls.is_empty() {
                calls = T::calls();
            }
            let call = match is_touring {
                true => next_on_tour(&calls, this.roles(), &mut toured),
                false => self.pick(&calls, this.roles()),
            };
            let Some(call) = call else { break };
            match self.perform(call, &mut this, &place, None) {
                Some(new) if call.role == Turns => {
                    (this, place) = (Access::Owned(new.value), new.variable)
                }
                Some(new) if is_touring => self.discard(new.value, &new.variable),
                Some(new) => self.explore::<Api, T, V>(Access::Owned(new.value), new.variable),
                None => {}
            }
        }
        self.depth.set(depth);
        if let Access::Owned(value) = this {
            self.discard(value, &place);
        }
    }

    #[inline(never)]
    fn perform<T: ?Sized, V: BorrowMut<T>>(
        &'h self,
        call: &Call<'h, T, V>,
        this: &mut Access<T, V>,
        place: &str,
        other: Option<&Held<V>>,
    ) -> Option<Held<V>> {
        let borrow = match call.body {
            Body::Shared(_) | Body::Pair(_) => "&",
            Body::Unique(_) => "&mut ",
            Body::Alone(_) | Body::Owned(_) => "",
        };
        let outer =
            self.enter(call.name, borrow, &[place, other.map_or(place, |it| &it.variable)])?;
        let fuse = if call.is_hostile { self.draw_fuse() } else { 0 };
        let value = self.guard(fuse, || match (&call.body, this) {
            (Body::Alone(body), _) => body(self),
            (Body::Shared(body), this) => this.shared().and_then(|this| body(self, this)),
            (Body::Pair(body), this) => this
                .shared()
                .and_then(|this| body(self, this, other.map_or(this, |it| it.value.borrow()))),
            (Body::Unique(body), Access::Unique(this)) => body(self, this),
            (Body::Unique(body), Access::Owned(this)) => body(self, (*this).borrow_mut()),
            (Body::Owned(body), this) => match std::mem::replace(this, Access::Gone) {
                Access::Owned(this) => body(self, this),
                _ => None,
            },
            _ => None,
        });
        let variable = self.leave(outer);
        Some(Held { value: value?, variable })
    }

    fn pick<'c, T: ?Sized, V>(
        &self,
        calls: &'c [Call<'h, T, V>],
        roles: &[Role],
    ) -> Option<&'c Call<'h, T, V>> {
        let mask = roles.iter().fold(0_u32, |mask, &role| mask | 1 << role as u32);
        let mut fitting = calls.iter().filter(|call| mask >> call.role as u32 & 1 == 1);
        let count = fitting.clone().count();
        let call = fitting.nth(self.source.index("call", count))?;
        if count > 1 {
            self.source.show("call", call.name);
        }
        Some(call)
    }

    fn wants_more(&self) -> bool {
        !self.is_over() && self.source.index("more", 5) >= 2
    }

    fn discard<T>(&self, value: T, variable: &str) {
        if std::mem::needs_drop::<T>() {
            self.script(|_| script::write(&["do", "", &format!("drop({variable})"), variable]));
        }
        self.guard(0, || {
            drop(value);
            Some(())
        });
    }
}

/// The calls that only read come first, since the others may leave nothing to read.
fn next_on_tour<'c, 'h, T: ?Sized, V>(
    calls: &'c [Call<'h, T, V>],
    roles: &[Role],
    at: &mut usize,
) -> Option<&'c Call<'h, T, V>> {
    while *at < calls.len() * roles.len() {
        let (call, role) = (&calls[*at % calls.len()], roles[*at / calls.len()]);
        *at += 1;
        if call.role == role && role != Turns && call.is_on_tour {
            return Some(call);
        }
    }
    None
}

/// Enables the calls that can be made with so many values, so that about one step in six makes one.
#[export_name = "__sanitizer_fuzzpath_hunt_weigh"]
#[inline(never)]
fn weigh(offers: &mut [Offer], roles: &[Option<Role>], values: Option<usize>) {
    let makers = roles.iter().filter(|role| matches!(role, Some(Makes | Parses))).count();
    let making = (roles.len() - makers).div_ceil(makers.max(1)).max(1) as u32;
    for (offer, role) in offers.iter_mut().zip(roles) {
        offer.weight = match role.zip(values) {
            None | Some((Makes | Parses, MOST_VALUES..)) => 0,
            Some((Makes | Parses, _)) => making,
            Some((Runs, _)) => 4,
            Some((_, 0)) => 0,
            Some((Changes | Turns | Compares, _)) => 8,
            Some((Takes, _)) => 1,
            _ => 4,
        };
    }
}
