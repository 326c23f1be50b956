//! The types that a range can be drawn in.

use crate::format::Tag;
use std::ops::{Bound, RangeBounds};

/// The integers of up to 64 bits.
pub trait Integer: Sealed {}

pub trait Sealed: Copy + std::fmt::Debug {
    const TAG: Tag;
    const LIMITS: [i128; 2];
    fn widen(self) -> i128;
    fn narrow(wide: i128) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Integer for $type {}

        impl Sealed for $type {
            const TAG: Tag = if <$type>::MIN == 0 { Tag::Unsigned } else { Tag::Signed };
            const LIMITS: [i128; 2] = [<$type>::MIN as i128, <$type>::MAX as i128];

            #[inline(always)]
            fn widen(self) -> i128 {
                self as i128
            }

            #[inline(always)]
            fn narrow(wide: i128) -> Self {
                wide as Self
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// The least and the greatest number in a range.
#[inline(always)]
pub fn ends<T: Integer>(range: &impl RangeBounds<T>) -> [i128; 2] {
    let end = |bound: Bound<&T>, inwards: i128, limit| match bound {
        Bound::Included(end) => end.widen(),
        Bound::Excluded(end) => end.widen().wrapping_add(inwards),
        Bound::Unbounded => limit,
    };
    [end(range.start_bound(), 1, T::LIMITS[0]), end(range.end_bound(), -1, T::LIMITS[1])]
}
