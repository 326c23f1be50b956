//! The bytes in which values go from one of our processes to another. Both sides are always of one
//! release, so nothing here has a version, and nothing in it may be stored.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::Duration;

/// A value that can be sent. [`wire!`] implements it for a struct or an enum.
pub trait Wire: Sized {
    /// Appends its bytes.
    fn write(&self, out: &mut Vec<u8>);

    /// Takes its bytes from the start of `rest`.
    fn read(rest: &mut &[u8]) -> Option<Self>;

    /// Appends a list's items. Bytes override this and the next, to be copied at once.
    fn write_each(items: &[Self], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.write(out));
    }

    /// Takes so many items.
    fn read_each(count: usize, rest: &mut &[u8]) -> Option<Vec<Self>> {
        let mut items = Vec::new();
        for _ in 0..count {
            items.push(Self::read(rest)?);
        }
        Some(items)
    }
}

/// A value's bytes.
pub fn encode(value: &impl Wire) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(&mut bytes);
    bytes
}

/// The value that is all of these bytes.
pub fn decode<T: Wire>(mut bytes: &[u8]) -> Option<T> {
    T::read(&mut bytes).filter(|_| bytes.is_empty())
}

/// A message with its length before it, so that a stream can carry several.
pub fn framed(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u64).to_le_bytes(), message].concat()
}

/// The next whole message of a stream, unless that has ended.
pub fn read_frame(stream: &mut dyn Read) -> Option<Vec<u8>> {
    let (mut len, mut message) = ([0; 8], Vec::new());
    stream.read_exact(&mut len).ok()?;
    let len = u64::from_le_bytes(len);
    message.reserve(len.min(1 << 20) as usize);
    let read = stream.take(len).read_to_end(&mut message).ok()?;
    (read as u64 == len).then_some(message)
}

/// Appends bytes as a `Vec<u8>` would.
pub fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    bytes.len().write(out);
    out.extend_from_slice(bytes);
}

/// Takes what [`write_bytes`] appended.
pub fn read_bytes<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = usize::read(rest)?;
    rest.split_off(..len)
}

/// Implements [`Wire`], given all the fields of a struct or of each variant of an enum.
macro_rules! wire {
    (struct $type:ident { $($field:ident),* $(,)? }) => {
        impl $crate::common::wire::Wire for $type {
            fn write(&self, out: &mut Vec<u8>) {
                $($crate::common::wire::Wire::write(&self.$field, out);)*
            }

            fn read(rest: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::common::wire::Wire::read(rest)?),* })
            }
        }
    };
    (enum $type:ident { $($variant:ident $({ $($field:ident),* })?),* $(,)? }) => {
        impl $crate::common::wire::Wire for $type {
            fn write(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $({ $($field),* })? => {
                        $crate::common::wire::write_bytes(stringify!($variant).as_bytes(), out);
                        $($($crate::common::wire::Wire::write($field, out);)*)?
                    })*
                }
            }

            fn read(rest: &mut &[u8]) -> Option<Self> {
                let name = $crate::common::wire::read_bytes(rest)?;
                $(if name == stringify!($variant).as_bytes() {
                    return Some(Self::$variant $({
                        $($field: $crate::common::wire::Wire::read(rest)?),*
                    })?);
                })*
                None
            }
        }
    };
}
pub(crate) use wire;

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Wire for $type {
            fn write(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            fn read(rest: &mut &[u8]) -> Option<Self> {
                Some(Self::from_le_bytes(rest.split_off(..size_of::<Self>())?.try_into().ok()?))
            }
        }
    )*};
}
numbers!(i32, u32, u64, usize);

impl Wire for u8 {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn read(rest: &mut &[u8]) -> Option<Self> {
        rest.split_off_first().copied()
    }

    fn write_each(items: &[Self], out: &mut Vec<u8>) {
        out.extend_from_slice(items);
    }

    fn read_each(count: usize, rest: &mut &[u8]) -> Option<Vec<Self>> {
        rest.split_off(..count).map(Vec::from)
    }
}

impl Wire for bool {
    fn write(&self, out: &mut Vec<u8>) {
        out.push((*self).into());
    }

    fn read(rest: &mut &[u8]) -> Option<Self> {
        u8::read(rest).map(|byte| byte != 0)
    }
}

impl Wire for Duration {
    fn write(&self, out: &mut Vec<u8>) {
        (self.as_nanos() as u64).write(out);
    }

    fn read(rest: &mut &[u8]) -> Option<Self> {
        u64::read(rest).map(Self::from_nanos)
    }
}

impl Wire for String {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self.as_bytes(), out);
    }

    fn read(rest: &mut &[u8]) -> Option<Self> {
        std::str::from_utf8(read_bytes(rest)?).ok().map(Self::from)
    }
}

/// A file's name need not be UTF-8.
impl Wire for PathBuf {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self.as_os_str().as_encoded_bytes(), out);
    }

    fn read(rest: &mut &[u8]) -> Option<Self> {
        Some(OsString::from_vec(Vec::read(rest)?).into())
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.len().write(out);
        T::write_each(self, out);
    }

    fn read(rest: &mut &[u8]) -> Option<Self> {
        T::read_each(usize::read(rest)?, rest)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    fn read(rest: &mut &[u8]) -> Option<Self> {
        match bool::read(rest)? {
            true => T::read(rest).map(Some),
            false => Some(None),
        }
    }
}

impl<T: Wire> Wire for Box<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (**self).write(out);
    }

    fn read(rest: &mut &[u8]) -> Option<Self> {
        T::read(rest).map(Box::new)
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(rest: &mut &[u8]) -> Option<Self> {
        Some((A::read(rest)?, B::read(rest)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq)]
    enum Sample {
        Empty,
        Full { name: String, file: Option<PathBuf>, pairs: Vec<(u32, bool)>, bytes: Vec<u8> },
    }
    wire!(enum Sample { Empty, Full { name, file, pairs, bytes } });

    fn full() -> Sample {
        let file = Some(OsString::from_vec(b"caf\xe9".into()).into());
        Sample::Full { name: "é\0".into(), file, pairs: vec![(7, true); 3], bytes: vec![0, 255] }
    }

    #[test]
    fn values_come_back_as_they_were() {
        for sample in [Sample::Empty, full()] {
            assert_eq!(decode(&encode(&sample)), Some(sample));
        }
    }

    #[test]
    fn a_value_or_a_frame_that_is_cut_short_or_padded_is_not_read() {
        let (bytes, frame) = (encode(&full()), framed(b"message"));
        assert!((0..bytes.len()).all(|len| decode::<Sample>(&bytes[..len]).is_none()));
        assert!(decode::<Sample>(&[bytes, vec![0]].concat()).is_none());
        assert!((0..frame.len()).all(|len| read_frame(&mut &frame[..len]).is_none()));
        assert_eq!(read_frame(&mut &frame[..]).unwrap(), b"message");
    }
}
