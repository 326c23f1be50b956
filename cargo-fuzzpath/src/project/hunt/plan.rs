//! Decides which instances of generic types there are, and gives each function its calls.

use super::body::{Body, Context};
use super::call::{Call, Role};
use super::functions::{self, Placed};
use super::signature::{Namesakes, Signature};
use super::spelling::{brief, Spelling};
use super::supply::Supply;
use super::{comparison, data, laws, round_trips};
use crate::project::api::{hostile, Api, Bindings, Function, Ty};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

/// How many instances a generic type gets, and how deeply one may nest.
const MOST_INSTANCES: usize = 5;
const DEEPEST: usize = 5;
/// How many it gets besides whose parameters misbehave.
const MOST_HOSTILE: usize = 2;
/// Macros write many implementations that differ only in a type. So many of those are called, and
/// fewer where the code is the very same.
const MOST_ALIKE: usize = 16;
const MOST_SHARED: usize = 4;
/// How many methods of other types serve to make one.
const MOST_AUXILIARY_MAKERS: usize = 8;

/// All the calls that could be written for an API.
pub struct Plan<'a> {
    pub(super) context: Context<'a>,
    /// Each type or module, in the order that they were met.
    pub(super) subjects: Vec<(Ty, Vec<Call>)>,
    /// Why some functions have none, by their places in the API.
    pub(super) obstacles: BTreeMap<usize, String>,
    /// If it compares two versions, the texts of the earlier that stand for others of today's.
    pub(super) same: Option<Vec<(String, String)>>,
}

impl<'a> Plan<'a> {
    /// That for `hunt --against`, on an API that both versions have.
    pub fn comparing(api: &'a Api, same: Vec<(String, String)>) -> Self {
        let mut plan = Self { same: Some(same), ..Self::of(api, false) };
        plan.subjects
            .iter_mut()
            .for_each(|(subject, calls)| comparison::adapt(&plan.context, subject, calls));
        plan
    }

    /// That for `hunt`. A crate that `is_unsafe` gets hostile calls too.
    pub fn of(api: &'a Api, is_unsafe: bool) -> Self {
        Self::spelt(api, true, is_unsafe)
    }

    pub(super) fn spelt(api: &'a Api, is_brief: bool, is_unsafe: bool) -> Self {
        let context = Context {
            api,
            spelling: Spelling::new(api, is_brief),
            supply: Supply::of(api),
            is_unsafe,
        };
        let mut planner = Planner::new(&context);
        planner.plan();
        let (subjects, obstacles) = (planner.subjects, planner.obstacles);
        Self { context, subjects, obstacles, same: None }
    }
}

/// Whether it is a method of one of `std`'s traits that a caller has no business with, or that only
/// the laws need.
pub(super) fn is_passed_over(function: &Function) -> bool {
    matches!(function.std_trait(), "Drop" | "Future" | "GlobalAlloc" | "Eq" | "Pointer")
        || function.std_trait() == "BufRead" && function.name == "consume"
        || function.is_derived
            && matches!(function.std_trait(), "PartialEq" | "PartialOrd" | "Ord" | "Hash")
}

/// A type unless the code is shared, a trait, and one of its methods.
type Family<'a> = (Option<Ty>, &'a str, &'a str);

struct Planner<'a> {
    context: &'a Context<'a>,
    subjects: Vec<(Ty, Vec<Call>)>,
    places: HashMap<Ty, usize>,
    instances: HashMap<Arc<str>, Vec<Ty>>,
    /// The same, in order.
    known: Vec<Ty>,
    /// The instances whose methods have yet to be written.
    waiting: VecDeque<Ty>,
    /// The functions of each type, by its head. Those of blanket implementations are under `$`.
    methods: HashMap<&'a str, Vec<usize>>,
    namesakes: Namesakes<'a>,
    /// How many signatures there are of each family of implementations.
    alike: HashMap<Family<'a>, usize>,
    signatures: Vec<Signature<'a>>,
    is_called: Vec<bool>,
    obstacles: BTreeMap<usize, String>,
    /// Whether it has come to the hostile calls.
    is_hostile: bool,
}

