//! Makes of an API and its calls what a comparison of two versions needs.

use super::body::{Body, Context};
use super::call::{Call, Role, Statement};
use super::spelling::brief;
use crate::project::api::{Api, Function, Ty};
use std::collections::{BTreeMap, BTreeSet};

/// Takes from today's API what an earlier one lacks, or has with other types. Gives the paths of those functions.
pub fn keep_shared(api: &mut Api, earlier: &Api) -> BTreeSet<String> {
    let mut by_path = BTreeMap::<&str, Vec<&Function>>::new();
    for function in &earlier.functions {
        function.paths.iter().for_each(|path| by_path.entry(path).or_default().push(function));
    }
    let mut unshared = BTreeSet::new();
    api.functions.retain_mut(|function| {
        let is_shared = |path: &String| {
            by_path.get(&**path).is_some_and(|all| all.iter().any(|it| is_alike(it, function)))
        };
        let at = function.paths.iter().position(is_shared);
        unshared.extend((at.is_none() && !function.is_derived).then(|| function.paths[0].clone()));
        at.inspect(|&at| function.paths.swap(0, at)).is_some()
    });
    for own in api.types.values_mut() {
        let other =
            earlier.types.values().find(|it| it.paths.iter().any(|path| own.paths.contains(path)));
        own.paths.retain(|path| other.is_some_and(|it| it.paths.contains(path)));
        own.forms.retain_mut(|form| {
            let Some(other) =
                other.and_then(|it| it.forms.iter().find(|it| it.variant == form.variant))
            else {
                return false;
            };
            let count = form.fields.len();
            form.fields.retain(|(name, ty)| {
                other.fields.iter().any(|it| it.0 == *name && is_same_type(&it.1, ty))
            });
            form.is_open &= other.is_open
                && form.is_unit == other.is_unit
                && [count, other.fields.len()] == [form.fields.len(); 2];
            true
        });
    }
    api.constants.retain(|(path, _)| earlier.constants.iter().any(|it| it.0 == *path));
    unshared
}

/// A type may have moved, and the compiler has the last word on those with parameters.
fn is_same_type(a: &Ty, b: &Ty) -> bool {
    !a.is_ground() || !b.is_ground() || brief(a) == brief(b)
}

fn is_alike(a: &Function, b: &Function) -> bool {
    let types = |it: &'_ Function| {
        Vec::from_iter(
            it.inputs.iter().map(|it| &it.1).chain(&it.of_trait).chain([&it.output]).cloned(),
        )
    };
    let (own, other) = (types(a), types(b));
    (a.is_unsafe, a.is_async, own.len()) == (b.is_unsafe, b.is_async, other.len())
        && own.iter().zip(&other).all(|(a, b)| is_same_type(a, b))
}

/// Has a subject's calls show all that they change, and check nothing themselves.
pub(super) fn adapt(context: &Context, subject: &Ty, calls: &mut Vec<Call>) {
    let asserts =
        |it: &Statement| matches!(it, Statement::Call { code, .. } if code.starts_with("assert!("));
    calls.retain(|call| !call.statements.iter().any(asserts));
    for call in calls.iter_mut() {
        let show = |place: String| Statement::Call {
            pattern: None,
            code: format!("&{place}"),
            error: None,
        };
        match call.function.map_or("", |index| context.api.functions[index].std_trait()) {
            // As a string, it would lose the allowance that Debug text has for a type's private fields.
            "Debug" if call.role == Role::Reads => call.statements = vec![show("*this".to_owned())],
            // No hash is promised to last.
            "Hash" => {}
            _ if call.result.is_none() => {
                let this =
                    (call.role == Role::Changes && !call.is_drain).then(|| "*this".to_owned());
                call.statements.extend(this.into_iter().chain(written(call)).map(show));
            }
            _ => {}
        }
    }
    if context.api.public(subject).is_some() && context.api.is(subject, "serde::Serialize") {
        let mut body = Body::new(context);
        body.run(None, "serde_json::to_value(this).map(|json| json.to_string()).ok()");
        calls.push(Call {
            is_auxiliary: true,
            ..body.finish(format!("{}::serialize", subject.name()), Role::Reads)
        });
    }
}

/// The variables that a call lends to be written to, and still has afterwards.
fn written(call: &Call) -> Vec<String> {
    let is_lent = |name: &str| {
        call.statements.iter().any(|it| matches!(it, Statement::Call { code, .. } if [',', ')'].iter().any(|end| code.contains(&format!("&mut {name}{end}")))))
    };
    let is_visited = |own: &str| {
        call.statements.iter().any(|it| matches!(it, Statement::Visit { name, .. } if name == own))
    };
    let variable = |statement: &Statement| match statement {
        Statement::Draw { name, ty, .. }
            if (&*ty.head == "&mut" || is_lent(name)) && !is_visited(name) =>
        {
            Some(name.clone())
        }
        _ => None,
    };
    call.statements.iter().filter_map(variable).collect()
}
