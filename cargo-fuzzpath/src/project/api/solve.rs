//! Chooses plain types for generic parameters.

use super::hostile;
use super::model::{Api, Generics};
use super::standard::{self, trait_name};
use super::ty::{Bindings, Ty};
use std::cell::Cell;

/// What is tried for any parameter.
const PLAIN: [&str; 7] = ["u8", "i32", "f64", "std::string::String", "usize", "u64", "char"];
/// How many choices are tried for one set of parameters, and how many of the crate's types for one.
const MOST_TRIES: usize = 300;
const MOST_IMPLEMENTORS: usize = 12;
const MOST_KNOWN: usize = 4;
/// Each of the crate's types that is chosen may bring parameters of its own.
const MOST_PARAMS: usize = 16;

/// A search for types that meet their bounds, and that the caller accepts.
pub struct Solver<'a> {
    api: &'a Api,
    /// Whether a value of one of the crate's types can be made.
    can_make: &'a dyn Fn(&Ty) -> bool,
    /// The instances of the crate's types that are in use, which are tried before any others.
    known: &'a [Ty],
    accepts: &'a dyn Fn(&Bindings) -> bool,
    /// Whether types that misbehave come first.
    is_hostile: bool,
    tries: Cell<usize>,
}

impl<'a> Solver<'a> {
    /// Binds all the parameters that `given` does not.
    pub fn solve(
        api: &'a Api,
        (generics, given): (&Generics, Bindings),
        can_make: &'a dyn Fn(&Ty) -> bool,
        (known, is_hostile): (&'a [Ty], bool),
        accepts: &'a dyn Fn(&Bindings) -> bool,
    ) -> Option<Bindings> {
        Self { api, can_make, known, accepts, is_hostile, tries: Cell::new(0) }
            .search(generics.with(&given), given)
    }

    /// `goal` has what is bound so far in place.
    fn search(&self, mut goal: Generics, bindings: Bindings) -> Option<Bindings> {
        (self.tries.replace(self.tries.get() + 1) < MOST_TRIES).then_some(())?;
        goal.params.retain(|(param, _)| param.is_param() && !bindings.contains_key(&param.head));
        let mut open = Vec::new();
        for (ty, bound) in
            goal.bounds.iter().map(|(ty, bound)| (self.api.normal(ty), self.api.normal(bound)))
        {
            match ty.is_ground() && bound.is_ground() {
                true => self.api.implements(&ty, &bound).then_some(())?,
                false => open.push((ty, bound)),
            }
        }
        goal.bounds = open;
        let bind = |more: Bindings, extra: Generics| {
            let mut all = Bindings::from_iter(
                bindings.iter().map(|(name, ty)| (name.clone(), ty.with(&more))),
            );
            let mut goal = goal.with(&more);
            goal.extend(extra);
            all.extend(more);
            self.search(goal, all)
        };
        if let Some(implied) = goal.bounds.iter().find_map(|(ty, bound)| self.implied(ty, bound)) {
            return bind(implied, Generics::default());
        }
        // A parameter that another's choice may settle comes last.
        let is_implied = |param: &Ty| {
            goal.bounds
                .iter()
                .any(|(ty, bound)| ty != param && bound.find(&|it| it == param).is_some())
        };
        let Some((param, hint)) = goal.params.iter().min_by_key(|(param, _)| is_implied(param))
        else {
            return (self.accepts)(&bindings).then_some(bindings);
        };
        let candidates = self.candidates(param, hint.as_ref(), &goal, bindings.len()).into_iter();
        let mut candidates = candidates.filter(|(ty, _)| ty.find(&|it| it == param).is_none());
        candidates.find_map(|(ty, extra)| bind(Bindings::from([(param.head.clone(), ty)]), extra))
    }

    /// What a bound such as `Iterator<Item = T>` settles, once its type is known.
    fn implied(&self, ty: &Ty, bound: &Ty) -> Option<Bindings> {
        let mut bindings = Bindings::new();
        for constraint in bound.args.iter().filter(|_| ty.is_ground()) {
            let actual = constraint
                .head
                .strip_prefix('=')
                .and_then(|it| self.api.associated(ty, bound, it, 0));
            actual
                .filter(Ty::is_ground)
                .map(|actual| constraint.args[0].unify(&actual, &mut bindings));
        }
        Some(bindings).filter(|it| !it.is_empty())
    }

    /// Each with the parameters and bounds that it brings.
    fn candidates(
        &self,
        param: &Ty,
        hint: Option<&Ty>,
        goal: &Generics,
        depth: usize,
    ) -> Vec<(Ty, Generics)> {
        let alone = |ty: Ty| (ty, Generics::default());
        let mut all = Vec::from_iter(hint.cloned().map(alone));
        if hint.is_some_and(|it| it.head.starts_with('#')) {
            return all;
        }
        let fresh = Ty::plain(&format!("$~{depth}"));
        let mut bounds = Vec::from_iter(goal.of(param));
        // `Iterator<Item = u8>` says more than `ExactSizeIterator`.
        bounds.sort_by_key(|bound| bound.args.is_empty());
        let implementors = |bound: &&Ty| self.implementors(bound, depth);
        let is_serde = |bound: &&&Ty| matches!(trait_name(bound), "Serialize" | "Deserialize");
        // A format's own type for any value takes all that the format can say.
        all.extend(
            bounds
                .iter()
                .filter(is_serde)
                .flat_map(implementors)
                .filter(|(ty, _)| ty.name() == "Value"),
        );
        let misbehaving = bounds
            .iter()
            .filter(|_| self.is_hostile)
            .filter_map(|bound| hostile::suggestion(bound, &fresh));
        for ty in
            misbehaving.chain(bounds.iter().flat_map(|bound| standard::suggestions(bound, &fresh)))
        {
            let params = Vec::from_iter(ty.find(&|it| *it == fresh).map(|it| (it.clone(), None)));
            // A type that holds a closure has no name.
            let ty = if &*ty.head == "closure"
                && !param.head.ends_with(|c: char| c == '\'' || c.is_numeric())
            {
                Ty::new("fn", ty.args)
            } else {
                ty
            };
            all.push((ty, Generics { params, bounds: Vec::new() }));
        }
        let is_callable = all.iter().any(|(ty, _)| matches!(&*ty.head, "fn" | "closure"));
        all.extend((self.is_hostile && !is_callable).then(|| alone(hostile::element())));
        all.extend(PLAIN.iter().filter(|_| !is_callable).map(|head| alone(Ty::plain(head))));
        bounds.sort_by_key(|bound| self.api.impls_of(bound).len());
        let narrowest = bounds.iter().find(|bound| !self.api.impls_of(bound).is_empty());
        let own = Vec::from_iter(
            bounds
                .iter()
                .filter(|it| self.api.traits.contains_key(&it.head))
                .map(|it| Ty::plain(&it.head)),
        );
        let known = self
            .known
            .iter()
            .filter(|_| !own.is_empty())
            .flat_map(|it| [it.clone(), it.within("&")]);
        let known = known.filter(|ty| {
            own.iter().all(|it| self.api.implements(ty, it)) && (self.can_make)(ty.core())
        });
        all.extend(known.take(MOST_KNOWN).map(alone));
        all.extend(narrowest.into_iter().flat_map(implementors));
        all
    }

    fn implementors(&self, bound: &Ty, depth: usize) -> Vec<(Ty, Generics)> {
        let mut blocks = Vec::from_iter(self.api.impls_of(bound));
        blocks.retain(|block| block.generics.params.is_empty() || depth < MOST_PARAMS);
        blocks.sort_by_key(|block| {
            (
                !(self.can_make)(&block.owner),
                block.owner.name() != "Value",
                block.generics.params.len(),
            )
        });
        let candidate = |block: &super::model::Impl| {
            let renamed = |(param, _): &(Ty, _)| {
                (param.head.clone(), Ty::plain(&format!("${depth}{}~", param.head)))
            };
            let fresh = block.generics.params.iter().map(renamed).collect();
            (block.owner.with(&fresh), block.generics.with(&fresh))
        };
        blocks.into_iter().take(MOST_IMPLEMENTORS).map(candidate).collect()
    }
}
