//! What is known of `std`'s types and traits, and of the few that many crates share.

use super::ty::Ty;

const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];
/// The traits of operators that only integers have, and those that floats have too.
const BITWISE: [&str; 6] = ["BitAnd", "BitOr", "BitXor", "Shl", "Shr", "Not"];
const ARITHMETIC: [&str; 8] = ["Add", "Sub", "Mul", "Div", "Rem", "Neg", "Sum", "Product"];
/// The types that hold any number of items.
pub const COLLECTIONS: [&str; 9] =
    ["Vec", "[]", "[;]", "VecDeque", "LinkedList", "BTreeSet", "HashSet", "BTreeMap", "HashMap"];

/// The length of an array, for crates that take it as a type.
pub const LENGTH: &str = "typenum::U4";

/// Whether it is a type of integers.
pub fn is_integer(ty: &Ty) -> bool {
    UNSIGNED.contains(&&*ty.head) || SIGNED.contains(&&*ty.head)
}

fn is_float(ty: &Ty) -> bool {
    matches!(&*ty.head, "f32" | "f64")
}

/// Whether it is a number, a `bool` or a `char`.
pub fn is_scalar(ty: &Ty) -> bool {
    is_integer(ty) || is_float(ty) || matches!(&*ty.head, "bool" | "char")
}

/// `String`.
pub fn string() -> Ty {
    Ty::plain("std::string::String")
}

/// A `Vec` of these.
pub fn vec_of(item: &Ty) -> Ty {
    item.within("std::vec::Vec")
}

/// The type that owns what a reference to this one points to.
pub fn owned(ty: &Ty) -> Ty {
    match ty.std() {
        ("str", _) => string(),
        ("[]", [item]) => vec_of(item),
        ("Path", _) => Ty::plain("std::path::PathBuf"),
        ("OsStr", _) => Ty::plain("std::ffi::OsString"),
        ("CStr", _) => Ty::plain("std::ffi::CString"),
        _ => ty.clone(),
    }
}

/// A trait's name, if it is one of those known here.
pub fn trait_name(bound: &Ty) -> &str {
    match (bound.head.split("::").next(), bound.name()) {
        (Some("std"), "Write") if bound.head.starts_with("std::fmt") => "fmt::Write",
        (Some("serde" | "serde_core"), "DeserializeOwned") => "Deserialize",
        (Some("std" | "serde" | "serde_core"), name) => name,
        (Some("generic_array"), "ArrayLength")
        | (Some("hybrid_array"), "ArraySize")
        | (Some("typenum"), _) => "Length",
        (Some("bytes"), name @ ("Buf" | "BufMut")) => name,
        (Some("num_traits" | "num_integer"), "Float" | "FloatCore" | "FloatConst" | "Real") => {
            "num::Float"
        }
        (Some("num_traits" | "num_integer"), "Signed") => "Neg",
        (Some("num_traits" | "num_integer"), "Unsigned") => "num::Unsigned",
        (Some("num_integer"), _) | (Some("num_traits"), "PrimInt") => "Not",
        (Some("num_traits"), name)
            if name.starts_with("Checked") || name.starts_with("Wrapping") =>
        {
            "Not"
        }
        (Some("num_traits"), _) => "Add",
        _ => "",
    }
}

/// Whether a trait is one of numbers.
pub fn is_arithmetic(bound: &Ty) -> bool {
    let name = trait_name(bound).trim_end_matches("Assign");
    ARITHMETIC.contains(&name) || BITWISE.contains(&name) || name.starts_with("num::")
}

