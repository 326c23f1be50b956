//! Writes the calls of one function: as a method of a subject, as a maker of one, or as a parser.

use super::body::{Body, Context};
use super::call::{Call, Role, Statement};
use super::signature::Signature;
use super::supply::product;
use super::{parsers, results};
use crate::project::api::{words, Function, Ty};

/// Words in the name of a function that is meant to panic.
const INSISTENT: &[&str] = &["unwrap", "expect", "must", "assert", "panic", "unchecked"];

/// A call, and the subject that it belongs to.
pub type Placed = (Ty, Call);

/// Whether a function's name or its docs say that it may panic.
pub fn is_said_to_panic(function: &Function) -> bool {
    let docs = function.docs.to_lowercase();
    let denies = |before: &str| {
        ["not ", "never ", "without ", "no ", "n't ", "non-", "cannot "]
            .iter()
            .any(|it| before.ends_with(it))
    };
    words::has_any(&function.name, INSISTENT)
        || docs.match_indices("panic").any(|(at, _)| !denies(&docs[..at]))
}

/// The subject that stands for the functions of a module.
pub fn module_of(function: &Function) -> Ty {
    let parents = function.paths[0].rsplitn(if function.owner.is_some() { 3 } else { 2 }, "::");
    Ty::plain(&format!("mod {}", parents.last().unwrap_or_default()))
}

/// All the calls of a signature.
pub fn calls(context: &Context, signature: &Signature) -> Vec<Placed> {
    let (api, function) = (context.api, signature.function);
    // What such a function makes of arbitrary arguments may break the type's invariants.
    let is_unchecked = words::has_any(&function.name, &["unchecked", "raw"])
        && !parsers::can_fail(function)
        && !function.has_receiver();
    if is_unchecked && product(api, &signature.output).is_some() {
        let mut call = Writer { context, signature }.alone(None);
        call.iter_mut().for_each(Call::ignore_result);
        return Vec::from_iter(call.map(|call| (module_of(function), call)));
    }
    let made = product(api, &signature.output);
    let owner = signature
        .owner
        .as_ref()
        .map(Ty::core)
        .filter(|it| api.public(it).is_some() && !api.is_unsized(it));
    let home = owner.cloned().unwrap_or_else(|| module_of(function));
    let this = signature.inputs.iter().position(|ty| api.public(ty.core()).is_some());
    let is_method = this == Some(0) && function.has_receiver();
    let writer = Writer { context, signature };
    let parser = parsers::input_of(api, function).and_then(|input| {
        let (subject, mut call) = (made.and_then(|made| writer.maker(made, Some(input.0))))
            .or_else(|| Some((home.clone(), writer.alone(Some(input.0))?)))?;
        call.score = parsers::score(api, function, input);
        Some((subject, call))
    });
    let is_new = |made: &&Ty| {
        parser.is_none() && signature.inputs.iter().all(|it| it.core() != *made || !is_method)
    };
    let mut maker = made.filter(is_new).and_then(|made| writer.maker(made, None));
    maker.iter_mut().for_each(|(_, call)| call.is_auxiliary |= is_method);
    let method = this
        .filter(|_| is_method || parser.is_none() && maker.is_none())
        .and_then(|at| writer.method(at));
    let mut all = Vec::from_iter([parser, maker, method].into_iter().flatten());
    if all.is_empty() {
        all.extend(writer.alone(None).map(|call| (home, call)));
    }
    all
}

struct Writer<'a> {
    context: &'a Context<'a>,
    signature: &'a Signature<'a>,
}

