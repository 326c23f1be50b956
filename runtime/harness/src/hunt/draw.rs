//! Draws values of the types of `std`, and spells each in Rust for a script.

use super::drive::ELABORATE;
use super::hostile::{Fragile, Miscounted, Overstating};
use super::ledger::{Now, NOW};
use super::run::Hunt;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, RandomState};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::{Bound, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

/// A type whose values can be drawn. `Api` is as for [`Subject`](super::Subject).
pub trait Draw<'h, Api>: Sized {
    /// Draws one. For a type of the fuzzed crate, this is [`Hunt::make`].
    fn draw(h: &'h Hunt, name: &str) -> Option<Self>;

    /// Draws several, which are spelt as an array or a byte string.
    #[doc(hidden)]
    fn draw_many(h: &'h Hunt, name: &str) -> Option<Vec<Self>> {
        const LENGTHS: [usize; 16] = [0, 1, 2, 3, 4, 5, 6, 8, 1, 2, 3, 4, 9, 17, 33, 70];
        let choices = [16, 7, 4, 1][h.nesting.get().min(ELABORATE)];
        let len = LENGTHS[h.source.index("length", choices)];
        let items = (0..len).map(|_| Self::draw(h, name)).collect::<Option<_>>()?;
        h.spell(len, &array);
        Some(items)
    }
}

fn array(items: &[String]) -> String {
    let is_copied = |item: &str| item.parse::<f64>().is_ok() || item.parse::<bool>().is_ok();
    match items {
        [first, _, _, ..] if is_copied(first) && items.iter().all(|it| it == first) => {
            format!("[{first}; {}]", items.len())
        }
        _ => format!("[{}]", items.join(", ")),
    }
}

impl<'h> Hunt {
    #[doc(hidden)]
    pub fn draw<Api, T: Draw<'h, Api>>(&'h self, name: &str, kind: &str, file: &str) -> Option<T> {
        if self.is_touring.get() && self.depth.get() > 0 {
            return None;
        }
        let parts = self.script(|script| script.parts.len());
        let value = T::draw(self, name);
        self.is_input_next.set(false);
        self.script(|script| match value {
            Some(_) => script.drawn(name, kind, file),
            None => script.parts.truncate(parts),
        });
        value
    }

    /// Spells a value from the spellings of the last few that were drawn.
    #[export_name = "__sanitizer_fuzzpath_hunt_spell"]
    #[inline(never)]
    fn spell(&self, parts: usize, spelling: &dyn Fn(&[String]) -> String) {
        self.script(|script| {
            let parts = script.parts.split_off(script.parts.len().saturating_sub(parts));
            script.parts.push(spelling(&parts));
        });
    }

    /// The same, by a pattern with a `$` for each part.
    #[inline(always)]
    fn fill(&self, pattern: &str) {
        if self.script(|_| true) {
            self.spell(pattern.matches('$').count(), &|parts| {
                let parts = parts.iter().map(String::as_str).chain([""]);
                pattern.split('$').zip(parts).flat_map(|(text, part)| [text, part]).collect()
            });
        }
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        match self.is_input_next.take() {
            true => self.source.data().to_vec(),
            false => {
                // Text that a parser gets beside its input is parsed too.
                let has_arguments = NOW.get().has_arguments || self.depth.get() > 0;
                NOW.set(Now { has_arguments, ..NOW.get() });
                self.source.bytes(name)
            }
        }
    }

    fn text(&self, name: &str) -> Option<String> {
        let is_input = self.is_input_next.get();
        let text = match String::from_utf8(self.bytes(name)) {
            Ok(text) => text,
            Err(_) if is_input => return self.reject(),
            Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
        };
        self.spell(0, &|_| format!("{text:?}"));
        Some(text)
    }

    fn option(&self, name: &str, options: &[&str]) -> usize {
        let index = self.source.index(name, options.len());
        self.source.show(name, options[index].trim_end_matches("($)"));
        index
    }
}

