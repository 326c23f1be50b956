//! Inputs for `-only_ascii`.

/// Maps each byte to printable ASCII or white space. Those stay as they are.
pub fn make_ascii(input: &mut [u8]) {
    for byte in input {
        *byte = match *byte & 0x7f {
            low @ (b'\t'..=b'\r' | b' '..=b'~') => low,
            _ => b' ',
        };
    }
}
