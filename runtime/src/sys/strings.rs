//! Wraps libc's comparisons and searches of strings, so that a trace has their operands. The real
//! function goes first, so that a sanitizer checks the arguments.

use super::platform::hook;
use super::trace::{log_texts, LOG_COMPARISONS, MAX_TEXT};
use std::slice::from_raw_parts;

type Bytes = *const u8;

/// Requires a C string, or `most` readable bytes.
unsafe fn text<'a>(start: Bytes, most: usize) -> &'a [u8] {
    // SAFETY: nothing past the first zero is read.
    unsafe {
        from_raw_parts(start, (0..most.min(MAX_TEXT)).take_while(|&at| *start.add(at) != 0).count())
    }
}

/// A search could find the needle at the start, if that were changed.
fn search<'a>(haystack: &'a [u8], needle: &'a [u8]) -> [&'a [u8]; 2] {
    [&haystack[..haystack.len().min(needle.len())], needle]
}

macro_rules! wrap {
    ($($wrapper:ident($count:tt) = $real:ident),+: |$($name:ident: $type:ty),*| $sides:expr) => {
        wrap!(@each [$($wrapper $count $real)+] ($($name: $type),*) $sides);
    };
    (@each [$($wrapper:ident $count:tt $real:ident)+] $arguments:tt $sides:expr) => {
        $(wrap!(@one $wrapper $count $real $arguments $sides);)+
    };
    (@one $wrapper:ident $count:tt $real:ident ($($name:ident: $type:ty),*) $sides:expr) => {
        const _: () = {
            unsafe extern "C" fn traced($($name: $type,)* caller: usize) -> usize {
                #[allow(clashing_extern_declarations, reason = "an int and a pointer pass through alike")]
                extern "C" {
                    fn $real($($name: $type),*) -> usize;
                }
                // SAFETY: the caller's arguments pass through, and are read as the function may.
                unsafe {
                    let result = $real($($name),*);
                    log_texts(caller, $sides);
                    result
                }
            }
            hook!($wrapper($count) => traced, if LOG_COMPARISONS, else $real);
        };
    };
}

wrap!(__wrap_memcmp(3) = __real_memcmp, __wrap_bcmp(3) = __real_memcmp:
    |a: Bytes, b: Bytes, len: usize| if len == 0 { [&[]; 2] } else { [a, b].map(|side| from_raw_parts(side, len)) });
wrap!(__wrap_strcmp(2) = __real_strcmp, __wrap_strcasecmp(2) = __real_strcasecmp:
    |a: Bytes, b: Bytes| [a, b].map(|side| text(side, MAX_TEXT)));
wrap!(__wrap_strncmp(3) = __real_strncmp, __wrap_strncasecmp(3) = __real_strncasecmp:
    |a: Bytes, b: Bytes, most: usize| [a, b].map(|side| text(side, most)));
wrap!(__wrap_strstr(2) = __real_strstr, __wrap_strcasestr(2) = __real_strcasestr:
    |haystack: Bytes, needle: Bytes| search(text(haystack, MAX_TEXT), text(needle, MAX_TEXT)));
wrap!(__wrap_memmem(4) = __real_memmem:
|haystack: Bytes, len: usize, needle: Bytes, needle_len: usize| match len.min(needle_len) {
    0 => [&[]; 2],
    _ => search(from_raw_parts(haystack, len), from_raw_parts(needle, needle_len)),
});