impl<'a> Planner<'a> {
    fn new(context: &'a Context) -> Self {
        let (mut methods, mut namesakes) = (HashMap::<_, Vec<_>>::new(), Namesakes::new());
        for (index, function) in context.api.functions.iter().enumerate() {
            let Some(owner) = function.owner.as_ref().map(Ty::core) else { continue };
            *namesakes.entry((&owner.head, &function.name)).or_default() += 1;
            if !function.is_unsafe && !is_passed_over(function) {
                methods
                    .entry(if owner.is_param() { "$" } else { &owner.head })
                    .or_default()
                    .push(index);
            }
        }
        Self {
            context,
            subjects: Vec::new(),
            places: HashMap::new(),
            instances: HashMap::new(),
            known: Vec::new(),
            waiting: VecDeque::new(),
            methods,
            namesakes,
            alike: HashMap::new(),
            signatures: Vec::new(),
            is_called: vec![false; context.api.functions.len()],
            obstacles: BTreeMap::new(),
            is_hostile: false,
        }
    }

    fn plan(&mut self) {
        let api = self.context.api;
        let mut order =
            Vec::from_iter(api.functions.iter().enumerate().filter(|(_, it)| !is_passed_over(it)));
        // Constructors show best which instances can be had.
        order.sort_by_key(|(_, it)| {
            (
                it.has_receiver(),
                it.owner.is_none(),
                it.of_trait.is_some(),
                std::cmp::Reverse(it.generics.bounds.len().min(1)),
            )
        });
        for &(index, function) in order.iter().filter(|(_, it)| !it.is_unsafe) {
            let owner = function.owner.as_ref().map(Ty::core);
            match owner.filter(|it| api.public(it).is_some()) {
                Some(_) if self.is_called[index] => {}
                Some(_) => {
                    let signature =
                        self.solve(index, Bindings::new(), owner.filter(|it| it.is_ground()));
                    signature.and_then(|it| it.owner).inspect(|owner| _ = self.admit(owner.core()));
                }
                None => self.add_free(index, function),
            }
            self.catch_up();
        }
        // A type with no function may yet have serde's traits.
        for (head, _) in api.types.iter().filter(|(_, it)| it.generics.params.is_empty()) {
            self.admit(&Ty::plain(head));
        }
        self.catch_up();
        round_trips::calls(self.context, &self.signatures.clone())
            .into_iter()
            .for_each(|call| self.place(call));
        if self.context.is_unsafe {
            self.plan_hostile(&order);
        }
        for (index, function) in order {
            if !self.is_called[index] {
                let obstacle = self.obstacle(function);
                self.obstacles.entry(index).or_insert(obstacle);
            }
        }
    }

    /// Gives each generic type an instance whose parameters misbehave, and each other function a call whose
    /// arguments do. The honest calls are all in place by then, and stay as they are.
    fn plan_hostile(&mut self, order: &[(usize, &Function)]) {
        let (api, honest) = (self.context.api, self.signatures.clone());
        self.is_hostile = true;
        let has_instance = |planner: &Self, ty: &Ty| {
            planner.instances.get(&ty.head).is_some_and(|all| all.iter().any(hostile::is_in))
        };
        for &(index, function) in order.iter().filter(|(_, it)| !it.is_unsafe) {
            let owner = function.owner.as_ref().map(Ty::core);
            if owner.is_some_and(|it| {
                api.public(it).is_some() && !it.is_ground() && !has_instance(self, it)
            }) {
                let instance = self.solve(index, Bindings::new(), None).and_then(|it| it.owner);
                instance.filter(hostile::is_in).inspect(|it| _ = self.admit(it.core()));
                self.catch_up();
            }
        }
        for Signature { index, function, owner, .. } in honest {
            match owner.as_ref().map(Ty::core).filter(|it| api.public(it).is_some()) {
                Some(instance) if has_instance(self, instance) => {}
                Some(instance) => self.add_method(index, instance),
                None => self.add_free(index, function),
            }
            self.catch_up();
        }
    }

