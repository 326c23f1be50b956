//! What an API is made of.

use super::ty::{Bindings, Ty};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

/// All that another crate can see of a library.
#[derive(Default)]
pub struct Api {
    /// Its name in code.
    pub name: String,
    /// Its structs and enums, by their heads. Some have no public path.
    pub types: BTreeMap<Arc<str>, Type>,
    /// The shortest public path of each of its traits.
    pub traits: BTreeMap<Arc<str>, String>,
    pub functions: Vec<Function>,
    /// The path and the type of each constant.
    pub constants: Vec<(String, Ty)>,
    /// The heads of a parameter's default and of a trait that it must have. Nothing is known of another
    /// crate's type, so that is given any trait, which has an empty head.
    pub(super) vouched: HashSet<(Arc<str>, Arc<str>)>,
    /// By the head of the trait.
    pub(super) impls: HashMap<Arc<str>, Vec<Impl>>,
}

/// Parameters, and what they are bound by.
#[derive(Clone, Default)]
pub struct Generics {
    /// A parameter for a constant has the value to give it, and any other perhaps one to try first.
    pub params: Vec<(Ty, Option<Ty>)>,
    /// Each is a type and a trait.
    pub bounds: Vec<(Ty, Ty)>,
}

impl Generics {
    /// These with their parameters replaced.
    pub(super) fn with(&self, bindings: &Bindings) -> Self {
        let param = |(param, hint): &(Ty, Option<Ty>)| {
            (param.with(bindings), hint.as_ref().map(|it| it.with(bindings)))
        };
        let bound = |(ty, bound): &(Ty, Ty)| (ty.with(bindings), bound.with(bindings));
        Self {
            params: self.params.iter().map(param).collect(),
            bounds: self.bounds.iter().map(bound).collect(),
        }
    }

    /// Adds some more.
    pub(super) fn extend(&mut self, more: Self) {
        self.params.extend(more.params);
        self.bounds.extend(more.bounds);
    }

    /// The traits that bind a type.
    pub fn of<'a>(&'a self, ty: &'a Ty) -> impl Iterator<Item = &'a Ty> {
        self.bounds.iter().filter(move |(bound, _)| bound == ty).map(|(_, by)| by)
    }
}

/// A struct or an enum.
pub struct Type {
    /// Its public paths, the shortest first.
    pub paths: Vec<String>,
    pub lifetimes: usize,
    /// False if it is only ever behind a pointer, as `str` is.
    pub is_sized: bool,
    pub generics: Generics,
    /// A struct has one, and an enum one for each variant.
    pub forms: Vec<Form>,
}

/// A struct or a variant, with its public fields.
pub struct Form {
    /// The variant's name.
    pub variant: Option<String>,
    /// Those of a tuple are named by their numbers.
    pub fields: Vec<(String, Ty)>,
    /// Whether another crate can write it out.
    pub is_open: bool,
    pub is_unit: bool,
}

/// A function, a method, or a trait's method for one implementation.
pub struct Function {
    pub name: String,
    /// Its public paths, the shortest first, and then the one where it is defined.
    pub paths: Vec<String>,
    /// What `Self` is.
    pub owner: Option<Ty>,
    pub of_trait: Option<Ty>,
    /// Those of its `impl` too.
    pub generics: Generics,
    /// The parameters that a call may spell out.
    pub own_params: Vec<Ty>,
    pub inputs: Vec<(String, Ty)>,
    /// For an `async` function, that of its future.
    pub output: Ty,
    pub is_async: bool,
    pub is_unsafe: bool,
    pub is_deprecated: bool,
    /// Whether a derive macro wrote it.
    pub is_derived: bool,
    /// Whether its body is the trait's own.
    pub is_provided: bool,
    pub docs: String,
    /// The file and the line where it starts.
    pub place: (PathBuf, usize),
}

impl Function {
    /// Whether it takes `self` in some form.
    pub fn has_receiver(&self) -> bool {
        self.inputs.first().is_some_and(|(name, _)| name == "self")
    }

    /// The name of the trait of `std` that it belongs to, or nothing.
    pub fn std_trait(&self) -> &str {
        self.of_trait.as_ref().map_or("", |it| it.std().0)
    }
}

/// A trait's implementation.
pub(super) struct Impl {
    pub generics: Generics,
    pub of_trait: Ty,
    pub owner: Ty,
    pub types: Vec<(String, Ty)>,
    pub is_derived: bool,
}
