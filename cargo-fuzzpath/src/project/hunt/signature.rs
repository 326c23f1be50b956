//! A function with its generic parameters chosen, and the code that calls it.

use super::body::{Body, Context};
use super::spelling::{brief, last};
use crate::project::api::{hostile, Bindings, Function, Solver, Ty};
use std::collections::HashMap;

/// How the methods of `std`'s traits are usually written. `$0` and `$1` are the arguments, and `$.` is
/// the first where a reference is followed by itself.
const SUGAR: &[(&str, &str)] = &[
    ("Display", "$..to_string()"),
    ("Debug", "format!(\"{:?}\", $0)"),
    ("Binary", "format!(\"{:b}\", $0)"),
    ("Octal", "format!(\"{:o}\", $0)"),
    ("LowerHex", "format!(\"{:x}\", $0)"),
    ("UpperHex", "format!(\"{:X}\", $0)"),
    ("LowerExp", "format!(\"{:e}\", $0)"),
    ("UpperExp", "format!(\"{:E}\", $0)"),
    ("Index", "&$.[$1]"),
    ("IndexMut", "&mut $.[$1]"),
    ("Neg", "-$0"),
    ("Not", "!$0"),
];
const OPERATORS: [(&str, &str); 10] = [
    ("Add", "+"),
    ("Sub", "-"),
    ("Mul", "*"),
    ("Div", "/"),
    ("Rem", "%"),
    ("BitAnd", "&"),
    ("BitOr", "|"),
    ("BitXor", "^"),
    ("Shl", "<<"),
    ("Shr", ">>"),
];

const ITERATOR: &str = "std::iter::Iterator";

/// How many functions of each name each type has, by its head.
pub type Namesakes<'a> = HashMap<(&'a str, &'a str), usize>;

#[derive(Clone)]
pub struct Signature<'a> {
    /// The function's place in the API.
    pub index: usize,
    pub function: &'a Function,
    pub owner: Option<Ty>,
    pub of_trait: Option<Ty>,
    params: Vec<Ty>,
    pub inputs: Vec<Ty>,
    pub output: Ty,
    /// Whether its name alone tells it from its type's other methods.
    is_unique: bool,
    /// Whether its arguments are to misbehave.
    pub is_hostile: bool,
}

impl<'a> Signature<'a> {
    /// One whose arguments can all be had, but perhaps for a value of the type `given`.
    pub fn solve(
        context: &'a Context,
        (index, namesakes, known): (usize, &Namesakes, &[Ty]),
        bindings: Bindings,
        (given, is_hostile): (Option<&Ty>, bool),
    ) -> Option<Self> {
        let (api, function) = (context.api, &context.api.functions[index]);
        let is_fmt = function
            .of_trait
            .as_ref()
            .is_some_and(|it| it.head.starts_with("std::fmt") && function.name == "fmt");
        let inputs =
            &function.inputs[..function.inputs.len().min(if is_fmt { 1 } else { usize::MAX })];
        let can_pass = |ty: &Ty| {
            Some(ty.core()) == given || Body::new(context).argument("", ty, false).is_some()
        };
        let resolve = |ty: &Ty, bindings: &Bindings| api.normal(&ty.with(bindings));
        let so_far = inputs.iter().map(|(_, ty)| resolve(ty, &bindings));
        so_far.filter(Ty::is_ground).all(|ty| can_pass(&ty)).then_some(())?;
        let accepts =
            |bindings: &Bindings| inputs.iter().all(|(_, ty)| can_pass(&resolve(ty, bindings)));
        let can_make = |ty: &Ty| context.supply.can_draw(ty);
        let bindings = Solver::solve(
            api,
            (&function.generics, bindings),
            &can_make,
            (known, is_hostile),
            &accepts,
        )?;
        let resolve = |ty: &Ty| resolve(ty, &bindings);
        let owner = function.owner.as_ref().map(resolve);
        let key = |owner: &Ty| namesakes.get(&(&*owner.core().head, &*function.name)).copied();
        Some(Self {
            index,
            function,
            is_unique: owner.as_ref().and_then(key) == Some(1),
            is_hostile,
            owner,
            of_trait: function.of_trait.as_ref().map(resolve),
            params: function.own_params.iter().map(resolve).collect(),
            inputs: inputs.iter().map(|(_, ty)| resolve(ty)).collect(),
            output: match resolve(&function.output) {
                _ if is_fmt => Ty::plain("()"),
                // Rustdoc tells nothing of a type that is not exported.
                hidden if function.std_trait() == "IntoIterator" && !api.is(&hidden, ITERATOR) => {
                    Ty::plain(ITERATOR).within("impl")
                }
                output => output,
            },
        })
    }

    /// Whether it is given anything that could misbehave.
    pub fn takes_callers_code(&self) -> bool {
        let is_callable = |ty: &Ty| ty.find(&|it| matches!(&*it.head, "fn" | "closure")).is_some();
        self.inputs.iter().any(is_callable)
            || self.inputs.iter().chain(&self.owner).chain(&self.params).any(hostile::is_in)
    }

    /// If it gives an iterator of which nothing else is known, the same on the guess that this can be cloned.
    pub fn with_clone(&self) -> Option<Self> {
        let output = Ty::new("impl", [ITERATOR, "std::clone::Clone"].map(Ty::plain));
        (self.function.std_trait() == "IntoIterator" && &*self.output.head == "impl")
            .then(|| Self { output, ..self.clone() })
    }