/// The types to try first for a parameter with this bound. `fresh` is a parameter that is not in use.
pub(super) fn suggestions(bound: &Ty, fresh: &Ty) -> Vec<Ty> {
    let bytes = || vec_of(&Ty::plain("u8"));
    let item = || bound.constraint("Item").unwrap_or(fresh);
    let plain = |heads: &[&str]| heads.iter().copied().map(Ty::plain).collect();
    match (trait_name(bound), &bound.args[..]) {
        ("Read" | "BufRead" | "Seek", _) => vec![bytes().within("std::io::Cursor")],
        ("Write" | "BufMut", _) => vec![bytes(), bytes().within("std::io::Cursor")],
        ("fmt::Write", _) => vec![string()],
        ("Buf", _) => vec![Ty::plain("u8").within("[]").within("&")],
        ("AsRef" | "AsMut" | "Borrow" | "BorrowMut" | "TryInto", [to, ..]) => vec![owned(to)],
        ("Into", [to]) if to.std().0 == "Cow" => to.args.iter().map(owned).collect(),
        ("Into", [to]) => vec![to.clone(), string()],
        ("Deref" | "DerefMut", _) => Vec::from_iter(bound.constraint("Target").map(owned)),
        ("IntoIterator", _) => vec![vec_of(item())],
        ("Iterator" | "ExactSizeIterator" | "DoubleEndedIterator", _) => {
            vec![item().within("std::vec::IntoIter")]
        }
        ("Extend" | "FromIterator", [item]) => vec![vec_of(item)],
        ("Fn" | "FnMut" | "FnOnce", [inputs, output]) => {
            let output = output.args.first().unwrap_or(fresh);
            vec![Ty::new("closure", [inputs.clone(), output.clone()])]
        }
        ("Future" | "IntoFuture", _) => {
            vec![bound.constraint("Output").unwrap_or(fresh).within("std::future::Ready")]
        }
        ("RangeBounds", [index]) => vec![Ty::new("()", vec![index.within("std::ops::Bound"); 2])],
        ("Length", _) => plain(&[LENGTH]),
        ("Hasher", _) => plain(&["std::hash::DefaultHasher"]),
        ("BuildHasher", _) => plain(&["std::hash::RandomState"]),
        ("Serialize" | "Deserialize", _) => {
            let optional = Ty::plain("bool").within("std::option::Option");
            vec![vec_of(&Ty::new("()", [Ty::plain("i32"), string(), optional, bytes()]))]
        }
        // Floats never overflow, which would be the fault of whoever chose a small type.
        (name, _) if ARITHMETIC.contains(&name.trim_end_matches("Assign")) => {
            plain(&["f64", "i64"])
        }
        (name, _) if BITWISE.contains(&name) || name == "num::Unsigned" => plain(&["u64", "i64"]),
        _ => Vec::new(),
    }
}

/// Whether a type has a trait by the rules of `std`. `has` tells that of its parts.
pub(super) fn implements(ty: &Ty, bound: &Ty, has: &dyn Fn(&Ty, &Ty) -> bool) -> bool {
    let (name, args) = ty.std();
    let all = || args.iter().all(|it| it.head.starts_with('#') || has(it, bound));
    let is = |ty: &Ty, other: &str| has(ty, &Ty::plain(other));
    let (is_text, is_callable) =
        (matches!(name, "str" | "String"), matches!(name, "fn" | "closure"));
    let is_pointer = ty.is_ref() || matches!(name, "Box" | "Rc" | "Arc" | "Cow");
    let is_bytes = |ty: &Ty| matches!(ty.std(), ("Vec" | "[]", [item]) if &*item.head == "u8");
    match (trait_name(bound), bound.plain_args().next()) {
        ("Send" | "Sync" | "Sized" | "Unpin" | "UnwindSafe" | "RefUnwindSafe" | "Any", _) => true,
        ("Length", _) => &*ty.head == LENGTH,
        ("Clone" | "Copy" | "Debug" | "Default" | "PartialEq" | "Eq", _) if &*ty.head == LENGTH => {
            true
        }
        ("Into" | "From" | "TryInto" | "TryFrom" | "Borrow" | "BorrowMut", Some(other))
            if other == ty =>
        {
            true
        }
        // Another crate's trait that relates two types is likely to relate a type to itself.
        ("", Some(other)) if other == ty && !name.is_empty() => true,
        ("Into", Some(to)) => has(to, &ty.within("std::convert::From")),
        ("TryInto", Some(to)) => has(to, &ty.within("std::convert::TryFrom")),
        ("TryFrom", Some(from)) => {
            is_integer(ty) && is_integer(from) || has(ty, &from.within("std::convert::From"))
        }
        ("ToString", _) => is(ty, "std::fmt::Display"),
        ("ToOwned", _) => is(ty, "std::clone::Clone"),
        ("IntoIterator", _) if is(ty, "std::iter::Iterator") => true,
        _ if name.is_empty() => false,
        ("From", Some(from)) => match (name, &*from.head) {
            ("Cow" | "Box" | "Arc" | "Rc", _) => {
                args.first().is_some_and(|it| owned(it) == owned(from.core()))
            }
            (_, "u8") => is_scalar(ty) && name != "i8" && name != "bool",
            ("f64", "f32" | "i32" | "u32") | ("i64", "i32" | "u32") | ("u64", "u32") => true,
            _ => args.first() == Some(from) && name == "Option" || owned(from.core()) == *ty,
        },
        ("AsRef" | "AsMut" | "Borrow" | "BorrowMut", Some(to)) => match ty.core() {
            own if ty.is_ref() => own == to || has(own, bound),
            _ if trait_name(bound) == "AsRef" && is_text => {
                is_bytes(to) || owned(to).args.is_empty() && owned(to) != *to
            }
            own => owned(own) == owned(to) && (owned(to) != *to || name == "Vec"),
        },
        ("Deref" | "DerefMut", _) => is_pointer || matches!(name, "Vec" | "String"),
        ("Copy", _) => {
            is_scalar(ty)
                || is_callable
                || matches!(name, "&" | "&'static" | "Duration")
                || matches!(name, "()" | "[;]" | "Option" | "Bound") && all()
        }
        ("Clone", _) => {
            is_callable
                || matches!(name, "&" | "&'static" | "Rc" | "Arc" | "Cow")
                || !matches!(name, "&mut" | "File" | "Error" | "Mutex" | "dyn" | "impl") && all()
        }
        ("Eq" | "Ord" | "Hash", _) if is_float(ty) => false,
        (
            "Debug" | "PartialEq" | "PartialOrd" | "Eq" | "Ord" | "Hash" | "Serialize"
            | "Deserialize",
            other,
        ) => {
            !is_callable
                && other.is_none_or(|other| other == ty)
                && args.iter().all(|it| it.head.starts_with('#') || is(it, &bound.head))
        }
        ("Default", _) => match name {
            "()" | "[;]" | "Box" => all(),
            "&" => owned(ty.core()) != *ty.core(),
            _ => {
                is_scalar(ty)
                    || is_text
                    || COLLECTIONS.contains(&name)
                    || matches!(
                        name,
                        "Option"
                            | "RandomState"
                            | "DefaultHasher"
                            | "BuildHasherDefault"
                            | "PhantomData"
                    )
            }
        },
        ("Display", _) => is_scalar(ty) || is_text || is_pointer && all(),
        ("FromStr", _) => is_scalar(ty) || name == "String",
        ("Binary" | "Octal" | "LowerHex" | "UpperHex", _) => is_integer(ty),
        ("Read" | "BufRead" | "Write" | "Seek" | "fmt::Write" | "Iterator", _)
            if matches!(name, "&mut" | "Box" | "BufReader") =>
        {
            all()
        }
        ("Read" | "BufRead" | "Buf", _) if name == "&" => is_bytes(ty.core()),
        ("Read" | "BufRead" | "Seek" | "Write", _) if matches!(name, "Cursor" | "File") => true,
        ("Write" | "BufMut", _) => name == "Vec" && is_bytes(ty),
        ("fmt::Write", _) => name == "String",
        ("IntoIterator" | "Extend" | "FromIterator", _) => COLLECTIONS.contains(&ty.core().std().0),
        ("Iterator" | "ExactSizeIterator" | "DoubleEndedIterator" | "FusedIterator", _) => {
            ty.head.starts_with("std::iter::")
                || matches!(name, "IntoIter" | "Iter" | "IterMut" | "Drain" | "Chars" | "Range")
        }
        ("Fn" | "FnMut" | "FnOnce", inputs) => is_callable && inputs == args.first(),
        ("Future" | "IntoFuture", _) => name == "Ready",
        ("RangeBounds", _) => {
            name.starts_with("Range") || args.iter().any(|it| it.std().0 == "Bound")
        }
        ("Hasher", _) => name == "DefaultHasher",
        ("BuildHasher", _) => matches!(name, "RandomState" | "BuildHasherDefault"),
        ("num::Float", _) => is_float(ty),
        ("num::Unsigned", _) => UNSIGNED.contains(&name),
        ("Neg", _) => is_float(ty) || SIGNED.contains(&name),
        (operator, other) => {
            let (operator, own) = (operator.trim_end_matches("Assign"), ty.core());
            let is_alike = other.is_none_or(|it| {
                it.core() == own || !bound.head.starts_with("std::") || operator.starts_with("Sh")
            });
            is_alike
                && (ARITHMETIC.contains(&operator) && (is_float(own) || is_integer(own))
                    || BITWISE.contains(&operator) && is_integer(own))
        }
    }
}