macro_rules! integers {
    ($($type:ty $({ $($more:tt)* })?),*) => {$(
        impl<'h, Api> Draw<'h, Api> for $type {
            fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
                let range = [Self::MIN as i128, Self::MAX as i128];
                let number = h.number(name, size_of::<Self>(), range)? as Self;
                h.spell(0, &|_| match number {
                    Self::MAX if size_of::<Self>() > 1 => concat!(stringify!($type), "::MAX").into(),
                    Self::MIN if Self::MIN != 0 => concat!(stringify!($type), "::MIN").into(),
                    _ => number.to_string(),
                });
                Some(number)
            }

            $($($more)*)?
        }
    )*};
}

integers!(u16, u32, u64, usize, i8, i16, i32, i64, isize, u8 {
    fn draw_many(h: &'h Hunt, name: &str) -> Option<Vec<Self>> {
        let bytes = h.bytes(name);
        h.spell(0, &|_| format!("b\"{}\"", bytes.escape_ascii()));
        Some(bytes)
    }
});

macro_rules! wide_integers {
    ($($type:ty: $half:ty),*) => {$(
        impl<'h, Api> Draw<'h, Api> for $type {
            fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
                let half = Self::from(<$half as Draw<Api>>::draw(h, name)?);
                let number = match h.source.index("width", 8) {
                    5 => half << 64,
                    6 => Self::MIN.wrapping_add(half),
                    7 => Self::MAX.wrapping_sub(half),
                    _ => half,
                };
                h.note_number(number.abs_diff(0))?;
                h.spell(1, &|_| number.to_string());
                Some(number)
            }
        }
    )*};
}

wide_integers!(u128: u64, i128: i64);

macro_rules! floats {
    ($($type:ident: $bits:ty),*) => {$(
        impl<'h, Api> Draw<'h, Api> for $type {
            fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
                const ODD: [$type; 8] = [
                    -0.0, $type::EPSILON, $type::MIN_POSITIVE, $type::MAX, $type::MIN,
                    $type::INFINITY, $type::NEG_INFINITY, $type::NAN,
                ];
                let whole = || h.source.number(name, 4, [i32::MIN.into(), i32::MAX.into()]) as Self;
                let number = match h.source.index("form", 8) {
                    0..3 => whole(),
                    3 => whole() / 8.0,
                    4 => whole() / 100.0,
                    5 => whole() * Self::powi(10.0, h.source.index("exponent", 61) as i32 - 30),
                    6 => ODD[h.source.index(name, ODD.len())],
                    _ => Self::from_bits(h.source.number(name, size_of::<Self>(), [0, <$bits>::MAX.into()]) as $bits),
                };
                h.note_number(if number.is_nan() { u128::MAX } else { number.abs() as u128 })?;
                h.spell(0, &|_| match format!("{number:?}").as_str() {
                    "NaN" => concat!(stringify!($type), "::NAN").into(),
                    "inf" => concat!(stringify!($type), "::INFINITY").into(),
                    "-inf" => concat!(stringify!($type), "::NEG_INFINITY").into(),
                    finite => finite.into(),
                });
                Some(if number.is_nan() { Self::NAN } else { number })
            }
        }
    )*};
}

floats!(f32: u32, f64: u64);

impl<'h, Api> Draw<'h, Api> for char {
    fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
        let code = h.source.number(name, 4, [0, u32::from(Self::MAX).into()]) as u32;
        let letter = Self::from_u32(code).unwrap_or(Self::REPLACEMENT_CHARACTER);
        h.spell(0, &|_| format!("{letter:?}"));
        Some(letter)
    }

    fn draw_many(h: &'h Hunt, name: &str) -> Option<Vec<Self>> {
        let letters = Vec::from_iter(h.text(name)?.chars());
        h.spell(1, &|_| format!("{letters:?}"));
        Some(letters)
    }
}

impl<'h, Api> Draw<'h, Api> for &'h str {
    fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
        Some(h.lend(h.text(name)?.into_boxed_str()))
    }
}