impl Writer<'_> {
    fn body(&self) -> Body<'_> {
        let mut body = Body::new(self.context);
        body.is_hostile = self.signature.is_hostile;
        body
    }

    /// The call's code, with the arguments that `given` has for some places, and drawn ones for the rest.
    fn code(
        &self,
        body: &mut Body,
        input: Option<usize>,
        given: &[(usize, String)],
    ) -> Option<String> {
        let Signature { function, inputs, .. } = self.signature;
        let argument = |(at, ty): (usize, &Ty)| match given.iter().find(|it| it.0 == at) {
            Some((_, code)) => Some(code.clone()),
            None => body.argument(&function.inputs[at].0, ty, input == Some(at)),
        };
        let arguments: Vec<String> =
            inputs.iter().enumerate().map(argument).collect::<Option<_>>()?;
        self.signature.code(body, &arguments)
    }

    fn conclude(
        &self,
        body: Body,
        role: Role,
        code: String,
        output: &Ty,
        kept: Option<&Ty>,
    ) -> Call {
        let Signature { index, function, .. } = *self.signature;
        let call = body.conclude((self.signature.name(), role), code, output, kept);
        Call {
            function: Some(index),
            may_panic: is_said_to_panic(function),
            is_auxiliary: function.is_derived,
            ..call
        }
    }

    fn maker(&self, made: &Ty, input: Option<usize>) -> Option<Placed> {
        let mut body = self.body();
        body.lends = self.context.api.borrows(made);
        self.signature
            .inputs
            .iter()
            .all(|it| !body.lends || self.context.supply.outlasts_call(it))
            .then_some(())?;
        let code = self.code(&mut body, input, &[])?;
        let role = if input.is_some() { Role::Parses } else { Role::Makes };
        Some((made.clone(), self.conclude(body, role, code, &self.signature.value(), Some(made))))
    }

    fn alone(&self, input: Option<usize>) -> Option<Call> {
        let mut body = self.body();
        let code = self.code(&mut body, input, &[])?;
        // What has been fed is worth a look.
        let fed = match (self.signature.inputs.first(), body.statements.first()) {
            (Some(first), Some(Statement::Draw { name, ty, .. }))
                if *first == ty.within("&mut") =>
            {
                self.context.api.public(ty).map(|_| Statement::Visit {
                    name: name.clone(),
                    borrow: "",
                    ty: ty.clone(),
                })
            }
            _ => None,
        };
        let role = if input.is_some() { Role::Feeds } else { Role::Runs };
        let mut call = self.conclude(body, role, code, &self.signature.value(), None);
        call.statements.extend(fed);
        Some(call)
    }

    /// With the subject as the argument at this place.
    fn method(&self, at: usize) -> Option<Placed> {
        let (api, Signature { inputs, output, function, .. }) = (self.context.api, self.signature);
        let (subject, mut body) = (inputs[at].core(), self.body());
        body.lends = api.borrows(subject) && &*inputs[at].head != "&";
        let is_copy = api.is(subject, "std::marker::Copy");
        let shared = |ty: &Ty, name: &str| match &*ty.head {
            "&" if ty.core() == subject => Some(name.to_owned()),
            _ => (ty == subject && is_copy).then(|| format!("*{name}")),
        };
        let mut given = vec![(at, "this".to_owned())];
        let role = match shared(&inputs[at], "this") {
            _ if inputs[at] == *subject && output == subject => Role::Turns,
            Some(this) => {
                given[0].1 = this;
                let mut others = inputs.iter().enumerate().filter(|it| it.0 != at);
                given.extend(others.find_map(|(at, ty)| Some((at, shared(ty, "other")?))));
                if given.len() > 1 {
                    Role::Compares
                } else {
                    Role::Reads
                }
            }
            None if &*inputs[at].head == "&mut" => Role::Changes,
            None if inputs[at].is_ref() => return None,
            None if output.success() == subject => Role::Turns,
            None => Role::Takes,
        };
        let code = self.code(&mut body, None, &given)?;
        let can_keep =
            !api.borrows(subject) || role == Role::Turns || function.std_trait() == "Clone";
        let kept = Some(subject).filter(|_| can_keep && output.success() == subject);
        // A builder gives back what it was given.
        let is_chained =
            role == Role::Changes && *output == inputs[at] && !function.name.contains("mut");
        let value = if is_chained { Ty::plain("()") } else { self.signature.value() };
        Some((subject.clone(), self.conclude(body, role, code, &value, kept)))
    }
}

/// The calls that go on until an iterator or a reader has no more.
pub fn drains(context: &Context, subject: &Ty) -> Vec<Call> {
    let (api, mut all) = (context.api, Vec::new());
    if api.is(subject, "std::iter::Iterator") {
        let mut body = Body::new(context);
        let drain = body.drain("this", api.item_of(subject).as_ref());
        body.statements.push(drain);
        all.push(body.finish(format!("{} as Iterator", subject.name()), Role::Changes));
    }
    if api.is(subject, "std::io::Read") {
        let mut body = Body::new(context);
        body.run(None, results::read_to_end("this"));
        all.push(body.finish(format!("{} as Read", subject.name()), Role::Changes));
    }
    all.into_iter().map(|call| Call { is_drain: true, ..call }).collect()
}

/// The call that drops a value, which its elements may panic in.
pub fn dropping(context: &Context, subject: &Ty) -> Vec<Call> {
    let mut body = Body::new(context);
    body.run(None, "drop(this)");
    let call = body.finish(format!("{} as Drop", subject.name()), Role::Takes);
    Vec::from_iter(
        (!context.api.is_unsized(subject)).then_some(Call { is_auxiliary: true, ..call }),
    )
}
