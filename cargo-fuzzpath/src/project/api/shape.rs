//! Types with their imports and aliases resolved, in a form that is easy to match.

use super::items::Id;
use std::collections::BTreeMap;
use std::fmt;
/// A type or a trait. Lifetimes are left out, but for `'static`.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Shared(Box<Shape>),
    Mutable(Box<Shape>),
    Slice(Box<Shape>),
    /// From the standard library, by its last name, or from another crate, by its path.
    Named(String, Vec<Shape>),
    Local(Id, Vec<Shape>),
    Parameter(String),
    Impl(Vec<Shape>),
    Dyn(Vec<Shape>),
    Other,
}

impl Shape {
    /// The first argument, if this is the standard type or trait of that name.
    pub fn inside(&self, name: &str) -> Option<&Shape> {
        match self {
            Shape::Named(own, arguments) if own == name => arguments.first(),
            _ => None,
        }
    }

    /// Whether this is the standard type or trait of that name.
    pub fn is(&self, name: &str) -> bool {
        matches!(self, Shape::Named(own, _) if own == name)
    }

    /// Whether it holds a type that the compiler could not infer from an empty value.
    pub fn is_generic(&self) -> bool {
        match self {
            Shape::Parameter(_) | Shape::Impl(_) | Shape::Other => true,
            Shape::Shared(inner) | Shape::Mutable(inner) | Shape::Slice(inner) => {
                inner.is_generic()
            }
            Shape::Named(_, inner) | Shape::Local(_, inner) | Shape::Dyn(inner) => {
                inner.iter().any(Shape::is_generic)
            }
        }
    }
}

/// As Rust would write it, for the standard types.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |all: &[Shape]| all.iter().map(Shape::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Shape::Shared(inner) => write!(f, "&{inner}"),
            Shape::Mutable(inner) => write!(f, "&mut {inner}"),
            Shape::Slice(inner) => write!(f, "[{inner}]"),
            Shape::Named(name, arguments) if arguments.is_empty() => f.write_str(name),
            Shape::Named(name, arguments) => write!(f, "{name}<{}>", list(arguments)),
            _ => f.write_str("?"),
        }
    }
}

/// How a method takes `self`.
#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    None,
    /// By value or by shared reference.
    Plain,
    Mutable,
}

/// A function's signature, resolved.
pub struct Header {
    pub name: String,
    pub receiver: Receiver,
    /// Whether it borrows `self` for a lifetime of the type's own, as `&'a mut self` does.
    pub keeps_receiver: bool,
    pub parameters: Vec<(String, Shape)>,
    pub output: Option<Shape>,
    /// The function's own type parameters, in order.
    pub own_generics: Vec<String>,
    /// The bounds of those, and of its `impl`'s.
    pub bounds: Bounds,
}

/// Each type parameter's traits.
pub type Bounds = BTreeMap<String, Vec<Shape>>;

/// An `impl` block's first line, resolved.
pub struct Block {
    pub self_type: Shape,
    pub of_trait: Option<Shape>,
    pub item: Option<Shape>,
    /// None if they are beyond what [`Bounds`] can say.
    pub bounds: Option<Bounds>,
}
