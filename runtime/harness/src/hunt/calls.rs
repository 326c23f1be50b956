//! The calls of one type, each with its role.

use super::run::Hunt;

/// A type whose API is called. `Api` is a type of the target's own, which lets it implement this for
/// the types of another crate. `Value` is what owns one, which for a type with no size is a `Box`.
pub trait Subject<'h, Api, Value = Self> {
    /// Its calls, with the simplest way to make one first.
    fn calls() -> Vec<Call<'h, Self, Value>>;
}

/// One use of the API. It gives a new value of its subject's type, if it has one.
pub struct Call<'h, T: ?Sized, V = T> {
    pub(super) name: &'static str,
    pub(super) role: Role,
    pub(super) body: Body<'h, T, V>,
    pub(super) is_on_tour: bool,
    pub(super) is_hostile: bool,
}

/// Marks a call that is meant to panic on some values, and so is not made on every one that is parsed.
#[inline(always)]
pub fn may_panic<T: ?Sized, V>(call: Call<T, V>) -> Call<T, V> {
    Call { is_on_tour: false, ..call }
}

/// Marks a call whose arguments may misbehave. From then on a run goes on after any panic, and only a memory
/// error is a bug.
#[inline(always)]
pub fn hostile<T: ?Sized, V>(call: Call<T, V>) -> Call<T, V> {
    Call { is_hostile: true, ..call }
}

/// When a call is made. Each has a function of its name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Makes,
    Parses,
    Feeds,
    Runs,
    Reads,
    Checks,
    Compares,
    Changes,
    Turns,
    Takes,
}

pub(super) enum Body<'h, T: ?Sized, V> {
    Alone(fn(&'h Hunt) -> Option<V>),
    Shared(fn(&'h Hunt, &T) -> Option<V>),
    Pair(fn(&'h Hunt, &T, &T) -> Option<V>),
    Unique(fn(&'h Hunt, &mut T) -> Option<V>),
    Owned(fn(&'h Hunt, V) -> Option<V>),
}

macro_rules! roles {
    ($($(#[$doc:meta])* $function:ident: $role:ident, $body:ident($($argument:ty),*);)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $function<'h, T: ?Sized, V>(
            name: &'static str,
            body: fn(&'h Hunt $(, $argument)*) -> Option<V>,
        ) -> Call<'h, T, V> {
            Call { name, role: Role::$role, body: Body::$body(body), is_on_tour: true, is_hostile: false }
        }
    )*};
}

roles! {
    /// Makes a value.
    makes: Makes, Alone();
    /// Makes a value of the `input!`.
    parses: Parses, Alone();
    /// Gives the `input!` to something that makes no value of this type.
    feeds: Feeds, Alone();
    /// Neither needs a value nor makes one.
    runs: Runs, Alone();
    /// Reads a value.
    reads: Reads, Shared(&T);
    /// Checks a round trip, which is too strict a test for every value that is visited.
    checks: Checks, Shared(&T);
    /// Reads two values.
    compares: Compares, Pair(&T, &T);
    /// Changes a value.
    changes: Changes, Unique(&mut T);
    /// Turns a value into another, as a builder's method does.
    turns: Turns, Owned(V);
    /// Uses a value up.
    takes: Takes, Owned(V);
}