impl<'h, Api, T: Draw<'h, Api>> Draw<'h, Api> for Vec<T> {
    fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
        let items = T::draw_many(h, name)?;
        h.spell(1, &|all| match &all[0] {
            bytes if bytes.starts_with('b') => format!("{bytes}.to_vec()"),
            array => format!("vec!{array}"),
        });
        Some(items)
    }
}

impl<'h, Api, T: Draw<'h, Api> + 'static> Draw<'h, Api> for &'h [T] {
    fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
        let items = T::draw_many(h, name)?.into_boxed_slice();
        h.spell(1, &|all| format!("{}{}", if all[0].starts_with('b') { "" } else { "&" }, all[0]));
        Some(h.lend(items))
    }
}

impl<'h, Api, T: Draw<'h, Api> + 'static> Draw<'h, Api> for &'h mut [T] {
    fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
        let items = Vec::<T>::draw(h, name)?.into_boxed_slice();
        h.fill("&mut $");
        Some(h.lend(items))
    }
}

impl<'h, Api, T: Draw<'h, Api> + 'static> Draw<'h, Api> for &'h T {
    fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
        let value = T::draw(h, name)?;
        h.fill("&$");
        Some(h.lend(value))
    }
}

impl<'h, Api, T: Draw<'h, Api> + 'static> Draw<'h, Api> for &'h mut T {
    fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
        let value = T::draw(h, name)?;
        h.fill("&mut $");
        Some(h.lend(value))
    }
}

impl<'h, Api, T: Draw<'h, Api>, const N: usize> Draw<'h, Api> for [T; N] {
    fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
        let items: Vec<T> = (0..N).map(|_| T::draw(h, name)).collect::<Option<_>>()?;
        h.spell(N, &array);
        items.try_into().ok()
    }
}

impl<'h, Api> Draw<'h, Api> for Duration {
    fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
        let seconds = <u64 as Draw<Api>>::draw(h, name)?;
        let nanoseconds = h.source.number("nanoseconds", 4, [0, 999_999_999]) as u32;
        h.spell(1, &|all| format!("std::time::Duration::new({}, {nanoseconds})", all[0]));
        Some(Self::new(seconds, nanoseconds))
    }
}

/// A file in the folder for temporary files, which holds drawn bytes until the run ends.
impl<'h, Api> Draw<'h, Api> for PathBuf {
    fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
        struct Temporary(PathBuf);
        impl Drop for Temporary {
            fn drop(&mut self) {
                let _ = std::fs::remove_file(&self.0);
            }
        }
        let file =
            h.lend(Temporary(std::env::temp_dir().join(format!("{name}-{}", std::process::id()))));
        std::fs::write(&file.0, <u8 as Draw<Api>>::draw_many(h, name)?).ok()?;
        h.fill(&format!(
            "{{ let file = std::env::temp_dir().join(\"fuzzed-{name}\"); std::fs::write(&file, $).unwrap(); file }}"
        ));
        Some(file.0.clone())
    }
}

/// Types that are made of other drawn values, each with its spelling.
macro_rules! made_of {
    ($([$($generics:tt)*] $type:ty = |$($part:ident: $of:ty),*| $value:expr, $spelling:literal;)*) => {$(
        #[allow(unused_variables, reason = "some have no parts")]
        impl<'h, Api, $($generics)*> Draw<'h, Api> for $type {
            fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
                $(let $part = <$of as Draw<'h, Api>>::draw(h, name)?;)*
                h.fill($spelling);
                Some($value)
            }
        }
    )*};
}

