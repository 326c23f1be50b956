//! A type, or a trait with its arguments, as a tree. Lifetimes are left out.
//!
//! | Head | Meaning | Arguments |
//! |---|---|---|
//! | `u8`, `std::vec::Vec`, `krate::module::Name` | A type or a trait, by where it is defined | Its own |
//! | `&`, `&mut`, `&'static` | A reference | What it points to |
//! | `[]`, `[;]`, `()` | A slice, an array, a tuple | The items, and an array's length |
//! | `fn`, `closure` | What can be called | A tuple of its inputs, and its output |
//! | `dyn`, `impl` | A type that is known by its traits | Those |
//! | `$T`, `#3` | A parameter, a constant | |
//! | `::Item` | An associated type | A type and a trait |
//! | `=Item` | Among a trait's arguments, what an associated type must be | That |
//! | `?` | Anything else | |

use std::collections::BTreeMap;
use std::sync::Arc;

/// What parameters stand for, by their heads.
pub type Bindings = BTreeMap<Arc<str>, Ty>;

/// Such a tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ty {
    pub head: Arc<str>,
    pub args: Vec<Ty>,
}

impl Ty {
    /// One with arguments.
    pub fn new(head: &str, args: impl IntoIterator<Item = Self>) -> Self {
        Self { head: head.into(), args: args.into_iter().collect() }
    }

    /// One without.
    pub fn plain(head: &str) -> Self {
        Self::new(head, [])
    }

    /// This as the only argument of another.
    pub fn within(&self, head: &str) -> Self {
        Self::new(head, [self.clone()])
    }

    /// The head and the arguments, to match on.
    pub fn parts(&self) -> (&str, &[Self]) {
        (&self.head, &self.args)
    }

    /// The same, with a type or trait of `std` known by its last name, and any other's hidden.
    pub fn std(&self) -> (&str, &[Self]) {
        match self.head.starts_with("std::") || !self.head.contains("::") {
            true => (self.name(), &self.args),
            false => ("", &self.args),
        }
    }

    /// The last part of its head.
    pub fn name(&self) -> &str {
        self.head.rsplit("::").next().unwrap_or_default()
    }

    /// Whether it is a parameter.
    pub fn is_param(&self) -> bool {
        self.head.starts_with('$')
    }

    /// Whether it is `()`.
    pub fn is_unit(&self) -> bool {
        matches!(self.parts(), ("()", []))
    }

    /// Whether it is a reference.
    pub fn is_ref(&self) -> bool {
        self.head.starts_with('&')
    }

    /// What a reference points to, or else itself.
    pub fn core(&self) -> &Self {
        self.args.first().filter(|_| self.is_ref()).unwrap_or(self)
    }

    /// What is inside any `Result`s and `Option`s.
    pub fn success(&self) -> &Self {
        match self.std() {
            ("Result" | "Option", [inner, ..]) => inner.success(),
            _ => self,
        }
    }

    /// The first of it and its parts that passes a test.
    pub fn find(&self, test: &dyn Fn(&Self) -> bool) -> Option<&Self> {
        Some(self).filter(|it| test(it)).or_else(|| self.args.iter().find_map(|it| it.find(test)))
    }

    /// Whether it has no parameter.
    pub fn is_ground(&self) -> bool {
        self.find(&Self::is_param).is_none()
    }

    /// How deeply it nests.
    pub fn depth(&self) -> usize {
        1 + self.args.iter().map(Self::depth).max().unwrap_or(0)
    }

    /// A trait's arguments, without what it asks of associated types.
    pub fn plain_args(&self) -> impl Iterator<Item = &Self> {
        self.args.iter().filter(|it| !it.head.starts_with('='))
    }

    /// What a trait asks one of its associated types to be.
    pub fn constraint(&self, name: &str) -> Option<&Self> {
        self.args.iter().find(|it| it.head.strip_prefix('=') == Some(name))?.args.first()
    }

    /// This with each argument changed.
    pub fn map(&self, change: impl FnMut(&Self) -> Self) -> Self {
        Self { head: self.head.clone(), args: self.args.iter().map(change).collect() }
    }

    /// This with its parameters replaced, once.
    pub fn with(&self, bindings: &Bindings) -> Self {
        bindings.get(&self.head).cloned().unwrap_or_else(|| self.map(|it| it.with(bindings)))
    }

    /// Binds its parameters so that it becomes the other, if that can be done. What is not known
    /// matches anything.
    pub fn unify(&self, other: &Self, bindings: &mut Bindings) -> bool {
        if self.is_param() {
            return bindings.entry(self.head.clone()).or_insert_with(|| other.clone()) == other;
        }
        let is_open = |it: &Self| &*it.head == "?" || it.head.starts_with("::");
        let shared = |head: &str| head == "&" || head == "&'static";
        is_open(self)
            || is_open(other)
            || (self.head == other.head || shared(&self.head) && shared(&other.head))
                && (self.args.len() == other.args.len() || self.head.starts_with("std::"))
                && self.args.iter().zip(&other.args).all(|(own, other)| own.unify(other, bindings))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_stands_for_one_type_throughout() {
        let pair = |a: &str, b: &str| Ty::new("()", [Ty::plain(a), Ty::plain(b)]);
        let mut bindings = Bindings::new();
        assert!(pair("$T", "$T").unify(&pair("u8", "u8"), &mut bindings));
        assert_eq!(pair("$T", "$U").with(&bindings), pair("u8", "$U"));
        assert!(!pair("$T", "$T").unify(&pair("u8", "i8"), &mut Bindings::new()));
    }
}