    fn catch_up(&mut self) {
        while let Some(instance) = self.waiting.pop_front() {
            self.add_methods(&instance);
        }
    }

    fn solve(&self, index: usize, bindings: Bindings, given: Option<&Ty>) -> Option<Signature<'a>> {
        Signature::solve(
            self.context,
            (index, &self.namesakes, &self.known),
            bindings,
            (given, self.is_hostile),
        )
    }

    /// Tries the instances that there are before any others.
    fn add_free(&mut self, index: usize, function: &Function) {
        let mut bindings = Bindings::new();
        let own = Vec::from_iter(
            function
                .inputs
                .iter()
                .map(|(_, ty)| ty.core())
                .filter(|it| self.context.api.public(it).is_some()),
        );
        for ty in own.iter().filter(|it| !it.is_ground()) {
            let fits = |instance: &&Ty| {
                hostile::is_in(instance) == self.is_hostile
                    && ty.unify(instance, &mut bindings.clone())
            };
            let instance = self.instances.get(&ty.head).into_iter().flatten().find(fits);
            instance.map(|instance| ty.unify(instance, &mut bindings));
        }
        let given = own.first().map(|it| it.with(&bindings));
        let signature = self.solve(index, bindings, given.as_ref());
        signature
            .or_else(|| self.solve(index, Bindings::new(), None))
            .into_iter()
            .for_each(|it| self.add(it));
    }

    fn add_methods(&mut self, instance: &Ty) {
        let own =
            [&*instance.head, "$"].map(|head| self.methods.get(head).cloned().unwrap_or_default());
        own.concat().into_iter().for_each(|index| self.add_method(index, instance));
        let others: &[fn(&Context, &Ty) -> Vec<Call>] = match self.is_hostile {
            false => &[data::calls, laws::calls, functions::drains, round_trips::through_serde],
            true => &[data::calls, functions::drains, functions::dropping],
        };
        let calls = Vec::from_iter(others.iter().flat_map(|write| write(self.context, instance)));
        calls.into_iter().for_each(|call| self.place((instance.clone(), call)));
    }

    fn add_method(&mut self, index: usize, instance: &Ty) {
        let (function, mut bindings) = (&self.context.api.functions[index], Bindings::new());
        if function.owner.as_ref().is_some_and(|it| it.core().unify(instance, &mut bindings))
            && self.has_room(index, instance)
        {
            self.solve(index, bindings, Some(instance)).into_iter().for_each(|it| self.add(it));
        }
    }

    /// The family that an implementation belongs to, and how many of that are called.
    fn family(&self, index: usize, owner: &Ty) -> Option<(Family<'a>, usize)> {
        let function = &self.context.api.functions[index];
        let is_shared = function.is_provided || function.owner.as_ref()?.core().is_param();
        let own =
            Some(owner.clone()).filter(|it| !is_shared && self.context.api.public(it).is_some());
        Some((
            (own, &function.of_trait.as_ref()?.head, &function.name),
            if is_shared { MOST_SHARED } else { MOST_ALIKE },
        ))
    }

    fn has_room(&mut self, index: usize, owner: &Ty) -> bool {
        let is_full = self
            .family(index, owner)
            .is_some_and(|(family, most)| self.alike.get(&family) >= Some(&most));
        if is_full {
            self.obstacles.insert(index, "other implementations like it are called".to_owned());
        }
        !is_full
    }

    fn add(&mut self, signature: Signature<'a>) {
        let owner = signature.owner.as_ref().map(Ty::core);
        if self.is_hostile && !signature.takes_callers_code()
            || owner.is_some_and(|owner| !self.has_room(signature.index, owner))
        {
            return;
        }
        let mut calls = functions::calls(self.context, &signature);
        let cloning = signature.with_clone().filter(|_| self.is_hostile);
        let cloning = cloning.iter().flat_map(|it| functions::calls(self.context, it));
        calls.extend(
            cloning.map(|(subject, call)| {
                (subject, Call { name: call.name + ", then clone", ..call })
            }),
        );
        if !calls.is_empty() {
            let family = owner.and_then(|owner| self.family(signature.index, owner));
            family.into_iter().for_each(|(family, _)| *self.alike.entry(family).or_default() += 1);
            self.is_called[signature.index] = true;
            self.signatures.push(signature);
        }
        calls.into_iter().for_each(|call| self.place(call));
    }

    fn place(&mut self, (subject, mut call): Placed) {
        let Some(at) = self.admit(&subject) else { return };
        let calls = &self.subjects[at].1;
        let is_helper =
            |call: &Call| call.role == Role::Makes && call.is_auxiliary && call.function.is_some();
        if is_helper(&call)
            && calls.iter().filter(|it| is_helper(it)).count() >= MOST_AUXILIARY_MAKERS
        {
            return;
        }
        if self.is_hostile {
            (call.is_hostile, call.name) = (true, format!("{} (hostile)", call.name));
        }
        while calls.iter().any(|other| other.name == call.name) {
            call.name += "'";
        }
        let drawn = call.drawn().flat_map(|ty| self.context.supply.parts(ty));
        Vec::from_iter(drawn.chain(call.visited())).into_iter().for_each(|ty| _ = self.admit(ty));
        self.subjects[at].1.push(call);
    }

    /// Makes a type or a module a subject if it can be one, and gives its place.
    fn admit(&mut self, ty: &Ty) -> Option<usize> {
        if let Some(&at) = self.places.get(ty) {
            return Some(at);
        }
        if !ty.head.starts_with("mod ") {
            self.context.api.public(ty).and(self.context.spelling.ty(ty))?;
            let instances = self.instances.entry(ty.head.clone()).or_default();
            let alike =
                instances.iter().filter(|it| hostile::is_in(it) == hostile::is_in(ty)).count();
            (alike < if hostile::is_in(ty) { MOST_HOSTILE } else { MOST_INSTANCES }
                && ty.depth() <= DEEPEST)
                .then_some(())?;
            instances.push(ty.clone());
            self.known.push(ty.clone());
            self.waiting.push_back(ty.clone());
        }
        self.places.insert(ty.clone(), self.subjects.len());
        self.subjects.push((ty.clone(), Vec::new()));
        Some(self.subjects.len() - 1)
    }

    fn obstacle(&self, function: &Function) -> String {
        let inputs = function
            .inputs
            .iter()
            .map(|(_, ty)| self.context.api.normal(ty))
            .filter(|it| it.core().std().0 != "Formatter");
        let is_lacking = |ty: &Ty| Body::new(self.context).argument("", ty, false).is_none();
        let lacking = inputs
            .filter(|ty| ty.is_ground() || !self.context.supply.can_draw(ty.core()))
            .rfind(is_lacking);
        match lacking {
            _ if function.is_unsafe => "it is unsafe".to_owned(),
            Some(ty)
                if ty.is_ground()
                    || !ty.core().std().0.is_empty() && !ty.core().is_param()
                    || self.context.api.public(ty.core()).is_some() =>
            {
                format!(
                    "there is no way to make a `{}`",
                    brief(if &*ty.head == "&'static" { &ty } else { ty.core() })
                )
            }
            _ if function.generics.params.is_empty() => {
                "it cannot be named from another crate".to_owned()
            }
            _ => "no type was found that meets its bounds".to_owned(),
        }
    }
}