    /// What a timeline calls it.
    pub fn name(&self) -> String {
        let (name, path) = (self.function.name.trim_start_matches("r#"), &self.function.paths[0]);
        let Some(owner) = &self.owner else {
            return path.split_once("::").map_or(name, |it| it.1).to_owned();
        };
        let owner = if owner.core().std().0.is_empty() {
            owner.map(|it| Ty::plain(&it.head))
        } else {
            owner.clone()
        };
        let owner = if owner.is_ref() {
            brief(&owner)
        } else {
            brief(&owner).split('<').next().unwrap_or_default().to_owned()
        };
        match self
            .of_trait
            .as_ref()
            .map(|it| (it.name(), Vec::from_iter(it.plain_args().map(brief))))
        {
            Some((of_trait, _)) if name == "fmt" => format!("{owner} as {of_trait}"),
            Some((_, args)) if !args.is_empty() => format!("{owner}::{name}<{}>", args.join(", ")),
            _ => format!("{owner}::{name}"),
        }
    }

    /// The type of the value of [`Self::code`].
    pub fn value(&self) -> Ty {
        if self.function.is_async {
            self.output.within("std::option::Option")
        } else {
            self.output.clone()
        }
    }

    /// The code that calls it with these arguments, unless it cannot be named.
    pub fn code(&self, body: &mut Body, arguments: &[String]) -> Option<String> {
        body.pass(arguments);
        let code = self.sugar(body, arguments).or_else(|| self.plain_code(body, arguments))?;
        Some(if self.function.is_async { format!("poll({code})") } else { code })
    }

    fn sugar(&self, body: &Body, arguments: &[String]) -> Option<String> {
        let name = self.function.std_trait();
        let operator =
            OPERATORS.iter().find(|(known, _)| *known == name.trim_end_matches("Assign"));
        let pattern = match operator {
            _ if name == "FromStr" => {
                format!("$..parse::<{}>()", body.context.spelling.ty(self.owner.as_ref()?)?)
            }
            Some((_, sign)) if name.ends_with("Assign") => format!("*$0 {sign}= $1"),
            Some((_, sign)) => format!("$0 {sign} $1"),
            None => SUGAR.iter().find(|(known, _)| *known == name)?.1.to_owned(),
        };
        let (first, second) = (arguments.first()?, arguments.get(1).map_or("", String::as_str));
        Some(
            pattern
                .replace("$.", bare(first))
                .replace("$0", first)
                .replace("$1", second)
                .replace("*&mut ", ""),
        )
    }

    fn plain_code(&self, body: &mut Body, arguments: &[String]) -> Option<String> {
        let (spelling, function) = (&body.context.spelling, self.function);
        let name = format!("{}{}", function.name, self.turbofish(body));
        let Some(owner) = &self.owner else {
            let module = function.paths[0].rsplit_once("::")?.0;
            let name = name.replacen(&function.name, last(&function.paths[0]), 1);
            return Some(format!("{module}::{name}({})", arguments.join(", ")));
        };
        let is_in_scope = self.of_trait.as_ref().is_none_or(|of_trait| {
            let import = spelling.head(of_trait).and_then(|name| spelling.imports.get(&*name));
            // `from` is known by its argument.
            let is_own = body.context.api.public(owner).is_some();
            let is_clear = is_own
                && (self.is_unique && !function.std_trait().ends_with("Into")
                    || function.std_trait() == "From");
            body.imports.extend(import.filter(|_| is_clear).map(ToString::to_string));
            is_clear && (import.is_some() || spelling.is_in_prelude(of_trait))
        });
        Some(match (arguments, &self.of_trait) {
            ([receiver, rest @ ..], _) if is_in_scope && function.has_receiver() => {
                format!("{}.{name}({})", bare(receiver), rest.join(", "))
            }
            (_, Some(of_trait)) if !is_in_scope => {
                format!(
                    "<{} as {}>::{name}({})",
                    spelling.ty(owner)?,
                    spelling.ty(of_trait)?,
                    arguments.join(", ")
                )
            }
            _ => format!("{}::{name}({})", spelling.path(owner)?, arguments.join(", ")),
        })
    }

    /// Nothing, if the arguments tell all of the function's own parameters.
    fn turbofish(&self, body: &Body) -> String {
        let function = self.function;
        let is_told = |param: &Ty| {
            let is_within = |ty: &Ty| {
                &*ty.head != "fn"
                    && ty.std().0 != "Option"
                    && !ty.head.starts_with("::")
                    && ty.find(&|it| it == param).is_some()
            };
            let settles = |(ty, bound): &(Ty, Ty)| {
                ty != param && bound.args.iter().any(|it| it.head.starts_with('=') && is_within(it))
            };
            function.inputs.iter().any(|(_, ty)| is_within(ty))
                || function.generics.bounds.iter().any(settles)
        };
        if function.own_params.iter().all(is_told) {
            return String::new();
        }
        let params =
            self.params.iter().map(|ty| body.context.spelling.ty(ty).unwrap_or("_".to_owned()));
        format!("::<{}>", Vec::from_iter(params).join(", "))
    }
}

/// An argument as the receiver of a method, which needs no `&` or `*`.
fn bare(argument: &str) -> &str {
    argument.trim_start_matches("&mut ").trim_start_matches(['&', '*'])
}
