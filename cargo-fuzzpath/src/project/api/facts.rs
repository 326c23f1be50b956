//! Which types have which traits. This is a guess that is mostly right, and the compiler has the last word.

use super::hostile;
use super::model::{Api, Impl, Type};
use super::standard::{self, trait_name};
use super::ty::{Bindings, Ty};

/// How many implementations deep a question is followed.
const DEEPEST: usize = 6;

impl Api {
    /// The struct or enum that a type is, if another crate can name that.
    pub fn public(&self, ty: &Ty) -> Option<&Type> {
        self.types.get(&ty.head).filter(|it| !it.paths.is_empty())
    }

    /// Whether it is one of the crate's types that have no size.
    pub fn is_unsized(&self, ty: &Ty) -> bool {
        self.types.get(&ty.head).is_some_and(|it| !it.is_sized)
    }

    /// Whether a type may hold a reference.
    pub fn borrows(&self, ty: &Ty) -> bool {
        let has_lifetime = |it: &Ty| self.types.get(&it.head).is_some_and(|it| it.lifetimes > 0);
        ty.find(&|it| matches!(it.std().0, "&" | "&mut" | "Cow") || has_lifetime(it)).is_some()
    }

    /// Whether a type has the trait with this head, and no arguments.
    pub fn is(&self, ty: &Ty, head: &str) -> bool {
        self.implements(ty, &Ty::plain(head))
    }

    /// Whether it has that trait by an implementation that no derive macro wrote.
    pub fn is_by_hand(&self, ty: &Ty, head: &str) -> bool {
        self.impl_for(ty, &Ty::plain(head), 0).is_some_and(|(block, _)| !block.is_derived)
    }

    /// Whether a type has a trait.
    pub fn implements(&self, ty: &Ty, bound: &Ty) -> bool {
        self.holds(ty, bound, 0)
    }

    fn holds(&self, ty: &Ty, bound: &Ty, depth: usize) -> bool {
        if depth > DEEPEST || !ty.is_ground() || &*ty.head == "?" || ty.head.starts_with("::") {
            return depth <= DEEPEST;
        }
        let is_like = |it: &Ty| {
            it.head == bound.head
                || bound.name() == "Iterator"
                    && it.name().ends_with("Iterator")
                    && it.name() != "IntoIterator"
        };
        let has_trait = matches!(ty.parts(), ("dyn" | "impl", own) if own.iter().any(is_like))
            || [bound.head.clone(), "".into()]
                .into_iter()
                .any(|it| self.vouched.contains(&(ty.head.clone(), it)))
            || self.impl_for(ty, bound, depth).is_some()
            || !self.traits.contains_key(&bound.head)
                && (hostile::implements(ty, bound)).unwrap_or_else(|| {
                    standard::implements(ty, bound, &|ty, bound| self.holds(ty, bound, depth + 1))
                });
        let is_met = |it: &Ty| {
            let actual = it
                .head
                .strip_prefix('=')
                .and_then(|name| self.associated(ty, bound, name, depth + 1));
            actual.is_none_or(|actual| it.args[0].unify(&actual, &mut Bindings::new()))
        };
        has_trait && bound.args.iter().all(is_met)
    }

    /// The implementations of a trait.
    pub(super) fn impls_of(&self, bound: &Ty) -> &[Impl] {
        // Serde's traits have several homes, and one stands for another.
        let alike = || match trait_name(bound) {
            name @ ("Serialize" | "Deserialize") => {
                self.impls.values().find(|all| trait_name(&all[0].of_trait) == name)
            }
            _ => None,
        };
        self.impls.get(&bound.head).or_else(alike).map_or(&[], Vec::as_slice)
    }

    fn impl_for(&self, ty: &Ty, bound: &Ty, depth: usize) -> Option<(&Impl, Bindings)> {
        self.impls_of(bound).iter().find_map(|block| {
            let mut bindings = Bindings::new();
            block.owner.unify(ty, &mut bindings).then_some(())?;
            let (own, wanted) = (&block.of_trait.args, Vec::from_iter(bound.plain_args()));
            // An argument that is left out is nearly always `Self`.
            let fits = |index: usize| {
                let own = own.get(index).unwrap_or(&block.owner);
                own.unify(wanted.get(index).unwrap_or(&ty), &mut bindings)
            };
            let count = if bound.head.starts_with("std::") {
                own.len().max(wanted.len())
            } else {
                own.len().min(wanted.len())
            };
            (0..count).all(fits).then_some(())?;
            let holds = |(ty, bound): &(Ty, Ty)| {
                let [ty, bound] =
                    [ty, bound].map(|it| self.normal_at(&it.with(&bindings), depth + 1));
                self.holds(&ty, &bound, depth + 1)
            };
            block.generics.bounds.iter().all(holds).then_some((block, bindings))
        })
    }

    /// What an iterator of this type gives, if that is known.
    pub fn item_of(&self, ty: &Ty) -> Option<Ty> {
        self.associated(ty, &Ty::plain("std::iter::Iterator"), "Item", 0)
    }

    pub(super) fn associated(&self, ty: &Ty, bound: &Ty, name: &str, depth: usize) -> Option<Ty> {
        if depth > DEEPEST || ty.is_param() {
            return None;
        }
        let own = |block: &Impl, bindings: &Bindings| {
            let found = block.types.iter().find(|(own, _)| own == name)?;
            Some(self.normal_at(&found.1.with(bindings), depth + 1))
        };
        // It may belong to a trait that this one builds on.
        let of_any_trait = || {
            let blocks = self.impls.values().flatten().filter(|block| block.owner.head == ty.head);
            blocks
                .filter_map(|block| {
                    let mut bindings = Bindings::new();
                    block.owner.unify(ty, &mut bindings).then(|| own(block, &bindings))?
                })
                .min()
        };
        match ty.std() {
            ("dyn" | "impl", bounds) => bounds.iter().find_map(|it| it.constraint(name)).cloned(),
            ("Box", [inner]) if name == "Item" => self.associated(inner, bound, name, depth + 1),
            _ => (self
                .impl_for(ty, bound, depth)
                .and_then(|(block, bindings)| own(block, &bindings)))
            .or_else(|| hostile::associated(ty, name).or_else(|| standard::associated(ty, name)))
            .or_else(of_any_trait),
        }
    }

    /// A type with the associated types in it worked out, as far as they can be.
    pub fn normal(&self, ty: &Ty) -> Ty {
        self.normal_at(ty, 0)
    }

    fn normal_at(&self, ty: &Ty, depth: usize) -> Ty {
        let ty = ty.map(|it| self.normal_at(it, depth));
        match (ty.head.strip_prefix("::"), &ty.args[..]) {
            (Some(name), [owner, bound]) => {
                self.associated(owner, bound, name, depth).unwrap_or(ty)
            }
            _ => ty,
        }
    }
}