made_of! {
    [] () = | | (), "()";
    [A: Draw<'h, Api>] (A,) = |a: A| (a,), "($,)";
    [A: Draw<'h, Api>, B: Draw<'h, Api>] (A, B) = |a: A, b: B| (a, b), "($, $)";
    [A: Draw<'h, Api>, B: Draw<'h, Api>, C: Draw<'h, Api>] (A, B, C) = |a: A, b: B, c: C| (a, b, c), "($, $, $)";
    [A: Draw<'h, Api>, B: Draw<'h, Api>, C: Draw<'h, Api>, D: Draw<'h, Api>] (A, B, C, D) =
        |a: A, b: B, c: C, d: D| (a, b, c, d), "($, $, $, $)";
    [] String = |it: &str| it.to_owned(), "$.to_string()";
    [] Box<str> = |it: &str| it.into(), "$.into()";
    [] Arc<str> = |it: &str| it.into(), "$.into()";
    [] Cow<'_, str> = |it: &str| it.to_owned().into(), "$.into()";
    [] std::ffi::OsString = |it: &str| it.into(), "$.into()";
    [] std::ffi::CString = |it: Vec<u8>| Self::new(it).ok()?, "std::ffi::CString::new($).unwrap()";
    [T: Draw<'h, Api> + Clone] Cow<'_, [T]> = |it: Vec<T>| it.into(), "$.into()";
    [T: Draw<'h, Api>] Box<[T]> = |it: Vec<T>| it.into(), "$.into()";
    [T: Draw<'h, Api>] VecDeque<T> = |it: Vec<T>| it.into(), "$.into()";
    [T: Draw<'h, Api>] std::vec::IntoIter<T> = |it: Vec<T>| it.into_iter(), "$.into_iter()";
    [T: Draw<'h, Api>] LinkedList<T> = |it: Vec<T>| Self::from_iter(it), "FromIterator::from_iter($)";
    [T: Draw<'h, Api> + Ord] BinaryHeap<T> = |it: Vec<T>| it.into(), "$.into()";
    [T: Draw<'h, Api> + Ord] BTreeSet<T> = |it: Vec<T>| Self::from_iter(it), "FromIterator::from_iter($)";
    [K: Draw<'h, Api> + Ord, V: Draw<'h, Api>] BTreeMap<K, V> =
        |it: Vec<(K, V)>| Self::from_iter(it), "FromIterator::from_iter($)";
    [T: Draw<'h, Api> + Hash + Eq, S: BuildHasher + Default] HashSet<T, S> =
        |it: Vec<T>| Self::from_iter(it), "FromIterator::from_iter($)";
    [K: Draw<'h, Api> + Hash + Eq, V: Draw<'h, Api>, S: BuildHasher + Default] HashMap<K, V, S> =
        |it: Vec<(K, V)>| Self::from_iter(it), "FromIterator::from_iter($)";
    [T: Draw<'h, Api>] Box<T> = |it: T| Self::new(it), "Box::new($)";
    [T: Draw<'h, Api>] std::rc::Rc<T> = |it: T| Self::new(it), "std::rc::Rc::new($)";
    [T: Draw<'h, Api>] Arc<T> = |it: T| Self::new(it), "std::sync::Arc::new($)";
    [T: Draw<'h, Api>] Mutex<T> = |it: T| Self::new(it), "std::sync::Mutex::new($)";
    [T: Draw<'h, Api>] Cell<T> = |it: T| Self::new(it), "std::cell::Cell::new($)";
    [T: Draw<'h, Api>] RefCell<T> = |it: T| Self::new(it), "std::cell::RefCell::new($)";
    [T: Draw<'h, Api>] std::num::Wrapping<T> = |it: T| Self(it), "std::num::Wrapping($)";
    [T: Draw<'h, Api>] std::io::Cursor<T> = |it: T| Self::new(it), "std::io::Cursor::new($)";
    [T: Draw<'h, Api> + std::io::Read] std::io::BufReader<T> = |it: T| Self::new(it), "std::io::BufReader::new($)";
    [T: Draw<'h, Api>] std::future::Ready<T> = |it: T| std::future::ready(it), "std::future::ready($)";
    [T: ?Sized] std::marker::PhantomData<T> = | | Self, "std::marker::PhantomData";
    [T: Draw<'h, Api>] Range<T> = |start: T, end: T| start..end, "$..$";
    [T: Draw<'h, Api>] RangeInclusive<T> = |start: T, end: T| start..=end, "$..=$";
    [T: Draw<'h, Api>] RangeFrom<T> = |start: T| start.., "$..";
    [T: Draw<'h, Api>] RangeTo<T> = |end: T| ..end, "..$";
    [T: Draw<'h, Api>] std::ops::RangeToInclusive<T> = |end: T| ..=end, "..=$";
    [] RangeFull = | | .., "..";
    [] SystemTime = |it: Duration| Self::UNIX_EPOCH.checked_add(it)?, "std::time::UNIX_EPOCH + $";
    [] Ipv4Addr = |it: u32| Self::from_bits(it), "std::net::Ipv4Addr::from_bits($)";
    [] Ipv6Addr = |it: u128| Self::from_bits(it), "std::net::Ipv6Addr::from_bits($)";
    [] SocketAddr = |ip: IpAddr, port: u16| Self::new(ip, port), "std::net::SocketAddr::new($, $)";
    [] std::fs::File = |it: PathBuf| Self::options().read(true).write(true).open(it).ok()?,
        "std::fs::File::options().read(true).write(true).open($).unwrap()";
    [] Fragile = |it: u8| Self::new(it), "Fragile::new($)";
    [T: Draw<'h, Api>] Miscounted<T> = |items: Vec<T>, claim: Option<u8>| Self::new(items, claim), "Miscounted::new($, $)";
    [] Overstating = |bytes: Vec<u8>, nth: u8, excess: u8| Self::new(bytes, nth, excess), "Overstating::new($, $, $)";
    [] DefaultHasher = | | Self::new(), "Default::default()";
    [] RandomState = | | Self::new(), "Default::default()";
    [H] BuildHasherDefault<H> = | | Self::default(), "Default::default()";
}

macro_rules! non_zero {
    ($($type:ty),*) => {
        made_of! { $([] std::num::NonZero<$type> = |it: $type| Self::new(it)?, "std::num::NonZero::new($).unwrap()";)* }
    };
}

non_zero!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

/// Types with variants, simplest first.
macro_rules! one_of {
    ($([$($generics:tt)*] $type:ty = $($spelling:literal => |$($part:ident: $of:ty)?| $value:expr),*;)*) => {$(
        impl<'h, Api, $($generics)*> Draw<'h, Api> for $type {
            fn draw(h: &'h Hunt, name: &str) -> Option<Self> {
                let spellings = [$($spelling),*];
                let variants: &[fn(&'h Hunt, &str) -> Option<Self>] = &[$(|_h, _name| {
                    $(let $part = <$of as Draw<'h, Api>>::draw(_h, _name)?;)?
                    Some($value)
                }),*];
                let index = if h.nesting.get() > ELABORATE { 0 } else { h.option(name, &spellings) };
                let value = variants[index](h, name)?;
                h.fill(spellings[index]);
                Some(value)
            }
        }
    )*};
}

one_of! {
    [] bool = "false" => | | false, "true" => | | true;
    [T: Draw<'h, Api>] Option<T> = "None" => | | None, "Some($)" => |it: T| Some(it);
    [T: Draw<'h, Api>, E: Draw<'h, Api>] Result<T, E> = "Ok($)" => |it: T| Ok(it), "Err($)" => |it: E| Err(it);
    [T: Draw<'h, Api>] Bound<T> =
        "std::ops::Bound::Unbounded" => | | Self::Unbounded,
        "std::ops::Bound::Included($)" => |it: T| Self::Included(it),
        "std::ops::Bound::Excluded($)" => |it: T| Self::Excluded(it);
    [] std::cmp::Ordering =
        "std::cmp::Ordering::Equal" => | | Self::Equal,
        "std::cmp::Ordering::Less" => | | Self::Less,
        "std::cmp::Ordering::Greater" => | | Self::Greater;
    [] std::io::SeekFrom =
        "std::io::SeekFrom::Start($)" => |it: u64| Self::Start(it),
        "std::io::SeekFrom::Current($)" => |it: i64| Self::Current(it),
        "std::io::SeekFrom::End($)" => |it: i64| Self::End(it);
    [] IpAddr =
        "std::net::IpAddr::V4($)" => |it: Ipv4Addr| Self::V4(it),
        "std::net::IpAddr::V6($)" => |it: Ipv6Addr| Self::V6(it);
}
