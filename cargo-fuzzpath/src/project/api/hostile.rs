//! What is known of the harness's types that misbehave, as far as safe code may.

use super::standard::trait_name;
use super::ty::Ty;

/// An element that owns memory, an iterator with a false length, and a reader that claims too much.
pub const NAMES: [&str; 3] = [ELEMENT, ITERATOR, READER];
const ELEMENT: &str = "Fragile";
const ITERATOR: &str = "Miscounted";
const READER: &str = "Overstating";

/// The traits that they have, or lack, by the rules for any type.
const COMMON: &str = "Clone Debug ToOwned IntoIterator Send Sync Sized Unpin UnwindSafe RefUnwindSafe Any Into From Borrow BorrowMut";

/// Whether a type has any of them in it.
pub fn is_in(ty: &Ty) -> bool {
    ty.find(&|it| NAMES.contains(&&*it.head)).is_some()
}

/// The one for a parameter that no bound suggests a type for.
pub fn element() -> Ty {
    Ty::plain(ELEMENT)
}

/// The one to try first for a parameter with this bound. `fresh` is a parameter that is not in use.
pub(super) fn suggestion(bound: &Ty, fresh: &Ty) -> Option<Ty> {
    match trait_name(bound) {
        "Read" | "BufRead" => Some(Ty::plain(READER)),
        "IntoIterator" | "Iterator" | "ExactSizeIterator" | "DoubleEndedIterator" => {
            Some(bound.constraint("Item").unwrap_or(fresh).within(ITERATOR))
        }
        _ => None,
    }
}

/// If a type is one of them, whether it has a trait that few types have.
pub(super) fn implements(ty: &Ty, bound: &Ty) -> Option<bool> {
    let traits: &[&str] = match &*ty.head {
        ELEMENT => &["Default", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"],
        ITERATOR => &["Iterator", "ExactSizeIterator", "DoubleEndedIterator"],
        READER => &["Read", "BufRead", "Seek"],
        _ => return None,
    };
    let (name, is_with_itself) = (trait_name(bound), bound.plain_args().all(|it| it == ty));
    (!COMMON.split(' ').any(|it| it == name)).then(|| traits.contains(&name) && is_with_itself)
}

/// The associated type of this name that one of them has.
pub(super) fn associated(ty: &Ty, name: &str) -> Option<Ty> {
    match (name, ty.parts()) {
        ("Item", (ITERATOR, [item])) => Some(item.clone()),
        ("IntoIter", (ITERATOR, _)) => Some(ty.clone()),
        _ => None,
    }
}