/// The associated type of this name that one of `std`'s types has.
pub(super) fn associated(ty: &Ty, name: &str) -> Option<Ty> {
    Some(match (name, ty.std()) {
        ("Item", ("&" | "&mut", [all])) if COLLECTIONS.contains(&all.std().0) => {
            match associated(all, name)? {
                pair if all.name().ends_with("Map") => pair.map(|it| it.within("&")),
                item => item.within(&ty.head),
            }
        }
        ("Item", ("BTreeMap" | "HashMap", [key, value, ..])) => {
            Ty::new("()", [key.clone(), value.clone()])
        }
        ("Item", ("Iter", [item])) => item.within("&"),
        ("Item", ("IterMut", [item])) => item.within("&mut"),
        ("Item", ("Chars", _)) => Ty::plain("char"),
        ("Item", (own, [item, ..]))
            if COLLECTIONS.contains(&own) || matches!(own, "IntoIter" | "Drain" | "Range") =>
        {
            item.clone()
        }
        ("IntoIter", ("Vec" | "IntoIter", [item])) => item.within("std::vec::IntoIter"),
        ("Output", ("fn" | "closure" | "Ready", [.., output])) => output.clone(),
        ("Output" | "Owned", _) if is_scalar(ty.core()) => ty.core().clone(),
        ("Target", ("Vec", [item])) => item.within("[]"),
        ("Target", ("String", _)) => Ty::plain("str"),
        ("Target", ("&" | "&mut" | "Box" | "Rc" | "Arc", [inner])) => inner.clone(),
        _ => return None,
    })
}
