//! Writes checks of what the traits of `std` promise.

use super::body::{Body, Context};
use super::call::{Call, Role};
use super::check::LAW;
use crate::project::api::Ty;

const EQ: &str = "std::cmp::Eq";
const PARTIAL_EQ: &str = "std::cmp::PartialEq";
const ORD: &str = "std::cmp::Ord";
const PARTIAL_ORD: &str = "std::cmp::PartialOrd";
const HASH: &str = "std::hash::Hash";
const CLONE: &str = "std::clone::Clone";

/// The traits that a law is about, what it says, and its test of `this` and perhaps `other`.
const LAWS: &[(&[&str], &str, &str)] = &[
    (&[EQ, PARTIAL_EQ], "a value equals itself", "this == this"),
    (&[PARTIAL_EQ], "`==` is symmetric", "(this == other) == (other == this)"),
    (&[EQ, PARTIAL_EQ, CLONE], "a clone equals its original", "Clone::clone(this) == *this"),
    (&[PARTIAL_EQ, HASH], "equal values hash alike", "this != other || hash(this) == hash(other)"),
    (&[PARTIAL_EQ, ORD], "`cmp` agrees with `==`", "Ord::cmp(this, other).is_eq() == (this == other)"),
    (&[ORD], "`cmp` is antisymmetric", "Ord::cmp(this, other) == Ord::cmp(other, this).reverse()"),
    (&[PARTIAL_ORD, ORD], "`partial_cmp` agrees with `cmp`", "PartialOrd::partial_cmp(this, other) == Some(Ord::cmp(this, other))"),
    (&[ORD], "`cmp` is transitive", "Ord::cmp(this, other).is_gt() || Ord::cmp(other, &third).is_gt() || Ord::cmp(this, &third).is_le()"),
];

/// Those of one type, unless derive macros keep them.
pub fn calls(context: &Context, subject: &Ty) -> Vec<Call> {
    let api = context.api;
    let applies = |traits: &[&str]| {
        traits.iter().all(|it| api.is(subject, it))
            && traits.iter().any(|it| *it != EQ && api.is_by_hand(subject, it))
    };
    let check = |&(_, law, test): &(_, &str, &str)| {
        let (mut body, mut test) = (Body::new(context), test.to_owned());
        if test.contains("third") {
            body.draw("third", subject, false)?;
        }
        if test.contains("hash(") {
            body.run(
                Some("hasher"),
                "std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default()",
            );
            test = test.replace("hash(", "std::hash::BuildHasher::hash_one(&hasher, ");
        }
        let role = if test.contains("other") { Role::Compares } else { Role::Reads };
        Some(asserting(body, subject, law, &test, role))
    };
    let mut all = Vec::from_iter(LAWS.iter().filter(|law| applies(law.0)).filter_map(check));
    if api.is_by_hand(subject, "std::iter::Iterator") {
        let counting = |pattern, question| {
            let mut body = Body::new(context);
            body.run(Some(pattern), question);
            body.run(Some("count"), "Iterator::take(this, 1000).fold(0, |sum, _| sum + 1)");
            body
        };
        let test = "count == 1000 || least <= count && most.is_none_or(|limit| count <= limit)";
        let body = counting("(least, most)", "Iterator::size_hint(&this)");
        all.push(asserting(
            body,
            subject,
            "`size_hint` bounds the number of items",
            test,
            Role::Takes,
        ));
        if api.is(subject, "std::iter::ExactSizeIterator") {
            let body = counting("len", "ExactSizeIterator::len(&this)");
            all.push(asserting(
                body,
                subject,
                "`len` is the number of items",
                "len.min(1000) == count",
                Role::Takes,
            ));
        }
    }
    all
}

fn asserting(mut body: Body, subject: &Ty, law: &str, test: &str, role: Role) -> Call {
    body.run(None, format!("assert!({test}, \"{LAW}{law}\")"));
    body.finish(format!("{}: {}", subject.name(), law.replace('`', "")), role)
}
